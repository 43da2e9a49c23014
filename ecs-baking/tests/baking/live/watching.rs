//! The watcher, on files in a folder of its own.

use std::fs;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use ecs_baking::{BakeErrorKind, SceneWatcher};
use tempfile::TempDir;

use super::*;

/// A file with one node that has `hit_points`.
fn file(hit_points: u8) -> Vec<u8> {
    with_extras(json!({"Health": {"hit_points": hit_points}}))
}

fn with_extras(extras: Value) -> Vec<u8> {
    gltf(json!({"nodes": [{"name": "Orc", "extras": extras}]}))
}

fn spawner(prefab: &str) -> Vec<u8> {
    with_extras(json!({"Spawner": {"prefab": prefab}}))
}

struct Watched {
    watcher: SceneWatcher,
    world: World,
    copy: SceneHandle,
    folder: TempDir,
}

impl Watched {
    /// It watches the first of `files`.
    fn new(bakery: Bakery, files: &[(&str, Vec<u8>)]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, content)| write(&folder.path().join(name), content));
        Self::of(bakery, folder, files[0].0)
    }

    fn of(bakery: Bakery, folder: TempDir, name: &str) -> Self {
        let watcher = SceneWatcher::new(bakery, folder.path().join(name)).unwrap();
        let mut world = World::with_threads(1);
        let copy = watcher.scene().load(&mut world).unwrap();
        Self { watcher, world, copy, folder }
    }

    fn write(&self, name: &str, content: &[u8]) {
        write(&self.folder.path().join(name), content);
    }

    fn replace(&self, name: &str, content: &[u8]) {
        self.write("draft", content);
        fs::rename(self.folder.path().join("draft"), self.folder.path().join(name)).unwrap();
    }

    /// Updates until `found` accepts an outcome. One save may have several.
    #[track_caller]
    fn until<T>(
        &mut self,
        found: impl Fn(&Self, Result<SceneChanges, BakeError>) -> Option<T>,
    ) -> T {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            if let Some(it) = self.watcher.update(&mut self.world).and_then(|it| found(self, it)) {
                return it;
            }
            assert!(Instant::now() < deadline, "the change was not seen");
            std::thread::park_timeout(Duration::from_millis(2));
        }
    }

    #[track_caller]
    fn until_health(&mut self, hit_points: f32) {
        let has_it =
            |world: &World| world.entities().any(|it| world.get(it) == Some(&health(hit_points)));
        self.until(|it, _| has_it(&it.world).then_some(()));
    }

    #[track_caller]
    fn failure(&mut self) -> BakeError {
        self.until(|_, outcome| outcome.err())
    }
}

fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[test]
fn writes_and_replacements_by_rename_are_seen_again_and_again() {
    let mut game = Watched::new(bakery(), &[("level.gltf", file(1))]);
    let orc = game.copy.get(&game.world).unwrap().find("Orc").unwrap();
    assert!(game.watcher.update(&mut game.world).is_none());
    for hit_points in 2..6 {
        let save = if hit_points % 2 == 0 { Watched::replace } else { Watched::write };
        save(&game, "level.gltf", &file(hit_points));
        game.until_health(hit_points.into());
    }
    assert_eq!((game.world.get(orc), game.world.len()), (Some(&health(5.0)), 1));
}

#[test]
fn a_half_written_file_is_reported_and_the_next_good_one_is_applied() {
    let mut game = Watched::new(bakery(), &[("level.gltf", file(1))]);
    let before = game.world.checksum();
    game.write("level.gltf", &file(2)[..30]);
    let error = game.failure();
    assert_eq!(error.kind(), BakeErrorKind::Malformed);
    assert!(error.file().unwrap().ends_with("level.gltf"));
    assert_eq!(game.world.checksum(), before);
    game.write("level.gltf", &file(2));
    game.until_health(2.0);
}

