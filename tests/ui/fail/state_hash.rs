use ecs_core::prelude::*;

struct Gear(f32);

#[derive(StateHash)]
struct Gearbox {
    gears: Vec<Gear>,
    #[state_hash(skip, with = std::hash::Hash::hash)]
    both: u8,
    #[state_hash(ignore)]
    unknown: u8,
}

#[derive(StateHash)]
union Bits {
    whole: u32,
}

fn main() {}
