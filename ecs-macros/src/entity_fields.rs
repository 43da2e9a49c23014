//! Finds the fields that hold entities, for `#[derive(Component)]` and `#[derive(MapEntities)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Field, Fields, Generics, parse_quote};

use crate::args::{Args, Errors};
use crate::tokens::mentions;

/// How to rewrite the ids in a type.
pub(crate) struct Mapping {
    /// Statements that map `__this` with `__map`.
    pub(crate) body: TokenStream,
    /// A constant expression: whether any field can hold an id.
    pub(crate) holds_entities: TokenStream,
}

enum Treatment {
    Skip,
    /// Mapped if its type turns out to allow it.
    Probe,
    /// Marked, or spells `Entity`, so its type must allow it.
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

/// Adds to `generics` the bounds that marked fields need.
pub(crate) fn mapping(
    input: &DeriveInput,
    generics: &mut Generics,
    krate: &TokenStream,
    errors: &mut Errors,
) -> Mapping {
    let variants: Vec<(TokenStream, &Fields)> = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields))
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    let (mut body, mut conditions) = (TokenStream::new(), Vec::new());
    for (path, fields) in variants {
        let (mut bindings, mut statements) = (Vec::new(), Vec::new());
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let (ty, binding) = (&field.ty, format_ident!("__field{index}"));
            match (treatment(field, errors), is_packed(input)) {
                (Treatment::Skip, _) | (Treatment::Probe, true) => continue,
                (Treatment::Demand, true) => {
                    errors.at(ty, "the entities in a packed struct cannot be remapped; remove `packed`, or mark the field `#[entities(skip)]`");
                    continue;
                }
                (Treatment::Demand, false) => {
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
                (Treatment::Probe, false) => {
                    let probe = quote!(#krate::__private::Probe::<#ty>);
                    conditions
                        .push(quote!(#probe::MAP.is_some() || #probe::MAP_COMPONENT.is_some()));
                    statements.push(quote! {
                        if let ::core::option::Option::Some(__map_field) = #probe::MAP.or(#probe::MAP_COMPONENT) {
                            __map_field(#binding, __map);
                        }
                    });
                }
            }
            bindings.push(quote!(#member: #binding));
        }
        if !statements.is_empty() {
            body.extend(quote!(#path { #(#bindings,)* .. } => { #(#statements)* }));
        }
    }
    Mapping {
        body: quote!(match __this { #body _ => {} }),
        holds_entities: quote!(false #(|| #conditions)*),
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
    let body = mapping(input, &mut generics, &krate, errors).body;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #krate::MapEntities for #name #type_generics #where_clause {
            fn map_entities(&mut self, __map: &mut dyn ::core::ops::FnMut(#krate::Entity) -> #krate::Entity) {
                use #krate::__private::Fallback as _;
                let __this = self;
                #body
            }
        }
    })
}
