//! Finds what serde lost of a value, by reading it again with one part poisoned.
//!
//! For `flatten`, and for untagged and internally tagged enums, serde copies the value and reads the
//! copy by its own rules: it skips unknown fields, and turns a large number into an infinite `f32`.
//! All that can be seen of that is the errors that it makes. So a field counts as read if a poison
//! in its place fails the reading, or makes one more variant fail.
//!
//! Reading all of a long list again for each item would take quadratic time, so a probe reads an
//! excerpt: the value, with its lists cut down to the item in question.

use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::dialect::Dialect;
use super::error::{invalid, observe};
use super::lenient::{Lenient, POISON, Reader, address};
use crate::authoring::reference;
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::{brief, quote};
use crate::diagnostics::spelling;

/// How many parts the probes of one value may read: this, and `WORK_PER_PART` for each of its own.
const WORK: usize = 10_000_000;
const WORK_PER_PART: usize = 1_000;

/// No tuple or array is longer, and hardly any struct.
const WIDE: usize = 64;

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Item(usize),
}

pub(super) struct Probe {
    accepts: fn(Lenient) -> bool,
    dialect: Dialect,
    work_left: usize,
}

/// An excerpt that the type accepts.
struct Trial<'a> {
    value: Value,
    size: usize,
    /// The way to the part in question.
    path: &'a [Step<'a>],
    /// The errors that serde discards as it reads the value.
    discarded: Vec<String>,
}

impl Probe {
    pub(super) fn new<T: DeserializeOwned>(dialect: Dialect) -> Self {
        Self { accepts: |value| T::deserialize(value).is_ok(), dialect, work_left: WORK }
    }

    /// Whether the type can be a reference to a node and nothing more.
    pub(super) fn asks_for_a_node(&self) -> bool {
        let (_, errors) = self.read(&mut POISON.into());
        errors.iter().any(|error| error.starts_with(reference::EXPECTED))
    }

    /// Refuses a value of which something is lost at one of the `unchecked` addresses.
    pub(super) fn check(
        mut self,
        value: &Value,
        unchecked: &FxHashSet<usize>,
    ) -> Result<(), BakeError> {
        if unchecked.is_empty() {
            return Ok(());
        }
        self.work_left = size(value).saturating_mul(WORK_PER_PART).saturating_add(WORK);
        walk(value, &mut Vec::new(), &mut |part, path| {
            if unchecked.contains(&address(part)) { self.check_part(value, path) } else { Ok(()) }
        })
    }

    fn check_part(&mut self, root: &Value, path: &[Step]) -> Result<(), BakeError> {
        // An excerpt may fit another variant than the whole does, so it can only clear a part.
        for width in [1, WIDE] {
            if let Some(mut trial) = self.trial(root, path, width)?
                && self.loss(&mut trial)?.is_none()
            {
                return Ok(());
            }
        }
        let Some(mut whole) = self.trial(root, path, usize::MAX)? else { return Ok(()) };
        let cause = match self.loss(&mut whole)? {
            None => return Ok(()),
            Some(Loss::Overflow(number)) => format!("{number} is too large for an f32"),
            Some(Loss::Field(key)) => self.explain(root, path, &key)?,
        };
        Err(if path.is_empty() { invalid(cause) } else { invalid(cause).within(describe(path)) })
    }

    fn loss(&mut self, trial: &mut Trial) -> Result<Option<Loss>, BakeError> {
        let Value::Object(object) = trial.part() else {
            let number = std::mem::replace(trial.part(), POISON.into());
            let (_, errors) = self.spend_on(&mut trial.value, trial.size)?;
            let is_f32 = errors.iter().any(|error| error.ends_with("expected f32"));
            return Ok(is_f32.then_some(Loss::Overflow(number)));
        };
        let keys: Vec<_> = object.keys().cloned().collect();
        // What minds a made-up key is a map, or refuses unknown fields by itself.
        if self.minds(trial, "\0made up\0")? {
            return Ok(None);
        }
        for key in keys {
            if !self.minds(trial, &key)? {
                return Ok(Some(Loss::Field(key)));
            }
        }
        Ok(None)
    }

    /// Serde does not tell the names of the fields, so the near ones are tried.
    fn explain(&mut self, root: &Value, path: &[Step], key: &str) -> Result<String, BakeError> {
        let mut trials = [1, WIDE, usize::MAX].into_iter().map(|it| self.trial(root, path, it));
        let trial = trials.find_map(Result::transpose).transpose()?;
        let mut help = "remove it, or correct its name".to_owned();
        if let Some(mut trial) = trial {
            let is_field = |name: &String| {
                trial.part().get(name).is_none() && self.minds(&mut trial, name).unwrap_or(false)
            };
            if let Some(meant) = spelling::neighbours(key).into_iter().find(is_field) {
                help = format!("did you mean `{meant}`?");
            } else if let Some(error) = trial.discarded.last() {
                help = format!("remove it, or correct what kept it from being read: {error}");
            }
        }
        Ok(format!("unknown field `{}`; {help}", quote(key)))
    }

