//! The `scene` binary, run as a user runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

fn mobile(extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/mobile").with_extension(extension)
}

fn scene(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scene"));
    command.args(args.split_whitespace()).env_remove("ECS_ISA");
    command
}

/// Runs the binary on a file with this name and content.
fn run_on(name: &str, content: impl AsRef<[u8]>, args: &str) -> Output {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    scene(args).arg(name).current_dir(&folder).output().unwrap()
}

fn gltf(nodes: Value) -> String {
    json!({"asset": {"version": "2.0"}, "nodes": nodes}).to_string()
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn rows(output: Output) -> Vec<Value> {
    serde_json::from_str(&printed(output)).unwrap()
}

#[track_caller]
fn checksum(command: &mut Command) -> u64 {
    let text = printed(command.output().unwrap());
    u64::from_str_radix(text.lines().last().unwrap().strip_prefix("checksum ").unwrap(), 16)
        .unwrap()
}

fn is_near(row: &Value, expected: &Value) -> bool {
    let [actual, expected] = [&row["world"], expected]
        .map(|matrix| serde_json::from_value::<[f64; 16]>(matrix.clone()).unwrap());
    actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3)
}

#[track_caller]
fn assert_near(row: &Value, expected: &Value) {
    assert!(is_near(row, expected), "{row} is not {expected}");
}

#[track_caller]
fn assert_fails(output: Output, parts: &[&str]) {
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}: {message}", output.status);
    assert!(output.stdout.is_empty() && message.starts_with("error: "), "{message}");
    assert_eq!(message.lines().count(), 1, "{message}");
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

#[test]
fn both_forms_of_the_mobile_agree_with_blender_at_rest_and_after_45_frames() {
    let blender: Value =
        serde_json::from_slice(&fs::read(mobile("expected.json")).unwrap()).unwrap();
    for extension in ["gltf", "glb"] {
        for (args, state) in
            [("--json --frames 0", "at_rest"), ("--json --frames 45", "after_45_frames")]
        {
            let rows = rows(scene(args).arg(mobile(extension)).output().unwrap());
            assert_eq!(rows.len(), 30);
            for (index, row) in rows.iter().enumerate() {
                assert_eq!(row["node"], index);
                assert_near(row, &blender[state][row["name"].as_str().unwrap()]);
            }
        }
    }
}

fn village(extension: &str) -> PathBuf {
    mobile(extension).with_file_name("village").with_extension(extension)
}

fn village_in_blender() -> Value {
    serde_json::from_slice(&fs::read(village("expected.json")).unwrap()).unwrap()
}

#[test]
fn the_objects_and_instances_of_the_village_agree_with_blender_at_rest_and_after_45_frames() {
    for (args, state) in
        [("--json --frames 0", "at_rest"), ("--json --frames 45", "after_45_frames")]
    {
        let mut rows = rows(scene(args).arg(village("glb")).output().unwrap());
        // The exporter adds nodes such as `Orchard.0` to hold instances.
        rows.retain(|row| row["name"].as_str().is_none_or(|name| !name.contains('.')));
        for expected in village_in_blender()[state].as_array().unwrap() {
            let is_it = |row: &Value| {
                let label = if row["instance"].is_u64() { &row["mesh"] } else { &row["name"] };
                *label == expected["name"] && is_near(row, &expected["world"])
            };
            let found = rows.iter().position(is_it);
            rows.swap_remove(found.unwrap_or_else(|| panic!("no row is {expected} {state}")));
        }
        assert_eq!(rows, [Value::Null; 0]);
    }
}

#[test]
fn each_pointer_of_the_village_finds_what_it_does_in_blender() {
    use ecs_baking::prelude::*;
    use ecs_core::prelude::*;
    use ecs_transforms::prelude::*;

    #[derive(serde::Deserialize)]
    struct Target(NodeRef);

    #[derive(Component, Clone)]
    struct Aim(Entity);

    impl Bake for Target {
        fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
            let entity = baker.entity(TransformUsage::RENDERABLE);
            let target = baker.entity_of(&self.0, TransformUsage::RENDERABLE)?;
            baker.insert(entity, Aim(target));
            Ok(())
        }
    }

    let mut world = World::with_threads(1);
    Bakery::new().with::<Target>().bake_file(village("glb")).unwrap().load(&mut world).unwrap();
    let aims =
        Vec::from_iter(world.query::<(Entity, &Aim), ()>().iter().map(|(from, to)| [from, to.0]));
    let expected: Vec<[Vec3; 2]> =
        serde_json::from_value(village_in_blender()["pointers"].take()).unwrap();
    assert_eq!(aims.len(), expected.len());
    let is_at = |entity, position| {
        world.get::<LocalToWorld>(entity).unwrap().position().abs_diff_eq(position, 1e-3)
    };
    for [from, to] in expected {
        assert!(aims.iter().any(|aim| is_at(aim[0], from) && is_at(aim[1], to)), "{from} to {to}");
    }
}

