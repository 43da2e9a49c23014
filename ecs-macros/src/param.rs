//! `#[derive(Param)]`.
//!
//! The types of the fields are named only in private fields, constants and function bodies, so a
//! public group can hide private types.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Type, parse_quote};

use crate::args::{Args, Errors};
use crate::function::parameters;
use crate::gate::{self, Gate};
use crate::mistakes::hide_argument;
use crate::tokens::{arguments, display, glue_at, replace_lifetimes, static_generics};

pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    let mut args = Args::of_attributes(&input.attrs, "param", errors);
    let (krate, name) = (args.krate(errors), &input.ident);
    args.finish("#[param]", errors);
    let Data::Struct(data) = &input.data else {
        let message =
            "a group of parameters must be a struct; to borrow parameters in turn, use `OneOf`";
        return Err(syn::Error::new_spanned(name, message));
    };
    if let Some(extra) = input.generics.lifetimes().nth(1) {
        let message = format!(
            "a group of parameters has one lifetime, as in `struct {name}<'w> {{ movers: Query<'w, &'w Velocity> }}`"
        );
        return Err(syn::Error::new_spanned(extra, message));
    }

    let owner = format!("parameter group `{name}`");
    let gate = Gate { krate: &krate, generics: &input.generics, wanted: gate::SYSTEM, owner };
    let (fields, members) = (&data.fields, Vec::from_iter(data.fields.members()));
    let names = Vec::from_iter(members.iter().map(display));
    let (screen, alias) = (format_ident!("types_of_group_fields"), format_ident!("group_fields"));
    let (mut mistakes, mut tests) = (Vec::new(), Vec::new());
    for (field, name) in fields.iter().zip(&names).filter(|(field, _)| gate.can_test(&field.ty)) {
        let (what, written) =
            (format!("field `{name}`"), replace_lifetimes(&field.ty, &input.generics, "'_"));
        let (found, mut ty) = (gate.mistakes(&what, &written), written.clone());
        if !found.is_empty() {
            hide_argument(&mut ty, &screen);
        }
        mistakes.extend(found);
        tests.push(gate.test_as(&what, &written, &ty));
    }
    let aliases =
        [(&screen, &mistakes), (&alias, &tests)].into_iter().filter(|(_, it)| !it.is_empty());
    let declared_aliases = Vec::from_iter(aliases.map(|(alias, tests)| gate.alias(alias, tests)));
    let types_with = |lifetime: &str| -> Vec<Type> {
        let types =
            fields.iter().map(|field| replace_lifetimes(&field.ty, &input.generics, lifetime));
        types.map(|ty| if tests.is_empty() { ty } else { parse_quote!(#alias<#ty>) }).collect()
    };
    let (param, types) = (quote!(#krate::SystemParam), types_with("'static"));
    // The lifetime is spelled out, or a field of type `Res<'static, T>` would be given one.
    let items =
        types_with("'__item").into_iter().zip(fields).enumerate().map(|(index, (ty, field))| {
            let (index, span) = (syn::Index::from(index), glue_at(&field.ty));
            let item = quote!(<#ty as #param>::item(&mut __fetch.#index, __chunk));
            let item = quote!(::core::convert::identity::<<#ty as #param>::Item<'__item>>(#item));
            quote_spanned!(span=> { #item })
        });
    let access = parameters(&krate, &param, names.iter().zip(&types));

    let generics = static_generics(&input.generics);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let [any, item, fixed] = [quote!('_), quote!('__item), quote!('static)]
        .map(|lifetime| arguments(&input.generics, &lifetime));
    Ok(quote! {
        const _: () = {
            #(#declared_aliases)*

            pub struct __Fetch #impl_generics (
                #(<#types as #param>::Fetch,)*
                ::core::marker::PhantomData<fn() -> #name #fixed>,
            ) #where_clause;

            #[automatically_derived]
            unsafe impl #impl_generics #param for #name #any #where_clause {
                type Item<'__item> = #name #item;
                type Fetch = __Fetch #type_generics;
                const ACCESS: #krate::__private::Access = #krate::__private::Access::Group(#access);

                #[inline(always)]
                unsafe fn fetch(__args: &#krate::__private::Args<'_>) -> Self::Fetch {
                    let __args = &mut { *__args };
                    __Fetch(#(unsafe { __args.take::<#types>() },)* ::core::marker::PhantomData)
                }

                #[inline(always)]
                unsafe fn item<'__item>(__fetch: &mut Self::Fetch, __chunk: ::core::primitive::usize) -> Self::Item<'__item> {
                    #name { #(#members: unsafe #items),* }
                }
            }
        };
    })
}
