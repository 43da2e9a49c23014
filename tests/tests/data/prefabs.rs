//! Instantiation, linked groups and copies between worlds.

use ecs_core::prelude::*;

use crate::data::common::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct Targets(Vec<Entity>);

fn members(world: &World, owner: Entity) -> Vec<Entity> {
    world.get::<Buffer<LinkedEntityGroup>>(owner).unwrap().iter().map(|it| it.0).collect()
}

/// An owner whose group lists a member, whose own group lists a third entity.
fn nested_groups(world: &mut World) -> [Entity; 3] {
    let [owner, member, inner] = [0, 1, 2].map(|i| world.spawn(Health(i)));
    link(world, owner, &[owner, member]);
    link(world, member, &[member, inner]);
    [owner, member, inner]
}

#[test]
fn instance_has_everything_but_prefab_and_cleanup() {
    let mut world = world();
    let source = spawn_unshielded(&mut world);
    let items = Buffer::from([Item(1); 5]);
    world.insert(source, (Prefab, Disabled, Handle(1), Team(2), items.clone())).unwrap();
    let copy = world.instantiate(source).unwrap();
    world.get_mut::<Buffer<Item>>(source).unwrap().clear();
    assert_eq!((world.get(copy), world.get(copy)), (Some(&items), Some(&Team(2))));
    assert!(!world.is_enabled::<Shield>(copy).unwrap() && world.has::<Disabled>(copy));
    assert!(!world.has::<Prefab>(copy) && !world.has::<Handle>(copy));
}

#[test]
fn references_to_members_are_remapped_per_instance_in_every_kind() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Leader(Entity);
    #[derive(Component, Clone)]
    #[component(managed)]
    struct Camera(Entity);
    let mut world = world();
    let [owner, member, inner] = nested_groups(&mut world);
    let targets = Targets(vec![owner, inner, Entity::NULL]);
    world.insert(member, (targets, Leader(owner), Camera(member))).unwrap();
    for root in world.instantiate_batch(owner, 70).unwrap() {
        let copy = members(&world, root)[1];
        let its_inner = members(&world, copy)[1];
        assert_ne!(its_inner, inner);
        assert_eq!(world.get(copy), Some(&Targets(vec![root, its_inner, Entity::NULL])));
        assert_eq!(world.get::<Leader>(copy).unwrap().0, root);
        assert_eq!(world.get::<Camera>(copy).unwrap().0, copy);
    }
    assert_eq!(world.len(), 3 + 210);
}

#[test]
fn reference_to_itself_is_remapped_without_a_group() {
    let mut world = world();
    let source = world.spawn(());
    world.insert(source, Targets(vec![source])).unwrap();
    let copy = world.instantiate(source).unwrap();
    assert_eq!(world.get(copy), Some(&Targets(vec![copy])));
}

#[test]
fn malformed_group_is_not_instantiated() {
    let mut world = world();
    let [owner, dead, residue] = [(); 3].map(|()| world.spawn(Handle(0)));
    world.remove::<Handle>(dead).unwrap();
    [dead, residue].into_iter().for_each(|entity| world.despawn(entity).unwrap());
    for (group, cause) in [
        (&[][..], "must start with itself"),
        (&[residue, owner], "must start with itself"),
        (&[owner, dead], "was despawned"),
        (&[owner, residue], "was despawned"),
    ] {
        link(&mut world, owner, group);
        assert_refused(world.instantiate(owner), &[&owner.to_string(), cause]);
        assert_eq!(world.len(), 2);
    }
}

#[test]
fn despawn_follows_nested_and_circular_groups_and_no_other_reference() {
    let mut world = world();
    let [owner, _, inner] = nested_groups(&mut world);
    let bystander = world.spawn(Targets(vec![owner]));
    world.insert(owner, Targets(vec![bystander])).unwrap();
    link(&mut world, inner, &[inner, owner]);
    world.despawn(owner).unwrap();
    assert_eq!(world.entities().collect::<Vec<_>>(), [bystander]);
}

#[test]
fn despawned_member_stays_listed_and_is_skipped() {
    let mut world = world();
    let [owner, member, _] = nested_groups(&mut world);
    world.despawn(member).unwrap();
    assert_eq!(members(&world, owner), [owner, member]);
    world.despawn(owner).unwrap();
    assert!(world.is_empty());
}

#[test]
fn despawning_a_selection_refuses_to_tear_a_group() {
    let mut world = world();
    let [owner, member, _] = nested_groups(&mut world);
    world.insert(owner, Tag).unwrap();
    let result = world.select::<With<Tag>>().despawn();
    assert_refused(result, &[&owner.to_string(), &member.to_string()]);
    assert_eq!(world.select::<With<Health>>().despawn().unwrap(), 3);
}

#[test]
fn deactivating_reaches_nested_groups_and_only_when_the_owner_changes() {
    let mut world = world();
    let [owner, member, _] = nested_groups(&mut world);
    world.set_active(owner, false).unwrap();
    assert_eq!(matching::<()>(&mut world), []);
    world.remove::<Disabled>(member).unwrap();
    world.set_active(owner, false).unwrap();
    assert!(!world.has::<Disabled>(member));
    world.set_active(owner, true).unwrap();
    assert_eq!(matching::<()>(&mut world).len(), 3);
}

