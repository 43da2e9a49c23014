//! Values that serde reads from a copy: `flatten`, and untagged and tagged enums.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ecs_baking::BakeErrorKind::{InvalidValue, TooLarge};
use ecs_baking::Baked;
use serde::de::DeserializeOwned;

use crate::common::*;

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Boxed<T: Clone + Send + Sync + 'static>(#[entities(skip)] T);

trait Content: DeserializeOwned + Clone + Debug + PartialEq + Send + Sync + 'static {}
impl<T: DeserializeOwned + Clone + Debug + PartialEq + Send + Sync + 'static> Content for T {}

fn bake<T: Content>(value: Value) -> Result<Baked, BakeError> {
    let file = gltf(json!({"nodes": [{"name": "Gate", "extras": {"It": value}}]}));
    Bakery::new().with_named::<Boxed<T>>("It").bake_bytes(&file)
}

/// The value bakes to what plain serde makes of it.
#[track_caller]
fn assert_read<T: Content>(value: Value) {
    let expected = Boxed(T::deserialize(&value).unwrap());
    assert_eq!(load(bake::<T>(value)).get(0), Some(&expected));
}

#[track_caller]
fn assert_lost<T: Content>(value: Value, part: &str) {
    assert_refused(bake::<T>(value), InvalidValue, &["\"Gate\"", "`It`", part]);
}

#[derive(Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(default)]
struct Motion {
    top_speed: f32,
    mass: f64,
    #[serde(alias = "goal")]
    target: Option<String>,
    hinge: Vec3,
    notes: Value,
}

#[derive(Deserialize, Clone, Debug, PartialEq)]
struct Lock {
    code: u32,
}

#[derive(Deserialize, Clone, Debug, PartialEq)]
struct Door {
    name: Option<String>,
    #[serde(flatten)]
    motion: Motion,
    #[serde(flatten)]
    lock: Option<Lock>,
}

#[derive(Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "kind")]
enum Plan {
    Rest,
    Walk(Motion),
    Both { pair: [Box<Plan>; 2] },
    All { steps: Vec<Plan> },
    Named { plans: BTreeMap<String, Plan> },
}

#[derive(Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "kind", content = "with")]
enum Order {
    Move {
        #[serde(default)]
        speed: f32,
    },
    Follow(Motion),
}

#[derive(Deserialize, Clone, Debug, PartialEq)]
#[serde(untagged)]
enum Shape {
    Capsule { radius: f32, height: f32 },
    Ball { radius: f32 },
    Point {},
}

#[derive(Deserialize, Clone, Debug, PartialEq)]
struct Stats {
    level: u8,
    #[serde(flatten)]
    rest: BTreeMap<String, f32>,
}

fn walk(speed: usize) -> Value {
    json!({"kind": "Walk", "top_speed": speed, "hinge": [0, 1, 0]})
}

#[test]
fn a_value_with_only_known_fields_is_read_whole() {
    assert_read::<Door>(json!({
        "name": "a", "top_speed": 2, "mass": 1e39, "goal": null, "code": 7, "hinge": [1, 2, 3],
        "notes": {"any": {"thing": 1e39}},
    }));
    assert_read::<Door>(json!({"top_speed": 2}));
    assert_read::<Plan>(json!({"kind": "Both", "pair": [walk(1), {"kind": "Rest"}]}));
    assert_read::<Plan>(json!({"kind": "Named", "plans": {"a": walk(1), "b": {"kind": "Rest"}}}));
    assert_read::<Order>(json!({"kind": "Move", "with": {"speed": 1}}));
    assert_read::<Vec<Shape>>(json!([{"radius": 1, "height": 2}, {"radius": 1}, {}]));
    assert_read::<Stats>(json!({"level": 1, "luck": 2, "wit": 3}));
}

