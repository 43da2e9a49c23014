//! The events in a save.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::body::{Section, shown};
use super::codec::{self, Items};
use super::envelope::damaged;
use super::migration::OldValue;
use super::saved::Saved;
use super::states::{encode_checked, read_checked};
use crate::error::{Error, ErrorKind, Faults};
use crate::events::saved::{Awaited, Places, Positions, Ranks};
use crate::events::{AllStreams, EventMarks, Segment};
use crate::util::name::Label;
use crate::world::World;

/// A type of event in the program's list.
pub struct SavedEvent {
    label: Label,
    name: &'static str,
    version: u32,
    write: fn(&Segment) -> Result<Vec<u8>, Error>,
    read: fn(u32, Items<'_>) -> Result<Arc<Segment>, Error>,
}

inventory::collect!(SavedEvent);

impl SavedEvent {
    /// The entry of `T`.
    pub const fn of<T: Saved + Send + Sync>() -> Self {
        Self {
            label: Label::of::<T>(),
            name: T::NAME,
            version: T::VERSION,
            write: |segment| {
                let mut bytes = Vec::new();
                codec::begin_array(&mut bytes, segment.len());
                for event in segment.events::<T>() {
                    bytes.extend(encode_checked(event, T::IS_LOSSY)?);
                }
                Ok(bytes)
            },
            read: |version, items| {
                let events =
                    items.split().map(|item| read_checked::<T>(OldValue { version, item }));
                events.collect::<Result<_, _>>().map(Segment::of)
            },
        }
    }
}

/// One stream.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedEvents {
    name: String,
    version: u32,
    /// Each holds an array.
    segments: Vec<ByteBuf>,
    places: Places,
}

/// With `is_strict`, a type without a mark is refused if it has a reader, and not only while events wait.
pub(super) fn save(
    world: &World,
    is_strict: bool,
    faults: &mut Faults,
) -> (Vec<SavedEvents>, Ranks) {
    let ((mut all, ranks), mut saved) = (Awaited::all(&world.core), Vec::new());
    all.retain(|it| {
        !world.left_out.of_saves.contains(&it.label.id)
            && !EventMarks::of(it.label.id).is_some_and(|marks| marks.no_save)
    });
    all.sort_by_key(|it| (it.label.path)());
    for Awaited { label, segments, places, reader } in all {
        match inventory::iter::<SavedEvent>().find(|ty| ty.label.id == label.id) {
            Some(ty)
                if inventory::iter::<SavedEvent>()
                    .filter(|other| other.name == ty.name)
                    .count()
                    > 1 =>
            {
                faults.push(super::states::duplicate_name(ty.name));
            }
            Some(ty) => match segments
                .iter()
                .map(|segment| (ty.write)(segment).map(ByteBuf::from))
                .collect()
            {
                Ok(segments) => saved.push(SavedEvents {
                    name: ty.name.to_owned(),
                    version: ty.version,
                    segments,
                    places,
                }),
                Err(error) => faults.push(error),
            },
            None if segments.is_empty() && !(is_strict && reader.is_some()) => {}
            None => {
                let reader = reader
                    .map_or("a system may read".to_owned(), |reader| format!("{reader} reads"));
                let message = format!(
                    "cannot save the `{label}` events that {reader}: the type has neither `save` nor `no_save`\nhelp: to save them, \
                    give `{label}` `#[derive(Event)]` and `#[event(save = \"stable.name\")]`\nhelp: to leave them out, so that a loaded game misses those that are unread, give it \
                    `#[event(no_save)]`; if another crate declares it, call `leave_out_of_saves::<{label}>()`"
                );
                faults.push(Error::new(ErrorKind::NotSaveable, message));
            }
        }
    }
    saved.sort_by(|a, b| a.name.cmp(&b.name));
    (saved, ranks)
}

/// The streams of a save, with their events decoded.
pub(super) struct LoadedEvents(Vec<(Label, Vec<Arc<Segment>>, Places)>);

impl LoadedEvents {
    /// It appends to `unknown` the names that have events and no type.
    pub(super) fn new(saved: Vec<SavedEvents>, unknown: &mut Vec<String>) -> Result<Self, Error> {
        let mut streams = Vec::new();
        for SavedEvents { name, version, segments, places } in saved {
            let Some(ty) = inventory::iter::<SavedEvent>().find(|ty| ty.name == name) else {
                unknown.extend((!segments.is_empty()).then_some(name));
                continue;
            };
            if !places.fits(segments.len()) {
                return Err(damaged(format_args!(
                    "the readers of {} do not fit its events",
                    shown(&name)
                )));
            }
            let read = |bytes: &ByteBuf| {
                let items = codec::take(&mut &bytes[..]).and_then(|it| {
                    Items::of(it).ok_or_else(|| damaged("the events are not an array"))
                });
                (ty.read)(version, items.map_err(Section::within(&name))?)
            };
            streams.push((ty.label, segments.iter().map(read).collect::<Result<_, _>>()?, places));
        }
        Ok(Self(streams))
    }

    /// Puts them in place of the world's own of their types, and returns those.
    pub(super) fn commit(self, world: &mut World) -> (Positions, Vec<Arc<Segment>>) {
        let positions =
            AllStreams::of(&world.core).make_room(self.0.iter().map(|it| it.1.len()).sum());
        world.core.storage_mut().note_vacancy();
        let former = self.0.into_iter().flat_map(|(label, segments, places)| {
            places.load(label, &segments, &world.core, positions)
        });
        (positions, former.collect())
    }
}
