//! Clones sets of entities, within a world or from another, and points the copies at each other.
//!
//! All clones are written past the ends of their tables before any becomes a row, so a refusal or
//! a panic in `Clone` leaves the world as it was. A panic while their ids are rewritten frees the
//! copies again. The copies of one set stay together in each table.

use std::panic::{self, AssertUnwindSafe};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Storage;
use super::archetype::Change;
use super::column::Column;
use super::shared::SharedValues;
use crate::component::{BundleTypes, ComponentType, LocalEntity, Place};
use crate::entity::{Entity, Location};
use crate::error::{Error, ErrorKind};

/// The entities to copy.
#[derive(Clone, Copy)]
pub(crate) struct Originals<'a> {
    /// Live and distinct, and none despawned.
    pub(crate) entities: &'a [Entity],
    /// The storage they are in, if not the one that receives the copies. No job may be writing
    /// there. Such copies keep `Prefab`, and ids of other entities in them become null.
    pub(crate) elsewhere: Option<&'a Storage>,
    /// Types that the copies do not get.
    pub(crate) skipped: &'a [&'static ComponentType],
    /// Whether the copies are local, whatever the originals are.
    pub(crate) is_local: bool,
}

/// One original, and where its copies go.
#[derive(Clone, Copy)]
struct Member {
    from: Location,
    /// An index into the targets.
    target: usize,
    /// Its place among the members of that target.
    rank: usize,
}

/// A table that receives copies.
struct Target {
    table: u32,
    members: usize,
    first_row: usize,
}

type Few<T> = SmallVec<[T; 4]>;

/// Finds an original's place in the list.
enum Positions<'a> {
    Few(&'a [Entity]),
    Many(FxHashMap<Entity, usize>),
}

impl<'a> Positions<'a> {
    fn new(entities: &'a [Entity]) -> Self {
        if entities.len() <= 32 {
            Self::Few(entities)
        } else {
            Self::Many(entities.iter().copied().zip(0..).collect())
        }
    }

    #[inline]
    fn of(&self, entity: Entity) -> Option<usize> {
        match self {
            Self::Few(entities) => entities.iter().position(|&other| other == entity),
            Self::Many(positions) => positions.get(&entity).copied(),
        }
    }
}

/// Finds a target by a table's id. It allocates only for many.
#[derive(Default)]
struct TargetIndex {
    first: Few<(u32, usize)>,
    rest: FxHashMap<u32, usize>,
}

impl TargetIndex {
    #[inline]
    fn get(&self, table: u32) -> Option<usize> {
        let found = self.first.iter().find(|&&(other, _)| other == table);
        found.map(|&(_, target)| target).or_else(|| self.rest.get(&table).copied())
    }

    fn add(&mut self, table: u32, target: usize) -> usize {
        if self.first.len() < self.first.inline_size() {
            self.first.push((table, target));
        } else {
            self.rest.insert(table, target);
        }
        target
    }
}

/// Clones that are no rows yet. Dropping this drops them, and any panic that was held back.
struct Draft<'a> {
    storage: &'a mut Storage,
    members: Few<Member>,
    targets: Few<Target>,
    count: usize,
    /// How many members are wholly cloned, and how many columns of the next.
    done: (usize, usize),
}

