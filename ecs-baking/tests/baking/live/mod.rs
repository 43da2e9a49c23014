//! Live baking, and the helpers of its tests.

mod components;
mod matching;
mod random_edits;
mod rollback;
mod rules;
#[cfg(feature = "watch")]
mod watching;

use ecs_baking::{Baked, LiveScene, Node, Scene, SceneChanges, SceneHandle, Tree};
use ecs_core::Error;

use crate::common::*;

/// A tree from nodes and the places of their parents, which come first.
fn tree(nodes: impl IntoIterator<Item = (Option<usize>, Node)>) -> Tree {
    let mut tree = Tree::new();
    for (parent, node) in nodes {
        match parent {
            Some(parent) => tree.add_child(parent, node),
            None => tree.add(node),
        };
    }
    tree
}

fn roots(nodes: impl IntoIterator<Item = Node>) -> Tree {
    tree(nodes.into_iter().map(|node| (None, node)))
}

/// A tree from paths such as `House/Door`, each after that of its parent.
fn paths(paths: &[&str]) -> Tree {
    tree(paths.iter().enumerate().map(|(index, path)| {
        let (above, name) = path.rsplit_once('/').unwrap_or(("", path));
        (paths[..index].iter().rposition(|&it| it == above), Node::new(name))
    }))
}

/// Bakes to a clone of `component`.
fn having<T: ecs_core::AnyComponent + Clone + Send + Sync>(component: T) -> Script {
    script(move |baker| {
        let entity = baker.entity(NONE);
        baker.insert(entity, component.clone());
        Ok(())
    })
}

/// Bakes to what `make` makes of the entity of the node `target`.
fn naming<T: ecs_core::AnyComponent>(target: &'static str, make: fn(Entity) -> T) -> Script {
    script(move |baker| {
        let (entity, target) = (baker.entity(NONE), baker.entity_of(target, NONE)?);
        baker.insert(entity, make(target));
        Ok(())
    })
}

fn health(hit_points: f32) -> Health {
    Health { hit_points }
}

#[track_caller]
fn bake(tree: &Tree) -> Baked {
    bakery().keep_every_node(DYNAMIC).bake_tree(tree).unwrap()
}

/// A world with one copy of a live scene.
struct Game {
    world: World,
    level: LiveScene,
    copy: SceneHandle,
}

impl Game {
    #[track_caller]
    fn new(tree: &Tree) -> Self {
        Self::of(bake(tree))
    }

    #[track_caller]
    fn of(baked: Baked) -> Self {
        let (mut world, level) = (World::with_threads(1), LiveScene::new(baked));
        let copy = level.load(&mut world).unwrap();
        Self { world, level, copy }
    }

    fn try_show(&mut self, baked: Baked) -> Result<SceneChanges, Error> {
        let outcome = self.level.rebake(baked).apply(&mut self.world);
        ecs_core::__private::check_invariants(&self.world);
        outcome
    }

    #[track_caller]
    fn show(&mut self, tree: &Tree) -> SceneChanges {
        self.try_show(bake(tree)).unwrap()
    }

    /// The error of a re-bake that must change nothing.
    #[track_caller]
    fn refusal(&mut self, tree: &Tree) -> Error {
        let state = |it: &Self| {
            let checksum = it.world.try_checksum().ok();
            (checksum, it.world.archetypes().count(), it.scene().entities().to_vec())
        };
        let before = state(self);
        let error = self.try_show(bake(tree)).unwrap_err();
        assert_eq!(state(self), before);
        error
    }

    #[track_caller]
    fn scene(&self) -> &Scene {
        self.copy.get(&self.world).unwrap()
    }

    #[track_caller]
    fn find(&self, name: &str) -> Entity {
        self.scene().find(name).unwrap()
    }

    #[track_caller]
    fn get<T: Component>(&self, name: &str) -> Option<&T> {
        self.world.get(self.find(name))
    }

    fn ids(&self) -> Vec<Entity> {
        self.scene().nodes().map(|(_, entity)| entity).collect()
    }
}

fn counts(changes: SceneChanges) -> [usize; 3] {
    [changes.spawned, changes.despawned, changes.changed]
}
