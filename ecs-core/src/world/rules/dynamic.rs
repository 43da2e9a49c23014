//! Inserts and removes bundles that are put together while the program runs, for `ecs-reflect`.
//!
//! Storage moves only typed bundles, so the components go in one by one. The whole is checked first, and is one step
//! in which hooks are called here and not by the parts. To hooks and readers it is then the same as a typed bundle.

use std::any::{Any, TypeId};

use ecs_macros::Component;

use super::{Claims, Rules, Ty, World};
use crate::component::kind::Kind;
use crate::component::{
    AnyComponent, AwaitsCleanup, BundleTypes, ComponentType, LocalEntity, Part, Place, Prefab, Side,
};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Change;
use crate::world::refused;

const CHECKED: &str = "the change has been checked";

/// Keeps an entity out of others' chunks while it gains several chunk components.
#[derive(Component)]
#[component(no_save)]
struct Apart;

/// The functions of one component type, which take its values as `Any`.
pub struct DynamicFns {
    ty: Ty,
    lend: fn(&World, Entity, &mut dyn FnMut(&dyn Any)),
    insert: fn(&mut World, Entity, Box<dyn Any>) -> Result<(), Error>,
    /// For a value that the entity has, of a type without rules.
    overwrite: fn(&mut World, Entity, Box<dyn Any>),
    chunk_default: fn() -> Option<Box<dyn Any>>,
}

fn typed<T: 'static>(value: Box<dyn Any>) -> T {
    *value.downcast().expect("a value goes with the functions of its type")
}

impl DynamicFns {
    /// Those of `T`.
    pub const fn of<T: AnyComponent>() -> &'static Self {
        &const {
            assert!(!T::Kind::MANAGED, "a `managed` component cannot be reflected");
            Self {
                ty: ComponentType::of::<T>(),
                lend: |world, entity, visit| {
                    world.value::<T>(entity).into_iter().for_each(|it| visit(&*it))
                },
                insert: |world, entity, value| {
                    if const { matches!(T::Kind::PLACE, Place::Local) } {
                        world.insert_local_part(entity, Part::split(typed::<T>(value)).1);
                        Ok(())
                    } else {
                        world.insert_into_row::<T, T>(entity, typed(value))
                    }
                },
                overwrite: |world, entity, value| {
                    *world.write::<T>(entity).expect(CHECKED) = typed(value)
                },
                chunk_default: || Some(Box::new(T::Kind::DEFAULT?())),
            }
        }
    }

    /// The type.
    pub fn ty(&self) -> Ty {
        self.ty
    }

    /// Shows the entity's value, if it has one.
    pub fn lend(&self, world: &World, entity: Entity, visit: &mut dyn FnMut(&dyn Any)) {
        if Dynamic::has(world, entity, self.ty) {
            (self.lend)(world, entity, visit);
        }
    }
}

