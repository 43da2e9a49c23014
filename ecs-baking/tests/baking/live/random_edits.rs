//! Random scenes under random edits: a re-bake gives what a fresh load does.

use std::collections::HashMap;

use fastrand::Rng;

use super::components::{Alarm, Culled, Drift, Squad, Stop, alarm};
use super::rules::{Angry, Badge, Calm, Likes};
use super::*;

/// What is authored on a node. The numbers choose its components, and the nodes that those name.
#[derive(Clone)]
struct Object {
    name: u8,
    /// An earlier object, if it is in range.
    parent: usize,
    choices: [u8; 12],
}

fn object(rng: &mut Rng) -> Object {
    Object {
        name: rng.u8(..10),
        parent: rng.usize(..12),
        choices: std::array::from_fn(|_| rng.u8(..8)),
    }
}

fn edit(objects: &mut Vec<Object>, rng: &mut Rng) {
    let [one, other] = [(); 2].map(|()| rng.usize(..objects.len()));
    match rng.u8(..8) {
        0 => objects.insert(one, object(rng)),
        1 if objects.len() > 1 => _ = objects.remove(one),
        2 => objects.swap(one, other),
        3 => objects[one].parent = other,
        4 => objects[one].name = rng.u8(..10),
        _ => objects[one].choices[rng.usize(..12)] = rng.u8(..8),
    }
}

fn node(index: usize, object: &Object, count: usize) -> Node {
    let [x, usage, value, bit, mood, link, stop, squad, likes, extra, flag, prefab] =
        object.choices;
    let name = object.name;
    let mut node = if name == 0 { Node::default() } else { Node::new(name.to_string()) };
    node = node.with_position([x.into(), 0.0, 0.0]).with_scale([
        1.0,
        if x == 7 { 2.0 } else { 1.0 },
        1.0,
    ]);
    if bit < 4 {
        node = node.with(alarm(value, bit < 2));
    }
    node.with_active(flag != 0).with_visible(flag != 1).with(script(move |baker| {
        let entity = baker.entity([NONE, RENDERABLE, DYNAMIC, DYNAMIC][usize::from(usage % 4)]);
        let picked = [link, stop, squad, likes, likes / 2].map(|it| usize::from(it) % count);
        let [first, second, third, fourth, fifth] =
            picked.map(|it| baker.entity_of(it, NONE).unwrap());
        match value {
            0..2 => baker.insert(entity, health(value.into())),
            2..4 => baker.insert(entity, Drift(value.into(), 0.0)),
            4 => baker.insert(entity, Culled),
            _ => baker.insert(entity, Badge(index as u32)),
        }
        match mood {
            0 => baker.insert(entity, Calm),
            1 => baker.insert(entity, Angry),
            2 => baker.insert(entity, Link(first)),
            3 => baker.insert(entity, Buffer::from([Stop(first), Stop(second), Stop(third)])),
            4 => baker.insert(entity, Squad(third)),
            _ => baker.insert(entity, Buffer::from([Likes(fourth), Likes(fifth)])),
        }
        for number in 0..extra.saturating_sub(5) {
            let extra = baker.additional_entity(DYNAMIC);
            baker.insert(extra, health(number.into()));
        }
        if flag == 2 {
            baker.link_descendants();
        }
        // Only the first node asks for one, and no node is above that, so no prefab contains itself.
        if index == 0 && (1..count).contains(&prefab.into()) {
            baker.prefab(&serde_json::from_value(json!(prefab)).unwrap())?;
        }
        Ok(())
    }))
}

fn bake_objects(objects: &[Object]) -> Baked {
    let nodes = objects.iter().enumerate().map(|(index, object)| {
        (Some(object.parent).filter(|&it| it < index), node(index, object, objects.len()))
    });
    bakery().bake_tree(&tree(nodes)).unwrap()
}

/// Each entity's components as text, with places in the scene for ids.
fn values(world: &World, scene: &Scene) -> Vec<String> {
    let places: HashMap<_, _> = scene.entities().iter().zip(0..).collect();
    let mut ids =
        Vec::from_iter(places.iter().map(|(id, place)| (format!("{id:?}"), format!("#{place}"))));
    ids.sort_by_key(|(id, _)| std::cmp::Reverse(id.len()));
    let text = |&entity| format!("{:?}", Vec::from_iter(world.components_of(entity)));
    let unify = |text: String| ids.iter().fold(text, |text, (id, place)| text.replace(id, place));
    scene.entities().iter().map(text).map(unify).collect()
}

#[test]
fn rebaking_gives_the_values_of_a_fresh_load() {
    let mut total = [0; 3];
    for seed in 0..crate::scale::scaled(60, 5) {
        let rng = &mut Rng::with_seed(seed);
        let mut objects = Vec::from_iter((0..rng.usize(1..12)).map(|_| object(rng)));
        let mut game = Game::of(bake_objects(&objects));
        for round in 0..4 {
            (0..rng.usize(1..5)).for_each(|_| edit(&mut objects, rng));
            let changes = game.try_show(bake_objects(&objects)).unwrap();
            total = [0, 1, 2].map(|it| total[it] + counts(changes)[it]);
            let fresh = load(Ok(bake_objects(&objects)));
            assert_eq!(game.world.len(), fresh.world.len(), "seed {seed}, round {round}");
            let [ours, theirs] =
                [values(&game.world, game.scene()), values(&fresh.world, &fresh.scene)];
            ours.iter()
                .zip(&theirs)
                .for_each(|it| assert_eq!(it.0, it.1, "seed {seed}, round {round}"));
            assert!(game.try_show(bake_objects(&objects)).unwrap().is_empty(), "seed {seed}");
        }
    }
    assert!(total.iter().all(|&count| count > 0), "{total:?}");
}

#[test]
fn whatever_the_game_has_done_a_rebake_is_whole_or_nothing_and_replays() {
    for seed in 0..crate::scale::scaled(60, 5) {
        let rng = &mut Rng::with_seed(seed);
        let mut objects = Vec::from_iter((0..rng.usize(4..12)).map(|_| object(rng)));
        let (mut game, mut schedule) = (Game::of(bake_objects(&objects)), Schedule::new());
        for _ in 0..4 {
            for _ in 0..4 {
                let [one, other] = [(); 2].map(|()| *rng.choice(game.scene().entities()).unwrap());
                // The world refuses some of these.
                _ = match rng.u8(..8) {
                    0 => game.world.despawn(one),
                    1 => game.world.insert(one, Angry),
                    2 => game.world.insert(one, Badge(rng.u32(..14))),
                    3 => game.world.remove::<(Health, Alarm)>(one),
                    4 => game.world.link(one, Likes(other)),
                    _ => game.world.insert(one, Parent(other)),
                };
                edit(&mut objects, rng);
            }
            let (start, before) =
                (schedule.snapshot(&mut game.world).unwrap(), game.world.checksum());
            let outcome = (game.try_show(bake_objects(&objects)).ok(), game.world.checksum());
            assert!(outcome.0.is_some() || outcome.1 == before, "seed {seed}");
            schedule.restore(&mut game.world, &start).unwrap();
            assert_eq!(game.world.checksum(), before, "seed {seed}");
            let replayed = game.level.latest().apply(&mut game.world).ok();
            assert_eq!((replayed, game.world.checksum()), outcome, "seed {seed}");
        }
    }
}
