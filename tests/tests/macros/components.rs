//! The shapes that a component can have.

use std::rc::Rc;

use ecs_core::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
enum Order {
    Idle,
    Follow(Entity),
    Guard { r#ref: Vec<Entity>, radius: u8 },
}

#[derive(Component)]
enum Never {}

#[derive(Component, Clone, Debug, PartialEq)]
struct Tree(Vec<Self>, Option<Box<Tree>>, #[entities(skip)] Entity);

#[derive(Component, Clone, Copy)]
#[repr(C, packed)]
struct Packed(u8, u64);

#[derive(Component)]
struct Output;

#[write_group(Output)]
#[derive(Component)]
struct Above;

#[derive(Component)]
#[write_group(Output, Packed)]
struct Below;

#[test]
fn entities_in_enum_variants_are_remapped_and_skipped_fields_are_not() {
    let orders: [fn(Entity) -> Order; 3] =
        [|_| Order::Idle, Order::Follow, |entity| Order::Guard { r#ref: vec![entity], radius: 1 }];
    for order in orders {
        let mut world = World::new();
        let prefab = world.spawn(Prefab);
        let group = Buffer::from_iter([LinkedEntityGroup(prefab)]);
        world.insert(prefab, (order(prefab), Tree(Vec::new(), None, prefab), group)).unwrap();
        let copy = world.instantiate(prefab).unwrap();
        assert_eq!(world.get(copy), Some(&order(copy)));
        assert_eq!(world.get::<Tree>(copy).unwrap().2, prefab);
    }
}

#[test]
fn write_group_works_above_and_below_the_derive() {
    let mut world = World::new();
    let free = world.spawn(Output);
    world.spawn((Output, Above));
    world.spawn((Output, Below));
    let mut query = world.query::<(Entity, &mut Output), WriteGroups>();
    assert_eq!(query.iter_mut().map(|(entity, _)| entity).collect::<Vec<_>>(), [free]);
}

#[test]
fn packed_and_uninhabited_types_are_components() {
    let mut world = World::new();
    let entity = world.spawn(Packed(1, 2));
    let Packed(small, large) = *world.get(entity).unwrap();
    assert_eq!((small, large), (1, 2));
    assert!(!world.has::<Never>(entity));
}

#[test]
fn options_can_be_combined_and_spread_over_attributes() {
    const INLINE: usize = 2;
    #[derive(Component)]
    #[component(buffer = INLINE * 2, enableable)]
    #[component(cleanup)]
    struct Residue(u8);
    #[derive(Component)]
    #[component(managed, enableable)]
    struct Handle(Rc<u8>);

    let mut world = World::new();
    let entity = world.spawn((Buffer::from_iter([Residue(3)]), Handle(Rc::new(4))));
    assert_eq!(*world.get::<Handle>(entity).unwrap().0, 4);
    world.despawn(entity).unwrap();
    assert_eq!(world.get::<Buffer<Residue>>(entity).unwrap()[0].0, 3);
}
