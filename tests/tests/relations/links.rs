//! Both sides of a link.

use crate::common::*;

#[test]
fn targets_add_no_archetypes() {
    let archetypes_with = |count: usize| {
        let mut world = world();
        for target in world.spawn_batch((0..count).map(|_| Mark)) {
            let source = world.spawn(Targets(target));
            owe(&mut world, source, target, 1);
        }
        world.archetypes().count()
    };
    assert_eq!(archetypes_with(3), archetypes_with(300));
}

#[test]
fn a_buffer_link_has_one_edge_for_each_target_oldest_first() {
    let mut world = world();
    let [ann, bob, cat, dan] = numbered(&mut world);
    [(cat, 1), (bob, 2), (dan, 3), (cat, 4)]
        .into_iter()
        .for_each(|(whom, coins)| owe(&mut world, ann, whom, coins));
    assert_eq!(debts(&world, ann), [(cat, 4), (bob, 2), (dan, 3)]);
    [cat, cat, ann].into_iter().for_each(|whom| world.unlink::<Owes>(ann, whom).unwrap());
    assert_eq!(debts(&world, ann), [(bob, 2), (dan, 3)]);
    [bob, dan].into_iter().for_each(|whom| world.unlink::<Owes>(ann, whom).unwrap());
    assert_eq!(debts(&world, ann), []);
    assert!(!world.has::<Sources<Owes>>(bob));
}

#[test]
fn a_whole_buffer_loses_its_repeated_and_void_targets() {
    let mut world = world();
    let [ann, bob, cat, dead] = numbered(&mut world);
    world.despawn(dead).unwrap();
    let edges = [(bob, 1), (dead, 2), (cat, 3), (Entity::NULL, 4), (bob, 5)];
    world.insert(ann, Buffer::from(edges.map(|(whom, coins)| Owes { whom, coins }))).unwrap();
    assert_eq!(debts(&world, ann), [(bob, 5), (cat, 3)]);
    assert_eq!(sources::<Owes>(&world, bob), [ann]);
}

#[test]
fn sources_are_listed_at_once_on_every_path_hidden_ones_too() {
    let mut world = world();
    let [flag, inserted, ordered] = numbered(&mut world);
    let mut all =
        vec![world.spawn((Targets(flag), Prefab)), world.spawn((Targets(flag), Disabled))];
    all.extend(world.spawn_batch([Targets(flag); 2]));
    world.insert(inserted, Targets(flag)).unwrap();
    let selected = world.spawn(Mark);
    world.select::<With<Mark>>().insert(Targets(flag)).unwrap();
    play(&mut world, |commands| commands.link(ordered, Targets(flag))).unwrap();
    let copy = world.instantiate(all[0]).unwrap();
    all.extend([inserted, selected, ordered, copy]);
    assert_eq!(sources::<Targets>(&world, flag), all);
    assert_mentions(&format!("{:?}", world.debug(flag)), &["Targets", &copy.to_string()]);
}

#[test]
fn commands_link_placeholders_to_each_other() {
    let (mut world, mut commands) = (world(), CommandBuffer::new());
    let [ann, bob] = [0, 1].map(|number| commands.spawn(Number(number)));
    commands.link(ann, Owes { whom: bob, coins: 3 });
    commands.insert(bob, Targets(ann));
    commands.playback(&mut world).unwrap();
    let [ann, bob] = [ann, bob].map(|it| commands.resolve(it).unwrap());
    assert_eq!((debts(&world, ann), sources::<Owes>(&world, bob)), (vec![(bob, 3)], vec![ann]));
    assert_eq!(sources::<Targets>(&world, ann), [bob]);
}

#[test]
fn a_list_counts_as_changed_when_it_changes() {
    #[system]
    fn count(lists: Query<&Sources<Targets>, Changed<Sources<Targets>>>, mut log: ResMut<Log>) {
        log.0.extend(lists.iter().map(|list| list.len().to_string()));
    }
    let (mut world, mut schedule) = (world(), schedule_of((CountSystem,)));
    let [flag, a, b] = numbered(&mut world);
    world.link(a, Targets(flag)).unwrap();
    assert_eq!([(); 2].map(|()| frame(&mut schedule, &mut world)), ["1", ""]);
    world.link(b, Targets(flag)).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), "2");
    world.despawn(a).unwrap();
    assert_eq!([(); 2].map(|()| frame(&mut schedule, &mut world)), ["1", ""]);
}

