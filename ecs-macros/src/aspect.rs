//! `#[aspect]`.
//!
//! The types of the fields are named only in private fields, constants and function bodies, so a
//! public aspect can hide private components.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Fields, Item, Lifetime, Type, parse_quote};

use crate::args::{Args, Errors};
use crate::gate::{self, Gate};
use crate::tokens::{arguments, display, glue_at, replace_lifetimes, static_generics};

struct Aspect<'a> {
    krate: TokenStream,
    input: &'a DeriveInput,
    fields: &'a Fields,
    /// The name of the read-only form.
    twin: Ident,
    /// The alias that leads to the type of a field, if all of them are query data.
    gate: Option<Ident>,
}

pub(crate) fn expand(
    args: TokenStream,
    item: Item,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let input: &DeriveInput = &match item {
        Item::Struct(item) => item.into(),
        other => syn::parse2(quote!(#other))?,
    };
    let mut args = Args::parse(args, errors);
    let krate = args.krate(errors);
    args.finish("#[aspect]", errors);
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(syn::Error::new_spanned(
            name,
            "an aspect must be a struct whose fields are query data",
        ));
    };
    let lifetimes: Vec<_> = input.generics.lifetimes().collect();
    let [syn::LifetimeParam { lifetime, .. }] = lifetimes[..] else {
        let message = format!(
            "an aspect has exactly one lifetime, as in `struct {name}<'a> {{ health: &'a mut Health }}`"
        );
        return Err(lifetimes.get(1).map_or_else(
            || syn::Error::new_spanned(name, &message),
            |extra| syn::Error::new_spanned(extra, &message),
        ));
    };

    let owner = format!("aspect `{name}`");
    let gate = Gate { krate: &krate, generics: &input.generics, wanted: gate::FIELD, owner };
    let tests = data.fields.iter().zip(data.fields.members()).filter_map(|(field, member)| {
        let ty = replace_lifetimes(&field.ty, &input.generics, "'_");
        gate.test(&format!("field `{}`", display(&member)), &ty)
    });
    let tests: Vec<_> = tests.collect();
    let alias =
        (!tests.is_empty()).then(|| format_ident!("__{name}Field", span = Span::call_site()));
    let tests = alias.as_ref().map(|alias| gate.alias(alias, &tests));

    let aspect = Aspect {
        gate: alias,
        krate,
        input,
        fields: &data.fields,
        twin: format_ident!("{name}ReadOnly", span = Span::call_site()),
    };
    let twin = aspect.twin_struct(lifetime);
    let (full, read_only) = (aspect.query_data(false), aspect.query_data(true));
    Ok(quote! {
        #input
        #tests
        #twin
        const _: () = { #full };
        const _: () = { #read_only };
    })
}

impl Aspect<'_> {
    fn gated(&self, ty: &Type) -> Type {
        self.gate.as_ref().map_or_else(|| ty.clone(), |gate| parse_quote!(#gate<#ty>))
    }

    fn twin_struct(&self, lifetime: &Lifetime) -> DeriveInput {
        let (krate, doc) = (&self.krate, format!("The aspect `{}`, read-only.", self.input.ident));
        let mut twin = self.input.clone();
        twin.ident = self.twin.clone();
        twin.attrs = vec![parse_quote!(#[doc = #doc]), parse_quote!(#[allow(dead_code)])];
        if let Data::Struct(data) = &mut twin.data {
            for field in &mut data.fields {
                let ty = self.gated(&field.ty);
                field.ty = parse_quote!(<<#ty as #krate::QueryData>::ReadOnly as #krate::QueryData>::Item<#lifetime>);
                field.attrs.retain(|attr| attr.path().is_ident("doc"));
            }
        }
        twin
    }

    fn query_data(&self, read_only: bool) -> TokenStream {
        let Self { krate, twin, input, .. } = self;
        let name = if read_only { twin } else { &input.ident };
        let declared: Vec<_> = self
            .fields
            .iter()
            .map(|field| self.gated(&replace_lifetimes(&field.ty, &input.generics, "'static")))
            .collect();
        let fetched = |ty: &Type| {
            if read_only { quote!(<#ty as #krate::QueryData>::ReadOnly) } else { quote!(#ty) }
        };
        let types: Vec<_> = declared.iter().map(fetched).collect();
        let (members, indices) = (self.fields.members(), (0..types.len()).map(syn::Index::from));
        // The lifetime is spelled out, or a field of type `&'static mut T` would be given one.
        let items = types.iter().zip(self.fields).enumerate().map(|(index, (ty, field))| {
            let (index, span) = (syn::Index::from(index), glue_at(&field.ty));
            let item = quote!(<#ty as #krate::QueryData>::item::<'__item>(__fetch.#index, __row));
            quote_spanned!(span=> { #item })
        });
        let mut term =
            quote!(#krate::__private::Term::All(&[#(<#declared as #krate::QueryData>::TERM),*]));
        if read_only {
            term = quote!(#krate::__private::Term::ReadOnly(&#term));
        }

        let generics = static_generics(&input.generics);
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        let [any, item, fixed] = [quote!('_), quote!('__item), quote!('static)]
            .map(|lifetime| arguments(&input.generics, &lifetime));
        quote! {
            pub struct __Fetch #impl_generics (
                #(<#types as #krate::QueryData>::Fetch,)*
                ::core::marker::PhantomData<fn() -> #name #fixed>,
            ) #where_clause;

            impl #impl_generics ::core::marker::Copy for __Fetch #type_generics #where_clause {}
            #[automatically_derived]
            impl #impl_generics ::core::clone::Clone for __Fetch #type_generics #where_clause {
                fn clone(&self) -> Self {
                    *self
                }
            }

            unsafe impl #impl_generics #krate::QueryData for #name #any #where_clause {
                type Item<'__item> = #name #item;
                type ReadOnly = #twin #fixed;
                type Fetch = __Fetch #type_generics;
                type Flags = ();
                const TERM: #krate::__private::Term = #term;

                #krate::__lends_items!();

                #[inline(always)]
                unsafe fn fetch(__cursor: &mut #krate::__private::Cursor<'_>) -> Self::Fetch {
                    __Fetch(#(unsafe { <#types as #krate::QueryData>::fetch(__cursor) },)* ::core::marker::PhantomData)
                }

                #[inline(always)]
                unsafe fn holds(__fetch: Self::Fetch, __row: ::core::primitive::usize) -> ::core::primitive::bool {
                    true #(&& unsafe { <#types as #krate::QueryData>::holds(__fetch.#indices, __row) })*
                }

                #[inline(always)]
                unsafe fn item<'__item>(__fetch: Self::Fetch, __row: ::core::primitive::usize) -> Self::Item<'__item> {
                    #name { #(#members: unsafe #items),* }
                }
            }
        }
    }
}
