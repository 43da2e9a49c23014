//! The loops that call the body of a job. They are plain loops, since the gain from wider vectors is lost in
//! `Iterator::for_each`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use crate::function::Function;
use crate::tokens::mentions;

pub(crate) struct JobLoop<'a> {
    private: TokenStream,
    /// The job's type, as a `Job`.
    job: TokenStream,
    function: &'a Function,
    /// The type of each parameter, as the trait that fetches it.
    params: Vec<TokenStream>,
    call: TokenStream,
}

impl<'a> JobLoop<'a> {
    pub(crate) fn new(
        krate: &TokenStream,
        self_ty: &TokenStream,
        function: &'a Function,
        param_trait: &TokenStream,
        call: TokenStream,
    ) -> Self {
        let params = function.types().iter().map(|ty| quote!(<#ty as #param_trait>)).collect();
        Self {
            private: quote!(#krate::__private),
            job: quote!(<#self_ty as #krate::Job>),
            function,
            params,
            call,
        }
    }

    /// A variable for each parameter.
    fn names(&self, stem: &str) -> Vec<Ident> {
        (0..self.params.len()).map(|index| format_ident!("__{stem}{index}")).collect()
    }

    fn hold(&self) -> TokenStream {
        let (params, held) = (&self.params, self.names("held"));
        quote!(#(let mut #held = unsafe { #params::hold(__batch) };)*)
    }

    pub(crate) fn once(&self) -> TokenStream {
        let (arguments, types, call) =
            (self.function.variables(), self.function.types(), &self.call);
        quote! {
            #(let #arguments = unsafe { __batch.args.get::<#types>() };)*
            #call
        }
    }

    pub(crate) fn per_chunk(&self) -> TokenStream {
        let Self { job, params, call, .. } = self;
        let (hold, held, arguments) = (self.hold(), self.names("held"), self.function.variables());
        quote! {
            #hold
            let mut __spans = __batch.spans();
            while let ::core::option::Option::Some(__span) =
                if const { #job::SIGNATURE.takes_runs() } { __spans.next_run() } else { __spans.next_chunk() }
            {
                let __cursor = &mut __span.cursor();
                #(let #arguments = unsafe { #params::item(&mut #held, &__span, __cursor) };)*
                #call
            }
        }
    }

    /// The constants of its `LoopPlan` leave each job one loop for dense rows, and those for scattered rows that it needs.
    pub(crate) fn per_entity(&self, has_tiles: bool) -> TokenStream {
        let Self { private, job, params, call, .. } = self;
        let (hold, fetched, arguments) = (self.hold(), self.names("fetched"), self.arguments());
        let (some, plan) = (quote!(::core::option::Option::Some), quote!(#job::LOOP_PLAN));
        let (prepare, look_ahead) = self.look_ahead().unzip();
        let tiles = has_tiles.then(|| {
            let tiles = self.tiles();
            quote! {
                if const { #plan.takes_tiles } && #private::Tiles::suit(&__span, #plan.may_scatter, #plan.takes_masks)
                {
                    #tiles
                } else
            }
        });
        quote! {
            #hold
            let mut __spans = __batch.spans();
            let mut __whole = __spans.whole();
            while let #some(__span) = unsafe { __whole.next_rows(&mut __spans, const { #job::SIGNATURE.has_order() }) } {
                let __cursor = &mut __span.cursor();
                #(let mut #fetched = unsafe { #params::fetch(__cursor, &__span) };)*
                #tiles
                if const { #plan.may_scatter } && __span.is_scattered() {
                    for __half in 0..2 {
                        let mut __rows = __span.half(__half);
                        while let #some(__row) = __rows.next_row() {
                            let __at = __span.at(__row);
                            #arguments
                            #call
                        }
                    }
                } else if const { !#plan.takes_tiles } {
                    #prepare
                    let mut __rows = __span.run();
                    while let #some(__row) = __rows.next_row() {
                        #look_ahead
                        let __at = __span.at(__row);
                        #arguments
                        #call
                    }
                }
            }
        }
    }

    /// For a job with `split`, whose rows are heavy enough for the plainest loop.
    pub(crate) fn per_piece(&self) -> TokenStream {
        let Self { params, call, .. } = self;
        let (hold, fetched, arguments) = (self.hold(), self.names("fetched"), self.arguments());
        quote! {
            #hold
            let mut __pieces = __batch.pieces();
            while let ::core::option::Option::Some(__span) = __pieces.next_span() {
                let __cursor = &mut __span.cursor();
                #(let mut #fetched = unsafe { #params::fetch(__cursor, &__span) };)*
                let mut __rows = __span.run();
                while let ::core::option::Option::Some(__row) = __rows.next_row() {
                    let __at = __span.at_alone(__row);
                    #arguments
                    #call
                }
            }
        }
    }

    /// Makes the arguments for the row at `__at`.
    fn arguments(&self) -> TokenStream {
        let [held, fetched, staged] = ["held", "fetched", "staged"].map(|stem| self.names(stem));
        let (params, arguments) = (&self.params, self.function.variables());
        quote! {
            #(let mut #staged = unsafe { #params::stage(&mut #fetched, __at) };)*
            #(let #arguments = unsafe { #params::item(&mut #held, &mut #staged, __at) };)*
        }
    }

    /// The one loop over tiles, whether they are stored or transposed. Masked rows are copied in and back too, so that
    /// leaving the call out is a select.
    fn tiles(&self) -> TokenStream {
        let Self { private, job, params, call, .. } = self;
        let (fetched, arguments) = (self.names("fetched"), self.arguments());
        let (some, plan) = (quote!(::core::option::Option::Some), quote!(#job::LOOP_PLAN));
        quote! {
            let mut __tiles = #private::Tiles::of(&__span);
            while let #some(mut __tile) = __tiles.next_tile() {
                let (mut __scratch, __transposed);
                if const { #plan.transposes } {
                    __scratch = ::core::mem::MaybeUninit::uninit();
                    let __shelf = &mut #private::TileScratch::shelf(&mut __scratch);
                    __transposed = (#(unsafe { #params::transpose(&mut #fetched, &__tile, __shelf) },)*);
                }
                let __flags = __tile.flags();
                while let #some(__lane) = __tile.next_lane() {
                    let __at = __span.at_lane(&__tile, __lane);
                    #arguments
                    if const { !#plan.takes_masks } || __flags.has(__lane) {
                        #call
                    }
                }
            }
        }
    }

    /// For a job that has a query: what it does before its loop, and for each row to ask for the ids of later rows.
    fn look_ahead(&self) -> Option<(TokenStream, TokenStream)> {
        let is_query =
            self.function.types().into_iter().map(|ty| {
                ["Query", "Lookup"].iter().any(|name| mentions(ty.to_token_stream(), name))
            });
        let queries = self
            .params
            .iter()
            .zip(self.names("held"))
            .zip(is_query)
            .filter(|(_, is_query)| *is_query);
        let asks = TokenStream::from_iter(
            queries.map(|((param, held), _)| quote!(#param::look_ahead(&#held, __ids);)),
        );
        let (job, params, fetched) = (&self.job, &self.params, self.names("fetched"));
        (!asks.is_empty()).then(|| (
            quote!(let __end = __batch.end_of_foresight(&__span);),
            quote! {
                if const { #job::LOOP_PLAN.may_look_ahead } && __row < __end {
                    #(unsafe { if let ::core::option::Option::Some(__ids) = #params::ids_ahead(&#fetched, __row) { #asks } })*
                }
            },
        ))
    }
}

/// The methods of `ecs_core`'s `Compiled`: a copy of a loop for each instruction set. Its `detect` asks for these features.
pub(crate) fn copies() -> TokenStream {
    quote! {
        #[inline(never)]
        fn loop_baseline(__body: impl ::core::ops::FnOnce()) { __body() }

        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        unsafe fn loop_avx2(__body: impl ::core::ops::FnOnce()) { __body() }

        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512vl,avx512bw,avx512dq")]
        unsafe fn loop_avx512(__body: impl ::core::ops::FnOnce()) { __body() }
    }
}
