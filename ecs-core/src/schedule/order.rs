//! Sorts the members of a schedule into their groups.
//!
//! Among members that are free to go next, the one that was added first does. So the order depends
//! on the program's own calls alone, and never on a name or a hash.
//!
//! Members are known by their place in the list of specs, which is the order they were added in.

use std::any::TypeId;
use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Simulation, standard};
use crate::error::{Error, ErrorKind};
use crate::system::{Band, System, SystemSpec};

/// A member's place in a frame. The steps of all that lies within it follow.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) member: usize,
    pub(super) within: usize,
}

#[derive(Default)]
pub(super) struct Layout {
    pub(super) steps: Vec<Step>,
    /// The members of each group, in the order they run.
    pub(super) members: Vec<Vec<usize>>,
    /// The group of each member that is not a root.
    pub(super) parents: Vec<Option<usize>>,
    /// All members, in the order they are created.
    pub(super) creation: Vec<usize>,
    /// The constraints that can have no effect.
    pub(super) warnings: Vec<String>,
}

/// "`first` goes before `second`", as `owner` asked for with `argument = other`. Where those two lie
/// in different groups, it is the groups around them that are ordered.
#[derive(Clone, Copy)]
struct Constraint {
    first: usize,
    second: usize,
    owner: usize,
    other: usize,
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

    let is_lost = |&member: &usize| ancestry(member, &parents).nth(specs.len()).is_some();
    if let Some(lost) = (0..specs.len()).find(is_lost) {
        return Err(nested_in_itself(lost, specs, &parents));
    }
    let asked = sorter.constraints(|spec| [("before", spec.before), ("after", spec.after)]);
    let mut constraints = Vec::new();
    for constraint in asked {
        constraints.extend(sorter.between_siblings(constraint, &parents)?);
    }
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

    let constraints = sorter.constraints(|spec| {
        [("create_before", spec.create_before), ("create_after", spec.create_after)]
    });
    let creation = sorter.sort(&constraints, |i| position[i], "be created")?;
    Ok(Layout { steps, members, parents, creation, warnings: sorter.warnings })
}

/// A member, its group, and so on outwards.
pub(super) fn ancestry(member: usize, parents: &[Option<usize>]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(member), |&member| parents[member])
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
        let Constraint { first, second, owner, other, argument } = *constraint;
        let text = self.quote(owner, argument, self.specs[other]);
        if [first, second] == [owner, other] || [first, second] == [other, owner] {
            return text;
        }
        format!(
            "{text}, which puts `{}` before `{}`",
            self.specs[first].name, self.specs[second].name
        )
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
                            constraints.push(Constraint { first, second, owner, other, argument });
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

    /// The constraint as one between two members of one group, or `None` if it holds in any case.
    fn between_siblings(
        &self,
        constraint: Constraint,
        parents: &[Option<usize>],
    ) -> Result<Option<Constraint>, Error> {
        let inwards = |member| Vec::from_iter(ancestry(member, parents)).into_iter().rev();
        let mut pairs = inwards(constraint.first).zip(inwards(constraint.second));
        let name = |member: usize| self.specs[member].name;
        let cause = match pairs.find(|(first, second)| first != second) {
            None => "one lies inside the other, where `first` and `last` place it".to_owned(),
            Some((first, second)) if parents[first].is_none() => {
                if first < second {
                    return Ok(None);
                }
                format!("`{}` always runs before `{}`", name(second), name(first))
            }
            Some((first, second)) => match self.specs[first].band.cmp(&self.specs[second].band) {
                Ordering::Less => return Ok(None),
                Ordering::Equal => return Ok(Some(Constraint { first, second, ..constraint })),
                Ordering::Greater if self.specs[second].band == Band::First => {
                    format!(
                        "`{}` is `first` in its group, and `{}` is not",
                        name(second),
                        name(first)
                    )
                }
                Ordering::Greater => {
                    format!(
                        "`{}` is `last` in its group, and `{}` is not",
                        name(first),
                        name(second)
                    )
                }
            },
        };
        let message = format!(
            "{}, which cannot be met: {cause}\nhelp: remove the constraint, or move one of the two",
            self.describe(&constraint)
        );
        Err(Error::new(ErrorKind::InvalidSchedule, message))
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
