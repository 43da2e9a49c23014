//! Reading the far end of a link in a query.

use crate::common::*;

#[derive(Component, Clone, Default)]
struct Total(u32);

#[test]
fn an_entity_matches_if_its_target_has_the_data() {
    let mut world = world();
    let (shown, hidden) = (world.spawn((Number(1), Mark)), world.spawn((Number(2), Disabled)));
    let bare = world.spawn(());
    world.spawn_batch([shown, bare, hidden].map(|it| (Total(0), Targets(it))));
    world.spawn(Total(0));
    assert!(world.query::<Via<Targets, &Number>, ()>().iter().map(|it| it.0).eq([1, 2]));
    assert!(
        world.query::<Via<Targets, &Number, Without<Mark>>, ()>().iter().map(|it| it.0).eq([2])
    );
    let optional = world.query::<Option<Via<Targets, &Number>>, With<Total>>();
    let mut found = Vec::from_iter(optional.iter().map(|it| it.map(|it| it.0)));
    found.sort();
    assert_eq!(found, [None, None, Some(1), Some(2)]);
}

#[test]
fn up_finds_the_nearest_ancestor_with_the_data_and_joins_nest() {
    let mut world = world();
    let flag = world.spawn(Number(7));
    let ship = world.spawn((Number(1), Targets(flag)));
    let hold = world.spawn((Number(2), Inside(ship)));
    let chest = world.spawn(Inside(hold));
    let coin = world.spawn((Number(3), Inside(chest)));
    let above = world.query::<Up<Inside, &Number>, ()>();
    assert_eq!([ship, hold, coin].map(|it| above.get(it).map(|it| it.0)), [None, Some(1), Some(2)]);
    assert_eq!(world.query::<Up<Inside, Via<Targets, &Number>>, ()>().get(coin).unwrap().0, 7);
    assert_eq!(world.query::<Via<Inside, Via<Inside, &Number>>, ()>().get(coin).unwrap().0, 2);
}

#[test]
fn a_list_is_joined_in_its_order_with_each_edge() {
    let mut world = world();
    let [ann, bob, cat] = numbered(&mut world);
    let bare = world.spawn(());
    for (a, b, coins) in
        [(ann, cat, 5), (ann, bare, 6), (bare, bob, 7), (cat, bob, 8), (ann, bob, 9)]
    {
        owe(&mut world, a, b, coins);
    }
    let pair = |(edge, far): (&Owes, &Number)| (edge.coins, far.0);
    let owed = Vec::from_iter(
        world.query::<Via<Buffer<Owes>, &Number>, ()>().get(ann).unwrap().iter().map(pair),
    );
    let due = Vec::from_iter(
        world.query::<Via<Sources<Owes>, &Number>, ()>().get(bob).unwrap().iter().map(pair),
    );
    assert_eq!((owed, due), (vec![(5, 2), (9, 1)], vec![(8, 2), (9, 0)]));
}

#[test]
fn a_join_of_a_filter_is_an_exact_filter() {
    let mut world = world();
    let (marked, plain) = (world.spawn(Mark), world.spawn(()));
    let all = world.spawn_batch(
        (0..300).map(|it| (Number(it), Inside(if it % 7 == 0 { marked } else { plain }))),
    );
    owe(&mut world, all[5], plain, 1);
    owe(&mut world, all[5], marked, 1);
    owe(&mut world, all[6], plain, 1);
    assert_eq!(world.query::<Entity, Up<Inside, With<Mark>>>().iter().count(), 43);
    assert!(world.query::<Entity, Via<Buffer<Owes>, With<Mark>>>().iter().eq([all[5]]));
    assert!(
        world.query::<Entity, (With<Mark>, Via<Sources<Owes>, With<Number>>)>().iter().eq([marked])
    );
    assert_eq!(world.select::<Via<Inside, With<Mark>>>().despawn().unwrap(), 43);
    assert_eq!(sources::<Inside>(&world, plain).len(), 257);
}

#[test]
fn a_join_waits_for_writers_and_may_stand_beside_one_that_its_filter_keeps_apart() {
    #[system(parallel, filter = With<Mark>)]
    fn grow(number: &mut Number) {
        number.0 += 1;
    }
    #[system(parallel, after = GrowSystem, filter = Without<Mark>)]
    fn copy(own: &mut Number, far: Via<Targets, &Number, With<Mark>>) {
        own.0 = far.0;
    }
    for threads in [1, 8] {
        let (mut world, mut schedule) = (world_on(threads), schedule_of((GrowSystem, CopySystem)));
        let targets = world.spawn_batch((0..scaled(5000, 300) as u32).map(|it| (Number(it), Mark)));
        let sources = world.spawn_batch(targets.iter().rev().map(|&it| (Number(0), Targets(it))));
        (0..3).for_each(|_| _ = frame(&mut schedule, &mut world));
        assert!(
            sources
                .iter()
                .rev()
                .zip(3..)
                .all(|(&source, expected)| number(&world, source) == expected)
        );
        assert_mentions(&schedule.explain(), &["Via<Targets"]);
    }
}

#[test]
fn a_loop_goes_by_the_longest_path_to_a_root() {
    let mut world = world();
    let [sword, steel, iron, ore, wood] = numbered(&mut world);
    for (source, target) in [(sword, wood), (sword, steel), (steel, iron), (iron, ore)] {
        world.link(source, Needs(target)).unwrap();
    }
    assert!(world.query::<Entity, ParentsFirst<Needs>>().iter().skip(2).eq([iron, steel, sword]));
    assert!(world.query::<Entity, ChildrenFirst<Needs>>().iter().take(3).eq([sword, steel, iron]));
    world.unlink::<Needs>(sword, steel).unwrap();
    assert_eq!(world.query::<Entity, ParentsFirst<Needs>>().iter().last(), Some(steel));
}

#[test]
fn a_parallel_job_reads_what_it_wrote_nearer_the_root_or_the_leaves() {
    #[system(parallel, filter = ParentsFirst<Inside>)]
    fn descend(depth: &mut Number, above: Option<Via<Inside, &Number>>) {
        depth.0 = above.map_or(0, |it| it.0 + 1);
    }
    #[system(parallel, filter = ChildrenFirst<Inside>)]
    fn weigh(total: &mut Total, below: Option<Via<Sources<Inside>, &Total>>) {
        total.0 = 1 + below.into_iter().flatten().map(|(_, it)| it.0).sum::<u32>();
    }
    for threads in [1, 8] {
        let (mut world, mut rng) = (world_on(threads), fastrand::Rng::with_seed(2));
        let mut all = world.spawn_batch((0..scaled(20_000, 400)).map(|_| (Number(99), Total(0))));
        rng.shuffle(&mut all);
        (1..all.len()).for_each(|it| world.link(all[it], Inside(all[rng.usize(..it)])).unwrap());
        frame(&mut schedule_of((DescendSystem, WeighSystem)), &mut world);
        for &entity in &all {
            assert_eq!(
                number(&world, entity) as usize,
                world.ancestors_by::<Inside>(entity).count()
            );
            assert_eq!(
                world.get::<Total>(entity).unwrap().0 as usize,
                1 + world.descendants_by::<Inside>(entity).count()
            );
        }
    }
}
