//! Public jobs, systems, bundles and aspects can hide private components.

#![deny(missing_docs, unreachable_pub, unnameable_types)]

use ecs_core::prelude::*;

#[derive(Component)]
struct Secret(u32);

#[derive(Component)]
struct Hidden;

/// A bundle of private components.
#[derive(Bundle)]
pub struct Secrets(Secret, Hidden);

/// An aspect of a private component.
#[aspect]
pub struct Keeper<'a> {
    secret: &'a mut Secret,
    /// Who keeps it.
    pub entity: Entity,
}

/// A job over private components.
pub struct Double;

#[job(filter = With<Hidden>)]
impl Double {
    fn execute(&self, secret: &mut Secret) {
        secret.0 *= 2;
    }
}

/// A system over private components.
pub struct Increment;

#[system(require = Hidden)]
impl Increment {
    fn update(&mut self, mut secrets: Query<&mut Secret>) {
        secrets.iter_mut().for_each(|secret| secret.0 += 1);
    }
}

/// A function over the aspect.
#[system(parallel, filter = With<Hidden>)]
pub fn add_ten(keeper: Keeper) {
    keeper.secret.0 += 10;
}

#[test]
fn public_items_reach_private_components() {
    let mut world = World::new();
    let entity = world.spawn(Secrets(Secret(1), Hidden));
    world.jobs::<Double>().parallel(Double);
    world.run_system(Increment).unwrap();
    world.run_system(AddTenSystem).unwrap();
    let keepers = world.query::<Keeper, ()>();
    let seen: Vec<_> = keepers.iter().map(|keeper| (keeper.entity, keeper.secret.0)).collect();
    assert_eq!(seen, [(entity, 13)]);
}