#[test]
fn sources_keep_their_places_until_they_are_moved() {
    let mut world = world();
    let [flag, a, b, c, d] = numbered(&mut world);
    [c, a, d, b, c].into_iter().for_each(|source| world.insert(source, Targets(flag)).unwrap());
    world.remove::<Targets>(a).unwrap();
    assert_eq!(sources::<Targets>(&world, flag), [c, d, b]);
    world.move_source::<Targets>(c, flag, 99).unwrap();
    assert_eq!(sources::<Targets>(&world, flag), [d, b, c]);
    play(&mut world, |commands| commands.move_source::<Targets>(b, flag, 0)).unwrap();
    assert_eq!(sources::<Targets>(&world, flag), [b, d, c]);
    assert_refused(
        &mut world,
        |it| it.move_source::<Targets>(a, flag, 0),
        ErrorKind::MissingComponent,
        &["Targets"],
    );
    play(&mut world, |commands| commands.unlink_sources::<Targets>(flag)).unwrap();
    assert!(!world.has::<Sources<Targets>>(flag) && !world.has::<Targets>(b));
}

#[test]
fn a_null_or_despawned_target_is_no_link() {
    let mut world = world();
    let [bag, coin, dead] = numbered(&mut world);
    world.despawn(dead).unwrap();
    for void in [Entity::NULL, dead] {
        world.insert(coin, Inside(bag)).unwrap();
        world.insert(coin, (Inside(void), Number(7))).unwrap();
        assert_eq!((world.has::<Inside>(coin), number(&world, coin)), (false, 7));
        assert!(!world.has::<Sources<Inside>>(bag));
    }
}

#[test]
fn a_command_that_names_a_despawned_owner_ends_as_the_other_order_does() {
    for is_despawn_first in [false, true] {
        let mut world = world();
        let [bag, coin, knot, archer] = numbered(&mut world);
        play(&mut world, |commands| {
            is_despawn_first.then(|| commands.despawn(bag));
            commands.insert(coin, Inside(bag));
            commands.link(knot, Tied(bag));
            commands.spawn(Inside(bag));
            commands.insert(archer, Targets(bag));
            (!is_despawn_first).then(|| commands.despawn(bag));
        })
        .unwrap();
        assert!(world.entities().eq([archer]) && !world.has::<Targets>(archer));
    }
}

#[test]
fn a_despawned_target_takes_its_edges_and_what_it_owns() {
    let mut world = world();
    let [doomed, other, archer, debtor, rope] = numbered(&mut world);
    world.link(archer, Targets(doomed)).unwrap();
    for whom in [doomed, other] {
        owe(&mut world, debtor, whom, 1);
        world.link(rope, Tied(whom)).unwrap();
    }
    world.despawn(doomed).unwrap();
    assert_eq!([doomed, rope].map(|it| world.contains(it)), [false; 2]);
    assert_eq!(debts(&world, debtor), [(other, 1)]);
    assert!(!world.has::<Targets>(archer) && !world.has::<Sources<Tied>>(other));
}

#[test]
fn an_entity_that_awaits_cleanup_has_no_edges() {
    #[derive(Component)]
    #[component(cleanup)]
    struct Sound;

    let mut world = world();
    let [ghost, ann, bob] = numbered(&mut world);
    world.insert(ghost, (Sound, Targets(ann))).unwrap();
    world.link(ann, Targets(ghost)).unwrap();
    world.despawn(ghost).unwrap();
    world.link(bob, Targets(ghost)).unwrap();
    assert!(world.contains(ghost));
    for entity in [ghost, ann, bob] {
        assert!(!world.has::<Targets>(entity) && !world.has::<Sources<Targets>>(entity));
    }
}

#[test]
fn a_cycle_of_an_acyclic_link_is_refused_on_every_path() {
    let mut world = world();
    let [top, a, b, c, spare] = numbered(&mut world);
    for (source, target) in [(a, top), (b, a), (c, b)] {
        world.link(source, Inside(target)).unwrap();
        [spare, target].into_iter().for_each(|it| world.link(source, Needs(it)).unwrap());
    }
    [spare, a].into_iter().for_each(|it| world.insert(it, Mark).unwrap());
    let parts = ["Inside", &a.to_string(), &c.to_string()];
    let cycle = ErrorKind::Cycle;
    assert_refused(&mut world, |it| it.insert(a, (Number(9), Inside(c))), cycle, &parts);
    assert_refused(&mut world, |it| it.set(a, Inside(c)), cycle, &parts);
    assert_refused(&mut world, |it| it.select::<With<Mark>>().insert(Inside(c)), cycle, &parts);
    assert_refused(
        &mut world,
        |it| play(it, |commands| commands.link(a, Inside(c))),
        cycle,
        &parts,
    );
    assert_refused(&mut world, |it| it.link(top, Needs(c)), cycle, &["Needs"]);
    assert_refused(&mut world, |it| it.link(c, Needs(c)), cycle, &["Needs"]);
    world.link(c, Needs(top)).unwrap();
}

