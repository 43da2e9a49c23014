//! Derives each `Buffer<Child>` from the `Parent` components.
//!
//! `PreviousParent` says in which list an entity stands, and outlives the entity as a cleanup
//! component. The work is in proportion to the links that changed, their ancestors and their
//! siblings. A frame without such a link makes no structural change, and so waits for no job.

use ecs_core::prelude::*;
use ecs_core::{Error, Version};

use crate::components::{Children, InTree, PreviousParent, Settled};
use crate::marks::Marks;
use crate::{Child, LocalToWorld, Parent, TransformError};

/// The chunks in which a link may have changed.
type Unsettled = (Or<(With<Parent>, InTree)>, Or<(Changed<Parent>, OrderChanged)>);
type Unlisted = (With<Parent>, Absent<PreviousParent>);
type Detached = (With<PreviousParent>, Absent<Parent>);

/// Keeps every `Buffer<Child>` in step with the [`Parent`] components.
///
/// An entity loses its `Parent` if that is null or has been despawned, or if it closes a cycle.
/// The last is also an error of the frame. A link to an entity that a command has yet to spawn waits
/// for it. Prefabs and disabled entities are skipped.
#[derive(Default)]
pub struct ParentSystem {
    /// Entities whose `Parent` differs from their `PreviousParent`.
    moved: Vec<Entity>,
    /// Parents and the children that leave them.
    leaving: Vec<(Entity, Entity)>,
    /// Ancestors of those that stand in another list than their `Parent` says. They leave it even
    /// if they are hidden, or restoring the old link could close a cycle that no search sees.
    unsettled: Vec<Entity>,
    /// Entities whose `Parent` names one that a command has yet to spawn.
    waiting: Vec<Entity>,
    scratch: Vec<Entity>,
    marks: Marks,
}

/// The marks of the search for cycles.
const MOVED: u8 = 1;
const ON_PATH: u8 = 2;
const REACHES_ROOT: u8 = 4;

