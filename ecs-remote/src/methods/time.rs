//! The methods that pause, step, record and seek.

use ecs_core::{MemberKind, RecordOptions, Turn};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Context, parse};
use crate::error::{INVALID_PARAMS, RpcError};
use crate::rpc::Reply;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoParams {}

/// Where the game is now.
fn status(context: &mut Context<'_>) -> Reply {
    let (timeline, _, world) = context.timeline()?;
    Ok(json!({"tick": timeline.current(world), "paused": timeline.is_paused()}).into())
}

fn check_limit(name: &str, value: u64, most: u64) -> Result<(), RpcError> {
    let error = || {
        RpcError::new(INVALID_PARAMS, format_args!("`{name}` is {value}, and the limit is {most}"))
    };
    if value > most { Err(error()) } else { Ok(()) }
}

pub(super) fn pause(context: &mut Context<'_>, params: Value) -> Reply {
    parse::<NoParams>(params)?;
    context.timeline()?.0.pause();
    status(context)
}

pub(super) fn resume(context: &mut Context<'_>, params: Value) -> Reply {
    parse::<NoParams>(params)?;
    let (timeline, schedule, world) = context.timeline()?;
    timeline.resume(schedule, world)?;
    status(context)
}

pub(super) fn step_frame(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        count: Option<u64>,
    }
    let count = parse::<Params>(params)?.count.unwrap_or(1);
    check_limit("count", count, context.session.limits.frames.into())?;
    let (timeline, schedule, world) = context.timeline()?;
    timeline.pause();
    (0..count).try_for_each(|_| timeline.step_frame(schedule, world))?;
    status(context)
}

pub(super) fn step_system(context: &mut Context<'_>, params: Value) -> Reply {
    parse::<NoParams>(params)?;
    let (timeline, schedule, world) = context.timeline()?;
    let step = timeline.step_system(schedule, world)?;
    let kind = |turn: Turn| match turn.kind {
        MemberKind::Group => "group",
        MemberKind::PlaybackPoint => "playback point",
        _ => "system",
    };
    Ok(json!({
        "name": step.ran.map(|turn| turn.name),
        "kind": step.ran.map(kind),
        "skipped": step.was_skipped,
        "tick": step.tick,
        "group_tick": step.ran.and_then(|turn| turn.group_tick),
        "next": step.next.map(|turn| turn.name),
    })
    .into())
}

pub(super) fn record(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        every: Option<u32>,
        budget: Option<usize>,
        check_every: Option<u32>,
    }
    let (Params { every, budget, check_every }, usual) = (parse(params)?, RecordOptions::default());
    check_limit("budget", budget.unwrap_or(0) as u64, context.session.limits.record_bytes)?;
    let options = RecordOptions {
        every: every.unwrap_or(usual.every),
        budget: budget.unwrap_or(usual.budget),
        check_every,
    };
    let (timeline, schedule, world) = context.timeline()?;
    timeline.record(schedule, world, options)?;
    history(context, Value::Null)
}

pub(super) fn stop_recording(context: &mut Context<'_>, params: Value) -> Reply {
    parse::<NoParams>(params)?;
    context.timeline()?.0.stop_recording();
    status(context)
}

pub(super) fn history(context: &mut Context<'_>, params: Value) -> Reply {
    parse::<NoParams>(params)?;
    let history = context.timeline()?.0.history()?;
    Ok(json!({"first": history.first, "last": history.last, "current": history.current}).into())
}

pub(super) fn seek(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        tick: u64,
    }
    let (Params { tick }, (timeline, schedule, world)) = (parse(params)?, context.timeline()?);
    timeline.seek(schedule, world, tick)?;
    status(context)
}
