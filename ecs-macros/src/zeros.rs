//! Rewrites the calls of `min` and `max` in the body of a job, so that they order the two zeros.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprConst, ExprRepeat, Item, Lit, Type, UnOp, parse_quote};

pub(crate) fn order_zeros(body: &mut Block, krate: &TokenStream) {
    Rewriter { operands: quote!(#krate::__private::Operands) }.visit_block_mut(body);
}

struct Rewriter {
    operands: TokenStream,
}

fn is_choice(name: &Ident) -> bool {
    name == "min" || name == "max"
}

/// Whether it names a place, and can be evaluated twice. A method may borrow such a receiver.
fn is_plain_place(expr: &Expr) -> bool {
    match expr {
        Expr::Path(path) => path.path.get_ident().is_some(),
        Expr::Field(field) => is_plain_place(&field.base),
        Expr::Paren(inner) => is_plain_place(&inner.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)) && is_plain_place(&unary.expr),
        Expr::Index(it) => {
            is_plain_place(&it.expr)
                && (matches!(*it.index, Expr::Lit(_)) || is_plain_place(&it.index))
        }
        _ => false,
    }
}

/// Whether it could be a float that is zero.
fn may_be_zero(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Float(number) => number.base10_parse::<f32>().is_ok_and(|value| value == 0.0),
            Lit::Int(number) => number.suffix().starts_with('f'),
            _ => false,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => may_be_zero(&unary.expr),
        Expr::Closure(_) | Expr::Reference(_) => false,
        _ => true,
    }
}

impl VisitMut for Rewriter {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let (operands, seen) = (&self.operands, Ident::new("__operands", Span::mixed_site()));
        match expr {
            Expr::MethodCall(call)
                if is_choice(&call.method)
                    && call.turbofish.is_none()
                    && call.attrs.is_empty()
                    && call.args.len() == 1
                    && may_be_zero(&call.args[0])
                    && may_be_zero(&call.receiver) =>
            {
                let (mut receiver, method, argument) =
                    (&*call.receiver, &call.method, &call.args[0]);
                let is_place = is_plain_place(receiver);
                // As an argument it needs no parentheses, and would be warned about for having them.
                while let (Expr::Paren(inner), false) = (receiver, is_place) {
                    receiver = &inner.expr;
                }
                let (peek, receiver) = match is_place {
                    true => (Some(quote!(#seen.peek::<0, _>(&#receiver);)), quote!(#receiver)),
                    false => (None, quote!(#seen.pass::<0, _>(#receiver))),
                };
                let mend = format_ident!("{method}");
                *expr = parse_quote! {
                    ::core::convert::identity({
                        let #seen = &<#operands as ::core::default::Default>::default();
                        #peek
                        #operands::#mend(#receiver.#method(#seen.pass::<1, _>(#argument)), #seen)
                    })
                };
            }
            Expr::Path(path) if path.qself.is_none() && path.path.segments.len() == 2 => {
                let [ty, name] = [0, 1].map(|index| &path.path.segments[index].ident);
                if (ty == "f32" || ty == "f64") && is_choice(name) {
                    let function = format_ident!("{name}_{ty}");
                    *expr = parse_quote!(#operands::#function);
                }
            }
            _ => {}
        }
    }

    // These are evaluated by the compiler, where the calls added here cannot be.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_expr_const_mut(&mut self, _: &mut ExprConst) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_expr_repeat_mut(&mut self, repeat: &mut ExprRepeat) {
        self.visit_expr_mut(&mut repeat.expr);
    }
}
