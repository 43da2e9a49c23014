//! `#[derive(Component)]` and `#[write_group]`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Expr, Generics, Meta, Token, Type, parse_quote};

use crate::anchor;
use crate::args::{Args, Errors, exclusive};
use crate::entity_fields::{Mapping, mapping};
use crate::id_search::{Generic, imports};
use crate::parts::is_packed;
use crate::relations::RelationOptions;
use crate::save::{SaveOptions, serde_skips};
use crate::state_hash::{self, ComponentHash};
use crate::tokens::{display, static_generics};

struct Options {
    krate: TokenStream,
    /// `shared`, `buffer`, `chunk`, `managed` or `lanes`.
    kind: Option<Ident>,
    inline_capacity: Option<Expr>,
    enableable: Option<Ident>,
    cleanup: Option<Ident>,
    derived: Option<Ident>,
    track_rows: Option<Ident>,
    clone: bool,
    no_snapshot: Option<Ident>,
    local: Option<Ident>,
    write_groups: Vec<Type>,
    relations: RelationOptions,
    save: SaveOptions,
}

impl Options {
    fn parse(input: &DeriveInput, errors: &mut Errors) -> Self {
        let mut args = Args::of_attributes(&input.attrs, "component", errors);
        let enableable = args.flag("enableable", errors);
        let buffer = args.one("buffer", errors);
        let inline_capacity = buffer.as_ref().filter(|arg| arg.has_value()).and_then(|arg| {
            let capacity = arg.value("8", errors)?;
            if let Expr::Lit(syn::ExprLit { lit, .. }) = &capacity
                && !matches!(lit, syn::Lit::Int(_))
            {
                errors.at(lit, "write the number of inline elements, as in `buffer = 8`");
                return Some(parse_quote!(0));
            }
            Some(capacity)
        });
        let kinds = ["shared", "chunk", "managed", "lanes"].map(|name| args.flag(name, errors));
        let mut options = Self {
            kind: exclusive(
                buffer.map(|arg| arg.name).into_iter().chain(kinds.into_iter().flatten()).collect(),
                errors,
            ),
            inline_capacity,
            enableable,
            cleanup: args.flag("cleanup", errors),
            derived: args.flag("derived", errors),
            track_rows: args.flag("track_rows", errors),
            clone: args.flag("clone", errors).is_some(),
            no_snapshot: args.flag("no_snapshot", errors),
            local: args.flag("local", errors),
            write_groups: args
                .all("write_group")
                .iter()
                .filter_map(|arg| arg.value("SomeComponent", errors))
                .collect(),
            relations: RelationOptions::parse(input, &mut args, errors),
            save: SaveOptions::parse(&mut args, errors),
            krate: args.krate(errors),
        };
        args.finish("#[component]", errors);
        // Below the derive, `#[write_group]` has not been expanded yet. It reports its own mistakes.
        for attr in &input.attrs {
            if let Meta::List(list) = &attr.meta
                && list.path.segments.last().is_some_and(|last| last.ident == "write_group")
            {
                options.write_groups.extend(targets(list.tokens.clone()).unwrap_or_default());
            }
        }
        options
    }

    fn is(&self, kind: &str) -> bool {
        self.kind.as_ref().is_some_and(|given| given == kind)
    }

    /// A local component lies in no table, so it has nothing that needs one.
    fn check_local(&mut self, errors: &mut Errors) {
        let Some(local) = self.local.clone() else { return };
        let kind = self.kind.clone().filter(|kind| kind != "managed");
        let flags = [&kind, &self.enableable, &self.cleanup, &self.track_rows, &self.no_snapshot];
        let other = flags.into_iter().flatten().map(Ident::to_string).next();
        let other = other
            .or(self.save.has_name().then(|| "save".to_owned()))
            .or((!self.write_groups.is_empty()).then(|| "write_group".to_owned()))
            .or(self.relations.needs_a_row().map(str::to_owned));
        if let Some(other) = other {
            errors.at(local, format!("a `local` component lies beside the tables, and is in no snapshot or save, so it cannot have `{other}`; remove one of the two, or put the component on a local entity"));
            self.local = None;
        }
    }