    /// Whether a poison under this key of the part in question changes the reading.
    fn minds(&mut self, trial: &mut Trial, key: &str) -> Result<bool, BakeError> {
        let Value::Object(object) = trial.part() else { return Ok(true) };
        let original = object.insert(key.into(), POISON.into());
        let (is_accepted, errors) = self.spend_on(&mut trial.value, trial.size)?;
        if let Value::Object(object) = trial.part() {
            match original {
                Some(original) => object.insert(key.into(), original),
                None => object.remove(key),
            };
        }
        Ok(!is_accepted || errors.len() != trial.discarded.len())
    }

    fn trial<'a>(
        &mut self,
        root: &Value,
        path: &'a [Step<'a>],
        width: usize,
    ) -> Result<Option<Trial<'a>>, BakeError> {
        let mut value = excerpt(root, Some(path), width);
        let size = size(&value);
        let (is_accepted, discarded) = self.spend_on(&mut value, size)?;
        Ok(is_accepted.then_some(Trial { value, size, path, discarded }))
    }

    fn spend_on(
        &mut self,
        value: &mut Value,
        size: usize,
    ) -> Result<(bool, Vec<String>), BakeError> {
        self.work_left = self.work_left.checked_sub(size).ok_or_else(|| {
            BakeErrorKind::TooLarge.because(
                "it is too large to check for misspelt fields; split it, or read it without \
                 `flatten` and without untagged or internally tagged enums",
            )
        })?;
        Ok(self.read(value))
    }

    fn read(&self, value: &mut Value) -> (bool, Vec<String>) {
        observe(|| (self.accepts)(Reader::new(self.dialect).of(value, false)))
    }
}

enum Loss {
    Field(String),
    Overflow(Value),
}

impl Trial<'_> {
    fn part(&mut self) -> &mut Value {
        self.path.iter().fold(&mut self.value, |value, &step| match step {
            Step::Key(key) => &mut value[key],
            Step::Item(_) if value.as_array().is_some_and(|items| items.len() == 1) => {
                &mut value[0]
            }
            Step::Item(index) => &mut value[index],
        })
    }
}

/// A copy in which a list of more than `width` items has only the one on `path`, or else its
/// first. A short list of numbers is likely a vector and stays whole, as does a narrow object.
fn excerpt(value: &Value, path: Option<&[Step]>, width: usize) -> Value {
    let (next, rest) = path.and_then(<[_]>::split_first).unzip();
    match value {
        Value::Array(items) => {
            let wanted = if let Some(&Step::Item(index)) = next { Some(index) } else { None };
            let item =
                |index| excerpt(&items[index], rest.filter(|_| wanted == Some(index)), width);
            if items.len() <= width || items.len() <= WIDE && items.iter().all(Value::is_number) {
                (0..items.len()).map(item).collect()
            } else {
                vec![item(wanted.unwrap_or(0))].into()
            }
        }
        Value::Object(object) => {
            let is_whole = object.len() <= WIDE || path.is_some_and(<[_]>::is_empty);
            let wanted = if let Some(&Step::Key(key)) = next { Some(key) } else { None };
            let others = object.iter().take(if is_whole { usize::MAX } else { width });
            let others = others.filter(|(key, _)| wanted != Some(key));
            let others = others.map(|(key, value)| (key.clone(), excerpt(value, None, width)));
            let wanted = wanted.map(|key| (key.to_owned(), excerpt(&object[key], rest, width)));
            Value::Object(others.chain(wanted).collect())
        }
        scalar => scalar.clone(),
    }
}

fn walk<'a>(
    value: &'a Value,
    path: &mut Vec<Step<'a>>,
    visit: &mut dyn FnMut(&Value, &[Step]) -> Result<(), BakeError>,
) -> Result<(), BakeError> {
    visit(value, path)?;
    let items = (0..).map(Step::Item).zip(value.as_array().into_iter().flatten());
    let entries = value.as_object().into_iter().flatten().map(|(key, part)| (Step::Key(key), part));
    for (step, part) in items.chain(entries) {
        path.push(step);
        walk(part, path, visit)?;
        path.pop();
    }
    Ok(())
}

/// The number of parts, where a long text counts as several.
fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 256,
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(object) => {
            object.iter().map(|(key, part)| key.len() / 256 + size(part)).sum()
        }
        _ => 0,
    }
}

/// As `waves[2].enemy`.
fn describe(path: &[Step]) -> String {
    let steps = path.iter().map(|step| match step {
        Step::Key(key) => format!(".{}", quote(key)),
        Step::Item(index) => format!("[{index}]"),
    });
    brief(steps.collect::<String>().trim_start_matches('.'), 120)
}
