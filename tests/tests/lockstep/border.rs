//! The less plain ways in which what is local could reach the simulation, or be lost beside it.

use ecs_core::__private::check_invariants;
use ecs_tests::assert_panics;

use crate::common::*;

#[derive(States, Clone, Debug, PartialEq)]
#[states(local)]
enum Menu {
    Open,
    Closed,
}

#[derive(Resource, Default)]
#[resource(local)]
struct Seen(Vec<u32>);

#[derive(Component, Clone)]
#[component(no_save)]
struct Spark;

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(link, buffer = 2, save = "border.likes")]
pub struct Likes {
    #[target]
    pub whom: Entity,
    pub amount: u32,
}

#[test]
fn the_simulation_cannot_choose_by_a_local_component_in_a_selection_or_a_job() {
    #[system(group = FixedStep)]
    fn order(mut commands: Commands) {
        commands.select::<With<Selected>>().insert(Count(99));
    }
    struct Heal;
    #[job]
    impl Heal {
        fn execute(&self, count: &mut Count, _: &Selected) {
            count.0 += 1;
        }
    }
    #[system(group = FixedStep)]
    fn nurse(world: &mut World) {
        world.jobs().run(Heal);
    }
    let (mut world, mut schedule) = driven((OrderSystem,));
    world.spawn((Count(1), Selected(0)));
    assert_fails(
        schedule.tick::<FixedStep>(&mut world),
        ErrorKind::LocalState,
        &["`order`", "`Selected`"],
    );
    schedule.add(NurseSystem);
    assert_panics(|| _ = schedule.tick::<FixedStep>(&mut world), &["cannot read `Selected`"]);
    assert_eq!(counts(&mut world), [1]);
}

#[test]
fn a_local_state_despawns_only_local_entities() {
    let (mut world, mut schedule) = driven(());
    world.set_state(Menu::Open).spawn((Count(1), DespawnOnExit(Menu::Open)));
    world.spawn_local((Count(2), DespawnOnExit(Menu::Open)));
    let result = schedule.update(world.set_state(Menu::Closed), 0.01);
    assert_fails(result, ErrorKind::LocalState, &["`Menu`", "`spawn_local`"]);
    assert_eq!(counts(&mut world), [1]);
}

#[test]
fn the_hook_of_a_local_copy_cannot_write_to_the_simulation() {
    #[derive(Resource, Clone)]
    struct Supply(u32);
    #[derive(Component, Clone)]
    #[component(on_insert = raise)]
    struct House;
    fn raise(_: &mut House, _: Entity, mut hook: Hook) -> Result<(), Error> {
        hook.resource_mut::<Supply>().map(|supply| supply.0 += 5)
    }
    let (mut world, mut schedule) = driven(());
    world.insert_resource(Supply(0));
    let prefab = world.spawn((House, Prefab));
    tick(&mut schedule, &mut world);
    let checksum = world.checksum();
    world.instantiate_local(prefab).unwrap();
    assert_fails(
        schedule.update(&mut world, 0.01),
        ErrorKind::Failed,
        &["`House`", "`Supply`", "is_local"],
    );
    assert_eq!(world.checksum(), checksum);
}

#[test]
fn the_end_of_a_local_state_does_not_lose_the_local_part_of_a_spawn() {
    #[system(group = FixedStep)]
    fn breed(mut commands: Commands) {
        commands.spawn((Count(1), Selected(7)));
    }
    #[system(group = FixedStep)]
    fn game_over(mut commands: Commands<EndFixedStep>) {
        commands.set_state(Menu::Open);
    }
    let (mut world, mut schedule) = driven((BreedSystem, GameOverSystem));
    world.set_state(Menu::Closed);
    let result = schedule.tick::<FixedStep>(&mut world).map_err(|it| it.to_string());
    assert_eq!((result, world.query::<&Selected, ()>().count()), (Ok(true), 1));
}

