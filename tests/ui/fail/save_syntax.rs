use ecs_core::prelude::*;

#[derive(Component)]
#[component(save)]
struct Nameless;

#[derive(Component)]
#[component(save = health)]
struct Unquoted;

#[derive(Component)]
#[component(save = "")]
struct Empty;

#[derive(Component)]
#[component(save = "window", managed)]
struct Managed;

#[derive(Component)]
#[component(save = "stat")]
struct Generic<T>(T);

#[derive(Component)]
#[component(version = 2, migrate = convert, after_load = rebuild)]
struct NotSaved;

#[derive(Component, serde::Serialize, serde::Deserialize)]
#[component(save = "both", no_save)]
struct Both;

#[derive(Component, serde::Serialize, serde::Deserialize)]
#[component(save = "zero", version = 0)]
struct VersionZero;

#[derive(Component, serde::Serialize, serde::Deserialize)]
#[component(save = "first", migrate = convert)]
struct NothingOlder;

fn convert(_: ecs_core::OldValue) -> Result<NothingOlder, ecs_core::Error> {
    Ok(NothingOlder)
}

fn main() {}
