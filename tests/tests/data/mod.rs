//! The data model, through the public API.

mod aspects;
mod bad_input;
mod churn;
mod common;
mod components;
mod descriptions;
mod destructors;
mod entities;
mod failed_copies;
mod fragmentation;
mod generic_ids;
mod lists;
mod nested_ids;
mod parallel;
mod prefabs;
mod queries;
mod tables;
mod unruly_code;
mod versions;
mod write_groups;
