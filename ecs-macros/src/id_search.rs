//! Looks for the entity ids in the type of a field.
//!
//! The type is asked as a whole. If it has no mapping, as `Option<SomeComponent>` has none, its parts
//! are asked in turn. A type with neither must show that it hides no id: at compile time, or, if it
//! depends on a generic parameter, once the program runs.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, Type};

use crate::parts::{Holding, bare, name_and_arguments, parts, stands_alone};
use crate::tokens::may_be_constant;

/// Code for one type. It needs `imports` around it.
pub(crate) struct Found {
    /// A constant expression: whether it can hold an id that is mapped, whatever the parameters are.
    pub(crate) holds: TokenStream,
    /// A constant expression: whether it can hold an id that is not mapped.
    pub(crate) misses: TokenStream,
    /// A statement that maps `__value`, a `&mut` of it, with `__map`.
    pub(crate) statement: TokenStream,
    /// Present if only the generic arguments tell all.
    pub(crate) generic: Option<Generic>,
}

pub(crate) struct Generic {
    /// A constant expression: whether an id can fit in the parts that are generic.
    pub(crate) has_room: TokenStream,
    /// An expression for the `Reach` of the ids in those parts.
    pub(crate) reach: TokenStream,
}

impl Found {
    fn nothing() -> Self {
        Self { holds: quote!(false), misses: quote!(false), statement: quote!(), generic: None }
    }

