//! Each instantiation of a generic declaration is a type of its own.

use std::marker::PhantomData;
use std::ops::AddAssign;

use ecs_core::kind::Plain;
use ecs_core::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(clone, enableable)]
struct Value<T = u32, const N: usize = 1>([T; N])
where
    T: Copy;

#[derive(Component)]
struct Marker<T: ?Sized>(PhantomData<fn(&T)>);

#[derive(Component, PartialEq, Eq, Hash, Debug)]
#[component(shared)]
struct Team<T>(T);

#[derive(Component, Debug, PartialEq)]
#[component(buffer = 4)]
struct Element<T>(T);

#[derive(Component, Clone)]
#[component(clone)]
struct Holder<T>(#[entities] T);

#[derive(Bundle)]
struct Marked<B, T = u8>
where
    T: 'static,
{
    inner: B,
    marker: Marker<T>,
}

#[aspect]
struct Pair<'a, T: Copy + Send + Sync + 'a, const N: usize = 1>
where
    T: AddAssign + 'static,
{
    sum: &'a mut Value<T, N>,
    team: Option<&'a Team<u8>>,
}

#[aspect]
struct Any<'a, T: Component<Kind = Plain> + Send + Sync>(&'a mut T);

struct Add<T, const N: usize = 1>(T);

#[job]
impl<T, const N: usize> Add<T, N>
where
    T: Copy + AddAssign + Send + Sync,
{
    fn execute(&self, pair: Pair<T, N>) {
        if pair.team.is_none() {
            pair.sum.0[N - 1] += self.0;
        }
    }
}

#[system(parallel)]
fn double<'a, T: Copy + AddAssign + Send + Sync + 'a>(value: &'a mut Value<T>, _: &Marker<u8>) {
    let old = value.0[0];
    value.0[0] += old;
}

#[system]
fn copy<A, B>(from: Query<&Value<A>>, mut to: Query<&mut Value<B>>)
where
    A: Copy + Send + Sync + 'static,
    B: Copy + Send + Sync + From<A> + 'static,
{
    for (from, to) in from.iter().zip(&mut to) {
        to.0[0] = from.0[0].into();
    }
}

struct Clear<T>(PhantomData<T>);

#[system(require = T)]
impl<T: Component> Clear<T> {
    fn update(&mut self, holders: Query<Entity, With<T>>, mut commands: Commands) {
        holders.iter().for_each(|entity| commands.despawn(entity));
    }
}

#[test]
fn generic_job_reaches_only_its_instantiation() {
    let mut world = World::new();
    let entity = world.spawn((Value([1_u32]), Value([1_u32, 1]), Value([1_u8])));
    world.jobs::<Add<u32, 2>>().parallel(Add(5));
    assert_eq!(world.get(entity), Some(&Value([1_u32, 6])));
    assert_eq!(world.get(entity), Some(&Value([1_u32])));
    assert_eq!(world.get(entity), Some(&Value([1_u8])));
}

#[test]
fn generic_systems_run_over_a_generic_bundle() {
    let mut world = World::new();
    let inner = (Value([3_u8]), Value([0_u32]));
    let entity = world.spawn(Marked::<_> { inner, marker: Marker(PhantomData) });
    world.run_system(DoubleSystem::<u8>::default()).unwrap();
    world.run_system(CopySystem::<u8, u32>::default()).unwrap();
    assert_eq!(world.get(entity), Some(&Value([6_u32])));
    world.run_system(Clear::<Value>(PhantomData)).unwrap();
    assert!(!world.contains(entity));
}

#[test]
fn conflict_that_only_an_instantiation_has_is_refused_on_binding() {
    let error = World::new().run_system(CopySystem::<u8, u8>::default()).unwrap_err();
    let message = error.to_string();
    assert!(message.contains("`to` writes `Value<u8") && message.contains("`from`"), "{message}");
}

#[test]
fn aspect_can_be_generic_over_its_component() {
    let mut world = World::new();
    let entity = world.spawn(Value([1_u32]));
    world.query::<Any<Value>, ()>().iter_mut().for_each(|any| any.0.0 = [2]);
    assert_eq!(world.get(entity), Some(&Value([2_u32])));
}

#[test]
fn shared_and_buffer_components_can_be_generic() {
    let mut world = World::new();
    let entity = world.spawn((Team(1_u8), Team("red"), Buffer::from_iter([Element(7_u8)])));
    assert_eq!(world.get(entity), Some(&Team(1_u8)));
    assert_eq!(world.get(entity), Some(&Team("red")));
    assert_eq!(world.get::<Buffer<Element<u8>>>(entity).unwrap()[..], [Element(7)]);
}

#[test]
fn marked_generic_field_is_remapped() {
    let mut world = World::new();
    let prefab = world.spawn(Prefab);
    let group = Buffer::from_iter([LinkedEntityGroup(prefab)]);
    world.insert(prefab, (Holder(Some(prefab)), group)).unwrap();
    let copy = world.instantiate(prefab).unwrap();
    assert_eq!(world.get::<Holder<Option<Entity>>>(copy).unwrap().0, Some(copy));
}
