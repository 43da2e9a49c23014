//! Jobs that are scheduled by hand, and whole frames.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use super::kinds::*;
use super::model::{Model, Row};
use super::{CROWD, Trial, events};

/// The payload of a panic in a job.
struct JobFailure;

struct Advance {
    fails_at: Option<Entity>,
}

#[job(filter = With<Switch>)]
impl Advance {
    fn execute(&self, entity: Entity, tracked: &mut Tracked) {
        if self.fails_at == Some(entity) {
            resume_unwind(Box::new(JobFailure));
        }
        tracked.0 += 1;
    }
}

struct Flip;

#[job(filter = Present<Switch>)]
impl Flip {
    fn execute(&self, tracked: &Tracked, mut bit: EnabledMut<Switch>) {
        if tracked.0.is_multiple_of(3) {
            bit.toggle();
        }
    }
}

struct Replace {
    divisor: u32,
    breeds: bool,
    fails_at: Option<Entity>,
}

#[job]
impl Replace {
    fn execute(&self, entity: Entity, tracked: &Tracked, mut commands: Commands) {
        if self.fails_at == Some(entity) {
            resume_unwind(Box::new(JobFailure));
        }
        if tracked.0.is_multiple_of(self.divisor) {
            commands.despawn(entity);
            if self.breeds {
                commands.spawn((Tracked(tracked.0 + 1), Target(entity)));
            }
        }
    }
}

#[system]
fn advance(mut jobs: Jobs<Advance>) {
    jobs.parallel(Advance { fails_at: None });
}

/// Its commands wait for the next frame, so snapshots have to keep them.
#[system(parallel)]
fn untag(entity: Entity, _: &Tag, tracked: &Tracked, mut commands: Commands<BeginSimulation>) {
    if tracked.0.is_multiple_of(2) {
        commands.remove::<Tag>(entity);
    }
}

/// Its count depends on every version that it has ever compared.
#[derive(Clone, Default)]
pub struct Watcher(pub usize);

#[system]
impl Watcher {
    fn update(&mut self, changed: Query<Entity, Or<(Changed<Tracked>, Changed<Team>)>>) {
        self.0 += changed.count();
    }
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(Watcher(0)).add(AdvanceSystem).add(UntagSystem).add_all(TransformSystems);
    events::add_systems(&mut schedule);
    schedule
}

impl Model {
    /// The visible entities that have `Tracked` and pass `test`, which is given its number.
    pub fn tracked(&self, test: impl Fn(&Row, u32) -> bool) -> Vec<Entity> {
        self.matching(|row| row.is_visible() && row.get::<Tracked>().is_some_and(|n| test(row, n)))
    }

    fn advance(&mut self) {
        for entity in self.tracked(|row, _| row.is_on()) {
            *self.row(entity).numbers[Tracked::SLOT].as_mut().unwrap() += 1;
        }
    }
}

impl Trial<'_> {
    fn maybe_among(&mut self, entities: Vec<Entity>) -> Option<Entity> {
        self.choices.among(entities.into_iter()).filter(|_| self.choices.one_in(4))
    }

    fn expect_job_panic<R>(&mut self, call: impl FnOnce(&mut World) -> R) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            call(&mut self.world);
            self.world.complete_jobs()
        }));
        assert!(outcome.expect_err("the job's panic is resumed").is::<JobFailure>());
    }

    /// Leaves jobs running, so the next operation has to wait for them.
    pub fn start_job(&mut self) {
        let fails_at = self.maybe_among(self.model.tracked(|row, _| row.is_on()));
        if fails_at.is_some() {
            self.expect_job_panic(|world| world.jobs().parallel(Advance { fails_at }));
            let mut intended = self.model.clone();
            intended.advance();
            self.settle(&intended);
            // Which rows were reached depends on the threads, so this finishes the work.
            for (entity, tracked) in self.world.query::<(Entity, &mut Tracked), With<Switch>>() {
                tracked.0 = intended.rows[&entity].get::<Tracked>().unwrap();
            }
            return self.model = intended;
        }
        self.world.jobs().parallel(Advance { fails_at });
        self.model.advance();
        if self.choices.one_in(2) {
            self.world.jobs().parallel(Flip);
            for entity in self.model.tracked(|row, n| row.has::<Switch>() && n.is_multiple_of(3)) {
                self.model.row(entity).switched_off ^= true;
            }
        }
        self.operate();
    }

    pub fn play_job_commands(&mut self) {
        let (divisor, breeds) = (self.choices.pick([7, 2, 1]), self.model.rows.len() < CROWD);
        let fails_at = self.maybe_among(self.model.tracked(|_, _| true));
        let mut buffer = CommandBuffer::new();
        let mut schedule = |world: &mut World| {
            world.jobs().record_into(&mut buffer).parallel(Replace { divisor, breeds, fails_at })
        };
        if fails_at.is_some() {
            self.expect_job_panic(schedule);
            return buffer.playback(&mut self.world).unwrap();
        }
        schedule(&mut self.world);
        buffer.playback(&mut self.world).unwrap();

        let doomed = self.model.tracked(|_, number| number.is_multiple_of(divisor));
        let mut parents = Vec::new();
        for heir in self.newcomers() {
            let parent = self.world.get::<Target>(heir).unwrap().0;
            let number = self.model.rows[&parent].get::<Tracked>().unwrap() + 1;
            self.model.add(heir, Row { target: Some(parent), ..Row::of::<Tracked>(number) });
            parents.push(parent);
        }
        parents.sort();
        assert_eq!(parents, if breeds { &doomed[..] } else { &[] });
        doomed.into_iter().for_each(|entity| self.model.despawn(entity));
    }

    pub fn run_frame(&mut self) {
        self.schedule.update(&mut self.world, 1.0 / 60.0).unwrap();
        for entity in std::mem::take(&mut self.model.to_untag) {
            self.model.remove::<Tag>(entity);
        }
        self.model.advance();
        self.model.to_untag = self.model.tracked(|row, n| row.has::<Tag>() && n.is_multiple_of(2));
        self.check_events();
        self.check_hierarchy();
    }
}
