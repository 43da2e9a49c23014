//! Reports a parameter or field of the wrong type once, however often the expansion names it.
//!
//! Each type is tested in a constant, and everywhere else is reached through that constant. If the
//! test fails, the compiler treats the type as already reported. Such a constant cannot name `Self`
//! or a generic parameter, so types that might are left as they are.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Generics, Type, parse_quote};

use crate::function::Function;
use crate::tokens::{display, ends, mentions};

/// What a type must be: the constant of `Test` that tells, and the advice if it is not.
#[derive(Clone, Copy)]
pub(crate) struct Wanted(&'static str, &'static str);

pub(crate) const FIELD: Wanted = Wanted(
    "IS_DATA",
    "borrow a component as `&'a T` or `&'a mut T`; `T` needs `#[derive(Component)]`, and for `&mut` a value per entity\n\
     note: also allowed are `Entity`, `Option`, `Has`, `Enabled`, `EnabledMut` and other aspects",
);
pub(crate) const ROW: Wanted = Wanted(
    "IS_ROW",
    "borrow a component as `&T` or `&mut T`; `T` needs `#[derive(Component)]`, and for `&mut` a value per entity, so it cannot be `shared` or `chunk`\n\
     note: filters belong in `filter = ..`, slices in `#[job(chunk)]`, and `Jobs`, `OneOf`, `SystemState` and `&mut World` in a plain `#[system]`",
);
pub(crate) const CHUNK: Wanted = Wanted(
    "IS_CHUNK",
    "take a component as `&[T]`, `&mut [T]` or `ChunkMut<T>`, and a `shared` or `chunk` one as `&T`; `T` needs `#[derive(Component)]`",
);
pub(crate) const ONCE: Wanted = Wanted(
    "IS_ONCE",
    "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`\n\
     note: `Jobs`, `OneOf`, `SystemState` and `&mut World` work only in a plain `#[system]`",
);
pub(crate) const SYSTEM: Wanted = Wanted(
    "IS_SYSTEM",
    "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`, or write `#[system(parallel)]` to run once per entity",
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
    /// The tests, and `function` with its types behind them.
    pub(crate) fn apply(&self, function: &Function) -> (TokenStream, Function) {
        let (mut tests, mut gated) = (TokenStream::new(), function.clone());
        for (index, param) in gated.params.iter_mut().enumerate() {
            let ty = &param.ty;
            if let Some(test) = self.test(&format!("parameter `{}`", param.name), ty) {
                let alias = format_ident!("__{}{index}", function.ident, span = Span::call_site());
                tests.extend(self.alias(&alias, &[test]));
                param.ty = parse_quote!(#alias<#ty>);
            }
        }
        (tests, gated)
    }

    /// An expression that is true or fails the build, unless `ty` cannot be tested.
    pub(crate) fn test(&self, what: &str, ty: &Type) -> Option<TokenStream> {
        let Self { owner, wanted: Wanted(question, help), generics, .. } = self;
        let is_generic = generics.lifetimes().count() < generics.params.len();
        if is_generic || mentions(ty.to_token_stream(), "Self") {
            return None;
        }
        let spelled = display(ty).replace("&'_ ", "&");
        let message = format!("{owner}: the {what} cannot be `{spelled}`\nhelp: {help}");
        let (question, (first, last)) = (Ident::new(question, ends(ty).1), ends(ty));
        // Each path and the call begin and end where the type does, so errors underline just that.
        let [require, test] = ["__require", "__Test"].map(|name| Ident::new(name, first));
        let arguments =
            quote_spanned!(last=> (#test::<#ty>::contents, #test::<#ty>::#question, #message));
        Some(quote!(#require #arguments))
    }

    /// Declares `alias<T>`, which is `T` if all `tests` pass.
    pub(crate) fn alias(&self, alias: &Ident, tests: &[TokenStream]) -> TokenStream {
        let krate = self.krate;
        quote! {
            type #alias<__T> = <#krate::__private::Bool<{
                use #krate::__private::{Otherwise as _, Test as __Test, require as __require};
                #(#tests)&*
            }> as #krate::__private::Passed>::Type<__T>;
        }
    }
}
