//! Propagation by bevy_transform's systems, chained as its plugin chains them.

use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::ScheduleSystem;
use bevy_transform::prelude::*;
use bevy_transform::systems::{
    StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms,
    sync_simple_transforms,
};
use ecs_transforms::LocalTransform;

use super::common::{parallel_entry, serial_schedule};
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::forest::{self, Frame, Motion, STEP, Shape};
use crate::work::fragments::for_each_tag;

struct State {
    world: World,
    schedule: Schedule,
    transforms: QueryState<&'static mut Transform>,
    ids: Vec<Entity>,
    frame: Frame,
}

pub fn propagate(shape: Shape, motion: Motion, size: usize) -> Vec<Contestant> {
    let variant = |(name, world)| {
        parallel_entry(name, State::new(world, shape, motion, size))
            .prepare(move |state, round| state.frame = Frame::draw(shape, motion, size, round))
            .run(State::run_frame)
            .checksum(|state| checksum(&mut state.world))
    };
    worlds().map(variant).into()
}

impl State {
    fn new(mut world: World, shape: Shape, motion: Motion, size: usize) -> Self {
        let mut ids = Vec::new();
        for node in 0..shape.nodes(size) {
            let transform = convert(forest::local(node));
            ids.push(match shape.parent(node) {
                Some(parent) => world.spawn((transform, ChildOf(ids[parent]))).id(),
                None => world.spawn(transform).id(),
            });
            for_each_tag!(shape.archetype(node), |tag| world.entity_mut(ids[node]).insert(tag));
        }
        let mut schedule = serial_schedule();
        if motion.moves_all() {
            schedule.add_systems((shift::<()>, propagation()).chain());
        } else if motion == Motion::Roots {
            schedule.add_systems((shift::<Without<ChildOf>>, propagation()).chain());
        } else {
            schedule.add_systems(propagation());
        }
        Self { transforms: world.query(), world, schedule, ids, frame: Frame::default() }
    }

    fn run_frame(&mut self) {
        let Self { world, ids, frame, .. } = self;
        for &(child, parent) in &frame.reparented {
            world.entity_mut(ids[child]).insert(ChildOf(ids[parent]));
        }
        for &(child, parent, local) in &frame.replaced {
            world.despawn(ids[child]);
            ids[child] = world.spawn((convert(local), ChildOf(ids[parent]))).id();
        }
        let mut transforms = self.transforms.query_mut(&mut *world);
        for &node in &frame.moved {
            transforms.get_mut(ids[node]).unwrap().translation.x += STEP;
        }
        self.schedule.run(world);
        world.clear_trackers();
    }
}

fn shift<F: QueryFilter>(mut transforms: Query<&mut Transform, F>) {
    transforms.par_iter_mut().for_each(|mut transform| transform.translation.x += STEP);
}

/// A new world for each setting of the static transform optimisation.
pub fn worlds() -> [(&'static str, World); 2] {
    [
        ("static optimisation on", StaticTransformOptimizations::Enabled),
        ("static optimisation off", StaticTransformOptimizations::Disabled),
    ]
    .map(|(name, setting)| {
        let mut world = World::new();
        world.insert_resource(setting);
        (name, world)
    })
}

pub fn propagation() -> ScheduleConfigs<ScheduleSystem> {
    (mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms).chain()
}

/// Goes through arrays, because bevy has its own version of glam.
pub fn convert(local: LocalTransform) -> Transform {
    Transform {
        translation: local.position.to_array().into(),
        rotation: bevy_math::Quat::from_array(local.rotation.to_array()),
        scale: [local.scale; 3].into(),
    }
}

pub fn checksum(world: &mut World) -> Checksum {
    (world.query::<&GlobalTransform>().iter(world))
        .map(|global| forest::checksum(global.to_matrix().to_cols_array()))
        .sum()
}