impl Storage {
    /// As `CopyEntities`.
    pub(super) fn copy(
        &mut self,
        originals: Originals<'_>,
        count: usize,
        reserved: &[Entity],
        ids: &mut Vec<Entity>,
        version: u64,
    ) -> Result<(), Error> {
        let size = originals.entities.len();
        self.check_cloneable(originals)?;
        if count == 0 || size == 0 {
            return Ok(());
        }
        assert!(reserved.is_empty() || reserved.len() == 1 && count == 1);
        assert!(
            reserved.iter().all(|&id| self.slots.is_reserved(id)),
            "{}",
            super::spawn::REPLACED
        );
        if originals.is_local { self.slots.local_pool() } else { &mut self.slots }
            .make_room(count.saturating_mul(size) - reserved.len());
        let mut draft =
            Draft { storage: self, members: Few::new(), targets: Few::new(), count, done: (0, 0) };
        draft.plan(originals);
        draft.clone_values(originals.elsewhere);
        let (members, targets) =
            (std::mem::take(&mut draft.members), std::mem::take(&mut draft.targets));

        let (storage, start) = (&mut *draft.storage, ids.len());
        if reserved.is_empty() {
            storage.slots.reserve_in(originals.is_local, count * size, ids);
        }
        for &root in reserved {
            ids.push(root);
            storage.slots.reserve_in(originals.is_local, size - 1, ids);
        }
        let ids = &ids[start..];
        storage.commit_copies(&members, &targets, ids, version);
        storage.copy_bits(originals.elsewhere, &members, &targets, count);
        let remap = || storage.remap(originals, &members, &targets, ids, version);
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(remap)) {
            storage.abandon(ids, version);
            panic::resume_unwind(payload);
        }
        // Dropping it is for a panic, and would discard the one that is held back. It owns nothing now.
        std::mem::forget(draft);
        Ok(())
    }

    fn check_cloneable(&self, originals: Originals<'_>) -> Result<(), Error> {
        let source = originals.elsewhere.unwrap_or(self);
        let needs_clone = |ty: &ComponentType| match ty.place {
            Place::Row => !ty.lanes,
            Place::Chunk | Place::Local => false,
            Place::Table => originals.elsewhere.is_some() || ty.has_ids(),
        };
        for &entity in originals.entities {
            let (table, _) = source.row_of(entity).expect("originals are alive");
            let mut types = table.columns.iter().map(|column| column.ty);
            (types.clone().filter(|ty| !ty.options.cleanup && ty.place != Place::Chunk))
                .try_for_each(ComponentType::check_ids)
                .map_err(|error| error.within(&format_args!("cannot copy {entity}")))?;
            if let Some(ty) =
                types.find(|ty| ty.clone.is_none() && !ty.options.cleanup && needs_clone(ty))
            {
                let message = format!(
                    "cannot copy {entity}: its `{ty}` is not `Clone`\n\
                     help: derive `Clone` for it; a generic component also needs `#[component(clone)]`"
                );
                return Err(Error::new(ErrorKind::NotCloneable, message));
            }
        }
        Ok(())
    }

    fn commit_copies(
        &mut self,
        members: &[Member],
        targets: &[Target],
        ids: &[Entity],
        version: u64,
    ) {
        let mut by_target: Few<Few<usize>> = targets.iter().map(|_| Few::new()).collect();
        members.iter().enumerate().for_each(|(i, member)| by_target[member.target].push(i));
        let mut rows = SmallVec::<[Entity; 256]>::new();
        for (target, places) in targets.iter().zip(&by_target) {
            for sets in ids.chunks(members.len() * (256 / places.len()).max(1)) {
                rows.clear();
                for set in sets.chunks_exact(members.len()) {
                    places.iter().for_each(|&place| rows.push(set[place]));
                }
                // SAFETY: The draft cloned every column of these rows, in this order.
                unsafe { self.commit(target.table, &rows, version) };
            }
        }
    }

    fn copy_bits(
        &self,
        elsewhere: Option<&Self>,
        members: &[Member],
        targets: &[Target],
        count: usize,
    ) {
        for member in members {
            let target = &targets[member.target];
            let original = elsewhere.unwrap_or(self).table(member.from.table);
            for column in self
                .table(target.table)
                .columns
                .iter()
                .filter(|column| column.ty.options.enableable)
            {
                if !same_column(&original.columns, column).bits.get(member.from.row as usize) {
                    (0..count).for_each(|set| column.bits.set(target.row(member, set), false));
                }
            }
        }
    }

    /// Runs the users' `MapEntities` on rows that are already whole.
    fn remap(
        &mut self,
        originals: Originals<'_>,
        members: &[Member],
        targets: &[Target],
        ids: &[Entity],
        version: u64,
    ) {
        let positions = Positions::new(originals.entities);
        let within = |set: &[Entity], entity| match positions.of(entity) {
            Some(place) => set[place],
            None if originals.elsewhere.is_some() => Entity::NULL,
            None => entity,
        };
        let sets = || ids.chunks_exact(members.len());
        let mut with_shared_ids = Few::new();
        for (place, member) in members.iter().enumerate() {
            let target = &targets[member.target];
            for column in &self.table(target.table).columns {
                match (column.ty.map_entities.filter(|_| column.ty.has_ids()), column.ty.place) {
                    (Some(map_entities), Place::Row) => sets().enumerate().for_each(|(i, set)| {
                        // SAFETY: The row holds a value, and `&mut self` rules out other users.
                        unsafe {
                            column.with_value_mut(target.row(member, i), |value| {
                                map_entities(value, &mut |entity| within(set, entity))
                            })
                        };
                    }),
                    (Some(_), Place::Table) => {
                        with_shared_ids.push((place, column.shared().expect("shared").clone()))
                    }
                    _ => {}
                }
            }
        }
        // A shared value that names a member differs from copy to copy, so each moves on its own.
        for (place, value) in with_shared_ids {
            let copy = value.ty.shared.as_ref().expect("shared").copy;
            for set in sets() {
                let mapped = copy(value.get(), &mut |entity| within(set, entity))
                    .expect("checked to be `Clone`");
                let mapped = self.tables.shared.intern(value.ty, mapped);
                let location = self.slots.locate(set[place]).expect("just made");
                let edge = self
                    .archetypes
                    .follow_plain(self.table(location.table).archetype, Change::Stay);
                self.strip_row((set[place], location), edge, &[mapped], version);
            }
        }
    }
}

fn same_column<'a>(columns: &'a [Column], like: &Column) -> &'a Column {
    columns
        .iter()
        .find(|column| column.ty == like.ty)
        .expect("a copy has no type that its original lacks")
}

