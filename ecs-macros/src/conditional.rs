//! `#[cfg]` on a parameter, a field or a method.
//!
//! An attribute macro sees these before the compiler has evaluated them. The item is therefore
//! emitted twice, with the parts that have the first condition and without them, and the macro is
//! applied to each again. The compiler expands only the one whose condition holds.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Fields, FnArg, ImplItem, Item, Meta, Signature, Token};

use crate::args::{Args, Errors};

/// Is given the attributes of a part, and says whether the part stays.
type Keep<'a> = &'a mut dyn FnMut(&mut Vec<Attribute>) -> bool;

/// Both forms of the item under the macro `name`, or `None` if no part of it has a condition.
pub(crate) fn split(name: &str, args: &TokenStream, item: &mut Item) -> Option<TokenStream> {
    let mut first = None;
    retain_parts(item, &mut |attrs| {
        first = first.take().or_else(|| attrs.iter().find_map(condition).cloned());
        true
    });
    let first = first?;
    let spelled = first.to_string();
    let is_first = |attr: &Attribute| condition(attr).is_some_and(|it| it.to_string() == spelled);

    let mut without = item.clone();
    retain_parts(&mut without, &mut |attrs| !attrs.iter().any(is_first));
    retain_parts(item, &mut |attrs| {
        attrs.retain(|attr| !is_first(attr));
        true
    });

    // The expansion that remains reports the mistakes in the arguments.
    let unreported = &mut Errors::default();
    let krate = Args::parse(args.clone(), unreported).krate(unreported);
    let name = Ident::new(name, Span::call_site());
    Some(quote! {
        #[cfg(#first)]
        #[#krate::#name(#args)]
        #item
        #[cfg(not(#first))]
        #[#krate::#name(#args)]
        #without
    })
}

fn condition(attr: &Attribute) -> Option<&TokenStream> {
    match &attr.meta {
        Meta::List(list) if list.path.is_ident("cfg") => Some(&list.tokens),
        _ => None,
    }
}

fn retain_parts(item: &mut Item, keep: Keep<'_>) {
    match item {
        Item::Fn(function) => retain_parameters(&mut function.sig, keep),
        Item::Impl(block) => block.items.retain_mut(|item| {
            let ImplItem::Fn(method) = item else { return true };
            let stays = keep(&mut method.attrs);
            retain_parameters(&mut method.sig, keep);
            stays
        }),
        Item::Struct(item) => match &mut item.fields {
            Fields::Named(fields) => retain(&mut fields.named, |field| keep(&mut field.attrs)),
            Fields::Unnamed(fields) => retain(&mut fields.unnamed, |field| keep(&mut field.attrs)),
            Fields::Unit => {}
        },
        _ => {}
    }
}

fn retain_parameters(sig: &mut Signature, keep: Keep<'_>) {
    retain(&mut sig.inputs, |input| match input {
        FnArg::Receiver(receiver) => keep(&mut receiver.attrs),
        FnArg::Typed(typed) => keep(&mut typed.attrs),
    });
}

fn retain<T>(list: &mut Punctuated<T, Token![,]>, mut keep: impl FnMut(&mut T) -> bool) {
    let pairs = std::mem::take(list).into_pairs();
    *list = pairs.filter_map(|mut pair| keep(pair.value_mut()).then_some(pair)).collect();
}
