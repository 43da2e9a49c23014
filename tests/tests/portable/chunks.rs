use ecs_core::prelude::*;

/// Stands for one type whose size depends on the width of a pointer.
#[derive(Component, Clone)]
struct Padding<const N: usize>([u8; N]);

#[derive(Component, Clone)]
struct Place(usize, usize);

#[system(parallel)]
fn note_place(place: &mut Place, index: JobIndex) {
    *place = Place(index.chunk, index.in_chunk);
}

#[test]
fn size_of_a_component_does_not_move_the_borders_of_chunks() {
    fn places<const N: usize>() -> Vec<(usize, usize)> {
        let mut world = World::with_threads(2);
        world.spawn_batch((0..300).map(|_| (Place(0, 0), Padding([0; N]))));
        world.run_system(NotePlaceSystem).unwrap();
        world.query::<&Place, ()>().iter().map(|place| (place.0, place.1)).collect()
    }
    assert_eq!(places::<100>(), places::<200>());
    assert_eq!(places::<100>(), places::<20_000>());
}
