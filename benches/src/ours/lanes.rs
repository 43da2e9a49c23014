//! Loops over components that are stored in lanes. The bodies are those of the loops over rows.

use ecs_core::prelude::*;
use ecs_core::{AnyComponent, System};
use ecs_transforms::LocalTransform;

use super::common::{Game, entry};
use crate::contestant::Contestant;
use crate::work::components::{Local, RotationSpeed};
use crate::work::kernels::{Kernel, Rotate};
use crate::work::movers::{Drift, Mover, Steer};

#[derive(Component, Clone, Copy)]
#[component(lanes)]
struct LaneMover(Mover);

#[derive(Component, Clone, Copy)]
#[component(lanes)]
struct LaneLocal(LocalTransform);

#[system(parallel)]
fn steer_lanes(mover: &mut LaneMover) {
    mover.0.steer();
}

#[system(parallel)]
fn drift_lanes(mover: &mut LaneMover) {
    mover.0.drift();
}

#[system(parallel)]
fn rotate_lanes(local: &mut LaneLocal, speed: &RotationSpeed, time: Time) {
    local.0 = local.0.rotate_y(speed.0 * time.delta());
}

pub fn steer(size: usize) -> Contestant {
    job::<Steer, _>(SteerLanesSystem, size, LaneMover, |it| it.0)
}

pub fn drift(size: usize) -> Contestant {
    job::<Drift, _>(DriftLanesSystem, size, LaneMover, |it| it.0)
}

pub fn rotate(size: usize) -> Contestant {
    job::<Rotate, _>(RotateLanesSystem, size, |it| LaneLocal(it.0), |it| Local(it.0))
}

/// `T` is how we store the kernel's target.
fn job<K: Kernel, T: AnyComponent>(
    system: impl System,
    size: usize,
    wrap: fn(K::Target) -> T,
    unwrap: fn(&T) -> K::Target,
) -> Contestant {
    let mut game = Game::new(1).with(system);
    game.world.spawn_batch((0..size).map(K::entity).map(|(target, source)| (wrap(target), source)));
    entry("job, stored in lanes", game).run(Game::frame).checksum(move |game| {
        game.world.query::<&T, ()>().iter().map(|value| K::checksum(&unwrap(&value))).sum()
    })
}
