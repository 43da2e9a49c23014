//! The state of systems, and the mail that waits for them, after a restore.

use ecs_core::Snapshot;
use ecs_core::prelude::*;

use crate::rollback::common::*;

#[test]
fn a_snapshot_before_the_first_frame_has_the_systems_created_again() {
    #[derive(Clone)]
    struct Founder<T>(Vec<T>);
    #[system]
    impl<T: Clone + Default> Founder<T> {
        fn on_create(&mut self, world: &mut World) {
            self.0.push(T::default());
            world.spawn(Health(self.0.len() as u32));
        }
        fn update(&mut self, state: SystemState) {
            state.set_enabled(false);
        }
    }
    let (mut world, mut schedule) = start();
    schedule.add(Founder(vec![0_u8]));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    for _ in 0..2 {
        assert!(world.is_empty() && schedule.is_enabled::<Founder<u8>>());
        run(&mut world, &mut schedule, 2);
        assert_eq!((healths(&mut world), schedule.is_enabled::<Founder<u8>>()), (vec![2], false));
        schedule.restore(&mut world, &snapshot).unwrap();
    }
}

#[test]
fn every_kind_of_waiting_command_plays_after_each_restore() {
    #[derive(Component, Clone, Copy)]
    #[component(enableable)]
    struct Shield;
    #[derive(Component, Clone)]
    #[component(buffer = 1)]
    struct Word(String);
    #[derive(Bundle)]
    struct Named(Health, Buffer<Word>);

    #[system]
    fn order(time: Time, old: Single<Entity, With<Tag>>, mut commands: Commands<BeginSimulation>) {
        if time.tick() > 1 {
            return;
        }
        let first = commands.spawn((Named(Health(1), [Word("a".into())].into()), Shield));
        commands.append(first, Word("b".into()));
        let second = commands.instantiate(first);
        commands.set(second, Health(2));
        commands.insert(second, (Team(1), Buffer::from([LinkedEntityGroup(second)])));
        commands.set_linked::<(), _>(second, Health(3));
        commands.set_enabled::<Shield>(first, false);
        commands.select::<With<Team>>().with_shared(Team(1)).remove::<Shield>();
        commands.despawn(*old);
    }
    let (mut world, mut schedule) = start();
    schedule.add(OrderSystem);
    world.spawn(Tag);
    run(&mut world, &mut schedule, 1);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    for _ in 0..3 {
        assert_eq!(world.len(), 1);
        run(&mut world, &mut schedule, 1);
        let rows = world.query::<(&Health, &Buffer<Word>, Has<Shield>), ()>();
        let rows: Vec<_> = rows.iter().map(|(a, b, c)| (a.0, b[1].0.clone(), c.get())).collect();
        assert_eq!(rows, [(1, "b".into(), true), (3, "b".into(), false)]);
        assert_eq!((world.len(), world.query::<&Shield, ()>().count()), (2, 0));
        schedule.restore(&mut world, &snapshot).unwrap();
    }
}

/// Is not `Clone`.
struct Damage(u32);

#[system]
fn hurt(damages: Events<Damage>, mut health: Single<&mut Health>) {
    damages.iter().for_each(|damage| health.0 -= damage.0);
}

#[test]
fn unread_events_come_back_and_later_ones_go() {
    let (mut world, mut schedule) = start();
    schedule.add(HurtSystem);
    world.spawn(Health(100));
    world.send(Damage(1));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    for _ in 0..3 {
        run(&mut world, &mut schedule, 2);
        assert_eq!(healths(&mut world), [99]);
        world.send(Damage(10));
        schedule.restore(&mut world, &snapshot).unwrap();
    }
}

#[derive(Default)]
struct Draw {
    changed: Vec<u32>,
    damages: Vec<u32>,
}

#[system]
impl Draw {
    fn update(&mut self, healths: Query<&Health, Changed<Health>>, damages: Events<Damage>) {
        self.changed = healths.iter().map(|health| health.0).collect();
        self.damages = damages.iter().map(|damage| damage.0).collect();
    }
}

#[test]
fn a_schedule_that_is_not_rolled_back_sees_the_restored_values_as_changed() {
    let ((mut world, mut simulation), mut screen) = (start(), Schedule::new());
    simulation.add(HurtSystem);
    screen.add(Draw::default());
    world.spawn(Health(100));
    let mut draw = |world: &mut World| {
        screen.follow(world).unwrap();
        let Draw { changed, damages } = screen.get().unwrap();
        (changed.clone(), damages.clone())
    };
    draw(&mut world);
    let snapshot = simulation.snapshot(&mut world).unwrap();
    for frame in 1..=3 {
        world.send(Damage(10));
        run(&mut world, &mut simulation, 1);
        assert_eq!(draw(&mut world), (vec![100 - 10 * frame], vec![10]));
    }
    simulation.restore(&mut world, &snapshot).unwrap();
    world.send(Damage(1));
    assert_eq!(draw(&mut world), (vec![100], vec![1]));
    assert_eq!(draw(&mut world), (vec![], vec![]));
}

#[test]
fn a_system_can_roll_back_a_schedule_of_its_own() {
    struct Session(Schedule, Snapshot);
    #[system]
    impl Session {
        fn update(&mut self, mut either: OneOf<(&mut World, Emit<Damage>)>) {
            if self.1.time().tick() == 0 {
                self.0.snapshot_into(either.first(), &mut self.1).unwrap();
            }
            self.0.restore(either.first(), &self.1).unwrap();
            either.first().send(Damage(5));
            self.0.follow(either.first()).unwrap();
            either.second().send(Damage(50));
        }
    }
    let ((mut world, mut outer), mut inner) = (start(), Schedule::new());
    inner.add(HurtSystem);
    outer.add(Session(inner, Snapshot::default()));
    world.spawn(Health(100));
    run(&mut world, &mut outer, 4);
    assert_eq!(healths(&mut world), [95]);
}
