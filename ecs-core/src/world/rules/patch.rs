//! Applies a [`Patch`] to the copies in a world, as one step.
//!
//! A `Plan` is made first, from the world as it is: the ids to come, who goes, and a clone of each value to write.
//! Keys and cycles are checked against the world as it will be at the end, so two entities can trade keys, and a
//! parent and its child can trade places. Nothing can be refused after that.

use std::any::TypeId;

use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::is_link;
use super::links::LinkFns;
use super::{Claims, Rules, Ty, World};
use crate::component::{ComponentType, KeyKind, Prefab, Side};
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind};
use crate::storage::Loose;
use crate::storage::operations::Rewrite;
use crate::world::Kin;
use crate::world::patch::{Patch, Patched};

#[derive(Default)]
struct Plan {
    /// The ids of each copy, by place in the new version.
    copies: Vec<Vec<Entity>>,
    /// The ids of the new entities, and those among them that are despawned at once, as their owners have been.
    spawned: Vec<Entity>,
    stillborn: FxHashSet<Entity>,
    /// Those to despawn, members before their owners, and the same as a set.
    doomed: Vec<Entity>,
    is_doomed: EntitySet,
    edits: Vec<Edit>,
    /// A target, the type of its list, and the order for its sources.
    orders: Vec<(Entity, Ty, Vec<Entity>)>,
}

/// The change to one entity.
struct Edit {
    entity: Entity,
    copy: usize,
    place: usize,
    removed: Vec<Ty>,
    written: Vec<Ty>,
    /// One for each of `written`.
    values: Vec<Loose>,
    bits: Vec<(Ty, bool)>,
    /// Each link that is removed or written, with its targets before and after.
    links: Vec<(Ty, Vec<Entity>, Vec<Entity>)>,
}

impl Edit {
    fn touches(&self, ty: Ty) -> bool {
        self.removed.contains(&ty) || self.written.contains(&ty)
    }
}

impl Patch<'_> {
    /// Turns the ids of the new version into those of one copy.
    fn mapping(&self, ids: &[Entity]) -> impl Fn(Entity) -> Entity {
        move |id| self.places.get(&id).map_or(Entity::NULL, |&place| ids[place])
    }

    /// The far ends of a link or list of the entity at `place`, in one copy.
    fn far_ends(&self, ty: Ty, place: usize, ids: &[Entity]) -> Vec<Entity> {
        let mut ends = Vec::new();
        self.world.far_ends(ty, self.entities[place], &mut ends);
        ends.into_iter().map(self.mapping(ids)).collect()
    }
}

impl World {
    /// Makes copies of the old version of some entities into copies of the new, and keeps whatever else has become of
    /// them. Each of `copies` has the ids of one, in the order of the old version, as
    /// [`copy_from`](Self::copy_from) returns them.
    ///
    /// - Only the components and enabled bits in which the versions differ are written, added or removed. A
    ///   component stays if another requires it.
    /// - New entities are spawned. One that has been despawned stays so, and so do the new members of its family.
    /// - Missing entities are despawned with their families, but for those members that the new version still has.
    ///
    /// Hooks and readers see it all as one change. If nothing differs, nothing counts as changed.
    ///
    /// ```
    /// # use ecs_core::{Patch, prelude::*};
    /// #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// #[derive(Component, Clone, Debug, PartialEq)] struct Speed(u32);
    ///
    /// let [mut old, mut new, mut world] = [(); 3].map(|()| World::with_threads(1));
    /// let before = [old.spawn((Health(10), Speed(1)))];
    /// let after = [new.spawn((Health(10), Speed(2)))];
    /// let orcs = world.copy_from(&old, &before)?;
    /// world.set(orcs[0], Health(3))?;
    ///
    /// let patch = Patch::between((&old, &before), (&new, &after), &[Some(0)], &|_| "the orc".into())?;
    /// world.apply_patch(&patch, &[&orcs])?;
    /// assert_eq!((world.get(orcs[0]), world.get(orcs[0])), (Some(&Health(3)), Some(&Speed(2))));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If an entity is listed twice or is local, or in the end a unique key would be held twice or an `acyclic` link
    /// would have a cycle. Nothing is changed then.
    ///
    /// # Panics
    ///
    /// If a copy has another length than the old version.
    #[track_caller]
    pub fn apply_patch(
        &mut self,
        patch: &Patch<'_>,
        copies: &[&[Entity]],
    ) -> Result<Patched, Error> {
        self.apply_patch_noting(patch, copies, |_, _| {})
    }

