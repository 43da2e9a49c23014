//! The stamps that change tracking compares.

/// A point in a world's history of writes. A later one is greater.
///
/// It is what "changed since" is measured from. The default lies before every write.
///
/// See [`World::checkpoint`](crate::World::checkpoint) for an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub(crate) u64);

impl Version {
    /// The version as a number, to show it.
    pub const fn get(self) -> u64 {
        self.0
    }
}
