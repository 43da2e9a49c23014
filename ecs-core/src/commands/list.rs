//! The commands of one thread, in the order they were recorded.
//!
//! Commands of one type share a *command vector*, a plain vector. *Runs* keep the order across command vectors, and
//! let playback take like commands as a batch.
//!
//! Commands for what is local go to a second list, which plays after all others. They can thus neither cut a batch of those
//! nor take one of their ids.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use super::data::{CommandData, Obstacle};
use super::ids::IdSource;
use super::playback::Playback;
use crate::component::TypedBox;
use crate::entity::Entity;
use crate::util::slack::Slack;
use crate::util::sort_key::{SortKey, UNKEYED};
use crate::world::{Version, WorldCore};

pub(super) trait Command: CommandData {
    /// Whether `play` knows that changes may be planned. For any other command they are carried out first.
    const KNOWS_PLAN: bool = false;

    /// Applies neighbouring commands. The result must not depend on how they are cut into calls.
    fn play(commands: &mut [Option<Self>], playback: &mut Playback<'_>);
}

/// Takes the commands out one by one.
#[inline(always)]
pub(super) fn drain<C>(commands: &mut [Option<C>]) -> impl ExactSizeIterator<Item = C> {
    commands.iter_mut().map(|command| command.take().expect("a command plays once"))
}

trait AnyCommandVec: Any + Send {
    fn play(&mut self, range: Range<usize>, playback: &mut Playback<'_>);
    /// Returns the bytes that were in use, and those that it keeps.
    fn clear(&mut self) -> (usize, usize);
    fn duplicate(&mut self) -> Result<Box<dyn AnyCommandVec>, Obstacle>;
}

/// Padded, since each thread writes the length of its own.
type CommandVec<C> = CachePadded<Vec<Option<C>>>;

impl<C: Command> AnyCommandVec for CommandVec<C> {
    fn play(&mut self, range: Range<usize>, playback: &mut Playback<'_>) {
        if playback.cleanup_only && !C::HAS_CLEANUP {
            return;
        }
        if !C::KNOWS_PLAN {
            playback.world.core.carry_out_plan();
        }
        C::play(&mut self[range], playback);
    }

    fn clear(&mut self) -> (usize, usize) {
        let used = self.len() * size_of::<Option<C>>();
        Vec::clear(self);
        (used, self.capacity() * size_of::<Option<C>>())
    }

    fn duplicate(&mut self) -> Result<Box<dyn AnyCommandVec>, Obstacle> {
        let mut copy = Box::<Self>::default();
        for command in self.iter_mut() {
            copy.push(command.as_mut().map(C::duplicate).transpose()?);
        }
        Ok(copy)
    }
}

/// Neighbouring commands of one type and one sort key.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) key: u64,
    /// Its place among the list's runs.
    pub(super) number: usize,
    pub(super) vec: usize,
    pub(super) range: Range<usize>,
    /// How many entities the list had created before.
    pub(super) created_before: usize,
    /// Whether its last command creates an entity, and the next one inserts into that.
    pub(super) is_continued: bool,
}

/// Where a recorder stands to a declared simulation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// None is declared, or the recorder is no system.
    Unknown,
    Inside,
    Outside,
}

impl Standing {
    pub(crate) fn of(core: &WorldCore) -> Self {
        match core.declared {
            None => Self::Unknown,
            Some(_) if core.activity.is_simulating => Self::Inside,
            Some(_) => Self::Outside,
        }
    }
}

