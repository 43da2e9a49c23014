//! What commands do, the order they play in, and their faults.

use std::rc::Rc;
use std::sync::Arc;

use ecs_core::prelude::*;
use ecs_core::{ErrorKind, QueryBuilder};

use crate::execution::support::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Link(Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(buffer = 2)]
struct Friend(Entity);

struct Mirror;

#[job]
impl Mirror {
    fn execute(&self, b: &B, mut commands: Commands) {
        commands.spawn(A(b.0));
    }
}

#[test]
fn each_command_does_what_the_direct_call_does() {
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    let (prefab, doomed) = (world.spawn((A(1), B(1), Lit, Team(1), Prefab)), world.spawn(A(0)));
    let copy = buffer.instantiate(prefab);
    buffer.set(copy, A(2));
    buffer.set(copy, Team(2));
    buffer.remove::<B>(copy);
    buffer.set_enabled::<Lit>(copy, false);
    buffer.insert(copy, Buffer::from_iter([Friend(doomed)]));
    buffer.set(copy, Buffer::from_iter([Friend(prefab)]));
    buffer.append(copy, Friend(copy));
    buffer.set_active(prefab, false);
    buffer.despawn(doomed);
    assert_eq!(values(&mut world), [0], "recording changes nothing");
    buffer.playback(&mut world).unwrap();

    let copy = world.query::<Entity, With<A>>().iter().next().unwrap();
    assert_eq!((world.get(copy), world.get(copy)), (Some(&A(2)), Some(&Team(2))));
    assert!(!world.has::<B>(copy) && !world.is_enabled::<Lit>(copy).unwrap());
    assert_eq!(world.get::<Buffer<Friend>>(copy).unwrap()[..], [Friend(prefab), Friend(copy)]);
    assert!(world.has::<Disabled>(prefab) && !world.contains(doomed));
}

#[test]
fn commands_play_by_key_then_in_recorded_order_and_unkeyed_ones_last() {
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    buffer.spawn(A(4));
    buffer.sort_key(7).spawn(A(2));
    buffer.sort_key(3).spawn(A(1));
    buffer.sort_key(7).spawn(A(3));
    buffer.playback(&mut world).unwrap();
    assert_eq!(values(&mut world), [1, 2, 3, 4]);
}

#[test]
fn parallel_commands_play_by_key_and_equal_keys_by_entity() {
    #[system(parallel)]
    fn replace(entity: Entity, b: &B, mut commands: Commands) {
        commands.sort_key(1 - b.0 % 2).spawn(A(b.0));
        commands.remove::<B>(entity);
        commands.insert(entity, B(7));
    }
    for mut world in worlds() {
        let entities = world.spawn_batch((0..1000).map(B));
        world.run_system(ReplaceSystem).unwrap();
        assert_eq!(
            values(&mut world),
            Vec::from_iter((1..1000).step_by(2).chain((0..1000).step_by(2)))
        );
        assert!(entities.iter().all(|&entity| world.get(entity) == Some(&B(7))));
    }
}

#[test]
fn placeholders_in_values_become_real_and_copies_elsewhere_stay_dead() {
    #[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Leader(Entity);
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    let holder = world.spawn(B(0));
    let placeholder = buffer.spawn(A(1));
    buffer.insert(
        holder,
        (Link(placeholder), Leader(placeholder), Buffer::from_iter([Friend(placeholder)])),
    );
    buffer.playback(&mut world).unwrap();
    let real = world.get::<Link>(holder).unwrap().0;
    assert_eq!(world.get(real), Some(&A(1)));
    assert_eq!(world.get(holder), Some(&Leader(real)));
    assert_eq!(world.get::<Buffer<Friend>>(holder).unwrap()[0], Friend(real));
    assert_fails(world.insert(placeholder, B(0)), ErrorKind::NoSuchEntity, &["placeholder"]);
}

#[test]
fn placeholder_of_another_playback_hits_no_entity() {
    let (mut world, mut first) = (World::with_threads(1), CommandBuffer::new());
    let stale = first.spawn(A(0));
    first.playback(&mut world).unwrap();
    for mut buffer in [first, CommandBuffer::new()] {
        buffer.spawn((A(0), Link(stale)));
        buffer.set(stale, A(9));
        buffer.despawn(stale);
        let error = buffer.playback(&mut world).unwrap_err();
        assert_eq!(error.iter().filter(|fault| fault.message().contains("placeholder")).count(), 3);
        assert_mentions(&error.to_string(), &["another `CommandBuffer`", "resolve"]);
    }
    assert_eq!(values(&mut world), [0, 0, 0]);
    assert!(world.query::<&Link, ()>().iter().all(|link| link.0.is_null()));
}

