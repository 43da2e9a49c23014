//! What two threads could write at once.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

#[system(parallel)]
fn splash(_entity: Entity, _victims: Lookup<&mut Health>) {}

#[system(parallel)]
fn tally(_health: &Health, _count: Local<u32>) {}

struct Splash;

#[job]
impl Splash {
    fn execute(&self, _entity: Entity, _victims: Lookup<&mut Health>) {}
}

struct Total(f32);

#[job]
impl Total {
    fn execute(&mut self, health: &Health) {
        self.0 += health.0;
    }
}

struct Report;

#[job(once)]
impl Report {
    fn execute(&self) {}
}

#[system]
fn schedule(mut splash: Jobs<Splash>, mut total: Jobs<Total>, mut report: Jobs<Report>) {
    splash.parallel(Splash);
    total.parallel(Total(0.0));
    report.parallel(Report);
}

fn main() {}
