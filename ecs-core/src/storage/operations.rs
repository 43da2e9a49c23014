//! The one way to change the structure of a storage, but for the restore of a snapshot in `mirror`.
//!
//! Each change is a value that `Storage::apply` takes, and nothing else that adds, moves or frees a row
//! can be named outside this folder. What has to happen at every change therefore goes there.

use std::marker::PhantomData;
use std::ops::Range;

use super::archetype::Change;
use super::copy::Originals;
use super::rows::{Placed, RowTarget, Rows};
use super::spawn::Ids;
use super::{Spread, Storage};
use crate::component::{Bundle, BundleTypes};
use crate::entity::Entity;
use crate::error::Error;
use crate::util::block::prefetch;

/// How far down a list of entities the rows are fetched before they are needed.
const AHEAD: usize = 2;

/// A structural change. It does all that can fail before the first row changes, and holds back the
/// panics of destructors.
pub(crate) trait Operation {
    type Output;

    /// Only `Storage::apply` can make the last argument.
    fn run(self, storage: &mut Storage, version: Applying) -> Self::Output;
}

/// The version that a change is stamped with.
pub(crate) struct Applying(u64);

impl Storage {
    /// Makes a change, and then resumes the panic of a destructor that ran in it.
    #[inline(always)]
    pub(crate) fn apply<O: Operation>(&mut self, operation: O, version: u64) -> O::Output {
        let output = operation.run(self, Applying(version));
        self.conclude();
        output
    }

    /// Visits the rows of `target` in the largest pieces that it has them in.
    #[inline(always)]
    fn for_rows(
        &mut self,
        target: RowTarget<'_>,
        row: impl Fn(&mut Self, Placed) -> Result<(), Error>,
        runs: impl Fn(&mut Self, u32, &[Range<usize>]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match target {
            RowTarget::One(placed) => row(self, placed),
            RowTarget::Each(entities) => {
                entities.iter().enumerate().try_for_each(|(index, &entity)| {
                    self.prefetch_ahead(&entities[index..]);
                    self.slots.locate(entity).map_or(Ok(()), |at| row(self, (entity, at)))
                })
            }
            RowTarget::Tables(rows) => {
                rows.iter().try_for_each(|(table, within)| runs(self, table, within))
            }
        }
    }

    #[inline(always)]
    fn prefetch_ahead(&self, coming: &[Entity]) {
        if let Some(&later) = coming.get(2 * AHEAD) {
            prefetch(self.slots.address(later));
        }
        if let Some((table, row)) = coming.get(AHEAD).and_then(|&next| self.row_of(next)) {
            table.prefetch_row(row);
            table.prefetch_records(row);
        }
    }
}

/// Creates one entity.
pub(crate) struct Spawn<B>(pub(crate) B);

impl<B: Bundle> Operation for Spawn<B> {
    type Output = Result<Entity, Error>;

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.spawn(self.0, version)
    }
}

/// Creates an entity for each bundle. If the iterator panics, those before that are spawned.
pub(crate) struct SpawnBatch<'a, I>(pub(crate) I, pub(crate) Ids<'a>);

impl<I: Iterator<Item: Bundle>> Operation for SpawnBatch<'_, I> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.spawn_batch(self.0, self.1, version)
    }
}

/// As `SpawnBatch` with reserved ids, for inert bundles that any thread can take out of their `sources`.
pub(crate) struct SpawnSpread<'a, S, F> {
    pub(crate) sources: &'a mut [S],
    pub(crate) open: F,
    pub(crate) ids: &'a [Entity],
    pub(crate) spread: Option<Spread<'a>>,
}

impl<S: Send, B: Bundle, F: Fn(&mut S) -> B + Sync> Operation for SpawnSpread<'_, S, F> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.spawn_spread((self.sources, self.open), self.ids, self.spread, version)
    }
}

/// Makes `count` copies of the originals, and appends the new ids to `ids`, set by set. The copies of the
/// first original take the ids in `reserved`, if it is not empty.
pub(crate) struct CopyEntities<'a> {
    pub(crate) originals: Originals<'a>,
    pub(crate) count: usize,
    pub(crate) reserved: &'a [Entity],
    pub(crate) ids: &'a mut Vec<Entity>,
}

impl Operation for CopyEntities<'_> {
    type Output = Result<(), Error>;

    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.copy(self.originals, self.count, self.reserved, self.ids, version)
    }
}

