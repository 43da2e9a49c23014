//! Writes the `Bake` implementation.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{DeriveInput, parse_quote};

use crate::options::Options;

pub(crate) fn expand(input: &DeriveInput, options: &Options) -> TokenStream {
    let krate = options.krate.clone().unwrap_or_else(|| parse_quote!(::ecs_baking));
    let usage = options.usage.clone().unwrap_or_else(|| parse_quote!(DYNAMIC)).into_iter();
    let (name, mut generics) = (&input.ident, input.generics.clone());
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote! {
            Self: #krate::__private::AnyComponent + ::core::clone::Clone
                + ::core::marker::Send + ::core::marker::Sync
        });
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    // A missing `Component` or `Clone` is reported on the type's name.
    let this = quote_spanned!(name.span()=> #name #type_generics);
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Bake for #this #where_clause {
            fn bake(
                &self,
                baker: &mut #krate::Baker<'_>,
            ) -> ::core::result::Result<(), #krate::BakeError> {
                let entity = baker.entity(#(#krate::TransformUsage::#usage)|*);
                baker.insert::<#this>(entity, <#this as ::core::clone::Clone>::clone(self));
                ::core::result::Result::Ok(())
            }
        }
    }
}
