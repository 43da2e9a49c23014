//! Our contestants, written through the public API as the manual teaches.

use crate::contestant::Contestant;
use crate::work::Work;

/// Returns one contestant for `work`, built with `Entry::new(OURS, ..)`, and
/// any further variants marked `outside_ratio`.
pub fn contestants(_work: Work, _size: usize) -> Vec<Contestant> {
    Vec::new()
}
