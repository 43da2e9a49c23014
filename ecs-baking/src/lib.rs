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
//!
//! A [`LiveScene`] can be baked again while it is loaded, and the game keeps its state. With the
//! feature `watch`, a `SceneWatcher` does that whenever the file is saved.
//!
//! With the feature `serde`, `Baked::save` gives a save. A program that only loads such saves can
//! switch off the default feature `bakery`, and with it all but the components.

#![forbid(unsafe_code)]

// The layers, in order: each uses only those before it.
mod components;

#[cfg(feature = "bakery")]
mod diagnostics;

#[cfg(feature = "bakery")]
mod limits;

#[cfg(feature = "bakery")]
mod authoring;

#[cfg(feature = "bakery")]
mod import;

#[cfg(feature = "bakery")]
mod outline;

#[cfg(feature = "bakery")]
mod baked;

#[cfg(feature = "bakery")]
mod bake;

#[cfg(feature = "bakery")]
mod bakery;

#[cfg(feature = "bakery")]
mod live;

pub use components::{BakingOnly, Hidden, InstanceIndex, MeshIndex, NodeIndex, NodeName, Static};
// A save of a scene holds its components, which are found only if it is linked.
use ecs_transforms as _;

#[cfg(feature = "bakery")]
pub use {
    authoring::node::Node,
    authoring::reference::{NodeRef, PrefabRef},
    authoring::tree::Tree,
    authoring::usage::TransformUsage,
    bake::{Bake, BakeStage, Baker},
    baked::{Baked, Scene},
    bakery::Bakery,
    diagnostics::error::{BakeError, BakeErrorKind},
    ecs_baking_macros::Bake,
    import::{Extra, ExtraOwner},
    limits::Limits,
    live::{LiveScene, Rebake, SceneChanges, SceneHandle},
};

#[cfg(feature = "watch")]
pub use live::SceneWatcher;

/// What most programs need: `use ecs_baking::prelude::*`.
pub mod prelude {
    #[cfg(feature = "bakery")]
    pub use crate::{
        Bake, BakeError, BakeStage, Baker, Bakery, NodeRef, PrefabRef, TransformUsage,
    };
    pub use crate::{BakingOnly, MeshIndex, NodeIndex, NodeName, Static};
}

/// What the derive's output names. It is not part of the stable API.
#[doc(hidden)]
pub mod __private {
    pub use ecs_core::AnyComponent;
}
