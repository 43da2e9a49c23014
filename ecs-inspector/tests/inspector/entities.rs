//! Finding entities, going from one to another, and spawning them.

use ecs_core::Timeline;
use ecs_core::prelude::*;
use ecs_inspector::{Inspector, Pane};
use ecs_transforms::Parent;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use crate::game::*;
use crate::rig::Rig;

fn button_of(name: &str, entity: Entity) -> String {
    format!("{name} · {}v{}", entity.index(), entity.generation())
}

#[test]
fn the_search_finds_by_name_and_by_component_also_in_closed_branches() {
    let (mut rig, _) = Rig::new(|world| {
        let camp = world.spawn(name("Camp"));
        world.spawn((name("Old Wolf"), Age(9), Parent(camp)));
        world.spawn((name("Wolf Cub"), Parent(camp)));
        camp
    });
    rig.enter("Search entities", "wOLF");
    rig.assert_shows("2 of 3");
    rig.enter("Search entities", "wolf age");
    rig.assert_shows("1 of 3");
    rig.click("Old Wolf");
    assert_eq!(*rig.get::<Age>(rig.selected().unwrap()), Age(9));
}

#[test]
fn a_link_is_followed_to_its_target_and_back() {
    let (mut rig, dog) = Rig::new(|world| {
        let hero = hero(world);
        world.spawn((name("Dog"), Follows(hero)))
    });
    let hero = rig.get::<Follows>(dog).0;
    rig.click(&button_of("Hero", hero));
    assert_eq!(rig.selected(), Some(hero));
    rig.click(&button_of("Dog", dog));
    assert_eq!(rig.selected(), Some(dog));
}

#[test]
fn an_id_in_a_component_leads_to_its_entity_and_opens_the_tree() {
    let (mut rig, hero) = Rig::new(|world| {
        let cave = world.spawn(name("Cave"));
        let troll = world.spawn((name("Troll"), Parent(cave)));
        world.spawn(Rival(troll))
    });
    let troll = rig.get::<Rival>(hero).0;
    assert!(!rig.texts().contains(&"Troll".to_owned()));
    rig.click(&button_of("Troll", troll));
    assert_eq!(rig.selected(), Some(troll));
    assert!(rig.texts().contains(&"Troll".to_owned()));
}

#[test]
fn an_entity_is_spawned_selected_and_despawned() {
    let (mut rig, hero) = Rig::new(hero);
    rig.click("Spawn");
    let new = rig.selected().unwrap();
    assert!(new != hero && rig.app().world.contains(new));
    rig.click("Despawn");
    assert_eq!(Vec::from_iter(rig.app().world.entities()), [hero]);
    rig.assert_shows("does not exist at this tick");
}

#[test]
fn an_edit_of_a_local_entity_keeps_the_later_record() {
    let (mut rig, camera) = Rig::new(|world| world.spawn_local((Rival(Entity::NULL), Age(0))));
    rig.play(5);
    rig.seek(2);
    rig.enter("Age", "70");
    assert_eq!(*rig.get::<Age>(camera), Age(70));
    rig.click("Remove Rival");
    assert!(!rig.app().world.has::<Rival>(camera));
    assert_eq!(rig.app().timeline.history().unwrap().last, 5);
}

#[test]
fn single_panes_work_in_a_layout_of_the_games_own() {
    let (mut world, mut schedule, mut timeline) =
        (World::with_threads(1), schedule(), Timeline::new());
    let (hero, mut inspector) = (hero(&mut world), Inspector::with_types(types()));
    let mut harness = Harness::builder().with_size([2800.0, 600.0]).build_ui(|ui| {
        ui.columns(Pane::ALL.len(), |columns| {
            for (ui, &pane) in columns.iter_mut().zip(Pane::ALL) {
                inspector.show_pane(ui, pane, &mut timeline, &mut schedule, &mut world);
            }
        });
    });
    for name in ["Hero", "Step frame", "Remove Health"] {
        harness.get_by_label(name).click();
        harness.run_steps(3);
    }
    drop(harness);
    assert_eq!((world.get::<Age>(hero), world.has::<Health>(hero)), (Some(&Age(1)), false));
}
