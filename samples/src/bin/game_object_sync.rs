//! Managed components: entities that drive objects of a host, such as a renderer or a UI toolkit.
//!
//! Such objects are rarely `Send`. A managed component may hold them all the same, and in return
//! only systems on the main thread can reach it.

use std::cell::Cell;
use std::process::ExitCode;
use std::rc::Rc;

use ecs_baking::prelude::*;
use ecs_baking::{Node, Tree};
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// An object of the host: in a window a node of the renderer, and otherwise a bare rotation.
pub trait HostObject {
    /// How the host shows it.
    fn orientation(&self) -> Quat;
    /// Changes how the host shows it.
    fn set_orientation(&mut self, rotation: Quat);
}

impl HostObject for Quat {
    fn orientation(&self) -> Quat {
        *self
    }

    fn set_orientation(&mut self, rotation: Quat) {
        *self = rotation;
    }
}

/// What the host offers. Clones are handles to the same host.
#[derive(Component, Clone)]
#[component(managed)]
pub struct Directory {
    /// The checkbox that starts and stops the rotation.
    pub toggle: Rc<Cell<bool>>,
    /// Makes a new object.
    #[entities(skip)]
    pub template: Rc<dyn Fn() -> Box<dyn HostObject>>,
    /// How many there have been.
    pub made: Rc<Cell<usize>>,
}

impl Directory {
    fn make_object(&self) -> Box<dyn HostObject> {
        self.made.set(self.made.get() + 1);
        (self.template)()
    }
}

/// Ties an entity to its object.
#[derive(Component)]
#[component(managed)]
pub struct Link(#[entities(skip)] pub Box<dyn HostObject>);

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
    rotators: Query<(&mut LocalTransform, &RotationSpeed, &mut Link)>,
) {
    if !directory.toggle.get() {
        return;
    }
    for (transform, speed, Link(object)) in rotators {
        *transform = transform.rotate_y(speed.radians_per_second * time.delta());
        object.set_orientation(transform.rotation);
    }
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    let mut scene = Tree::new();
    scene.add(Node::new("Rotator").with(RotationSpeedAuthoring { degrees_per_second: 360.0 }));
    cubes::load(&scene, &mut world)?;

    let toggle = Rc::new(Cell::new(true));
    let host =
        Directory { toggle, template: Rc::new(|| Box::new(Quat::IDENTITY)), made: Rc::default() };
    let mut schedule = Schedule::new();
    schedule.add_all((PublishDirectory(Some(host.clone())), LinkRotatorsSystem, RotateSystem));
    schedule.add_all(TransformSystems);
    Ok(App::new(world, schedule, move |world| {
        let mut lines = vec![format!("host objects made: {}", host.made.get())];
        for (name, Link(object)) in world.query::<(&NodeName, &Link), ()>() {
            let heading = cubes::heading(object.orientation());
            lines.push(format!("the object of {name} has turned by {heading} degrees"));
        }
        Ok(lines.join("\n"))
    }))
}

#[cfg(not(feature = "window"))]
fn main() -> ExitCode {
    app::run(build)
}

#[cfg(feature = "window")]
fn main() -> ExitCode {
    app::run(|world, args| Ok(build(world, args)?.in_window(window::become_host)))
}

#[cfg(feature = "window")]
mod window {
    use samples::window::Viewer;
    use samples::window::kiss3d::prelude::{self as kiss, SceneNode3d};

    use super::*;

    impl HostObject for SceneNode3d {
        fn orientation(&self) -> Quat {
            Quat::from_array(self.rotation().to_array())
        }

        fn set_orientation(&mut self, rotation: Quat) {
            self.set_rotation(kiss::Quat::from_array(rotation.to_array()));
        }
    }

    /// Makes the objects nodes of the renderer, and the toggle a checkbox.
    pub fn become_host(app: &mut App, viewer: &mut Viewer) {
        let publisher = app.schedule.get_mut::<PublishDirectory>().expect("`build` adds it");
        let directory = publisher.0.as_mut().expect("no frame has run");

        let root = viewer.root().clone();
        directory.template =
            Rc::new(move || Box::new(root.clone().add_cube(1.0, 1.0, 1.0).set_color(kiss::CORAL)));

        let toggle = directory.toggle.clone();
        viewer.set_controls(move |ui, _| {
            let mut is_on = toggle.get();
            ui.checkbox(&mut is_on, "Rotate");
            toggle.set(is_on);
        });
    }
}
