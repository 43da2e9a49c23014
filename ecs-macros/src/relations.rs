//! The options of `#[derive(Component)]` that tie a component to others: requirements, sets, hooks and indexes. `link`
//! has the rest.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Expr, Generics, Member, Token, Type};

use crate::args::{Args, Errors};
use crate::link::{LinkOptions, open_fields};
use crate::parts::is_packed;
use crate::tokens::display;

pub(crate) struct RelationOptions {
    requires: Vec<(Type, Option<Expr>)>,
    set: Option<Type>,
    /// `on_insert` and `on_discard`, each with its function.
    hooks: Vec<(Ident, Expr)>,
    index: Option<Index>,
    pub(crate) link: Option<LinkOptions>,
}

struct Index {
    attr: Attribute,
    /// `None` if the whole type is the key.
    field: Option<(Member, Type)>,
    is_unique: bool,
    is_ordered: bool,
}

fn parse_requirements(input: ParseStream<'_>) -> syn::Result<Vec<(Type, Option<Expr>)>> {
    let one = |input: ParseStream<'_>| {
        Ok((
            input.parse()?,
            input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?,
        ))
    };
    Ok(input.parse_terminated(one, Token![,])?.into_iter().collect())
}

/// Each attribute of this name on a field, with the field. One on a variant's field is a mistake.
pub(crate) fn marked_fields(
    input: &DeriveInput,
    name: &str,
    errors: &mut Errors,
) -> Vec<(Attribute, (Member, Type))> {
    let marks = |attrs: &[Attribute]| {
        Vec::from_iter(attrs.iter().filter(|attr| attr.path().is_ident(name)).cloned())
    };
    match &input.data {
        Data::Struct(data) => (data.fields.iter().zip(data.fields.members()))
            .flat_map(|(field, member)| {
                marks(&field.attrs)
                    .into_iter()
                    .map(move |attr| (attr, (member.clone(), field.ty.clone())))
            })
            .collect(),
        Data::Enum(data) => {
            for attr in
                data.variants.iter().flat_map(|it| &it.fields).flat_map(|field| marks(&field.attrs))
            {
                errors.at(attr, format!("`#[{name}]` marks a field of a struct, since not every variant has this one"));
            }
            Vec::new()
        }
        Data::Union(_) => Vec::new(),
    }
}

impl Index {
    fn parse(input: &DeriveInput, errors: &mut Errors) -> Option<Self> {
        let on_type = input
            .attrs
            .iter()
            .filter(|attr| attr.path().is_ident("index"))
            .map(|attr| (attr.clone(), None));
        let mut marks = on_type.chain(
            marked_fields(input, "index", errors)
                .into_iter()
                .map(|(attr, field)| (attr, Some(field))),
        );
        let (attr, field) = marks.next()?;
        marks.for_each(|(again, _)| {
            errors
                .at(again, "a component has one key; put `#[index]` on the whole type, or split it")
        });
        let mut args = Args::of_attributes(std::slice::from_ref(&attr), "index", errors);
        let [is_unique, is_ordered] =
            ["unique", "ordered"].map(|name| args.flag(name, errors).is_some());
        args.finish("#[index]", errors);
        if field.is_some() && is_packed(input) {
            errors.at(
                attr,
                "a field of a packed struct cannot be borrowed; put `#[index]` on the whole type",
            );
            return None;
        }
        Some(Self { attr, field, is_unique, is_ordered })
    }
}

impl RelationOptions {
    pub(crate) fn parse(input: &DeriveInput, args: &mut Args, errors: &mut Errors) -> Self {
        let mut requires = Vec::new();
        for arg in args.all("requires") {
            match parse_requirements.parse2(arg.tokens()) {
                Ok(listed) if !listed.is_empty() => requires.extend(listed),
                _ => errors.at(&arg.name, "write `requires(Some, Other = Other(1))`"),
            }
        }
        let set = args.one("exclusive", errors).and_then(|arg| arg.value("SomeSet", errors));
        let hooks = ["on_insert", "on_discard"].map(|name| {
            args.one(name, errors)
                .and_then(|arg| Some((arg.name.clone(), arg.value("some_function", errors)?)))
        });
        Self {
            requires,
            set,
            hooks: hooks.into_iter().flatten().collect(),
            index: Index::parse(input, errors),
            link: LinkOptions::parse(input, args, errors),
        }
    }

