//! Changes to all the entities that match a filter, made on whole columns.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use super::{DynamicQuery, Filters, QueryFilter};
use crate::access::Term;
use crate::component::kind::{Kind, Shared};
use crate::component::{
    AnyComponent, Bundle, Component, ComponentType, Enableable, FromUser, Part,
};
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind};
use crate::storage::operations::{Despawn, InsertClones, Remove};
use crate::storage::{Change, RowTarget, Rows, Storage};
use crate::util::name::ShortName;
use crate::world::{Kin, Version, World};

/// The entities that pass the filter `F`, about to be changed at once. See [`World::select`].
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// world.spawn_batch((0..100).map(|_| (Health(10), Burning)));
/// let put_out = world.select::<With<Burning>>().remove::<Burning>()?; // it rains
/// assert_eq!(put_out, 100);
/// assert!(world.query::<&Burning, ()>().is_empty());
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[must_use = "a selection changes nothing until one of its methods is called"]
pub struct Selection<'w, F> {
    world: &'w mut World,
    narrowed_by: Option<DynamicQuery>,
    since: u64,
    marker: PhantomData<fn() -> F>,
}

/// Keeps the query states of selections apart from those of queries.
enum Selected {}

impl World {
    /// Selects the entities that pass the filter `F`, for a change to all of them.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone)] struct Enemy;
    /// # #[derive(Component, Clone)] struct Stunned(f32);
    /// # let mut world = World::new();
    /// world.spawn_batch((0..100).map(|_| Enemy));
    /// world.select::<With<Enemy>>().insert(Stunned(2.0))?;
    /// assert_eq!(world.select::<With<Stunned>>().despawn()?, 100);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn select<F: QueryFilter>(&mut self) -> Selection<'_, F> {
        self.cached::<(), F, Selected>().1.filters.reset();
        Selection { world: self, narrowed_by: None, since: 0, marker: PhantomData }
    }
}

