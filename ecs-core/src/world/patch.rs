//! The difference between two versions of a set of entities, each in a world of its own.
//!
//! Entities are known by their *places* in the list of their version. The ids in an old value are rewritten to those
//! of the new version before the two are compared, so a reference differs only if it leads to another entity.
//! `rules::patch` applies the result.

use std::fmt;
use std::hash::Hasher;

use rustc_hash::FxHashMap;

use super::World;
use crate::component::{ComponentType, Place, Side, StateHasher};
use crate::entity::{Entity, Mapper};
use crate::error::{Error, ErrorKind};
use crate::storage::Loose;

type Ty = &'static ComponentType;

/// What turns copies of some entities into copies of a newer version of them, and leaves alone all in which the two
/// versions agree. See [`World::apply_patch`].
pub struct Patch<'a> {
    pub(super) world: &'a World,
    pub(super) entities: &'a [Entity],
    pub(super) places: FxHashMap<Entity, usize>,
    pub(super) origins: &'a [Option<usize>],
    pub(super) name: &'a dyn Fn(usize) -> String,
    /// The length of the old version, and those of its places that the new one lacks.
    pub(super) old_len: usize,
    pub(super) missing: Vec<usize>,
    /// By place in the new version.
    pub(super) deltas: Vec<Delta>,
}

/// How one entity differs.
#[derive(Default)]
pub(super) struct Delta {
    /// The components that are new, or have another value.
    pub(super) written: Vec<Ty>,
    pub(super) removed: Vec<Ty>,
    /// Those whose enabled bits differ.
    pub(super) flipped: Vec<Ty>,
    /// The lists of sources that differ. The world keeps who is in them, so this is for their order.
    pub(super) reordered: Vec<Ty>,
}

/// What [`World::apply_patch`] has done.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patched {
    /// The ids of each copy, in the order of the new version.
    pub copies: Vec<Vec<Entity>>,
    /// How many entities it spawned.
    pub spawned: usize,
    /// How many it despawned, with their families.
    pub despawned: usize,
    /// How many others it changed.
    pub changed: usize,
}

impl<'a> Patch<'a> {
    /// Compares two versions, each of which is a world and a list of its entities. `origins` has, for each entity of
    /// `new`, the place in `old` of the same entity, if it was there. Errors call the entity at a place of `new`
    /// by `name`.
    ///
    /// Values are compared as a [checksum](World::checksum) reads them, and by their `Debug` text where that leaves
    /// something out. What [`World::copy_from`] leaves out does not count.
    ///
    /// # Errors
    ///
    /// If an entity has been despawned or is listed twice, or a component is not `Clone` or cannot be compared.
    ///
    /// # Panics
    ///
    /// If `origins` has another length than `new`, or names a place twice or one that `old` lacks.
    #[track_caller]
    pub fn between(
        (old_world, old): (&World, &[Entity]),
        (world, entities): (&'a World, &'a [Entity]),
        origins: &'a [Option<usize>],
        name: &'a dyn Fn(usize) -> String,
    ) -> Result<Self, Error> {
        assert_eq!(origins.len(), entities.len(), "each new entity needs an origin, or `None`");
        let (old_places, places) = (places_of(old_world, old)?, places_of(world, entities)?);
        let mut successors = vec![None; old.len()];
        for (origin, &entity) in origins.iter().zip(entities) {
            let taken = origin.and_then(|origin| successors[origin].replace(entity));
            assert!(taken.is_none(), "two new entities cannot have one origin");
        }
        // No value of the new version has this id.
        let gone = world.core.storage().slots().upcoming_nth(0);
        let mut comparison = Comparison {
            worlds: [old_world, world],
            maps: [
                &mut |id| {
                    old_places.get(&id).map_or(Entity::NULL, |&it| successors[it].unwrap_or(gone))
                },
                &mut |id| if places.contains_key(&id) { id } else { Entity::NULL },
            ],
            hasher: StateHasher::default(),
        };
        let deltas = entities.iter().zip(origins).enumerate().map(|(place, (&entity, origin))| {
            let original = origin.map_or(Entity::NULL, |origin| old[origin]);
            comparison.delta([original, entity]).map_err(|error| error.within(&name(place)))
        });
        let deltas = deltas.collect::<Result<_, _>>()?;
        let missing = (0..old.len()).filter(|&place| successors[place].is_none()).collect();
        Ok(Self { world, entities, places, origins, name, old_len: old.len(), missing, deltas })
    }
}

impl fmt::Debug for Patch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Patch").field("entities", &self.entities.len()).finish_non_exhaustive()
    }
}

