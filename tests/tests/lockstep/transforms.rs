//! Transforms of local entities, and poses between ticks.

use crate::common::*;

fn x_of(world: &World, entity: Entity) -> f32 {
    world.get::<LocalToWorld>(entity).unwrap().position().x
}

#[test]
fn local_trees_follow_their_parents_whether_those_are_local_or_not() {
    let (mut world, mut schedule) = driven(TransformSystems);
    let at = |x| LocalTransform::from_xyz(x, 0.0, 0.0);
    let [unit, cursor] = [world.spawn(at(1.0)), world.spawn_local(at(2.0))];
    let gun = world.spawn((at(10.0), Parent(unit)));
    let ends = [unit, gun, cursor].map(|parent| {
        let ring = world.spawn_local((at(100.0), Parent(parent)));
        world.spawn_local((at(1000.0), Parent(ring)))
    });
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!(ends.map(|it| x_of(&world, it)), [1101.0, 1111.0, 1102.0]);

    [unit, cursor].into_iter().for_each(|root| world.set(root, at(5.0)).unwrap());
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!(ends.map(|it| x_of(&world, it)), [1105.0, 1115.0, 1105.0]);
}

#[test]
fn the_pose_between_two_ticks_turns_keeps_its_size_and_is_local() {
    #[system(single, group = FixedStep)]
    fn spin(at: &mut LocalTransform) {
        *at = LocalTransform { position: at.position + 8.0 * Vec3::X, ..at.rotate_y(1.0) };
    }
    let (mut world, mut schedule) = driven((SpinSystem,));
    schedule.add_plugin(&mut world, Interpolation).unwrap();
    let stretch = Mat4::from_scale(Vec3::new(1.0, 2.0, 3.0));
    let top = world.spawn((
        LocalTransform::IDENTITY,
        PostTransformMatrix(stretch),
        Interpolated::default(),
    ));
    (0..2).for_each(|_| tick(&mut schedule, &mut world));
    let checksum = world.checksum();

    let mut draw = |world: &mut World, overstep: f32| {
        schedule.set_overstep::<FixedStep>(overstep).update(world, 0.001).unwrap();
        world.get::<Interpolated>(top).unwrap().matrix()
    };
    let after = |ticks: f32| {
        Mat4::from_rotation_translation(Quat::from_rotation_y(ticks), 8.0 * ticks * Vec3::X)
            * stretch
    };
    for overstep in [0.0, 0.25, 1.0] {
        assert!(
            draw(&mut world, overstep).abs_diff_eq(after(1.0 + overstep), 1e-4),
            "at {overstep}"
        );
    }
    world.get_mut::<Interpolated>(top).unwrap().snap();
    assert!(draw(&mut world, 0.25).abs_diff_eq(after(2.0), 1e-4));
    assert_eq!(world.checksum(), checksum, "what drawing derives does not count");
}

#[test]
fn a_local_tree_under_an_inner_node_can_move_with_it() {
    let (mut world, mut schedule) = driven(TransformSystems);
    let at = LocalTransform::from_xyz(1.0, 0.0, 0.0);
    let tank = world.spawn(at);
    let turret = world.spawn((at, Parent(tank)));
    world.spawn((at, Parent(turret)));
    let ring = world.spawn_local((at, Parent(turret)));
    let glow = world.spawn_local((at, Parent(ring)));
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!(world.get::<LocalToWorld>(glow).unwrap().position().x, 4.0);
}

#[test]
fn a_pose_that_a_command_adds_is_right_in_that_frame() {
    #[system(single, filter = (With<LocalToWorld>, Without<Interpolated>))]
    fn smooth(entity: Entity, mut commands: Commands) {
        commands.insert(entity, Interpolated::default());
    }
    let (mut world, mut schedule) = driven((SmoothSystem,));
    let unit = world.spawn(LocalTransform::from_xyz(3.0, 0.0, 0.0));
    schedule.add_plugin(&mut world, Interpolation).unwrap().update(&mut world, 0.01).unwrap();
    assert_eq!(world.get::<Interpolated>(unit).unwrap().matrix().w_axis.x, 3.0);
}
