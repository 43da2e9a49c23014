//! Structural changes to many entities, gathered one by one and then made together.
//!
//! Planning changes no table: it notes each entity's row and [`Route`](routes::Route), and keeps the values that
//! it gains. Neighbouring changes to one entity become one route, so a spawn with its inserts is placed once.
//! The operation `CarryOut` then makes all the moves, a column at a time.
//!
//! Until then no planned row may move. Rows may be appended, and those of other entities written. The order of
//! rows that results depends on the changes and on where the plans end, and never on the threads.

#[allow(unsafe_code)]
mod carry_out;
mod itinerary;
mod routes;

use std::any::TypeId;
use std::mem::MaybeUninit;

use super::Storage;
use super::archetype::{Change, EMPTY};
use super::typed::Passage;
use super::unpack::Unpacked;
use crate::component::{Bundle, BundleTypes};
use crate::entity::{Entity, Location};
use crate::util::slack::Slack;
use itinerary::Itinerary;
use routes::{Link, Routes, Start};

/// A plan with more bytes of values than this takes no more.
const MAX_VALUES: usize = 16 << 20;

/// The table of an entity that has no row yet.
const NOWHERE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Plan {
    /// Whether `moves` or `frees` has an entry.
    is_open: bool,
    moves: Vec<Move>,
    /// Rows whose ids are freed: a table, and a run within it.
    frees: Vec<(u32, std::ops::Range<u32>)>,
    /// The components that the moves bring, unaligned and back to back. The plan owns them.
    values: Vec<MaybeUninit<u8>>,
    /// A bit for the index of each entity that is in `moves` or `frees`.
    planned: Vec<u64>,
    routes: Routes,
    itinerary: Itinerary,
    slack: Slack,
}

#[derive(Clone, Copy)]
struct Move {
    entity: Entity,
    from: Location,
    route: u32,
    /// Where its values start.
    values: u32,
}

/// Why a change was not planned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unplanned {
    /// It would move no row, so it can be made at once.
    MovesNothing,
    /// The plan has to be carried out first. If it is empty, no plan can hold the change.
    Blocked,
}

impl Plan {
    /// For whatever moves or frees a row by itself.
    #[inline(always)]
    pub(super) fn assert_empty(&self) {
        assert!(!self.is_open, "a row cannot move while there is a plan");
    }

    fn end_of(&self, route: u32) -> u32 {
        self.routes.list[route as usize].to
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.values.len() > MAX_VALUES
    }

    #[inline(always)]
    fn has(&self, entity: Entity) -> bool {
        let index = entity.index() as usize;
        // The index of a placeholder is no slot, and differs from run to run.
        self.planned.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
            && !entity.is_placeholder()
    }

    #[inline(always)]
    fn mark(&mut self, entity: Entity) {
        let index = entity.index() as usize;
        if index / 64 >= self.planned.len() {
            self.planned.resize(index / 64 + 1, 0);
        }
        self.planned[index / 64] |= 1 << (index % 64);
        self.is_open = true;
    }

    #[inline(always)]
    fn add_move(&mut self, entity: Entity, from: Location, route: u32) {
        self.mark(entity);
        self.moves.push(Move { entity, from, route, values: self.values.len() as u32 });
    }

    #[inline(always)]
    fn add_free(&mut self, entity: Entity, at: Location) {
        self.mark(entity);
        match self.frees.last_mut() {
            Some((table, run)) if *table == at.table && run.end == at.row => run.end += 1,
            _ => self.frees.push((at.table, at.row..at.row + 1)),
        }
    }

    /// Empties the lists, and keeps their memory while it is of use.
    fn clear(&mut self) {
        let used = size_of_val(&*self.moves) + size_of_val(&*self.frees) + self.values.len();
        let kept = self.moves.capacity() * size_of::<Move>()
            + self.frees.capacity() * size_of::<(u32, u32, u32)>()
            + self.values.capacity();
        self.is_open = false;
        self.moves.clear();
        self.frees.clear();
        self.values.clear();
        self.routes.forget_if_many();
        if self.slack.is_overdue(used, kept) {
            (self.moves, self.frees, self.values, self.itinerary) = Default::default();
        }
    }
}

impl Storage {
    #[inline(always)]
    pub(crate) fn has_plan(&self) -> bool {
        self.plan.is_open
    }

    /// Whether a change to this entity, or to another with its slot, is waiting.
    #[inline(always)]
    pub(crate) fn is_planned(&self, entity: Entity) -> bool {
        self.plan.has(entity)
    }

    /// Whether `plan_spawn` takes such a bundle now.
    #[inline]
    pub(crate) fn can_plan_spawn<B: Bundle>(&mut self) -> bool {
        self.spawn_route(TypeId::of::<B>(), &B::TYPES).is_some()
    }

    /// Plans to give a reserved id its row.
    #[inline]
    pub(crate) fn plan_spawn<B: Bundle>(&mut self, id: Entity, bundle: B) {
        let route = self.spawn_route(TypeId::of::<B>(), &B::TYPES).expect("it can be planned");
        assert!(self.slots.is_reserved(id) && !self.plan.has(id), "{}", super::spawn::REPLACED);
        self.note_planned(|it| Passage {
            from: None,
            to: Some(it.plan.end_of(route)),
            who: Err(id),
        });
        self.plan.add_move(id, Location { table: NOWHERE, row: 0 }, route);
        Unpacked::whole(bundle).pack(&mut self.plan.values);
    }

