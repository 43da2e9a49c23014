//! The reactions in a save: what waits for each `Added`, `Removed`, `Entered` and `Exited`.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::codec;
use super::migration::{OldValue, check_version};
use super::registry::Registry;
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind, Faults};
use crate::storage::feed::{Happening, Inbox, Note};
use crate::storage::unread::{LoadedInbox, Unread};
use crate::world::World;

/// What one reader has yet to read.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedReactions {
    reader: String,
    /// Whether it lists what entities have lost.
    of_losses: bool,
    /// The name and version of the type of its values.
    lost: Option<(String, u32)>,
    /// Each is an entity, the target of its edge, what has happened, and any value with whether that is one edge.
    notes: Vec<(Entity, Entity, Happening, Option<(ByteBuf, bool)>)>,
    /// In a save through a schedule: whether it has had a turn and was reset, who passed at its last, and the version then.
    turn: Option<(bool, bool, Vec<u64>, u64)>,
}

/// Unless it is `of_systems`, it takes only the losses: whatever is loaded counts as gained.
pub(super) fn save(world: &World, of_systems: bool, faults: &mut Faults) -> Vec<SavedReactions> {
    let (mut unread, mut saved) = (world.core.storage().unread_reactions(), Vec::new());
    unread.retain(|it| world.core.keeps_state_of(it.owner));
    for unread in unread {
        match SavedReactions::of(world, &unread, of_systems) {
            Ok(reactions) => {
                saved.extend((of_systems || !reactions.notes.is_empty()).then_some(reactions))
            }
            Err(error) => faults
                .push(error.within(&format_args!("the `{}` of {}", unread.param, unread.owner))),
        }
    }
    saved.sort_by(|a, b| a.reader.cmp(&b.reader));
    saved
}

impl SavedReactions {
    fn of(world: &World, unread: &Unread, of_systems: bool) -> Result<Self, Error> {
        let (registry, of_losses) = (
            Registry::get()?,
            ["Removed<", "Exited<"].iter().any(|it| unread.param.starts_with(it)),
        );
        let lost = unread
            .lost
            .filter(|ty| !ty.options.no_save && !world.left_out.of_saves.contains(&ty.id()));
        let (saved, mut notes) =
            (lost.and_then(|ty| registry.place(ty)).map(|place| registry.types[place]), Vec::new());
        let is_wanted = |note: &Note| {
            !note.entity.is_local() && (of_systems || of_losses && note.what == Happening::Went)
        };
        for (Note { entity, other, what }, value) in
            unread.notes().filter(|(note, _)| is_wanted(note))
        {
            let value = match (value, saved, lost) {
                (None, ..) => None,
                (Some(_), _, None) => continue,
                (Some(_), None, Some(ty)) => return Err(super::rows::unmarked(ty)),
                (Some(value), Some(saved), _) => {
                    let mut bytes = Vec::new();
                    let is_edge = (saved.codec.write_lost)(value, &mut bytes).map_err(|cause| {
                        Error::new(
                            ErrorKind::NotSaveable,
                            format!("cannot save what {entity} has lost: {cause}"),
                        )
                    })?;
                    Some((bytes.into(), is_edge))
                }
            };
            notes.push((entity, other, what, value));
        }
        let Inbox { has_read, was_reset, passed: (passed, version), .. } = &unread.inbox;
        let turn = of_systems.then(|| (*has_read, *was_reset, passed.save(), *version));
        Ok(Self {
            reader: unread.name(),
            of_losses,
            lost: saved.map(|it| (it.name.to_owned(), it.version)),
            notes,
            turn,
        })
    }

    /// `version` is that of the save, if its systems resume.
    pub(super) fn load(self, version: Option<u64>) -> Result<LoadedInbox, Error> {
        let Self { reader, of_losses, lost, notes: saved, turn } = self;
        let (registry, mut notes) = (Registry::get()?, Vec::new());
        let lost = lost.and_then(|(name, version)| Some((registry.named(&name)?, version)));
        let whole = turn.zip(version).map(|((has_read, was_reset, passed, seen), version)| Inbox {
            unread: Vec::new(),
            has_read,
            was_reset,
            passed: (EntitySet::load(passed), seen.clamp(1, version)),
        });
        for (entity, other, what, value) in
            saved.into_iter().filter(|it| whole.is_some() || of_losses && it.2 == Happening::Went)
        {
            let value = value.zip(lost).map(|((bytes, is_edge), (ty, version))| {
                let refusal = |(kind, cause)| {
                    Error::new(
                        kind,
                        format!("cannot load a lost {:?} as `{}`: {cause}", ty.name, ty.ty),
                    )
                };
                check_version(version, ty.version, ty.migrates).map_err(refusal)?;
                let item = codec::take(&mut &bytes[..])?;
                (ty.codec.read_lost)(OldValue { version, item }, is_edge)
                    .map_err(|cause| refusal((ErrorKind::ChangedComponent, cause)))
            });
            // A reader that has not resumed never saw it.
            notes.extend(
                whole.is_none().then_some((Note { entity, other, what: Happening::Came }, None)),
            );
            notes.push((Note { entity, other, what }, value.transpose()?));
        }
        Ok(LoadedInbox { name: reader, notes, whole })
    }

    /// A reader keeps a bit for each index up to these.
    pub(super) fn highest_index(&self) -> u32 {
        self.notes.iter().map(|note| note.0.index()).max().unwrap_or(0)
    }
}