/// Records commands. [`Commands`](crate::Commands) and [`CommandBuffer`](super::CommandBuffer)
/// deref to it, so a helper that takes `&mut CommandList` works with both.
///
/// Playback carries on past a command that fails, and reports it afterwards. `despawn` and `remove`
/// do not fail for finding nothing there, nor does any command of a system or job whose target
/// another has despawned in the same frame or since.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
/// # let mut world = World::new();
/// use ecs_core::CommandList;
///
/// fn drop_loot(commands: &mut CommandList, victim: Entity) {
///     commands.despawn(victim);
///     commands.spawn(Gold(5));
/// }
///
/// let orc = world.spawn(Enemy);
/// let mut commands = CommandBuffer::new();
/// drop_loot(&mut commands, orc);
/// commands.playback(&mut world)?;
/// assert_eq!(world.single::<Gold>()?.0, 5);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct CommandList {
    vecs: Vec<TypedBox<dyn AnyCommandVec>>,
    pub(super) runs: Vec<Run>,
    key: u64,
    /// The number of the lane of the next placeholder. An owned buffer takes one when it needs one.
    lane: Option<u64>,
    /// That of the last of `lanes`.
    last_lane: u64,
    /// Each lane in use, and how many entities were created before it.
    pub(super) lanes: Vec<(u64, usize)>,
    /// How many of its commands create an entity.
    pub(super) created: usize,
    /// What the last of them returned.
    last_created: Entity,
    /// Their ids, unless they were given placeholders, and then any that are in stock.
    pub(super) ids: Vec<Entity>,
    source: IdSource,
    /// From its first id to the end of the system's run.
    hold: Option<Arc<()>>,
    /// The batch of the job that records.
    pub(super) in_job: Option<usize>,
    /// The bytes that it kept when it was last cleared.
    pub(crate) kept_bytes: usize,
    slack: Slack,
    /// What the change filters of its selections compare with.
    pub(crate) since: Version,
    pub(crate) standing: Standing,
    pub(super) local: Option<Box<CommandList>>,
    /// Whether it is such a second list.
    is_local: bool,
}

impl CommandList {
    pub(crate) fn new() -> Self {
        Self {
            vecs: Vec::new(),
            runs: Vec::new(),
            key: UNKEYED,
            lane: None,
            last_lane: 0,
            lanes: Vec::new(),
            created: 0,
            last_created: Entity::NULL,
            ids: Vec::new(),
            source: IdSource::Placeholders,
            hold: None,
            in_job: None,
            kept_bytes: 0,
            slack: Slack::default(),
            since: Version::default(),
            standing: Standing::Unknown,
            local: None,
            is_local: false,
        }
    }

    /// One that has only this second list.
    pub(super) fn around(local: Box<Self>) -> Self {
        Self { local: Some(local), ..Self::new() }
    }

    /// The list for a command that concerns what is local, or for another.
    #[inline(always)]
    pub(crate) fn list_for(&mut self, is_local: bool) -> &mut Self {
        if is_local { self.local_list() } else { self }
    }

    #[cold]
    fn local_list(&mut self) -> &mut Self {
        if self.is_local {
            return self;
        }
        let local =
            self.local.get_or_insert_with(|| Box::new(Self { is_local: true, ..Self::new() }));
        local.source.set_to(&self.source);
        (local.key, local.in_job, local.since) = (self.key, self.in_job, self.since);
        local.standing = self.standing;
        local.lane = Some(*self.lane.get_or_insert_with(owned_lane));
        local
    }

