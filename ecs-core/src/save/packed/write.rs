//! Packs a value, and adds to the shape what is new in it.

use std::collections::HashSet;

use rmp::Marker;
use rmp_serde::MSGPACK_EXT_STRUCT_NAME;
use serde::ser::{self, Impossible, Serialize, Serializer};

use super::super::canonical::same_generic;
use super::{MAX_DEPTH, Parts, Shape, Unfit};

type Name = &'static str;

#[inline(always)]
pub(in super::super) fn pack<T: Serialize>(
    value: &T,
    shape: &mut Shape,
    out: &mut Vec<u8>,
) -> Result<(), Unfit> {
    value.serialize(Packer { shape, out, levels: MAX_DEPTH })
}

struct Packer<'a> {
    shape: &'a mut Shape,
    out: &'a mut Vec<u8>,
    /// How much deeper the value may go.
    levels: u8,
}

/// Gives what is in the shape, which becomes `$new` if it is the first.
macro_rules! expect {
    ($shape:expr, $variant:ident, $new:expr) => {{
        let shape: &mut Shape = $shape;
        if matches!(shape, Shape::Never) {
            begin(shape, || Shape::$variant($new));
        }
        let Shape::$variant(inner) = shape else { return Err(Unfit) };
        inner
    }};
}

#[cold]
fn begin(shape: &mut Shape, new: impl FnOnce() -> Shape) {
    *shape = new();
}

#[inline(always)]
fn write_int(out: &mut Vec<u8>, number: u64) {
    match number {
        0..128 => out.push(number as u8),
        128..256 => out.extend_from_slice(&[Marker::U8.to_u8(), number as u8]),
        256..65_536 => {
            out.extend_from_slice(&[Marker::U16.to_u8(), (number >> 8) as u8, number as u8])
        }
        _ => _ = rmp::encode::write_uint(out, number),
    }
}

impl<'a> Packer<'a> {
    /// `leaf` has no parts.
    #[inline(always)]
    fn leaf(self, leaf: fn() -> Shape) -> Result<&'a mut Vec<u8>, Unfit> {
        if std::mem::discriminant(self.shape)
            != std::mem::discriminant(&*std::mem::ManuallyDrop::new(leaf()))
        {
            matches!(self.shape, Shape::Never).then(|| begin(self.shape, leaf)).ok_or(Unfit)?;
        }
        Ok(self.out)
    }

    #[inline(always)]
    fn bytes(self, leaf: fn() -> Shape, bytes: &[u8]) -> Result<(), Unfit> {
        let out = self.leaf(leaf)?;
        write_int(out, bytes.len() as u64);
        out.extend_from_slice(bytes);
        Ok(())
    }

    /// Writes which variant it is, and goes on with its data.
    #[inline]
    fn variant(self, name: Name) -> Result<Self, Unfit> {
        let variants = &mut expect!(self.shape, Enum, Parts::default()).list;
        let place = variants.iter().position(|(other, _)| other == name).unwrap_or_else(|| {
            variants.push((name.to_owned(), Shape::Never));
            variants.len() - 1
        });
        self.out.push(place.try_into().map_err(|_| Unfit)?);
        Packer::within(&mut variants[place].1, self.out, self.levels)
    }

    #[inline(always)]
    fn within(shape: &'a mut Shape, out: &'a mut Vec<u8>, levels: u8) -> Result<Self, Unfit> {
        Ok(Self { shape, out, levels: levels.checked_sub(1).ok_or(Unfit)? })
    }
}

macro_rules! integers {
    ($($unsigned:ident($u:ty) $signed:ident($i:ty))*) => {$(
        #[inline(always)]
        fn $unsigned(self, number: $u) -> Result<(), Unfit> {
            self.leaf(|| Shape::Int).map(|out| write_int(out, number.into()))
        }

        #[inline(always)]
        fn $signed(self, number: $i) -> Result<(), Unfit> {
            self.leaf(|| Shape::Int).map(|out| match u64::try_from(number) {
                Ok(number) => write_int(out, number),
                Err(_) => _ = rmp::encode::write_sint(out, number.into()),
            })
        }
    )*};
}

impl<'a> Serializer for Packer<'a> {
    type Ok = ();
    type Error = Unfit;
    type SerializeSeq = List<'a>;
    type SerializeTuple = Fields<'a, Shape>;
    type SerializeTupleStruct = Fields<'a, Shape>;
    type SerializeTupleVariant = Fields<'a, Shape>;
    type SerializeMap = Impossible<(), Unfit>;
    type SerializeStruct = Fields<'a, (String, Shape)>;
    type SerializeStructVariant = Fields<'a, (String, Shape)>;

