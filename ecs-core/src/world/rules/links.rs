//! Keeps the list on each target in step with the edges on its sources.

use std::any::{Any, TypeId};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::adopt::adopt;
use super::{Ty, World};
use crate::component::link::{End, Link, Path, SourceElement, Sources};
use crate::component::{AnyComponent, Bundle, BundleTypes, ComponentType};
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind};
use crate::storage::Change;
use crate::storage::operations::{Follow, Insert};
use crate::util::name::ShortName;

/// Up to this many ids are searched, and more are hashed.
const FEW: usize = 16;

/// Each is the function of its name, for one link.
pub(super) struct LinkFns {
    pub(super) holder: fn() -> Ty,
    pub(super) vet: fn(&World, Entity, &dyn Any) -> Result<bool, Error>,
    pub(super) is_void: fn(&dyn Any) -> bool,
    pub(super) retarget: fn(&mut World, Entity, &mut dyn Any) -> bool,
    pub(super) repoint: fn(&mut World, Entity, &mut dyn Any) -> bool,
    pub(super) leave: fn(&mut World, Entity),
    pub(super) tidy: fn(&mut World, Entity, &dyn Fn(&World, Entity) -> bool),
    pub(super) make_way: fn(&mut World, Entity, &dyn Any),
    pub(super) relink: fn(&mut World, Entity, &[Entity]),
    pub(super) unlist_source: fn(&mut World, Entity, Entity),
    pub(super) cut: fn(&mut World, Entity, &dyn Fn(Entity) -> bool),
    pub(super) reorder: fn(&mut World, Entity, &[Entity]),
    pub(super) resume: fn(&mut World, Entity, Entity) -> Result<(), Error>,
    pub(super) adopt: fn(&mut World, &[Entity], &EntitySet, Option<&mut Vec<(Entity, Entity)>>),
}

impl LinkFns {
    pub(super) const fn of<R: Link>() -> Self {
        Self {
            holder: ComponentType::of::<R::Holder>,
            vet: vet::<R>,
            is_void: |value| !R::Holder::IS_MANY && edges_of::<R>(value)[0].far().is_null(),
            retarget: retarget::<R>,
            repoint: repoint::<R>,
            leave: leave::<R>,
            tidy: tidy::<R>,
            make_way: make_way::<R>,
            relink: relink::<R>,
            unlist_source: unlist_source::<R>,
            cut: cut::<R>,
            reorder: reorder::<R>,
            resume: resume::<R>,
            adopt: adopt::<R>,
        }
    }
}

fn edges_of<R: Link>(holder: &dyn Any) -> &[R] {
    holder.downcast_ref::<R::Holder>().expect("rules are for their own type").ends()
}

/// A list of ids that can be searched in constant time.
enum Ids<'a> {
    Few(&'a [Entity]),
    Many(FxHashSet<Entity>),
}

impl<'a> Ids<'a> {
    fn new(ids: &'a [Entity]) -> Self {
        if ids.len() <= FEW { Self::Few(ids) } else { Self::Many(ids.iter().copied().collect()) }
    }

    fn has(&self, id: Entity) -> bool {
        match self {
            Self::Few(ids) => ids.contains(&id),
            Self::Many(ids) => ids.contains(&id),
        }
    }
}

type Targets = SmallVec<[Entity; FEW]>;

/// Whether an edge can lead there: it is living, or a command is going to spawn it.
#[inline]
pub(in crate::world) fn is_target(world: &World, entity: Entity) -> bool {
    world.is_living(entity) || world.core.is_reserved(entity)
}

/// Refuses a value that would close a cycle. Returns whether any of it will be a link.
fn vet<R: Link>(world: &World, source: Entity, holder: &dyn Any) -> Result<bool, Error> {
    let mut targets =
        edges_of::<R>(holder).iter().map(End::far).filter(|&target| is_target(world, target));
    targets.try_fold(false, |_, target| check_cycle::<R>(world, source, target).map(|()| true))
}

