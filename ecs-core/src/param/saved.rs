//! What the parameters of a list keep from run to run, as a save keeps it. Each is known by its name.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::list::ParamList;
use super::snapshot::{Kept, ParamImages};
use crate::access::{Access, Parameter};
use crate::error::{Error, ErrorKind, Faults};
use crate::query::{Filters, LastSeen, SavedRuns};
use crate::state::{
    ErasedValue, Image, SaveReader, SaveWriter, StateKind, StateType, StoredValues, ValueCodec,
};

#[derive(Serialize, Deserialize, Default)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedParam {
    pub(crate) values: StoredValues,
    /// For a job, or a query that has been narrowed.
    runs: Option<SavedRuns>,
}

/// By a path of names. A parameter that keeps nothing is missing.
pub(crate) type SavedParams = BTreeMap<String, SavedParam>;

/// An array that a parameter names, and its codec if that parameter knows one.
pub(crate) type ArrayUse = (&'static StateType, Option<&'static ValueCodec>);

/// Gives each parameter of a list a path of its own.
struct Paths<'a> {
    prefix: &'a str,
    names: Vec<&'static str>,
}

impl Paths<'_> {
    fn next(&mut self, param: &Parameter) -> String {
        let namesakes = self.names.iter().filter(|&&name| name == param.name).count();
        self.names.push(param.name);
        format!("{}/{}{}", self.prefix, param.name, "'".repeat(namesakes))
    }
}

/// The error for a value that `what` describes, and that `leave_out_of_saves` knows as `ty`.
#[cold]
pub(crate) fn lacks_serde(what: &dyn std::fmt::Display, ty: &dyn std::fmt::Display) -> Error {
    let message = format!(
        "cannot save {what}: `{ty}` is not `Serialize` and `Deserialize`\nhelp: derive those, and in generic code state them as \
        bounds; or call `leave_out_of_saves::<{ty}>()`\nhelp: if it has them, its parameter is inside a tuple, a `OneOf`, a \
        `Source` or an `Output`; make it the field of a `#[derive(Param)]` struct there"
    );
    Error::new(ErrorKind::NotSaveable, message)
}

/// No job of the list's world may be running during any of these.
impl ParamList {
    /// Lists the arrays that it and its jobs use.
    pub(crate) fn list_arrays(&mut self, arrays: &mut Vec<ArrayUse>) {
        self.each_kept(&[], |kept, param| match (kept, param.access) {
            (Kept::Job(params, _), _) => params.list_arrays(arrays),
            (_, Access::Resource(ty, _)) if ty.kind == StateKind::Array => {
                arrays.push((ty, param.codec))
            }
            _ => {}
        });
    }

    pub(crate) fn save(
        &mut self,
        prefix: &str,
        left_out: &[TypeId],
        saved: &mut SavedParams,
        faults: &mut Faults,
    ) {
        let (owner, mut paths) = (self.layout.owner, Paths { prefix, names: Vec::new() });
        self.each_kept(left_out, |kept, param| {
            let (path, mut entry) = (paths.next(param), SavedParam::default());
            match kept {
                Kept::State(state) => {
                    let values = SaveWriter::gather(|to| {
                        match ((&*state as &dyn Any).downcast_ref::<ErasedValue>(), param.access) {
                            (Some(value), Access::Local(ty)) => match param.codec {
                                Some(codec) => value.save_with(codec, to),
                                None => Err(lacks_serde(
                                    &format_args!("the `Local` named `{}`", param.name),
                                    &ty,
                                )),
                            },
                            _ => state.save_any(to),
                        }
                    });
                    values.map_or_else(
                        |error| faults.push(error.within(&owner)),
                        |values| entry.values = values,
                    );
                }
                Kept::Filters(filters) => entry.runs = filters.save(),
                Kept::Job(params, scheduled) => {
                    entry.runs =
                        Some(scheduled.save()).filter(|runs| *runs != SavedRuns::default());
                    params.save(&path, left_out, saved, faults);
                }
                Kept::Nothing => {}
            }
            if !entry.values.is_empty() || entry.runs.is_some() {
                saved.insert(path, entry);
            }
        });
    }

    /// Appends the images that `restore` takes, and removes from `saved` what it has used. No run lies after `version`.
    pub(crate) fn load(
        &mut self,
        prefix: &str,
        (left_out, version): (&[TypeId], u64),
        saved: &mut SavedParams,
        images: &mut ParamImages,
    ) -> Result<(), Error> {
        let (owner, mut paths, mut result) =
            (self.layout.owner, Paths { prefix, names: Vec::new() }, Ok(()));
        images.0.extend(self.layout.subscribers.iter().map(|_| None));
        self.each_kept(left_out, |kept, param| {
            let path = paths.next(param);
            let SavedParam { values, runs } = saved.remove(&path).unwrap_or_default();
            let seen = runs.map(|runs| LastSeen::load(&runs, version));
            match kept {
                _ if result.is_err() => {}
                Kept::State(state) => {
                    let image = SaveReader::with_stored(&values, |from| {
                        match (param.access, param.codec) {
                            (Access::Local(_), Some(codec)) => {
                                ErasedValue::load_with(codec, from).map(Some)
                            }
                            _ => state.load_any(from),
                        }
                    });
                    let within =
                        |error: Error| error.within(&format_args!("{owner}: `{}`", param.name));
                    result = image.map(|image| images.0.push(image)).map_err(within);
                }
                Kept::Filters(_) => images.0.push(seen.map(|seen| Image::new(Filters::load(seen)))),
                Kept::Job(params, _) => {
                    images.0.push(Some(Image::new(seen.unwrap_or_default())));
                    result = params.load(&path, (left_out, version), saved, images);
                }
                Kept::Nothing => images.0.push(None),
            }
        });
        result
    }
}
