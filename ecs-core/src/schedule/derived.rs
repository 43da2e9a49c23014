//! Finds the systems that have to run before each tick of a fixed step.
//!
//! A system with `derives = T` computes `T` from other state, once a frame. A fixed step that reads
//! `T` would see it as it was some number of ticks ago, and that number depends on the frame rate.

use super::frame::{Body, Node};
use super::order::{Layout, ancestry};
use crate::access::{Access, Parameter, Signature, accesses_of, leaves};
use crate::component::ComponentType;

/// The members outside `group` that derive what a system inside it uses, in the order that they run.
pub(super) fn needed_by(group: usize, nodes: &[Node], layout: &Layout) -> Vec<usize> {
    let members = layout.steps.iter().map(|step| step.member);
    let is_inside = |&member: &usize| ancestry(member, &layout.parents).any(|outer| outer == group);
    let (inside, outside): (Vec<_>, Vec<_>) = members.partition(is_inside);
    let derives = |member: usize| match &nodes[member].body {
        Body::System(runner) => runner.system().derives(),
        Body::Unbound(system) => system.derives(),
        _ => &[],
    };
    // From the last, since each may in turn use what one before it derives.
    let (mut users, mut needed) = (inside, Vec::new());
    for member in outside.into_iter().rev() {
        let functions = users.iter().flat_map(|&user| nodes[user].spec.stages).flatten();
        if derives(member).iter().any(|ty| functions.clone().any(|function| uses(function, ty))) {
            users.push(member);
            needed.push(member);
        }
    }
    needed.reverse();
    needed
}

fn uses(function: &Signature, ty: &ComponentType) -> bool {
    let params = leaves(function.params);
    let reaches = |param: &Parameter| match param.access {
        Access::World => true,
        Access::Jobs(job) => uses(job, ty),
        _ => false,
    };
    params.iter().any(reaches)
        || accesses_of(&params, function.filter).iter().any(|access| access.label.id == ty.id())
}
