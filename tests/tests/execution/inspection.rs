//! What tools can find out about a world and a schedule without naming their types.

use std::thread::sleep;
use std::time::Duration;

use ecs_core::prelude::*;
use ecs_core::{MemberInfo, MemberKind};

const NAP: Duration = Duration::from_millis(5);

#[derive(Component, Debug, PartialEq)]
#[component(enableable)]
struct Count(u32);

#[derive(Component)]
struct Opaque;

#[system(parallel)]
fn count_slowly(count: &mut Count) {
    sleep(NAP);
    count.0 += 1;
}

#[system(before = CountSlowlySystem)]
fn prepare() {}

#[system(require = Opaque)]
fn needs_opaque() {}

#[system(group = FixedStep)]
fn nap() {
    sleep(NAP);
}

fn member(schedule: &Schedule, name: &str) -> MemberInfo {
    let mut pending = schedule.members().unwrap();
    loop {
        let member = pending.pop().expect("the member is listed");
        if member.name == name {
            return member;
        }
        pending.extend(member.members);
    }
}

#[test]
fn members_are_listed_in_their_groups_in_running_order() {
    let mut schedule = Schedule::new();
    schedule.add_all((CountSlowlySystem, PrepareSystem, NapSystem));

    let roots: Vec<_> = schedule.members().unwrap().iter().map(|root| root.name).collect();
    assert_eq!(roots, ["Initialization", "Simulation", "Presentation"]);
    let simulation = member(&schedule, "Simulation").members;
    let systems = simulation.iter().filter(|member| member.kind == MemberKind::System);
    assert!(systems.map(|system| system.name).eq(["prepare", "count_slowly"]));
    assert_eq!(member(&schedule, "FixedStep").kind, MemberKind::Group);
    assert_eq!(member(&schedule, "FixedStep").members[1].name, "nap");
    assert_eq!(member(&schedule, "EndSimulation").kind, MemberKind::PlaybackPoint);
}

#[test]
fn members_that_cannot_be_ordered_are_an_error() {
    #[system(after = EggSystem)]
    fn hen() {}
    #[system(after = HenSystem)]
    fn egg() {}

    let error = Schedule::new().add_all((HenSystem, EggSystem)).members().unwrap_err();
    assert!(error.to_string().contains("cannot be ordered"), "{error}");
}

#[test]
fn id_switches_its_member_even_after_another_was_removed() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let entity = world.spawn(Count(0));
    schedule.add_all((PrepareSystem, CountSlowlySystem));
    let id = member(&schedule, "count_slowly").id;
    schedule.update(&mut world, 0.1).unwrap();
    schedule.remove::<PrepareSystem>(&mut world).unwrap();

    schedule.set_member_enabled(id, false).update(&mut world, 0.1).unwrap();
    assert!(!member(&schedule, "count_slowly").enabled);
    assert_eq!(world.get(entity), Some(&Count(1)));

    schedule.set_member_enabled(id, true).update(&mut world, 0.1).unwrap();
    assert_eq!(world.get(entity), Some(&Count(2)));
}

#[test]
#[should_panic(expected = "belongs to another schedule")]
fn id_of_an_absent_member_is_refused() {
    let id = member(Schedule::new().add(PrepareSystem), "prepare").id;
    Schedule::new().set_member_enabled(id, false);
}

#[test]
fn time_is_measured_only_on_request_and_includes_jobs() {
    let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
    world.spawn(Count(0));
    schedule.add(CountSlowlySystem).update(&mut world, 0.1).unwrap();
    assert_eq!(member(&schedule, "count_slowly").time, None);

    schedule.set_timing(true).update(&mut world, 0.1).unwrap();
    let time = member(&schedule, "count_slowly").time.unwrap();
    assert!(time >= NAP, "{time:?}");
    assert!(member(&schedule, "Simulation").time.unwrap() >= time);

    assert_eq!(member(schedule.set_timing(true), "count_slowly").time, Some(time));
    assert_eq!(member(schedule.set_timing(false), "count_slowly").time, None);
}

#[test]
fn time_adds_up_the_ticks_of_a_frame() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(NapSystem).set_step::<FixedStep>(0.0625).set_timing(true);
    schedule.update(&mut world, 0.25).unwrap();
    schedule.update(&mut world, 0.25).unwrap();
    assert!(member(&schedule, "nap").time.unwrap() >= 4 * NAP);
}

#[test]
fn member_that_did_not_run_in_the_last_frame_has_no_time() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add_all((PrepareSystem, NeedsOpaqueSystem)).set_timing(true);
    schedule.update(&mut world, 0.1).unwrap();
    assert!(member(&schedule, "prepare").time.is_some());
    assert_eq!(member(&schedule, "needs_opaque").time, None);

    schedule.set_enabled::<Simulation>(false).update(&mut world, 0.1).unwrap();
    assert_eq!(member(&schedule, "prepare").time, None);
    assert_eq!(member(&schedule, "Simulation").time, None);
}

#[test]
fn components_give_their_type_bit_and_value() {
    #[derive(Component, Debug, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Team(u8);

    let mut world = World::new();
    world.spawn((Count(1), Opaque, Team(3)));
    let entity = world.spawn((Count(2), Opaque, Team(3)));
    world.set_enabled::<Count>(entity, false).unwrap();

    let mut seen: Vec<_> = world
        .components_of(entity)
        .map(|one| (one.ty().to_string(), one.enabled(), one.value().map(|v| format!("{v:?}"))))
        .collect();
    seen.sort();
    let expected = [
        ("Count".to_owned(), Some(false), Some("Count(2)".to_owned())),
        ("Opaque".to_owned(), None, None),
        ("Team".to_owned(), None, Some("Team(3)".to_owned())),
    ];
    assert_eq!(seen, expected);

    world.despawn(entity).unwrap();
    assert_eq!(world.components_of(entity).count(), 0);
}

#[test]
fn bit_and_value_wait_for_the_job_that_writes_them() {
    struct Retire;

    #[job]
    impl Retire {
        fn execute(&self, mut enabled: EnabledMut<Count>) {
            sleep(10 * NAP);
            enabled.set(false);
        }
    }

    struct Raise;

    #[job]
    impl Raise {
        fn execute(&self, count: &mut Count) {
            sleep(10 * NAP);
            count.0 += 1;
        }
    }

    let mut world = World::with_threads(2);
    let entity = world.spawn(Count(0));
    world.jobs::<Raise>().parallel(Raise);
    assert_eq!(
        format!("{:?}", world.components_of(entity).next().unwrap().value().unwrap()),
        "Count(1)"
    );
    world.jobs::<Retire>().parallel(Retire);
    assert_eq!(world.components_of(entity).next().unwrap().enabled(), Some(false));
}
