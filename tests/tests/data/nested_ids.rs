//! Which ids inside a component are found, to name the copies.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use ecs_core::prelude::*;

use crate::data::common::*;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Target(Entity);

#[derive(MapEntities, Clone, Copy, Debug, PartialEq)]
struct Link(Entity);

/// It knows nothing of entities, as the types of other crates do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Foreign;

/// The copy of an entity that has `naming(itself)` must have `naming(copy)`.
#[track_caller]
fn assert_remapped<T: Component + Debug + PartialEq>(naming: impl Fn(Entity) -> T) {
    let mut world = world();
    let source = world.spawn(());
    world.insert(source, naming(source)).unwrap();
    let copy = world.instantiate(source).unwrap();
    assert_eq!(world.get(copy), Some(&naming(copy)));
}

#[test]
fn ids_are_found_in_containers_and_nested_types_unless_skipped() {
    #[derive(MapEntities, Clone, Debug, PartialEq)]
    enum Order {
        Follow(Option<(Entity, f32)>),
    }
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Memory {
        orders: HashMap<Entity, Box<Order>>,
        seen: [BTreeSet<Entity>; 1],
        #[entities(skip)]
        origin: Entity,
    }
    let memory = |id, origin| Memory {
        orders: [(id, Box::new(Order::Follow(Some((id, 1.0)))))].into(),
        seen: [[id].into()],
        origin,
    };
    let mut world = world();
    let source = world.spawn(());
    world.insert(source, memory(source, source)).unwrap();
    let copy = world.instantiate(source).unwrap();
    assert_eq!(world.get(copy), Some(&memory(copy, source)));
}

/// Each type is the only field of a component, so that no other makes it count as having ids.
macro_rules! fields {
    ($id:ident; $($ty:ty = $value:expr;)*) => {$({
        #[derive(Component, Clone, Debug, PartialEq)]
        struct Holder($ty);
        assert_remapped(|$id| Holder($value));
    })*};
}

#[test]
fn ids_are_found_in_components_that_lie_in_containers() {
    fields! { id;
        Option<Target> = Some(Target(id));
        Vec<Option<Target>> = vec![None, Some(Target(id))];
        [Target; 2] = [Target(id); 2];
        Box<[Target]> = Box::new([Target(id)]);
        std::collections::VecDeque<Target> = [Target(id)].into();
        HashSet<Target> = [Target(id)].into();
        BTreeMap<Target, Target> = [(Target(id), Target(id))].into();
        HashMap<Target, Foreign> = [(Target(id), Foreign)].into();
        LinkedEntityGroup = LinkedEntityGroup(id);
        Option<LinkedEntityGroup> = Some(LinkedEntityGroup(id));
    }
}

#[test]
fn ids_are_found_beside_types_that_know_nothing_of_them() {
    fields! { id;
        (Link, Foreign) = (Link(id), Foreign);
        Vec<(Foreign, Link, Target)> = vec![(Foreign, Link(id), Target(id))];
        Vec<(Entity, Foreign)> = vec![(id, Foreign)];
        HashMap<Foreign, Entity> = [(Foreign, id)].into();
        [Result<Target, Entity>; 2] = [Ok(Target(id)), Err(id)];
        BTreeSet<Reverse<(Foreign, Entity)>> = [Reverse((Foreign, id))].into();
        HashMap<Foreign, Link> = [(Foreign, Link(id))].into();
        (Box<str>, PhantomData<Target>, Option<&'static str>, Link) =
            ("name".into(), PhantomData, None, Link(id));
    }

    #[derive(MapEntities, Clone, Debug, PartialEq)]
    struct Plan(Option<Target>);
    fields!(id; Plan = Plan(Some(Target(id))););
}

#[test]
fn components_can_hold_themselves_and_each_other() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Step(Entity, Option<Box<Step>>, Vec<Branch>);
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Branch(Option<Box<Branch>>, Step);
    let last = |id| Step(id, None, Vec::new());
    assert_remapped(|id| Step(id, Some(Box::new(last(id))), vec![Branch(None, last(id))]));
}

#[test]
fn each_id_is_mapped_once_and_a_namesake_of_a_container_is_no_obstacle() {
    #[derive(Component, MapEntities)]
    struct Both(Entity);
    struct Vec<const N: usize>;
    struct Box<T>(T);
    #[derive(MapEntities)]
    struct Holder<const N: usize>(Option<Both>, (Both, Foreign), Vec<N>, Box<Foreign>);

    let null = Entity::NULL;
    let mut holder = Holder::<3>(Some(Both(null)), (Both(null), Foreign), Vec, Box(Foreign));
    holder.map_entities(&mut |id| Entity::from_bits(id.to_bits() + 1));
    let ids = [holder.0.unwrap().0, holder.1.0.0];
    assert_eq!(ids.map(Entity::to_bits), [1, 1]);
}

#[test]
fn a_marked_field_may_be_a_component_and_a_mapping_by_hand_answers_for_any_field() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Marked(#[entities] Option<Target>);
    assert_remapped(|id| Marked(Some(Target(id))));

    #[derive(Component, Clone, Debug, PartialEq)]
    struct Counted(Arc<Entity>);
    impl MapEntities for Counted {
        fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
            self.0 = map(*self.0).into();
        }
    }
    assert_remapped(|id| Counted(id.into()));
}

#[test]
fn a_type_without_ids_is_not_taken_for_one_with() {
    const CELL: usize = 4;
    #[derive(Clone)]
    struct SpatialHashMap<T, const SIZE: usize>(PhantomData<T>);
    #[derive(Component, Clone)]
    struct Markers(SpatialHashMap<Target, CELL>, PhantomData<Link>);
    #[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
    struct Level(u32);
    #[derive(Component, Clone, Copy)]
    #[repr(C, packed)]
    struct Packed(u8, [Level; 2]);
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct NotClone(Option<Level>);

    let (mut world, markers) = (world(), Markers(SpatialHashMap(PhantomData), PhantomData));
    let source = world.spawn((markers, Packed(0, [Level(1); 2]), NotClone(Some(Level(2)))));
    let copy = world.instantiate(source).unwrap();
    assert!(world.get(copy) == Some(&NotClone(Some(Level(2)))));
}

#[test]
fn ids_are_found_behind_an_alias_and_a_lock() {
    type Convoy = Vec<Option<Link>>;
    fields!(id; Convoy = vec![Some(Link(id))];);

    #[derive(Component)]
    struct Guarded(std::sync::Mutex<Target>);
    let (mut world, mut buffer) = (world(), CommandBuffer::new());
    let placeholder = buffer.spawn(());
    buffer.insert(placeholder, Guarded(Target(placeholder).into()));
    buffer.playback(&mut world).unwrap();
    let entity = buffer.resolve(placeholder).unwrap();
    assert_eq!(*world.get::<Guarded>(entity).unwrap().0.lock().unwrap(), Target(entity));
}
