//! `#[system]`, on a function or on an `impl` block.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Generics, Item, ItemFn, ItemImpl, Type};

use crate::args::{Args, Errors};
use crate::function::{Function, inherent_name, method};
use crate::gate::{self, Gate};
use crate::job::{self, Job, Kind, Reading, force_inline};
use crate::placement::{Placement, struct_name};
use crate::tokens::static_generics;
use crate::zeros::settle_zeros;

/// Each stage with its method, in the order of `ecs_core`'s `Stage`.
const STAGES: [(&str, &str); 5] = [
    ("Create", "on_create"),
    ("Start", "on_start"),
    ("Update", "update"),
    ("Stop", "on_stop"),
    ("Destroy", "on_destroy"),
];
const UPDATE: usize = 2;

struct System {
    krate: TokenStream,
    placement: Placement,
    name: String,
    self_ty: TokenStream,
    generics: Generics,
    /// False for the struct that stands for a function.
    has_fields: bool,
    derives: Vec<Type>,
}

pub(crate) fn expand(
    args: TokenStream,
    item: Item,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let mut args = Args::parse(args, errors);
    let mode = args.choice(&["parallel", "single", "once"], errors);
    let options = mode.as_ref().map(|mode| {
        job::Options::parse(
            &mut args,
            if mode == "once" { Kind::Once } else { Kind::Entity },
            errors,
        )
    });
    let mut placement = Placement::parse(&mut args, errors);
    placement.parse_requirements(&mut args, errors);
    placement.parse_lifecycle(&mut args, errors);
    let derives = args.all("derives");
    let derives = derives.iter().flat_map(|arg| arg.types("SomeComponent", errors)).collect();
    let krate = args.krate(errors);
    for arg in ["filter", "isa", "variant", "split"].into_iter().flat_map(|name| args.all(name)) {
        errors.at(
            &arg.name,
            format!("`{}` is for a system that is a job; add `parallel` or `single`", arg.name),
        );
    }
    args.finish("#[system]", errors);

    match item {
        Item::Fn(function) => {
            let (generics, ident) =
                (static_generics(&function.sig.generics), struct_name(&function.sig.ident));
            let type_generics = generics.split_for_impl().1;
            let self_ty = quote!(#ident #type_generics);
            let system = System {
                krate,
                placement,
                name: function.sig.ident.unraw().to_string(),
                self_ty,
                generics,
                has_fields: false,
                derives,
            };
            Ok(system.of_function(function, &ident, mode.zip(options), errors))
        }
        Item::Impl(block) => {
            if let Some(mode) = mode {
                errors.at(&mode, format!("`{mode}` is for functions; give `update` a `Jobs<J>` parameter and declare `J` with `#[job]`"));
            }
            if let Some(lifetime) = block.generics.lifetimes().next() {
                return Err(syn::Error::new_spanned(
                    lifetime,
                    "a system owns its fields, so it cannot have a lifetime",
                ));
            }
            let (name, self_ty) = (inherent_name(&block, "system")?, &block.self_ty);
            let system = System {
                krate,
                placement,
                name,
                self_ty: quote!(#self_ty),
                generics: static_generics(&block.generics),
                has_fields: true,
                derives,
            };
            Ok(system.of_block(block, errors))
        }
        _ => Err(syn::Error::new(
            Span::call_site(),
            "put `#[system]` on a function, or on an `impl` block that has `fn update(&mut self, ..)`",
        )),
    }
}

impl System {
    fn of_function(
        &self,
        mut item: ItemFn,
        ident: &Ident,
        job: Option<(Ident, job::Options)>,
        errors: &mut Errors,
    ) -> TokenStream {
        let function = Function::parse(&item.attrs, &item.sig, "system", false, errors);
        if item.sig.receiver().is_some() {
            return quote!(#item);
        }
        let reading = job
            .as_ref()
            .map(|(_, options)| Reading::of(&item.sig, &mut item.block, options))
            .unwrap_or_default();
        // A type parameter may be used by the attribute's options alone.
        if item.sig.generics.type_params().next().is_some() {
            item.attrs.push(syn::parse_quote!(#[allow(clippy::extra_unused_type_parameters)]));
        }
        let (name, type_generics) = (&function.ident, self.generics.split_for_impl().1);
        let turbofish = type_generics.as_turbofish();
        let path = quote!(#name #turbofish);
        let implementation = match &job {
            None => self.implement(&[(UPDATE, &function, path)]),
            Some((mode, options)) => {
                force_inline(&mut item.attrs);
                settle_zeros(&mut item.block, &self.krate);
                self.implement_as_job(mode, options, (&function, &reading), &path)
            }
        };
        let screen = self.gate().screen(&function, &mut item.sig, &mut item.block);
        let (declaration, registration) = (self.declare(&item.vis, ident), self.registration());
        quote! {
            #screen
            #item
            #declaration
            const _: () = { #implementation #registration };
        }
    }

    fn of_block(&self, mut block: ItemImpl, errors: &mut Errors) -> TokenStream {
        let mut screens = TokenStream::new();
        let mut functions = STAGES.map(|(_, name)| {
            let found = method(&mut block, name)?;
            let function = Function::parse(&found.attrs, &found.sig, "system", true, errors);
            screens.extend(self.gate().screen(&function, &mut found.sig, &mut found.block));
            Some(function)
        });
        functions[UPDATE].get_or_insert_with(|| {
            errors.at(&block.self_ty, "a system needs `fn update(&mut self, ..)` in this block");
            Function::missing("update")
        });
        let stages = functions.iter().enumerate().filter_map(|(stage, function)| {
            let function = function.as_ref()?;
            let ident = &function.ident;
            Some((stage, function, quote!(Self::#ident)))
        });
        let (implementation, registration) =
            (self.implement(&stages.collect::<Vec<_>>()), self.registration());
        quote!(const _: () = { #screens #block #implementation #registration };)
    }

    fn gate(&self) -> Gate<'_> {
        let owner = format!("system `{}`", self.name);
        Gate { krate: &self.krate, generics: &self.generics, wanted: gate::SYSTEM, owner }
    }

    /// The struct that stands for a function.
    fn declare(&self, visibility: &syn::Visibility, ident: &Ident) -> TokenStream {
        let (krate, doc) = (&self.krate, format!("The system that runs `{}`.", self.name));
        if self.generics.params.is_empty() {
            return quote! {
                #[doc = #doc]
                #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::default::Default)]
                #visibility struct #ident;
                impl #krate::__private::OfFunction for #ident {}
            };
        }
        let (impl_generics, type_generics, where_clause) = self.generics.split_for_impl();
        let types = self.generics.type_params().map(|param| &param.ident);
        quote! {
            #[doc = #doc]
            #visibility struct #ident #impl_generics (::core::marker::PhantomData<fn() -> (#(*const #types,)*)>) #where_clause;

            impl #impl_generics ::core::default::Default for #ident #type_generics #where_clause {
                fn default() -> Self {
                    Self(::core::marker::PhantomData)
                }
            }
        }
    }

    fn registration(&self) -> TokenStream {
        let krate = &self.krate;
        let default = quote!({ use #krate::__private::Fallback as _; #krate::__private::Probe::<Self>::DEFAULT });
        self.placement.registration(krate, &self.self_ty, &self.generics, &default)
    }

    /// Implements `System` for functions, each with its stage and its path.
    fn implement(&self, functions: &[(usize, &Function, TokenStream)]) -> TokenStream {
        let Self { krate, self_ty, .. } = self;
        let param_trait = quote!(#krate::SystemParam);
        let mut checks = TokenStream::new();
        let gate = self.gate();
        let stages = functions.iter().map(|(stage, function, path)| {
            let (tests, function) = gate.apply(function);
            checks.extend(tests);
            if self.generics.params.is_empty() {
                let signature = quote!(<#self_ty as #krate::System>::SPEC.stages[#stage].unwrap());
                checks.extend(function.checks(krate, &signature, None, false));
            }
            let (types, arguments, call) =
                (function.types(), function.variables(), function.call(krate, path, &quote!(self)));
            let body = quote!(#(let #arguments = unsafe { __args.get::<#types>() };)* #call);
            (*stage, function.parameters(krate, &param_trait), body)
        });
        let implementation = self.implement_stages(&quote!(System), &stages.collect::<Vec<_>>());
        quote!(#implementation #checks)
    }

    /// The struct is both the job and the system that schedules it.
    fn implement_as_job(
        &self,
        mode: &Ident,
        options: &job::Options,
        (function, reading): (&Function, &Reading),
        path: &TokenStream,
    ) -> TokenStream {
        let Self { krate, self_ty, generics, name, .. } = self;
        let parallel = mode == "parallel";
        let as_job = Job {
            krate,
            options,
            noun: "system",
            name,
            self_ty: self_ty.clone(),
            generics,
            function,
            reading,
        };
        let job = as_job.implement(path, parallel);
        let allowed = parallel.then(|| as_job.parallel_under(generics));
        let (jobs, schedule) = (
            quote!(#krate::Jobs<'_, Self>),
            if parallel { quote!(parallel) } else { quote!(single) },
        );
        let parameters = quote!(&[#krate::__private::Parameter { name: #name, access: <#jobs as #krate::SystemParam>::ACCESS, clone_fn: ::core::option::Option::None, codec: ::core::option::Option::None }]);
        let body = quote! {
            unsafe { __args.get::<#jobs>() }.#schedule(::core::default::Default::default());
            ::core::result::Result::Ok(())
        };
        let system = self
            .implement_stages(&quote!(Job { parallel: #parallel }), &[(UPDATE, parameters, body)]);
        quote!(#job #allowed #system)
    }

    /// Each stage comes with its parameters and the code that calls it.
    fn implement_stages(
        &self,
        role: &TokenStream,
        stages: &[(usize, TokenStream, TokenStream)],
    ) -> TokenStream {
        let Self { krate, self_ty, name, .. } = self;
        let private = quote!(#krate::__private);
        let signatures = (0..STAGES.len()).map(|index| {
            match stages.iter().find(|(stage, ..)| *stage == index) {
                None => quote!(::core::option::Option::None),
                Some((_, parameters, _)) => quote! {
                    ::core::option::Option::Some(&#private::Signature {
                        owner: #private::Owner::System,
                        noun: "system",
                        name: #name,
                        params: #parameters,
                        filter: #private::Term::All(&[]),
                        mutates_self: false,
                        keeps_ids: &[],
                        loop_hints: #private::LoopHints::NONE,
                    })
                },
            }
        });
        let spec = self.placement.spec(krate, name, role, &quote!([#(#signatures),*]));
        let clone = self.has_fields.then(|| {
            quote! {
                const CLONE: ::core::option::Option<fn(&Self) -> Self> = {
                    use #private::Fallback as _;
                    #private::Probe::<Self>::CLONE
                };
                const AS_STATE: ::core::option::Option<fn(&mut Self) -> #private::AsState<'_>> = {
                    use #private::NotSaved as _;
                    #private::Probe::<Self>::AS_STATE
                };
            }
        });
        let derived = &self.derives;
        let derives = (!derived.is_empty()).then(|| quote!(const DERIVES: &'static [&'static #krate::ComponentType] = &[#(#krate::ComponentType::of::<#derived>()),*];));
        let variants = stages.iter().map(|(stage, ..)| format_ident!("{}", STAGES[*stage].0));
        let bodies = stages.iter().map(|(.., body)| body);
        let (impl_generics, _, where_clause) = self.generics.split_for_impl();
        quote! {
            unsafe impl #impl_generics #krate::System for #self_ty #where_clause {
                #spec
                #clone
                #derives

                #[inline(always)]
                unsafe fn call(
                    &mut self,
                    __stage: #private::Stage,
                    __args: &mut #private::Args<'_>,
                ) -> ::core::result::Result<(), #krate::Error> {
                    match __stage {
                        #(#private::Stage::#variants => { #bodies })*
                        _ => ::core::result::Result::Ok(()),
                    }
                }
            }
        }
    }
}