    integers! {
        serialize_u8(u8) serialize_i8(i8) serialize_u16(u16) serialize_i16(i16)
        serialize_u32(u32) serialize_i32(i32) serialize_u64(u64) serialize_i64(i64)
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    #[inline(always)]
    fn serialize_bool(self, flag: bool) -> Result<(), Unfit> {
        self.leaf(|| Shape::Bool).map(|out| out.push(flag.into()))
    }

    #[inline(always)]
    fn serialize_f32(self, number: f32) -> Result<(), Unfit> {
        self.leaf(|| Shape::F32).map(|out| out.extend_from_slice(&number.to_le_bytes()))
    }

    #[inline(always)]
    fn serialize_f64(self, number: f64) -> Result<(), Unfit> {
        self.leaf(|| Shape::F64).map(|out| out.extend_from_slice(&number.to_le_bytes()))
    }

    fn serialize_char(self, letter: char) -> Result<(), Unfit> {
        self.serialize_str(letter.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Result<(), Unfit> {
        self.bytes(|| Shape::Text, text.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), Unfit> {
        self.bytes(|| Shape::Bytes, bytes)
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Unfit> {
        expect!(self.shape, Option, Box::default());
        self.out.push(0);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Unfit> {
        self.out.push(1);
        value.serialize(Packer::within(
            expect!(self.shape, Option, Box::default()),
            self.out,
            self.levels,
        )?)
    }

    fn serialize_unit(self) -> Result<(), Unfit> {
        self.leaf(|| Shape::Unit).map(|out| out.push(0))
    }

    #[inline]
    fn serialize_unit_struct(self, _: Name) -> Result<(), Unfit> {
        self.leaf(|| Shape::UnitStruct).map(|out| out.push(0))
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Result<(), Unfit> {
        self.variant(variant)?.leaf(|| Shape::Bare).map(drop)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<(), Unfit> {
        let inner = match name {
            MSGPACK_EXT_STRUCT_NAME => expect!(self.shape, Extension, Box::default()),
            _ => expect!(self.shape, Newtype, Box::default()),
        };
        value.serialize(Packer::within(inner, self.out, self.levels)?)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result<(), Unfit> {
        self.variant(variant)?.serialize_newtype_struct("", value)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<List<'a>, Unfit> {
        let left = len.ok_or(Unfit)?;
        write_int(self.out, left as u64);
        Ok(List {
            items: Packer::within(
                expect!(self.shape, List, Box::default()),
                self.out,
                self.levels,
            )?,
            left,
        })
    }

    /// A hash set has to be sorted.
    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Unfit> {
        let mut items =
            Some(items).filter(|_| !same_generic::<I, &HashSet<()>>()).ok_or(Unfit)?.into_iter();
        let mut list = self.serialize_seq(items.size_hint().1)?;
        items.try_for_each(|item| ser::SerializeSeq::serialize_element(&mut list, &item))?;
        ser::SerializeSeq::end(list)
    }

    #[inline(always)]
    fn serialize_tuple(self, len: usize) -> Result<Self::SerializeTuple, Unfit> {
        Fields::new(expect!(self.shape, Tuple, vec![Shape::Never; len]), self.out, self.levels)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: Name, len: usize) -> Result<Self::SerializeTuple, Unfit> {
        self.serialize_tuple(len)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        len: usize,
    ) -> Result<Self::SerializeTuple, Unfit> {
        self.variant(variant)?.serialize_tuple(len)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Unfit> {
        Err(Unfit)
    }

    #[inline(always)]
    fn serialize_struct(self, _: Name, len: usize) -> Result<Self::SerializeStruct, Unfit> {
        let fields = expect!(
            self.shape,
            Struct,
            Parts { list: vec![Default::default(); len], ..Parts::default() }
        );
        Fields::new(&mut fields.list, self.out, self.levels)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        len: usize,
    ) -> Result<Self::SerializeStruct, Unfit> {
        self.variant(variant)?.serialize_struct("", len)
    }
}

struct List<'a> {
    items: Packer<'a>,
    left: usize,
}

impl ser::SerializeSeq for List<'_> {
    type Ok = ();
    type Error = Unfit;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Unfit> {
        self.left = self.left.checked_sub(1).ok_or(Unfit)?;
        let Packer { shape, out, levels } = &mut self.items;
        value.serialize(Packer { shape, out, levels: *levels })
    }

    #[inline]
    fn end(self) -> Result<(), Unfit> {
        if self.left == 0 { Ok(()) } else { Err(Unfit) }
    }
}

/// The fields that are still to come.
struct Fields<'a, F> {
    rest: std::slice::IterMut<'a, F>,
    out: &'a mut Vec<u8>,
    levels: u8,
}

impl<'a, F> Fields<'a, F> {
    #[inline(always)]
    fn new(fields: &'a mut [F], out: &'a mut Vec<u8>, levels: u8) -> Result<Self, Unfit> {
        if fields.is_empty() {
            out.push(0);
        }
        Ok(Self { rest: fields.iter_mut(), out, levels: levels.checked_sub(1).ok_or(Unfit)? })
    }
}

macro_rules! fields {
    ($($state:ident::$method:ident($($name:ident)?) for $field:ty;)*) => {$(
        impl ser::$state for Fields<'_, $field> {
            type Ok = ();
            type Error = Unfit;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Result<(), Unfit> {
                let shape = self.rest.next().ok_or(Unfit)?;
                $(let shape = named(shape, $name)?;)?
                value.serialize(Packer { shape, out: self.out, levels: self.levels })
            }

            #[inline(always)]
            fn end(self) -> Result<(), Unfit> {
                if self.rest.len() == 0 { Ok(()) } else { Err(Unfit) }
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element() for Shape;
    SerializeTupleStruct::serialize_field() for Shape;
    SerializeTupleVariant::serialize_field() for Shape;
    SerializeStruct::serialize_field(name) for (String, Shape);
    SerializeStructVariant::serialize_field(name) for (String, Shape);
}

#[inline(always)]
fn named((known, shape): &mut (String, Shape), name: Name) -> Result<&mut Shape, Unfit> {
    if known != name {
        std::hint::cold_path();
        matches!(shape, Shape::Never).then(|| *known = name.to_owned()).ok_or(Unfit)?;
    }
    Ok(shape)
}
