//! Ties a component or system to the lists of its crate. `ecs-core`'s `anchor.rs` says how.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Generics;

/// The implementation for `ty`. `is_listed` says that it has an entry in this module.
pub(crate) fn implementation(
    krate: &TokenStream,
    ty: &impl ToTokens,
    generics: &Generics,
    is_listed: bool,
) -> TokenStream {
    let private = quote!(#krate::__private);
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let mark = if is_listed {
        quote! {
            static MARK: #private::Mark = #private::Mark::new(false);
            ::core::option::Option::Some(&MARK)
        }
    } else {
        quote!(::core::option::Option::None)
    };
    quote! {
        #[automatically_derived]
        impl #impl_generics #private::Anchors<#ty> for #private::Anchor #where_clause {
            #[inline(never)]
            fn mark() -> ::core::option::Option<&'static #private::Mark> { #mark }
        }
    }
}

/// What the description of `Self` refers to.
pub(crate) fn reference(krate: &TokenStream) -> TokenStream {
    quote!(<#krate::__private::Anchor as #krate::__private::Anchors<Self>>::mark)
}
