//! Jobs whose threads share a chunk, and the working memory of a thread.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use ecs_core::prelude::*;

use super::support::{A, B, Gate, Lit, Team, assert_panics, schedule_of};
use super::{FRAME, worlds};

#[derive(Component, Clone, Copy)]
#[component(lanes)]
struct Wide([f32; 3]);

#[derive(Clone, Debug, Default, PartialEq)]
struct Place(Option<JobIndex>);

#[derive(Resource, Clone, Default)]
struct Heard(Vec<usize>);

/// Declares one job with `split` and one without.
macro_rules! twins {
    ($($name:ident($($split:tt)*);)*) => {$(
        #[system(parallel, filter = (Without<Lit>, Changed<A>), $($split)*)]
        fn $name(
            entity: Entity,
            a: &mut A,
            wide: Option<&mut Wide>,
            index: JobIndex,
            mut place: Fill<Place>,
            mut emit: Emit<usize>,
            mut commands: Commands,
        ) {
            a.0 = a.0 * 3 + 1;
            wide.into_iter().for_each(|wide| wide.0[1] += a.0 as f32);
            place.0 = Some(index);
            emit.send(a.0);
            if a.0 % 5 == 0 {
                let spawned = commands.spawn(B(a.0));
                commands.insert(spawned, Team(a.0 as u8 % 3));
                commands.insert(entity, Lit);
            }
        }
    )*};
}
twins!(whole(); in_parts(split););

#[system(last)]
fn listen(events: Events<usize>, mut heard: ResMut<Heard>) {
    heard.0.extend(events);
}

#[test]
fn a_split_changes_no_value_index_event_or_id() {
    for seed in 0..12 {
        let play = |mut schedule: Schedule, threads| {
            let (mut world, mut random) =
                (World::with_threads(threads), fastrand::Rng::with_seed(seed));
            let entities =
                world.init_resource::<Heard>().spawn_batch((0..random.usize(..400)).map(A));
            for &entity in &entities {
                match random.u8(..6) {
                    0 => world.insert(entity, Team(random.u8(..2))),
                    1 => world.insert(entity, Wide([0.0; 3])),
                    2 | 3 => world
                        .insert(entity, Lit)
                        .and(world.set_enabled::<Lit>(entity, random.bool())),
                    _ => Ok(()),
                }
                .unwrap();
            }
            Vec::from_iter((0..4).map(|_| {
                random.choice(&entities).into_iter().for_each(|&it| world.set(it, A(3)).unwrap());
                schedule.update(&mut world, FRAME).unwrap();
                (world.checksum(), world.array::<Place>().to_vec())
            }))
        };
        let expected = play(schedule_of((WholeSystem, ListenSystem)), 1);
        for threads in [1, 8] {
            assert_eq!(
                play(schedule_of((InPartsSystem, ListenSystem)), threads),
                expected,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn two_threads_work_in_one_chunk_at_once_whatever_the_last_run_took() {
    #[derive(Resource)]
    struct Meeting(Option<[Gate; 2]>);
    #[system(parallel, split)]
    fn meet(a: &A, meeting: Res<Meeting>) {
        if let Some(gates) = &meeting.0 {
            gates[a.0].open();
            gates[1 - a.0].wait();
        }
    }
    let (mut world, mut schedule) = (World::with_threads(2), schedule_of((MeetSystem,)));
    world.spawn_batch([A(0), A(1)]);
    for frame in 0..40 {
        world.insert_resource(Meeting((frame % 8 == 7).then(Default::default)));
        schedule.update(&mut world, FRAME).unwrap();
    }
}

#[test]
fn kept_ids_and_scratch_are_the_same_on_any_number_of_threads() {
    #[derive(Component, Clone)]
    struct Owns(Entity);
    #[system(parallel, split)]
    fn forge(owns: &mut Owns, mut scratch: Scratch<Entity>, mut commands: Commands) {
        assert!(scratch.is_empty());
        owns.0 = commands.spawn(A(0));
        scratch.push(owns.0);
    }
    let [one, many] = worlds().map(|mut world| {
        world.spawn_batch(vec![Owns(Entity::NULL); 100]);
        world.run_system(ForgeSystem).unwrap();
        assert!(world.query_ref::<&Owns, ()>().iter().all(|owns| world.has::<A>(owns.0)));
        world.checksum()
    });
    assert_eq!(one, many);
}

#[test]
fn each_thread_keeps_one_value_over_frames_and_restores_until_memory_is_given_back() {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    static USERS: Mutex<Vec<std::thread::ThreadId>> = Mutex::new(Vec::new());
    struct Workspace(std::thread::ThreadId);
    impl Default for Workspace {
        fn default() -> Self {
            MADE.fetch_add(1, SeqCst);
            Self(std::thread::current().id())
        }
    }
    #[system(parallel, split)]
    fn search(_: &A, workspace: PerThread<Workspace>) {
        assert_eq!(workspace.0, std::thread::current().id());
        USERS.lock().unwrap().push(workspace.0);
    }
    let counts =
        || (MADE.swap(0, SeqCst), HashSet::<_>::from_iter(USERS.lock().unwrap().drain(..)).len());
    for mut world in worlds() {
        let mut schedule = schedule_of((SearchSystem,));
        world.spawn_batch((0..100).map(A));
        let snapshot = schedule.snapshot(&mut world).unwrap();
        for _ in 0..2 {
            for _ in 0..10 {
                schedule.update(&mut world, FRAME).unwrap();
                schedule.restore(&mut world, &snapshot).unwrap();
            }
            let (made, threads) = counts();
            assert!(made == threads && made > 0, "{made} for {threads} threads");
            world.shrink_to_fit();
        }
    }
}

#[test]
fn a_value_that_a_panic_interrupted_is_not_lent_again() {
    #[system]
    fn fill(mut stack: PerThread<Vec<u64>>, time: Time) {
        assert!(stack.is_empty());
        stack.push(time.tick());
        assert!(time.tick() > 1, "too early");
        stack.pop();
    }
    let (mut world, mut schedule) = (World::new(), schedule_of((FillSystem,)));
    assert_panics(|| schedule.update(&mut world, FRAME), &["too early"]);
    schedule.update(&mut world, FRAME).unwrap();
}
