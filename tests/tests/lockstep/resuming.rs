//! What a whole save holds, what it refuses, and how a later build takes it.

use std::collections::HashMap;

use ecs_core::{Loader, OldValue};

use crate::common::*;

#[derive(Event, Serialize, Deserialize)]
#[event(save = "resuming.gift")]
struct Gift(Entity, u32);

#[system]
fn receive(gifts: Events<Gift>, lost: Removed<Count>, mut counts: Lookup<&mut Count>) {
    let inherited: u32 = lost.iter().map(|it| it.value.0).sum();
    gifts.iter().for_each(|gift| counts.get_mut(gift.0).unwrap().0 += gift.1 + inherited);
}

fn frames(systems: impl ecs_core::Systems) -> (World, Schedule) {
    let mut schedule = Schedule::new();
    schedule.add_all(systems);
    (World::with_threads(1), schedule)
}

#[test]
fn one_refusal_names_all_that_lacks_a_mark_and_a_word_leaves_each_out() {
    #[derive(Component)]
    struct Mesh;
    #[derive(Resource)]
    struct Rules;
    #[derive(States, Clone, Debug, PartialEq)]
    enum Phase {
        Only,
    }
    struct Shout;
    #[derive(Default)]
    struct Memo;
    struct Spot;
    struct Spawner(#[expect(dead_code)] u8);
    #[system]
    impl Spawner {
        fn update(&mut self, _: Events<Shout>, _memo: Local<Memo>, _: Array<Spot>) {}
    }
    let (mut world, mut schedule) = frames((Spawner(0),));
    let gone = world.set_state(Phase::Only).spawn(Mesh);
    world.despawn(gone).unwrap();
    world.insert_resource(Rules);

    let error = schedule.save(&mut world).unwrap_err();
    assert_eq!(error.iter().count(), 7, "{error}");
    let names = [
        "`Mesh`",
        "`Rules`",
        "`State<Phase>`",
        "`Shout` events that system `Spawner` reads",
        "`_memo`",
        "`Spot`",
        "#[derive(WorldState)]",
    ];
    assert_error(&error, ErrorKind::NotSaveable, &names);

    world
        .leave_out_of_saves::<Mesh>()
        .leave_out_of_saves::<Rules>()
        .leave_out_of_saves::<State<Phase>>();
    world
        .leave_out_of_saves::<Shout>()
        .leave_out_of_saves::<Memo>()
        .leave_out_of_saves::<Spot>()
        .leave_out_of_saves::<Spawner>();
    let save = schedule.save(&mut world).unwrap();
    schedule.resume(&mut world, save).unwrap();
    assert!(
        world.resource::<Rules>().is_ok() && world.state::<Phase>().is_some(),
        "what is left out stays"
    );
}

#[test]
fn waiting_commands_and_unread_events_without_a_mark_are_refused() {
    struct Shout;
    #[system]
    fn late(_: Events<Shout>, mut commands: Commands<BeginSimulation>) {
        commands.spawn(Count(1));
    }
    let (mut world, mut schedule) = frames((LateSystem,));
    schedule.update(&mut world, 0.01).unwrap();
    world.send(Shout);
    assert_fails(
        world.save(),
        ErrorKind::NotSaveable,
        &["commands of system `late`", "`BeginSimulation`", "`Shout`"],
    );
}

#[test]
fn a_world_without_entities_takes_the_clock_the_order_and_what_is_unread() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save = "resuming.flag")]
    struct Flag;
    #[derive(Component)]
    #[component(cleanup, no_save)]
    struct Ghost;

    let (mut host, mut hosts) = frames((ReceiveSystem,));
    let flagged = host.spawn((Count(1), Flag));
    let others = host.spawn_batch([20, 3, 4].map(Count));
    (0..5).for_each(|_| hosts.update(&mut host, 0.01).unwrap());
    host.despawn(others[0]).unwrap();
    host.send(Gift(flagged, 100));
    let save = host.save().unwrap();
    hosts.update(&mut host, 0.01).unwrap();
    assert_eq!(counts(&mut host), [121, 4, 3]);

    for is_used in [false, true] {
        let (mut world, mut schedule) = frames((ReceiveSystem,));
        let old = is_used.then(|| {
            let old = [world.spawn(Count(9)), world.spawn((Flag, Ghost))];
            world.spawn_local(Flag);
            world.despawn_batch(&old);
            schedule.update(&mut world, 0.01).unwrap();
            (old, world.structure_counter::<Count>())
        });
        let loaded = world.load(save.as_bytes()).unwrap();
        ecs_core::__private::check_invariants(&world);
        schedule.update(&mut world, 0.01).unwrap();
        assert_eq!((counts(&mut world), world.time()), (counts(&mut host), host.time()));
        match old {
            None => assert_eq!(
                (loaded.entities(), world.checksum()),
                (save.entities(), host.checksum())
            ),
            Some(([dead, ghost], counter)) => {
                assert!(
                    !world.contains(dead)
                        && world.has::<Ghost>(ghost)
                        && world.structure_counter::<Count>() > counter
                );
                assert_eq!(world.query::<(), With<LocalEntity>>().count(), 1);
            }
        }
    }
}

