//! A field of a group that asks to be kept for ever.

use ecs_core::prelude::*;

#[derive(Resource, Clone)]
struct Score(u32);

#[derive(Param)]
struct Hoard<'w> {
    now: Res<'w, Score>,
    for_ever: Res<'static, Score>,
}

fn main() {}
