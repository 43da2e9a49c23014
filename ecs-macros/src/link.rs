//! `#[component(link)]`: the traits of a link, the element of its lists, and the struct that `Edit` lends.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Generics, LitStr, Member, Type, parse_quote};

use crate::anchor;
use crate::args::{Args, Errors};
use crate::component::type_key;
use crate::parts::is_packed;
use crate::relations::marked_fields;
use crate::save::SaveOptions;
use crate::tokens::{display, replace_self};

pub(crate) struct LinkOptions {
    pub(crate) target: Member,
    is_owned: bool,
    is_acyclic: bool,
    /// The element that `sources` names.
    element: Option<Ident>,
    /// `save_sources`.
    saved_as: Option<LitStr>,
}

impl LinkOptions {
    pub(crate) fn parse(input: &DeriveInput, args: &mut Args, errors: &mut Errors) -> Option<Self> {
        let [link, owned, acyclic] =
            ["link", "owned", "acyclic"].map(|name| args.flag(name, errors));
        let [sources, save_sources] =
            ["sources", "save_sources"].map(|name| args.one(name, errors));
        let marked = marked_fields(input, "target", errors);
        let Some(link) = link else {
            for name in [&owned, &acyclic]
                .into_iter()
                .flatten()
                .chain([&sources, &save_sources].into_iter().flatten().map(|arg| &arg.name))
            {
                errors.at(name, format!("`{name}` is an option of a link; add `link`"));
            }
            marked.into_iter().for_each(|(attr, _)| {
                errors.at(attr, "`#[target]` is for a link; add `#[component(link)]`")
            });
            return None;
        };
        let (Data::Struct(data), false) = (&input.data, is_packed(input)) else {
            errors
                .at(link, "a link is a struct that is not packed, with an `Entity` for its target");
            return None;
        };
        let is_id = |ty: &Type| display(ty).rsplit("::").next() == Some("Entity");
        let ids = data
            .fields
            .iter()
            .zip(data.fields.members())
            .filter(|(field, _)| is_id(&field.ty))
            .map(|(_, member)| member);
        let candidates = if marked.is_empty() {
            Vec::from_iter(ids)
        } else {
            marked.into_iter().map(|(_, (member, _))| member).collect()
        };
        let Ok([target]) = <[Member; 1]>::try_from(candidates) else {
            errors.at(link, "a link has one target; give it a field of the type `Entity`, and if it has several, mark one with `#[target]`");
            return None;
        };
        let mut element: Option<Ident> = sources.and_then(|arg| arg.value("SomeName", errors));
        if let Some(name) = element.take_if(|_| !input.generics.params.is_empty()) {
            errors.at(name, "a generic link is many types, and this would name one; leave it out, and write `Sources<..>`");
        }
        let saved_as = save_sources.and_then(|arg| arg.value("\"stable.name\"", errors));
        Some(Self {
            target,
            is_owned: owned.is_some(),
            is_acyclic: acyclic.is_some(),
            element,
            saved_as,
        })
    }