/// Gives reserved ids their rows.
#[cfg(feature = "serde")]
pub(crate) struct Load<'a>(pub(crate) super::NewEntities<'a>);

#[cfg(feature = "serde")]
impl Operation for Load<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) {
        storage.load(self.0, version);
    }
}

/// Adds components to one entity, and overwrites those that it has.
pub(crate) struct Insert<B>(pub(crate) Placed, pub(crate) B);

impl<B: Bundle> Operation for Insert<B> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.insert(self.0, self.1, version)
    }
}

/// As `Insert`, with a clone for each row.
pub(crate) struct InsertClones<'a, B>(pub(crate) &'a Rows, pub(crate) B);

impl<B: Bundle + Clone> Operation for InsertClones<'_, B> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.insert_rows(self.0, self.1, version)
    }
}

/// Removes those components of `B` that the rows have.
pub(crate) struct Remove<'a, B>(pub(crate) RowTarget<'a>, pub(crate) PhantomData<B>);

impl<B: Bundle> Operation for Remove<'_, B> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        if let RowTarget::Tables(rows) = self.0 {
            storage.check_change::<B>(rows, Change::Remove)?;
        }
        storage.for_rows(
            self.0,
            #[inline(always)]
            |storage, placed| {
                let edge = storage.bundle_edge::<B>(placed.1.table, Change::Remove)?;
                storage.strip_row(placed, edge, &[], version);
                Ok(())
            },
            |storage, table, runs| {
                let edge = storage.bundle_edge::<B>(table, Change::Remove)?;
                storage.strip_runs(table, runs, edge, version);
                Ok(())
            },
        )
    }
}

/// Moves one row along an edge that takes no values but those of required components.
pub(crate) struct Follow(pub(crate) Placed, pub(crate) Change, pub(crate) BundleTypes);

impl Operation for Follow {
    type Output = ();

    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        let Self(placed, change, parts) = self;
        assert!(!matches!(change, Change::Insert(_)));
        let edge =
            storage.archetypes.follow(storage.table(placed.1.table).archetype, change, &parts);
        match edge.expect("the change has been checked") {
            edge if storage.archetypes.edge(edge).required.is_empty() => {
                storage.strip_row(placed, edge, &[], version)
            }
            edge => storage.complete_row(placed, edge, version),
        }
    }
}

/// Removes some types from an entity and gives it values, one for each type at most, in one move. It adds nothing
/// that is required.
pub(crate) struct Rewrite<'a>(
    pub(crate) Entity,
    pub(crate) &'a [&'static crate::component::ComponentType],
    pub(crate) Vec<super::Loose>,
);

impl Operation for Rewrite<'_> {
    type Output = ();

    fn run(self, storage: &mut Storage, Applying(version): Applying) {
        storage.rewrite(self.0, self.1, self.2, version);
    }
}

/// Frees the rows, or strips them down to their cleanup components.
pub(crate) struct Despawn<'a>(pub(crate) RowTarget<'a>);

impl Operation for Despawn<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        _ = storage.for_rows(
            self.0,
            #[inline(always)]
            |storage, placed| {
                storage.despawn_row(placed, version);
                Ok(())
            },
            |storage, table, runs| {
                storage.despawn_runs(table, runs, version);
                Ok(())
            },
        );
    }
}

/// Makes the changes that have been planned. With a way to reach other threads, it shares large ones out.
pub(crate) struct CarryOut<'a>(pub(crate) Option<Spread<'a>>);

impl Operation for CarryOut<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.carry_out(self.0, version);
    }
}

/// Despawns every entity. With `true`, those with cleanup components keep the ones that are not derived.
pub(crate) struct Clear(pub(crate) bool);

impl Operation for Clear {
    type Output = ();

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.clear(self.0, version);
    }
}

/// Frees entities whatever they have, for a change that a panic has cut short.
pub(crate) struct Abandon<'a>(pub(crate) &'a [Entity]);

impl Operation for Abandon<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.abandon(self.0, version);
    }
}

/// Makes a despawned entity live again, and returns it. If its slot has gone to another, a new one stands in.
pub(crate) struct Revive(pub(crate) Entity);

impl Operation for Revive {
    type Output = Entity;

    #[inline(always)]
    fn run(self, storage: &mut Storage, Applying(version): Applying) -> Self::Output {
        storage.revive(self.0, version)
    }
}
