//! Describes a schedule in words.

use std::any::TypeId;
use std::fmt::Write;

use super::frame::Body;
use super::order::Layout;
use super::{Schedule, standard};
use crate::access::{
    Access, AccessItem, AccessKind, Channel, Parameter, Term, accesses_of, leaves,
};
use crate::commands::EndOfTick;
use crate::system::{Pace, Role, Stage};
use crate::util::name::Label;

/// What a system or job uses.
#[derive(Clone, Default)]
struct Footprint {
    accesses: Vec<AccessItem>,
    emits: Vec<Label>,
    reads_events: Vec<Label>,
    records_for: Vec<Label>,
    /// Its readers, joins and orders.
    uses: Vec<String>,
}

impl Footprint {
    /// `clock` is the nearest group with one.
    fn of(params: &[Parameter], filter: Term, clock: Option<Label>) -> Self {
        let mut footprint = Self { accesses: accesses_of(params, filter), ..Self::default() };
        let notable = |term: Term| term.notable_parts().into_iter().map(|part| part.to_string());
        footprint.uses.extend(notable(filter));
        for param in leaves(params) {
            if let Access::Row(term)
            | Access::Query(term)
            | Access::Single(term)
            | Access::OptionalSingle(term) = param.access
            {
                footprint.uses.extend(notable(term));
            }
            match param.access.channel() {
                Channel::Removed(ty) => footprint.uses.push(format!("Removed<{ty}>")),
                Channel::Exited(filter) => footprint.uses.push(format!("Exited<{filter}>")),
                Channel::Index(ty) => footprint.uses.push(format!("Index<{ty}>")),
                Channel::Emit(label) => footprint.emits.push(label),
                Channel::Events(label) => footprint.reads_events.push(label),
                Channel::Commands(label) => {
                    footprint.records_for.push(EndOfTick::resolve(label, clock))
                }
                _ => {}
            }
        }
        footprint
    }

    fn waits_for(&self, earlier: &Self) -> bool {
        self.accesses
            .iter()
            .any(|access| earlier.accesses.iter().any(|other| access.conflicts_with(other)))
            || self
                .reads_events
                .iter()
                .any(|read| earlier.emits.iter().any(|sent| sent.id == read.id))
    }