/// The same JSON with the keys of every object in descending order.
fn reordered(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(",");
    match value {
        Value::Array(items) => format!("[{}]", list(items.iter().map(reordered).collect())),
        Value::Object(entries) => {
            let entries = entries
                .iter()
                .rev()
                .map(|(key, value)| format!("{}:{}", json!(key), reordered(value)));
            format!("{{{}}}", list(entries.collect()))
        }
        other => other.to_string(),
    }
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    let (text, args) = (fs::read_to_string(mobile("gltf")).unwrap(), "--json --frames 5");
    let clean = printed(run_on("clean.gltf", &text, args));
    for (name, content) in [
        ("crlf.gltf", text.lines().collect::<Vec<_>>().join("\r\n")),
        ("bom.gltf", format!("\u{feff}{text}")),
        ("reordered.gltf", reordered(&serde_json::from_str(&text).unwrap())),
        ("UPPER.GLTF", text),
    ] {
        assert_eq!(printed(run_on(name, content, args)), clean, "{name}");
    }
}

#[test]
fn the_checksum_is_the_same_on_any_threads_and_instruction_set() {
    let args = "--copies 400 --frames 4 --threads";
    let expected = checksum(scene(args).arg("1"));
    for isa in ["baseline", "avx2", "avx512"] {
        for threads in ["1", "2", "8"] {
            assert_eq!(
                checksum(scene(args).arg(threads).env("ECS_ISA", isa)),
                expected,
                "{isa} on {threads}"
            );
        }
    }
}

#[test]
fn the_checksum_tells_frames_and_copies_apart() {
    let [one, later, more] = ["--frames 1", "--frames 2", "--frames 1 --copies 2"]
        .map(|args| checksum(&mut scene(args)));
    assert!(one != later && one != more);
}

#[test]
fn without_a_file_the_mobile_runs_from_any_folder() {
    let folder = TempDir::new().unwrap();
    assert_eq!(
        checksum(scene("--frames 3").current_dir(&folder)),
        checksum(scene("--frames 3").arg(mobile("glb")))
    );
}

#[test]
fn the_summary_says_what_ran() {
    let text = printed(
        scene("--frames 2 --copies 3 --threads 5").env("ECS_ISA", "baseline").output().unwrap(),
    );
    for part in ["entities 90\n", "time per frame ", "threads 5\n", "instruction set baseline\n"] {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}

#[test]
fn json_lists_each_node_of_the_chosen_scene_once() {
    let file = json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}, {"nodes": [1]}], "nodes": [{}, {}]});
    let identity = ecs_transforms::LocalToWorld::IDENTITY.0.to_cols_array();
    let rows = rows(run_on("two.gltf", file.to_string(), "--json --scene 1 --copies 2"));
    assert_eq!(rows, [json!({"node": 1, "name": null, "world": identity})]);
}

#[test]
fn an_object_turns_within_the_stretch_of_its_parent() {
    let nodes = json!([{"scale": [3, 1, 1], "children": [1]}, {"extras": {"RotationSpeedAuthoring": {"degrees_per_second": 90}}}]);
    let rows = rows(run_on("oval.gltf", gltf(nodes), "--json --frames 60"));
    assert_near(&rows[1], &json!([0, 0, -1, 0, 0, 1, 0, 0, 3, 0, 0, 0, 0, 0, 0, 1]));
}

#[test]
fn a_misspelt_component_is_refused_unless_it_is_to_be_ignored() {
    let file = gltf(json!([{"extras": {"RotationSpedAuthoring": {}}}]));
    let parts =
        ["slip.gltf: node 0: `RotationSpedAuthoring`", "did you mean `RotationSpeedAuthoring`?"];
    assert_fails(run_on("slip.gltf", &file, "--json"), &parts);
    assert_eq!(rows(run_on("slip.gltf", &file, "--json --ignore RotationSpedAuthoring")).len(), 1);
}

#[test]
fn a_warning_stays_out_of_the_json() {
    let output = run_on("far.gltf", gltf(json!([{"extensions": {"MSFT_lod": {}}}])), "--json");
    assert!(output.status.success() && serde_json::from_slice::<Value>(&output.stdout).is_ok());
    let warning = String::from_utf8(output.stderr).unwrap();
    assert!(warning.starts_with("warning: far.gltf: the extension `MSFT_lod`"), "{warning}");
}

#[test]
fn json_says_which_nodes_are_hidden() {
    let nodes = json!([{"extensions": {"KHR_node_visibility": {"visible": false}}}, {}]);
    let rows = rows(run_on("ghost.gltf", gltf(nodes), "--json"));
    assert_eq!([&rows[0]["hidden"], &rows[1]["hidden"]], [&json!(true), &Value::Null]);
}

