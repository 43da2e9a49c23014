//! Chooses the rows of a save, and cuts them into runs.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::body::{Layout, SavedKind};
use super::column::Span;
use super::registry::{Registry, SavedType};
use crate::component::{ComponentType, Place};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Faults};
use crate::storage::{NewArchetype, NewRows, Table};
use crate::world::World;

type Ty = &'static ComponentType;

/// Some rows of a table, by its id.
type Pick = (u32, Vec<Range<usize>>);

/// Which entities a save is of.
pub(super) enum Scope {
    /// These, which exist, are distinct and are not local. Their order in the world does not count.
    Entities(Vec<Entity>),
    World,
    /// As `World`, and no archetype may be lost, even if it has no entity now.
    Game,
}

/// Who has what.
#[derive(Default)]
pub(super) struct Rows {
    /// By name.
    pub(super) types: Vec<&'static SavedType>,
    /// For each of those, where its values are.
    pub(super) spans: Vec<Vec<Span>>,
    /// It has no `order` yet.
    pub(super) layout: Layout,
    /// For each run: the place in the archetype of each type that some have disabled, and their places in the run.
    pub(super) disabled: Vec<Vec<(u32, Vec<u32>)>>,
    /// Those of the rows.
    pub(super) ids: Arc<Vec<Entity>>,
    pub(super) left_out: Vec<Ty>,
}

impl Rows {
    /// No job is running.
    pub(super) fn choose(
        world: &World,
        registry: &Registry,
        scope: Scope,
        faults: &mut Faults,
    ) -> Self {
        let storage = world.core.storage();
        let is_left_out = |ty: Ty| world.left_out.of_saves.contains(&ty.id());
        let place = |ty: Ty| registry.place(ty).filter(|_| !is_left_out(ty));
        let types_of =
            |archetype: u32| storage.archetypes()[archetype as usize].types.iter().copied();

        let (is_whole, is_game) =
            (!matches!(scope, Scope::Entities(_)), matches!(scope, Scope::Game));
        let mut picks = match scope {
            Scope::Entities(entities) => group(world, entities),
            _ => storage
                .tables_in_order()
                .filter(|it| !it.1.flags.local)
                .map(|(id, it)| (id, std::iter::once(0..it.len()).collect()))
                .collect(),
        };
        let all = (0..)
            .zip(storage.archetypes())
            .filter(|(_, it)| is_whole && !it.flags.local)
            .map(|it| it.0);
        let occupied = Vec::from_iter(picks.iter().map(|pick| storage.table(pick.0).archetype));

        let is_unsaved = |&ty: &Ty| place(ty).is_none() && !ty.options.no_save;
        let checked = occupied.iter().copied().chain(all.clone().filter(|_| is_game));
        let mut missed = Vec::from_iter(checked.flat_map(types_of).filter(is_unsaved));
        missed.sort_by_key(|ty| ((ty.label.path)(), ty.id()));
        missed.dedup();
        missed.iter().filter(|ty| !is_left_out(ty)).for_each(|ty| faults.push(unmarked(ty)));

        // A despawned entity exists only through its cleanup components.
        let is_kept = |&archetype: &u32| {
            let is_living = !storage.archetypes()[archetype as usize].flags.awaits_cleanup;
            let mut types = types_of(archetype);
            (is_living || types.clone().any(|ty| ty.options.cleanup && place(ty).is_some()))
                && types.all(|ty| !is_unsaved(&ty) || is_left_out(ty))
        };
        picks.retain(|pick| is_kept(&storage.table(pick.0).archetype));
        let archetypes = Vec::from_iter(all.chain(occupied).filter(is_kept));

        let mut places =
            Vec::from_iter(archetypes.iter().flat_map(|&it| types_of(it)).filter_map(place));
        places.sort_unstable();
        places.dedup();
        let mut rows =
            Self { left_out: missed, spans: vec![Vec::new(); places.len()], ..Self::default() };
        rows.types = places.iter().map(|&place| registry.types[place]).collect();

        let (mut by_types, mut by_id) = (FxHashMap::default(), FxHashMap::default());
        for id in archetypes {
            let types =
                types_of(id).filter_map(|ty| Some(places.binary_search(&place(ty)?).ok()? as u32));
            let mut archetype = NewArchetype {
                types: types.collect(),
                is_despawned: storage.archetypes()[id as usize].flags.awaits_cleanup,
            };
            archetype.types.sort_unstable();
            let new = by_types.len();
            by_id.insert(id, *by_types.entry(archetype.clone()).or_insert(new));
            rows.layout.archetypes.extend((by_types.len() > new).then_some(archetype));
        }
        let mut counts = Counts { values: vec![0; places.len()], shared: FxHashMap::default() };
        rows.ids = Arc::new(Vec::with_capacity(
            picks.iter().flat_map(|pick| &pick.1).map(Range::len).sum(),
        ));
        for (id, ranges) in picks {
            let table = storage.table(id);
            let archetype = by_id[&table.archetype];
            let types = &rows.layout.archetypes[archetype].types;
            if types.iter().any(|&ty| rows.types[ty as usize].kind() == SavedKind::Chunk) {
                let pieces = ranges.into_iter().flat_map(|it| {
                    table.chunks_of(it.clone()).map(move |chunk| overlap(&it, table.rows_of(chunk)))
                });
                for ranges in Vec::from_iter(pieces)
                    .chunk_by(|a, b| a.start >> table.shift == b.start >> table.shift)
                {
                    rows.add_run((id, table), archetype, ranges, &mut counts);
                }
            } else {
                rows.add_run((id, table), archetype, &ranges, &mut counts);
            }
        }
        rows
    }

