//! A component of each kind, each of which stands for one number in the model.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use ecs_core::AnyComponent;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::chunks::allow_reset;
use super::hooks::{POOLED, Token};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(track_rows, save = "trial.tracked")]
pub struct Tracked(pub u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "trial.owned")]
pub struct Owned(Token);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(enableable, save = "trial.switch")]
pub struct Switch(pub u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "trial.tag")]
pub struct Tag;

#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(shared, save = "trial.team")]
pub struct Team(Token<POOLED>);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(buffer = 2, save = "trial.item")]
pub struct Item(Token);

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(chunk, save = "trial.bounds")]
pub struct Bounds(pub Token<POOLED>);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(cleanup, save = "trial.handle")]
pub struct Handle(Token);

#[derive(Component, StateHash, Clone)]
#[component(managed, no_save)]
pub struct Script(Rc<u32>, Token);

/// Large enough for chunks of 16 rows or fewer, and aligned beyond a cache line.
#[derive(Component, Clone, Copy)]
#[component(no_save)]
#[repr(align(128))]
pub struct Wide([u32; 150]);

#[derive(Component, Clone, Default)]
#[component(no_snapshot, no_save)]
pub struct Cache(Token);

/// Of a size that no single move copies.
#[derive(Component, Clone, Copy)]
#[component(no_save)]
pub struct Odd([u8; 37]);

/// Its last word is not whole.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(lanes, save = "trial.tiled")]
pub struct Tiled([u16; 11]);

/// All its values have one hash.
#[derive(Component, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[component(shared, save = "trial.layer")]
pub struct Layer(u32);

impl Hash for Layer {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "trial.target")]
pub struct Target(pub Entity);

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(shared, save = "trial.leader")]
pub struct Leader(pub Entity);

/// A component that the model keeps as a number.
pub trait Modelled: AnyComponent + Clone {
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

pub const SLOTS: usize = 16;

/// The slots that a save leaves out.
pub const UNSAVED: [usize; 4] = [Script::SLOT, Wide::SLOT, Cache::SLOT, Odd::SLOT];

modelled! {
    0 Tracked: Tracked, |it| it.0;
    1 Owned: |n| Owned(Token::new(n)), |it| it.0.get();
    2 Switch: Switch, |it| it.0;
    3 Tag: |_| Tag, |_| 0;
    4 Team: |n| Team(Token::new(n % 3)), |it| it.0.get();
    5 Buffer<Item>: |n| (0..n % 4).map(|i| Item(Token::new(i))).collect(),
        |it| it.iter().zip(0..).filter(|(item, i)| item.0.get() == *i).count() as u32;
    // Its values belong to chunks, so the model keeps them apart from the rows.
    6 Bounds: |_| { allow_reset(); Bounds(Token::new(0)) }, |_| 0;
    7 Handle: |n| Handle(Token::new(n)), |it| it.0.get();
    8 Script: |n| Script(Rc::new(n), Token::new(n)), |it| *it.0;
    9 Wide: |n| Wide([n; 150]), |it| it.0[149];
    10 Prefab: |_| Prefab, |_| 0;
    11 Disabled: |_| Disabled, |_| 0;
    12 Cache: |n| Cache(Token::new(n)), |it| it.0.get();
    13 Odd: |n| Odd([n as u8; 37]), |it| it.0.iter().map(|&byte| u32::from(byte)).sum();
    14 Layer: |n| Layer(n % 2), |it| it.0;
    15 Tiled: |n| Tiled([n as u16; 11]), |it| it.0.iter().map(|&half| u32::from(half)).sum();
}

/// Calls a generic method with the type of a slot.
macro_rules! with_kind {
    ($slot:expr, $target:ident.$method:ident $args:tt) => {{
        use $crate::trial::kinds::*;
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
            11 => $target.$method::<Disabled> $args,
            12 => $target.$method::<Cache> $args,
            13 => $target.$method::<Odd> $args,
            14 => $target.$method::<Layer> $args,
            _ => $target.$method::<Tiled> $args,
        }
    }};
}
pub(crate) use with_kind;
