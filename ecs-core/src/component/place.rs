//! Where a column keeps the values of a type.

/// What a value belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Row,
    Chunk,
    Table,
    /// One value per entity, in a list beside the tables.
    Local,
}
