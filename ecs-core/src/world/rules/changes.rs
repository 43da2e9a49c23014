//! Spawns, inserts and removals that have rules.

use std::any::{Any, TypeId};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Claims, Rules, Ty, World};
use crate::component::{AnyComponent, Bundle, BundleTypes, ComponentType, Side, Visitor};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::operations::{Follow, Insert, SpawnBatch};
use crate::storage::{Change, Ids};
use crate::world::WorldCore;

type Types = SmallVec<[Ty; 4]>;

/// A bundle for each entity of a change, with their type erased.
pub(super) trait Bundles {
    /// Shows the guarded components of one.
    fn visit(&mut self, nth: usize, visit: &mut dyn FnMut(Ty, &dyn Any));
    /// One of them, in an `Option`.
    fn slot(&mut self, nth: usize) -> &mut dyn Any;
    fn insert(&mut self, nth: usize, core: &mut WorldCore, entity: Entity);
    fn spawn(&mut self, core: &mut WorldCore, ids: Ids<'_>);
}

impl<B: Bundle> Bundles for &mut [Option<B>] {
    fn visit(&mut self, nth: usize, visit: &mut dyn FnMut(Ty, &dyn Any)) {
        struct Guarded<'a>(&'a mut dyn FnMut(Ty, &dyn Any));
        impl Visitor for Guarded<'_> {
            #[inline]
            fn component<T: AnyComponent>(&mut self, value: &mut T) {
                if const { T::SPEC.options.relations.is_guarded() } {
                    self.0(ComponentType::of::<T>(), value);
                }
            }
        }
        self[nth].iter_mut().for_each(|bundle| bundle.visit_components(&mut Guarded(visit)));
    }

    fn slot(&mut self, nth: usize) -> &mut dyn Any {
        &mut self[nth]
    }

    fn insert(&mut self, nth: usize, core: &mut WorldCore, entity: Entity) {
        let (at, bundle) =
            core.storage().slots().locate(entity).zip(self[nth].take()).expect(CHECKED);
        core.apply(Insert((entity, at), bundle)).expect(CHECKED);
    }

    fn spawn(&mut self, core: &mut WorldCore, ids: Ids<'_>) {
        core.apply(SpawnBatch(self.iter_mut().map(|it| it.take().expect(CHECKED)), ids))
            .expect(CHECKED);
    }
}

const CHECKED: &str = "the change has been checked, and is made once";

impl World {
    /// Whether the change of an entity in this table has to go through `insert_ruled` or `remove_ruled`.
    #[inline(always)]
    pub(crate) fn is_ruled<B: Bundle>(&mut self, table: u32, change: fn(TypeId) -> Change) -> bool {
        let [is_certain, is_possible] = const { [B::TYPES.has_ruled(), B::TYPES.may_be_ruled()] };
        is_certain
            || is_possible && {
                let storage = self.core.storage_mut();
                let flags = storage.table(table).flags;
                // This one may be refused, so it must make no edge.
                if flags.prefab && flags.ruled && B::TYPES.has_prefab() {
                    return true;
                }
                let edge = storage.edge(
                    storage.table(table).archetype,
                    change(TypeId::of::<B>()),
                    &B::TYPES,
                );
                edge.is_ok_and(|edge| edge.is_ruled)
            }
    }

    /// The same for `spawn_ruled`.
    #[inline(always)]
    pub(crate) fn is_ruled_spawn<B: Bundle>(&mut self) -> bool {
        let [is_certain, is_possible] = const { [B::TYPES.has_ruled(), B::TYPES.may_be_ruled()] };
        is_certain
            || is_possible
                && self.core.storage_mut().special_spawn::<B>().is_some_and(|it| it.is_ruled)
    }

    /// Spawns all bundles, or refuses all.
    #[inline]
    pub(crate) fn spawn_ruled<B: Bundle>(
        &mut self,
        mut bundles: &mut [Option<B>],
        ids: Ids<'_>,
    ) -> Result<(), Error> {
        let count = bundles.len();
        self.spawn_erased((Change::Insert(TypeId::of::<B>()), B::TYPES), count, &mut bundles, ids)
    }

