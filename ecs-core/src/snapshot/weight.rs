//! Estimates the memory of a snapshot.

use super::Snapshot;
use super::reading::Reading;
use crate::component::{Place, StateHasher};
use crate::world::World;

/// What is taken for all that is not measured: the bookkeeping, and the state of systems.
const REST: usize = 64 * 1024;

impl Snapshot {
    /// `world` is as it was when this was taken. What values own counts as far as a checksum reads it, unless clones share it.
    pub(crate) fn bytes(&self, world: &World) -> usize {
        let (reading, mut hasher, mut owned) = (Reading::new(world), StateHasher::weighing(), 0);
        for (id, table) in reading.tables() {
            for values in (0..table.columns.len()).map(|index| world.erased_values(id, index)) {
                let ty = values.column.ty;
                let may_own = ty.drop.is_some() && ty.place != Place::Table && reading.counts(ty);
                for rows in
                    (0..table.chunk_count()).filter(|_| may_own).map(|chunk| table.rows_of(chunk))
                {
                    values.hash_block(
                        values.index_of(rows.start)..values.index_of(rows.end - 1) + 1,
                        &mut hasher,
                    );
                    owned += hasher.take_weight();
                }
            }
        }
        reading.resources().for_each(|ty| world.state_of(ty).1.checksum_any(&mut hasher));
        self.world.bytes() + owned + hasher.take_weight() + REST
    }
}
