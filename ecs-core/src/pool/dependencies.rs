//! For each subject, the last task that writes it and the tasks that have read it since.

use std::any::TypeId;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Shared, TaskId};
use crate::access::{AccessItem, AccessKind};

/// An access whose subject has been looked up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AccessId {
    index: usize,
    write: bool,
}

/// A subject that has no type. Once this is dropped, its place is used again.
pub(crate) struct Private(Arc<usize>);

impl Private {
    pub(crate) fn write_id(&self) -> AccessId {
        AccessId { index: *self.0, write: true }
    }
}

#[derive(Default)]
struct Users {
    /// The `round` in which the rest was recorded. From an earlier one it counts as empty.
    round: u64,
    writer: Option<TaskId>,
    readers: Vec<TaskId>,
}

#[derive(Default)]
pub(crate) struct Dependencies {
    by_key: FxHashMap<(TypeId, AccessKind), usize>,
    users: Vec<Users>,
    /// The index of each `Private` that there has been.
    private: Vec<Arc<usize>>,
    round: u64,
}

impl Dependencies {
    pub(crate) fn access_id(&mut self, access: &AccessItem) -> AccessId {
        let index = *self.by_key.entry(access.key()).or_insert_with(|| {
            self.users.push(Users::default());
            self.users.len() - 1
        });
        AccessId { index, write: access.write }
    }

    pub(crate) fn private(&mut self) -> Private {
        let is_idle = |users: &Users| users.round != self.round || users.writer.is_none();
        let is_free =
            |index: &&Arc<usize>| Arc::strong_count(index) == 1 && is_idle(&self.users[***index]);
        if let Some(index) = self.private.iter().find(is_free) {
            return Private(Arc::clone(index));
        }
        let index = Arc::new(self.users.len());
        self.users.push(Users::default());
        self.private.push(Arc::clone(&index));
        Private(index)
    }

    /// Adds the tasks that must finish before `access_ids` are passed.
    pub(crate) fn blockers(&self, access_ids: &[AccessId], tasks: &mut Vec<TaskId>) {
        for access_id in access_ids {
            let users = &self.users[access_id.index];
            if users.round == self.round {
                tasks.extend(users.writer);
                if access_id.write {
                    tasks.extend(&users.readers);
                }
            }
        }
    }

    /// Forgets the blockers of `access_ids`, which have finished, so that no later wait lists them.
    pub(crate) fn pass(&mut self, access_ids: &[AccessId]) {
        for access_id in access_ids {
            let users = &mut self.users[access_id.index];
            users.writer = None;
            if access_id.write {
                users.readers.clear();
            }
        }
    }

    /// Records `task`, which waits for the blockers of `access_ids`.
    pub(crate) fn record(&mut self, access_ids: &[AccessId], task: TaskId, pool: &Shared) {
        for access_id in access_ids {
            let users = &mut self.users[access_id.index];
            if access_id.write || users.round != self.round {
                (users.round, users.writer) = (self.round, None);
                users.readers.clear();
            }
            if access_id.write {
                users.writer = Some(task);
            } else {
                if users.readers.len() >= 1024 && users.readers.len() == users.readers.capacity() {
                    pool.prune(&mut users.readers);
                }
                users.readers.push(task);
            }
        }
    }

    /// To be called when every task has finished.
    pub(crate) fn clear(&mut self) {
        self.round += 1;
    }
}
