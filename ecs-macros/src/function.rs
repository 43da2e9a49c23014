//! The function of a system or job: its parameters, its constant signature, and its checks.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, FnArg, Pat, ReceiverKind, ReturnType, Safety, Signature, Type};

use crate::args::Errors;
use crate::tokens::{borrows_for_ever, display, ends, glue_at, mentions, replace_lifetimes};

#[derive(Clone)]
pub(crate) struct Param {
    pub(crate) name: String,
    /// Without the function's own lifetimes.
    pub(crate) ty: Type,
    /// The variable that holds the argument. It sits on the parameter, for errors about lifetimes.
    pub(crate) variable: Ident,
    ends: (Span, Span),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Receiver {
    None,
    Shared,
    Mutable,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) ident: Ident,
    pub(crate) receiver: Receiver,
    pub(crate) params: Vec<Param>,
    /// Aliases that a call goes through, so that it does not repeat an error in the signature.
    pub(crate) gates: Vec<Ident>,
    returns: TokenStream,
    /// After a mistake it has no parameters and is never called.
    is_valid: bool,
}

impl Function {
    /// `owner` is "system" or "job". A method cannot have type parameters of its own.
    pub(crate) fn parse(
        attrs: &[Attribute],
        sig: &Signature,
        owner: &str,
        is_method: bool,
        errors: &mut Errors,
    ) -> Self {
        check_target_features(attrs, owner, errors);
        check_qualifiers(sig, owner, is_method, errors);
        let (mut receiver, mut params) = (Receiver::None, Vec::new());
        for input in &sig.inputs {
            match input {
                FnArg::Receiver(given) if !is_method => errors
                    .at(given, format!("put `#[{owner}]` on the `impl` block, not on the method")),
                FnArg::Receiver(given) => match &given.kind {
                    ReceiverKind::Reference(_, Some(lifetime), _) if lifetime.ident == "static" => {
                        errors.at(lifetime, lent_briefly(owner, sig, "self"));
                    }
                    ReceiverKind::Reference(_, _, Some(_)) => receiver = Receiver::Mutable,
                    ReceiverKind::Reference(_, _, None) => receiver = Receiver::Shared,
                    _ => errors.at(
                        given,
                        format!("a {owner} is called many times; take `&self` or `&mut self`"),
                    ),
                },
                FnArg::Typed(typed) if mentions(typed.ty.to_token_stream(), "impl") => {
                    errors.at(&typed.ty, format!("the access of a {owner} comes from its types, so name this one; for a generic {owner}, declare a type parameter"));
                }
                FnArg::Typed(typed) if let Some(lifetime) = borrows_for_ever(&typed.ty) => {
                    errors.at(lifetime, lent_briefly(owner, sig, &display(&typed.pat)));
                }
                FnArg::Typed(typed) => params.push(Param {
                    name: if let Pat::Ident(pat) = &*typed.pat {
                        pat.ident.unraw().to_string()
                    } else {
                        display(&typed.pat)
                    },
                    ty: replace_lifetimes(&typed.ty, &sig.generics, "'_"),
                    variable: format_ident!("__argument{}", params.len(), span = glue_at(typed)),
                    ends: ends(typed),
                }),
            }
        }
        // After a wrong argument the kind of function is in doubt, so its parameters are not judged.
        let is_valid = errors.is_empty();
        params.retain(|_| is_valid);
        let returns = match &sig.output {
            ReturnType::Type(_, ty) if !mentions(ty.to_token_stream(), "impl") => {
                replace_lifetimes(ty, &sig.generics, "'_").into_token_stream()
            }
            ReturnType::Type(..) => quote!(_),
            ReturnType::Default => quote!(()),
        };
        Self { ident: sig.ident.clone(), receiver, params, gates: Vec::new(), returns, is_valid }
    }

    /// The name of a function that is missing, so that the rest can still be expanded.
    pub(crate) fn missing(name: &str) -> Self {
        Self {
            ident: format_ident!("{name}"),
            receiver: Receiver::None,
            params: Vec::new(),
            gates: Vec::new(),
            returns: quote!(()),
            is_valid: false,
        }
    }

    pub(crate) fn types(&self) -> Vec<&Type> {
        self.params.iter().map(|param| &param.ty).collect()
    }

    pub(crate) fn variables(&self) -> Vec<&Ident> {
        self.params.iter().map(|param| &param.variable).collect()
    }

    /// The `Parameter` constants, with each access taken from `param_trait`.
    pub(crate) fn parameters(&self, krate: &TokenStream, param_trait: &TokenStream) -> TokenStream {
        parameters(krate, param_trait, self.params.iter().map(|param| (&param.name, &param.ty)))
    }

