//! What waits for the readers of reactions, on its way into a save or out of one. A reader is known by its name.

use std::any::Any;
use std::sync::Arc;

use super::feed::{Happening, Inbox, Log, Note, State, Subscription};
use super::{Storage, Subject};
use crate::component::{AnyValue, ComponentType};
use crate::util::origin::Origin;

pub(crate) struct Unread {
    /// The type of the parameter.
    pub(crate) param: String,
    pub(crate) owner: Origin,
    /// If its notes have values.
    pub(crate) lost: Option<&'static ComponentType>,
    pub(crate) inbox: Inbox,
}

impl Unread {
    pub(crate) fn name(&self) -> String {
        name_of(&self.param, self.owner)
    }

    /// Each with its value, if it has one.
    pub(crate) fn notes(&self) -> impl Iterator<Item = (Note, Option<&dyn Any>)> {
        self.inbox.unread.iter().flat_map(|log| {
            let mut indices = 0..;
            log.notes.iter().map(move |&note| {
                let values = log.values.as_ref().filter(|_| note.has_value());
                (note, values.and_then(|values| Some(values.get_any(indices.next()?))))
            })
        })
    }
}

impl Note {
    fn has_value(self) -> bool {
        matches!(self.what, Happening::Went | Happening::Hidden)
    }
}

fn name_of(param: &str, owner: Origin) -> String {
    format!("{} {param}", owner.key())
}

pub(crate) struct LoadedInbox {
    pub(crate) name: String,
    pub(crate) notes: Vec<(Note, Option<Box<AnyValue>>)>,
    /// What takes the place of the reader's own. Without one the notes go in front of those that it has.
    pub(crate) whole: Option<Inbox>,
}

impl LoadedInbox {
    fn deliver(self, mut log: Log, inbox: &mut Inbox) {
        for (note, value) in self.notes {
            let values = log.values.as_mut().filter(|_| note.has_value());
            if values.is_none_or(|values| value.is_some_and(|value| values.push_any(value))) {
                log.notes.push(note);
            }
        }
        self.whole.into_iter().for_each(|whole| *inbox = whole);
        inbox.unread.insert(0, Arc::new(log));
    }
}

impl Storage {
    fn each_reader(&self, mut visit: impl FnMut(&Subject, &Log, &mut Subscription)) {
        self.flush_watches();
        for watch in self.watches.list.lock().iter() {
            let state = &mut *watch.feed.state.lock();
            state.seal();
            let State { open, readers, .. } = state;
            readers.iter_mut().flatten().for_each(|reader| visit(&watch.subject, open, reader));
        }
    }

    pub(crate) fn unread_reactions(&self) -> Vec<Unread> {
        let mut all = Vec::new();
        self.each_reader(|subject, _, Subscription { inbox, name: (param, owner), .. }| {
            let lost = if let Subject::Losses(ty) = subject { Some(*ty) } else { None };
            all.push(Unread { param: param.clone(), owner: *owner, lost, inbox: inbox.clone() });
        });
        all
    }

    /// Gives each to its reader, now or when that has come.
    pub(crate) fn load_reactions(&self, loaded: Vec<LoadedInbox>) {
        *self.watches.loaded.lock() = loaded;
        self.deliver_reactions();
    }

    pub(crate) fn deliver_reactions(&self) {
        let mut loaded = self.watches.loaded.lock();
        if !loaded.is_empty() {
            self.each_reader(|_, open, Subscription { inbox, name: (param, owner), .. }| {
                let name = name_of(param, *owner);
                if let Some(place) = loaded.iter().position(|it| it.name == name) {
                    loaded.remove(place).deliver(open.like(), inbox);
                }
            });
        }
    }
}
