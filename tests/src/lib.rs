//! Compiles and runs the examples of the README and the manual as doctests, and holds what the test
//! programs share.

#![forbid(unsafe_code)]

mod asserts;
mod scale;

pub use asserts::{assert_error, assert_fails, assert_mentions, assert_panics};
pub use scale::scaled;

macro_rules! pages {
    ($($module:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        mod $module {}
    )*};
}

pages! {
    readme: "README.md",
    guide_first_entities: "docs/guide/first-entities.md",
    guide_systems_and_jobs: "docs/guide/systems-and-jobs.md",
    guide_commands: "docs/guide/commands.md",
    guide_hierarchies: "docs/guide/hierarchies.md",
    guide_fixed_step: "docs/guide/fixed-step.md",
    guide_saving: "docs/guide/saving.md",
    unity: "docs/unity.md",
    bevy: "docs/bevy.md",
    components: "docs/components.md",
    queries: "docs/queries.md",
    links: "docs/links.md",
    requirements: "docs/requirements.md",
    reactions: "docs/reactions.md",
    indexes: "docs/indexes.md",
    write_groups: "docs/write-groups.md",
    aspects: "docs/aspects.md",
    systems: "docs/systems.md",
    states: "docs/states.md",
    plugins: "docs/plugins.md",
    long_work: "docs/long-work.md",
    testing: "docs/testing.md",
    resources: "docs/resources.md",
    parameters: "docs/parameters.md",
    jobs: "docs/jobs.md",
    vectors: "docs/vectors.md",
    commands_and_events: "docs/commands-and-events.md",
    access_safety: "docs/access-safety.md",
    determinism: "docs/determinism.md",
    inspecting: "docs/inspecting.md",
    reflection: "docs/reflection.md",
    remote: "docs/remote.md",
    transforms: "docs/transforms.md",
    rollback: "docs/rollback.md",
    lockstep: "docs/lockstep.md",
    time_travel: "docs/time-travel.md",
    saves: "docs/saves.md",
    authoring: "docs/authoring.md",
    limits: "docs/limits.md",
}
