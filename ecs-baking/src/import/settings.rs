//! What holds for every file of a bake.

use std::path::PathBuf;

use super::registry::Registry;
use crate::limits::Limits;

#[derive(Default)]
pub(crate) struct ImportSettings {
    pub(crate) registry: Registry,
    pub(crate) limits: Limits,
    /// Where the files are that bytes and trees name.
    pub(crate) prefab_folder: Option<PathBuf>,
}
