//! Reads and writes components and resources by name, as JSON. Serde is all that a type needs.
//!
//! ```
//! use ecs_core::prelude::*;
//! use ecs_reflect::{Edit, Types, json};
//!
//! #[derive(Component, serde::Serialize, serde::Deserialize)]
//! #[component(save = "reflect.example.health")]
//! struct Health {
//!     now: u32,
//!     most: u32,
//! }
//!
//! let (types, mut world) = (Types::new(), World::new());
//! let orc = world.spawn(Health { now: 7, most: 10 });
//! Edit::set(orc, "Health", "now", 3).apply(&types, &mut world)?;
//! assert_eq!(types.get(&world, orc, "Health")?, json!({"now": 3, "most": 10}));
//! # Ok::<(), ecs_reflect::Error>(())
//! ```
//!
//! [`Types`] knows the types and reads, and an [`Edit`] writes. The manual has more, in `docs/reflection.md`.

mod brp_schema;
mod edit;
mod error;
mod json;
mod json_schema;
mod names;
mod read;
mod types;

pub use ecs_reflect_serde::{Field, MAX_DEPTH, Schema, Shape, Variant, short_path};
pub use edit::{Checked, Edit};
pub use error::{Error, ErrorKind};
pub use names::NamedComponent;
pub use serde_json::{Value, json};
pub use types::{TypeInfo, Types};
