//! Sorts the members of a schedule into their groups.
//!
//! Among members that are free to go next, the one that was added first does. So the order depends
//! on the program's own calls alone, and never on a name or a hash.
//!
//! Members are known by their place in the list of specs, which is the order they were added in.

use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Band, Simulation, System, SystemSpec, standard};
use crate::error::{Error, ErrorKind};

/// A member's place in a frame. The steps of all that lies within it follow.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) member: usize,
    pub(super) within: usize,
}

pub(super) struct Layout {
    pub(super) steps: Vec<Step>,
    /// The members of each group, in the order they run.
    pub(super) members: Vec<Vec<usize>>,
    /// All members, in the order they are created.
    pub(super) creation: Vec<usize>,
    /// The constraints that can have no effect.
    pub(super) warnings: Vec<String>,
}

/// "`first` goes before `second`", as `owner` asked for with `argument`.
#[derive(Clone, Copy)]
struct Constraint {
    first: usize,
    second: usize,
    owner: usize,
    argument: &'static str,
}

struct Sorter<'a> {
    specs: &'a [&'static SystemSpec],
    by_id: FxHashMap<TypeId, usize>,
    warnings: Vec<String>,
}

/// The group of a member that is not a root.
pub(super) fn parent_of(spec: &SystemSpec) -> &'static SystemSpec {
    spec.group.map_or(Simulation::SPEC, |group| group())
}

