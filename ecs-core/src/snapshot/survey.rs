//! All that a checksum covers as one row of bytes, each of which can be traced back to its entity and field.

use std::sync::Arc;

use super::reading::Reading;
use crate::component::{StateHash, StateHasher, Trace, hash_of};
use crate::entity::Entity;
use crate::util::sort;
use crate::world::World;

/// The start of the bytes of one thing.
struct Line {
    start: usize,
    entity: Option<Entity>,
    name: Arc<str>,
    /// Whether it says which components the entity has, or which resources there are. Those are its name then.
    is_list: bool,
}

/// The entities come first, by index, and then the resources.
pub(super) struct Survey {
    pub(super) bytes: Vec<u8>,
    trace: Trace,
    lines: Vec<Line>,
}

/// What one byte is a part of.
#[derive(Default)]
pub(super) struct Spot {
    pub(super) entity: Option<Entity>,
    /// Empty for a list of components or resources.
    pub(super) name: String,
    pub(super) field: String,
    pub(super) value: String,
}

/// The names of what belongs to no entity and is no resource.
pub(super) const PARTS: [&str; 3] = ["the order of rows", "the next ids", "the clock"];

impl Survey {
    pub(super) fn of(world: &World) -> Self {
        let (reading, mut hasher, mut lines) =
            (Reading::new(world), StateHasher::tracing(), Vec::new());
        let mut line = |entity: Option<Entity>,
                        name: &Arc<str>,
                        is_list,
                        read: &dyn Fn(&mut StateHasher)| {
            lines.push(Line { start: hasher.traced(), entity, name: Arc::clone(name), is_list });
            if is_list {
                (entity.unwrap_or_default(), hash_of(name.as_bytes())).state_hash(&mut hasher);
            }
            read(&mut hasher);
        };
        let (names, mut tables, mut rows) = (reading.names(), Vec::new(), Vec::new());
        for (id, table) in reading.tables() {
            let columns = table.columns.iter().enumerate();
            let mut columns = Vec::from_iter(
                columns.map(|(index, it)| (&names[&it.ty.id()], world.erased_values(id, index))),
            );
            sort::by_key(&mut columns, |&(name, _)| name);
            rows.extend(
                table
                    .entities()
                    .iter()
                    .enumerate()
                    .map(|(row, &entity)| (entity, tables.len(), row)),
            );
            tables.push((
                Arc::from(Vec::from_iter(columns.iter().map(|it| &**it.0)).join(", ")),
                columns,
            ));
        }
        rows.sort_unstable_by_key(|(entity, ..)| entity.index());
        for (entity, (list, columns), row) in
            rows.into_iter().map(|(entity, table, row)| (entity, &tables[table], row))
        {
            line(Some(entity), list, true, &|_| {});
            for (name, values) in columns {
                line(Some(entity), name, false, &|hasher| {
                    if values.column.ty.options.enableable {
                        hasher.enter("(enabled)");
                        values.column.bits.get(row).state_hash(hasher);
                        hasher.leave();
                    }
                    if reading.counts(values.column.ty) {
                        values.hash(values.index_of(row), hasher);
                    }
                });
            }
        }

        let present = reading.resources().filter(|ty| world.state_of(ty).0.is_present());
        let mut resources =
            Vec::from_iter(present.map(|ty| (Arc::<str>::from(ty.label.to_string()), ty)));
        sort::by(&mut resources, |a, b| a.0.cmp(&b.0));
        line(
            None,
            &Vec::from_iter(resources.iter().map(|it| &*it.0)).join(", ").into(),
            true,
            &|_| {},
        );
        resources.iter().for_each(|(name, ty)| {
            line(None, name, false, &|hasher| world.state_of(ty).1.checksum_any(hasher))
        });
        for (name, read) in
            PARTS.into_iter().zip([Reading::order, Reading::next_ids, Reading::clocks])
        {
            line(None, &name.into(), false, &|hasher| read(reading, hasher));
        }
        let (bytes, trace) = hasher.into_trace();
        Self { bytes, trace, lines }
    }

    pub(super) fn spot(&self, offset: usize) -> Spot {
        let Line { entity, name, is_list, .. } =
            &self.lines[self.lines.partition_point(|line| line.start <= offset) - 1];
        if *is_list {
            return Spot { entity: *entity, value: format!("[{name}]"), ..Spot::default() };
        }
        let (field, value) = self
            .trace
            .describe(&self.bytes, offset)
            .unwrap_or_else(|| (String::new(), "nothing".to_owned()));
        Spot { entity: *entity, name: name.to_string(), field, value }
    }
}
