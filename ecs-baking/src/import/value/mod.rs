//! Reads the value of one property as an authoring type, so that no part of it is lost.

mod dialect;
mod error;
mod lenient;
mod probe;
mod ron;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub(super) use dialect::Dialect;

use crate::diagnostics::error::BakeError;
use error::invalid;
use lenient::Reader;
use probe::Probe;

/// The most fields that Blender may have stripped from one value. Each costs another reading.
const MAX_STRIPPED: usize = 256;

pub(super) fn read<T: DeserializeOwned>(json: &str, dialect: Dialect) -> Result<T, BakeError> {
    let parsed = serde_json::from_str(json);
    let value: Value = parsed.map_err(|error| invalid(format_args!("{error} of the value")))?;
    let text = match (value, dialect) {
        (Value::String(text), Dialect::Typed | Dialect::Ron) => text,
        (value, _) => return read_value(value, dialect, false),
    };
    let as_ron = || read_value(ron::parse(&text).map_err(invalid)?, Dialect::Ron, false);
    let as_text = |may_hold_json| read_value(text.as_str().into(), dialect, may_hold_json);
    if dialect == Dialect::Ron {
        return as_ron();
    }
    let is_name = || Probe::new::<T>(dialect).asks_for_a_node();
    match serde_json::from_str(&text) {
        Err(_) if text.trim_start().starts_with('(') => as_text(false).or_else(|_| as_ron()),
        Err(_) => as_text(false),
        Ok(Value::Object(_)) => as_text(true),
        Ok(Value::Array(_)) => {
            as_text(true).or_else(|error| if is_name() { as_text(false) } else { Err(error) })
        }
        Ok(_) => as_text(!is_name()),
    }
}

fn read_value<T: DeserializeOwned>(
    mut value: Value,
    dialect: Dialect,
    may_hold_json: bool,
) -> Result<T, BakeError> {
    let mut stripped = 0;
    loop {
        let reader = Reader::new(dialect);
        match serde_path_to_error::deserialize(reader.of(&mut value, may_hold_json)) {
            Ok(read) => {
                return Probe::new::<T>(dialect).check(&value, &reader.unchecked()).map(|()| read);
            }
            Err(_) if reader.has_restored_a_field() && stripped < MAX_STRIPPED => stripped += 1,
            Err(error) => return Err(invalid(error)),
        }
    }
}
