//! A save refuses a value that would load as another, and no value that would not.

use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};
use std::fmt::Debug;

use crate::saves::common::*;

#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(untagged)]
enum Number {
    Single(f32),
    Double(f64),
    Text(String),
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Limits(
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>,
);

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "trip.setting")]
enum Setting {
    Number(Number),
    Numbers(BTreeMap<u8, Vec<Number>>),
    Limits(Limits),
    Boxed(Box<Limits>),
    Range(
        #[serde(default, skip_serializing_if = "Vec::is_empty")] Vec<u8>,
        #[serde(default)] Vec<u8>,
    ),
    Forgotten {
        #[serde(skip_deserializing)]
        uses: u8,
    },
}

#[track_caller]
fn assert_kept<T: Component + Debug + PartialEq>(value: T) {
    let (mut source, mut world) = (world(), world());
    let entity = source.spawn(value);
    let new = load(&mut world, &source.save().unwrap());
    assert_eq!(world.get::<T>(new(entity)), source.get(entity));
}

#[track_caller]
fn assert_not_saved<T: Component>(value: T, name: &str) {
    let mut world = world();
    let entity = world.spawn(value).to_string();
    assert_error(&world.save().unwrap_err(), ErrorKind::NotSaveable, &[name, &entity, "help:"]);
}

#[test]
fn a_tuple_whose_fields_would_move_up_is_refused() {
    assert_not_saved(Setting::Limits(Limits(None, Some(1))), "`Setting`");
    assert_not_saved(Setting::Boxed(Box::new(Limits(None, Some(1)))), "`Setting`");
    assert_not_saved(Setting::Range(vec![], vec![1]), "`Setting`");
    assert_kept(Setting::Limits(Limits(Some(1), None)));
    assert_kept(Setting::Boxed(Box::new(Limits(Some(1), Some(2)))));
}

#[test]
fn an_untagged_variant_that_another_would_take_is_refused() {
    #[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
    #[component(save = "trip.length")]
    #[serde(untagged)]
    enum Length {
        Metres(u8),
        Feet(u8),
    }
    #[derive(Component, Serialize, Deserialize)]
    #[component(save = "trip.sample", buffer)]
    struct Sample(Number);
    #[derive(Component, Serialize, Deserialize, Default)]
    #[component(save = "trip.peak", chunk)]
    struct Peak(Option<Number>);

    let double = || Number::Double(0.1);
    assert_not_saved(Setting::Number(double()), "`Setting`");
    assert_not_saved(Setting::Numbers([(1, vec![double()])].into()), "`Setting`");
    assert_not_saved(Buffer::from([Number::Single(1.0), double()].map(Sample)), "`Buffer<Sample>`");
    assert_not_saved(Peak(Some(double())), "`Peak`");
    assert_not_saved(Length::Feet(3), "`Length`");
    assert_kept(Length::Metres(3));
    assert_kept(Setting::Numbers(
        [(1, vec![Number::Single(0.1), Number::Text("a".into())])].into(),
    ));
}

#[test]
fn a_field_that_is_written_and_never_read_is_refused() {
    assert_not_saved(Setting::Forgotten { uses: 1 }, "`Setting`");
    assert_kept(Setting::Forgotten { uses: 0 });
}

#[test]
fn a_lossy_type_may_change_as_it_loads() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save = "trip.volume", lossy)]
    #[serde(from = "u8")]
    struct Volume(u8);
    impl From<u8> for Volume {
        fn from(level: u8) -> Self {
            Self(level.min(10))
        }
    }
    let (mut source, mut world) = (world(), world());
    source.spawn(Volume(11));
    world.load(source.save().unwrap().as_bytes()).unwrap();
    assert_eq!(world.single::<Volume>().unwrap().0, 10);
}

#[test]
fn hash_order_nans_skipped_fields_and_dead_ids_are_no_change() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save = "trip.ordinary")]
    struct Ordinary {
        #[serde(flatten)]
        extras: HashMap<String, u32>,
        seen: HashSet<u32>,
        queue: BinaryHeap<u32>,
        unknown: f32,
        #[serde(skip)]
        cache: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        title: Option<String>,
        foes: Vec<Option<Entity>>,
    }
    let (mut source, mut world) = (world(), world());
    let dead = source.spawn(());
    source.despawn(dead).unwrap();
    source.spawn(Ordinary {
        extras: (0..30).map(|n| (n.to_string(), n)).collect(),
        seen: (0..30).collect(),
        queue: (0..30).collect(),
        unknown: f32::NAN,
        cache: 1,
        title: None,
        foes: vec![Some(dead), None],
    });
    world.load(source.save().unwrap().as_bytes()).unwrap();
    let loaded = world.single::<Ordinary>().unwrap();
    assert_eq!((loaded.extras.len(), loaded.seen.len(), loaded.queue.len()), (30, 30, 30));
    assert!(loaded.unknown.is_nan() && loaded.cache == 0 && loaded.title.is_none());
    assert!(!world.contains(loaded.foes[0].unwrap()) && loaded.foes[1].is_none());
}

#[test]
fn load_makes_only_the_archetypes_that_its_entities_have() {
    let (mut first, mut later) = (world(), world());
    first.spawn((Health(1), Tag, team("red"), Shield { strength: 1.0 }));
    first.spawn((Health(2), Socket(3)));
    let before = later.archetypes().count();
    later.load(first.save().unwrap().as_bytes()).unwrap();
    assert_eq!(Vec::from_iter(later.archetypes().skip(before).map(|it| it.entity_count())), [1, 1]);
}
