//! Reports a parameter or field of the wrong type once, however often the expansion names it.
//!
//! Each type is tested in a constant, and everywhere else is reached through that constant. If the
//! test fails, the compiler treats the type as already reported. Such a constant cannot name `Self`
//! or a generic parameter, so types that might are left as they are.
//!
//! A type like `Single<&T>` has a bound of its own, which the user's signature fails before any test
//! can. It is named once more, in a constant that fails with the very same error, which the compiler
//! does not print again. Everywhere else its arguments are reached through that constant.
//!
//! The tests for [common mistakes](crate::mistakes) come before all others, and stand beside the function, so that its
//! body can go through them too.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, FnArg, GenericArgument, Generics, Pat, PathArguments, Signature, Type, TypePath,
    parse_quote,
};

use crate::function::Function;
use crate::mistakes::{Mistakes, hide_argument, is_query};
use crate::tokens::{display, ends, may_be_constant, mentions};

/// What a type must be: the constants of `Test` of which one must hold, and the advice if none does.
#[derive(Clone, Copy)]
pub(crate) struct Wanted(&'static [&'static str], &'static str);

pub(crate) const FIELD: Wanted = Wanted(
    &["IS_DATA"],
    "borrow a component as `&'a T` or `&'a mut T`; `T` needs `#[derive(Component)]`, and for `&mut` a value per entity\n\
     note: if `T` is the element of a buffer, take `&'a Buffer<T>`\n\
     note: also allowed are `Entity`, `Option`, `Has`, `Enabled`, `EnabledMut` and other aspects",
);
pub(crate) const ROW: Wanted = Wanted(
    &["IS_ROW", "IS_SYSTEM"],
    "borrow a component as `&T` or `&mut T`; `T` needs `#[derive(Component)]`, and for `&mut` a value per entity, so it cannot be `shared` or `chunk`\n\
     note: if `T` is the element of a buffer, take `&Buffer<T>`\n\
     note: filters belong in `filter = ..`, slices in `#[job(chunk)]`, and a resource in `Res<T>`",
);
pub(crate) const CHUNK: Wanted = Wanted(
    &["IS_CHUNK", "IS_SYSTEM"],
    "take a component as `&[T]`, `&mut [T]` or `ChunkMut<T>`, and a `shared` or `chunk` one as `&T`; `T` needs `#[derive(Component)]`\n\
     note: if `T` is the element of a buffer, take `&[Buffer<T>]`\n\
     note: a `lanes` component has no slices; take `&T` or `&mut T` in a job that runs per entity",
);
pub(crate) const ONCE: Wanted = Wanted(
    &["IS_SYSTEM"],
    "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`, and a resource through `Res<T>` or `ResMut<T>`",
);
pub(crate) const SYSTEM: Wanted = Wanted(
    &["IS_SYSTEM"],
    "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`, or write `#[system(parallel)]` to run once per entity\n\
     note: take a resource as `Res<T>` or `ResMut<T>`, where `T` needs `#[derive(Resource)]`\n\
     note: `Time`, `Commands` and the like are taken by value, and the world as `&mut World`",
);

/// What the types of one function or aspect must be.
pub(crate) struct Gate<'a> {
    pub(crate) krate: &'a TokenStream,
    pub(crate) generics: &'a Generics,
    pub(crate) wanted: Wanted,
    /// As in "system `steer`".
    pub(crate) owner: String,
}

