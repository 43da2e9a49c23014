//! References that would outlive the call that they were lent to.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

type Forever = &'static mut Health;

#[system(parallel)]
fn keep_row(_health: Forever) {}

#[system]
fn keep_query(_healths: Query<'static, &Health>) {}

#[system]
fn keep_world(_world: &'static mut World) {}

struct KeepColumn;

#[job(chunk)]
impl KeepColumn {
    fn execute(&self, _healths: &'static [Health]) {}
}

struct KeepJob;

#[job]
impl KeepJob {
    fn execute(&'static self) {}
}

struct KeepSystem;

#[system]
impl KeepSystem {
    fn update(&'static mut self) {}
}

#[aspect]
struct KeepField<'a> {
    alive: Enabled<Alive>,
    prefab: Option<&'a Prefab>,
    health: &'static mut Health,
}

#[derive(Component)]
#[component(enableable)]
struct Alive;

struct KeepItem(Option<&'static Health>);

#[system]
impl KeepItem {
    fn update(&mut self, health: Single<&Health>) {
        self.0 = Some(health.into_inner());
    }
}

fn main() {}
