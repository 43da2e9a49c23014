//! Who last changed a value.

use ecs_core::{By, Replay};

use crate::common::*;
use crate::travel::{Game, every};

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Stats {
    health: f32,
    mana: u32,
}

#[derive(States, Clone, Debug, PartialEq)]
enum Level {
    First,
    Second,
}

const FRESH: Stats = Stats { health: f32::NAN, mana: 0 };

/// It borrows every value in each frame, and changes one field.
#[system(parallel)]
fn meditate(stats: &mut Stats) {
    stats.mana += 1;
}

#[system(parallel)]
fn heal(stats: &mut Stats, count: &Count, time: Time) {
    if u64::from(count.0) == time.tick() {
        stats.health = 1.0;
    }
}

macro_rules! recorders {
    ($($name:ident: $health:literal,)*) => {$(
        #[system(single, filter = With<Stats>)]
        fn $name(unit: Entity, time: Time, mut commands: Commands) {
            if time.tick() == 20 {
                commands.insert(unit, (Stats { health: $health, mana: 0 }, Count(0)));
            }
        }
    )*};
}
recorders! { bless: 2.0, curse: 3.0, copy: 3.0, }

type Seen = Option<(f32, bool)>;

fn last(game: &mut Game, unit: Entity) -> Option<(u64, By, Seen, Seen)> {
    let Game { world, schedule, timeline } = game;
    let before = (world.checksum(), timeline.history().unwrap().current, timeline.is_paused());
    let write =
        timeline.last_writer::<Stats, _>(schedule, world, unit, |stats| stats.health).unwrap();
    assert_eq!(
        (world.checksum(), timeline.history().unwrap().current, timeline.is_paused()),
        before
    );
    let seen =
        |held: Option<ecs_core::Held<f32>>| held.map(|it| (it.value.max(0.0), it.is_enabled));
    write.map(|write| (write.tick, write.by, seen(write.before), seen(write.after)))
}

#[test]
fn it_names_the_system_the_command_the_edit_or_the_program() {
    let mut game = Game::new((HealSystem, MeditateSystem, BlessSystem, CurseSystem, CopySystem));
    let [unit, neighbour] = [3, 9].map(|it| {
        game.world.set_state(Level::First).spawn((FRESH, Count(it), DespawnOnExit(Level::First)))
    });
    game.record(every(4)).unwrap();
    game.run(2);
    assert_eq!(last(&mut game, unit), None);
    game.run(15);
    let on = |health| Some((health, true));
    assert_eq!(last(&mut game, unit), Some((3, By::System("heal"), on(0.0), on(1.0))));
    assert_eq!(last(&mut game, neighbour).unwrap().0, 9);

    game.run(5);
    let by = By::Commands { point: "EndSimulation".into(), system: Some("curse") };
    assert_eq!(last(&mut game, unit), Some((20, by, on(2.0), on(3.0))));

    game.edit(move |world| world.set_enabled::<Stats>(unit, false)).unwrap();
    assert_eq!(last(&mut game, unit), Some((22, By::Edit("remote"), on(3.0), Some((3.0, false)))));
    game.run(3);
    game.world.remove::<Stats>(unit).unwrap();
    assert_eq!(last(&mut game, unit), Some((25, By::Outside, Some((3.0, false)), None)));
    game.world.set_state(Level::Second);
    game.run(2);
    assert_eq!(last(&mut game, neighbour), Some((26, By::StateChange, on(3.0), None)));

    game.seek(10).unwrap();
    assert_eq!(last(&mut game, unit).unwrap().0, 3, "it looks back from where the world is");
    game.run(17);
    assert!(!game.world.contains(unit));
}

#[test]
fn stretches_in_which_nothing_wrote_are_not_played_again() {
    #[derive(Resource)]
    #[resource(local)]
    struct Replayed(u32);
    #[system]
    fn strike(
        time: Time,
        mut stats: Query<&mut Stats>,
        replay: Option<Res<Replay>>,
        mut replayed: ResMut<Replayed>,
    ) {
        replayed.0 += u32::from(replay.is_some());
        if time.tick() == 15 {
            stats.iter_mut().for_each(|stats| stats.health = 1.0);
        }
    }
    let mut game = Game::new((StrikeSystem,));
    game.world.insert_resource(Replayed(0));
    let unit = game.world.spawn(FRESH);
    game.record(every(10)).unwrap();
    game.run(205);
    assert_eq!(
        (last(&mut game, unit).unwrap().0, game.world.resource::<Replayed>().unwrap().0),
        (15, 10)
    );
}

#[test]
fn what_is_local_has_no_record() {
    let mut game = Game::new(());
    let unit = game.world.spawn(Selected(1));
    game.record(every(4)).unwrap();
    let found =
        game.timeline
            .last_writer::<Selected, _>(&mut game.schedule, &mut game.world, unit, |it| it.0);
    assert_fails(found, ErrorKind::NotRecorded, &["`Selected`"]);
}
