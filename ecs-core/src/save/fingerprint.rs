//! Tells whether two values of one type are alike in all that serde shows of them.
//!
//! Their bytes cannot say that. MessagePack writes `5_u8` as it writes `5_u32`, a tuple that skips a
//! field does not say which, and equal hash maps differ in order. So this serializer hashes the types
//! and names too, and the place of each field in a tuple, and takes sets and maps in any order.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::ops::Range;

use rmp_serde::encode::Error;
use serde::ser::{self, Serialize, Serializer};
use twox_hash::XxHash3_64;

use super::bounded::Lengths;

type Name = &'static str;

/// Takes fingerprints, and keeps what it notices on the way.
#[derive(Default)]
pub(super) struct Fingerprinter {
    /// The named fields that `skip_serializing_if` left out.
    pub(super) skipped: RefCell<Vec<Name>>,
    /// The tuples in which the places of the fields are not known, as behind a pointer.
    pub(super) unplaced: Cell<Lengths>,
}

impl Fingerprinter {
    /// `None` if the value refuses to be serialized. It must not be too deep to be saved.
    pub(super) fn of(&self, value: &impl Serialize) -> Option<u64> {
        let top = At { notes: self, memory: 0..0 };
        top.part(value).ok().map(|print| print.hash)
    }
}

#[derive(Clone, Copy)]
struct Print {
    hash: u64,
}

impl Print {
    #[inline]
    fn of(kind: &str) -> Self {
        Self { hash: 0 }.with(kind.as_bytes())
    }

    #[inline]
    fn with(self, bytes: &[u8]) -> Self {
        Self { hash: XxHash3_64::oneshot_with_seed(self.hash, bytes) }
    }

    #[inline]
    fn then(self, next: Self) -> Self {
        self.with(&next.hash.to_le_bytes())
    }

    /// As `then`, where the order does not count.
    #[inline]
    fn plus(self, other: Self) -> Self {
        Self { hash: self.hash.wrapping_add(other.hash) }
    }
}

/// The serializer for one value.
struct At<'n> {
    notes: &'n Fingerprinter,
    memory: Range<usize>,
}

fn image_of<T: ?Sized>(value: &T) -> Range<usize> {
    let start = std::ptr::from_ref(value).addr();
    start..start + size_of_val(value)
}

impl<'n> At<'n> {
    fn part<T: Serialize + ?Sized>(&self, value: &T) -> Result<Print, Error> {
        value.serialize(Self { memory: image_of(value), ..*self })
    }

    fn begin(self, print: Print, len: usize) -> Result<Compound<'n>, Error> {
        Ok(Compound { at: self, print, len, key: print })
    }
}

macro_rules! numbers {
    ($($method:ident($ty:ty))*) => {$(
        #[inline]
        fn $method(self, number: $ty) -> Result<Print, Error> {
            Ok(Print::of(stringify!($ty)).with(&number.to_le_bytes()))
        }
    )*};
}

impl<'n> Serializer for At<'n> {
    type Ok = Print;
    type Error = Error;
    type SerializeSeq = Compound<'n>;
    type SerializeTuple = Compound<'n>;
    type SerializeTupleStruct = Compound<'n>;
    type SerializeTupleVariant = Compound<'n>;
    type SerializeMap = Compound<'n>;
    type SerializeStruct = Compound<'n>;
    type SerializeStructVariant = Compound<'n>;

    numbers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_f32(f32) serialize_f64(f64)
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_bool(self, flag: bool) -> Result<Print, Error> {
        Ok(Print::of("bool").with(&[flag.into()]))
    }

    fn serialize_char(self, letter: char) -> Result<Print, Error> {
        Ok(Print::of("char").with(&u32::from(letter).to_le_bytes()))
    }

