//! Unpacks a value whose type asks for exactly what the shape has.

use rmp_serde::MSGPACK_EXT_STRUCT_NAME;
use serde::de::value::StrDeserializer;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, SeqAccess, VariantAccess, Visitor,
};

use super::{Input, Parts, Shape, Unfit};

type Name = &'static str;
type Names = &'static [&'static str];

/// The shape must be fit, which bounds the recursion.
#[inline(always)]
pub(in super::super) fn unpack<'de, T: Deserialize<'de>>(
    shape: &Shape,
    input: &mut Input<'de>,
) -> Result<T, Unfit> {
    T::deserialize(Unpacker { shape, input })
}

struct Unpacker<'a, 'de> {
    shape: &'a Shape,
    input: &'a mut Input<'de>,
}

impl<'a, 'de> Unpacker<'a, 'de> {
    #[inline(always)]
    fn visit_each<V: Visitor<'de>>(
        self,
        shapes: impl ExactSizeIterator<Item = &'a Shape>,
        visitor: V,
    ) -> Result<V::Value, Unfit> {
        let mut items = Items { shapes, input: self.input };
        let value = visitor.visit_seq(&mut items)?;
        if items.shapes.len() == 0 { Ok(value) } else { Err(Unfit) }
    }
}

impl Parts {
    #[inline(always)]
    fn are(&self, names: Names) -> bool {
        let list = (names.as_ptr().addr(), names.len());
        self.checked.get() == list || {
            let are = self.list.iter().map(|(name, _)| name).eq(names);
            self.checked.set(if are { list } else { (0, 0) });
            are
        }
    }
}

/// Each method takes one shape, and with that gives its visitor what follows the arrow.
macro_rules! methods {
    ($this:ident $visitor:ident: $($($method:ident)|+ ($($arguments:tt)*) $shape:pat $(if $test:expr)? => $visit:expr;)*) => {
        $(methods!(@each $this $visitor $($method)+, ($($arguments)*) [$shape $(if $test)? => $visit]);)*
    };
    (@each $this:ident $visitor:ident $($method:ident)+, $arguments:tt $arm:tt) => {
        $(methods!(@one $this $visitor $method $arguments $arm);)+
    };
    (@one $this:ident $visitor:ident $method:ident ($($argument:tt)*) [$($arm:tt)*]) => {
        #[inline(always)]
        fn $method<V: Visitor<'de>>($this, $($argument)* $visitor: V) -> Result<V::Value, Unfit> {
            match $this.shape {
                $($arm)*,
                _ => Err(Unfit),
            }
        }
    };
}

impl<'de> Deserializer<'de> for Unpacker<'_, 'de> {
    type Error = Unfit;

    methods! {
        self visitor:
        deserialize_bool() Shape::Bool => visitor.visit_bool(self.input.flag()?);
        deserialize_u8() Shape::Int => visitor.visit_u8(self.input.int()?);
        deserialize_u16() Shape::Int => visitor.visit_u16(self.input.int()?);
        deserialize_u32() Shape::Int => visitor.visit_u32(self.input.int()?);
        deserialize_u64() Shape::Int => visitor.visit_u64(self.input.int()?);
        deserialize_i8() Shape::Int => visitor.visit_i8(self.input.int()?);
        deserialize_i16() Shape::Int => visitor.visit_i16(self.input.int()?);
        deserialize_i32() Shape::Int => visitor.visit_i32(self.input.int()?);
        deserialize_i64() Shape::Int => visitor.visit_i64(self.input.int()?);
        deserialize_f32() Shape::F32 => visitor.visit_f32(f32::from_le_bytes(self.input.array()?));
        deserialize_f64() Shape::F64 => visitor.visit_f64(f64::from_le_bytes(self.input.array()?));
        deserialize_char | deserialize_str | deserialize_string() Shape::Text => visitor.visit_borrowed_str(self.input.text()?);
        deserialize_bytes | deserialize_byte_buf() Shape::Bytes => visitor.visit_borrowed_bytes(self.input.bytes()?);
        deserialize_unit() Shape::Unit => self.input.byte().and_then(|_| visitor.visit_unit());
        deserialize_unit_struct(_: Name,) Shape::UnitStruct => self.input.byte().and_then(|_| visitor.visit_unit());
        deserialize_option() Shape::Option(shape) => match self.input.flag()? {
            true => visitor.visit_some(Self { shape, ..self }),
            false => visitor.visit_none(),
        };
        deserialize_newtype_struct(name: Name,) Shape::Newtype(shape) | Shape::Extension(shape)
            if matches!(self.shape, Shape::Extension(_)) == (name == MSGPACK_EXT_STRUCT_NAME)
            => visitor.visit_newtype_struct(Self { shape, ..self });
        deserialize_seq() Shape::List(shape) => {
            let len = self.input.len()?;
            self.visit_each(std::iter::repeat_n(&**shape, len), visitor)
        };
        deserialize_tuple(len: usize,) Shape::Tuple(shapes) if shapes.len() == len => {
            self.input.begin(len)?;
            self.visit_each(shapes.iter(), visitor)
        };
        deserialize_tuple_struct(_: Name, len: usize,) Shape::Tuple(_) => self.deserialize_tuple(len, visitor);
        deserialize_struct(_: Name, names: Names,) Shape::Struct(fields) if fields.are(names) => {
            self.input.begin(names.len())?;
            self.visit_each(fields.list.iter().map(|(_, shape)| shape), visitor)
        };
        deserialize_enum(_: Name, _: Names,) Shape::Enum(variants) => {
            let (name, shape) = self.input.variant(variants)?;
            visitor.visit_enum(Variant(name, Self { shape, ..self }))
        };
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Unfit> {
        Err(Unfit)
    }

    serde::forward_to_deserialize_any!(map identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Items<'a, 'de, I> {
    shapes: I,
    input: &'a mut Input<'de>,
}

impl<'s, 'de, I: ExactSizeIterator<Item = &'s Shape>> SeqAccess<'de> for &mut Items<'_, 'de, I> {
    type Error = Unfit;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Unfit> {
        match self.shapes.next() {
            Some(shape) => seed.deserialize(Unpacker { shape, input: self.input }).map(Some),
            None => Ok(None),
        }
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, Unfit> {
        self.next_element_seed(std::marker::PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.shapes.len())
    }
}

struct Variant<'a, 'de>(&'a str, Unpacker<'a, 'de>);

impl<'a, 'de> EnumAccess<'de> for Variant<'a, 'de> {
    type Error = Unfit;
    type Variant = Unpacker<'a, 'de>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), Unfit> {
        Ok((seed.deserialize(StrDeserializer::new(self.0))?, self.1))
    }
}

impl<'de> VariantAccess<'de> for Unpacker<'_, 'de> {
    type Error = Unfit;

    #[inline]
    fn unit_variant(self) -> Result<(), Unfit> {
        if matches!(self.shape, Shape::Bare) { Ok(()) } else { Err(Unfit) }
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Unfit> {
        let Shape::Newtype(shape) = self.shape else { return Err(Unfit) };
        seed.deserialize(Self { shape, ..self })
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Unfit> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Unfit> {
        self.deserialize_struct("", names, visitor)
    }
}
