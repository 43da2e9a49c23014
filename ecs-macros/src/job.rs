//! `#[job]`, and the job inside `#[system(parallel)]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Attribute, Block, Generics, Item, Meta, Signature, Type, parse_quote};

use crate::args::{Arg, Args, Errors, exclusive};
use crate::function::{Function, Receiver, inherent_name, method};
use crate::gate::{self, Gate};
use crate::job_loop::{self, JobLoop};
use crate::tokens::static_generics;
use crate::zeros::settle_zeros;
use crate::{kept_ids, maths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Entity,
    Chunk,
    Once,
}

pub(crate) struct Options {
    kind: Kind,
    filter: Option<Type>,
    isa: Option<Ident>,
    variant: Option<Ident>,
    splits: bool,
}

/// What the macro reads from a job's function, before it rewrites that.
#[derive(Default)]
pub(crate) struct Reading {
    /// By parameter.
    may_keep_ids: Vec<bool>,
    /// `None` if the job gets no loop over tiles.
    maths: Option<Ident>,
}

impl Reading {
    pub(crate) fn of(sig: &Signature, body: &mut Block, options: &Options) -> Self {
        let has_tiles = match &options.variant {
            _ if options.splits => false,
            Some(variant) => variant == "Tiles",
            None => options.kind == Kind::Entity && !maths::has_calling_param(sig),
        };
        Self {
            may_keep_ids: kept_ids::may_keep_ids(sig, body),
            maths: has_tiles.then(|| maths::judge(body)),
        }
    }
}

/// The variant of an enum of `ecs_core` that an argument names in lower case.
fn one_of(
    arg: Option<Arg>,
    variants: &[&str],
    message: &str,
    errors: &mut Errors,
) -> Option<Ident> {
    let given: Ident = arg?.value(&variants.last()?.to_lowercase(), errors)?;
    let variant = variants.iter().find(|variant| given == variant.to_lowercase());
    if variant.is_none() {
        errors.at(given, message);
    }
    variant.map(|variant| format_ident!("{variant}"))
}

impl Options {
    pub(crate) fn parse(args: &mut Args, kind: Kind, errors: &mut Errors) -> Self {
        let filter = args.one("filter", errors).and_then(|arg| {
            if kind == Kind::Once {
                errors.at(&arg.name, "a job that runs once visits no entities; put the filter on one of its `Query` parameters");
                return None;
            }
            arg.value("Without<SomeComponent>", errors)
        });
        let message = "the instruction sets are `baseline`, `avx2` and `avx512`";
        let isa = one_of(args.one("isa", errors), &["Baseline", "Avx2", "Avx512"], message, errors);
        let variant = args.one("variant", errors).filter(|arg| {
            if kind != Kind::Entity {
                errors.at(
                    &arg.name,
                    "only a job that runs per entity has variants of its loop; remove `variant`",
                );
            }
            kind == Kind::Entity
        });
        let split = args.flag("split", errors);
        if let Some(split) = split.as_ref().filter(|_| kind != Kind::Entity) {
            errors.at(
                split,
                "only a job that runs per entity can share out the rows of a chunk; remove `split`",
            );
        }
        exclusive(
            variant.iter().map(|arg| arg.name.clone()).chain(split.clone()).collect(),
            errors,
        );
        let variant =
            one_of(variant, &["Rows", "Tiles"], "the variants are `rows` and `tiles`", errors);
        Self { kind, filter, isa, variant, splits: split.is_some() && kind == Kind::Entity }
    }
}

/// A large body that is only `#[inline]` stays outside the copy of the loop for a wider instruction set.
/// A debug build has no such copy.
pub(crate) fn force_inline(attrs: &mut Vec<Attribute>) {
    attrs.retain(|attr| !matches!(&attr.meta, Meta::Path(path) if path.is_ident("inline")));
    if !attrs.iter().any(|attr| attr.path().is_ident("inline")) {
        attrs.push(parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))]));
    }
}

