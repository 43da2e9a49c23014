//! Finds prefabs, reads their files, and refuses those that contain themselves.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::state::{Request, Role, Source, State};
use crate::authoring::names::Asker;
use crate::authoring::reference::PrefabRef;
use crate::components::NodeIndex;
use crate::diagnostics::error::{BakeError, BakeErrorKind, label};
use crate::diagnostics::quote::quote;
use crate::import::{ImportSettings, Importer, paths};
use crate::limits;

/// The slot of the root of a prefab that the node `from` names.
pub(super) fn find(
    import: &ImportSettings,
    state: &mut State,
    from: NodeIndex,
    prefab: &PrefabRef,
) -> Result<Option<usize>, BakeError> {
    let node_of = |state: &State, file: usize, asker| {
        let node = state.sources[file].tree.resolve_for(asker, &prefab.node);
        node.map(|node| node.map(|node| state.slot_of(file, node)))
    };
    let Some(written) = &prefab.file else {
        return node_of(state, from.file, Asker::Node(from.node));
    };
    let folder = match &state.sources[from.file].path {
        Some(path) => path.parent(),
        None => import.prefab_folder.as_deref(),
    };
    // Blender starts a relative path with two slashes.
    let path =
        paths::resolve(folder, written.strip_prefix("//").unwrap_or(written)).map_err(|error| {
            error.within(format_args!("cannot read the prefab \"{}\"", quote(written)))
        })?;
    let file = open(import, state, path)?;
    let root =
        node_of(state, file, Asker::Scene).transpose().unwrap_or_else(|| scene_root(state, file));
    root.map(Some).map_err(|error| error.in_file(state.sources[file].path.as_deref()))
}

/// The source for a file, which is read the first time.
fn open(import: &ImportSettings, state: &mut State, path: PathBuf) -> Result<usize, BakeError> {
    if let Some(&file) = state.by_spelling.get(&path) {
        return Ok(file);
    }
    state.tracker.note(&path);
    let known = path.canonicalize().ok().and_then(|canonical| state.by_path.get(&canonical));
    let file = match known {
        Some(&file) => file,
        None => {
            paths::check_regular(&path)?;
            limits::check(state.sources.len(), import.limits.prefab_files, "prefab files")?;
            let importer = Importer::new(import, None, state.nodes, &state.tracker);
            let (tree, notes) = importer.read_file(&path)?;
            state.add_source(Source::new(tree, Some(path.clone())), notes, &import.limits)?
        }
    };
    state.by_spelling.insert(path, file);
    Ok(file)
}

/// The root of a source's scene as a prefab: the node that has the scene's properties, or else its
/// one root, or else a slot that holds its several.
fn scene_root(state: &mut State, file: usize) -> Result<usize, BakeError> {
    let tree = state.sources[file].tree.clone();
    let holder =
        match (&tree.forest().roots[..], tree.forest().scene_node, state.sources[file].holder) {
            (.., Some(holder)) => return Ok(holder),
            (_, Some(node), _) => state.slot_of(file, node),
            ([], ..) => {
                let cause = "its scene has no nodes to make a prefab of";
                return Err(BakeErrorKind::InvalidReference.because(cause));
            }
            (&[root], ..) => return Ok(state.slot_of(file, root)),
            (&[first, ..], ..) => state.add_slot(NodeIndex { file, node: first }, Role::Holder),
        };
    tree.forest().roots.iter().for_each(|&root| state.reach(state.slot_of(file, root)));
    state.sources[file].holder = Some(holder);
    Ok(holder)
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
        Some(path) if state.sources[root.origin.file].holder == Some(target) => {
            path.display().to_string()
        }
        Some(path) => format!("{node} of {}", path.display()),
        None => node.to_string(),
    };
    let cause = format!("the prefab that it asks for, {prefab}, contains itself");
    state.blame(by, BakeErrorKind::InvalidReference.because(cause))
}
