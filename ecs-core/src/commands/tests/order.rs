//! The order of playback, and the entities that placeholders stand for.

use fastrand::Rng;

use super::*;
use crate::world::Spares;
use crate::{ClosureJob, Workers};

#[test]
fn commands_play_by_recording_key_and_list_and_each_placeholder_finds_its_entity() {
    for seed in 0..100 {
        let ((mut world, mut buffer), mut rng) = (setting(), Rng::with_seed(seed));
        let mut lanes = Vec::from_iter(0..100);
        rng.shuffle(&mut lanes);
        // The place of each spawn in the order, its placeholder, and the spawn that it links to.
        let mut spawns: Vec<((usize, usize, usize), Entity, Option<usize>)> = Vec::new();
        for recording in 0..2 {
            let mut lists = Vec::from_iter((0..3).map(|_| CommandList::new()));
            for list in &mut lists {
                for step in 0..rng.usize(..8) {
                    if step == 0 || rng.u8(..3) == 0 {
                        list.enter(lanes.pop().unwrap());
                    }
                    let (key, number) = (rng.usize(..=seed as usize % 3), spawns.len());
                    let target = rng.choice(0..number);
                    let link = Link(target.map_or(Entity::NULL, |target| spawns[target].1));
                    let placeholder = match rng.bool() {
                        true => list.sort_key(key).spawn((Number(number), link)),
                        false => list.sort_key(key).spawn((link, Number(number))),
                    };
                    spawns.push(((recording, key, number), placeholder, target));
                }
            }
            buffer.post(pending(lists, Origin::default()));
        }
        buffer.playback(&mut world).unwrap();

        spawns.sort_by_key(|(place, ..)| *place);
        let expected = spawns.iter().map(|&((.., number), _, target)| (number, target));
        let found =
            Vec::from_iter(world.query::<(&Number, &Link), ()>().iter().map(|(n, l)| (*n, *l)));
        let found = found.iter().map(|(own, link)| (own.0, world.get(link.0).map(|&Number(n)| n)));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "seed {seed}");
    }
}

#[test]
fn placeholders_of_instances_are_targets() {
    let (mut world, mut buffer) = setting();
    let prefab = buffer.spawn((Number(0), Prefab));
    let copies = [(); 2].map(|()| buffer.instantiate(prefab));
    buffer.set(copies[1], Number(2));
    buffer.set(copies[0], Number(1));
    buffer.playback(&mut world).unwrap();
    assert_eq!(numbers(&mut world), [1, 2]);
}

#[test]
fn linked_command_reaches_the_members_that_pass_the_mask() {
    let (mut world, mut buffer) = setting();
    let members = [world.spawn(()), world.spawn(Number(1))];
    link(&mut world, &members);
    buffer.insert_linked::<With<Number>, _>(members[0], Number(2));
    buffer.playback(&mut world).unwrap();
    assert_eq!(members.map(|member| world.get(member)), [None, Some(&Number(2))]);
}

#[test]
fn playback_waits_for_a_job_that_is_still_to_record() {
    struct Recorder(crate::commands::Recording);
    impl crate::pool::Task for Recorder {
        fn name(&self) -> &'static str {
            "recorder"
        }

        fn run(&self, _: Workers<'_>, _: bool) {
            self.0.lock()[0].spawn(Number(1));
        }
    }
    let (mut world, mut buffer) = setting();
    let mut pending = pending(vec![CommandList::new()], Origin::default());
    let (pool, recorder) = (world.core.pool(), Recorder(Arc::clone(&pending.recording)));
    pending.task = Some((Arc::clone(pool), pool.submit(Arc::new(recorder), &[])));
    buffer.post(pending);
    buffer.playback(&mut world).unwrap();
    assert_eq!(numbers(&mut world), [1]);
}

#[test]
fn playback_without_commands_does_not_wait_for_other_jobs() {
    let (mut world, mut buffer) = setting();
    world.jobs().single(ClosureJob::new(|_| panic!("a wait would resume this")));
    buffer.post(pending(vec![CommandList::new()], Origin::default()));
    buffer.playback(&mut world).unwrap();
    assert!(world.core.drain().is_some());
}

#[test]
fn recording_is_reused_empty_once_no_queue_holds_it() {
    let spares = Spares::default();
    let drop_filled = |recording: crate::commands::Recording| {
        recording.lock().push_mut(CommandList::new()).spawn(Number(1));
        drop(Pending {
            recording,
            origin: Origin::default(),
            task: None,
            mark: None,
            recorder: spares.return_to(),
        });
    };
    let held_by_a_job = crate::commands::Recording::default();
    drop_filled(Arc::clone(&held_by_a_job));
    assert!(spares.pop().is_none());
    drop_filled(Arc::default());
    assert!(spares.pop().unwrap().lock()[0].is_empty());
}
