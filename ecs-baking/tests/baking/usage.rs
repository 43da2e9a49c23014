//! Which entities are kept, and which transform components they get.

use ecs_baking::BakeErrorKind::Failed;
use ecs_baking::Node;

use crate::common::*;

/// A letter each for `LocalToWorld`, `LocalTransform`, `Parent` and `PostTransformMatrix`.
fn letters(world: &World, entity: Entity) -> String {
    let has = [
        world.has::<LocalToWorld>(entity),
        world.has::<LocalTransform>(entity),
        world.has::<Parent>(entity),
        world.has::<PostTransformMatrix>(entity),
    ];
    "WLPM".chars().zip(has).filter_map(|(letter, has)| has.then_some(letter)).collect()
}

/// The letters of each node of a chain, or a dash if it is left out.
fn bake_chain<const N: usize>(nodes: [Node; N]) -> [String; N] {
    let Loaded { world, scene } = load_tree(&chain(nodes));
    std::array::from_fn(|node| {
        scene.entity(node).map_or("-".into(), |entity| letters(&world, entity))
    })
}

#[test]
fn each_usage_gives_the_components_in_the_table() {
    for (usage, alone, carried, if_static) in [
        (MANUAL_OVERRIDE, "", "", ""),
        (MANUAL_OVERRIDE | DYNAMIC | NON_UNIFORM_SCALE, "", "", ""),
        (NONE, "", "", ""),
        (WORLD_SPACE | DYNAMIC, "WL", "WL", "W"),
        (WORLD_SPACE, "W", "W", "W"),
        (DYNAMIC, "WL", "WLP", "W"),
        (RENDERABLE, "W", "WLP", "W"),
        (NON_UNIFORM_SCALE, "WM", "WLPM", "W"),
        (DYNAMIC | NON_UNIFORM_SCALE, "WLM", "WLPM", "W"),
    ] {
        assert_eq!(bake_chain([asking(RENDERABLE), asking(usage)])[1], alone, "{usage:?}");
        assert_eq!(bake_chain([asking(DYNAMIC), asking(usage)])[1], carried, "{usage:?}");
        assert_eq!(
            bake_chain([asking(DYNAMIC), asking(usage).with_static(true)])[1],
            if_static,
            "{usage:?}"
        );
    }
}

#[test]
fn requests_from_several_bakers_are_combined() {
    let child =
        Node::default().with(script(|baker| baker.entity_of(baker.parent(), DYNAMIC).map(drop)));
    assert_eq!(bake_chain([asking(NON_UNIFORM_SCALE), child]), ["WLM", "-"]);
}

#[test]
fn a_world_space_ancestor_stops_the_carrying_unless_it_moves_itself() {
    let under =
        |middle| bake_chain([asking(DYNAMIC), asking(middle), asking(RENDERABLE)])[2].clone();
    assert_eq!(under(WORLD_SPACE), "W");
    assert_eq!(under(WORLD_SPACE | DYNAMIC), "WLP");
    assert_eq!(under(WORLD_SPACE | MANUAL_OVERRIDE), "WLP");
    assert_eq!(under(RENDERABLE), "WLP");
}

#[test]
fn empty_nodes_between_a_carried_entity_and_its_carrier_are_kept_as_links() {
    let nodes = || {
        [
            Node::default(),
            asking(DYNAMIC),
            Node::default(),
            asking(NONE),
            asking(RENDERABLE),
            Node::default(),
        ]
    };
    assert_eq!(bake_chain(nodes()), ["-", "WL", "WLP", "WLP", "WLP", "-"]);

    let loaded = load_tree(&chain(nodes()));
    for node in 2..=4 {
        assert_eq!(loaded.get(node), Some(&Parent(loaded.entity(node - 1))));
    }
}

#[test]
fn links_are_kept_for_a_manual_entity_but_not_for_one_that_stays_put() {
    let middle = |last| bake_chain([asking(DYNAMIC), Node::default(), last])[1].clone();
    assert_eq!(middle(asking(MANUAL_OVERRIDE)), "WLP");
    assert_eq!(middle(asking(WORLD_SPACE)), "-");
    assert_eq!(middle(asking(DYNAMIC).with_static(true)), "-");
    assert_eq!(middle(asking(NONE)), "-");
}

