//! Checks that a file's nodes form a forest, and picks the scene.

use super::document::{Document, NodeData};
use super::extensions::INSTANCING;
use crate::authoring::index::Index;
use crate::diagnostics::error::{BakeError, BakeErrorKind, label};

fn refuse(nodes: &[NodeData], index: usize, cause: impl std::fmt::Display) -> BakeError {
    BakeErrorKind::Malformed.because(cause).at_node(index, nodes[index].name.as_deref())
}

/// The parent of each node.
pub(super) fn parents(nodes: &[NodeData]) -> Result<Vec<Option<usize>>, BakeError> {
    let name = |index: usize| label("node", index, nodes[index].name.as_deref());
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &Index(child) in &node.children {
            let (culprit, cause) = match parents.get_mut(child).map(|parent| parent.replace(index))
            {
                None => (
                    index,
                    format!("its child {child} does not exist; the file has {} nodes", nodes.len()),
                ),
                Some(_) if child == index => {
                    (index, "it is its own child, which is a loop".to_owned())
                }
                Some(None) => continue,
                Some(Some(first)) if first == index => {
                    (index, format!("it lists {} twice", name(child)))
                }
                Some(Some(first)) => {
                    (child, format!("it has two parents, {} and {}", name(first), name(index)))
                }
            };
            return Err(refuse(nodes, culprit, cause));
        }
    }
    match find_loop(&parents) {
        Some(index) => Err(refuse(nodes, index, "it is its own ancestor, which is a loop")),
        None => Ok(parents),
    }
}

/// A node on a loop. Each climb ends at the first node that any climb has passed.
fn find_loop(parents: &[Option<usize>]) -> Option<usize> {
    let mut passed_by = vec![None; parents.len()];
    (0..parents.len()).find_map(|start| {
        let mut node = start;
        while passed_by[node].is_none() {
            passed_by[node] = Some(start);
            node = parents[node]?;
        }
        (passed_by[node] == Some(start)).then_some(node)
    })
}

/// The index and the roots of the `wanted` scene, or else of the default one, or else of the first. In a file
/// without scenes, they are all the nodes that have no parent.
pub(super) fn roots(
    document: &Document,
    parents: &[Option<usize>],
    wanted: Option<usize>,
    is_misnumbered: bool,
) -> Result<(Option<usize>, Vec<usize>), BakeError> {
    let Document { scene: default, scenes, nodes, .. } = document;
    let index = match wanted.or(default.map(|index| index.0)) {
        None if scenes.is_empty() => {
            return Ok((None, (0..nodes.len()).filter(|&node| parents[node].is_none()).collect()));
        }
        index => index.unwrap_or(0),
    };
    let scene = scenes.get(index).ok_or_else(|| {
        let kind = wanted.map_or(BakeErrorKind::Malformed, |_| BakeErrorKind::InvalidReference);
        kind.because(format!(
            "scene {index} does not exist; the file has {}, numbered from 0",
            scenes.len()
        ))
    })?;
    if index + 1 < scenes.len() && is_misnumbered {
        return Err(misnumbered().within(format_args!("scene {index}")));
    }
    let mut listed = vec![false; nodes.len()];
    for &Index(root) in &scene.nodes {
        let Some(parent) = parents.get(root) else {
            let cause = format!(
                "scene {index}: its node {root} does not exist; the file has {} nodes",
                nodes.len()
            );
            return Err(BakeErrorKind::Malformed.because(cause));
        };
        if let &Some(parent) = parent {
            let parent = label("node", parent, nodes[parent].name.as_deref());
            return Err(refuse(
                nodes,
                root,
                format!("it is a root of scene {index} and also a child of {parent}"),
            ));
        }
        if std::mem::replace(&mut listed[root], true) {
            return Err(refuse(nodes, root, format!("scene {index} lists it twice")));
        }
    }
    Ok((Some(index), scene.nodes.iter().map(|root| root.0).collect()))
}

/// Blender 5.0 renumbers each scene's nodes as if those that became instances were gone, but removes
/// only those of the last scene. That leaves nodes in no scene, which it otherwise never writes.
fn is_misnumbered(Document { asset, scenes, nodes, .. }: &Document) -> bool {
    let has_stray = || {
        let mut is_listed = vec![false; nodes.len()];
        let lists = scenes.iter().map(|it| &it.nodes).chain(nodes.iter().map(|it| &it.children));
        for &Index(node) in lists.flatten().filter(|node| node.0 < nodes.len()) {
            is_listed[node] = true;
        }
        is_listed.contains(&false)
    };
    scenes.len() > 1
        && asset.generator.0.starts_with("Khronos glTF Blender I/O")
        && nodes.iter().any(|node| node.extensions.0.contains_key(INSTANCING))
        && has_stray()
}

/// In a file that Blender has misnumbered, only the indices within the last scene are right. The
/// others may even close a loop or claim that scene's nodes, so they are dropped.
///
/// Returns the nodes outside that scene, which must not be baked. A sound file has none.
pub(super) fn cut_misnumbered(document: &mut Document) -> Vec<usize> {
    let Some(last) = document.scenes.last().filter(|_| is_misnumbered(document)) else {
        return Vec::new();
    };
    let (mut is_outside, mut stack) = (vec![true; document.nodes.len()], last.nodes.clone());
    while let Some(Index(node)) = stack.pop() {
        if is_outside.get_mut(node).is_some_and(std::mem::take) {
            stack.extend(&document.nodes[node].children);
        }
    }
    let outside = Vec::from_iter((0..is_outside.len()).filter(|&node| is_outside[node]));
    for &node in &outside {
        document.nodes[node].children.clear();
        document.nodes[node].extensions.0.remove(INSTANCING);
    }
    // The bones of every skin are renumbered once for each scene.
    document.skins.0.clear();
    outside
}

pub(super) fn misnumbered() -> BakeError {
    BakeErrorKind::Malformed.because(
        "Blender has numbered the nodes wrongly, as it does with GPU instances in any scene but the \
         last; export with Include > Active Scene, or without GPU Instances",
    )
}
