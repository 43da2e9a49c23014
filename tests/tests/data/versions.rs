//! Change and order versions.

use ecs_core::Version;
use ecs_core::prelude::*;

use crate::data::common::*;

/// Logs how many entities it finds changed, and writes to them.
#[derive(Default)]
struct Watcher {
    seen: Vec<usize>,
    versions: Vec<(u64, u64)>,
}

#[system]
impl Watcher {
    fn update(&mut self, mut changed: Query<&mut Health, Changed<Health>>, state: SystemState) {
        self.seen.push(changed.iter_mut().map(|health| health.0 += 1).count());
        self.versions.push((state.last_version().get(), state.version().get()));
    }
}

#[test]
fn system_sees_everything_first_then_each_foreign_write_once_across_pauses() {
    let (mut world, mut schedule) = (world(), Schedule::new());
    assert_eq!(world.version().get(), 1);
    let ids = world.spawn_batch([Health(0); 130]);
    schedule.add(Watcher::default());
    for frame in 0..14 {
        schedule.set_enabled::<Watcher>(!(2..12).contains(&frame));
        if frame == 5 {
            world.set(ids[129], Health(9)).unwrap();
        }
        schedule.update(&mut world, 0.1).unwrap();
    }
    let watcher = schedule.get::<Watcher>().unwrap();
    assert_eq!(watcher.seen, [130, 0, 2, 0]);
    assert_eq!(watcher.versions[0].0, 0);
    assert!(watcher.versions.windows(2).all(|it| it[1].0 == it[0].1 && it[1].1 > it[0].1));
}

#[test]
fn fixed_step_system_sees_each_change_and_removal_once() {
    #[derive(Default)]
    struct Tally(usize, usize);
    #[system(group = FixedStep)]
    impl Tally {
        fn update(
            &mut self,
            changed: Query<Entity, Changed<Health>>,
            gone: Query<Entity, (With<Handle>, Without<Health>)>,
            mut commands: Commands<EndFixedStep>,
        ) {
            self.0 += changed.count();
            self.1 += gone.iter().map(|entity| commands.remove::<Handle>(entity)).count();
        }
    }
    let (mut world, mut schedule) = (world(), Schedule::new());
    schedule.add(Tally::default()).set_step::<FixedStep>(0.0625);
    let entity = world.spawn(Health(0));
    for i in 0..3 {
        world.set(entity, Health(i)).unwrap();
        let doomed = world.spawn((Health(0), Handle(i)));
        world.despawn(doomed).unwrap();
        for delta in [0.0, 0.1875] {
            schedule.update(&mut world, delta).unwrap();
        }
    }
    let tally = schedule.get::<Tally>().unwrap();
    assert_eq!((tally.0, tally.1, world.len()), (3, 3, 1));
}

#[test]
fn write_access_stamps_and_nothing_else_does() {
    #[system(parallel)]
    fn visit(_shield: &mut Shield) {}
    let accesses: [(bool, fn(&mut World, Entity)); 9] = [
        (true, |world, id| _ = world.get_mut::<Shield>(id)),
        (true, |world, id| world.set_enabled::<Shield>(id, true).unwrap()),
        (true, |world, id| _ = world.query::<&mut Shield, ()>().get_mut(id)),
        (true, |world, _| world.query::<&mut Shield, ()>().iter_mut().for_each(drop)),
        (true, |world, _| world.run_system(VisitSystem).unwrap()),
        (false, |world, id| _ = world.get::<Shield>(id)),
        (false, |world, _| world.query::<&mut Shield, ()>().iter().for_each(drop)),
        (false, |world, _| _ = world.query::<&mut Shield, ()>().count()),
        (false, |world, _| {
            world.query::<&mut Shield, WithDisabled<Shield>>().iter_mut().for_each(drop);
        }),
    ];
    for (case, (stamps, access)) in accesses.into_iter().enumerate() {
        let mut world = world();
        let entity = world.spawn(Shield(0));
        let since = world.checkpoint();
        access(&mut world, entity);
        assert_eq!(world.change_version::<Shield>(entity) > Some(since), stamps, "case {case}");
        assert_eq!(world.order_version(entity), Some(since));
    }
}

#[test]
fn arriving_stamps_values_and_leaving_stamps_only_the_order() {
    let mut world = world();
    let [stays, leaves] = [0, 1].map(|i| world.spawn(Health(i)));
    let (since, structure) = (world.checkpoint(), world.structure_counter::<Health>());
    world.spawn(Tag);
    assert_eq!(world.structure_counter::<Health>(), structure);
    world.despawn(leaves).unwrap();
    assert_ne!(world.structure_counter::<Health>(), structure);
    assert_eq!(world.change_version::<Health>(stays), Some(since));
    assert!(world.query::<Entity, OrderChanged>().set_since(since).contains(stays));
    world.instantiate(stays).unwrap();
    assert_eq!(world.change_version::<Health>(stays).map(Version::get), Some(since.get() + 1));
}

