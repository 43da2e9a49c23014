//! The tools that the pool names.

#[path = "../../../../ecs-core/src/util/payload.rs"]
pub(crate) mod payload;
pub(crate) mod sync;
