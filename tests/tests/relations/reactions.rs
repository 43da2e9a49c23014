//! `Added`, `Removed`, `Entered` and `Exited`.

use std::sync::Arc;

use crate::common::*;

#[derive(Component, Clone)]
#[component(enableable)]
struct Angry;

fn sign(is_new: bool) -> char {
    if is_new { '~' } else { '-' }
}

#[system]
fn mirror(gone: Removed<Number>, new: Query<&Number, Added<Number>>, mut log: ResMut<Log>) {
    log.0.extend(gone.was_reset().then(|| "reset".to_owned()));
    log.0.extend(gone.iter().map(|it| format!("{}{}", sign(it.is_new), it.value.0)));
    log.0.extend(new.iter().map(|it| format!("+{}", it.0)));
}

#[system]
fn moods(
    calm: Exited<With<Angry>>,
    angry: Query<Entity, Entered<With<Angry>>>,
    mut log: ResMut<Log>,
) {
    log.0.extend(calm.iter().map(|it| format!("{}{}", sign(it.is_new), it.entity.index())));
    log.0.extend(angry.iter().map(|it| format!("+{}", it.index())));
}

/// A world with entities whose indices are their numbers, from 1 on, after the first frame of some systems.
fn started<const N: usize>(systems: impl ecs_core::Systems) -> (World, Schedule, [Entity; N]) {
    let (mut world, mut schedule) = (world(), schedule_of(systems));
    let all = [(); N].map(|()| world.spawn(Number(0)));
    all.iter().for_each(|&it| world.set(it, Number(it.index())).unwrap());
    frame(&mut schedule, &mut world);
    (world, schedule, all)
}

#[test]
fn added_passes_all_at_first_and_then_exactly_those_that_gained_the_type() {
    let (mut world, mut schedule) = (world(), schedule_of((MirrorSystem,)));
    let [a, b] = numbered(&mut world);
    assert_eq!(frame(&mut schedule, &mut world), "+0 +1");
    world.spawn(Number(2));
    world.insert(a, Number(7)).unwrap();
    world.insert(b, Mark).unwrap();
    assert_eq!([(); 2].map(|()| frame(&mut schedule, &mut world)), ["+2", ""]);
}

#[test]
fn a_reader_that_is_switched_off_misses_nothing() {
    let (mut world, mut schedule, [a]) = started((MirrorSystem,));
    schedule.set_enabled::<MirrorSystem>(false);
    world.set(a, Number(4)).unwrap();
    world.despawn(a).unwrap();
    world.spawn(Number(5));
    (0..9).for_each(|_| _ = frame(&mut schedule, &mut world));
    schedule.set_enabled::<MirrorSystem>(true);
    assert_eq!([(); 2].map(|()| frame(&mut schedule, &mut world)), ["-4 +5", ""]);
}

#[test]
fn a_backlog_past_the_limit_is_an_error_and_nothing_is_dropped() {
    let (mut world, mut schedule, []) = started((MirrorSystem,));
    schedule.set_backlog_limit(10).set_enabled::<MirrorSystem>(false);
    world.spawn_batch((0..20).map(Number));
    world.clear();
    let error = (0..1000).find_map(|_| schedule.update(&mut world, 0.1).err()).unwrap();
    assert_mentions(&error.to_string(), &["Removed<Number>", "irror"]);
    schedule.set_enabled::<MirrorSystem>(true);
    assert_eq!(frame(&mut schedule, &mut world).matches('~').count(), 20);
}

#[test]
fn losses_are_listed_in_order_whatever_their_cause_but_not_those_of_prefabs() {
    let (mut world, mut schedule) = (world(), schedule_of((MirrorSystem,)));
    let [a, b, c, d, bag, first, second, _] = numbered(&mut world);
    let prefab = world.spawn((Number(99), Prefab));
    [second, first].into_iter().for_each(|it| world.link(it, Inside(bag)).unwrap());
    [d, c].into_iter().for_each(|it| world.insert(it, Mark).unwrap());
    frame(&mut schedule, &mut world);
    play(&mut world, |commands| {
        commands.despawn(b);
        commands.remove::<Number>(a);
    })
    .unwrap();
    world.select::<With<Mark>>().remove::<Number>().unwrap();
    world.despawn_batch(&[prefab, bag]);
    world.clear();
    assert_eq!(frame(&mut schedule, &mut world), "-1 -0 -3 -2 -6 -5 -4 -7");
}