    /// Leaves out what the component's kind, or its other `flags`, rule out.
    pub(crate) fn check(&mut self, kind: Option<&Ident>, flags: &[Ident], errors: &mut Errors) {
        let is = |names: &[&str]| kind.filter(|kind| names.iter().any(|name| kind == name));
        if let Some(kind) = is(&["shared", "chunk"]) {
            for (hook, _) in self.hooks.drain(..) {
                errors.at(
                    &hook,
                    format!(
                        "a `{kind}` component has no value per entity, so it cannot have `{hook}`"
                    ),
                );
            }
        }
        if let Some(other) = is(&["shared", "chunk", "managed", "lanes"]).or(flags.first())
            && self.link.take().is_some()
        {
            errors.at(other, format!("a link cannot be `{other}`, since both its ends must agree at all times; put that on another component"));
        }
        let Some(index) = &self.index else { return };
        let unfit = is(&["shared", "chunk", "buffer", "managed"])
            .or(is(&["lanes"]).filter(|_| index.is_unique));
        let left_out = flags.iter().find(|flag| *flag == "no_snapshot");
        let target = self.link.as_ref().map(|link| &link.target);
        let refusal = match unfit.or(left_out) {
            Some(other) => format!("a `{other}` component cannot have this index; put the key in a plain component"),
            None if index.is_unique && target.is_some_and(|target| index.field.as_ref().is_none_or(|(key, _)| key != target)) => {
                "only the target of a link can be its unique key; put another in a component of its own".to_owned()
            }
            None => return,
        };
        errors.at(&index.attr, refusal);
        self.index = None;
    }

