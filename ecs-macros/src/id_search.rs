//! Looks for entity ids in a field whose type does not spell `Entity`.
//!
//! The type is asked as a whole. If it has no answer, as `Option<SomeComponent>` and `(Link, Vec3)`
//! have none, its parts are asked in turn. Its spelling only suggests which parts there may be, and
//! the compiler confirms each.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{GenericArgument, Generics, PathArguments, Type};

/// The containers, each with how many of its arguments it holds. `FxHashMap` and its like count too.
const CONTAINERS: [(&str, usize); 10] = [
    ("Option", 1),
    ("Box", 1),
    ("Vec", 1),
    ("VecDeque", 1),
    ("LinkedList", 1),
    ("BinaryHeap", 1),
    ("BTreeSet", 1),
    ("HashSet", 1),
    ("BTreeMap", 2),
    ("HashMap", 2),
];

/// Code for one type. It needs `imports` around it.
pub(crate) struct Found {
    /// A constant expression: whether it can hold an id.
    pub(crate) condition: TokenStream,
    /// A statement that maps `__value`, a `&mut` of it, with `__map`.
    pub(crate) statement: TokenStream,
}

pub(crate) fn imports(krate: &TokenStream) -> TokenStream {
    quote!(use #krate::__private::{NoIds as _, NoParts as _};)
}

pub(crate) struct Search<'a> {
    pub(crate) krate: &'a TokenStream,
    pub(crate) generics: &'a Generics,
}

impl Search<'_> {
    /// `indirect` says that `ty` lies within a container.
    pub(crate) fn of(&self, ty: &Type, indirect: bool) -> Found {
        let krate = self.krate;
        let ids = quote!(#krate::__private::Ids::<#ty, #indirect>);
        let (conditions, statements): (Vec<_>, Vec<_>) =
            self.parts(ty, indirect).into_iter().map(|it| (it.condition, it.statement)).unzip();
        Found {
            condition: quote!(
                (#ids::OWN.is_some() || #ids::COMPONENT.is_some() || #ids::ELEMENT.is_some() #(|| #conditions)*)
            ),
            statement: quote! {
                match #ids::OWN.or(#ids::COMPONENT).or(#ids::ELEMENT) {
                    ::core::option::Option::Some(__whole) => __whole(__value, __map),
                    ::core::option::Option::None => { #(#statements)* }
                }
            },
        }
    }

    fn parts(&self, ty: &Type, indirect: bool) -> Vec<Found> {
        match ty {
            Type::Group(inner) => self.parts(&inner.elem, indirect),
            Type::Paren(inner) => self.parts(&inner.elem, indirect),
            Type::Array(array) => self.within(ty, &array.elem, 0).into_iter().collect(),
            Type::Slice(slice) => self.within(ty, &slice.elem, 0).into_iter().collect(),
            Type::Tuple(tuple) => {
                let element = |(index, ty)| {
                    let Found { condition, statement } = self.of(ty, indirect);
                    let index = syn::Index::from(index);
                    let statement = quote!({ let __value = &mut __value.#index; #statement });
                    Found { condition, statement }
                };
                tuple.elems.iter().enumerate().map(element).collect()
            }
            Type::Path(path) => {
                let arguments = path.path.segments.last().into_iter().flat_map(held_arguments);
                arguments.filter_map(|(index, part)| self.within(ty, part, index)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn within(&self, container: &Type, part: &Type, argument: usize) -> Option<Found> {
        if !self.may_own_ids(part) {
            return None;
        }
        let (krate, Found { condition, statement }) = (self.krate, self.of(part, true));
        let each = quote!(#krate::__private::PartsOf::<#container, #part, #argument>::EACH);
        Some(Found {
            condition: quote!((#each.is_some() && #condition)),
            statement: quote! {
                if let (true, ::core::option::Option::Some(__each)) = (#condition, #each) {
                    __each(__value, |__value, __map| #statement, __map);
                }
            },
        })
    }

    /// Not a reference, function or trait object, nor a constant that only parses as a type.
    fn may_own_ids(&self, ty: &Type) -> bool {
        match ty {
            Type::Group(inner) => self.may_own_ids(&inner.elem),
            Type::Paren(inner) => self.may_own_ids(&inner.elem),
            Type::Path(ty) => self.generics.const_params().all(|it| !ty.path.is_ident(&it.ident)),
            _ => matches!(ty, Type::Array(_) | Type::Slice(_) | Type::Tuple(_)),
        }
    }
}

/// The arguments that a container of this name would hold, each with its number.
fn held_arguments(segment: &syn::PathSegment) -> Vec<(usize, &Type)> {
    let PathArguments::AngleBracketed(list) = &segment.arguments else { return Vec::new() };
    let name = segment.ident.to_string();
    let is_named =
        |known: &str| name == known || known.starts_with("Hash") && name.ends_with(known);
    let held = CONTAINERS.iter().find(|(known, _)| is_named(known)).map_or(0, |(_, held)| *held);
    let types = list.args.iter().enumerate().take(held).filter_map(|(index, argument)| {
        if let GenericArgument::Type(ty) = argument { Some((index, ty)) } else { None }
    });
    types.collect()
}
