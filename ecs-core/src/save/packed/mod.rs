//! Values without their names: a section says once what [`Shape`] they have, and then holds only the data.
//!
//! This is the fast way, and it takes only values that load as they were. Whatever does not fit is [`Unfit`], and is saved
//! as MessagePack instead. Where a type has changed since, each value is turned into MessagePack, so that one set of rules
//! says what loads.

mod read;
mod transcode;
mod write;

use std::cell::Cell;
use std::fmt;

use serde::{Deserialize, Serialize};

pub(super) use read::unpack;
pub(super) use transcode::transcode;
pub(super) use write::pack;

/// With the next, it bounds how much longer a value becomes as MessagePack.
const MAX_DEPTH: u8 = 16;
const MAX_NAME: usize = 64;

/// All that the values of a section have shown of their type. Each value takes at least a byte.
#[derive(Serialize, Deserialize, Default, Clone, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shape {
    /// No value has had this part.
    #[default]
    Never,
    Unit,
    UnitStruct,
    /// A variant without data.
    Bare,
    Bool,
    Int,
    F32,
    F64,
    Text,
    Bytes,
    Newtype(Box<Self>),
    /// A MessagePack extension, as an id is.
    Extension(Box<Self>),
    Option(Box<Self>),
    List(Box<Self>),
    Tuple(Vec<Self>),
    Struct(Parts),
    Enum(Parts),
}

/// The fields of a struct, or the variants of an enum in the order that they first came.
#[derive(Serialize, Deserialize, Default, Clone)]
#[serde(transparent)]
pub(super) struct Parts {
    list: Vec<(String, Shape)>,
    /// The address and length of the type's own list of fields, once that was found to be the same.
    #[serde(skip)]
    checked: Cell<(usize, usize)>,
}

impl PartialEq for Parts {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Shape {
    /// Whether it is within the limits, and MessagePack can say the same.
    pub(super) fn is_fit(&self) -> bool {
        self.fits(MAX_DEPTH)
    }

    fn fits(&self, levels: u8) -> bool {
        let fits = |inner: &Self| levels > 0 && inner.fits(levels - 1);
        match self {
            Self::Option(inner) => fits(inner) && !inner.may_be_nil(),
            Self::Extension(inner) => {
                matches!(&**inner, Self::Tuple(parts) if parts[..] == [Self::Int, Self::Bytes])
            }
            Self::Newtype(inner) | Self::List(inner) => fits(inner),
            Self::Tuple(parts) => parts.iter().all(fits),
            Self::Struct(parts) | Self::Enum(parts) => {
                parts.list.iter().all(|(name, inner)| name.len() <= MAX_NAME && fits(inner))
            }
            _ => true,
        }
    }

    fn may_be_nil(&self) -> bool {
        match self {
            Self::Newtype(inner) => inner.may_be_nil(),
            shape => matches!(shape, Self::Unit | Self::Option(_)),
        }
    }
}

/// A value, its shape and its bytes do not agree. The slow way finds out why.
#[derive(Debug)]
pub(super) struct Unfit;

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the values do not have their shape")
    }
}

impl std::error::Error for Unfit {}

impl serde::ser::Error for Unfit {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

impl serde::de::Error for Unfit {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

/// The bytes that have not been read.
pub(super) struct Input<'a>(pub(super) &'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Unfit> {
        let (first, rest) = self.0.split_first_chunk().ok_or(Unfit)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline(always)]
    fn byte(&mut self) -> Result<u8, Unfit> {
        self.array().map(|[byte]| byte)
    }

    #[inline(always)]
    fn flag(&mut self) -> Result<bool, Unfit> {
        self.byte()?.try_into().map_err(|_| Unfit)
    }

    #[inline(always)]
    fn int<T: TryFrom<i128> + TryFrom<u8>>(&mut self) -> Result<T, Unfit> {
        match self.0 {
            [0..128, ..] => self.byte()?.try_into().map_err(|_| Unfit),
            _ => rmp::decode::read_int::<i128, _>(&mut self.0)
                .ok()
                .and_then(|it| it.try_into().ok())
                .ok_or(Unfit),
        }
    }

    /// That of a list, which has no more items than there are bytes left.
    #[inline]
    fn len(&mut self) -> Result<usize, Unfit> {
        Some(self.int()?).filter(|&len| len <= self.0.len()).ok_or(Unfit)
    }

    #[inline]
    fn bytes(&mut self) -> Result<&'a [u8], Unfit> {
        let len = self.len()?;
        self.0.split_off(..len).ok_or(Unfit)
    }

    fn text(&mut self) -> Result<&'a str, Unfit> {
        str::from_utf8(self.bytes()?).map_err(|_| Unfit)
    }

    /// Passes the byte that stands for a tuple or struct without fields.
    #[inline(always)]
    fn begin(&mut self, fields: usize) -> Result<(), Unfit> {
        if fields == 0 { self.byte().map(drop) } else { Ok(()) }
    }

    #[inline]
    fn variant<'s>(&mut self, variants: &'s Parts) -> Result<&'s (String, Shape), Unfit> {
        variants.list.get(usize::from(self.byte()?)).ok_or(Unfit)
    }
}
