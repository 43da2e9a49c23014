//! Turns glTF scenes, and trees built in code, into entities.
//!
//! A node's `extras`, which are its custom properties in Blender, name its authoring components.
//! Each is a type that implements [`Bake`], and says there which components the entity gets.
//!
//! ```
//! use ecs_baking::prelude::*;
//! use ecs_core::prelude::*;
//! use serde::Deserialize;
//!
//! #[derive(Component, Clone, Copy)]
//! struct RotationSpeed { radians_per_second: f32 }
//!
//! #[derive(Deserialize)]
//! struct RotationSpeedAuthoring { degrees_per_second: f32 }
//!
//! impl Bake for RotationSpeedAuthoring {
//!     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
//!         let entity = baker.entity(TransformUsage::DYNAMIC);
//!         let radians_per_second = self.degrees_per_second.to_radians();
//!         baker.insert(entity, RotationSpeed { radians_per_second });
//!         Ok(())
//!     }
//! }
//!
//! let gltf = br#"{
//!     "asset": {"version": "2.0"},
//!     "nodes": [{"name": "Fan", "extras": {"RotationSpeedAuthoring": {"degrees_per_second": 90}}}]
//! }"#;
//! let baked = Bakery::new().with::<RotationSpeedAuthoring>().bake_bytes(gltf)?;
//!
//! let mut world = World::new();
//! let scene = baked.load(&mut world)?;
//! assert!(world.has::<RotationSpeed>(scene.find("Fan").unwrap()));
//! scene.unload(&mut world);
//! assert!(world.is_empty());
//! # Ok::<(), BakeError>(())
//! ```
//!
//! Baking fills a world of its own, so a failure leaves yours untouched. The manual's page on this
//! is `docs/authoring.md`.

#![forbid(unsafe_code)]

mod bake;
mod baked;
mod bakery;
mod components;
mod error;
mod import;
mod limits;
mod node;
mod pose;
mod reference;
mod spelling;
mod tree;
mod usage;

pub use bake::{Bake, Baker};
pub use baked::{Baked, Scene};
pub use bakery::{BakeStage, Bakery};
pub use components::{BakingOnly, MeshIndex, NodeIndex, NodeName, Static};
pub use ecs_baking_macros::Bake;
pub use error::{BakeError, BakeErrorKind};
pub use import::{Extra, ExtraOwner};
pub use limits::Limits;
pub use node::Node;
pub use reference::{NodeRef, PrefabRef};
pub use tree::Tree;
pub use usage::TransformUsage;

/// What most programs need: `use ecs_baking::prelude::*`.
pub mod prelude {
    pub use crate::{
        Bake, BakeError, BakeStage, Baked, Baker, Bakery, BakingOnly, MeshIndex, Node, NodeIndex,
        NodeName, NodeRef, PrefabRef, Scene, Static, TransformUsage, Tree,
    };
}

/// What the derive's output names. It is not part of the stable API.
#[doc(hidden)]
pub mod __private {
    pub use ecs_core::Component;
}
