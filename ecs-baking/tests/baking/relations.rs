//! Links, requirements and hooks in a bake.

use ecs_baking::BakeErrorKind::Failed;
use ecs_baking::Node;

use crate::common::*;

#[test]
fn children_come_in_the_order_of_the_file() {
    let mut nodes = vec![json!({"extras": {"Health": {"hit_points": 1}}}); 5];
    nodes[2]["children"] = json!([4, 0, 3, 1]);
    let baked = bakery().bake_bytes(&gltf(json!({"nodes": nodes, "scenes": [{"nodes": [2]}]})));
    let loaded = load(baked);
    assert!(
        loaded.world.descendants(loaded.entity(2)).eq([4, 0, 3, 1].map(|it| loaded.entity(it)))
    );
}

#[derive(Component, Bake, Clone)]
#[component(requires(LocalTransform, Health = Health { hit_points: 9.0 }))]
#[bake(usage = NONE)]
struct Walker;

#[test]
fn a_required_transform_is_that_of_the_node_and_a_bakers_own_value_wins() {
    let node = || Node::default().with_position(Vec3::X);
    let health = Health { hit_points: 1.0 };
    let loaded = load_tree(&chain([
        node().with(Walker),
        node().with(Walker).with(health),
        node().with(health).with(Walker),
    ]));
    assert_eq!([0, 1, 2].map(|it| loaded.get::<Health>(it).unwrap().hit_points), [9.0, 1.0, 1.0]);
    assert_eq!(loaded.get::<LocalTransform>(0).unwrap().position, Vec3::X);
    assert_eq!(loaded.get::<LocalToWorld>(2).unwrap().position(), 3.0 * Vec3::X);
}

#[test]
fn two_members_of_a_set_on_one_node_are_refused() {
    #[component_set]
    struct Door;
    #[derive(Component, Bake, Clone)]
    #[component(exclusive = Door)]
    struct Open;
    #[derive(Component, Bake, Clone)]
    #[component(exclusive = Door)]
    struct Shut;

    let tree = chain([Node::new("Gate").with(Open).with(Shut)]);
    assert_refused(bakery().bake_tree(&tree), Failed, &["Gate", "Open", "Shut", "excludes"]);
}

#[test]
fn hooks_run_for_each_load_and_not_in_the_bake() {
    #[derive(Component, Bake, Clone)]
    #[component(on_insert = count)]
    struct Counted(u8);
    fn count(counted: &mut Counted, _: Entity, _: Hook) {
        counted.0 += 1;
    }
    let loaded = load_tree(&chain([Node::default().with(Counted(0))]));
    assert_eq!(loaded.get::<Counted>(0).unwrap().0, 1);
}

#[test]
fn a_baked_link_has_both_its_sides_and_unloading_takes_later_children_along() {
    #[derive(Component, Clone)]
    #[component(link)]
    struct Guards(Entity);

    let guard = script(|baker| {
        let (entity, target) = (baker.entity(NONE), baker.entity_of(0, NONE)?);
        baker.insert(entity, Guards(target));
        Ok(())
    });
    let mut loaded = load_tree(&chain([Node::default(), Node::default().with(guard)]));
    assert_eq!(loaded.get::<Sources<Guards>>(0).unwrap()[..], [loaded.entity(1)]);
    loaded.world.spawn(Parent(loaded.entity(0)));
    loaded.scene.unload(&mut loaded.world);
    assert!(loaded.world.is_empty());
}
