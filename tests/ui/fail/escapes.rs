//! References that would outlive their call, spelled so that only the borrow checker sees it.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

type Forever = &'static mut Health;

#[system(parallel)]
fn keep_row(_health: Forever) {}

struct KeepJob;

#[job]
impl KeepJob {
    fn execute<'a: 'static>(&'a self) {}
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
