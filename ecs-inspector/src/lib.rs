//! An [egui](https://docs.rs/egui) inspector for a running game: edit its entities and resources, step through its
//! systems, go back in time, and ask who changed a value.
//!
//! ```
//! use ecs_core::Timeline;
//! use ecs_core::prelude::*;
//! use ecs_inspector::Inspector;
//!
//! let (mut world, mut schedule) = (World::new(), Schedule::new());
//! let (mut timeline, mut inspector) = (Timeline::new(), Inspector::new());
//!
//! // In each frame, with the `egui::Context` of your renderer:
//! # let mut output = egui::Context::default().run_ui(Default::default(), |ui| {
//! # let context = ui.ctx();
//! if let Err(error) = timeline.update(&mut schedule, &mut world, 1.0 / 60.0) {
//!     inspector.report(error);
//! }
//! inspector.show(context, &mut timeline, &mut schedule, &mut world);
//! # });
//! # output.textures_delta.clear();
//! ```
//!
//! [`Inspector::show`] puts all the panes around the game's view, and [`Inspector::show_pane`] puts one in a layout of your
//! own. The crate draws through egui alone, so any renderer will do. The manual has more, in `docs/inspecting.md`.

mod debug_text;
mod editor;
mod game;
mod inspector;
mod layout;
mod names;
mod pace;
mod panes;
mod reading;
mod widgets;
mod writer;

pub use ecs_reflect::Types;
pub use egui;
pub use inspector::Inspector;
pub use panes::Pane;

#[cfg(doctest)]
#[doc = include_str!("../../docs/inspecting.md")]
mod manual {}
