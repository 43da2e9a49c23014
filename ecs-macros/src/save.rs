//! The options of a derive that concern saves.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Attribute, Data, DeriveInput, ExprPath, LitInt, LitStr, Type};

use crate::args::{Arg, Args, Errors, exclusive};
use crate::gate::gate_alias;
use crate::parts::{bare, name_and_arguments};
use crate::tokens::mentions;

pub(crate) struct SaveOptions {
    /// The keyword `save`, and the stable name.
    name: Option<(Ident, LitStr)>,
    version: u32,
    migrate: Option<ExprPath>,
    after_load: Option<ExprPath>,
    lossy: bool,
    pub(crate) no_save: bool,
}

impl SaveOptions {
    pub(crate) fn parse(args: &mut Args, errors: &mut Errors) -> Self {
        let [save, version, migrate, after_load] =
            ["save", "version", "migrate", "after_load"].map(|name| args.one(name, errors));
        let lossy = args.flag("lossy", errors);
        let no_save = args.flag("no_save", errors);
        exclusive(save.iter().map(|arg| arg.name.clone()).chain(no_save.clone()).collect(), errors);
        if save.is_none() {
            let given = [&version, &migrate, &after_load].into_iter().flatten();
            for name in given.map(|arg| &arg.name).chain(&lossy) {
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
            lossy: lossy.is_some(),
            no_save: no_save.is_some(),
        }
    }

    pub(crate) fn check(&mut self, input: &DeriveInput, is_managed: bool, errors: &mut Errors) {
        if self.name.is_some() {
            check_untagged(input, errors);
        }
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

    /// As `check`, for a type that belongs to no entity.
    pub(crate) fn check_state(&mut self, input: &DeriveInput, errors: &mut Errors) {
        if let Some(hook) = self.after_load.take() {
            errors.at(hook, "`after_load` is given entities, so only a component can have it");
        }
        if self.name.is_some() {
            check_untagged(input, errors);
        }
        if let Some((keyword, _)) = self.name.take_if(|_| !input.generics.params.is_empty()) {
            errors.at(keyword, "a generic type is many types, and a name in a save stands for one; wrap each in a struct of its own, and put `save` there");
        }
    }

    /// What is `local` is in no save.
    pub(crate) fn check_local(&mut self, local: &Option<Ident>, errors: &mut Errors) {
        if local.is_some() && self.name.take().is_some() {
            errors.at(local, "what is `local` is in no save; remove `local` or `save`");
        }
        self.no_save |= local.is_some();
    }

    pub(crate) fn has_name(&self) -> bool {
        self.name.is_some()
    }

    pub(crate) fn name(&self) -> Option<&LitStr> {
        self.name.as_ref().map(|(_, name)| name)
    }

    /// If the type has a name: its options, and the `entry` in the program's list.
    pub(crate) fn expand(
        &self,
        ty: &Ident,
        entry: &TokenStream,
        krate: &TokenStream,
    ) -> TokenStream {
        let Some((keyword, name)) = &self.name else { return TokenStream::new() };
        let (version, migrate, after_load) =
            (self.version, self.migrate.iter(), self.after_load.iter());
        let lossy = self.lossy;
        let message = format!(
            "`{ty}` has `save`, so it must be `Serialize` and `Deserialize`\nhelp: add \
             `#[derive(serde::Serialize, serde::Deserialize)]` to it, after `cargo add serde --features derive`"
        );
        let refuse = Ident::new("__refuse", keyword.span());
        let arguments =
            quote_spanned!(name.span()=> (__Test::<#ty>::IS_SERDE, &[(true, #message)]));
        let alias = gate_alias(krate, &format_ident!("saved_type"), &[quote!(#refuse #arguments)]);
        let items = quote! {
            #alias
            // Without the binder, a bound that does not hold is an error even if it is never used.
            #[automatically_derived]
            impl #krate::__private::Saved for #ty
            where
                for<'__any> saved_type<#ty>: #krate::__private::Serde,
            {
                const NAME: &'static ::core::primitive::str = #name;
                const VERSION: ::core::primitive::u32 = #version;
                const IS_LOSSY: ::core::primitive::bool = #lossy;
                #(const MIGRATE: ::core::option::Option<#krate::__private::Migrate<Self>> =
                    ::core::option::Option::Some(|__old| #krate::__private::migrate(#migrate, __old));)*
                #(const AFTER_LOAD: ::core::option::Option<#krate::__private::AfterLoad> =
                    ::core::option::Option::Some(#after_load);)*
            }
            #entry
        };
        // Only `ecs-core` knows whether its feature is on.
        let refusal = quote_spanned! {keyword.span()=>
            ::core::compile_error!(
                "`save` needs the feature `serde` of ecs-core; run `cargo add ecs-core --features serde`"
            );
        };
        quote!(#krate::__if_saves! { { const _: () = { #items }; } else { #refusal } })
    }
}

/// Whether serde leaves out one of the type's own fields.
pub(crate) fn serde_skips(input: &DeriveInput) -> bool {
    let fields = match &input.data {
        Data::Struct(data) => Vec::from_iter(&data.fields),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    };
    let attrs = fields.iter().flat_map(|field| &field.attrs);
    attrs.filter(|attr| attr.path().is_ident("serde")).any(|attr| {
        let words = ["skip", "skip_serializing", "skip_deserializing"];
        words.iter().any(|word| mentions(attr.meta.to_token_stream(), word))
    })
}

/// Serde would try such a variant again and again on the same data, until the stack runs out.
fn check_untagged(input: &DeriveInput, errors: &mut Errors) {
    let Data::Enum(data) = &input.data else { return };
    let says = |attrs: &[Attribute], word: &str| {
        let mut of_serde = attrs.iter().filter(|attr| attr.path().is_ident("serde"));
        of_serde.any(|attr| mentions(attr.meta.to_token_stream(), word))
    };
    let is_by_hand = |attrs: &[Attribute]| {
        ["skip", "skip_deserializing", "with", "deserialize_with"].iter().any(|it| says(attrs, it))
    };
    for variant in &data.variants {
        if let [field] = Vec::from_iter(&variant.fields)[..]
            && field.ident.is_none()
            && (says(&input.attrs, "untagged") || says(&variant.attrs, "untagged"))
            && !(is_by_hand(&variant.attrs) || is_by_hand(&field.attrs))
            && is_only(&field.ty, &input.ident)
        {
            let (name, ident) = (&input.ident, &variant.ident);
            errors.at(
                &field.ty,
                format!(
                    "the untagged variant `{name}::{ident}` is saved as the `{name}` in it, so it cannot be \
                     loaded; name its field, as in `{ident} {{ inner: .. }}`, or remove `untagged`"
                ),
            );
        }
    }
}

/// Whether `ty` is `owner` in nothing but wrappers that leave no trace in a save.
fn is_only(ty: &Type, owner: &Ident) -> bool {
    const WRAPPERS: [&str; 7] = ["Box", "Option", "Arc", "Rc", "Mutex", "RwLock", "RefCell"];
    match (bare(ty), name_and_arguments(ty)) {
        (_, Some((name, arguments))) if WRAPPERS.iter().any(|wrapper| name == wrapper) => {
            arguments.first().is_some_and(|inner| is_only(inner, owner))
        }
        (Type::Path(ty), _) => ty.path.is_ident("Self") || ty.path.is_ident(owner),
        _ => false,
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
