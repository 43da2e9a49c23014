//! What a load cannot copy is refused, and what it can is kept.

use ecs_baking::BakeErrorKind::Failed;
use ecs_baking::{Node, Tree};
use ecs_core::Error;

use crate::common::*;

#[derive(Component, Bake, Deserialize, Clone, Debug, Default, PartialEq)]
#[component(chunk)]
struct Zone(u32);

#[derive(Component, Bake, Clone, Default)]
#[component(chunk)]
struct Culled;

#[derive(Component, Bake, Deserialize, Clone)]
#[component(cleanup)]
struct Loot(u32);

fn gate() -> Tree {
    chain([Node::new("Gate").with(Health { hit_points: 1.0 })])
}

#[test]
fn a_chunk_value_or_a_cleanup_component_is_refused_in_a_file_a_tree_and_a_prefab() {
    let bakery = bakery().with::<Zone>().with::<Loot>();
    let node = Node::new("Gate");
    for (name, node, help) in [
        ("Zone", node.clone().with(Zone(7)), "with_chunk_default::<Zone>"),
        ("Loot", node.with(Loot(7)), "cleanup component"),
    ] {
        let file = gltf(json!({"nodes": [{"name": "Gate", "extras": {name: 7}}]}));
        let mut as_prefab = chain([node.clone()]);
        as_prefab.add(Node::default().with(Spawner { prefab: PrefabRef::node("Gate") }));
        let trees = [chain([node]), as_prefab].map(|tree| bakery.bake_tree(&tree));
        for result in trees.into_iter().chain([bakery.bake_bytes(&file)]) {
            assert_refused(result, Failed, &["\"Gate\"", name, help]);
        }
    }
}

#[test]
fn a_chunk_component_loads_if_it_has_no_value_or_its_default_is_asked_for() {
    let tree = chain([Node::default().with(Zone(0)).with(Culled)]);
    let loaded = load(bakery().with_chunk_default::<Zone>().bake_tree(&tree));
    assert_eq!(loaded.get(0), Some(&Zone(0)));
    assert!(loaded.get::<Culled>(0).is_some());
}

#[test]
fn a_chunk_or_cleanup_component_may_be_temporary() {
    let tree = chain([Node::default().with(Zone(7)).with(Loot(7))]);
    let loaded = load(bakery().with_temporary::<Zone>().with_temporary::<Loot>().bake_tree(&tree));
    assert!(loaded.get::<Zone>(0).is_none() && loaded.get::<Loot>(0).is_none());
}

#[test]
fn a_cleanup_component_that_a_system_adds_is_refused() {
    #[system(no_bootstrap)]
    fn drop_loot(world: &mut World) -> Result<(), Error> {
        world.select::<With<Health>>().insert(Loot(1)).map(drop)
    }
    for stage in [BakeStage::Main, BakeStage::Post] {
        let result = bakery().with_system(stage, DropLootSystem).bake_tree(&gate());
        assert_refused(result, Failed, &["\"Gate\"", "`Loot`", "cleanup"]);
    }
}

#[test]
fn a_system_may_run_the_transform_systems() {
    #[system(no_bootstrap)]
    fn link_up(world: &mut World) -> Result<(), Error> {
        world.run_system(ecs_transforms::ParentSystem::default())
    }
    let tree = chain([asking(DYNAMIC), asking(DYNAMIC)]);
    let mut loaded = load(bakery().with_system(BakeStage::Main, LinkUpSystem).bake_tree(&tree));
    loaded.propagate();
    assert_eq!(Vec::from_iter(loaded.world.descendants(loaded.entity(0))), [loaded.entity(1)]);
}

#[test]
fn an_entity_that_a_system_creates_is_kept_unless_it_is_for_baking_only() {
    #[system(no_bootstrap)]
    fn add_guard(gate: Single<Entity, With<Health>>, mut commands: Commands) {
        let guard = commands.spawn(Link(*gate));
        commands.insert(*gate, Link(guard));
        commands.spawn((Link(*gate), BakingOnly));
    }
    for stage in [BakeStage::Main, BakeStage::Post] {
        let mut loaded = load(bakery().with_system(stage, AddGuardSystem).bake_tree(&gate()));
        assert_eq!(loaded.world.get(loaded.link(0)), Some(&Link(loaded.entity(0))));
        assert_eq!(loaded.world.len(), 2);
        loaded.scene.unload(&mut loaded.world);
        assert!(loaded.world.is_empty());
    }
}

#[test]
fn a_system_cannot_hang_an_entity_of_the_scene_under_a_prefab() {
    #[system(no_bootstrap)]
    fn decorate(prefab: Single<Entity, With<Prefab>>, mut commands: Commands) {
        commands.spawn(Parent(*prefab));
    }
    let mut tree = gate();
    tree.add(Node::default().with(Spawner { prefab: PrefabRef::node("Gate") }));
    let result = bakery().with_system(BakeStage::Main, DecorateSystem).bake_tree(&tree);
    assert_refused(result, Failed, &["baking system", "under a prefab", "additional_entity"]);
}

#[test]
fn commands_for_a_point_that_the_stage_lacks_still_play() {
    #[playback_point]
    struct Midway;

    #[system(no_bootstrap)]
    fn heal(gate: Single<Entity, With<Health>>, mut commands: Commands<Midway>) {
        commands.insert(*gate, Health { hit_points: 9.0 });
    }
    let loaded = load(bakery().with_system(BakeStage::Main, HealSystem).bake_tree(&gate()));
    assert_eq!(loaded.get(0), Some(&Health { hit_points: 9.0 }));
}

#[test]
fn a_child_whose_parent_is_left_out_stays_where_the_systems_put_it() {
    #[system(no_bootstrap)]
    fn lift_and_drop_the_top(world: &mut World) -> Result<(), Error> {
        for transform in world.query::<&mut LocalTransform, ()>().iter_mut() {
            transform.position.y += 1.0;
        }
        world.select::<Without<Parent>>().insert(BakingOnly).map(drop)
    }
    let tree =
        chain([asking(DYNAMIC).with_scale([2.0; 3]), asking(DYNAMIC).with_position(Vec3::X)]);
    let bakery = bakery().with_system(BakeStage::Main, LiftAndDropTheTopSystem);
    let mut loaded = load(bakery.bake_tree(&tree));
    loaded.propagate();
    assert_eq!(loaded.get::<LocalToWorld>(1).unwrap().position(), Vec3::new(2.0, 3.0, 0.0));
}
