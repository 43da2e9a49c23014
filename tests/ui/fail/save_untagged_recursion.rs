use ecs_core::prelude::*;

#[derive(Component, serde::Serialize, serde::Deserialize)]
#[component(save = "formula")]
#[serde(untagged)]
enum Formula {
    Constant(u32),
    Negated(Box<Self>),
    Sum(Vec<Formula>),
}

fn main() {}