#[test]
fn on_discard_of_a_local_component_runs_when_its_slot_is_reused_in_the_tick() {
    #[derive(Component)]
    #[component(local, on_discard = release)]
    struct Voice(u32);
    fn release(voice: &mut Voice, _: Entity, mut hook: Hook) {
        hook.resource_mut::<Seen>().unwrap().0.push(voice.0);
    }
    #[system(group = FixedStep)]
    fn kill(world: &mut World) {
        world.select::<With<Count>>().despawn().unwrap();
    }
    #[system(group = FixedStep, after = KillSystem)]
    fn breed(mut commands: Commands) {
        commands.spawn((Count(2), Voice(2)));
    }
    let (mut world, mut schedule) = driven((KillSystem, BreedSystem));
    world.insert_resource(Seen::default());
    world.spawn((Count(1), Voice(1)));
    tick(&mut schedule, &mut world);
    assert_eq!(world.resource::<Seen>().unwrap().0, [1]);
}

#[test]
fn local_children_are_switched_off_with_their_parent() {
    let mut world = World::with_threads(1);
    let unit = world.spawn(Count(1));
    let [gun, ring] = [world.spawn(Parent(unit)), world.spawn_local(Parent(unit))];
    world.set_active(unit, false).unwrap();
    assert_eq!([gun, ring].map(|it| world.has::<Disabled>(it)), [true, true]);
}

#[test]
fn unlink_sources_frees_local_children_too() {
    let mut world = World::with_threads(1);
    let unit = world.spawn(Count(1));
    let [gun, smoke] = [world.spawn(Parent(unit)), world.spawn_local(Parent(unit))];
    world.unlink_sources::<Parent>(unit).unwrap();
    world.despawn(unit).unwrap();
    assert_eq!([gun, smoke].map(|it| world.contains(it)), [true, true]);
}

#[test]
fn removals_of_local_components_survive_a_restore() {
    #[system(group = Presentation)]
    fn watch(gone: Removed<Selected>, mut seen: ResMut<Seen>) {
        seen.0.extend(gone.iter().map(|it| it.value.0));
    }
    let (mut world, mut schedule) = driven((WatchSystem,));
    world.insert_resource(Seen::default());
    let unit = world.spawn((Count(1), Selected(5)));
    schedule.update(&mut world, 0.01).unwrap();
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.remove::<Selected>(unit).unwrap();
    schedule.restore(&mut world, &snapshot).unwrap();
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!(world.resource::<Seen>().unwrap().0, [5]);
}

#[test]
fn particles_in_a_pause_are_no_backlog_of_the_simulation() {
    #[system(group = FixedStep)]
    fn mourn(_: Removed<Count>) {}
    let (mut world, mut schedule) = driven((MournSystem,));
    tick(&mut schedule, &mut world);
    schedule.set_enabled::<FixedStep>(false);
    for frame in 0..2000 {
        let sparks = Vec::from_iter((0..100).map(|it| world.spawn_local(Count(it))));
        world.despawn_batch(&sparks);
        schedule.update(&mut world, 0.016).unwrap_or_else(|it| panic!("frame {frame}: {it}"));
    }
}

#[test]
fn a_selection_that_drawing_records_does_not_block_a_save() {
    #[system(group = Presentation)]
    fn fade(mut commands: Commands) {
        commands.select::<With<Spark>>().despawn();
    }
    let (mut world, mut schedule) = driven((FadeSystem,));
    world.spawn_local(Spark);
    schedule.update(&mut world, 0.01).unwrap();
    tick(&mut schedule, &mut world);
    assert_eq!(schedule.save(&mut world).unwrap().entities(), []);
}

#[test]
fn a_selection_that_a_local_group_records_in_a_tick_sees_local_entities() {
    #[system_group(local, group = FixedStep)]
    struct Effects;
    #[system(group = Effects)]
    fn fade(mut commands: Commands) {
        commands.select::<With<Spark>>().despawn();
    }
    let (mut world, mut schedule) = driven((FadeSystem,));
    let spark = world.spawn_local(Spark);
    tick(&mut schedule, &mut world);
    assert!(!world.contains(spark));
}

