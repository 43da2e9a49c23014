//! Snapshots, checksums, saves, `clear` and `reset` follow every state of a world.

use ecs_core::prelude::*;
use ecs_core::{Digest, Error, ErrorKind, SaveReader, SaveWriter, StateHasher, WorldState};
use serde::{Deserialize, Serialize};

use super::dice::Dice;

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "extension.loot")]
struct Loot(u64);

/// State with a hand-written implementation: the latest loot, which goes with the entities.
#[derive(Resource, Default)]
#[resource(custom_state)]
struct Latest(Vec<Entity>);

impl WorldState for Latest {
    type Image = Vec<Entity>;

    fn snapshot(&self) -> Result<Vec<Entity>, Error> {
        Ok(self.0.clone())
    }

    fn restore(&mut self, image: &mut Vec<Entity>) {
        std::mem::swap(&mut self.0, image);
    }

    fn checksum(&self, hasher: &mut StateHasher) {
        self.0.state_hash(hasher);
    }

    fn save(&self, to: &mut SaveWriter) -> Result<(), Error> {
        to.write("extension.latest", 1, &self.0)
    }

    fn load(from: &SaveReader<'_>) -> Result<Option<Vec<Entity>>, Error> {
        from.get("extension.latest").map(|value| value.read()).transpose()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

#[derive(Clone, Default)]
struct Worth(u64);

struct Dropped(u64);

#[system(no_bootstrap, group = FixedStep)]
fn drop_loot(
    mut dice: ResMut<Dice>,
    mut latest: ResMut<Latest>,
    mut commands: Commands<BeginSimulation>,
    mut dropped: Emit<Dropped>,
) {
    latest.0 = vec![commands.spawn(Loot(dice.roll()))];
    dropped.send(Dropped(dice.roll()));
}

/// It reads the events and the array of the frame before.
#[system(no_bootstrap, group = Initialization)]
fn stir(
    mut dice: ResMut<Dice>,
    dropped: Events<Dropped>,
    worth: Array<Worth>,
    mut frames: Local<u64>,
) {
    *frames += 1;
    dice.0 ^=
        dropped.iter().map(|it| it.0).chain(worth.iter().map(|it| it.0)).sum::<u64>() + *frames;
}

#[system(parallel, no_bootstrap)]
fn appraise(loot: &Loot, mut worth: Fill<Worth>) {
    worth.0 = loot.0 % 100;
}

fn set_up(world: &mut World) {
    world.insert_resource(Dice(7));
    world.init_resource::<Latest>();
}

fn game(threads: usize) -> (World, Schedule) {
    let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
    set_up(&mut world);
    schedule.add_all((DropLootSystem, StirSystem, AppraiseSystem));
    (world, schedule)
}

fn play(
    world: &mut World,
    schedule: &mut Schedule,
    mut between: impl FnMut(&mut World),
) -> Vec<u64> {
    let frame = |_| {
        schedule.update(world, 0.02).unwrap();
        between(world);
        world.checksum()
    };
    (0..12).map(frame).collect()
}

#[test]
fn restore_and_reset_lead_to_the_same_later_checksums() {
    for threads in [1, 4] {
        let (mut world, mut schedule) = game(threads);
        let first = play(&mut world, &mut schedule, |_| ());
        let snapshot = schedule.snapshot(&mut world).unwrap();
        let second = play(&mut world, &mut schedule, |_| ());
        assert_ne!(first, second);

        world.remove_resource::<Dice>();
        world.remove_resource::<Latest>();
        schedule.restore(&mut world, &snapshot).unwrap();
        assert_eq!(play(&mut world, &mut schedule, |_| ()), second);

        world.reset().unwrap();
        assert_eq!(world.checksum(), World::new().checksum());
        assert!(world.array::<Worth>().is_empty() && !world.has_resource::<Dice>());
        let refusal = schedule.restore(&mut world, &snapshot).unwrap_err();
        assert!(refusal.message().contains("reset"), "{refusal}");
        set_up(&mut world);
        assert_eq!(play(&mut world, &mut schedule, |_| ()), first);
    }
}

#[test]
fn dropping_every_cache_after_each_frame_changes_no_checksum() {
    let [kept, dropped] =
        [|_: &mut World| (), World::shrink_to_fit as fn(&mut World)].map(|between| {
            let (mut world, mut schedule) = game(2);
            play(&mut world, &mut schedule, between)
        });
    assert_eq!(kept, dropped);
}

#[test]
fn save_holds_derived_and_hand_written_state_with_its_ids() {
    let mut world = World::new();
    let loot = world.spawn(Loot(5));
    world.insert_resource(Dice(9));
    world.insert_resource(Latest(vec![loot]));
    let save = world.save().unwrap();

    let mut fresh = World::new();
    fresh.load(save.as_bytes()).unwrap();
    assert_eq!(fresh.checksum(), world.checksum());

    let mut crowded = World::new();
    crowded.spawn(Loot(0));
    crowded.insert_resource(Dice(1));
    let loaded = crowded.load(save.as_bytes()).unwrap();
    assert_eq!(crowded.resource::<Latest>().unwrap().0, loaded.entities());
    assert_eq!(crowded.resource_mut::<Dice>().unwrap().roll(), Dice(9).roll());
}

#[test]
fn clear_tells_each_state_and_keeps_resources() {
    let (mut world, mut schedule) = game(1);
    play(&mut world, &mut schedule, |_| ());
    let seed = world.resource::<Dice>().unwrap().0;
    world.clear();
    assert!(world.is_empty() && world.resource::<Latest>().unwrap().0.is_empty());
    assert_eq!(world.resource::<Dice>().unwrap().0, seed);
}

#[test]
fn checksum_and_digest_tell_resources_apart() {
    let [mut ours, mut theirs] = [World::new(), World::new()];
    // To ask for one is not to have it.
    assert!(!ours.has_resource::<Dice>());
    assert_eq!(ours.checksum(), theirs.checksum());
    let difference = |ours: &World, theirs: &World| {
        assert_ne!(ours.checksum(), theirs.checksum());
        let sent: Digest = theirs.digest().to_string().parse().unwrap();
        ours.digest().first_difference(&sent).unwrap().to_string()
    };
    theirs.insert_resource(Dice(1));
    assert_eq!(difference(&ours, &theirs), "the resource `Dice` is only in the second world");
    assert_eq!(difference(&theirs, &ours), "the resource `Dice` is only in the first world");
    ours.insert_resource(Dice(2));
    assert_eq!(difference(&ours, &theirs), "the resource `Dice` has different values");
    assert_eq!(ours.leave_out_of_checksums::<Dice>().checksum(), World::new().checksum());
}

struct Socket(#[expect(dead_code)] u8);

#[derive(Resource)]
struct Connection(Socket);

#[derive(Resource)]
#[resource(no_snapshot, no_save)]
struct Log(Vec<u8>);

#[test]
fn resource_that_cannot_be_kept_is_refused_by_name_until_it_is_left_out() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.insert_resource(Connection(Socket(1)));
    let errors = [
        schedule.snapshot(&mut world).map(drop),
        world.try_checksum().map(drop),
        world.save().map(drop),
    ];
    let errors = errors.map(Result::unwrap_err);
    assert_eq!(
        errors.each_ref().map(Error::kind),
        [ErrorKind::NotCloneable, ErrorKind::NotHashable, ErrorKind::NotSaveable]
    );
    assert!(errors.iter().all(|error| error.message().contains("`Connection`")), "{errors:?}");

    world.leave_out_of_checksums::<Connection>().leave_out_of_saves::<Connection>();
    let snapshot = schedule.leave_out::<Connection>().snapshot(&mut world).unwrap();
    world.insert_resource(Log(vec![1]));
    world.insert_resource(Dice(1));
    schedule.restore(&mut world, &snapshot).unwrap();
    assert!(world.has_resource::<Connection>() && !world.has_resource::<Dice>());
    assert_eq!(world.resource::<Log>().unwrap().0, [1]);
    assert_eq!(world.checksum(), World::new().checksum());
    let mut later = World::new();
    later.load(world.save().unwrap().as_bytes()).unwrap();
    assert!(!later.has_resource::<Connection>() && !later.has_resource::<Log>());
}

#[system(no_bootstrap)]
fn reset_now(world: &mut World) -> Result<(), Error> {
    world.reset()
}

#[test]
fn reset_is_refused_within_a_frame() {
    let mut world = World::new();
    let kept = world.spawn(Loot(1));
    let error = world.run_system(ResetNowSystem).unwrap_err();
    assert!(error.message().contains("between updates") && world.contains(kept), "{error}");
}

#[test]
fn clear_counts_as_a_write_only_to_a_resource_that_acts_on_it() {
    let (mut world, _) = game(1);
    let before = world.checkpoint();
    world.clear();
    assert!(world.resource_version::<Latest>().unwrap() > before);
    assert!(world.resource_version::<Dice>().unwrap() <= before);
}
