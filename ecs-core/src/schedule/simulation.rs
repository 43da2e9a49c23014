//! Which members of a schedule are the simulation, and what those may not read.

use std::any::TypeId;

use super::Schedule;
use super::frame::Body;
use super::order::{Layout, ancestry};
use crate::error::{Error, Faults};
use crate::param::local_read;
use crate::system::{Group, Pace, Role, Stage};
use crate::world::{Declared, GroupClock, WorldCore};

impl Schedule {
    /// Declares that the group `G` is the simulation, or a part of it: what all peers of a game must agree on.
    ///
    /// - A system in it that reads local state or the frame's clock is refused by the next update, and it sees no local
    ///   entity. A `#[system_group(local)]` inside it is exempt.
    /// - Checksums leave out the frame's clock, and what systems outside it derive.
    /// - Snapshots and saves leave out the state of the systems outside it.
    /// - Each command that it records has played by the end of its tick.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Component)]
    /// #[component(local)]
    /// struct Selected;
    ///
    /// #[system(group = FixedStep)]
    /// fn heal(_: Query<Entity, With<Selected>>) {}
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.simulate::<FixedStep>().add(HealSystem);
    /// let error = schedule.update(&mut World::new(), 0.01).unwrap_err();
    /// assert!(error.to_string().starts_with("system `heal`: the simulation cannot read `Selected`"));
    /// ```
    pub fn simulate<G: Group>(&mut self) -> &mut Self {
        if !self.simulation.contains(&TypeId::of::<G>()) {
            self.simulation.push(TypeId::of::<G>());
            self.add_with_groups(G::SPEC);
            self.note_change();
        }
        self
    }

    /// Finds the side of the border that each member is on, and refuses those that would read across it.
    pub(super) fn draw_border(&mut self, layout: &Layout) -> Result<(), Error> {
        let is_declared = !self.simulation.is_empty();
        let side = |member: usize| {
            let spec = self.nodes[member].spec;
            let own = self.simulation.contains(&spec.label.id).then_some(true);
            own.or(spec.local.then_some(false))
                .or(spec.transition.map(|it| is_declared && !it.is_local))
        };
        let sides = Vec::from_iter(
            (0..self.nodes.len())
                .map(|member| ancestry(member, &layout.parents).find_map(side) == Some(true)),
        );
        for (member, node) in self.nodes.iter_mut().enumerate() {
            node.is_simulated = sides[member];
            node.is_border =
                sides[member] != layout.parents[member].is_some_and(|outer| sides[outer]);
            node.is_kept = !is_declared || sides[member] || !node.derives().is_empty();
        }
        self.nodes.iter_mut().for_each(|node| node.is_gate = node.is_border);
        for member in (0..self.nodes.len()).filter(|&member| sides[member]) {
            let outside = ancestry(member, &layout.parents).filter(|&outer| !sides[outer]);
            outside.for_each(|outer| self.nodes[outer].is_gate = true);
        }
        let mut refusals = Faults::default();
        for member in (0..self.nodes.len()).filter(|&member| sides[member]) {
            let spec = self.nodes[member].spec;
            let noun = if matches!(spec.role, Role::Group(_)) { "group" } else { "system" };
            if let Some(error) = self.find_local_read(member, layout) {
                refusals.push(error.within(&format_args!("{noun} `{}`", spec.name)));
            }
        }
        refusals.take()
    }

    fn find_local_read(&self, member: usize, layout: &Layout) -> Option<Error> {
        let node = &self.nodes[member];
        let is_fixed =
            |it: &usize| matches!(self.nodes[*it].spec.role, Role::Group(Pace::Fixed(_)));
        let mut around =
            ancestry(member, &layout.parents).take_while(|&it| self.nodes[it].is_simulated);
        // Its conditions only decide when its ticks come.
        if node.is_border && is_fixed(&member) {
            return None;
        }
        let has_own_time = node.spec.transition.is_some() || around.any(|it| is_fixed(&it));
        let states = node.spec.run_if.iter().filter(|it| it.is_local).map(|it| it.text);
        let mut states = states
            .chain(self.tests_of(node.spec).iter().filter(|it| it.is_local).map(|it| &*it.text));
        let mut required =
            node.spec.require.iter().copied().flatten().filter_map(|term| term.find_local());
        let mut functions =
            node.spec.stages.iter().enumerate().filter_map(|(stage, it)| Some((stage, (*it)?)));
        (states.next().map(|text| Error::reads_local(&text)))
            .or_else(|| required.next().map(|ty| Error::reads_local(ty)))
            .or_else(|| {
                functions.find_map(|(stage, it)| {
                    local_read(it, has_own_time && stage != Stage::Create as usize)
                })
            })
    }

    /// Whether the program gives the simulation its ticks.
    fn is_driven(&self) -> bool {
        self.nodes
            .iter()
            .any(|node| node.is_simulated && node.clock().is_some_and(|it| it.by_hand.is_some()))
    }

    /// Tells the world that this schedule updates what it has to know of that.
    pub(super) fn tell_world(&self, core: &mut WorldCore) {
        let outside = self.nodes.iter().filter(|node| !node.is_simulated);
        let is_driven = self.is_driven();
        core.kept_systems.retain(|&name| self.nodes.iter().all(|node| node.spec.name != name));
        core.kept_systems
            .extend(self.nodes.iter().filter(|node| node.is_kept).map(|node| node.spec.name));
        #[cfg(feature = "serde")]
        {
            crate::events::AllStreams::of(core).deliver_loaded();
            core.storage().deliver_reactions();
            core.storage().load_reactions(Vec::new());
        }
        if !self.simulation.is_empty() {
            core.declared = Some(Declared {
                derived: outside.flat_map(|node| node.derives()).map(|ty| ty.id()).collect(),
                is_driven,
            });
        }
    }

    /// The same for the clocks of its groups, after each frame or tick. Where the world has loaded some, it takes those.
    #[inline]
    pub(super) fn share_clocks(&mut self, core: &mut WorldCore) {
        if core.clocks.are_loaded {
            let loaded = std::mem::take(&mut core.clocks);
            core.time = if core.has_local_frames() { core.time } else { loaded.frame };
            self.load_clocks(loaded.list);
        }
        core.clocks.frame = core.time;
        core.clocks.list.clear();
        for node in self.clocked.iter().map(|&group| &self.nodes[group]) {
            core.clocks.list.extend(
                node.clock().map(|clock| clock.describe(node.spec.name, node.is_simulated)),
            );
        }
    }

    #[cold]
    fn load_clocks(&mut self, mut loaded: Vec<GroupClock>) {
        let keeps_own = self.is_driven();
        for node in self.nodes.iter_mut().filter(|node| node.is_simulated || !keeps_own) {
            if let Body::Group { clock: Some(clock), .. } = &mut node.body {
                let saved = loaded
                    .iter()
                    .position(|it| it.name == node.spec.name)
                    .map(|it| loaded.remove(it));
                clock.load(saved.as_ref());
            }
        }
    }
}
