//! Loop bodies for one component of eight floats. The `Slot` beside it is never read.

use glam::Vec3;

use super::components::{Slot, components};
use super::kernels::Kernel;
use super::{Checksum, DT, random};

components! {
    #[derive(Default)]
    #[repr(C)]
    pub struct Mover {
        pub position: Vec3,
        pub velocity: Vec3,
        pub top_speed: f32,
        /// The seconds until it turns round.
        pub timer: f32,
    }
}

impl Mover {
    pub fn new(index: usize) -> Self {
        let rng = &mut random::stream(index);
        let (position, velocity) = (random::point(rng) * 100.0, random::point(rng) * 4.0);
        Self { position, velocity, top_speed: 2.0 + 4.0 * rng.f32(), timer: rng.f32() }
    }

    /// Accelerates towards the origin, clamps the speed, moves, and counts down.
    #[inline]
    pub fn steer(&mut self) {
        self.velocity -= self.position.normalize_or_zero() * (8.0 * DT);
        let speed = self.velocity.length();
        if speed > self.top_speed {
            self.velocity *= self.top_speed / speed;
        }
        self.position += self.velocity * DT;
        self.timer -= DT;
        if self.timer < 0.0 {
            (self.timer, self.velocity) = (1.0, -self.velocity);
        }
    }

    #[inline]
    pub fn drift(&mut self) {
        self.position += Vec3::new(0.25, 0.5, 0.75);
    }

    pub fn checksum(&self) -> Checksum {
        let ([x, y, z], [u, v, w]) = (self.position.to_array(), self.velocity.to_array());
        Checksum::exact(&[x, y, z, u, v, w, self.top_speed, self.timer])
    }
}

macro_rules! kernels {
    ($($name:ident: $method:ident)*) => {$(
        pub struct $name;

        impl Kernel for $name {
            type Target = Mover;
            type Source = Slot;

            fn entity(index: usize) -> (Mover, Slot) {
                (Mover::new(index), Slot(index as u32))
            }

            #[inline]
            fn apply(mover: &mut Mover, _: &Slot) {
                mover.$method();
            }

            fn checksum(mover: &Mover) -> Checksum {
                mover.checksum()
            }
        }
    )*};
}
kernels!(Steer: steer Drift: drift);
