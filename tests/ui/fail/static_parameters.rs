//! Parameters that ask to be kept for ever.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

#[system(parallel)]
fn keep_row(_health: &'static mut Health) {}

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

fn main() {}
