//! What waits for what. Gates hold jobs in place, so nothing here depends on timing.

use std::sync::mpsc;

use ecs_core::prelude::*;

use crate::execution::support::*;

/// Declares once jobs that run a closure while they hold some access.
macro_rules! holders {
    ($($name:ident($query:ty);)*) => {$(
        struct $name(Box<dyn Fn() + Send>);

        #[job(once)]
        impl $name {
            fn execute(&self, _held: $query) { self.0() }
        }
    )*};
}

holders! {
    ReadA(Query<&A>);
    WriteA(Query<&mut A>);
    WriteB(Query<&mut B>);
    Idle(Time);
}

fn until(gate: &Gate) -> Box<dyn Fn() + Send> {
    let gate = gate.clone();
    Box::new(move || gate.wait())
}

struct Increment;

#[job]
impl Increment {
    fn execute(&self, a: &mut A) {
        a.0 += 1;
    }
}

#[test]
fn independent_jobs_of_different_systems_run_at_once() {
    #[derive(Component, Default)]
    struct Meeting(Gate, Gate);
    #[system(parallel)]
    fn left(a: &mut A, meeting: Single<&Meeting>) {
        meeting.0.open();
        meeting.1.wait();
        a.0 += 1;
    }
    #[system(parallel)]
    fn right(b: &mut B, meeting: Single<&Meeting>) {
        meeting.1.open();
        meeting.0.wait();
        b.0 += 1;
    }
    let mut world = World::with_threads(2);
    let entity = world.spawn((A(0), B(0), Meeting::default()));
    schedule_of((LeftSystem, RightSystem)).update(&mut world, 0.0).unwrap();
    assert_eq!((world.get(entity), world.get(entity)), (Some(&A(1)), Some(&B(1))));
}

#[test]
fn system_waits_only_for_the_jobs_it_conflicts_with() {
    #[derive(Component)]
    struct Release(Gate);
    #[system(once)]
    fn hold_b(mut b: Single<&mut B>, release: Single<&Release>) {
        release.0.wait();
        b.0 = 2;
    }
    #[system(once)]
    fn set_a(mut a: Single<&mut A>) {
        a.0 = 1;
    }
    #[system]
    fn show_a(a: Single<&A>, release: Single<&Release>) {
        log(a.0);
        release.0.open();
    }
    #[system]
    fn show_b(b: Single<&B>) {
        log(b.0);
    }
    let mut world = World::with_threads(2);
    world.spawn((A(0), B(0), Release(Gate::default())));
    let mut schedule = schedule_of((HoldBSystem, SetASystem, ShowASystem, ShowBSystem));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "1 2");
}

#[test]
fn readers_wait_for_no_reader_and_a_writer_waits_for_all() {
    let (mut world, gate) = (World::with_threads(3), Gate::default());
    let entity = world.spawn(A(0));
    let held = world.jobs().single(ReadA(until(&gate)));
    world.jobs().single(ReadA(Box::new(|| ()))).complete();
    assert_eq!(world.get(entity), Some(&A(0)));
    let writer = world.jobs().parallel(Increment);
    assert!(!held.is_complete() && !writer.is_complete());
    gate.open();
    writer.complete();
    assert!(held.is_complete());
}

/// Whether `access` waits for a job. The only worker is kept busy, so nothing else can run it.
fn waits_for(
    schedule: impl Fn(&mut World) -> JobHandle,
    access: impl Fn(&mut World, Entity),
) -> bool {
    let (mut world, busy, release) = (World::with_threads(2), Gate::default(), Gate::default());
    let entity = world.spawn((A(0), B(0), Lit));
    let (started, end) = (busy.clone(), release.clone());
    world.jobs().single(Idle(Box::new(move || {
        started.open();
        end.wait();
    })));
    busy.wait();
    let handle = schedule(&mut world);
    access(&mut world, entity);
    let waited = handle.is_complete();
    release.open();
    world.complete_jobs().unwrap();
    waited
}

