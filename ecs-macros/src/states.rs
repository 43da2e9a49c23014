//! `#[derive(States)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::anchor;
use crate::args::{Args, Errors};
use crate::save::SaveOptions;
use crate::state_hash::{self, ComponentHash};

pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    let mut args = Args::of_attributes(&input.attrs, "states", errors);
    let (krate, name) = (args.krate(errors), &input.ident);
    let (local, mut save) = (args.flag("local", errors), SaveOptions::parse(&mut args, errors));
    args.finish("#[states]", errors);
    save.check_state(input, errors);
    save.check_local(&local, errors);
    let (is_local, private, result) =
        (local.is_some(), quote!(#krate::__private), quote!(::core::result::Result));
    if !input.generics.params.is_empty() {
        let message = "a type of states cannot be generic; declare one for each use";
        return Err(syn::Error::new_spanned(&input.generics, message));
    }
    let ComponentHash { function, items, .. } =
        state_hash::of_component(input, false, &input.generics, &krate, errors);
    let signature = quote!(fn __save(__state: &#krate::State<Self>, __to: &mut #krate::SaveWriter) -> #result<(), #krate::Error>);
    let methods = match save.name() {
        Some(_) => quote!(#krate::__if_saves! { {
            #signature { #private::save_game_state(__state, __to) }
            fn __load(__from: &#krate::SaveReader<'_>) -> #result<::core::option::Option<#krate::State<Self>>, #krate::Error> {
                ::core::hint::black_box(<#private::Anchor as #private::Anchors<&'static mut #name>>::mark as fn() -> _);
                #private::load_game_state(__from)
            }
        } else {} }),
        None if save.no_save => TokenStream::new(),
        None => quote!(#signature { #private::refuse_to_save::<#krate::State<Self>>("states") }),
    };
    let scope = save.name().map(|name| format!("{}.despawn_on_exit", name.value()));
    let entries = quote! {
        #[automatically_derived]
        impl #private::SavedStates for #name where for<'__any> saved_type<#name>: #private::Serde {
            const SCOPE: &'static ::core::primitive::str = #scope;
        }
        #private::inventory::submit!(#private::SavedResource::of_states::<#name>());
        #private::inventory::submit!(#private::SavedType::of::<#krate::DespawnOnExit<#name>>());
        #krate::__reflect!(states #name);
    };
    let saved = save.expand(name, &entries, &krate);
    // The mark is a type of its own, as the same type may be a component too.
    let anchor = scope.map(|_| {
        anchor::implementation(&krate, &quote!(&'static mut #name), &input.generics, true)
    });
    Ok(quote! {
        #saved
        #anchor
        #[automatically_derived]
        impl #krate::States for #name {
            const IS_LOCAL: ::core::primitive::bool = #is_local;
            const STATE_HASH: ::core::option::Option<#krate::__private::HashFn<Self>> = {
                use #krate::__private::Fallback as _;
                #function
            };
            #methods
        }
        #items
    })
}