#[test]
fn copy_into_another_world_remaps_listed_ids_and_nulls_the_rest() {
    let (mut source, mut target) = (world(), world());
    target.spawn_batch([Tag; 5]);
    let (outside, a) = (source.spawn(()), spawn_unshielded(&mut source));
    let b = source.spawn((Targets(vec![a, outside]), Handle(1), Team(3), Prefab));
    let ids = target.copy_from(&source, &[b, a]).unwrap();
    assert_eq!(target.get(ids[0]), Some(&Targets(vec![ids[1], Entity::NULL])));
    assert_eq!((target.get(ids[0]), target.get::<Handle>(ids[0])), (Some(&Team(3)), None));
    assert!(target.has::<Prefab>(ids[0]) && !target.is_enabled::<Shield>(ids[1]).unwrap());
    assert_refused(target.copy_from(&source, &[a, a]), &["listed twice"]);
    assert_refused(target.copy_from(&source, &[a, Entity::NULL]), &["no such entity"]);
    assert_eq!((target.copy_from(&source, &[]).unwrap(), target.len()), (vec![], 7));
}

#[test]
fn deactivating_does_not_hide_a_despawned_entity_from_cleanup() {
    let mut world = world();
    let entity = world.spawn(Handle(0));
    world.despawn(entity).unwrap();
    world.set_active(entity, false).unwrap();
    assert_eq!(matching::<With<Handle>>(&mut world), [entity]);
}

#[test]
fn tag_is_copied_without_being_clone() {
    #[derive(Component)]
    struct Boss;
    let mut world = world();
    let source = world.spawn(Boss);
    let copy = world.instantiate(source).unwrap();
    assert!(world.has::<Boss>(copy));
}

#[test]
fn large_group_copies_a_member_that_is_listed_twice_once() {
    let mut world = world();
    let mut group = world.spawn_batch((0..300).map(|i| (Health(i), Team(i % 7))));
    group.push(group[5]);
    link(&mut world, group[0], &group);
    for root in world.instantiate_batch(group[0], 3).unwrap() {
        let copies = members(&world, root);
        assert_eq!(copies[5], copies[300]);
        for (&copy, &original) in copies.iter().zip(&group) {
            assert_ne!(copy, original);
            assert_eq!(world.get::<Health>(copy), world.get(original));
            assert_eq!(world.get::<Team>(copy), world.get(original));
        }
    }
    assert_eq!(world.len(), 1200);
}

#[test]
fn shared_ids_are_remapped_into_another_world() {
    #[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Leader(Entity);
    let (mut source, mut target) = (world(), world());
    target.spawn(Tag);
    let ids = source.spawn_batch([Tag; 100]);
    ids.iter().zip(ids.iter().rev()).for_each(|(&id, &to)| source.insert(id, Leader(to)).unwrap());
    let copies = target.copy_from(&source, &ids).unwrap();
    for (&id, &to) in copies.iter().zip(copies.iter().rev()) {
        assert_eq!(target.get(id), Some(&Leader(to)));
    }
}

#[test]
fn despawning_a_copy_leaves_a_prefab_with_nested_groups_whole() {
    let mut world = world();
    let prefab = nested_groups(&mut world);
    let copy = world.instantiate(prefab[0]).unwrap();
    assert_eq!(world.len(), 6);
    world.despawn(copy).unwrap();
    assert_eq!((prefab.map(|entity| world.contains(entity)), world.len()), ([true; 3], 3));

    world.despawn(prefab[2]).unwrap();
    assert_refused(world.instantiate(prefab[0]), &[&format!("{}'s", prefab[1]), "was despawned"]);
}

#[test]
fn commands_for_a_group_reach_nested_groups() {
    let (mut world, mut buffer) = (world(), CommandBuffer::new());
    let family = nested_groups(&mut world);
    buffer.insert_linked::<(), _>(family[0], Tag);
    buffer.playback(&mut world).unwrap();
    assert_eq!(family.map(|entity| world.has::<Tag>(entity)), [true; 3]);
}

#[test]
fn a_member_that_was_switched_off_on_its_own_stays_off_with_its_group() {
    for lists_everyone in [false, true] {
        let mut world = world();
        let all @ [tank, turret, barrel, shield] = [(); 4].map(|()| world.spawn(()));
        link(&mut world, turret, &[turret, barrel, shield]);
        link(
            &mut world,
            tank,
            &[tank, turret, shield, barrel][..if lists_everyone { 4 } else { 2 }],
        );
        let mut active_after = |steps: &[(Entity, bool)]| {
            steps.iter().for_each(|&(entity, active)| world.set_active(entity, active).unwrap());
            all.map(|entity| !world.has::<Disabled>(entity))
        };
        let (off, on) = ((tank, false), (tank, true));
        assert_eq!(active_after(&[(shield, false), off, on, off, on]), [true, true, true, false]);
        assert_eq!(active_after(&[(turret, false), off, on]), [true, false, false, false]);
        assert_eq!(active_after(&[(turret, true)]), [true, true, true, false]);
        assert_eq!(active_after(&[(shield, true), off, on]), [true; 4]);
        assert_eq!(active_after(&[off, (barrel, false), on]), [true, true, false, true]);
    }
}

#[test]
fn a_copy_from_another_world_takes_the_members_of_its_groups() {
    let (mut source, mut target) = (World::with_threads(1), World::with_threads(1));
    let [root, middle, leaf] = [(); 3].map(|()| source.spawn(()));
    for group in [[root, middle], [middle, leaf]] {
        source.insert(group[0], Buffer::from(group.map(LinkedEntityGroup))).unwrap();
    }
    let copies = target.copy_from(&source, &[leaf, root]).unwrap();
    assert_eq!((copies.len(), target.len()), (2, 3));
    target.despawn(copies[1]).unwrap();
    assert!(target.is_empty());
}
