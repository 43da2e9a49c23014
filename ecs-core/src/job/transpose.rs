//! Turns the rows of a component into a tile on the stack, and back.
//!
//! The wide copy is assembly because it moves padding and pointers, which a vector type of Rust may not hold.

use std::mem::MaybeUninit;
use std::ptr;

use super::tiles::Tile;
use crate::access::TILE_ROW_BYTES;
use crate::component::form::{LANES, Word, gather, scatter, words_in};

const WORDS: usize = words_in(TILE_ROW_BYTES);

/// The memory for the tiles of one call of a job's loop.
#[repr(C, align(64))]
pub struct TileScratch([[Word; LANES]; WORDS]);

/// What is left of that.
pub struct Shelf(*mut Word, usize);

impl TileScratch {
    /// The shelf must not be used once the scratch has gone.
    #[inline(always)]
    pub fn shelf(scratch: &mut MaybeUninit<Self>) -> Shelf {
        Shelf(scratch.as_mut_ptr().cast(), WORDS)
    }
}

/// Some rows of a column, while they are in a tile. Dropping it writes them back, and so also if the job panics.
pub struct Transposed {
    /// The tile's first lane, or null if the rows have stayed where they are.
    pub(super) tile: *mut Word,
    piece: Piece,
    is_written: bool,
}

/// Rows of `words` words each, and their lanes.
#[derive(Clone, Copy)]
struct Piece {
    rows: *mut Word,
    lanes: *mut Word,
    words: usize,
    count: usize,
}

impl Transposed {
    pub(super) const NOT: Self = Self {
        tile: ptr::null_mut(),
        piece: Piece { rows: ptr::null_mut(), lanes: ptr::null_mut(), words: 0, count: 0 },
        is_written: false,
    };

    /// It leaves the rows as they are if the shelf has no room.
    ///
    /// # Safety
    /// - The column at `first` has the tile's rows, of `words` words each, which is at least four.
    /// - The caller may read them, and if `is_written` has them to itself, until the result is dropped.
    /// - The shelf's scratch outlives the result.
    #[inline(always)]
    pub(super) unsafe fn new(
        first: *mut u8,
        words: usize,
        is_written: bool,
        tile: &Tile,
        shelf: &mut Shelf,
    ) -> Self {
        let Shelf(free, left) = *shelf;
        if words > left {
            return Self::NOT;
        }
        // SAFETY: The shelf has these arrays, and the column these rows.
        unsafe {
            *shelf = Shelf(free.add(words * LANES), left - words);
            let rows = first.cast::<Word>().add(tile.row(tile.lanes.start) * words);
            let piece =
                Piece { rows, lanes: free.add(tile.lanes.start), words, count: tile.lanes.len() };
            to_lanes(piece);
            Self { tile: free, piece, is_written }
        }
    }
}

impl Drop for Transposed {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_written {
            // SAFETY: The caller of `new` still has the rows to itself, and the tile holds their values.
            unsafe { to_rows(self.piece) }
        }
    }
}

/// # Safety
/// The rows and the lanes exist, there are at least four words, and nothing else uses the lanes.
#[inline(never)]
unsafe fn to_lanes(piece: Piece) {
    let Piece { rows, lanes, words, count } = piece;
    // SAFETY: Each copy stays within the piece, and `takes` has found the instructions.
    unsafe {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        if wide::takes(piece) {
            return wide::to_lanes(piece);
        }
        (0..count).for_each(|row| scatter(rows.add(row * words), words, lanes.add(row)));
    }
}

/// # Safety
/// The rows and the lanes exist, there are at least four words, and nothing else uses the rows.
#[inline(never)]
unsafe fn to_rows(piece: Piece) {
    let Piece { rows, lanes, words, count } = piece;
    // SAFETY: Each copy stays within the piece, and `takes` has found the instructions.
    unsafe {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        if wide::takes(piece) {
            return wide::to_rows(piece);
        }
        (0..count).for_each(|row| gather(lanes.add(row), words, rows.add(row * words)));
    }
}

/// Eight rows and four words at a time. Each half of a register holds four rows, and is a 4 by 4 matrix of its own.
#[cfg(all(target_arch = "x86_64", not(miri)))]
mod wide {
    use std::arch::asm;

    use super::{LANES, Piece, Word};
    use crate::isa::{self, Isa};
    use crate::util::block::prefetch;

    pub(super) fn takes(piece: Piece) -> bool {
        piece.count >= 8 && isa::available() != Isa::Baseline
    }

    /// Calls `block` with the first row and the first lane of each block. Where a count is no multiple of the block's,
    /// the last block overlaps the one before.
    #[inline(always)]
    fn for_blocks(
        Piece { rows, lanes, words, count }: Piece,
        ahead: usize,
        block: impl Fn(*mut Word, *mut Word),
    ) {
        let (mut row, last_row, last_word) = (0, count - 8, words - 4);
        loop {
            let (rows, lanes, mut word) =
                (rows.wrapping_add(row * words), lanes.wrapping_add(row), 0);
            loop {
                // A block is two cache lines. Each direction asks for one of them in the next tile.
                prefetch(rows.wrapping_add(LANES * words + 8 * word + ahead));
                block(rows.wrapping_add(word), lanes.wrapping_add(word * LANES));
                if word == last_word {
                    break;
                }
                word = last_word.min(word + 4);
            }
            if row == last_row {
                return;
            }
            row = last_row.min(row + 8);
        }
    }

