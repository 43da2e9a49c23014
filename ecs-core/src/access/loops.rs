//! Which loop an entity job gets, and for which instruction sets.
//!
//! The rule is fixed, and not found by timing. The loops are different machine code, and Rust lets `min` and `max`
//! in a function that the body calls return another zero in each. A choice that changed from run to run could
//! then change a result.

use super::loop_hints::{LoopHints, Maths, Variant};
use super::signature::{Access, Owner, Parameter, Signature, Trait};
use super::term::{Sort, Term, Ty};
use crate::component::Copying;
use crate::isa::Isa;

/// A value up to this size is copied in and back whole, so that conditional writes to it become selects.
pub(crate) const COPIED_BYTES: usize = 32;

/// The sizes that are transposed. The compiler shuffles smaller values well by itself.
const TRANSPOSED_BYTES: (usize, usize) = (20, 64);

/// The most bytes of one row that a job transposes. A tile of those takes half of a first-level cache.
pub(crate) const TILE_ROW_BYTES: usize = 128;

/// Some processors stall for about 20 µs when they turn to AVX-512, which a smaller job would not win back.
const AVX512_FROM: usize = 16 * 1024;

/// What follows from a job's signature for its loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopPlan {
    /// Whether all dense rows go through the loop over tiles.
    pub takes_tiles: bool,
    /// Whether that transposes the components that it can.
    pub transposes: bool,
    /// Whether a chunk in which many rows match goes through it too, with the other rows masked.
    pub takes_masks: bool,
    /// Whether enabled bits may pick out the rows.
    pub may_scatter: bool,
    /// Whether its rows hold ids, and it has a query to look them up in.
    pub may_look_ahead: bool,
    /// The widest set that it is compiled for.
    pub isa: Isa,
    /// With fewer rows than this, a run takes no AVX-512.
    pub avx512_from: usize,
}

impl LoopPlan {
    pub(crate) fn variant(self) -> Variant {
        if self.takes_tiles { Variant::Tiles } else { Variant::Rows }
    }
}

impl Term {
    /// The type that it reads or writes, if that can be transposed.
    pub(crate) const fn transposable(self) -> Option<Ty> {
        // A copy that is only read must not hide a cell, and one that is written must not be dropped twice.
        let ty = match self {
            Self::Read(ty) if matches!(ty.copying, Copying::Bits) => ty,
            Self::Write(ty) if ty.drop.is_none() && !ty.managed && !ty.relations().is_guarded() => {
                ty
            }
            _ => return None,
        };
        let size = ty.row_size();
        let fits =
            TRANSPOSED_BYTES.0 <= size && size <= TRANSPOSED_BYTES.1 && size.is_multiple_of(4);
        if fits && !ty.lanes { Some(ty) } else { None }
    }

    const fn has_lanes(self) -> bool {
        match self {
            Self::Read(ty) | Self::Write(ty) => ty.lanes,
            Self::Optional(inner) | Self::ReadOnly(inner) => inner.has_lanes(),
            Self::All([first, rest @ ..]) => first.has_lanes() || Self::All(rest).has_lanes(),
            _ => false,
        }
    }
}

/// What the parameters of a job have.
#[derive(Clone, Copy)]
struct Census {
    /// Whether those that can be are taken to be transposed.
    transposes: bool,
    lanes: bool,
    /// A component that is written, and can be transposed.
    wide: bool,
    /// One that can be transposed, and is aligned as SIMD values are. No loop that computes with those vectorises.
    simd: bool,
    /// Such a one that is written, and has three SIMD values or more.
    matrix: bool,
    /// A parameter that a loop cannot take for rows that do not match, or not without a branch.
    unmaskable: bool,
    /// One whose use is a call.
    calls: bool,
    ids: bool,
    queries: bool,
}

impl Census {
    const fn of(mut params: &[Parameter], transposes: bool) -> Self {
        let mut census = Self {
            transposes,
            lanes: false,
            wide: false,
            simd: false,
            matrix: false,
            unmaskable: false,
            calls: false,
            ids: false,
            queries: false,
        };
        while let [param, rest @ ..] = params {
            census.add(param);
            params = rest;
        }
        census
    }

    const fn add(&mut self, param: &Parameter) {
        match param.access {
            Access::Row(term) => self.add_row(term),
            Access::Time => {}
            Access::Query(_) => (self.queries, self.calls) = (true, true),
            access => {
                self.unmaskable = true;
                self.calls |= access.count(Trait::Records) > 0;
            }
        }
    }

    const fn add_row(&mut self, term: Term) {
        self.lanes |= term.has_lanes();
        self.calls |= term.count(Sort::Join) + term.count(Sort::Local) > 0;
        if let Some(ty) = term.transposable() {
            self.wide |= matches!(term, Term::Write(_));
            self.simd |= ty.layout.align() >= 16;
            self.matrix |=
                matches!(term, Term::Write(_)) && ty.layout.align() >= 16 && ty.layout.size() >= 48;
        }
        // What only matching rows load must lie side by side. What is written is loaded for all.
        match term {
            Term::Read(ty) | Term::Write(ty) => {
                self.ids |= ty.shows_id();
                let is_copied = matches!(term, Term::Write(_))
                    && ty.drop.is_none()
                    && !ty.relations().is_guarded()
                    && ty.row_size() <= COPIED_BYTES;
                let is_in_tile = ty.lanes || self.transposes && term.transposable().is_some();
                self.unmaskable |= !(is_in_tile || is_copied || ty.row_size() == 4);
            }
            Term::Entity | Term::Has(_) => {}
            _ => self.unmaskable = true,
        }
    }
}

impl Signature {
    /// Applies the rule.
    pub const fn loop_plan(&self) -> LoopPlan {
        let LoopHints { maths, variant, isa, splits, is_optimised } = self.loop_hints;
        let has = Census::of(self.params, false);
        let is_worth_transposing = match maths {
            Some(Maths::Heavy) => true,
            Some(Maths::Opaque) => !has.simd,
            Some(Maths::Light | Maths::Scalar) | None => false,
        };
        let may_vectorise = is_optimised && maths.is_some() && !has.calls;
        let (takes_tiles, transposes) = match variant {
            // A tile holds rows back, which a later row of an order may read, and another thread may have the rest.
            _ if splits || self.filter.order().is_some() => (false, false),
            Some(Variant::Rows) => (false, false),
            Some(Variant::Tiles) => (maths.is_some(), true),
            None => (
                may_vectorise && (has.lanes || has.wide && is_worth_transposing),
                is_worth_transposing,
            ),
        };
        let may_scatter = self.may_scatter();
        LoopPlan {
            takes_tiles,
            transposes: takes_tiles && transposes,
            takes_masks: may_scatter
                && takes_tiles
                && !has.calls
                && !Census::of(self.params, transposes).unmaskable,
            may_scatter,
            avx512_from: if isa.is_some() { 0 } else { AVX512_FROM },
            may_look_ahead: cfg!(target_arch = "x86_64")
                && has.ids
                && has.queries
                && !(takes_tiles || splits)
                && matches!(self.owner, Owner::EntityJob),
            isa: match isa {
                _ if !is_optimised => Isa::Baseline,
                Some(isa) => isa,
                None if takes_tiles || may_vectorise && matches!(maths, Some(Maths::Heavy)) => {
                    Isa::Avx512
                }
                // Wider vectors only join the columns of a matrix, and then have to shuffle across them.
                None if has.matrix && matches!(maths, Some(Maths::Opaque | Maths::Scalar)) => {
                    Isa::Baseline
                }
                None => Isa::Avx2,
            },
        }
    }
}
