//! Lets a search for a desync look at the world after each member that has had its turn.

use super::frame::{Body, Frame};
use super::order::Step;
use crate::world::{By, World};

/// Where in a frame a probe is.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Place {
    /// That of the nearest clock.
    pub(crate) tick: u64,
    /// The system that has just run. At a playback point, those whose commands have played.
    pub(crate) systems: Vec<&'static str>,
    /// That point, or the group whose tick has ended.
    pub(crate) point: Option<&'static str>,
}

impl Place {
    /// Outside the systems.
    pub(crate) fn between_ticks(world: &World) -> Self {
        Self {
            tick: world.core.clocks.of_simulation().unwrap_or(world.core.time).tick,
            systems: Vec::new(),
            point: None,
        }
    }
}

pub(crate) struct Probe {
    pub(crate) look: Box<dyn FnMut(&World, Place)>,
    /// The systems that had commands waiting at the last look.
    waiting: Vec<&'static str>,
}

impl Probe {
    pub(crate) fn new(look: impl FnMut(&World, Place) + 'static) -> Self {
        Self { look: Box::new(look), waiting: Vec::new() }
    }
}

impl Frame<'_> {
    #[cold]
    pub(super) fn run_probed(&mut self, mut steps: &[Step]) {
        while let Some(&Step { member, within }) = steps.first()
            && !self.has_lost_world()
        {
            let own;
            (own, steps) = steps.split_at(1 + within);
            let node = &self.nodes[member];
            let former = match node.body {
                Body::System(_) => self.world.begin_act(|| By::System(node.spec.name)),
                _ => None,
            };
            self.run_untimed(own);
            self.world.end_act(former);
            if !matches!(self.nodes[member].body, Body::Group { .. }) {
                self.look_at(member);
            }
        }
    }

    /// After the turn of a system or point, or a tick of a group. In a declared simulation, others are passed over.
    #[inline]
    pub(super) fn look_at(&mut self, member: usize) {
        if self.probe.is_some() && !self.has_lost_world() {
            self.look(member);
        }
    }

    #[cold]
    fn look(&mut self, member: usize) {
        let (node, core) = (&self.nodes[member], &self.world.core);
        let Some(probe) =
            self.probe.as_mut().filter(|_| node.is_simulated || core.declared.is_none())
        else {
            return;
        };
        let recorders = self.world.waiting_commands().into_iter();
        let (tick, waiting) =
            (core.time.tick, Vec::from_iter(recorders.filter_map(|(_, it)| it.system.or(it.job))));
        let mut played = std::mem::replace(&mut probe.waiting, waiting.clone());
        for name in waiting {
            played
                .iter()
                .position(|it| *it == name)
                .into_iter()
                .for_each(|place| _ = played.remove(place));
        }
        played.dedup();
        let (systems, point) = match node.body {
            Body::System(_) => (vec![node.spec.name], None),
            _ => (played, Some(node.spec.name)),
        };
        (probe.look)(self.world, Place { tick, systems, point });
    }
}
