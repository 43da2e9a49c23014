//! A version 1 save of every kind of component, which every release must open. Never rewrite it.

use ecs_transforms::prelude::*;

use crate::saves::common::*;

pub const VERSION_1: &[u8] = include_bytes!("version_1.save");

#[derive(MapEntities, Serialize, Deserialize, Debug, PartialEq)]
enum Order {
    Wait,
    Follow(Entity),
    Move(i8, i8),
    Guard { radius: f64 },
}

/// Every shape of serde's data model.
#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "test.everything")]
struct Everything {
    scalars: (bool, char, u64, i64, u128, i128, ()),
    text: String,
    options: [Option<u8>; 2],
    orders: Vec<Order>,
    map: std::collections::BTreeMap<u16, Tag>,
    #[serde(with = "bytes")]
    bytes: Vec<u8>,
}

mod bytes {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Vec::from)
    }
}

fn everything(leader: Entity) -> Everything {
    Everything {
        scalars: (true, '❤', u64::MAX, i64::MIN, u128::MAX - 1, i128::MIN + 1, ()),
        text: "Würfel".to_owned(),
        options: [None, Some(0)],
        orders: vec![
            Order::Wait,
            Order::Follow(leader),
            Order::Move(-1, 2),
            Order::Guard { radius: 0.1 },
        ],
        map: [(300, Tag)].into(),
        bytes: vec![0, 255],
    }
}

fn route(to: Entity) -> Buffer<Waypoint> {
    [Waypoint(-3, to), Waypoint(4, Entity::NULL), Waypoint(500, to)].into()
}

const POSE: LocalTransform = LocalTransform {
    position: Vec3::new(1.0, 2.0, 3.0),
    scale: 2.0,
    rotation: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
};

fn shear() -> Mat4 {
    Mat4::from_cols_array(&std::array::from_fn(|i| i as f32))
}

/// What the fixture was saved from.
fn original() -> World {
    let mut world = world();
    let hero = world.spawn((Health(7), Tag, Shield { strength: 0.5 }, team("red"), Bounds(11)));
    let scout = world.spawn((Shield { strength: -0.0 }, team("blue"), route(hero), Socket(80)));
    world.set_enabled::<Shield>(scout, false).unwrap();
    world.set_enabled::<Buffer<Waypoint>>(scout, false).unwrap();
    let gone = world.spawn((Health(0), Socket(81)));
    world.despawn(gone).unwrap();
    world.spawn((Disabled, Target(gone), everything(scout), team("red")));
    let turret = world.spawn(Prefab);
    let tank = world.spawn((Prefab, Target(turret)));
    world.insert(tank, Buffer::from([tank, turret].map(LinkedEntityGroup))).unwrap();
    let ship = world.spawn((POSE, LocalToWorld(shear())));
    let [first, second] =
        [(); 2].map(|()| world.spawn((PostTransformMatrix(shear()), Parent(ship))));
    world.move_source::<Parent>(first, ship, 1).unwrap();
    assert!(world.descendants(ship).eq([second, first]));
    world.spawn(());
    world
}

#[test]
fn the_version_1_fixture_loads() {
    let mut world = busy_world();
    let loaded = world.load(VERSION_1).unwrap();
    let [hero, scout, gone, hidden, turret, tank, ship, first, second, bare] =
        loaded.entities().try_into().unwrap();

    assert_eq!((world.get(hero), world.get(hero)), (Some(&Health(7)), Some(&Tag)));
    assert_eq!(world.get(hero), Some(&Shield { strength: 0.5 }));
    assert_eq!(world.get(hero), Some(&Bounds(11)));
    assert_eq!([hero, scout].map(|it| world.is_enabled::<Shield>(it).unwrap()), [true, false]);
    let teams = [hero, scout, hidden].map(|it| world.get::<Team>(it).unwrap().0.as_str());
    assert_eq!(teams, ["red", "blue", "red"]);
    assert_eq!(world.get(scout), Some(&route(hero)));
    assert!(!world.is_enabled::<Buffer<Waypoint>>(scout).unwrap());
    assert_eq!([scout, gone].map(|it| world.get(it)), [Some(&Socket(80)), Some(&Socket(81))]);
    assert_eq!([scout, gone].map(|it| world.is_living(it)), [true, false]);
    assert_eq!((world.get(hidden), world.get(hidden)), (Some(&Disabled), Some(&Target(gone))));
    assert_eq!(world.get(hidden), Some(&everything(scout)));
    assert_eq!((world.get(ship), world.get(ship)), (Some(&POSE), Some(&LocalToWorld(shear()))));
    assert_eq!(world.descendants(ship).collect::<Vec<_>>(), [second, first]);
    assert_eq!(world.get(first), Some(&PostTransformMatrix(shear())));
    assert_eq!(world.get(first), Some(&Parent(ship)));
    assert!(world.is_living(bare) && world.components_of(bare).count() == 0);

    assert!(world.has::<Prefab>(tank) && world.has::<Prefab>(turret));
    let copy = world.instantiate(tank).unwrap();
    let its_turret = world.get::<Target>(copy).unwrap().0;
    assert!(its_turret != turret && world.is_living(its_turret));
}

#[test]
fn the_fixture_loads_as_a_save_of_the_same_world_does_now() {
    let digest = |save: &[u8]| {
        let mut world = busy_world();
        let loaded = world.load(save).unwrap();
        world.save_entities(loaded.entities()).unwrap().into_bytes()
    };
    let save = original().save().unwrap();
    assert_eq!((save.as_bytes()[8], digest(save.as_bytes())), (2, digest(VERSION_1)));
}
