//! Random edits to a forest, checked each frame against a naive recursive computation.

use std::collections::BTreeMap;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use fastrand::Rng;

use crate::scale::scaled;
use crate::scene::*;

fn living(world: &World) -> Vec<Entity> {
    world.entities().filter(|&entity| world.is_living(entity)).collect()
}

fn spawn(scene: &mut Scene, rng: &mut Rng) {
    let parent = rng.choice(living(scene)).filter(|_| rng.u8(..5) > 0);
    let entity = scene.spawn((random_transform(rng), LocalToWorld::IDENTITY));
    parent.into_iter().for_each(|parent| scene.insert(entity, Parent(parent)).unwrap());
}

/// Gives `entity` the component, or takes it from the entity or another that has it.
fn toggle<T: Component>(scene: &mut Scene, rng: &mut Rng, entity: Entity, value: T) {
    let mut owners = living(scene);
    owners.retain(|&owner| scene.has::<T>(owner));
    match rng.choice(owners).filter(|_| rng.bool()) {
        Some(owner) => scene.remove::<T>(owner).unwrap(),
        None => scene.insert(entity, value).unwrap(),
    }
}

fn flip<T: Component + ecs_core::Enableable>(scene: &mut Scene, rng: &mut Rng) {
    for mut bit in &mut scene.query::<EnabledMut<T>, Present<T>>() {
        bit.set(rng.bool());
    }
}

fn lies_under(scene: &Scene, entity: Entity, top: Entity) -> bool {
    std::iter::successors(scene.parent(entity), |&above| scene.parent(above))
        .take(scene.len())
        .any(|above| above == top)
}

/// With `plain`, no entity comes to hold its own matrix, which lets propagation skip its tests.
fn edit(scene: &mut Scene, rng: &mut Rng, plain: bool) {
    let all = living(scene);
    let (Some(&entity), Some(&other)) = (rng.choice(&all), rng.choice(&all)) else {
        return spawn(scene, rng);
    };
    let (transform, offset) = (random_transform(rng), random_vector(rng));
    match rng.u8(..if plain { 20 } else { 29 }) {
        0..3 => spawn(scene, rng),
        3..6 => scene.insert(entity, transform).unwrap(),
        6 => {
            let mut roots = scene.query::<&mut LocalTransform, Without<Parent>>();
            roots.iter_mut().for_each(|root| root.position = offset);
        }
        7 => {
            let mut leaves = scene.query::<&mut LocalTransform, Without<Buffer<Child>>>();
            leaves.par_for_each(|leaf| leaf.position = offset);
        }
        8 => {
            let mut lookup = scene.query::<&mut LocalTransform, ()>();
            lookup.get_mut(entity).into_iter().for_each(|local| *local = transform);
        }
        9..13 => {
            let closes_cycle = other == entity || lies_under(scene, other, entity);
            assert_eq!(scene.insert(entity, Parent(other)).is_err(), closes_cycle);
        }
        13 => scene.remove::<Parent>(entity).unwrap(),
        14 => scene.unlink_sources::<Parent>(entity).and_then(|()| scene.despawn(entity)).unwrap(),
        15 => {
            let survives = |&node: &Entity| node != entity && !lies_under(scene, node, entity);
            let expected: Vec<_> = all.iter().map(survives).collect();
            scene.despawn_tree(entity).unwrap();
            let actual: Vec<_> = all.iter().map(|&node| scene.is_living(node)).collect();
            assert_eq!(actual, expected, "the survivors of `despawn_tree`");
        }
        16 if scene.descendants(entity).count() > 8 => {}
        16 => _ = scene.instantiate(entity).unwrap(),
        17 => toggle(scene, rng, entity, stretch(transform.scale, 1.1, 0.9)),
        18 if plain => {}
        18 => toggle(scene, rng, entity, transform),
        19 if scene.has::<LocalToWorld>(entity) => {
            scene.remove::<(LocalTransform, LocalToWorld)>(entity).unwrap()
        }
        19 => scene.insert(entity, LocalToWorld(reference(transform))).unwrap(),
        20 => toggle(scene, rng, entity, Manual),
        21 => toggle(scene, rng, entity, Ragdoll),
        22 => toggle(scene, rng, entity, Transform2D::at(offset.x, offset.y)),
        23 => toggle(scene, rng, entity, Height(offset.y)),
        24 => toggle(scene, rng, entity, Disabled),
        25 => flip::<Ragdoll>(scene, rng),
        26 => flip::<Height>(scene, rng),
        27 => {
            for flat in &mut scene.query::<&mut Transform2D, ()>() {
                flat.degrees += 10.0;
            }
        }
        _ => {
            for world in &mut scene.query::<&mut LocalToWorld, With<Manual>>() {
                world.0 = reference(random_transform(rng));
            }
        }
    }
}

