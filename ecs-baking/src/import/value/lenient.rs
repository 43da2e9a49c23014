//! Reads a value as it comes out of Blender's custom properties.
//!
//! The type that is asked for decides how a value is taken: 0 and 1 serve as a bool, 3.0 as an
//! integer, and text that holds JSON as a whole value or a list or object within it. Unlike in plain
//! serde, a field that the type lacks is an error, and so is a number too large for an `f32`.
//!
//! Text is replaced in place by the JSON that it holds. Where serde reads on in a copy of its own,
//! the parts that it could lose are noted by their addresses, for a probe to check afterwards.

use std::any::type_name;
use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;
use serde::de::value::{BytesDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error as _, IgnoredAny, IntoDeserializer, MapAccess,
    Unexpected, VariantAccess, Visitor,
};
use serde_json::{Map, Value, map};

use super::dialect::Dialect;
use super::error::Error;
use crate::authoring::index::whole;
use crate::diagnostics::quote::quote;

/// The most levels in a value, options and newtypes included. The parser's own limit sees neither
/// those nor the JSON within a text.
const MAX_DEPTH: usize = 256;

/// A text that is read as a value that serde can copy or skip, and that no type accepts.
pub(super) const POISON: &str = "\0poison\0";

/// Tells apart the parts of one value, for as long as it is not changed.
pub(super) fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

/// One reading of a value.
pub(super) struct Reader {
    dialect: Dialect,
    unchecked: RefCell<FxHashSet<usize>>,
    has_restored: Cell<bool>,
}

impl Reader {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self { dialect, unchecked: RefCell::default(), has_restored: Cell::new(false) }
    }

    pub(super) fn of<'a>(&'a self, value: &'a mut Value, may_hold_json: bool) -> Lenient<'a> {
        Lenient { value, may_hold_json, key_of: None, depth: 0, reader: self }
    }

    /// Whether a stripped field was put back, so that another reading may succeed.
    pub(super) fn has_restored_a_field(&self) -> bool {
        self.has_restored.get()
    }

    /// The objects that may have an ignored field, and the numbers that may have overflowed.
    pub(super) fn unchecked(self) -> FxHashSet<usize> {
        self.unchecked.into_inner()
    }
}

pub(super) struct Lenient<'a> {
    value: &'a mut Value,
    /// Whether text stands for any JSON that it holds, and not only for a list or an object.
    may_hold_json: bool,
    /// For a key of what was asked for as a map, the address of that object.
    key_of: Option<usize>,
    depth: usize,
    reader: &'a Reader,
}

impl<'a> Lenient<'a> {
    fn part(value: &'a mut Value, depth: usize, reader: &'a Reader) -> Self {
        Self { value, may_hold_json: false, key_of: None, depth, reader }
    }

    /// The depth of what is inside this value.
    fn inside(&self) -> Result<usize, Error> {
        if self.depth == MAX_DEPTH {
            let cause = format!("it is nested too deeply: the limit is {MAX_DEPTH} levels");
            return Err(Error::custom(cause));
        }
        Ok(self.depth + 1)
    }

    /// What an option or a newtype holds.
    fn unwrapped(self) -> Result<Self, Error> {
        Ok(Self { depth: self.inside()?, ..self })
    }

    /// Without the brackets that RON puts around the content of a newtype.
    fn unbracketed(self) -> Self {
        let is_bracketed = self.value.as_array().is_some_and(|items| items.len() == 1);
        if self.reader.dialect == Dialect::Ron && is_bracketed {
            return Self { value: &mut self.value[0], ..self };
        }
        self
    }

    /// Without the name that RON may put before a struct.
    fn unnamed(self, is_name: impl Fn(&str) -> bool) -> Self {
        let is_named = |object: &Map<_, _>| object.len() == 1 && object.keys().all(|k| is_name(k));
        if self.reader.dialect == Dialect::Ron && self.value.as_object().is_some_and(is_named) {
            let content = self.value.as_object_mut().and_then(|object| object.values_mut().next());
            return Self { value: content.expect("it has one entry"), ..self };
        }
        self
    }