    fn check(&mut self, input: &DeriveInput, errors: &mut Errors) {
        self.check_local(errors);
        self.save.check(input, self.is("managed"), errors);
        let flags = Vec::from_iter(
            [&self.enableable, &self.cleanup, &self.no_snapshot].into_iter().flatten().cloned(),
        );
        self.relations.check(self.kind.as_ref(), &flags, errors);
        if self.derived.is_some() && self.cleanup.is_none() {
            errors.at(
                &self.derived,
                "only a cleanup component can be `derived`; add `cleanup`, or remove it",
            );
        }
        if let Some(kind) = self.kind.clone().filter(|_| self.is("shared") || self.is("chunk")) {
            let flags = [self.enableable.take(), self.track_rows.take(), self.no_snapshot.take()];
            for flag in flags.into_iter().flatten() {
                errors.at(&flag, format!("a `{kind}` component has no value per entity, so it cannot be `{flag}`; remove one of the two"));
            }
        }
        if self.is("buffer") && self.inline_capacity.is_none() && !input.generics.params.is_empty()
        {
            errors.at(
                &self.kind,
                "a generic element needs its inline capacity spelled out, as in `buffer = 8`",
            );
            self.inline_capacity = Some(parse_quote!(0));
        }
    }
}

fn targets(tokens: TokenStream) -> syn::Result<Vec<Type>> {
    Ok(Punctuated::<Type, Token![,]>::parse_terminated.parse2(tokens)?.into_iter().collect())
}

