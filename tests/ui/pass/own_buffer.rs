//! The macros know `Buffer` by name, and must leave alone another type that has it.

use ecs_core::prelude::*;

const SIZE: usize = 4;

#[derive(Default)]
struct Buffer<const N: usize>;

mod unsized_contents {
    pub struct Buffer<T: ?Sized>(pub Box<T>);
}

#[system]
fn keep(
    _fixed: Local<Buffer<SIZE>>,
    _slice: Local<Option<unsized_contents::Buffer<[u8]>>>,
    _callback: Local<Option<for<'a> fn(unsized_contents::Buffer<&'a u8>)>>,
) {
}

fn main() {
    assert!(World::with_threads(1).run_system(KeepSystem).is_ok());
}
