//! Managed components: entities that drive objects of a host, such as a renderer or a UI toolkit.
//!
//! Such objects are rarely `Send`. A managed component may hold them all the same, and in return
//! only systems on the main thread can reach it.

use std::cell::Cell;
use std::process::ExitCode;
use std::rc::Rc;

use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// An object of the host. Clones are handles to the same object.
#[derive(Clone, Debug, Default)]
pub struct HostObject {
    /// How the host shows it.
    pub rotation: Rc<Cell<Quat>>,
}

/// What the host offers. Clones are handles to the same host.
#[derive(Component, Clone, Debug)]
#[component(managed)]
pub struct Directory {
    /// The checkbox that starts and stops the rotation.
    pub toggle: Rc<Cell<bool>>,
    /// What new objects are copies of.
    pub template: HostObject,
    /// How many there have been.
    pub made: Rc<Cell<usize>>,
}

impl Directory {
    fn make_object(&self) -> HostObject {
        self.made.set(self.made.get() + 1);
        HostObject { rotation: Rc::new(Cell::new(self.template.rotation.get())) }
    }
}

/// Ties an entity to its object.
#[derive(Component, Debug)]
#[component(managed)]
pub struct Link(pub HostObject);

/// Hands the host's directory to the world, once.
pub struct PublishDirectory(pub Option<Directory>);

#[system]
impl PublishDirectory {
    fn update(&mut self, world: &mut World, state: SystemState) -> Result<(), String> {
        state.set_enabled(false);
        world.spawn(self.0.take().ok_or("the host has no directory")?);
        Ok(())
    }
}

#[system(group = Initialization, require = Directory)]
fn link_rotators(world: &mut World) -> Result<(), ecs_core::Error> {
    let directory = world.single::<Directory>()?.clone();
    let unlinked: Vec<_> =
        world.query::<Entity, (With<RotationSpeed>, Without<Link>)>().iter().collect();
    unlinked.into_iter().try_for_each(|entity| world.insert(entity, Link(directory.make_object())))
}

#[system(after = PublishDirectory)]
fn rotate(
    time: Time,
    directory: Single<&Directory>,
    rotators: Query<(&mut LocalTransform, &RotationSpeed, &Link)>,
) {
    if !directory.toggle.get() {
        return;
    }
    for (transform, speed, Link(object)) in rotators {
        *transform = transform.rotate_y(speed.radians_per_second * time.delta());
        object.rotation.set(transform.rotation);
    }
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    let mut scene = Tree::new();
    scene.add(Node::new("Rotator").with(RotationSpeedAuthoring { degrees_per_second: 360.0 }));
    cubes::load(&scene, &mut world)?;

    let toggle = Rc::new(Cell::new(true));
    let host = Directory { toggle, template: HostObject::default(), made: Rc::default() };
    let mut schedule = Schedule::new();
    schedule.add_all((PublishDirectory(Some(host.clone())), LinkRotatorsSystem, RotateSystem));
    schedule.add_all(TransformSystems);
    Ok(App::new(world, schedule, move |world| {
        let mut lines = vec![format!("host objects made: {}", host.made.get())];
        for (name, Link(object)) in world.query::<(&NodeName, &Link), ()>() {
            let heading = cubes::heading(object.rotation.get());
            lines.push(format!("the object of {name} has turned by {heading} degrees"));
        }
        Ok(lines.join("\n"))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
