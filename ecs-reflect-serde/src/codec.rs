//! Turns the values of one type into trees and back, with the type erased.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, catching};
use crate::trace::Traceable;
use crate::value::{Node, Reader, Writer, find_unknown_field, follow, replace};

/// The functions for one type. Those that take a value panic if it is of another.
#[derive(Clone, Copy)]
pub struct Codec {
    /// For its shape.
    pub traceable: Traceable,
    write: fn(&dyn Any) -> Result<Node, Error>,
    read: fn(&Node) -> Result<Box<dyn Any>, Error>,
}

impl Codec {
    /// The functions for `T`.
    pub const fn of<T: Serialize + DeserializeOwned + 'static>() -> Self {
        Self {
            traceable: Traceable::of::<T>(),
            write: |value| {
                value.downcast_ref::<T>().expect("a codec has one type").serialize(Writer::new())
            },
            read: |node| Ok(Box::new(T::deserialize(Reader::new(node))?)),
        }
    }

    /// The tree of a value.
    ///
    /// # Errors
    ///
    /// If its `Serialize` fails.
    pub fn encode(&self, value: &dyn Any) -> Result<Node, Error> {
        catching(|| (self.write)(value))
    }

    /// The branch of `value` at `path`.
    ///
    /// # Errors
    ///
    /// As for [`encode`](Self::encode), or if there is no such path.
    pub fn encode_at(&self, value: &dyn Any, path: &str) -> Result<Node, Error> {
        Ok(std::mem::replace(follow(&mut self.encode(value)?, path)?.0, Node::Null))
    }

    /// A copy of `value` with a new branch at `path`. `input` is as for [`decode`](Self::decode), and is first told
    /// how many levels lie around the branch.
    ///
    /// # Errors
    ///
    /// If there is no such path, or the branch does not fit there.
    pub fn patch(
        &self,
        value: &dyn Any,
        path: &str,
        input: impl Fn(usize, bool) -> Result<Node, Error>,
    ) -> Result<Box<dyn Any>, Error> {
        self.decode(|guesses| {
            let mut node = (self.write)(value)?;
            replace(&mut node, path, |depth| input(depth, guesses))?;
            Ok(node)
        })
    }

    /// What serde makes of `value`: a copy, less the fields that it skips.
    ///
    /// # Errors
    ///
    /// If the type refuses its own output.
    pub fn copy(&self, value: &dyn Any) -> Result<Box<dyn Any>, Error> {
        catching(|| (self.read)(&(self.write)(value)?))
    }

    /// The value of the tree that `input` makes.
    ///
    /// With `flatten` and `untagged`, serde reads ahead without saying that it wants a float or a tag. So if the first
    /// tree is refused, `input` is called with `true`, for one that takes `"NaN"` and `{}` for those.
    ///
    /// # Errors
    ///
    /// If the tree does not fit the type.
    pub fn decode(
        &self,
        input: impl Fn(bool) -> Result<Node, Error>,
    ) -> Result<Box<dyn Any>, Error> {
        catching(|| {
            let mut node = input(false)?;
            let value = (self.read)(&node).or_else(|error| {
                node = input(true)?;
                (self.read)(&node).map_err(|_| error)
            })?;
            let output = (self.write)(&*value)?;
            find_unknown_field(&mut node, &output, &|node| (self.read)(node).is_ok())?;
            Ok(value)
        })
    }
}