    /// As [`apply_patch`](Self::apply_patch). It calls `note` once the patch is sure to be made, and before any hook runs, so that
    /// a record of the copies is right for the hooks, and after a panic of theirs. `note` may change only resources.
    ///
    /// # Errors
    ///
    /// As for `apply_patch`.
    #[doc(hidden)]
    #[track_caller]
    pub fn apply_patch_noting(
        &mut self,
        patch: &Patch<'_>,
        copies: &[&[Entity]],
        note: impl FnOnce(&mut Self, &Patched),
    ) -> Result<Patched, Error> {
        assert!(
            copies.iter().all(|copy| copy.len() == patch.old_len),
            "a copy needs an id for each of the {} entities of the old version",
            patch.old_len
        );
        self.core.carry_out_plan();
        self.core.settle();
        let mut plan = Plan::default();
        self.plan_ids(patch, copies, &mut plan)?;
        self.plan_despawns(patch, copies, &mut plan);
        self.plan_edits(patch, &mut plan);
        self.check_patched_keys(patch, &plan)?;
        self.check_patched_cycles(patch, &plan)?;

        let mut patched = Patched {
            copies: std::mem::take(&mut plan.copies),
            spawned: plan.spawned.len() - plan.stillborn.len(),
            despawned: plan.doomed.len(),
            changed: 0,
        };
        let changed = plan.edits.iter().map(|edit| edit.entity);
        let changed = changed.chain(plan.orders.iter().map(|order| order.0));
        patched.changed = FxHashSet::from_iter(changed.filter(|&it| self.contains(it))).len();
        note(self, &patched);
        if patched.changed + patched.despawned + plan.spawned.len() > 0 {
            self.step(|world| world.carry_out_patch(plan));
            self.settle_local();
        }
        Ok(patched)
    }

    fn plan_ids(
        &self,
        patch: &Patch<'_>,
        copies: &[&[Entity]],
        plan: &mut Plan,
    ) -> Result<(), Error> {
        let mut seen = EntitySet::default();
        for &entity in copies.iter().copied().flatten().filter(|&&it| self.is_living(it)) {
            let (kind, cause) = match entity.is_local() {
                true => (ErrorKind::LocalState, "it is local, which no copy is"),
                false if seen.insert(entity) => continue,
                false => (ErrorKind::DuplicateEntity, "it is listed twice"),
            };
            return Err(Error::new(kind, format!("cannot patch {entity}: {cause}")));
        }
        for copy in copies {
            let (mut ids, mut dead, mut alive) = (Vec::new(), Vec::new(), EntitySet::default());
            for (origin, &entity) in patch.origins.iter().zip(patch.entities) {
                match origin.map(|origin| copy[origin]) {
                    Some(id) if self.is_living(id) => _ = (ids.push(id), alive.insert(entity)),
                    Some(id) => _ = (ids.push(id), dead.push(entity)),
                    None => {
                        let id = self.core.storage().slots().upcoming_nth(plan.spawned.len());
                        plan.spawned.push(id);
                        ids.push(id);
                    }
                }
            }
            let mut family = Vec::new();
            patch.world.walk_family(&dead, Kin::Family, &mut alive, &mut family);
            let places = family.iter().filter_map(|member| patch.places.get(member));
            plan.stillborn
                .extend(places.filter(|&&it| patch.origins[it].is_none()).map(|&it| ids[it]));
            plan.copies.push(ids);
        }
        Ok(())
    }

