//! When a list that is used again and again should give up its memory.

/// How many times running a list has been far larger than its use. Lists pass between the large and
/// the small runs of one job, and would otherwise each grow to the largest.
#[derive(Default)]
pub(crate) struct Slack(u8);

impl Slack {
    /// The bytes above which a list is worth giving up.
    pub(crate) const LARGE: usize = 16 * 1024;

    /// Notes a use, and returns whether the list should give up its memory now.
    #[inline]
    pub(crate) fn is_overdue(&mut self, used: usize, kept: usize) -> bool {
        self.0 = if kept > Self::LARGE && used < kept / 8 { self.0 % 8 + 1 } else { 0 };
        self.0 == 8
    }
}
