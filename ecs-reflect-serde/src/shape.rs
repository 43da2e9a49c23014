//! What the JSON of a type looks like.

use std::collections::BTreeMap;

/// The shapes of some types and of all that they hold, by path. Each path that a shape names is in it.
pub type Schema = BTreeMap<String, Shape>;

/// The form of one type's values. A `String` in it is the path of another type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Shape {
    /// `true` or `false`.
    Bool,
    /// A whole number. One that needs more than 64 bits is a text.
    Integer { is_signed: bool, bits: u32 },
    /// A number, or one of the texts `"NaN"`, `"inf"` and `"-inf"`.
    Float,
    /// A text.
    Text,
    /// The bits of an id, as a number.
    Entity,
    /// `null`.
    Unit,
    /// `null`, or a value of this type.
    Option(String),
    /// A value of this type, with nothing around it.
    Newtype(String),
    /// An array of any length.
    List(String),
    /// An array of `len` items, such as a matrix.
    Array { item: String, len: usize },
    /// An array of two to four items, which a path calls `x`, `y`, `z` and `w`.
    Vector { item: String, len: usize },
    /// An array with one item of each type.
    Tuple(Vec<String>),
    /// An object with any keys, which are written as texts.
    Map { key: String, value: String },
    /// An object with these fields, in the order of their declaration. A tag has none.
    Struct(Vec<Field>),
    /// One of these variants.
    Enum(Vec<Variant>),
    /// Any JSON: the type does not show its form.
    Opaque,
}

/// A field of a struct or of a variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name in JSON.
    pub name: &'static str,
    /// The path of its type.
    pub ty: String,
    /// Whether a value is known to be refused without it.
    pub is_required: bool,
}

/// A variant of an enum. Without fields its JSON is its name, and otherwise `{name: fields}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// Its name in JSON.
    pub name: &'static str,
    /// A `Newtype`, a `Tuple` or a `Struct`, if it has fields.
    pub fields: Option<Shape>,
}
