//! An orbiting camera that keeps the scene in view until the user takes it over.

use std::f32::consts::FRAC_PI_4;

use ecs_transforms::prelude::Vec3;
use kiss3d::prelude::{Action, Camera3d, OrbitCamera3d, Window, WindowEvent};

/// A box along the axes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bounds {
    pub(super) min: Vec3,
    pub(super) max: Vec3,
}

impl Bounds {
    pub(super) const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub(super) fn around(centre: Vec3, reach: Vec3) -> Self {
        Self { min: centre - reach, max: centre + reach }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(super) fn centre(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    pub(super) fn radius(self) -> f32 {
        self.min.distance(self.max) / 2.0
    }
}

pub(super) struct Camera {
    pub(super) orbit: OrbitCamera3d,
    /// All that has been seen while following.
    seen: Bounds,
    following: bool,
}

impl Camera {
    pub(super) fn new() -> Self {
        let mut camera =
            Self { orbit: OrbitCamera3d::default(), seen: Bounds::EMPTY, following: true };
        camera.aim();
        camera
    }

    /// What the camera was last aimed at.
    pub(super) fn bounds(&self) -> Bounds {
        let radius = self.seen.radius();
        if radius.is_normal() { self.seen } else { Bounds::around(Vec3::ZERO, Vec3::ONE) }
    }

    /// Forgets what it has seen, and follows the scene again.
    pub(super) fn fit(&mut self) {
        (self.seen, self.following) = (Bounds::EMPTY, true);
    }

    /// Backs away as far as it takes to see `bounds` too.
    pub(super) fn follow(&mut self, bounds: Bounds, window: &Window) {
        let steers = |event| {
            matches!(event, WindowEvent::Scroll(..) | WindowEvent::MouseButton(_, Action::Press, _))
        };
        if !window.is_egui_capturing_mouse()
            && window.events().iter().any(|event| steers(event.value))
        {
            self.following = false;
        }
        let seen = self.seen.union(bounds);
        if self.following && seen != self.seen {
            self.seen = seen;
            self.aim();
        }
    }

    fn aim(&mut self) {
        let (at, radius) = (self.bounds().centre(), self.bounds().radius());
        let eye = at + Vec3::new(0.45, 0.5, 0.75).normalize() * radius * 2.9;
        self.look(eye, at, radius);
    }

    /// Stops following, and takes a place of the program's choice.
    pub(super) fn stand(&mut self, eye: Vec3, at: Vec3) {
        self.following = false;
        self.look(eye, at, eye.distance(at) / 2.9);
    }

    fn look(&mut self, eye: Vec3, at: Vec3, radius: f32) {
        let (eye, at) = (eye.to_array().into(), at.to_array().into());
        self.orbit =
            OrbitCamera3d::new_with_frustum(FRAC_PI_4, radius / 50.0, radius * 50.0, eye, at);
        self.orbit.set_max_dist(radius * 40.0);
    }

    /// The point of the plane y = 0 that is seen at a pixel.
    pub(super) fn ground_point(&self, pixel: [f32; 2], window: &Window) -> Option<Vec3> {
        let (origin, direction) = self.orbit.unproject(pixel.into(), window.size().as_vec2());
        let distance = -origin.y / direction.y;
        (distance.is_finite() && distance > 0.0)
            .then(|| (origin + direction * distance).to_array().into())
    }
}
