use ecs_core::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(lanes)]
struct Grid([f32; 65]);

fn main() {}
