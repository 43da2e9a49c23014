//! Despawn commands, which playback gathers into runs.

use fastrand::Rng;

use super::*;

/// Two plain tables and one of owners, whose groups may overlap and nest.
fn populate(world: &mut World, mut rng: Rng) -> Vec<Entity> {
    let entities = world.spawn_batch((0..24).map(Number));
    for &entity in &entities[10..20] {
        world.insert(entity, Link(entity)).unwrap();
    }
    for &owner in &entities[20..] {
        link(world, &[owner, entities[rng.usize(..24)]]);
    }
    Vec::from_iter(world.query::<Entity, ()>().iter())
}

#[test]
fn gathered_despawns_remove_the_entities_that_single_calls_do() {
    for seed in 0..200 {
        let ((mut world, mut buffer), mut rng) = (setting(), Rng::with_seed(seed));
        let mut direct = World::with_threads(1);
        let entities = populate(&mut world, rng.clone());
        populate(&mut direct, rng.clone());
        let mut index = 0;
        for _ in 0..12 {
            index = [index, index + 1, index + 1, index + 2, rng.usize(..24)][rng.usize(..5)] % 24;
            buffer.despawn(entities[index]);
            _ = direct.despawn(entities[index]);
            if rng.u8(..8) == 0 {
                let left = direct.len();
                buffer.run(move |world| assert_eq!(world.len(), left, "seed {seed}"));
            }
        }
        buffer.playback(&mut world).unwrap();
        for &entity in &entities {
            assert_eq!(world.get::<Number>(entity), direct.get(entity), "seed {seed}");
        }
    }
}

#[test]
fn rows_stand_in_the_same_order_however_despawns_were_cut_into_lists() {
    let outcomes = [1, 2, 5].map(|per_list| {
        let (mut world, mut buffer) = setting();
        let entities = world.spawn_batch((0..12).map(Number));
        let record = |rows: &[usize]| {
            let mut list = CommandList::new();
            rows.iter().for_each(|&row| list.despawn(entities[row]));
            list
        };
        let lists = [1, 2, 3, 5, 0].chunks(per_list).map(record).collect();
        buffer.post(pending(lists, Origin::default()));
        buffer.playback(&mut world).unwrap();
        numbers(&mut world)
    });
    // The gaps are filled in the order of the commands, by the rows past the new end.
    assert_eq!(outcomes, [[11, 7, 8, 9, 4, 10, 6]; 3]);
}
