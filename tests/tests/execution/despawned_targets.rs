//! Commands and changes that meet an entity which has been despawned, or a world that was cleared.

use ecs_core::prelude::*;
use ecs_core::{ErrorKind, QueryBuilder};

use crate::execution::support::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(cleanup)]
struct Handle(u32);

#[derive(Component, Clone)]
#[component(buffer)]
struct Item;

fn handles(world: &mut World) -> Vec<u32> {
    let mut handles = Vec::from_iter(world.query::<&Handle, Despawned>().iter().map(|it| it.0));
    handles.sort_unstable();
    handles
}

#[system(parallel, first)]
fn kill(entity: Entity, _a: &A, mut commands: Commands) {
    commands.despawn(entity);
}

#[test]
fn a_command_whose_target_another_has_despawned_since_is_no_fault() {
    #[system(parallel)]
    fn meddle(victim: Entity, _a: &A, mut commands: Commands) {
        commands.insert(victim, B(0));
        commands.set(victim, A(0));
        commands.set_enabled::<Lit>(victim, false);
        commands.append(victim, Item);
        commands.set_active(victim, false);
        commands.insert_linked::<(), _>(victim, B(0));
        commands.run_on(victim, |world, victim| world.insert(victim, B(0)));
        let copy = commands.instantiate(victim);
        commands.insert(copy, B(0));
        commands.despawn(copy);
    }
    #[system(after = MeddleSystem)]
    fn kill_at_once(world: &mut World) {
        world.select::<With<A>>().despawn().unwrap();
    }
    #[system]
    fn meddle_next_frame(all: Query<Entity, With<A>>, mut commands: Commands<BeginSimulation>) {
        all.iter().for_each(|victim| commands.insert(victim, B(0)));
    }
    for mut schedule in [
        schedule_of((KillSystem, MeddleSystem)),
        schedule_of((MeddleSystem, KillAtOnceSystem)),
        schedule_of((KillSystem, MeddleNextFrameSystem)),
    ] {
        let mut world = World::with_threads(3);
        world.spawn_batch((0..500).map(|a| (A(a), Lit, Buffer::from([Item]))));
        world.spawn((A(0), Lit, Handle(1)));
        (0..2).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
        assert_eq!((world.len(), world.query::<&B, ()>().count()), (1, 0));
        ecs_core::__private::check_invariants(&world);
    }
}

#[test]
fn a_target_that_was_dead_before_the_frame_is_a_fault() {
    #[derive(Component)]
    struct Aim(Entity);
    #[system(group = Presentation)]
    fn shoot(aim: Single<&Aim>, mut commands: Commands<Late>) {
        commands.insert(aim.0, B(0));
    }
    #[playback_point(group = Presentation, last)]
    struct Late;
    let (mut world, mut schedule) =
        (World::with_threads(1), schedule_of((KillSystem, ShootSystem, Late)));
    let target = world.spawn(A(0));
    world.spawn(Aim(target));
    schedule.update(&mut world, 0.0).unwrap();
    for _ in 0..2 {
        assert_fails(
            schedule.update(&mut world, 0.0),
            ErrorKind::NoSuchEntity,
            &["`shoot`", "`B`"],
        );
    }
}