/// `specs` starts with the roots, and holds the group of each member.
pub(super) fn lay_out(specs: &[&'static SystemSpec]) -> Result<Layout, Error> {
    let by_id = specs.iter().map(|spec| spec.label.id).zip(0..).collect();
    let mut sorter = Sorter { specs, by_id, warnings: Vec::new() };
    let roots = standard::ROOTS.len();
    let parents: Vec<_> = (0..specs.len())
        .map(|i| (i >= roots).then(|| sorter.by_id[&parent_of(specs[i]).label.id]))
        .collect();

    let mut constraints =
        sorter.constraints(|spec| [("before", spec.before), ("after", spec.after)]);
    constraints.retain(|constraint| sorter.has_effect(constraint, &parents));
    let rank = |i: usize| (specs[i].band, standard::goes_late(specs[i]), i);
    let mut members = vec![Vec::new(); specs.len()];
    for member in sorter.sort(&constraints, rank, "run")? {
        parents[member].into_iter().for_each(|parent| members[parent].push(member));
    }

    let mut position = vec![None; specs.len()];
    let (mut steps, mut stack) = (Vec::new(), Vec::from_iter((0..roots).rev()));
    while let Some(member) = stack.pop() {
        position[member] = Some(steps.len());
        steps.push(Step { member, within: 0 });
        stack.extend(members[member].iter().rev());
    }
    for step in (0..steps.len()).rev() {
        if let Some(parent) = parents[steps[step].member].and_then(|parent| position[parent]) {
            steps[parent].within += 1 + steps[step].within;
        }
    }
    if let Some(lost) = position.iter().position(Option::is_none) {
        return Err(nested_in_itself(lost, specs, &parents));
    }
    let constraints = sorter.constraints(|spec| {
        [("create_before", spec.create_before), ("create_after", spec.create_after)]
    });
    let creation = sorter.sort(&constraints, |i| position[i], "be created")?;
    Ok(Layout { steps, members, creation, warnings: sorter.warnings })
}

fn nested_in_itself(
    lost: usize,
    specs: &[&'static SystemSpec],
    parents: &[Option<usize>],
) -> Error {
    let mut chain = vec![lost];
    while let Some(parent) = parents[chain[chain.len() - 1]] {
        if let Some(start) = chain.iter().position(|&group| group == parent) {
            chain.drain(..start);
            break;
        }
        chain.push(parent);
    }
    let names: Vec<_> =
        chain.iter().chain(&chain[..1]).map(|&group| format!("`{}`", specs[group].name)).collect();
    Error::new(
        ErrorKind::InvalidSchedule,
        format!("a group is inside itself: {}", names.join(" is in ")),
    )
}

type Others = &'static [fn() -> &'static SystemSpec];

impl Sorter<'_> {
    fn quote(&self, owner: usize, argument: &str, other: &SystemSpec) -> String {
        let owner = self.specs[owner];
        format!("`{}` has `{argument} = {}` ({})", owner.name, other.label, owner.source)
    }

    fn describe(&self, constraint: &Constraint) -> String {
        let other =
            if constraint.owner == constraint.first { constraint.second } else { constraint.first };
        self.quote(constraint.owner, constraint.argument, self.specs[other])
    }

    /// `arguments` gives the "before" list of a member, then its "after" list.
    fn constraints(
        &mut self,
        arguments: fn(&SystemSpec) -> [(&'static str, Others); 2],
    ) -> Vec<Constraint> {
        let mut constraints = Vec::new();
        for (owner, spec) in self.specs.iter().enumerate() {
            for (is_before, (argument, others)) in [true, false].into_iter().zip(arguments(spec)) {
                for other in others.iter().map(|other| other()) {
                    let cause = match self.by_id.get(&other.label.id) {
                        None => "it is not in the schedule",
                        Some(&other) if other == owner => "that is itself",
                        Some(&other) => {
                            let (first, second) =
                                if is_before { (owner, other) } else { (other, owner) };
                            constraints.push(Constraint { first, second, owner, argument });
                            continue;
                        }
                    };
                    self.warnings.push(format!(
                        "{}, which has no effect: {cause}",
                        self.quote(owner, argument, other)
                    ));
                }
            }
        }
        constraints
    }

    fn has_effect(&mut self, constraint: &Constraint, parents: &[Option<usize>]) -> bool {
        let Constraint { first, second, .. } = *constraint;
        let (first_band, second_band) = (self.specs[first].band, self.specs[second].band);
        let cause = if parents[first] != parents[second] {
            "they are in different groups; order the groups instead"
        } else if first_band > second_band {
            if second_band == Band::First { "`first` overrides it" } else { "`last` overrides it" }
        } else {
            return first_band == second_band;
        };
        self.warnings.push(format!("{}, which has no effect: {cause}", self.describe(constraint)));
        false
    }

    /// All members in an order that meets `constraints`, the lowest `rank` first where it is free.
    fn sort<R: Ord>(
        &self,
        constraints: &[Constraint],
        rank: impl Fn(usize) -> R,
        verb: &str,
    ) -> Result<Vec<usize>, Error> {
        let mut waiting_for = vec![0; self.specs.len()];
        let mut followers = vec![Vec::new(); self.specs.len()];
        for constraint in constraints {
            waiting_for[constraint.second] += 1;
            followers[constraint.first].push(constraint.second);
        }
        let entry = |member| Reverse((rank(member), member));
        let mut free: BinaryHeap<_> =
            (0..self.specs.len()).filter(|&member| waiting_for[member] == 0).map(entry).collect();
        let mut order = Vec::new();
        while let Some(Reverse((_, member))) = free.pop() {
            order.push(member);
            for &follower in &followers[member] {
                waiting_for[follower] -= 1;
                if waiting_for[follower] == 0 {
                    free.push(entry(follower));
                }
            }
        }
        let stuck: Vec<_> =
            constraints.iter().filter(|constraint| waiting_for[constraint.first] > 0).collect();
        if stuck.is_empty() { Ok(order) } else { Err(self.cycle(&stuck, verb)) }
    }

    /// Each stuck member waits for another, so walking backwards must come round.
    fn cycle(&self, stuck: &[&Constraint], verb: &str) -> Error {
        let mut path = vec![stuck[0]];
        loop {
            let blocked = path[path.len() - 1].first;
            if let Some(start) = path.iter().position(|constraint| constraint.second == blocked) {
                path.drain(..start);
                break;
            }
            path.push(
                stuck
                    .iter()
                    .find(|constraint| constraint.second == blocked)
                    .expect("it is stuck too"),
            );
        }
        let names: Vec<_> = path
            .iter()
            .map(|constraint| format!("`{}`", self.specs[constraint.second].name))
            .collect();
        let mut message = format!(
            "systems {} cannot be ordered: each must {verb} after another",
            names.join(", ")
        );
        path.iter().for_each(|constraint| _ = write!(message, "\n  {}", self.describe(constraint)));
        Error::new(ErrorKind::InvalidSchedule, message + "\nhelp: remove one of these constraints")
    }
}
