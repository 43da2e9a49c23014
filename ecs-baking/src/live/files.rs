//! Watches the files of one bake.
//!
//! An editor often saves by renaming a new file over the old, which a watch on the file itself would not outlive. So
//! the folders are watched, and their events are sifted by path. Each bake starts a new watch, which is told of a
//! file before that is read: a change is then either in the bake, or seen.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::diagnostics::error::{BakeError, BakeErrorKind};

/// As many symbolic links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// It watches until it is dropped.
pub(super) struct Files {
    watcher: RecommendedWatcher,
    paths: Arc<Mutex<Paths>>,
}

#[derive(Default)]
struct Paths {
    /// The files, the links that lead to them, and the first missing folder on the way to each.
    entries: FxHashSet<PathBuf>,
    /// The folders that hold those.
    folders: FxHashSet<PathBuf>,
}

impl Paths {
    fn is_concerned(&self, event: &Event) -> bool {
        let names = |paths: &FxHashSet<PathBuf>| event.paths.iter().any(|it| paths.contains(it));
        match event.kind {
            _ if event.need_rescan() => true,
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => names(&self.entries),
            // The bake's own reads are among these.
            EventKind::Access(_) => false,
            EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => {
                names(&self.entries) || names(&self.folders)
            }
            _ => names(&self.entries),
        }
    }
}

impl Files {
    /// Calls `changed`, on another thread, whenever a file that has been added may have changed.
    pub(super) fn new(changed: impl Fn() + Send + 'static) -> Result<Self, BakeError> {
        let paths = Arc::<Mutex<Paths>>::default();
        let sieve = paths.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // An error may stand for events that were lost.
            if event.map_or(true, |event| sieve.lock().is_concerned(&event)) {
                changed();
            }
        });
        Ok(Self { watcher: watcher.map_err(unwatchable)?, paths })
    }

    /// Adds a file, which need not exist yet.
    pub(super) fn add(&mut self, file: &Path) -> Result<(), BakeError> {
        let blame = |error: BakeError| error.in_file(Some(file));
        let mut path = std::path::absolute(file).map_err(unwatchable).map_err(blame)?;
        for _ in 0..MAX_LINKS {
            let entry = self.add_entry(&path).map_err(blame)?;
            let Ok(target) = entry.read_link() else { break };
            path = entry.with_file_name("").join(target);
        }
        Ok(())
    }

    /// Watches the nearest folder above `path` that exists, for its entry on the way there. Returns that entry.
    fn add_entry(&mut self, path: &Path) -> Result<PathBuf, BakeError> {
        let nearest = || {
            path.ancestors().find_map(|entry| {
                let folder = entry.parent()?.canonicalize().ok().filter(|it| it.is_dir())?;
                Some((folder.join(entry.file_name()?), folder))
            })
        };
        loop {
            let (entry, folder) = nearest().ok_or_else(|| unwatchable("it is in no folder"))?;
            let mut paths = self.paths.lock();
            paths.entries.insert(entry.clone());
            let is_new = paths.folders.insert(folder.clone());
            // The watcher's thread takes this lock, and `watch` waits for that thread.
            drop(paths);
            let watched = is_new.then(|| self.watcher.watch(&folder, RecursiveMode::NonRecursive));
            if let Some(Err(error)) = watched {
                self.paths.lock().folders.remove(&folder);
                if !matches!(error.kind, notify::ErrorKind::PathNotFound) {
                    return Err(unwatchable(error));
                }
            }
            // A folder may have come or gone before the watch began.
            if nearest().is_some_and(|now| now.0 == entry) {
                return Ok(entry);
            }
        }
    }
}

pub(super) fn unwatchable(cause: impl std::fmt::Display) -> BakeError {
    BakeErrorKind::Unreadable.because(format_args!("cannot watch it: {cause}"))
}