#[test]
fn other_links_may_form_cycles_even_owned_ones() {
    let mut world = world();
    let [a, b, alone] = numbered(&mut world);
    for (source, target) in [(a, b), (b, a), (alone, alone)] {
        world.link(source, Tied(target)).unwrap();
        world.link(source, Targets(target)).unwrap();
    }
    assert!(world.ancestors_by::<Targets>(a).eq([b]) && world.descendants_by::<Tied>(a).eq([b]));
    assert_eq!(world.ancestors_by::<Tied>(alone).count(), 0);
    [a, alone].into_iter().for_each(|it| world.despawn(it).unwrap());
    assert!(world.is_empty());
}

#[test]
fn walks_go_depth_first_and_give_each_entity_once() {
    let mut world = world();
    let [ore, iron, coal, steel, sword] = numbered(&mut world);
    for (source, target) in [(iron, ore), (coal, ore), (steel, coal), (steel, iron), (sword, steel)]
    {
        world.link(source, Needs(target)).unwrap();
    }
    let (up, down) = ([steel, coal, ore, iron], [iron, steel, sword, coal]);
    assert!(
        world.ancestors_by::<Needs>(sword).eq(up) && world.descendants_by::<Needs>(ore).eq(down)
    );
    assert!(world.query::<&Buffer<Needs>, ()>().ancestors_by::<Needs>(sword).eq(up));
    assert!(world.query::<&Sources<Needs>, ()>().descendants_by::<Needs>(ore).eq(down));
}

#[test]
fn edit_writes_the_data_of_each_edge_in_a_parallel_job() {
    #[system(parallel)]
    fn charge(debts: Edit<Owes>) {
        debts.into_iter().for_each(|debt| *debt.coins += debt.whom.index());
    }
    let mut world = world_on(4);
    let banks: [_; 3] = numbered(&mut world);
    let debtors = world
        .spawn_batch((0..1000).map(|_| Buffer::from(banks.map(|whom| Owes { whom, coins: 10 }))));
    world.run_system(ChargeSystem).unwrap();
    assert!(
        debtors.iter().all(|&it| debts(&world, it) == banks.map(|bank| (bank, 10 + bank.index())))
    );
}

#[test]
fn a_long_chain_is_built_from_either_end_walked_copied_saved_and_despawned() {
    let length = scaled(100_000, 300);
    for is_upwards in [false, true] {
        let mut world = world();
        let chain = world.spawn_batch((0..length).map(|_| Mark));
        let mut pairs = Vec::from_iter(chain.windows(2));
        is_upwards.then(|| pairs.reverse());
        pairs.iter().for_each(|pair| world.link(pair[1], Inside(pair[0])).unwrap());
        assert_eq!(world.ancestors_by::<Inside>(chain[length - 1]).count(), length - 1);
        let copy = world.instantiate(chain[0]).unwrap();
        let save = world.save_entities(&[copy]).unwrap();
        let loaded = world.load(save.as_bytes()).unwrap().entities()[0];
        assert_eq!(world.descendants_by::<Inside>(loaded).count(), length - 1);
        world.despawn_batch(&[chain[0], copy, loaded]);
        assert!(world.is_empty());
    }
}

#[test]
fn many_sources_leave_one_target_in_any_order() {
    let mut world = world();
    let flag = world.spawn(());
    let all = world.spawn_batch((0..scaled(100_000, 300)).map(|_| Targets(flag)));
    let (mut leaving, staying): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.index() % 3 > 0);
    fastrand::Rng::with_seed(1).shuffle(&mut leaving);
    leaving.into_iter().for_each(|it| world.despawn(it).unwrap());
    assert_eq!(sources::<Targets>(&world, flag), staying);
}

#[test]
fn an_edge_that_waits_for_its_target_counts_from_the_moment_that_is_spawned() {
    #[system]
    fn pack(time: Time, mut early: Commands, mut late: Commands<BeginSimulation>) {
        if time.tick() == 1 {
            let bag = late.spawn(Number(0));
            early.spawn((Number(1), Inside(bag)));
            late.spawn((Number(2), Inside(bag)));
            late.set_active(bag, false);
        }
    }
    let (mut world, mut schedule) = (world(), schedule_of((PackSystem,)));
    frame(&mut schedule, &mut world);
    assert_eq!((world.len(), world.query::<Via<Inside, &Number>, ()>().iter().count()), (1, 0));
    frame(&mut schedule, &mut world);
    let bag = world.entities().find(|&it| number(&world, it) == 0).unwrap();
    assert!(sources::<Inside>(&world, bag).into_iter().map(|it| number(&world, it)).eq([1, 2]));
    assert!(world.entities().all(|it| world.has::<Disabled>(it)));
}

#[test]
fn an_id_from_before_a_restore_makes_no_cycle_of_new_entities() {
    let (mut world, mut schedule) = (world(), Schedule::new());
    let snapshot = schedule.snapshot(&mut world).unwrap();
    let [a, b] = numbered(&mut world);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(world.spawn_batch([Inside(b), Inside(a)]), [a, b]);
    assert!(!world.has::<Inside>(a) && !world.has::<Inside>(b));
}
