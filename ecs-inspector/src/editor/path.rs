//! The way from a whole value to one of its parts.

use std::fmt;

use ecs_reflect::Value;

/// It prints as an `Edit` takes it.
#[derive(Clone, Default)]
pub(crate) struct Path(pub(super) Vec<Step>);

#[derive(Clone)]
pub(super) enum Step {
    /// A field, a variant, or the key of a map.
    Key(String),
    Index(usize),
}

impl Path {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn find<'v>(&self, whole: &'v Value) -> Option<&'v Value> {
        self.0.iter().try_fold(whole, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| match step {
            Step::Key(key) if key.is_empty() || key.contains(['.', '[']) => {
                write!(f, "[\"{key}\"]")
            }
            Step::Key(key) => write!(f, ".{key}"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
