//! An entity that comes after the `Transform` group is in place when its first frame is drawn.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

#[derive(Component, Clone)]
struct Late;

#[derive(Resource, Clone, Default)]
struct Drawn(Vec<Vec3>);

#[system(group = Presentation)]
fn draw(late: Query<&LocalToWorld, With<Late>>, mut drawn: ResMut<Drawn>) {
    drawn.0 = late.iter().map(LocalToWorld::position).collect();
}

#[derive(Resource, Clone, Copy)]
struct Cast {
    cart: Entity,
    prefab: Entity,
    unplaced: Entity,
}

const OFFSET: LocalTransform = LocalTransform { position: Vec3::Y, ..LocalTransform::IDENTITY };

/// Where the `Late` entities are drawn in the frame that makes them.
fn first_drawn(add: impl Fn(&mut Schedule) -> &mut Schedule) -> Vec<Vec3> {
    let [one, many] = [1, 8].map(|threads| {
        let mut world = World::with_threads(threads);
        let cart = world.spawn(LocalTransform::from_xyz(5.0, 0.0, 0.0));
        let (prefab, unplaced) = (world.spawn((Prefab, Late, OFFSET)), world.spawn(Late));
        world.insert_resource(Cast { cart, prefab, unplaced });
        world.insert_resource(Drawn::default());
        let mut schedule = Schedule::new();
        add(schedule.add(DrawSystem).add_all(TransformSystems)).update(&mut world, 0.01).unwrap();
        world.resource::<Drawn>().unwrap().0.clone()
    });
    assert_eq!(one, many);
    one
}

#[test]
fn a_child_that_plain_commands_spawn_is_drawn_at_its_parent() {
    #[system]
    fn load(cast: Res<Cast>, mut commands: Commands) {
        commands.spawn((Late, OFFSET, Parent(cast.cart)));
    }
    assert_eq!(first_drawn(|it| it.add(LoadSystem)), [Vec3::new(5.0, 1.0, 0.0)]);
}

#[test]
fn an_instance_is_drawn_where_it_was_put() {
    #[system]
    fn shoot(cast: Res<Cast>, mut commands: Commands<BeginPresentation>) {
        let bullet = commands.instantiate(cast.prefab);
        commands.set(bullet, LocalTransform::from_xyz(0.0, 0.0, 7.0));
    }
    assert_eq!(first_drawn(|it| it.add(ShootSystem)), [7.0 * Vec3::Z]);
}

#[test]
fn an_entity_that_gets_its_transform_late_is_drawn_there() {
    #[system]
    fn place(cast: Res<Cast>, mut commands: Commands) {
        commands.insert(cast.unplaced, OFFSET);
    }
    assert_eq!(first_drawn(|it| it.add(PlaceSystem)), [Vec3::Y]);
}

#[test]
fn a_late_system_with_the_world_and_a_local_spark_are_no_different() {
    #[system(group = LateSimulation)]
    fn spark(world: &mut World) {
        world.spawn_local((Late, OFFSET));
    }
    assert_eq!(first_drawn(|it| it.add(SparkSystem).simulate::<FixedStep>()), [Vec3::Y]);
}

#[test]
fn a_paused_transform_group_stays_paused() {
    #[system]
    fn load(mut commands: Commands) {
        commands.spawn((Late, OFFSET));
    }
    let drawn = first_drawn(|schedule| {
        schedule.add(LoadSystem).set_enabled::<Transform>(false);
        schedule
    });
    assert_eq!(drawn, [Vec3::ZERO]);
}