#[test]
fn placeholder_cannot_be_a_target_before_its_creation() {
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    let late = buffer.sort_key(2).spawn(A(1));
    buffer.sort_key(1).despawn(late);
    assert_fails(
        buffer.playback(&mut world),
        ErrorKind::NoSuchEntity,
        &["cannot despawn", "placeholder"],
    );
    assert_eq!(values(&mut world), [1]);
}

#[test]
fn faults_name_the_recorder_and_the_other_commands_play_once() {
    #[system]
    fn too_late(victim: Single<Entity, With<B>>, mut commands: Commands) {
        commands.despawn(*victim);
        commands.remove::<B>(*victim);
        commands.insert(*victim, A(0));
        commands.set(*victim, B(0));
        commands.set_enabled::<Lit>(*victim, true);
        commands.instantiate(*victim);
        commands.append(*victim, Friend(*victim));
        commands.set_active(*victim, false);
        commands.insert_linked::<(), _>(*victim, A(0));
        commands.set_linked::<(), _>(*victim, B(0));
        let fresh = commands.spawn(A(1));
        commands.set(fresh, B(0));
        commands.append(fresh, Friend(fresh));
        commands.run(|_| Err("closure failed"));
    }
    for mut world in worlds() {
        world.spawn(B(0));
        let mut schedule = schedule_of((TooLateSystem,));
        let error = schedule.update(&mut world, 0.0).unwrap_err();
        let mut kinds = vec![ErrorKind::NoSuchEntity; 8];
        kinds.extend([ErrorKind::MissingComponent, ErrorKind::MissingComponent, ErrorKind::Failed]);
        assert_eq!(Vec::from_iter(error.iter().map(|fault| fault.kind())), kinds, "{error}");
        assert!(error.iter().all(|fault| fault.message().starts_with("system `too_late`: ")));
        schedule.update(&mut world, 0.0).unwrap();
        assert_eq!((values(&mut world), world.len()), (vec![1], 1));
    }
}

#[test]
fn a_deferred_selection_sees_the_changes_that_its_recorder_would() {
    #[system]
    fn on_main(mut commands: Commands) {
        commands.select::<Changed<A>>().insert(B(0));
    }
    #[system(once)]
    fn in_job(mut commands: Commands) {
        commands.select::<Changed<A>>().insert(B(0));
    }
    for mut schedule in [schedule_of((OnMainSystem,)), schedule_of((InJobSystem,))] {
        let mut world = World::with_threads(2);
        let [_, written] = [1, 2].map(|team| world.spawn((A(0), Team(team))));
        let mut selected = |world: &mut World| {
            schedule.update(world, 0.0).unwrap();
            world.select::<With<B>>().remove::<B>().unwrap()
        };
        assert_eq!([selected(&mut world), selected(&mut world)], [2, 0]);
        world.set(written, A(1)).unwrap();
        assert_eq!([selected(&mut world), selected(&mut world)], [1, 0]);
    }
}

#[test]
fn null_target_is_refused_when_recording() {
    assert_panics(|| CommandBuffer::new().despawn(Entity::NULL), &["null entity"]);
    assert_panics(|| CommandBuffer::new().insert(Entity::NULL, A(0)), &["null entity"]);
}

#[test]
fn panic_in_playback_drops_the_remaining_commands() {
    #[system]
    fn risky(token: Single<&Token>, mut commands: Commands, state: SystemState) {
        commands.spawn(A(1));
        commands.run::<()>(|_| panic!("midway"));
        commands.spawn((A(2), Token(Arc::clone(&token.0))));
        state.set_enabled(false);
    }
    #[derive(Component)]
    struct Token(Arc<()>);
    let (mut world, mut schedule, token) =
        (World::with_threads(1), schedule_of((RiskySystem,)), Arc::new(()));
    world.spawn(Token(Arc::clone(&token)));
    assert_panics(|| schedule.update(&mut world, 0.0), &["midway"]);
    assert_eq!(Arc::strong_count(&token), 2);
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!((values(&mut world), world.len()), (vec![1], 2));
}

