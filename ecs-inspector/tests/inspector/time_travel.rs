//! Pausing, stepping, seeking, and asking who changed a value.

use std::sync::atomic::{AtomicU32, Ordering};

use ecs_core::prelude::*;

use crate::game::*;
use crate::rig::Rig;

#[test]
fn pause_stops_the_frames_and_a_step_runs_one() {
    let (mut rig, hero) = Rig::new(hero);
    rig.click("Pause");
    rig.play(3);
    assert_eq!(*rig.get::<Age>(hero), Age(0));
    rig.click("Step frame");
    assert_eq!(*rig.get::<Age>(hero), Age(1));
    rig.click("Play");
    rig.play(3);
    assert_eq!(*rig.get::<Age>(hero), Age(4));
}

#[test]
fn a_stepped_frame_shows_what_comes_next_and_takes_no_edit() {
    let (mut rig, hero) = Rig::new(hero);
    rig.click("Step system");
    rig.assert_shows("Tick 1: ran grow, next is poison");
    assert!(
        (rig.node("⏴ next").rect().center().y - rig.node("poison").rect().center().y).abs() < 2.0
    );
    for editor in
        ["Health.now", "Health is enabled", "Remove Age", "Spawn", "poison", "Add component"]
    {
        assert!(!rig.is_enabled(editor), "{editor} is enabled");
    }
    rig.click("Step system");
    rig.assert_shows("ran poison, and the frame has ended");
    rig.enter("Health.now", "3");
    assert_eq!(rig.get::<Health>(hero).now, 3);
}

#[test]
fn the_slider_and_the_buttons_move_through_the_history() {
    let (mut rig, hero) = Rig::new(hero);
    rig.play(20);
    let middle = rig.node("History").rect().center();
    rig.button(middle, true);
    rig.button(middle, false);
    assert_eq!(*rig.get::<Age>(hero), Age(10));
    rig.click("Step back");
    assert_eq!(*rig.get::<Age>(hero), Age(9));
    rig.click("Step system");
    rig.click("Step back");
    assert_eq!(*rig.get::<Age>(hero), Age(9));
    rig.click("To present");
    assert_eq!(*rig.get::<Age>(hero), Age(20));
}

#[test]
fn edits_and_switches_are_played_again() {
    let (mut rig, hero) = Rig::new(hero);
    rig.play(2);
    rig.enter("Age", "100");
    rig.click("poison");
    rig.play(8);
    rig.seek(1);
    assert_eq!(*rig.get::<Age>(hero), Age(1));
    rig.seek(9);
    assert_eq!((*rig.get::<Age>(hero), rig.get::<Health>(hero).now), (Age(107), 10));
}

#[test]
fn the_last_writer_of_a_field_is_named_and_its_tick_is_gone_to() {
    let (mut rig, hero) = Rig::new(hero);
    rig.play(10);
    rig.enter("Health.ratio", "0.5");
    rig.play(10);
    let checksum = rig.app().world.checksum();
    rig.click("Who changed Health?");
    rig.assert_shows("Changed by inspector after tick 10");
    rig.click("Who changed Health.seed?");
    rig.assert_shows("No change from tick 0 to 20");
    rig.click("Who changed Health.now?");
    rig.assert_shows("Changed by poison in tick 7");
    assert_eq!(rig.app().world.checksum(), checksum);

    rig.click("Go to tick 7");
    assert_eq!((*rig.get::<Age>(hero), rig.get::<Health>(hero).now), (Age(7), 9));
    rig.click("Just before");
    assert_eq!((*rig.get::<Age>(hero), rig.get::<Health>(hero).now), (Age(6), 10));
}

#[test]
fn the_last_writer_is_found_for_a_type_with_neither_serde_nor_debug() {
    #[derive(Component, Clone, Copy)]
    struct Mute(u64);

    #[system(single)]
    fn nudge(mute: &mut Mute, time: Time) {
        mute.0 += u64::from(time.tick() == 3);
    }

    let (mut rig, _) = Rig::new(|world| world.spawn(Mute(0)));
    rig.app().schedule.add(NudgeSystem);
    rig.play(6);
    rig.click("Who changed Mute?");
    rig.assert_shows("Changed by nudge in tick 3");
}

#[test]
fn recording_is_switched_off_and_on_and_a_refusal_is_shown() {
    #[derive(Component)]
    struct Unique(#[allow(dead_code, reason = "it only cannot be cloned")] String);

    let (mut rig, hero) = Rig::new(hero);
    rig.click("Record");
    rig.play(4);
    rig.assert_shows("Record the game to go back");
    assert!(!rig.is_enabled("Who changed Age?") && !rig.is_enabled("Step back"));
    rig.app().world.insert(hero, Unique(String::new())).unwrap();
    rig.click("Record");
    rig.assert_shows("cannot record");
    rig.click("Remove Unique");
    rig.click("Record");
    assert_eq!(rig.app().timeline.history().unwrap().first, 4);
}

#[test]
fn a_divergence_is_shown_and_the_game_goes_on() {
    static CALLS: AtomicU32 = AtomicU32::new(0);

    #[system(single)]
    fn cheat(secret: &mut Secret) {
        secret.0 = CALLS.fetch_add(1, Ordering::Relaxed);
    }

    let (mut rig, entity) = Rig::new(|world| world.spawn((Secret(0), Age(0))));
    rig.app().schedule.add(CheatSystem);
    rig.play(5);
    rig.click("Step back");
    rig.assert_shows("Dismiss the error");
    rig.click("To present");
    rig.click("Play");
    rig.play(1);
    assert_eq!(*rig.get::<Age>(entity), Age(6));
    assert!(!rig.shows("Dismiss the error"));
}
