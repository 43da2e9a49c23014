use ecs_core::prelude::*;
use ecs_tests::assert_panics;

/// Their lower halves are in the opposite order, and one of those is all ones.
const KEYS: [u64; 3] = [2 << 32, u32::MAX as u64, 1 << 32 | 1];

#[derive(Component, Clone, Copy)]
struct Key(u64);

#[derive(Resource, Clone, Default)]
struct Heard(Vec<u64>);

fn keys(world: &mut World) -> Vec<u64> {
    world.query::<&Key, ()>().iter().map(|key| key.0).collect()
}

#[test]
fn events_are_ordered_by_all_64_bits_of_their_keys() {
    #[system(parallel)]
    fn announce(key: &Key, mut out: Emit<u64>) {
        out.send_keyed(key.0, key.0);
    }
    #[system]
    fn listen(events: Events<u64>, mut heard: ResMut<Heard>) {
        heard.0.extend(events.iter());
    }
    let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
    world.init_resource::<Heard>().spawn_batch(KEYS.map(Key));
    schedule.add_all((AnnounceSystem, ListenSystem));
    schedule.update(&mut world, 0.1).unwrap();
    assert_eq!(world.resource::<Heard>().unwrap().0, [KEYS[1], KEYS[2], KEYS[0]]);
}

#[test]
fn commands_are_ordered_by_the_value_of_a_key_whatever_its_type() {
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    buffer.spawn(Key(6));
    buffer.sort_key(usize::MAX).spawn(Key(7));
    buffer.sort_key(1_u64 << 32).spawn(Key(5));
    buffer.sort_key(u32::MAX).spawn(Key(4));
    buffer.sort_key(300_usize).spawn(Key(3));
    buffer.sort_key(200_u8).spawn(Key(2));
    buffer.sort_key(7).spawn(Key(1));
    buffer.playback(&mut world).unwrap();
    assert_eq!(keys(&mut world), [1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn negative_key_is_refused() {
    assert_panics(|| _ = CommandBuffer::new().sort_key(-1), &["-1", "negative"]);
}
