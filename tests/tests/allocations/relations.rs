//! A steady frame of links, reactions, hooks and indexes allocates nothing.

use ecs_core::prelude::*;
use stats_alloc::Region;

use crate::{ALLOCATOR, take_turn};

#[derive(Component)]
#[component(link, owned, acyclic, requires(Weight))]
struct Inside(Entity);

#[derive(Component, Default)]
#[component(on_discard = forget)]
struct Weight(u32);

fn forget(weight: &mut Weight, _: Entity, _: Hook) {
    weight.0 = 0;
}

#[derive(Component)]
struct Slot(#[index(ordered)] u64);

#[derive(Resource, Default)]
struct Seen(usize);

#[system]
fn repack(time: Time, slots: Index<Slot>, items: Query<(Entity, &Inside)>, mut commands: Commands) {
    let bag = slots.get(&(time.tick() % 4)).next().unwrap();
    for ((item, _), number) in items.iter().zip(0..20) {
        if number < 10 {
            commands.insert(item, Inside(bag));
        } else {
            commands.despawn(item);
            commands.spawn(Inside(bag));
        }
    }
}

#[system(parallel, filter = ParentsFirst<Inside>)]
fn weigh(weight: &mut Weight, bag: Via<Inside, &Slot>) {
    weight.0 = bag.0 as u32;
}

#[system(parallel)]
fn shuffle(slot: &mut Slot) {
    slot.0 = (slot.0 + 1) % 4;
}

#[system]
fn watch(
    gone: Removed<Inside>,
    new: Query<(), (Added<Inside>, Entered<With<Weight>>)>,
    bags: Query<(), SortedBy<Slot>>,
    mut seen: ResMut<Seen>,
) {
    seen.0 = gone.len().min(new.iter().count()) + bags.iter().count();
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let _turn = take_turn();
    let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
    let bags = world.init_resource::<Seen>().spawn_batch((0..4).map(Slot));
    world.spawn_batch((0..400).map(|it| Inside(bags[it % 4])));
    schedule.add_all((RepackSystem, WeighSystem, ShuffleSystem, WatchSystem));
    let [_, steady] = [400, 50].map(|frames| {
        let region = Region::new(ALLOCATOR);
        (0..frames).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
        region.change().allocations + region.change().reallocations
    });
    assert_eq!((steady, world.resource::<Seen>().unwrap().0), (0, 14));
}
