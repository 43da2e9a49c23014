//! Loops over tiles, written by hand with no library. They show what this machine allows, outside the ratio.

use std::mem::transmute_copy;

use crate::contestant::{Contestant, Entry};
use crate::work::kernels::{Kernel, Rotate};
use crate::work::movers::{Drift, Steer};
use crate::work::{Layout, Work};

const LANES: usize = 128;

/// Eight floats of each of 128 entities.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tile([[f32; LANES]; 8]);

pub fn contestants(work: Work, size: usize) -> Option<Contestant> {
    // SAFETY: The target of each of these kernels is eight floats.
    let model = unsafe {
        match work {
            Work::Steer(Layout::Rows) => transposed::<Steer>(size),
            Work::Steer(Layout::Lanes) => stored::<Steer>(size),
            Work::Rotate(Layout::Lanes) => stored::<Rotate>(size),
            Work::Drift => stored::<Drift>(size),
            _ => return None,
        }
    };
    Some(model.outside_ratio())
}

/// # Safety
/// The kernel's target is eight floats.
unsafe fn stored<K: Kernel>(size: usize) -> Contestant {
    let (targets, sources): (Vec<_>, Vec<_>) = (0..size).map(K::entity).unzip();
    let mut tiles = vec![Tile([[0.0; LANES]; 8]); size.div_ceil(LANES)];
    // SAFETY: Each value that is cast is eight floats.
    unsafe {
        targets
            .iter()
            .enumerate()
            .for_each(|(row, it)| tiles[row / LANES].set(row % LANES, transmute_copy(it)));
        Entry::new("model", "stored", (tiles, sources))
            .run(|(tiles, sources)| {
                tiles
                    .iter_mut()
                    .zip(sources.chunks(LANES))
                    .for_each(|(tile, sources)| widest::<K>(tile, sources));
            })
            .checksum(move |(tiles, _)| {
                (0..size)
                    .map(|row| K::checksum(&transmute_copy(&tiles[row / LANES].get(row % LANES))))
                    .sum()
            })
    }
}

/// # Safety
/// As for `stored`.
unsafe fn transposed<K: Kernel>(size: usize) -> Contestant {
    let state: (Vec<_>, Vec<_>) = (0..size).map(K::entity).unzip();
    Entry::new("model", "transposed", state)
        .run(|(targets, sources)| {
            let tile = &mut Tile([[0.0; LANES]; 8]);
            for (targets, sources) in targets.chunks_mut(LANES).zip(sources.chunks(LANES)) {
                // SAFETY: Each target is eight floats.
                unsafe {
                    let rows =
                        std::slice::from_raw_parts_mut(targets.as_mut_ptr().cast(), targets.len());
                    tile.exchange::<true>(rows);
                    widest::<K>(tile, sources);
                    tile.exchange::<false>(rows);
                }
            }
        })
        .checksum(|(targets, _)| targets.iter().map(K::checksum).sum())
}

/// Applies the kernel to a lane for each source, with the widest vectors that there are.
///
/// # Safety
/// As for `stored`.
unsafe fn widest<K: Kernel>(tile: &mut Tile, sources: &[K::Source]) {
    #[inline(always)]
    unsafe fn apply<K: Kernel>(tile: &mut Tile, sources: &[K::Source]) {
        for (lane, source) in (0..LANES).zip(sources) {
            // SAFETY: The target is eight floats.
            unsafe {
                let mut target = transmute_copy(&tile.get(lane));
                K::apply(&mut target, source);
                tile.set(lane, transmute_copy(&target));
            }
        }
    }

    macro_rules! try_with {
        ($($feature:tt)*) => {$(
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!($feature) {
                #[target_feature(enable = $feature)]
                unsafe fn copy<K: Kernel>(tile: &mut Tile, sources: &[K::Source]) {
                    // SAFETY: The target is eight floats.
                    unsafe { apply::<K>(tile, sources) }
                }
                // SAFETY: The target is eight floats, and the processor has the feature.
                return unsafe { copy::<K>(tile, sources) };
            }
        )*};
    }
    try_with!("avx512vl" "avx2");
    // SAFETY: The target is eight floats.
    unsafe { apply::<K>(tile, sources) }
}

impl Tile {
    #[inline(always)]
    fn get(&self, lane: usize) -> [f32; 8] {
        std::array::from_fn(|word| self.0[word][lane])
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, value: [f32; 8]) {
        (0..8).for_each(|word| self.0[word][lane] = value[word]);
    }

    /// Copies the rows into the tile if `IN`, and else out of it.
    fn exchange<const IN: bool>(&mut self, rows: &mut [[f32; 8]]) {
        let mut done = 0;
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: The processor has the feature.
            done = unsafe { self.exchange_by_eights::<IN>(rows) };
        }
        for (lane, row) in rows.iter_mut().enumerate().skip(done) {
            if IN { self.set(lane, *row) } else { *row = self.get(lane) }
        }
    }

    /// Returns how many rows it has copied.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn exchange_by_eights<const IN: bool>(&mut self, rows: &mut [[f32; 8]]) -> usize {
        use std::arch::x86_64::*;

        let blocks = rows.as_chunks_mut::<8>().0;
        for (block, rows) in blocks.iter_mut().take(LANES / 8).enumerate() {
            let lanes: [*mut f32; 8] =
                std::array::from_fn(|word| self.0[word][8 * block..].as_mut_ptr());
            let rows = rows.each_mut().map(|row| row.as_mut_ptr());
            let (from, to) = if IN { (rows, lanes) } else { (lanes, rows) };
            // SAFETY: There are eight floats at each address.
            let [a, b, c, d, e, f, g, h] = from.map(|from| unsafe { _mm256_loadu_ps(from) });
            let pairs = |x, y| (_mm256_unpacklo_ps(x, y), _mm256_unpackhi_ps(x, y));
            let quads = |(ab0, ab1), (cd0, cd1)| {
                [
                    _mm256_shuffle_ps::<0x44>(ab0, cd0),
                    _mm256_shuffle_ps::<0xee>(ab0, cd0),
                    _mm256_shuffle_ps::<0x44>(ab1, cd1),
                    _mm256_shuffle_ps::<0xee>(ab1, cd1),
                ]
            };
            let (low, high) = (quads(pairs(a, b), pairs(c, d)), quads(pairs(e, f), pairs(g, h)));
            for word in 0..4 {
                // SAFETY: There is room for eight floats at each address.
                unsafe {
                    _mm256_storeu_ps(
                        to[word],
                        _mm256_permute2f128_ps::<0x20>(low[word], high[word]),
                    );
                    _mm256_storeu_ps(
                        to[word + 4],
                        _mm256_permute2f128_ps::<0x31>(low[word], high[word]),
                    );
                }
            }
        }
        8 * blocks.len()
    }
}