    fn plan_despawns(&self, patch: &Patch<'_>, copies: &[&[Entity]], plan: &mut Plan) {
        let missing = copies.iter().flat_map(|copy| patch.missing.iter().map(|&it| copy[it]));
        let missing = Vec::from_iter(missing.filter(|&entity| self.is_living(entity)));
        let mut scratch = self.scratch();
        // The walk stops at those that it has seen.
        for &kept in plan.copies.iter().flatten().filter(|&&it| self.is_living(it)) {
            scratch.set.insert(kept);
        }
        self.list_from_below(&missing, Kin::Family, &mut scratch);
        plan.doomed.extend(scratch.lists[0].iter().filter(|&&it| self.is_living(it)));
        plan.doomed.iter().for_each(|&entity| _ = plan.is_doomed.insert(entity));
        self.keep_scratch(scratch);
    }

    fn plan_edits(&self, patch: &Patch<'_>, plan: &mut Plan) {
        for (copy, ids) in plan.copies.iter().enumerate() {
            for (place, (&entity, delta)) in ids.iter().zip(&patch.deltas).enumerate() {
                let is_there = match patch.origins[place] {
                    Some(_) => self.is_living(entity),
                    None => !plan.stillborn.contains(&entity),
                };
                if !is_there {
                    continue;
                }
                let order = |&ty: &Ty| (entity, ty, patch.far_ends(ty, place, ids));
                plan.orders.extend(delta.reordered.iter().map(order));

                let original = patch.entities[place];
                let (removed, written) = self.types_to_change(patch, place, entity, plan);
                let mut bits = Vec::new();
                for ty in patch.world.copied_types(original).filter(|ty| !removed.contains(ty)) {
                    let ours = self.bit_of(entity, ty);
                    let bit = match ours {
                        Some(_) if !delta.flipped.contains(&ty) => ours,
                        _ => patch.world.bit_of(original, ty),
                    };
                    let is_due = written.contains(&ty) || ours.is_some() && bit != ours;
                    bits.extend(bit.filter(|_| is_due).map(|bit| (ty, bit)));
                }
                if removed.is_empty() && written.is_empty() && bits.is_empty() {
                    continue;
                }
                let links = removed.iter().chain(&written).filter(|ty| is_link(ty)).map(|&ty| {
                    let mut before = Vec::new();
                    self.far_ends(ty, entity, &mut before);
                    let after = written.contains(&ty).then(|| patch.far_ends(ty, place, ids));
                    (ty, before, after.unwrap_or_default())
                });
                let (links, mut map) = (links.collect(), patch.mapping(ids));
                let values = written
                    .iter()
                    .map(|ty| Loose::of(patch.world.readable(ty), original, &mut map));
                let values = values.collect();
                plan.edits.push(Edit {
                    entity,
                    copy,
                    place,
                    removed,
                    written,
                    values,
                    bits,
                    links,
                });
            }
        }
    }

    /// The types to remove from an entity and those to write, given what it has now.
    fn types_to_change(
        &self,
        patch: &Patch<'_>,
        place: usize,
        entity: Entity,
        plan: &Plan,
    ) -> (Vec<Ty>, Vec<Ty>) {
        let (delta, held) = (&patch.deltas[place], self.types_of(entity));
        let wanted = patch.world.types_of(patch.entities[place]);
        let (mut removed, mut written) = (delta.removed.clone(), delta.written.clone());
        // One whose owner goes gets the owner that the new version gives it.
        let is_owned = |ty: &&Ty| matches!(ty.relations().side, Side::Link { owned: true, .. });
        for &ty in held.iter().filter(is_owned).filter(|_| !plan.doomed.is_empty()) {
            let mut owners = Vec::new();
            self.far_ends(ty, entity, &mut owners);
            let list = if wanted.contains(&ty) { &mut written } else { &mut removed };
            if owners.iter().any(|&it| plan.is_doomed.contains(it)) && !list.contains(&ty) {
                list.push(ty);
            }
        }
        if removed.is_empty() && written.is_empty() {
            return (removed, written);
        }
        let stays = |ty: &Ty| !removed.contains(ty) && !ty.is_met_by(&written);
        let mut types = Vec::from_iter(held.iter().copied().filter(stays));
        types.extend(&written);
        // Both the entity and its new version have all that they require, so one of them can supply it.
        let mut next = 0;
        while let Some(requirer) = types.get(next) {
            for required in requirer.relations().requires.iter().map(|it| it.ty()) {
                let among = |all: &[Ty]| all.iter().copied().find(|&it| required.is_met_by(&[it]));
                if required.is_met_by(&types) {
                    continue;
                } else if let Some(kept) = among(held) {
                    types.push(kept);
                } else {
                    let added = among(wanted).expect("an entity has what it requires");
                    types.push(added);
                    written.push(added);
                }
            }
            next += 1;
        }
        (held.iter().copied().filter(|ty| !types.contains(ty)).collect(), written)
    }

