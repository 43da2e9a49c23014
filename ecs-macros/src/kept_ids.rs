//! Whether a job may keep the id of an entity that it spawns.
//!
//! A job that names new entities only as the targets of commands can do with placeholders, and so
//! need not hold up the main thread. This reads the body for such uses alone. It counts every mention of a
//! name, in macros too, and any that it does not recognise counts as keeping. So a wrong answer can
//! only cost time.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprMethodCall, FnArg, Pat, Signature, Stmt};

const CREATING: [&str; 2] = ["spawn", "instantiate"];
/// The commands that return no id, and whose first argument, if it is an id, is their target.
const OTHERS: [&str; 14] = [
    "set_state",
    "despawn",
    "insert",
    "set",
    "remove",
    "append",
    "set_enabled",
    "set_active",
    "insert_linked",
    "set_linked",
    "run_on",
    "despawn_tree",
    "run",
    "select",
];

/// For each parameter but `self`: if it is a `Commands`, whether an id from it may be kept.
pub(crate) fn may_keep_ids(sig: &Signature, body: &Block) -> Vec<bool> {
    let patterns = sig
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(&*typed.pat) } else { None });
    let may_keep = |pattern: &Pat| match pattern {
        Pat::Wild(_) => false,
        Pat::Ident(pattern) => {
            let mut search =
                Search { commands: &pattern.ident, ids: Vec::new(), harmless: Vec::new() };
            search.visit_block_mut(&mut body.clone());
            let is_accounted_for = |name: &Ident| {
                search.harmless.iter().filter(|other| *other == name).count()
                    == mentions(body.to_token_stream(), name)
            };
            !search.ids.iter().chain([search.commands]).all(is_accounted_for)
        }
        _ => true,
    };
    patterns.map(may_keep).collect()
}

fn mentions(tokens: TokenStream, name: &Ident) -> usize {
    let count = |token| match token {
        TokenTree::Ident(ident) => usize::from(ident == *name),
        TokenTree::Group(group) => mentions(group.stream(), name),
        TokenTree::Punct(_) | TokenTree::Literal(_) => 0,
    };
    tokens.into_iter().map(count).sum()
}

struct Search<'a> {
    commands: &'a Ident,
    /// The variables that hold new ids.
    ids: Vec<Ident>,
    /// A name for each mention that lets no id out.
    harmless: Vec<Ident>,
}

impl Search<'_> {
    /// `expr` as a call of one of `methods` on the commands, perhaps through `sort_key`.
    fn command<'e>(&self, expr: &'e Expr, methods: &[&str]) -> Option<&'e ExprMethodCall> {
        let Expr::MethodCall(call) = expr else { return None };
        let is_commands = matches!(&*call.receiver, Expr::Path(path) if path.path.is_ident(self.commands))
            || self.command(&call.receiver, &["sort_key"]).is_some();
        (is_commands && methods.iter().any(|method| call.method == method)).then_some(call)
    }

    /// Notes `expr` if it creates an entity, and returns whether it does. Its result is harmless.
    fn note_creation(&mut self, expr: &Expr) -> bool {
        let Some(call) = self.command(expr, &CREATING) else { return false };
        self.harmless.push(self.commands.clone());
        call.args.first().into_iter().for_each(|prefab| self.note_target(prefab));
        true
    }

    /// Notes a command's target. An id in its value counts as kept, as playback may not reach it there.
    fn note_target(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(path) => self
                .harmless
                .extend(path.path.get_ident().filter(|&name| name != self.commands).cloned()),
            expr => _ = self.note_creation(expr),
        }
    }
}

impl VisitMut for Search<'_> {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match &*statement {
            Stmt::Expr(expr, Some(_)) if self.command(expr, &["sort_key"]).is_some() => {
                self.harmless.push(self.commands.clone())
            }
            Stmt::Expr(expr, Some(_)) => _ = self.note_creation(expr),
            Stmt::Local(local) => match (&local.pat, &local.init) {
                (Pat::Wild(_), Some(init)) => _ = self.note_creation(&init.expr),
                (Pat::Ident(name), Some(init))
                    if name.subpat.is_none() && self.note_creation(&init.expr) =>
                {
                    self.ids.push(name.ident.clone());
                    self.harmless.push(name.ident.clone());
                }
                _ => {}
            },
            _ => {}
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(call) = self.command(expr, &OTHERS) {
            self.harmless.push(self.commands.clone());
            call.args.first().into_iter().for_each(|target| self.note_target(target));
        } else if let Expr::Assign(assign) = &*expr
            && matches!(*assign.left, Expr::Infer(_))
        {
            self.note_creation(&assign.right);
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

#[cfg(test)]
mod tests {
    use syn::{ItemFn, parse_quote};

    fn keeps(body: &str) -> bool {
        let body: proc_macro2::TokenStream = body.parse().unwrap();
        let function: ItemFn = parse_quote!(fn job(mut c: Commands) { #body });
        super::may_keep_ids(&function.sig, &function.block)[0]
    }

    #[test]
    fn ids_that_are_only_targets_are_not_kept() {
        for body in [
            "",
            "if dead { c.despawn(entity) }",
            "c.spawn(Loot(random(seed)));",
            "c.sort_key(3).spawn(Loot); c.sort_key(4);",
            "list.iter().for_each(|it| _ = c.instantiate(*it));",
            "let shot = c.instantiate(gun.shell); c.set(shot, at(muzzle)); c.run_on(shot, aim);",
            "c.select::<With<Old>>().despawn();",
        ] {
            assert!(!keeps(body), "{body}");
        }
    }

    #[test]
    fn any_other_use_counts_as_keeping() {
        for body in [
            "hand.0 = c.spawn(Sword);",
            "let grave = c.spawn(Grave); c.spawn((Ghost { haunts: grave }, Near(Some(grave))));",
            "let sword = c.spawn(Sword); hand.0 = sword;",
            "let sword = c.spawn(Sword); made.send(Made(sword));",
            "let sword = c.spawn(Sword); other.spawn(Holds(sword));",
            "let sword = c.spawn(Sword); c.insert(hero, Holds(remember(sword)));",
            "let sword = c.spawn(Sword); c.run(move |world| world.despawn(sword));",
            "let sword = c.spawn(Sword); all.extend(vec![sword]);",
            "let swords = [1, 2].map(|n| c.spawn(Sword(n)));",
            "hand.0 = { c.spawn(Sword) };",
            "equip(&mut c, hand);",
            "hand.0 = c.sort_key(1).forge();",
            "equip!(c, hand);",
        ] {
            assert!(keeps(body), "{body}");
        }
    }
}
