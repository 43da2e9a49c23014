//! The id that `spawn` returns in a system or job.

use std::sync::{Arc, Mutex};

use ecs_core::prelude::*;
use ecs_core::{CommandList, ErrorKind};

use crate::execution::support::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Holds(Entity);

fn assert_sound(world: &World) {
    ecs_core::__private::check_invariants(world);
}

#[test]
fn a_system_can_keep_send_and_pass_on_a_new_id() {
    struct Made(Entity);
    #[derive(Default)]
    struct Forge(Vec<Entity>);
    #[system]
    impl Forge {
        fn update(
            &mut self,
            mut hand: Single<&mut Holds, With<B>>,
            mut now: Commands,
            mut later: Commands<BeginPresentation>,
            mut made: Emit<Made>,
        ) {
            let sword = now.spawn(A(self.0.len()));
            hand.0 = sword;
            self.0.push(sword);
            made.send(Made(sword));
            later.insert(sword, Holds(sword));
            now.run(move |world| log(world.contains(sword)));
        }
    }
    #[system(group = Presentation)]
    fn inspect(made: Events<Made>, swords: Query<&A>) {
        made.iter().for_each(|made| log(swords.get(made.0).unwrap().0));
    }
    let (mut world, mut schedule) =
        (World::with_threads(1), schedule_of((Forge::default(), InspectSystem)));
    let hero = world.spawn((Holds(Entity::NULL), B(0)));
    for number in 0..3 {
        assert_eq!(frame(&mut schedule, &mut world, 0.0), format!("true {number}"));
        let sword = schedule.get::<Forge>().unwrap().0[number];
        assert_eq!([hero, sword].map(|it| world.get(it)), [Some(&Holds(sword)); 2]);
        assert_eq!(sword.index() as usize, 1 + number, "ids that were in stock come back");
    }
    assert_sound(&world);
}

#[test]
fn a_parallel_job_keeps_the_same_real_ids_on_any_number_of_threads() {
    #[derive(Component, Default)]
    struct Brood(Vec<Entity>);
    fn hatch(commands: &mut CommandList, number: usize) -> Entity {
        commands.spawn(B(number))
    }
    // Some chunks spawn nothing, some a few, and some many.
    #[system(parallel)]
    fn breed(a: &A, brood: &mut Brood, mut now: Commands, mut later: Commands<BeginPresentation>) {
        if a.0.is_multiple_of([1000, 50, 2][a.0 / 128 % 3]) {
            brood.0.extend([hatch(&mut now, a.0), later.spawn(B(a.0))]);
        }
    }
    #[system(after = BreedSystem)]
    fn cull(young: Query<Entity, With<B>>, mut commands: Commands) {
        young.iter().step_by(3).for_each(|entity| commands.despawn(entity));
        commands.spawn(());
    }
    let broods = [1, 2, 8].map(|threads| {
        let (mut world, mut schedule) =
            (World::with_threads(threads), schedule_of((BreedSystem, CullSystem)));
        world.spawn_batch((0..3000).map(|a| (A(a), Brood::default())));
        let mut all = Vec::new();
        for _ in 0..3 {
            schedule.update(&mut world, 0.0).unwrap();
            let mut broods = world.query::<(&A, &mut Brood), ()>();
            let new: Vec<_> = broods
                .iter_mut()
                .flat_map(|(a, brood)| brood.0.drain(..).map(|id| (id, a.0)))
                .collect();
            assert!(new.len() > 500 && new.iter().all(|&(id, a)| world.get(id) == Some(&B(a))));
            all.extend(new);
            assert_sound(&world);
        }
        (all, world.checksum())
    });
    assert!(broods[0] == broods[1] && broods[0] == broods[2]);
}

#[test]
fn a_job_that_names_new_entities_only_as_targets_does_not_hold_up_its_system() {
    struct Lay(Gate);
    #[job(once)]
    impl Lay {
        fn execute(&self, mut commands: Commands) {
            self.0.wait();
            let egg = commands.spawn(A(1));
            commands.insert(egg, B(2));
        }
    }
    let (mut world, gate) = (World::with_threads(2), Gate::default());
    world.jobs().single(Lay(gate.clone()));
    gate.open();
    world.playback::<EndSimulation>().unwrap();
    assert_eq!(world.query::<(&A, &B), ()>().iter().collect::<Vec<_>>(), [(&A(1), &B(2))]);
}

