//! Sets of component types, and the cached edges that lead from one set to another.
//!
//! Archetypes are numbered in order of creation. Only the restore of a snapshot takes any away.

use std::any::TypeId;
use std::hash::BuildHasher;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::registry::{ComponentId, ComponentRegistry, Transition};
use super::requirements::{self, Additions};
use crate::component::{
    AwaitsCleanup, Buffer, BundleTypes, ComponentType, Disabled, KeyKind, LinkedEntityGroup,
    LocalEntity, Place, Prefab, Required, Side, find_rivals,
};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::util::sort;

type Ty = &'static ComponentType;

/// The archetype without components.
pub(super) const EMPTY: u32 = 0;

const RECENT: usize = 64;
const CHUNK_BYTES: usize = 16 * 1024;
const MAX_CHUNK_SHIFT: u32 = 7;

pub(crate) struct Archetype {
    /// Sorted by name, so the order does not depend on the build.
    pub(crate) types: Box<[Ty]>,
    /// Those of `types`.
    pub(super) components: Box<[ComponentId]>,
    /// Those of `types` that have links, hooks or a unique key, in the order of their names.
    pub(crate) ruled: Box<[Ty]>,
    /// Whether it lacks a type that another requires, as only a load or a copy can have it for a moment.
    pub(crate) is_incomplete: bool,
    /// A chunk has `1 << shift` rows.
    pub(crate) shift: u32,
    pub(crate) flags: Flags,
    /// The version at which a spawn was last noted, so that many do that once.
    pub(super) noted_at: u64,
}

/// What an archetype has, for the questions that every structural change asks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flags {
    pub(crate) drops: bool,
    /// Enabled bits, row marks or lanes.
    pub(crate) row_records: bool,
    pub(crate) enableable: bool,
    pub(crate) shared: bool,
    pub(crate) chunk_values: bool,
    pub(crate) cleanup: bool,
    pub(crate) awaits_cleanup: bool,
    pub(crate) group: bool,
    /// A group, or the sources of an `owned` link.
    pub(crate) members: bool,
    /// A type that is `ruled`.
    pub(crate) ruled: bool,
    pub(crate) prefab: bool,
    pub(crate) disabled: bool,
    /// Its entities are local.
    pub(crate) local: bool,
}

impl Archetype {
    fn new(types: Box<[Ty]>, components: Box<[ComponentId]>) -> Self {
        let row_bytes = size_of::<Entity>() + types.iter().map(|ty| ty.row_size()).sum::<usize>();
        let has = |id| types.iter().any(|ty| ty.id() == id);
        assert_eq!(find_rivals(&types), None, "an entity cannot have both");
        assert!(!types.iter().any(|ty| ty.is_local()), "a local component lies in no table");
        let mut ruled =
            Vec::from_iter(types.iter().copied().filter(|ty| ty.relations().is_ruled()));
        ruled.sort_by_cached_key(ToString::to_string);
        let group = has(TypeId::of::<Buffer<LinkedEntityGroup>>());
        let flags = Flags {
            drops: types.iter().any(|ty| ty.drop.is_some()),
            row_records: types
                .iter()
                .any(|ty| ty.options.enableable || ty.options.track_rows || ty.lanes),
            enableable: types.iter().any(|ty| ty.options.enableable),
            shared: types.iter().any(|ty| ty.place == Place::Table),
            chunk_values: types.iter().any(|ty| ty.place == Place::Chunk),
            cleanup: types.iter().any(|ty| ty.options.cleanup),
            awaits_cleanup: has(TypeId::of::<AwaitsCleanup>()),
            group,
            members: group
                || ruled.iter().any(|ty| ty.relations().side == Side::Sources { owned: true }),
            ruled: !ruled.is_empty(),
            prefab: has(TypeId::of::<Prefab>()),
            disabled: has(TypeId::of::<Disabled>()),
            local: has(TypeId::of::<LocalEntity>()),
        };
        // The size of a row differs by platform, and the borders of chunks show in a run. Only chunk
        // values still go by it: a save has one for each chunk, and a larger chunk would lose some.
        let fitting = (CHUNK_BYTES / row_bytes).max(1).ilog2().min(MAX_CHUNK_SHIFT);
        Self {
            shift: if flags.chunk_values { fitting } else { MAX_CHUNK_SHIFT },
            is_incomplete: !flags.awaits_cleanup && requirements::find_unmet(&types).is_some(),
            ruled: ruled.into(),
            flags,
            types,
            components,
            noted_at: 0,
        }
    }

