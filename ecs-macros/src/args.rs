//! The arguments of the macros: `name`, or `name = value`.

use std::fmt::Display;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Expr, Meta, Path, Token, Type};

/// The mistakes found so far.
#[derive(Default)]
pub(crate) struct Errors(Vec<syn::Error>);

impl Errors {
    pub(crate) fn push(&mut self, error: syn::Error) {
        self.0.push(error);
    }

    pub(crate) fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn into_tokens(self) -> impl Iterator<Item = TokenTree> {
        self.0.into_iter().flat_map(syn::Error::into_compile_error)
    }
}

pub(crate) struct Arg {
    pub(crate) name: Ident,
    value: Option<TokenStream>,
}

impl Arg {
    pub(crate) fn has_value(&self) -> bool {
        self.value.is_some()
    }

    pub(crate) fn tokens(&self) -> TokenStream {
        self.value.clone().unwrap_or_default()
    }

    /// `example` stands for the value in the error message.
    pub(crate) fn value<T: Parse>(&self, example: &str, errors: &mut Errors) -> Option<T> {
        let parsed = self.value.clone().and_then(|value| syn::parse2(value).ok());
        if parsed.is_none() {
            let culprit = self
                .value
                .clone()
                .filter(|value| !value.is_empty())
                .unwrap_or_else(|| self.name.to_token_stream());
            errors.at(culprit, format!("write `{} = {example}`", self.name));
        }
        parsed
    }

    /// The types of a tuple, or else the one type.
    pub(crate) fn types(&self, example: &str, errors: &mut Errors) -> Vec<Type> {
        match self.value(example, errors) {
            Some(Type::Tuple(tuple)) => tuple.elems.into_iter().collect(),
            Some(Type::Paren(inner)) => vec![*inner.elem],
            other => other.into_iter().collect(),
        }
    }
}

/// Arguments that have not been taken yet, and the names that were asked for.
pub(crate) struct Args {
    rest: Vec<Arg>,
    known: Vec<&'static str>,
}

impl Args {
    pub(crate) fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let rest = parse_list.parse2(tokens).unwrap_or_else(|error| {
            errors.push(error);
            Vec::new()
        });
        Self { rest, known: Vec::new() }
    }

    /// The arguments of all `#[name(..)]` among `attrs`.
    pub(crate) fn of_attributes(attrs: &[Attribute], name: &str, errors: &mut Errors) -> Self {
        let mut args = Self { rest: Vec::new(), known: Vec::new() };
        for attr in attrs.iter().filter(|attr| attr.path().is_ident(name)) {
            match &attr.meta {
                Meta::List(list) => args.rest.extend(Self::parse(list.tokens.clone(), errors).rest),
                Meta::Path(_) => {}
                Meta::NameValue(_) => errors.at(attr, format!("write `#[{name}(..)]`")),
            }
        }
        args
    }

    /// Every use of an argument that can be repeated.
    pub(crate) fn all(&mut self, name: &'static str) -> Vec<Arg> {
        if !self.known.contains(&name) {
            self.known.push(name);
        }
        self.rest.extract_if(.., |arg| arg.name == name).collect()
    }

    pub(crate) fn one(&mut self, name: &'static str, errors: &mut Errors) -> Option<Arg> {
        let mut uses = self.all(name).into_iter();
        let first = uses.next();
        uses.for_each(|again| {
            errors.at(&again.name, format!("`{name}` is given twice; remove one"))
        });
        first
    }

    pub(crate) fn flag(&mut self, name: &'static str, errors: &mut Errors) -> Option<Ident> {
        let arg = self.one(name, errors)?;
        if let Some(value) = arg.value {
            errors.at(value, format!("`{name}` takes no value; write it alone"));
        }
        Some(arg.name)
    }

    /// The one of several flags that rule each other out.
    pub(crate) fn choice(&mut self, names: &[&'static str], errors: &mut Errors) -> Option<Ident> {
        let given = names.iter().filter_map(|name| self.flag(name, errors)).collect::<Vec<_>>();
        exclusive(given, errors)
    }

    /// The path of `ecs-core`.
    pub(crate) fn krate(&mut self, errors: &mut Errors) -> TokenStream {
        let path = self
            .one("crate", errors)
            .and_then(|arg| arg.value::<Path>("path::to::ecs_core", errors));
        path.map_or_else(|| quote!(::ecs_core), ToTokens::into_token_stream)
    }

    /// Reports the arguments that nobody asked for.
    pub(crate) fn finish(self, owner: &str, errors: &mut Errors) {
        let known: Vec<_> = self.known.iter().map(|name| format!("`{name}`")).collect();
        for Arg { name, .. } in &self.rest {
            errors.at(
                name,
                format!("`{owner}` has no argument `{name}`; it takes {}", known.join(", ")),
            );
        }
    }
}

/// Keeps the first of arguments that rule each other out.
pub(crate) fn exclusive(given: Vec<Ident>, errors: &mut Errors) -> Option<Ident> {
    let mut given = given.into_iter();
    let first = given.next()?;
    given.for_each(|other| {
        errors.at(&other, format!("`{other}` cannot be combined with `{first}`; choose one"))
    });
    Some(first)
}

fn parse_list(input: ParseStream<'_>) -> syn::Result<Vec<Arg>> {
    let mut args = Vec::new();
    while !input.is_empty() {
        let name = Ident::parse_any(input)
            .map_err(|error| syn::Error::new(error.span(), "write `name` or `name = value`"))?;
        let value = match name == "requires" && input.peek(syn::token::Paren) {
            true => Some(input.parse::<proc_macro2::Group>()?.stream()),
            false => input.parse::<Option<Token![=]>>()?.map(|_| parse_value(input)).transpose()?,
        };
        if !input.is_empty() && input.parse::<Token![,]>().is_err() {
            return Err(input.error(format!(
                "write `{name}` or `{name} = value`, and a comma between arguments"
            )));
        }
        args.push(Arg { name, value });
    }
    Ok(args)
}

/// The tokens up to the next comma that is not inside a type or an expression.
fn parse_value(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    fn is_all<T: Parse>(input: ParseStream<'_>) -> bool {
        let ahead = input.fork();
        ahead.parse::<T>().is_ok() && (ahead.is_empty() || ahead.peek(Token![,]))
    }
    if is_all::<Type>(input) {
        return Ok(input.parse::<Type>()?.into_token_stream());
    } else if is_all::<Expr>(input) {
        return Ok(input.parse::<Expr>()?.into_token_stream());
    }
    let mut value = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        value.extend([input.parse::<TokenTree>()?]);
    }
    Ok(value)
}
