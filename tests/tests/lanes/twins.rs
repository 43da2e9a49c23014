//! Two worlds go through the same random changes. One stores its components in lanes, and the other in rows.

use ecs_core::__private::check_invariants;
use ecs_core::prelude::*;
use ecs_tests::scaled;
use fastrand::Rng;

#[derive(Component, Clone, Copy)]
#[component(no_save)]
struct Tag;

#[derive(Component, Clone, Copy)]
#[component(no_save)]
struct Ballast([u8; 600]);

/// With it, the size of a row decides that of a chunk.
#[derive(Component, Clone, Copy, Default)]
#[component(chunk, no_save)]
struct BySize;

macro_rules! twin {
    ($module:ident, $ship:literal, $odd:literal, $($form:ident)?) => {
        mod $module {
            use serde::{Deserialize, Serialize};

            use super::*;

            #[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
            #[component(save = $ship, enableable, track_rows, $($form)?)]
            struct Ship {
                escort: Entity,
                heading: f64,
                cargo: [u32; 3],
            }

            /// No whole number of words.
            #[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
            #[component(save = $odd, $($form)?)]
            struct Odd([u8; 7]);

            #[derive(Component, Clone, Copy, Debug, Default)]
            #[component(no_snapshot, no_save, $($form)?)]
            struct Handle([u16; 3]);

            #[system(parallel, variant = tiles)]
            fn sail(ship: &mut Ship, odd: Option<&mut Odd>) {
                ship.heading += 0.5;
                odd.into_iter().for_each(|odd| odd.0[6] ^= ship.cargo[1] as u8);
            }

            /// What the world holds after each change.
            pub(super) fn play(seed: u64) -> Vec<String> {
                let (mut world, mut schedule, rng) = (World::with_threads(2), Schedule::new(), &mut Rng::with_seed(seed));
                schedule.add(SailSystem);
                let (mut snapshot, mut states) = (schedule.snapshot(&mut world).unwrap(), Vec::new());
                for _ in 0..40 {
                    match rng.u8(..10) {
                        0 => schedule.snapshot_into(&mut world, &mut snapshot).unwrap(),
                        1 => schedule.restore(&mut world, &snapshot).unwrap(),
                        2 => schedule.update(&mut world, 0.1).unwrap(),
                        _ => change(&mut world, rng),
                    }
                    check_invariants(&world);
                    type All<'a> = (Entity, &'a Ship, Enabled<Ship>, Option<&'a Odd>, Option<&'a Handle>);
                    states.push(format!("{:?}", Vec::from_iter(world.query::<All, IgnoreEnabled>())));
                }
                states
            }

            fn change(world: &mut World, rng: &mut Rng) {
                let mut ids = Vec::from_iter(world.query::<Entity, Present<Ship>>());
                rng.shuffle(&mut ids);
                let escort = ids.first().copied().unwrap_or_default();
                let some = &ids[..rng.usize(..=ids.len().min(150))];
                let ship = |rng: &mut Rng| Ship { escort, heading: rng.f64(), cargo: [(); 3].map(|()| rng.u32(..)) };
                let odd = Odd([(); 7].map(|()| rng.u8(..)));
                let mut commands = CommandBuffer::new();
                match rng.u8(..15) {
                    _ if ids.len() > 900 => world.despawn_batch(&ids[200..]),
                    0 | 1 => drop(world.spawn_batch((0..rng.usize(..300)).map(|_| (ship(rng), odd)))),
                    2 => (0..9).for_each(|i| _ = world.spawn((ship(rng), Handle([i; 3])))),
                    3 => some.iter().for_each(|&id| world.insert(id, (Tag, odd)).unwrap()),
                    4 => some.iter().for_each(|&id| world.remove::<(Tag, Odd)>(id).unwrap()),
                    5 => some.iter().for_each(|&id| world.despawn(id).unwrap()),
                    6 => _ = world.select::<Without<Tag>>().insert((Ballast([0; 600]), BySize, Handle([7; 3]))).unwrap(),
                    7 => _ = world.select::<With<Ship>>().remove::<Ballast>().unwrap(),
                    8 => some.iter().for_each(|&id| world.set_enabled::<Ship>(id, rng.bool()).unwrap()),
                    9 => some.iter().for_each(|&id| world.value_mut::<Ship>(id).unwrap().escort = id),
                    10 => some.iter().take(3).for_each(|&id| drop(world.instantiate_batch(id, 50).unwrap())),
                    11 => world.shrink_to_fit(),
                    12 => drop(world.save_entities(some).and_then(|save| world.load(save.as_bytes())).unwrap()),
                    _ => some.iter().for_each(|&id| match rng.u8(..5) {
                        0 => commands.despawn(id),
                        1 => commands.insert(id, (ship(rng), Tag)),
                        2 => commands.remove::<Odd>(id),
                        3 => commands.set(id, ship(rng)),
                        _ => {
                            let new = commands.spawn(odd);
                            commands.insert(new, Ship { escort: new, ..ship(rng) });
                        }
                    }),
                }
                commands.playback(world).unwrap();
            }
        }
    };
}

twin!(in_rows, "twins.row_ship", "twins.row_odd",);
twin!(in_lanes, "twins.lane_ship", "twins.lane_odd", lanes);

#[test]
fn lanes_change_no_value_id_or_order() {
    for seed in 0..scaled(25, 2) {
        let (rows, lanes) = (in_rows::play(seed), in_lanes::play(seed));
        assert!(rows.iter().any(|state| state.contains("Ship")), "seed {seed} makes no ship");
        let first_difference = rows.iter().zip(&lanes).position(|(rows, lanes)| rows != lanes);
        assert_eq!(first_difference, None, "seed {seed}");
    }
}
