//! Parents, links, requirements, keys, hooks and readers under a re-bake.

use ecs_core::ErrorKind;

use super::*;

#[derive(Component, Clone, Debug, PartialEq)]
pub struct Badge(#[index(unique)] pub u32);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(link, buffer = 2)]
pub struct Likes(pub Entity);

#[component_set]
pub struct Mood;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(exclusive = Mood)]
pub struct Calm;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(exclusive = Mood, requires(Health = Health { hit_points: 9.0 }))]
pub struct Angry;

#[test]
fn a_parent_and_its_child_trade_places() {
    let mut game = Game::new(&paths(&["Horse", "Horse/Rider"]));
    let [horse, rider] = game.ids()[..] else { panic!() };
    game.show(&paths(&["Rider", "Rider/Horse"]));
    assert_eq!([horse, rider].map(|it| game.world.get(it)), [Some(&Parent(rider)), None]);
}

#[test]
fn children_take_the_order_of_the_file_around_those_of_the_game() {
    let mut game = Game::new(&paths(&["P", "P/A", "P/B"]));
    let [parent, a, b] = game.ids()[..] else { panic!() };
    let own = game.world.spawn(Parent(parent));
    game.world.move_source::<Parent>(own, parent, 1).unwrap();
    game.show(&paths(&["P", "P/C", "P/B", "P/A"]));
    assert_eq!(Vec::from_iter(game.world.descendants(parent)), [game.find("C"), own, b, a]);
}

#[test]
fn a_node_stays_with_the_parent_that_the_game_gave_it_until_the_file_names_another() {
    let level = |parent, x| {
        let [shelf, chest, hero] = ["Shelf", "Chest", "Hero"].map(Node::new);
        let nodes = [shelf.with_position([x, 0.0, 0.0]), chest, hero].map(|node| (None, node));
        tree(nodes.into_iter().chain([(Some(parent), Node::new("Key"))]))
    };
    let (mut game, mut schedule) = (Game::new(&level(0, 0.0)), Schedule::new());
    let [_, chest, hero, key] = game.ids()[..] else { panic!() };
    game.world.insert(key, Parent(hero)).unwrap();
    schedule.add_all(TransformSystems).update(&mut game.world, 0.0).unwrap();
    game.show(&level(0, 5.0));
    schedule.update(&mut game.world, 0.0).unwrap();
    assert_eq!(game.get("Key"), Some(&Parent(hero)));
    assert_eq!(game.get::<LocalToWorld>("Key").unwrap().position(), Vec3::ZERO);
    game.show(&level(1, 5.0));
    assert_eq!(game.get("Key"), Some(&Parent(chest)));
}

#[test]
fn a_node_that_is_moved_under_one_that_the_game_despawned_becomes_a_root() {
    let mut game = Game::new(&paths(&["A", "A/Key", "B"]));
    game.world.despawn(game.find("B")).unwrap();
    game.show(&paths(&["A", "B", "B/Key"]));
    assert_eq!((game.get::<Parent>("Key"), game.world.len()), (None, 2));
}

#[test]
fn a_cycle_with_a_parent_that_the_game_set_is_refused_whole() {
    let mut game = Game::new(&paths(&["Horse", "Rider", "Hay"]));
    game.world.insert(game.find("Rider"), Parent(game.find("Horse"))).unwrap();
    let error = game.refusal(&paths(&["Lamp", "Rider", "Rider/Horse"]));
    assert_eq!(error.kind(), ErrorKind::Cycle);
    assert!(error.message().starts_with("node \"Horse\": its new `Parent`"), "{error}");
    assert_eq!(counts(game.show(&paths(&["Horse", "Rider", "Lamp"]))), [1, 1, 0]);
}

fn badges(badges: &[(&str, u32)]) -> Tree {
    roots(badges.iter().map(|&(name, key)| Node::new(name).with(having(Badge(key)))))
}

#[test]
fn unique_keys_are_traded_and_pass_from_a_deleted_node_to_a_new_one() {
    let mut game = Game::new(&badges(&[("A", 1), ("B", 2), ("C", 3)]));
    game.show(&badges(&[("A", 2), ("B", 1), ("D", 3)]));
    for (name, key) in [("A", 2), ("B", 1), ("D", 3)] {
        assert_eq!(game.world.index::<Badge, ()>().get(&key), Some(game.find(name)));
    }
}

#[test]
fn a_key_that_is_taken_or_that_two_copies_would_share_is_refused_whole() {
    let mut game = Game::new(&badges(&[("A", 1), ("B", 2)]));
    game.world.spawn(Badge(7));
    let error = game.refusal(&badges(&[("A", 5), ("C", 7)]));
    assert_eq!(error.kind(), ErrorKind::DuplicateKey);
    assert!(error.message().starts_with("node \"C\": "), "{error}");

    let mut game = Game::new(&paths(&["A"]));
    game.level.load(&mut game.world).unwrap();
    assert_eq!(game.refusal(&badges(&[("A", 1)])).kind(), ErrorKind::DuplicateKey);
}

