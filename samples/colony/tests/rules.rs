//! The game, through its plugins.

use colony::army::{Attacks, InSquad, Squad};
use colony::halls::{Hall, Order, Store};
use colony::player::{Click, Ring, Screen, Selected, Spark};
use colony::terrain::Terrain;
use colony::work::CarriedBy;
use colony::{Colony, Player, Team, Unit};
use ecs_core::prelude::*;
use ecs_transforms::glam::Vec3Swizzles;
use ecs_transforms::prelude::*;

struct Game {
    world: World,
    schedule: Schedule,
}

impl Game {
    fn new(units: u32) -> Self {
        let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
        schedule.add_plugin(&mut world, Colony { units, seed: 1 }).unwrap();
        schedule.add_plugin(&mut world, Player).unwrap();
        Self { world, schedule }
    }

    /// Fails unless it happens within so many seconds.
    #[track_caller]
    fn play_until(&mut self, seconds: u32, mut has_happened: impl FnMut(&mut World) -> bool) {
        let mut frames = (0..4 * seconds).map(|_| {
            self.schedule.update(&mut self.world, 0.25).unwrap();
            has_happened(&mut self.world)
        });
        assert!(frames.any(|it| it));
    }
}

fn count<T: Component>(world: &mut World) -> usize {
    world.query::<(), With<T>>().count()
}

#[test]
fn workers_haul_their_loads_home_and_squads_form_and_fight() {
    let mut game = Game::new(200);
    game.play_until(20, |world| count::<CarriedBy>(world) > 10);
    game.play_until(20, |world| world.query::<&Hall, ()>().iter().all(|hall| hall.food > 0));
    game.play_until(60, |world| count::<Store>(world) > 2 && count::<Attacks>(world) > 0);
    game.play_until(20, |world| count::<Spark>(world) > 0);
}

#[test]
fn a_way_leads_around_the_lakes() {
    let game = Game::new(1);
    let (terrain, [from, to]) = (
        game.world.resource::<Terrain>().unwrap(),
        [Vec2::new(-9.0, -1.0), Vec2::new(-9.0, -18.0)],
    );
    assert!(!terrain.is_free(from.midpoint(to)));
    let mut corners = terrain.way(from, to);
    assert!(corners[0] == to && (2..6).contains(&corners.len()), "{corners:?}");
    corners.push(from);
    assert!(corners.array_windows().all(|[a, b]| terrain.is_free(a.midpoint(*b))));
    assert_eq!(terrain.way(from, from.midpoint(to)), []);
}

#[test]
fn a_player_selects_a_squad_sends_it_somewhere_and_pauses() {
    let mut game = Game::new(200);
    game.world.send(Order::Draft { team: Team::Blue, percent: 50 });
    game.play_until(60, |world| {
        world.query::<&Team, With<Squad>>().iter().any(|team| *team == Team::Blue)
    });
    let soldiers = game.world.query::<(&InSquad, &LocalToWorld, &Team), ()>();
    let (squad, place) = soldiers
        .iter()
        .find(|it| *it.2 == Team::Blue)
        .map(|it| (it.0.squad, it.1.position()))
        .unwrap();

    game.world.set_state(Screen::Paused).send(Click(place.xz()));
    let checksum = game.world.checksum();
    game.play_until(1, |world| count::<Selected>(world) == 9 && count::<Ring>(world) == 9);
    assert_eq!(game.world.checksum(), checksum);

    let to = Vec2::new(18.0, 11.0);
    game.world.set_state(Screen::Playing).send(Order::March { squad, to });
    game.play_until(10, |world| world.get::<LocalTransform>(squad).unwrap().position.xz() == to);
    assert!(count::<Unit>(&mut game.world) > 150);
}
