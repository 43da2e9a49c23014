//! Tests for the common mistakes inside a parameter's type, each with a message of its own.
//!
//! The compiler would find them too, and bury them in a list of implementations. The types are known by name, so under
//! another name a mistake is left to it. A test fails only where the parameter is refused in any case.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{GenericArgument, PathArguments, Type, parse_quote};

use crate::parts::{bare, name_and_arguments};
use crate::tokens::{display, ends};

/// The tests for one parameter.
pub(crate) struct Mistakes<'a> {
    /// As in "system `steer`: in the parameter `boids`".
    place: &'a str,
    whole: &'a Type,
    tests: Vec<TokenStream>,
}

fn spelled(ty: &Type) -> String {
    display(ty).replace("&'_ ", "&")
}

/// What an `Option` holds, or else the type itself.
fn unwrapped(ty: &Type) -> &Type {
    match name_and_arguments(ty) {
        Some((name, arguments)) if name == "Option" && arguments.len() == 1 => arguments[0],
        _ => bare(ty),
    }
}

/// Whether the methods of the type are missing if one of the tests fails.
pub(crate) fn is_query(ty: &Type) -> bool {
    name_and_arguments(ty).is_some_and(|(name, _)| name == "Query" || name == "Lookup")
}

/// Puts the first type argument behind `alias`, so that nothing more is said of a type that fails a test.
pub(crate) fn hide_argument(ty: &mut Type, alias: &Ident) {
    match ty {
        Type::Group(inner) => hide_argument(&mut inner.elem, alias),
        Type::Paren(inner) => hide_argument(&mut inner.elem, alias),
        Type::Path(path) => {
            let last = path.path.segments.last_mut().map(|last| &mut last.arguments);
            let Some(PathArguments::AngleBracketed(list)) = last else { return };
            let mut arguments = list.args.iter_mut();
            if let Some(GenericArgument::Type(first)) =
                arguments.find(|it| matches!(it, GenericArgument::Type(_)))
            {
                *first = parse_quote!(#alias<#first>);
            }
        }
        _ => {}
    }
}

impl<'a> Mistakes<'a> {
    /// Expressions that are true or fail the build.
    pub(crate) fn tests(place: &'a str, whole: &'a Type) -> Vec<TokenStream> {
        let mut mistakes = Self { place, whole, tests: Vec::new() };
        if let Some((name, arguments)) = name_and_arguments(unwrapped(whole)) {
            match (&*name.to_string(), &arguments[..]) {
                ("Query" | "Lookup", [data, filters @ ..]) => {
                    mistakes.data(data);
                    filters.iter().for_each(|filter| mistakes.filter(filter));
                }
                ("Fill" | "Local" | "PerThread", [value]) => mistakes.default(name, value),
                ("Res" | "ResMut", [value]) => mistakes.resource(name, value),
                _ => {}
            }
        }
        mistakes.tests
    }

    /// Each case is a constant of `Test` that must hold for `ty`, unless it is empty, and what to say then. None applies if
    /// `ty` is what is `wanted`.
    fn test(&mut self, ty: &Type, wanted: &str, cases: &[(&str, String)]) {
        let (Self { place, whole, .. }, (first, last)) = (&*self, ends(ty));
        let cases = cases.iter().map(|(question, advice)| {
            let message = format!("{place}, `{}` {advice}", spelled(ty));
            match *question {
                "" => quote!((true, #message)),
                question => {
                    let question = Ident::new(question, last);
                    quote!((__Test::<#ty>::#question, #message))
                }
            }
        });
        let (refuse, wanted) = (Ident::new("__refuse", first), Ident::new(wanted, last));
        let is_fine =
            quote!(__Test::<#ty>::#wanted | __Test::<#whole>::IS_SYSTEM | __Test::<#whole>::IS_ROW);
        let arguments = quote_spanned!(last=> (#is_fine, &[#(#cases),*]));
        self.tests.push(quote!(#refuse #arguments));
    }

    fn data(&mut self, ty: &Type) {
        let name = spelled(unwrapped(ty));
        match unwrapped(ty) {
            Type::Tuple(tuple) => tuple.elems.iter().for_each(|element| self.data(element)),
            Type::Reference(reference) => {
                let name = spelled(&reference.elem);
                self.test(&reference.elem, "IS_COMPONENT", &[
                    ("IS_ELEMENT", format!("is the element of a buffer\nhelp: write `Buffer<{name}>`")),
                    ("IS_RESOURCE", format!("is a resource, which no entity has\nhelp: take `Res<{name}>` or `ResMut<{name}>` as a parameter of its own")),
                    ("", "is not a component\nhelp: add `#[derive(Component)]` to it, or wrap it in a struct of your own that has that".to_owned()),
                ]);
            }
            ty => self.test(ty, "IS_DATA", &[
                ("IS_COMPONENT", format!("is a component, and a query only lends those\nhelp: write `&{name}` to read it, or `&mut {name}` to write it")),
                ("IS_FILTER", format!("is a filter, and stands among the data\nhelp: move it to the second argument, as in `Query<(&A, &mut B), {name}>`")),
            ]),
        }
    }

    fn filter(&mut self, ty: &Type) {
        match (bare(ty), name_and_arguments(ty)) {
            (Type::Tuple(tuple), _) => tuple.elems.iter().for_each(|element| self.filter(element)),
            (_, Some((name, inner))) if name == "Or" => inner.iter().for_each(|it| self.filter(it)),
            (ty, _) => self.test(ty, "IS_FILTER", &[
                ("IS_COMPONENT", format!("is a component, and stands among the filters\nhelp: write `With<{}>`", spelled(ty))),
                ("IS_DATA", "is data, and stands among the filters\nhelp: put all data in one tuple, as in `Query<(&A, &mut B), With<C>>`".to_owned()),
            ]),
        }
    }

    fn default(&mut self, holder: &Ident, ty: &Type) {
        let advice = format!(
            "is not `Default`, which is what a `{holder}` starts as\nhelp: add `#[derive(Default)]` to it, or put it in an `Option`"
        );
        self.test(ty, "IS_DEFAULT", &[("", advice)]);
    }

    fn resource(&mut self, holder: &Ident, ty: &Type) {
        let name = spelled(ty);
        self.test(ty, "IS_RESOURCE", &[
            ("IS_SYSTEM", format!("is a parameter of its own\nhelp: take it by value, without the `{holder}`")),
            ("IS_STATES", format!("is a type of states\nhelp: read it as `Res<State<{name}>>`, and change it with `commands.set_state(..)`")),
            ("IS_COMPONENT", format!("is a component, not a resource\nhelp: take `Single<&{name}>` if one entity has it, or add `#[derive(Resource)]`")),
            ("", "is not a resource\nhelp: add `#[derive(Resource)]` to it, or wrap it in a struct of your own that has that".to_owned()),
        ]);
    }
}