#[test]
fn prefab_files_are_watched_even_before_they_and_their_folders_exist() {
    let files = [("level.gltf", spawner("props/a.gltf")), ("props/a.gltf", file(1))];
    let mut game = Watched::new(bakery(), &files);
    let prefab = game.copy.get(&game.world).unwrap().entities()[1];
    game.replace("props/a.gltf", &file(2));
    game.until_health(2.0);
    assert_eq!(game.world.get(prefab), Some(&health(2.0)));

    game.replace("level.gltf", &spawner("new/deep/b.gltf"));
    assert_eq!(game.failure().kind(), BakeErrorKind::Unreadable);
    game.write("new/deep/b.gltf", &file(3));
    game.until_health(3.0);
}

#[test]
fn a_folder_that_is_deleted_and_made_again_is_still_watched() {
    let mut game = Watched::new(bakery(), &[("export/level.gltf", file(1))]);
    fs::remove_dir_all(game.folder.path().join("export")).unwrap();
    assert_eq!(game.failure().kind(), BakeErrorKind::Unreadable);
    game.write("export/level.gltf", &file(2));
    game.until_health(2.0);
}

#[cfg(unix)]
#[test]
fn the_file_behind_a_symbolic_link_is_watched() {
    let folder = TempDir::new().unwrap();
    write(&folder.path().join("art/level.gltf"), &file(1));
    std::os::unix::fs::symlink("art/level.gltf", folder.path().join("link.gltf")).unwrap();
    let mut game = Watched::of(bakery(), folder, "link.gltf");
    game.replace("art/level.gltf", &file(2));
    game.until_health(2.0);
}

#[test]
fn a_buffer_is_watched_and_its_instances_keep_their_ids_by_order() {
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let forest = gltf(json!({
        "nodes": [{"name": "Forest", "mesh": 0, "extensions": instancing}], "meshes": [{}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 2, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 24}],
        "buffers": [{"byteLength": 24, "uri": "the%20poses.bin"}],
    }));
    let poses = |x: f32| [1.0, 0.0, 0.0, x, 0.0, 0.0].map(f32::to_le_bytes).concat();
    let mut game = Watched::new(bakery(), &[("level.gltf", forest), ("the poses.bin", poses(2.0))]);
    let pines = |game: &Watched| Vec::from_iter(game.copy.get(&game.world).unwrap().instances());
    let before = pines(&game);
    game.replace("the poses.bin", &poses(7.0));
    assert_eq!(counts(game.until(|_, outcome| outcome.ok())), [0, 0, 1]);
    assert_eq!(pines(&game), before);
    assert_eq!(game.world.get::<LocalToWorld>(before[1].2).unwrap().position().x, 7.0);
}

#[test]
fn a_baker_that_panics_is_reported_and_the_watching_goes_on() {
    let bakery = bakery().with_baker(|health: &Health, _| {
        assert!(health.hit_points != 0.0, "nobody is that weak");
        Ok(())
    });
    let mut game = Watched::new(bakery, &[("level.gltf", file(1))]);
    game.replace("level.gltf", &file(0));
    assert!(game.failure().to_string().ends_with("the bake panicked: nobody is that weak"));
    game.replace("level.gltf", &file(2));
    game.until_health(2.0);
}

#[test]
fn managed_components_are_baked_on_the_thread_that_uses_them() {
    #[derive(Component, Clone, Debug)]
    #[component(managed)]
    struct Sound(Rc<f32>);

    let bakery = bakery().with_baker(|health: &Health, baker| {
        let entity = baker.entity(NONE);
        baker.insert(entity, Sound(Rc::new(health.hit_points)));
        Ok(())
    });
    let mut game = Watched::new(bakery, &[("level.gltf", file(1))]);
    game.replace("level.gltf", &file(2));
    game.until_health(2.0);
    let orc = game.copy.get(&game.world).unwrap().find("Orc").unwrap();
    assert_eq!(*game.world.get::<Sound>(orc).unwrap().0, 2.0);
}

#[test]
fn dropping_the_watcher_ends_its_thread() {
    let (sender, receiver) = std::sync::mpsc::channel::<()>();
    let bakery = bakery().with_baker(move |_: &Health, _| sender.send(()).map_err(BakeError::new));
    drop(Watched::new(bakery, &[("level.gltf", file(1))]));
    let next = || receiver.recv_timeout(Duration::from_secs(60));
    let end = std::iter::repeat_with(next).find_map(Result::err);
    assert_eq!(end, Some(std::sync::mpsc::RecvTimeoutError::Disconnected));
}
