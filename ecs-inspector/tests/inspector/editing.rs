//! The editors of components and resources.

use ecs_core::prelude::*;
use ecs_transforms::Parent;
use egui::Key;
use glam::{Quat, Vec3};

use crate::game::*;
use crate::rig::Rig;

fn sheet() -> (Rig, Entity) {
    Rig::new(|world| world.spawn(Sheet::default()))
}

#[test]
fn a_typed_number_is_written_and_its_neighbours_keep_their_bits() {
    let ratio = f32::from_bits(0x7fc0_1234);
    let (mut rig, orc) =
        Rig::new(|world| world.spawn(Health { now: 1, seed: u64::MAX - 1, ratio }));
    rig.enter("Health.now", "42");
    let health = rig.get::<Health>(orc);
    assert_eq!((health.now, health.seed, health.ratio.to_bits()), (42, u64::MAX - 1, 0x7fc0_1234));
}

#[test]
fn a_click_selects_all_the_digits_of_a_number() {
    let (mut rig, hero) = Rig::new(hero);
    rig.click("Health.ratio");
    rig.write("2");
    rig.press(Key::Enter);
    assert_eq!(rig.get::<Health>(hero).ratio, 2.0);
}

#[test]
fn a_u64_keeps_all_its_digits() {
    let (mut rig, hero) = Rig::new(hero);
    for seed in [u64::MAX - 2, 5, (1 << 53) + 1] {
        rig.enter("Health.seed", &seed.to_string());
        assert_eq!(rig.get::<Health>(hero).seed, seed);
    }
}

#[test]
fn a_refused_edit_shows_its_error_and_changes_nothing() {
    let (mut rig, hero) = Rig::new(hero);
    let before = (rig.app().world.checksum(), rig.record_size());
    rig.enter("Health.now", "300");
    rig.assert_shows("expected u8");
    assert_eq!((rig.app().world.checksum(), rig.record_size()), before);
    assert_eq!(rig.node("Health.now").value().unwrap(), "10");

    rig.enter("Health.now", "30");
    assert_eq!(rig.get::<Health>(hero).now, 30);
    assert!(!rig.shows("expected u8"));
}

#[test]
fn a_parent_that_would_close_a_cycle_is_refused() {
    let (mut rig, middle) = Rig::new(|world| {
        let top = world.spawn(name("Top"));
        let middle = world.spawn((name("Middle"), Parent(top)));
        world.spawn((name("Foot"), Parent(middle)));
        middle
    });
    let parent = *rig.get::<Parent>(middle);
    rig.click("Choose Parent");
    let foot = rig.texts().into_iter().find(|text| text.starts_with("Foot ")).unwrap();
    rig.click_last(&foot);
    rig.assert_shows("cannot write");
    assert_eq!(*rig.get::<Parent>(middle), parent);
}

#[test]
fn a_drag_stays_in_range_and_writes_only_when_the_value_changes() {
    let (mut rig, hero) = Rig::new(hero);
    let held = rig.drag("Health.now", -200.0);
    assert_eq!(rig.get::<Health>(hero).now, 0);
    let before = (rig.record_size(), rig.app().world.change_version::<Health>(hero));
    rig.draw();
    rig.button(held - egui::vec2(50.0, 0.0), false);
    assert_eq!((rig.record_size(), rig.app().world.change_version::<Health>(hero)), before);
}

#[test]
fn typing_outlasts_the_frames_that_change_the_value_and_escape_cancels_it() {
    let (mut rig, hero) = Rig::new(hero);
    rig.type_in("Age", "500");
    rig.play(3);
    rig.press(Key::Enter);
    assert_eq!(*rig.get::<Age>(hero), Age(500));

    rig.type_in("Age", "900");
    rig.press(Key::Escape);
    assert_eq!(*rig.get::<Age>(hero), Age(500));
}

#[test]
fn texts_boxes_variants_options_and_vectors_are_edited() {
    let (mut rig, entity) = sheet();
    rig.enter("Sheet.title", "Sir");
    rig.click("Sheet.is_brave");
    rig.click("Sheet.order");
    rig.click("Walk");
    rig.enter("Sheet.order.Walk.speed", "1.5");
    rig.click("Sheet.luck is set");
    rig.enter("Sheet.luck", "-3");
    rig.enter("Sheet.place.y", "2.25");
    let expected = Sheet {
        title: "Sir".into(),
        is_brave: true,
        order: Order::Walk { speed: 1.5 },
        luck: Some(-3),
        place: Vec3::new(0.0, 2.25, 0.0),
        ..Sheet::default()
    };
    assert_eq!(*rig.get::<Sheet>(entity), expected);
}