    /// Not public: in a job it would show how the work was cut into batches.
    pub(crate) fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.local.as_ref().is_none_or(|local| local.runs.is_empty())
    }

    /// The number of commands, without those of the second list.
    pub(crate) fn len(&self) -> usize {
        self.runs.iter().map(|run| run.range.len()).sum()
    }

    #[inline]
    pub(super) fn gave_placeholders(&self) -> bool {
        self.created > self.ids.len()
            || self.local.as_ref().is_some_and(|it| it.gave_placeholders())
    }

    /// Gives the following commands a sort key. It lasts until the system returns, or until a job
    /// moves on to its next entity or chunk.
    ///
    /// The commands of one system run or job play in ascending order of their keys, and those
    /// without one last. Equal keys keep the order of the entities, so no key is needed to be
    /// deterministic. `u64::MAX` or `usize::MAX` is the same as none.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # #[derive(Component)] struct Bid { on: Entity, gold: u32 }
    /// # #[derive(Component)] struct Owner(Entity);
    /// #[system(parallel)]
    /// fn auction(bidder: Entity, bid: &Bid, mut commands: Commands) {
    ///     commands.sort_key(bid.gold).insert(bid.on, Owner(bidder)); // the highest plays last
    /// }
    ///
    /// let sword = world.spawn(());
    /// let [rich, _poor] = [90, 10].map(|gold| world.spawn(Bid { on: sword, gold }));
    /// world.run_system(AuctionSystem)?;
    /// assert_eq!(world.get::<Owner>(sword).unwrap().0, rich);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn sort_key(&mut self, key: impl SortKey) -> &mut Self {
        self.key = key.widen();
        self
    }

    /// Readies the list for one run of a system, or for a `batch` of a job.
    #[inline(always)]
    pub(crate) fn begin(&mut self, source: &IdSource, batch: Option<usize>) {
        self.source.set_to(source);
        self.in_job = batch;
    }

    /// Readies the list for one call.
    #[inline(always)]
    pub(crate) fn enter(&mut self, lane: u64) {
        (self.key, self.lane) = (UNKEYED, Some(lane));
    }

    /// Gives back the ids that no command has taken.
    #[inline]
    pub(crate) fn end(&mut self) {
        self.hold = None;
        self.local.iter_mut().for_each(|local| local.hold = None);
        if let (true, Some(next)) = (self.ids.len() > self.created, self.source.next_ids()) {
            next.give_back(self.ids.drain(self.created..));
        }
    }

    /// Gives back all ids, for commands that will not be played.
    #[cold]
    pub(crate) fn abandon_ids(&mut self) {
        self.end();
        self.source.next_ids().into_iter().for_each(|next| next.abandon(&self.ids));
        self.ids.clear();
        self.local.iter_mut().for_each(|local| local.abandon_ids());
    }

    #[inline(always)]
    pub(super) fn push<C: Command>(&mut self, command: C) {
        if let Some(run) = self.runs.last_mut()
            && run.key == self.key
            && let Some(commands) = self.vecs[run.vec].downcast_mut::<CommandVec<C>>()
        {
            commands.push(Some(command));
            run.range.end += 1;
        } else {
            self.start_run().push(Some(command));
        }
    }

    /// Returns the command vector that the run's first command is to be pushed on.
    #[inline(never)]
    fn start_run<C: Command>(&mut self) -> &mut CommandVec<C> {
        let vec = self.vec::<C>();
        let commands = self.vecs[vec]
            .downcast_mut::<CommandVec<C>>()
            .expect("a vector is filed under its type");
        self.runs.push(Run {
            key: self.key,
            number: self.runs.len(),
            vec,
            range: commands.len()..commands.len() + 1,
            created_before: self.created,
            is_continued: false,
        });
        commands
    }

    fn vec<C: Command>(&mut self) -> usize {
        self.vecs.iter().position(TypedBox::is::<CommandVec<C>>).unwrap_or_else(|| {
            self.vecs.push(TypedBox::new(Box::<CommandVec<C>>::default(), |vec| vec));
            self.vecs.len() - 1
        })
    }

    /// Records a command that creates an entity, and returns its id or placeholder.
    #[inline(always)]
    #[track_caller]
    pub(super) fn push_creating<C: Command>(&mut self, command: C) -> Entity {
        let entity = match (self.ids.get(self.created), &self.source) {
            (Some(&id), _) => id,
            (None, IdSource::Placeholders) => self.next_placeholder(),
            (None, _) => self.take_ids(),
        };
        self.push(command);
        (self.created, self.last_created) = (self.created + 1, entity);
        entity
    }

    /// To be called before an insert into `entity` is pushed.
    #[inline(always)]
    pub(super) fn note_insert(&mut self, entity: Entity) {
        if entity == self.last_created
            && let Some(run) = self.runs.last_mut()
        {
            run.is_continued = run.created_before < self.created;
        }
    }

    /// Puts at least one id in stock, and returns the first.
    #[inline(never)]
    #[track_caller]
    fn take_ids(&mut self) -> Entity {
        // The second list keeps no stock, and so has none to give back.
        let (is_local, stock) =
            (self.is_local, |count: usize| if self.is_local { 1 } else { count });
        match (&self.source, self.in_job) {
            (IdSource::Leased(lease), Some(batch)) => {
                lease.take(is_local, batch, stock((self.created / 8).clamp(1, 64)), &mut self.ids);
            }
            (source, _) => {
                let next = source.next_ids().expect("it gives real ids");
                self.hold.get_or_insert_with(|| next.hold());
                next.take(is_local, stock(self.created.clamp(4, 1024)), &mut self.ids);
            }
        }

        self.ids[self.created]
    }

    #[inline(always)]
    #[track_caller]
    fn next_placeholder(&mut self) -> Entity {
        let (lane, first) = match self.lanes.last() {
            Some(&(lane, first)) if self.lane == Some(self.last_lane) => (lane, first),
            _ => self.start_lane(),
        };
        let ordinal = self.created - first;
        assert!(
            ordinal < Entity::ORDINALS as usize,
            "one chunk of a job, or one `CommandBuffer`, can record at most {} new entities",
            Entity::ORDINALS
        );
        Entity::placeholder(lane, ordinal as u32)
    }

    #[inline(never)]
    fn start_lane(&mut self) -> (u64, usize) {
        self.last_lane = *self.lane.get_or_insert_with(owned_lane);
        *self.lanes.push_mut((Entity::lane(self.last_lane, self.is_local), self.created))
    }

    pub(super) fn play(&mut self, run: &Run, playback: &mut Playback<'_>) {
        self.vecs[run.vec].get_mut().play(run.range.clone(), playback);
    }

    /// A copy of a list that has not begun to play, without its second list.
    pub(super) fn duplicate(&mut self) -> Result<Self, Obstacle> {
        let Self {
            vecs,
            runs,
            key,
            lane,
            last_lane,
            lanes,
            created,
            last_created,
            ids,
            source: _,
            hold: _,
            in_job,
            kept_bytes: _,
            slack: _,
            since,
            standing,
            local: _,
            is_local: _,
        } = self;
        let vecs =
            vecs.iter_mut().map(|vec| Ok(TypedBox::new(vec.get_mut().duplicate()?, |vec| vec)));
        Ok(Self {
            vecs: vecs.collect::<Result<_, _>>()?,
            runs: runs.clone(),
            key: *key,
            lane: *lane,
            last_lane: *last_lane,
            lanes: lanes.clone(),
            created: *created,
            last_created: *last_created,
            ids: ids.clone(),
            source: IdSource::Placeholders,
            kept_bytes: 0,
            slack: Slack::default(),
            hold: None,
            in_job: *in_job,
            since: *since,
            standing: *standing,
            local: None,
            is_local: false,
        })
    }

    /// Drops the commands, and keeps the memory while it is of use.
    #[inline]
    pub(crate) fn clear(&mut self) {
        if let Some(local) = &mut self.local {
            local.clear();
            self.lane = None;
        }
        if !self.runs.is_empty() {
            let used = size_of_val(&self.runs[..]) + size_of_val(&self.ids[..]);
            self.runs.clear();
            self.lanes.clear();
            self.ids.clear();
            (self.key, self.lane, self.created) = (UNKEYED, None, 0);
            let kept =
                self.runs.capacity() * size_of::<Run>() + self.ids.capacity() * size_of::<Entity>();
            let vecs = self.vecs.iter_mut().map(|vec| vec.get_mut().clear());
            let (used, kept) = vecs.fold((used, kept), |sum, vec| (sum.0 + vec.0, sum.1 + vec.1));
            self.kept_bytes = kept;
            if self.slack.is_overdue(used, kept) {
                *self = Self { is_local: self.is_local, ..Self::new() };
            }
        }
    }
}

/// A lane for a buffer that has no world to ask. These come from the upper half of all lanes.
/// Playback replaces every placeholder that it meets, so the number reaches no world.
fn owned_lane() -> u64 {
    static TAKEN: AtomicU64 = AtomicU64::new(0);
    Entity::LANES / 2 + TAKEN.fetch_add(1, Relaxed) % (Entity::LANES / 2)
}

impl fmt::Debug for CommandList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandList").finish_non_exhaustive()
    }
}