#[test]
fn a_prefab_that_becomes_an_object_needs_its_key_to_be_free() {
    let shell = || Node::new("Shell").with(having(Badge(1)));
    let gun = script(|baker| baker.prefab(&serde_json::from_str("\"Shell\"").unwrap()).map(drop));
    let mut game = Game::new(&roots([shell(), Node::new("Gun").with(gun)]));
    let instance = game.world.instantiate(game.find("Shell")).unwrap();
    assert_eq!(game.refusal(&roots([shell()])).kind(), ErrorKind::DuplicateKey);
    game.world.despawn(instance).unwrap();
    game.show(&roots([shell()]));
    assert_eq!(game.world.index::<Badge, ()>().get(&1), Some(game.find("Shell")));
}

#[test]
fn a_new_member_of_a_set_replaces_that_of_the_game_and_brings_what_it_requires() {
    #[derive(Component, Clone)]
    #[component(exclusive = Mood)]
    struct Asleep;

    let orc = || Node::new("Orc").with(health(3.0));
    let mut game = Game::new(&roots([orc().with(having(Calm))]));
    let entity = game.find("Orc");
    game.world.insert(entity, Asleep).unwrap();
    game.world.remove::<Health>(entity).unwrap();
    game.show(&roots([orc().with(having(Angry))]));
    assert!(game.world.has::<Angry>(entity) && !game.world.has::<Asleep>(entity));
    assert_eq!(game.get("Orc"), Some(&health(3.0)));
}

#[test]
fn a_component_stays_while_one_that_the_game_added_requires_it() {
    let mut game = Game::new(&roots([Node::new("Orc").with(health(3.0))]));
    game.world.insert(game.find("Orc"), (Angry, health(1.0))).unwrap();
    assert!(game.show(&paths(&["Orc"])).is_empty());
    assert_eq!(game.get("Orc"), Some(&health(1.0)));
}

#[derive(Resource, Default)]
struct Log(Vec<String>);

#[test]
fn hooks_run_once_for_what_differs_and_never_see_it_half_done() {
    #[derive(Component, Clone)]
    #[component(on_insert = added, on_discard = removed)]
    struct Body(u8, Entity);
    #[derive(Component, Clone)]
    #[component(link, on_discard = untied)]
    struct Rope(Entity);

    fn note(sign: char, body: &Body, mut hook: Hook) {
        let seen = hook.get::<Health>(body.1).map_or(0.0, |it| it.hit_points);
        hook.resource_mut::<Log>()
            .into_iter()
            .for_each(|log| log.0.push(format!("{sign}{} {seen}", body.0)));
    }
    fn added(body: &mut Body, _: Entity, hook: Hook) {
        note('+', body, hook);
    }
    fn removed(body: &mut Body, _: Entity, hook: Hook) {
        note('-', body, hook);
    }
    fn untied(_: &Rope, _: Entity, mut hook: Hook) {
        hook.resource_mut::<Log>().into_iter().for_each(|log| log.0.push("untied".into()));
    }

    let same = || Node::new("Same").with(naming("Sun", |it| Body(0, it)));
    let mut game = Game::new(&roots([
        same(),
        Node::new("Edited").with(naming("Sun", |it| Body(1, it))),
        Node::new("Deleted").with(naming("Sun", |it| Body(2, it))),
        Node::new("Sun").with(health(10.0)),
    ]));
    let deleted = game.find("Deleted");
    game.world.init_resource::<Log>().spawn(Rope(deleted));
    game.show(&roots([
        same(),
        Node::new("Edited").with(naming("Sun", |it| Body(3, it))),
        Node::new("New").with(naming("Sun", |it| Body(4, it))),
        Node::new("Sun").with(health(20.0)),
    ]));
    assert_eq!(
        game.world.resource::<Log>().unwrap().0,
        ["-1 10", "untied", "-2 10", "+3 20", "+4 20"]
    );
}

#[test]
fn readers_learn_of_gains_and_losses_and_not_of_values_that_are_only_written() {
    #[system]
    fn read(
        lost: Removed<Health>,
        found: Query<&Health, Added<Health>>,
        unliked: Removed<Likes>,
        mut log: ResMut<Log>,
    ) {
        log.0 = found.iter().map(|it| format!("+{}", it.hit_points)).collect();
        log.0.push(format!("-{} -{}", lost.into_iter().count(), unliked.into_iter().count()));
    }
    let likes = |name| naming(name, |it| Buffer::from([Likes(it)]));
    let [a, b, c] = ["A", "B", "C"].map(Node::new);
    let before =
        [a.clone().with(health(1.0)).with(likes("B")), b.clone().with(health(2.0)), c.clone()];
    let (mut game, mut schedule) = (Game::new(&roots(before)), Schedule::new());
    schedule.add(ReadSystem).update(game.world.init_resource::<Log>(), 0.0).unwrap();
    game.show(&roots([a.with(health(5.0)), b, c.with(health(3.0))]));
    schedule.update(&mut game.world, 0.0).unwrap();
    assert_eq!(game.world.resource::<Log>().unwrap().0, ["+3", "-1 -1"]);
    assert!(!game.world.has::<Sources<Likes>>(game.find("B")));
}
