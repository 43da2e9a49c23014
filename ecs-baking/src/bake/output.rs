//! Copies what is kept out of the baking world.

use ecs_core::{Buffer, Entity, LinkedEntityGroup, Prefab, World};
use ecs_transforms::{LocalTransform, Parent, PostTransformMatrix};
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::losses::{self, Inspector};
use super::outline;
use super::settings::Settings;
use super::state::{Role, State};
use crate::authoring::node::NodeKind;
use crate::authoring::pose::{Pose, WorldPose};
use crate::authoring::usage::TransformUsage;
use crate::baked::{Baked, Directory, Entry, SourceFile};
use crate::components::BakingOnly;
use crate::diagnostics::error::BakeError;

pub(super) fn is_kept(world: &World, entity: Entity) -> bool {
    world.is_living(entity) && !world.has::<BakingOnly>(entity)
}

/// The baking world, once all systems have run.
struct Output<'a> {
    state: &'a State,
    layout: &'a Layout,
    baking: &'a World,
    /// The slot of each entity that has one. Baking systems created the others.
    slots: FxHashMap<Entity, usize>,
    /// The world poses that have been worked out.
    poses: FxHashMap<Entity, WorldPose>,
}

pub(super) fn finish(
    settings: &Settings,
    state: State,
    layout: &Layout,
    mut baking: World,
) -> Result<Baked, BakeError> {
    for sweep in &settings.sweeps {
        sweep(&mut baking)?;
    }
    let slotted = || layout.order.iter().map(|&slot| (state.slots[slot].entity, slot));
    let slots: FxHashMap<_, _> = slotted().collect();
    let created = baking.entities().filter(|entity| !slots.contains_key(entity));
    let originals = slotted().map(|(entity, _)| entity).chain(created);
    let originals: Vec<_> = originals.filter(|&entity| is_kept(&baking, entity)).collect();
    for &owner in &originals {
        // The copy would follow a group to members that are not kept.
        if let Some(group) = baking.get::<Buffer<LinkedEntityGroup>>(owner) {
            let kept = group
                .iter()
                .copied()
                .filter(|member| is_kept(&baking, member.0))
                .collect::<Buffer<_>>();
            baking.set(owner, kept)?;
        }
    }
    let mut output =
        Output { state: &state, layout, baking: &baking, slots, poses: FxHashMap::default() };

    // Besides dropping the rest, this copy proves that every later one can be made.
    let mut world = World::with_threads(1).without_hooks();
    let entities = world.copy_from(&baking, &originals).map_err(|error| {
        let trace = |&it: &Entity| Some(output.blame(it, losses::not_cloneable(&baking, it)?));
        originals.iter().find_map(trace).unwrap_or_else(|| error.into())
    })?;
    let chunk_values = &state.chunk_values - &settings.chunk_defaults;
    let mut inspector = Inspector::new(&baking, &world, chunk_values);
    for (&original, &copy) in originals.iter().zip(&entities) {
        inspector.check(original, copy).map_err(|error| output.blame(original, error))?;
    }
    for (&original, &copy) in originals.iter().zip(&entities) {
        output.mend(original, copy, &mut world).map_err(|error| output.blame(original, error))?;
    }

    let directory = output.directory(&originals).into();
    let outline = outline::draw_up(&state, &baking, &output.slots, &originals);
    let files = state.sources.into_iter().map(|source| SourceFile {
        mesh_names: source.tree.forest().mesh_names.clone(),
        path: source.path,
    });
    Ok(Baked {
        world,
        entities,
        directory,
        outline,
        files: files.collect(),
        warnings: state.notes.warnings.iter().map(BakeError::to_string).collect(),
        extras: state.notes.extras,
    })
}

impl Output<'_> {
    fn blame(&self, entity: Entity, error: BakeError) -> BakeError {
        match self.slots.get(&entity) {
            Some(&slot) => self.state.blame(slot, error),
            None => error.within("an entity that a baking system created, without `BakingOnly`"),
        }
    }

    /// Closes the gaps that the entities which are left out leave in a copy.
    fn mend(&mut self, original: Entity, copy: Entity, world: &mut World) -> Result<(), BakeError> {
        let Some(&Parent(parent)) = self.baking.get(original) else { return Ok(()) };
        let slot = self.slots.get(&original).map(|&slot| &self.state.slots[slot]);
        if slot.is_none() && self.baking.has::<Prefab>(parent) && !world.has::<Prefab>(copy) {
            return Err(BakeError::new(
                "it is under a prefab and no part of it; create it with `Baker::additional_entity`",
            ));
        }
        if is_kept(self.baking, parent) {
            return Ok(());
        }
        let is_manual = slot.is_some_and(|it| it.usage.contains(TransformUsage::MANUAL_OVERRIDE));
        if world.has::<LocalTransform>(copy) && !is_manual {
            let pose = self.world_pose(original).pose();
            let (transform, post) = pose.split(world.has::<PostTransformMatrix>(copy));
            world.insert(copy, transform)?;
            post.map_or(Ok(()), |post| world.insert(copy, post))?;
        }
        Ok(())
    }

    /// Where an entity is, after what the systems have done to it and to its ancestors.
    fn world_pose(&mut self, entity: Entity) -> WorldPose {
        let (mut chain, mut next) = (Vec::new(), entity);
        let mut pose = loop {
            if let Some(&known) = self.poses.get(&next) {
                break known;
            }
            let Some(&local) = self.baking.get::<LocalTransform>(next) else {
                let slot = self.slots.get(&next).filter(|_| !next.is_null());
                break slot.map_or(WorldPose::ORIGIN, |&slot| self.layout.places[slot].world);
            };
            chain.push((next, Pose::join(local, self.baking.get(next).copied())));
            next = self.baking.get::<Parent>(next).map_or(Entity::NULL, |parent| parent.0);
        };
        for (entity, local) in chain.into_iter().rev() {
            pose = pose.then(&local);
            self.poses.insert(entity, pose);
        }
        pose
    }

    fn directory(&self, originals: &[Entity]) -> Directory {
        let (mut directory, tree) = (Directory::default(), &self.state.sources[0].tree);
        for (position, entity) in originals.iter().enumerate() {
            let Some(slot) = self.slots.get(entity).map(|&it| &self.state.slots[it]) else {
                continue;
            };
            if slot.origin.file != 0 || slot.role != Role::Primary {
                continue;
            }
            let index = slot.origin.node;
            match (tree[index].kind, tree.parent(index)) {
                (NodeKind::Scene(_), _) => directory.scene = Some(position),
                (NodeKind::Instance(number), Some(holder)) => {
                    directory.instances.push((holder, number, position));
                }
                _ => {
                    directory.nodes.resize(directory.nodes.len().max(index + 1), None);
                    directory.nodes[index] =
                        Some(Entry { position, name: tree[index].name.clone() });
                }
            }
        }
        directory.instances.sort_unstable();
        directory
    }
}
