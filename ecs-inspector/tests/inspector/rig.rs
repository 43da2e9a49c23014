//! A game with an inspector, and the user's hands.

use ecs_core::prelude::*;
use ecs_core::{RecordOptions, Timeline};
use ecs_inspector::Inspector;
use egui::accesskit::Role;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};

use crate::game;

pub struct App {
    pub world: World,
    pub schedule: Schedule,
    pub timeline: Timeline,
    pub inspector: Inspector,
}

/// Pictures are drawn with each gesture. Frames run only in [`play`](Self::play).
pub struct Rig(Harness<'static, App>);

impl Rig {
    /// Records the game, with the entity that `fill` returns selected.
    pub fn new(fill: impl FnOnce(&mut World) -> Entity) -> (Self, Entity) {
        let (mut world, mut schedule, mut timeline) =
            (World::with_threads(1), game::schedule(), Timeline::new());
        let (entity, mut inspector) = (fill(&mut world), Inspector::with_types(game::types()));
        inspector.select(Some(entity));
        timeline.record(&mut schedule, &mut world, RecordOptions::default()).unwrap();
        let builder = Harness::builder().with_size([1280.0, 1200.0]).with_step_dt(1.0 / 60.0);
        let show = |ui: &mut egui::Ui, app: &mut App| {
            app.inspector.show(ui.ctx(), &mut app.timeline, &mut app.schedule, &mut app.world);
        };
        let mut rig =
            Self(builder.build_ui_state(show, App { world, schedule, timeline, inspector }));
        rig.draw();
        (rig, entity)
    }

    pub fn app(&mut self) -> &mut App {
        self.0.state_mut()
    }

    pub fn get<T: Component>(&self, entity: Entity) -> &T {
        self.0.state().world.get(entity).unwrap()
    }

    pub fn selected(&self) -> Option<Entity> {
        self.0.state().inspector.selected()
    }

    pub fn draw(&mut self) {
        self.0.run_steps(3);
    }

    pub fn play(&mut self, frames: u32) {
        let App { world, schedule, timeline, .. } = self.app();
        (0..frames).for_each(|_| _ = timeline.update(schedule, world, 1.0 / 60.0).unwrap());
        self.draw();
    }

    pub fn seek(&mut self, tick: u64) {
        let App { world, schedule, timeline, .. } = self.app();
        timeline.seek(schedule, world, tick).unwrap();
        self.draw();
    }

    /// The widget with this name. A field goes before a button, and that before a mere text.
    #[track_caller]
    pub fn node<'a>(&'a self, name: &'a str) -> Node<'a> {
        let all = self.0.query_all_by_label(name);
        let found = all.min_by_key(|node| match node.accesskit_node().role() {
            Role::Label => 2,
            Role::Button => 1,
            _ => 0,
        });
        found.unwrap_or_else(|| panic!("nothing is called {name:?} among {:#?}", self.texts()))
    }

    pub fn is_enabled(&self, name: &str) -> bool {
        !self.node(name).accesskit_node().is_disabled()
    }

    pub fn texts(&self) -> Vec<String> {
        let nodes = self.0.root().children_recursive().map(|node| node.accesskit_node());
        let nodes = nodes.filter(|node| node.role() != Role::TextRun);
        nodes.filter_map(|node| node.label().or(node.value())).collect()
    }

    pub fn shows(&self, part: &str) -> bool {
        self.texts().iter().any(|text| text.contains(part))
    }

    #[track_caller]
    pub fn assert_shows(&self, part: &str) {
        assert!(self.shows(part), "{part:?} is not among {:#?}", self.texts());
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.node(name).click();
        self.draw();
    }

    /// Of several with one name, clicks the one in the open menu, which is drawn last.
    pub fn click_last(&mut self, name: &str) {
        self.0.get_all_by_label(name).last().unwrap().click();
        self.draw();
    }

    pub fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.draw();
    }

    /// Enters a field, and types over its text.
    #[track_caller]
    pub fn type_in(&mut self, name: &str, text: &str) {
        self.click(name);
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.write(text);
    }

    pub fn write(&mut self, text: &str) {
        self.0.event(Event::Text(text.to_owned()));
        self.draw();
    }

    #[track_caller]
    pub fn enter(&mut self, name: &str, text: &str) {
        self.type_in(name, text);
        self.press(Key::Enter);
    }

    pub fn button(&mut self, pos: Pos2, pressed: bool) {
        self.0.event(Event::PointerMoved(pos));
        self.0.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
        self.draw();
    }

    /// Drags a widget to the right, and returns where the pointer holds it.
    #[track_caller]
    pub fn drag(&mut self, name: &str, distance: f32) -> Pos2 {
        let start = self.node(name).rect().center();
        self.button(start, true);
        self.0.event(Event::PointerMoved(start + vec2(distance, 0.0)));
        self.draw();
        start + vec2(distance, 0.0)
    }

    /// It grows with each edit that is recorded.
    pub fn record_size(&self) -> usize {
        self.0.state().timeline.history().unwrap().bytes
    }
}