/// Also refuses an edge from the simulation to a local entity.
///
/// It climbs from the target and descends from the source in turns, so it takes the time of the shorter.
pub(in crate::world) fn check_cycle<R: Link>(
    world: &World,
    source: Entity,
    target: Entity,
) -> Result<(), Error> {
    const HEAD_START: usize = 64;
    let closes_cycle = || {
        let (mut up, mut down) = (world.ancestors_by::<R>(target), None);
        for (steps, above) in up.by_ref().enumerate() {
            if above == source {
                return true;
            } else if steps >= HEAD_START {
                match down.get_or_insert_with(|| world.descendants_by::<R>(source)).next() {
                    Some(below) if below != target => {}
                    end => return end.is_some(),
                }
            }
        }
        false
    };
    if target.is_local() && !source.is_local() {
        let message = format!(
            "a `{}` cannot lead from an entity of the simulation to {target}\nhelp: link the other way round, or make both local",
            ShortName::of::<R>()
        );
        return Err(Error::new(ErrorKind::LocalState, message));
    } else if R::IS_ACYCLIC
        && (source == target || world.has::<Sources<R>>(source) && closes_cycle())
    {
        let link = ShortName::of::<R>();
        let message = format!(
            "a `{link}` from {source} to {target} would close a cycle\nhelp: to turn a pair around, unlink it first"
        );
        return Err(Error::new(ErrorKind::Cycle, message));
    }
    Ok(())
}

/// Lists a source last on its target.
pub(in crate::world) fn list_source<R: Link>(world: &mut World, target: Entity, source: Entity) {
    world.core.storage_mut().relinks += 1;
    if source.is_local() && !target.is_local() {
        world.core.storage_mut().despawned.start_for_locals();
        world
            .rules
            .local_edges
            .insert((target, source, TypeId::of::<R>()), &const { LinkFns::of::<R>() });
    } else if let Some(list) = world.write::<Sources<R>>(target) {
        list.add_source(source);
    } else if let Some(at) = world.core.storage().slots().locate(target) {
        let list = Sources::<R>::of_end(R::Source::new(source));
        world.core.apply(Insert((target, at), list)).expect("a target is living");
    } else {
        world.core.storage_mut().has_loose_ends = true;
        world.rules.waiting.add((TypeId::of::<R>(), source, target), &const { LinkFns::of::<R>() });
    }
}

pub(in crate::world) fn unlist_source<R: Link>(world: &mut World, target: Entity, source: Entity) {
    world.core.storage_mut().relinks += 1;
    if source.is_local() && !target.is_local() {
        world.rules.local_edges.remove(&(target, source, TypeId::of::<R>()));
        return;
    } else if world.rules.waiting.remove((TypeId::of::<R>(), source, target)) {
        return;
    }
    if let Some(list) = world.write::<Sources<R>>(target) {
        list.remove_source(source);
        if list.count_sources() == 0 {
            world.strip::<Sources<R>>(target, Change::Strip);
        }
    }
}

/// Gives a single link another target in place, if that is all that a bundle in an `Option` holds.
fn retarget<R: Link>(world: &mut World, source: Entity, bundle: &mut dyn Any) -> bool {
    let is_simple = |new: &mut R| is_target(world, new.far());
    let Some(new) = bundle.downcast_mut::<Option<R>>().and_then(|it| it.take_if(is_simple)) else {
        return false;
    };
    let (target, holder) =
        (new.far(), world.write::<R::Holder>(source).expect("it is being overwritten"));
    let (old, ty) =
        (std::mem::replace(&mut holder.ends_mut()[0], new), ComponentType::of::<R::Holder>());
    let storage = world.core.storage_mut();
    if old.far() != target && storage.is_watched() {
        storage.note_edge(ty, (source, old.far()), Some(old));
        storage.note_edge::<R>(ty, (source, target), None);
    } else {
        storage.panics().hold(|| drop(old));
    }
    true
}

