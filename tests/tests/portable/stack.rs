use ecs_core::prelude::*;

#[derive(Component, Clone)]
struct Count(u32);

/// A WebAssembly program has 1 MiB, as has the main thread on Windows. A failure aborts the process.
#[test]
#[cfg_attr(miri, ignore = "it has no stack to overflow")]
fn first_frame_leaves_more_than_half_of_a_small_stack() {
    #[system(parallel)]
    fn raise(count: &mut Count, mut commands: Commands) {
        count.0 += 1;
        commands.spawn(());
    }
    let play = || {
        let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
        let entity = world.spawn(Count(0));
        schedule.add(RaiseSystem).update(&mut world, 0.1).unwrap();
        world.get::<Count>(entity).unwrap().0
    };
    let thread = std::thread::Builder::new().stack_size(448 << 10).spawn(play);
    assert_eq!(thread.unwrap().join().unwrap(), 1);
}
