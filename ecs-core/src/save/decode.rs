//! The first step of a load: all that can be refused. It touches no world.

use std::rc::Rc;

use super::body::{Body, Heading, SavedKind, Section};
use super::column::Values;
use super::depth::too_deep;
use super::envelope;
use super::ids::Numbering;
use super::registry::{Registry, SavedType};
use crate::error::{Error, ErrorKind, Faults};

/// The most sections that one error lists.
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
    pub(super) ids: Rc<Numbering>,
    pub(super) living: Vec<bool>,
    pub(super) sections: Vec<DecodedSection<'a>>,
    pub(super) skipped: Vec<String>,
    pub(super) resources: Vec<Section<'a>>,
}

impl<'a> Decoded<'a> {
    /// `ids` is given the number of entities, and says which ids they will have.
    pub(super) fn new(
        bytes: &'a [u8],
        unknown: Unknown,
        ids: impl FnOnce(usize) -> Result<Rc<Numbering>, Error>,
    ) -> Result<Self, Error> {
        let registry = Registry::get()?;
        let Body { roster, mut sections } = Body::parse(envelope::open(bytes)?)?;
        let resources = sections
            .split_off(sections.partition_point(|it| it.heading.kind != SavedKind::Resource));

        let (mut known, mut skipped, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
        for section in sections {
            match registry.named(section.heading.name) {
                Some(saved) => {
                    refusals.extend(check_fit(&section.heading, saved).err());
                    known.push((saved, section));
                }
                None if unknown == Unknown::Skip => skipped.push(section.heading.name.to_owned()),
                None => refusals.push(no_such_type(&section.heading)),
            }
            if refusals.len() == MAX_FAULTS {
                break;
            }
        }
        let mut faults = Faults::default();
        refusals.into_iter().for_each(|refusal| faults.push(refusal));
        faults.take()?;

        let ids = ids(roster.living.len())?;
        let sections =
            ids.apply(|| known.into_iter().map(read_values).collect::<Result<_, _>>())?;
        Ok(Self { ids, living: roster.living, sections, skipped, resources })
    }
}

fn no_such_type(heading: &Heading<'_>) -> Error {
    let message = format!(
        "the save holds {}, and no component of this program has that name\n\
         help: link the crate that declares it with its feature for saves, or use `Loader::skip_unknown`",
        heading.shown()
    );
    Error::new(ErrorKind::UnknownComponent, message)
}

fn check_fit(heading: &Heading<'_>, saved: &SavedType) -> Result<(), Error> {
    let refuse = |kind, cause: String| {
        Err(Error::new(kind, format!("cannot load {:?} as `{}`: {cause}", saved.name, saved.ty)))
    };
    let versions = || format!("it has version {}, and the type {}", heading.version, saved.version);
    if heading.version > saved.version {
        refuse(ErrorKind::NewerSave, format!("{}\nhelp: load it with a newer program", versions()))
    } else if heading.version < saved.version && !saved.migrates {
        let cause = format!("{}\nhelp: give the type `migrate = some_function`", versions());
        refuse(ErrorKind::ChangedComponent, cause)
    } else if heading.kind != saved.kind() {
        let cause = format!(
            "it was saved as a {} component, and is now a {} one\n\
             help: keep a type of the old kind under this name, and convert after loading",
            heading.kind,
            saved.kind()
        );
        refuse(ErrorKind::ChangedComponent, cause)
    } else if !heading.disabled.is_empty() && !saved.ty.options.enableable {
        let cause = "some entities have it disabled, and the type is not `enableable`";
        refuse(ErrorKind::ChangedComponent, cause.to_owned())
    } else {
        Ok(())
    }
}

fn read_values<'a>(
    (saved, section): (&'static SavedType, Section<'a>),
) -> Result<DecodedSection<'a>, Error> {
    match (saved.codec.read)(&section) {
        Ok(values) => Ok(DecodedSection { saved, section, values }),
        Err((index, cause)) => {
            let Heading { name, version, .. } = section.heading;
            let owner = section.heading.owners().nth(index).expect("each value has owners")[0];
            let mut message = format!(
                "cannot load {name:?} version {version} of entity {owner} as `{}`: {cause}",
                saved.ty
            );
            if cause == too_deep() {
                return Err(Error::new(ErrorKind::SaveLimit, message));
            }
            if version == saved.version && cause.contains("\nhelp: ") {
                message += "\nhelp: otherwise raise `version` and add `migrate`";
            } else if version == saved.version {
                message += "\nhelp: give a new field `#[serde(default)]`; \
                            for another change, raise `version` and add `migrate`";
            }
            Err(Error::new(ErrorKind::ChangedComponent, message))
        }
    }
}
