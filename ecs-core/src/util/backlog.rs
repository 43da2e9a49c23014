//! Tells a queue that nobody takes from apart from one that is only busy.

/// How much may wait, and for how long, at one check.
pub(crate) struct Limit {
    pub(crate) values: usize,
    /// How many frames, and how many seconds, the oldest value may wait before the values are counted.
    pub(crate) patience: (u64, f64),
    /// The number and the time of this frame.
    pub(crate) now: (u64, f64),
}

/// The oldest value of a queue, and when a check first found it there.
#[derive(Default)]
pub(crate) struct Stall(Option<(u64, (u64, f64))>);

impl Stall {
    /// Whether `oldest`, which is any number that names the value, has used up the patience.
    pub(crate) fn has_lasted(&mut self, oldest: u64, limit: &Limit) -> bool {
        let Limit { patience: (frames, seconds), now, .. } = *limit;
        // Another schedule counts its frames from zero.
        self.0 = self.0.filter(|&(value, since)| value == oldest && since.0 <= now.0);
        let since = self.0.get_or_insert((oldest, now)).1;
        now.0 - since.0 >= frames && (now.1 - since.1).abs() >= seconds
    }
}
