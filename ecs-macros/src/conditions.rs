//! The arguments `in_state`, `run_if`, `on_enter` and `on_exit`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Pat};

use crate::args::{Arg, Args, Errors, exclusive};
use crate::tokens::display;

#[derive(Default)]
pub(crate) struct Conditions {
    in_state: Vec<States>,
    run_if: Vec<Expr>,
    /// The keyword, and its states.
    transition: Option<(Ident, States)>,
}

/// A pattern, as in an arm of a `match`.
struct States(Pat);

impl Parse for States {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Pat::parse_multi(input).map(Self)
    }
}

impl States {
    fn of(arg: &Arg, errors: &mut Errors) -> Option<Self> {
        arg.value("SomeStates::Variant", errors)
    }

    fn is_local(&self, krate: &TokenStream) -> TokenStream {
        let pattern = &self.0;
        quote!(#krate::__private::is_local_state(|__state| ::core::matches!(*__state, #pattern)))
    }

    /// An expression for the stay of `__world` in one of them.
    fn stay(&self, krate: &TokenStream) -> TokenStream {
        let pattern = &self.0;
        quote!(#krate::__private::state_if(__world, |__state| ::core::matches!(*__state, #pattern)))
    }
}

/// The argument as it was written.
fn text(name: &str, value: &impl ToTokens) -> String {
    format!("{name} = {}", display(value))
}

impl Conditions {
    /// For groups and systems.
    pub(crate) fn parse(&mut self, args: &mut Args, errors: &mut Errors) {
        self.in_state =
            args.all("in_state").iter().filter_map(|arg| States::of(arg, errors)).collect();
        self.run_if = args
            .all("run_if")
            .iter()
            .filter_map(|arg| arg.value("some_function", errors))
            .collect();
    }

    /// For systems. Returns the keyword, if there is one.
    pub(crate) fn parse_transition(
        &mut self,
        args: &mut Args,
        errors: &mut Errors,
    ) -> Option<&Ident> {
        let given = Vec::from_iter(
            ["on_enter", "on_exit"].into_iter().filter_map(|it| args.one(it, errors)),
        );
        exclusive(given.iter().map(|arg| arg.name.clone()).collect(), errors);
        self.transition =
            given.first().and_then(|arg| Some((arg.name.clone(), States::of(arg, errors)?)));
        self.transition.as_ref().map(|(keyword, _)| keyword)
    }

    /// The fields `run_if` and `transition` of a `SystemSpec`.
    pub(crate) fn fields(&self, krate: &TokenStream) -> TokenStream {
        let (private, ok) = (quote!(#krate::__private), quote!(::core::result::Result::Ok));
        let states = self.in_state.iter().map(|states| {
            let (text, stay) = (text("in_state", &states.0), states.stay(krate));
            let is_local = states.is_local(krate);
            quote!(#private::RunIf { text: #text, is_state: true, is_local: #is_local, test: |__world| #ok(#stay?.is_some()) })
        });
        let functions = self.run_if.iter().map(|function| {
            let text = match function {
                Expr::Path(path) => text("run_if", path),
                _ => "run_if = ..".to_owned(),
            };
            quote!(#private::RunIf {
                text: #text,
                is_state: false,
                is_local: false,
                test: |__world| {
                    let __condition: fn(&#krate::World) -> ::core::primitive::bool = #function;
                    #ok(__condition(__world))
                },
            })
        });
        let transition = self.transition.as_ref().map_or(quote!(None), |(keyword, states)| {
            let (text, stay) = (text(&keyword.to_string(), &states.0), states.stay(krate));
            let (is_enter, is_local) = (keyword == "on_enter", states.is_local(krate));
            quote!(Some(#private::Transition { text: #text, is_enter: #is_enter, is_local: #is_local, stay: |__world| #stay }))
        });
        quote! {
            run_if: &[#(#states,)* #(#functions),*],
            transition: ::core::option::Option::#transition,
        }
    }
}
