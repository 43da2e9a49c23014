//! Tells a queue that nobody takes from apart from one that is only busy.

/// How much may wait, and for how long, at one check.
pub(crate) struct Limit {
    pub(crate) values: usize,
    /// How many frames the oldest value may wait before the values are counted.
    pub(crate) patience: u64,
    /// The number of this frame.
    pub(crate) frame: u64,
}

/// The oldest value of a queue, and the frame in which a check first found it there.
#[derive(Default)]
pub(crate) struct Stall(Option<(u64, u64)>);

impl Stall {
    /// Whether `oldest`, which is any number that names the value, has used up the patience.
    pub(crate) fn has_lasted(&mut self, oldest: u64, limit: &Limit) -> bool {
        // Another schedule counts its frames from zero.
        self.0 = self.0.filter(|&(value, since)| value == oldest && since <= limit.frame);
        limit.frame - self.0.get_or_insert((oldest, limit.frame)).1 >= limit.patience
    }
}
