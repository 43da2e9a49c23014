//! Writes that are not structural.

use ecs_core::prelude::*;

use super::dealer::KEYS;
use super::kinds::*;
use super::model::Row;
use super::{Trial, hooks};

struct Shift;

#[job]
impl Shift {
    fn execute(&self, cell: &mut Cell, depth: &mut Depth) {
        (cell.0, depth.0) = (depth.0, (cell.0 + 1) % KEYS);
    }
}

impl Trial<'_> {
    /// Writes keys through `&mut`, in a job that it leaves running and by id.
    pub fn write_keys(&mut self) {
        self.trace.note(format_args!("write keys"));
        self.world.jobs().parallel(Shift);
        let has_both = |row: &Row| row.has(Kind::Cell) && row.has(Kind::Depth);
        for row in self.model.rows.values_mut().filter(|row| row.is_visible() && has_both(row)) {
            let [cell, depth] = [Kind::Cell, Kind::Depth].map(|kind| row.edges(kind)[0].1);
            row.values.insert(Kind::Cell, Cell(depth).read());
            row.values.insert(Kind::Depth, Depth((cell + 1) % KEYS).read());
        }
        let holders = self.model.matching(|row| row.has(Kind::Depth));
        if let Some(entity) = self.choices.among(holders.into_iter()) {
            let depth = Depth(self.choices.number() % KEYS);
            *self.world.get_mut::<Depth>(entity).unwrap() = depth;
            self.model.row(entity).values.insert(Kind::Depth, depth.read());
        }
    }

    /// Changes the data of edges, which runs no hook.
    pub fn edit_edges(&mut self) {
        self.trace.note(format_args!("edit edges"));
        for needs in self.world.query::<Edit<Needs>, ()>() {
            needs.into_iter().for_each(|need| *need.1 += 1);
        }
        assert_eq!(hooks::ledger(), self.model.ledger());
        let rows = self.model.rows.values_mut().filter(|row| row.is_visible());
        let edges = rows.filter_map(|row| row.values.get_mut(&Kind::Needs)).flatten();
        edges.for_each(|edge| edge.1 += 1);
        hooks::set_ledger(self.model.ledger());
    }
}