#[test]
fn a_misspelt_field_is_refused_with_its_path_and_the_right_name() {
    for typed in ["top_sped", "topSpeed", "Top Speed", "top_spede", "top_speeed"] {
        assert_lost::<Door>(json!({typed: 4}), &format!("`{typed}`; did you mean `top_speed`?"));
    }
    assert_lost::<Door>(json!({"colour": null}), "unknown field `colour`");
    assert_lost::<Plan>(json!({"kind": "Rest", "mass": 1}), "unknown field `mass`");
    assert_lost::<Plan>(
        json!({"kind": "All", "steps": [walk(1), {"kind": "Both", "pair": [walk(1), {"kind": "Walk", "mas": 1}]}]}),
        "steps[1].pair[1]: unknown field `mas`; did you mean `mass`?",
    );
    assert_lost::<Order>(json!({"kind": "Move", "with": {"sped": 1}}), "did you mean `speed`?");
    assert_lost::<Order>(json!({"kind": "Follow", "with": {"mas": 1}}), "did you mean `mass`?");
    assert_lost::<Order>(json!({"kind": "Move", "with": {}, "wiht": {}}), "`wiht`");
    assert_lost::<Shape>(json!({"radius": 1, "hieght": 2}), "missing field `height`");
    assert_lost::<BTreeMap<String, Door>>(json!(r#"{"a": "{\"mas\": 1}"}"#), "a: unknown field");
}

#[test]
fn a_value_that_would_fall_back_to_none_or_to_another_variant_is_refused() {
    assert_lost::<Door>(json!({"code": "open"}), "expected u32");
    assert_lost::<Shape>(json!({"radius": 1, "height": "tall"}), "`height`");
    assert_lost::<Shape>(json!({"radius": "wide"}), "expected f32");
}

#[test]
fn a_number_too_large_for_an_f32_is_refused() {
    assert_lost::<Door>(json!({"top_speed": 1e39}), "top_speed: 1e+39 is too large for an f32");
    assert_lost::<Plan>(json!({"kind": "Walk", "hinge": [0, -1e39, 0]}), "hinge[1]");
    assert_lost::<Stats>(json!({"level": 1, "luck": 1e39}), "too large for an f32");
}

#[test]
fn one_stray_field_anywhere_in_a_random_plan_is_found() {
    fn plan(
        random: &mut fastrand::Rng,
        depth: usize,
        path: String,
        all: &mut Vec<String>,
    ) -> Value {
        let (kind, count) = (random.usize(..if depth == 0 { 2 } else { 5 }), random.usize(..4));
        all.push(path.clone());
        let mut parts = |field: &str, count| -> Vec<_> {
            (0..count)
                .map(|at| plan(random, depth - 1, format!("{path}/{field}/{at}"), all))
                .collect()
        };
        match kind {
            0 => json!({"kind": "Rest"}),
            1 => walk(count),
            2 => json!({"kind": "Both", "pair": parts("pair", 2)}),
            _ => json!({"kind": "All", "steps": parts("steps", count)}),
        }
    }
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..40 {
        let mut objects = Vec::new();
        let mut value = plan(&mut random, 3, String::new(), &mut objects);
        assert_read::<Plan>(value.clone());
        value.pointer_mut(&random.choice(objects).unwrap()).unwrap()["stray"] = json!(1);
        assert_lost::<Plan>(value, "unknown field `stray`");
    }
}

#[test]
fn each_item_of_a_long_list_or_map_is_checked_and_read_only_a_few_times() {
    static READS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Clone, Debug, PartialEq)]
    struct Counted(Plan);

    impl<'de> Deserialize<'de> for Counted {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            READS.fetch_add(1, Relaxed);
            Plan::deserialize(deserializer).map(Self)
        }
    }

    let mut list: Value = (0..500).map(walk).collect();
    assert_read::<Vec<Counted>>(list.clone());
    assert_read::<BTreeMap<String, Counted>>((0..500).map(|n| (n.to_string(), walk(n))).collect());
    assert!(READS.load(Relaxed) < 1000 * 10, "{READS:?}");
    list[499]["stray"] = json!(1);
    assert_lost::<Vec<Plan>>(list, "[499]: unknown field `stray`");
}

#[test]
#[cfg_attr(miri, ignore = "it reads ten million parts")]
fn a_value_that_cannot_be_checked_in_parts_is_refused_past_a_limit() {
    /// It takes no excerpt of its list.
    #[derive(Deserialize, Clone, Debug, PartialEq)]
    #[serde(try_from = "(String, Vec<Plan>)")]
    struct Exact;

    impl TryFrom<(String, Vec<Plan>)> for Exact {
        type Error = &'static str;

        fn try_from((_, plans): (String, Vec<Plan>)) -> Result<Self, Self::Error> {
            if plans.len() == 700 { Ok(Self) } else { Err("it takes 700 plans") }
        }
    }

    let value = json!(["x".repeat(1 << 22), vec![json!({"kind": "Rest"}); 700]]);
    assert_refused(bake::<Exact>(value), TooLarge, &["too large to check", "split it"]);
}