#[test]
fn a_cleanup_component_reaches_an_entity_that_is_despawned_before_the_playback() {
    #[derive(Component)]
    struct Opened;
    #[system]
    fn open(all: Query<(Entity, &A)>, mut commands: Commands) {
        all.iter().for_each(|(entity, a)| commands.insert(entity, (Handle(a.0 as u32), Opened)));
    }
    let (mut world, mut schedule) = (World::with_threads(2), schedule_of((KillSystem, OpenSystem)));
    let mut ids = world.spawn_batch((0..300).map(A));
    ids.push(world.spawn((A(300), Handle(0))));
    schedule.update(&mut world, 0.0).unwrap();
    assert!(
        ids.iter()
            .zip(0..)
            .all(|(&id, a)| world.get(id) == Some(&Handle(a)) && !world.is_living(id))
    );
    assert_eq!(world.query::<&Opened, ()>().count(), 0);
    ecs_core::__private::check_invariants(&world);
    world.select::<Despawned>().remove::<Handle>().unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_cleanup_component_whose_entity_has_lost_its_slot_gets_another() {
    #[system]
    fn open(victim: Single<Entity, With<A>>, mut commands: Commands) {
        commands.insert(*victim, Handle(7));
    }
    #[system(after = OpenSystem)]
    fn replace(world: &mut World) {
        world.select::<With<A>>().despawn().unwrap();
        world.spawn(B(0));
    }
    let mut world = World::with_threads(1);
    world.spawn(A(0));
    schedule_of((OpenSystem, ReplaceSystem)).update(&mut world, 0.0).unwrap();
    assert_eq!((handles(&mut world), world.query::<&Handle, With<B>>().count()), (vec![7], 0));
}

#[test]
fn a_despawned_entity_takes_only_cleanup_components() {
    let mut world = World::with_threads(1);
    let [gone, _] = [1, 2].map(|handle| world.spawn(Handle(handle)));
    world.despawn(gone).unwrap();
    assert_fails(
        world.insert(gone, (Handle(9), A(0))),
        ErrorKind::NoSuchEntity,
        &["despawned", "`A`"],
    );
    assert_eq!(world.select::<With<Handle>>().insert(A(5)).unwrap(), 1);
    assert_fails(
        world.select::<Despawned>().insert(A(0)),
        ErrorKind::NoSuchEntity,
        &["`A`", "cleanup"],
    );
    assert_eq!((values(&mut world), handles(&mut world)), (vec![5], vec![1]));
    world.insert(gone, Handle(3)).unwrap();
    assert_eq!(handles(&mut world), [3]);
}

#[test]
fn a_query_for_despawned_entities_cannot_need_what_they_have_lost() {
    let (mut world, despawned) =
        (World::with_threads(1), QueryBuilder::new().all::<Despawned>().build());
    assert_panics(|| world.query::<&A, Despawned>().count(), &["`Despawned`", "`A`", "cleanup"]);
    assert_panics(|| world.query_with::<&A>(&despawned).count(), &["`Despawned`", "`A`"]);
    assert_eq!(world.query::<Option<&A>, Or<(Despawned, With<A>)>>().count(), 0);
}

#[test]
fn clear_drops_commands_and_events_but_lets_cleanup_run() {
    struct Noise;
    #[system]
    fn listen(noises: Events<Noise>) {
        log(noises.len());
    }
    #[system]
    fn act(
        all: Query<(Entity, &A)>,
        mut noises: Emit<Noise>,
        mut commands: Commands<BeginSimulation>,
    ) {
        for (entity, a) in &all {
            noises.send(Noise);
            let child = commands.spawn(B(0));
            commands.insert(child, B(1));
            commands.run(|_| log("closure"));
            match a.0 {
                0 => commands.insert(entity, Handle(10)),
                1 => commands.remove::<Handle>(entity),
                _ => _ = commands.spawn((B(0), Handle(30))),
            }
        }
    }
    for (clear, left) in
        [(World::clear as fn(&mut World), vec![2, 10, 30]), (World::clear_without_cleanup, vec![])]
    {
        let (mut world, mut schedule) =
            (World::with_threads(1), schedule_of((ListenSystem, ActSystem)));
        world.spawn(A(0));
        world.spawn_batch([1, 2].map(|a| (A(a), Handle(a as u32))));
        assert_eq!(frame(&mut schedule, &mut world, 0.0), "0");
        clear(&mut world);
        assert_eq!(frame(&mut schedule, &mut world, 0.0), "0");
        assert_eq!((world.len(), handles(&mut world)), (left.len(), left));
        let bound = world.query::<(), ()>().index_bound();
        world.spawn_batch((world.len()..bound).map(B));
        assert_eq!(world.query::<(), ()>().index_bound(), bound, "no slot is lost");
    }
}

#[test]
fn a_command_that_clears_the_world_is_followed_only_by_its_own_recorder() {
    #[system]
    fn next_level(mut commands: Commands) {
        commands.run(World::clear);
        commands.spawn(A(1));
    }
    #[system(after = NextLevelSystem)]
    fn old_level(victim: Single<Entity, With<A>>, mut commands: Commands) {
        commands.spawn(A(2));
        commands.insert(*victim, Handle(4));
    }
    let mut world = World::with_threads(1);
    world.spawn(A(0));
    schedule_of((NextLevelSystem, OldLevelSystem)).update(&mut world, 0.0).unwrap();
    assert_eq!((values(&mut world), handles(&mut world)), (vec![1], vec![4]));
}

#[test]
fn a_target_that_a_tick_of_the_same_frame_despawned_is_no_fault() {
    #[system(parallel, group = FixedStep)]
    fn strike(entity: Entity, _a: &A, mut struck: Emit<Entity>, mut commands: Commands) {
        struck.send(entity);
        commands.despawn(entity);
    }
    #[system]
    fn flash(struck: Events<Entity>, mut commands: Commands) {
        struck.iter().for_each(|&entity| commands.insert(entity, Lit));
        log(struck.len());
    }
    let mut world = World::with_threads(1);
    world.spawn(A(0));
    assert_eq!(frame(&mut schedule_of((StrikeSystem, FlashSystem)), &mut world, 0.0), "1");
    assert!(world.is_empty());
}

#[test]
fn a_member_goes_with_the_owner_that_it_was_to_join() {
    #[system(parallel)]
    fn arm(entity: Entity, _a: &A, mut commands: Commands) {
        let sword = commands.spawn(B(0));
        commands.append(entity, LinkedEntityGroup(sword));
        commands.insert(sword, Lit);
        commands.insert_linked::<(), _>(entity, Handle(1));
    }
    let mut world = World::with_threads(1);
    let owner = world.spawn(A(0));
    world.insert(owner, Buffer::from([LinkedEntityGroup(owner)])).unwrap();
    schedule_of((KillSystem, ArmSystem)).update(&mut world, 0.0).unwrap();
    assert_eq!((handles(&mut world), world.len()), (vec![1], 1));
}

#[test]
fn later_commands_reach_the_stand_in_for_an_entity_that_has_lost_its_slot() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(buffer, cleanup)]
    struct Voice(u8);
    #[system(parallel, group = Initialization)]
    fn open(entity: Entity, _a: &A, mut commands: Commands<BeginPresentation>) {
        commands.insert(entity, Buffer::from([Voice(1)]));
        commands.append(entity, Voice(2));
        commands.insert(entity, Handle(3));
    }
    #[system(group = Presentation, first, before = BeginPresentation)]
    fn take_slot(world: &mut World) {
        world.spawn(B(0));
    }
    let mut world = World::with_threads(1);
    world.spawn(A(0));
    schedule_of((OpenSystem, KillSystem, TakeSlotSystem)).update(&mut world, 0.0).unwrap();
    let left = world.query::<(&Buffer<Voice>, &Handle), Despawned>();
    let left = Vec::from_iter(left.iter().map(|(voices, handle)| (&voices[..], handle)));
    assert_eq!(left, [(&[Voice(1), Voice(2)][..], &Handle(3))]);
}