    /// The sum of parts whose statements can follow each other.
    pub(crate) fn all(parts: Vec<Self>) -> Self {
        let (holds, misses) = (parts.iter().map(|it| &it.holds), parts.iter().map(|it| &it.misses));
        let statements = parts.iter().map(|it| &it.statement);
        let generics: Vec<_> = parts.iter().filter_map(|it| it.generic.as_ref()).collect();
        let generic = generics.split_first().map(|(Generic { reach, .. }, rest)| {
            let rooms = generics.iter().map(|it| &it.has_room);
            let rest = rest.iter().map(|it| &it.reach);
            Generic { has_room: quote!((#(#rooms)||*)), reach: quote!(#reach #(.and(#rest))*) }
        });
        Self {
            holds: quote!((false #(|| #holds)*)),
            misses: quote!((false #(|| #misses)*)),
            statement: quote!(#(#statements)*),
            generic,
        }
    }

    /// For a place where nothing can be changed.
    pub(crate) fn out_of_reach(self) -> Self {
        let Self { holds, misses, generic, .. } = self;
        let generic = generic.map(|Generic { has_room, reach }| Generic {
            has_room,
            reach: quote!(#reach.unwritable()),
        });
        Self { misses: quote!((#holds || #misses)), generic, ..Self::nothing() }
    }
}

pub(crate) fn imports(krate: &TokenStream) -> TokenStream {
    quote!(use #krate::__private::{NoIds as _, NoParts as _};)
}

pub(crate) struct Search<'a> {
    pub(crate) krate: &'a TokenStream,
    pub(crate) generics: &'a Generics,
    /// Whether the code is part of a component's description. Only other code may use `misses`.
    pub(crate) describes: bool,
}

impl Search<'_> {
    /// `indirect` says that `ty` lies on the heap.
    pub(crate) fn of(&self, ty: &Type, indirect: bool) -> Found {
        let (krate, ty) = (self.krate, bare(ty));
        if is_primitive(ty) {
            return Found::nothing();
        }
        let ids = quote!(#krate::__private::Ids::<#ty, #indirect>);
        let whole = quote!(#ids::OWN.or(#ids::COMPONENT, #ids::ELEMENT, #ids::IS_UNWIND_SAFE));
        let Found { holds, misses, statement, generic } = match parts(ty, self.generics) {
            Some((holding, parts)) => self.within(ty, holding, &parts, indirect),
            None => self.opaque(ty),
        };
        Found {
            holds: quote!((#whole.map.is_some() || !#whole.is_given && #holds)),
            misses: quote!((!#whole.is_given && #misses)),
            statement: quote! {
                match #whole {
                    #krate::__private::Whole { map: ::core::option::Option::Some(__whole), .. } => __whole(__value, __map),
                    #krate::__private::Whole { is_given: true, .. } => {}
                    _ => { #statement }
                }
            },
            generic: generic.map(|generic| self.only_if(&quote!(!#whole.is_given), generic)),
        }
    }

    fn within(&self, ty: &Type, holding: Holding, parts: &[&Type], indirect: bool) -> Found {
        let krate = self.krate;
        let on_heap = matches!(holding, Holding::OnHeap | Holding::Shared);
        let of = |part| self.of(part, indirect || on_heap && self.describes);
        match holding {
            Holding::Shared => {
                Found::all(parts.iter().map(|&part| of(part).out_of_reach()).collect())
            }
            Holding::Tuple => {
                let element = |(index, part): (usize, &&Type)| {
                    let (found, index) = (self.of(part, indirect), syn::Index::from(index));
                    let statement = &found.statement;
                    let statement = quote!({ let __value = &mut __value.#index; #statement });
                    Found { statement, ..found }
                };
                Found::all(parts.iter().enumerate().map(element).collect())
            }
            Holding::Inline | Holding::OnHeap => {
                let (mut found, mut is_namesake) = (Vec::new(), quote!(true));
                for (argument, &part) in parts.iter().enumerate() {
                    let each = quote!(#krate::__private::PartsOf::<#ty, #part, #argument>::EACH);
                    is_namesake.extend(quote!(&& #each.is_none()));
                    found.push(self.each(&each, of(part)));
                }
                // Another crate's `HashMap`, or a `Box` of the user's, can hold more than its parts.
                let Found { misses, generic, .. } = self.opaque(ty).out_of_reach();
                found.push(Found {
                    misses: quote!((#is_namesake && #misses)),
                    generic: generic.map(|generic| self.only_if(&is_namesake, generic)),
                    ..Found::nothing()
                });
                Found::all(found)
            }
        }
    }

    /// For a part that `each` visits, if that constant is `Some`.
    fn each(&self, each: &TokenStream, part: Found) -> Found {
        let Found { holds, misses, statement, generic } = part;
        let generic_holds = generic.iter().map(|Generic { reach, .. }| quote!(#reach.has_ids()));
        Found {
            statement: quote! {
                if let (true, ::core::option::Option::Some(__each)) = (#holds #(|| #generic_holds)*, #each) {
                    __each(__value, |__value, __map| { #statement }, __map);
                }
            },
            misses: quote!((#misses || #each.is_none() && #holds)),
            holds: quote!((#each.is_some() && #holds)),
            generic: generic.map(|Generic { has_room, reach }| Generic {
                has_room,
                reach: quote!((if #each.is_some() { #reach } else { #reach.unwritable() })),
            }),
        }
    }

    /// For a type that has no mapping and no parts.
    fn opaque(&self, ty: &Type) -> Found {
        let krate = self.krate;
        let (private, ids) =
            (quote!(#krate::__private), quote!(#krate::__private::Ids::<#ty, false>));
        if !stands_alone(ty, self.generics) {
            let reach = quote!(#private::Reach::of::<#ty>(#ids::HAS_ROOM));
            return Found {
                statement: quote!(#private::map_generic::<#ty>(__value, __map);),
                generic: Some(Generic { has_room: quote!(#ids::HAS_ROOM), reach }),
                ..Found::nothing()
            };
        }
        let arguments = mapped_arguments(ty).into_iter();
        let misses = quote! {
            (#ids::HAS_ROOM && (
                !#ids::IS_UNWIND_SAFE
                    || #ids::IS_SEND && !{
                        // Without a bound that has no parameter, the compiler disregards them all.
                        const fn __is_send_but_for_ids<__Unknown>() -> ::core::primitive::bool
                        where
                            #private::IdMarker: #private::StandsFor<Type = __Unknown>,
                            (): ::core::marker::Copy,
                        {
                            #ids::IS_SEND
                        }
                        __is_send_but_for_ids::<()>()
                    }
                    #(|| #private::Ids::<#arguments, false>::OWN.map.is_some())*
            ))
        };
        Found { misses, ..Found::nothing() }
    }

    fn only_if(&self, condition: &TokenStream, Generic { has_room, reach }: Generic) -> Generic {
        let krate = self.krate;
        Generic {
            has_room: quote!((#condition && #has_room)),
            reach: quote!((if #condition { #reach } else { #krate::__private::Reach::NoIds })),
        }
    }
}

/// These are most fields, and to ask about them would only slow the build.
fn is_primitive(ty: &Type) -> bool {
    const NAMES: [&str; 16] = [
        "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16",
        "u32", "u64", "u128", "usize",
    ];
    matches!(ty, Type::Path(ty) if NAMES.iter().any(|name| ty.path.is_ident(name)))
}

/// The types within another crate's container. One with a mapping of its own may hold ids as bits.
fn mapped_arguments(ty: &Type) -> Vec<&Type> {
    let inner = match (bare(ty), name_and_arguments(ty)) {
        (Type::Array(array), _) => vec![&*array.elem],
        (Type::Slice(slice), _) => vec![&*slice.elem],
        (Type::Tuple(tuple), _) => tuple.elems.iter().collect(),
        (_, Some((name, mut arguments))) if name != "PhantomData" => {
            arguments.retain(|argument| !may_be_constant(argument));
            arguments
        }
        _ => Vec::new(),
    };
    inner.into_iter().flat_map(|ty| mapped_arguments(ty).into_iter().chain([ty])).collect()
}
