//! The forms that systems and jobs take.

use ecs_core::prelude::*;

#[derive(Component, Debug, PartialEq)]
struct Health(f32);

#[derive(Component)]
struct Regeneration(f32);

#[derive(Component)]
struct Immortal;

#[test]
fn system_function_stays_callable() {
    #[system(parallel)]
    #[inline]
    fn heal(health: &mut Health) {
        health.0 += 1.0;
    }
    let mut health = Health(0.0);
    heal(&mut health);
    assert_eq!(health, Health(1.0));
}

#[test]
fn system_schedules_a_filtered_job_that_records_commands() {
    struct DestroyDead {
        threshold: f32,
    }
    #[job(filter = Without<Immortal>, isa = baseline)]
    impl DestroyDead {
        fn execute(&self, entity: Entity, health: &Health, mut commands: Commands) {
            if health.0 <= self.threshold {
                commands.despawn(entity);
            }
        }
    }
    #[system]
    fn reap(mut jobs: Jobs<DestroyDead>) {
        jobs.parallel(DestroyDead { threshold: 0.0 });
    }

    let mut world = World::new();
    let entities =
        [world.spawn(Health(0.0)), world.spawn(Health(1.0)), world.spawn((Health(0.0), Immortal))];
    world.run_system(ReapSystem).unwrap();
    assert_eq!(entities.map(|entity| world.contains(entity)), [false, true, true]);
}

#[test]
fn chunk_and_once_jobs_can_change_themselves() {
    struct Heal(usize);
    #[job(chunk)]
    impl Heal {
        fn execute(&mut self, chunk: Chunk, healths: &mut [Health], rates: &[Regeneration]) {
            for row in chunk.enabled() {
                healths[row].0 += rates[row].0;
                self.0 += 1;
            }
        }
    }
    struct Sum(f32);
    #[job(once)]
    impl Sum {
        fn execute(&mut self, healths: Query<&Health>) {
            self.0 = healths.iter().map(|health| health.0).sum();
        }
    }

    let mut world = World::new();
    world.spawn_batch([1.0, 2.0].map(|rate| (Health(1.0), Regeneration(rate))));
    assert_eq!(world.jobs::<Heal>().run(Heal(0)).0, 2);
    assert_eq!(world.jobs::<Sum>().run(Sum(0.0)).0, 5.0);
}

#[test]
fn placement_arguments_order_systems_and_points() {
    #[aspect]
    struct Patient<'a> {
        health: &'a mut Health,
        rate: &'a Regeneration,
    }
    #[playback_point(after = Admit)]
    struct Admitted;
    #[derive(Default)]
    struct Admit(f32);
    #[system]
    impl Admit {
        fn on_create(&mut self) {
            self.0 = 4.0;
        }
        fn update(&mut self, _: Time, mut commands: Commands<Admitted>) {
            commands.spawn((Health(1.0), Regeneration(self.0)));
        }
    }
    #[system(group = Simulation, after = (Admit, Admitted), require = Health)]
    fn treat(time: Time, mut patients: Query<Patient, Without<Immortal>>) {
        for patient in &mut patients {
            patient.health.0 += patient.rate.0 * time.delta();
        }
    }

    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(TreatSystem).add(Admitted).add(Admit::default());
    schedule.update(&mut world, 0.25).unwrap();
    assert_eq!(world.query::<&Health, ()>().iter().collect::<Vec<_>>(), [&Health(2.0)]);
}

#[test]
fn returned_error_names_the_system() {
    #[system]
    fn parse_level() -> Result<(), std::num::ParseIntError> {
        "one".parse::<u8>().map(drop)
    }
    let message = World::new().run_system(ParseLevelSystem).unwrap_err().to_string();
    assert!(message.contains("parse_level"), "{message}");
}