/// A component with its type erased.
pub struct DynamicValue(pub &'static DynamicFns, pub Box<dyn Any>);

/// The calls of a world for types that are known only when the program runs. Each change has a check, which makes
/// nothing and must have passed.
#[derive(Debug)]
pub struct Dynamic;

impl Dynamic {
    /// The `type_name` of a component.
    pub fn name(ty: Ty) -> &'static str {
        (ty.label.path)()
    }

    /// Whether it is `managed`.
    pub fn is_managed(ty: Ty) -> bool {
        ty.managed
    }

    /// Whether it is `enableable`.
    pub fn is_enableable(ty: Ty) -> bool {
        ty.options.enableable
    }

    /// Whether only the world inserts, writes and removes it.
    pub fn is_read_only(ty: Ty) -> bool {
        matches!(ty.relations().side, Side::Sources { .. })
            || [TypeId::of::<LocalEntity>(), TypeId::of::<AwaitsCleanup>()].contains(&ty.id())
    }

    /// Every type that an entity has had, in no fixed order.
    pub fn known_types(world: &World) -> impl Iterator<Item = Ty> + '_ {
        world.core.storage().known_types().filter(|ty| ty.id() != TypeId::of::<Apart>())
    }

    /// As `World::has`. Within the simulation no entity has a local component.
    pub fn has(world: &World, entity: Entity, ty: Ty) -> bool {
        let storage = world.core.storage();
        storage.row_of(entity).is_some_and(|(table, _)| match ty.is_local() {
            true => {
                !world.core.activity.is_simulating && storage.local_value(ty.id(), entity).is_some()
            }
            false => table.column(ty.id()).is_some(),
        })
    }

    /// As `World::find_single`.
    pub fn find_single(world: &World, ty: Ty) -> Result<Option<Entity>, Error> {
        world.find_single_of(ty)
    }

    /// As `World::set_enabled`, for an entity that has the type.
    pub fn set_enabled(world: &mut World, entity: Entity, ty: Ty, enabled: bool) {
        assert!(ty.options.enableable);
        world.core.wait_all();
        let (table, row) = world.core.storage().row_of(entity).expect(CHECKED);
        let column = table.column(ty.id()).expect(CHECKED);
        column.bits.set(row, enabled);
        column.stamp_bits(row >> table.shift, world.core.version());
    }

    /// Whether `insert` would succeed. For a spawn, `entity` is what [`new_entity`](Self::new_entity) gives.
    pub fn check_insert(
        world: &World,
        entity: Entity,
        parts: &[DynamicValue],
    ) -> Result<(), Error> {
        let (storage, types) =
            (world.core.storage(), Vec::from_iter(parts.iter().map(|it| it.0.ty)));
        refuse_read_only(&types)?;
        storage.types_after(entity, Change::Insert, &types)?;
        let is_prefab =
            types.contains(&ComponentType::of::<Prefab>()) || world.has::<Prefab>(entity);
        for DynamicValue(DynamicFns { ty, .. }, value) in parts {
            let link = Rules::of(ty).link;
            let is_kept = link.map_or(Ok(true), |link| (link.vet)(world, entity, &**value))?;
            // Typed code may hold the id of what has just died. A tool that names one has made a mistake.
            if !is_kept && !ty.options.buffer && link.is_some_and(|it| !(it.is_void)(&**value)) {
                let message = format!("the target of the `{ty}` does not exist");
                return Err(Error::new(ErrorKind::Failed, message));
            } else if is_kept && !is_prefab {
                world.claim_key(ty, &mut Claims::among(1), entity, &**value)?;
            }
        }
        Ok(())
    }

    /// Stands for an entity that has no id yet.
    pub fn new_entity(is_local: bool) -> Entity {
        if is_local { Entity::NEW_LOCAL } else { Entity::NULL }
    }

    /// As `World::set`.
    pub fn set(
        world: &mut World,
        entity: Entity,
        DynamicValue(fns, value): DynamicValue,
    ) -> Result<(), Error> {
        if fns.ty.place == Place::Table || fns.ty.relations().is_ruled() {
            return (fns.insert)(world, entity, value);
        }
        (fns.overwrite)(world, entity, value);
        Ok(())
    }

    /// As `World::insert`.
    pub fn insert(
        world: &mut World,
        entity: Entity,
        parts: Vec<DynamicValue>,
    ) -> Result<(), Error> {
        world.step(|world| world.insert_parts(entity, parts))
    }

    /// As `World::spawn` and `World::spawn_local`.
    pub fn spawn(
        world: &mut World,
        is_local: bool,
        parts: Vec<DynamicValue>,
    ) -> Result<Entity, Error> {
        world.step(|world| {
            let entity = if is_local { world.spawn_local(()) } else { world.spawn(()) };
            // Only a buffer link that has guessed the new id can be refused now.
            world
                .insert_parts(entity, parts)
                .map(|()| entity)
                .inspect_err(|_| _ = world.despawn(entity))
        })
    }

    /// Whether `remove` would succeed.
    pub fn check_remove(world: &World, entity: Entity, types: &[Ty]) -> Result<(), Error> {
        refuse_read_only(types)?;
        world.core.storage().types_after(entity, Change::Remove, types)?;
        if types.contains(&ComponentType::of::<Prefab>()) && world.has::<Prefab>(entity) {
            let stays = |ty| !types.contains(&ty);
            world.claim_keys_of((world, entity), &mut Claims::among(1), None, stays)?;
        }
        Ok(())
    }

    /// As `World::remove`.
    pub fn remove(world: &mut World, entity: Entity, mut types: Vec<Ty>) -> Result<(), Error> {
        types.retain(|ty| Self::has(world, entity, ty));
        in_order_of_hooks(&mut types);
        world
            .step(|world| {
                types.iter().for_each(|ty| world.run_discard_hook(ty, entity, None));
                // The keys that stay are claimed when `Prefab` goes.
                types.sort_by_key(|ty| ty.id() == TypeId::of::<Prefab>());
                world.without_calling_hooks(|world| {
                    types.into_iter().try_for_each(|ty| match BundleTypes::One(ty) {
                        one if ty.is_local() => {
                            world.remove_local_part(&[entity], one);
                            Ok(())
                        }
                        one => world.change_ruled(&[entity], (Change::Strip(ty.id()), one), None),
                    })
                })
            })
            .map_err(|error| refused(error, "remove components from", entity))
    }
}

