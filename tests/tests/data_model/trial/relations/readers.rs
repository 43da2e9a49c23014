//! The systems of a frame: readers of what came and went, and one that hands out ids ahead of their spawn.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use ecs_core::prelude::*;
use ecs_core::{QueryFilter, Removable};

use super::kinds::*;
use super::model::{Model, Row};
use super::{CROWD, Trial};

/// An entity, what it has lost, and whether that was new.
type Loss = (Entity, Edge, bool);

/// What has happened since the last frame.
#[derive(Clone, Default)]
pub struct Unread {
    pub added: BTreeSet<(Kind, Entity)>,
    /// With the target.
    fresh: BTreeSet<(Kind, Entity, Entity)>,
    /// Each with its step.
    lost: Vec<(Kind, Loss, usize)>,
    pub step: usize,
}

impl Unread {
    pub fn gain(&mut self, kind: Kind, entity: Entity, target: Entity) {
        self.added.insert((kind, entity));
        self.fresh.insert((kind, entity, target));
    }

    pub fn lose(&mut self, kind: Kind, entity: Entity, edge: Edge, is_prefab: bool) {
        let is_new = self.fresh.remove(&(kind, entity, edge.0));
        self.lost.extend((!is_prefab).then_some((kind, (entity, edge, is_new), self.step)));
    }
}

/// What its last run has read of the component `T`, which loses its `E`s one by one.
#[derive(Clone)]
struct Changes<T, E> {
    lost: Vec<Loss>,
    added: Vec<Entity>,
    marker: PhantomData<fn(T, E)>,
}

#[system]
impl<T: Modelled, E: Element + Removable + Clone> Changes<T, E> {
    fn update(&mut self, gone: Removed<E>, new: Query<Entity, (Added<T>, Anyone)>) {
        self.lost = gone.iter().map(|it| (it.entity, it.value.edge(), it.is_new)).collect();
        self.added = new.iter().collect();
    }
}

type Anyone = (IncludePrefabs, IncludeDisabled, IgnoreEnabled);

/// The entities that match `F`, as far as it has been told.
struct Mirror<F>(BTreeSet<Entity>, PhantomData<fn(F)>);

impl<F> Clone for Mirror<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

#[system]
impl<F: QueryFilter + 'static> Mirror<F> {
    fn update(&mut self, exits: Exited<F>, entries: Query<Entity, Entered<F>>) {
        let filter = std::any::type_name::<F>();
        for exit in exits {
            assert_eq!(self.0.remove(&exit.entity), !exit.is_new, "{exit:?} of {filter}");
        }
        for entity in entries.iter() {
            assert!(self.0.insert(entity), "{entity} entered {filter} twice");
        }
    }
}

/// Its entities are spawned in the next frame, so links to them have to wait.
#[derive(Clone, Default)]
struct Promiser {
    count: usize,
    promised: Vec<Entity>,
}

#[system]
impl Promiser {
    fn update(&mut self, mut commands: Commands<BeginSimulation>) {
        self.promised = (0..self.count).map(|_| commands.spawn(())).collect();
    }
}

/// Adds a reader to a schedule, and checks it after a frame.
type Reader = (fn(&mut Schedule), fn(&Schedule, &Model));

const fn changes<T: Modelled, E: Element + Removable + Clone>() -> Reader {
    let add = |schedule: &mut Schedule| {
        schedule.add(Changes::<T, E> { lost: vec![], added: vec![], marker: PhantomData });
    };
    (add, |schedule, model| {
        let (reader, kind) = (schedule.get::<Changes<T, E>>().unwrap(), T::KIND);
        let mut expected = Vec::from_iter(model.unread.lost.iter().filter(|it| it.0 == kind));
        for loss in &reader.lost {
            // The model does not know the order within a step.
            let place = expected.iter().position(|it| it.1 == *loss && it.2 == expected[0].2);
            expected
                .remove(place.unwrap_or_else(|| panic!("{loss:?} is not next in {expected:?}")));
        }
        assert!(expected.is_empty(), "{expected:?} were not listed");

        let (mut found, mut expected) = (reader.added.clone(), model.matching(|row| row.has(kind)));
        found.sort();
        expected.retain(|&entity| model.unread.added.contains(&(kind, entity)));
        assert_eq!(found, expected, "the additions of {kind:?}");
    })
}

/// The reader of a filter, with the test that the filter stands for.
macro_rules! mirror {
    ($filter:ty, $test:expr) => {
        (
            |schedule| _ = schedule.add(Mirror::<$filter>(BTreeSet::new(), PhantomData)),
            |schedule, model| {
                let found = Vec::from_iter(schedule.get::<Mirror<$filter>>().unwrap().0.clone());
                let expected = model.matching(|row| row.is_visible() && $test(row));
                assert_eq!(found, expected, stringify!($filter));
            },
        )
    };
}

/// Some kinds have none, since a reader changes how a value is dropped.
static READERS: [Reader; 15] = [
    changes::<Aims, Aims>(),
    changes::<Tied, Tied>(),
    changes::<Wed, Wed>(),
    changes::<Buffer<Likes>, Likes>(),
    changes::<Buffer<Needs>, Needs>(),
    changes::<Cell, Cell>(),
    changes::<Name, Name>(),
    changes::<Idle, Idle>(),
    changes::<Handle, Handle>(),
    changes::<Team, Team>(),
    changes::<Switch, Switch>(),
    mirror!(With<Inside>, |row: &Row| row.has(Kind::Inside)),
    mirror!(With<Sources<Likes>>, |row: &Row| row.sources.contains_key(&Kind::Likes)),
    mirror!((With<Depth>, Without<Aims>), |row: &Row| row.has(Kind::Depth) && !row.has(Kind::Aims)),
    mirror!(With<Switch>, |row: &Row| row.has(Kind::Switch) && !row.is_switched_off),
];

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    READERS.iter().for_each(|(add, _)| add(&mut schedule));
    schedule.add(Promiser::default());
    schedule
}

impl Trial<'_> {
    pub fn run_frame(&mut self) {
        let count = self.choices.below(3) * usize::from(self.model.rows.len() < CROWD);
        self.schedule.get_mut::<Promiser>().unwrap().count = count;
        self.schedule.update(&mut self.world, 1.0 / 60.0).unwrap();

        let promised = self.model.pending.clone();
        promised.iter().for_each(|&entity| self.model.add(entity));
        self.model.stop_waiting_for(&promised);
        self.model.pending = self.schedule.get::<Promiser>().unwrap().promised.clone();
        self.trace.note(format_args!("frame, which promised {:?}", self.model.pending));
        READERS.iter().for_each(|(_, check)| check(&self.schedule, &self.model));
        self.model.unread = Unread::default();
    }
}