    /// Inserts a bundle into each of some entities that exist, or refuses all.
    #[inline]
    pub(crate) fn insert_ruled<B: Bundle>(
        &mut self,
        entities: &[Entity],
        mut bundles: &mut [Option<B>],
    ) -> Result<(), Error> {
        self.change_ruled(
            entities,
            (Change::Insert(TypeId::of::<B>()), B::TYPES),
            Some(&mut bundles),
        )
    }

    #[inline]
    pub(crate) fn remove_ruled<B: Bundle>(&mut self, entities: &[Entity]) -> Result<(), Error> {
        self.change_ruled(entities, (Change::Remove(TypeId::of::<B>()), B::TYPES), None)
    }

    /// Refuses a bundle that would close a cycle or take another's key.
    fn vet(
        &self,
        (entity, is_prefab): (Entity, bool),
        (bundles, nth): (&mut dyn Bundles, usize),
        claims: &mut Claims,
    ) -> Result<(), Error> {
        let mut refusal = None;
        bundles.visit(nth, &mut |ty, value| {
            let is_kept =
                Rules::of(ty).link.map_or(Ok(true), |link| (link.vet)(self, entity, value));
            let claimed = is_kept.and_then(|is_kept| match is_kept && !is_prefab {
                true => self.claim_key(ty, claims, entity, value),
                false => Ok(()),
            });
            refusal = refusal.take().or(claimed.err());
        });
        refusal.map_or(Ok(()), Err)
    }

    fn spawn_erased(
        &mut self,
        (change, parts): (Change, BundleTypes),
        count: usize,
        bundles: &mut dyn Bundles,
        ids: Ids<'_>,
    ) -> Result<(), Error> {
        self.core.carry_out_plan();
        self.rules.orphans.clear();
        self.core.storage_mut().check_edge(0, change, &parts)?;
        let (mut claims, is_prefab) = (Claims::among(count), parts.has_prefab());
        let new = if parts.makes_local_entity() { Entity::NEW_LOCAL } else { Entity::NULL };
        (0..count).try_for_each(|nth| self.vet((new, is_prefab), (bundles, nth), &mut claims))?;
        let entering =
            Types::from_slice(&self.core.storage_mut().edge(0, change, &parts)?.entering);
        self.step(|world| {
            let mut spawn = |ids| world.holding_panics(|world| bundles.spawn(&mut world.core, ids));
            let ids = match ids {
                Ids::New(ids) => {
                    spawn(Ids::New(ids));
                    world.drop_edges_among(ids, &entering);
                    &ids[..]
                }
                Ids::Reserved(ids) => (spawn(Ids::Reserved(ids)), ids).1,
            };
            for &id in ids {
                world.land(id, &[], &entering, &[]);
                world.resume_links_to(id);
            }
        });
        Ok(())
    }

    /// An id that was kept across a restore can be that of a new entity. It was no target when the spawn was checked.
    fn drop_edges_among(&mut self, new: &[Entity], entering: &[Ty]) {
        let set = FxHashSet::from_iter(new.get(1..).unwrap_or_default());
        let is_new = |_: &Self, target| new.first() == Some(&target) || set.contains(&target);
        for link in entering.iter().filter_map(|ty| Rules::of(ty).link) {
            new.iter()
                .for_each(|&id| _ = self.holding_panics(|world| (link.tidy)(world, id, &is_new)));
        }
    }