#[test]
fn a_node_is_left_out_unless_it_is_asked_for_or_has_a_mesh() {
    assert_eq!(
        bake_chain([Node::new("empty"), asking(NONE), Node::default().with_mesh(0)]),
        ["-", "", "W"]
    );
}

#[test]
fn a_bakery_can_keep_every_node() {
    let tree = chain([Node::default(), Node::default()]);
    for (usage, expected) in [(NONE, ["", ""]), (RENDERABLE, ["W", "W"]), (DYNAMIC, ["WL", "WLP"])]
    {
        let loaded = load(bakery().keep_every_node(usage).keep_every_node(NONE).bake_tree(&tree));
        assert_eq!([0, 1].map(|node| letters(&loaded.world, loaded.entity(node))), expected);
    }
}

#[test]
fn being_inactive_passes_to_descendants_and_being_static_does_not() {
    let loaded = load_tree(&chain([
        asking(NONE),
        asking(NONE).with_active(false).with_static(true),
        asking(NONE),
    ]));
    assert_eq!([0, 1, 2].map(|node| loaded.get::<Disabled>(node).is_some()), [false, true, true]);
    assert_eq!([0, 1, 2].map(|node| loaded.get::<Static>(node).is_some()), [false, true, false]);
}

fn with_additional(own: TransformUsage, additional: TransformUsage) -> Node {
    Node::new("owner").with_mesh(0).with_position([1.0, 2.0, 3.0]).with(script(move |baker| {
        let (entity, other) = (baker.entity(own), baker.additional_entity(additional));
        baker.insert(entity, Link(other));
        baker.insert(other, Health { hit_points: 1.0 });
        Ok(())
    }))
}

#[test]
fn an_additional_entity_is_a_child_with_no_offset() {
    let loaded = load_tree(&chain([with_additional(DYNAMIC, RENDERABLE)]));
    let (world, other) = (&loaded.world, loaded.link(0));
    assert_eq!(world.get(other), Some(&Parent(loaded.entity(0))));
    assert_eq!(world.get(other), Some(&LocalTransform::IDENTITY));
    assert_eq!(world.get::<LocalToWorld>(other), loaded.get(0));
    assert!(world.has::<Health>(other));
    assert!(
        !world.has::<NodeName>(other)
            && !world.has::<MeshIndex>(other)
            && !world.has::<NodeIndex>(other)
    );

    let loaded = load_tree(&chain([with_additional(NONE, DYNAMIC)]));
    assert_eq!(letters(&loaded.world, loaded.link(0)), "WL");
    assert_eq!(loaded.world.get(loaded.link(0)), Some(&LocalTransform::from_xyz(1.0, 2.0, 3.0)));
}

#[test]
fn an_additional_entity_is_a_prefab_disabled_and_static_with_its_node() {
    let mut tree = chain([with_additional(NONE, NONE).with_active(false).with_static(true)]);
    tree.add(Node::default().with(Spawner { prefab: PrefabRef::node(0) }));
    let loaded = load_tree(&tree);
    let (world, other) = (&loaded.world, loaded.link(0));
    assert!(
        world.has::<Prefab>(other) && world.has::<Disabled>(other) && world.has::<Static>(other)
    );
}

#[test]
fn a_baker_adds_transforms_of_its_own_only_under_manual_override() {
    let tree = |usage| {
        chain([Node::new("ship").with(script(move |baker| {
            let entity = baker.entity(usage);
            baker.insert(entity, LocalTransform::from_scale(7.0));
            Ok(())
        }))])
    };
    assert_eq!(load_tree(&tree(MANUAL_OVERRIDE)).get(0), Some(&LocalTransform::from_scale(7.0)));
    assert_refused(
        bakery().bake_tree(&tree(DYNAMIC)),
        Failed,
        &["\"ship\"", "`LocalTransform`", "MANUAL_OVERRIDE"],
    );
}
