//! Small operations on syntax that several macros need.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Generics, Lifetime, Type, parse_quote};

/// Replaces the lifetimes that some generics declare.
struct Replace<'a>(&'a Generics, &'a str);

impl VisitMut for Replace<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.lifetimes().any(|declared| declared.lifetime == *lifetime) {
            *lifetime = Lifetime::new(self.1, lifetime.span());
        }
    }
}

/// `ty` with each of the lifetimes that `generics` declares replaced by `with`.
pub(crate) fn replace_lifetimes(ty: &Type, generics: &Generics, with: &str) -> Type {
    let mut ty = ty.clone();
    Replace(generics, with).visit_type_mut(&mut ty);
    ty
}

/// `ty` with `name` in place of `Self`.
pub(crate) fn replace_self(ty: &Type, name: &Ident) -> Type {
    struct Rename<'a>(&'a Ident);
    impl VisitMut for Rename<'_> {
        fn visit_ident_mut(&mut self, ident: &mut Ident) {
            if ident == "Self" {
                *ident = self.0.clone();
            }
        }
    }
    let mut ty = ty.clone();
    Rename(name).visit_type_mut(&mut ty);
    ty
}

/// `generics` without lifetimes, and with every type parameter `'static`.
pub(crate) fn static_generics(generics: &Generics) -> Generics {
    let mut result = generics.clone();
    result.params = generics
        .params
        .iter()
        .filter(|param| !matches!(param, syn::GenericParam::Lifetime(_)))
        .cloned()
        .collect();
    let predicates = &mut result.make_where_clause().predicates;
    *predicates = predicates
        .iter()
        .filter(|bound| !matches!(bound, syn::WherePredicate::Lifetime(_)))
        .cloned()
        .collect();
    predicates.extend(generics.type_params().map(|param| -> syn::WherePredicate {
        let ident = &param.ident;
        parse_quote!(#ident: 'static)
    }));
    Replace(generics, "'static").visit_generics_mut(&mut result);
    result
}

/// Whether the word appears anywhere in `tokens`.
pub(crate) fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => false,
    })
}

/// The spans of the first and the last token. Stable Rust cannot join them.
pub(crate) fn ends(tokens: &impl ToTokens) -> (Span, Span) {
    let mut spans = tokens.to_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// A span for generated code whose errors belong on `tokens`. Lints still see it as the macro's.
pub(crate) fn glue_at(tokens: &impl ToTokens) -> Span {
    Span::call_site().located_at(ends(tokens).0)
}

/// Tokens as a person would write them.
pub(crate) fn display(tokens: &impl ToTokens) -> String {
    let tight = [
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        ("& ", "&"),
        (" ,", ","),
        (" ::", "::"),
        (":: ", "::"),
    ];
    tight.iter().fold(tokens.to_token_stream().to_string(), |text, (loose, tight)| {
        text.replace(loose, tight)
    })
}

/// The `'static` of `&'static T` or `Query<'static, ..>`. This only improves a message: behind an
/// alias the borrow checker refuses the same.
pub(crate) fn borrows_for_ever(ty: &Type) -> Option<&Lifetime> {
    let lifetime = match ty {
        Type::Reference(reference) => reference.lifetime.as_ref()?,
        Type::Path(path) => {
            let syn::PathArguments::AngleBracketed(list) = &path.path.segments.last()?.arguments
            else {
                return None;
            };
            let syn::GenericArgument::Lifetime(lifetime) = list.args.first()? else { return None };
            lifetime
        }
        _ => return None,
    };
    (lifetime.ident == "static").then_some(lifetime)
}

/// Only its spelling tells the argument of a `Buffer<SIZE>` from a type.
pub(crate) fn may_be_constant(argument: &Type) -> bool {
    match argument {
        Type::Group(group) => may_be_constant(&group.elem),
        Type::Path(ty) => ty.path.get_ident().map(Ident::to_string).is_some_and(|name| {
            !(name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase))
        }),
        _ => false,
    }
}

/// The generic arguments that stand for `generics`, with `lifetime` for each of its own.
pub(crate) fn arguments(generics: &Generics, lifetime: &TokenStream) -> TokenStream {
    let arguments = generics.params.iter().map(|param| match param {
        syn::GenericParam::Lifetime(_) => lifetime.clone(),
        syn::GenericParam::Type(syn::TypeParam { ident, .. })
        | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => ident.to_token_stream(),
    });
    quote::quote!(<#(#arguments),*>)
}
