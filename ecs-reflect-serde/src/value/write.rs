//! The serializer that makes a tree of a value.

use serde::ser::{self, Serialize};

use super::{MAX_CALLS, MAX_DEPTH, Node, too_deep};
use crate::error::Error;
use crate::names::is_vector;

#[derive(Clone, Copy)]
pub(crate) struct Writer {
    levels: usize,
    calls: usize,
}

impl Writer {
    pub(crate) fn new() -> Self {
        Self { levels: 0, calls: 0 }
    }

    /// For what lies inside, `levels` further down in JSON.
    fn inner(self, levels: usize) -> Result<Self, Error> {
        let inner = Self { levels: self.levels + levels, calls: self.calls + 1 };
        if inner.levels > MAX_DEPTH || inner.calls > MAX_CALLS {
            Err(too_deep())
        } else {
            Ok(inner)
        }
    }

    fn parts(self, variant: Option<&'static str>) -> Result<Parts, Error> {
        let writer = self.inner(1 + usize::from(variant.is_some()))?;
        Ok(Parts { writer, variant, is_vector: false, items: Vec::new(), entries: Vec::new() })
    }
}

fn name(name: &'static str) -> Node {
    Node::Text(name.into())
}

/// An array or an object under way.
pub(crate) struct Parts {
    writer: Writer,
    variant: Option<&'static str>,
    is_vector: bool,
    items: Vec<Node>,
    entries: Vec<(Node, Node)>,
}

impl Parts {
    fn finish(self, is_map: bool) -> Node {
        let node = match (is_map, self.is_vector) {
            (true, _) => Node::Map(self.entries),
            (false, true) => Node::Vector(self.items),
            (false, false) => Node::List(self.items),
        };
        match self.variant {
            Some(variant) => Node::Variant(Box::new((name(variant), node))),
            None => node,
        }
    }
}

macro_rules! scalars {
    ($($method:ident $ty:ty => $variant:ident,)*) => {$(
        fn $method(self, value: $ty) -> Result<Node, Error> {
            Ok(Node::$variant(value.into()))
        }
    )*};
}

impl ser::Serializer for Writer {
    type Ok = Node;
    type Error = Error;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    scalars! {
        serialize_bool bool => Bool,
        serialize_u8 u8 => Unsigned,
        serialize_u16 u16 => Unsigned,
        serialize_u32 u32 => Unsigned,
        serialize_u64 u64 => Unsigned,
        serialize_u128 u128 => Unsigned,
        serialize_i8 i8 => Signed,
        serialize_i16 i16 => Signed,
        serialize_i32 i32 => Signed,
        serialize_i64 i64 => Signed,
        serialize_i128 i128 => Signed,
        serialize_f32 f32 => F32,
        serialize_f64 f64 => F64,
    }

    fn serialize_char(self, value: char) -> Result<Node, Error> {
        Ok(Node::Text(value.to_string().into()))
    }

    fn serialize_str(self, value: &str) -> Result<Node, Error> {
        Ok(Node::Text(value.to_owned().into()))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<Node, Error> {
        self.collect_seq(value)
    }

    fn serialize_none(self) -> Result<Node, Error> {
        Ok(Node::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node, Error> {
        Ok(Node::Some(Box::new(value.serialize(self.inner(0)?)?)))
    }

    fn serialize_unit(self) -> Result<Node, Error> {
        Ok(Node::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Node, Error> {
        Ok(Node::Tag)
    }

    fn serialize_unit_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
    ) -> Result<Node, Error> {
        Ok(name(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Node, Error> {
        value.serialize(self.inner(0)?)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Node, Error> {
        Ok(Node::Variant(Box::new((name(variant), value.serialize(self.inner(1)?)?))))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts, Error> {
        self.parts(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts, Error> {
        self.parts(None)
    }

    fn serialize_tuple_struct(self, name: &'static str, len: usize) -> Result<Parts, Error> {
        Ok(Parts { is_vector: is_vector(name, len), ..self.parts(None)? })
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts, Error> {
        self.parts(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts, Error> {
        self.parts(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Parts, Error> {
        self.parts(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts, Error> {
        self.parts(Some(variant))
    }
}

macro_rules! arrays {
    ($($trait:ident $method:ident,)*) => {$(
        impl ser::$trait for Parts {
            type Ok = Node;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
                self.items.push(value.serialize(self.writer)?);
                Ok(())
            }

            fn end(self) -> Result<Node, Error> {
                Ok(self.finish(false))
            }
        }
    )*};
}

arrays! {
    SerializeSeq serialize_element,
    SerializeTuple serialize_element,
    SerializeTupleStruct serialize_field,
    SerializeTupleVariant serialize_field,
}

macro_rules! structs {
    ($($trait:ident)*) => {$(
        impl ser::$trait for Parts {
            type Ok = Node;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<(), Error> {
                self.entries.push((name(key), value.serialize(self.writer)?));
                Ok(())
            }

            fn skip_field(&mut self, key: &'static str) -> Result<(), Error> {
                self.entries.push((name(key), Node::Absent));
                Ok(())
            }

            fn end(self) -> Result<Node, Error> {
                Ok(self.finish(true))
            }
        }
    )*};
}

structs!(SerializeStruct SerializeStructVariant);

impl ser::SerializeMap for Parts {
    type Ok = Node;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.entries.push((key.serialize(self.writer)?, Node::Absent));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let entry = self.entries.last_mut().ok_or_else(|| Error::new("a value has no key"))?;
        entry.1 = value.serialize(self.writer)?;
        Ok(())
    }

    fn end(self) -> Result<Node, Error> {
        Ok(self.finish(true))
    }
}
