//! What chunks, types, ids and errors say about themselves.

use std::collections::HashSet;
use std::error::Error as _;

use ecs_core::prelude::*;
use ecs_core::{ComponentType, Error, ErrorKind, QueryMask};

use crate::data::common::*;

#[test]
fn a_chunk_tells_whether_its_rows_moved_and_which_masks_it_passes() {
    #[system]
    fn check(all: Query<&Health>, tagged: QueryMask<With<Tag>>) {
        let passes: Vec<_> = all.chunks().map(|(chunk, _)| tagged.matches_chunk(&chunk)).collect();
        assert_eq!(passes, [false, false, true]);
    }
    let mut world = world();
    let ids = world.spawn_batch((0..200).map(Health));
    let since = world.checkpoint();
    world.insert(ids[199], Tag).unwrap();

    let mut query = world.query::<&Health, ()>();
    let moved: Vec<_> = query.set_since(since).chunks().map(|(it, _)| it.order_changed()).collect();
    assert_eq!(moved, [false, true, true]);
    world.run_system(CheckSystem).unwrap();
}

#[test]
fn a_type_tells_whether_it_can_be_copied_and_hashes_as_itself() {
    #[derive(Component)]
    struct Unique(#[entities(skip)] Box<dyn Send + Sync>);
    let (health, unique) = (ComponentType::of::<Health>(), ComponentType::of::<Unique>());
    assert_eq!((health.is_cloneable(), unique.is_cloneable()), (true, false));
    assert_eq!(HashSet::from([health, unique, ComponentType::of::<Health>()]).len(), 2);
}

#[test]
fn only_an_id_that_awaits_playback_is_a_placeholder() {
    let ids = [CommandBuffer::new().spawn(Tag), world().spawn(Tag), Entity::NULL];
    assert_eq!(ids.map(Entity::is_placeholder), [true, false, false]);
}

#[test]
fn a_wrapped_error_keeps_its_text_and_its_type() {
    let error = Error::other(std::fmt::Error);
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::Failed, std::fmt::Error.to_string()));
    assert!(error.source().unwrap().is::<std::fmt::Error>());
}

#[test]
fn swap_remove_fills_the_gap_with_the_last_element() {
    let mut items = Buffer::from([1, 2, 3, 4].map(Item));
    assert_eq!(items.swap_remove(1), Item(2));
    assert_eq!(*items, [1, 4, 3].map(Item));
}
