//! What parameters keep from frame to frame, as a snapshot keeps it.
//!
//! A snapshot *remembers* values. A restore first clones all of them, which may panic, and then
//! swaps the clones in, which cannot. What is swapped out is dropped last.

use std::any::{Any, TypeId};
use std::fmt;
use std::slice::IterMut;

use super::cell::{Contents, FencedCell};
use super::{Array, ArrayMut, Bound, Drawer, Local, Slot, misbound};
use crate::access::{Need, Parameter};
use crate::component::Keeper;
use crate::component::Probe;
use crate::error::{Error, ErrorKind};
use crate::events::Cursor;
use crate::query::{Filters, LastSeen};

/// A parameter that keeps a `Clone` value.
pub trait Keeps {
    /// What its cell holds.
    type Value: Clone + Send + 'static;
}

impl<T: Clone + Send + 'static> Keeps for Local<'_, T> {
    type Value = T;
}

impl<T: Clone + Send + 'static> Keeps for Array<'_, T> {
    type Value = Vec<T>;
}

impl<T: Clone + Send + 'static> Keeps for ArrayMut<'_, T> {
    type Value = Vec<T>;
}

impl<P: Keeps> Probe<P> {
    /// Clones the parameter's value.
    pub const KEEPER: Option<Keeper> = Some(keep::<P::Value>);
}

fn keep<T: Clone + Send + 'static>(value: &(dyn Any + Send)) -> Box<dyn Any + Send> {
    Box::new(value.downcast_ref::<T>().expect("a cell has one type").clone())
}

/// The contents of a cell.
#[derive(Default)]
pub(crate) enum Held {
    #[default]
    Nothing,
    LeftOut,
    Value(Box<dyn Any + Send>, Keeper),
    /// What a restore took out, until it is dropped.
    Former(#[expect(dead_code, reason = "only dropped")] Contents),
}

impl Clone for Held {
    fn clone(&self) -> Self {
        match self {
            Self::Nothing | Self::Former(_) => Self::Nothing,
            Self::LeftOut => Self::LeftOut,
            Self::Value(value, keeper) => Self::Value(keeper(&**value), *keeper),
        }
    }
}

impl Held {
    /// `None` if there is a value, and no way to clone it.
    fn of(contents: &Contents, keeper: Option<Keeper>, left_out: bool) -> Option<Self> {
        Some(match contents {
            _ if left_out => Self::LeftOut,
            None => Self::Nothing,
            Some(value) => Self::Value(keeper?(&**value), keeper?),
        })
    }

