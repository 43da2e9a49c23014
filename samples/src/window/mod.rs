//! Shows a world in a window, with an inspector, while its schedule runs.
//!
//! The window only reads the world. Unless you switch a system off or use a sample's own controls,
//! a run ends with the same checksum as one without a window.

mod camera;
mod guides;
mod inspector;
mod meshes;
mod models;
mod panics;
mod playback;

use std::path::Path;
use std::time::Instant;

use ecs_core::{Schedule, World};
use ecs_transforms::prelude::{LocalToWorld, Vec3};
pub use kiss3d;
use kiss3d::egui::{self, Align2, Ui};
use kiss3d::prelude::{Color, Key, Light, SceneNode3d, Window};

use self::camera::Camera;
use self::inspector::Inspector;
use self::models::Models;
use self::playback::Playback;
use crate::cli::{self, Outcome};
use crate::frames::{Stopwatch, Timing};
use crate::remote::Remote;

/// An open window.
pub struct Viewer {
    root: SceneNode3d,
    models: Models,
    camera: Camera,
    playback: Playback,
    inspector: Inspector,
    inspecting: bool,
    controls: Option<Box<dyn FnMut(&mut Ui)>>,
    on_click: Option<Box<dyn FnMut(&mut Schedule, Vec3)>>,
    remote: Option<Remote>,
    /// Last, since the nodes must be dropped while its graphics device is there.
    window: Window,
}

impl Viewer {
    /// Opens a window that is named after the program.
    ///
    /// # Errors
    ///
    /// If there is no display, or nothing to draw with.
    pub fn open() -> Outcome<Self> {
        let mut window = open_window().map_err(|cause| {
            format!("cannot open a window: {cause}\npass --headless to run without one")
        })?;
        window.set_background_color(Color::new(0.03, 0.035, 0.05, 1.0));
        window.set_shadows_enabled(false);
        window.set_ambient(0.3);
        window.rebind_close_key(Some(Key::Escape));
        window.egui_context().set_theme(egui::Theme::Dark);
        let mut root = SceneNode3d::empty();
        root.add_light(Light::directional([-0.3, -1.0, -0.6].into()));
        Ok(Self {
            models: Models::cubes(&mut root),
            root,
            camera: Camera::new(),
            playback: Playback::new(),
            inspector: Inspector::default(),
            inspecting: true,
            controls: None,
            on_click: None,
            remote: None,
            window,
        })
    }

    /// The renderer's scene, to add nodes of your own to.
    pub fn root(&mut self) -> &mut SceneNode3d {
        &mut self.root
    }

    /// Draws the meshes of a glTF file in place of cubes. `folder` holds the files that it names.
    ///
    /// If they cannot be read, it prints a warning and keeps the cubes.
    pub fn use_meshes(&mut self, file: &[u8], folder: Option<&Path>) {
        match meshes::read(file, folder) {
            Ok(meshes) => self.models.replace(meshes, &mut self.root),
            Err(cause) => {
                cli::report("warning", &format!("drawing cubes in place of the meshes: {cause}"));
            }
        }
    }

    /// Shows a sample's own widgets below the scene.
    pub fn set_controls(&mut self, controls: impl FnMut(&mut Ui) + 'static) {
        self.controls = Some(Box::new(controls));
    }

    /// Calls `on_click` with each point of the plane y = 0 that is clicked.
    pub fn set_on_click(&mut self, on_click: impl FnMut(&mut Schedule, Vec3) + 'static) {
        self.on_click = Some(Box::new(on_click));
    }

    /// Has the server answer before each picture, also while the game is paused.
    pub fn set_remote(&mut self, remote: Option<Remote>) {
        self.remote = remote;
    }

    /// Updates and draws the world until the window is closed, or `limit` frames have run.
    pub fn run(
        mut self,
        schedule: &mut Schedule,
        world: &mut World,
        limit: Option<u32>,
    ) -> Outcome<Timing> {
        let mut stopwatch = Stopwatch::default();
        while limit != Some(stopwatch.timing().frames) {
            if self.playback.take_frame(Instant::now()) {
                schedule.set_timing(self.inspecting);
                let frame = stopwatch.update(schedule, world);
                match &mut self.remote {
                    Some(remote) => remote.note_frame(frame),
                    None => frame?,
                }
            }
            if let Some(remote) = &mut self.remote {
                remote.serve(world);
            }
            self.draw_scene(world);
            self.draw_interface(schedule, world);
            let frame = self.window.render_3d(&mut self.root, &mut self.camera.orbit);
            if !pollster::block_on(frame) {
                break;
            }
        }
        Ok(stopwatch.timing())
    }

    fn draw_scene(&mut self, world: &mut World) {
        let bounds = self.models.place(world);
        self.camera.follow(bounds, &self.window);
        guides::grid(&mut self.window, self.camera.bounds());
        let selected = self.inspector.selected().filter(|_| self.inspecting);
        if let Some(matrix) = selected.and_then(|entity| world.get::<LocalToWorld>(entity)) {
            guides::axes(&mut self.window, matrix);
        }
    }

    fn draw_interface(&mut self, schedule: &mut Schedule, world: &World) {
        let Self { window, playback, camera, inspector, inspecting, controls, .. } = self;
        let mut click = None;
        window.draw_ui(|context| {
            bar(context, "toolbar", Align2::CENTER_TOP, |ui| {
                playback.show(ui);
                if ui.button("Fit").on_hover_text("Bring everything into view").clicked() {
                    camera.fit();
                }
                ui.checkbox(inspecting, "Inspector");
                ui.monospace(format!("frame {:<6}", world.time().tick()));
            });
            if let Some(controls) = controls {
                bar(context, "controls", Align2::CENTER_BOTTOM, controls);
            }
            if *inspecting {
                inspector.show(context, schedule, world);
            }
            click = click_in_scene(context);
        });
        let point = click.and_then(|pixel| camera.ground_point(pixel, window));
        if let (Some(point), Some(on_click)) = (point, &mut self.on_click) {
            on_click(schedule, point);
        }
    }
}

fn open_window() -> Result<Window, String> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let displays = ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"];
    if cfg!(all(unix, not(target_os = "macos"))) && !displays.into_iter().any(is_set) {
        return Err("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)".to_owned());
    }
    let program = std::env::current_exe().unwrap_or_default();
    let title = program.file_stem().unwrap_or_default().to_string_lossy();
    panics::to_error(|| pollster::block_on(Window::new_with_size(&title, 1280, 760)))
}

/// A row of widgets at an edge of the window.
fn bar(context: &egui::Context, id: &str, edge: Align2, widgets: impl FnOnce(&mut Ui)) {
    egui::Area::new(egui::Id::new(id)).anchor(edge, -8.0 * edge.to_sign()).show(context, |ui| {
        egui::Frame::popup(ui.style()).show(ui, |ui| ui.horizontal(widgets));
    });
}

/// The pixel that was clicked, unless a widget is in front of it. A drag is no click.
fn click_in_scene(context: &egui::Context) -> Option<[f32; 2]> {
    let at = context
        .input(|input| input.pointer.interact_pos().filter(|_| input.pointer.primary_clicked()))?;
    let covered = context.layer_id_at(at).is_some_and(|top| top.order != egui::Order::Background);
    (!covered).then(|| (at * context.pixels_per_point()).into())
}
