//! What the derive says of a type that is saved.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::migration::Migrate;
use crate::entity::Entity;
use crate::world::World;

/// The function that `after_load` names.
pub type AfterLoad = fn(&mut World, &[Entity]);

/// What a saved type needs.
pub trait Serde: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Serde for T {}

/// The options of a component or buffer element that has `#[component(save = "..")]`.
pub trait Saved: Serialize + DeserializeOwned + 'static {
    /// `save`.
    const NAME: &'static str;
    /// `version`.
    const VERSION: u32;
    /// `lossy`.
    const IS_LOSSY: bool;
    /// `migrate`.
    const MIGRATE: Option<Migrate<Self>> = None;
    /// `after_load`.
    const AFTER_LOAD: Option<AfterLoad> = None;
}
