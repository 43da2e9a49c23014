use ecs_core::AnyComponent;
use ecs_core::prelude::*;

type Target = Entity;

#[derive(Component)]
union Overlaid {
    bits: u64,
    entity: Entity,
}

#[derive(Component)]
union OverlaidAlias {
    bits: u64,
    target: Target,
}

#[derive(Component)]
#[repr(C, packed)]
struct PackedAlias(u8, Target);

#[derive(Component)]
#[repr(C, packed)]
struct Skipped(u8, #[entities(skip)] Target);

// Any use of a component evaluates this constant.
const _: bool = OverlaidAlias::SPEC.clone.is_some();
const _: bool = PackedAlias::SPEC.clone.is_some();
const _: bool = Skipped::SPEC.clone.is_some();

fn main() {}