    /// The index of a type's column.
    pub(crate) fn column(&self, id: TypeId) -> Option<usize> {
        self.types.iter().position(|ty| ty.id() == id)
    }
}

/// A way to derive one archetype from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    /// Adds the types of the bundle with this id and what they require, in place of the other members of their sets.
    Insert(TypeId),
    Remove(TypeId),
    /// As `Remove`, but whatever is required.
    Strip(TypeId),
    /// As `Strip`, and adds what is then required and missing.
    Complete(TypeId),
    /// Keeps the cleanup components and marks the rest as gone.
    Despawn,
    /// As `Despawn`, but the cleanup components that are derived go too.
    Clear,
    /// Leaves out `Prefab` and the cleanup components.
    Instantiate {
        is_local: bool,
    },
    /// Leads to the archetype with this id.
    Become(u32),
    /// Changes no type.
    Stay,
}

/// How the columns of two archetypes correspond.
pub(crate) struct Edge {
    pub(crate) to: u32,
    /// The source and destination column of each type that both have.
    pub(super) kept: Box<[(usize, usize)]>,
    /// Source columns.
    pub(super) dropped: Box<[usize]>,
    /// Destination columns.
    pub(super) added: Box<[usize]>,
    /// For an insertion: the destination column of each part of the bundle, and whether the source
    /// has that type too.
    pub(super) parts: Box<[(usize, bool)]>,
    /// The added types that are no part of the bundle, with their destination columns.
    pub(super) required: Box<[(usize, &'static Required)]>,
    /// The ruled types whose values are removed or overwritten, and those that get new values.
    pub(crate) leaving: Box<[Ty]>,
    pub(crate) entering: Box<[Ty]>,
    /// Whether there are such types, or a prefab with a unique key becomes none.
    pub(crate) is_ruled: bool,
    transitions: Box<[(ComponentId, Transition)]>,
    /// The version at which those were last noted, so that many rows do that once.
    pub(super) noted_at: u64,
    /// Whether this takes the last cleanup component from a despawned entity.
    pub(super) ends_cleanup: bool,
}

pub(crate) struct Archetypes {
    pub(super) list: Vec<Archetype>,
    pub(super) by_types: FxHashMap<Box<[TypeId]>, u32>,
    pub(super) edges: Vec<Edge>,
    pub(super) edge_index: FxHashMap<(u32, Change), u32>,
    /// Recent entries of `edge_index`. The place of one is known but for the archetype when the
    /// change is a constant, which spares most calls the hashing.
    pub(super) recent: Box<[Option<(u32, Change, u32)>; RECENT]>,
    /// The changes that `check` has found sound, and that may have no edge.
    pub(super) sound: Mutex<FxHashSet<(u32, Change)>>,
    pub(super) numbering: u64,
    pub(super) components: ComponentRegistry,
}

impl Archetypes {
    pub(super) fn new() -> Self {
        let mut archetypes = Self {
            list: Vec::new(),
            by_types: FxHashMap::default(),
            edges: Vec::new(),
            edge_index: FxHashMap::default(),
            recent: Box::new([None; RECENT]),
            sound: Mutex::default(),
            numbering: 0,
            components: ComponentRegistry::default(),
        };
        archetypes.intern(Vec::new());
        archetypes
    }

    #[inline]
    pub(crate) fn all(&self) -> &[Archetype] {
        &self.list
    }

    /// The archetype of `types`, which are distinct.
    pub(super) fn intern(&mut self, mut types: Vec<Ty>) -> u32 {
        sort::by_key(&mut types, |ty| ((ty.label.path)(), ty.id()));
        *self.by_types.entry(types.iter().map(|ty| ty.id()).collect()).or_insert_with(|| {
            let id = u32::try_from(self.list.len()).expect("too many archetypes");
            let components = Box::from_iter(types.iter().map(|ty| self.components.register(ty)));
            components.iter().for_each(|&it| self.components.entry(it).archetypes.push(id));
            self.list.push(Archetype::new(types.into(), components));
            id
        })
    }

    #[inline(always)]
    pub(crate) fn edge(&self, id: u32) -> &Edge {
        &self.edges[id as usize]
    }

    /// Notes that rows move along an edge.
    #[inline(always)]
    pub(super) fn note_move(&mut self, id: u32, version: u64) {
        if self.edges[id as usize].noted_at != version {
            self.note_transitions(id, version);
        }
    }

    #[inline(never)]
    fn note_transitions(&mut self, id: u32, version: u64) {
        let edge = &mut self.edges[id as usize];
        edge.noted_at = version;
        let is_local = self.list[edge.to as usize].flags.local;
        for &(ty, transition) in &edge.transitions {
            self.components.entry(ty).note(transition, is_local, version);
        }
    }

    /// Notes that an archetype has new entities.
    #[inline(always)]
    pub(super) fn note_spawn(&mut self, id: u32, version: u64) {
        if self.list[id as usize].noted_at != version {
            self.note_spawned_types(id, version);
        }
    }

    #[inline(never)]
    fn note_spawned_types(&mut self, id: u32, version: u64) {
        let archetype = &mut self.list[id as usize];
        archetype.noted_at = version;
        for &ty in &archetype.components {
            self.components.entry(ty).spawned[usize::from(archetype.flags.local)] = version;
        }
    }

    /// The id of an edge. `parts` are those of the bundle that `change` names.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn follow(
        &mut self,
        from: u32,
        change: Change,
        parts: &BundleTypes,
    ) -> Result<u32, Error> {
        let place = (FxBuildHasher.hash_one(change) as usize).wrapping_add(from as usize) % RECENT;
        match self.recent[place] {
            Some((other, same, id)) if other == from && same == change => Ok(id),
            _ => self.look_up(from, change, parts, place),
        }
    }

    fn look_up(
        &mut self,
        from: u32,
        change: Change,
        parts: &BundleTypes,
        place: usize,
    ) -> Result<u32, Error> {
        let id = match self.edge_index.get(&(from, change)) {
            Some(&id) => id,
            None => self.add_edge(from, change, &parts.types())?,
        };
        self.recent[place] = Some((from, change, id));
        Ok(id)
    }

    /// Whether `follow` would succeed.
    pub(crate) fn check(
        &self,
        from: u32,
        change: Change,
        parts: &BundleTypes,
    ) -> Result<(), Error> {
        match self.edge_index.contains_key(&(from, change))
            || self.sound.lock().contains(&(from, change))
        {
            true => Ok(()),
            false => self
                .types_after(from, change, &parts.types())
                .map(|_| _ = self.sound.lock().insert((from, change))),
        }
    }

    /// The id of an edge that names no bundle.
    pub(super) fn follow_plain(&mut self, from: u32, change: Change) -> u32 {
        self.follow(from, change, &BundleTypes::Many(&[])).expect("only a bundle can be refused")
    }

    /// The types that an edge leads to, and those among them that are added for being required. It makes nothing.
    #[cold]
    pub(super) fn types_after(
        &self,
        from: u32,
        change: Change,
        parts: &[Ty],
    ) -> Result<(Vec<Ty>, Additions), Error> {
        if let Some((_, ty)) = parts.iter().enumerate().find(|(i, ty)| parts[..*i].contains(ty)) {
            let message = format!("the bundle holds `{ty}` twice");
            return Err(Error::new(ErrorKind::DuplicateComponent, message));
        }
        let is_despawned = self.list[from as usize].flags.awaits_cleanup;
        let (mut types, mut required) = (self.list[from as usize].types.to_vec(), Additions::new());
        types.retain(|ty| !parts.contains(ty));
        match change {
            Change::Insert(_) => {
                if let Some(rivals) = find_rivals(parts) {
                    return Err(Error::new(
                        ErrorKind::DuplicateComponent,
                        format!("the bundle holds {rivals}"),
                    ));
                } else if let Some(ty) = parts.iter().find(|ty| is_despawned && !ty.options.cleanup)
                {
                    let message = format!(
                        "it was despawned, and takes only cleanup components, which `{ty}` is not"
                    );
                    return Err(Error::new(ErrorKind::NoSuchEntity, message));
                }
                types.retain(|ty| !parts.iter().any(|part| part.shares_set_with(ty)));
                types.extend(parts);
                if !is_despawned {
                    required = requirements::add_missing(&mut types, parts.to_vec());
                }
            }
            Change::Remove(_) if !is_despawned => requirements::check_removal(&types, parts)?,
            Change::Complete(_) if !is_despawned => {
                let all = types.clone();
                required = requirements::add_missing(&mut types, all);
            }
            Change::Despawn | Change::Clear => {
                let awaits_cleanup = ComponentType::of::<AwaitsCleanup>();
                let is_cleared = |ty: Ty| change == Change::Clear && ty.options.derived;
                let stays = |ty: Ty| ty.options.cleanup || ty.id() == TypeId::of::<LocalEntity>();
                types.retain(|ty| stays(ty) && *ty != awaits_cleanup && !is_cleared(ty));
                types.push(awaits_cleanup);
            }
            Change::Instantiate { is_local } => {
                let local = ComponentType::of::<LocalEntity>();
                types.retain(|&ty| {
                    !ty.options.cleanup && ty.id() != TypeId::of::<Prefab>() && ty != local
                });
                types.extend(is_local.then_some(local));
            }
            Change::Become(to) => types = self.list[to as usize].types.to_vec(),
            Change::Remove(_) | Change::Strip(_) | Change::Complete(_) | Change::Stay => {}
        }
        Ok((types, required))
    }

    #[cold]
    fn add_edge(&mut self, from: u32, change: Change, parts: &[Ty]) -> Result<u32, Error> {
        let (types, required) = self.types_after(from, change, parts)?;
        let to = self.intern(types);
        let (source, target) = (&self.list[from as usize], &self.list[to as usize]);
        let in_source = |ty: Ty| source.column(ty.id());
        let in_target = |ty: Ty| target.column(ty.id());
        let (old, new) = (0..source.types.len(), 0..target.types.len());
        let is_gained =
            |ty: &&Ty| in_source(ty).is_none() || ty.place == Place::Table && parts.contains(ty);
        let lost = source.types.iter().filter(|ty| in_target(ty).is_none());
        let groups = lost.clone().flat_map(|ty| ty.options.write_groups);
        let transitions =
            (target.types.iter().filter(is_gained).map(|&ty| (ty, Transition::Gained)))
                .chain(lost.map(|&ty| (ty, Transition::Lost)))
                .chain(groups.map(|group| (group(), Transition::LostGroupMember)));
        let is_written = |ty: Ty| matches!(change, Change::Insert(_)) && parts.contains(&ty);
        let differing = |ours: &Archetype, theirs: &Archetype| {
            let ruled = ours.ruled.iter().copied();
            Box::<[Ty]>::from_iter(
                ruled.filter(|&ty| is_written(ty) || theirs.column(ty.id()).is_none()),
            )
        };
        let (leaving, entering) = (differing(source, target), differing(target, source));
        let claims_keys = source.flags.prefab
            && !target.flags.prefab
            && target.ruled.iter().any(|ty| ty.relations().key == KeyKind::Unique);
        self.edges.push(Edge {
            to,
            required: required
                .into_iter()
                .filter_map(|it| Some((in_target(it.ty())?, it)))
                .collect(),
            is_ruled: claims_keys || !(leaving.is_empty() && entering.is_empty()),
            leaving,
            entering,
            transitions: transitions.map(|(ty, it)| (self.components.register(ty), it)).collect(),
            noted_at: 0,
            kept: old.clone().filter_map(|i| Some((i, in_target(source.types[i])?))).collect(),
            dropped: old.filter(|&i| in_target(source.types[i]).is_none()).collect(),
            added: new.filter(|&i| in_source(target.types[i]).is_none()).collect(),
            parts: parts
                .iter()
                .filter(|ty| is_written(ty))
                .filter_map(|ty| Some((in_target(ty)?, in_source(ty).is_some())))
                .collect(),
            ends_cleanup: target.flags.awaits_cleanup
                && target.types.iter().filter(|ty| ty.options.cleanup).count() == 1,
        });
        let id = u32::try_from(self.edges.len() - 1).expect("too many archetypes");
        self.edge_index.insert((from, change), id);
        Ok(id)
    }
}