    pub(super) fn change_ruled(
        &mut self,
        entities: &[Entity],
        (change, parts): (Change, BundleTypes),
        mut bundles: Option<&mut dyn Bundles>,
    ) -> Result<(), Error> {
        self.core.carry_out_plan();
        self.core.storage_mut();
        self.rules.orphans.clear();
        if let ([entity], BundleTypes::One(ty), Some(bundles)) = (entities, parts, &mut bundles)
            && ty.relations().is_plain_link()
            && Rules::of(ty).link.is_some_and(|link| (link.repoint)(self, *entity, bundles.slot(0)))
        {
            return Ok(());
        }
        let (mut claims, names_prefab) = (Claims::among(entities.len()), parts.has_prefab());
        for (nth, &entity) in entities.iter().enumerate() {
            let (table, _) = self.core.storage().row_of(entity).expect("the caller has found it");
            let checked =
                self.core.storage().check_edge(table.archetype, change, &parts).and_then(|()| {
                    match &mut bundles {
                        Some(bundles) => self.vet(
                            (entity, names_prefab || table.flags.prefab),
                            (*bundles, nth),
                            &mut claims,
                        ),
                        None if names_prefab && table.flags.prefab => {
                            self.claim_keys_of((self, entity), &mut claims, None, |ty| {
                                !parts.has(ty)
                            })
                        }
                        None => Ok(()),
                    }
                });
            checked
                .map_err(|error| if entities.len() > 1 { error.within(&entity) } else { error })?;
        }
        self.step(|world| {
            let types_of = |world: &mut Self, entity| {
                let storage = world.core.storage_mut();
                let archetype = storage.row_of(entity).expect(CHECKED).0.archetype;
                let edge = storage.edge(archetype, change, &parts).expect(CHECKED);
                (Types::from_slice(&edge.leaving), Types::from_slice(&edge.entering))
            };
            for &entity in entities {
                types_of(world, entity)
                    .0
                    .into_iter()
                    .for_each(|ty| world.run_discard_hook(ty, entity, None));
            }
            let (mut scratch, due) = (world.scratch(), world.rules.entered.len());
            for (nth, &entity) in entities.iter().enumerate() {
                let ((leaving, entering), [targets, _]) =
                    (types_of(world, entity), &mut scratch.lists);
                let mut old = SmallVec::<[(Ty, std::ops::Range<usize>); 2]>::new();
                targets.clear();
                for &ty in leaving.iter().filter(|ty| is_link(ty)) {
                    let first = targets.len();
                    world.far_ends(ty, entity, targets);
                    old.push((ty, first..targets.len()));
                }
                world.holding_panics(|world| match &mut bundles {
                    Some(bundles) => world.overwrite(entity, &leaving, (*bundles, nth)),
                    None => {
                        let at = world.core.storage().slots().locate(entity).expect(CHECKED);
                        world.core.apply(Follow((entity, at), change, parts));
                    }
                });
                let old = SmallVec::<[_; 2]>::from_iter(
                    old.into_iter().map(|(ty, places)| (ty, &targets[places])),
                );
                world.land(entity, &leaving, &entering, &old);
            }
            world.keep_scratch(scratch);
            if entities.len() > 1 && world.rules.entered.len() > due {
                world.put_owners_first(entities, due);
            }
        });
        Ok(())
    }

    fn overwrite(
        &mut self,
        entity: Entity,
        leaving: &[Ty],
        (bundles, nth): (&mut dyn Bundles, usize),
    ) {
        let link_of = |ty: Ty| Rules::of(ty).link.filter(|_| leaving.contains(&ty));
        if let [ty] = leaving
            && link_of(ty).is_some_and(|link| (link.retarget)(self, entity, bundles.slot(nth)))
        {
            return;
        }
        bundles.visit(nth, &mut |ty, value| {
            link_of(ty).into_iter().for_each(|link| (link.make_way)(self, entity, value))
        });
        bundles.insert(nth, &mut self.core, entity);
    }

    /// Once an entity's row has moved: brings lists and keys up to date, and makes the hooks due. `old` has the
    /// targets of the links among `leaving`.
    fn land(&mut self, entity: Entity, leaving: &[Ty], entering: &[Ty], old: &[(Ty, &[Entity])]) {
        entering.iter().for_each(|ty| self.note_entered(ty, entity, None));
        for &ty in leaving.iter().chain(entering.iter().filter(|ty| !leaving.contains(ty))) {
            if let Some(link) = is_link(ty).then(|| Rules::of(ty).link).flatten() {
                let old =
                    old.iter().find(|(other, _)| *other == ty).map_or(&[][..], |(_, old)| old);
                self.holding_panics(|world| (link.relink)(world, entity, old));
            }
            self.rekey(ty, entity);
        }
    }
}

pub(super) fn is_link(ty: &ComponentType) -> bool {
    matches!(ty.relations().side, Side::Link { .. })
}