    /// For a type that is written as a list or an object. Empty text is `empty`.
    fn compound(self, empty: Value) -> Result<Self, Error> {
        match &*self.value {
            Value::Null if self.reader.dialect != Dialect::Typed => *self.value = empty,
            Value::String(text) if text.trim().is_empty() => *self.value = empty,
            Value::String(text) => {
                *self.value = serde_json::from_str(text).map_err(|error| {
                    Error::custom(format_args!("the text {:?} is not JSON: {error}", quote(text)))
                })?;
            }
            _ => {}
        }
        Ok(self)
    }

    /// For a type that may be written otherwise than as text.
    fn scalar(self) -> Self {
        let text = self.value.as_str().filter(|_| self.may_hold_json);
        if let Some(Ok(held)) = text.map(serde_json::from_str) {
            *self.value = held;
        }
        Self { may_hold_json: false, ..self }
    }

    fn leave_unchecked(&self, address: usize) {
        self.reader.unchecked.borrow_mut().insert(address);
    }

    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.visit_as(None, visitor)
    }

    fn visit_as<'de, V: Visitor<'de>>(
        self,
        key_of: Option<usize>,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (depth, reader) = (self.inside()?, self.reader);
        match self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(integer), _) => visitor.visit_u64(integer),
                (_, Some(integer)) => visitor.visit_i64(integer),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::String(text) if text == POISON => {
                visitor.visit_newtype_struct(BytesDeserializer::new(&[0xff]))
            }
            Value::String(text) => visitor.visit_str(text),
            Value::Array(items) => SeqDeserializer::new(
                items.iter_mut().map(|item| Lenient::part(item, depth, reader)),
            )
            .deserialize_any(visitor),
            Value::Object(object) => {
                let entries = object.iter_mut();
                visitor.visit_map(Entries { entries, next: None, key_of, depth, reader })
            }
        }
    }
}

fn as_bool(value: &Value) -> Option<bool> {
    value.as_bool().or(value.as_f64().filter(|&n| n == 0.0 || n == 1.0).map(|n| n == 1.0))
}

fn overflows_f32(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| (number as f32).is_infinite())
}

fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// The list for a vector or quaternion that is written with the names of its axes.
fn by_axes(value: &Value, len: usize) -> Option<Value> {
    let object = value.as_object().filter(|object| object.len() == len)?;
    ["x", "y", "z", "w"].get(..len)?.iter().map(|&axis| object.get(axis).cloned()).collect()
}