    /// Calls `path` with `this` and the variables, and gives a `Result<(), Error>`.
    pub(crate) fn call(
        &self,
        krate: &TokenStream,
        path: &TokenStream,
        this: &TokenStream,
    ) -> TokenStream {
        let (returns, variables) = (&self.returns, self.variables());
        let this = (self.receiver != Receiver::None).then(|| quote!(#this,));
        let through = |path, gate| quote!(::core::convert::identity::<#gate<_>>(#path));
        let path = self.gates.iter().fold(path.clone(), through);
        if self.is_valid {
            quote!(<#returns as #krate::Outcome>::into_result(#path(#this #(#variables),*)))
        } else {
            quote!(::core::result::Result::Ok(()))
        }
    }

    /// One constant per parameter, and one for the filter, that fails the build on a conflict.
    pub(crate) fn checks(
        &self,
        krate: &TokenStream,
        signature: &TokenStream,
        filter: Option<&Type>,
        parallel: bool,
    ) -> TokenStream {
        let places = self.params.iter().map(|param| param.ends).chain(filter.map(ends));
        let checks = places.enumerate().map(|(index, (first, last))| {
            let (check, arguments) = (Ident::new("__check", first), quote_spanned!(last=> (#signature, #index, #parallel)));
            quote!(const _: () = { use #krate::__private::check_param as __check; if __HAS_FAULT { #check #arguments } };)
        });
        quote! {
            const _: () = {
                const __HAS_FAULT: ::core::primitive::bool = #krate::__private::has_fault(#signature, #parallel);
                #(#checks)*
            };
        }
    }
}

/// A `Parameter` constant for each name and type.
pub(crate) fn parameters<'a>(
    krate: &TokenStream,
    param_trait: &TokenStream,
    params: impl Iterator<Item = (&'a String, &'a Type)>,
) -> TokenStream {
    let (names, types): (Vec<_>, Vec<_>) = params.unzip();
    let private = quote!(#krate::__private);
    quote! {{
        use #private::Fallback as _;
        &[#(#private::Parameter {
            name: #names,
            access: <#types as #param_trait>::ACCESS,
            clone_fn: #private::Probe::<#types>::CLONE_FN,
            codec: { use #private::NotSaved as _; #private::Probe::<#types>::CODEC },
        }),*]
    }}
}

fn lent_briefly(owner: &str, sig: &Signature, param: &str) -> String {
    format!(
        "`{param}` is lent to the {owner} for one call of `{}`, so it cannot be `'static`; remove the \
         lifetime, and keep an `Entity` or a copy instead",
        sig.ident
    )
}

/// The expansion calls the function from an `unsafe fn`, where the compiler would let this pass.
fn check_target_features(attrs: &[Attribute], owner: &str, errors: &mut Errors) {
    let enables = |attr: &&Attribute| match attr.path().get_ident() {
        // Its first argument is a condition, where `target_feature = ".."` is harmless.
        Some(name) if name == "cfg_attr" => {
            attr.to_token_stream().to_string().replace(' ', "").contains("target_feature(")
        }
        name => name.is_some_and(|name| name.unraw() == "target_feature"),
    };
    for attr in attrs.iter().filter(enables) {
        errors.at(attr, format!("a {owner} is called on any processor, so it cannot have `target_feature`; a job can ask for `isa = avx512`"));
    }
}

fn check_qualifiers(sig: &Signature, owner: &str, is_method: bool, errors: &mut Errors) {
    if let Some(keyword) = &sig.asyncness {
        errors.at(
            keyword,
            format!("a {owner} cannot be `async`; schedule a `#[job(once)]` for background work"),
        );
    }
    if let Safety::Unsafe(keyword) = &sig.safety {
        errors.at(keyword, format!("a {owner} is called from safe code, so it cannot be `unsafe`; put an `unsafe` block inside it"));
    }
    if let Some(param) = sig
        .generics
        .params
        .iter()
        .find(|param| is_method && !matches!(param, syn::GenericParam::Lifetime(_)))
    {
        errors.at(
            param,
            format!(
                "put this parameter on the {owner}'s type and its `impl` block, not on the method"
            ),
        );
    }
}

/// The method called `name`, if the block has it.
pub(crate) fn method<'a>(
    block: &'a mut syn::ItemImpl,
    name: &str,
) -> Option<&'a mut syn::ImplItemFn> {
    block.items.iter_mut().find_map(|item| match item {
        syn::ImplItem::Fn(method) if method.sig.ident == name => Some(method),
        _ => None,
    })
}

/// Refuses a trait implementation, and returns the name of the block's type.
pub(crate) fn inherent_name(block: &syn::ItemImpl, owner: &str) -> syn::Result<String> {
    if let Some((path, _)) = &block.trait_ {
        return Err(syn::Error::new_spanned(
            path,
            format!("put `#[{owner}]` on a plain `impl` block, which implements no trait"),
        ));
    }
    let mut ty = &*block.self_ty;
    while let Type::Group(group) = ty {
        ty = &group.elem;
    }
    let last = if let Type::Path(path) = ty { path.path.segments.last() } else { None };
    Ok(last.map_or_else(|| display(ty), |last| last.ident.unraw().to_string()))
}