#[test]
fn main_thread_access_waits_for_exactly_its_conflicts() {
    let reader = |world: &mut World| world.jobs().single(ReadA(Box::new(|| ())));
    let writer = |world: &mut World| world.jobs().single(WriteA(Box::new(|| ())));
    assert!(waits_for(writer, |world, entity| _ = world.get::<A>(entity)));
    assert!(waits_for(writer, |world, _| _ = values(world)));
    assert!(waits_for(reader, |world, entity| _ = world.get_mut::<A>(entity)));
    assert!(waits_for(reader, |world, _| _ = world.jobs().run(Increment)));
    assert!(!waits_for(reader, |world, entity| _ = world.get::<A>(entity)));
    assert!(!waits_for(writer, |world, entity| _ = world.get_mut::<B>(entity)));
    assert!(!waits_for(writer, |world, entity| _ = world.has::<A>(entity)));
}

#[test]
fn filters_wait_for_the_writers_of_the_bits_and_versions_they_test() {
    holders! { Flip(Query<EnabledMut<Lit>>); }
    let flipper = |world: &mut World| world.jobs().single(Flip(Box::new(|| ())));
    let writer = |world: &mut World| world.jobs().single(WriteA(Box::new(|| ())));
    assert!(waits_for(flipper, |world, _| _ = world.query::<Entity, With<Lit>>().count()));
    assert!(waits_for(flipper, |world, _| _ = world.query::<Entity, Without<Lit>>().count()));
    assert!(waits_for(writer, |world, _| _ = world.query::<Entity, Changed<A>>().count()));
    assert!(!waits_for(writer, |world, _| _ = world.query::<Entity, With<A>>().count()));
}

#[test]
fn playback_without_commands_is_no_sync_point() {
    let writer = |world: &mut World| world.jobs().single(WriteA(Box::new(|| ())));
    assert!(!waits_for(writer, |world, _| CommandBuffer::new().playback(world).unwrap()));
    assert!(!waits_for(writer, |world, _| world.playback::<EndSimulation>().unwrap()));
}

#[test]
fn structural_change_waits_for_every_job() {
    let (mut world, gate) = (World::with_threads(2), Gate::default());
    let first = world.jobs().single(WriteB(until(&gate)));
    let chain = Vec::from_iter((0..100).map(|_| world.jobs().single(WriteB(Box::new(|| ())))));
    gate.open();
    world.spawn(A(0));
    assert!(first.is_complete() && chain.iter().all(JobHandle::is_complete));
}

#[test]
fn explicit_handles_order_jobs_that_share_nothing() {
    let (mut world, gate) = (World::with_threads(4), Gate::default());
    let (sender, receiver) = mpsc::channel();
    let say = |word: &'static str| {
        let (sender, gate) = (sender.clone(), gate.clone());
        Box::new(move || {
            if word == "early" {
                gate.wait();
            }
            sender.send(word).unwrap();
        })
    };
    let both =
        [world.jobs().single(WriteA(say("early"))), world.jobs().single(WriteB(say("early")))];
    let last = world.jobs().after(JobHandle::combine(both)).single(Idle(say("late")));
    world.jobs().single(Idle(Box::new(|| ()))).complete();
    assert!(!last.is_complete());
    gate.open();
    last.complete();
    assert_eq!(Vec::from_iter(receiver.try_iter()), ["early", "early", "late"]);
}

#[test]
fn system_s_dependency_covers_the_jobs_it_scheduled() {
    #[system]
    fn hold(mut jobs: Jobs<WriteA>, state: SystemState) {
        let gate = Gate::default();
        let handle = jobs.single(WriteA(until(&gate)));
        log(state.dependency().is_complete());
        gate.open();
        state.dependency().complete();
        log(handle.is_complete());
    }
    World::with_threads(2).run_system(HoldSystem).unwrap();
    assert_eq!(take_log(), "false true");
}

#[test]
fn leaky_use_of_handles_and_launchers_is_harmless() {
    for mut world in worlds() {
        world.spawn_batch((0..1000).map(A));
        for _ in 0..50 {
            std::mem::forget(world.jobs().parallel(Increment));
        }
        _ = world.jobs::<Increment>().with_shared(Team(9));
        let outlives = world.jobs().parallel(Increment);
        assert_eq!(values(&mut world), Vec::from_iter(51..1051));
        let running = world.jobs().parallel(Increment);
        drop(world);
        assert!(running.is_complete(), "dropping a world waits for its jobs");
        outlives.complete();
    }
}

#[test]
fn one_of_waits_at_each_borrow() {
    #[system]
    fn alternate(mut both: OneOf<(Jobs<Increment>, Query<&A>, &mut World)>) {
        for _ in 0..2 {
            both.third().spawn(A(0));
            both.first().parallel(Increment);
            log(both.second().iter().map(|a| a.0).sum::<usize>());
        }
    }
    for mut world in worlds() {
        world.run_system(AlternateSystem).unwrap();
        assert_eq!(take_log(), "1 3");
    }
}

