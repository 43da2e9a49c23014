//! Holds the source of `ecs-core` to what the manual says of it.

mod manual;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const MOST_UNSAFE_FILES: usize = 40;

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// A module of `ecs-core`.
struct Module {
    path: Vec<String>,
    /// Its lines, without comments and unit tests.
    code: Vec<String>,
    may_be_unsafe: bool,
}

/// Appends the module that has `file` or `file/mod.rs`, and then those in it, in the order declared.
fn read(file: PathBuf, path: Vec<String>, may_be_unsafe: bool, all: &mut Vec<Module>) {
    let own = if path.is_empty() { file.join("lib.rs") } else { file.join("mod.rs") };
    let text =
        fs::read_to_string(own).or_else(|_| fs::read_to_string(file.with_extension("rs"))).unwrap();
    let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with("//"));
    let code = Vec::from_iter(lines.map(str::to_owned));
    all.push(Module { path: path.clone(), code: code.clone(), may_be_unsafe });
    for (index, line) in code.iter().enumerate() {
        let declared =
            line.trim_start_matches("pub(crate) ").trim_start_matches("pub ").strip_prefix("mod ");
        if let Some(name) =
            declared.and_then(|it| it.strip_suffix(';')).filter(|name| *name != "tests")
        {
            let mut attributes = code[..index].iter().rev().take_while(|it| it.starts_with("#["));
            let is_allowed = may_be_unsafe || attributes.any(|it| it.contains("unsafe_code"));
            read(file.join(name), [&path[..], &[name.to_owned()]].concat(), is_allowed, all);
        }
    }
}

fn modules() -> Vec<Module> {
    let mut all = Vec::new();
    read(root().join("ecs-core/src"), Vec::new(), false, &mut all);
    assert!(all.len() > 100, "only {} modules were found", all.len());
    all
}

/// What stands between backticks in the first column of the table that follows `heading`.
fn first_column(page: &str, heading: &str) -> Vec<String> {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let lines = text.split_once(heading).unwrap().1.lines();
    let rows =
        lines.skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let cells = rows.map(|row| row.split('|').nth(1).unwrap());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

#[test]
#[cfg_attr(miri, ignore = "it reads files")]
fn the_manual_lists_the_modules_that_may_be_unsafe() {
    let modules = modules();
    let allowed = modules.iter().filter(|module| module.may_be_unsafe);
    let allowed = BTreeSet::from_iter(allowed.map(|module| module.path.join("::")));
    assert_eq!(
        allowed,
        BTreeSet::from_iter(first_column("docs/safety.md", "## Where `unsafe` lives"))
    );
    assert!(allowed.len() <= MOST_UNSAFE_FILES, "{} files may be unsafe", allowed.len());
    for Module { path, code, .. } in modules {
        for (line, next) in
            code.iter().zip(&code[1..]).filter(|(line, _)| line.contains("unsafe_code"))
        {
            assert!(
                next.contains("mod ") && next.ends_with(';'),
                "{path:?} has `{line}` on other than a file"
            );
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "it reads files")]
fn each_layer_uses_only_those_before_it() {
    let (modules, layers) = (modules(), first_column("docs/architecture.md", "## Layers"));
    let declared = modules.iter().filter(|module| module.path.len() == 1);
    assert_eq!(Vec::from_iter(declared.map(|module| module.path[0].clone())), layers);
    for Module { path, code, .. } in &modules[1..] {
        let later = layers.iter().skip_while(|layer| **layer != path[0]).skip(1);
        for used in later.map(|layer| format!("crate::{layer}::")) {
            let line = code.iter().find(|line| line.contains(&used));
            assert_eq!(line, None, "{path:?} uses a later layer");
        }
    }
}