    fn serialize_str(self, text: &str) -> Result<Print, Error> {
        Ok(Print::of("str").with(text.as_bytes()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Print, Error> {
        Ok(Print::of("bytes").with(bytes))
    }

    fn serialize_none(self) -> Result<Print, Error> {
        Ok(Print::of("None"))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Print, Error> {
        Ok(Print::of("Some").then(self.part(value)?))
    }

    fn serialize_unit(self) -> Result<Print, Error> {
        Ok(Print::of("()"))
    }

    fn serialize_unit_struct(self, name: Name) -> Result<Print, Error> {
        Ok(Print::of(name))
    }

    fn serialize_unit_variant(self, name: Name, index: u32, _: Name) -> Result<Print, Error> {
        Ok(Print::of(name).with(&index.to_le_bytes()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<Print, Error> {
        Ok(Print::of(name).then(self.part(value)?))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        _: Name,
        value: &T,
    ) -> Result<Print, Error> {
        Ok(Print::of(name).with(&index.to_le_bytes()).then(self.part(value)?))
    }

    /// Only of a `Vec` or a slice is it known that the order counts.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Print, Error> {
        let name = type_name::<I>();
        let mut items = items.into_iter();
        if name.starts_with("&[") || name.starts_with("&alloc::vec::Vec<") {
            return items.try_fold(Print::of("list"), |all, item| Ok(all.then(self.part(&item)?)));
        }
        let mut set = self.serialize_seq(None)?;
        items.try_for_each(|item| ser::SerializeSeq::serialize_element(&mut set, &item))?;
        Ok(set.print)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'n>, Error> {
        self.begin(Print::of("set"), 0)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'n>, Error> {
        self.begin(Print::of("map"), 0)
    }

    fn serialize_tuple(self, len: usize) -> Result<Compound<'n>, Error> {
        self.begin(Print::of("tuple"), len)
    }

    fn serialize_tuple_struct(self, name: Name, len: usize) -> Result<Compound<'n>, Error> {
        self.begin(Print::of(name), len)
    }

    fn serialize_struct(self, name: Name, len: usize) -> Result<Compound<'n>, Error> {
        self.begin(Print::of(name), len)
    }

    fn serialize_tuple_variant(
        self,
        name: Name,
        index: u32,
        _: Name,
        len: usize,
    ) -> Result<Compound<'n>, Error> {
        self.begin(Print::of(name).with(&index.to_le_bytes()), len)
    }

    fn serialize_struct_variant(
        self,
        name: Name,
        index: u32,
        _: Name,
        len: usize,
    ) -> Result<Compound<'n>, Error> {
        self.begin(Print::of(name).with(&index.to_le_bytes()), len)
    }
}

/// A value whose parts are being shown.
struct Compound<'n> {
    at: At<'n>,
    print: Print,
    /// How many fields a tuple writes.
    len: usize,
    /// That of a map's current entry.
    key: Print,
}

impl Compound<'_> {
    fn unnamed<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let (field, At { notes, memory, .. }) = (image_of(value), &self.at);
        if memory.start <= field.start && field.end <= memory.end {
            self.print = self.print.with(&(field.start - memory.start).to_le_bytes());
        } else {
            notes.unplaced.update(|lengths| lengths.with(self.len));
        }
        self.print = self.print.then(self.at.part(value)?);
        Ok(())
    }

    fn named<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<(), Error> {
        self.print = self.print.plus(Print::of(name).then(self.at.part(value)?));
        Ok(())
    }
}

macro_rules! compounds {
    ($($state:ident { $($method:item)* })*) => {$(
        impl ser::$state for Compound<'_> {
            type Ok = Print;
            type Error = Error;

            $($method)*

            fn end(self) -> Result<Print, Error> {
                Ok(self.print)
            }
        }
    )*};
}

macro_rules! tuples_and_structs {
    ($($tuple:ident::$method:ident),*; $($struct:ident),*) => {
        compounds! {
            $($tuple {
                fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
                    self.unnamed(value)
                }
            })*
            $($struct {
                fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<(), Error> {
                    self.named(name, value)
                }

                fn skip_field(&mut self, name: Name) -> Result<(), Error> {
                    let mut skipped = self.at.notes.skipped.borrow_mut();
                    if !skipped.contains(&name) {
                        skipped.push(name);
                    }
                    Ok(())
                }
            })*
        }
    };
}

tuples_and_structs!(
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field;
    SerializeStruct,
    SerializeStructVariant
);

compounds! {
    SerializeSeq {
        fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
            self.print = self.print.plus(self.at.part(value)?);
            Ok(())
        }
    }
    SerializeMap {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
            self.key = self.at.part(key)?;
            Ok(())
        }

        fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
            self.print = self.print.plus(self.key.then(self.at.part(value)?));
            Ok(())
        }
    }
}