#[test]
fn chunks_of_one_parallel_job_run_at_once() {
    struct Meet([Gate; 2]);
    #[job(chunk)]
    impl Meet {
        fn execute(&self, chunk: Chunk, a: &mut [A]) {
            self.0[chunk.index()].open();
            self.0[1 - chunk.index()].wait();
            a.fill(A(chunk.index()));
        }
    }
    let mut world = World::with_threads(2);
    world.spawn_batch([A(9); 256]);
    world.jobs().parallel(Meet(Default::default()));
    assert_eq!(values(&mut world), [[0; 128], [1; 128]].concat());
}

#[test]
fn playback_waits_for_a_recording_job_and_if_it_recorded_nothing_for_no_other() {
    holders! { Silent(Commands); }
    let silent = |world: &mut World| world.jobs().single(Silent(Box::new(|| ())));
    let writer = |world: &mut World| {
        silent(world);
        world.jobs().single(WriteA(Box::new(|| ())))
    };
    assert!(waits_for(silent, |world, _| world.playback::<EndSimulation>().unwrap()));
    assert!(!waits_for(writer, |world, _| world.playback::<EndSimulation>().unwrap()));
}

#[test]
fn closures_run_on_the_pool_in_the_order_of_their_handles() {
    use ecs_core::ClosureJob;

    let (mut world, gate) = (World::with_threads(3), Gate::default());
    let (sender, receiver) = std::sync::mpsc::channel();
    let (early, held) = (sender.clone(), gate.clone());
    let mut jobs = world.jobs();
    let first = jobs.single(ClosureJob::new(move |_| {
        held.wait();
        early.send("first").unwrap();
    }));
    let second = jobs.after(first).single(ClosureJob::new(move |_| sender.send("second").unwrap()));
    gate.open();
    second.complete();
    assert_eq!(receiver.try_iter().collect::<Vec<_>>(), ["first", "second"]);
}

#[test]
fn a_job_outside_systems_sees_the_changes_since_the_version_it_is_given() {
    struct CountChanged(usize);
    #[job(filter = Changed<A>)]
    impl CountChanged {
        fn execute(&mut self, _: &A) {
            self.0 += 1;
        }
    }

    let mut world = World::with_threads(1);
    let entities = world.spawn_batch((0..300).map(A));
    let since = world.checkpoint();
    world.set(entities[299], A(0)).unwrap();
    assert_eq!(world.jobs().run(CountChanged(0)).0, 300);
    assert_eq!(world.jobs().since(since).run(CountChanged(0)).0, 300 - 256);
}

#[test]
fn the_version_that_a_job_is_given_also_decides_whether_its_single_has_a_match() {
    struct Find(Option<usize>);
    #[job(once)]
    impl Find {
        fn execute(&mut self, changed: Single<&A, Changed<A>>) {
            self.0 = Some(changed.0);
        }
    }

    let mut world = World::with_threads(1);
    let entity = world.spawn(A(1));
    let since = world.checkpoint();
    assert_eq!(world.jobs().since(since).run(Find(None)).0, None);
    world.spawn((A(2), B(0)));
    assert_eq!(world.jobs().since(since).run(Find(None)).0, Some(2));
    world.set(entity, A(3)).unwrap();
    assert_eq!(world.jobs().since(since).run(Find(None)).0, None);
    assert_fails(world.complete_jobs(), ecs_core::ErrorKind::NotSingle, &["2 entities"]);
}

#[test]
fn a_forgotten_query_or_iterator_holds_nothing_up() {
    for mut world in worlds() {
        world.spawn_batch((0..300).map(A));
        let mut items = world.query::<&mut A, ()>().into_iter();
        items.next().unwrap().0 = 7;
        #[expect(clippy::forget_non_drop, reason = "it must stay harmless if they get one")]
        {
            std::mem::forget(items);
            std::mem::forget(world.query::<&mut A, ()>());
        }
        world.jobs().parallel(Increment);
        world.spawn_batch((300..3000).map(A));
        assert_eq!(
            values(&mut world),
            Vec::from_iter([8].into_iter().chain(2..301).chain(300..3000))
        );
    }
}
