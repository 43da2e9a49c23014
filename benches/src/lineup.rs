//! Everyone who takes part in a row.

use crate::contestant::Contestant;
use crate::work::Work;
use crate::{ours, peers};

/// Ours, and then the peers'.
pub fn contestants(work: Work, size: usize) -> Vec<Contestant> {
    let mut all = ours::contestants(work, size);
    all.extend(peers::contestants(work, size));
    all
}
