//! What it costs to order thousands of jobs, counted in the earlier jobs that each is checked against.

use ecs_core::prelude::*;

use crate::execution::support::*;

/// Holds back every later job, so that none has finished when the next is scheduled.
struct Hold(Gate);

#[job(once)]
impl Hold {
    fn execute(&self, _a: Query<&mut A>) {
        self.0.wait();
    }
}

struct Holder(Gate);

#[system(group = Initialization)]
impl Holder {
    fn update(&mut self, mut jobs: Jobs<Hold>) {
        jobs.single(Hold(self.0.clone()));
    }
}

struct Releaser(Gate);

#[system(group = Presentation)]
impl Releaser {
    fn update(&mut self) {
        self.0.open();
    }
}

struct Write;

#[job]
impl Write {
    fn execute(&self, a: &mut A) {
        a.0 += 1;
    }
}

struct Read(usize);

#[job]
impl Read {
    fn execute(&self, a: &A) {
        assert_eq!(a.0, self.0);
    }
}

/// The number of jobs that the system's own would wait for.
fn awaited(state: &SystemState) -> usize {
    let shown = format!("{:?}", state.dependency());
    shown.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().unwrap()
}

#[system(group = FixedStep)]
fn writer(state: SystemState, mut jobs: Jobs<Write>) {
    log(awaited(&state));
    jobs.single(Write);
}

#[system(group = FixedStep)]
fn reader<const N: usize>(state: SystemState, time: Time, mut jobs: Jobs<Read>) {
    log(awaited(&state));
    jobs.single(Read(time.tick() as usize));
}

#[test]
fn a_job_is_checked_against_the_last_writer_and_its_readers_however_many_jobs_are_waiting() {
    const TICKS: usize = if cfg!(miri) { 8 } else { 1024 };
    let (mut world, gate) = (World::with_threads(2), Gate::default());
    world.spawn(A(0));
    let readers = (ReaderSystem::<0>::default(), ReaderSystem::<1>::default());
    let mut schedule = schedule_of((WriterSystem,));
    schedule.add_all(readers).set_step::<FixedStep>(1.0 / TICKS as f32).set_max_delta(1.0);
    frame(&mut schedule, &mut world, 0.0);

    schedule.add_all((Holder(gate.clone()), Releaser(gate)));
    assert_eq!(
        frame(&mut schedule, &mut world, 1.0),
        format!("1 1 1{}", " 3 1 1".repeat(TICKS - 1))
    );
    assert_eq!(values(&mut world), [1 + TICKS]);
}
