//! The options of `#[derive(Component)]` that concern saves.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{DeriveInput, ExprPath, LitInt, LitStr};

use crate::args::{Arg, Args, Errors, exclusive};

pub(crate) struct SaveOptions {
    /// The keyword `save`, and the stable name.
    name: Option<(Ident, LitStr)>,
    version: u32,
    migrate: Option<ExprPath>,
    after_load: Option<ExprPath>,
    pub(crate) no_save: bool,
}

impl SaveOptions {
    pub(crate) fn parse(args: &mut Args, errors: &mut Errors) -> Self {
        let [save, version, migrate, after_load] =
            ["save", "version", "migrate", "after_load"].map(|name| args.one(name, errors));
        let no_save = args.flag("no_save", errors);
        exclusive(save.iter().map(|arg| arg.name.clone()).chain(no_save.clone()).collect(), errors);
        if save.is_none() {
            for Arg { name, .. } in [&version, &migrate, &after_load].into_iter().flatten() {
                errors.at(name, format!("`{name}` is about saves; add `save = \"stable.name\"`"));
            }
        } else if let (Some(migrate), None) = (&migrate, &version) {
            errors.at(
                &migrate.name,
                "`migrate` reads older versions, and this is the first; add `version = 2`",
            );
        }
        Self {
            name: save.and_then(|arg| Some((arg.name.clone(), stable_name(&arg, errors)?))),
            version: version.and_then(|arg| version_number(&arg, errors)).unwrap_or(1),
            migrate: migrate.and_then(|arg| arg.value("some_function", errors)),
            after_load: after_load.and_then(|arg| arg.value("some_function", errors)),
            no_save: no_save.is_some(),
        }
    }

    pub(crate) fn check(&mut self, input: &DeriveInput, is_managed: bool, errors: &mut Errors) {
        let refusal = if is_managed {
            "a `managed` component cannot be saved; save what it is made from in another component"
        } else if !input.generics.params.is_empty() {
            "a generic component is many types, and a name in a save stands for one; wrap each in \
             a component of its own, as in `struct Mana(Stat<f32>)`, and put `save` there"
        } else {
            return;
        };
        if let Some((keyword, _)) = self.name.take() {
            errors.at(keyword, refusal);
        }
    }

    pub(crate) fn has_name(&self) -> bool {
        self.name.is_some()
    }

    /// Enters the type in the program's list of saved types, if it has a name.
    pub(crate) fn expand(&self, ty: &Ident, is_buffer: bool, krate: &TokenStream) -> TokenStream {
        let Some((keyword, name)) = &self.name else { return TokenStream::new() };
        let (version, migrate, after_load) =
            (self.version, self.migrate.iter(), self.after_load.iter());
        let entry = if is_buffer { quote!(of_buffer) } else { quote!(of) };
        let items = quote! {
            #[automatically_derived]
            impl #krate::__private::Saved for #ty {
                const NAME: &'static ::core::primitive::str = #name;
                const VERSION: ::core::primitive::u32 = #version;
                #(const MIGRATE: ::core::option::Option<#krate::__private::Migrate<Self>> =
                    ::core::option::Option::Some(|__old| #krate::__private::migrate(#migrate, __old));)*
                #(const AFTER_LOAD: ::core::option::Option<#krate::__private::AfterLoad> =
                    ::core::option::Option::Some(#after_load);)*
            }
            #krate::__private::inventory::submit!(#krate::__private::SavedType::#entry::<#ty>());
        };
        // Only `ecs-core` knows whether its feature is on.
        let refusal = quote_spanned! {keyword.span()=>
            ::core::compile_error!(
                "`save` needs the feature `serde` of ecs-core; run `cargo add ecs-core --features serde`"
            );
        };
        quote!(#krate::__if_saves! { { #items } else { #refusal } })
    }
}

fn stable_name(arg: &Arg, errors: &mut Errors) -> Option<LitStr> {
    let name: LitStr = arg.value("\"stable.name\"", errors)?;
    if name.value().is_empty() {
        errors.at(&name, "the name in a save cannot be empty; write `save = \"stable.name\"`");
        return None;
    }
    Some(name)
}

fn version_number(arg: &Arg, errors: &mut Errors) -> Option<u32> {
    let literal: LitInt = arg.value("2", errors)?;
    let number = literal.base10_parse().ok().filter(|&number| number > 0);
    if number.is_none() {
        errors.at(literal, "a version is a `u32`, and the first is 1");
    }
    number
}
