//! Large games. The tests count widgets and reads, which a clock would only blur.

use std::cell::Cell;

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

use crate::game::*;
use crate::rig::Rig;

thread_local! {
    static READS: Cell<u32> = const { Cell::new(0) };
}

#[derive(Component, Serialize, Deserialize, Clone)]
struct Terrain {
    #[serde(serialize_with = "counting")]
    level: u32,
    heights: Vec<u32>,
}

fn counting<S: Serializer>(level: &u32, to: S) -> Result<S::Ok, S::Error> {
    READS.set(READS.get() + 1);
    level.serialize(to)
}

fn terrain(len: u32) -> (Rig, Entity) {
    let (mut rig, entity) =
        Rig::new(|world| world.spawn(Terrain { level: 0, heights: (0..len).collect() }));
    rig.app().inspector.types_mut().register::<Terrain>();
    rig.draw();
    (rig, entity)
}

#[test]
fn of_100_000_entities_only_those_in_view_are_drawn() {
    let (mut rig, needle) = Rig::new(|world| {
        world.spawn_batch((0..100_000).map(Secret));
        world.spawn(name("Needle"))
    });
    assert!(rig.texts().len() < 300);
    assert!(rig.texts().contains(&"Needle".to_owned()), "the tree has scrolled to the selection");
    rig.app().inspector.select(None);
    rig.enter("Search entities", "needle");
    rig.click("Needle");
    assert_eq!(rig.selected(), Some(needle));
}

#[test]
fn a_large_value_is_paged_and_read_again_only_when_it_has_changed() {
    let (mut rig, entity) = terrain(20_000);
    rig.click("⏵ heights");
    rig.click("Next page");
    assert_eq!(rig.node("Terrain.heights[16]").value().unwrap(), "16");
    assert!(rig.texts().len() < 300);
    (0..10).for_each(|_| rig.draw());
    assert_eq!(READS.get(), 1);

    rig.app().world.get_mut::<Terrain>(entity).unwrap().heights[16] = 5;
    (0..10).for_each(|_| rig.draw());
    assert_eq!((rig.node("Terrain.heights[16]").value().unwrap().as_str(), READS.get()), ("5", 2));

    rig.enter("First item", "19999");
    rig.enter("Terrain.heights[19999]", "1");
    assert_eq!(rig.get::<Terrain>(entity).heights[19_999], 1);
}

#[test]
fn a_large_value_is_up_to_date_at_once_when_the_program_steps_the_game() {
    let (mut rig, entity) = terrain(20_000);
    let app = rig.app();
    app.world.get_mut::<Terrain>(entity).unwrap().level = 4;
    app.timeline.step_frame(&mut app.schedule, &mut app.world).unwrap();
    rig.draw();
    assert_eq!(rig.node("Terrain.level").value().unwrap(), "4");
}

#[test]
fn a_drag_in_a_large_value_is_written_at_its_end() {
    let (mut rig, entity) = terrain(20_000);
    let held = rig.drag("Terrain.level", 40.0);
    assert_eq!(
        (rig.node("Terrain.level").value().unwrap().as_str(), rig.get::<Terrain>(entity).level),
        ("10", 0)
    );
    rig.button(held, false);
    assert_eq!(rig.get::<Terrain>(entity).level, 10);
}
