//! Values that cannot leave their thread.

use ecs_core::prelude::*;

/// Neither `Send` nor `Sync`.
#[derive(Default)]
struct Handle(std::marker::PhantomData<*const u8>);

#[derive(Component)]
struct Texture(Handle);

#[derive(Component)]
#[component(managed)]
struct Window(Handle);

#[system(single)]
fn resize(_window: &mut Window) {}

#[system(once)]
fn present(_windows: Query<Option<&Window>>) {}

#[system(parallel)]
fn cache(_handles: Scratch<*const u8>) {}

struct Upload(*const u8);

#[job]
impl Upload {
    fn execute(&self, _entity: Entity) {}
}

#[system]
fn upload(mut jobs: Jobs<Upload>) {
    jobs.single(Upload(std::ptr::null()));
}

fn main() {}
