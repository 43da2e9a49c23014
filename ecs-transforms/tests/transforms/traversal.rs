//! Ancestors, descendants and `compute_world_matrix`.

use ecs_core::prelude::*;
use ecs_transforms::TransformError;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn ancestors_run_up_to_the_root_and_descendants_depth_first() {
    let mut scene = Scene::new();
    let [root, first, leaf] = scene.chain([1.0; 3]);
    scene.update();
    let second = scene.child(root, 1.0);
    scene.update();
    assert_eq!(Vec::from_iter(scene.ancestors(leaf)), [first, root]);
    assert_eq!(Vec::from_iter(scene.descendants(root)), [first, leaf, second]);
    assert_eq!(scene.ancestors(root).count() + scene.descendants(leaf).count(), 0);
}

#[test]
fn a_system_traverses_through_lookups() {
    #[derive(Component, Default)]
    struct Found(Vec<Entity>, Mat4);

    #[system]
    fn survey(
        mut surveyed: Query<(Entity, &mut Found)>,
        parents: Lookup<&Parent>,
        children: Lookup<&Buffer<Child>>,
        links: Lookup<(&LocalTransform, Option<&PostTransformMatrix>, Option<&Parent>)>,
    ) {
        for (entity, found) in &mut surveyed {
            found.0.extend(parents.ancestors(entity).chain(children.descendants(entity)));
            found.1 = links.compute_world_matrix(entity).unwrap();
        }
    }

    let mut scene = Scene::new();
    let [root, inner, leaf] = scene.chain([100.0, 10.0, 1.0]);
    scene.insert(inner, Found::default()).unwrap();
    scene.update();
    scene.run_system(SurveySystem).unwrap();
    let Found(relatives, matrix) = scene.get(inner).unwrap();
    assert_eq!((&relatives[..], *matrix), (&[root, leaf][..], held_at(110.0).0));
}

#[test]
fn a_computed_matrix_is_current_and_is_what_the_next_update_gives() {
    let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(4));
    let chain = scene.chain([0.0; 5]);
    scene.update();
    chain.iter().for_each(|&entity| scene.set(entity, random_transform(&mut rng)).unwrap());
    scene.insert(chain[2], stretch(1.0, 2.0, 3.0)).unwrap();
    let computed = scene.compute_world_matrix(chain[4]).unwrap();
    assert_ne!(scene.matrix(chain[4]), computed);
    scene.update();
    assert_eq!(scene.matrix(chain[4]), computed);
}

#[test]
fn an_ancestor_without_a_transform_counts_with_its_matrix_if_it_has_one() {
    let mut scene = Scene::new();
    let [root, inner, leaf] = scene.chain([1.0; 3]);
    scene.remove::<(LocalTransform, LocalToWorld)>(root).unwrap();
    assert_eq!(scene.compute_world_matrix(leaf), Ok(held_at(2.0).0));
    scene.remove::<LocalTransform>(inner).unwrap();
    scene.set(inner, held_at(5.0)).unwrap();
    assert_eq!(scene.compute_world_matrix(leaf), Ok(held_at(6.0).0));
    scene.remove::<LocalToWorld>(inner).unwrap();
    assert_eq!(scene.compute_world_matrix(inner), Err(TransformError::NoTransform(inner)));
}
