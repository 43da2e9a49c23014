//! Finds the fields that hold entities, for `#[derive(Component)]` and `#[derive(MapEntities)]`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Field, Generics, Type, parse_quote};

use crate::args::{Args, Errors};
use crate::id_search::{Found, Generic, Search, imports};
use crate::parts::{is_packed, stands_alone, variants};
use crate::tokens::{display, ends, mentions, replace_self};

/// How to rewrite the ids in a type. All but `checks` need `imports` around them.
pub(crate) struct Mapping {
    /// An expression that maps `__this` with `__map`.
    pub(crate) body: TokenStream,
    /// A constant expression: whether any field can hold an id, whatever the generic arguments are.
    pub(crate) holds_entities: TokenStream,
    /// Present if the generic arguments can add to that.
    pub(crate) generic: Option<Generic>,
    /// Items that fail the build on a field whose ids would be passed over.
    pub(crate) checks: TokenStream,
    /// Statements that do the same, where only a function of the generic type can.
    pub(crate) late_checks: TokenStream,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Treatment {
    Skip,
    /// Mapped if its type turns out to allow it.
    Probe,
    /// Ids must be found in it.
    Demand,
}

/// `trusts_spelling` says that to name `Entity` counts as a mark. Elsewhere the type is asked, since a
/// `fn(Entity)` holds none.
fn treatment(field: &Field, trusts_spelling: bool, errors: &mut Errors) -> Treatment {
    let mut args = Args::of_attributes(&field.attrs, "entities", errors);
    let skip = args.flag("skip", errors).is_some();
    args.finish("#[entities]", errors);
    let marked = field.attrs.iter().any(|attr| attr.path().is_ident("entities"));
    if skip {
        Treatment::Skip
    } else if marked || trusts_spelling && mentions(field.ty.to_token_stream(), "Entity") {
        Treatment::Demand
    } else {
        Treatment::Probe
    }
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

fn refusal(owner: &Ident, ty: &Type) -> String {
    format!(
        "`{owner}` cannot remap the entities that `{}` may hold, so copies and playback would keep the wrong ids\n\
         help: add `#[derive(MapEntities)]` to each type of your own around an id, and use standard \
         containers; or implement `MapEntities` by hand\n\
         help: if the field holds no id, as may be so with a trait object or a handle, or its ids are \
         to stay as they are, mark it `#[entities(skip)]`",
        display(ty)
    )
}

fn nothing_found(owner: &Ident, ty: &Type) -> String {
    format!(
        "`{owner}` finds no entity to remap in `{}`\n\
         help: if it holds one in another form, implement `MapEntities` by hand\n\
         help: if it holds none, mark the field `#[entities(skip)]`",
        display(ty)
    )
}

/// An expression that fails the build, on `ty`, unless `fine` holds.
fn check(ty: &Type, fine: &TokenStream, message: &str, krate: &TokenStream) -> TokenStream {
    let ((first, last), imports) = (ends(ty), imports(krate));
    let (require, arguments) =
        (Ident::new("__require", first), quote_spanned!(last=> (|| (), #fine, #message)));
    quote!({ #imports use #krate::__private::require as __require; #require #arguments })
}

/// Adds to `generics` the bounds that marked fields need.
pub(crate) fn mapping(
    input: &DeriveInput,
    is_component: bool,
    generics: &mut Generics,
    krate: &TokenStream,
    errors: &mut Errors,
) -> Mapping {
    let (name, is_generic) = (&input.ident, !input.generics.params.is_empty());
    let search = Search { krate, generics: &input.generics, describes: is_component };
    let (mut arms, mut checks, mut late_checks, mut all) =
        (TokenStream::new(), TokenStream::new(), TokenStream::new(), Vec::new());
    for (path, fields) in variants(input) {
        let (mut bindings, mut statements) = (Vec::new(), Vec::new());
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let ty = &if is_generic { field.ty.clone() } else { replace_self(&field.ty, name) };
            let unreachable = out_of_reach(input);
            let treatment = treatment(field, is_generic || unreachable.is_some(), errors);
            let (binding, alone) =
                (format_ident!("__field{index}"), stands_alone(ty, &input.generics));
            match (treatment, unreachable) {
                (Treatment::Skip, _) => continue,
                (Treatment::Demand, Some(refusal)) => {
                    errors.at(ty, refusal);
                    continue;
                }
                (Treatment::Demand, None) if !alone => {
                    let mut params = input.generics.type_params();
                    if params.any(|param| mentions(ty.to_token_stream(), &param.ident.to_string()))
                    {
                        let bounds = &mut generics.make_where_clause().predicates;
                        bounds.push(parse_quote!(#ty: #krate::MapEntities));
                    }
                    all.push(Found { holds: quote!(true), ..Found::all(Vec::new()) });
                    bindings.push(quote!(#member: #binding));
                    statements
                        .push(quote!(<#ty as #krate::MapEntities>::map_entities(#binding, __map);));
                    continue;
                }
                _ => {}
            }

            let [found, checked] = [is_component, false].map(|describes| {
                let found = Search { describes, ..search }.of(ty, false);
                if unreachable.is_some() { found.out_of_reach() } else { found }
            });
            // A component's own `MapEntities` answers for all its fields. Whether a generic one has
            // that depends on its arguments.
            let is_late = is_generic && (!alone || is_component && treatment == Treatment::Probe);
            let excused = (is_component && (is_late || !is_generic)).then(|| {
                let this = if is_late { quote!(Self) } else { quote!(#name) };
                quote!(#krate::__private::Ids::<#this, false>::OWN.map.is_some() ||)
            });
            let Found { holds, misses, .. } = checked;
            let message = unreachable.map_or_else(|| refusal(name, ty), str::to_owned);
            let mut rules = vec![(quote!(#excused !#misses), message)];
            if treatment == Treatment::Demand {
                rules.push((quote!(#excused #misses || #holds), nothing_found(name, ty)));
            }
            for (fine, message) in rules {
                let check = check(ty, &fine, &message, krate);
                if is_late {
                    late_checks.extend(quote!(let _ = const #check;));
                } else {
                    checks.extend(quote!(const _: ::core::primitive::bool = #check;));
                }
            }

            if unreachable.is_none() {
                let statement = &found.statement;
                bindings.push(quote!(#member: #binding));
                statements.push(quote!({ let __value = #binding; #statement }));
            }
            all.push(found);
        }
        if !statements.is_empty() {
            arms.extend(quote!(#path { #(#bindings,)* .. } => { #(#statements)* }));
        }
    }
    let Found { holds: holds_entities, generic, .. } = Found::all(all);
    Mapping {
        body: quote!(match __this { #arms _ => {} }),
        holds_entities,
        generic,
        checks,
        late_checks,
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
    let (name, mut generics, imports) = (&input.ident, input.generics.clone(), imports(&krate));
    let Mapping { body, generic, checks, late_checks, .. } =
        mapping(input, false, &mut generics, &krate, errors);
    let reach = generic.into_iter().map(|generic| generic.reach);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #checks
        #[automatically_derived]
        impl #impl_generics #krate::MapEntities for #name #type_generics #where_clause {
            fn map_entities(&mut self, __map: &mut dyn ::core::ops::FnMut(#krate::Entity) -> #krate::Entity) {
                #imports
                #late_checks
                #(#reach.require::<Self>();)*
                let __this = self;
                #body
            }
        }
    })
}
