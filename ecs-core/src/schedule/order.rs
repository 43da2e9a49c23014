//! Sorts the members of a schedule into their groups.
//!
//! Among members that are free to go next, the one that was added first does. So the order depends
//! on the program's own calls alone, and never on a name or a hash.
//!
//! Members are known by their place in the list of specs, which is the order they were added in.

use std::any::TypeId;
use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::fmt::{Display, Write};
use std::panic::Location;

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

#[derive(Clone, Default)]
pub(super) struct Layout {
    pub(super) steps: Vec<Step>,
    /// The systems that run on a change of state, in order. They have no step.
    pub(super) transitions: Vec<usize>,
    /// The members of each group, in the order they run.
    pub(super) members: Vec<Vec<usize>>,
    /// The group of each member that is not a root.
    pub(super) parents: Vec<Option<usize>>,
    /// All members, in the order they are created.
    pub(super) creation: Vec<usize>,
    /// The constraints that can have no effect.
    pub(super) warnings: Vec<String>,
}

impl Layout {
    /// The places of the steps that lie within a group.
    pub(super) fn within(&self, group: usize) -> std::ops::Range<usize> {
        let place =
            self.steps.iter().position(|step| step.member == group).expect("it is laid out");
        place + 1..place + 1 + self.steps[place].within
    }
}

/// What the program has said of a member's place, beside its attribute.
pub(super) struct Placement {
    pub(super) spec: &'static SystemSpec,
    pub(super) group: Option<&'static SystemSpec>,
    pub(super) before: Vec<(&'static SystemSpec, &'static Location<'static>)>,
    pub(super) after: Vec<(&'static SystemSpec, &'static Location<'static>)>,
}

impl Placement {
    pub(super) fn of(spec: &'static SystemSpec) -> Self {
        Self { spec, group: None, before: Vec::new(), after: Vec::new() }
    }
}

/// A `before` or an `after` of `owner`, and where it was written.
#[derive(Clone, Copy)]
struct Wish<'a> {
    owner: &'static SystemSpec,
    argument: &'static str,
    other: &'static SystemSpec,
    source: &'a dyn Display,
}

impl Wish<'_> {
    fn quote(self) -> String {
        let Self { owner, argument, other, source } = self;
        format!("`{}` has `{argument} = {}` ({source})", owner.name, other.label)
    }
}

