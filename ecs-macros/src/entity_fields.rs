//! Finds the fields that hold entities, for `#[derive(Component)]` and `#[derive(MapEntities)]`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Field, Fields, GenericParam, Generics, Type, parse_quote};

use crate::args::{Args, Errors};
use crate::id_search::{Found, Search, imports};
use crate::tokens::{display, ends, mentions};

/// How to rewrite the ids in a type.
pub(crate) struct Mapping {
    /// Statements that map `__this` with `__map`.
    pub(crate) body: TokenStream,
    /// A constant expression: whether any field can hold an id. It panics if one is out of reach.
    pub(crate) holds_entities: TokenStream,
    /// Items that fail the build on a field whose ids would be passed over.
    pub(crate) checks: TokenStream,
}

enum Treatment {
    Skip,
    /// Mapped if its type turns out to allow it.
    Probe,
    /// Marked, or spells `Entity`, so ids must be found in it.
    Demand,
}

fn treatment(field: &Field, errors: &mut Errors) -> Treatment {
    let mut args = Args::of_attributes(&field.attrs, "entities", errors);
    let skip = args.flag("skip", errors).is_some();
    args.finish("#[entities]", errors);
    let marked = field.attrs.iter().any(|attr| attr.path().is_ident("entities"));
    if skip {
        Treatment::Skip
    } else if marked || mentions(field.ty.to_token_stream(), "Entity") {
        Treatment::Demand
    } else {
        Treatment::Probe
    }
}

pub(crate) fn is_packed(input: &DeriveInput) -> bool {
    input
        .attrs
        .iter()
        .any(|attr| attr.path().is_ident("repr") && mentions(attr.meta.to_token_stream(), "packed"))
}

/// What to say of an id in a type whose fields cannot be borrowed, if it is such a type.
fn out_of_reach(input: &DeriveInput) -> Option<&'static str> {
    if matches!(input.data, Data::Union(_)) {
        Some(
            "the entities in a union cannot be remapped; use an enum, or mark the field `#[entities(skip)]`",
        )
    } else {
        is_packed(input).then_some(
            "the entities in a packed struct cannot be remapped; remove `packed`, or mark the field `#[entities(skip)]`",
        )
    }
}

/// Whether a constant beside the type can name `ty`.
fn stands_alone(ty: &Type, generics: &Generics) -> bool {
    let names = generics.params.iter().map(|param| match param {
        GenericParam::Lifetime(param) => &param.lifetime.ident,
        GenericParam::Type(param) => &param.ident,
        GenericParam::Const(param) => &param.ident,
    });
    let mut names = names.map(ToString::to_string).chain(["Self".to_owned()]);
    !names.any(|name| mentions(ty.to_token_stream(), &name))
}

/// Fails the build, on `ty`, unless `fine` holds.
fn check(ty: &Type, fine: &TokenStream, krate: &TokenStream) -> TokenStream {
    let message = format!(
        "the entities in `{}` cannot be remapped, so copies and playback would keep the wrong ids\n\
         help: keep them in standard containers, and add `#[derive(MapEntities)]` to each type of your own \
         around them; or implement `MapEntities` by hand\n\
         help: to leave the ids as they are, mark the field `#[entities(skip)]`",
        display(ty)
    );
    let ((first, last), imports) = (ends(ty), imports(krate));
    let (require, arguments) =
        (Ident::new("__require", first), quote_spanned!(last=> (|| (), #fine, #message)));
    quote!(const _: ::core::primitive::bool = { #imports use #krate::__private::require as __require; #require #arguments };)
}

/// Adds to `generics` the bounds that marked fields need. The constant expression `excused` says that
/// the fields need no check.
pub(crate) fn mapping(
    input: &DeriveInput,
    excused: &TokenStream,
    generics: &mut Generics,
    krate: &TokenStream,
    errors: &mut Errors,
) -> Mapping {
    let variants: Vec<(TokenStream, Fields)> = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), data.fields.clone())],
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields.clone()))
            .collect(),
        Data::Union(data) => vec![(quote!(Self), Fields::Named(data.fields.clone()))],
    };
    let search = Search { krate, generics: &input.generics, describes: true };
    let (mut body, mut checks, mut conditions) =
        (TokenStream::new(), TokenStream::new(), Vec::new());
    for (path, fields) in variants {
        let (mut bindings, mut statements) = (Vec::new(), Vec::new());
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let (ty, binding) = (&field.ty, format_ident!("__field{index}"));
            let Found { holds, statement, .. } = search.of(ty, false);
            let can_check = stands_alone(ty, &input.generics);
            match (treatment(field, errors), out_of_reach(input)) {
                (Treatment::Skip, _) => continue,
                (Treatment::Probe, Some(refusal)) => {
                    conditions.push(quote!({
                        ::core::assert!(!#holds, #refusal);
                        false
                    }));
                    continue;
                }
                (Treatment::Demand, Some(refusal)) => {
                    errors.at(ty, refusal);
                    continue;
                }
                (Treatment::Demand, None) if !can_check => {
                    if input
                        .generics
                        .type_params()
                        .any(|param| mentions(ty.to_token_stream(), &param.ident.to_string()))
                    {
                        generics
                            .make_where_clause()
                            .predicates
                            .push(parse_quote!(#ty: #krate::MapEntities));
                    }
                    conditions.push(quote!(true));
                    statements
                        .push(quote!(<#ty as #krate::MapEntities>::map_entities(#binding, __map);));
                }
                (treatment, None) => {
                    let may_lack = matches!(treatment, Treatment::Probe);
                    let Found { holds: found, misses, .. } =
                        Search { describes: false, ..search }.of(ty, false);
                    let fine = quote!(#excused || !#misses && (#may_lack || #found));
                    checks.extend(can_check.then(|| check(ty, &fine, krate)));
                    conditions.push(holds);
                    statements.push(quote!({ let __value = #binding; #statement }));
                }
            }
            bindings.push(quote!(#member: #binding));
        }
        if !statements.is_empty() {
            body.extend(quote!(#path { #(#bindings,)* .. } => { #(#statements)* }));
        }
    }
    let imports = imports(krate);
    Mapping {
        body: quote!({ #imports match __this { #body _ => {} } }),
        holds_entities: quote!({ #imports false #(|| #conditions)* }),
        checks,
    }
}

/// `#[derive(MapEntities)]`.
pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    let mut args = Args::of_attributes(&input.attrs, "entities", errors);
    let krate = args.krate(errors);
    args.finish("#[entities]", errors);
    if let Data::Union(data) = &input.data {
        errors.at(
            data.union_token,
            "the fields of a union cannot be found; implement `MapEntities` by hand",
        );
    }
    let (name, mut generics) = (&input.ident, input.generics.clone());
    let Mapping { body, holds_entities, checks } =
        mapping(input, &quote!(false), &mut generics, &krate, errors);
    let check = is_packed(input).then(|| quote!(let _ = const { #holds_entities };));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #checks
        #[automatically_derived]
        impl #impl_generics #krate::MapEntities for #name #type_generics #where_clause {
            fn map_entities(&mut self, __map: &mut dyn ::core::ops::FnMut(#krate::Entity) -> #krate::Entity) {
                #check
                let __this = self;
                #body
            }
        }
    })
}
