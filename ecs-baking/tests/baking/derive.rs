//! `#[derive(Bake)]`.

use crate::common::*;
use ecs_baking::Node;

#[derive(Component, Bake, Clone, Debug, PartialEq)]
#[bake(usage = NONE)]
enum Mood {
    Calm,
}

#[derive(Component, Bake, Clone, Debug, PartialEq)]
#[component(clone)]
#[bake(usage = DYNAMIC | NON_UNIFORM_SCALE)]
struct Stretchy<T>(T);

#[test]
fn a_plain_component_bakes_to_itself_on_an_entity_that_can_move() {
    let loaded = load_tree(&chain([Node::default().with(Health { hit_points: 3.0 })]));
    assert_eq!(loaded.get(0), Some(&Health { hit_points: 3.0 }));
    assert_eq!(loaded.get(0), Some(&LocalTransform::IDENTITY));
}

#[test]
fn the_usage_can_be_chosen() {
    let loaded =
        load_tree(&chain([Node::default().with(Mood::Calm), Node::default().with(Stretchy(7_u8))]));
    assert_eq!((loaded.get(0), loaded.get::<LocalToWorld>(0)), (Some(&Mood::Calm), None));
    assert_eq!(loaded.get(1), Some(&Stretchy(7_u8)));
    assert!(
        loaded.get::<LocalTransform>(1).is_some() && loaded.get::<PostTransformMatrix>(1).is_some()
    );
}

#[test]
fn the_value_of_a_chunk_component_is_refused() {
    #[derive(Component, Bake, Clone, Debug, Default, PartialEq)]
    #[component(chunk)]
    struct Zone(u8);
    let baked = bakery().bake_tree(&chain([Node::new("Field").with(Zone(1)).with(Mood::Calm)]));
    assert_refused(baked, ecs_baking::BakeErrorKind::Failed, &["Field", "`Zone` is a chunk"]);
}
