//! `#[system_group]` and `#[playback_point]`.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Expr, Fields};

use crate::args::{Args, Errors, exclusive};
use crate::placement::Placement;
use crate::tokens::ends;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Group,
    Point,
}

pub(crate) fn expand(
    kind: Kind,
    args: TokenStream,
    input: &DeriveInput,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let mut args = Args::parse(args, errors);
    let (mut placement, krate) = (Placement::parse(&mut args, errors), args.krate(errors));
    let mut check = TokenStream::new();
    let (attribute, marker, role) = match kind {
        Kind::Point => ("#[playback_point]", quote!(PlaybackPoint), quote!(PlaybackPoint)),
        Kind::Group => {
            placement.parse_requirements(&mut args, errors);
            let pace = pace(&mut args, &krate, &mut check, errors);
            ("#[system_group]", quote!(Group), quote!(Group(#krate::__private::Pace::#pace)))
        }
    };
    args.finish(attribute, errors);
    let name = &input.ident;
    if !matches!(&input.data, Data::Struct(data) if matches!(data.fields, Fields::Unit))
        || !input.generics.params.is_empty()
    {
        return Err(syn::Error::new_spanned(
            name,
            format!("`{attribute}` goes on a unit struct: `struct {name};`"),
        ));
    }

    let spec = placement.spec(
        &krate,
        &name.unraw().to_string(),
        &role,
        &quote!([::core::option::Option::None; 5]),
    );
    let registration = placement.registration(
        &krate,
        &quote!(#name),
        &input.generics,
        &quote!(::core::option::Option::Some(|| Self)),
    );
    Ok(quote! {
        #input
        const _: () = {
            unsafe impl #krate::System for #name { #spec }
            impl #krate::#marker for #name { const ONLY_A_MACRO_IMPLEMENTS_THIS: () = (); }
            #registration
            #check
        };
    })
}

/// Adds to `check` what fails the build on a step that is out of range.
fn pace(
    args: &mut Args,
    krate: &TokenStream,
    check: &mut TokenStream,
    errors: &mut Errors,
) -> TokenStream {
    let given: Vec<_> = ["fixed_step", "variable_rate"]
        .into_iter()
        .filter_map(|name| args.one(name, errors))
        .collect();
    exclusive(given.iter().map(|arg| arg.name.clone()).collect(), errors);
    let step = given.first().and_then(|arg| Some((&arg.name, arg.value::<Expr>("0.02", errors)?)));
    let Some((name, seconds)) = step else { return quote!(EveryFrame) };

    let (first, last) = ends(&seconds);
    let (function, arguments) = (Ident::new("__check", first), quote_spanned!(last=> (__SECONDS)));
    check.extend(quote! {
        const __SECONDS: ::core::primitive::f32 = #seconds;
        const _: () = { use #krate::__private::check_step as __check; #function #arguments };
    });
    if name == "fixed_step" { quote!(Fixed(__SECONDS)) } else { quote!(Variable(__SECONDS)) }
}