/// Defines methods of `Deserializer` that share a body.
macro_rules! methods {
    ($($name:ident($($ty:ty),*))* => |$this:ident, $visitor:ident| $body:expr) => {$(
        fn $name<V: Visitor<'de>>($this, $(_: $ty,)* $visitor: V) -> Result<V::Value, Error> {
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'_> {
    type Error = Error;

    methods!(deserialize_any() => |self, visitor| {
        let this = self.scalar();
        // A `Value` loses nothing, and need not be probed.
        if (this.value.is_object() || overflows_f32(this.value))
            && type_name::<V::Value>() != type_name::<Value>()
        {
            this.leave_unchecked(address(this.value));
        }
        this.visit(visitor)
    });

    methods!(deserialize_ignored_any() => |self, visitor| visitor.visit_unit());

    methods!(deserialize_f64() => |self, visitor| self.unbracketed().scalar().visit(visitor));

    methods!(deserialize_char() deserialize_str() deserialize_string()
        => |self, visitor| self.unbracketed().visit(visitor));

    methods!(deserialize_bytes() deserialize_byte_buf() => |self, visitor| self.visit(visitor));

    // A map whose keys are fields is a struct with a flattened part.
    methods!(deserialize_identifier() => |self, visitor| {
        self.key_of.inspect(|&object| self.leave_unchecked(object));
        self.visit(visitor)
    });

    methods!(deserialize_seq() => |self, visitor| self.compound(Value::Array(Vec::new()))?.visit(visitor));

    methods!(deserialize_map() => |self, visitor| {
        let this = self.compound(Map::new().into())?;
        let object = address(this.value);
        this.visit_as(Some(object), visitor)
    });

    methods!(deserialize_option() => |self, visitor| {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self.unwrapped()?) }
    });

    methods!(deserialize_bool() => |self, visitor| {
        let this = self.unbracketed().scalar();
        match as_bool(this.value) {
            Some(flag) => visitor.visit_bool(flag),
            None => this.visit(visitor),
        }
    });

    methods!(deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        => |self, visitor| {
        let this = self.unbracketed().scalar();
        match this.value.as_f64().and_then(whole) {
            Some(integer) => visitor.visit_i64(integer),
            None => this.visit(visitor),
        }
    });

    methods!(deserialize_f32() => |self, visitor| {
        let this = self.unbracketed().scalar();
        if overflows_f32(this.value) {
            return Err(Error::custom(format_args!("{} is too large for an f32", this.value)));
        }
        this.visit(visitor)
    });

    // Blender has no property without a value, so a tag takes whatever can mean "present".
    methods!(deserialize_unit() deserialize_unit_struct(&'static str) => |self, visitor| {
        match &*self.compound(Value::Null)?.value {
            Value::Null => visitor.visit_unit(),
            Value::Object(object) if object.is_empty() => visitor.visit_unit(),
            Value::Array(items) if items.is_empty() => visitor.visit_unit(),
            value if as_bool(value) == Some(true) => visitor.visit_unit(),
            value => Err(Error::custom(format_args!(
                "a tag cannot be {}; set it to 1, or remove it",
                quote(value)
            ))),
        }
    });

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let is_named = self.value.get(name).is_some();
        let content = if is_named { self.unnamed(|key| key == name) } else { self.unbracketed() };
        visitor.visit_newtype_struct(content.unwrapped()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        let this = self.unnamed(is_capitalised).compound(Value::Array(Vec::new()))?;
        if let Some(list) = by_axes(this.value, len) {
            *this.value = list;
        }
        this.visit(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Self { depth, reader, .. } = self;
        if fields.is_empty() {
            self.deserialize_unit(IgnoredAny)?;
            return Lenient::part(&mut Map::new().into(), depth, reader).visit(visitor);
        }
        let this = self.unnamed(|key| is_capitalised(key) && !fields.contains(&key));
        let value = this.compound(Map::new().into())?.value;
        let Value::Object(object) = &*value else {
            let (fields, found) = (fields.join("`, `"), quote(value));
            return Err(Error::custom(format!(
                "expected an object with `{fields}`, found {found}"
            )));
        };
        if let Some(key) = object.keys().find(|key| !fields.contains(&key.as_str())) {
            return Err(Error::unknown_field(key, fields));
        }
        Lenient::part(value, depth, reader).visit(visitor).map_err(|mut error| {
            if let Some(field) = error.missing.take()
                && reader.dialect == Dialect::Stripped
                && fields.contains(&field)
                && value.get(field).is_none()
            {
                value[field] = Value::Null;
                reader.has_restored.set(true);
            }
            error
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (depth, reader) = (self.inside()?, self.reader);
        match self.unbracketed().scalar().value {
            Value::String(text) if text != POISON => {
                StrDeserializer::new(text).deserialize_enum(name, variants, visitor)
            }
            Value::Object(object) => match (object.len(), object.iter_mut().next()) {
                (1, Some((name, content))) => visitor
                    .visit_enum(Variant { name, content: Lenient::part(content, depth, reader) }),
                _ => Err(Error::invalid_value(Unexpected::Map, &"one key, the variant")),
            },
            other => {
                let (variants, found) = (variants.join("`, `"), quote(other));
                Err(Error::custom(format!("expected one of `{variants}`, found {found}")))
            }
        }
    }
}

impl IntoDeserializer<'_, Error> for Lenient<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Entries<'a> {
    entries: map::IterMut<'a>,
    /// The value of the key that was read last.
    next: Option<&'a mut Value>,
    key_of: Option<usize>,
    depth: usize,
    reader: &'a Reader,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.next = Some(value);
        let Self { key_of, depth, reader, .. } = *self;
        // A key is always text, even in a map of numbers.
        let value = &mut key.as_str().into();
        seed.deserialize(Lenient { value, may_hold_json: true, key_of, depth, reader }).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let value = self.next.take().expect("a value is asked for after its key");
        seed.deserialize(Lenient::part(value, self.depth, self.reader))
    }
}

/// serde's own adapter reads a variant's fields as a map, which lets a misspelt one through.
struct Variant<'a> {
    name: &'a str,
    content: Lenient<'a>,
}

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = Lenient<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Lenient<'a>), Error> {
        Ok((seed.deserialize(StrDeserializer::<Error>::new(self.name))?, self.content))
    }
}

impl<'de> VariantAccess<'de> for Lenient<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.deserialize_unit(IgnoredAny).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_struct("", fields, visitor)
    }
}
