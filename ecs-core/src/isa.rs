//! Picks the instruction set that job loops run with.
//!
//! A loop is compiled once per instruction set, and the copy is chosen at run time. The copies
//! give the same bits: Rust never fuses or reorders floating-point operations, whatever the width.

use std::ffi::OsString;
use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::error::{Error, ErrorKind};

/// An instruction set for job loops, from the narrowest to the widest.
///
/// [`dispatch`](Self::dispatch) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// What the program was built for. All architectures but x86-64 use it.
    Baseline,
    /// AVX2, with BMI and POPCNT. Most jobs use it.
    Avx2,
    /// AVX-512. Loops over [tiles](crate::Variant::Tiles) and those with heavy maths use it, from 16,384 rows on.
    Avx512,
}

static CAPPED: LazyLock<Result<Isa, OsString>> = LazyLock::new(|| {
    let cap = match std::env::var_os("ECS_ISA").unwrap_or_default() {
        name if name.is_empty() || name.eq_ignore_ascii_case("avx512") => Isa::Avx512,
        name if name.eq_ignore_ascii_case("avx2") => Isa::Avx2,
        name if name.eq_ignore_ascii_case("baseline") => Isa::Baseline,
        name => return Err(name),
    };
    Ok(cap.min(detect()))
});

/// The set that is in use, which is never above `CAPPED`. It is no set until it is first asked for.
static IN_USE: AtomicU8 = AtomicU8::new(u8::MAX);

/// Keeps the instruction set of the whole process to itself, and puts it back when it is dropped.
pub(crate) struct IsaChoice {
    former: Isa,
    _lock: parking_lot::ReentrantMutexGuard<'static, ()>,
}

impl IsaChoice {
    pub(crate) fn new() -> Self {
        static LOCK: parking_lot::ReentrantMutex<()> = parking_lot::ReentrantMutex::new(());
        Self { _lock: LOCK.lock(), former: available() }
    }

    /// Makes the loops take no wider set than `isa`.
    pub(crate) fn cap(&self, isa: Isa) {
        IN_USE.store(isa.min(self.former) as u8, Relaxed);
    }
}

impl Drop for IsaChoice {
    fn drop(&mut self) {
        self.cap(self.former);
    }
}

impl Isa {
    /// The instruction set that most jobs use here.
    ///
    /// The environment variable `ECS_ISA`, set to `baseline`, `avx2` or `avx512`, caps the choice.
    ///
    /// # Errors
    ///
    /// If `ECS_ISA` has another value. Every job panics then.
    pub fn current() -> Result<Self, Error> {
        Self::widest().map(|_| Self::Avx2.min(available()))
    }

    /// Calls `body` in a copy that is compiled for the [current](Self::current) set, as a job's loop is. Only what is
    /// inlined into it gains, so mark the closure `#[inline(always)]`.
    ///
    /// ```
    /// let mut heights = [1.0_f32; 64];
    /// ecs_core::Isa::dispatch(#[inline(always)] || heights.iter_mut().for_each(|it| *it *= 2.0));
    /// assert_eq!(heights, [2.0; 64]);
    /// ```
    #[inline(always)]
    pub fn dispatch(body: impl FnOnce()) {
        run::<OfClosure>(false, body);
    }

    fn widest() -> Result<Self, Error> {
        CAPPED.clone().map_err(|name| {
            Error::new(
                ErrorKind::InvalidIsa,
                format!("ECS_ISA is {name:?}; it must be baseline, avx2 or avx512"),
            )
        })
    }
}

/// A type that loops are compiled for. `loop_copies!` declares the methods, with the features that `detect` asks for.
///
/// They are methods so that a profiler shows the type's name, and the compiler files each copy with the module that
/// declares the type. An edit to one job then leaves the others compiled. None is inlined, which also tells the
/// compiler that a `body` has what it borrows to itself. Only what is inlined into `body` gains.
pub trait Compiled {
    /// The widest set that its loops have a copy for.
    const WIDEST: Isa;

    /// Calls `body`.
    fn loop_baseline(body: impl FnOnce());

    /// # Safety
    /// The processor must have the set.
    #[cfg(target_arch = "x86_64")]
    unsafe fn loop_avx2(body: impl FnOnce());

    /// # Safety
    /// The processor must have the set.
    #[cfg(target_arch = "x86_64")]
    unsafe fn loop_avx512(body: impl FnOnce());
}

/// Calls `body` in the widest copy that `C` has and that is available. It takes AVX-512 only if `is_long`.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "it has one copy"))]
pub(crate) fn run<C: Compiled>(is_long: bool, body: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: `available` is at most what `detect` found on this processor.
    unsafe {
        if const { matches!(C::WIDEST, Isa::Avx512) } && is_long && available() == Isa::Avx512 {
            return C::loop_avx512(body);
        }
        if const { !matches!(C::WIDEST, Isa::Baseline) } && available() != Isa::Baseline {
            return C::loop_avx2(body);
        }
    }
    C::loop_baseline(body);
}

/// The loops of a closure.
pub(crate) struct OfClosure;

impl Compiled for OfClosure {
    const WIDEST: Isa = if cfg!(debug_assertions) { Isa::Baseline } else { Isa::Avx2 };

    ecs_macros::loop_copies!();
}

/// The widest set that may be used.
///
/// # Panics
///
/// If `ECS_ISA` names none.
#[inline]
pub(crate) fn available() -> Isa {
    #[cold]
    fn choose() -> Isa {
        let widest = Isa::widest().unwrap_or_else(|error| panic!("{error}"));
        _ = IN_USE.compare_exchange(u8::MAX, widest as u8, Relaxed, Relaxed);
        widest
    }
    match IN_USE.load(Relaxed) {
        0 => Isa::Baseline,
        1 => Isa::Avx2,
        2 => Isa::Avx512,
        _ => choose(),
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        })
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn detect() -> Isa {
    Isa::Baseline
}

#[cfg(target_arch = "x86_64")]
use x86::detect;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::Isa;

    macro_rules! detected {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }

    pub(super) fn detect() -> Isa {
        if !(detected!("avx2" "bmi1" "bmi2" "popcnt")) {
            Isa::Baseline
        } else if detected!("avx512f" "avx512vl" "avx512bw" "avx512dq" "fma" "f16c") {
            Isa::Avx512
        } else {
            Isa::Avx2
        }
    }
}
