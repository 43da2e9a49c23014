//! `#[derive(WorldState)]`, and `#[derive(Resource)]`, which includes it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, Generics, parse_quote};

use crate::anchor;
use crate::args::{Args, Errors};
use crate::component::{clone_fn, type_key};
use crate::save::{SaveOptions, serde_skips};
use crate::state_hash::{self, ComponentHash};
use crate::tokens::static_generics;

struct State<'a> {
    input: &'a DeriveInput,
    /// The name of the attribute that has the options.
    attribute: &'static str,
    krate: TokenStream,
    generics: Generics,
    clone: bool,
    no_snapshot: bool,
    save: SaveOptions,
}

impl<'a> State<'a> {
    fn parse(
        input: &'a DeriveInput,
        attribute: &'static str,
        mut args: Args,
        errors: &mut Errors,
    ) -> syn::Result<Self> {
        if let Some(lifetime) = input.generics.lifetimes().next() {
            let message =
                "a world's state cannot borrow; own the data, or hold an `Entity` or an `Arc`";
            return Err(syn::Error::new_spanned(lifetime, message));
        }
        let [clone, no_snapshot] =
            ["clone", "no_snapshot"].map(|name| args.flag(name, errors).is_some());
        let (mut save, krate) = (SaveOptions::parse(&mut args, errors), args.krate(errors));
        args.finish(&format!("#[{attribute}]"), errors);
        save.check_state(input, errors);
        let mut generics = static_generics(&input.generics);
        if clone {
            generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::clone::Clone));
        }
        Ok(Self { input, attribute, krate, generics, clone, no_snapshot, save })
    }

    /// Implements `WorldState`. `entry` is as for `SaveOptions::expand`.
    fn implement(&self, entry: &TokenStream, errors: &mut Errors) -> TokenStream {
        let Self { input, attribute, krate, generics, .. } = self;
        let (name, private) = (&input.ident, quote!(#krate::__private));
        let (ok, result) = (quote!(::core::result::Result::Ok), quote!(::core::result::Result));
        let ComponentHash { function: read, is_skipped, items } =
            state_hash::of_component(input, false, generics, krate, errors);
        let checksum = (!is_skipped && !self.no_snapshot)
            .then(|| quote!(#private::hash_with(self, const { use #private::Fallback as _; #read }, __hasher);));
        let snapshot = if self.no_snapshot {
            quote!(#ok(#private::Copied::NOTHING))
        } else {
            let clone = clone_fn(input, self.clone, krate);
            quote!(#private::Copied::of(self, const { use #private::Fallback as _; #clone }, #attribute))
        };
        let unsaved = (quote!(#ok(())), quote!(#ok(::core::option::Option::None)));
        let (save, load) = if self.save.has_name() {
            // Without the feature, `SaveOptions::expand` has the one error.
            let when_saved = |on, off| quote!(#krate::__if_saves! { { #on } else { #off } });
            (
                when_saved(
                    quote!(#private::save_state(self, const { use #private::Fallback as _; #private::Probe::<Self>::SENT_CLONE }, __to)),
                    &unsaved.0,
                ),
                when_saved(
                    quote!(#ok(#private::load_state(__from)?.map(#private::Copied::loaded))),
                    &unsaved.1,
                ),
            )
        } else if self.save.no_save {
            unsaved
        } else {
            (quote!(#private::refuse_to_save::<Self>(#attribute)), unsaved.1)
        };
        let saved = self.save.expand(name, entry, krate);
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        quote! {
            #[automatically_derived]
            impl #impl_generics #krate::WorldState for #name #type_generics #where_clause {
                type Image = #private::Copied<Self>;

                fn snapshot(&self) -> #result<Self::Image, #krate::Error> { #snapshot }
                fn restore(&mut self, __image: &mut Self::Image) { __image.swap(self) }
                fn checksum(&self, __hasher: &mut #krate::StateHasher) { #checksum }
                fn save(&self, __to: &mut #krate::SaveWriter) -> #result<(), #krate::Error> { #save }
                fn load(__from: &#krate::SaveReader<'_>) -> #result<::core::option::Option<Self::Image>, #krate::Error> { #load }
                fn clear(&mut self) {}
            }
            #items
            #saved
        }
    }
}

pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    let args = Args::of_attributes(&input.attrs, "world_state", errors);
    Ok(State::parse(input, "world_state", args, errors)?.implement(&TokenStream::new(), errors))
}

pub(crate) fn expand_resource(
    input: &DeriveInput,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let mut args = Args::of_attributes(&input.attrs, "resource", errors);
    let custom = args.flag("custom_state", errors);
    let local = args.flag("local", errors);
    let mut state = State::parse(input, "resource", args, errors)?;
    if custom.is_some()
        && (state.clone || state.no_snapshot || state.save.has_name() || state.save.no_save)
    {
        errors.at(&custom, "with `custom_state` your own `WorldState` decides on snapshots and saves; remove the other options");
    }
    let is_local = local.is_some();
    state.no_snapshot |= is_local;
    state.save.check_local(&local, errors);
    let (name, is_generic) = (&input.ident, !input.generics.params.is_empty());
    if is_generic {
        let bounds = &mut state.generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync));
        let krate = &state.krate;
        bounds.extend(custom.as_ref().map(|_| -> syn::WherePredicate {
            parse_quote!(Self: ::core::default::Default + #krate::WorldState)
        }));
    }
    let (krate, ident, no_snapshot) = (&state.krate, name.unraw().to_string(), state.no_snapshot);
    let (private, key) = (quote!(#krate::__private), type_key(input, " as a resource", krate));
    let entry = quote!(#private::inventory::submit!(#private::SavedResource::of::<#name>()););
    let (world_state, from_image) = match &custom {
        None => (
            state.implement(&quote!(#entry #krate::__reflect!(resource #name);), errors),
            quote!(__image.take()),
        ),
        Some(_) => (
            if is_generic {
                TokenStream::new()
            } else {
                quote!(#krate::__if_saves! { { #entry } else {} })
            },
            quote! {
                let mut __value = <Self as ::core::default::Default>::default();
                #krate::WorldState::restore(&mut __value, __image);
                ::core::option::Option::Some(__value)
            },
        ),
    };
    let (is_custom, serde_skips) = (custom.is_some(), serde_skips(input));
    // The mark is a type of its own, as the same type may be a component too.
    let (marked, is_listed) =
        (quote!(::std::boxed::Box<#name>), custom.is_some() || state.save.has_name());
    let (anchor, mark) = match is_generic {
        true => (None, quote!(|| ::core::option::Option::None)),
        false => (
            Some(anchor::implementation(krate, &marked, &input.generics, is_listed)),
            quote!(<#private::Anchor as #private::Anchors<#marked>>::mark),
        ),
    };
    let (impl_generics, type_generics, where_clause) = state.generics.split_for_impl();
    Ok(quote! {
        #world_state
        #anchor
        #[automatically_derived]
        impl #impl_generics #krate::Resource for #name #type_generics #where_clause {
            const IDENT: &'static ::core::primitive::str = #ident;
            const KEY: ::core::primitive::u64 = #key;
            const NO_SNAPSHOT: ::core::primitive::bool = #no_snapshot;
            const IS_LOCAL: ::core::primitive::bool = #is_local;
            const CUSTOM_STATE: ::core::primitive::bool = #is_custom;
            const SERDE_SKIPS: ::core::primitive::bool = #serde_skips;
            const ANCHOR: fn() -> ::core::option::Option<&'static #private::Mark> = #mark;

            fn from_image(__image: &mut Self::Image) -> ::core::option::Option<Self> { #from_image }
        }
    })
}
