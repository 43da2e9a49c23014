//! A refusal names the entity and the type, and leaves the world as it was.

use ecs_core::prelude::*;

use crate::data::common::*;

#[test]
fn dead_and_null_entities_are_refused() {
    let mut world = world();
    let dead = world.spawn(Shield(0));
    world.despawn(dead).unwrap();
    for entity in [dead, Entity::NULL] {
        let id = entity.to_string();
        let parts = [&*id, "no such entity", "`Shield`"];
        assert_refused(world.insert(entity, Shield(1)), &parts);
        assert_refused(world.remove::<Shield>(entity), &parts);
        assert_refused(world.set(entity, Shield(1)), &parts);
        assert_refused(world.set_enabled::<Shield>(entity, true), &parts);
        assert_refused(world.despawn(entity), &parts[..2]);
        assert_refused(world.instantiate(entity), &parts[..2]);
        assert_refused(world.set_active(entity, true), &parts[..2]);
        assert!(!world.has::<Shield>(entity) && world.is_empty());
    }
}

#[test]
fn missing_component_is_refused() {
    let mut world = world();
    let (shielded, entity) = (world.spawn((Tag, Shield(0))), world.spawn(Tag));
    let parts = [&*entity.to_string(), "no such component", "`Shield`"];
    assert_refused(world.set(entity, Shield(1)), &parts);
    assert_eq!(world.is_enabled::<Shield>(entity), None);
    assert_refused(world.set_enabled::<Shield>(entity, true), &parts);
    assert_refused(world.select::<With<Tag>>().set_enabled::<Shield>(false), &parts);
    assert_refused(world.set(entity, Team(1)), &["`Team`"]);
    assert_eq!(matching::<With<Shield>>(&mut world), [shielded]);
}

#[test]
fn type_twice_in_a_bundle_is_refused() {
    let mut world = world();
    let (entity, twice) = (world.spawn(Health(1)), ((Health(2), Tag), (Health(3),)));
    assert_panics(|| world.spawn(twice), &["`Health`", "twice"]);
    assert_panics(|| world.spawn_batch([twice]), &["`Health`", "twice"]);
    assert_refused(world.insert(entity, twice), &[&entity.to_string(), "`Health`", "twice"]);
    assert_refused(world.remove::<(Health, Health)>(entity), &["`Health`", "twice"]);
    assert_refused(world.select::<()>().insert(twice), &["`Health`", "twice"]);
    assert_eq!((world.len(), world.get(entity)), (1, Some(&Health(1))));
}

#[test]
fn prefab_that_cannot_be_cloned_is_refused() {
    #[derive(Component)]
    struct Unique(u8);
    let mut world = world();
    let (owner, member) = (world.spawn(Health(1)), world.spawn((Unique(0), Health(2))));
    link(&mut world, owner, &[owner, member]);
    assert_refused(world.instantiate(owner), &[&member.to_string(), "`Unique`", "Clone"]);
    assert_eq!(world.len(), 2);
}

#[test]
fn query_that_aliases_a_write_is_refused() {
    type Alias<'a> = &'a mut Health;
    let mut world = world();
    assert_panics(|| world.query::<(&mut Health, &Health), ()>().count(), &["`Health`", "help"]);
    assert_panics(|| world.query::<(Option<&Health>, Alias), ()>().count(), &["`Health`"]);
    assert_eq!(world.query::<(&Health, &Health), With<Health>>().count(), 0);
}

#[test]
fn query_that_excludes_what_it_requires_is_refused() {
    assert_panics(|| world().query::<&Health, Without<Health>>().count(), &["`Health`"]);
}

#[test]
fn only_a_required_type_against_an_excluded_one_separates_two_writers() {
    #[system]
    fn apart(_a: Query<&mut Health, Without<Tag>>, _b: Query<&mut Health, With<Tag>>) {}
    #[system]
    fn optional<T: Component>(
        _a: Query<&mut Health, Without<Tag>>,
        _b: Query<(&mut Health, Option<&T>)>,
    ) {
    }
    #[system]
    fn either<T: Component>(
        _a: Query<&mut Health, Without<Tag>>,
        _b: Query<&mut Health, Or<(With<T>, With<Team>)>>,
    ) {
    }
    world().run_system(ApartSystem).unwrap();
    assert_refused(world().run_system(OptionalSystem::<Tag>::default()), &["`Health`"]);
    assert_refused(world().run_system(EitherSystem::<Tag>::default()), &["`Health`"]);
}
