//! Writes a set of entities as a save, in an order that does not depend on where their rows are.

use rustc_hash::FxHashMap;

use super::body::{Heading, Roster, SavedKind};
use super::decode::{Decoded, DecodedSection, Unknown};
use super::ids::Numbering;
use super::registry::{Registry, SavedType};
use super::states::write_states;
use super::{Save, codec, envelope};
use crate::component::ComponentType;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Faults};
use crate::storage::{Column, Table};
use crate::world::World;

/// `entities` exist and are distinct, and no job is running.
pub(super) fn encode(
    world: &World,
    mut entities: Vec<Entity>,
    with_states: bool,
) -> Result<Save, Error> {
    let registry = Registry::get()?;
    entities.sort_unstable_by_key(|entity| entity.index());
    let Census { entities, owners, left_out } = Census::take(world, registry, entities)?;
    let ids = Numbering::new(entities);

    let mut bytes = envelope::begin();
    let living = ids.entities.iter().map(|&entity| world.is_living(entity)).collect();
    codec::write(&mut bytes, &Roster { living }).expect("a roster can be written");
    for (saved, owners) in registry.types.iter().zip(owners) {
        if !owners.is_empty() {
            let heading = heading(world, saved, owners, &ids);
            ids.apply(|| write_section(world, saved, &heading, &ids, &mut bytes))?;
        }
    }
    let has_resources = with_states && ids.apply(|| write_states(world, registry, &mut bytes))?;
    envelope::seal(&mut bytes, has_resources);

    let decoded = Decoded::new(&bytes, Unknown::Refuse, |_| Ok(ids.clone())).map_err(|error| {
        Error::new(ErrorKind::NotSaveable, format!("the save would not load: {error}"))
    })?;
    for DecodedSection { saved, section, values } in decoded.sections {
        let checked = ids.apply(|| values.check_round_trip(world, &section, &ids));
        checked.map_err(|(entity, cause)| refusal(saved, entity, cause))?;
    }
    Ok(Save { bytes, entities: ids.entities.clone(), left_out })
}

/// Who has what.
struct Census {
    entities: Vec<Entity>,
    /// For each type of the registry, the numbers of the entities that have it.
    owners: Vec<Vec<u32>>,
    left_out: Vec<&'static ComponentType>,
}

impl Census {
    fn take(world: &World, registry: &Registry, mut entities: Vec<Entity>) -> Result<Self, Error> {
        let (mut owners, mut missed) = (vec![Vec::new(); registry.types.len()], Vec::new());
        let (mut by_archetype, mut count) = (FxHashMap::default(), 0);
        let is_left_out = |ty: &ComponentType| world.left_out.of_saves.contains(&ty.id());
        let place = |ty: &ComponentType| registry.place(ty).filter(|_| !is_left_out(ty));
        entities.retain(|&entity| {
            let (table, _) = row_of(world, entity);
            let places: &Vec<_> = by_archetype.entry(table.archetype).or_insert_with(|| {
                let types = || table.columns.iter().map(|column| column.ty);
                missed.extend(types().filter(|ty| place(ty).is_none() && !ty.options.no_save));
                types().filter_map(place).collect()
            });
            // A despawned entity exists only through its cleanup components.
            let is_cleanup = |&place: &usize| registry.types[place].ty.options.cleanup;
            let is_kept = world.is_living(entity) || places.iter().any(is_cleanup);
            if is_kept {
                count += 1;
                places.iter().for_each(|&place| owners[place].push(count));
            }
            is_kept
        });
        missed.sort_by_key(|ty| ((ty.label.path)(), ty.id()));
        missed.dedup();
        let mut faults = Faults::default();
        missed.iter().filter(|ty| !is_left_out(ty)).for_each(|ty| faults.push(unmarked(ty)));
        faults.take().map(|()| Self { entities, owners, left_out: missed })
    }
}

fn unmarked(ty: &ComponentType) -> Error {
    let declared = ty.options.ident;
    let to_save = if ty.managed {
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
         help: to leave it out, give `{declared}` `#[component(no_save)]`; if another crate declares it, \
         switch on that crate's feature for saves, or call `leave_out_of_saves::<{ty}>()`"
    );
    Error::new(ErrorKind::NotSaveable, message)
}

fn refusal(saved: &SavedType, entity: Entity, cause: &str) -> Error {
    Error::new(ErrorKind::NotSaveable, format!("cannot save `{}` of {entity}: {cause}", saved.ty))
}

fn row_of(world: &World, entity: Entity) -> (&Table, usize) {
    world.core.storage().row_of(entity).expect("only entities that exist are saved")
}

fn heading(
    world: &World,
    saved: &SavedType,
    mut entities: Vec<u32>,
    ids: &Numbering,
) -> Heading<'static> {
    let kind = saved.kind();
    let locate = |number| {
        let (table, row) = row_of(world, ids.entity(number));
        (table, table.column(saved.ty.id()).expect("it is listed as an owner"), row)
    };
    let mut disabled = Vec::new();
    if saved.ty.options.enableable {
        disabled.extend(entities.iter().filter(|&&number| {
            let (_, column, row) = locate(number);
            !column.bits.get(row)
        }));
    }
    let runs = match kind {
        SavedKind::Plain | SavedKind::Buffer | SavedKind::Resource => Vec::new(),
        // Equal shared values have one address.
        SavedKind::Shared => sort_into_runs(&mut entities, |number| Seat {
            group: Column::data(locate(number).1).addr(),
            run: 0,
            row: 0,
        }),
        // Loading appends the rows in this order, which makes the same chunks again.
        SavedKind::Chunk => sort_into_runs(&mut entities, |number| {
            let (table, _, row) = locate(number);
            Seat { group: std::ptr::from_ref(table).addr(), run: row >> table.shift, row }
        }),
    };
    Heading { name: saved.name, version: saved.version, kind, entities, runs, disabled }
}

/// Where an entity goes in a section with runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Seat {
    /// Only tells groups apart. They are ordered by their first entities.
    group: usize,
    run: usize,
    row: usize,
}

/// Returns the length of each run.
fn sort_into_runs(entities: &mut Vec<u32>, seat: impl Fn(u32) -> Seat) -> Vec<u32> {
    let mut firsts = FxHashMap::default();
    let ranked = |number| {
        let seat = seat(number);
        (Seat { group: *firsts.entry(seat.group).or_insert(number as usize), ..seat }, number)
    };
    let mut seated: Vec<_> = entities.drain(..).map(ranked).collect();
    seated.sort_unstable();
    entities.extend(seated.iter().map(|&(_, number)| number));
    let runs = seated.chunk_by(|(a, _), (b, _)| (a.group, a.run) == (b.group, b.run));
    runs.map(|run| run.len() as u32).collect()
}

fn write_section(
    world: &World,
    saved: &SavedType,
    heading: &Heading<'_>,
    ids: &Numbering,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    codec::write(out, heading).expect("a heading can be written");
    codec::begin_array(out, heading.owners().count());
    heading.owners().map(|owners| ids.entity(owners[0])).try_for_each(|entity| {
        (saved.codec.write)(world, entity, out).map_err(|cause| refusal(saved, entity, &cause))
    })
}