#[test]
fn a_resume_keeps_the_place_of_an_empty_archetype_and_a_load_makes_none() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save = "resuming.passing")]
    struct Passing;

    let [(mut host, _), (mut guest, mut guests), (mut viewer, _)] = [(); 3].map(|()| frames(()));
    let first = host.spawn((Count(1), Passing));
    host.remove::<Passing>(first).unwrap();
    let save = host.save().unwrap();
    guests.resume(&mut guest, &save).unwrap();
    for world in [&mut host, &mut guest] {
        world.spawn((Count(2), Passing));
        assert_eq!(counts(world), [2, 1]);
    }

    viewer.load(save.as_bytes()).unwrap();
    assert_eq!(Vec::from_iter(viewer.archetypes().map(|it| it.types().len())), [0, 1]);
}

#[test]
fn a_save_without_the_systems_is_not_resumed() {
    let (mut world, mut schedule) = frames((ReceiveSystem,));
    let save = world.save().unwrap();
    world.spawn(Count(1));
    let error = schedule.resume(&mut world, &save).unwrap_err();
    assert_eq!(error.kind(), ecs_core::ErrorKind::NotResumable);
    assert!(error.to_string().contains("save with `schedule.save(&mut world)`"), "{error}");
    assert_eq!(counts(&mut world), [1]);
}

#[test]
fn a_world_with_entities_takes_only_those_of_the_save() {
    let (mut world, mut schedule) = frames((ReceiveSystem,));
    let heir = world.spawn(Count(1));
    world.send(Gift(heir, 100));
    let save = world.save().unwrap();
    (0..3).for_each(|_| schedule.update(&mut world, 0.01).unwrap());
    world.load(save.as_bytes()).unwrap();
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!((counts(&mut world), world.time().tick()), (vec![101, 1], 4));
}

#[test]
fn a_load_within_a_tick_sets_the_clocks_at_the_end_of_the_frame() {
    #[derive(Resource)]
    #[resource(no_save)]
    struct Slot(Option<ecs_core::Save>);
    #[system(group = FixedStep)]
    fn reload(world: &mut World) -> Result<(), Error> {
        match world.time().tick() {
            3 => world.resource_mut::<Slot>()?.0 = Some(world.save()?),
            6 => {
                let save = world.resource_mut::<Slot>()?.0.take().unwrap();
                world.clear();
                world.load(save.as_bytes())?;
            }
            _ => {}
        }
        Ok(())
    }
    let (mut world, mut schedule) = frames((ReloadSystem,));
    world.insert_resource(Slot(None));
    world.spawn(Count(1));
    (0..6).for_each(|_| schedule.set_step::<FixedStep>(0.25).update(&mut world, 0.25).unwrap());
    assert_eq!(
        (schedule.time_of::<FixedStep>().tick(), world.time().tick(), counts(&mut world)),
        (3, 2, vec![1])
    );
}