#[test]
fn a_quaternion_is_edited_as_angles_which_stay_as_typed() {
    let (mut rig, entity) = sheet();
    rig.enter("Sheet.facing.x", "120");
    rig.enter("Sheet.facing.y", "30");
    let expected =
        Quat::from_rotation_y(30_f32.to_radians()) * Quat::from_rotation_x(120_f32.to_radians());
    assert!(rig.get::<Sheet>(entity).facing.abs_diff_eq(expected, 1e-6));
    assert_eq!(rig.node("Sheet.facing.x").value().unwrap(), "120°");
}

#[test]
fn lists_and_maps_gain_and_lose_items() {
    let (mut rig, entity) = sheet();
    rig.click("Add to Sheet.bag");
    rig.click("Add to Sheet.bag");
    rig.enter("Sheet.bag[1]", "9");
    rig.click("Remove Sheet.bag[0]");
    assert_eq!(rig.get::<Sheet>(entity).bag, [9]);

    rig.enter("New key of Sheet.skills", "a.b");
    rig.click("Add to Sheet.skills");
    rig.enter("Sheet.skills[\"a.b\"]", "4");
    assert_eq!(rig.get::<Sheet>(entity).skills["a.b"], 4);
    rig.click("Remove Sheet.skills[\"a.b\"]");
    assert!(rig.get::<Sheet>(entity).skills.is_empty());
}

#[test]
fn a_component_is_disabled_removed_and_added_from_a_draft() {
    let (mut rig, hero) = Rig::new(hero);
    rig.click("Health is enabled");
    assert_eq!(rig.app().world.is_enabled::<Health>(hero), Some(false));
    rig.click("Remove Age");
    assert!(!rig.app().world.has::<Age>(hero));

    rig.click("Add component");
    rig.click("Age");
    rig.enter("Age", "33");
    assert!(!rig.app().world.has::<Age>(hero));
    rig.click("Add");
    assert_eq!(*rig.get::<Age>(hero), Age(33));
}

#[test]
fn a_type_that_is_not_reflected_shows_its_debug_text_and_what_to_add() {
    let (mut rig, entity) = Rig::new(|world| world.spawn(Secret(77)));
    rig.assert_shows(&format!("({})", rig.get::<Secret>(entity).0));
    rig.assert_shows("derive `Serialize` and `Deserialize`");
    rig.click("Remove Secret");
    assert!(!rig.app().world.has::<Secret>(entity));
}

#[test]
fn a_resource_and_a_state_are_edited() {
    let (mut rig, _) = Rig::new(|world| {
        world.insert_resource(Weather { wind: 1 });
        world.set_state(Phase::Day);
        hero(world)
    });
    rig.play(1);
    rig.click("Resources");
    rig.enter("Weather.wind", "-8");
    assert_eq!(*rig.app().world.resource::<Weather>().unwrap(), Weather { wind: -8 });
    rig.click("Phase");
    rig.click("Night");
    rig.play(1);
    assert_eq!(rig.node("Phase").value().unwrap(), "Night");
}

#[test]
fn looking_changes_no_checksum_and_no_version() {
    let (mut rig, hero) = Rig::new(|world| {
        let hero = hero(world);
        world
            .insert(hero, Sheet { facing: Quat::from_rotation_y(1.234), ..Sheet::default() })
            .unwrap();
        world.insert_resource(Weather { wind: 1 });
        hero
    });
    rig.play(2);
    let state = |rig: &mut Rig| {
        let (size, world) = (rig.record_size(), &rig.app().world);
        let versions = [world.change_version::<Health>(hero), world.change_version::<Sheet>(hero)];
        (world.version(), versions, world.resource_version::<Weather>(), size)
    };
    let (checksum, before) = (rig.app().world.checksum(), state(&mut rig));
    // A field shows fewer digits than its value has.
    for field in ["Health.ratio", "Sheet.facing.y", "Health.seed", "Sheet.title", "Health.now"] {
        rig.click(field);
    }
    rig.press(Key::Tab);
    rig.press(Key::Tab);
    for tab in ["Resources", "Archetypes", "Systems", "Components"] {
        rig.click(tab);
    }
    assert_eq!((state(&mut rig), rig.app().world.checksum()), (before, checksum));
}
