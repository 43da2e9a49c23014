//! Shows a type's fields to a checksum, for `#[derive(Component)]` and `#[derive(StateHash)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, ExprPath, Field, Generics, Type, parse_quote};

use crate::args::{Args, Errors, exclusive};
use crate::parts::{bare, is_packed, name_and_arguments, parts, variants};
use crate::tokens::{glue_at, mentions};

enum Treatment {
    Read,
    With(ExprPath),
    Skip,
}

fn treatment(field: &Field, errors: &mut Errors) -> Treatment {
    let mut args = Args::of_attributes(&field.attrs, "state_hash", errors);
    let (skip, with) = (args.flag("skip", errors), args.one("with", errors));
    args.finish("#[state_hash]", errors);
    exclusive(skip.iter().chain(with.as_ref().map(|arg| &arg.name)).cloned().collect(), errors);
    match with {
        Some(with) => with.value("some_function", errors).map_or(Treatment::Skip, Treatment::With),
        None if skip.is_some() => Treatment::Skip,
        None => Treatment::Read,
    }
}

/// Whether the type as a whole has `skip`, and the path of `ecs-core`.
fn options(input: &DeriveInput, errors: &mut Errors) -> (bool, TokenStream) {
    let mut args = Args::of_attributes(&input.attrs, "state_hash", errors);
    let options = (args.flag("skip", errors).is_some(), args.krate(errors));
    args.finish("#[state_hash]", errors);
    options
}