#[test]
fn a_missing_or_cut_off_file_is_one_line() {
    assert_fails(
        scene("").arg(mobile("absent")).output().unwrap(),
        &["mobile.absent", "cannot read"],
    );
    assert_fails(scene("").arg(env!("CARGO_MANIFEST_DIR")).output().unwrap(), &["cannot read"]);
    for extension in ["gltf", "glb"] {
        let bytes = fs::read(mobile(extension)).unwrap();
        assert_fails(run_on("half", &bytes[..bytes.len() / 2], "--json"), &["half: ", "cut off"]);
    }
}

#[test]
fn an_invalid_file_is_one_line_with_the_file_the_node_and_the_cause() {
    let spinning = |value: Value| json!({"RotationSpeedAuthoring": value});
    for (key, value, cause) in [
        ("children", json!([0]), "loop"),
        ("children", json!([5]), "child 5"),
        ("scale", json!([1e39, 1, 1]), "not finite"),
        (
            "extras",
            spinning(json!({"degrees_per_second": "fast"})),
            "degrees_per_second: invalid type",
        ),
        ("extras", spinning(json!({"degrees_per_secnd": 1})), "`degrees_per_secnd`"),
    ] {
        assert_fails(
            run_on("bad.gltf", gltf(json!([{"name": "Würfel", key: value}])), ""),
            &["bad.gltf", "\"Würfel\"", cause],
        );
    }
    assert_fails(run_on("bad.gltf", "a shopping list", ""), &["bad.gltf", "invalid glTF"]);
}

#[test]
fn a_senseless_argument_is_one_line() {
    for (args, part) in [
        ("--threads 0", "--threads"),
        ("--threads 100000", "--threads"),
        ("--copies 0", "--copies"),
        ("--copies 19000000", "limit"),
        ("--copies 99999999999999999999", "--copies"),
        ("--frames -1", "--frames"),
        ("--frames 1e30", "--frames"),
        ("--frames", "--frames"),
        ("--scene 1", "scene 1"),
        ("--frame 3", "--frames"),
    ] {
        assert_fails(scene(args).output().unwrap(), &[part]);
    }
}

#[test]
fn an_unknown_instruction_set_is_one_line() {
    assert_fails(scene("").env("ECS_ISA", "sse9").output().unwrap(), &["ECS_ISA", "sse9", "avx2"]);
}

#[test]
fn a_closed_output_pipe_is_one_line() {
    for args in ["--frames 0", "--frames 0 --json"] {
        // A process that another test is starting can hold the reading end open for a moment.
        let (reader, mut writer) = std::io::pipe().unwrap();
        drop(reader);
        while std::io::Write::write(&mut writer, b"\n").is_ok() {}
        assert_fails(scene(args).stdout(writer).output().unwrap(), &["standard output"]);
    }
}

#[cfg(feature = "watch")]
#[test]
fn watching_reports_each_bake_and_failure_in_one_line_and_goes_on() {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Stdio};
    use std::time::Duration;

    struct Running(Child);
    impl Drop for Running {
        fn drop(&mut self) {
            _ = (self.0.kill(), self.0.wait());
        }
    }

    let folder = TempDir::new().unwrap();
    let save = |content: &str| {
        fs::write(folder.path().join("draft"), content).unwrap();
        fs::rename(folder.path().join("draft"), folder.path().join("level.gltf")).unwrap();
    };
    save(&gltf(json!([{"name": "Door"}])));
    let mut command = scene("level.gltf --watch --headless --copies 2");
    let mut running = Running(command.current_dir(&folder).stderr(Stdio::piped()).spawn().unwrap());
    let (sender, lines) = std::sync::mpsc::channel();
    let stderr = BufReader::new(running.0.stderr.take().unwrap());
    std::thread::spawn(move || stderr.lines().try_for_each(|line| sender.send(line.unwrap())));
    let next = || lines.recv_timeout(Duration::from_secs(60)).unwrap();
    // One save may be seen twice.
    let next_but = |repeat: &str| std::iter::repeat_with(next).find(|it| it != repeat).unwrap();

    assert_eq!(next(), "watching: level.gltf");
    save("{");
    let failure = next();
    assert!(failure.starts_with("error: level.gltf: "), "{failure}");
    save(&gltf(json!([{"name": "Door", "translation": [1, 0, 0]}, {"name": "Lamp"}])));
    assert_eq!(next_but(&failure), "rebaked: level.gltf: 2 spawned, 0 despawned, 2 changed");
}

#[cfg(feature = "watch")]
#[test]
fn watching_needs_a_file_and_ends_after_the_frames_asked_for() {
    assert_fails(scene("--watch").output().unwrap(), &["FILE"]);
    let run = |args| scene(args).arg(mobile("glb")).output().unwrap();
    let watched = run("--watch --headless --frames 3 --json");
    assert!(watched.status.success(), "{watched:?}");
    assert_eq!(watched.stdout, printed(run("--headless --frames 3 --json")).into_bytes());
}