#[test]
fn a_rollback_keeps_what_drawing_has_recorded() {
    #[system(group = Presentation)]
    fn click(mut once: Local<bool>, mut commands: Commands) {
        if !std::mem::replace(&mut *once, true) {
            commands.select::<With<Spark>>().despawn();
        }
    }
    let (mut world, mut schedule) = driven((ClickSystem,));
    let spark = world.spawn_local(Spark);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    schedule.update(&mut world, 0.01).unwrap();
    schedule.restore(&mut world, &snapshot).unwrap();
    schedule.update(&mut world, 0.01).unwrap();
    assert!(!world.contains(spark));
}

#[test]
fn a_local_entity_that_links_twice_has_one_edge() {
    let mut world = World::with_threads(1);
    let sources = [world.spawn(()), world.spawn_local(())];
    for source in sources {
        let unit = world.spawn(());
        (1..3).for_each(|amount| world.link(source, Likes { whom: unit, amount }).unwrap());
    }
    assert_eq!(sources.map(|it| world.get::<Buffer<Likes>>(it).unwrap().len()), [1, 1]);
}

#[test]
fn structure_counter_counts_local_components() {
    let mut world = World::with_threads(1);
    let before = world.structure_counter::<Selected>();
    world.spawn((Count(1), Selected(1)));
    assert_ne!(world.structure_counter::<Selected>(), before);
}

#[test]
fn local_commands_in_parallel_jobs_take_nothing_from_the_others() {
    #[derive(Resource)]
    #[resource(local)]
    struct Detail(u32, Entity);
    #[system(parallel, filter = Without<LocalEntity>)]
    fn breed(unit: Entity, count: &mut Count, detail: Res<Detail>, mut commands: Commands) {
        count.0 = count.0.wrapping_mul(1664525).wrapping_add(1013904223);
        let (roll, shows) = (count.0 >> 28, (count.0 >> 8) % 4 < detail.0);
        if count.0 >> 4 & 3 == 0 {
            commands.sort_key(count.0 % 5);
        }
        match roll {
            0 => {
                let child = commands.spawn((Count(count.0 ^ 5), Parent(unit)));
                if shows {
                    let ring = commands.spawn_local((Spark, Parent(child), Selected(1)));
                    commands.spawn_local((Spark, Parent(ring)));
                    commands.insert(child, Selected(2));
                }
                commands.insert(child, Disabled);
                commands.remove::<Disabled>(child);
            }
            1 => {
                let copy = commands.instantiate(detail.1);
                if shows {
                    let ghost = commands.instantiate_local(detail.1);
                    commands.insert(ghost, Parent(copy));
                }
                commands.insert(copy, Count(count.0 ^ 9));
            }
            2 => {
                if shows {
                    commands.spawn_local((Spark, Parent(unit)));
                }
                commands.despawn(unit)
            }
            3 if shows => {
                let it = commands.spawn_local(Spark);
                commands.despawn(it)
            }
            _ => {}
        }
    }
    let play = |detail: u32, threads: usize| {
        let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
        let prefab = world.spawn((Count(1), Prefab));
        world.spawn((Prefab, Parent(prefab)));
        world.insert_resource(Detail(detail, prefab));
        world.spawn_batch((0..1500).map(|it| Count(it * 7919)));
        schedule.add(BreedSystem);
        for _ in 0..12 {
            schedule
                .update(&mut world, 0.01)
                .unwrap_or_else(|it| panic!("{}", it.iter().next().unwrap()));
            check_invariants(&world);
            let parents = Vec::from_iter(world.query::<&Parent, ()>().iter().map(|it| it.0));
            assert!(parents.iter().all(|&it| world.is_living(it)));
        }
        world.checksum()
    };
    assert_eq!([play(2, 1), play(4, 3), play(0, 3)], [play(0, 1); 3]);
}
