//! Turns a component's value into the bytes that a checksum covers.
//!
//! It goes field by field through typed references, so it meets neither padding nor addresses. The
//! derive writes `Field(&self.x).feed(sink)`, and method resolution picks the first way that the
//! type of `x` allows: [`Feed`], an array of floats as glam's types have, `Debug`, or none.

use std::fmt::{self, Write};

use super::Component;
use super::feed_text::Text;
use crate::entity::Entity;

/// Appends the bytes of a `T`.
pub type FeedFn<T> = fn(&T, &mut Sink);

/// Gathers the bytes, which are the same on every platform.
#[derive(Default)]
pub struct Sink {
    pub(crate) bytes: Vec<u8>,
    /// Whether a value had a part that could not be read.
    pub(crate) has_gap: bool,
}

impl Sink {
    /// Takes a length, or the index of an enum's variant.
    #[inline]
    pub fn count(&mut self, count: usize) {
        count.feed(self);
    }

    pub(crate) fn debug(&mut self, value: &dyn fmt::Debug) {
        let mut text = Text::new(&mut self.bytes);
        self.has_gap |= write!(text, "{value:?}").is_err();
        self.has_gap |= text.finish();
    }
}

/// A type whose bytes are known without formatting it.
pub trait Feed {
    /// Appends them.
    fn feed(&self, sink: &mut Sink);
}

macro_rules! numbers {
    ($($ty:ty: |$value:ident| $bits:expr),* $(,)?) => {$(
        impl Feed for $ty {
            #[inline]
            fn feed(&self, sink: &mut Sink) {
                let $value = *self;
                sink.bytes.extend_from_slice(&$bits.to_le_bytes());
            }
        }
    )*};
}
numbers!(
    u8: |n| n, u16: |n| n, u32: |n| n, u64: |n| n, u128: |n| n, usize: |n| n as u64,
    i8: |n| n, i16: |n| n, i32: |n| n, i64: |n| n, i128: |n| n, isize: |n| n as i64,
    bool: |flag| u8::from(flag), char: |letter| u32::from(letter), Entity: |id| id.to_bits(),
    f32: |x| float_bits(x),
    f64: |x| if x.is_nan() { u64::MAX } else { x.to_bits() },
);

/// All NaNs count as one, since their payloads depend on the instruction set.
#[inline]
fn float_bits(x: f32) -> u32 {
    if x.is_nan() { u32::MAX } else { x.to_bits() }
}

impl Feed for String {
    fn feed(&self, sink: &mut Sink) {
        sink.count(self.len());
        sink.bytes.extend_from_slice(self.as_bytes());
    }
}

impl<T: Feed> Feed for Option<T> {
    fn feed(&self, sink: &mut Sink) {
        self.as_slice().feed(sink);
    }
}

impl<T: Feed> Feed for [T] {
    fn feed(&self, sink: &mut Sink) {
        sink.count(self.len());
        self.iter().for_each(|item| item.feed(sink));
    }
}

impl<T: Feed> Feed for Vec<T> {
    fn feed(&self, sink: &mut Sink) {
        self.as_slice().feed(sink);
    }
}

impl<T: Feed, const N: usize> Feed for [T; N] {
    fn feed(&self, sink: &mut Sink) {
        self.iter().for_each(|item| item.feed(sink));
    }
}

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        impl<$($ty: Feed),*> Feed for ($($ty,)*) {
            fn feed(&self, _sink: &mut Sink) {
                let ($($var,)*) = self;
                $($var.feed(_sink);)*
            }
        }
    };
}
for_tuples!(tuple);

impl<T: Component> Feed for T {
    fn feed(&self, sink: &mut Sink) {
        feed_by(&T::SPEC, self, sink);
    }
}

/// For a component or the element of a buffer.
pub(super) fn feed_by<T>(spec: &super::Spec<T>, value: &T, sink: &mut Sink) {
    match (spec.feed, spec.debug) {
        (Some(feed), _) => feed(value, sink),
        (None, _) if size_of::<T>() == 0 => {}
        (None, Some(debug)) => sink.debug(&fmt::from_fn(|f| debug(value, f))),
        (None, None) => sink.has_gap = true,
    }
}

/// What the derive imports.
#[allow(missing_docs, reason = "each is one of the ways in the module's header")]
pub mod ways {
    use super::{Sink, float_bits, fmt};

    pub struct Field<'a, T>(pub &'a T);

    impl<T: super::Feed> Field<'_, T> {
        #[inline]
        pub fn feed(self, sink: &mut Sink) {
            self.0.feed(sink);
        }
    }

    pub trait AsFloats<const N: usize> {
        fn feed(self, sink: &mut Sink);
    }

    impl<T: AsRef<[f32; N]> + fmt::Debug, const N: usize> AsFloats<N> for Field<'_, T> {
        #[inline]
        fn feed(self, sink: &mut Sink) {
            // The floats must be all there is, but for the unused lane of a vector register.
            if const {
                size_of::<T>() == 4 * N || N == 3 && size_of::<T>() == 16 && align_of::<T>() == 16
            } {
                let bytes = self.0.as_ref().map(|x| float_bits(x).to_le_bytes());
                sink.bytes.extend_from_slice(bytes.as_flattened());
            } else {
                sink.debug(self.0);
            }
        }
    }

    pub trait AsText {
        fn feed(self, sink: &mut Sink);
    }

    impl<T: fmt::Debug> AsText for &Field<'_, T> {
        fn feed(self, sink: &mut Sink) {
            sink.debug(self.0);
        }
    }

    pub trait AsGap {
        fn feed(self, sink: &mut Sink);
    }

    impl<T> AsGap for &mut Field<'_, T> {
        fn feed(self, sink: &mut Sink) {
            sink.has_gap |= size_of::<T>() > 0;
        }
    }
}
