//! Links in copies, snapshots, checksums and saves.

use crate::common::*;

fn numbers(world: &World, entities: Vec<Entity>) -> Vec<u32> {
    entities.into_iter().map(|it| number(world, it)).collect()
}

/// A bag whose items were put in against the order of their ids, and which owe each other and a bank.
fn bag(world: &mut World) -> [Entity; 5] {
    let all @ [bag, a, b, c, bank] = numbered(world);
    [c, a, b].into_iter().for_each(|item| world.link(item, Inside(bag)).unwrap());
    [(b, bank, 1), (b, c, 2), (a, c, 3), (bank, c, 4)]
        .into_iter()
        .for_each(|(a, b, coins)| owe(world, a, b, coins));
    all
}

#[test]
fn a_copy_joins_the_copies_keeps_outer_targets_and_leaves_outer_sources() {
    let mut world = world();
    let [bag, a, b, c, bank] = bag(&mut world);
    let copy = world.instantiate(bag).unwrap();
    let items = sources::<Inside>(&world, copy);
    assert_eq!(numbers(&world, items.clone()), [3, 1, 2]);
    assert_eq!(debts(&world, items[2]), [(bank, 1), (items[0], 2)]);
    assert_eq!(sources::<Owes>(&world, items[0]), [items[2], items[1]]);
    assert_eq!(sources::<Owes>(&world, bank), [b, items[2]]);
    assert_eq!(sources::<Owes>(&world, c), [b, a, bank]);
}

#[test]
fn a_load_or_a_copy_to_another_world_drops_edges_whose_targets_stay_behind() {
    let mut source = world();
    let [bag, a, b, c, _] = bag(&mut source);
    let save = source.save_entities(&[bag]).unwrap();
    for is_load in [false, true] {
        let mut world = world();
        numbered::<9>(&mut world);
        let bag = match is_load {
            true => world.load(save.as_bytes()).unwrap().entities()[0],
            false => world.copy_from(&source, &[bag, a, b, c]).unwrap()[0],
        };
        let items = sources::<Inside>(&world, bag);
        assert_eq!(numbers(&world, items.clone()), [3, 1, 2]);
        assert_eq!(debts(&world, items[2]), [(items[0], 2)]);
        assert_eq!(numbers(&world, sources::<Owes>(&world, items[0])), [2, 1]);
    }
    let mut world = world();
    let item = world.copy_from(&source, &[a]).unwrap()[0];
    assert_eq!((number(&world, item), world.has::<Inside>(item)), (1, false));
}

#[test]
fn checksums_and_snapshots_cover_the_data_and_both_orders() {
    let changes: [fn(&mut World, [Entity; 5]); 3] = [
        |world, [_, a, _, c, _]| owe(world, a, c, 9),
        |world, [bag, a, ..]| world.move_source::<Inside>(a, bag, 0).unwrap(),
        |world, [_, _, b, _, bank]| {
            world.unlink::<Owes>(b, bank).unwrap();
            owe(world, b, bank, 1);
        },
    ];
    let (mut world, mut schedule) = (world(), Schedule::new());
    let all = bag(&mut world);
    let (snapshot, before) = (schedule.snapshot(&mut world).unwrap(), world.checksum());
    for change in changes {
        change(&mut world, all);
        assert_ne!(world.checksum(), before);
        schedule.restore(&mut world, &snapshot).unwrap();
        assert_eq!(world.checksum(), before);
    }
    world.despawn(all[0]).unwrap();
    assert!(world.entities().eq([all[4]]));
}

#[test]
fn instances_that_link_to_their_prefab_do_not_make_each_copy_dearer() {
    let mut world = world();
    let prefab = world.spawn((Prefab, Mark));
    for _ in 0..scaled(50_000, 100) {
        let instance = world.instantiate(prefab).unwrap();
        world.link(instance, Targets(prefab)).unwrap();
    }
    assert_eq!(world.query::<(), With<Sources<Targets>>>().iter().count(), 0);
    assert_eq!(sources::<Targets>(&world, prefab).len(), world.len() - 1);
}