    fn add_run(
        &mut self,
        (id, table): (u32, &Table),
        archetype: usize,
        ranges: &[Range<usize>],
        counts: &mut Counts,
    ) {
        let (start, first_row) = (self.ids.len(), ranges[0].start);
        let ids = Arc::make_mut(&mut self.ids);
        ranges.iter().for_each(|rows| ids.extend_from_slice(&table.entities()[rows.clone()]));
        let (mut run, mut disabled) = (
            NewRows { archetype, rows: start..self.ids.len(), firsts: Default::default() },
            Vec::new(),
        );
        for (&ty, place) in self.layout.archetypes[archetype].types.iter().zip(0..) {
            let (spans, count) = (&mut self.spans[ty as usize], &mut counts.values[ty as usize]);
            let column =
                table.column(self.types[ty as usize].ty.id()).expect("it is of the archetype");
            // Equal shared values have one address.
            let first = match column.ty.place {
                Place::Table => *counts.shared.entry((ty, column.data().addr())).or_insert(*count),
                _ => *count,
            };
            if column.ty.place == Place::Row {
                spans.extend(ranges.iter().map(|rows| (id, rows.clone())));
                *count += run.rows.len() as u32;
            } else if first == *count {
                spans.push((id, first_row..first_row + 1));
                *count += 1;
            }
            run.firsts.push(first);
            if column.ty.options.enableable {
                let rows = ranges.iter().cloned().flatten().zip(0..);
                let offsets =
                    Vec::from_iter(rows.filter(|&(row, _)| !column.bits.get(row)).map(|it| it.1));
                disabled.extend((!offsets.is_empty()).then_some((place, offsets)));
            }
        }
        self.layout.runs.push(run);
        self.disabled.push(disabled);
    }
}

struct Counts {
    /// For each type.
    values: Vec<u32>,
    /// The index of each shared value, by its type and address.
    shared: FxHashMap<(u32, usize), u32>,
}

fn overlap(a: &Range<usize>, b: Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Tables go by their first entities, and rows by index. Those with chunk components keep their order, which makes the same
/// chunks again.
fn group(world: &World, mut entities: Vec<Entity>) -> Vec<Pick> {
    let (storage, mut places) = (world.core.storage(), FxHashMap::default());
    let mut tables = Vec::<(u32, Vec<usize>)>::new();
    entities.sort_unstable_by_key(|entity| entity.index());
    for at in entities.into_iter().filter_map(|entity| storage.slots().locate(entity)) {
        let place = *places.entry(at.table).or_insert(tables.len());
        tables.extend((place == tables.len()).then_some((at.table, Vec::new())));
        tables[place].1.push(at.row as usize);
    }
    let pick = |(id, mut rows): (u32, Vec<usize>)| {
        if storage.table(id).flags.chunk_values {
            rows.sort_unstable();
        }
        (id, rows.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect())
    };
    tables.into_iter().map(pick).collect()
}

pub(super) fn unmarked(ty: &ComponentType) -> Error {
    let declared = ty.options.ident;
    let to_save = if declared == "DespawnOnExit" {
        "to save it, give its type of states `#[states(save = \"stable.name\")]`".to_owned()
    } else if ty.managed {
        "a managed value cannot be saved, so save what it is made from in another component"
            .to_owned()
    } else if ty.options.key == 0 {
        "to save a generic component, wrap it in one of your own that has `save`".to_owned()
    } else {
        format!("to save it, give `{declared}` `#[component(save = \"stable.name\")]`")
    };
    let message = format!(
        "cannot save `{ty}`: it has neither `save` nor `no_save`\n\
         help: {to_save}\n\
         help: to leave it out, so that a loaded game lacks it, give `{declared}` `#[component(no_save)]`; if another crate declares it, \
         switch on that crate's feature for saves, or call `leave_out_of_saves::<{ty}>()`"
    );
    Error::new(ErrorKind::NotSaveable, message)
}
