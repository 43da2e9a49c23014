//! The first step of a load: all that can be refused. It touches no world.

use super::body::{Body, Layout, Section, shown};
use super::column::Values;
use super::depth::too_deep;
use super::envelope::damaged;
use super::ids::{Ids, Numbering};
use super::migration::check_version;
use super::packed::Unfit;
use super::registry::{Registry, SavedType};
use super::states::LoadedStates;
use crate::component::ComponentType;
use crate::error::{Error, ErrorKind, Faults};
use crate::state::SaveReader;
use crate::world::World;

/// The most names that one error lists.
const MAX_FAULTS: usize = 100;

/// What to do with a name that no type has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Unknown {
    #[default]
    Refuse,
    Skip,
}

pub(super) struct DecodedSection<'a> {
    pub(super) saved: &'static SavedType,
    pub(super) section: Section<'a>,
    pub(super) values: Box<dyn Values>,
}

/// A save whose values are of the program's types.
pub(super) struct Decoded<'a> {
    pub(super) ids: Ids,
    pub(super) layout: Layout,
    /// `None` for one that is skipped.
    pub(super) sections: Vec<Option<DecodedSection<'a>>>,
    pub(super) states: LoadedStates,
    pub(super) skipped: Vec<String>,
    unknown: Unknown,
}

impl<'a> Decoded<'a> {
    /// `ids` are those that the entities will have.
    pub(super) fn new(
        world: &World,
        body: Body<'a>,
        unknown: Unknown,
        ids: Numbering,
    ) -> Result<Self, Error> {
        let (Body { layout, sections, resources, .. }, registry) = (body, Registry::get()?);
        let (mut known, mut skipped, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
        for section in sections {
            let saved = registry.named(section.name);
            match saved {
                // No entity has it, and so it only tells the order of archetypes.
                _ if section.len == 0 => {}
                Some(saved) => refusals.extend(check_fit(&section, saved).err()),
                None if unknown == Unknown::Skip => skipped.push(section.name.to_owned()),
                None => refusals.push(no_such_type(section.name, "component")),
            }
            known.push(saved.map(|saved| (saved, section)));
            if refusals.len() == MAX_FAULTS {
                break;
            }
        }
        let mut faults = Faults::default();
        refusals.into_iter().for_each(|refusal| faults.push(refusal));
        faults.take()?;

        let (ids, reader) = (Ids::new(|| ids), SaveReader::new(resources));
        let read = |(ty, known): (usize, Option<_>)| {
            known.map(|(saved, section)| read_values(saved, section, (&layout, ty))).transpose()
        };
        let sections =
            ids.apply(|| known.into_iter().enumerate().map(read).collect::<Result<_, _>>())?;
        let states = ids.apply(|| LoadedStates::new(world, &reader))?;
        let mut decoded = Self { ids, layout, sections, states, skipped, unknown };
        decoded
            .pass_over(reader.unread().map(str::to_owned).collect(), "resource")
            .map(|()| decoded)
    }

    /// For names of the save that no `noun` of the program has.
    pub(super) fn pass_over(&mut self, names: Vec<String>, noun: &str) -> Result<(), Error> {
        let mut faults = Faults::default();
        names
            .iter()
            .take(MAX_FAULTS)
            .filter(|_| self.unknown == Unknown::Refuse)
            .for_each(|name| faults.push(no_such_type(name, noun)));
        self.skipped.extend(names);
        self.skipped.sort();
        faults.take()
    }

    pub(super) fn type_of(&self, ty: usize) -> Option<&'static ComponentType> {
        Some(self.sections.get(ty)?.as_ref()?.saved.ty)
    }
}

fn no_such_type(name: &str, noun: &str) -> Error {
    let message = format!(
        "the save holds {}, and no {noun} of this program has that name\n\
         help: link the crate that declares it with its feature for saves, or use `Loader::skip_unknown`",
        shown(name)
    );
    Error::new(ErrorKind::UnknownComponent, message)
}

fn check_fit(section: &Section<'_>, saved: &SavedType) -> Result<(), Error> {
    let refusal = |(kind, cause)| {
        Error::new(kind, format!("cannot load {:?} as `{}`: {cause}", saved.name, saved.ty))
    };
    check_version(section.version, saved.version, saved.migrates).map_err(refusal)?;
    let cause = if section.kind != saved.kind() {
        format!(
            "it was saved as a {} component, and is now a {} one\n\
             help: keep a type of the old kind under this name, and convert after loading",
            section.kind,
            saved.kind()
        )
    } else if !section.disabled.is_empty() && !saved.ty.options.enableable {
        "some entities have it disabled, and the type is not `enableable`".to_owned()
    } else {
        return Ok(());
    };
    Err(refusal((ErrorKind::ChangedComponent, cause)))
}

fn read_values<'a>(
    saved: &'static SavedType,
    section: Section<'a>,
    (layout, ty): (&Layout, usize),
) -> Result<DecodedSection<'a>, Error> {
    let (index, cause) = match (saved.codec.read)(&section) {
        Ok(values) => return Ok(DecodedSection { saved, section, values }),
        Err((_, cause)) if cause == Unfit.to_string() => {
            return Err(Section::within(section.name)(damaged(cause)));
        }
        Err(bad) => bad,
    };
    let (Section { name, version, .. }, owner) = (&section, layout.owner(ty, section.kind, index));
    let mut message = format!(
        "cannot load {name:?} version {version} of entity {owner} as `{}`: {cause}",
        saved.ty
    );
    if cause == too_deep() {
        return Err(Error::new(ErrorKind::SaveLimit, message));
    }
    if *version == saved.version && cause.contains("\nhelp: ") {
        message += "\nhelp: otherwise raise `version` and add `migrate`";
    } else if *version == saved.version {
        message += "\nhelp: give a new field `#[serde(default)]`; for another change, raise `version` and add `migrate`";
    }
    Err(Error::new(ErrorKind::ChangedComponent, message))
}
