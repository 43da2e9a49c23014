//! A component of each kind, each of which stands for one number in the model.

use std::cell::Cell;
use std::rc::Rc;

use ecs_core::prelude::*;

thread_local!(static TOKENS: Cell<isize> = const { Cell::new(0) });

/// The number of tokens that are alive.
pub fn tokens() -> isize {
    TOKENS.get()
}

/// A counted number on the heap.
pub struct Token(Box<u32>);

impl Token {
    fn new(number: u32) -> Self {
        TOKENS.set(tokens() + 1);
        Self(Box::new(number))
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        Self::new(*self.0)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        TOKENS.set(tokens() - 1);
    }
}

#[derive(Component, Clone)]
#[component(track_rows)]
pub struct Tracked(pub u32);

#[derive(Component, Clone)]
pub struct Owned(Token);

#[derive(Component, Clone)]
#[component(enableable)]
pub struct Switch(pub u32);

#[derive(Component, Clone)]
pub struct Tag;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(shared)]
pub struct Team(pub u32);

#[derive(Component, Clone)]
#[component(buffer = 2)]
pub struct Item(Token);

#[derive(Component, Clone, Default)]
#[component(chunk)]
pub struct Bounds(Vec<u8>);

#[derive(Component, Clone)]
#[component(cleanup)]
pub struct Handle(Token);

#[derive(Component, Clone)]
#[component(managed)]
pub struct Script(Rc<u32>, Token);

/// Large enough for chunks of 16 rows or fewer.
#[derive(Component, Clone)]
pub struct Wide([u32; 150]);

#[derive(Component, Clone)]
pub struct Target(pub Entity);

/// A component that the model keeps as a number.
pub trait Modelled: Component + Clone {
    const SLOT: usize;
    fn make(number: u32) -> Self;
    fn number(&self) -> u32;
}

macro_rules! modelled {
    ($($slot:literal $ty:ty: $make:expr, $number:expr;)*) => {$(
        impl Modelled for $ty {
            const SLOT: usize = $slot;
            fn make(number: u32) -> Self {
                $make(number)
            }
            fn number(&self) -> u32 {
                let number: fn(&Self) -> u32 = $number;
                number(self)
            }
        }
    )*};
}

pub const SLOTS: usize = 12;

modelled! {
    0 Tracked: Tracked, |it| it.0;
    1 Owned: |n| Owned(Token::new(n)), |it| *it.0.0;
    2 Switch: Switch, |it| it.0;
    3 Tag: |_| Tag, |_| 0;
    4 Team: |n| Team(n % 3), |it| it.0;
    5 Buffer<Item>: |n| (0..n % 4).map(|i| Item(Token::new(i))).collect(),
        |it| it.iter().zip(0..).filter(|(item, i)| *item.0.0 == *i).count() as u32;
    6 Bounds: |_| Bounds(vec![0; 4]), |it| it.0.iter().map(|&byte| u32::from(byte)).sum();
    7 Handle: |n| Handle(Token::new(n)), |it| *it.0.0;
    8 Script: |n| Script(Rc::new(n), Token::new(n)), |it| *it.0;
    9 Wide: |n| Wide([n; 150]), |it| it.0[149];
    10 Prefab: |_| Prefab, |_| 0;
    11 Disabled: |_| Disabled, |_| 0;
}

/// Calls a generic method with the type of a slot.
macro_rules! with_kind {
    ($slot:expr, $target:ident.$method:ident $args:tt) => {
        match $slot {
            0 => $target.$method::<Tracked> $args,
            1 => $target.$method::<Owned> $args,
            2 => $target.$method::<Switch> $args,
            3 => $target.$method::<Tag> $args,
            4 => $target.$method::<Team> $args,
            5 => $target.$method::<Buffer<Item>> $args,
            6 => $target.$method::<Bounds> $args,
            7 => $target.$method::<Handle> $args,
            8 => $target.$method::<Script> $args,
            9 => $target.$method::<Wide> $args,
            10 => $target.$method::<Prefab> $args,
            _ => $target.$method::<Disabled> $args,
        }
    };
}
pub(crate) use with_kind;