    fn check_patched_keys(&self, patch: &Patch<'_>, plan: &Plan) -> Result<(), Error> {
        let (prefab, mut released) = (ComponentType::of::<Prefab>(), FxHashSet::default());
        let keys_of = |entity| {
            let types = self.types_of(entity).iter();
            types.filter(|ty| ty.relations().key == KeyKind::Unique).map(move |&ty| (ty, entity))
        };
        let edited = plan.edits.iter().flat_map(|edit| {
            keys_of(edit.entity).filter(|&(ty, _)| edit.touches(ty) || edit.touches(prefab))
        });
        let doomed = plan.doomed.iter().flat_map(|&entity| keys_of(entity));
        let lost = edited.chain(doomed.filter(|(ty, _)| !ty.options.cleanup));
        released.extend(lost.map(|(ty, entity)| (ty.id(), entity)));

        let mut claims = Claims::after(released);
        for edit in &plan.edits {
            let was_prefab = self.has::<Prefab>(edit.entity);
            if edit.written.contains(&prefab) || was_prefab && !edit.removed.contains(&prefab) {
                continue;
            }
            let original = (patch.world, patch.entities[edit.place]);
            let map = &mut patch.mapping(&plan.copies[edit.copy]);
            self.claim_keys_of(original, &mut claims, Some(map), |ty| edit.written.contains(&ty))
                .and_then(|()| {
                    let is_woken = |ty| was_prefab && !edit.touches(ty);
                    self.claim_keys_of((self, edit.entity), &mut claims, None, is_woken)
                })
                .map_err(|error| error.within(&(patch.name)(edit.place)))?;
        }
        Ok(())
    }

