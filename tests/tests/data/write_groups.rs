//! Which entities a query with `WriteGroups` skips.

use ecs_core::prelude::*;
use ecs_core::{QueryData, QueryFilter};

use crate::data::common::world;
use crate::data::common::{Health, Tag};

#[derive(Component)]
struct W;

#[derive(Component)]
#[write_group(W)]
struct A;

#[write_group(W)]
#[derive(Component)]
struct B;

#[derive(Component)]
#[write_group(W, B)]
struct C;

/// A digit for each of five entities: whether the query has it.
fn matches<D: QueryData, F: QueryFilter>() -> [u8; 5] {
    let mut world = world();
    let ids = [
        world.spawn(W),
        world.spawn((W, A)),
        world.spawn((W, B)),
        world.spawn((W, A, B)),
        world.spawn((W, B, C)),
    ];
    ids.map(|id| world.query::<D, F>().contains(id).into())
}

#[test]
fn groups_affect_only_writers_that_ask() {
    assert_eq!(matches::<&mut W, ()>(), [1; 5]);
    assert_eq!(matches::<&W, WriteGroups>(), [1; 5]);
    assert_eq!(matches::<&mut W, WriteGroups>(), [1, 0, 0, 0, 0]);
}

#[test]
fn reading_a_member_admits_it_and_its_own_group() {
    assert_eq!(matches::<(&mut W, &A), WriteGroups>(), [0, 1, 0, 0, 0]);
    assert_eq!(matches::<(&mut W, &B), WriteGroups>(), [0, 0, 1, 0, 1]);
    assert_eq!(matches::<&mut W, (Or<(With<A>, With<B>)>, WriteGroups)>(), [0, 1, 1, 1, 1]);
}

#[test]
fn writing_a_member_excludes_its_own_group() {
    assert_eq!(matches::<(&mut W, &mut B), WriteGroups>(), [0, 0, 1, 0, 0]);
}

#[test]
fn disabled_member_claims_nothing() {
    #[derive(Component)]
    #[component(enableable)]
    #[write_group(W)]
    struct Override;
    let mut world = world();
    let ids = [(); 2].map(|()| world.spawn((W, Override)));
    world.set_enabled::<Override>(ids[0], false).unwrap();
    assert_eq!(ids.map(|id| world.query::<&mut W, WriteGroups>().contains(id)), [true, false]);
}

#[test]
fn a_type_that_is_written_through_an_option_has_its_group_applied() {
    #[derive(Component)]
    #[write_group(Health)]
    struct Immortal;
    let mut world = world();
    let ids = [world.spawn(Health(1)), world.spawn((Health(1), Immortal)), world.spawn(Tag)];
    let mut writing = world.query::<(Entity, Option<(&mut Health,)>), WriteGroups>();
    assert_eq!(Vec::from_iter(writing.iter_mut().map(|item| item.0)), [ids[0], ids[2]]);
    assert_eq!(world.query::<Option<&Health>, WriteGroups>().count(), 3);
    assert_eq!(world.query::<ecs_core::ReadOnly<Option<&mut Health>>, WriteGroups>().count(), 3);
    assert_eq!(world.query::<(Option<&mut Health>, &Immortal), WriteGroups>().count(), 1);
}