#[test]
fn what_came_back_is_in_both_and_what_came_and_went_only_in_the_list() {
    let (mut world, mut schedule) = (world(), schedule_of((MirrorSystem,)));
    let [a] = numbered(&mut world);
    frame(&mut schedule, &mut world);
    for number in [1, 2] {
        world.remove::<Number>(a).unwrap();
        world.insert(a, Number(number)).unwrap();
    }
    play(&mut world, |commands| {
        let brief = commands.spawn(Number(3));
        commands.despawn(brief);
    })
    .unwrap();
    assert_eq!(frame(&mut schedule, &mut world), "-0 ~1 ~3 +2");
}

#[test]
fn a_lost_value_is_dropped_once_every_reader_has_passed_it_or_is_removed() {
    #[derive(Component)]
    struct Handle(Arc<()>);
    #[system]
    fn early(gone: Removed<Handle>) {
        assert!(gone.iter().all(|it| Arc::strong_count(&it.value.0) == 2));
    }
    #[system]
    fn late(_gone: Removed<Handle>) {}

    for is_removed in [false, true] {
        let (mut world, mut schedule, [a]) = started((EarlySystem, LateSystem));
        let count = Arc::new(());
        schedule.set_enabled::<LateSystem>(false);
        world.insert(a, Handle(count.clone())).unwrap();
        world.despawn(a).unwrap();
        frame(&mut schedule, &mut world);
        assert_eq!(Arc::strong_count(&count), 2);
        schedule.set_enabled::<LateSystem>(true);
        is_removed.then(|| schedule.remove::<LateSystem>(&mut world).unwrap());
        frame(&mut schedule, &mut world);
        assert_eq!(Arc::strong_count(&count), 1);
    }
}

#[test]
fn a_new_target_is_a_loss_and_a_gain_and_edges_are_lost_one_by_one() {
    #[system]
    fn watch(
        old: Removed<Targets>,
        new: Query<(), Added<Targets>>,
        paid: Removed<Owes>,
        mut log: ResMut<Log>,
    ) {
        let coins = Vec::from_iter(paid.iter().map(|it| it.value.coins));
        log.0.push(format!("{} {} {coins:?}", old.len(), new.iter().count()));
    }
    let (mut world, mut schedule, [a, b, c]) = started((WatchSystem,));
    for (target, expected) in [(b, "0 1 []"), (b, "0 0 []"), (c, "1 1 []")] {
        world.link(a, Targets(target)).unwrap();
        assert_eq!(frame(&mut schedule, &mut world), expected);
    }
    [(b, 1), (c, 2), (a, 3), (b, 4)]
        .into_iter()
        .for_each(|(whom, coins)| owe(&mut world, a, whom, coins));
    world.despawn(c).unwrap();
    world.remove::<Buffer<Owes>>(a).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), "1 0 [2, 4, 3]");
}

#[test]
fn entered_waits_for_a_hidden_entity_and_added_does_not() {
    let (mut world, mut schedule, []) = started((MirrorSystem, MoodsSystem));
    let hidden = world.spawn((Number(9), Angry, Disabled));
    assert_eq!(frame(&mut schedule, &mut world), "");
    world.set_active(hidden, true).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), format!("+{}", hidden.index()));
    world.set_active(hidden, false).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), format!("-{}", hidden.index()));
}

#[test]
fn bits_are_compared_at_the_turn_and_their_exits_come_last() {
    let (mut world, mut schedule, all @ [a, b, c]) = started((MoodsSystem,));
    world.select::<()>().insert(Angry).unwrap();
    let [x, y, z] = all.map(Entity::index);
    assert_eq!(frame(&mut schedule, &mut world), format!("+{x} +{y} +{z}"));
    [(a, false), (b, false), (b, true)]
        .into_iter()
        .for_each(|(it, on)| world.set_enabled::<Angry>(it, on).unwrap());
    world.despawn(c).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), format!("-{z} -{x}"));
    world.set_enabled::<Angry>(a, true).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), format!("+{x}"));
}

