//! Flattens a signature into a list of uses: one type, one role, one parameter each.
//!
//! A *view* is one set of matched entities: a query parameter, or all the row parameters of a job
//! with its filter. Two views are disjoint when one requires a type that the other excludes.

use super::signature::{Access, Parameter, ResourceUse, Signature};
use super::term::{Join, Leaf, Term, Ty, flatten};
use crate::state::StateType;

/// The most uses in one signature. A `const fn` cannot allocate.
pub(super) const CAPACITY: usize = 1024;
/// The most alternatives of all its `OneOf`s.
const BRANCHES: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Component(Ty),
    Resource(&'static StateType),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Read,
    Write,
    ReadBits,
    WriteBits,
    /// Reads the bits only because the view names the type, so `Present` cancels it.
    ImpliedBits,
    /// Reads the change version, which writers of the values and of the bits both stamp.
    ReadVersion,
    /// Reads the bits of the members of the type's write group.
    TestsGroup,
    /// Every archetype of the view has the type.
    Required,
    /// No archetype of the view has the type.
    Excluded,
    /// The view takes the type whatever its bit.
    EitherState,
    /// A join that is taken to lead to earlier entities follows the type.
    Follows,
}

#[derive(Clone, Copy)]
pub(super) struct Use {
    pub(super) subject: Subject,
    /// Equal keys are the same type. Zero is equal to nothing.
    pub(super) key: u64,
    /// The same for the set that the type is a member of.
    pub(super) set: u64,
    pub(super) role: Role,
    pub(super) site: Site,
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    /// One past the parameters for a job's filter.
    pub(super) param: usize,
    /// The innermost field of a group that it lies in, or nothing.
    pub(super) field: &'static str,
    pub(super) view: usize,
    /// The innermost alternative of a `OneOf` that it lies in, from 1, or zero.
    pub(super) branch: usize,
    /// Tells apart the outputs of `ParamState`s, which are borrowed one by one. It is zero outside one.
    pub(super) output: usize,
    /// The job that it is part of, if the parameter schedules one.
    pub(super) job: Option<&'static str>,
    /// Whether the view is the rows that a job visits.
    pub(super) own_rows: bool,
    pub(super) reach: Reach,
}

/// How a view comes to its entities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Directly,
    Join,
    /// A join towards the entities that the job's order has put first.
    Earlier,
    /// It is read to order this other view, before any of that is borrowed.
    ToOrder(usize),
}

impl Site {
    const fn new(param: usize, view: usize, own_rows: bool) -> Self {
        Self {
            param,
            field: "",
            view,
            branch: 0,
            output: 0,
            job: None,
            own_rows,
            reach: Reach::Directly,
        }
    }
}

/// An alternative of a `OneOf`.
#[derive(Clone, Copy)]
struct Branch {
    one_of: usize,
    /// The alternative that the `OneOf` lies in, or zero.
    outer: usize,
}

/// The settings of a view.
#[derive(Clone, Copy)]
struct Settings {
    ignore_enabled: bool,
    write_groups: bool,
    /// For the rows of a job with an order by depth: the component that leads to earlier entities.
    earlier: Option<Ty>,
}

pub(super) struct Uses {
    list: [Option<Use>; CAPACITY],
    pub(super) len: usize,
    pub(super) overflowed: bool,
    views: usize,
    /// By number. The first is not used.
    branches: [Branch; BRANCHES],
    last_branch: usize,
    /// The `earlier` of the signature's own rows.
    pub(super) earlier: Option<Ty>,
}

impl Uses {
    pub(super) const fn of(signature: &Signature) -> Self {
        let mut uses = Self::new();
        uses.add_params(signature.params, signature.filter);
        uses
    }

    pub(super) const fn add_params(&mut self, params: &[Parameter], filter: Term) {
        self.params(params, filter, None);
    }

    /// Adds the uses of one view that is all of `terms`.
    pub(super) const fn add_terms(&mut self, terms: &[Term]) {
        self.terms(terms, Site::new(0, 0, false), Settings::of(terms));
    }

    /// At run time, fill this in place. Without optimisation each move takes its size in stack again.
    pub(super) const fn new() -> Self {
        let branches = [Branch { one_of: 0, outer: 0 }; BRANCHES];
        Self {
            list: [None; CAPACITY],
            len: 0,
            overflowed: false,
            views: 0,
            branches,
            last_branch: 0,
            earlier: None,
        }
    }

