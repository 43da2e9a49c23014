//! Trees of transforms. They only translate by whole numbers, so world positions are exact.

use std::collections::BTreeMap;

use ecs_core::Error;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use serde::{Deserialize, Serialize};

use super::model::Model;
use super::{CROWD, Trial};

/// Keeps the members of trees, despawned ones too, out of the other operations.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(cleanup, save = "trial.node")]
pub struct Node;

#[derive(Clone, Copy)]
pub struct Place {
    x: f32,
    parent: Option<Entity>,
    is_living: bool,
    /// Whether `parent` was written since the last frame.
    has_moved: bool,
}

impl Model {
    fn place(&mut self, node: Entity) -> &mut Place {
        self.nodes.get_mut(&node).unwrap()
    }

    fn living_nodes(&self) -> Vec<Entity> {
        self.nodes.iter().filter(|(_, place)| place.is_living).map(|(&node, _)| node).collect()
    }

    /// A living node and its ancestors, up to the first that was despawned. It goes once round a
    /// cycle that the node is on, and may go more often round one above it.
    fn chain(&self, node: Entity) -> impl Iterator<Item = Entity> {
        let is_living = |node: &Entity| self.nodes.get(node).is_some_and(|place| place.is_living);
        let above = move |below: &Entity| {
            self.nodes[below].parent.filter(|parent| *parent != node && is_living(parent))
        };
        std::iter::successors(Some(node), above).take(self.nodes.len())
    }

    fn is_on_cycle(&self, node: Entity) -> bool {
        self.chain(node).last().is_some_and(|top| self.nodes[&top].parent == Some(node))
    }
}

impl Trial<'_> {
    pub fn edit_hierarchy(&mut self) {
        for _ in 0..=self.choices.below(4) {
            let living = self.model.living_nodes();
            let Some(&node) = self.choices.among(living.iter()) else {
                return self.grow_tree(None);
            };
            match self.choices.below(9) {
                0 | 1 if living.len() < CROWD / 2 => self.grow_tree(Some(node)),
                2 | 3 => {
                    let other = self.choices.among(living.into_iter());
                    let parent =
                        other.filter(|&it| self.model.chain(it).all(|above| above != node));
                    self.set_parent(node, parent);
                }
                4 => {
                    self.world.despawn(node).unwrap();
                    self.model.place(node).is_living = false;
                }
                5 => {
                    self.world.despawn_tree(node).unwrap();
                    let mut tree = living;
                    tree.retain(|&it| self.model.chain(it).any(|above| above == node));
                    tree.into_iter().for_each(|it| self.model.place(it).is_living = false);
                }
                6 => {
                    let chain: Vec<_> = self.model.chain(node).collect();
                    let above = self.choices.among(chain.into_iter()).unwrap();
                    self.set_parent(above, Some(node));
                }
                _ => {
                    self.world.get_mut::<LocalTransform>(node).unwrap().position.x += 1.0;
                    self.model.place(node).x += 1.0;
                }
            }
        }
    }

    fn set_parent(&mut self, node: Entity, parent: Option<Entity>) {
        match parent {
            Some(parent) => self.world.insert(node, Parent(parent)).unwrap(),
            None => self.world.remove::<Parent>(node).unwrap(),
        }
        let place = self.model.place(node);
        (place.parent, place.has_moved) = (parent, true);
    }

    fn grow_tree(&mut self, under: Option<Entity>) {
        let (mut dice, mut parents) = (self.choices.dice(), vec![under]);
        for _ in 0..self.choices.pick([1, 6, 70]) {
            let (x, parent) = (f32::from(dice.u8(..)), parents[dice.usize(..parents.len())]);
            let transform = LocalTransform::from_xyz(x, 0.0, 0.0);
            let node = self.world.spawn((Node, transform, LocalToWorld::IDENTITY));
            parent.iter().for_each(|&parent| self.world.insert(node, Parent(parent)).unwrap());
            self.model.nodes.insert(node, Place { x, parent, is_living: true, has_moved: true });
            parents.push(Some(node));
        }
    }

    fn children(&self, parent: Entity) -> Vec<Entity> {
        self.world.get::<Buffer<Child>>(parent).into_iter().flatten().map(|it| it.0).collect()
    }

    /// Loads a copy of some nodes, whatever has happened to them since the last frame.
    pub fn save_and_load_nodes(&mut self) {
        let (mut dice, share) = (self.choices.dice(), self.choices.pick([4, 3, 1]));
        let mut nodes: Vec<_> = self.model.nodes.keys().copied().collect();
        if nodes.is_empty() || nodes.len() > CROWD / 3 {
            return self.edit_hierarchy();
        }
        nodes.retain(|_| dice.u8(..4) < share);
        let save = self.world.save_entities(&nodes).unwrap();
        let loaded = self.world.load(save.as_bytes()).unwrap();
        assert_eq!(loaded.entities().len(), nodes.len());
        let copies: BTreeMap<_, _> =
            save.entities().iter().copied().zip(loaded.entities().iter().copied()).collect();
        for (&node, &copy) in &copies {
            let place = self.model.nodes[&node];
            let parent = place.parent.and_then(|parent| copies.get(&parent).copied());
            self.model.nodes.insert(copy, Place { parent, has_moved: true, ..place });

            let mut former = self.children(node).into_iter().filter_map(|it| copies.get(&it));
            let is_in_order = self.children(copy).iter().all(|child| former.any(|it| it == child));
            assert!(is_in_order, "the children of {node} were loaded in another order");
        }
    }

    /// A frame fails if there are cycles, and cuts each at one link that is new.
    pub fn check_cycles(&mut self, outcome: Result<(), Error>) {
        let mut circling = self.model.living_nodes();
        circling.retain(|&node| self.model.is_on_cycle(node));
        assert_eq!(outcome.is_ok(), circling.is_empty(), "{outcome:?}");
        let report = outcome.err().map(|error| error.to_string()).unwrap_or_default();
        for &node in circling.iter().filter(|&&node| !self.world.has::<Parent>(node)) {
            assert!(self.model.nodes[&node].has_moved && self.model.is_on_cycle(node), "{node}");
            assert!(report.contains(&node.to_string()), "{node} is not in: {report}");
            self.model.place(node).parent = None;
        }
        assert!(!circling.iter().any(|&node| self.model.is_on_cycle(node)), "a cycle is left");
        self.model.nodes.values_mut().for_each(|place| place.has_moved = false);
    }

    /// For the end of a frame.
    pub fn check_hierarchy(&mut self) {
        for (node, _) in self.model.nodes.extract_if(.., |_, place| !place.is_living) {
            self.world.remove::<Node>(node).unwrap();
            self.model.dead.push(node);
        }
        let mut links = Vec::new();
        let mut listed = Vec::new();
        for &node in self.model.nodes.keys() {
            let x: f32 = self.model.chain(node).map(|above| self.model.nodes[&above].x).sum();
            assert_eq!(self.world.get::<LocalToWorld>(node).unwrap().position().x, x, "{node}");
            let parent = self.model.chain(node).nth(1);
            assert_eq!(self.world.get::<Parent>(node).map(|parent| parent.0), parent);
            links.extend(parent.map(|parent| (node, parent)));
            listed.extend(self.children(node).into_iter().map(|child| (child, node)));
        }
        listed.sort();
        assert_eq!(listed, links);
    }
}
