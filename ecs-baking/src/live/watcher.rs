//! Bakes a scene again when its files change, on a thread of its own.
//!
//! The thread waits until the files have been quiet for a moment, bakes, and leaves the outcome for `poll`.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use ecs_core::World;
use parking_lot::Mutex;

use super::files::{Files, unwatchable};
use super::scene::{LiveScene, Rebake};
use super::update::SceneChanges;
use crate::baked::Baked;
use crate::bakery::Bakery;
use crate::diagnostics::error::BakeError;
use crate::import::Tracker;

/// An export is many writes, to several files. It counts as over after a pause of this length.
const QUIET: Duration = Duration::from_millis(50);

/// Files that never pause are baked after this long all the same.
const PATIENCE: Duration = Duration::from_secs(2);

/// Watches a glTF file with the prefab files and buffers that it names, and bakes it again when one of them changes.
/// Dropping it ends that.
///
/// ```no_run
/// # use ecs_baking::{Bakery, SceneWatcher};
/// # use ecs_core::prelude::*;
/// # let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let mut watcher = SceneWatcher::new(Bakery::new(), "level.glb")?;
/// watcher.scene().load(&mut world)?;
/// loop {
///     if let Some(Err(error)) = watcher.update(&mut world) {
///         eprintln!("{error}");
///     }
///     schedule.update(&mut world, 1.0 / 60.0)?;
/// }
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct SceneWatcher {
    scene: LiveScene,
    shared: Arc<Shared>,
}

struct Shared {
    bakery: Bakery,
    path: PathBuf,
    signals: Sender<Signal>,
    /// The watch that the last bake began. It is locked for the whole of a bake.
    files: Mutex<Option<Arc<Mutex<Files>>>>,
    pending: Mutex<Pending>,
}

enum Signal {
    Changed,
    Stop,
}

/// What `poll` has yet to hand out.
#[derive(Default)]
struct Pending {
    baked: Option<Baked>,
    /// It is newer than `baked`.
    failure: Option<BakeError>,
    /// The scene has managed components, which only the thread that made them may use. So `poll` has to bake it.
    is_left_to_poll: bool,
}

impl SceneWatcher {
    /// Bakes the file for the first time, and starts to watch.
    ///
    /// # Errors
    ///
    /// As for [`Bakery::bake_file`], or if the system refuses to watch a folder.
    pub fn new(bakery: Bakery, path: impl AsRef<Path>) -> Result<Self, BakeError> {
        let (path, (signals, receiver)) = (path.as_ref(), mpsc::channel());
        let (files, pending) = Default::default();
        let shared = Arc::new(Shared { bakery, path: path.to_owned(), signals, files, pending });
        let watcher = Self { scene: LiveScene::new(shared.bake()?), shared: shared.clone() };
        let thread = std::thread::Builder::new().name("scene watcher".to_owned());
        let started = thread.spawn(move || shared.serve(&receiver));
        started.map(|_| watcher).map_err(|error| unwatchable(error).in_file(Some(path)))
    }

    /// The scene, to load copies of it.
    pub fn scene(&self) -> &LiveScene {
        &self.scene
    }

    /// The newest bake that has finished since the last call, or else the failure of one. It changes no world.
    ///
    /// It does not wait, unless the scene has managed components: those are baked in this call, as they belong to
    /// the thread that makes them.
    pub fn poll(&mut self) -> Option<Result<Rebake, BakeError>> {
        let mut pending = self.shared.pending.lock();
        let outcome = if std::mem::take(&mut pending.is_left_to_poll) {
            let _outdated = std::mem::take(&mut *pending);
            drop(pending);
            self.shared.bake_catching_panics()
        } else {
            pending.baked.take().map(Ok).or_else(|| pending.failure.take().map(Err))?
        };
        Some(outcome.map(|baked| self.scene.rebake(baked)))
    }

    /// [`poll`](Self::poll)s, and applies the result to `world`. Call it between frames. After an error the world is
    /// as it was, and the watcher goes on.
    #[track_caller]
    pub fn update(&mut self, world: &mut World) -> Option<Result<SceneChanges, BakeError>> {
        Some(self.poll()?.and_then(|rebake| Ok(rebake.apply(world)?)))
    }
}

impl Shared {
    /// The body of the thread.
    fn serve(&self, signals: &Receiver<Signal>) {
        while let Ok(Signal::Changed) = signals.recv() {
            let start = Instant::now();
            while start.elapsed() < PATIENCE {
                match signals.recv_timeout(QUIET) {
                    Ok(Signal::Changed) => {}
                    Ok(Signal::Stop) => return,
                    Err(_) => break,
                }
            }
            // What is replaced is dropped after the lock, which `poll` must never wait long for.
            match self.bake_catching_panics() {
                Ok(baked) if has_managed(&baked) => self.pending.lock().is_left_to_poll = true,
                Ok(baked) => {
                    let newest = Pending { baked: Some(baked), ..Pending::default() };
                    let _outdated = std::mem::replace(&mut *self.pending.lock(), newest);
                }
                Err(error) => self.pending.lock().failure = Some(error),
            }
        }
    }

    /// A baker that panics on a new value must not end the watching.
    fn bake_catching_panics(&self) -> Result<Baked, BakeError> {
        panic::catch_unwind(AssertUnwindSafe(|| self.bake())).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
            let cause = format!("the bake panicked: {}", text.replace('\n', "; "));
            Err(BakeError::new(cause).in_file(Some(&self.path)))
        })
    }

    /// Bakes the file, and watches what that reads in place of what was watched before.
    fn bake(&self) -> Result<Baked, BakeError> {
        let (mut current, signals) = (self.files.lock(), self.signals.clone());
        let files = Files::new(move || _ = signals.send(Signal::Changed));
        let mut files = files.map_err(|error| error.in_file(Some(&self.path)))?;
        // If even this fails, the former watch is the only way to learn of a change.
        files.add(&self.path)?;
        let files = current.insert(Arc::new(Mutex::new(files))).clone();

        let refusal = Arc::new(Mutex::new(None));
        let first = refusal.clone();
        let tracker = Tracker(Some(Arc::new(move |path| {
            if let Err(error) = files.lock().add(path) {
                first.lock().get_or_insert(error);
            }
        })));
        let baked = self.bakery.bake_tracked(&self.path, tracker)?;
        refusal.lock().take().map_or(Ok(baked), Err)
    }
}

fn has_managed(baked: &Baked) -> bool {
    let mut used = baked.world.archetypes().filter(|archetype| archetype.entity_count() > 0);
    used.any(|archetype| archetype.types().iter().any(|ty| ty.is_managed()))
}

impl Drop for SceneWatcher {
    fn drop(&mut self) {
        // The thread ends after the bake that it may be at, and takes the watch with it.
        _ = self.shared.signals.send(Signal::Stop);
    }
}

impl fmt::Debug for SceneWatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneWatcher").field("path", &self.shared.path).finish_non_exhaustive()
    }
}
