//! `#[derive(Bundle)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, parse_quote};

use crate::args::{Args, Errors};
use crate::tokens::static_generics;

pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    let mut args = Args::of_attributes(&input.attrs, "bundle", errors);
    let krate = args.krate(errors);
    args.finish("#[bundle]", errors);
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(syn::Error::new_spanned(
            name,
            "a bundle is a fixed set of components, so it must be a struct; to make this one component, derive `Component`",
        ));
    };
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(syn::Error::new_spanned(
            lifetime,
            "a bundle cannot borrow; its fields are the components themselves",
        ));
    }

    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let members = data.fields.members();
    let bindings: Vec<_> = (0..types.len()).map(|index| format_ident!("__field{index}")).collect();
    let mut generics = static_generics(&input.generics);
    if !generics.params.is_empty() {
        let bounds =
            types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #krate::Bundle) });
        generics.make_where_clause().predicates.extend(bounds);
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::Bundle for #name #type_generics #where_clause {
            const TYPES: #krate::__private::BundleTypes = #krate::__private::BundleTypes::Many(&[#(<#types as #krate::Bundle>::TYPES),*]);

            #[inline(always)]
            fn visit_components<__V: #krate::__private::Visitor>(&mut self, __visitor: &mut __V) {
                let Self { #(#members: #bindings),* } = self;
                #(<#types as #krate::Bundle>::visit_components(#bindings, __visitor);)*
            }
        }
    })
}