impl Gate<'_> {
    /// The aliases that test for common mistakes, which `apply` and the body expect beside the function.
    pub(crate) fn screen(
        &self,
        function: &Function,
        sig: &mut Signature,
        body: &mut Block,
    ) -> TokenStream {
        let (krate, mut aliases) = (self.krate, TokenStream::new());
        let typed = sig
            .inputs
            .iter_mut()
            .filter_map(|it| if let FnArg::Typed(it) = it { Some(it) } else { None });
        for (index, (param, input)) in function.params.iter().zip(typed).enumerate() {
            let tests = self.mistakes(&format!("parameter `{}`", param.name), &param.ty);
            if tests.is_empty() {
                continue;
            }
            let alias = alias_name("type", function, index);
            aliases.extend(self.alias(&alias, &tests));
            // The second branch gives the variable the type that counts as reported, and an editor still sees the first.
            if let (Pat::Ident(pattern), true) = (&mut *input.pat, is_query(&param.ty))
                && pattern.by_ref.is_none()
                && input.attrs.is_empty()
            {
                let (binding, name) = (pattern.clone(), &pattern.ident);
                let mut given = name.clone();
                // Clippy would take this for a use of a binding that is meant to have none.
                if name.to_string().starts_with('_') {
                    given.set_span(Span::mixed_site().located_at(name.span()));
                }
                let checked =
                    quote!(if true { #given } else { #krate::__private::never::<#alias<_>>() });
                body.stmts = parse_quote!(match #checked { #binding => #body });
                *input.pat = parse_quote!(#given);
            }
        }
        guard_body(sig, body);
        aliases
    }

    /// The tests for common mistakes in `ty`.
    pub(crate) fn mistakes(&self, what: &str, ty: &Type) -> Vec<TokenStream> {
        match self.can_test(ty) && Bounded::find(&mut ty.clone(), None).is_empty() {
            true => Mistakes::tests(&format!("{}: in the {what}", self.owner), ty),
            false => Vec::new(),
        }
    }

    /// The other tests, and `function` with its types behind all.
    pub(crate) fn apply(&self, function: &Function) -> (TokenStream, Function) {
        let (mut tests, mut gated) = (TokenStream::new(), function.clone());
        for (index, param) in gated.params.iter_mut().enumerate() {
            if !self.can_test(&param.ty) {
                continue;
            }
            let [alias, inner] = ["parameter", "type"].map(|it| alias_name(it, function, index));
            let (what, mut ty) = (format!("parameter `{}`", param.name), param.ty.clone());
            let found = Bounded::find(&mut ty, Some(&inner));
            if !found.is_empty() {
                tests.extend(self.alias(&inner, &[quote!({ #(let _: #found;)* true })]));
                gated.gates.push(inner);
            } else if !self.mistakes(&what, &param.ty).is_empty() {
                hide_argument(&mut ty, &inner);
            }
            tests.extend(self.alias(&alias, &[self.test_as(&what, &param.ty, &ty)]));
            param.ty = parse_quote!(#alias<#ty>);
        }
        (tests, gated)
    }

    /// An expression that is true or fails the build, unless `ty` cannot be tested.
    pub(crate) fn test(&self, what: &str, ty: &Type) -> Option<TokenStream> {
        self.can_test(ty).then(|| self.test_as(what, ty, ty))
    }

    pub(crate) fn can_test(&self, ty: &Type) -> bool {
        let is_generic = self.generics.lifetimes().count() < self.generics.params.len();
        !is_generic && !mentions(ty.to_token_stream(), "Self")
    }

    /// The test of `ty`, which the user has `written` in another way.
    pub(crate) fn test_as(&self, what: &str, written: &Type, ty: &Type) -> TokenStream {
        let Self { owner, wanted: Wanted(questions, help), .. } = self;
        let spelled = display(written).replace("&'_ ", "&");
        let message = format!("{owner}: the {what} cannot be `{spelled}`\nhelp: {help}");
        let (first, last) = ends(ty);
        let questions = questions.iter().map(|question| Ident::new(question, last));
        // Each path and the call begin and end where the type does, so errors underline just that.
        let [require, test] = ["__require", "__Test"].map(|name| Ident::new(name, first));
        let arguments = quote_spanned!(last=> (#test::<#ty>::contents, #(#test::<#ty>::#questions)|*, #message));
        quote!(#require #arguments)
    }

    /// Declares `alias<T>`, which is `T` if all `tests` pass.
    pub(crate) fn alias(&self, alias: &Ident, tests: &[TokenStream]) -> TokenStream {
        gate_alias(self.krate, alias, tests)
    }
}

/// As `Gate::alias`.
pub(crate) fn gate_alias(krate: &TokenStream, alias: &Ident, tests: &[TokenStream]) -> TokenStream {
    quote! {
        type #alias<__T> = <#krate::__private::Bool<{
            use #krate::__private::{Otherwise as _, Test as __Test, refuse as __refuse, require as __require};
            #(#tests)&*
        }> as #krate::__private::Passed>::Type<__T>;
    }
}

/// The compiler shows it in the error.
fn alias_name(stem: &str, function: &Function, index: usize) -> Ident {
    format_ident!("{stem}_{}_of_{}", index + 1, function.ident, span = Span::call_site())
}

/// Makes the body fail as its signature does. Dropping the parameter would give a second error.
fn guard_body(sig: &Signature, body: &mut Block) {
    for input in &sig.inputs {
        if let FnArg::Typed(typed) = input
            && !mentions(typed.ty.to_token_stream(), "impl")
        {
            let found = Bounded::find(&mut typed.ty.clone(), None);
            body.stmts.splice(..0, found.iter().map(|ty| parse_quote!(let _: #ty;)));
        }
    }
}

/// Finds the types that have a bound of their own. It goes by name, so under another name a mistake
/// is only reported more often.
struct Bounded<'a> {
    alias: Option<&'a Ident>,
    found: Vec<TypePath>,
}

impl Bounded<'_> {
    /// Those within `ty`, as they were written. Their first arguments are put behind `alias`.
    fn find(ty: &mut Type, alias: Option<&Ident>) -> Vec<TypePath> {
        let mut search = Bounded { alias, found: Vec::new() };
        search.visit_type_mut(ty);
        search.found
    }
}

impl VisitMut for Bounded<'_> {
    /// Those that are left out can bind lifetimes, or hold expressions.
    fn visit_type_mut(&mut self, ty: &mut Type) {
        use Type::{Group, Paren, Path, Reference, Slice, Tuple};
        if matches!(ty, Group(_) | Paren(_) | Path(_) | Reference(_) | Slice(_) | Tuple(_)) {
            visit_mut::visit_type_mut(self, ty);
        }
    }

    fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
        let (written, alias) = (ty.clone(), self.alias);
        visit_mut::visit_type_path_mut(self, ty);
        if let Some(last) = ty.path.segments.last_mut()
            && ["Single", "ChunkMut", "Buffer"].iter().any(|name| last.ident == name)
            && let PathArguments::AngleBracketed(list) = &mut last.arguments
            && let Some(GenericArgument::Type(first)) =
                list.args.iter_mut().find(|argument| matches!(argument, GenericArgument::Type(_)))
            && !may_be_constant(first)
        {
            if let Some(alias) = alias {
                *first = parse_quote!(#alias<#first>);
            }
            self.found.push(written);
        }
    }
}