#[test]
fn an_id_that_waits_for_the_next_frame_survives_a_rollback_and_other_spawns() {
    #[system]
    fn order(mut hand: Single<&mut Holds>, mut commands: Commands<BeginSimulation>) {
        hand.0 = commands.spawn(A(7));
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((OrderSystem,)));
    world.spawn(Holds(Entity::NULL));
    schedule.update(&mut world, 0.0).unwrap();
    let (ordered, snapshot) =
        (world.single::<Holds>().unwrap().0, schedule.snapshot(&mut world).unwrap());
    let ends = [(); 2].map(|()| {
        assert_eq!((world.contains(ordered), world.len()), (false, 1));
        assert_fails(world.insert(ordered, B(0)), ErrorKind::NoSuchEntity, &["has not played yet"]);
        assert_ne!(world.spawn(B(0)).index(), ordered.index());
        schedule.update(&mut world, 0.0).unwrap();
        assert_eq!(world.get(ordered), Some(&A(7)));
        let end = world.checksum();
        schedule.restore(&mut world, &snapshot).unwrap();
        assert_sound(&world);
        end
    });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn the_ids_of_commands_that_a_panic_drops_stay_dead_and_their_slots_are_reused() {
    #[system]
    fn on_main(mut hand: Single<&mut Holds>, mut commands: Commands) {
        hand.0 = commands.spawn(A(0));
        panic!("on purpose");
    }
    #[system(parallel)]
    fn in_job(hand: &mut Holds, mut commands: Commands) {
        hand.0 = commands.spawn(A(0));
        panic!("on purpose");
    }
    let attempts: [fn(&mut World); 3] = [
        |world| _ = schedule_of((OnMainSystem,)).update(world, 0.0),
        |world| _ = schedule_of((InJobSystem,)).update(world, 0.0),
        |world| _ = world.run_system(OnMainSystem),
    ];
    for attempt in attempts {
        let mut world = World::with_threads(2);
        world.spawn(Holds(Entity::NULL));
        assert_panics(|| attempt(&mut world), &["on purpose"]);
        let (lost, next) = (world.single::<Holds>().unwrap().0, world.spawn(()));
        assert_eq!((world.contains(lost), next.index()), (false, lost.index()));
        assert_sound(&world);
    }
}

#[test]
fn a_system_can_spawn_directly_between_its_commands() {
    #[system]
    fn both(mut either: OneOf<(&mut World, Commands)>) {
        let first = either.second().spawn(A(1));
        let direct = either.first().spawn(A(2));
        let ids = Vec::from_iter((0..20).map(|_| either.second().spawn(A(3))));
        assert!(first != direct && !ids.contains(&direct));
        either.first().spawn(A(2));
    }
    let mut world = World::with_threads(1);
    world.run_system(BothSystem).unwrap();
    assert_eq!(values(&mut world).iter().sum::<usize>(), 65);
    let bound = world.query::<(), ()>().index_bound();
    world.spawn_batch((world.len()..bound).map(B));
    assert_eq!(world.query::<(), ()>().index_bound(), bound, "no slot is lost");
    assert_sound(&world);
}

#[test]
fn a_parallel_job_can_spawn_while_it_holds_a_lock() {
    struct Breed(Arc<Mutex<Vec<Entity>>>);
    #[job]
    impl Breed {
        fn execute(&self, a: &A, mut commands: Commands) {
            self.0.lock().unwrap().push(commands.spawn(B(a.0)));
        }
    }
    let (mut world, young) = (World::with_threads(4), Arc::default());
    world.spawn_batch((0..10_000).map(A));
    world.jobs().parallel(Breed(Arc::clone(&young)));
    world.playback::<EndSimulation>().unwrap();
    assert_eq!(young.lock().unwrap().iter().filter(|&&id| world.has::<B>(id)).count(), 10_000);
    assert_sound(&world);
}

#[test]
fn a_job_puts_a_real_id_where_playback_does_not_look() {
    #[derive(Component)]
    struct Note(#[entities(skip)] Entity);
    #[system(once)]
    fn write(mut commands: Commands) {
        let subject = commands.spawn(A(1));
        commands.spawn(Note(subject));
    }
    let mut world = World::with_threads(2);
    world.run_system(WriteSystem).unwrap();
    assert!(world.has::<A>(world.single::<Note>().unwrap().0));
}

#[test]
fn a_checksum_does_not_depend_on_when_taken_ids_are_settled() {
    struct Lay;
    #[job(once)]
    impl Lay {
        fn execute(&self, mut commands: Commands) {
            let egg = commands.spawn(A(1));
            commands.spawn(Holds(egg));
        }
    }
    let mut world = World::with_threads(1);
    world.jobs().single(Lay);
    let before = world.checksum();
    Schedule::new().follow(&mut world).unwrap();
    assert_eq!(world.checksum(), before);
}

#[test]
fn a_system_with_new_entities_in_its_commands_cannot_roll_the_world_back() {
    #[system]
    fn rewind(mut both: OneOf<(Commands, &mut World)>) {
        let mut other = Schedule::new();
        let earlier = other.snapshot(both.second()).unwrap();
        both.first().spawn(A(1));
        let error = other.restore(both.second(), &earlier).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidSnapshot);
        both.first().spawn(A(2));
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((RewindSystem,)));
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(world.len(), 2);
    assert!(schedule.snapshot(&mut world).is_ok());
    assert_sound(&world);
}

#[test]
fn a_save_loads_beside_ids_that_commands_have_taken() {
    #[system]
    fn stream(mut both: OneOf<(Commands, &mut World)>) {
        let mut level = World::with_threads(1);
        let (door, room) = (level.spawn(()), level.spawn(()));
        level.insert(room, Buffer::from([room, door].map(LinkedEntityGroup))).unwrap();
        both.first().spawn(A(1));
        let world = both.second();
        let loaded = world.load(level.save().unwrap().as_bytes()).unwrap();
        world.despawn(loaded.entities()[1]).unwrap();
    }
    let mut world = World::with_threads(1);
    world.run_system(StreamSystem).unwrap();
    assert_eq!((world.len(), world.single().unwrap()), (1, &A(1)));
}
