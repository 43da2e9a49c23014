//! Resources in systems and jobs.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use super::panic_of;

#[derive(Component, Clone)]
struct Speed(u64);

#[derive(Resource, Clone, Default, Debug, PartialEq)]
struct Wind(u64);

#[derive(Resource, Clone, Default)]
struct Seen(Vec<(&'static str, bool)>);

#[system(parallel, no_bootstrap)]
fn blow(speed: &mut Speed, wind: Res<Wind>) {
    speed.0 += wind.0;
}

#[system(single, no_bootstrap)]
fn drag(speed: &Speed, mut wind: ResMut<Wind>) {
    wind.0 = (wind.0 + speed.0) % 1009;
}

#[test]
fn jobs_that_share_a_resource_run_in_order_on_any_threads() {
    let (mut speed, mut wind) = (0, 1);
    for _ in 0..10 {
        speed += wind;
        wind = (wind + 20_000 * speed) % 1009;
    }
    for threads in [1, 2, 8] {
        let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
        world.insert_resource(Wind(1));
        world.spawn_batch((0..20_000).map(|_| Speed(0)));
        schedule.add_all((BlowSystem, DragSystem));
        (0..10).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
        assert_eq!(world.resource::<Wind>().unwrap().0, wind);
        // The main thread waits for a job too.
        world.jobs().single(DragSystem);
        assert_eq!(world.remove_resource(), Some(Wind((wind + 20_000 * speed) % 1009)));
    }
}

#[system(no_bootstrap)]
fn calm(mut wind: ResMut<Wind>) {
    wind.0 = 0;
}

#[system(no_bootstrap)]
fn maybe(wind: Option<Res<Wind>>, mut seen: ResMut<Seen>) {
    seen.0.push(("maybe", wind.is_some()));
}

#[test]
fn missing_resource_is_an_error_in_every_frame_and_the_others_run() {
    let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
    world.init_resource::<Seen>().init_resource::<Wind>();
    schedule.add_all((CalmSystem, BlowSystem, MaybeSystem));
    // By the third frame the systems have stopped checking their conditions.
    (0..3).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
    world.remove_resource::<Wind>();
    for _ in 0..2 {
        let error = schedule.update(&mut world, 0.0).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::MissingResource);
        let causes = Vec::from_iter(error.iter().map(|it| it.message().lines().next().unwrap()));
        assert_eq!(
            causes,
            ["calm", "blow"].map(|system| format!(
                "system `{system}`: the world has no resource `Wind`, which `wind` needs"
            ))
        );
    }
    world.insert_resource(Wind(3));
    schedule.update(&mut world, 0.0).unwrap();
    let seen = world.resource::<Seen>().unwrap().0.iter().map(|it| it.1);
    assert_eq!(Vec::from_iter(seen), [true, true, true, false, false, true]);
    assert_eq!(World::new().resource::<Wind>().unwrap_err().kind(), ErrorKind::MissingResource);
}

#[test]
fn job_from_outside_reports_a_missing_resource() {
    let mut world = World::with_threads(2);
    world.jobs().parallel(BlowSystem);
    assert_eq!(world.complete_jobs().unwrap_err().kind(), ErrorKind::MissingResource);
}

#[system(no_bootstrap)]
fn gust(time: Time, mut wind: ResMut<Wind>) {
    if time.tick() == 3 || wind.0 == u64::MAX {
        wind.0 += 1;
    }
}

#[system(no_bootstrap, before = GustSystem)]
fn watch(wind: Res<Wind>, mut seen: ResMut<Seen>) {
    seen.0.push(("system", wind.is_changed()));
}

#[system(once, no_bootstrap, after = GustSystem)]
fn watch_in_job(wind: Res<Wind>, mut seen: ResMut<Seen>) {
    seen.0.push(("job", wind.is_changed()));
}

#[test]
fn each_reader_sees_a_change_once_also_after_a_restore() {
    let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
    world.init_resource::<Seen>().init_resource::<Wind>();
    schedule.add_all((GustSystem, WatchSystem, WatchInJobSystem));
    let frames = |world: &mut World, schedule: &mut Schedule, count| {
        (0..count).for_each(|_| schedule.update(world, 0.0).unwrap());
        let seen = std::mem::take(&mut world.resource_mut::<Seen>().unwrap().0);
        ["system", "job"].map(|name| {
            String::from_iter(
                seen.iter().filter(|it| it.0 == name).map(|it| if it.1 { 'x' } else { '.' }),
            )
        })
    };
    assert_eq!(frames(&mut world, &mut schedule, 3), ["x..", "x.x"]);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    for _ in 0..2 {
        assert_eq!(frames(&mut world, &mut schedule, 2), ["x.", ".."]);
        let before = world.checkpoint();
        world.resource_mut::<Wind>().unwrap().0 = 9;
        assert!(world.resource_version::<Wind>() > Some(before));
        assert_eq!(frames(&mut world, &mut schedule, 2), ["x.", "x."]);
        schedule.restore(&mut world, &snapshot).unwrap();
    }
}

/// The same type is a component and a resource, and the two have nothing to do with each other.
#[derive(Component, Resource, Clone)]
struct Both(u8);

#[system(parallel, no_bootstrap)]
fn copy_down(own: &mut Both, global: Res<Both>) {
    own.0 = global.0;
}

#[test]
fn resources_are_no_entities() {
    let mut world = World::new();
    world.insert_resource(Both(4));
    let entity = world.spawn(Both(0));
    world.run_system(CopyDownSystem).unwrap();
    assert_eq!(world.get::<Both>(entity).unwrap().0, 4);
    assert_eq!(world.select::<()>().despawn().unwrap(), 1);
    world.clear();
    assert!(world.is_empty() && world.has_resource::<Both>());
}

#[system(no_bootstrap)]
fn remove_then_read(mut both: OneOf<(&mut World, Res<Wind>)>) {
    both.first().remove_resource::<Wind>();
    both.second();
}

#[test]
fn resource_that_its_own_system_has_removed_is_named() {
    let mut world = World::new();
    world.init_resource::<Wind>();
    assert!(panic_of(|| _ = world.run_system(RemoveThenReadSystem)).contains("no resource `Wind`"));
}

#[derive(Resource, Default)]
struct Stock<T>(T);

#[system]
fn move_stock<A: Send + Sync, B: Send + Sync>(_from: Res<Stock<A>>, _to: ResMut<Stock<B>>) {}

#[test]
fn generic_resources_are_told_apart_when_they_are_bound() {
    let mut world = World::new();
    world.init_resource::<Stock<u8>>().init_resource::<Stock<u16>>();
    world.run_system(MoveStockSystem::<u8, u16>::default()).unwrap();
    let error = world.run_system(MoveStockSystem::<u8, u8>::default()).unwrap_err();
    assert!(error.message().contains("`_to` writes `Stock<u8>` while `_from` reads it"), "{error}");
}

#[test]
fn explain_shows_resources() {
    let text = Schedule::new().add_all((BlowSystem, DragSystem)).explain();
    assert!(text.contains("job drag: writes Res<Wind>; reads Speed; waits for job blow"), "{text}");
}
