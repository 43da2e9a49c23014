//! Tells a watcher which files a bake depends on.

use std::path::Path;
use std::sync::Arc;

/// It is told of each file before that is read, so a change in between is not missed, and also of those that
/// turn out to be missing or broken. The default tells nobody.
#[derive(Clone, Default)]
pub(crate) struct Tracker(pub(crate) Option<Arc<dyn Fn(&Path)>>);

impl Tracker {
    pub(crate) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn note(&self, path: &Path) {
        self.0.iter().for_each(|note| note(path));
    }
}