    /// Transposes each half of `ymm0` to `ymm3` in place.
    macro_rules! transpose {
        () => {
            "vpunpckldq ymm4, ymm0, ymm1
             vpunpckhdq ymm5, ymm0, ymm1
             vpunpckldq ymm6, ymm2, ymm3
             vpunpckhdq ymm7, ymm2, ymm3
             vpunpcklqdq ymm0, ymm4, ymm6
             vpunpckhqdq ymm1, ymm4, ymm6
             vpunpcklqdq ymm2, ymm5, ymm7
             vpunpckhqdq ymm3, ymm5, ymm7"
        };
    }

    /// Runs the lines on each block of a piece. `low` and `high` are its first and its fifth row.
    macro_rules! on_blocks {
        ($piece:ident, $ahead:literal, $($line:expr),* $(,)?) => {{
            let stride = $piece.words * size_of::<Word>();
            // SAFETY: The lines copy 16 bytes of each of eight rows to eight lanes of four arrays, or back, and a
            // block lies within the piece.
            for_blocks($piece, $ahead, |rows, lanes| unsafe {
                asm!(
                    $($line,)*
                    low = in(reg) rows,
                    high = in(reg) rows.byte_add(4 * stride),
                    one = in(reg) stride,
                    three = in(reg) 3 * stride,
                    lanes = in(reg) lanes,
                    array = const LANES * size_of::<Word>(),
                    out("ymm0") _, out("ymm1") _, out("ymm2") _, out("ymm3") _,
                    out("ymm4") _, out("ymm5") _, out("ymm6") _, out("ymm7") _,
                    options(nostack, preserves_flags),
                );
            });
            std::arch::x86_64::_mm256_zeroupper();
        }};
    }

    /// # Safety
    /// As for the function of this name above, and `takes` holds.
    #[target_feature(enable = "avx2")]
    pub(super) unsafe fn to_lanes(piece: Piece) {
        on_blocks!(
            piece,
            0,
            "vmovdqu xmm0, [{low}]",
            "vmovdqu xmm1, [{low} + {one}]",
            "vmovdqu xmm2, [{low} + 2 * {one}]",
            "vmovdqu xmm3, [{low} + {three}]",
            "vinserti128 ymm0, ymm0, [{high}], 1",
            "vinserti128 ymm1, ymm1, [{high} + {one}], 1",
            "vinserti128 ymm2, ymm2, [{high} + 2 * {one}], 1",
            "vinserti128 ymm3, ymm3, [{high} + {three}], 1",
            transpose!(),
            "vmovdqu [{lanes}], ymm0",
            "vmovdqu [{lanes} + {array}], ymm1",
            "vmovdqu [{lanes} + 2 * {array}], ymm2",
            "vmovdqu [{lanes} + 3 * {array}], ymm3",
        );
    }

    /// # Safety
    /// As for the function of this name above, and `takes` holds.
    #[target_feature(enable = "avx2")]
    pub(super) unsafe fn to_rows(piece: Piece) {
        on_blocks!(
            piece,
            16,
            "vmovdqu ymm0, [{lanes}]",
            "vmovdqu ymm1, [{lanes} + {array}]",
            "vmovdqu ymm2, [{lanes} + 2 * {array}]",
            "vmovdqu ymm3, [{lanes} + 3 * {array}]",
            transpose!(),
            "vmovdqu [{low}], xmm0",
            "vmovdqu [{low} + {one}], xmm1",
            "vmovdqu [{low} + 2 * {one}], xmm2",
            "vmovdqu [{low} + {three}], xmm3",
            "vextracti128 [{high}], ymm0, 1",
            "vextracti128 [{high} + {one}], ymm1, 1",
            "vextracti128 [{high} + 2 * {one}], ymm2, 1",
            "vextracti128 [{high} + {three}], ymm3, 1",
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_reaches_its_lane_and_comes_back() {
        for (words, count) in
            (4..=16).flat_map(|words| [1, 7, 8, 9, 31, 125].map(|count| (words, count)))
        {
            let values = Vec::from_iter(1..=(words * count) as u32);
            let (mut rows, mut tile) = (values.clone(), vec![0_u32; words * LANES]);
            let mut piece = Piece {
                rows: rows.as_mut_ptr().cast(),
                lanes: tile[3..].as_mut_ptr().cast(),
                words,
                count,
            };
            // SAFETY: Both vectors are as large as the piece says.
            unsafe { to_lanes(piece) };
            let mut back = vec![0_u32; words * count + 1];
            piece.rows = back.as_mut_ptr().cast();
            // SAFETY: This vector is large enough too.
            unsafe { to_rows(piece) };

            for (place, &word) in tile.iter().enumerate() {
                let row = (place % LANES).checked_sub(3).filter(|&row| row < count);
                assert_eq!(
                    word,
                    row.map_or(0, |row| values[row * words + place / LANES]),
                    "{words}, {count}"
                );
            }
            assert_eq!(back, [&values[..], &[0]].concat(), "{words}, {count}");
        }
    }
}
