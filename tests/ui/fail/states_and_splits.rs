//! Mistakes with states, and jobs that cannot be split.

use ecs_core::prelude::*;

#[derive(States, Clone, Debug, PartialEq)]
enum Screen {
    Title,
    Game,
}

#[derive(States, Clone, Debug, PartialEq)]
struct Generic<T>(T);

#[system(on_enter = Screen::Game, on_exit = Screen::Title)]
fn both_ways() {}

#[system(on_enter = Screen::Game, group = FixedStep)]
fn in_a_group() {}

#[system(in_state)]
fn without_a_state() {}

#[derive(Component)]
#[component(enableable)]
struct Searching;

#[derive(Component)]
struct Rank(#[index(ordered)] u32);

#[system(parallel, split)]
fn flips_bits(_searching: EnabledMut<Searching>) {}

#[system(parallel, split, filter = SortedBy<Rank>)]
fn in_order(_entity: Entity) {}

#[system(split)]
fn no_job() {}

struct Chunks;

#[job(chunk, split)]
impl Chunks {
    fn execute(&self, _ranks: &[Rank]) {}
}

fn main() {}