/// The whole of `retarget` for a plain link, with the lists. It declines whatever is not that simple.
fn repoint<R: Link>(world: &mut World, source: Entity, bundle: &mut dyn Any) -> bool {
    let Some(Some(new)) = bundle.downcast_ref::<Option<R>>() else { return false };
    let (Some([old]), new) = (world.get::<R::Holder>(source).map(Path::ends), new.far()) else {
        return false;
    };
    let old = old.far();
    if !world.is_living(new) || check_cycle::<R>(world, source, new).is_err() {
        return false;
    }
    world.step(|world| {
        retarget::<R>(world, source, bundle);
        if old != new {
            list_source::<R>(world, new, source);
            unlist_source::<R>(world, old, source);
        }
    });
    true
}

/// Takes a source off the lists of all its targets.
fn leave<R: Link>(world: &mut World, source: Entity) {
    let edges = world.get::<R::Holder>(source).map_or(&[][..], Path::ends);
    if let [edge] = edges {
        return unlist_source::<R>(world, edge.far(), source);
    }
    Targets::from_iter(edges.iter().map(End::far))
        .iter()
        .for_each(|&it| unlist_source::<R>(world, it, source));
}

/// Before a link is overwritten: takes away the edges to other targets than the new ones, as losses.
fn make_way<R: Link>(world: &mut World, source: Entity, new: &dyn Any) {
    let new = Targets::from_iter(edges_of::<R>(new).iter().map(End::far));
    let new = Ids::new(&new);
    if R::Holder::IS_MANY {
        cut::<R>(world, source, &|target| !new.has(target));
    } else if world.get::<R::Holder>(source).is_some_and(|old| !new.has(old.ends()[0].far())) {
        world.strip::<R::Holder>(source, Change::Strip);
    }
}

/// Removes the edges of a source whose targets `is_gone` picks. The lists are the caller's to keep.
pub(super) fn cut<R: Link>(world: &mut World, source: Entity, is_gone: &dyn Fn(Entity) -> bool) {
    if !world
        .get::<R::Holder>(source)
        .is_some_and(|it| it.ends().iter().any(|edge| is_gone(edge.far())))
    {
        return;
    }
    world.core.storage_mut().relinks += 1;
    let ty = ComponentType::of::<R::Holder>();
    if !R::Holder::IS_MANY {
        world.strip::<R::Holder>(source, Change::Complete);
        return world.rekey(ty, source);
    }
    let mut lost = SmallVec::<[R; 4]>::new();
    world
        .write::<R::Holder>(source)
        .into_iter()
        .for_each(|it| it.extract(|edge| is_gone(edge.far()), |edge| lost.push(edge)));
    lost.into_iter()
        .for_each(|edge| world.core.storage_mut().note_edge(ty, (source, edge.far()), Some(edge)));
}

/// Makes a value that has just entered a link: an edge that `is_void` picks goes, and a later edge to the same target
/// overwrites the first. No reader learns of those.
pub(super) fn tidy<R: Link>(
    world: &mut World,
    source: Entity,
    is_void: &dyn Fn(&World, Entity) -> bool,
) {
    let Some(edges) = world.get::<R::Holder>(source).map(Path::ends) else { return };
    if let (false, [edge]) = (R::Holder::IS_MANY, edges) {
        let is_void = is_void(world, edge.far());
        return cut::<R>(world, source, &|_| is_void);
    }
    let (mut firsts, mut extra) = (FxHashMap::default(), Vec::new());
    for (place, target) in edges.iter().map(End::far).enumerate() {
        let first = match edges.len() {
            ..=FEW => edges.iter().position(|edge| edge.far() == target).unwrap_or(place),
            _ => *firsts.entry(target).or_insert(place),
        };
        extra.extend((first < place || is_void(world, target)).then_some((first, place)));
    }
    if !extra.is_empty()
        && let Some(holder) = world.write::<R::Holder>(source)
    {
        extra.iter().for_each(|&(first, place)| holder.ends_mut().swap(first, place));
        let (mut places, mut extra, mut dropped) = (0.., extra.iter().peekable(), Vec::new());
        let is_extra =
            |_: &R| places.next().is_some_and(|place| extra.next_if(|it| it.1 == place).is_some());
        holder.extract(is_extra, |edge| dropped.push(edge));
        world.core.storage_mut().panics().hold(|| drop(dropped));
    }
}

