//! What "changed" looks back to, for a job or a system's query that is narrowed at run time.
//!
//! One that takes a shared value per frame has not seen the changes of the other values. So a
//! version is kept for each narrowing. To forget one only makes more count as changed.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::DynamicQuery;
use crate::component::{AnyValue, ComponentType, StateHash, StateHasher};

/// The run-time conditions that pick out entities.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Narrowing {
    pub(super) shared: SmallVec<[SharedFilter; 2]>,
    pub(super) query: Option<DynamicQuery>,
}

impl Narrowing {
    fn is_none(&self) -> bool {
        self.shared.is_empty() && self.query.is_none()
    }

    /// Unlike its `Hash`, it is the same in every process.
    #[cold]
    fn fingerprint(&self) -> u64 {
        let mut hasher = StateHasher::default();
        format!("{:?}", self.query).state_hash(&mut hasher);
        for SharedFilter { ty, value } in &self.shared {
            StateHash::state_hash(*ty, &mut hasher);
            ty.shared.iter().for_each(|hooks| (hooks.state_hash)(&**value, &mut hasher));
        }
        hasher.finish()
    }
}

/// A value of the shared component `ty`.
#[derive(Clone)]
pub(super) struct SharedFilter {
    pub(super) ty: &'static ComponentType,
    pub(super) value: Arc<AnyValue>,
}

impl SharedFilter {
    pub(super) fn has(&self, value: &AnyValue) -> bool {
        self.ty.shared.as_ref().is_some_and(|hooks| (hooks.eq)(value, &*self.value))
    }
}

impl PartialEq for SharedFilter {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty && self.has(&*other.value)
    }
}

impl Eq for SharedFilter {}

impl Hash for SharedFilter {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.ty.shared.as_ref().map(|hooks| (hooks.hash)(&*self.value)).hash(state);
    }
}

/// The versions of the last two runs that looked, the older first.
#[derive(Clone, Copy, Default)]
struct Runs(u64, u64);

impl Runs {
    #[inline]
    fn before(self, run: u64) -> u64 {
        if self.1 == run { self.0 } else { self.1 }
    }

    #[inline]
    fn add(&mut self, run: u64) {
        *self = Self(self.before(run), run);
    }
}

#[derive(Clone, Default)]
pub(crate) struct LastSeen {
    whole: Runs,
    narrowed: FxHashMap<Narrowing, Runs>,
    /// How many narrowings were left when some were last forgotten.
    kept: usize,
    /// The last runs that a save has held, by the fingerprints of their narrowings.
    loaded: FxHashMap<u64, u64>,
}

/// The version of the last run that saw all, and the fingerprint and version of each later one that saw a part.
#[cfg(feature = "serde")]
pub(crate) type SavedRuns = (u64, Vec<(u64, u64)>);

#[cfg(feature = "serde")]
impl LastSeen {
    pub(crate) fn save(&self) -> SavedRuns {
        let mut parts = std::collections::BTreeMap::from_iter(self.loaded.clone());
        parts.extend(
            self.narrowed.iter().map(|(narrowing, runs)| (narrowing.fingerprint(), runs.1)),
        );
        (self.whole.1, parts.into_iter().filter(|part| part.1 > self.whole.1).collect())
    }

    /// No run lies after `version`.
    pub(crate) fn load((whole, parts): &SavedRuns, version: u64) -> Self {
        let loaded =
            parts.iter().map(|&(fingerprint, run)| (fingerprint, run.min(version))).collect();
        Self { whole: Runs(0, version.min(*whole)), loaded, ..Self::default() }
    }
}

impl LastSeen {
    /// The version of the last run before `run` that saw all the entities of `narrowing`.
    #[inline]
    pub(crate) fn since(&self, narrowing: Option<&Narrowing>, run: u64) -> u64 {
        let runs = narrowing.and_then(|narrowing| self.narrowed.get(narrowing));
        let loaded = narrowing
            .filter(|_| !self.loaded.is_empty())
            .and_then(|it| self.loaded.get(&it.fingerprint()));
        self.whole
            .before(run)
            .max(runs.map_or(0, |runs| runs.before(run)))
            .max(*loaded.unwrap_or(&0))
    }

    /// Notes that `run` has looked. No more narrowings can matter than the world has `entities`.
    #[inline]
    pub(crate) fn note(&mut self, narrowing: Option<Narrowing>, run: u64, entities: usize) {
        match narrowing.filter(|narrowing| !narrowing.is_none()) {
            None => self.whole.add(run),
            Some(narrowing) => self.note_narrowed(narrowing, run, entities),
        }
    }

    /// Takes back the runs from `version` on.
    pub(crate) fn forget_from(&mut self, version: u64) {
        for runs in
            self.narrowed.values_mut().chain([&mut self.whole]).filter(|runs| runs.1 >= version)
        {
            *runs = Runs(0, if runs.0 < version { runs.0 } else { 0 });
        }
    }

    fn note_narrowed(&mut self, narrowing: Narrowing, run: u64, entities: usize) {
        self.narrowed.entry(narrowing).or_default().add(run);
        if self.narrowed.len() > 2 * (entities + 512).max(self.kept) {
            let mut versions = Vec::from_iter(self.narrowed.values().map(|runs| runs.1));
            let middle = versions.len() / 2;
            let median = *versions.select_nth_unstable(middle).1;
            self.narrowed.retain(|_, runs| runs.1 > median || runs.1 == run);
            self.kept = self.narrowed.len();
        }
    }
}
