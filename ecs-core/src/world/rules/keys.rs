//! Unique keys: refuses one that is taken, and tells the index of each change.

use std::any::{Any, TypeId};

use rustc_hash::FxHashSet;

use super::{Rules, Ty, World};
use crate::component::{ComponentType, KeyKind};
use crate::entity::{Entity, Mapper};
use crate::error::{Error, ErrorKind};
use crate::storage::Readable;
use crate::storage::index::{Indexed, Store};

/// The keys that one change is about to give out.
pub(crate) struct Claims {
    /// A store for each type. `None` for a change that has one value of each.
    stores: Option<Vec<(TypeId, Box<dyn Any>)>>,
    /// The holders that give up their keys in the same change, each with the type.
    released: FxHashSet<(TypeId, Entity)>,
}

impl Claims {
    pub(crate) fn among(entities: usize) -> Self {
        Self { stores: (entities > 1).then(Vec::new), released: FxHashSet::default() }
    }

    pub(super) fn after(released: FxHashSet<(TypeId, Entity)>) -> Self {
        Self { stores: Some(Vec::new()), released }
    }
}

/// For one type with an index.
pub(crate) struct KeyFns {
    claim: fn(&World, &mut Claims, Entity, &dyn Any) -> Result<(), Error>,
    /// Lends an entity's value, or with a mapper a copy of it with its ids rewritten.
    lend: fn(&World, Entity, Option<Mapper<'_>>, &mut dyn FnMut(&dyn Any)),
    rekey: fn(&World, Entity),
    /// Catches up, and returns the revision. Unless that is the one given, it visits the entities in order.
    pub(crate) in_order: fn(Readable<'_>, u64, Option<u64>, &mut Vec<Entity>) -> u64,
}

impl KeyFns {
    pub(super) const fn of<T: Indexed>() -> Self {
        Self {
            claim: claim::<T>,
            lend: |world, entity, map, visit| match (
                world.value::<T>(entity),
                map,
                T::SPEC.clone,
                T::SPEC.map_entities,
            ) {
                (Some(value), Some(map), Some(clone), Some(map_entities)) => {
                    let mut copy = clone(&value);
                    map_entities(&mut copy, map);
                    visit(&copy);
                }
                (value, ..) => value.into_iter().for_each(|value| visit(&*value)),
            },
            rekey: |world, entity| {
                let values = world.readable(ComponentType::of::<T>());
                values.storage.index::<T>().keys(values, world.core.version(), &[entity]);
            },
            in_order: |values, now, known, entities| {
                let keys = values.storage.index::<T>().keys(values, now, &[]);
                if known != Some(keys.revision) {
                    keys.store.each_in_order(|entity| entities.push(entity));
                }
                keys.revision
            },
        }
    }
}

fn claim<T: Indexed>(
    world: &World,
    claims: &mut Claims,
    entity: Entity,
    value: &dyn Any,
) -> Result<(), Error> {
    let (key, ty) = (
        value.downcast_ref::<T>().expect("rules are for their own type").key(),
        ComponentType::of::<T>(),
    );
    let (storage, mut holder) = (world.core.storage(), None);
    let holds = |other| {
        storage.row_of(other).is_some_and(|(it, _)| {
            !(it.flags.prefab || it.flags.local) && it.column(ty.id()).is_some()
        }) && !claims.released.contains(&(ty.id(), other))
    };
    let keys = storage.index::<T>().keys(world.readable(ty), world.core.version(), &[]);
    keys.store.holders(key, &mut |other| {
        holder = holder.or((other != entity && holds(other)).then_some(other))
    });
    let mut cause =
        holder.map(|holder| format!("{holder} holds that key of `{ty}`, which is unique"));
    if let Some(stores) = &mut claims.stores {
        let place = stores.iter().position(|(id, _)| *id == ty.id()).unwrap_or(stores.len());
        stores.extend((place == stores.len()).then(|| (ty.id(), Box::<T::Store>::default() as _)));
        let store: &mut T::Store =
            stores[place].1.downcast_mut().expect("a store is filed under its type");
        store.holders(key, &mut |_| {
            _ = cause
                .get_or_insert(format!("two entities would get one key of `{ty}`, which is unique"))
        });
        store.insert(key, entity);
    }
    cause.map_or(Ok(()), |cause| Err(Error::new(ErrorKind::DuplicateKey, cause)))
}

fn unique(ty: Ty) -> Option<&'static KeyFns> {
    (ty.relations().key == KeyKind::Unique).then(|| Rules::of(ty).key)?
}

impl World {
    /// Refuses a value whose unique key is taken. `entity` is null if it is new. A local one claims none.
    pub(crate) fn claim_key(
        &self,
        ty: Ty,
        claims: &mut Claims,
        entity: Entity,
        value: &dyn Any,
    ) -> Result<(), Error> {
        let is_void = || Rules::of(ty).link.is_some_and(|link| (link.is_void)(value));
        let key = unique(ty).filter(|_| !entity.is_local() && !is_void());
        key.map_or(Ok(()), |key| (key.claim)(self, claims, entity, value))
    }

    /// As `claim_key`, for the keys that an entity of `from` has. With `map` they are claimed for a copy of it.
    pub(crate) fn claim_keys_of(
        &self,
        (from, entity): (&Self, Entity),
        claims: &mut Claims,
        mut map: Option<Mapper<'_>>,
        is_wanted: impl Fn(Ty) -> bool,
    ) -> Result<(), Error> {
        let (types, mut result) =
            (from.core.storage().archetype_of(entity).map_or(&[][..], |it| &it.ruled), Ok(()));
        let claimant = if map.is_some() { Entity::NULL } else { entity };
        for (ty, key) in
            types.iter().filter(|ty| is_wanted(ty)).filter_map(|&ty| Some((ty, unique(ty)?)))
        {
            let map = map.as_mut().map(|map| &mut **map as Mapper<'_>);
            (key.lend)(from, entity, map, &mut |value| {
                result = self.claim_key(ty, claims, claimant, value)
            });
            std::mem::replace(&mut result, Ok(()))?;
        }
        Ok(())
    }

    /// After an entity has gained, lost or changed its value of the type.
    pub(super) fn rekey(&mut self, ty: Ty, entity: Entity) {
        if let Some(key) = unique(ty) {
            self.holding_panics(|world| (key.rekey)(world, entity));
        }
    }
}
