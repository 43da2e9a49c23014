//! Values that several entities have in common: shared and chunk components.

use crate::saves::common::*;

/// Makes chunks of 16 rows.
#[derive(Component)]
#[component(no_save)]
struct Wide([u8; 900]);

/// A row is small in the save and large in memory.
#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.grown")]
struct Grown(#[serde(skip)] [[u64; 30]; 4], u8);

fn bounds(world: &World, entities: impl IntoIterator<Item = Entity>) -> Vec<u32> {
    entities.into_iter().map(|entity| world.get::<Bounds>(entity).unwrap().0).collect()
}

/// Gives each chunk the index of its last entity, plus one.
fn number_chunks(world: &mut World) {
    for entity in world.entities().collect::<Vec<_>>() {
        world.set(entity, Bounds(entity.index() + 1)).unwrap();
    }
}

#[test]
fn each_entity_keeps_the_value_of_its_chunk() {
    let mut source = world();
    let entities = source.spawn_batch(
        (0..700).map(|i| (Health(i), Bounds(0), team(["red", "blue"][i as usize % 2]))),
    );
    // Now the rows are no longer in the order of the ids.
    entities.iter().step_by(7).for_each(|&entity| source.despawn(entity).unwrap());
    number_chunks(&mut source);
    let save = source.save().unwrap();

    let mut world = busy_world();
    let new = load(&mut world, &save);
    assert_eq!(world.query::<&Bounds, ()>().chunk_count(), 6);
    assert_eq!(bounds(&world, source.entities().map(new)), bounds(&source, source.entities()));
}

#[test]
fn a_chunk_that_was_there_before_keeps_its_value() {
    let mut source = world();
    source.spawn_batch((0..200).map(|i| (Health(i), Bounds(2))));
    let mut world = world();
    let bystanders = [world.spawn((Health(0), Bounds(1))), world.spawn(Bounds(3))];

    let loaded = world.load(source.save().unwrap().as_bytes()).unwrap();
    assert_eq!(bounds(&world, bystanders), [1, 3]);
    let expected = [vec![1; 127], vec![2; 73]].concat();
    assert_eq!(bounds(&world, loaded.entities().iter().copied()), expected);
}

#[test]
fn chunks_that_merge_take_the_value_of_their_first_entity() {
    let mut source = world();
    source.spawn_batch((0..144).map(|_| (Wide([0; 900]), Bounds(0))));
    number_chunks(&mut source);
    let mut world = world();
    let loaded = world.load(source.save().unwrap().as_bytes()).unwrap();
    let expected = [vec![16; 128], vec![144; 16]].concat();
    assert_eq!(bounds(&world, loaded.entities().iter().copied()), expected);
}

#[test]
fn a_chunk_that_splits_gives_its_value_to_each_part() {
    use crate::saves::forge::*;
    let all = json!((1..=40).collect::<Vec<_>>());
    let items = [
        json!({"living": vec![true; 40]}),
        heading("test.bounds", json!({"kind": "chunk", "entities": all, "runs": [40]})),
        json!([9]),
        heading("test.grown", json!({"entities": all})),
        json!(vec![[0]; 40]),
    ];
    let mut world = world();
    let loaded = world.load(&seal(&items.each_ref().map(pack).concat())).unwrap();
    assert_eq!(world.get::<Grown>(loaded.entities()[0]).unwrap().0, [[0; 30]; 4]);
    assert_eq!(world.query::<&Bounds, ()>().chunk_count(), 3);
    assert_eq!(bounds(&world, loaded.entities().iter().copied()), [9; 40]);
}

#[test]
fn a_shared_value_is_saved_once_and_joins_an_equal_one() {
    let long = "x".repeat(10_000);
    let mut source = world();
    source.spawn_batch((0..50).map(|_| team(&long)));
    source.spawn_batch((0..50).map(|_| (Tag, team(&long))));
    let save = source.save().unwrap();
    assert!(save.as_bytes().len() < 11_000, "{save:?}");

    let mut world = world();
    let bystander = world.spawn(team(&long));
    let loaded = world.load(save.as_bytes()).unwrap();
    let value = |entity| world.get::<Team>(entity).unwrap();
    assert!(loaded.entities().iter().all(|&entity| std::ptr::eq(value(entity), value(bystander))));
    assert_eq!(world.query::<&Team, ()>().chunk_count(), 2);
}
