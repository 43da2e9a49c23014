//! `#[job]`, and the job inside `#[system(parallel)]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Attribute, Generics, Item, Meta, Type, parse_quote};

use crate::args::{Args, Errors};
use crate::function::{Function, Receiver, inherent_name, method};
use crate::gate::{self, Gate};
use crate::kept_ids;
use crate::tokens::static_generics;
use crate::zeros::settle_zeros;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Entity,
    Chunk,
    Once,
}

pub(crate) struct Options {
    kind: Kind,
    filter: Option<Type>,
    isa: Ident,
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
        let isa = args.one("isa", errors).and_then(|arg| arg.value::<Ident>("avx512", errors));
        let isa = match isa.as_ref().map(Ident::to_string).as_deref() {
            Some("baseline") => "Baseline",
            Some("avx512") => "Avx512",
            Some("avx2") | None => "Avx2",
            Some(_) => {
                errors.at(isa, "the instruction sets are `baseline`, `avx2` and `avx512`");
                "Avx2"
            }
        };
        Self { kind, filter, isa: format_ident!("{isa}") }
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
    let mut may_keep_ids = Vec::new();
    let function = match method(&mut block, "execute") {
        Some(execute) => {
            may_keep_ids = kept_ids::may_keep_ids(&execute.sig, &execute.block);
            force_inline(&mut execute.attrs);
            settle_zeros(&mut execute.block, &krate);
            gate::guard_body(&execute.sig, &mut execute.block);
            Function::parse(&execute.attrs, &execute.sig, "job", true, errors)
        }
        None => {
            errors.at(&block.self_ty, "a job needs `fn execute(&self, ..)` in this block");
            Function::missing("execute")
        }
    };
    let (self_ty, generics) = (&block.self_ty, static_generics(&block.generics));
    let job = Job {
        krate: &krate,
        options: &options,
        noun: "job",
        name: &name,
        self_ty: quote!(#self_ty),
        generics: &generics,
        function: &function,
        may_keep_ids: &may_keep_ids,
    };
    let (implementation, parallel) =
        (job.implement(&quote!(Self::execute), false), job.parallel_if_allowed());
    Ok(quote! {
        #block
        const _: () = { #implementation #parallel };
    })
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
    /// By parameter.
    pub(crate) may_keep_ids: &'a [bool],
}

impl Job<'_> {
    fn signature(&self) -> TokenStream {
        let Self { krate, self_ty, .. } = self;
        quote!(<#self_ty as #krate::Job>::SIGNATURE)
    }

    /// Implements `Job` with a loop that calls `path`.
    pub(crate) fn implement(&self, path: &TokenStream, parallel: bool) -> TokenStream {
        let Self { krate, name, self_ty, function, options: Options { kind, filter, isa }, .. } =
            self;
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
        let keeps_ids = &self.may_keep_ids;
        let mutability = mutates_self.then(|| quote!(mut));
        let call = function.call(krate, path, &quote!(__this));
        let body = self.body(function, &param_trait, &quote!(__batch.report(#call);));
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
                };
                const ISA: #krate::Isa =
                    if ::core::cfg!(debug_assertions) { #krate::Isa::Baseline } else { #krate::Isa::#isa };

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
            #tests
            #checks
        }
    }

    /// Plain loops, since the gain from wider vectors is lost in `Iterator::for_each`.
    fn body(
        &self,
        function: &Function,
        param_trait: &TokenStream,
        call: &TokenStream,
    ) -> TokenStream {
        let (arguments, types) = (function.variables(), function.types());
        let params: Vec<_> =
            function.types().iter().map(|ty| quote!(<#ty as #param_trait>)).collect();
        let names = |stem: &str| {
            (0..params.len()).map(|index| format_ident!("__{stem}{index}")).collect::<Vec<_>>()
        };
        let (held, fetched, staged) = (names("held"), names("fetched"), names("staged"));
        let hold = quote! {
            #(let mut #held = unsafe { #params::hold(__batch) };)*
            let mut __spans = __batch.spans();
        };
        let (some, signature) = (quote!(::core::option::Option::Some), self.signature());
        match self.options.kind {
            Kind::Once => quote! {
                #(let #arguments = unsafe { __batch.args.get::<#types>() };)*
                #call
            },
            Kind::Chunk => quote! {
                #hold
                while let #some(__span) =
                    if const { #signature.takes_runs() } { __spans.next_run() } else { __spans.next_chunk() }
                {
                    let __cursor = &mut __span.cursor();
                    #(let #arguments = unsafe { #params::item(&mut #held, &__span, __cursor) };)*
                    #call
                }
            },
            Kind::Entity => {
                let row = quote! {
                    let __at = __span.at(__row);
                    #(let mut #staged = unsafe { #params::stage(&mut #fetched, __at) };)*
                    #(let #arguments = unsafe { #params::item(&mut #held, &mut #staged, __at) };)*
                    #call
                };
                quote! {
                    #hold
                    let mut __whole = __spans.whole();
                    while let #some(__span) = unsafe { __whole.next_rows(&mut __spans) } {
                        let __cursor = &mut __span.cursor();
                        #(let mut #fetched = unsafe { #params::fetch(__cursor, &__span) };)*
                        if const { #signature.may_scatter() } && __span.is_scattered() {
                            for __half in 0..2 {
                                let mut __rows = __span.half(__half);
                                while let #some(__row) = __rows.next_row() { #row }
                            }
                        } else {
                            let mut __rows = __span.run();
                            while let #some(__row) = __rows.next_row() { #row }
                        }
                    }
                }
            }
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
