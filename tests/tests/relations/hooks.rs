//! `on_insert` and `on_discard`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::common::*;

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(on_insert = make, on_discard = free, save = "body")]
struct Body(u32);

fn note(hook: &mut Hook, line: String) -> Result<(), Error> {
    hook.resource_mut::<Log>().map(|log| log.0.push(line))
}

fn make(body: &mut Body, _: Entity, mut hook: Hook) -> Result<(), Error> {
    note(&mut hook, format!("+{}", body.0))
}

fn free(body: &mut Body, _: Entity, mut hook: Hook) -> Result<(), Error> {
    note(&mut hook, format!("-{}", body.0))
}

#[test]
fn each_value_enters_once_and_leaves_once_on_every_path() {
    let mut world = world();
    let (prefab, a) = (world.spawn((Body(1), Prefab)), world.spawn(Body(2)));
    world.spawn_batch([(Body(3), Mark)]);
    world.instantiate(prefab).unwrap();
    world.load(world.save_entities(&[a]).unwrap().as_bytes()).unwrap();
    assert_eq!(logged(&mut world), "+1 +2 +3 +1 +2");
    world.insert(a, Body(4)).unwrap();
    world.set(a, Body(5)).unwrap();
    world.get_mut::<Body>(a).unwrap().0 = 6;
    play(&mut world, |commands| commands.set(a, Body(7))).unwrap();
    world.select::<With<Mark>>().insert(Body(8)).unwrap();
    assert_eq!(logged(&mut world), "-2 +4 -4 +5 -6 +7 -3 +8");
    world.remove::<Body>(a).unwrap();
    world.select::<With<Mark>>().despawn().unwrap();
    world.despawn(prefab).unwrap();
    world.clear();
    assert_eq!(logged(&mut world), "-7 -8 -1 -2 -1");
}

#[test]
fn owners_enter_first_and_leave_last() {
    let mut world = world();
    let [coin, purse, bag, key] = [1, 2, 3, 4].map(|it| world.spawn(Body(it)));
    [(purse, bag), (coin, purse), (key, bag)]
        .into_iter()
        .for_each(|(a, b)| world.link(a, Inside(b)).unwrap());
    logged(&mut world);
    let mut other = self::world();
    other.copy_from(&world, &[coin, purse, bag]).unwrap();
    assert_eq!(logged(&mut other), "+3 +2 +1");
    world.despawn(bag).unwrap();
    assert_eq!(logged(&mut world), "-1 -2 -4 -3");

    #[derive(Component, Clone)]
    #[component(on_insert = tell)]
    struct Told;
    fn tell(_: &mut Told, entity: Entity, mut hook: Hook) -> Result<(), Error> {
        let line = hook.get::<Body>(entity).unwrap().0.to_string();
        note(&mut hook, line)
    }
    other.select::<()>().insert(Told).unwrap();
    assert_eq!(logged(&mut other), "3 2 1");
}

#[test]
fn hooks_see_the_whole_operation_landed_or_none_of_it_even_in_a_drop() {
    #[derive(Component, Clone)]
    #[component(on_insert = look, on_discard = look)]
    struct Spy(Arc<AtomicU32>);
    fn look(spy: &mut Spy, entity: Entity, hook: Hook) {
        let bag = hook.get::<Inside>(entity).unwrap().0;
        assert!(hook.get::<Sources<Inside>>(bag).unwrap().iter().any(|it| *it == entity));
        spy.0.fetch_add(hook.get::<Number>(bag).unwrap().0, Ordering::Relaxed);
    }
    let ends: [fn(World, Entity); 3] =
        [|mut world, bag| world.despawn(bag).unwrap(), |mut world, _| world.clear(), |_, _| {}];
    for end in ends {
        let (mut world, seen) = (world(), Arc::new(AtomicU32::new(0)));
        let bag = world.spawn(Number(1));
        world.spawn_batch(vec![(Spy(seen.clone()), Inside(bag)); 2]);
        end(world, bag);
        assert_eq!(seen.load(Ordering::Relaxed), 4);
    }
}

