//! Hooks, observers and `Added`. `RemovedComponents` has no values, so a hook stands in for it.

use std::marker::PhantomData;

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::bevy::common::{entry, schedule_of};
use crate::work::components::Position;
use crate::work::relations::reactions::{Bulk, Charge, Reactor, Sparse, Totals};

#[derive(Component)]
#[component(storage = "SparseSet")]
struct SparseCharge(Charge);

trait Stored: Component {
    fn new(charge: Charge) -> Self;
    fn value(&self) -> u64;
}

impl Stored for Charge {
    fn new(charge: Charge) -> Self {
        charge
    }

    fn value(&self) -> u64 {
        self.0.into()
    }
}

impl Stored for SparseCharge {
    fn new(charge: Charge) -> Self {
        Self(charge)
    }

    fn value(&self) -> u64 {
        self.0.value()
    }
}

#[derive(Clone, Copy)]
enum Way {
    Hooks,
    Observers,
    Added,
}

const WAYS: [(&str, Way); 3] =
    [("hooks", Way::Hooks), ("observers", Way::Observers), ("Added and a hook", Way::Added)];

pub fn sparse(size: usize) -> Vec<Contestant> {
    let variants = |(name, way)| {
        let in_set = Sparse::new(charges::<SparseCharge>(way), size);
        [
            entry(name, Sparse::new(charges::<Charge>(way), size)).scripted(),
            entry(format!("{name}, sparse set"), in_set).scripted(),
        ]
    };
    WAYS.into_iter().flat_map(variants).collect()
}

pub fn bulk(size: usize) -> Vec<Contestant> {
    WAYS.map(|(name, way)| entry(name, Bulk::new(charges::<Charge>(way), size)).scripted()).into()
}

struct Charges<T>(Option<Schedule>, PhantomData<T>);

fn charges<T: Stored>(way: Way) -> Stage<Charges<T>> {
    Stage::new(|world| {
        world.init_resource::<Totals>();
        let mut schedule = None;
        match way {
            Way::Hooks => {
                world.register_component_hooks::<T>().on_add(gain::<T>).on_remove(lose::<T>);
            }
            Way::Observers => {
                world.add_observer(observe_gain::<T>);
                world.add_observer(observe_loss::<T>);
            }
            Way::Added => {
                world.register_component_hooks::<T>().on_remove(lose::<T>);
                schedule = Some(schedule_of(add_up::<T>));
            }
        }
        Charges(schedule, PhantomData)
    })
}

fn gain<T: Stored>(mut world: DeferredWorld, context: HookContext) {
    world.resource_mut::<Totals>().gained += world.get::<T>(context.entity).unwrap().value();
}

fn lose<T: Stored>(mut world: DeferredWorld, context: HookContext) {
    world.resource_mut::<Totals>().lost += world.get::<T>(context.entity).unwrap().value();
}

fn observe_gain<T: Stored>(event: On<Add<T>>, charges: Query<&T>, mut totals: ResMut<Totals>) {
    totals.gained += charges.get(event.entity).unwrap().value();
}

fn observe_loss<T: Stored>(event: On<Remove<T>>, charges: Query<&T>, mut totals: ResMut<Totals>) {
    totals.lost += charges.get(event.entity).unwrap().value();
}

fn add_up<T: Stored>(gained: Query<&T, Added<T>>, mut totals: ResMut<Totals>) {
    totals.gained += gained.iter().map(T::value).sum::<u64>();
}

impl<T: Stored> Reactor for Stage<Charges<T>> {
    fn spawn(&mut self, position: Position) -> Entity {
        self.world.spawn(position).id()
    }

    fn give(&mut self, entity: Entity, charge: Charge) {
        self.world.entity_mut(entity).insert(T::new(charge));
    }

    fn take(&mut self, entity: Entity) {
        self.world.entity_mut(entity).remove::<T>();
    }

    fn spawn_charged(&mut self, positions: &[Position], charges: &[Charge]) {
        let bundles = positions.iter().zip(charges).map(|(&at, &charge)| (at, T::new(charge)));
        self.world.spawn_batch(bundles);
    }

    fn despawn_charged(&mut self) {
        self.world.despawn_all::<With<T>>();
    }

    fn react(&mut self) -> Totals {
        if let Some(schedule) = &mut self.kept.0 {
            schedule.run(&mut self.world);
        }
        *self.world.resource()
    }
}