/// The local matrix, unless the entity holds its own world matrix.
fn local_matrix(scene: &Scene, entity: Entity) -> Option<Mat4> {
    let is_ragdoll = scene.is_enabled::<Ragdoll>(entity).unwrap_or(false);
    if scene.has::<Disabled>(entity) || scene.has::<Manual>(entity) || is_ragdoll {
        return None;
    }
    let height =
        scene.get::<Height>(entity).filter(|_| scene.is_enabled::<Height>(entity).unwrap());
    let local = match (scene.get::<Transform2D>(entity), height) {
        (None, None) => reference(*scene.get(entity)?),
        (Some(flat), None) => flat.local_matrix(),
        (None, Some(height)) => height.local_matrix(),
        (Some(_), Some(_)) => return None,
    };
    Some(local * scene.get::<PostTransformMatrix>(entity).map_or(Mat4::IDENTITY, |post| post.0))
}

fn world_matrix(scene: &Scene, held: &BTreeMap<Entity, Mat4>, entity: Entity) -> Option<Mat4> {
    let above = || scene.parent(entity).and_then(|parent| world_matrix(scene, held, parent));
    let Some(&own) = held.get(&entity) else { return above() };
    let Some(local) = local_matrix(scene, entity) else { return Some(own) };
    Some(above().unwrap_or(Mat4::IDENTITY) * local)
}

fn update_and_check(scene: &mut Scene, context: &str) {
    let all = living(scene);
    let matrix_of = |&entity: &Entity| Some((entity, scene.get::<LocalToWorld>(entity)?.0));
    let held: BTreeMap<_, _> = all.iter().filter_map(matrix_of).collect();

    scene.update();

    assert_eq!(scene.len(), all.len(), "{context}: a despawned entity remains");
    for &entity in &all {
        let mut listed = scene.children(entity);
        assert_eq!(scene.has::<Buffer<Child>>(entity), !listed.is_empty(), "{context}: {entity}");
        listed.sort();
        let mut children = all.clone();
        children.retain(|child| scene.parent(*child) == Some(entity));
        children.sort();
        assert_eq!(listed, children, "{context}: the children of {entity}");
    }
    for &entity in held.keys() {
        let (actual, expected) =
            (scene.matrix(entity), world_matrix(scene, &held, entity).unwrap());
        assert!(is_close(actual, expected), "{context}: {entity} has {actual}, not {expected}");
    }
}

#[test]
fn every_frame_of_a_randomly_edited_forest_matches_a_naive_computation() {
    for seed in 0..scaled(48, 16) {
        let (mut scene, mut rng) = (Scene::with_threads(1 + seed % 2), Rng::with_seed(seed as u64));
        let (size, frames) = if seed % 16 == 15 { (300, 15) } else { (4 + seed, 120) };
        (0..size).for_each(|_| spawn(&mut scene, &mut rng));
        for frame in 0..frames / scaled(1, 5) {
            (0..rng.usize(..=1 + seed % 7)).for_each(|_| edit(&mut scene, &mut rng, seed % 3 == 2));
            update_and_check(&mut scene, &format!("seed {seed}, frame {frame}"));
        }
    }
}