fn refuse_read_only(types: &[Ty]) -> Result<(), Error> {
    let Some(ty) = types.iter().find(|ty| Dynamic::is_read_only(ty)) else { return Ok(()) };
    let help = match ty.relations().side {
        Side::Sources { .. } => "\nhelp: change the links of the entities that it lists",
        _ => "",
    };
    Err(Error::new(ErrorKind::Failed, format!("only the world itself changes `{ty}`{help}")))
}

fn in_order_of_hooks(types: &mut [Ty]) {
    types.sort_by_cached_key(|ty| (ty.is_local(), ty.to_string()));
}

impl World {
    fn without_calling_hooks(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let skipped = std::mem::replace(&mut self.rules.skips_hooks, true);
        let result = self.holding_panics(work);
        self.rules.skips_hooks = skipped;
        result.unwrap_or(Ok(()))
    }

    /// Within a step.
    fn insert_parts(&mut self, entity: Entity, mut parts: Vec<DynamicValue>) -> Result<(), Error> {
        let (storage, types) =
            (self.core.storage(), Vec::from_iter(parts.iter().map(|it| it.0.ty)));
        let before = Vec::from_iter(self.components_of(entity).map(|it| it.ty()));
        let after = storage.types_after(entity, Change::Insert, &types)?;
        let differing = |ours: &[Ty], theirs: &[Ty]| {
            let differs = |ty: &Ty| types.contains(ty) || !(ty.is_local() || theirs.contains(ty));
            let mut types = Vec::from_iter(ours.iter().copied().filter(differs));
            in_order_of_hooks(&mut types);
            types
        };
        let (leaving, entering) = (differing(&before, &after), differing(&after, &before));
        leaving.into_iter().for_each(|ty| self.run_discard_hook(ty, entity, None));

        // A prefab claims no key. An entity that moves leaves the values of its chunk behind.
        let is_of_chunk = |part: &DynamicValue| part.0.ty.place == Place::Chunk;
        parts.sort_by_cached_key(|part| {
            (part.0.ty.id() != TypeId::of::<Prefab>(), is_of_chunk(part), Dynamic::name(part.0.ty))
        });
        let of_chunk = parts.split_off(parts.partition_point(|part| !is_of_chunk(part)));
        self.without_calling_hooks(|world| {
            let insert =
                |world: &mut Self, DynamicValue(fns, value)| (fns.insert)(world, entity, value);
            while !parts.is_empty() {
                let next = parts.remove(first_to_insert(&parts));
                insert(world, next)?;
            }
            if of_chunk.len() > 1 && of_chunk.iter().any(|it| !Dynamic::has(world, entity, it.0.ty))
            {
                world.insert(entity, Apart)?;
                for &DynamicValue(fns, _) in &of_chunk {
                    insert(
                        world,
                        DynamicValue(fns, (fns.chunk_default)().expect("it is `Default`")),
                    )?;
                }
                world.remove::<Apart>(entity)?;
            }
            of_chunk.into_iter().try_for_each(|part| insert(world, part))
        })?;
        entering.into_iter().for_each(|ty| self.note_entered(ty, entity, None));
        Ok(())
    }
}

/// One that requires none of the others, so that no default is made only to be overwritten.
fn first_to_insert(parts: &[DynamicValue]) -> usize {
    let types = Vec::from_iter(parts.iter().map(|part| part.0.ty));
    let waits = |ty: &Ty| ty.relations().requires.iter().any(|it| it.ty().is_met_by(&types));
    types.iter().position(|ty| !waits(ty)).unwrap_or(0)
}
