//! The game in a window: the player's controls for the blue colony, and the pause menu.

use std::cell::RefCell;
use std::rc::Rc;

use colony::army::InSquad;
use colony::halls::{Hall, Order};
use colony::player::{Click, Screen, Selected};
use colony::{Colony, Health, Team, level};
use ecs_core::prelude::*;
use ecs_transforms::glam::Vec3Swizzles;
use ecs_transforms::prelude::*;
use samples::cli::Outcome;
use samples::live::Game;
use samples::remote::Remote;
use samples::window::Viewer;
use samples::window::kiss3d::egui::{self, Align2, Button, Color32, Key, ProgressBar, Slider, Ui};

const SAVE: &str = "colony.save";

/// What a click on the ground does.
#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Select,
    March,
    Build,
}

struct Controls {
    tool: Tool,
    speed: f32,
    /// What has come of the last save or load.
    notice: String,
    wants_to_quit: bool,
}

pub fn run(
    schedule: &mut Schedule,
    world: &mut World,
    end: u64,
    remote: Option<Remote>,
) -> Outcome {
    let controls =
        Controls { tool: Tool::Select, speed: 1.0, notice: String::new(), wants_to_quit: false };
    let [controls, for_ui, for_clicks] = std::array::repeat(Rc::new(RefCell::new(controls)));
    let mut viewer = Viewer::open()?;
    viewer.use_meshes(level::FILE, None);
    viewer.show_as_game(Vec3::new(-12.0, 46.0, 62.0), Vec3::new(-1.0, -6.0, 5.0));
    viewer.set_remote(remote);
    viewer.set_controls(move |ui, game| for_ui.borrow_mut().show(ui, game));
    viewer.set_on_click(move |game, point| for_clicks.borrow_mut().click(game, point.xz()));
    viewer.run(schedule, world, None, |viewer, game| {
        viewer.follow_clock(controls.borrow().speed);
        if controls.borrow().wants_to_quit || game.schedule.time_of::<FixedStep>().tick() >= end {
            viewer.close();
        }
        Ok(())
    })?;
    Ok(())
}

fn selected_squad(world: &mut World) -> Option<Entity> {
    let soldiers = world.query::<(&InSquad, &Team), With<Selected>>();
    soldiers.iter().find(|(_, team)| **team == Team::Blue).map(|(rank, _)| rank.squad)
}

impl Controls {
    /// Orders go through the timeline, so that they are played again after a seek.
    fn click(&mut self, game: &mut Game, point: Vec2) {
        match (std::mem::replace(&mut self.tool, Tool::Select), selected_squad(game.world)) {
            (Tool::March, Some(squad)) => game.timeline.send(Order::March { squad, to: point }),
            (Tool::Build, _) => game.timeline.send(Order::Build { team: Team::Blue, at: point }),
            _ => game.world.send(Click(point)),
        }
    }

    fn show(&mut self, ui: &mut Ui, game: &mut Game) {
        let halls = game.world.query::<(&Hall, &Health, &Team), ()>();
        let halls =
            Vec::from_iter(halls.iter().map(|(hall, health, team)| (*hall, *health, *team)));
        let of = |wanted| halls.iter().find(|(.., team)| *team == wanted);
        let (Some(ours), Some(theirs), Ok(&colony)) =
            (of(Team::Blue), of(Team::Red), game.world.resource::<Colony>())
        else {
            return;
        };
        let pressed = |ui: &Ui, key| {
            !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(key))
        };
        show_colony(ui, ours);
        ui.vertical(|ui| {
            ui.horizontal(|ui| {
                let tools = [
                    (
                        Tool::March,
                        "March (M)",
                        Key::M,
                        selected_squad(game.world).is_some(),
                        "Click on a blue soldier first".to_owned(),
                    ),
                    (
                        Tool::Build,
                        "Build (B)",
                        Key::B,
                        ours.0.wood >= colony.store_cost(),
                        format!("A store takes {} wood", colony.store_cost()),
                    ),
                ];
                for (tool, label, key, is_possible, hint) in tools {
                    let button =
                        ui.add_enabled(is_possible, Button::new(label).selected(self.tool == tool));
                    if button.on_disabled_hover_text(hint).clicked()
                        || is_possible && pressed(ui, key)
                    {
                        self.tool = tool;
                    }
                }
                if ui.button("Menu (P)").clicked() || pressed(ui, Key::P) {
                    let is_paused = game.world.state() == Some(&Screen::Paused);
                    game.world.set_state(if is_paused { Screen::Playing } else { Screen::Paused });
                }
            });
            let mut percent = ours.0.draft.unwrap_or(20);
            if ui.add(Slider::new(&mut percent, 0..=60).suffix("%").text("under arms")).changed() {
                game.timeline.send(Order::Draft { team: Team::Blue, percent });
            }
            ui.add(
                Slider::new(&mut self.speed, 0.1..=8.0)
                    .logarithmic(true)
                    .max_decimals(1)
                    .text("speed"),
            );
        });
        show_colony(ui, theirs);
        if game.world.state() == Some(&Screen::Paused) {
            let menu = egui::Window::new("Paused")
                .anchor(Align2::CENTER_CENTER, [0.0; 2])
                .default_width(160.0);
            menu.collapsible(false)
                .resizable(false)
                .show(ui.ctx(), |ui| ui.vertical_centered_justified(|ui| self.show_menu(ui, game)));
        }
    }

    fn show_menu(&mut self, ui: &mut Ui, Game { schedule, world, .. }: &mut Game) {
        if ui.button("Play on").clicked() {
            world.set_state(Screen::Playing);
        }
        if ui.button("Save").clicked() {
            let saved = schedule.save(world).and_then(|save| save.write_file(SAVE));
            self.notice =
                saved.map_or_else(|error| error.to_string(), |()| format!("Saved as {SAVE}"));
        }
        if ui.button("Load").clicked() {
            let loaded = schedule.resume_file(world, SAVE);
            self.notice =
                loaded.map_or_else(|error| error.to_string(), |_| format!("Loaded {SAVE}"));
        }
        self.wants_to_quit |= ui.button("Quit").clicked();
        ui.weak(&self.notice);
    }
}

fn show_colony(ui: &mut Ui, (hall, health, team): &(Hall, Health, Team)) {
    let [red, green, blue] = (170.0 * team.color()).to_array().map(|part| part as u8);
    ui.vertical(|ui| {
        ui.set_width(190.0);
        let standing = health.now.max(0) as f32 / health.most.max(1) as f32;
        let title = format!("{team:?} hall, {} rounds won", hall.rounds_won);
        ui.add(
            ProgressBar::new(standing)
                .corner_radius(2)
                .fill(Color32::from_rgb(red, green, blue))
                .text(title),
        );
        ui.label(format!("{} workers, {} soldiers", hall.workers, hall.soldiers));
        ui.label(format!("{} food, {} wood", hall.food, hall.wood));
    });
}
