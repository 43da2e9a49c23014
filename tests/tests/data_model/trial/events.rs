//! Events from a parallel job and from outside, with one reader before the job and one after it.

use ecs_core::prelude::*;

use super::Trial;
use super::hooks::{POOLED, Token};
use super::kinds::*;

enum Call {
    /// Jobs make no tokens.
    OfEntity(u32),
    FromOutside(Token<POOLED>),
}

#[system(parallel, filter = With<Switch>)]
fn call(entity: Entity, tracked: &Tracked, mut calls: Emit<Call>) {
    if tracked.0.is_multiple_of(2) {
        calls.send_keyed(entity.index() as usize, Call::OfEntity(tracked.0));
    }
}

/// Keeps the numbers that its last update heard.
#[derive(Clone, Default)]
struct Listener<const LATE: bool>(Vec<u32>);

#[system]
impl<const LATE: bool> Listener<LATE> {
    fn update(&mut self, calls: Events<Call>) {
        let number = |call: &Call| match call {
            Call::OfEntity(number) => *number,
            Call::FromOutside(token) => token.get(),
        };
        self.0 = calls.iter().map(number).collect();
    }
}

pub fn add_systems(schedule: &mut Schedule) {
    schedule.add_all((Listener::<false>::default(), CallSystem, Listener::<true>::default()));
}

/// The numbers that each listener has yet to hear.
#[derive(Clone, Default)]
pub struct Unheard {
    early: Vec<u32>,
    late: Vec<u32>,
    late_is_off: bool,
    /// How many of `late` were sent before it was switched off, and have waited for it since.
    kept: usize,
}

impl Unheard {
    pub fn forget(&mut self) {
        *self = Self { late_is_off: self.late_is_off, ..Self::default() };
    }
}

impl Trial<'_> {
    pub fn send_events(&mut self) {
        let unheard = &mut self.model.unheard;
        if self.choices.one_in(4) {
            unheard.late_is_off ^= true;
            unheard.kept = unheard.late.len();
            self.schedule.set_enabled::<Listener<true>>(!unheard.late_is_off);
        }
        for number in (self.choices.number()..).take(self.choices.pick([1, 3, 20])) {
            self.world.send(Call::FromOutside(Token::new(number)));
            unheard.early.push(number);
            unheard.late.push(number);
        }
    }

    /// For the end of a frame.
    pub fn check_events(&mut self) {
        let mut callers = self.model.tracked(|row, n| row.is_on() && n.is_multiple_of(2));
        callers.sort_by_key(|caller| caller.index());
        let number = |caller| self.model.rows[caller].get::<Tracked>().unwrap();
        let called: Vec<_> = callers.iter().map(number).collect();

        let Unheard { early, late, late_is_off, kept } = &mut self.model.unheard;
        late.extend(&called);
        assert_eq!(self.schedule.get::<Listener<false>>().unwrap().0, *early);
        if !*late_is_off {
            assert_eq!(self.schedule.get::<Listener<true>>().unwrap().0, *late);
        }
        late.truncate(if *late_is_off { *kept } else { 0 });
        *early = called;
    }
}