    pub(crate) fn side(&self, krate: &TokenStream) -> TokenStream {
        let Self { is_owned, is_acyclic, .. } = self;
        quote!(#krate::__private::Side::Link { owned: #is_owned, acyclic: #is_acyclic })
    }

    pub(crate) fn items(
        &self,
        input: &DeriveInput,
        generics: &Generics,
        (is_buffer, save): (bool, &SaveOptions),
        krate: &TokenStream,
    ) -> TokenStream {
        let (Self { target, is_owned, is_acyclic, element, .. }, private, name) =
            (self, quote!(#krate::__private), &input.ident);
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        let implement = |path: TokenStream| quote!(impl #impl_generics #path for #name #type_generics #where_clause);
        let [end, link, lists, acyclic, path, removable] = [
            quote!(#private::End),
            quote!(#krate::Link),
            quote!(#private::ListsSources),
            quote!(#krate::Acyclic),
            quote!(#krate::Path),
            quote!(#krate::Removable),
        ]
        .map(implement);
        let source = element
            .as_ref()
            .map_or(quote!(#krate::Source<#name #type_generics>), |element| quote!(#element));
        let ident = element
            .as_ref()
            .map_or(format!("Source<{}>", name.unraw()), |element| element.unraw().to_string());
        let (holder, by_arity) = match is_buffer {
            true => {
                (quote!(#krate::Buffer<Self>), quote!(#removable { type Way = #private::ByEdge; }))
            }
            false => (
                quote!(Self),
                quote! {
                    unsafe #path {
                        type End = Self;
                        type Arity = #private::One;

                        #[inline(always)]
                        fn ends(&self) -> &[Self] { ::core::slice::from_ref(self) }
                        fn ends_mut(&mut self) -> &mut [Self] { ::core::slice::from_mut(self) }
                        fn of_end(__end: Self) -> Self { __end }
                    }
                },
            ),
        };
        let acyclic = is_acyclic.then(|| quote!(#acyclic {}));
        let (key, no_save) = (type_key(input, "sources", krate), !save.has_name());
        let anchor = if input.generics.params.is_empty() {
            anchor::reference(krate)
        } else {
            quote!(|| ::core::option::Option::None)
        };
        let (declared, editable) = (
            self.declare_element(input, krate),
            open_fields(input, generics, target, is_buffer, krate),
        );
        let saved = save.name().map(|own| self.saved(name, own, &source, krate));
        quote! {
            unsafe #end {
                type Link = Self;

                #[inline(always)]
                fn far(&self) -> #krate::Entity { self.#target }
            }
            #link {
                type Holder = #holder;
                type Source = #source;
                const IS_OWNED: ::core::primitive::bool = #is_owned;
                const IS_ACYCLIC: ::core::primitive::bool = #is_acyclic;
            }
            #lists {
                const LIST: #private::SourcesSpec = #private::SourcesSpec {
                    ident: #ident,
                    key: #key,
                    no_save: #no_save,
                    anchor: #anchor,
                    rules: &const { #private::Rules::NONE.sources::<Self>() },
                };
            }
            #by_arity #acyclic #declared #editable #saved
        }
    }

    fn declare_element(&self, input: &DeriveInput, krate: &TokenStream) -> Option<TokenStream> {
        let (element, private, name, vis) =
            (self.element.as_ref()?, quote!(#krate::__private), &input.ident, &input.vis);
        let doc = format!(
            "An element of `Buffer<{element}>`, which lists the entities whose [`{name}`] names this one, oldest link first."
        );
        Some(quote! {
            #[doc = #doc]
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash)]
            #vis struct #element(pub #krate::Entity);

            unsafe impl #private::End for #element {
                type Link = #name;
                const IS_SOURCE: ::core::primitive::bool = true;

                #[inline(always)]
                fn far(&self) -> #krate::Entity { self.0 }
            }
            impl #private::SourceElement for #element {
                #[inline(always)]
                fn new(__source: #krate::Entity) -> Self { Self(__source) }
            }
            impl #krate::AnyElement for #element {
                type Kind = #krate::kind::Guarded;
                type Inline = [Self; 2];
                type Gaps = #private::Departures<Self>;
                const SPEC: #private::ComponentFns<Self> = #private::source_fns::<Self>(&const { #private::relations_of_list::<#name>() });
            }
            impl ::core::convert::From<#element> for #krate::Entity {
                fn from(__source: #element) -> Self { __source.0 }
            }
            impl ::core::cmp::PartialEq<#krate::Entity> for #element {
                fn eq(&self, __other: &#krate::Entity) -> ::core::primitive::bool { self.0 == *__other }
            }
        })
    }

    /// A save holds the lists too, for their order. Without the feature, the link's own `save` has said what to do.
    fn saved(
        &self,
        name: &Ident,
        own: &LitStr,
        source: &TokenStream,
        krate: &TokenStream,
    ) -> TokenStream {
        let private = quote!(#krate::__private);
        let stable = self
            .saved_as
            .clone()
            .unwrap_or_else(|| LitStr::new(&(own.value() + ".sources"), own.span()));
        let named = self.element.as_ref().map(|element| quote! {
            impl #private::Saved for #element {
                const NAME: &'static ::core::primitive::str = #stable;
                const VERSION: ::core::primitive::u32 = 1;
                const IS_LOSSY: ::core::primitive::bool = false;
            }
            impl #private::serde::Serialize for #element {
                fn serialize<__S: #private::serde::Serializer>(&self, __to: __S) -> ::core::result::Result<__S::Ok, __S::Error> {
                    #private::serde::Serialize::serialize(&self.0, __to)
                }
            }
            impl<'__de> #private::serde::Deserialize<'__de> for #element {
                fn deserialize<__D: #private::serde::Deserializer<'__de>>(__from: __D) -> ::core::result::Result<Self, __D::Error> {
                    #private::serde::Deserialize::deserialize(__from).map(Self)
                }
            }
        });
        quote!(#krate::__if_saves! { {
            impl #private::SavedLink for #name {
                const SOURCES: &'static ::core::primitive::str = #stable;
            }
            #named
            #private::inventory::submit!(#private::SavedType::of_buffer::<#source>());
            #krate::__reflect!(of_buffer #source);
        } else {} })
    }
}

/// The struct of references to a type's fields, of which that to `guarded` is shared, and its `Editable`.
pub(crate) fn open_fields(
    input: &DeriveInput,
    generics: &Generics,
    guarded: &Member,
    is_buffer: bool,
    krate: &TokenStream,
) -> TokenStream {
    let (Data::Struct(data), name, vis) = (&input.data, &input.ident, &input.vis) else {
        return TokenStream::new();
    };
    let (open, mut borrowing) = (format_ident!("{}Fields", name.unraw()), generics.clone());
    // Bounds on `Self` would mean the new struct.
    borrowing.where_clause.clone_from(&input.generics.where_clause);
    borrowing.params.insert(0, parse_quote!('__open));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (declared, arguments, bounds) = borrowing.split_for_impl();
    let mutability = Vec::from_iter(
        data.fields.members().map(|member| (member != *guarded).then(|| quote!(mut))),
    );
    let fields = data.fields.iter().zip(&mutability).map(|(field, mutability)| {
        let (vis, label, ty) = (&field.vis, field.ident.iter(), replace_self(&field.ty, name));
        quote!(#vis #(#label:)* &'__open #mutability #ty)
    });
    let body = match data.fields {
        syn::Fields::Named(_) => quote!(#bounds { #(#fields),* }),
        _ => quote!((#(#fields),*) #bounds;),
    };
    let members = Vec::from_iter(data.fields.members());
    let (holder, lent, lend) = match is_buffer {
        true => (
            quote!(#krate::Buffer<Self>),
            quote!(#krate::EdgesMut<'__open, Self>),
            quote!(#krate::EdgesMut::new(__holder)),
        ),
        false => (
            quote!(Self),
            quote!(#open #arguments),
            quote!(#krate::__private::OpenFields::open(__holder)),
        ),
    };
    quote! {
        #[allow(dead_code, missing_docs, missing_debug_implementations, unnameable_types)]
        const _: () = {
            #vis struct #open #declared #body

            unsafe impl #impl_generics #krate::__private::OpenFields for #name #type_generics #where_clause {
                type Open<'__open> = #open #arguments;

                #[inline(always)]
                fn open(&mut self) -> Self::Open<'_> {
                    #open { #(#members: &#mutability self.#members),* }
                }
            }
            unsafe impl #impl_generics #krate::Editable for #name #type_generics #where_clause {
                type Holder = #holder;
                type Fields<'__open> = #lent;

                #[inline(always)]
                fn edit(__holder: &mut #holder) -> Self::Fields<'_> { #lend }
            }
        };
    }
}