    fn clauses(&self) -> Vec<String> {
        let accesses = |write| {
            let shown = self.accesses.iter().filter(move |access| {
                access.write == write && access.kind != AccessKind::GroupBits
            });
            shown.map(ToString::to_string).collect()
        };
        let labels = |labels: &[Label]| labels.iter().map(ToString::to_string).collect();
        [
            clause("writes", accesses(true)),
            clause("reads", accesses(false)),
            clause("uses", self.uses.clone()),
            clause("emits", labels(&self.emits)),
            clause("receives", labels(&self.reads_events)),
            clause("records for", labels(&self.records_for)),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

fn clause(verb: &str, names: Vec<String>) -> Option<String> {
    (!names.is_empty()).then(|| format!("{verb} {}", names.join(", ")))
}

struct Explainer<'a> {
    schedule: &'a Schedule,
    layout: &'a Layout,
    /// The points that some system or job records for.
    fed: Vec<TypeId>,
    /// The jobs that may be running at this place in the frame.
    in_flight: Vec<(&'static str, Footprint)>,
    text: String,
}

impl Schedule {
    /// Describes a frame: the order, what each system and job reads and writes, which jobs it
    /// waits for, and the sync points.
    ///
    /// It also says why a member did not run at its last turn. For the rest it assumes that every system runs and
    /// schedules each of its jobs.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Player;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// #[system(require = Player)]
    /// fn steer() {}
    ///
    /// schedule.add(SteerSystem).update(&mut world, 0.01)?;
    /// assert!(schedule.explain().contains("steer: did not run"));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn explain(&self) -> String {
        let layout = match self.lay_out() {
            Ok(layout) => layout,
            Err(error) => return format!("error: {error}\n"),
        };
        let fed = self.nodes.iter().enumerate().flat_map(|(member, node)| {
            let with_jobs = |param: Parameter| {
                if let Access::Jobs(job) = param.access { leaves(job.params) } else { vec![param] }
            };
            let params =
                node.spec.stages[Stage::Update as usize].map_or(&[][..], |update| update.params);
            let clock = self.clock_label(member, &layout);
            leaves(params).into_iter().flat_map(with_jobs).filter_map(move |param| {
                if let Channel::Commands(point) = param.access.channel() {
                    Some(EndOfTick::resolve(point, clock).id)
                } else {
                    None
                }
            })
        });
        let mut explainer = Explainer {
            schedule: self,
            layout: &layout,
            fed: fed.collect(),
            in_flight: Vec::new(),
            text: String::new(),
        };
        (0..standard::ROOTS.len()).for_each(|root| explainer.member(root, 0));
        explainer.line(0, "end of frame", vec!["sync point".to_owned()]);
        layout
            .warnings
            .iter()
            .fold(explainer.text, |text, warning| text + "warning: " + warning + "\n")
    }
}

impl Explainer<'_> {
    fn line(&mut self, depth: usize, title: &str, clauses: Vec<String>) {
        let separator = if clauses.is_empty() { "" } else { ": " };
        _ = writeln!(self.text, "{}{title}{separator}{}", "  ".repeat(depth), clauses.join("; "));
    }

    fn waits(&self, footprint: &Footprint) -> Option<String> {
        let earlier = self.in_flight.iter().filter(|(_, earlier)| footprint.waits_for(earlier));
        clause("waits for", earlier.map(|(name, _)| format!("job {name}")).collect())
    }

    fn member(&mut self, member: usize, depth: usize) {
        let node = &self.schedule.nodes[member];
        let mut clauses = Vec::from_iter(match node.spec.role {
            _ if !node.is_enabled() => Some("switched off".to_owned()),
            Role::PlaybackPoint => None,
            _ => self
                .schedule
                .why_skipped(member, self.layout)
                .map(|why| format!("did not run, as {why}")),
        });
        let added = self.schedule.tests_of(node.spec).iter().map(|it| &*it.text);
        let own = node.spec.transition.map(|it| it.text).into_iter();
        let texts = own.chain(node.spec.run_if.iter().map(|it| it.text)).chain(added);
        clauses.extend(clause("needs", texts.map(|text| format!("`{text}`")).collect()));
        match node.spec.role {
            Role::Group(_) => {
                if let Body::Group { clock: Some(clock), .. } = &node.body {
                    clauses.extend(match clock.pace() {
                        Pace::Fixed(step) => Some(format!("once per {step} s")),
                        Pace::Variable(step) => Some(format!("at most once per {step} s")),
                        Pace::EveryFrame => None,
                    });
                }
                if matches!(node.spec.role, Role::Group(Pace::Fixed(_))) {
                    let derived = self.schedule.derived_for(member, self.layout);
                    clauses.extend(clause(
                        "each tick first runs",
                        derived
                            .iter()
                            .map(|&it| self.schedule.nodes[it].spec.name.to_owned())
                            .collect(),
                    ));
                }
                self.line(depth, node.spec.name, clauses);
                self.layout.members[member].iter().for_each(|&inner| self.member(inner, depth + 1));
                if self.fed.contains(&node.spec.label.id) {
                    let title = format!("[end of a tick of {}]", node.spec.name);
                    self.line(
                        depth + 1,
                        &title,
                        vec!["sync point when it has commands".to_owned()],
                    );
                }
            }
            Role::PlaybackPoint => {
                if self.fed.contains(&node.spec.label.id) {
                    clauses.push("sync point when it has commands".to_owned());
                }
                self.line(depth, &format!("[{}]", node.spec.name), clauses);
            }
            Role::System | Role::Job { .. } => {
                let params = leaves(
                    node.spec.stages[Stage::Update as usize].map_or(&[], |update| update.params),
                );
                self.system(member, &params, clauses, depth);
            }
        }
    }

    fn system(
        &mut self,
        member: usize,
        params: &[Parameter],
        mut clauses: Vec<String>,
        depth: usize,
    ) {
        let (name, clock) =
            (self.schedule.nodes[member].spec.name, self.schedule.clock_label(member, self.layout));
        let footprint = Footprint::of(params, Term::All(&[]), clock);
        clauses.extend(footprint.clauses());
        clauses.extend(self.waits(&footprint));
        self.in_flight.retain(|(_, earlier)| !footprint.waits_for(earlier));
        if params.iter().any(|param| matches!(param.access, Access::World)) {
            clauses.push("takes the world, so sync point when it changes the structure".to_owned());
        }
        self.line(depth, name, clauses);
        for param in params {
            let Access::Jobs(job) = param.access else { continue };
            let footprint = Footprint::of(job.params, job.filter, clock);
            let tiles = job.loop_plan().takes_tiles.then(|| "runs in tiles".to_owned());
            let clauses = footprint
                .clauses()
                .into_iter()
                .chain(self.waits(&footprint))
                .chain(tiles)
                .collect();
            self.line(depth + 1, &format!("job {}", job.name), clauses);
            // A later user of what this job writes waits for it, and so for those before it.
            for (_, earlier) in &mut self.in_flight {
                earlier.accesses.retain(|old| {
                    !footprint.accesses.iter().any(|new| new.write && new.key() == old.key())
                });
            }
            self.in_flight.push((job.name, footprint));
        }
    }
}
