//! Brings copied and loaded entities under the rules. They arrive whole, with lists that may name anyone.

use std::any::TypeId;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::links::{is_target, list_source, tidy};
use super::{Claims, Rules, Ty, World};
use crate::component::link::{End, Link, Path, Sources};
use crate::component::{BundleTypes, ComponentType, KeyKind, Side};
use crate::entity::{Entity, EntitySet};
use crate::error::Error;
use crate::storage::Change;
use crate::world::scratch::Scratch;

/// A link type, a source and a target.
pub(crate) type Edge = (Ty, Entity, Entity);

impl World {
    /// Whether any of the entities has rules, or lacks what it requires.
    pub(crate) fn has_rules(&self, entities: &[Entity]) -> bool {
        let mut archetypes =
            entities.iter().filter_map(|&entity| self.core.storage().archetype_of(entity));
        archetypes.any(|it| it.flags.ruled || it.is_incomplete || it.flags.cleanup)
    }

    /// The types of their lists of sources that can name none of them, since none has the link.
    pub(crate) fn outer_lists(&self, entities: &[Entity]) -> SmallVec<[Ty; 4]> {
        let mut types = SmallVec::<[Ty; 4]>::new();
        for ty in entities
            .iter()
            .filter_map(|&it| self.core.storage().archetype_of(it))
            .flat_map(|it| &it.ruled)
        {
            types.extend((!types.contains(ty)).then_some(*ty));
        }
        let is_outer =
            |ty: &Ty| Rules::of(ty).link.is_some_and(|link| !types.contains(&(link.holder)()));
        types.iter().copied().filter(is_outer).collect()
    }

    /// Refuses `count` copies of `originals` if one would take a unique key that another has.
    pub(crate) fn check_copies(
        &self,
        from: Option<&Self>,
        originals: &[Entity],
        count: usize,
    ) -> Result<(), Error> {
        let (is_elsewhere, from) = (from.is_some(), from.unwrap_or(self));
        let has_key = |&entity: &Entity| {
            let archetype = from
                .core
                .storage()
                .archetype_of(entity)
                .filter(|it| !(is_elsewhere && it.flags.prefab));
            archetype
                .is_some_and(|it| it.ruled.iter().any(|ty| ty.relations().key == KeyKind::Unique))
        };
        if !originals.iter().any(has_key) {
            return Ok(());
        }
        let (places, mut claims) = (
            FxHashMap::from_iter(originals.iter().copied().zip(0..)),
            Claims::among(count * originals.len()),
        );
        for first in (0..count).map(|set| set * originals.len()) {
            let mut map = |entity| match places.get(&entity) {
                Some(place) => self.core.storage().slots().upcoming_nth(first + place),
                None if is_elsewhere => Entity::NULL,
                None => entity,
            };
            for entity in originals.iter().copied().filter(has_key) {
                let claimed =
                    self.claim_keys_of((from, entity), &mut claims, Some(&mut map), |ty| {
                        !ty.options.cleanup
                    });
                claimed.map_err(|error| error.within(&format_args!("cannot copy {entity}")))?;
            }
        }
        Ok(())
    }

    /// Within a step. With `cycles` it drops the edges that close one, and lists them there.
    pub(crate) fn adopt(&mut self, entities: &[Entity], mut cycles: Option<&mut Vec<Edge>>) {
        let (mut scratch, mut links, mut has_hooks) =
            (self.scratch(), SmallVec::<[Ty; 4]>::new(), false);
        let due = self.rules.entered.len();
        for &entity in entities {
            if self.core.storage().archetype_of(entity).is_some_and(|it| it.is_incomplete) {
                self.follow(entity, Change::Complete(TypeId::of::<()>()), BundleTypes::Many(&[]));
            }
            for ty in self.core.storage().archetype_of(entity).into_iter().flat_map(|it| &it.ruled)
            {
                let holder = (ty.relations().side != Side::Neither)
                    .then(|| Rules::of(ty).link)
                    .flatten()
                    .map(|it| (it.holder)());
                links.extend(holder.filter(|holder| !links.contains(holder)));
                scratch.set.insert(entity);
            }
        }
        for holder in links {
            let mut dropped = Vec::new();
            let adopt = Rules::of(holder).link.expect("it is a link").adopt;
            adopt(self, entities, &scratch.set, cycles.is_some().then_some(&mut dropped));
            cycles.iter_mut().for_each(|all| {
                all.extend(dropped.iter().map(|&(source, target)| (holder, source, target)))
            });
        }
        self.rules.entered.truncate(due);
        for &entity in entities {
            for ty in SmallVec::<[Ty; 4]>::from_slice(
                self.core.storage().archetype_of(entity).map_or(&[], |it| &it.ruled),
            ) {
                self.rekey(ty, entity);
                has_hooks |= ty.relations().has_hooks;
            }
        }
        self.keep_scratch(scratch);
        if has_hooks {
            self.note_all_entered(entities);
        }
    }

    /// Makes the `on_insert` hooks of all their components due.
    fn note_all_entered(&mut self, entities: &[Entity]) {
        self.visit_owners_first(entities, |world, entity, types| {
            types.iter().for_each(|ty| world.note_entered(ty, entity, None))
        });
    }