    /// An option of it that only a component in a table can have.
    pub(crate) fn needs_a_row(&self) -> Option<&'static str> {
        let given = [
            self.link.is_some(),
            self.index.is_some(),
            self.set.is_some(),
            !self.requires.is_empty(),
        ];
        ["link", "index", "exclusive", "requires"]
            .into_iter()
            .zip(given)
            .find(|it| it.1)
            .map(|it| it.0)
    }

    pub(crate) fn is_guarded(&self) -> bool {
        self.link.is_some() || self.index.as_ref().is_some_and(|index| index.is_unique)
    }

    /// A constant expression for its `Relations`.
    pub(crate) fn value(&self, is_buffer: bool, krate: &TokenStream) -> TokenStream {
        let private = quote!(#krate::__private);
        if self.requires.is_empty()
            && self.set.is_none()
            && self.hooks.is_empty()
            && self.index.is_none()
            && self.link.is_none()
        {
            return quote!(&#private::Relations::NONE);
        }
        let requires = self.requires.iter().map(|(ty, value)| {
            let value = value.as_ref().map_or_else(
                || quote_spanned!(ty.span()=> <#ty as #private::RequiredDefault>::make()),
                ToTokens::to_token_stream,
            );
            quote!(#private::Required::new::<#ty>(&((|| #value) as fn() -> #ty)))
        });
        let set = self.set.iter();
        let side = self.link.iter().map(|link| link.side(krate));
        let key = self
            .index
            .iter()
            .map(|index| if index.is_unique { quote!(Unique) } else { quote!(Plain) });
        let (link, index) = (
            self.link.iter().map(|_| quote!(.link::<Self>())),
            self.index.iter().map(|_| quote!(.index::<Self>())),
        );
        let holder = if is_buffer { quote!(#krate::Buffer<Self>) } else { quote!(Self) };
        let hooks = self.hooks.iter().map(|(name, function)| {
            let value = if self.is_guarded() { quote!(&*__value) } else { quote!(&mut *__value) };
            let call = quote_spanned!(crate::tokens::glue_at(function)=> |__value, __entity, __hook| (#function)(#value, __entity, __hook));
            match self.link {
                Some(_) => quote!(.#name(|__world, __entity, __edge| #private::run_link_hook::<Self, _>(__world, __entity, __edge, #call))),
                None => quote!(.#name(|__world, __entity, _| #private::run_hook::<#holder, _>(__world, __entity, #call))),
            }
        });
        let has_hooks = !self.hooks.is_empty();
        quote! {
            &const {
                #private::Relations {
                    requires: &const { [#(#requires),*] },
                    #(set: ::core::option::Option::Some(#private::SetName::of::<#set>()),)*
                    #(side: #side,)*
                    #(key: #private::KeyKind::#key,)*
                    has_hooks: #has_hooks,
                    rules: &const { #private::Rules::NONE #(#link)* #(#index)* #(#hooks)* },
                    ..#private::Relations::NONE
                }
            }
        }
    }

    /// The implementations beside that of the component.
    pub(crate) fn items(
        &self,
        input: &DeriveInput,
        generics: &Generics,
        krate: &TokenStream,
    ) -> TokenStream {
        let (private, name) = (quote!(#krate::__private), &input.ident);
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        // Inside the type's own description, a cycle of requirements would make this one of constants.
        let checks = self.requires.iter().filter(|_| input.generics.params.is_empty()).map(|(ty, value)| {
            let (ty, has_value) = (crate::tokens::replace_self(ty, name), value.is_some());
            quote_spanned!(ty.span()=> const _: () = #private::Required::check::<#ty>(#has_value);)
        });
        let index = self.index.iter().map(|Index { field, is_unique, is_ordered, .. }| {
            let (key, value) =
                field.as_ref().map_or((quote!(Self), quote!(self)), |(member, ty)| {
                    (quote!(#ty), quote!(&self.#member))
                });
            let store = match ["f32", "f64"].contains(&&*display(&key)) {
                true => quote!(#private::Ordered<#key, #private::ByTotalCmp>),
                false if *is_ordered => {
                    quote_spanned!(key.span()=> #private::Ordered<#key, #private::ByOrd>)
                }
                false => quote_spanned!(key.span()=> #private::Hashed<#key>),
            };
            let arity = if *is_unique { quote!(One) } else { quote!(Many) };
            quote! {
                #[automatically_derived]
                impl #impl_generics #krate::Indexed for #name #type_generics #where_clause {
                    type Key = #key;
                    type Store = #store;
                    type Arity = #private::#arity;

                    #[inline]
                    fn key(&self) -> &Self::Key { #value }
                }
            }
        });
        let unique = self.index.iter().filter(|index| index.is_unique && self.link.is_none());
        let editable = unique
            .filter_map(|index| index.field.as_ref())
            .map(|(key, _)| open_fields(input, generics, key, false, krate));
        quote!(#(#checks)* #(#index)* #(#editable)*)
    }
}

/// `#[component_set]`.
pub(crate) fn component_set(
    args: TokenStream,
    item: DeriveInput,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let mut args = Args::parse(args, errors);
    let krate = args.krate(errors);
    args.finish("#[component_set]", errors);
    let name = &item.ident;
    if !item.generics.params.is_empty()
        || !matches!(&item.data, Data::Struct(data) if data.fields.is_empty())
    {
        let message = format!("a set is only a name; write `struct {};`", name.unraw());
        return Err(syn::Error::new_spanned(name, message));
    }
    let key = crate::component::type_key(&item, "set", &krate);
    Ok(quote! {
        #item

        #[automatically_derived]
        impl #krate::ComponentSet for #name {
            const KEY: ::core::primitive::u64 = #key;
        }
    })
}
