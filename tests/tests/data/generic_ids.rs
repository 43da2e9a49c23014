//! Ids in generic fields, which are found or refused only once the arguments are known.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use ecs_core::ErrorKind;
use ecs_core::prelude::*;
use ecs_tests::assert_fails;

use crate::data::common::*;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(clone)]
struct Unmarked<T>(T);

#[derive(MapEntities, Clone, Debug, PartialEq)]
struct Link(Entity);

/// `naming(id)` must follow its id through `instantiate`, `copy_from` and playback.
#[track_caller]
fn assert_follows<T: Component + PartialEq + std::fmt::Debug>(naming: impl Fn(Entity) -> T) {
    let (mut world, mut other, mut buffer) = (world(), world(), CommandBuffer::new());
    let placeholder = buffer.spawn(());
    buffer.insert(placeholder, naming(placeholder));
    buffer.playback(&mut world).unwrap();
    let source = buffer.resolve(placeholder).unwrap();
    assert_eq!(world.get(source), Some(&naming(source)));

    let copy = world.instantiate(source).unwrap();
    assert_eq!(world.get(copy), Some(&naming(copy)));
    let abroad = other.copy_from(&world, &[copy]).unwrap()[0];
    assert_eq!(other.get(abroad), Some(&naming(abroad)));
}

#[test]
fn the_usual_holders_of_ids_need_no_mark() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(clone)]
    enum Plan<T> {
        Visit(Vec<(u8, T)>),
    }
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(clone, buffer = 1)]
    struct Stop<T>(T);
    #[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
    #[component(clone, shared)]
    struct Squad<T>(T);
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(clone, managed)]
    struct Script<T>(T);
    #[derive(MapEntities, Clone, Debug, PartialEq)]
    struct Wrapper<T>(T);
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Outer(Unmarked<Entity>, Box<Unmarked<Entity>>, Wrapper<Entity>);

    assert_follows(Unmarked);
    assert_follows(|id| Unmarked(Some(id)));
    assert_follows(|id| Unmarked(vec![id]));
    assert_follows(|id| Plan::Visit(vec![(0, id)]));
    assert_follows(|id| Buffer::from([Stop(id)]));
    assert_follows(Squad);
    assert_follows(Script);
    assert_follows(|id| Outer(Unmarked(id), Box::new(Unmarked(id)), Wrapper(id)));
}

#[test]
fn a_mark_or_a_bound_reaches_any_holder() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(clone)]
    struct Marked<T>(#[entities] T);
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(clone)]
    struct Bounded<T: MapEntities>(Option<T>);
    assert_follows(|id| Marked((1.0, Link(id))));
    assert_follows(|id| Bounded(Some([Link(id)])));
}

/// Copies and commands must refuse `naming(id)`, and create nothing.
#[track_caller]
fn assert_hidden<T: Component>(naming: impl Fn(Entity) -> T, name: &str) {
    let (mut world, mut other, mut buffer) = (world(), world(), CommandBuffer::new());
    let source = world.spawn(naming(Entity::NULL));
    let words = [name, "#[entities]", "#[entities(skip)]"];
    assert_fails(world.instantiate(source), ErrorKind::NotRemappable, &words);
    assert_fails(other.copy_from(&world, &[source]), ErrorKind::NotRemappable, &words);
    assert_eq!((world.len(), other.len()), (1, 0));

    let placeholder = buffer.spawn(());
    assert_panics(|| buffer.spawn(naming(placeholder)), &words);
}

#[test]
fn an_id_out_of_reach_is_refused() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Counted<T>(Arc<T>);
    #[derive(Component, Clone)]
    #[component(clone, buffer = 1)]
    struct Stop<T>(T);

    assert_hidden(|id| Unmarked(Link(id)), "`Unmarked<Link>`");
    assert_hidden(|id| Unmarked(Box::new((1_u8, id))), "`Unmarked<Box<(u8, Entity)>>`");
    assert_hidden(|id| Unmarked(Arc::new(Mutex::new(id))), "Mutex<Entity>");
    assert_hidden(|id| Counted(Arc::new(id)), "`Counted<Entity>`");
    assert_hidden(|id| Buffer::from([Stop(Link(id))]), "`Buffer<Stop<Link>>`");
}

#[test]
fn an_id_out_of_reach_in_a_nested_generic_type_stops_the_copy() {
    #[derive(Component, Clone)]
    struct Outer(Unmarked<Link>);
    let mut world = world();
    let source = world.spawn(Outer(Unmarked(Link(Entity::NULL))));
    assert_panics(|| world.instantiate(source), &["`Unmarked<Link>`", "#[entities]"]);
    assert_eq!(world.len(), 1);
}

#[test]
fn arguments_without_ids_need_no_mark() {
    #[derive(Clone, Debug, PartialEq)]
    struct Stats(String, Vec<f64>);
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(clone)]
    struct Kind<T>(u64, PhantomData<T>);
    assert_follows(|_| Unmarked(7_u64));
    assert_follows(|_| Unmarked(Arc::new(Stats("orc".into(), vec![1.0]))));
    assert_follows(|_| Kind::<Link>(1, PhantomData));
}
