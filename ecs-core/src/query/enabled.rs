//! Query data for enabled bits.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::storage::store_masked;

/// A job that writes bits takes short spans, which lie within this many rows from a multiple of 64.
pub(crate) const SHORT_ROWS: usize = 512;

/// The enabled bit of `T`.
///
/// Like `&T`, it matches only enabled components unless the query has [`Present`](super::Present),
/// [`WithDisabled`](super::WithDisabled) or [`IgnoreEnabled`](super::IgnoreEnabled).
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Shield;
///
/// let [raised, lowered] = [(); 2].map(|()| world.spawn(Shield));
/// world.set_enabled::<Shield>(lowered, false)?;
/// let shields = world.query::<Enabled<Shield>, Present<Shield>>();
/// assert!(shields.iter().map(|is_up| is_up.get()).eq([true, false]));
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Enabled<T>(pub(super) bool, pub(super) PhantomData<fn() -> T>);

bool_like!(Enabled);

/// The enabled bit of `T`, for writing. It matches as [`Enabled`] does, so it finds no disabled
/// `T` to enable without `Present<T>` or `WithDisabled<T>`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Shield;
///
/// #[system(parallel, filter = Present<Shield>)]
/// fn guard(health: &Health, mut shield: EnabledMut<Shield>) {
///     shield.set(health.0 < 5);
/// }
///
/// let [fresh, hurt] = [10, 2].map(|health| world.spawn((Health(health), Shield)));
/// world.run_system(GuardSystem)?;
/// assert!(world.query::<Entity, With<Shield>>().iter().eq([hurt]));
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct EnabledMut<'a, T> {
    pub(super) place: BitPlace<'a>,
    /// Not `Send`: one thread at a time writes a word.
    pub(super) marker: PhantomData<*const T>,
}

#[derive(Clone, Copy)]
pub(super) enum BitPlace<'a> {
    Packed { word: &'a AtomicU64, bit: u64 },
    Unpacked(&'a Cell<bool>),
}

/// The enabled bits of a column.
#[derive(Clone, Copy, Debug)]
pub enum BitsAt {
    /// The first word.
    Words(*const AtomicU64),
    /// The first of the flags that a job has unpacked them into.
    Flags(*mut bool),
}

impl<T> EnabledMut<'_, T> {
    /// Whether the component is enabled.
    #[inline(always)]
    pub fn get(&self) -> bool {
        match self.place {
            BitPlace::Packed { word, bit } => word.load(Relaxed) & bit != 0,
            BitPlace::Unpacked(flag) => flag.get(),
        }
    }

    /// Enables or disables the component.
    #[inline(always)]
    pub fn set(&mut self, enabled: bool) {
        match self.place {
            BitPlace::Packed { word, bit } => store_masked(word, bit, enabled),
            BitPlace::Unpacked(flag) => flag.set(enabled),
        }
    }

    /// Flips the bit.
    #[inline(always)]
    pub fn toggle(&mut self) {
        self.set(!self.get());
    }
}

impl<T> fmt::Debug for EnabledMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