impl<F: QueryFilter> Selection<'_, F> {
    fn filters(&mut self) -> &mut Filters {
        &mut self.world.cached::<(), F, Selected>().1.filters
    }

    /// Keeps only the entities whose shared `T` equals `value`, in place of an earlier value of `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// #[component(shared)]
    /// struct Team(u8);
    ///
    /// world.spawn_batch([Team(1), Team(2), Team(2)]);
    /// let deserters = world.select::<With<Team>>().with_shared(Team(2)).insert(Team(1))?;
    /// assert_eq!(deserters, 2);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn with_shared<T: Component<Kind = Shared> + Send + Sync>(mut self, value: T) -> Self
    where
        Shared: Kind<T>,
    {
        self.filters().set_shared(value);
        self
    }

    /// Adds conditions that were built at run time.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// use ecs_core::QueryBuilder;
    ///
    /// world.spawn((Enemy, Burning));
    /// world.spawn(Enemy);
    /// let spell_hits = QueryBuilder::new().all::<With<Burning>>().build();
    /// assert_eq!(world.select::<With<Enemy>>().with_query(&spell_hits).despawn()?, 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn with_query(mut self, conditions: &DynamicQuery) -> Self {
        conditions.add_to(&mut self.narrowed_by);
        self
    }

    /// Makes [`Changed`](super::Changed) and [`OrderChanged`](super::OrderChanged) mean "after
    /// `version`". Without it they pass everything.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// # #[derive(Component, Clone)] struct Unsent;
    /// let orc = world.spawn(Health(10));
    /// let sent = world.checkpoint();
    /// assert_eq!(world.select::<Changed<Health>>().since(sent).insert(Unsent)?, 0);
    /// world.set(orc, Health(7))?;
    /// assert_eq!(world.select::<Changed<Health>>().since(sent).insert(Unsent)?, 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn since(self, version: Version) -> Self {
        Self { since: version.0, ..self }
    }

    /// Lists the matching rows, or all rows of the matching chunks, and hands them to `change`.
    #[track_caller]
    pub(crate) fn apply(
        self,
        whole_chunks: bool,
        change: impl FnOnce(&mut World, &mut Rows) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        let mut rows = std::mem::take(self.world.caches.get_mut().sole::<Rows>());
        rows.clear();
        let (core, cached) = self.world.cached::<(), F, Selected>();
        cached.ready(core, self.narrowed_by.as_ref());
        cached.filters.list_tables(core.storage(), &cached.query_state);
        let view =
            cached.query_state.view(core.storage(), &cached.filters, (core.version(), self.since));
        if whole_chunks {
            view.for_each_run_ignoring_bits(|table, run| rows.push(table, run));
        } else {
            for span in view.spans().fused() {
                span.runs().for_each(|run| rows.push(span.table_id, run));
            }
        }
        let result = change(self.world, &mut rows).map(|()| rows.len());
        *self.world.caches.get_mut().sole() = rows;
        result
    }

    /// Inserts a clone of `bundle` into each entity, and returns their number. This is also how
    /// they are given another value of a shared component. Despawned entities are passed over, unless
    /// the bundle is all cleanup components.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Poisoned;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// let orc = world.spawn(Enemy);
    /// assert_eq!(world.select::<With<Enemy>>().insert(Poisoned)?, 1);
    /// assert!(world.has::<Poisoned>(orc));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If [`World::insert`] would refuse any of them, or the filter asks for [`Despawned`](super::Despawned) entities
    /// and not all of the bundle is cleanup components.
    #[track_caller]
    pub fn insert<B: Bundle + Clone>(self, bundle: B) -> Result<usize, Error> {
        let () = FromUser::<B>::CHECK;
        const {
            assert!(
                B::TYPES.is_all_local() || !B::TYPES.has_local(),
                "a selection cannot insert local components together with others\nhelp: select twice"
            )
        };
        if const { B::TYPES.has_local() } {
            return self.apply(false, |world, rows| {
                for entity in Vec::from_iter(entities(world.core.storage(), rows)) {
                    world.insert_local_part(entity, Part::split(bundle.clone()).1);
                }
                Ok(())
            });
        }
        let lacks_cleanup = const { !B::TYPES.is_all_cleanup() };
        let (core, cached) = self.world.cached::<(), F, Selected>();
        cached.ready(core, self.narrowed_by.as_ref());
        if lacks_cleanup && cached.query_state.wants_despawned() {
            let message = format!(
                "cannot insert `{}` into `Despawned` entities: they take only cleanup components",
                ShortName::of::<B>()
            );
            return Error::new(ErrorKind::NoSuchEntity, message).refusing(bundle);
        }
        self.apply(false, |world, rows| {
            if lacks_cleanup {
                rows.retain(|table| !world.core.storage().table(table).flags.awaits_cleanup);
            }
            match ruled::<B>(world, rows, Change::Insert) {
                Ok(Some(entities)) => {
                    let mut bundles =
                        Vec::from_iter(std::iter::repeat_n(bundle, entities.len()).map(Some));
                    world.insert_ruled(&entities, &mut bundles)
                }
                Ok(None) => world.core.apply(InsertClones(rows, bundle)),
                Err(error) => error.refusing(bundle),
            }
        })
    }

    /// Removes the components of `B` from each entity, and returns the number selected.
    ///
    /// # Errors
    ///
    /// If [`World::remove`] would refuse any of them. Nothing changes then.
    #[track_caller]
    pub fn remove<B: Bundle>(self) -> Result<usize, Error> {
        let () = FromUser::<B>::CHECK;
        fn from_rows<B: Bundle>(world: &mut World, rows: &mut Rows) -> Result<(), Error> {
            match ruled::<B>(world, rows, Change::Remove)? {
                Some(entities) => world.remove_ruled::<B>(&entities),
                None => world.core.apply(Remove::<B>(RowTarget::Tables(rows), PhantomData)),
            }
        }
        if const { !B::TYPES.has_local() } {
            return self.apply(false, from_rows::<B>);
        }
        self.apply(false, |world, rows| {
            let selected = Vec::from_iter(entities(world.core.storage(), rows));
            if const { !B::TYPES.is_all_local() } {
                from_rows::<Part<B, false>>(world, rows)?;
            }
            world.remove_local_part(&selected, Part::<B, true>::TYPES);
            Ok(())
        })
    }

    /// Despawns each entity with its [family](World::despawn), and returns the number selected.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Arrow;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Player;
    /// # let mut world = World::new();
    /// world.spawn_batch([Arrow, Arrow]);
    /// let hero = world.spawn(Player);
    /// assert_eq!(world.select::<Without<Player>>().despawn()?, 2);
    /// assert!(world.entities().eq([hero]));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If one of them owns a `LinkedEntityGroup` with a living member that is neither selected nor owned
    /// through links by one that is.
    /// Nothing is despawned then.
    #[track_caller]
    pub fn despawn(self) -> Result<usize, Error> {
        self.apply(false, |world, rows| {
            let flags = || rows.iter().map(|(table, _)| world.core.storage().table(table).flags);
            let (has_groups, has_rules) = (flags().any(|it| it.group), flags().any(|it| it.ruled));
            world.with_scratch(|world, scratch| {
                let [selected, family] = &mut scratch.lists;
                selected.extend(
                    entities(world.core.storage(), rows).take(if has_groups || has_rules {
                        usize::MAX
                    } else {
                        0
                    }),
                );
                if has_groups {
                    world.walk_family(selected, Kin::OwnedLinks, &mut scratch.set, family);
                    check_groups(world, selected, &scratch.set)?;
                }
                match has_rules {
                    true => world.despawn_families(selected),
                    false => world.core.apply(Despawn(RowTarget::Tables(rows))),
                }
                world.settle_local();
                Ok(())
            })
        })
    }

    /// Sets the enabled bit of `T` on each entity, and returns their number. Enabled bits play no
    /// part in this selection, so `select::<With<T>>().set_enabled::<T>(true)` enables them all.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let knight = world.spawn(Shield);
    /// world.select::<With<Shield>>().set_enabled::<Shield>(false)?;
    /// assert_eq!(world.is_enabled::<Shield>(knight), Some(false));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If one of them lacks `T`. No bit is set then.
    #[track_caller]
    pub fn set_enabled<T: AnyComponent + Enableable>(self, enabled: bool) -> Result<usize, Error> {
        self.apply(true, |world, rows| {
            let ty = ComponentType::of::<T>();
            world.core.wait_for_term(Term::EnabledMut(ty));
            let storage = world.core.storage();
            let column = |table| storage.table(table).column(TypeId::of::<T>());
            if let Some((table, runs)) = rows.iter().find(|(table, _)| column(*table).is_none()) {
                let entity = storage.table(table).entities()[runs[0].start];
                return Err(world.missing(if enabled { "enable" } else { "disable" }, ty, entity));
            }
            for (table, runs) in rows.iter() {
                let column = column(table).expect("checked above");
                for run in runs {
                    column.bits.fill(run.clone(), enabled);
                    let chunks = storage.table(table).chunks_of(run.clone());
                    chunks.for_each(|chunk| column.stamp_bits(chunk, world.core.version()));
                }
            }
            Ok(())
        })
    }
}

