//! Aspects in queries, in jobs and by entity.

use ecs_core::ReadOnly;
use ecs_core::prelude::*;

use crate::data::common::*;

#[aspect]
struct Body<'a> {
    entity: Entity,
    health: &'a mut Health,
}

#[aspect]
struct Fighter<'a> {
    body: Body<'a>,
    team: &'a Team,
    items: &'a mut Buffer<Item>,
    shield: EnabledMut<'a, Shield>,
    handle: Option<&'a Handle>,
}

impl Fighter<'_> {
    fn hit(&mut self) {
        self.body.health.0 -= self.team.0;
        self.items.push(Item(self.handle.map_or(0, |handle| handle.0)));
        self.shield.set(false);
    }
}

fn spawn_fighter(world: &mut World) -> Entity {
    world.spawn((Health(10), Team(3), Buffer::<Item>::new(), Shield(0)))
}

#[test]
fn aspect_requires_its_nested_fields_but_not_its_optional_ones() {
    let mut world = world();
    let (plain, equipped) = (spawn_fighter(&mut world), spawn_fighter(&mut world));
    world.insert(equipped, Handle(5)).unwrap();
    let bystander = world.spawn(Health(1));
    assert_eq!(matching::<WithAspect<Fighter>>(&mut world), [plain, equipped]);
    let mut query = world.query::<Fighter, ()>();
    assert!(query.get_mut(bystander).is_none());
    assert_eq!(query.get(plain).unwrap().body.entity, plain);
    assert_eq!(query.get_mut(plain).unwrap().body.entity, plain);
    query.get_mut(equipped).unwrap().hit();
    assert_eq!(world.get(equipped), Some(&Buffer::from([Item(5)])));
}

#[test]
fn job_writes_through_an_aspect() {
    #[system(parallel)]
    fn strike(mut fighter: Fighter) {
        fighter.hit();
    }
    let mut world = World::with_threads(2);
    let entity = spawn_fighter(&mut world);
    world.run_system(StrikeSystem).unwrap();
    world.run_system(StrikeSystem).unwrap();
    assert_eq!(world.get(entity), Some(&Health(7)), "a disabled shield no longer matches");
}

#[test]
fn read_only_aspect_stamps_nothing_and_aliases_no_write() {
    let mut world = world();
    let entity = spawn_fighter(&mut world);
    let since = world.checkpoint();
    let mut query = world.query::<(ReadOnly<Fighter>, &Health), ()>();
    assert_eq!(query.get_mut(entity).unwrap().0.body.health, &Health(10));
    assert_eq!(world.change_version::<Health>(entity), Some(since));
    assert_panics(|| world.query::<(Fighter, Body), ()>().count(), &["`Health`"]);
}
