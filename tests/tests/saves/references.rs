//! What the ids in saved components name after a load.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use crate::saves::common::*;

/// Has no `MapEntities`.
#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Aim {
    at: Option<Entity>,
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(untagged)]
enum Goal {
    Number(u64),
    Thing(Entity),
}

#[derive(Component, Serialize, Deserialize, Debug)]
#[component(save = "test.mind")]
struct Mind {
    #[entities(skip)]
    aims: Vec<Aim>,
    #[serde(flatten)]
    #[entities(skip)]
    flat: Aim,
    #[entities(skip)]
    goals: [Goal; 2],
    threats: HashMap<Entity, u8>,
    friends: BTreeSet<Entity>,
    #[entities(skip)]
    locked: Mutex<Entity>,
}

#[derive(Component, Serialize, Deserialize, Debug, PartialEq, Eq, Hash)]
#[component(save = "test.owner", shared)]
struct Owner(Entity);

#[test]
fn saved_targets_are_remapped_and_all_others_are_null() {
    let mut source = world();
    let dead = source.spawn(());
    source.despawn(dead).unwrap();
    let saved = source.spawn(Tag);
    assert_eq!(saved.index(), dead.index(), "the slot must be reused");
    let unsaved = source.spawn(Health(1));
    let placeholder = CommandBuffer::new().spawn(Tag);
    let targets = [saved, dead, unsaved, placeholder, Entity::NULL];
    let pointers = targets.map(|to| {
        source.spawn((
            Tag,
            Target(to),
            Owner(to),
            Buffer::from([Waypoint(0, to), Waypoint(1, saved)]),
        ))
    });
    let save = source.select::<With<Tag>>().save().unwrap();

    let mut world = busy_world();
    assert!(world.contains(unsaved), "a bystander must have that id");
    let new = load(&mut world, &save);
    assert_ne!(new(saved), saved);
    for (pointer, to) in pointers.into_iter().zip(targets) {
        let to = if to == saved { new(saved) } else { Entity::NULL };
        assert_eq!(world.get(new(pointer)), Some(&Target(to)));
        assert_eq!(world.get(new(pointer)), Some(&Owner(to)));
        let route = Buffer::from([Waypoint(0, to), Waypoint(1, new(saved))]);
        assert_eq!(world.get(new(pointer)), Some(&route));
    }
}

#[test]
fn ids_are_found_however_they_are_nested() {
    let mut source = world();
    let [friend, stranger] = [(); 2].map(|()| source.spawn(()));
    let mind = |friend, stranger| Mind {
        aims: [Some(friend), Some(stranger), None].map(|at| Aim { at }).into(),
        flat: Aim { at: Some(friend) },
        goals: [Goal::Number(1), Goal::Thing(friend)],
        threats: [(friend, 3)].into(),
        friends: [friend, stranger].into(),
        locked: Mutex::new(friend),
    };
    let thinker = source.spawn(mind(friend, stranger));

    let mut world = busy_world();
    let new = load(&mut world, &source.save_entities(&[thinker, friend]).unwrap());
    assert_eq!(
        format!("{:?}", world.get::<Mind>(new(thinker)).unwrap()),
        format!("{:?}", mind(new(friend), Entity::NULL))
    );
}

#[test]
fn each_load_refers_to_its_own_entities_and_leaves_the_others_alone() {
    let mut source = world();
    let a = source.spawn(Health(1));
    let b = source.spawn((Health(2), Target(a), team("red")));
    source.insert(a, Target(b)).unwrap();
    let save = source.save().unwrap();

    let mut world = busy_world();
    let (before, count) = (dump(&world), world.len());
    let loads = [load(&mut world, &save), load(&mut world, &save)];
    assert_eq!(world.len(), count + 4);
    for new in loads {
        assert_eq!(world.get(new(a)), Some(&Target(new(b))));
        assert_eq!(world.get(new(b)), Some(&Target(new(a))));
    }
    assert_eq!(dump(&world)[..count], before);
}

#[test]
fn outside_a_save_an_entity_serializes_as_its_bits() {
    let mut world = world();
    let entity = world.spawn(Tag);
    world.insert(entity, Target(entity)).unwrap();
    let save = world.save().unwrap();
    world.load(save.as_bytes()).unwrap();

    let text = serde_json::to_string(&entity).unwrap();
    assert_eq!(text, entity.to_bits().to_string());
    assert_eq!(serde_json::from_str::<Entity>(&text).unwrap(), entity);
}
