//! Follows a path such as `slots[2].position.x` through a tree.

use super::{MAX_DEPTH, Node, too_deep};
use crate::error::Error;
use crate::names::AXES;

/// The most fields that an error lists.
const LISTED: usize = 20;

/// Takes the first step off a path: `.name`, `[2]`, or `["any text"]`.
fn split(path: &str) -> Option<(&str, &str)> {
    if let Some(rest) = path.strip_prefix("[\"") {
        return rest.split_once("\"]");
    }
    let (step, rest) = match path.strip_prefix('[') {
        Some(rest) => rest.split_once(']')?,
        None => {
            let path = path.strip_prefix('.').unwrap_or(path);
            path.split_at(path.find(['.', '[']).unwrap_or(path.len()))
        }
    };
    (!step.is_empty()).then_some((step, rest))
}

/// Puts what `make` returns at `path`. That is told how many levels lie around it.
pub(crate) fn replace(
    node: &mut Node,
    path: &str,
    make: impl FnOnce(usize) -> Result<Node, Error>,
) -> Result<(), Error> {
    let (branch, depth) = follow(node, path)?;
    *branch = make(depth).map_err(|error| error.under(path))?;
    Ok(())
}

/// The branch at `path`, and how many levels lie around it.
pub(crate) fn follow<'a>(
    mut node: &'a mut Node,
    path: &str,
) -> Result<(&'a mut Node, usize), Error> {
    let (mut rest, mut depth) = (path, 0);
    while !rest.is_empty() {
        let passed = &path[..path.len() - rest.len()];
        let (step, after) = split(rest).ok_or_else(|| {
            Error::new(format_args!("`{path}` is no path; write it as in `a.b[2]`"))
        })?;
        node = child(node, step, &mut depth).map_err(|error| error.under(passed))?;
        rest = after;
    }
    Ok((node, depth))
}

/// An option takes no step, and the name of a variant may be left out.
fn child<'a>(node: &'a mut Node, step: &str, depth: &mut usize) -> Result<&'a mut Node, Error> {
    let is_step = |key: &Node| key.as_key().as_deref() == Some(step);
    *depth += usize::from(!matches!(node, Node::Some(_)));
    if *depth > MAX_DEPTH {
        return Err(too_deep());
    }
    let is_vector = matches!(node, Node::Vector(_));
    match node {
        Node::Some(inner) => child(inner, step, depth),
        Node::Variant(entry) => match is_step(&entry.0) {
            true => Ok(&mut entry.1),
            false => child(&mut entry.1, step, depth),
        },
        Node::List(items) | Node::Vector(items) => {
            let axis = AXES.iter().position(|&axis| is_vector && axis == step);
            let (index, len) = (axis.or(step.parse().ok()), items.len());
            index.and_then(|index| items.get_mut(index)).ok_or_else(|| {
                Error::new(format_args!("there is no item `{step}`: the length is {len}"))
            })
        }
        Node::Map(entries) => match entries.iter().position(|(key, _)| is_step(key)) {
            Some(place) => Ok(&mut entries[place].1),
            None => {
                let keys = entries.iter().filter_map(|(key, _)| key.as_key()).take(LISTED);
                let keys = Vec::from_iter(keys).join("`, `");
                Err(Error::new(format_args!("there is no field `{step}` among `{keys}`")))
            }
        },
        Node::Null | Node::Absent => {
            Err(Error::new(format_args!("there is no `{step}` in null; write the whole of it")))
        }
        _ => Err(Error::new(format_args!("there is no `{step}` in a value without parts"))),
    }
}