#[system(group = Transform, derives = (LocalToWorld, Children, Parent))]
impl ParentSystem {
    fn update(
        &mut self,
        world: &mut World,
        state: SystemState,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        if world
            .query::<(), (Unsettled, IncludePrefabs, IncludeDisabled)>()
            .set_since(state.last_version())
            .is_empty()
        {
            return Ok(());
        }
        self.orphan_children_of_despawned(world)?;
        if !world.query::<(), Unlisted>().is_empty() {
            world.select::<Unlisted>().insert((PreviousParent(Entity::NULL), Settled))?;
        }
        self.find_moved(world, state.last_version())?;
        let cycles = self.break_cycles(world)?;
        self.leave_old_parents(world)?;
        self.join_new_parents(world)?;
        if !self.waiting.is_empty() {
            // As a write after this run, so that the next looks at them again.
            world.checkpoint();
            self.waiting.iter().for_each(|&child| _ = world.get_mut::<Parent>(child));
        }
        match &cycles[..] {
            [] => Ok(()),
            [cycle] => Err(cycle.clone().into()),
            cycles => {
                Err(cycles.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n").into())
            }
        }
    }

    fn orphan_children_of_despawned(&mut self, world: &mut World) -> Result<(), Error> {
        self.leaving.clear();
        for (parent, children) in world.query::<(Entity, &Children), Despawned>() {
            self.leaving.extend(children.iter().map(|child| (parent, child.0)));
        }
        for &(parent, child) in &self.leaving {
            if world.get(child) == Some(&Parent(parent)) {
                world.remove::<Parent>(child)?;
            }
            // A hidden child keeps this until it is shown, and may name the dead parent again.
            if let Some(previous) = world.get_mut::<PreviousParent>(child) {
                previous.0 = Entity::NULL;
            }
        }
        if !world.query::<(), (With<Children>, Despawned)>().is_empty() {
            world.select::<(With<Children>, Despawned)>().remove::<Children>()?;
        }
        Ok(())
    }

    fn find_moved(&mut self, world: &mut World, since: Version) -> Result<(), Error> {
        self.moved.clear();
        let mut links =
            world.query::<(&Parent, &PreviousParent), Or<(Changed<Parent>, OrderChanged)>>();
        let mut inspected = false;
        for (chunk, (parents, previous)) in links.set_since(since).chunks() {
            let differs =
                |&row: &usize| parents[row].0 != previous[row].0 || parents[row].0.is_null();
            self.moved
                .extend(chunk.touched::<Parent>().filter(differs).map(|row| chunk.entities()[row]));
            inspected = true;
        }
        if inspected && let Some(first) = first_listed(world) {
            // Stamps the chunk, for `settled_version`.
            world.get_mut::<Settled>(first);
        }
        self.scratch.clear();
        self.scratch.extend(self.moved.extract_if(.., |child| {
            !parent_of(world, *child).is_some_and(|parent| world.is_living(parent))
        }));
        self.waiting.clear();
        self.waiting.extend(self.scratch.extract_if(.., |child| {
            let is_unborn = |parent: Entity| !parent.is_placeholder() && world.is_pending(parent);
            parent_of(world, *child).is_some_and(is_unborn)
        }));
        self.scratch.iter().try_for_each(|&orphan| world.remove::<Parent>(orphan))
    }

    /// Climbs from each moved entity, and takes the `Parent` of one moved entity in each cycle.
    fn break_cycles(&mut self, world: &mut World) -> Result<Vec<TransformError>, Error> {
        let (marks, path, mut cycles) = (&mut self.marks, &mut self.scratch, Vec::new());
        marks.clear();
        self.unsettled.clear();
        self.moved.iter().for_each(|&child| marks.set(child, MOVED));
        for &start in &self.moved {
            path.clear();
            let mut next = Some(start);
            while let Some(entity) = next.filter(|&entity| marks.get(entity) <= MOVED) {
                let parent = parent_of(world, entity);
                let listed = world.get::<PreviousParent>(entity).map(|previous| previous.0);
                if marks.get(entity) != MOVED && listed.is_some() && listed != parent {
                    self.unsettled.push(entity);
                }
                marks.set(entity, marks.get(entity) | ON_PATH);
                path.push(entity);
                next = parent.filter(|&parent| world.contains(parent));
            }
            if let Some(again) = next.filter(|&entity| marks.get(entity) & REACHES_ROOT == 0) {
                let mut cycle =
                    path[path.iter().position(|&entity| entity == again).unwrap_or(0)..].to_vec();
                // Without one it was closed by a hidden entity, and is found when that is shown.
                if let Some(culprit) =
                    cycle.iter().position(|&entity| marks.get(entity) & MOVED != 0)
                {
                    cycle.rotate_left(culprit);
                    world.remove::<Parent>(cycle[0])?;
                    cycles.push(TransformError::Cycle(cycle));
                }
            }
            path.iter().for_each(|&entity| marks.set(entity, REACHES_ROOT));
        }
        Ok(cycles)
    }

    fn leave_old_parents(&mut self, world: &mut World) -> Result<(), Error> {
        self.leaving.clear();
        let detached = world.query::<(Entity, &PreviousParent), Absent<Parent>>();
        self.leaving.extend(detached.iter().map(|(child, previous)| (previous.0, child)));
        let any_detached = !self.leaving.is_empty();
        self.moved.retain(|&child| world.has::<Parent>(child));
        self.leaving.extend(
            self.moved
                .iter()
                .filter_map(|&child| Some((world.get::<PreviousParent>(child)?.0, child))),
        );
        for &child in &self.unsettled {
            if let Some(previous) = world.get_mut::<PreviousParent>(child) {
                self.leaving.push((std::mem::replace(&mut previous.0, Entity::NULL), child));
            }
        }
        self.leaving.retain(|(parent, _)| world.has::<Children>(*parent));
        self.leaving.sort_unstable();

        self.marks.clear();
        self.leaving.iter().for_each(|&(_, child)| self.marks.set(child, MOVED));
        for siblings in self.leaving.chunk_by(|a, b| a.0 == b.0) {
            let parent = siblings[0].0;
            let Some(children) = world.get_mut::<Children>(parent) else { continue };
            children.retain(|child| self.marks.get(child.0) == 0);
            if children.is_empty() {
                world.remove::<Children>(parent)?;
            }
        }
        if any_detached {
            world.select::<Detached>().remove::<(PreviousParent, Settled)>()?;
        }
        Ok(())
    }

    fn join_new_parents(&mut self, world: &mut World) -> Result<(), Error> {
        for &child in &self.moved {
            let Some(parent) = parent_of(world, child) else { continue };
            world.set(child, PreviousParent(parent))?;
            match world.get_mut::<Children>(parent) {
                Some(children) => children.push(Child(child)),
                None => world.insert(parent, Children::from([Child(child)]))?,
            }
        }
        Ok(())
    }
}

/// An update takes nothing but memory from the last, so a snapshot needs none of it.
impl Clone for ParentSystem {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl std::fmt::Debug for ParentSystem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ParentSystem").finish_non_exhaustive()
    }
}

fn parent_of(world: &World, child: Entity) -> Option<Entity> {
    Some(world.get::<Parent>(child)?.0)
}

fn first_listed(world: &mut World) -> Option<Entity> {
    world.query::<Entity, With<PreviousParent>>().into_iter().next()
}

/// A version up to which the `Parent` of every visible entity has been taken into account.
///
/// Only the system writes `Settled`, so any version of that will do. It keeps the first
/// one recent.
pub(crate) fn settled_version(world: &mut World) -> Version {
    first_listed(world).and_then(|first| world.change_version::<Settled>(first)).unwrap_or_default()
}
