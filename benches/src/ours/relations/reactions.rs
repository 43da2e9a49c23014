//! Reacting in a system, and in hooks.

use std::marker::PhantomData;

use ecs_core::Error;
use ecs_core::prelude::*;

use crate::contestant::Contestant;
use crate::ours::common::{Game, entry};
use crate::work::components::Position;
use crate::work::relations::Store;
use crate::work::relations::reactions::{Bulk, Charge, Reactor, Sparse, Totals};

#[system]
fn add_up(
    lost: Removed<Charge>,
    gained: Query<&Charge, Added<Charge>>,
    mut totals: ResMut<Totals>,
) {
    totals.lost += lost.iter().map(|loss| u64::from(loss.value.0)).sum::<u64>();
    totals.gained += gained.iter().map(|charge| u64::from(charge.0)).sum::<u64>();
}

#[derive(Component)]
#[component(on_insert = gain, on_discard = lose)]
struct Hooked(Charge);

fn gain(Hooked(charge): &mut Hooked, _: Entity, mut hook: Hook) -> Result<(), Error> {
    hook.resource_mut::<Totals>()?.gained += u64::from(charge.0);
    Ok(())
}

fn lose(Hooked(charge): &mut Hooked, _: Entity, mut hook: Hook) -> Result<(), Error> {
    hook.resource_mut::<Totals>()?.lost += u64::from(charge.0);
    Ok(())
}

impl From<Charge> for Hooked {
    fn from(charge: Charge) -> Self {
        Self(charge)
    }
}

pub fn sparse(size: usize) -> Vec<Contestant> {
    vec![entry("Added and Removed", Sparse::new(with_system(), size)).scripted()]
}

pub fn sparse_with_hooks(size: usize) -> Vec<Contestant> {
    vec![entry("hooks", Sparse::new(with_hooks(), size)).scripted()]
}

pub fn bulk(size: usize) -> Vec<Contestant> {
    vec![
        entry("Added and Removed", Bulk::new(with_system(), size)).scripted(),
        entry("hooks", Bulk::new(with_hooks(), size)).scripted().outside_ratio(),
    ]
}

fn with_system() -> Charges<Charge> {
    Charges::new(Game::new(1).with(AddUpSystem))
}

fn with_hooks() -> Charges<Hooked> {
    Charges::new(Game::new(1))
}

/// `T` is how we store a charge.
struct Charges<T>(Game, PhantomData<T>);

impl<T> Charges<T> {
    fn new(mut game: Game) -> Self {
        game.world.insert_resource(Totals::default());
        Self(game, PhantomData)
    }
}

impl<T: 'static> Store for Charges<T> {
    type Id = Entity;
}

impl<T: Component + From<Charge>> Reactor for Charges<T> {
    fn spawn(&mut self, position: Position) -> Entity {
        self.0.world.spawn(position)
    }

    fn give(&mut self, entity: Entity, charge: Charge) {
        self.0.world.insert(entity, T::from(charge)).unwrap();
    }

    fn take(&mut self, entity: Entity) {
        self.0.world.remove::<T>(entity).unwrap();
    }

    fn spawn_charged(&mut self, positions: &[Position], charges: &[Charge]) {
        let bundles = positions.iter().zip(charges).map(|(&at, &charge)| (at, T::from(charge)));
        self.0.world.spawn_batch(bundles);
    }

    fn despawn_charged(&mut self) {
        self.0.world.select::<With<T>>().despawn().unwrap();
    }

    fn react(&mut self) -> Totals {
        self.0.frame();
        *self.0.world.resource::<Totals>().unwrap()
    }
}
