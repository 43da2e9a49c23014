use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::frames::DELTA;

use crate::common::*;
use crate::sources::boids::{Args, Boid, SPEED, SpatialHash, SteerSystem, build};

#[test]
fn every_fish_is_hashed_and_swims_where_it_points() {
    let mut app = after(5, build, Args { boids: 1000 });
    let fish = matching::<With<Boid>>(&mut app);
    let before: Vec<Boid> = fish.iter().map(|&fish| get(&app, fish)).collect();
    run_to(&mut app, 6);

    assert_eq!(app.world.single::<SpatialHash>().unwrap().counts().sum::<usize>(), 1000);
    for (fish, before) in fish.into_iter().zip(before) {
        let (now, matrix) = (get::<Boid>(&app, fish), get::<LocalToWorld>(&app, fish));
        assert_near(matrix.position(), before.position + SPEED * DELTA * now.heading);
        assert_near(matrix.forward().normalize(), now.heading);
    }
}

#[test]
fn a_fish_turns_to_swim_with_its_neighbours() {
    let [up, down] = [Vec3::Y, Vec3::NEG_Y].map(|school| {
        let mut app = start(build, Args { boids: 10 });
        for boid in app.world.query::<&mut Boid, ()>() {
            *boid = Boid { position: Vec3::ZERO, heading: school };
        }
        let stray = matching::<With<Boid>>(&mut app)[0];
        app.world.get_mut::<Boid>(stray).unwrap().heading = Vec3::Z;
        run_to(&mut app, 3);
        get::<Boid>(&app, stray).heading.y
    });
    assert!(up > 0.05 && down < -0.05, "{up} and {down}");
}

/// Holds up every job on the fish until the main thread opens it.
struct Gate(Receiver<()>);

#[job(once)]
impl Gate {
    fn execute(&mut self, _fish: Query<&mut Boid>) -> Result<(), RecvTimeoutError> {
        // The limit only turns a deadlock into a failure.
        self.0.recv_timeout(Duration::from_secs(120))
    }
}

struct CloseGate(Option<Gate>);

#[system(first)]
impl CloseGate {
    fn update(&mut self, mut jobs: Jobs<Gate>) {
        jobs.single(self.0.take().unwrap());
    }
}

struct OpenGate(Sender<()>);

#[system(after = SteerSystem)]
impl OpenGate {
    fn update(&mut self) {
        self.0.send(()).expect("the main thread waited for a job");
    }
}

#[test]
fn the_main_thread_schedules_all_jobs_before_any_has_run() {
    let mut app = after(3, build, Args { boids: 1000 });
    let (open, gate) = channel();
    app.schedule.add_all((CloseGate(Some(Gate(gate))), OpenGate(open)));
    app.schedule.update(&mut app.world, DELTA).unwrap();
}
