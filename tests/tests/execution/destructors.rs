//! A destructor that panics while a schedule or a job tidies up leaves nothing half done.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use crate::execution::support::*;

#[derive(Component, Clone)]
struct Mine {
    armed: bool,
}

impl Drop for Mine {
    fn drop(&mut self) {
        assert!(!self.armed, "the destructor failed");
    }
}

#[test]
fn a_system_whose_destructor_panics_is_removed_all_the_same() {
    #[derive(Clone)]
    struct Fragile(Mine);
    #[system]
    impl Fragile {
        fn update(&mut self, _: Query<&B>) {}
    }
    #[derive(Clone)]
    struct Stays(usize);
    #[system]
    impl Stays {
        fn update(&mut self, all: Query<&A>) {
            log(self.0 + all.count());
        }
    }

    let mut world = World::with_threads(1);
    world.spawn(A(0));
    let mut schedule = schedule_of((Fragile(Mine { armed: false }), Stays(10)));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "11");
    let snapshot = schedule.snapshot(&mut world).unwrap();
    schedule.get_mut::<Fragile>().unwrap().0.armed = true;
    assert_panics(|| schedule.remove::<Fragile>(&mut world), &["the destructor failed"]);

    assert_fails(schedule.restore(&mut world, &snapshot), ErrorKind::InvalidSnapshot, &["removed"]);
    assert!(!schedule.contains::<Fragile>());
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "11");
}

#[test]
fn no_command_of_a_system_that_panicked_plays_in_a_later_frame() {
    #[system]
    fn fail_once(mut failed: Local<bool>, mut first: Commands, mut second: Commands) {
        if !std::mem::replace(&mut *failed, true) {
            first.spawn(Mine { armed: true });
            second.spawn(A(0));
            panic!("the system failed");
        }
    }

    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((FailOnceSystem,)));
    assert_panics(|| schedule.update(&mut world, 0.0), &["the system failed"]);
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(world.len(), 0);
}

#[derive(Default)]
struct Record {
    records: bool,
    panics: bool,
    after: Option<Gate>,
}

#[job(once)]
impl Record {
    fn execute(&self, mut first: Commands, mut second: Commands) {
        self.after.iter().for_each(Gate::wait);
        if self.records {
            first.spawn(Mine { armed: true });
            second.spawn(A(0));
        }
        assert!(!self.panics, "the job failed");
    }
}

#[track_caller]
fn assert_the_next_job_records_nothing(world: &mut World) {
    world.jobs().single(Record::default());
    world.playback::<EndSimulation>().unwrap();
    assert_eq!(world.len(), 0);
}

#[test]
fn no_command_of_a_job_that_panicked_goes_out_with_the_next() {
    for mut world in worlds() {
        let handle = world.jobs().single(Record { records: true, panics: true, after: None });
        assert_panics(|| handle.complete(), &["the job failed"]);
        assert_the_next_job_records_nothing(&mut world);
    }
}

#[test]
fn no_command_for_a_dropped_buffer_goes_out_with_the_next_job() {
    let (mut world, mut buffer) = (World::with_threads(2), CommandBuffer::new());
    let gate = Gate::default();
    let job = Record { records: true, panics: false, after: Some(gate.clone()) };
    let handle = world.jobs().record_into(&mut buffer).single(job);
    drop(buffer);
    gate.open();
    assert_panics(|| handle.complete(), &["the destructor failed"]);
    assert_the_next_job_records_nothing(&mut world);
}
