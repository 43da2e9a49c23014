//! Rewrites the calls of `min` and `max` in the body of a job, so that of two zeros they return the
//! second.
//!
//! The receiver is left as it is written, and no block is put around the call. So the same method is
//! called on the same place, and temporaries live as long.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprClosure, ExprConst, ExprRepeat, Item, Lit, Stmt, Type, UnOp, parse_quote,
};

pub(crate) fn settle_zeros(body: &mut Block, krate: &TokenStream) {
    let operand = quote!(#krate::__private::Operand);
    Rewriter { operand, calls: 0, variables: Vec::new() }.visit_block_mut(body);
}

struct Rewriter {
    operand: TokenStream,
    calls: usize,
    /// A variable for each call, until the innermost block or closure around it declares it.
    variables: Vec<Stmt>,
}

fn is_choice(name: &Ident) -> bool {
    name == "min" || name == "max"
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
    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = self.variables.len();
        visit_mut::visit_block_mut(self, block);
        block.stmts.splice(..0, self.variables.drain(outer..));
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        let outer = self.variables.len();
        visit_mut::visit_expr_closure_mut(self, closure);
        if self.variables.len() > outer {
            let mut block: syn::ExprBlock = parse_quote!({});
            block.block.stmts.extend(self.variables.drain(outer..));
            let mut body = &*closure.body;
            // A block's value needs no parentheses, and would be warned about for having them.
            while let Expr::Paren(inner) = body {
                body = &inner.expr;
            }
            block.block.stmts.push(Stmt::Expr(body.clone(), None));
            *closure.body = Expr::Block(block);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let operand = &self.operand;
        match expr {
            Expr::MethodCall(call)
                if is_choice(&call.method)
                    && call.turbofish.is_none()
                    && call.attrs.is_empty()
                    && call.args.len() == 1
                    && may_be_zero(&call.args[0])
                    && may_be_zero(&call.receiver) =>
            {
                self.calls += 1;
                let second = format_ident!("__second_{}", self.calls, span = Span::mixed_site());
                self.variables.push(parse_quote!(let #second = #operand::new();));
                let argument = &mut call.args[0];
                *argument = parse_quote!(#second.pass(#argument));
                *expr = parse_quote!(#operand::settle(#call, &#second));
            }
            Expr::Path(path) if path.qself.is_none() && path.path.segments.len() == 2 => {
                let [ty, name] = [0, 1].map(|index| &path.path.segments[index].ident);
                if (ty == "f32" || ty == "f64") && is_choice(name) {
                    let function = format_ident!("{name}_{ty}");
                    *expr = parse_quote!(#operand::#function);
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
