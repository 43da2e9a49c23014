//! The [`Schedule`]: it sorts systems and groups into a tree, and walks that once per frame.

mod bootstrap;
mod clock;
mod configure;
mod derived;
mod driving;
mod explain;
mod frame;
mod gates;
mod image;
mod inspect;
mod members;
mod order;
mod overstep;
mod plugin;
mod probe;
#[cfg(feature = "serde")]
pub(crate) mod saved;
mod setup;
mod sharing;
mod simulation;
mod standard;
mod stepping;
mod testing;
mod ticks;
mod times;
mod timing_table;
mod transitions;
mod update;

pub use bootstrap::{Constructible, NoBootstrap, Registration};
pub use clock::check_step;
pub use configure::Configure;
pub(crate) use gates::Denial;
pub(crate) use image::ScheduleImage;
pub use inspect::{JobInfo, MemberId, MemberInfo, MemberKind};
pub use members::{Schedule, Systems};
pub use overstep::Overstep;
pub use plugin::{Plugin, Plugins};
pub(crate) use probe::{Place, Probe};
pub use standard::*;
pub use stepping::{Stepped, Turn};
pub use testing::SystemTest;
pub use times::Timing;
pub(crate) use update::Pass;
