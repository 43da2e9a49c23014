//! Joins, orders and indexes that cannot stand beside the rest.

use ecs_core::prelude::*;

#[derive(Component)]
#[component(link, acyclic)]
struct Inside(Entity);

#[derive(Component)]
struct Heat(#[index(ordered)] u32);

#[derive(Component)]
#[component(requires(Inside = Inside(Entity::NULL)))]
struct RequiresALink;

#[system(parallel)]
fn join_beside_a_writer(_own: &mut Heat, _far: Via<Inside, &Heat>) {}

#[system(parallel, filter = ChildrenFirst<Inside>)]
fn join_against_the_order(_own: &mut Heat, _far: Via<Inside, &Heat>) {}

#[system(parallel)]
fn index_beside_a_writer(_own: &mut Heat, _all: Index<Heat>) {}

#[system]
fn change_in_a_join(_all: Query<Via<Inside, &Heat, Changed<Heat>>>) {}

#[system]
fn change_in_a_reader(_gone: Exited<Changed<Heat>>) {}

#[system]
fn two_orders(_all: Query<Entity, (SortedBy<Heat>, ParentsFirst<Inside>)>) {}

#[derive(Component)]
#[component(managed)]
struct Window(std::rc::Rc<u8>);

#[system(once)]
fn managed_losses_in_a_job(_gone: Removed<Window>) {}

struct Slices;

#[job(chunk, filter = SortedBy<Heat>)]
impl Slices {
    fn execute(&self, _heats: &[Heat]) {}
}

fn main() {}
