//! The deserializer that has no input, and notes what a type asks of it.
//!
//! One *pass* calls a type's `Deserialize` once. It follows a *route* to one place in the type, and stops as soon as
//! it has done there what it came for. Where the way leads past other values, as in a tuple, it makes up the smallest.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::fmt::{self, Display};

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use crate::ids::IdVisitor;

type Names = &'static [&'static str];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// A field or a variant.
    Name(&'static str),
    /// Of a tuple. What an option, a newtype or a list holds is 0, and so is a map's key. Its value is 1.
    Item(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// To see what is asked for.
    Look,
    /// To make a value.
    Build,
    /// To give a struct this field twice, at which it says the field's real name.
    Repeat(&'static str),
}

/// What a type asks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Request {
    /// By the name of its Rust type.
    Scalar(&'static str),
    Id,
    Bytes,
    Unit,
    Option,
    Newtype,
    List,
    Tuple(usize),
    Map,
    Struct(Names),
    Enum(Names),
    Any,
}

/// Tells forms apart. The visitor's type does that even where serde's names are equal.
pub(super) type Key = (TypeId, Request);

#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub(super) key: Key,
    /// The type that is declared at the place, if that is known.
    pub(super) declared: &'static str,
    /// The type that the visitor makes: the same, or what a `Box` or a conversion is made from.
    pub(super) visited: &'static str,
}

pub(super) enum Outcome {
    Seen(Seen),
    Built,
    /// The type at the place has turned down what it asked for.
    Refused,
    /// No value could be made of some other type, on the way or inside.
    Blocked,
    Named(&'static str),
    /// The memory has changed, so another pass will get further.
    Retry,
}

/// What passes have learnt about making values.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) required: HashMap<Key, Vec<&'static str>>,
    /// The variant to try.
    choices: HashMap<Key, usize>,
}

pub(super) struct Pass<'a> {
    pub(super) goal: Goal,
    pub(super) memory: &'a mut Memory,
    /// The structs and enums that are being built. To meet one again would never end.
    pub(super) open: Vec<Key>,
    pub(super) outcome: Option<Outcome>,
}

const MISSING: &str = "missing field `";

/// Ends a pass.
#[derive(Debug)]
pub(super) enum Stop {
    Other,
    Missing(String),
    Duplicate(&'static str),
}

impl Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(field) => write!(f, "{MISSING}{field}`"),
            _ => f.write_str("the trace has ended"),
        }
    }
}

impl std::error::Error for Stop {}

impl de::Error for Stop {
    /// A missing field is known by serde's words, since the field's type may wrap that error in one of its own.
    fn custom<T: Display>(cause: T) -> Self {
        let cause = cause.to_string();
        let field = cause.split_once(MISSING).and_then(|(_, rest)| rest.split_once('`'));
        field.map_or(Self::Other, |(field, _)| Self::Missing(field.to_owned()))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::Duplicate(field)
    }
}

/// What is left of the route. `None` is off it.
type Rest<'r> = Option<&'r [Step]>;

impl<'a> Pass<'a> {
    /// Deserializes the value at one place.
    pub(super) fn enter<R>(
        &mut self,
        rest: Rest<'_>,
        declared: &'static str,
        read: impl FnOnce(Probe<'_, 'a>) -> Result<R, Stop>,
    ) -> Result<R, Stop> {
        let result = read(Probe { pass: self, rest, declared });
        self.leave(rest == Some(&[]), result.is_ok()).and(result)
    }

    fn leave(&mut self, is_target: bool, is_built: bool) -> Result<(), Stop> {
        self.outcome = self.outcome.take().or(match (is_target, is_built) {
            (true, true) => Some(Outcome::Built),
            (true, false) => Some(Outcome::Refused),
            (false, true) => None,
            (false, false) => Some(Outcome::Blocked),
        });
        if self.outcome.is_some() { Err(Stop::Other) } else { Ok(()) }
    }

    fn seed<'de, T: DeserializeSeed<'de>>(
        &mut self,
        rest: Rest<'_>,
        seed: T,
    ) -> Result<T::Value, Stop> {
        self.enter(rest, type_name::<T::Value>(), |probe| seed.deserialize(probe))
    }

    fn stop<R>(&mut self, outcome: Outcome) -> Result<R, Stop> {
        self.outcome.get_or_insert(outcome);
        Err(Stop::Other)
    }
}

pub(super) struct Probe<'p, 'a> {
    pass: &'p mut Pass<'a>,
    rest: Rest<'p>,
    declared: &'static str,
}