/// After a source's link has been added, overwritten or removed. `old` are the targets that it had.
fn relink<R: Link>(world: &mut World, source: Entity, old: &[Entity]) {
    let targets = |world: &World| {
        Targets::from_iter(
            world.get::<R::Holder>(source).into_iter().flat_map(Path::ends).map(End::far),
        )
    };
    let mut new = targets(world);
    if new[..] == *old {
        return;
    }
    let is_void = |world: &World, target| !is_target(world, target);
    if new.len() > 1 || new.iter().any(|&target| is_void(world, target)) {
        let is_despawned = |&target: &Entity| {
            !target.is_null() && !target.is_placeholder() && is_void(world, target)
        };
        if R::IS_OWNED && new.iter().any(is_despawned) {
            world.rules.orphans.push(source);
        }
        tidy::<R>(world, source, &is_void);
        new = targets(world);
    }
    let (was, is) = (Ids::new(old), Ids::new(&new));
    for &target in new.iter().filter(|&&target| !was.has(target)) {
        list_source::<R>(world, target, source);
        if R::Holder::IS_MANY {
            world.core.storage_mut().note_edge::<R>(
                ComponentType::of::<R::Holder>(),
                (source, target),
                None,
            );
        }
    }
    old.iter()
        .filter(|&&target| !is.has(target))
        .for_each(|&target| unlist_source::<R>(world, target, source));
}

/// Puts those sources of `target` that `order` names in that order. The others keep their places.
fn reorder<R: Link>(world: &mut World, target: Entity, order: &[Entity]) {
    let Some(list) = world.get::<Sources<R>>(target) else { return };
    let listed = FxHashSet::from_iter(list.iter().map(End::far));
    let is_named = FxHashSet::from_iter(order);
    let mut order = order.iter().copied().filter(|source| listed.contains(source));
    let next =
        |source| is_named.contains(&source).then(|| order.next()).flatten().unwrap_or(source);
    let sorted = Vec::from_iter(list.iter().map(End::far).map(next));
    if !list.iter().map(End::far).eq(sorted.iter().copied()) {
        let list = world.write::<Sources<R>>(target).expect("it was just read").closed();
        list.iter_mut().zip(sorted).for_each(|(entry, source)| *entry = R::Source::new(source));
    }
}

/// For an edge that has waited for its target, which has now been spawned or never will be.
fn resume<R: Link>(world: &mut World, source: Entity, target: Entity) -> Result<(), Error> {
    if !world.has::<R::Holder>(source) {
        return Ok(());
    }
    let checked = check_cycle::<R>(world, source, target);
    if checked.is_ok() && world.is_living(target) {
        list_source::<R>(world, target, source);
    } else if checked.is_ok() && R::IS_OWNED {
        world.despawn_families(&[source]);
    } else {
        world.run_discard_hook(ComponentType::of::<R::Holder>(), source, Some(target));
        cut::<R>(world, source, &|other| other == target);
    }
    checked
}

impl World {
    /// Takes a component from an entity, whatever its rules. The hooks of what that adds become due.
    pub(in crate::world) fn strip<T: AnyComponent>(
        &mut self,
        entity: Entity,
        change: fn(TypeId) -> Change,
    ) {
        self.follow(entity, change(TypeId::of::<T>()), T::TYPES);
    }

    pub(super) fn follow(&mut self, entity: Entity, change: Change, parts: BundleTypes) {
        let storage = self.core.storage_mut();
        let Some(at) = storage.slots().locate(entity) else { return };
        let edge = storage
            .edge(storage.table(at.table).archetype, change, &parts)
            .expect("it is never refused");
        let entering = SmallVec::<[Ty; 4]>::from_slice(&edge.entering);
        self.core.apply(Follow((entity, at), change, parts));
        entering.into_iter().for_each(|ty| self.note_entered(ty, entity, None));
    }

    /// Removes an edge that is there, on both sides.
    pub(in crate::world) fn remove_edge<R: Link>(&mut self, source: Entity, target: Entity) {
        cut::<R>(self, source, &|other| other == target);
        unlist_source::<R>(self, target, source);
    }
}
