//! `#[derive(States)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::args::{Args, Errors};
use crate::state_hash::{self, ComponentHash};

pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    let mut args = Args::of_attributes(&input.attrs, "states", errors);
    let (krate, name) = (args.krate(errors), &input.ident);
    let is_local = args.flag("local", errors).is_some();
    args.finish("#[states]", errors);
    if !input.generics.params.is_empty() {
        let message = "a type of states cannot be generic; declare one for each use";
        return Err(syn::Error::new_spanned(&input.generics, message));
    }
    let ComponentHash { function, items, .. } =
        state_hash::of_component(input, false, &input.generics, &krate, errors);
    Ok(quote! {
        #[automatically_derived]
        impl #krate::States for #name {
            const IS_LOCAL: ::core::primitive::bool = #is_local;
            const STATE_HASH: ::core::option::Option<#krate::__private::HashFn<Self>> = {
                use #krate::__private::Fallback as _;
                #function
            };
        }
        #items
    })
}