    /// `left_out` is whether the present contents are.
    fn swap(&mut self, contents: &mut Contents, left_out: bool) {
        let value = match std::mem::take(self) {
            Self::Value(value, _) => Some(value),
            Self::Nothing if !left_out => None,
            _ => return,
        };
        *self = Self::Former(std::mem::replace(contents, value));
    }
}

/// The error for a value that `what` describes.
#[cold]
pub(crate) fn not_clone(what: &dyn fmt::Display, ty: &dyn fmt::Display) -> Error {
    let message = format!(
        "{what} is not `Clone`\nhelp: derive `Clone`, and in generic code state it as a bound; or \
         call `schedule.leave_out::<{ty}>()`"
    );
    Error::new(ErrorKind::NotCloneable, message)
}

/// What one parameter keeps.
#[derive(Clone)]
pub(crate) enum Memo {
    Local(Held),
    Reader(Cursor),
    Filters(Filters),
    /// When a job was last scheduled.
    Scheduled(LastSeen),
}

/// The types that snapshots leave out: of systems, of `Local`s and of array elements.
pub(crate) type LeftOut<'a> = &'a [TypeId];

fn is_left_out(contents: &Contents, left_out: LeftOut<'_>) -> bool {
    contents.as_deref().is_some_and(|value| left_out.contains(&value.type_id()))
}

impl Bound {
    /// Appends a memo for each parameter that keeps something.
    ///
    /// # Safety
    ///
    /// No job of the world that it is bound to may be running, and no parameter may be lent out.
    pub(crate) unsafe fn remember(
        &self,
        left_out: LeftOut<'_>,
        memos: &mut Vec<Memo>,
    ) -> Result<(), Error> {
        let Self {
            params,
            slots,
            desks,
            has_singles: _,
            has_mail: _,
            put_away: _,
            has_put_away: _,
        } = self;
        for ((param, slot), drawer) in params.iter().zip(slots).zip(&desks[0].drawers) {
            let Parameter { name, need, keeper } = *param;
            memos.push(match (slot, drawer) {
                (Slot::Cell(cell), _) if matches!(need, Need::Local) => {
                    // SAFETY: As the caller vouches.
                    let contents = unsafe { cell.write() };
                    let held = Held::of(contents, keeper, is_left_out(contents, left_out));
                    let what = format_args!("the `T` of the `Local<T>` named `{name}`");
                    Memo::Local(held.ok_or_else(|| not_clone(&what, &"T"))?)
                }
                (Slot::Events { reader, unread: _ }, _) => Memo::Reader(reader.cursor()),
                (_, Drawer::Filters(filters)) => Memo::Filters(filters.clone()),
                // Arrays and mail belong to the world. The rest are caches, or last for one run.
                (
                    Slot::Cell(_) | Slot::Fill { .. } | Slot::Commands { .. } | Slot::Emit { .. },
                    _,
                )
                | (Slot::Nothing | Slot::Overstep { .. } | Slot::Query(_) | Slot::Single(_), _) => {
                    continue;
                }
            });
        }
        Ok(())
    }

    /// Makes its queries see everything as changed.
    pub(crate) fn forget_versions(&mut self) {
        for drawer in &mut self.desks[0].drawers {
            if let Drawer::Filters(filters) = drawer {
                *filters = Filters::default();
            }
        }
    }

    /// Takes the memos that `remember` made of these parameters, and leaves what they replace.
    ///
    /// # Safety
    ///
    /// As for `remember`.
    pub(crate) unsafe fn recall(&mut self, left_out: LeftOut<'_>, memos: &mut IterMut<'_, Memo>) {
        let drawers = &mut self.desks[0].drawers;
        for ((param, slot), drawer) in self.params.iter().zip(&self.slots).zip(drawers) {
            match (slot, drawer) {
                (Slot::Cell(cell), _) if matches!(param.need, Need::Local) => {
                    let Some(Memo::Local(held)) = memos.next() else { misbound() };
                    // SAFETY: As the caller vouches.
                    let contents = unsafe { cell.write() };
                    held.swap(contents, is_left_out(contents, left_out));
                }
                (Slot::Events { reader, .. }, _) => {
                    let Some(Memo::Reader(cursor)) = memos.next() else { misbound() };
                    reader.swap_cursor(cursor);
                }
                (_, Drawer::Filters(filters)) => {
                    let Some(Memo::Filters(saved)) = memos.next() else { misbound() };
                    std::mem::swap(filters, saved);
                }
                _ => {}
            }
        }
    }
}

/// The cell of an output array.
impl FencedCell {
    /// # Safety
    ///
    /// No job may be running, and the array may not be borrowed.
    pub(crate) unsafe fn remember(&self, left_out: bool) -> Result<Held, Error> {
        // SAFETY: As the caller vouches.
        let held = Held::of(unsafe { self.write() }, self.keeper.get().copied(), left_out);
        held.ok_or_else(|| {
            let ty = self.element.get().expect("only a parameter fills an array");
            not_clone(&format_args!("`{ty}`, the element of an array,"), ty)
        })
    }

    /// # Safety
    ///
    /// As for `remember`.
    pub(crate) unsafe fn recall(&self, held: &mut Held, left_out: bool) {
        // SAFETY: As the caller vouches.
        held.swap(unsafe { self.write() }, left_out);
    }
}
