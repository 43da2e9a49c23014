//! Finds the systems that have to run again: before each tick of a fixed step, and for late entities.
//!
//! A system with `derives = T` computes `T` from other state, once a frame. A fixed step that reads
//! `T` would see it as it was some number of ticks ago, and that number depends on the frame rate.
//! An entity that is spawned later in the frame would be drawn with a `T` that was never computed.

use super::Schedule;
use super::frame::{Body, Frame};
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

    /// Tells each point the deriving systems before it that share its clock and its side of the border.
    pub(super) fn plan_points(&mut self, layout: &Layout) {
        let mut before = Vec::new();
        for member in layout.steps.iter().map(|step| step.member) {
            let node = &self.nodes[member];
            let setting = (self.clock_label(member, layout).map(|it| it.id), node.is_simulated);
            if let Body::Point(_) = node.body {
                let alike = before.iter().filter(|&&(_, theirs)| theirs == setting);
                self.nodes[member].derived = alike.map(|&(system, _)| system).collect();
            } else if !node.derives().is_empty() {
                before.push((member, setting));
            }
        }
    }

    /// Whether it has a `run_if`.
    pub(super) fn reads_anything(&self, member: usize) -> bool {
        let spec = self.nodes[member].spec;
        spec.run_if.iter().any(|it| !it.is_state)
            || self.tests_of(spec).iter().any(|it| !it.is_state)
    }
}

impl Frame<'_> {
    /// After a point, runs the systems again that derive a type which an entity has got since their turn.
    pub(super) fn derive_for_new(&mut self, point: usize) {
        for index in 0..self.nodes[point].derived.len() {
            let member = self.nodes[point].derived[index];
            if !self.has_lost_world() && self.has_new_entities(member) {
                self.derive_again(point, member);
            }
        }
    }

    fn has_new_entities(&self, member: usize) -> bool {
        let (node, storage) = (&self.nodes[member], self.world.core.storage());
        let Body::System(runner) = &node.body else { return false };
        let is_new = |ty: &ComponentType, is_local| {
            storage.last_arrival(ty.id(), is_local) > runner.status.last_version
        };
        node.derives().iter().any(|ty| is_new(ty, false) || !node.is_simulated && is_new(ty, true))
    }

    #[inline(never)]
    fn derive_again(&mut self, point: usize, member: usize) {
        if ancestry(member, &self.layout.parents).all(|it| self.nodes[it].skipped().is_none()) {
            self.look_at(point);
            let first = self.world.core.next_sequence();
            self.run_alone(member);
            self.play_leftovers(first);
        }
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
