//! A value as a tree, between its type and JSON.
//!
//! The tree holds what JSON loses: the bits of a NaN, `Some(None)`, and keys that are not texts. A write to a path
//! replaces one branch of it, so all else arrives as it was.

mod path;
mod read;
mod unknown;
mod write;

use std::borrow::Cow;

pub(crate) use path::{follow, replace};
pub(crate) use read::Reader;
pub(crate) use unknown::find_unknown_field;
pub(crate) use write::Writer;

use crate::error::Error;

/// How many arrays and objects a value may have inside each other.
pub const MAX_DEPTH: usize = 128;

/// The same with options and newtypes counted. JSON does not show those, but they take room on the stack.
const MAX_CALLS: usize = 4 * MAX_DEPTH;

/// The error of a value that is past [`MAX_DEPTH`].
pub fn too_deep() -> Error {
    Error::new(format_args!("the value has more than {MAX_DEPTH} levels"))
}

/// A value in serde's model, less the names of types.
#[allow(missing_docs, reason = "the names say it all")]
pub enum Node {
    Null,
    /// A unit struct.
    Tag,
    /// A field that `skip_serializing_if` has left out.
    Absent,
    Some(Box<Node>),
    Bool(bool),
    Unsigned(u128),
    Signed(i128),
    F32(f32),
    F64(f64),
    Text(Cow<'static, str>),
    List(Vec<Node>),
    Vector(Vec<Node>),
    /// A map or a struct.
    Map(Vec<(Node, Node)>),
    /// The name of a variant, and its fields.
    Variant(Box<(Node, Node)>),
}

/// The float that JSON has to write as this text.
pub fn non_finite(text: &str) -> Option<f64> {
    match text {
        "NaN" => Some(f64::NAN),
        "inf" => Some(f64::INFINITY),
        "-inf" => Some(f64::NEG_INFINITY),
        _ => None,
    }
}

impl Node {
    /// The keys and values of a map or a variant.
    pub fn entries(&self) -> &[(Self, Self)] {
        match self {
            Self::Map(entries) => entries,
            Self::Variant(entry) => std::slice::from_ref(entry),
            _ => &[],
        }
    }

    /// How it is written as the key of an object.
    pub fn as_key(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Bool(value) => value.to_string().into(),
            Self::Unsigned(number) => number.to_string().into(),
            Self::Signed(number) => number.to_string().into(),
            Self::F32(float) => float.to_string().into(),
            Self::F64(float) => float.to_string().into(),
            Self::Some(inner) => return inner.as_key(),
            _ => return None,
        })
    }

    /// The step of a path that leads to the value of this key.
    fn as_step(&self) -> String {
        format!(".{}", Error::new(self.as_key().unwrap_or_default()))
    }
}