    /// Searches depth first from each changed link, along the edges that there will be.
    fn check_patched_cycles(&self, patch: &Patch<'_>, plan: &Plan) -> Result<(), Error> {
        let is_acyclic = |ty: Ty| matches!(ty.relations().side, Side::Link { acyclic: true, .. });
        let changed = || {
            let links =
                plan.edits.iter().flat_map(|edit| edit.links.iter().map(move |it| (edit, it)));
            links.filter(|(_, link)| is_acyclic(link.0))
        };
        let planned =
            changed().map(|(edit, (ty, _, after))| ((ty.id(), edit.entity), (edit, after)));
        let planned = FxHashMap::from_iter(planned);
        let mut is_on_path = FxHashMap::<(TypeId, Entity), bool>::default();
        for (start, &(ty, ..)) in changed() {
            let (mut stack, mut path, mut ends) =
                (vec![Some(start.entity)], Vec::new(), Vec::new());
            while let Some(next) = stack.pop() {
                let Some(entity) = next else {
                    is_on_path.extend(path.pop().map(|left| (left, false)));
                    continue;
                };
                let key = (ty.id(), entity);
                match is_on_path.get(&key) {
                    Some(true) => {
                        let last = path.iter().rev().find_map(|key| planned.get(key));
                        let name = (patch.name)(last.map_or(start, |it| it.0).place);
                        let message = format!(
                            "{name}: its new `{ty}` would close a cycle with a link that was changed in this world"
                        );
                        return Err(Error::new(ErrorKind::Cycle, message));
                    }
                    None if !plan.is_doomed.contains(entity) => {
                        is_on_path.insert(key, true);
                        path.push(key);
                        stack.push(None);
                        match planned.get(&key) {
                            Some(&(_, after)) => ends.extend(after),
                            None => self.far_ends(ty, entity, &mut ends),
                        }
                        stack.extend(ends.drain(..).map(Some));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Within a step.
    fn carry_out_patch(&mut self, plan: Plan) {
        // Before any hook, whose commands would take these ids.
        if !plan.spawned.is_empty() {
            let ids = self.spawn_batch(std::iter::repeat_n((), plan.spawned.len()));
            assert!(ids == plan.spawned, "the ids are those that were to come");
        }
        self.discard_for(&plan);
        let Plan { spawned, stillborn, doomed, is_doomed, mut edits, orders, .. } = plan;
        for &entity in spawned.iter().filter(|entity| stillborn.contains(entity)) {
            self.despawn(entity).expect("it was just spawned");
        }
        for edit in &mut edits {
            self.holding_panics(|world| world.move_for(edit));
        }
        let due = self.rules.entered.len();
        for edit in &edits {
            edit.written.iter().for_each(|ty| self.note_entered(ty, edit.entity, None));
            for (ty, before, _) in &edit.links {
                self.holding_panics(|world| (link_fns(ty).relink)(world, edit.entity, before));
            }
            edit.removed.iter().chain(&edit.written).for_each(|ty| self.rekey(ty, edit.entity));
        }
        self.rules.orphans.clear();
        if self.rules.entered.len() > due {
            self.put_owners_first(&Vec::from_iter(edits.iter().map(|edit| edit.entity)), due);
        }
        for (target, ty, order) in orders {
            (link_fns(ty).reorder)(self, target, &order);
        }
        // This comes last, since the `on_insert` hooks that are due run at its end.
        if !doomed.is_empty() {
            self.despawn_ruled(&doomed, &is_doomed, &mut Vec::new(), true);
        }
    }

    /// Runs the `on_discard` hooks, while the old entities are still as they were.
    fn discard_for(&mut self, plan: &Plan) {
        let mut discarded = FxHashSet::default();
        for edit in &plan.edits {
            for ty in self.lost_with_despawn(edit.entity).into_iter().filter(|ty| edit.touches(ty))
            {
                self.run_discard_hook(ty, edit.entity, None);
                discarded.insert((ty, edit.entity));
            }
        }
        for &member in &plan.doomed {
            let types = self.lost_with_despawn(member);
            // The edges that lead to it from those that stay go too.
            for &list in types.iter().filter(|ty| ty.is_sources()) {
                let (holder, mut sources) = ((link_fns(list).holder)(), Vec::new());
                self.far_ends(list, member, &mut sources);
                sources.retain(|&it| {
                    !plan.is_doomed.contains(it) && !discarded.contains(&(holder, it))
                });
                sources.into_iter().for_each(|it| self.run_discard_hook(holder, it, Some(member)));
            }
            types.into_iter().for_each(|ty| self.run_discard_hook(ty, member, None));
        }
    }

    /// Gives an entity its new components and bits. The lists of sources and the keys are the caller's to keep.
    fn move_for(&mut self, edit: &mut Edit) {
        let entity = edit.entity;
        // Readers learn of an edge that leads elsewhere now as a loss and a gain.
        for (ty, _, after) in edit.links.iter().filter(|link| edit.written.contains(&link.0)) {
            let after = FxHashSet::from_iter(after);
            (link_fns(ty).cut)(self, entity, &|target| !after.contains(&target));
        }
        self.core.apply(Rewrite(entity, &edit.removed, std::mem::take(&mut edit.values)));
        let (table, row) = self.core.storage().row_of(entity).expect("it has only moved");
        for &(ty, bit) in &edit.bits {
            let column = table.column(ty.id()).expect("bits are planned for the types that it has");
            if column.bits.get(row) != bit {
                column.bits.set(row, bit);
                column.stamp_bits(row >> table.shift, self.core.version());
            }
        }
    }
}

fn link_fns(ty: Ty) -> &'static LinkFns {
    Rules::of(ty).link.expect("the type is one side of a link")
}
