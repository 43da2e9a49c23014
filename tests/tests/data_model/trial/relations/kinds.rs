//! The components of the trial, and how the model sees their values.

use std::borrow::Borrow;

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::counted::Counted;
use super::hooks::{edge_enters, edge_leaves, enters, fuse_leaves, leaves};

/// A target, which is null but for links and groups, and a number.
pub type Edge = (Entity, u32);

/// Any component's value. Only a buffer has more or fewer edges than one.
pub type Value = Vec<Edge>;

pub trait Modelled: Component + Clone + Send + Sync {
    const KIND: Kind;

    fn make(value: &[Edge]) -> Self;
    fn read(&self) -> Value;
}

/// A component, or the element of a buffer.
pub trait Element: Send + Sync + 'static {
    const KIND: Kind;

    fn of(edge: Edge) -> Self;
    fn edge(&self) -> Edge;
}

/// Declares `Kind`, and implements the traits.
macro_rules! kinds {
    (
        links: $($link:ident)*;
        buffers: $($buffer:ident)*;
        numbers: $($number:ident)*;
        tags: $($tag:ident)*;
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind { $($link,)* $($buffer,)* $($number,)* $($tag,)* Group }

        $(kinds!(@element $link, |edge| $link(edge.0, edge.1.into()), |it| (it.0, *it.1.borrow()));)*
        $(kinds!(@element $buffer, |edge| $buffer(edge.0, edge.1.into()), |it| (it.0, *it.1.borrow()));)*
        $(kinds!(@element $number, |edge| $number(edge.1.into()), |it| (Entity::NULL, *it.0.borrow()));)*
        $(kinds!(@element $tag, |_| $tag, |_| (Entity::NULL, 0));)*
        $(kinds!(@single $link);)*
        $(kinds!(@single $number);)*
        $(kinds!(@single $tag);)*
        $(kinds!(@buffer $buffer);)*

        impl Kind {
            pub fn is_link(self) -> bool {
                matches!(self, $(Self::$link)|* | $(Self::$buffer)|*)
            }

            pub fn is_buffer(self) -> bool {
                matches!(self, $(Self::$buffer)|*)
            }

            pub fn is_tag(self) -> bool {
                matches!(self, $(Self::$tag)|*)
            }
        }
    };
    (@element $ty:ident, $of:expr, $edge:expr) => {
        impl Element for $ty {
            const KIND: Kind = Kind::$ty;

            fn of(edge: Edge) -> Self {
                const OF: fn(Edge) -> $ty = $of;
                OF(edge)
            }

            fn edge(&self) -> Edge {
                const EDGE: fn(&$ty) -> Edge = $edge;
                EDGE(self)
            }
        }
    };
    (@single $ty:ident) => {
        impl Modelled for $ty {
            const KIND: Kind = Kind::$ty;

            fn make(value: &[Edge]) -> Self {
                Self::of(value[0])
            }

            fn read(&self) -> Value {
                vec![self.edge()]
            }
        }
    };
    (@buffer $ty:ident) => {
        impl Modelled for Buffer<$ty> {
            const KIND: Kind = Kind::$ty;

            fn make(value: &[Edge]) -> Self {
                value.iter().copied().map($ty::of).collect()
            }

            fn read(&self) -> Value {
                self.iter().map($ty::edge).collect()
            }
        }
    };
}

kinds! {
    links: Aims Inside Tied Wed;
    buffers: Likes Needs;
    numbers: Body Cell Depth Name Idle Walking Handle Team;
    tags: Unit Switch Fuse Cache Prefab Disabled;
}

impl Modelled for Buffer<LinkedEntityGroup> {
    const KIND: Kind = Kind::Group;

    fn make(value: &[Edge]) -> Self {
        value.iter().map(|edge| LinkedEntityGroup(edge.0)).collect()
    }

    fn read(&self) -> Value {
        // A load keeps the ids of the dead distinct, and the model does not.
        self.iter().map(|it| (if it.0.is_null() { Entity::NULL } else { it.0 }, 0)).collect()
    }
}

impl Kind {
    /// In the order in which a family is listed.
    pub const OWNED: [Self; 3] = [Self::Inside, Self::Needs, Self::Tied];
    pub const ACYCLIC: [Self; 2] = [Self::Inside, Self::Needs];
    pub const STANCES: [Self; 2] = [Self::Idle, Self::Walking];

    pub fn has_hooks(self) -> bool {
        use Kind::*;
        matches!(self, Aims | Inside | Likes | Needs | Body | Name | Idle | Handle | Fuse | Cache)
    }

    /// Each with the number that it is given.
    pub fn requires(self) -> &'static [(Self, u32)] {
        match self {
            Self::Unit => &[(Self::Body, 1), (Self::Idle, 0), (Self::Cell, 2)],
            Self::Body => &[(Self::Cell, 7)],
            Self::Walking => &[(Self::Depth, 3), (Self::Unit, 0), (Self::Team, 1)],
            _ => &[],
        }
    }
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(link, on_insert = edge_enters, on_discard = edge_leaves, save = "ruled.aims")]
pub struct Aims(#[target] Entity, u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(link, owned, acyclic, save = "ruled.inside")]
#[component(on_insert = edge_enters, on_discard = edge_leaves)]
pub struct Inside(#[target] Entity, u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(link, owned, save = "ruled.tied")]
pub struct Tied(#[target] Entity, Counted);

/// One to one.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(link, save = "ruled.wed")]
pub struct Wed(
    #[target]
    #[index(unique)]
    Entity,
    u32,
);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(link, buffer = 2, save = "ruled.likes")]
#[component(on_insert = edge_enters, on_discard = edge_leaves)]
pub struct Likes(#[target] Entity, Counted);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(link, buffer = 2, owned, acyclic, save = "ruled.needs")]
#[component(on_insert = edge_enters, on_discard = edge_leaves)]
pub struct Needs(#[target] Entity, pub u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(requires(Cell = Cell(7)), on_insert = enters, on_discard = leaves, save = "ruled.body")]
pub struct Body(Counted);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "ruled.cell")]
pub struct Cell(#[index] pub u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(track_rows, save = "ruled.depth")]
pub struct Depth(#[index(ordered)] pub u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(on_insert = enters, on_discard = leaves, save = "ruled.name")]
pub struct Name(#[index(unique)] u32);

#[component_set]
pub struct Stance;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(exclusive = Stance, on_insert = enters, on_discard = leaves, save = "ruled.idle")]
pub struct Idle(Counted);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(exclusive = Stance, requires(Depth = Depth(3), Unit, Team = Team(1)), save = "ruled.walking")]
pub struct Walking(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(cleanup, on_insert = enters, on_discard = leaves, save = "ruled.handle")]
pub struct Handle(Counted);

#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
#[component(requires(Body = Body(1.into()), Idle, Cell = Cell(2)), save = "ruled.unit")]
pub struct Unit;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(enableable, save = "ruled.switch")]
pub struct Switch;

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(shared, save = "ruled.team")]
pub struct Team(u32);

/// Its hook despawns the entity that loses it.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(on_insert = enters, on_discard = fuse_leaves, save = "ruled.fuse")]
pub struct Fuse;

#[derive(Component, Clone, Copy, Default)]
#[component(no_snapshot, no_save, on_insert = enters, on_discard = leaves)]
pub struct Cache;
