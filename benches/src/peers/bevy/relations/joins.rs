//! Reading through `ChildOf` with a second query, on one thread and on two.

use bevy_ecs::prelude::*;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::bevy::common::{entry, parallel_entry, schedule_of};
use crate::work::components::{Position, Universal, Velocity};
use crate::work::relations::joins::{Cascading, Factor, Joining, Linked, Product};

pub fn join(targets: usize, size: usize) -> Vec<Contestant> {
    let script = |schedule| Joining::new(Stage::new(|_| schedule), targets, size);
    vec![
        entry("Query::get", script(schedule_of(pull::<false>))).scripted(),
        parallel_entry("Query::get, par_iter", script(schedule_of(pull::<true>))).scripted(),
    ]
}

fn pull<const PARALLEL: bool>(
    mut sources: Query<(&mut Velocity, &ChildOf)>,
    targets: Query<&Position>,
) {
    let pull = |(mut velocity, link): (Mut<Velocity>, &ChildOf)| {
        velocity.0 += targets.get(link.0).unwrap().0;
    };
    if PARALLEL { sources.par_iter_mut().for_each(pull) } else { sources.iter_mut().for_each(pull) }
}

pub fn cascade(size: usize) -> Vec<Contestant> {
    let script = |schedule| Cascading::new(Stage::new(|_| schedule), size);
    vec![
        entry("recursion", script(schedule_of(multiply::<false>))).scripted(),
        parallel_entry("recursion, par_iter", script(schedule_of(multiply::<true>))).scripted(),
    ]
}

type Nodes<'w, 's> =
    Query<'w, 's, (&'static mut Product, &'static Factor, Option<&'static Children>)>;

fn multiply<const PARALLEL: bool>(
    roots: Query<Entity, (With<Product>, Without<ChildOf>)>,
    nodes: Nodes,
) {
    // SAFETY: Each root comes once, and trees share no node.
    let tree = |root| unsafe { descend(&nodes, root, 1.0) };
    if PARALLEL { roots.par_iter().for_each(tree) } else { roots.iter().for_each(tree) }
}

/// # Safety
///
/// Nothing else may be using the products of this node and its descendants.
unsafe fn descend(nodes: &Nodes, node: Entity, above: f32) {
    // SAFETY: The caller vouches for this node.
    let (mut product, factor, children) = unsafe { nodes.get_unchecked(node) }.unwrap();
    product.0 = above * factor.0;
    for &child in children.map_or(&[][..], |children| children) {
        // SAFETY: The caller vouches for the descendants too.
        unsafe { descend(nodes, child, product.0) };
    }
}

impl Linked for Stage<Schedule> {
    fn spawn<T: Universal>(&mut self, value: T, target: Option<Entity>) -> Entity {
        match target {
            Some(target) => self.world.spawn((value, ChildOf(target))).id(),
            None => self.world.spawn(value).id(),
        }
    }

    fn insert<T: Universal>(&mut self, entity: Entity, value: T) {
        self.world.entity_mut(entity).insert(value);
    }

    fn get<T: Universal>(&self, entity: Entity) -> T {
        *self.world.get(entity).unwrap()
    }

    fn update(&mut self) {
        self.kept.run(&mut self.world);
    }
}
