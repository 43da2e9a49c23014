//! Mistakes that `#[job]` reports.

use ecs_core::prelude::*;

#[job]
fn on_a_function() {}

struct NoExecute;

#[job]
impl NoExecute {}

struct OnATrait;

#[job]
impl Drop for OnATrait {
    fn drop(&mut self) {}
}

struct Borrows<'a>(&'a str);

#[job]
impl<'a> Borrows<'a> {
    fn execute(&self) {}
}

struct ByValue;

#[job]
impl ByValue {
    fn execute(self) {}
}

struct GenericMethod;

#[job]
impl GenericMethod {
    fn execute<T: Component>(&self, _value: &T) {}
}

struct FilteredOnce;

#[job(once, filter = With<Prefab>)]
impl FilteredOnce {
    fn execute(&self) {}
}

struct UnknownIsa;

#[job(isa = sse2)]
impl UnknownIsa {
    fn execute(&self) {}
}

struct MisspelledKind;

#[job(chunks)]
impl MisspelledKind {
    fn execute(&self, _entities: &[Entity]) {}
}

fn main() {}
