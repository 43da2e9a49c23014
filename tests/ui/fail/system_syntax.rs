//! Mistakes that `#[system]`, `#[system_group]` and `#[playback_point]` report.

use ecs_core::prelude::*;

#[system(paralel)]
fn misspelled(_entity: Entity) {}

#[system(parallel, single)]
fn two_modes() {}

#[system(group)]
fn no_value() {}

#[system(after = no_value)]
fn names_a_function() {}

#[system(filter = With<Prefab>)]
fn filter_without_a_job() {}

#[system]
async fn asynchronous() {}

#[system]
unsafe fn not_safe() {}

#[system]
fn anonymous_type(_value: impl Copy) {}

#[system]
struct OnAStruct;

struct OnAMethod;

impl OnAMethod {
    #[system]
    fn update(&mut self) {}
}

struct NoUpdate;

#[system]
impl NoUpdate {}

struct ParallelBlock;

#[system(parallel)]
impl ParallelBlock {
    fn update(&mut self, _entity: Entity) {}
}

struct Borrows<'a>(&'a str);

#[system]
impl<'a> Borrows<'a> {
    fn update(&mut self) {}
}

#[system_group]
struct GroupWithFields(u8);

#[system_group(fixed_step = 0.1, variable_rate = 0.1)]
struct TwoPaces;

#[playback_point(require = Prefab)]
struct PointWithRequirement;

fn main() {}