#[test]
fn distinct_dead_ids_stay_distinct_and_dead() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save = "resuming.bounties")]
    struct Bounties(HashMap<Entity, u32>);

    let mut host = World::with_threads(1);
    let [wolf, bear, unsaved] = [(); 3].map(|()| host.spawn(()));
    let board = host.spawn(Bounties(HashMap::from([
        (wolf, 1),
        (bear, 2),
        (unsaved, 4),
        (Entity::NULL, 8),
    ])));
    host.despawn_batch(&[wolf, bear]);
    for (save, living) in [(host.save().unwrap(), 4), (host.save_entities(&[board]).unwrap(), 0)] {
        for others in [0, 9] {
            let mut world = World::with_threads(1);
            world.spawn_batch((0..others).map(Count));
            world.load(save.as_bytes()).unwrap();
            world.spawn_batch((0..9).map(Count));
            let bounties = &world.single::<Bounties>().unwrap().0;
            let sum = |wanted: &dyn Fn(Entity) -> bool| {
                bounties.iter().filter(|it| wanted(*it.0)).map(|it| it.1).sum::<u32>()
            };
            assert_eq!((sum(&|_| true), sum(&|id| world.contains(id))), (15, living));
            let keeps_ids = others == 0 && living > 0;
            assert_eq!(sum(&Entity::is_null), if keeps_ids { 8 } else { 15 - living });
        }
    }
}

#[test]
fn a_resume_takes_away_what_the_host_did_not_have() {
    #[derive(Resource, Clone, Serialize, Deserialize)]
    #[resource(save = "resuming.curse")]
    struct Curse;
    #[derive(Resource)]
    struct Unmarked;
    #[system]
    fn late(mut commands: Commands<BeginSimulation>) {
        commands.spawn(Count(1));
    }
    let ((mut host, mut hosts), (mut world, mut schedule)) =
        (frames((LateSystem, ReceiveSystem)), frames((LateSystem, ReceiveSystem)));
    let save = hosts.save(&mut host).unwrap();
    let unit = world.spawn((Count(5), Selected(1)));
    let [ring, cursor] = [world.spawn_local(Parent(unit)), world.spawn_local(())];
    schedule.update(&mut world, 0.01).unwrap();
    world.send(Gift(unit, 1));
    world.insert_resource(Curse);
    world.insert_resource(Unmarked);

    schedule.resume(&mut world, save).unwrap();
    assert_eq!((world.contains(ring), world.contains(cursor)), (false, true));
    for _ in 0..3 {
        assert_eq!(world.checksum(), host.checksum());
        hosts.update(&mut host, 0.01).and(schedule.update(&mut world, 0.01)).unwrap();
    }
    assert!(world.contains(unit) && !world.has::<Selected>(unit));
}

#[test]
fn switches_and_steps_resume_and_on_create_does_not_run_again() {
    #[derive(Default)]
    struct Founder;
    #[system]
    impl Founder {
        fn on_create(&mut self, mut commands: Commands) {
            commands.spawn(Count(1));
        }

        fn update(&mut self) {}
    }
    let ((mut host, mut hosts), (mut world, mut schedule)) =
        (frames((Founder, ReceiveSystem)), frames((Founder, ReceiveSystem)));
    hosts.set_step::<FixedStep>(0.125).update(&mut host, 0.01).unwrap();
    let heir = host.entities().next().unwrap();
    host.send(Gift(heir, 10));
    hosts.set_enabled::<ReceiveSystem>(false);
    host.send(Gift(heir, 100));

    schedule.resume(&mut world, hosts.save(&mut host).unwrap()).unwrap();
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!((counts(&mut world), schedule.time_of::<FixedStep>().delta()), (vec![1], 0.125));
    schedule.set_enabled::<ReceiveSystem>(true).update(&mut world, 0.01).unwrap();
    assert_eq!(counts(&mut world), [11], "it keeps what was sent before it was switched off");
}

mod first {
    use super::*;

    #[derive(WorldState, Serialize, Deserialize)]
    #[world_state(save = "resuming.mint")]
    pub struct Mint(pub u8);

    #[system]
    impl Mint {
        fn update(&mut self, mut runs: Local<u32>, mut _old: Local<u32>) {
            (*runs, *_old) = (*runs + 1, 1);
        }
    }
}