    fn spawn_route(&mut self, bundle: TypeId, parts: &BundleTypes) -> Option<u32> {
        let Self { plan, archetypes, .. } = self;
        match plan.routes.follow(Start::Archetype(EMPTY), Change::Insert(bundle), parts, archetypes)
        {
            Link::Route(route) if !plan.is_full() => Some(route),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn plan_insert<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
    ) -> Result<(), (Unplanned, B)> {
        if self.plan.is_full() {
            return Err((Unplanned::Blocked, bundle));
        }
        match self.plan_change(entity, Change::Insert(TypeId::of::<B>()), &B::TYPES) {
            Ok(()) => Unpacked::whole(bundle).pack(&mut self.plan.values),
            Err(reason) => return Err((reason, bundle)),
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn plan_remove<B: Bundle>(&mut self, entity: Entity) -> Result<(), Unplanned> {
        self.plan_change(entity, Change::Remove(TypeId::of::<B>()), &B::TYPES)
    }

    /// After an insert has been planned, the caller adds its values.
    fn plan_change(
        &mut self,
        entity: Entity,
        change: Change,
        parts: &BundleTypes,
    ) -> Result<(), Unplanned> {
        let Self { plan, archetypes, slots, tables, .. } = self;
        if plan.has(entity) {
            let last = plan.moves.last_mut().filter(|last| last.entity == entity);
            let last = last.ok_or(Unplanned::Blocked)?;
            let (before, from) = (last.route, last.from);
            match plan.routes.follow(Start::Route(before), change, parts, archetypes) {
                Link::Route(route) => {
                    last.route = route;
                    let who = if from.table == NOWHERE { Err(entity) } else { Ok(rows_at(from)) };
                    self.note_planned(|it| Passage {
                        from: Some(it.plan.end_of(before)),
                        to: Some(it.plan.end_of(route)),
                        who,
                    });
                }
                Link::Stays => {}
                Link::Frees | Link::Refused => return Err(Unplanned::Blocked),
            }
            return Ok(());
        }
        let at = slots.locate(entity).ok_or(Unplanned::MovesNothing)?;
        let from = tables.list[at.table as usize].archetype;
        match plan.routes.follow(Start::Archetype(from), change, parts, archetypes) {
            Link::Route(route) => {
                self.note_planned(|it| Passage {
                    from: Some(from),
                    to: Some(it.plan.end_of(route)),
                    who: Ok(rows_at(at)),
                });
                self.plan.add_move(entity, at, route);
            }
            Link::Frees => self.plan_free(entity, at),
            Link::Stays => return Err(Unplanned::MovesNothing),
            Link::Refused => return Err(Unplanned::Blocked),
        }
        Ok(())
    }

    #[inline(always)]
    fn plan_free(&mut self, entity: Entity, at: Location) {
        self.note_planned(|it| Passage {
            from: Some(it.table(at.table).archetype),
            to: None,
            who: Ok(rows_at(at)),
        });
        self.plan.add_free(entity, at);
    }

    /// Plans to despawn one entity, whatever its group, and logs it at once.
    #[inline(always)]
    pub(crate) fn plan_despawn(&mut self, entity: Entity, at: Location) -> Result<(), Unplanned> {
        let flags = self.table(at.table).flags;
        if self.plan.has(entity) || flags.chunk_values || flags.ruled || flags.local {
            return Err(Unplanned::Blocked);
        } else if !flags.cleanup {
            self.plan_free(entity, at);
        } else if flags.awaits_cleanup {
            return Ok(());
        } else {
            self.plan_change(entity, Change::Despawn, &BundleTypes::Many(&[]))?;
        }
        self.despawned.note(&[entity]);
        Ok(())
    }

    /// Plans to despawn the entities after the last that is to be freed, for as long as `is_next` says so.
    /// A job names them in that order, and so they need no look at their slots.
    #[inline(always)]
    pub(crate) fn plan_next_despawns(&mut self, mut is_next: impl FnMut(Entity) -> bool) {
        let Plan { frees, planned, .. } = &mut self.plan;
        let Some((table, run)) = frees.last_mut() else { return };
        let (id, table) = (*table, &self.tables.list[*table as usize]);
        if table.flags.cleanup || table.flags.group || table.flags.ruled {
            return;
        }
        let (following, planned) = (&table.entities()[run.end as usize..], planned.as_mut_slice());
        let mut takes = |entity: Entity| {
            let (word, bit) =
                (planned.get_mut(entity.index() as usize / 64), 1 << (entity.index() % 64));
            word.filter(|word| **word & bit == 0 && is_next(entity))
                .map(|word| *word |= bit)
                .is_some()
        };
        let count = following.iter().take_while(|&&entity| takes(entity)).count();
        run.end += count as u32;
        self.despawned.note(&following[..count]);
        let (from, rows) = (Some(table.archetype), run.end as usize - count..run.end as usize);
        self.note_planned(|_| Passage { from, to: None, who: Ok((id, rows)) });
    }
}

fn rows_at(at: Location) -> (u32, std::ops::Range<usize>) {
    (at.table, at.row as usize..at.row as usize + 1)
}