    /// Reorders the hooks of `entities` that are due from the place `first` on.
    pub(super) fn put_owners_first(&mut self, entities: &[Entity], first: usize) {
        let mut ranks = FxHashMap::default();
        self.visit_owners_first(entities, |_, entity, _| _ = ranks.insert(entity, ranks.len()));
        self.rules.entered[first..].sort_by_key(|(_, entity, _)| ranks.get(entity).copied());
    }

    /// Shows each with its ruled types.
    fn visit_owners_first(
        &mut self,
        entities: &[Entity],
        mut visit: impl FnMut(&mut Self, Entity, &[Ty]),
    ) {
        let mut scratch = self.scratch();
        let Scratch { lists: [owners, _], set: unvisited, stack } = &mut *scratch;
        entities
            .iter()
            .filter(|&&it| self.contains(it))
            .for_each(|&entity| _ = unvisited.insert(entity));
        stack.extend(entities.iter().rev().map(|&entity| (entity, false)));
        while let Some((entity, is_ready)) = stack.pop() {
            let types = SmallVec::<[Ty; 4]>::from_slice(
                self.core.storage().archetype_of(entity).map_or(&[], |it| &it.ruled),
            );
            if is_ready {
                visit(self, entity, &types);
            } else if self.contains(entity) && unvisited.remove(entity) {
                let is_owned =
                    |ty: &Ty| matches!(ty.relations().side, Side::Link { owned: true, .. });
                types.into_iter().filter(is_owned).for_each(|ty| self.far_ends(ty, entity, owners));
                stack.push((entity, true));
                stack.extend(owners.drain(..).rev().map(|owner| (owner, false)));
            }
        }
        self.keep_scratch(scratch);
    }
}

/// Of each list, keeps the entries that agree with an edge of another newcomer, and lists the other edges after them.
pub(super) fn adopt<R: Link>(
    world: &mut World,
    entities: &[Entity],
    new: &EntitySet,
    cycles: Option<&mut Vec<(Entity, Entity)>>,
) {
    entities
        .iter()
        .for_each(|&source| tidy::<R>(world, source, &|world, target| !is_target(world, target)));
    if let Some(cycles) = cycles.filter(|_| R::IS_ACYCLIC) {
        find_cycles::<R>(world, entities, cycles);
        for edges in cycles.chunk_by(|a, b| a.0 == b.0) {
            let targets = FxHashSet::from_iter(edges.iter().map(|edge| edge.1));
            tidy::<R>(world, edges[0].0, &|_, target| targets.contains(&target));
        }
    }
    fn edges_of<R: Link>(world: &World, source: Entity) -> impl Iterator<Item = Entity> {
        world.get::<R::Holder>(source).into_iter().flat_map(Path::ends).map(End::far)
    }
    // The edges that no list has yet: by source for a single link, and otherwise by both ends.
    let (mut scratch, mut pairs) = (world.scratch(), FxHashSet::default());
    for &source in entities {
        for target in edges_of::<R>(world, source) {
            if R::Holder::IS_MANY {
                pairs.insert((source, target))
            } else {
                scratch.set.insert(source)
            };
        }
    }
    let Scratch { lists: [kept, _], set: sources, .. } = &mut *scratch;
    let mut take = |world: &World, source, target| match R::Holder::IS_MANY {
        true => pairs.remove(&(source, target)),
        false => edges_of::<R>(world, source).any(|it| it == target) && sources.remove(source),
    };
    for &target in entities {
        let Some(list) = world.get::<Sources<R>>(target) else { continue };
        kept.clear();
        kept.extend(
            list.iter().map(End::far).filter(|&it| new.contains(it) && take(world, it, target)),
        );
        if kept.is_empty() {
            world.strip::<Sources<R>>(target, Change::Strip);
        } else if kept.len() < list.len() {
            let list = world.write::<Sources<R>>(target).expect("it was just read");
            list.clear();
            kept.iter().for_each(|&source| list.add_source(source));
        }
    }
    for &source in entities {
        kept.clear();
        kept.extend(edges_of::<R>(world, source));
        for &target in kept.iter() {
            if take(world, source, target) {
                list_source::<R>(world, target, source);
            }
            if R::Holder::IS_MANY {
                world.core.storage_mut().note_edge::<R>(
                    ComponentType::of::<R::Holder>(),
                    (source, target),
                    None,
                );
            }
        }
    }
    world.core.storage_mut().relinks += 1;
    world.keep_scratch(scratch);
}

/// Lists edges without which there is no cycle, by source.
fn find_cycles<R: Link>(world: &World, entities: &[Entity], cycles: &mut Vec<(Entity, Entity)>) {
    let (mut seen, mut on_path, mut path) =
        (EntitySet::default(), EntitySet::default(), Vec::new());
    let edges = |source| world.get::<R::Holder>(source).map_or(&[][..], Path::ends).iter();
    for &start in entities.iter().filter(|&&it| world.contains(it)) {
        let mut next = Some(start);
        loop {
            if let Some(entity) = next.filter(|&entity| seen.insert(entity)) {
                on_path.insert(entity);
                path.push((entity, edges(entity)));
            }
            let Some((source, rest)) = path.last_mut() else { break };
            next = rest.next().map(End::far);
            match next {
                Some(target) if on_path.contains(target) => cycles.push((*source, target)),
                Some(_) => {}
                None => _ = (on_path.remove(*source), path.pop()),
            }
        }
    }
    cycles.sort_unstable();
}