#[test]
fn closure_may_clear_the_world_while_ids_are_reserved() {
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    buffer.spawn(A(1));
    buffer.run(|world| {
        world.clear();
        world.spawn_batch([A(2), A(3)]);
    });
    buffer.spawn(A(4));
    buffer.playback(&mut world).unwrap();
    assert_eq!(values(&mut world), [2, 3, 4]);
    let entities = Vec::from_iter(world.entities());
    assert_eq!(Vec::from_iter(entities.iter().map(|&e| world.get::<A>(e).unwrap().0)), [2, 3, 4]);
}

#[test]
fn selections_are_made_at_playback() {
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    buffer.select::<With<A>>().insert((B(1), Lit));
    buffer.select::<With<A>>().with_shared(Team(2)).despawn();
    buffer.select::<With<B>>().set_enabled::<Lit>(false);
    buffer.select::<()>().with_query(&QueryBuilder::new().all::<With<B>>().build()).remove::<A>();
    let entities = world.spawn_batch([(A(0), Team(1)), (A(0), Team(2))]);
    buffer.playback(&mut world).unwrap();
    assert_eq!(Vec::from_iter(world.entities()), entities[..1]);
    assert!(!world.has::<A>(entities[0]) && !world.is_enabled::<Lit>(entities[0]).unwrap());
}

#[test]
fn linked_commands_reach_the_members_that_pass_the_mask() {
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    let (root, member, outsider) = (world.spawn(Lit), world.spawn(A(0)), world.spawn(A(0)));
    world.insert(root, Buffer::from_iter([root, member].map(LinkedEntityGroup))).unwrap();
    buffer.insert_linked::<With<A>, _>(root, B(1));
    buffer.set_linked::<With<B>, _>(root, A(2));
    buffer.playback(&mut world).unwrap();
    assert_eq!([root, member, outsider].map(|e| world.get(e)), [None, Some(&A(2)), Some(&A(0))]);
    assert!(!world.has::<B>(root));
}

#[test]
fn one_job_type_records_into_a_point_or_a_buffer() {
    for mut world in worlds() {
        let mut buffer = CommandBuffer::new();
        world.spawn(B(1));
        buffer.spawn(A(0));
        world.jobs().record_into(&mut buffer).parallel(Mirror);
        buffer.spawn(A(2));
        world.jobs().record_at::<BeginSimulation>().parallel(Mirror);
        world.jobs().record_into(&mut CommandBuffer::new()).parallel(Mirror);
        world.playback::<EndSimulation>().unwrap();
        for _ in 0..2 {
            buffer.playback(&mut world).unwrap();
            assert_eq!(values(&mut world), [0, 1, 2], "playing empties the buffer");
        }
        world.playback::<BeginSimulation>().unwrap();
        assert_eq!(values(&mut world), [0, 1, 2, 1]);
    }
}

#[test]
fn own_playback_point_plays_where_it_is_placed() {
    #[playback_point(after = RecordSystem, before = CountSystem)]
    struct Midway;
    #[system(once)]
    fn record(mut commands: Commands<Midway>) {
        commands.spawn(A(0));
    }
    #[system]
    fn count(all: Query<&A>) {
        log(all.count());
    }
    for mut world in worlds() {
        assert_eq!(
            frame(&mut schedule_of((CountSystem, Midway, RecordSystem)), &mut world, 0.0),
            "1"
        );
    }
}

#[test]
fn managed_values_are_recorded_by_systems_and_refused_in_jobs() {
    #[derive(Component)]
    #[component(managed)]
    struct Window(Rc<u8>);
    #[system]
    fn on_main(mut commands: Commands) {
        commands.spawn(Window(Rc::new(3)));
    }
    #[system(once)]
    fn in_job(mut commands: Commands) {
        commands.spawn(Window(Rc::new(4)));
    }
    for mut world in worlds() {
        world.run_system(OnMainSystem).unwrap();
        assert_panics(|| world.run_system(InJobSystem), &["`in_job`", "`Window`: it is managed"]);
        assert_eq!(*world.single::<Window>().unwrap().0, 3);
    }
}
