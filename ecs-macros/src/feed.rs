//! The function that shows a component's fields to a checksum.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput};

use crate::entity_fields::is_packed;

/// A closure, or `None` if the type has no fields or they cannot be borrowed.
pub(crate) fn feed(input: &DeriveInput, krate: &TokenStream) -> Option<TokenStream> {
    let ways = quote!(#krate::__private::ways);
    let body = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() && !is_packed(input) => {
            let members = data.fields.members();
            quote!(#(#ways::Field(&__this.#members).feed(__sink);)*)
        }
        Data::Enum(data) if !data.variants.is_empty() => {
            let arms = data.variants.iter().enumerate().map(|(index, variant)| {
                let (ident, members) = (&variant.ident, variant.fields.members());
                let fields: Vec<_> = (0..variant.fields.len())
                    .map(|index| format_ident!("__field{index}"))
                    .collect();
                quote! {
                    Self::#ident { #(#members: #fields),* } => {
                        __sink.count(#index);
                        #(#ways::Field(#fields).feed(__sink);)*
                    }
                }
            });
            quote!(match __this { #(#arms)* })
        }
        _ => return None,
    };
    Some(quote!(|__this, __sink| {
        use #ways::{AsFloats as _, AsGap as _, AsText as _};
        #body
    }))
}
