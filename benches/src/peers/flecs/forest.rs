//! Propagation over `ChildOf`.
//!
//! flecs has hierarchies but no transform types, so this is the usual system
//! for them: a `cascade` query, which visits tables in order of depth. Workers
//! do not wait for each other between depths, so only roots can be shared out.

use ecs_transforms::LocalTransform;
use flecs_ecs::prelude::*;
use glam::{Affine3A, Mat4, Vec3};

use super::access;
use super::common::{entry, parallel_world, progress};
use super::fragments::add_tag;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::Local;
use crate::work::forest::{self, Frame, Motion, STEP, Shape};
use crate::work::fragments::for_each_tag;

#[derive(Clone, Copy, Default, Component)]
pub struct Global(Affine3A);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Every table, on one thread.
    Serial,
    /// Every table, with the moves and the roots on two threads.
    Parallel,
    /// Only the tables that changed, on one thread.
    Changed,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Serial => "cascade",
            Self::Parallel => "cascade, parallel roots",
            Self::Changed => "cascade, changed tables",
        }
    }

    pub fn world(self) -> World {
        match self {
            Self::Parallel => parallel_world(),
            Self::Serial | Self::Changed => World::new(),
        }
    }
}

pub fn propagate(shape: Shape, motion: Motion, size: usize) -> Vec<Contestant> {
    let variant = |mode: Mode| {
        let world = mode.world();
        let mut ids = Vec::new();
        for node in 0..shape.nodes(size) {
            let parent = shape.parent(node).map(|parent| ids[parent]);
            ids.push(spawn(&world, parent, forest::local(node)));
            for_each_tag!(shape.archetype(node), |tag| add_tag(
                world.entity_from_id(ids[node]),
                tag
            ));
        }
        if motion.moves_all() {
            world.system::<&mut Local>().par_each(|local| local.0.position.x += STEP);
        } else if motion == Motion::Roots {
            (world.system::<&mut Local>().without((flecs::ChildOf, flecs::Wildcard)))
                .par_each(|local| local.0.position.x += STEP);
        }
        add_propagation(&world, mode);
        entry(mode.name(), (world, ids, Frame::default()))
            .prepare(move |(.., frame), round| *frame = Frame::draw(shape, motion, size, round))
            .run(move |(world, ids, frame)| {
                edit(world, ids, frame, mode);
                progress(world);
            })
            .checksum(|(world, ..)| checksum(world))
    };
    let mut variants = vec![variant(Mode::Parallel)];
    match shape {
        // Each child has a table of its own. That is slow in every
        // mode, and checking the tables for changes costs more than it saves.
        Shape::Deep | Shape::Pairs => {}
        _ if motion.moves_all() => variants.push(variant(Mode::Serial)),
        _ => variants.push(variant(Mode::Changed)),
    }
    variants
}

fn edit(world: &World, ids: &mut [Entity], frame: &Frame, mode: Mode) {
    for &(child, parent) in &frame.reparented {
        world.entity_from_id(ids[child]).child_of(ids[parent]);
    }
    for &(child, parent, local) in &frame.replaced {
        world.entity_from_id(ids[child]).destruct();
        ids[child] = spawn(world, Some(ids[parent]), local);
    }
    for &node in &frame.moved {
        let entity = world.entity_from_id(ids[node]);
        // SAFETY: Edits come between frames, when no query is running.
        unsafe { access::update::<Local>(entity, |local| local.0.position.x += STEP) };
        if mode == Mode::Changed {
            entity.modified(Local::id());
        }
    }
}

fn spawn(world: &World, parent: Option<Entity>, local: LocalTransform) -> Entity {
    let entity = world.entity().set(Local(local)).set(Global::default());
    parent.map_or(entity, |parent| entity.child_of(parent)).id()
}

pub fn add_propagation(world: &World, mode: Mode) {
    let skip_unchanged = mode == Mode::Changed;

    let mut roots = world.system::<&Local>();
    roots.with(Global::id()).set_out();
    roots.without((flecs::ChildOf, flecs::Wildcard));
    if skip_unchanged {
        roots.detect_changes();
    }
    roots.par_run(move |tables| update(tables, skip_unchanged, |_| matrix));

    let mut children = world.system::<&Local>();
    children.with(Global::id()).set_out();
    children.with(Global::id()).set_in().parent().cascade();
    if skip_unchanged {
        children.detect_changes();
    }
    children.run(move |tables| {
        update(tables, skip_unchanged, |table| {
            let parent = table.field::<Global>(2)[0].0;
            move |local: &Local| parent * matrix(local)
        });
    });
}

/// `for_table` returns the function that gives the world matrices of one table.
fn update<F: Fn(&Local) -> Affine3A>(
    mut tables: TableIter,
    skip_unchanged: bool,
    for_table: impl Fn(&TableIter) -> F,
) {
    while tables.next() {
        if skip_unchanged && !tables.is_changed() {
            tables.skip();
            continue;
        }
        let to_world = for_table(&tables);
        let (locals, mut globals) = (tables.field::<Local>(0), tables.field_mut::<Global>(1));
        for (global, local) in globals.as_mut_slice().iter_mut().zip(locals.as_slice()) {
            global.0 = to_world(local);
        }
    }
}

#[inline]
fn matrix(Local(local): &Local) -> Affine3A {
    Affine3A::from_scale_rotation_translation(
        Vec3::splat(local.scale),
        local.rotation,
        local.position,
    )
}

pub fn checksum(world: &World) -> Checksum {
    let mut sum = Checksum::default();
    world.each::<&Global>(|global| sum += forest::checksum(Mat4::from(global.0).to_cols_array()));
    sum
}
