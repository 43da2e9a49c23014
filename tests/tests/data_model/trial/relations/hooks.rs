//! The hooks of the components, which keep a ledger of the values in the world.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs_core::Link;
use ecs_core::prelude::*;

use super::kinds::{Edge, Element, Fuse, Kind};

pub type Ledger = BTreeSet<(Kind, Entity, Edge)>;

thread_local! {
    static LEDGER: RefCell<Ledger> = const { RefCell::new(Ledger::new()) };
    static CALLS: Cell<usize> = const { Cell::new(0) };
    /// The call that panics, once it has done its work.
    static FAILING: Cell<Option<usize>> = const { Cell::new(None) };
}

pub fn ledger() -> Ledger {
    LEDGER.with_borrow(Ledger::clone)
}

pub fn set_ledger(ledger: Ledger) {
    LEDGER.set(ledger);
}

/// How many hooks have run since this was last asked.
pub fn take_calls() -> usize {
    CALLS.take()
}

/// The payload of a hook's panic.
struct HookFailure;

fn count_call() {
    let call = CALLS.replace(CALLS.get() + 1);
    if FAILING.get() == Some(call) {
        resume_unwind(Box::new(HookFailure));
    }
}

/// Makes the hook panic that is the `nth` to run in `body`. Gives `None` if there was one.
pub fn failing<R>(nth: usize, body: impl FnOnce() -> R) -> Option<R> {
    let call = CALLS.get() + nth;
    FAILING.set(Some(call));
    let outcome = catch_unwind(AssertUnwindSafe(body));
    FAILING.set(None);
    match outcome {
        Err(payload) if !payload.is::<HookFailure>() => resume_unwind(payload),
        _ => assert_eq!(outcome.is_err(), CALLS.get() > call, "a hook's panic is passed on"),
    }
    outcome.ok()
}

pub fn enters<T: Element>(value: &T, entity: Entity, hook: Hook) {
    let entry = (T::KIND, entity, value.edge());
    assert!(hook.contains(entity), "{entry:?} has not landed");
    assert!(LEDGER.with_borrow_mut(|it| it.insert(entry)), "{entry:?} entered twice");
    count_call();
}

pub fn leaves<T: Element>(value: &T, entity: Entity, hook: Hook) {
    let entry = (T::KIND, entity, value.edge());
    assert!(hook.is_living(entity) || T::KIND == Kind::Handle, "{entry:?} is gone already");
    assert!(LEDGER.with_borrow_mut(|it| it.remove(&entry)), "{entry:?} left, and was not there");
    count_call();
}

pub fn fuse_leaves(fuse: &Fuse, entity: Entity, mut hook: Hook) {
    hook.commands().despawn(entity);
    leaves(fuse, entity, hook);
}

pub fn edge_enters<R: Element + Link>(edge: &R, source: Entity, hook: Hook) {
    assert_listed(edge, source, &hook);
    enters(edge, source, hook);
}

pub fn edge_leaves<R: Element + Link>(edge: &R, source: Entity, hook: Hook) {
    assert_listed(edge, source, &hook);
    leaves(edge, source, hook);
}

fn assert_listed<R: Element + Link>(edge: &R, source: Entity, hook: &Hook) {
    let target = edge.edge().0;
    let list = hook.get::<Sources<R>>(target);
    let is_listed = list.is_some_and(|list| list.iter().any(|&it| it.into() == source));
    assert_eq!(is_listed, hook.is_living(target), "{:?} from {source} to {target}", R::KIND);
}