fn places_of(world: &World, entities: &[Entity]) -> Result<FxHashMap<Entity, usize>, Error> {
    world.core.wait_all();
    let mut places = FxHashMap::default();
    for (place, &entity) in entities.iter().enumerate() {
        if !world.is_living(entity) {
            return Err(Error::no_such_entity("compare", entity));
        } else if places.insert(entity, place).is_some() {
            let message = format!("cannot compare {entity}: it is listed twice");
            return Err(Error::new(ErrorKind::DuplicateEntity, message));
        }
        for ty in world.copied_types(entity).filter(|ty| ty.place != Place::Chunk) {
            ty.check_ids()?;
            if !ty.is_cloneable() && !ty.lanes {
                let message = format!("cannot compare {entity}: its `{ty}` is not `Clone`");
                return Err(Error::new(ErrorKind::NotCloneable, message));
            }
        }
    }
    Ok(places)
}

/// Each pair is for the old version and the new.
struct Comparison<'a> {
    worlds: [&'a World; 2],
    /// They give the ids of the new version.
    maps: [Mapper<'a>; 2],
    hasher: StateHasher,
}

impl Comparison<'_> {
    /// The old entity is null if there is none.
    fn delta(&mut self, entities: [Entity; 2]) -> Result<Delta, Error> {
        let ([old_world, world], [old, new]) = (self.worlds, entities);
        let mut delta = Delta::default();
        for ty in world.copied_types(new) {
            if ty.is_sources() {
                let [before, after] = [0, 1].map(|side| {
                    let mut sources = Vec::new();
                    self.worlds[side].far_ends(ty, entities[side], &mut sources);
                    sources.iter_mut().for_each(|source| *source = self.maps[side](*source));
                    sources
                });
                delta.reordered.extend((before != after).then_some(ty));
                continue;
            }
            let was_there = old_world.types_of(old).contains(&ty);
            if !was_there || self.differ(ty, entities)? {
                delta.written.push(ty);
            }
            if old_world.bit_of(old, ty) != world.bit_of(new, ty) {
                delta.flipped.push(ty);
            }
        }
        let is_lost = |ty: &Ty| !ty.is_sources() && !world.types_of(new).contains(ty);
        delta.removed.extend(old_world.copied_types(old).filter(is_lost));
        Ok(delta)
    }

    fn differ(&mut self, ty: Ty, entities: [Entity; 2]) -> Result<bool, Error> {
        if ty.place == Place::Chunk || ty.layout.size() == 0 {
            return Ok(false);
        }
        let values = [0, 1]
            .map(|side| Loose::of(self.worlds[side].readable(ty), entities[side], self.maps[side]));
        if let (Some(hooks), [Some(old), Some(new)]) =
            (&ty.shared, values.each_ref().map(Loose::shared))
        {
            return Ok(!(hooks.eq)(old, new));
        }
        let [old, new] = values.each_ref().map(|value| {
            self.hasher.clear();
            value.hash(&mut self.hasher);
            self.hasher.finish()
        });
        let is_unread = self.hasher.take_notes().0.is_some() || ty.options.skips_state_hash;
        let has_skipped = self.hasher.take_skipped();
        if old != new || !(is_unread || has_skipped) {
            return Ok(old != new);
        }
        match values.each_ref().map(Loose::debug_text) {
            [Some(old), Some(new)] => Ok(old != new),
            _ if !is_unread => Ok(false),
            _ => {
                let message = format!(
                    "cannot tell whether its `{ty}` has changed, since a checksum does not read all of it\n\
                     help: derive `Debug` for it, or `StateHash` for the types of its fields"
                );
                Err(Error::new(ErrorKind::NotHashable, message))
            }
        }
    }
}

impl World {
    /// None for a dead entity.
    pub(super) fn types_of(&self, entity: Entity) -> &[Ty] {
        self.core.storage().archetype_of(entity).map_or(&[], |archetype| &archetype.types)
    }

    /// The types that a copy in another world gets.
    pub(super) fn copied_types(&self, entity: Entity) -> impl Iterator<Item = Ty> {
        let local = ComponentType::of::<crate::component::LocalEntity>();
        self.types_of(entity).iter().copied().filter(move |&ty| !ty.options.cleanup && ty != local)
    }

    /// `None` if the entity lacks the type, or that has no enabled bit. No job may be running.
    pub(super) fn bit_of(&self, entity: Entity, ty: Ty) -> Option<bool> {
        let (table, row) = self.core.storage().row_of(entity).filter(|_| ty.options.enableable)?;
        Some(table.column(ty.id())?.bits.get(row))
    }
}

impl ComponentType {
    /// Whether it is a `managed` component, whose values only the thread that made them may use.
    pub fn is_managed(&self) -> bool {
        self.managed
    }

    pub(super) fn is_sources(&self) -> bool {
        matches!(self.relations().side, Side::Sources { .. })
    }
}
