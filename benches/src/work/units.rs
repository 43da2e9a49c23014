//! An ordinary game frame, over `size` units of 152 bytes in 64 kinds.
//!
//! A kind is one of 16 class tags and any of two more tags. A round is a frame:
//!
//! 1. Each unit looks up the `Position` of its target, and [`steer`]s towards it.
//! 2. Each unit [`advance`]s.
//! 3. By command, 2% of the units gain [`Burning`] and 2% lose it.
//! 4. By command, 1% die. Each is replaced by a spawn of its [`unit`], and an insert each for its target and its tags.
//! 5. Fifteen systems [`heal`] and fifteen [`recharge`], each the units of one class.
//! 6. The commands play.
//!
//! Only units with odd numbers die, and only the others are targets, so that no library needs a way from a
//! number to a new id. Checksum: [`checksum`] of each unit, and every `Burning`.

use glam::{Mat4, Vec3};

use super::components::{Heading, Health, Matrix, Position, Slot, Velocity, components};
use super::{Checksum, DT, random};

components! {
    /// The seconds until the unit can act again.
    #[derive(Default)]
    pub struct Cooldown(pub f32);

    #[derive(Default)]
    pub struct Stats {
        pub max_health: f32,
        pub regeneration: f32,
        pub reload: f32,
        pub unused: [f32; 5],
    }

    /// The status that comes and goes.
    #[derive(Default)]
    pub struct Burning(pub f32);

    pub struct Flying;
    pub struct Veteran;

    pub struct Class0;
    pub struct Class1;
    pub struct Class2;
    pub struct Class3;
    pub struct Class4;
    pub struct Class5;
    pub struct Class6;
    pub struct Class7;
    pub struct Class8;
    pub struct Class9;
    pub struct Class10;
    pub struct Class11;
    pub struct Class12;
    pub struct Class13;
    pub struct Class14;
    pub struct Class15;
}

pub const BURNING: Burning = Burning(3.0);

/// All of a unit but its target, its tags and its status.
pub type Unit = (Slot, Position, Velocity, Heading, Matrix, Health, Cooldown, Stats);

#[inline]
pub fn unit(number: u32) -> Unit {
    let rng = &mut random::stream(number as usize);
    (
        Slot(number),
        Position(random::point(rng) * 100.0),
        Velocity(Vec3::ZERO),
        Heading(Vec3::Z),
        Matrix(Mat4::IDENTITY),
        Health(50.0),
        Cooldown(rng.f32()),
        Stats { max_health: 100.0, regeneration: rng.f32(), reload: 2.0, unused: [0.0; 5] },
    )
}

/// The number of the unit that `number` and its replacements follow.
pub fn target_of(number: u32, size: usize) -> usize {
    2 * (roll(number, 0, 0) as usize % size.div_ceil(2))
}

/// A fifth burn from the start, as they will later.
pub fn starts_burning(number: u32) -> bool {
    roll(number, 0, 1) < u32::MAX / 5
}

/// The class in the low four bits, and the other two tags above them.
#[inline]
pub fn kind(number: u32) -> u32 {
    roll(number, 0, 2) >> 26
}

#[inline]
pub fn catches_fire(slot: &Slot, frame: u32) -> bool {
    roll(slot.0, frame, 3) < u32::MAX / 40
}

#[inline]
pub fn burns_out(slot: &Slot, frame: u32) -> bool {
    roll(slot.0, frame, 4) < u32::MAX / 10
}

#[inline]
pub fn dies(slot: &Slot, frame: u32) -> bool {
    // The top bit is set for even numbers, so that there is no branch to mispredict.
    (roll(slot.0, frame, 5) >> 1) + (!slot.0 << 31) < u32::MAX / 100
}

#[inline]
fn roll(number: u32, frame: u32, purpose: u32) -> u32 {
    let bits = (number ^ (8 * frame + purpose).wrapping_mul(0x9e37_79b9)).wrapping_mul(0x85eb_ca6b);
    (bits ^ bits >> 15).wrapping_mul(0xc2b2_ae35)
}

#[inline]
pub fn steer(velocity: &mut Velocity, position: &Position, target: &Position) {
    let towards = target.0 - position.0;
    velocity.0 = velocity.0 * 0.9 + towards * (1.0 / (towards.length() + 1.0));
}

#[inline]
pub fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0 * DT;
}

#[inline]
pub fn heal(health: &mut Health, stats: &Stats) {
    health.0 = (health.0 + stats.regeneration * DT).min(stats.max_health);
}

#[inline]
pub fn recharge(cooldown: &mut Cooldown, stats: &Stats) {
    cooldown.0 = if cooldown.0 > 0.0 { cooldown.0 - DT } else { stats.reload };
}

pub type Checked<'a> = (&'a Position, &'a Velocity, &'a Health, &'a Cooldown);

pub fn checksum((position, velocity, health, cooldown): Checked) -> Checksum {
    let ([x, y, z], [u, v, w]) = (position.0.to_array(), velocity.0.to_array());
    Checksum::exact(&[x, y, z, u, v, w, health.0, cooldown.0])
}

impl Burning {
    pub fn checksum(&self) -> Checksum {
        Checksum::exact(&[self.0])
    }
}

/// Evaluates the expression once for each tag of a unit's [`kind`].
macro_rules! for_each_kind_tag {
    ($number:expr, |$tag:ident| $add:expr) => {
        for_each_kind_tag!($number, $tag, $add,
            0 Class0 1 Class1 2 Class2 3 Class3 4 Class4 5 Class5 6 Class6 7 Class7
            8 Class8 9 Class9 10 Class10 11 Class11 12 Class12 13 Class13 14 Class14 15 Class15)
    };
    ($number:expr, $tag:ident, $add:expr, $($class:literal $name:ident)*) => {{
        let kind = $crate::work::units::kind($number);
        match kind % 16 {
            $($class => {
                let $tag = $crate::work::units::$name;
                $add;
            })*
            _ => unreachable!(),
        }
        if kind & 16 != 0 {
            let $tag = $crate::work::units::Flying;
            $add;
        }
        if kind & 32 != 0 {
            let $tag = $crate::work::units::Veteran;
            $add;
        }
    }};
}
pub(crate) use for_each_kind_tag;

/// Evaluates the expression once for each class that has small systems, with `$class` for its tag's type.
macro_rules! for_each_class {
    (|$class:ident| $add:expr) => {
        for_each_class!($class, $add,
            Class0 Class1 Class2 Class3 Class4 Class5 Class6 Class7
            Class8 Class9 Class10 Class11 Class12 Class13 Class14)
    };
    ($class:ident, $add:expr, $($name:ident)*) => {$({
        type $class = $crate::work::units::$name;
        $add;
    })*};
}
pub(crate) use for_each_class;
