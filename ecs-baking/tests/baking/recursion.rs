//! Authoring types that hold themselves.

use ecs_baking::BakeErrorKind::InvalidValue;
use ecs_baking::Baked;

use crate::common::*;

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Chain(Option<Box<Chain>>);

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Nest(Vec<Nest>);

fn bake(extras: Value) -> Result<Baked, BakeError> {
    let bakery = Bakery::new().with::<Chain>().with::<Nest>();
    bakery.bake_bytes(&gltf(json!({"nodes": [{"extras": extras}]})))
}

#[test]
fn a_type_that_would_unwrap_one_value_for_ever_is_refused() {
    assert_eq!(load(bake(json!({"Chain": null}))).get(0), Some(&Chain(None)));
    assert_refused(bake(json!({"Chain": 1})), InvalidValue, &["`Chain`", "256 levels"]);
}

#[test]
fn the_levels_within_a_text_count_towards_the_limit() {
    // Each is a newtype and a list.
    let nests = |count: usize| {
        let lists = |count, inside: String| "[".repeat(count) + &inside + &"]".repeat(count);
        json!({"Nest": lists(100, json!(lists(count - 100, String::new())).to_string())})
    };
    let deepest = (1..128).fold(Nest(Vec::new()), |inner, _| Nest(vec![inner]));
    assert_eq!(load(bake(nests(128))).get(0), Some(&deepest));
    assert_refused(bake(nests(129)), InvalidValue, &["`Nest`", "256 levels"]);
}
