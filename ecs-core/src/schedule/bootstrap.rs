//! Finds every system of the program, through a list that the linker gathers.

use std::any::TypeId;

use super::Schedule;
use crate::system::{AnySystem, System, SystemSpec};
use crate::util::anchor::{Anchor, AnchorFn, Anchors};
use crate::util::sort;

/// One system in the program's list.
pub struct Registration {
    spec: &'static SystemSpec,
    make: fn() -> Option<Box<dyn AnySystem>>,
    _anchor: AnchorFn,
}

inventory::collect!(Registration);

/// How to make a system, if it is `Default`.
pub trait Constructible: System + Sized {
    /// `Default::default`.
    const DEFAULT: Option<fn() -> Self>;
}

/// A system that [`Schedule::bootstrap`] leaves out: one that has `no_bootstrap`, names a `world`, is
/// generic or is not `Default`. The macros implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system that `Schedule::bootstrap` leaves out",
    note = "declare it with `#[system(no_bootstrap)]`"
)]
pub trait NoBootstrap: System {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
}

impl Registration {
    /// The entry of `S`.
    pub const fn of<S: Constructible>() -> Self
    where
        Anchor: Anchors<S>,
    {
        Self { spec: S::SPEC, make: || Some(Box::new(S::DEFAULT?())), _anchor: Anchor::of::<S> }
    }
}

impl Schedule {
    /// A schedule with every system, group and playback point of the program, added in the order
    /// of their full paths.
    ///
    /// It leaves out those that are generic, are not `Default`, have `no_bootstrap`, or name a
    /// `world`.
    ///
    /// Another crate's systems are found if the program uses that crate, if need be by
    /// `use that_crate as _;`. A C linker takes no crate from a `staticlib` for that alone, so there
    /// the program must use one of the crate's components or systems that is not generic.
    ///
    /// ```standalone_crate
    /// # use ecs_core::prelude::*;
    /// struct Server;
    ///
    /// #[system]
    /// fn walk() {}
    ///
    /// #[system(world = Server)]
    /// fn judge() {}
    ///
    /// let client = Schedule::bootstrap();
    /// assert!(client.contains::<WalkSystem>() && !client.contains::<JudgeSystem>());
    /// assert!(Schedule::bootstrap_for::<Server>().contains::<JudgeSystem>());
    /// ```
    #[inline]
    pub fn bootstrap() -> Self {
        Anchor::calling_crate();
        Self::bootstrap_where(None)
    }

    /// As [`bootstrap`](Self::bootstrap), and with the systems that have `world = K` too. `K` is any
    /// type that stands for a kind of world, such as a server's.
    pub fn bootstrap_for<K: 'static>() -> Self {
        Anchor::calling_crate();
        Self::bootstrap_where(Some(TypeId::of::<K>()))
    }

    fn bootstrap_where(kind: Option<TypeId>) -> Self {
        let belongs = |spec: &SystemSpec| {
            spec.worlds.is_empty() || spec.worlds.iter().any(|world| Some(world.id) == kind)
        };
        let mut found: Vec<_> =
            inventory::iter::<Registration>().filter(|entry| belongs(entry.spec)).collect();
        sort::by_key(&mut found, |entry| ((entry.spec.label.path)(), entry.spec.source));
        let mut schedule = Self::new();
        found
            .iter()
            .filter_map(|entry| (entry.make)())
            .for_each(|system| schedule.add_boxed(system, true));
        schedule
    }
}
