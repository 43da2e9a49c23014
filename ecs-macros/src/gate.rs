//! Reports a parameter of the wrong type once, however often the expansion names it.
//!
//! Each type is tested in a constant, and everywhere else is reached through that constant. If the
//! test fails, the compiler treats the type as already reported. Such a constant cannot name `Self`
//! or a generic parameter, so types that might are left as they are.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Generics, parse_quote};

use crate::function::Function;
use crate::tokens::{display, mentions};

/// What the parameters of one function must be.
pub(crate) struct Gate<'a> {
    pub(crate) krate: &'a TokenStream,
    pub(crate) generics: &'a Generics,
    pub(crate) param_trait: &'a TokenStream,
    /// As in "system `steer`".
    pub(crate) owner: String,
    pub(crate) help: &'a str,
}

pub(crate) const ROW_HELP: &str = "borrow a component as `&T` or `&mut T`; `T` needs `#[derive(Component)]`, and for `&mut` a value per entity, so it cannot be `shared` or `chunk`";
pub(crate) const CHUNK_HELP: &str = "take a component as `&[T]`, `&mut [T]` or `ChunkMut<T>`, and a `shared` or `chunk` one as `&T`; `T` needs `#[derive(Component)]`";
pub(crate) const SYSTEM_HELP: &str = "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`, or write `#[system(parallel)]` to run once per entity";

impl Gate<'_> {
    /// The tests, and `function` with its types behind them.
    pub(crate) fn apply(&self, function: &Function) -> (TokenStream, Function) {
        let Self { krate, param_trait, owner, help, .. } = self;
        let (mut tests, mut gated) = (TokenStream::new(), function.clone());
        if !self.generics.params.is_empty() {
            return (tests, gated);
        }
        for (index, param) in gated.params.iter_mut().enumerate() {
            let ty = param.ty.clone();
            if mentions(ty.to_token_stream(), "Self") {
                continue;
            }
            let stem = format!("{}{index}", function.ident.to_string().replace(['#', '_'], ""));
            let (passed, gate) =
                (format_ident!("__PASSED_{}", stem.to_uppercase()), format_ident!("__Gate{stem}"));
            // In a compound type, the compiler's own search finds the part that is wrong.
            let spelled = display(&ty);
            let test = if spelled.contains(['<', '(', '{']) {
                quote!(let _ = <#ty as #param_trait>::NEED;)
            } else {
                let name = param.name.replace('{', "{{").replace('}', "}}");
                let message = format!("{owner}: the parameter `{name}` cannot be `{spelled}`");
                quote! {
                    #[diagnostic::on_unimplemented(message = #message, label = "not allowed here", note = #help)]
                    trait __Parameter {
                        const TEST: () = ();
                    }
                    #[diagnostic::do_not_recommend]
                    impl<__P: #param_trait> __Parameter for __P {}
                    let () = <#ty as __Parameter>::TEST;
                }
            };
            tests.extend(quote! {
                const #passed: ::core::primitive::bool = { #test true };
                trait #gate {
                    type Pass<__P>;
                }
                impl #gate for #krate::__private::Bool<true> {
                    type Pass<__P> = __P;
                }
            });
            param.ty = parse_quote!(<#krate::__private::Bool<{ #passed }> as #gate>::Pass<#ty>);
        }
        (tests, gated)
    }
}