impl Target {
    fn row(&self, member: &Member, set: usize) -> usize {
        self.first_row + set * self.members + member.rank
    }
}

impl Draft<'_> {
    /// Finds each member's table, and makes room there.
    fn plan(&mut self, originals: Originals<'_>) {
        let (mut by_source, mut by_table) = (TargetIndex::default(), TargetIndex::default());
        for &entity in originals.entities {
            let from = originals
                .elsewhere
                .unwrap_or(self.storage)
                .slots
                .locate(entity)
                .expect("originals are alive");
            let target = by_source.get(from.table).unwrap_or_else(|| {
                let table = self.table_for(from.table, originals);
                let target = by_table.get(table).unwrap_or_else(|| {
                    let first_row = self.storage.table(table).len();
                    self.targets.push(Target { table, members: 0, first_row });
                    by_table.add(table, self.targets.len() - 1)
                });
                by_source.add(from.table, target)
            });
            self.members.push(Member { from, target, rank: self.targets[target].members });
            self.targets[target].members += 1;
        }
        // Reserving first keeps an empty target's memory from going to the next one.
        let Storage { archetypes, tables, .. } = &mut *self.storage;
        for target in &self.targets {
            tables.reserve(target.table, target.members * self.count);
            tables.make_room(target.table, target.members * self.count, archetypes);
        }
    }

    fn table_for(
        &mut self,
        from: u32,
        Originals { elsewhere, skipped, is_local, .. }: Originals<'_>,
    ) -> u32 {
        let Storage { archetypes, tables, .. } = &mut *self.storage;
        match elsewhere {
            None => {
                let edge = archetypes.follow_plain(
                    tables.list[from as usize].archetype,
                    Change::Instantiate { is_local },
                );
                let to = skipped.iter().fold(archetypes.edge(edge).to, |to, &ty| {
                    let edge = archetypes.follow(to, Change::Strip(ty.id()), &BundleTypes::One(ty));
                    archetypes.edge(edge.expect("it is never refused")).to
                });
                tables.find(archetypes, to, &[], Some(from))
            }
            Some(source) => {
                assert!(!is_local, "a copy from another world is never local");
                let columns = || {
                    source.table(from).columns.iter().filter(|column| {
                        !column.ty.options.cleanup
                            && !skipped.contains(&column.ty)
                            && column.ty != ComponentType::of::<LocalEntity>()
                    })
                };
                let shared: SharedValues = columns()
                    .filter_map(|column| {
                        let copy = (column.ty.shared.as_ref()?.copy)(
                            column.shared()?.get(),
                            &mut |entity| entity,
                        );
                        Some(tables.shared.intern(column.ty, copy.expect("checked to be `Clone`")))
                    })
                    .collect();
                let archetype = archetypes.intern(columns().map(|column| column.ty).collect());
                tables.find(archetypes, archetype, &shared, None)
            }
        }
    }

    fn clone_values(&mut self, elsewhere: Option<&Storage>) {
        for member in &self.members {
            let target = &self.targets[member.target];
            let original = elsewhere.unwrap_or(self.storage).table(member.from.table);
            for column in &self.storage.table(target.table).columns {
                if column.ty.lanes {
                    let source = same_column(&original.columns, column);
                    for row in (0..self.count).map(|set| target.row(member, set)) {
                        // SAFETY: The type is `Copy`, and nobody writes the original. `plan` made room for the row.
                        unsafe { column.copy_lanes(row, source, member.from.row as usize, 1) };
                    }
                } else if column.ty.place == Place::Row
                    && column.ty != ComponentType::of::<LocalEntity>()
                {
                    let clone = column.ty.clone.expect("checked to be `Clone`");
                    let from = same_column(&original.columns, column).row(member.from.row as usize);
                    // SAFETY: The original holds a value of the column's type that nobody writes.
                    // `plan` made room for these rows, and gave them to no other member.
                    unsafe {
                        clone(
                            (from, 0),
                            (column.row(target.row(member, 0)), target.members),
                            self.count,
                        )
                    };
                }
                self.done.1 += 1;
            }
            self.done = (self.done.0 + 1, 0);
        }
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        let tables = &mut self.storage.tables;
        for (index, member) in self.members.iter().enumerate().take(self.done.0 + 1) {
            let target = &self.targets[member.target];
            let columns = &tables.list[target.table as usize].columns;
            for column in if index < self.done.0 { columns } else { &columns[..self.done.1] } {
                for row in (0..self.count).map(|set| target.row(member, set)) {
                    // SAFETY: `done` counts the columns that were cloned, and they are no rows yet.
                    unsafe { column.drop_rows(row..row + 1, &mut tables.panics) };
                }
            }
        }
        for target in &self.targets {
            tables.call_off(target.table, &self.storage.archetypes);
        }
        tables.panics.discard();
    }
}
