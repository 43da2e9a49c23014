//! Turns the instances of `EXT_mesh_gpu_instancing` into children of the node that holds them.
//!
//! They are counted before any is read, so a file past the limit costs no memory. A fault in the
//! poses fails the bake only once it reaches their node, which may be in another scene.

use std::collections::BTreeMap;

use glam::Quat;
use serde_json::value::RawValue;

use super::accessors::Accessors;
use super::extensions::INSTANCING;
use super::json::{object, strict};
use crate::authoring::forest::Forest;
use crate::authoring::index::Index;
use crate::authoring::node::{Node, NodeKind};
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::quote;
use crate::limits::{self, Limits};

const POSE: [&str; 3] = ["TRANSLATION", "ROTATION", "SCALE"];

object! {
    struct Instancing is "an object with `attributes`" {
        "attributes" => attributes: BTreeMap<String, Index>,
    }
}

/// The instances of one node.
pub(super) struct Batch<'a> {
    pub(super) holder: usize,
    pub(super) extension: &'a RawValue,
    /// What each instance is, but for its pose.
    pub(super) model: Node,
}

/// Returns the attributes that are no part of a pose, each with the first node that has it.
pub(super) fn add(
    forest: &mut Forest,
    batches: &[Batch],
    accessors: &mut Accessors,
    earlier_nodes: usize,
    limits: &Limits,
) -> Result<BTreeMap<String, usize>, BakeError> {
    let counted: Vec<_> = batches.iter().map(|batch| count(batch, accessors)).collect();
    let counts = counted.iter().flatten().map(|&(_, count)| count);
    let total = counts.fold(earlier_nodes + forest.nodes.len(), usize::saturating_add);
    limits::check(total, limits.nodes, "nodes and instances")?;

    let mut unread = BTreeMap::new();
    for (batch, counted) in batches.iter().zip(counted) {
        let added = counted.and_then(|(instancing, count)| {
            for name in instancing.attributes.keys().filter(|name| !POSE.contains(&name.as_str())) {
                unread.entry(name.clone()).or_insert(batch.holder);
            }
            add_batch(forest, batch, &instancing, count, accessors)
        });
        if let Err(error) = added {
            forest.faults.insert(batch.holder, error.within(format_args!("`{INSTANCING}`")));
        }
    }
    Ok(unread)
}

fn count(batch: &Batch, accessors: &mut Accessors) -> Result<(Instancing, usize), BakeError> {
    let instancing: Instancing = strict(batch.extension)?;
    let mut first = None;
    for (name, &Index(accessor)) in &instancing.attributes {
        let count = accessors.count(accessor).map_err(|error| error.within(quote(name)))?;
        let &mut (other, expected) = first.get_or_insert((name, count));
        if count != expected {
            return Err(BakeErrorKind::Malformed.because(format_args!(
                "its {} has {expected} elements, and its {} has {count}",
                quote(other),
                quote(name)
            )));
        }
    }
    let (_, count) =
        first.ok_or_else(|| BakeErrorKind::Malformed.because("it has no attributes"))?;
    Ok((instancing, count))
}

fn add_batch(
    forest: &mut Forest,
    batch: &Batch,
    instancing: &Instancing,
    count: usize,
    accessors: &mut Accessors,
) -> Result<(), BakeError> {
    let positions = instancing.read(POSE[0], |index| accessors.vectors(index))?;
    let rotations = instancing.read(POSE[1], |index| accessors.rotations(index))?;
    let scales = instancing.read(POSE[2], |index| accessors.vectors(index))?;
    for number in 0..count {
        let node = Node { kind: NodeKind::Instance(number), ..batch.model.clone() }
            .with_position(positions.get(number).copied().unwrap_or_default())
            .with_rotation(rotations.get(number).copied().map_or(Quat::IDENTITY, Quat::from_array))
            .with_scale(scales.get(number).copied().unwrap_or([1.0; 3]));
        if let Some(flaw) = node.flaw {
            return Err(BakeErrorKind::Malformed.because(format_args!("instance {number}: {flaw}")));
        }
        forest.push(Some(batch.holder), node);
    }
    Ok(())
}

impl Instancing {
    /// It is empty if there is no such attribute.
    fn read<T>(
        &self,
        name: &str,
        read: impl FnOnce(usize) -> Result<Vec<T>, BakeError>,
    ) -> Result<Vec<T>, BakeError> {
        let values = self.attributes.get(name).map_or(Ok(Vec::new()), |accessor| read(accessor.0));
        values.map_err(|error| error.within(name))
    }
}