/// `#[write_group]` only restates its arguments for the derive.
pub(crate) fn write_group(
    args: TokenStream,
    mut item: DeriveInput,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    match targets(args.clone()) {
        Ok(targets) if !targets.is_empty() => {
            item.attrs.push(parse_quote!(#[component(#(write_group = #targets),*)]))
        }
        _ => errors.at(
            args,
            "name the component whose write group this joins, as in `#[write_group(LocalToWorld)]`",
        ),
    }
    Ok(quote!(#item))
}

pub(crate) fn expand(input: &DeriveInput, errors: &mut Errors) -> syn::Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(syn::Error::new_spanned(
            lifetime,
            "a component cannot borrow; own the data, or hold an `Entity` or an `Arc`",
        ));
    }
    let mut options = Options::parse(input, errors);
    options.check(input, errors);
    let (krate, name, is_generic) =
        (&options.krate, &input.ident, !input.generics.params.is_empty());

    let mut generics = static_generics(&input.generics);
    let mapping = mapping(input, true, &mut generics, krate, errors);
    let kind = match options.kind.as_ref().map(Ident::to_string).as_deref() {
        Some("shared") => quote!(#krate::kind::Shared),
        Some("chunk") => quote!(#krate::kind::PerChunk),
        Some("managed") => quote!(#krate::kind::Managed),
        _ if options.relations.is_guarded() => quote!(#krate::kind::Guarded),
        _ => quote!(#krate::kind::Plain),
    };
    let kind = if options.local.is_some() { quote!(#krate::kind::Local<#kind>) } else { kind };
    if is_generic {
        let bounds = &mut generics.make_where_clause().predicates;
        let needs = match options.kind.as_ref().map(Ident::to_string).as_deref() {
            Some("shared") => quote!(::core::cmp::Eq + ::core::hash::Hash),
            Some("chunk") => quote!(::core::default::Default),
            Some("lanes") => quote!(::core::marker::Copy),
            _ => quote!(),
        };
        if !options.is("managed") {
            bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + #needs));
        }
        if options.no_snapshot.is_some() && !options.is("buffer") {
            bounds.push(parse_quote!(Self: ::core::default::Default));
        }
        if options.clone {
            bounds.push(parse_quote!(Self: ::core::clone::Clone));
        }
    }
    let hash = state_hash::of_component(input, options.is("managed"), &generics, krate, errors);
    let spec = spec(input, &options, &mapping, &hash);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let (implemented, associated) = if options.is("buffer") {
        let by_size =
            || parse_quote!(match ::core::mem::size_of::<#name>() { 0 => 0, size => 128 / size });
        let capacity: Expr = options.inline_capacity.clone().unwrap_or_else(by_size);
        (
            quote!(AnyElement),
            quote!(type Kind = #kind; type Inline = [Self; { #capacity }]; type Gaps = ();),
        )
    } else {
        let form = Ident::new(if options.is("lanes") { "Lanes" } else { "Rows" }, name.span());
        (quote!(AnyComponent), quote!(type Kind = #kind; type ColumnForm = #krate::kind::#form;))
    };
    let borrowing = match options.is("buffer") {
        false => borrowing(name, &generics, &options),
        true if options.relations.is_guarded() => TokenStream::new(),
        true => {
            quote!(impl #impl_generics #krate::BufferElement for #name #type_generics #where_clause {})
        }
    };
    let relations = options.relations.items(input, &generics, krate);
    let link = options
        .relations
        .link
        .as_ref()
        .map(|link| link.items(input, &generics, (options.is("buffer"), &options.save), krate));
    let enableable = options.enableable.iter();
    let enableable = enableable.map(|_| {
        quote! {
            impl #impl_generics #krate::Enableable for #name #type_generics #where_clause {
                const ONLY_A_MACRO_IMPLEMENTS_THIS: () = ();
            }
        }
    });
    let of = if options.is("buffer") { quote!(of_buffer) } else { quote!(of) };
    let entry = quote!(#krate::__private::inventory::submit!(#krate::__private::SavedType::#of::<#name>()););
    let entry = quote!(#entry #krate::__reflect!(#of #name););
    let saved = options.save.expand(name, &entry, krate);
    let anchor = (!is_generic)
        .then(|| anchor::implementation(krate, name, &input.generics, options.save.has_name()));
    let (checks, hash_items) = (&mapping.checks, &hash.items);
    Ok(quote! {
        #checks
        #[automatically_derived]
        impl #impl_generics #krate::#implemented for #name #type_generics #where_clause {
            #associated
            const SPEC: #krate::__private::ComponentFns<Self> = #spec;
        }
        #borrowing
        #relations
        #link
        #(#enableable)*
        #hash_items
        #saved
        #anchor
    })
}

/// Implements `Component`: for a `lanes` component under a bound that never holds, whose trait says what to do.
fn borrowing(name: &Ident, generics: &Generics, options: &Options) -> TokenStream {
    let (krate, mut generics) = (&options.krate, generics.clone());
    let mut check = None;
    if options.is("lanes") {
        // Without the binder, a bound that does not hold is an error even if it is never used.
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(for<'__any> #krate::kind::Lanes: #krate::__private::Lends<Self>));
        check = generics
            .params
            .is_empty()
            .then(|| quote!(const _: () = #krate::__private::check_lanes::<#name>();));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Component for #name #type_generics #where_clause {}
        #check
    }
}

/// A function for the id in a struct's first field of the type `Entity` or `Option<Entity>`, if it has one.
fn first_id(input: &DeriveInput, krate: &TokenStream) -> TokenStream {
    let is_id =
        |ty: &Type| ["Entity", "Option<Entity>"].contains(&&*display(ty).replace("ecs_core::", ""));
    let member = match &input.data {
        Data::Struct(data) if !is_packed(input) => {
            data.fields.iter().zip(data.fields.members()).find(|(field, _)| is_id(&field.ty))
        }
        _ => None,
    };
    member.map_or(quote!(::core::option::Option::None), |(_, member)| {
        quote!(::core::option::Option::Some(|__this| #krate::__private::id_in(&__this.#member)))
    })
}

/// What tells the type apart at compile time, among those of one `kind`.
pub(crate) fn type_key(input: &DeriveInput, kind: &str, krate: &TokenStream) -> TokenStream {
    let ident = input.ident.unraw().to_string() + kind;
    // One declaration stands for many generic types, so it cannot tell them apart.
    if input.generics.params.is_empty() {
        let place = quote!(
            ::core::concat!(::core::module_path!(), #ident, ::core::file!(), ::core::line!(), ":", ::core::column!())
        );
        quote!(#krate::__private::type_key(#place))
    } else {
        quote!(0)
    }
}

/// A constant for its `clone`, if it has one. It needs `Fallback` in scope.
pub(crate) fn clone_fn(input: &DeriveInput, is_required: bool, krate: &TokenStream) -> TokenStream {
    let (probe, some) =
        (quote!(#krate::__private::Probe::<Self>), quote!(::core::option::Option::Some));
    match &input.data {
        _ if is_required => quote!(#some(<Self as ::core::clone::Clone>::clone)),
        // Anyone who can name a struct without fields can make another.
        Data::Struct(data)
            if data.fields.is_empty()
                && !input.attrs.iter().any(|attr| attr.path().is_ident("non_exhaustive")) =>
        {
            quote!(if #probe::CLONE.is_some() { #probe::CLONE } else { #some(|_| Self {}) })
        }
        _ => quote!(#probe::CLONE),
    }
}

fn spec(
    input: &DeriveInput,
    options: &Options,
    Mapping { body, holds_entities, generic, late_checks, .. }: &Mapping,
    ComponentHash { function: state_hash, is_skipped: skips_state_hash, .. }: &ComponentHash,
) -> TokenStream {
    let Options { krate, write_groups, .. } = options;
    let (cleanup, relations) =
        (options.cleanup.is_some(), options.relations.value(options.is("buffer"), krate));
    let (enableable, track_rows) = (options.enableable.is_some(), options.track_rows.is_some());
    let (no_save, derived) = (options.save.no_save, options.derived.is_some());
    let (ident, probe) =
        (input.ident.unraw().to_string(), quote!(#krate::__private::Probe::<Self>));
    let (some, serde_skips) = (quote!(::core::option::Option::Some), serde_skips(input));
    let (key, first_id) = (type_key(input, "", krate), first_id(input, krate));
    // A generic type is compiled where it is used, so nothing of it would lead to this crate.
    let anchor = if input.generics.params.is_empty() {
        anchor::reference(krate)
    } else {
        quote!(|| ::core::option::Option::None)
    };
    let (clone, is_local) = (clone_fn(input, options.clone, krate), options.local.is_some());
    let (no_snapshot, none) = (options.no_snapshot.is_some(), quote!(::core::option::Option::None));
    let blank = match &options.no_snapshot {
        Some(keyword) if !options.is("buffer") => {
            let this = Ident::new("Self", keyword.span());
            quote!(#some(<#this as #krate::__private::Blank>::blank))
        }
        _ => none.clone(),
    };
    let (own, imports) = (quote!(#krate::__private::Ids::<Self, false>::OWN.map), imports(krate));
    let no_ids = quote!(#krate::__private::Reach::NoIds);
    let (has_room, reach) = match generic {
        Some(Generic { has_room, reach }) => (has_room, reach),
        None => (&quote!(false), &no_ids),
    };
    let reach = if generic.is_none() && late_checks.is_empty() {
        none
    } else {
        quote!(#some(|| { #late_checks if #own.is_some() { #no_ids } else { #reach } }))
    };
    quote! {{
        use #krate::__private::Fallback as _;
        #imports
        let __holds_entities = #own.is_some() || #holds_entities;
        #krate::__private::ComponentFns {
            options: #krate::__private::ComponentOptions {
                ident: #ident,
                key: #key,
                buffer: false,
                enableable: #enableable,
                cleanup: #cleanup,
                derived: #derived,
                track_rows: #track_rows,
                no_save: #no_save,
                no_snapshot: #no_snapshot || #is_local,
                skips_state_hash: #skips_state_hash,
                serde_skips: #serde_skips,
                holds_entities: __holds_entities,
                reach: #reach,
                write_groups: &[#(#krate::ComponentType::of::<#write_groups>),*],
                relations: #relations,
                anchor: #anchor,
            },
            clone: #clone,
            copy: #probe::COPY,
            blank: #blank,
            first_id: #first_id,
            debug: #probe::DEBUG,
            state_hash: #state_hash,
            map_entities: if #own.is_some() {
                #own
            } else if __holds_entities || #has_room {
                #some(|__this, __map| #body)
            } else {
                ::core::option::Option::None
            },
        }
    }}
}
