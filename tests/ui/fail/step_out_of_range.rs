use ecs_core::prelude::*;

#[system_group(fixed_step = 0.00001)]
struct Taxes;

#[system_group(variable_rate = 1.0 - 1.0)]
struct Thinking;

fn main() {}