#[test]
fn a_state_within_one_operation_is_not_reported() {
    #[system]
    fn lonely(gone: Exited<(With<Number>, Without<Sources<Inside>>)>, mut log: ResMut<Log>) {
        log.0.push(gone.len().to_string());
    }
    let (mut world, mut schedule, [bag, coin]) = started((LonelySystem,));
    world.link(coin, Inside(bag)).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), "1");
    world.instantiate(bag).unwrap();
    world.despawn(bag).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), "1");
}

#[test]
fn readers_work_in_parallel_jobs_and_see_their_own_changes() {
    #[system(parallel, filter = Added<Number>)]
    fn split(entity: Entity, number: &Number, gone: Removed<Number>, mut commands: Commands) {
        commands.despawn(entity);
        if number.0 > 0 {
            commands.spawn(Number(number.0 - 1));
        } else {
            commands.spawn((Mark, Owner(gone.len())));
        }
    }
    #[derive(Component)]
    struct Owner(usize);

    let checksums = [1, 8].map(|threads| {
        let (mut world, mut schedule) = (world_on(threads), schedule_of((SplitSystem,)));
        world.spawn_batch((0..900).map(|it| Number(it % 3)));
        (0..3).for_each(|_| _ = frame(&mut schedule, &mut world));
        assert_eq!(
            world.query::<&Owner, ()>().iter().map(|it| it.0).sum::<usize>(),
            300 * (900 + 600)
        );
        world.checksum()
    });
    assert_eq!(checksums[0], checksums[1]);
}

#[test]
fn a_snapshot_keeps_what_is_unread_and_a_load_adds() {
    let (mut world, mut schedule, [a]) = started((MirrorSystem,));
    world.set(a, Number(1)).unwrap();
    world.despawn(a).unwrap();
    world.spawn(Number(2));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    for _ in 0..2 {
        assert_eq!(frame(&mut schedule, &mut world), "-1 +2");
        world.clear();
        schedule.restore(&mut world, &snapshot).unwrap();
    }
    frame(&mut schedule, &mut world);
    world.load(world.save().unwrap().as_bytes()).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), "+2");
}

#[test]
fn the_readers_of_a_schedule_that_follows_start_anew_after_a_restore() {
    let (mut world, mut game, mut view) = (world(), Schedule::new(), schedule_of((MirrorSystem,)));
    let [a, _] = numbered(&mut world);
    let mut show = |world: &mut World| view.follow(world).map(|()| logged(world)).unwrap();
    assert_eq!(show(&mut world), "+0 +1");
    let snapshot = game.snapshot(&mut world).unwrap();
    world.despawn(a).unwrap();
    game.restore(&mut world, &snapshot).unwrap();
    assert_eq!([(); 2].map(|()| show(&mut world)), ["reset +0 +1", ""]);
}

#[test]
fn a_reader_or_an_index_changes_no_id_order_or_checksum() {
    #[derive(Component, Clone)]
    struct Key(#[index] u32);
    #[system]
    fn look(_a: Removed<Key>, _b: Query<(), Added<Key>>, _c: Exited<With<Mark>>, keys: Index<Key>) {
        assert!(keys.count(&9) == 0);
    }
    let [plain, watched] = [Schedule::new(), schedule_of((LookSystem,))].map(|mut schedule| {
        let (mut world, mut rng) = (world(), fastrand::Rng::with_seed(3));
        for _ in 0..20 {
            let all = Vec::from_iter(world.entities());
            play(&mut world, |commands| {
                (0..50).for_each(|it| _ = commands.spawn((Key(it % 5), Mark)));
                for entity in all {
                    match rng.u8(..8) {
                        0 => commands.despawn(entity),
                        1 => commands.remove::<Key>(entity),
                        2 => commands.remove::<Mark>(entity),
                        _ => {}
                    }
                }
            })
            .unwrap();
            frame(&mut schedule, &mut world);
        }
        (Vec::from_iter(world.query::<Entity, ()>().iter()), world.checksum())
    });
    assert_eq!(plain, watched);
}
