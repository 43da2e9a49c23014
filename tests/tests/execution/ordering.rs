//! The order of systems and groups, and constraints that cannot hold.

use ecs_core::prelude::*;
use ecs_core::{BeginVariableRate, EndVariableRate, ErrorKind, VariableRate};

use crate::execution::support::*;

#[test]
fn free_systems_run_in_the_order_added() {
    loggers! { zebra(); ant(); }
    let mut world = World::with_threads(1);
    assert_eq!(frame(&mut schedule_of((ZebraSystem, AntSystem)), &mut world, 0.0), "zebra ant");
    assert_eq!(frame(&mut schedule_of((AntSystem, ZebraSystem)), &mut world, 0.0), "ant zebra");
}

#[test]
fn each_band_is_sorted_by_its_constraints() {
    loggers! {
        f(last); e(last, before = FSystem); d(after = CSystem); c(after = BSystem);
        b(first, after = ASystem); a(first);
    }
    let mut schedule = schedule_of((FSystem, ESystem, DSystem, CSystem, BSystem, ASystem));
    assert_eq!(frame(&mut schedule, &mut World::with_threads(1), 0.0), "a b c d e f");
    assert_eq!(schedule.warnings(), [""; 0], "the bands already put `c` after `b`");
}

#[test]
fn standard_groups_and_points_run_in_their_order() {
    loggers! {
        present(group = Presentation); late(group = LateSimulation); post(after = Transform);
        transform(group = Transform); user(); variable(group = VariableRate); fixed(group = FixedStep);
    }
    fn mark(list: &mut ecs_core::CommandList, name: &'static str) {
        list.run(move |_| log(name));
    }
    #[system(group = Initialization)]
    fn init(
        mut a: Commands<BeginInitialization>,
        mut b: Commands<EndInitialization>,
        mut c: Commands<BeginSimulation>,
        mut d: Commands,
        mut e: Commands<BeginPresentation>,
    ) {
        log("init");
        mark(&mut a, "[init");
        mark(&mut b, "init]");
        mark(&mut c, "[sim");
        mark(&mut d, "sim]");
        mark(&mut e, "[present");
    }
    #[system(group = Initialization)]
    fn rates(
        mut a: Commands<BeginFixedStep>,
        mut b: Commands<EndFixedStep>,
        mut c: Commands<BeginVariableRate>,
        mut d: Commands<EndVariableRate>,
    ) {
        mark(&mut a, "[fixed");
        mark(&mut b, "fixed]");
        mark(&mut c, "[variable");
        mark(&mut d, "variable]");
    }
    let mut schedule = schedule_of((PresentSystem, LateSystem, PostSystem, TransformSystem));
    schedule.add_all((UserSystem, VariableSystem, FixedSystem, InitSystem, RatesSystem));
    let mut world = World::with_threads(1);
    assert_eq!(
        frame(&mut schedule, &mut world, 0.0),
        "init init] [sim [fixed fixed fixed] [variable variable variable] user transform post late \
         sim] [present present"
    );
    let next = frame(&mut schedule, &mut world, 0.0);
    assert!(next.starts_with("[init init "), "commands that missed a point wait for it: {next}");
}

#[test]
fn cycle_is_refused_with_its_members_alone() {
    loggers! {
        rock(after = PaperSystem); paper(after = ScissorsSystem); scissors(after = RockSystem);
        bystander(after = RockSystem);
    }
    let mut schedule = schedule_of((BystanderSystem, RockSystem, PaperSystem, ScissorsSystem));
    let error = schedule.update(&mut World::with_threads(1), 0.0).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidSchedule);
    assert_mentions(
        error.message(),
        &["`rock` has `after = PaperSystem`", "`paper`", "`scissors`", "ordering.rs:"],
    );
    assert!(!error.message().contains("bystander"), "{error}");
    assert_eq!(take_log(), "");
}

#[test]
fn group_inside_itself_is_refused() {
    #[system_group(group = Egg)]
    struct Hen;
    #[system_group(group = Hen)]
    struct Egg;
    let result = schedule_of((Hen,)).update(&mut World::with_threads(1), 0.0);
    assert_fails(result, ErrorKind::InvalidSchedule, &["`Hen` is in `Egg` is in `Hen`"]);
}

#[test]
fn constraint_without_effect_is_reported_and_dropped() {
    loggers! { vain(after = VainSystem); lonely(after = MissingSystem); missing(); }
    let mut schedule = schedule_of((VainSystem, LonelySystem));
    let warnings = schedule.warnings();
    assert_eq!(warnings.len(), 2);
    assert_mentions(&warnings[0], &["`vain`", "itself"]);
    assert_mentions(&warnings[1], &["`lonely`", "MissingSystem", "not in the schedule"]);
    assert_eq!(frame(&mut schedule, &mut World::with_threads(1), 0.0), "vain lonely");
}

#[test]
fn constraint_that_groups_or_bands_contradict_is_refused() {
    #[system_group]
    struct Physics;
    loggers! {
        plain(); stranger(group = Presentation, before = PlainSystem); eager(first, after = PlainSystem);
        tardy(last, before = PlainSystem); ticking(group = FixedStep, after = PlainSystem);
        inner(group = Physics, after = Physics);
    }
    for (mut schedule, parts) in [
        (
            schedule_of((StrangerSystem,)),
            ["`stranger`", "`Simulation` always runs before `Presentation`"],
        ),
        (schedule_of((EagerSystem,)), ["`eager`", "`eager` is `first`"]),
        (schedule_of((TardySystem,)), ["`tardy`", "`tardy` is `last`"]),
        (schedule_of((TickingSystem,)), ["`ticking`", "`FixedStep` is `first`"]),
        (schedule_of((InnerSystem,)), ["`inner`", "inside"]),
    ] {
        let result = schedule.add(PlainSystem).update(&mut World::with_threads(1), 0.0);
        assert_fails(result, ErrorKind::InvalidSchedule, &parts);
        assert_eq!(take_log(), "");
    }
}

#[test]
fn constraint_across_groups_orders_the_groups() {
    #[system_group]
    struct Physics;
    #[system_group(group = Physics)]
    struct Contacts;
    #[system_group]
    struct Brains;
    loggers! {
        collide(group = Contacts); react(after = CollideSystem); think(group = Brains, before = CollideSystem);
        draw(group = Presentation, after = ThinkSystem); ponder(group = Brains, after = CollideSystem);
    }
    let (mut world, mut schedule) = (
        World::with_threads(1),
        schedule_of((DrawSystem, ReactSystem, CollideSystem, ThinkSystem)),
    );
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "think collide react draw");
    assert_eq!(schedule.warnings(), [""; 0]);

    let result = schedule.add(PonderSystem).update(&mut world, 0.0);
    assert_fails(
        result,
        ErrorKind::InvalidSchedule,
        &["`think`", "`ponder`", "puts `Physics` before `Brains`"],
    );
}