#[test]
fn moved_entities_keep_the_newer_version_and_stamp_what_is_new() {
    for count in [1, 200] {
        let mut world = world();
        let entity = world.spawn_batch(vec![(Health(0), Team(0)); count])[0];
        let old = world.checkpoint();
        world.select::<()>().insert((Tag, Team(1))).unwrap();
        assert_eq!(world.change_version::<Health>(entity), Some(old));
        assert_eq!(world.change_version::<Tag>(entity).map(Version::get), Some(old.get() + 1));
        assert_eq!(world.change_version::<Team>(entity).map(Version::get), Some(old.get() + 1));
        world.spawn((Health(0), Team(1)));
        world.checkpoint();
        world.remove::<Tag>(entity).unwrap();
        assert_eq!(world.change_version::<Health>(entity).map(Version::get), Some(old.get() + 1));
    }
}

#[test]
fn tracked_rows_narrow_a_change_to_the_rows_written() {
    #[derive(Component, Clone)]
    #[component(track_rows)]
    struct Pose;
    fn touched(world: &mut World, since: Version) -> Vec<usize> {
        let mut query = world.query::<&Pose, ()>();
        query.set_since(since).chunks().flat_map(|(chunk, _)| chunk.touched::<Pose>()).collect()
    }
    let mut world = world();
    let ids = world.spawn_batch(vec![Pose; 100]);
    assert_eq!(touched(&mut world, Version::default()).len(), 100);
    for row in [3, 70] {
        let since = world.checkpoint();
        world.set(ids[row], Pose).unwrap();
        assert_eq!(touched(&mut world, since), [row]);
    }
    assert_eq!(
        touched(&mut world, Version::default()).len(),
        100,
        "a reader that fell behind misses nothing"
    );
}

#[test]
fn job_stamps_with_the_version_at_which_it_was_scheduled() {
    struct Heal;
    #[job]
    impl Heal {
        fn execute(&self, health: &mut Health) {
            health.0 += 1;
        }
    }
    let mut world = World::with_threads(2);
    let entity = world.spawn(Health(0));
    let earlier = world.checkpoint();
    let _unused = world.jobs::<Heal>().parallel(Heal);
    let later = world.checkpoint();
    world.insert(entity, Tag).unwrap();
    assert_eq!(world.get(entity), Some(&Health(1)));
    let stamp = world.change_version::<Health>(entity).unwrap();
    assert!(earlier < stamp && stamp <= later);
}

#[test]
fn version_rises_around_a_system_and_not_for_a_skipped_one() {
    #[system]
    fn heal(mut patient: Single<&mut Health>) {
        patient.0 += 1;
    }
    let mut world = world();
    assert_refused(world.run_system(HealSystem), &["heal"]);
    let entity = world.spawn(Health(0));
    let start = world.version();
    assert_eq!(start.get(), 1);
    world.run_system(HealSystem).unwrap();
    let stamp = world.change_version::<Health>(entity).unwrap();
    assert!(start < stamp && stamp < world.version());
}

#[test]
fn either_change_filter_is_enough_and_unchanged_chunks_are_not_stamped() {
    let mut world = world();
    let ids = world.spawn_batch([(Health(0), Shield(0)); 384]);
    let since = world.checkpoint();
    world.set(ids[0], Health(1)).unwrap();
    world.set(ids[300], Shield(1)).unwrap();
    let mut query = world.query::<&mut Health, Or<(Changed<Health>, Changed<Shield>)>>();
    assert_eq!(query.set_since(since).iter_mut().map(|health| health.0 += 1).count(), 256);
    assert_eq!(world.change_version::<Health>(ids[128]), Some(since));
}

#[test]
fn a_row_whose_bit_was_set_is_touched_whatever_is_written_afterwards() {
    #[derive(Component)]
    #[component(track_rows, enableable)]
    struct Lamp(u8);
    let ways: [fn(&mut World, Entity); 3] = [
        |world, lamp| world.set_enabled::<Lamp>(lamp, true).unwrap(),
        |world, _| _ = world.select::<With<Lamp>>().set_enabled::<Lamp>(true).unwrap(),
        |world, lamp| {
            world.query::<EnabledMut<Lamp>, Present<Lamp>>().get_mut(lamp).unwrap().set(true)
        },
    ];
    for enable in ways {
        let mut world = world();
        let lamps = world.spawn_batch((0..10).map(Lamp));
        world.set_enabled::<Lamp>(lamps[3], false).unwrap();
        let touched = |world: &mut World, since| -> Vec<usize> {
            let mut query = world.query::<&Lamp, ()>();
            query.set_since(since).chunks().flat_map(|(chunk, _)| chunk.touched::<Lamp>()).collect()
        };
        touched(&mut world, Default::default());
        let since = world.checkpoint();
        enable(&mut world, lamps[3]);
        let later = world.checkpoint();
        world.get_mut::<Lamp>(lamps[7]).unwrap().0 += 1;
        assert!(touched(&mut world, since).contains(&3));
        assert!(!touched(&mut world, later).contains(&3));
    }
}
