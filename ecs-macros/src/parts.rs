//! Takes the type of a field apart by its spelling.
//!
//! A trait cannot say "a `Vec` of whatever has any of these traits", so the derives ask about the
//! parts of a container one by one. The spelling only suggests which parts there may be, and the
//! compiler confirms each.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Data, DeriveInput, Fields, GenericArgument, GenericParam, Generics, PathArguments, Type,
};

use crate::tokens::mentions;

/// How a type holds its parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holding {
    Tuple,
    Inline,
    OnHeap,
    /// Together with other owners, so the parts cannot be changed.
    Shared,
}

/// The containers by name, with the number of their arguments that they hold.
const CONTAINERS: [(&[&str], usize, Holding); 5] = [
    (&["Option", "Reverse", "Mutex", "RwLock", "RefCell"], 1, Holding::Inline),
    (&["Result"], 2, Holding::Inline),
    (
        &["Box", "Vec", "VecDeque", "LinkedList", "BinaryHeap", "BTreeSet", "HashSet", "FxHashSet"],
        1,
        Holding::OnHeap,
    ),
    (&["BTreeMap", "HashMap", "FxHashMap"], 2, Holding::OnHeap),
    (&["Arc", "Rc"], 1, Holding::Shared),
];

/// The parts of `ty`, if it is spelled as a tuple or a standard container.
pub(crate) fn parts<'a>(ty: &'a Type, generics: &Generics) -> Option<(Holding, Vec<&'a Type>)> {
    match bare(ty) {
        Type::Array(array) => Some((Holding::Inline, vec![&array.elem])),
        Type::Slice(slice) => Some((Holding::Inline, vec![&slice.elem])),
        Type::Tuple(tuple) => Some((Holding::Tuple, tuple.elems.iter().collect())),
        ty => {
            let (name, arguments) = name_and_arguments(ty)?;
            let &(_, held, holding) =
                CONTAINERS.iter().find(|(names, ..)| names.iter().any(|known| name == known))?;
            let parts = arguments.get(..held)?;
            let is_constant = |part: &&Type| {
                let Type::Path(part) = bare(part) else { return false };
                generics.const_params().any(|constant| part.path.is_ident(&constant.ident))
            };
            (!parts.iter().any(is_constant)).then(|| (holding, parts.to_vec()))
        }
    }
}

pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => bare(&inner.elem),
        Type::Paren(inner) => bare(&inner.elem),
        _ => ty,
    }
}

/// The last name of a path, and those of its arguments that parse as types.
pub(crate) fn name_and_arguments(ty: &Type) -> Option<(&Ident, Vec<&Type>)> {
    let Type::Path(ty) = bare(ty) else { return None };
    let last = ty.path.segments.last()?;
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    let types = list.args.iter().filter_map(|argument| {
        if let GenericArgument::Type(ty) = argument { Some(ty) } else { None }
    });
    Some((&last.ident, types.collect()))
}

/// Whether an item beside the type that has `generics` can name `ty`.
pub(crate) fn stands_alone(ty: &Type, generics: &Generics) -> bool {
    let names = generics.params.iter().map(|param| match param {
        GenericParam::Lifetime(param) => &param.lifetime.ident,
        GenericParam::Type(param) => &param.ident,
        GenericParam::Const(param) => &param.ident,
    });
    let mut names = names.map(ToString::to_string).chain(["Self".to_owned()]);
    !names.any(|name| mentions(ty.to_token_stream(), &name))
}

/// The path and the fields of each variant. A struct or union has one.
pub(crate) fn variants(input: &DeriveInput) -> Vec<(TokenStream, Fields)> {
    match &input.data {
        Data::Struct(data) => vec![(quote!(Self), data.fields.clone())],
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields.clone()))
            .collect(),
        Data::Union(data) => vec![(quote!(Self), Fields::Named(data.fields.clone()))],
    }
}

pub(crate) fn is_packed(input: &DeriveInput) -> bool {
    input
        .attrs
        .iter()
        .any(|attr| attr.path().is_ident("repr") && mentions(attr.meta.to_token_stream(), "packed"))
}
