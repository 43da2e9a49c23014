//! Finds prefabs, reads their files, and refuses those that contain themselves.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Source;
use super::layout::Layout;
use super::state::{Request, Role, State};
use crate::bakery::Bakery;
use crate::components::NodeIndex;
use crate::error::{BakeError, BakeErrorKind, label};
use crate::reference::PrefabRef;
use crate::{import, limits};

/// The slot of the root of a prefab that a node of the source `from` names.
pub(super) fn find(
    bakery: &Bakery,
    state: &mut State,
    from: usize,
    prefab: &PrefabRef,
) -> Result<Option<usize>, BakeError> {
    let node_of = |state: &State, file: usize| {
        let node = state.sources[file].tree.resolve(&prefab.node);
        node.map(|node| node.map(|node| state.slot_of(file, node)))
    };
    let Some(written) = &prefab.file else { return node_of(state, from) };
    let folder = match &state.sources[from].path {
        Some(path) => path.parent(),
        None => bakery.prefab_folder.as_deref(),
    };
    let file = open(bakery, state, resolve(folder, written)?)?;
    let root = node_of(state, file).transpose().unwrap_or_else(|| scene_root(state, file));
    root.map(Some).map_err(|error| error.in_file(state.sources[file].path.as_deref()))
}

fn resolve(folder: Option<&Path>, written: &str) -> Result<PathBuf, BakeError> {
    // Blender starts a relative path with two slashes, and on Windows separates with backslashes.
    let relative = written.strip_prefix("//").unwrap_or(written).replace('\\', "/");
    let cause = match folder {
        _ if relative.contains(':') || relative.starts_with('/') => {
            "it must be a relative path, and no URL"
        }
        None => "bytes and trees have no folder; give one with `Bakery::with_prefab_folder`",
        Some(folder) => return Ok(folder.join(relative)),
    };
    Err(BakeErrorKind::InvalidReference
        .because(format!("cannot read the prefab \"{written}\": {cause}")))
}

/// The source for a file, which is read the first time.
fn open(bakery: &Bakery, state: &mut State, path: PathBuf) -> Result<usize, BakeError> {
    if let Some(&file) = state.by_spelling.get(&path) {
        return Ok(file);
    }
    let known = path.canonicalize().ok().and_then(|canonical| state.by_path.get(&canonical));
    let file = match known {
        Some(&file) => file,
        // Opening a pipe or a device can block for ever.
        None if path.exists() && !path.is_file() => {
            return Err(BakeErrorKind::Unreadable
                .because("it is not a regular file")
                .in_file(Some(&path)));
        }
        None => {
            limits::check(state.sources.len(), bakery.limits.prefab_files, "prefab files")?;
            let (tree, notes) = import::from_file(&path, None, &bakery.registry, &bakery.limits)?;
            state.add_source(Source::new(tree, Some(path.clone())), notes, &bakery.limits)?
        }
    };
    state.by_spelling.insert(path, file);
    Ok(file)
}

/// The one root of a source's scene, or a slot that holds its several.
fn scene_root(state: &mut State, file: usize) -> Result<usize, BakeError> {
    let tree = state.sources[file].tree.clone();
    match (&tree.0.roots[..], state.sources[file].holder) {
        ([], _) => {
            Err(BakeErrorKind::InvalidReference
                .because("its scene has no nodes to make a prefab of"))
        }
        (&[root], _) => Ok(state.slot_of(file, root)),
        (_, Some(holder)) => Ok(holder),
        (roots, None) => {
            roots.iter().for_each(|&root| state.reach(state.slot_of(file, root)));
            let holder = state.add_slot(NodeIndex { file, node: roots[0] }, Role::Holder);
            state.sources[file].holder = Some(holder);
            Ok(holder)
        }
    }
}

/// Searches the graph of which prefab asks for which, depth first.
pub(super) fn check_cycles(state: &State, layout: &Layout) -> Result<(), BakeError> {
    let mut unexplored = FxHashMap::<usize, Vec<Request>>::default();
    for &request in &state.prefab_requests {
        if let Some(prefab) = layout.places[request.by].prefab {
            unexplored.entry(prefab).or_default().push(request);
        }
    }
    let (mut path, mut is_on_path) = (Vec::new(), vec![false; state.slots.len()]);
    for start in &state.prefab_requests {
        path.push(start.target);
        while let Some(&prefab) = path.last() {
            is_on_path[prefab] = true;
            match unexplored.get_mut(&prefab).and_then(Vec::pop) {
                Some(request) if is_on_path[request.target] => return Err(cycle(state, request)),
                Some(request) => path.push(request.target),
                None => {
                    is_on_path[prefab] = false;
                    path.pop();
                }
            }
        }
    }
    Ok(())
}

fn cycle(state: &State, Request { by, target }: Request) -> BakeError {
    let root = &state.slots[target];
    let node = label("node", root.origin.node, state.node(target).name());
    let prefab = match &state.sources[root.origin.file].path {
        Some(path) if root.role == Role::Holder => path.display().to_string(),
        Some(path) => format!("{node} of {}", path.display()),
        None => node.to_string(),
    };
    let cause = format!("the prefab that it asks for, {prefab}, contains itself");
    state.blame(by, BakeErrorKind::InvalidReference.because(cause))
}
