//! Trees of transforms. They only translate by whole numbers, so world positions are exact.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use super::model::Model;
use super::{CROWD, Trial};

/// Keeps the members of trees, despawned ones too, out of the other operations.
#[derive(Component, Clone, Copy)]
#[component(cleanup)]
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

    /// A living node and its ancestors, up to the first that was despawned.
    fn chain(&self, node: Entity) -> impl Iterator<Item = Entity> {
        let is_living = |node: &Entity| self.nodes.get(node).is_some_and(|place| place.is_living);
        std::iter::successors(Some(node), move |node| self.nodes[node].parent.filter(is_living))
    }
}

impl Trial<'_> {
    pub fn edit_hierarchy(&mut self) {
        for _ in 0..=self.choices.below(4) {
            let living = self.model.living_nodes();
            let Some(&node) = self.choices.among(living.iter()) else {
                return self.grow_tree(None);
            };
            match self.choices.below(8) {
                0 | 1 if living.len() < CROWD / 2 => self.grow_tree(Some(node)),
                2 | 3 => {
                    let other = self.choices.among(living.into_iter());
                    let parent =
                        other.filter(|&it| self.model.chain(it).all(|above| above != node));
                    match parent {
                        Some(parent) => self.world.insert(node, Parent(parent)).unwrap(),
                        None => self.world.remove::<Parent>(node).unwrap(),
                    }
                    self.model.place(node).parent = parent;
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
                _ => {
                    self.world.get_mut::<LocalTransform>(node).unwrap().position.x += 1.0;
                    self.model.place(node).x += 1.0;
                }
            }
        }
    }

    fn grow_tree(&mut self, under: Option<Entity>) {
        let (mut dice, mut parents) = (self.choices.dice(), vec![under]);
        for _ in 0..self.choices.pick([1, 6, 70]) {
            let (x, parent) = (f32::from(dice.u8(..)), parents[dice.usize(..parents.len())]);
            let transform = LocalTransform::from_xyz(x, 0.0, 0.0);
            let node = self.world.spawn((Node, transform, LocalToWorld::IDENTITY));
            parent.iter().for_each(|&parent| self.world.insert(node, Parent(parent)).unwrap());
            self.model.nodes.insert(node, Place { x, parent, is_living: true });
            parents.push(Some(node));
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
            let children = self.world.get::<Buffer<Child>>(node).into_iter().flatten();
            listed.extend(children.map(|child| (child.0, node)));
        }
        listed.sort();
        assert_eq!(listed, links);
    }
}
