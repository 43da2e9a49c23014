//! The arguments that put a system, group or playback point in a schedule.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Generics, Type, parse_quote};

use crate::anchor;
use crate::args::{Args, Errors};
use crate::conditions::Conditions;

#[derive(Default)]
pub(crate) struct Placement {
    group: Option<Type>,
    band: Option<Ident>,
    before: Vec<Type>,
    after: Vec<Type>,
    create_before: Vec<Type>,
    create_after: Vec<Type>,
    /// Each list needs one of its types.
    require: Vec<Vec<Type>>,
    require_queries: bool,
    conditions: Conditions,
    worlds: Vec<Type>,
    bootstrap: bool,
    local: Option<Ident>,
}

fn types(args: &mut Args, name: &'static str, example: &str, errors: &mut Errors) -> Vec<Type> {
    args.all(name).iter().flat_map(|arg| arg.types(example, errors)).collect()
}

/// Other systems, where a function's name is the likely mistake.
fn systems(args: &mut Args, name: &'static str, errors: &mut Errors) -> Vec<Type> {
    let mut systems = types(args, name, "SomeSystem", errors);
    systems.retain(|ty| {
        let last = if let Type::Path(path) = ty { path.path.segments.last() } else { None };
        let function = last.filter(|last| last.ident.to_string().starts_with(char::is_lowercase));
        if let Some(function) = function {
            let system = struct_name(&function.ident);
            errors.at(
                &function.ident,
                format!("name the system, not its function: `{name} = {system}`"),
            );
        }
        function.is_none()
    });
    systems
}

impl Placement {
    pub(crate) fn parse(args: &mut Args, errors: &mut Errors) -> Self {
        Self {
            group: args.one("group", errors).and_then(|arg| arg.value("SomeGroup", errors)),
            before: systems(args, "before", errors),
            after: systems(args, "after", errors),
            band: args.choice(&["first", "last"], errors),
            worlds: types(args, "world", "SomeKindOfWorld", errors),
            bootstrap: args.flag("no_bootstrap", errors).is_none(),
            ..Self::default()
        }
    }

    /// For groups and systems.
    pub(crate) fn parse_requirements(&mut self, args: &mut Args, errors: &mut Errors) {
        self.require
            .extend(types(args, "require", "SomeComponent", errors).into_iter().map(|ty| vec![ty]));
        let any = args
            .all("require_any")
            .into_iter()
            .map(|arg| arg.types("(SomeComponent, Another)", errors));
        self.require.extend(any.filter(|types| !types.is_empty()));
        self.conditions.parse(args, errors);
        self.local = args.flag("local", errors);
    }

    /// For systems.
    pub(crate) fn parse_lifecycle(&mut self, args: &mut Args, errors: &mut Errors) {
        self.require_queries = args.flag("require_queries", errors).is_some();
        self.create_before = systems(args, "create_before", errors);
        self.create_after = systems(args, "create_after", errors);
        let transition = self.conditions.parse_transition(args, errors);
        if transition.is_none() && self.local.is_some() {
            errors.at(self.local.take(), "only a group, or a system with `on_enter` or `on_exit`, can be `local`; put the system in a `#[system_group(local)]`");
        }
        if let (Some(keyword), Some(group)) = (transition, &self.group) {
            errors.at(group, format!("a system with `{keyword}` runs when the state changes, and so in no group; remove `group`"));
        }
    }

    /// The constant `SPEC`. `stages` is an array of five optional signatures.
    pub(crate) fn spec(
        &self,
        krate: &TokenStream,
        name: &str,
        role: &TokenStream,
        stages: &TokenStream,
    ) -> TokenStream {
        let private = quote!(#krate::__private);
        let group = match &self.group {
            Some(group) => {
                quote!(::core::option::Option::Some(#private::SystemSpec::of_group::<#group>))
            }
            None => quote!(::core::option::Option::None),
        };
        let band = match &self.band {
            Some(band) if band == "first" => quote!(First),
            Some(_) => quote!(Last),
            None => quote!(Ordinary),
        };
        let [before, after, create_before, create_after] =
            [&self.before, &self.after, &self.create_before, &self.create_after]
                .map(|systems| quote!(&[#(#private::SystemSpec::of::<#systems>),*]));
        let require =
            self.require.iter().map(|any| quote!(&[#(<#any as #private::Requirement>::TERM),*]));
        let (Self { require_queries, worlds, .. }, local) = (self, self.local.is_some());
        let (anchor, conditions) = (anchor::reference(krate), self.conditions.fields(krate));
        quote! {
            const SPEC: &'static #private::SystemSpec = &#private::SystemSpec {
                label: #private::Label::of::<Self>(),
                name: #name,
                role: #private::Role::#role,
                stages: #stages,
                group: #group,
                band: #private::Band::#band,
                before: #before,
                after: #after,
                create_before: #create_before,
                create_after: #create_after,
                require: &[#(#require),*],
                require_queries: #require_queries,
                #conditions
                local: #local,
                worlds: &[#(#private::Label::of::<#worlds>()),*],
                source: ::core::concat!(::core::file!(), ":", ::core::line!()),
                anchor: #anchor,
            };
        }
    }

    /// Lists the type for `Schedule::bootstrap`, or says that it stays out. `default` is an optional
    /// function that makes one.
    pub(crate) fn registration(
        &self,
        krate: &TokenStream,
        ty: &TokenStream,
        generics: &Generics,
        default: &TokenStream,
    ) -> TokenStream {
        let private = quote!(#krate::__private);
        let is_listed = self.bootstrap && generics.params.is_empty();
        let listing = is_listed.then(|| {
            quote! {
                impl #private::Constructible for #ty {
                    const DEFAULT: ::core::option::Option<fn() -> Self> = #default;
                }
                #private::inventory::submit!(#private::Registration::of::<#ty>());
            }
        });
        let anchor = anchor::implementation(krate, ty, generics, is_listed);
        let mut generics = generics.clone();
        if is_listed && self.worlds.is_empty() {
            // Without the binder, a bound that does not hold is an error even if it is never used.
            generics.make_where_clause().predicates.push(parse_quote! {
                for<'__any> #private::Bool<{ <#ty as #private::Constructible>::DEFAULT.is_some() }>:
                    #private::LacksDefault<Self>
            });
        }
        let (impl_generics, _, where_clause) = generics.split_for_impl();
        quote! {
            #listing
            #anchor
            impl #impl_generics #krate::NoBootstrap for #ty #where_clause {
                const ONLY_A_MACRO_IMPLEMENTS_THIS: () = ();
            }
        }
    }
}

/// `TurnCubesSystem` for `turn_cubes`.
pub(crate) fn struct_name(function: &Ident) -> Ident {
    let name = function.unraw().to_string();
    let words = name.split('_').flat_map(|word| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters)
    });
    let stem: String = words.collect();
    let prefix = if stem.starts_with(|first: char| first.is_numeric()) { "_" } else { "" };
    format_ident!("{prefix}{stem}System", span = Span::call_site().located_at(function.span()))
}
