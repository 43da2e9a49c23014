//! Shows a world in a window, with an inspector, while its schedule runs.
//!
//! Its frames run through a timeline, which records them. Unless you edit the game or use a sample's
//! own controls, a run ends with the same checksum as one without a window.

mod camera;
mod guides;
mod keys;
mod meshes;
mod models;
mod pace;
mod panics;

use std::path::Path;

use ecs_core::{Schedule, World};
use ecs_inspector::Inspector;
use ecs_transforms::prelude::{LocalToWorld, Vec3};
pub use kiss3d;
use kiss3d::egui::{self, Align2, Rect, Ui};
use kiss3d::prelude::{Color, Light, SceneNode3d, Window};

use self::camera::Camera;
use self::keys::Keys;
use self::models::Models;
use self::pace::Pace;
use crate::cli::{self, Outcome};
use crate::cubes;
use crate::frames::Timing;
use crate::live::Game;
use crate::remote::Remote;
use crate::rotation::RotationSpeed;

/// An open window.
pub struct Viewer {
    root: SceneNode3d,
    models: Models,
    camera: Camera,
    keys: Keys,
    inspector: Inspector,
    inspecting: bool,
    has_grid: bool,
    pace: Pace,
    controls: Option<Box<dyn FnMut(&mut Ui, &mut Game)>>,
    on_click: Option<Box<dyn FnMut(&mut Game, Vec3)>>,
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
        window.rebind_close_key(None);
        window.egui_context().set_theme(egui::Theme::Dark);
        let mut root = SceneNode3d::empty();
        root.add_light(Light::directional([-0.3, -1.0, -0.6].into()));
        let mut inspector = Inspector::new();
        inspector.types_mut().register::<cubes::Color>().register::<RotationSpeed>();
        Ok(Self {
            models: Models::cubes(&mut root),
            root,
            camera: Camera::new(),
            keys: Keys::default(),
            inspector,
            inspecting: true,
            controls: None,
            on_click: None,
            has_grid: true,
            pace: Pace::new(),
            remote: None,
            window,
        })
    }

    /// The renderer's scene, to add nodes of your own to.
    pub fn root(&mut self) -> &mut SceneNode3d {
        &mut self.root
    }

    /// The inspector, to give it more types.
    pub fn inspector(&mut self) -> &mut Inspector {
        &mut self.inspector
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
    pub fn set_controls(&mut self, controls: impl FnMut(&mut Ui, &mut Game) + 'static) {
        self.controls = Some(Box::new(controls));
    }

    /// Calls `on_click` with each point of the plane y = 0 that is clicked.
    pub fn set_on_click(&mut self, on_click: impl FnMut(&mut Game, Vec3) + 'static) {
        self.on_click = Some(Box::new(on_click));
    }

    /// For a game with a ground of its own: hides the grid and the inspector, and looks from `eye` at `target`.
    pub fn show_as_game(&mut self, eye: Vec3, target: Vec3) {
        (self.has_grid, self.inspecting) = (false, false);
        self.camera.stand(eye, target);
    }

    /// Gives each picture a frame that lasts as long as the picture, times `speed`.
    pub fn follow_clock(&mut self, speed: f32) {
        self.pace.speed = Some(speed);
    }

    /// Ends the run.
    pub fn close(&mut self) {
        self.keys.wants_to_quit = true;
    }

    /// Has the server answer before each picture, also while the game is paused.
    pub fn set_remote(&mut self, remote: Option<Remote>) {
        self.remote = remote;
    }

    /// Updates and draws the world until the window is closed, or `limit` frames have run. It calls
    /// `between` before each picture, also in a pause, and the inspector shows its errors.
    ///
    /// A frame that fails pauses the game, and the inspector shows why. With a server the game goes on.
    ///
    /// # Errors
    ///
    /// That of a new frame, if there is a `limit`: nobody may be there to go on.
    pub fn run(
        mut self,
        schedule: &mut Schedule,
        world: &mut World,
        limit: Option<u32>,
        mut between: impl FnMut(&mut Self, &mut Game) -> Outcome,
    ) -> Outcome<Timing> {
        let mut game = Game::new(schedule, world);
        game.record();
        while !game.has_run(limit) && !self.keys.wants_to_quit {
            let is_live = !game.timeline.is_in_past();
            if !game.timeline.is_within_frame() {
                game.schedule.set_timing(self.inspecting);
            }
            match self.pace.next_frame().map_or(Ok(()), |delta| game.update(delta)) {
                Err(error) if is_live && let Some(remote) = &mut self.remote => {
                    self.inspector.report(&error);
                    remote.note_frame(Err(error));
                }
                Err(error) if is_live && limit.is_some() => return Err(error.into()),
                Err(error) => {
                    game.timeline.pause();
                    self.inspecting = true;
                    self.inspector.report(error);
                }
                Ok(()) => {}
            }
            self.remote.iter_mut().for_each(|remote| remote.serve(&mut game));
            if let Err(error) = between(&mut self, &mut game) {
                self.inspector.report(error);
            }
            self.draw_scene(game.world);
            self.draw_interface(&mut game);
            let frame = self.window.render_3d(&mut self.root, &mut self.camera.orbit);
            if !pollster::block_on(frame) {
                break;
            }
        }
        keys::finish_frame(&mut game.timeline, game.schedule, game.world)?;
        Ok(game.timing())
    }

    fn draw_scene(&mut self, world: &mut World) {
        let bounds = self.models.place(world);
        self.camera.follow(bounds, &self.window);
        if self.has_grid {
            guides::grid(&mut self.window, self.camera.bounds());
        }
        let selected = self.inspector.selected().filter(|_| self.inspecting);
        if let Some(matrix) = selected.and_then(|entity| world.get::<LocalToWorld>(entity)) {
            guides::axes(&mut self.window, matrix);
        }
    }

    fn draw_interface(&mut self, game: &mut Game) {
        let Self { window, keys, camera, inspector, inspecting, controls, .. } = self;
        let mut click = None;
        window.draw_ui(|context| {
            let view = match *inspecting {
                true => inspector.show(context, &mut game.timeline, game.schedule, game.world),
                false => context.content_rect(),
            };
            bar(context, "toolbar", view, Align2::CENTER_TOP, |ui| {
                if ui.button("Fit").on_hover_text("Bring everything into view").clicked() {
                    camera.fit();
                }
                ui.checkbox(inspecting, "Inspector");
            });
            if let Some(controls) = controls {
                bar(context, "controls", view, Align2::CENTER_BOTTOM, |ui| controls(ui, game));
            }
            keys.handle(context, &mut game.timeline, game.schedule, game.world)
                .unwrap_or_else(|error| inspector.report(error));
            click = click_in_scene(context);
        });
        let point = click.and_then(|pixel| camera.ground_point(pixel, window));
        if let (Some(point), Some(on_click)) = (point, &mut self.on_click) {
            on_click(game, point);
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

/// A row of widgets at an edge of the `view`.
fn bar(context: &egui::Context, id: &str, view: Rect, edge: Align2, widgets: impl FnOnce(&mut Ui)) {
    egui::Area::new(egui::Id::new(id))
        .pivot(edge)
        .fixed_pos(edge.pos_in_rect(&view.shrink(8.0)))
        .show(context, |ui| {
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
