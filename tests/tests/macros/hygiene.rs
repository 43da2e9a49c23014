//! The output names nothing that the user's module could have redefined.

use ecs_core::{Schedule, World};

#[deny(unused, unused_qualifications, unused_results, unused_lifetimes, rust_2018_idioms)]
#[no_implicit_prelude]
mod hostile {
    #[allow(dead_code, non_camel_case_types, reason = "they only shadow")]
    mod shadows {
        macro_rules! declare {
            ($($name:ident)*) => { $(pub struct $name;)* };
        }
        declare!(Vec Ok Err Result Option Some None Entity Default Clone Copy Send Sync Sized);
        declare!(Box Error Component Job System PhantomData FnMut usize bool str core std ecs_core);
    }
    #[allow(unused_imports, reason = "they only shadow")]
    use self::shadows::*;

    #[derive(::ecs_core::Component)]
    #[component(enableable)]
    pub struct Count(pub u32);

    #[derive(::ecs_core::MapEntities)]
    pub struct Link(pub ::ecs_core::Entity);

    #[derive(::ecs_core::Component)]
    #[::ecs_core::write_group(Count)]
    pub struct Target(pub Link);

    #[derive(::ecs_core::Component)]
    #[component(buffer)]
    pub struct Element;

    #[derive(::ecs_core::Component, ::ecs_baking::Bake, ::core::clone::Clone)]
    #[bake(usage = NONE | RENDERABLE)]
    pub struct Authored;

    #[derive(::ecs_core::Component, ::serde::Serialize, ::serde::Deserialize)]
    #[component(save = "hostile.kept", version = 2, migrate = older, after_load = loaded)]
    pub struct Kept;

    fn older(old: ::ecs_core::OldValue<'_>) -> ::core::result::Result<Kept, ::ecs_core::Error> {
        old.read()
    }

    fn loaded(_: &mut ::ecs_core::World, _: &[::ecs_core::Entity]) {}

    #[derive(::ecs_core::Bundle)]
    pub struct Both(pub Count, pub Target);

    #[::ecs_core::aspect]
    pub struct Counter<'a>(&'a mut Count);

    #[::ecs_core::system_group(fixed_step = 1.0)]
    pub struct Steps;

    #[::ecs_core::playback_point(group = Steps)]
    pub struct Point;

    #[::ecs_core::system(parallel, group = Steps)]
    pub fn add_one(counter: Counter<'_>) {
        counter.0.0 += 1;
    }

    pub struct AddTen;

    #[::ecs_core::job(chunk)]
    impl AddTen {
        fn execute(&self, counts: &mut [Count]) {
            counts[0].0 += 10;
        }
    }

    #[derive(::ecs_core::Component)]
    #[component(shared)]
    #[derive(::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash)]
    pub enum Side {
        Nobody,
        Led { by: ::ecs_core::Entity, size: u8 },
    }

    pub struct Sum(pub u32);

    #[::ecs_core::job(filter = ::ecs_core::Without<Side>)]
    impl Sum {
        fn execute(&mut self, count: &Count, _: ::ecs_core::Time) {
            self.0 += count.0;
        }
    }

    pub struct Driver;

    #[::ecs_core::system(require = Count)]
    impl Driver {
        fn update(&mut self, mut jobs: ::ecs_core::Jobs<'_, AddTen>) {
            let _ = jobs.parallel(AddTen);
        }
    }

    #[::ecs_core::system(once)]
    pub fn add<const N: u32>(mut count: ::ecs_core::Single<'_, &mut Count>) {
        count.0 += N;
    }
}

#[test]
fn macros_work_where_the_prelude_is_shadowed_or_missing() {
    use hostile::*;
    let mut world = World::new();
    let other = world.spawn(ecs_core::Buffer::<Element>::default());
    let entity = world.spawn(Both(Count(0), Target(Link(other))));
    let mut schedule = Schedule::new();
    schedule.add(Steps).add(Point).add(AddOneSystem).add(Driver).add(AddSystem::<100>::default());
    schedule.update(&mut world, 1.0).unwrap();
    assert_eq!(world.get::<Count>(entity).unwrap().0, 111);
    world.spawn_batch([Side::Nobody, Side::Led { by: entity, size: 1 }].map(|it| (it, Count(1))));
    assert_eq!(world.jobs().run(Sum(0)).0, 111);

    let mut tree = ecs_baking::Tree::new();
    tree.add(ecs_baking::Node::default().with(Authored));
    let scene = ecs_baking::Bakery::new().bake_tree(&tree).unwrap().load(&mut world).unwrap();
    assert!(world.has::<Authored>(scene.entities()[0]));
    let kept = world.spawn(Kept);
    let loaded = world.load(world.save_entities(&[kept]).unwrap().as_bytes()).unwrap();
    assert!(world.has::<Kept>(loaded.entities()[0]));
}

#[test]
fn declarations_can_come_from_a_declarative_macro() {
    use ecs_core::prelude::*;
    macro_rules! counter {
        ($name:ident, $function:ident, $param:ty, $filter:ty, $group:path) => {
            #[derive(Component)]
            struct $name(u32);

            #[system(parallel, filter = $filter, group = $group)]
            fn $function(value: $param) {
                value.0 += 1;
            }
        };
    }
    counter!(Ticks, tick, &mut Ticks, Without<Prefab>, Simulation);

    let mut world = World::new();
    let entity = world.spawn(Ticks(0));
    world.run_system(TickSystem).unwrap();
    assert_eq!(world.get::<Ticks>(entity).unwrap().0, 1);
}

#[test]
fn prelude_leaves_a_visitor_of_the_users_own_callable() {
    use ecs_core::prelude::*;
    trait Visit {
        fn visit(&mut self) -> u32;
    }

    #[derive(Component)]
    struct Leaf(u32);

    impl Visit for Leaf {
        fn visit(&mut self) -> u32 {
            self.0
        }
    }
    assert_eq!(Leaf(3).visit(), 3);
}
