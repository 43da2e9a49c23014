//! Looks for the entity ids in the type of a field.
//!
//! The type is asked as a whole. If it has no answer, as `Option<SomeComponent>` and `(Entity, Vec3)`
//! have none, its parts are asked in turn. Its spelling only suggests which parts there may be, and
//! the compiler confirms each.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericArgument, Generics, PathArguments, Type};

use crate::tokens::{may_be_constant, mentions};

/// The containers by name: how many of their arguments they hold, and whether on the heap.
const CONTAINERS: [(&[&str], usize, bool); 4] = [
    (&["Option", "Reverse"], 1, false),
    (&["Result"], 2, false),
    (
        &["Box", "Vec", "VecDeque", "LinkedList", "BinaryHeap", "BTreeSet", "HashSet", "FxHashSet"],
        1,
        true,
    ),
    (&["BTreeMap", "HashMap", "FxHashMap"], 2, true),
];

/// These own their one argument, and give no way to change it.
const WRAPPERS: [&str; 5] = ["Arc", "Rc", "Mutex", "RwLock", "RefCell"];

/// Code for one type. It needs `imports` around it.
pub(crate) struct Found {
    /// A constant expression: whether it can hold an id that is mapped.
    pub(crate) holds: TokenStream,
    /// A constant expression: whether it shows signs of an id that is not.
    pub(crate) misses: TokenStream,
    /// A statement that maps `__value`, a `&mut` of it, with `__map`.
    pub(crate) statement: TokenStream,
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
        let ids = quote!(#krate::__private::Ids::<#ty, #indirect>);
        let whole =
            quote!(#ids::OWN.is_some() || #ids::COMPONENT.is_some() || #ids::ELEMENT.is_some());
        let parts = self.parts(ty, indirect);
        let (holds, misses) = (parts.iter().map(|it| &it.holds), parts.iter().map(|it| &it.misses));
        let statements = parts.iter().map(|it| &it.statement);
        let unexplored = parts.is_empty().then(|| self.signs_within(ty)).into_iter();
        Found {
            holds: quote!((#whole #(|| #holds)*)),
            misses: quote!((!(#whole) && (false #(|| #misses)* #(|| #unexplored)*))),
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
            Type::Array(array) => vec![self.within(ty, &array.elem, 0, indirect)],
            Type::Slice(slice) => vec![self.within(ty, &slice.elem, 0, indirect)],
            Type::Tuple(tuple) => {
                let element = |(index, ty)| {
                    let (Found { holds, misses, statement }, index) =
                        (self.of(ty, indirect), syn::Index::from(index));
                    let statement = quote!({ let __value = &mut __value.#index; #statement });
                    Found { holds, misses, statement }
                };
                tuple.elems.iter().enumerate().map(element).collect()
            }
            _ => {
                let Some((name, arguments)) = name_and_arguments(ty) else { return Vec::new() };
                let known = CONTAINERS.iter().find(|(names, ..)| names.contains(&name.as_str()));
                let Some(&(_, held, on_heap)) = known else { return Vec::new() };
                let is_type = |part: &Type| {
                    let is_named =
                        |name| matches!(bare(part), Type::Path(it) if it.path.is_ident(name));
                    !self.generics.const_params().any(|constant| is_named(&constant.ident))
                };
                let parts =
                    arguments.into_iter().take(held).enumerate().filter(|(_, part)| is_type(part));
                parts
                    .map(|(index, part)| {
                        self.within(ty, part, index, indirect || on_heap && self.describes)
                    })
                    .collect()
            }
        }
    }

    fn within(&self, container: &Type, part: &Type, argument: usize, indirect: bool) -> Found {
        if !can_ask(part) {
            return Found {
                holds: quote!(false),
                misses: self.signs_within(part),
                statement: quote!(),
            };
        }
        let (krate, Found { holds, misses, statement }) = (self.krate, self.of(part, indirect));
        let each = quote!(#krate::__private::PartsOf::<#container, #part, #argument>::EACH);
        let signs = self.signs(part, true);
        Found {
            holds: quote!((#each.is_some() && #holds)),
            misses: quote!((if #each.is_some() { #misses } else { #signs })),
            statement: quote! {
                if let (true, ::core::option::Option::Some(__each)) = (#holds, #each) {
                    __each(__value, |__value, __map| #statement, __map);
                }
            },
        }
    }

    /// Whether `ty` or a type in it is said to hold ids. A component counts only where it is surely
    /// `owned`, since it often only marks another type, as in `Handle<Enemy>`.
    fn signs(&self, ty: &Type, owned: bool) -> TokenStream {
        let (krate, within) = (self.krate, self.signs_within(ty));
        let ids = quote!(#krate::__private::Ids::<#ty, false>);
        let described =
            owned.then(|| quote!(|| #ids::COMPONENT.is_some() || #ids::ELEMENT.is_some()));
        if can_ask(ty) { quote!((#ids::OWN.is_some() #described || #within)) } else { within }
    }

    fn signs_within(&self, ty: &Type) -> TokenStream {
        if mentions(ty.to_token_stream(), "Entity") {
            return quote!(true);
        }
        let (inner, owned) = match (bare(ty), name_and_arguments(bare(ty))) {
            (Type::Array(array), _) => (vec![&*array.elem], true),
            (Type::Slice(slice), _) => (vec![&*slice.elem], true),
            (Type::Tuple(tuple), _) => (tuple.elems.iter().collect(), true),
            (_, Some((name, arguments))) if WRAPPERS.contains(&&*name) || is_container(&name) => {
                (arguments, true)
            }
            (_, Some((name, mut arguments))) if name != "PhantomData" => {
                arguments.retain(|argument| !may_be_constant(argument));
                (arguments, false)
            }
            _ => (Vec::new(), false),
        };
        let signs = inner.into_iter().map(|ty| self.signs(ty, owned));
        quote!((false #(|| #signs)*))
    }
}

fn is_container(name: &str) -> bool {
    CONTAINERS.iter().any(|(names, ..)| names.contains(&name))
}

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => bare(&inner.elem),
        Type::Paren(inner) => bare(&inner.elem),
        _ => ty,
    }
}

/// References, functions and trait objects own nothing that could be mapped.
fn can_ask(ty: &Type) -> bool {
    use Type::{Array, Macro, Path, Slice, Tuple};
    matches!(bare(ty), Array(_) | Macro(_) | Path(_) | Slice(_) | Tuple(_))
}

/// The last name of a path, and those of its arguments that parse as types.
fn name_and_arguments(ty: &Type) -> Option<(String, Vec<&Type>)> {
    let Type::Path(ty) = ty else { return None };
    let last = ty.path.segments.last()?;
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    let types = list.args.iter().filter_map(|argument| {
        if let GenericArgument::Type(ty) = argument { Some(ty) } else { None }
    });
    Some((last.ident.to_string(), types.collect()))
}
