//! `crate = path` reaches the runtime through another name. `::ecs_core` does not exist here.

#![deny(warnings)]

mod engine {
    pub use runtime as ecs;
}

use engine::ecs;

#[derive(ecs::MapEntities)]
#[entities(crate = ecs)]
struct Link(ecs::Entity);

#[derive(ecs::Component)]
#[component(crate = crate::engine::ecs)]
struct Count(u32, Link);

#[derive(ecs::Bundle)]
#[bundle(crate = ecs)]
struct Counted(Count);

#[ecs::aspect(crate = ecs)]
struct Counter<'a>(&'a mut Count);

#[ecs::system_group(crate = ecs)]
struct Counting;

#[ecs::playback_point(crate = self::ecs, group = Counting)]
struct Point;

struct Add;

#[runtime::job(crate = runtime)]
impl Add {
    fn execute(&self, #[cfg(test)] counter: Counter) {
        counter.0.0 += 1;
    }
}

#[ecs::system(crate = engine::ecs, group = Counting)]
fn count(mut jobs: ecs::Jobs<Add>) {
    jobs.parallel(Add);
}

#[ecs::system(parallel, crate = ecs)]
fn double(count: &mut Count) {
    count.0 *= 2;
}

#[test]
fn every_macro_takes_the_path_of_a_re_export() {
    let mut world = ecs::World::new();
    let other = world.spawn(());
    let entity = world.spawn(Counted(Count(0, Link(other))));
    let mut schedule = ecs::Schedule::new();
    schedule.add(Counting).add(Point).add(CountSystem).add(DoubleSystem);
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(world.get::<Count>(entity).unwrap().0, 2);
}

#[derive(ecs::Component, oven::Bake, Clone, serde::Serialize, serde::Deserialize)]
#[component(crate = ecs, save = "renamed.mass")]
#[bake(crate = oven, usage = NONE)]
struct Mass(u32);

#[test]
fn baking_and_saving_take_it_too() {
    let (mut tree, mut world) = (oven::Tree::new(), ecs::World::new());
    tree.add(oven::Node::default().with(Mass(7)));
    oven::Bakery::new().bake_tree(&tree).unwrap().load(&mut world).unwrap();
    let loaded = world.load(world.save().unwrap().as_bytes()).unwrap();
    assert_eq!(world.get::<Mass>(loaded.entities()[0]).unwrap().0, 7);
}
