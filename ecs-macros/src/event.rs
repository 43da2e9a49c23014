//! `#[derive(Event)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::anchor;
use crate::args::{Args, Errors};
use crate::save::SaveOptions;

pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    let mut args = Args::of_attributes(&input.attrs, "event", errors);
    let local = args.flag("local", errors);
    let (mut save, krate, name) =
        (SaveOptions::parse(&mut args, errors), args.krate(errors), &input.ident);
    args.finish("#[event]", errors);
    if !input.generics.params.is_empty() {
        let message = "a generic event is many types, and these options are for one; wrap each in a struct of its own";
        return Err(syn::Error::new_spanned(&input.generics, message));
    }
    save.check_state(input, errors);
    save.check_local(&local, errors);
    let (private, is_local, no_save) = (quote!(#krate::__private), local.is_some(), save.no_save);
    let entry = quote!(#private::inventory::submit!(#private::SavedEvent::of::<#name>()););
    let saved = save.expand(name, &entry, &krate);
    // The mark is a type of its own, as the same type may be a component too.
    let anchor = anchor::implementation(&krate, &quote!(&'static #name), &input.generics, true);
    Ok(quote! {
        #private::inventory::submit!(#private::EventMarks {
            label: #private::Label::of::<#name>(),
            local: #is_local,
            no_save: #no_save,
        });
        #saved
        #anchor
    })
}
