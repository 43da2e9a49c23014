//! A whole relationship in one file: many to many, with data, a requirement and a reaction to removal.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(link, buffer = 4, requires(Grief), save = "likes")]
struct Likes {
    #[target]
    whom: Entity,
    amount: u32,
}

/// The sum of the likes that the entity has lost.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(save = "grief")]
struct Grief(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "star")]
struct Star;

#[system(parallel)]
fn grow_fond(likes: Edit<Likes>) {
    likes.into_iter().for_each(|like| *like.amount += 1);
}

#[system]
fn grieve(lost: Removed<Likes>, mut griefs: Lookup<&mut Grief>) {
    for loss in lost {
        griefs.get_mut(loss.entity).into_iter().for_each(|grief| grief.0 += loss.value.amount);
    }
}

/// The amounts that the stars receive, and all grief, after an update.
fn tally(schedule: &mut Schedule, world: &mut World) -> (u32, u32) {
    schedule.update(world, 0.0).unwrap();
    let received = world.query::<Via<Sources<Likes>, ()>, With<Star>>();
    let sum = received.iter().flatten().map(|(like, ())| like.amount).sum();
    (sum, world.query::<&Grief, ()>().iter().map(|grief| grief.0).sum())
}

fn play(threads: usize) -> u64 {
    let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
    schedule.add_all((GrowFondSystem, GrieveSystem));
    let stars = world.spawn_batch([Star, Star, Star]);
    let like = |star: usize| Likes { whom: stars[star], amount: 0 };
    let fans = world.spawn_batch((0..500).map(|_| ()));
    world.insert(fans[0], Buffer::from([like(0)])).unwrap();
    let archetypes = world.archetypes().count();
    world.select::<Without<Star>>().insert(Buffer::from([like(0), like(1)])).unwrap();
    assert_eq!(tally(&mut schedule, &mut world), (1000, 0));

    let mut commands = CommandBuffer::new();
    for &fan in &fans {
        commands.link(fan, like(2));
        commands.unlink::<Likes>(fan, stars[0]);
    }
    commands.playback(&mut world).unwrap();
    world.instantiate(fans[0]).unwrap();
    assert_eq!(tally(&mut schedule, &mut world), (501 * 3, 500));
    assert_eq!(world.archetypes().count(), archetypes);

    let (snapshot, save) = (schedule.snapshot(&mut world).unwrap(), world.save().unwrap());
    let ends: [&dyn Fn(&mut World); 2] = [&|_| {}, &|world| {
        world.clear();
        world.load(save.as_bytes()).unwrap();
    }];
    for end in ends {
        end(&mut world);
        assert_eq!(tally(&mut schedule, &mut world), (501 * 5, 500));
        world.select::<With<Star>>().despawn().unwrap();
        assert_eq!(tally(&mut schedule, &mut world), (0, 500 + 501 * 5));
        schedule.restore(&mut world, &snapshot).unwrap();
    }
    world.checksum()
}

#[test]
fn likes_stay_right_on_every_path_and_any_number_of_threads() {
    assert_eq!(play(1), play(8));
}