#[test]
fn the_hooks_of_one_entity_run_in_the_order_of_their_names() {
    #[derive(Component)]
    #[component(on_insert = greet, on_discard = greet)]
    struct Anchor;
    fn greet(_: &mut Anchor, _: Entity, mut hook: Hook) -> Result<(), Error> {
        note(&mut hook, "anchor".to_owned())
    }
    let mut world = world();
    let entity = world.spawn((Body(1), Anchor));
    world.despawn(entity).unwrap();
    assert_eq!(logged(&mut world), "anchor +1 anchor -1");
}

/// Spawns another, with a count that is one lower.
#[derive(Component)]
#[component(on_insert = echo)]
struct Echo(u32);

fn echo(echo: &mut Echo, _: Entity, mut hook: Hook) {
    hook.send(Number(echo.0));
    if let Some(rest) = echo.0.checked_sub(1) {
        hook.commands().spawn(Echo(rest));
    }
}

#[test]
fn commands_of_hooks_play_before_the_call_returns_and_events_are_sent() {
    #[system]
    fn listen(heard: Events<Number>, mut log: ResMut<Log>) {
        log.0.extend(heard.iter().map(|it| it.0.to_string()));
    }
    let (mut world, mut schedule) = (world(), schedule_of((ListenSystem,)));
    frame(&mut schedule, &mut world);
    world.spawn(Echo(2));
    assert_eq!(world.len(), 3);
    play(&mut world, |commands| _ = commands.spawn(Echo(1))).unwrap();
    assert_eq!((world.len(), &*frame(&mut schedule, &mut world)), (5, "2 1 0 1 0"));
}

#[test]
fn hooks_that_never_stop_recording_are_a_fault() {
    let mut world = world();
    world.spawn(Echo(u32::MAX));
    assert_eq!(world.len(), 1001);
    assert_fails(world.complete_jobs(), ErrorKind::InvalidHook, &["1000 rounds"]);
}

#[test]
fn an_error_or_a_panic_lets_the_change_and_the_other_hooks_complete() {
    #[derive(Component)]
    #[component(on_discard = complain)]
    struct Awkward(bool);
    fn complain(awkward: &mut Awkward, entity: Entity, hook: Hook) -> Result<(), Error> {
        assert!(!awkward.0, "{entity} broke");
        hook.single::<Mark>().map(|_| ())
    }
    let mut world = world();
    let all = [true, true, false].map(|panics| world.spawn((Awkward(panics), Body(1))));
    logged(&mut world);
    assert_panics(|| world.despawn_batch(&all), &[&format!("{} broke", all[0])]);
    assert_eq!((world.len(), &*logged(&mut world)), (0, "-1 -1 -1"));
    let error = Schedule::new().update(&mut world, 0.0).unwrap_err();
    assert_mentions(&error.to_string(), &["Awkward", "Mark"]);
}

#[test]
fn a_restore_runs_hooks_only_for_what_snapshots_leave_out() {
    #[derive(Component, Default)]
    #[component(no_snapshot)]
    struct Voices(i32);
    #[derive(Component, Default)]
    #[component(no_snapshot, on_insert = start, on_discard = stop)]
    struct Voice;
    fn start(_: &mut Voice, _: Entity, mut hook: Hook) -> Result<(), Error> {
        hook.single_mut::<Voices>().map(|voices| voices.0 += 10)
    }
    fn stop(_: &mut Voice, _: Entity, mut hook: Hook) -> Result<(), Error> {
        hook.commands().spawn(Mark);
        hook.single_mut::<Voices>().map(|voices| voices.0 -= 1)
    }
    let (mut world, mut schedule) = (world(), Schedule::new());
    world.spawn(Voices(0));
    let [_, silenced] = [1, 2].map(|it| world.spawn((Voice, Body(it))));
    logged(&mut world);
    let (snapshot, checksum) = (schedule.snapshot(&mut world).unwrap(), world.checksum());
    world.despawn(silenced).unwrap();
    world.spawn((Voice, Body(3)));
    world.single_mut::<Voices>().unwrap().0 = 0;
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!((world.single::<Voices>().unwrap().0, world.checksum()), (9, checksum));
    world.complete_jobs().unwrap();
}

#[test]
fn a_world_without_hooks_runs_none() {
    let mut world = world().without_hooks();
    let entity = world.spawn(Body(1));
    world.despawn(entity).unwrap();
    assert_eq!(logged(&mut world), "");
}
