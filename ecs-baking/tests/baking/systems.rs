//! Baking systems, and what is left out of the result.

use ecs_baking::BakeErrorKind::Failed;
use ecs_baking::{Node, Tree};

use crate::common::*;

/// How many entities had a `LocalToWorld`, and how many a group, when a system looked.
#[derive(Component, Clone, Debug, PartialEq)]
struct Seen(Vec<[usize; 2]>);

#[derive(Component, Bake, Clone)]
struct Draft(f32);

#[system(no_bootstrap)]
fn look(world: &mut World) -> Result<(), ecs_core::Error> {
    let counts = [
        world.query::<&LocalToWorld, ()>().count(),
        world.query::<&Buffer<LinkedEntityGroup>, ()>().count(),
    ];
    if world.query::<&Seen, ()>().is_empty() {
        world.spawn(Seen(Vec::new()));
    }
    let mut seen = world.query::<&Seen, ()>().iter().next().unwrap().clone();
    seen.0.push(counts);
    world.select::<Or<(With<Seen>, With<NodeIndex>)>>().insert(seen).map(drop)
}

#[system(no_bootstrap)]
fn finish_drafts(drafts: Query<(Entity, &Draft)>, mut commands: Commands) {
    for (entity, draft) in &drafts {
        commands.insert(entity, Health { hit_points: draft.0 });
    }
}

#[system(no_bootstrap)]
fn drop_drafts(world: &mut World) -> Result<(), ecs_core::Error> {
    world.select::<With<Draft>>().insert(BakingOnly).map(drop)
}

#[system(no_bootstrap)]
fn object() -> Result<(), &'static str> {
    Err("no exit")
}

fn linking() -> Node {
    asking(DYNAMIC).with(script(|baker| {
        baker.link_descendants();
        Ok(())
    }))
}

#[test]
fn the_stages_run_around_transforms_and_groups_and_their_own_entities_are_dropped() {
    let stages = [BakeStage::Post, BakeStage::Main, BakeStage::Pre];
    let bakery =
        stages.into_iter().fold(bakery(), |bakery, stage| bakery.with_system(stage, LookSystem));
    let loaded = load(bakery.bake_tree(&chain([linking()])));
    assert_eq!(loaded.get(0), Some(&Seen(vec![[0, 0], [1, 0], [1, 1]])));
    assert_eq!(loaded.world.len(), 1);
}

#[test]
fn a_temporary_type_reaches_the_systems_and_not_the_result() {
    let bakery =
        bakery().with_temporary::<Draft>().with_system(BakeStage::Main, FinishDraftsSystem);
    let loaded = load(bakery.bake_tree(&chain([
        Node::default().with(Draft(3.0)),
        Node::default().with(Draft(4.0)).with_active(false),
    ])));
    assert_eq!(loaded.get(0), Some(&Health { hit_points: 3.0 }));
    assert!(loaded.get::<Draft>(0).is_none() && loaded.get::<Draft>(1).is_none());
}

#[test]
fn a_baking_only_entity_is_left_out_of_groups_references_and_the_hierarchy() {
    let tree = chain([
        linking().with(Follow { target: 1.into() }),
        Node::default().with(Draft(0.0)).with_position(Vec3::X),
        asking(RENDERABLE).with_position(Vec3::Y),
    ]);
    for stage in [BakeStage::Main, BakeStage::Post] {
        let mut loaded = load(bakery().with_system(stage, DropDraftsSystem).bake_tree(&tree));
        loaded.propagate();
        assert_eq!(loaded.kept(), [0, 2]);
        assert_eq!(loaded.link(0), Entity::NULL);
        assert_eq!(loaded.group(loaded.entity(0)), [loaded.entity(0), loaded.entity(2)]);
        assert_eq!(loaded.get::<LocalToWorld>(2).unwrap().position(), Vec3::new(1.0, 1.0, 0.0));
    }
}

#[test]
fn commands_for_a_point_that_has_had_its_turn_still_play() {
    #[system(no_bootstrap)]
    fn late(
        drafts: Single<Entity, With<Draft>>,
        mut early: Commands<BeginSimulation>,
        mut ticking: Commands<EndFixedStep>,
    ) {
        early.insert(*drafts, Health { hit_points: 1.0 });
        ticking.remove::<Draft>(*drafts);
    }
    let bakery = bakery().with_system(BakeStage::Post, LateSystem);
    let loaded = load(bakery.bake_tree(&chain([Node::default().with(Draft(0.0))])));
    assert!(loaded.get::<Health>(0).is_some() && loaded.get::<Draft>(0).is_none());
}

#[test]
fn the_error_of_a_baking_system_fails_the_bake() {
    let result = bakery().with_system(BakeStage::Post, ObjectSystem).bake_tree(&Tree::new());
    assert_refused(result, Failed, &["`object`", "no exit"]);
}