impl<'p, 'a> Probe<'p, 'a> {
    /// Stops here if this is what the pass came to see.
    fn meet<'de, V: Visitor<'de>>(&mut self, request: Request) -> Result<Key, Stop> {
        self.note((typeid::of::<V>(), request), type_name::<V::Value>())
    }

    fn note(&mut self, key: Key, visited: &'static str) -> Result<Key, Stop> {
        if self.rest == Some(&[]) && self.pass.goal == Goal::Look {
            return self.pass.stop(Outcome::Seen(Seen { key, declared: self.declared, visited }));
        }
        Ok(key)
    }

    fn next_step(&self) -> Option<Step> {
        self.rest?.first().copied()
    }

    fn after(&self, step: Step) -> Rest<'p> {
        self.rest?.strip_prefix(&[step])
    }

    fn open(&mut self, key: Key) -> Result<(), Stop> {
        if self.next_step().is_none() {
            if self.pass.open.contains(&key) {
                return self.pass.stop(Outcome::Blocked);
            }
            self.pass.open.push(key);
        }
        Ok(())
    }

    fn close(&mut self, key: Key) {
        self.pass.open.retain(|open| *open != key);
    }

    fn parts(&mut self, len: usize, names: Vec<&'static str>) -> Parts<'_, 'a> {
        let probe = Probe { pass: self.pass, rest: self.rest, declared: "" };
        Parts { probe, len, names, taken: 0 }
    }

    /// One item if the route leads there, and else none.
    fn fewest_parts(&mut self) -> Parts<'_, 'a> {
        self.parts(self.next_step().is_some().into(), Vec::new())
    }

    fn fields_to_give(&self, key: Key) -> Vec<&'static str> {
        match (self.rest, self.pass.goal) {
            (Some([Step::Name(name), ..]), _) => vec![name],
            (Some([]), Goal::Repeat(name)) => vec![name, name],
            _ => self.pass.memory.required.get(&key).cloned().unwrap_or_default(),
        }
    }

    fn learn_from_struct(&mut self, key: Key, fields: Names, stop: Option<&Stop>) {
        self.close(key);
        let is_repeating = self.rest == Some(&[]) && self.pass.goal != Goal::Build;
        match stop {
            _ if self.pass.outcome.is_some() || self.next_step().is_some() => {}
            Some(Stop::Duplicate(name)) if is_repeating => {
                self.pass.outcome = Some(Outcome::Named(name));
            }
            Some(Stop::Missing(name)) if !is_repeating => {
                let required = self.pass.memory.required.entry(key).or_default();
                if let Some(name) = fields.iter().find(|it| *it == name && !required.contains(it)) {
                    required.push(name);
                    self.pass.outcome = Some(Outcome::Retry);
                }
            }
            _ => {}
        }
    }

    fn variant_to_give(&self, key: Key, variants: Names) -> Option<&'static str> {
        match self.next_step() {
            Some(Step::Name(name)) => Some(name),
            _ => variants.get(*self.pass.memory.choices.get(&key).unwrap_or(&0)).copied(),
        }
    }

    /// After the last variant it starts over, and leaves it to an enum further out to choose another.
    fn learn_from_enum(&mut self, key: Key, variants: Names, is_built: bool) {
        self.close(key);
        let has_failed = !is_built && matches!(self.pass.outcome, None | Some(Outcome::Blocked));
        if has_failed && self.next_step().is_none() {
            let choice = self.pass.memory.choices.entry(key).or_default();
            *choice = (*choice + 1) % variants.len();
            self.pass.outcome = Some(if *choice == 0 { Outcome::Blocked } else { Outcome::Retry });
        }
    }
}

