//! Visiting entities in the order of a key.

use crate::common::*;

#[derive(Component, Clone, Copy)]
struct Depth(#[index(ordered)] f32);

#[test]
fn floats_are_in_their_total_order_and_a_range_runs_from_either_end() {
    let mut world = world();
    let [nan, zero, low, minus_zero, twin, high] =
        [f32::NAN, 0.0, -1.0, -0.0, 0.0, 9.0].map(|it| world.spawn(Depth(it)));
    let index = world.index::<Depth, ()>();
    assert!(index.range(..).eq([low, minus_zero, zero, twin, high, nan]));
    assert!(index.range(0.0..9.0).rev().eq([twin, zero]));
    assert!(index.get(&-0.0).eq([minus_zero]));
    assert_eq!(index.range(9.0..0.0).count(), 0);
}

#[test]
fn a_loop_keeps_the_order_that_it_began_with() {
    let mut world = world();
    let [c, a, twin] = [3.0, 1.0, 3.0].map(|it| world.spawn(Depth(it)));
    let b = world.spawn((Depth(2.0), Mark));
    for expected in [[a, b, c, twin], [c, twin, b, a]] {
        let mut visited = Vec::new();
        for (entity, depth) in &mut world.query::<(Entity, &mut Depth), SortedBy<Depth>>() {
            depth.0 = -depth.0;
            visited.push(entity);
        }
        assert_eq!(visited, expected);
    }
}

#[test]
fn a_parallel_job_numbers_and_fills_in_that_order() {
    #[system(parallel, filter = SortedBy<Depth>)]
    fn draw(depth: &Depth, rank: &mut Number, index: JobIndex, mut out: Fill<f32>) {
        (rank.0, *out) = (index.in_query as u32, depth.0);
    }
    for threads in [1, 8] {
        let (mut world, mut ranks) =
            (world_on(threads), Vec::from_iter(0..scaled(5000, 300) as u32));
        fastrand::Rng::with_seed(6).shuffle(&mut ranks);
        let all = world.spawn_batch(ranks.iter().map(|&it| (Depth(it as f32), Number(0))));
        all.iter().step_by(3).for_each(|&it| world.insert(it, Mark).unwrap());
        world.run_system(DrawSystem).unwrap();
        assert!(all.iter().map(|&it| number(&world, it)).eq(ranks));
        assert!(world.array::<f32>().iter().copied().eq((0..all.len()).map(|it| it as f32)));
    }
}

#[test]
fn a_query_is_sorted_by_any_key_stably_and_no_row_moves() {
    let mut world = world();
    let all: [_; 6] = numbered(&mut world);
    for (number, rank) in world.query::<&mut Number, ()>().sorted_by_key(|it| it.0 % 2).zip(10..) {
        number.0 = rank;
    }
    assert_eq!(all.map(|it| number(&world, it)), [10, 13, 11, 14, 12, 15]);
    assert!(world.query::<Entity, ()>().iter().eq(all));
}

#[test]
fn an_ord_that_is_no_order_lends_no_row_twice() {
    #[derive(Clone, PartialEq, Eq)]
    struct Liar;
    impl PartialOrd for Liar {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    impl Ord for Liar {
        fn cmp(&self, _: &Self) -> std::cmp::Ordering {
            std::cmp::Ordering::Less
        }
    }
    #[derive(Component)]
    struct Rank(#[index(ordered)] Liar);

    let mut world = world();
    world.spawn(Rank(Liar));
    for _ in 0..3 {
        assert_eq!(world.query::<&mut Rank, SortedBy<Rank>>().into_iter().count(), 1);
    }
}