/// An expression for the `Field` that reads a `ty`.
fn reader(ty: &Type, generics: &Generics, krate: &TokenStream) -> TokenStream {
    let parts = parts(ty, generics).map_or_else(Vec::new, |(_, parts)| parts);
    let ty = bare(ty);
    let mut params = generics.type_params().map(|param| param.ident.to_string());
    let is_generic = parts.is_empty() && params.any(|name| mentions(ty.to_token_stream(), &name));
    let generic = is_generic.then(|| quote!(.generic()));
    let parts = parts.into_iter().map(|part| reader(part, generics, krate));
    let field = quote!(#krate::__private::ways::Field::<#ty, _>::new((#(#parts,)*)));
    quote_spanned!(glue_at(ty)=> (&&&&&&&&#field).pick() #generic)
}

struct Reading {
    /// Statements that show `__this` to `__hasher`.
    body: TokenStream,
    /// The types of the fields that have no `skip`, and whether each is read in the usual way.
    fields: Vec<(Type, bool)>,
}

/// `last_resort` is the trait for the fields that no other way reads.
fn reading(
    input: &DeriveInput,
    last_resort: &TokenStream,
    krate: &TokenStream,
    errors: &mut Errors,
) -> Reading {
    let (mut readers, mut arms, mut read) = (TokenStream::new(), TokenStream::new(), Vec::new());
    for (index, (path, fields)) in variants(input).into_iter().enumerate() {
        let (mut bindings, mut statements) = (Vec::new(), Vec::new());
        for (field, member) in fields.iter().zip(fields.members()) {
            let [binding, name] =
                ["field", "reader"].map(|it| format_ident!("__{it}{}", read.len()));
            // The fields of a packed struct cannot be borrowed, so they are copied.
            let value = if is_packed(input) { quote!(&#binding) } else { quote!(#binding) };
            let treatment = treatment(field, errors);
            let statement = match &treatment {
                Treatment::Skip => {
                    statements.push(quote!(__hasher.skipped();));
                    continue;
                }
                Treatment::With(with) => {
                    quote_spanned!(glue_at(with)=> __hasher.volatile(); #with(#value, __hasher);)
                }
                Treatment::Read => {
                    // Checked for all variants, so that a refusal does not wait for a rare value.
                    let reader = reader(&field.ty, &input.generics, krate);
                    readers.extend(quote!(let #name = #reader.checked(__hasher);));
                    quote!(#name.read(#value, __hasher);)
                }
            };
            let field_name = member.to_token_stream().to_string();
            statements.push(quote!(__hasher.enter(#field_name); #statement __hasher.leave();));
            bindings.push(quote!(#member: #binding));
            read.push((field.ty.clone(), matches!(treatment, Treatment::Read)));
        }
        let variant = matches!(input.data, Data::Enum(_))
            .then(|| (index as u32, path.clone().into_iter().last().map(|name| name.to_string())))
            .map(|(index, name)| quote!(__hasher.variant(#index, #name);));
        arms.extend(quote!(#path { #(#bindings,)* .. } => { #variant #(#statements)* }));
    }
    let this = if is_packed(input) || arms.is_empty() { quote!(*__this) } else { quote!(__this) };
    let body = quote! {
        use #krate::__private::ways::{usual::*, #last_resort as _};
        #readers
        match #this { #arms }
    };
    Reading { body, fields: read }
}

/// How a checksum reads a component.
pub(crate) struct ComponentHash {
    /// A constant expression for the function, if there is one. It needs `Fallback` in scope.
    pub(crate) function: TokenStream,
    /// Whether the marks leave out all of it.
    pub(crate) is_skipped: bool,
    pub(crate) items: TokenStream,
}

/// `generics` has all the bounds of the component's implementation.
pub(crate) fn of_component(
    input: &DeriveInput,
    is_managed: bool,
    generics: &Generics,
    krate: &TokenStream,
    errors: &mut Errors,
) -> ComponentHash {
    let (skips_all, _) = options(input, errors);
    let Reading { body, fields } = reading(input, &quote!(ByTypeId), krate, errors);
    let is_skipped = skips_all || fields.is_empty() && !matches!(input.data, Data::Enum(_));
    let (probe, mut items) = (quote!(#krate::__private::Probe::<Self>), TokenStream::new());
    let derived = if is_skipped {
        quote!(::core::option::Option::Some(|_, _| ()))
    } else if is_managed || matches!(input.data, Data::Union(_)) {
        quote!(::core::option::Option::None)
    } else if is_packed(input) {
        let (name, mut generics) = (&input.ident, generics.clone());
        // Without the binder, a bound that does not hold is an error even if it is never used.
        generics.make_where_clause().predicates.extend(fields.iter().map(
            |(ty, _)| -> syn::WherePredicate {
                parse_quote!(for<'__any> #ty: ::core::marker::Copy)
            },
        ));
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        items = quote! {
            #[automatically_derived]
            impl #impl_generics #krate::__private::PackedHash for #name #type_generics #where_clause {
                fn hash_copies(__this: &Self, __hasher: &mut #krate::StateHasher) { #body }
            }
        };
        quote!(#probe::PACKED_HASH)
    } else {
        quote!(::core::option::Option::Some(#[inline(always)] |__this, __hasher| { #body }))
    };
    let own = quote!(#probe::STATE_HASH);
    ComponentHash {
        function: quote!(if #own.is_some() && !#skips_all { #own } else { #derived }),
        is_skipped: skips_all || is_skipped && has_fields(input),
        items,
    }
}

fn has_fields(input: &DeriveInput) -> bool {
    variants(input).iter().any(|(_, fields)| !fields.is_empty())
}

/// `#[derive(StateHash)]`.
pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    let (skips_all, krate) = options(input, errors);
    let (name, mut generics) = (&input.ident, input.generics.clone());
    let Reading { mut body, mut fields } = reading(input, &quote!(Required), &krate, errors);
    if let (Data::Union(data), false) = (&input.data, skips_all) {
        errors.at(
            data.union_token,
            "the fields of a union cannot be read; implement `StateHash` by hand",
        );
    }
    if skips_all || matches!(input.data, Data::Union(_)) {
        (body, fields) = Default::default();
    }
    fields.retain(|(ty, is_usual)| {
        *is_usual && name_and_arguments(ty).is_none_or(|(name, _)| name != "PhantomData")
    });
    for param in input.generics.type_params().map(|param| &param.ident) {
        if fields.iter().any(|(ty, _)| mentions(ty.to_token_stream(), &param.to_string())) {
            let bounds = &mut generics.make_where_clause().predicates;
            bounds.push(parse_quote!(#param: #krate::StateHash));
            if is_packed(input) {
                bounds.push(parse_quote!(#param: ::core::marker::Copy));
            }
        }
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #krate::StateHash for #name #type_generics #where_clause {
            #[inline(always)]
            fn state_hash(&self, __hasher: &mut #krate::StateHasher) {
                let __this = self;
                #body
            }

            #[inline(always)]
            fn is_frozen(&self) -> bool {
                true
            }
        }
    })
}
