//! A game that is built as a library, for a host in C, keeps its systems and saved types.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

/// Nothing names a system. Each has a module, so that they end up in several object files.
const PLUGIN: &str = r#"
#[derive(ecs_core::Component)]
#[component(no_save)]
pub struct Count(pub u32);

#[macro_export]
macro_rules! modules {
    ($($name:ident)*) => {$(
        pub mod $name {
            #[ecs_core::system(parallel)]
            fn add(count: &mut $crate::Count) {
                count.0 += 1;
            }
        }
    )*};
}
modules!(a b c d e f g h);

pub mod saved {
    #[derive(ecs_core::Component, serde::Serialize, serde::Deserialize)]
    #[component(save = "plugin.gold")]
    pub struct Gold(pub u32);
}
"#;

/// It has no component of its own, so only its call of `bootstrap` leads to its systems.
const GAME: &str = r#"
use ecs_core::prelude::*;
use plugin::{Count, saved::Gold};

plugin::modules!(a b c d e f g h);

#[unsafe(no_mangle)]
pub extern "C" fn play() {
    let (mut world, mut later) = (World::new(), World::new());
    world.spawn((Count(0), Gold(500)));
    Schedule::bootstrap().update(&mut world, 0.1).unwrap();
    later.load(world.save().unwrap().as_bytes()).unwrap();
    let (count, gold) = (world.single::<Count>().unwrap(), later.single::<Gold>().unwrap());
    println!("{} systems, {} gold", count.0, gold.0);
}
"#;

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn write_project(folder: &Path) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let manifest = |name: &str, rest: &str| {
        format!(
            "[package]\nname = {name:?}\nedition = \"2024\"\n[dependencies]\n\
             ecs-core = {{ path = {:?}, features = [\"serde\"] }}\n{rest}",
            root.join("ecs-core")
        )
    };
    let library = "plugin = { path = \"plugin\" }\n\
                   [lib]\ncrate-type = [\"staticlib\", \"cdylib\"]\n[workspace]";
    let files = [
        ("Cargo.toml", manifest("game", library)),
        ("Cargo.lock", fs::read_to_string(root.join("Cargo.lock")).unwrap()),
        ("src/lib.rs", GAME.to_owned()),
        ("plugin/Cargo.toml", manifest("plugin", "serde = \"1\"")),
        ("plugin/src/lib.rs", PLUGIN.to_owned()),
        ("host.c", "void play(void);\nint main(void) { play(); }\n".to_owned()),
    ];
    for (path, content) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

#[test]
#[ignore = "it builds ecs-core twice, and needs a C compiler"]
fn a_static_or_dynamic_library_keeps_its_systems_and_saved_types() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libraries");
    write_project(&folder);
    for (profile, output, incremental) in [("release", "release", "0"), ("dev", "debug", "1")] {
        run(Command::new(env!("CARGO"))
            .args(["build", "--offline", "--target-dir", "target", "--profile", profile])
            .env("CARGO_INCREMENTAL", incremental)
            .current_dir(&folder));
        for library in ["libgame.a", "libgame.so"] {
            let library = folder.join("target").join(output).join(library);
            run(Command::new("cc")
                .args(["host.c", "-o", "host"])
                .arg(&library)
                .args(["-lpthread", "-ldl", "-lm"])
                .current_dir(&folder));
            let printed = run(&mut Command::new(folder.join("host")));
            assert_eq!(printed, "16 systems, 500 gold\n", "{}", library.display());
        }
    }
}
