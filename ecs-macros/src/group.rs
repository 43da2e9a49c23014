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
    let mut check = None;
    let (attribute, marker, role) = match kind {
        Kind::Point => ("#[playback_point]", quote!(PlaybackPoint), quote!(PlaybackPoint)),
        Kind::Group => {
            placement.parse_requirements(&mut args, errors);
            let (pace, seconds) = pace(&mut args, errors);
            check = seconds.map(|seconds| check_step(&krate, &input.ident, &seconds));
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
    // `ecs-core` needs the name of one point in an earlier layer than its place.
    let is_declared = input.attrs.iter().any(|attr| attr.path().is_ident("declared_elsewhere"));
    let input = (!is_declared).then_some(input);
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

/// The variant of `Pace`, and its step.
fn pace(args: &mut Args, errors: &mut Errors) -> (TokenStream, Option<Expr>) {
    let given: Vec<_> = ["fixed_step", "variable_rate"]
        .into_iter()
        .filter_map(|name| args.one(name, errors))
        .collect();
    exclusive(given.iter().map(|arg| arg.name.clone()).collect(), errors);
    match given.first().and_then(|arg| Some((&arg.name, arg.value::<Expr>("0.02", errors)?))) {
        Some((name, seconds)) if name == "fixed_step" => (quote!(Fixed(#seconds)), Some(seconds)),
        Some((_, seconds)) => (quote!(Variable(#seconds)), Some(seconds)),
        None => (quote!(EveryFrame), None),
    }
}

/// Fails the build, at `seconds`, if that is out of range.
fn check_step(krate: &TokenStream, group: &Ident, seconds: &Expr) -> TokenStream {
    let (first, last) = ends(seconds);
    let spec = quote!(<#group as #krate::System>::SPEC);
    let (check, arguments) = (Ident::new("__check", first), quote_spanned!(last=> (#spec)));
    quote!(const _: () = { use #krate::__private::check_step as __check; #check #arguments };)
}