#[test]
fn a_later_build_migrates_the_fields_of_a_system_and_is_told_of_what_it_lacks() {
    #[derive(WorldState, Serialize, Deserialize)]
    #[world_state(save = "resuming.mint", version = 2, migrate = from_gold)]
    struct Mint {
        silver: u32,
    }
    fn from_gold(old: OldValue) -> Result<Mint, Error> {
        Ok(Mint { silver: 100 * u32::from(old.read::<u8>()?) })
    }
    #[system]
    impl Mint {
        fn update(&mut self, new: Local<u32>, runs: Local<u32>, mut commands: Commands) {
            commands.spawn(Count(self.silver + *runs + *new));
        }
    }
    let (mut host, mut hosts) = frames((first::Mint(7),));
    (0..2).for_each(|_| hosts.update(&mut host, 0.01).unwrap());
    let save = hosts.save(&mut host).unwrap();

    let (mut world, mut schedule) = frames((ReceiveSystem, Mint { silver: 0 }));
    world.spawn(Count(1));
    assert_fails(
        schedule.resume(&mut world, &save),
        ErrorKind::UnknownComponent,
        &["Mint/update/_old", "skip_unknown"],
    );
    assert_eq!(counts(&mut world), [1]);
    let loaded =
        Loader::new().skip_unknown().resume(&mut schedule, &mut world, save.as_bytes()).unwrap();
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!(
        (loaded.skipped(), counts(&mut world)),
        (&["Mint/update/_old".to_owned()][..], vec![702])
    );
}

#[test]
fn a_part_of_a_world_and_format_1_cannot_be_resumed() {
    let (mut world, mut schedule) = frames(());
    let unit = world.spawn(Count(1));
    let part = world.save_entities(&[unit]).unwrap();
    for bytes in [part.as_bytes(), include_bytes!("../saves/version_1.save")] {
        assert_fails(schedule.resume(&mut world, bytes), ErrorKind::NotResumable, &["world.load"]);
    }
    assert_eq!(counts(&mut world), [1]);
}

#[test]
fn a_save_that_another_thread_finishes_is_of_the_world_as_it_was() {
    #[derive(Resource, Clone, Serialize, Deserialize)]
    #[resource(save = "resuming.treasury")]
    struct Treasury(Vec<Entity>);
    #[derive(Component, Serialize, Deserialize)]
    #[component(save = "resuming.relic")]
    struct Relic(Entity);

    let mut world = World::with_threads(1);
    let coins = world.spawn_batch((0..500).map(Count));
    world.spawn(Relic(coins[7]));
    world.insert_resource(Treasury(coins));
    let (at_once, pending) = (world.save().unwrap(), world.begin_save().unwrap());
    world.reset().unwrap();
    assert_eq!(
        std::thread::spawn(|| pending.finish()).join().unwrap().unwrap().as_bytes(),
        at_once.as_bytes()
    );
}

#[test]
fn the_state_of_a_parameter_resumes() {
    use ecs_core::{Batches, CallInfo, ParamState, Setup};

    #[derive(WorldState, Clone, Serialize, Deserialize)]
    #[world_state(save = "resuming.odometer")]
    struct Odometer(u32);
    impl Param for Odometer {
        type Source = ();
        type State = Self;
        type Item<'w> = Self;

        fn get<'w>((): (), state: &'w Self, (): &'w mut (), _: CallInfo) -> Self {
            state.clone()
        }
    }
    impl ParamState for Odometer {
        type Batch = ();
        type Output = ();

        fn new(_: &mut Setup<'_>) -> Self {
            Self(0)
        }

        fn end(&mut self, _: Batches<'_, ()>, (): ()) {
            self.0 += 1;
        }
    }
    #[system]
    fn drive(distance: Odometer, mut commands: Commands) {
        commands.spawn(Count(distance.0));
    }
    let ((mut host, mut hosts), (mut world, mut schedule)) =
        (frames((DriveSystem,)), frames((DriveSystem,)));
    (0..2).for_each(|_| hosts.update(&mut host, 0.01).unwrap());
    schedule.resume(&mut world, hosts.save(&mut host).unwrap()).unwrap();
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!(counts(&mut world), [0, 1, 2]);
}

#[test]
fn a_world_that_loads_a_declared_game_has_its_checksum() {
    let [(mut host, mut hosts), (mut guest, mut guests)] = [driven(()), driven(())];
    host.spawn(Count(1));
    (0..3).for_each(|_| tick(&mut hosts, &mut host));
    guests.update(&mut guest, 0.01).unwrap();
    guest.load(host.save().unwrap().as_bytes()).unwrap();
    assert_eq!(guest.checksum(), host.checksum());
}