    pub(super) const fn get(&self, index: usize) -> &Use {
        self.list[index].as_ref().expect("the index is below `len`")
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Use> {
        self.list[..self.len].iter_mut().flatten()
    }

    /// Whether `view` has a use of `key` in `role`.
    pub(super) const fn has(&self, view: usize, key: u64, role: Role) -> bool {
        let mut i = 0;
        while i < self.len {
            let other = self.get(i);
            if other.site.view == view && other.key == key && other.role as u8 == role as u8 {
                return true;
            }
            i += 1;
        }
        false
    }

    /// The role of a use once `Present` is taken into account.
    pub(super) const fn role(&self, this: &Use) -> Role {
        match this.role {
            Role::ImpliedBits if self.has(this.site.view, this.key, Role::EitherState) => {
                Role::EitherState
            }
            Role::ImpliedBits => Role::ReadBits,
            role => role,
        }
    }

    /// Whether the two lie in different alternatives of one `OneOf`, and so are never borrowed at once.
    pub(super) const fn are_alternatives(&self, a: &Site, b: &Site) -> bool {
        let mut ours = a.branch;
        while ours != 0 {
            let mut theirs = b.branch;
            while theirs != 0 {
                if self.branches[ours].one_of == self.branches[theirs].one_of && ours != theirs {
                    return true;
                }
                theirs = self.branches[theirs].outer;
            }
            ours = self.branches[ours].outer;
        }
        false
    }

    const fn new_view(&mut self) -> usize {
        self.views += 1;
        self.views
    }

    /// `outer` is the site of the `Jobs` parameter that schedules the job that has these.
    const fn params(&mut self, params: &[Parameter], filter: Term, outer: Option<Site>) {
        let view = self.new_view();
        let mut rows = Settings::of(&[filter]);
        if let (Some(Term::ByDepth(_, first)), None) = (filter.order(), outer) {
            (rows.earlier, self.earlier) = (Some(first), Some(first));
        }
        let mut param = 0;
        while param <= params.len() {
            let site = match outer {
                Some(outer) => outer,
                None => Site::new(param, view, true),
            };
            if param == params.len() {
                self.terms(&[filter], site, rows);
            } else if let Access::Row(term) = params[param].access {
                self.terms(&[term], site, rows);
            } else {
                self.access(params[param].access, site);
            }
            param += 1;
        }
    }

    const fn access(&mut self, access: Access, site: Site) {
        let own_rows = matches!(access, Access::Resource(_, ResourceUse::Fill(_)));
        let site = Site { view: self.new_view(), own_rows, ..site };
        match access {
            Access::Query(term) | Access::Single(term) | Access::OptionalSingle(term) => {
                self.terms(&[term], site, Settings::of(&[term]));
            }
            Access::Resource(ty, ResourceUse::Read { .. }) => {
                self.push(Subject::Resource(ty), Role::Read, site);
            }
            Access::Resource(ty, ResourceUse::Write { .. } | ResourceUse::Fill(_)) => {
                self.push(Subject::Resource(ty), Role::Write, site);
            }
            // A job that schedules jobs is refused, and may name itself.
            Access::Jobs(_) if site.job.is_some() => {}
            Access::Jobs(job) => {
                self.params(job.params, job.filter, Some(Site { job: Some(job.name), ..site }));
            }
            Access::OneOf(mut alternatives) => {
                while let [first, rest @ ..] = alternatives {
                    self.overflowed |= self.last_branch + 1 == BRANCHES;
                    if self.overflowed {
                        return;
                    }
                    self.last_branch += 1;
                    self.branches[self.last_branch] =
                        Branch { one_of: site.view, outer: site.branch };
                    self.access(*first, Site { branch: self.last_branch, ..site });
                    alternatives = rest;
                }
            }
            Access::Group(mut fields) => {
                while let [first, rest @ ..] = fields {
                    let is_named = !first.name.is_empty() && site.job.is_none();
                    let field = if is_named { first.name } else { site.field };
                    self.access(first.access, Site { field, ..site });
                    fields = rest;
                }
            }
            // To the system that schedules a job, its output is part of it.
            Access::Output(inner) if site.job.is_some() => self.access(*inner, site),
            Access::Output(inner) => self.access(*inner, Site { output: site.view, ..site }),
            // Only a job's own parameters are rows, and `params` has seen to those.
            Access::Row(_) | Access::JobIndex | Access::Chunk => {}
            // `&mut World` is kept apart from all else by a rule of its own.
            Access::World => {}
            Access::QueryMask(_)
            | Access::Local(_)
            | Access::State(_)
            | Access::Time
            | Access::Workers
            | Access::SystemState => {}
        }
    }

    const fn terms(&mut self, terms: &[Term], site: Site, settings: Settings) {
        let mut leaves = flatten(terms);
        while let Some(leaf) = leaves.next_leaf() {
            self.leaf(leaf, site, settings);
        }
    }

    const fn leaf(&mut self, leaf: Leaf, site: Site, settings: Settings) {
        // Inside `Option` or `Or`, the archetype may lack the type.
        let (writes, is_certain) = (!leaf.read_only, !(leaf.optional || leaf.in_or));
        let (ty, role) = match leaf.term {
            Term::Write(ty) if writes => (ty, Some(Role::Write)),
            Term::EnabledMut(ty) if writes => (ty, Some(Role::WriteBits)),
            Term::Read(ty) | Term::Write(ty) => (ty, Some(Role::Read)),
            Term::Enabled(ty) | Term::EnabledMut(ty) => (ty, Some(Role::ReadBits)),
            Term::Changed(ty) => (ty, Some(Role::ReadVersion)),
            Term::WithDisabled(ty) => (ty, Some(Role::ReadBits)),
            Term::Present(ty) if is_certain => (ty, Some(Role::EitherState)),
            Term::With(ty) | Term::Added(ty) => (ty, None),
            Term::SortedBy(ty) => {
                self.read_to_order(ty, site);
                (ty, None)
            }
            Term::ByDepth(link, first) => {
                self.read_to_order(link, site);
                return self.read_to_order(first, site);
            }
            Term::Join(join) => {
                self.join(join, site, settings);
                (join.path, None)
            }
            // Such rows can share a chunk with any others.
            Term::Without(ty) | Term::Absent(ty) if ty.is_local() => return,
            Term::Without(ty) if ty.options.enableable => {
                return self.push(Subject::Component(ty), Role::ReadBits, site);
            }
            Term::Without(ty) | Term::Absent(ty) if is_certain => {
                return self.push(Subject::Component(ty), Role::Excluded, site);
            }
            // These look only at the archetype, or at ids and the order of rows, which jobs never write.
            Term::Present(_)
            | Term::Without(_)
            | Term::Absent(_)
            | Term::Has(_)
            | Term::Entity
            | Term::OrderChanged => return,
            Term::WriteGroups
            | Term::IncludePrefabs
            | Term::IncludeDisabled
            | Term::IgnoreEnabled => return,
            // What these hold comes as leaves of its own.
            Term::Optional(_)
            | Term::Entered(_)
            | Term::ReadOnly(_)
            | Term::Matching(_)
            | Term::All(_)
            | Term::Or(_) => return,
        };
        let subject = Subject::Component(ty);
        if let Some(role) = role
            && leaf.fetched
        {
            self.push(subject, role, site);
        }
        if settings.write_groups && matches!(role, Some(Role::Write | Role::WriteBits)) {
            self.push(subject, Role::TestsGroup, site);
        }
        if is_certain {
            self.push(subject, Role::Required, site);
        }
        if ty.options.enableable && !leaf.optional && !settings.ignore_enabled {
            self.push(subject, Role::ImpliedBits, site);
        }
    }

    const fn read_to_order(&mut self, ty: Ty, site: Site) {
        let site = Site {
            view: self.new_view(),
            own_rows: false,
            reach: Reach::ToOrder(site.view),
            ..site
        };
        self.push(Subject::Component(ty), Role::Read, site);
    }

    const fn join(&mut self, join: &Join, site: Site, settings: Settings) {
        let path = Subject::Component(join.path);
        self.push(path, Role::Read, site);
        let leads_back =
            matches!(settings.earlier, Some(first) if first.options.key == join.path.options.key);
        let reach = if leads_back { Reach::Earlier } else { Reach::Join };
        let far = Site { view: self.new_view(), own_rows: false, reach, ..site };
        if leads_back {
            self.push(path, Role::Follows, far);
        }
        if join.climbs {
            let on_the_way = Site { view: self.new_view(), ..far };
            self.push(path, Role::Read, on_the_way);
        }
        let earlier = if leads_back { settings.earlier } else { None };
        self.terms(&[join.far], far, Settings { earlier, ..Settings::of(&[join.far]) });
    }

    const fn push(&mut self, subject: Subject, role: Role, site: Site) {
        let set = match subject {
            Subject::Component(ty) => {
                if let Some(set) = ty.relations().set {
                    set.key
                } else {
                    0
                }
            }
            Subject::Resource(_) => 0,
        };
        let key = match subject {
            Subject::Component(ty) => ty.options.key,
            Subject::Resource(ty) => ty.key,
        };
        if self.len == CAPACITY {
            self.overflowed = true;
        } else {
            self.list[self.len] = Some(Use { subject, key, set, role, site });
            self.len += 1;
        }
    }
}

impl Settings {
    const fn of(terms: &[Term]) -> Self {
        let (mut settings, mut leaves) =
            (Self { ignore_enabled: false, write_groups: false, earlier: None }, flatten(terms));
        while let Some(Leaf { term, .. }) = leaves.next_leaf() {
            settings.ignore_enabled |= matches!(term, Term::IgnoreEnabled);
            settings.write_groups |= matches!(term, Term::WriteGroups);
        }
        settings
    }
}