/// Each gives a one, which also suits the types that refuse zero.
macro_rules! scalars {
    ($($method:ident $name:literal $visit:ident($($sample:expr)?),)*) => {$(
        fn $method<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
            let is_id = typeid::of::<V>() == TypeId::of::<IdVisitor>();
            self.meet::<V>(if is_id { Request::Id } else { Request::Scalar($name) })?;
            visitor.$visit($($sample)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_, '_> {
    type Error = Stop;

    scalars! {
        deserialize_bool "bool" visit_bool(false),
        deserialize_u8 "u8" visit_u8(1),
        deserialize_u16 "u16" visit_u16(1),
        deserialize_u32 "u32" visit_u32(1),
        deserialize_u64 "u64" visit_u64(1),
        deserialize_u128 "u128" visit_u128(1),
        deserialize_i8 "i8" visit_i8(1),
        deserialize_i16 "i16" visit_i16(1),
        deserialize_i32 "i32" visit_i32(1),
        deserialize_i64 "i64" visit_i64(1),
        deserialize_i128 "i128" visit_i128(1),
        deserialize_f32 "f32" visit_f32(1.0),
        deserialize_f64 "f64" visit_f64(1.0),
        deserialize_char "char" visit_char('1'),
        deserialize_str "alloc::string::String" visit_str("1"),
        deserialize_string "alloc::string::String" visit_str("1"),
        deserialize_unit "()" visit_unit(),
    }

    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.meet::<V>(Request::Any)?;
        visitor.visit_str("1")
    }

    fn deserialize_bytes<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.meet::<V>(Request::Bytes)?;
        visitor.visit_bytes(&[])
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.meet::<V>(Request::Option)?;
        let inner = super::argument_of("core::option::Option<", type_name::<V::Value>());
        match self.after(Step::Item(0)) {
            None => visitor.visit_none(),
            rest => self.pass.enter(rest, inner.unwrap_or(""), |probe| visitor.visit_some(probe)),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.meet::<V>(Request::Struct(&[]))?;
        visitor.visit_unit()
    }

    /// A derived visitor also takes a sequence, and only that way tells the type of the field.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let key = self.meet::<V>(Request::Newtype)?;
        self.open(key)?;
        let result = match (type_name::<V>().contains("::__Visitor"), self.after(Step::Item(0))) {
            (true, _) => visitor.visit_seq(self.parts(1, Vec::new())),
            (false, rest) => self.pass.enter(rest, "", |it| visitor.visit_newtype_struct(it)),
        };
        self.close(key);
        result
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.meet::<V>(Request::List)?;
        visitor.visit_seq(self.fewest_parts())
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        mut self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let key = self.meet::<V>(Request::Tuple(len))?;
        self.open(key)?;
        let result = visitor.visit_seq(self.parts(len, Vec::new()));
        self.close(key);
        result
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.meet::<V>(Request::Map)?;
        visitor.visit_map(self.fewest_parts())
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let key = self.meet::<V>(Request::Struct(fields))?;
        self.open(key)?;
        let names = self.fields_to_give(key);
        let result = visitor.visit_map(self.parts(names.len(), names));
        self.learn_from_struct(key, fields, result.as_ref().err());
        result
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let key = self.meet::<V>(Request::Enum(variants))?;
        let name = self.variant_to_give(key, variants).ok_or(Stop::Other)?;
        self.open(key)?;
        let rest = self.after(Step::Name(name));
        let result =
            visitor.visit_enum(Choice(name, Probe { pass: self.pass, rest, declared: "" }));
        self.learn_from_enum(key, variants, result.is_ok());
        result
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);
}

/// The items of a list or a tuple, the entries of a map, or with `names` the fields of a struct.
struct Parts<'p, 'a> {
    probe: Probe<'p, 'a>,
    len: usize,
    names: Vec<&'static str>,
    taken: usize,
}

impl<'de> de::SeqAccess<'de> for Parts<'_, '_> {
    type Error = Stop;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Stop> {
        if self.taken == self.len {
            return Ok(None);
        }
        let rest = self.probe.after(Step::Item(self.taken));
        self.taken += 1;
        self.probe.pass.seed(rest, seed).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_, '_> {
    type Error = Stop;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Stop> {
        match self.names.get(self.taken) {
            _ if self.taken >= self.len => Ok(None),
            Some(name) => seed.deserialize(StrDeserializer::new(name)).map(Some),
            None => self.probe.pass.seed(self.probe.after(Step::Item(0)), seed).map(Some),
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Stop> {
        let step = self.names.get(self.taken).map_or(Step::Item(1), |name| Step::Name(name));
        self.taken += 1;
        self.probe.pass.seed(self.probe.after(step), seed)
    }
}

/// A variant. Its fields count as a place of their own.
struct Choice<'p, 'a>(&'static str, Probe<'p, 'a>);

impl<'de> de::EnumAccess<'de> for Choice<'_, '_> {
    type Error = Stop;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Stop> {
        Ok((seed.deserialize(StrDeserializer::<Stop>::new(self.0))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Choice<'_, '_> {
    type Error = Stop;

    fn unit_variant(mut self) -> Result<(), Stop> {
        self.1.note((TypeId::of::<()>(), Request::Unit), "").map(drop)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(mut self, seed: T) -> Result<T::Value, Stop> {
        self.1.note((TypeId::of::<()>(), Request::Newtype), "")?;
        self.1.pass.seed(self.1.after(Step::Item(0)), seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Stop> {
        self.1.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Stop> {
        self.1.deserialize_struct("", fields, visitor)
    }
}
