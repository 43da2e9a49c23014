//! Only the world writes a link's target, a list of sources or a unique key.

use ecs_core::prelude::*;

#[derive(Component)]
#[component(link)]
struct Targets(Entity);

#[derive(Component)]
struct Name(#[index(unique)] String);

#[system]
fn retarget(_links: Query<&mut Targets>) {}

#[system]
fn reorder(_lists: Query<&mut Sources<Targets>>) {}

#[system]
fn write_far(_far: Query<Via<Targets, &mut Prefab>>) {}

#[system]
fn order_a_cyclic_link(_all: Query<Entity, ParentsFirst<Targets>>) {}

fn rename(world: &mut World, entity: Entity) {
    world.get_mut::<Name>(entity);
}

fn edit_the_target(mut link: Edit<Targets>) {
    *link.0 = Entity::NULL;
}

fn main() {}
