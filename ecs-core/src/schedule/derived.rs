//! Finds the systems that have to run before each tick of a fixed step.
//!
//! A system with `derives = T` computes `T` from other state, once a frame. A fixed step that reads
//! `T` would see it as it was some number of ticks ago, and that number depends on the frame rate.

use super::Schedule;
use super::order::{Layout, ancestry};
use crate::access::{Access, Parameter, Signature, accesses_of, leaves};
use crate::component::ComponentType;

impl Schedule {
    /// The members outside `group` that derive what a system inside it uses, in the order that they run.
    pub(super) fn derived_for(&self, group: usize, layout: &Layout) -> Vec<usize> {
        let members = layout.steps.iter().map(|step| step.member);
        let is_inside = |&member: &usize| ancestry(member, &layout.parents).any(|it| it == group);
        let (inside, outside): (Vec<_>, Vec<_>) = members.partition(is_inside);
        let derives = |member: usize| self.nodes[member].derives();
        let reaches = |member: usize, ty: &ComponentType| {
            let spec = self.nodes[member].spec;
            self.reads_anything(member)
                || spec.stages.iter().flatten().any(|function| uses(function, ty))
        };
        // From the last, since each may in turn use what one before it derives.
        let (mut users, mut needed) = (inside, Vec::new());
        if users.len() > 1 {
            // The conditions around it are tested between its ticks, and a tick can change a state.
            users
                .extend(ancestry(group, &layout.parents).skip(1).chain(layout.transitions.clone()));
        }
        for member in outside.into_iter().rev() {
            if derives(member).iter().any(|ty| users.iter().any(|&user| reaches(user, ty))) {
                users.push(member);
                needed.push(member);
            }
        }
        needed.reverse();
        needed
    }

    /// The systems outside the simulation that derive something, and may move rows for that. Once a frame, they would do so
    /// at other ticks on each peer.
    pub(super) fn restructuring(&self, layout: &Layout) -> Vec<usize> {
        let restructures = |function: &&Signature| {
            leaves(function.params)
                .iter()
                .any(|it| matches!(it.access, Access::World) || it.access.records())
        };
        let is_one = |&member: &usize| {
            let node = &self.nodes[member];
            !node.is_simulated
                && !node.derives().is_empty()
                && node.spec.stages.iter().flatten().any(restructures)
        };
        layout.steps.iter().map(|step| step.member).filter(is_one).collect()
    }

    /// Whether it has a `run_if`.
    pub(super) fn reads_anything(&self, member: usize) -> bool {
        let spec = self.nodes[member].spec;
        spec.run_if.iter().any(|it| !it.is_state)
            || self.tests_of(spec).iter().any(|it| !it.is_state)
    }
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