/// The selected entities, if the change has rules for any of them.
fn ruled<B: Bundle>(
    world: &mut World,
    rows: &Rows,
    change: fn(TypeId) -> Change,
) -> Result<Option<Vec<Entity>>, Error> {
    if const { B::TYPES.may_be_ruled() } {
        world.core.storage_mut().check_change::<B>(rows, change)?;
    }
    let is_ruled = rows.iter().any(|(table, _)| world.is_ruled::<B>(table, change));
    Ok(is_ruled.then(|| entities(world.core.storage(), rows).collect()))
}

/// Refuses to tear a group apart. `going` are the selected entities and those that they own through links.
fn check_groups(world: &World, selected: &[Entity], going: &EntitySet) -> Result<(), Error> {
    let torn = selected.iter().find_map(|&owner| {
        let left_behind = |member: &Entity| world.is_living(*member) && !going.contains(*member);
        Some((owner, world.group_of(owner)?.find(left_behind)?))
    });
    torn.map_or(Ok(()), |(owner, member)| {
        let message = format!(
            "cannot despawn the selection: {owner} lists {member} in its `LinkedEntityGroup`, which is not \
             selected\nhelp: select the members too, or despawn the owners one by one"
        );
        Err(Error::new(ErrorKind::InvalidGroup, message))
    })
}

fn entities<'a>(storage: &'a Storage, rows: &'a Rows) -> impl Iterator<Item = Entity> + 'a {
    rows.iter().flat_map(move |(table, runs)| {
        runs.iter()
            .flat_map(move |run| storage.table(table).entities()[run.clone()].iter().copied())
    })
}

impl<F> fmt::Debug for Selection<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", ShortName::of::<Self>())
    }
}
