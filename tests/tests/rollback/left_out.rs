//! What is marked to be left out of snapshots.

use std::sync::Arc;

use ecs_core::prelude::*;

use crate::rollback::common::*;

#[derive(Component, Default)]
#[component(no_snapshot, enableable)]
struct Sound(Option<Arc<u32>>);

fn sound(world: &World, entity: Entity) -> Option<Option<u32>> {
    world.get::<Sound>(entity).map(|sound| sound.0.as_deref().copied())
}

#[test]
fn a_left_out_component_keeps_its_value_or_comes_back_as_the_default() {
    let (mut world, mut schedule) = start();
    let handles = [0, 1, 2, 3, 4].map(Arc::new);
    let playing = |index: usize| Sound(Some(Arc::clone(&handles[index])));
    let [changed, moved, gone] = [0, 1, 2].map(|index| world.spawn(playing(index)));
    let silent = world.spawn(Tag);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    let checksum = world.checksum();

    world.set(changed, playing(3)).unwrap();
    world.set_enabled::<Sound>(changed, false).unwrap();
    world.insert(moved, Health(1)).unwrap();
    world.despawn(gone).unwrap();
    world.insert(silent, playing(4)).unwrap();
    schedule.restore(&mut world, &snapshot).unwrap();

    let sounds = [changed, moved, gone, silent].map(|entity| sound(&world, entity));
    assert_eq!(sounds, [Some(Some(3)), Some(Some(1)), Some(None), None]);
    assert_eq!(handles.each_ref().map(Arc::strong_count), [1, 2, 1, 2, 1]);
    assert_eq!(world.checksum(), checksum);
}

#[test]
fn left_out_values_stay_with_their_entities_across_chunks() {
    #[derive(Component)]
    #[component(no_snapshot, buffer = 1)]
    struct Trail(u32);

    let (mut world, mut schedule) = start();
    let ids =
        world.spawn_batch((0..1000).map(|n| (Sound(Some(n.into())), Buffer::from([Trail(n)]))));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    let despawned = [3, 400, 998];
    despawned.iter().for_each(|&index| world.despawn(ids[index as usize]).unwrap());
    world.insert(ids[700], Tag).unwrap();
    schedule.restore(&mut world, &snapshot).unwrap();
    for (n, &entity) in (0..).zip(&ids) {
        let expected = (!despawned.contains(&n)).then_some(n);
        assert_eq!(sound(&world, entity), Some(expected));
        assert_eq!(world.get::<Buffer<Trail>>(entity).unwrap().first().map(|t| t.0), expected);
    }
}

#[test]
fn a_restore_leaves_left_out_systems_locals_and_arrays_as_they_are() {
    #[derive(Default)]
    struct Calls(u32);
    struct Line;
    struct Logger(u32);
    #[system]
    impl Logger {
        fn update(
            &mut self,
            mut calls: Local<Calls>,
            mut kept: Local<u32>,
            mut log: ArrayMut<Line>,
        ) {
            calls.0 += 1;
            *kept += 1;
            log.push(Line);
            self.0 += 100 * calls.0 + *kept;
        }
    }
    let (mut world, mut schedule) = start();
    schedule.add(Logger(0)).leave_out::<Logger>().leave_out::<Calls>().leave_out::<Line>();
    let before_any = schedule.snapshot(&mut world).unwrap();
    run(&mut world, &mut schedule, 1);
    let after_one = schedule.snapshot(&mut world).unwrap();
    for snapshot in [&before_any, &after_one] {
        schedule.restore(&mut world, snapshot).unwrap();
        run(&mut world, &mut schedule, 1);
    }
    assert_eq!(schedule.get::<Logger>().unwrap().0, 101 + 201 + 302);
    assert_eq!(world.array::<Line>().len(), 3);
}
