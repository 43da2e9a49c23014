//! Systems, groups, jobs, commands and events, through the public API.

#![forbid(unsafe_code)]

mod binding;
mod clocks;
mod commands;
mod dependencies;
mod despawned_targets;
mod destructors;
mod determinism;
mod events;
mod explain;
mod fast_paths;
mod guests;
mod inspection;
mod instruction_sets;
mod jobs;
mod lifecycle;
mod light_frames;
mod missed_changes;
mod new_ids;
mod ordering;
mod planned_playback;
mod pool;
mod races;
mod scaling;
pub mod support;
mod time;
mod waiting_events;
