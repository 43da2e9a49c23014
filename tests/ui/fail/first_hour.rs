//! Common mistakes, in functions that go on to use the parameter.

use ecs_core::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Player;

struct Energy(f32);

#[system(parallel)]
fn fill_without_default(position: &Position, mut energy: Fill<Energy>) {
    energy.0 = position.0;
}

#[system]
fn lacks_its_ampersand(movers: Query<(Entity, Position)>) {
    for (entity, position) in &movers {
        println!("{entity} {}", position.0);
    }
}

#[system]
fn filter_among_the_data(mut players: Query<(&mut Position, With<Player>)>) {
    for (position, _) in players.iter_mut() {
        position.0 = 0.0;
    }
}

#[system]
fn data_among_the_filters(players: Query<Entity, (With<Position>, &Player)>) {
    println!("{}", players.count());
}

#[system]
fn component_as_filter(players: Query<Entity, Player>) {
    println!("{}", players.count());
}

#[system]
fn not_a_component(energies: Lookup<Option<&Energy>>) {
    println!("{}", energies.count());
}

#[system]
fn resource_in_a_query(scores: Query<&Score>) {
    println!("{}", scores.count());
}

#[derive(Param)]
struct Radar<'w> {
    contacts: Query<'w, (Entity, Position)>,
}

struct Steer;

#[job]
impl Steer {
    fn execute(&self, _: Entity, others: Lookup<Position>) {
        println!("{}", others.count());
    }
}

fn helper_with_a_point<P: ecs_core::PlaybackPoint>(_: &mut Commands<P>) {}

#[system]
fn calls_it(mut commands: Commands) {
    helper_with_a_point(&mut commands);
}

#[derive(Component)]
#[component(save = "game.health")]
struct Health(u32);

#[derive(Resource, serde::Serialize)]
#[resource(save = "game.score")]
struct Score(u32);

#[derive(Component)]
#[component(buffer, save = "game.waypoint")]
struct Waypoint(f32);

fn main() {}
