//! Mistakes that the derives, `#[write_group]` and `#[aspect]` report.

use ecs_core::prelude::*;

#[derive(Component)]
#[component(enablable)]
struct Misspelled;

#[derive(Component)]
#[component(cleanup, cleanup)]
struct Twice;

#[derive(Component)]
#[component(cleanup = true)]
struct FlagWithValue;

#[derive(Component)]
#[component = "shared"]
struct NoList;

#[derive(Component)]
#[component("shared")]
struct NoName;

#[derive(Component)]
#[component(buffer(8))]
struct NoEquals;

#[derive(Component)]
#[component(buffer, managed)]
struct TwoKinds;

#[derive(Component, PartialEq, Eq, Hash)]
#[component(shared, enableable)]
struct SharedBit;

#[derive(Component)]
#[component(buffer = "8")]
struct TextCapacity;

#[derive(Component)]
#[component(buffer)]
struct GenericElement<T>(T);

#[derive(Component)]
struct Borrows<'a>(&'a str);

#[derive(Component)]
#[repr(C, packed)]
struct Packed(Entity);

#[derive(Component)]
#[write_group]
struct NoGroup;

#[derive(MapEntities)]
union Overlaid {
    bits: u64,
}

#[derive(Bundle)]
enum Either {}

#[derive(Bundle)]
struct BorrowingBundle<'a>(&'a Prefab);

#[aspect]
enum EnumAspect {}

#[aspect]
struct NoLifetime(Entity);

#[aspect]
struct TwoLifetimes<'a, 'b>(&'a Prefab, &'b Disabled);

#[derive(Component)]
#[component(no_snapshot)]
struct NoDefault(u32);

#[derive(Component, Default)]
#[component(chunk, no_snapshot)]
struct LeftOutChunk;

fn main() {}
