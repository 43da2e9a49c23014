//! Trees of transforms. They only translate by whole numbers, so world positions are exact.

use std::collections::BTreeMap;

use ecs_core::ErrorKind;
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
}

impl Model {
    fn place(&mut self, node: Entity) -> &mut Place {
        self.nodes.get_mut(&node).unwrap()
    }

    fn living_nodes(&self) -> Vec<Entity> {
        self.nodes.iter().filter(|(_, place)| place.is_living).map(|(&node, _)| node).collect()
    }

    /// A node and its ancestors.
    fn chain(&self, node: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(node), |below| self.nodes[below].parent)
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
                4 | 5 => {
                    self.world.despawn(node).unwrap();
                    let mut tree = living;
                    tree.retain(|&it| self.model.chain(it).any(|above| above == node));
                    for member in tree {
                        let place = self.model.place(member);
                        (place.parent, place.is_living) = (None, false);
                    }
                }
                6 => {
                    let chain: Vec<_> = self.model.chain(node).collect();
                    let above = self.choices.among(chain.into_iter()).unwrap();
                    let refusal = self.world.insert(above, Parent(node)).unwrap_err();
                    assert_eq!(refusal.kind(), ErrorKind::Cycle);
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
        self.model.place(node).parent = parent;
    }

    fn grow_tree(&mut self, under: Option<Entity>) {
        let (mut dice, mut parents) = (self.choices.dice(), vec![under]);
        for _ in 0..self.choices.pick([1, 6, 70]) {
            let (x, parent) = (f32::from(dice.u8(..)), parents[dice.usize(..parents.len())]);
            let transform = LocalTransform::from_xyz(x, 0.0, 0.0);
            let node = self.world.spawn((Node, transform));
            parent.iter().for_each(|&parent| self.world.insert(node, Parent(parent)).unwrap());
            self.model.nodes.insert(node, Place { x, parent, is_living: true });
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
        let is_saved = |node: &&Entity| self.model.chain(**node).any(|it| nodes.contains(&it));
        assert_eq!(loaded.entities().len(), self.model.nodes.keys().filter(is_saved).count());
        let copies: BTreeMap<_, _> =
            save.entities().iter().copied().zip(loaded.entities().iter().copied()).collect();
        for (&node, &copy) in &copies {
            let place = self.model.nodes[&node];
            let parent = place.parent.and_then(|parent| copies.get(&parent).copied());
            self.model.nodes.insert(copy, Place { parent, ..place });

            let mut former = self.children(node).into_iter().filter_map(|it| copies.get(&it));
            let is_in_order = self.children(copy).iter().all(|child| former.any(|it| it == child));
            assert!(is_in_order, "the children of {node} were loaded in another order");
        }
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