/// "`first` goes before `second`". Where the two of the wish lie in different groups, it is the groups around them that
/// are ordered.
#[derive(Clone, Copy)]
struct Constraint<'a> {
    first: usize,
    second: usize,
    wish: Wish<'a>,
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
pub(super) fn lay_out(
    specs: &[&'static SystemSpec],
    placements: &[&Placement],
) -> Result<Layout, Error> {
    let by_id = specs.iter().map(|spec| spec.label.id).zip(0..).collect();
    let mut sorter = Sorter { specs, by_id, warnings: Vec::new() };
    let roots = standard::ROOTS.len();
    let mut parents: Vec<_> = (0..specs.len())
        .map(|i| (i >= roots).then(|| sorter.by_id[&parent_of(specs[i]).label.id]))
        .collect();
    let mut wishes =
        Vec::from_iter(wishes_of(specs, |spec| [("before", spec.before), ("after", spec.after)]));
    for &&Placement { spec: owner, group, ref before, ref after } in placements {
        let Some(&member) = sorter.by_id.get(&owner.label.id) else {
            let cause = "which has no effect: it is not in the schedule";
            sorter.warnings.push(format!("`{}` is configured, {cause}", owner.name));
            continue;
        };
        parents[member] = group.map(|group| sorter.by_id[&group.label.id]).or(parents[member]);
        for (argument, others) in [("before", before), ("after", after)] {
            wishes.extend(others.iter().map(|&(other, source)| Wish {
                owner,
                argument,
                other,
                source,
            }));
        }
    }

    let is_lost = |&member: &usize| ancestry(member, &parents).nth(specs.len()).is_some();
    if let Some(lost) = (0..specs.len()).find(is_lost) {
        return Err(nested_in_itself(lost, specs, &parents));
    }
    let mut constraints = Vec::new();
    for constraint in sorter.constraints(wishes) {
        constraints.extend(sorter.between_siblings(constraint, &parents)?);
    }
    let rank = |i: usize| (specs[i].band, standard::goes_late(specs[i]), i);
    let mut members = vec![Vec::new(); specs.len()];
    for member in sorter.sort(&constraints, rank, "run")? {
        parents[member].into_iter().for_each(|parent| members[parent].push(member));
    }

    let (mut in_order, mut stack) = (Vec::new(), Vec::from_iter((0..roots).rev()));
    while let Some(member) = stack.pop() {
        in_order.push(member);
        stack.extend(members[member].iter().rev());
    }
    let (mut position, mut within) = (vec![0; specs.len()], vec![0; specs.len()]);
    let has_step = |member: usize| specs[member].transition.is_none();
    for (place, &member) in in_order.iter().enumerate().rev() {
        position[member] = place;
        if let Some(parent) = parents[member].filter(|_| has_step(member)) {
            within[parent] += 1 + within[member];
        }
    }
    let (steps, transitions): (Vec<_>, _) = in_order.into_iter().partition(|&it| has_step(it));
    let steps = steps.into_iter().map(|member| Step { member, within: within[member] }).collect();

    let constraints = sorter.constraints(wishes_of(specs, |spec| {
        [("create_before", spec.create_before), ("create_after", spec.create_after)]
    }));
    let creation = sorter.sort(&constraints, |i| position[i], "be created")?;
    Ok(Layout { steps, transitions, members, parents, creation, warnings: sorter.warnings })
}

type Others = &'static [fn() -> &'static SystemSpec];

/// What the attributes ask for with two of their `arguments`.
fn wishes_of<'a>(
    specs: &'a [&'static SystemSpec],
    arguments: fn(&SystemSpec) -> [(&'static str, Others); 2],
) -> impl Iterator<Item = Wish<'a>> {
    specs.iter().flat_map(move |&owner| {
        arguments(owner).into_iter().flat_map(move |(argument, others)| {
            others.iter().map(move |other| Wish {
                owner,
                argument,
                other: other(),
                source: &owner.source,
            })
        })
    })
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

impl Sorter<'_> {
    fn describe(&self, &Constraint { first, second, wish }: &Constraint<'_>) -> String {
        let [first, second] = [first, second].map(|member| self.specs[member]);
        let is_named = |spec: &SystemSpec| {
            [wish.owner, wish.other].iter().any(|it| it.label.id == spec.label.id)
        };
        match is_named(first) && is_named(second) {
            true => wish.quote(),
            false => {
                format!("{}, which puts `{}` before `{}`", wish.quote(), first.name, second.name)
            }
        }
    }

    /// It warns of the wishes that can have no effect.
    fn constraints<'a>(
        &mut self,
        wishes: impl IntoIterator<Item = Wish<'a>>,
    ) -> Vec<Constraint<'a>> {
        let mut constraints = Vec::new();
        for wish in wishes {
            let owner = self.by_id[&wish.owner.label.id];
            let cause = match self.by_id.get(&wish.other.label.id) {
                None => "it is not in the schedule",
                Some(&other) if other == owner => "that is itself",
                Some(&other) => {
                    let is_before = wish.argument.ends_with("before");
                    let (first, second) = if is_before { (owner, other) } else { (other, owner) };
                    constraints.push(Constraint { first, second, wish });
                    continue;
                }
            };
            self.warnings.push(format!("{}, which has no effect: {cause}", wish.quote()));
        }
        constraints
    }

    /// The constraint as one between two members of one group, or `None` if it holds in any case.
    fn between_siblings<'a>(
        &self,
        constraint: Constraint<'a>,
        parents: &[Option<usize>],
    ) -> Result<Option<Constraint<'a>>, Error> {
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
        constraints: &[Constraint<'_>],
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
    fn cycle(&self, stuck: &[&Constraint<'_>], verb: &str) -> Error {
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
