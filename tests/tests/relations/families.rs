//! What goes along with an entity.

use crate::common::*;

/// A cart owns a crate, whose group has a label, which owns a seal.
fn cart(world: &mut World) -> [Entity; 4] {
    let [cart, case, label, seal] = numbered(world);
    world.insert(case, (Inside(cart), Buffer::from([case, label].map(LinkedEntityGroup)))).unwrap();
    [label, cart].into_iter().for_each(|owner| world.link(seal, Tied(owner)).unwrap());
    [cart, case, label, seal]
}

#[test]
fn a_family_is_copied_saved_hidden_and_despawned_whole_and_each_member_once() {
    let mut world = world();
    let family = cart(&mut world);
    let archer = world.spawn(Targets(family[0]));
    assert_eq!(world.save_entities(&family[..1]).unwrap().entities().len(), 4);
    world.instantiate(family[0]).unwrap();
    assert_eq!(world.len(), 9);
    world.set_active(family[0], false).unwrap();
    assert!(family.iter().all(|&it| world.has::<Disabled>(it)));
    assert_eq!(world.query::<&Number, ()>().iter().count(), 4);
    world.despawn(family[0]).unwrap();
    assert_eq!((world.len(), world.contains(archer)), (5, true));
}

#[test]
fn a_member_that_was_switched_off_on_its_own_stays_off() {
    let mut world = world();
    let family @ [cart, _, label, _] = cart(&mut world);
    world.unlink::<Tied>(family[3], cart).unwrap();
    for (entity, is_active) in [(label, false), (cart, false), (cart, true)] {
        world.set_active(entity, is_active).unwrap();
    }
    assert_eq!(family.map(|it| world.has::<Disabled>(it)), [false, false, true, true]);
    world.set_active(label, true).unwrap();
    assert_eq!(family.map(|it| world.has::<Disabled>(it)), [false; 4]);
}

#[test]
fn linking_hides_nobody() {
    let mut world = world();
    let owner = world.spawn((Disabled, Prefab));
    let item = world.spawn(Inside(owner));
    assert!(!world.has::<Disabled>(item) && !world.has::<Prefab>(item));
}

#[test]
fn a_selection_despawns_what_its_matches_own_but_no_mere_member_of_their_groups() {
    let mut world = world();
    let [bag, coin, stranger] = numbered(&mut world);
    world.insert(coin, Inside(bag)).unwrap();
    world.insert(bag, (Mark, Buffer::from([bag, coin, stranger].map(LinkedEntityGroup)))).unwrap();
    let before = world.checksum();
    let error = world.select::<With<Mark>>().despawn().unwrap_err();
    assert_mentions(&error.to_string(), &[&stranger.to_string()]);
    assert_eq!(world.checksum(), before);
    world.get_mut::<Buffer<LinkedEntityGroup>>(bag).unwrap().pop();
    world.select::<With<Mark>>().despawn().unwrap();
    assert!(world.entities().eq([stranger]));
}

#[test]
fn a_tree_of_a_link_that_owns_nothing_can_be_despawned_too() {
    let mut world = world();
    let [king, knight, sword, page, other] = numbered(&mut world);
    [(knight, king), (page, knight), (king, other)]
        .into_iter()
        .for_each(|(a, b)| world.link(a, Targets(b)).unwrap());
    world.link(sword, Inside(knight)).unwrap();
    play(&mut world, |commands| commands.despawn_tree_by::<Targets>(king)).unwrap();
    assert!(world.entities().eq([other]));
}

#[test]
fn any_link_can_name_the_element_of_its_list() {
    #[derive(Component)]
    #[component(link, sources = Passenger)]
    struct Aboard(Entity);

    let mut world = world();
    let ship = world.spawn(());
    let ann = world.spawn(Aboard(ship));
    assert_eq!(world.get::<Buffer<Passenger>>(ship).unwrap()[0].0, ann);
}
