//! The operations that are generic over a bundle or a link, as tables of functions.

use ecs_core::prelude::*;
use ecs_core::{Error, Link};

use super::kinds::*;

/// What selections select.
pub type Picked = (With<Depth>, IncludePrefabs, IncludeDisabled);

type Outcome = Result<(), Error>;

/// A bundle. Its functions take a value for each of its kinds.
pub struct Shape {
    pub kinds: &'static [Kind],
    pub spawn: fn(&mut World, &[Vec<Value>]) -> Vec<Entity>,
    pub insert: fn(&mut World, Entity, &[Value]) -> Outcome,
    pub remove: fn(&mut World, Entity) -> Outcome,
    pub insert_all: fn(&mut World, &[Value]) -> Outcome,
    pub remove_all: fn(&mut World) -> Outcome,
    pub record_spawn: fn(&mut CommandBuffer, &[Value]) -> Entity,
    pub record_insert: fn(&mut CommandBuffer, Entity, &[Value]),
    pub record_remove: fn(&mut CommandBuffer, Entity),
    pub record_insert_all: fn(&mut CommandBuffer, &[Value]),
    pub record_remove_all: fn(&mut CommandBuffer),
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kinds.fmt(f)
    }
}

trait Parts: Bundle + Clone {
    const KINDS: &[Kind];

    fn of(values: &[Value]) -> Self;
}

impl<A: Modelled + Bundle> Parts for A {
    const KINDS: &[Kind] = &[A::KIND];

    fn of(values: &[Value]) -> Self {
        A::make(&values[0])
    }
}

impl<A: Modelled + Bundle, B: Modelled + Bundle> Parts for (A, B) {
    const KINDS: &[Kind] = &[A::KIND, B::KIND];

    fn of(values: &[Value]) -> Self {
        (A::make(&values[0]), B::make(&values[1]))
    }
}

const fn shape<B: Parts>() -> Shape {
    Shape {
        kinds: B::KINDS,
        spawn: |world, all| match all {
            [values] => vec![world.spawn(B::of(values))],
            _ => world.spawn_batch(all.iter().map(|values| B::of(values))),
        },
        insert: |world, entity, values| world.insert(entity, B::of(values)),
        remove: |world, entity| world.remove::<B>(entity),
        insert_all: |world, values| world.select::<Picked>().insert(B::of(values)).map(drop),
        remove_all: |world| world.select::<Picked>().remove::<B>().map(drop),
        record_spawn: |buffer, values| buffer.spawn(B::of(values)),
        record_insert: |buffer, entity, values| buffer.insert(entity, B::of(values)),
        record_remove: |buffer, entity| buffer.remove::<B>(entity),
        record_insert_all: |buffer, values| buffer.select::<Picked>().insert(B::of(values)),
        record_remove_all: |buffer| buffer.select::<Picked>().remove::<B>(),
    }
}

/// One kind on its own.
pub struct Sole {
    pub shape: Shape,
    pub get: fn(&World, Entity) -> Option<Value>,
    pub set: fn(&mut World, Entity, &[Edge]) -> Outcome,
    pub record_set: fn(&mut CommandBuffer, Entity, &[Edge]),
}

impl std::fmt::Debug for Sole {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.shape.fmt(f)
    }
}

const fn sole<T: Modelled + Bundle>() -> Sole {
    Sole {
        shape: shape::<T>(),
        get: |world, entity| world.get::<T>(entity).map(T::read),
        set: |world, entity, value| world.set(entity, T::make(value)),
        record_set: |buffer, entity, value| buffer.set(entity, T::make(value)),
    }
}

pub static SOLES: [Sole; 21] = [
    sole::<Depth>(),
    sole::<Aims>(),
    sole::<Inside>(),
    sole::<Tied>(),
    sole::<Wed>(),
    sole::<Buffer<Likes>>(),
    sole::<Buffer<Needs>>(),
    sole::<Body>(),
    sole::<Cell>(),
    sole::<Name>(),
    sole::<Idle>(),
    sole::<Walking>(),
    sole::<Handle>(),
    sole::<Team>(),
    sole::<Unit>(),
    sole::<Switch>(),
    sole::<Fuse>(),
    sole::<Cache>(),
    sole::<Prefab>(),
    sole::<Disabled>(),
    sole::<Buffer<LinkedEntityGroup>>(),
];

pub static PAIRS: [Shape; 10] = [
    shape::<(Inside, Depth)>(),
    shape::<(Aims, Buffer<Likes>)>(),
    shape::<(Name, Inside)>(),
    shape::<(Wed, Tied)>(),
    shape::<(Buffer<Needs>, Switch)>(),
    shape::<(Body, Unit)>(),
    shape::<(Unit, Walking)>(),
    shape::<(Idle, Walking)>(),
    shape::<(Name, Prefab)>(),
    shape::<(Cell, Handle)>(),
];

/// A link.
pub struct Relation {
    pub kind: Kind,
    pub sources: fn(&World, Entity) -> Option<Vec<Entity>>,
    pub descendants: fn(&World, Entity) -> Vec<Entity>,
    pub link: fn(&mut World, Entity, Edge) -> Outcome,
    pub unlink: fn(&mut World, Entity, Entity) -> Outcome,
    pub unlink_sources: fn(&mut World, Entity) -> Outcome,
    pub move_source: fn(&mut World, Entity, Entity, usize) -> Outcome,
    pub despawn_tree: fn(&mut World, Entity) -> Outcome,
    pub record_link: fn(&mut CommandBuffer, Entity, Edge),
    pub record_unlink: fn(&mut CommandBuffer, Entity, Entity),
    pub record_unlink_sources: fn(&mut CommandBuffer, Entity),
    pub record_move_source: fn(&mut CommandBuffer, Entity, Entity, usize),
    pub record_despawn_tree: fn(&mut CommandBuffer, Entity),
}

impl std::fmt::Debug for Relation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kind.fmt(f)
    }
}

const fn relation<R: Element + Link>() -> Relation {
    Relation {
        kind: R::KIND,
        sources: |world, target| {
            Some(world.get::<Sources<R>>(target)?.iter().map(|&it| it.into()).collect())
        },
        descendants: |world, root| world.descendants_by::<R>(root).collect(),
        link: |world, source, edge| world.link(source, R::of(edge)),
        unlink: World::unlink::<R>,
        unlink_sources: World::unlink_sources::<R>,
        move_source: World::move_source::<R>,
        despawn_tree: World::despawn_tree_by::<R>,
        record_link: |buffer, source, edge| buffer.link(source, R::of(edge)),
        record_unlink: |buffer, source, target| buffer.unlink::<R>(source, target),
        record_unlink_sources: |buffer, target| buffer.unlink_sources::<R>(target),
        record_move_source: |buffer, source, target, to| {
            buffer.move_source::<R>(source, target, to)
        },
        record_despawn_tree: |buffer, root| buffer.despawn_tree_by::<R>(root),
    }
}

pub static RELATIONS: [Relation; 6] = [
    relation::<Aims>(),
    relation::<Inside>(),
    relation::<Tied>(),
    relation::<Wed>(),
    relation::<Likes>(),
    relation::<Needs>(),
];
