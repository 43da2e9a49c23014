//! Everyone who takes part in a row.

use crate::contestant::Contestant;
use crate::work::Work;
use crate::{models, ours, peers};

/// Ours, the peers', and any model.
pub fn contestants(work: Work, size: usize) -> Vec<Contestant> {
    let mut all = ours::contestants(work, size);
    all.extend(peers::contestants(work, size));
    all.extend(models::contestants(work, size));
    all
}
