//! Thousands of tiny systems.

use std::cell::Cell;

use ecs_core::prelude::*;
use stats_alloc::Region;

use crate::ALLOCATOR;

thread_local!(static TURNS: Cell<usize> = const { Cell::new(0) });

#[system]
fn tiny<const HUNDREDS: usize, const TENS: usize, const ONES: usize>() {
    take_turn(100 * HUNDREDS + 10 * TENS + ONES);
}

fn take_turn(number: usize) {
    assert_eq!(TURNS.replace(number + 1), number);
}

fn add_ten<const HUNDREDS: usize, const TENS: usize>(schedule: &mut Schedule) {
    macro_rules! add {
        ($($n:literal)*) => { $(schedule.add(TinySystem::<HUNDREDS, TENS, $n>::default());)* };
    }
    add!(0 1 2 3 4 5 6 7 8 9);
}

fn add_hundred<const HUNDREDS: usize>(schedule: &mut Schedule) {
    macro_rules! add {
        ($($n:literal)*) => { $(add_ten::<HUNDREDS, $n>(schedule);)* };
    }
    add!(0 1 2 3 4 5 6 7 8 9);
}

/// The bytes that it takes to order, bind and run the systems. Later frames must take none.
fn bytes_for(count: usize) -> usize {
    macro_rules! hundreds {
        ($($n:literal)*) => { [$(add_hundred::<$n>),*] };
    }
    let hundreds = hundreds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
    let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
    hundreds[..count / 100].iter().for_each(|add| add(&mut schedule));
    let mut frame = || {
        let region = Region::new(ALLOCATOR);
        schedule.update(&mut world, 0.0).unwrap();
        assert_eq!(TURNS.take(), count);
        region.change().bytes_allocated
    };
    let first = frame();
    // The test harness allocates on a thread of its own, which can spoil a frame.
    assert!((0..10).filter(|_| frame() == 0).count() >= 7);
    first
}

#[test]
fn two_thousand_systems_run_in_order_and_take_memory_in_proportion() {
    let _turn = crate::take_turn();
    let (few, many) = (bytes_for(200), bytes_for(2000));
    assert!(many < 11 * few, "{few} bytes for 200 systems, and {many} for 2000");
}
