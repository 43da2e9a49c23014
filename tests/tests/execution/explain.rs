//! The description of a frame.

use ecs_core::prelude::*;

use crate::execution::support::*;

#[test]
fn explanation_shows_order_access_edges_and_sync_points() {
    #[system(parallel)]
    fn produce(_a: &mut A, _out: Emit<u8>) {}
    #[system(parallel)]
    fn consume(_a: &A, _b: &mut B, _commands: Commands) {}
    #[system(after = ConsumeSystem)]
    fn report(_b: Query<&B>, _events: Events<u8>) {}
    let text = schedule_of((ReportSystem, ProduceSystem, ConsumeSystem)).explain();
    assert_mentions(
        &text,
        &[
            "\n  produce\n    job produce: writes A; emits u8\n  consume\n    job consume: writes B; \
         reads A; records for EndSimulation; waits for job produce\n  report: reads B; receives u8; \
         waits for job produce, job consume\n",
            "\n  [BeginSimulation]\n",
            "\n  [EndSimulation]: sync point when it has commands\n",
            "end of frame: sync point\n",
        ],
    );
}

#[test]
fn explanation_shows_pauses_steps_and_mistakes() {
    loggers! { vain(after = VainSystem); hen(after = EggSystem); egg(after = HenSystem); }
    let mut schedule = schedule_of((VainSystem,));
    schedule.set_step::<FixedStep>(0.5).set_enabled::<FixedStep>(false);
    assert_mentions(
        &schedule.explain(),
        &["FixedStep: switched off; once per 0.5 s", "warning: `vain`"],
    );
    assert_mentions(
        &schedule.add_all((HenSystem, EggSystem)).explain(),
        &["error: ", "cannot be ordered"],
    );
}