pub(crate) fn expand(
    args: TokenStream,
    item: Item,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let mut args = Args::parse(args, errors);
    let kind = match args.choice(&["chunk", "once"], errors) {
        Some(kind) if kind == "chunk" => Kind::Chunk,
        Some(_) => Kind::Once,
        None => Kind::Entity,
    };
    let (options, krate) = (Options::parse(&mut args, kind, errors), args.krate(errors));
    args.finish("#[job]", errors);
    let Item::Impl(mut block) = item else {
        let message = "put `#[job]` on an `impl` block that has `fn execute(&self, ..)`; for a function, use `#[system(parallel)]`";
        return Err(syn::Error::new(Span::call_site(), message));
    };
    let name = inherent_name(&block, "job")?;
    if let Some(lifetime) = block.generics.lifetimes().next() {
        return Err(syn::Error::new_spanned(
            lifetime,
            "a job owns its fields; to borrow, use `Query::par_for_each`",
        ));
    }
    let (mut reading, mut screen) = (Reading::default(), TokenStream::new());
    let generics = static_generics(&block.generics);
    let function = match method(&mut block, "execute") {
        Some(execute) => {
            reading = Reading::of(&execute.sig, &mut execute.block, &options);
            force_inline(&mut execute.attrs);
            settle_zeros(&mut execute.block, &krate);
            let function = Function::parse(&execute.attrs, &execute.sig, "job", true, errors);
            let owner = format!("job `{name}`");
            let gate = Gate { krate: &krate, generics: &generics, wanted: gate::ROW, owner };
            screen = gate.screen(&function, &mut execute.sig, &mut execute.block);
            function
        }
        None => {
            errors.at(&block.self_ty, "a job needs `fn execute(&self, ..)` in this block");
            Function::missing("execute")
        }
    };
    let self_ty = &block.self_ty;
    let job = Job {
        krate: &krate,
        options: &options,
        noun: "job",
        name: &name,
        self_ty: quote!(#self_ty),
        generics: &generics,
        function: &function,
        reading: &reading,
    };
    let (implementation, parallel) =
        (job.implement(&quote!(Self::execute), false), job.parallel_if_allowed());
    Ok(quote!(const _: () = { #screen #block #implementation #parallel };))
}

pub(crate) struct Job<'a> {
    pub(crate) krate: &'a TokenStream,
    pub(crate) options: &'a Options,
    /// What the user declared it as.
    pub(crate) noun: &'a str,
    pub(crate) name: &'a str,
    pub(crate) self_ty: TokenStream,
    pub(crate) generics: &'a Generics,
    pub(crate) function: &'a Function,
    pub(crate) reading: &'a Reading,
}

impl Job<'_> {
    fn signature(&self) -> TokenStream {
        let Self { krate, self_ty, .. } = self;
        quote!(<#self_ty as #krate::Job>::SIGNATURE)
    }

    /// Implements `Job` with a loop that calls `path`.
    pub(crate) fn implement(&self, path: &TokenStream, parallel: bool) -> TokenStream {
        let Self {
            krate,
            name,
            self_ty,
            function,
            options: Options { kind, filter, isa, variant, splits },
            ..
        } = self;
        let (owner, param_trait) = match kind {
            Kind::Entity => (quote!(EntityJob), quote!(#krate::__private::RowArg<_>)),
            Kind::Chunk => (quote!(ChunkJob), quote!(#krate::__private::ChunkArg<_>)),
            Kind::Once => (quote!(OnceJob), quote!(#krate::SystemParam)),
        };
        let wanted = match kind {
            Kind::Entity => gate::ROW,
            Kind::Chunk => gate::CHUNK,
            Kind::Once => gate::ONCE,
        };
        let (noun, generics) = (self.noun, self.generics);
        let gate = Gate { krate, generics, wanted, owner: format!("{noun} `{name}`") };
        let (tests, function) = &gate.apply(function);
        let parameters = function.parameters(krate, &param_trait);
        let filter_ty = filter.as_ref().map_or_else(|| quote!(()), |filter| quote!(#filter));
        let mutates_self = function.receiver == Receiver::Mutable;
        let (keeps_ids, copies) = (&self.reading.may_keep_ids, job_loop::copies());
        let named = |ty: TokenStream, variant: &Option<Ident>| match variant {
            Some(variant) => quote!(::core::option::Option::Some(#krate::#ty::#variant)),
            None => quote!(::core::option::Option::None),
        };
        let (maths, variant, isa) = (
            named(quote!(__private::Maths), &self.reading.maths),
            named(quote!(Variant), variant),
            named(quote!(Isa), isa),
        );
        let mutability = mutates_self.then(|| quote!(mut));
        let call = function.call(krate, path, &quote!(__this));
        let job_loop =
            JobLoop::new(krate, self_ty, function, &param_trait, quote!(__batch.report(#call);));
        let body = match kind {
            Kind::Entity if *splits => job_loop.per_piece(),
            Kind::Entity => job_loop.per_entity(self.reading.maths.is_some()),
            Kind::Chunk => job_loop.per_chunk(),
            Kind::Once => job_loop.once(),
        };
        let checks = self
            .generics
            .params
            .is_empty()
            .then(|| function.checks(krate, &self.signature(), filter.as_ref(), parallel));
        let (impl_generics, _, where_clause) = self.generics.split_for_impl();
        quote! {
            unsafe impl #impl_generics #krate::Job for #self_ty #where_clause {
                const SIGNATURE: &'static #krate::__private::Signature = &#krate::__private::Signature {
                    owner: #krate::__private::Owner::#owner,
                    noun: #noun,
                    name: #name,
                    params: #parameters,
                    filter: <#filter_ty as #krate::QueryFilter>::TERM,
                    mutates_self: #mutates_self,
                    keeps_ids: &[#(#keeps_ids),*],
                    loop_hints: #krate::__private::LoopHints {
                        maths: #maths,
                        variant: #variant,
                        isa: #isa,
                        splits: #splits,
                        is_optimised: !::core::cfg!(debug_assertions),
                    },
                };

                #[inline(always)]
                unsafe fn work(__job: *mut Self, __batch: &mut #krate::__private::Batch<'_>) {
                    // A bare `&*` would have any lifetime, and `&'static self` could keep the job.
                    #[inline(always)]
                    unsafe fn __borrow<__J>(__job: &mut *mut __J) -> &#mutability __J {
                        unsafe { &#mutability **__job }
                    }
                    let __job = &mut { __job };
                    let __this = unsafe { __borrow(__job) };
                    #body
                }
            }
            impl #impl_generics #krate::__private::Compiled for #self_ty #where_clause {
                const WIDEST: #krate::Isa = <Self as #krate::Job>::LOOP_PLAN.isa;

                #copies
            }

            #tests
            #checks
        }
    }

    /// Implements `ParallelJob` under one bound per possible obstacle, which is checked only where
    /// `parallel` is called. The bound's trait has the message, and its span shows the parameter.
    fn parallel_if_allowed(&self) -> TokenStream {
        let Self { krate, function, .. } = self;
        let mut generics = self.generics.clone();
        let mut require = |blocks: TokenStream, wanted: TokenStream, span: Span| {
            let wanted = wanted.into_iter().map(|mut token| {
                token.set_span(token.span().located_at(span));
                token
            });
            // Without the binder, a bound that does not hold is an error even if it is never used.
            let bound = parse_quote!(for<'__any> #krate::__private::Bool<{ #blocks }>: #(#wanted)*);
            generics.make_where_clause().predicates.push(bound);
        };
        let (private, here) = (quote!(#krate::__private), Span::call_site());
        if self.options.kind == Kind::Once {
            require(quote!(true), quote!(#private::VisitsRows<Self>), here);
        } else if function.receiver == Receiver::Mutable {
            require(quote!(true), quote!(#private::WritesNoField<Self>), here);
        } else if self.generics.params.is_empty() {
            let signature = self.signature();
            for (index, param) in function.params.iter().enumerate() {
                let blocks = quote!(#private::blocks_parallel(#signature, #index));
                require(blocks, quote!(#private::WritesOnlyItsRow<Self>), param.variable.span());
            }
        }
        self.parallel_under(&generics)
    }

    /// Implements `ParallelJob`, with the bounds of `generics`.
    pub(crate) fn parallel_under(&self, generics: &Generics) -> TokenStream {
        let Self { krate, self_ty, .. } = self;
        let (impl_generics, _, where_clause) = generics.split_for_impl();
        quote! {
            impl #impl_generics #krate::ParallelJob for #self_ty #where_clause {
                const ONLY_A_MACRO_IMPLEMENTS_THIS: () = ();
            }
        }
    }
}
