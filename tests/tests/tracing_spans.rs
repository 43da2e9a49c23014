//! The spans of the `tracing` feature. Workers report to the global subscriber, so this binary has
//! one test.

#![forbid(unsafe_code)]

use std::fmt::Debug;
use std::sync::Mutex;

use ecs_core::prelude::*;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber, field::Field};

/// Each span, and how often it was entered and left.
static SPANS: Mutex<Vec<(String, u32, u32)>> = Mutex::new(Vec::new());

struct Recorder;

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() <= Level::INFO
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut text = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn Debug| text += &format!(" {field}={value:?}"));
        let mut spans = SPANS.lock().unwrap();
        spans.push((text, 0, 0));
        Id::from_u64(spans.len() as u64)
    }

    fn enter(&self, id: &Id) {
        SPANS.lock().unwrap()[id.into_u64() as usize - 1].1 += 1;
    }

    fn exit(&self, id: &Id) {
        SPANS.lock().unwrap()[id.into_u64() as usize - 1].2 += 1;
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
}

struct Errand;

#[job(once)]
impl Errand {
    fn execute(&self) {}
}

#[system]
fn dispatch(mut jobs: Jobs<Errand>) {
    jobs.single(Errand);
}

#[test]
fn each_system_and_job_has_a_named_span() {
    tracing::subscriber::set_global_default(Recorder).unwrap();
    for threads in [1, 2] {
        Schedule::new().add(DispatchSystem).update(&mut World::with_threads(threads), 0.0).unwrap();
        let expected = [r#"system name="dispatch""#, r#"job name="Errand""#];
        assert_eq!(
            std::mem::take(&mut *SPANS.lock().unwrap()),
            expected.map(|text| (text.to_owned(), 1, 1))
        );
    }
}
