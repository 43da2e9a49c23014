//! Re-bakes among snapshots, checksums and saves.

use ecs_core::Timeline;

use super::*;

#[test]
fn a_rebake_is_replayed_with_the_same_ids_after_a_restore() {
    let (mut game, mut schedule) = (Game::new(&paths(&["A", "A/B", "C"])), Schedule::new());
    schedule.add_all(TransformSystems).update(&mut game.world, 0.1).unwrap();
    let (start, at_start) =
        (schedule.snapshot(&mut game.world).unwrap(), (game.world.checksum(), game.ids()));
    let newer = [&["B", "B/A", "D"][..], &["E", "E/D", "E/F"]]
        .map(|it| game.level.rebake(bake(&paths(it))));
    let mut runs = Vec::new();
    for _ in 0..3 {
        runs.push(newer.clone().map(|rebake| {
            let changes = rebake.apply(&mut game.world).unwrap();
            game.level.load(&mut game.world).unwrap();
            schedule.update(&mut game.world, 0.1).unwrap();
            (changes, game.world.checksum(), game.ids())
        }));
        schedule.restore(&mut game.world, &start).unwrap();
        assert_eq!((game.world.checksum(), game.ids()), at_start);
    }
    assert!(runs[0] == runs[1] && runs[1] == runs[2] && !runs[0][1].0.is_empty());
}

#[test]
fn a_new_rebake_after_a_rollback_shows_all_of_the_newest_file() {
    let level = |door, more: &[&str]| {
        let door = Node::new("Door").with(health(door));
        roots([door].into_iter().chain(more.iter().map(|&name| Node::new(name))))
    };
    let (mut game, mut schedule) = (Game::new(&level(1.0, &["Hay"])), Schedule::new());
    let start = schedule.snapshot(&mut game.world).unwrap();
    game.show(&level(2.0, &["Lamp"]));
    schedule.restore(&mut game.world, &start).unwrap();
    assert_eq!((game.scene().find("Lamp"), game.get("Door")), (None, Some(&health(1.0))));

    let stranger = game.world.spawn(());
    game.show(&level(2.0, &["Lamp", "Well"]));
    assert_eq!((game.get("Door"), game.world.len()), (Some(&health(2.0)), 4));
    assert_eq!(&**game.get::<NodeName>("Lamp").unwrap(), "Lamp");
    assert_eq!(game.world.components_of(stranger).count(), 0);
}

#[test]
fn a_live_scene_has_the_checksum_and_the_save_of_a_plain_one() {
    let level = paths(&["A", "A/B"]);
    let (live, plain) = (Game::new(&level), load(Ok(bake(&level))));
    assert_eq!(live.world.checksum(), plain.world.checksum());
    #[cfg(feature = "serde")]
    assert_eq!(live.world.save().unwrap().as_bytes(), plain.world.save().unwrap().as_bytes());
}

#[cfg(feature = "serde")]
#[test]
fn an_id_that_a_resumed_game_gave_to_a_stranger_is_left_alone() {
    let (mut game, mut schedule) = (Game::new(&paths(&["Door"])), Schedule::new());
    let save = schedule.save(&mut game.world).unwrap();
    game.show(&paths(&["Door", "Lamp"]));
    let lamp = game.find("Lamp");
    schedule.resume(&mut game.world, save.as_bytes()).unwrap();
    assert_eq!(game.world.spawn(()), lamp, "the id must be reused");
    game.show(&roots([Node::new("Door").with(health(1.0))]));
    assert_eq!((game.world.contains(lamp), game.get("Door")), (true, Some(&health(1.0))));
}

#[test]
fn one_rebake_serves_worlds_on_several_threads() {
    let game = Game::new(&paths(&["Door"]));
    let mut other = World::with_threads(2);
    game.level.load(&mut other).unwrap();
    assert!(game.copy.get(&other).is_none());
    let rebake = game.level.rebake(bake(&paths(&["Lamp", "Lamp/Door"])));
    let threads = [game.world, other].map(|mut world| {
        let rebake = rebake.clone();
        std::thread::spawn(move || (rebake.apply(&mut world).unwrap().spawned, world.checksum()))
    });
    let [ours, theirs] = threads.map(|thread| thread.join().unwrap());
    assert_eq!((ours, ours.0), (theirs, 1));
}

#[test]
fn a_timeline_seeks_across_a_recorded_rebake() {
    let Game { mut world, level, copy } = Game::new(&paths(&["Door", "Hay"]));
    let (world, schedule, mut timeline) = (&mut world, &mut Schedule::new(), Timeline::new());
    schedule.add_all(TransformSystems);
    timeline.record(schedule, world, Default::default()).unwrap();
    let mut moments = Vec::new();
    for frame in 0..6 {
        if frame == 3 {
            let rebake = level.rebake(bake(&paths(&["Lamp", "Lamp/Door"])));
            timeline.edit(schedule, world, "rebake", move |_, world| rebake.apply(world)).unwrap();
        }
        timeline.update(schedule, world, 0.1).unwrap();
        moments.push((
            timeline.current(world),
            world.checksum(),
            copy.get(world).unwrap().find("Lamp"),
        ));
    }
    assert!(moments[1].2.is_none() && moments[4].2.is_some());
    for (tick, checksum, lamp) in [1, 4, 0, 5].map(|frame| moments[frame]) {
        timeline.seek(schedule, world, tick).unwrap();
        assert_eq!((world.checksum(), copy.get(world).unwrap().find("Lamp")), (checksum, lamp));
    }
}
