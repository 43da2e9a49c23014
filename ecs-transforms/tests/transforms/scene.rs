//! A world with the transform systems, and the components that the tests share.

use std::ops::{Deref, DerefMut};

use ecs_core::Error;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

/// No system gives this matrix, so an entity that still holds it was not recomputed.
pub const PLANTED: LocalToWorld = LocalToWorld(Mat4::from_cols_array(&[7.0; 16]));

/// Claims `LocalToWorld`, and is not plugged in.
#[derive(Component, Clone, Copy)]
#[write_group(LocalToWorld)]
pub struct Manual;

/// Claims `LocalToWorld` while it is enabled.
#[derive(Component, Clone, Copy)]
#[component(enableable)]
#[write_group(LocalToWorld)]
pub struct Ragdoll;

#[derive(Component, Clone, Copy)]
#[write_group(LocalToWorld)]
pub struct Transform2D {
    pub position: Vec2,
    pub scale: f32,
    pub degrees: f32,
}

impl Transform2D {
    pub fn at(x: f32, y: f32) -> Self {
        Self { position: Vec2::new(x, y), scale: 1.0, degrees: 0.0 }
    }
}

impl LocalMatrix for Transform2D {
    fn local_matrix(&self) -> Mat4 {
        let rotation = Quat::from_rotation_z(self.degrees.to_radians());
        let position = self.position.extend(0.0);
        Mat4::from_scale_rotation_translation(Vec3::splat(self.scale), rotation, position)
    }
}

#[derive(Component, Clone, Copy)]
#[component(enableable)]
#[write_group(LocalToWorld)]
pub struct Height(pub f32);

impl LocalMatrix for Height {
    fn local_matrix(&self) -> Mat4 {
        Mat4::from_translation(self.0 * Vec3::Y)
    }
}

/// It derefs to its world.
pub struct Scene {
    pub world: World,
    pub schedule: Schedule,
}

impl Scene {
    pub fn new() -> Self {
        Self::with_threads(1)
    }

    pub fn with_threads(threads: usize) -> Self {
        let mut schedule = Schedule::new();
        schedule
            .add_all(TransformSystems)
            .add(CustomTransformSystem::<Transform2D>::default())
            .add(CustomTransformSystem::<Height>::default());
        Self { world: World::with_threads(threads), schedule }
    }

    pub fn try_update(&mut self) -> Result<(), Error> {
        self.schedule.update(&mut self.world, 1.0 / 60.0)
    }

    #[track_caller]
    pub fn update(&mut self) {
        self.try_update().unwrap();
    }

    /// Updates until the hierarchy's own structural changes lie in the past.
    #[track_caller]
    pub fn settle(&mut self) {
        self.update();
        self.update();
    }

    pub fn root(&mut self, x: f32) -> Entity {
        self.spawn((along_x(x), LocalToWorld::IDENTITY))
    }

    pub fn child(&mut self, parent: Entity, x: f32) -> Entity {
        self.spawn((along_x(x), LocalToWorld::IDENTITY, Parent(parent)))
    }

    /// Each is the child of the one before it, at its own distance along X.
    pub fn chain<const N: usize>(&mut self, distances: [f32; N]) -> [Entity; N] {
        let mut last = None;
        distances.map(|x| {
            *last.insert(match last {
                Some(parent) => self.child(parent, x),
                None => self.root(x),
            })
        })
    }

    #[track_caller]
    pub fn matrix(&self, entity: Entity) -> Mat4 {
        self.get::<LocalToWorld>(entity).unwrap().0
    }

    #[track_caller]
    pub fn position(&self, entity: Entity) -> Vec3 {
        self.matrix(entity).w_axis.truncate()
    }

    #[track_caller]
    pub fn x(&self, entity: Entity) -> f32 {
        self.position(entity).x
    }

    pub fn parent(&self, child: Entity) -> Option<Entity> {
        Some(self.get::<Parent>(child)?.0)
    }

    pub fn children(&self, parent: Entity) -> Vec<Entity> {
        self.get::<Buffer<Child>>(parent).into_iter().flatten().map(|child| child.0).collect()
    }
}

impl Deref for Scene {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

pub fn along_x(x: f32) -> LocalTransform {
    LocalTransform::from_xyz(x, 0.0, 0.0)
}

pub fn held_at(x: f32) -> LocalToWorld {
    LocalToWorld(Mat4::from_translation(x * Vec3::X))
}

pub fn stretch(x: f32, y: f32, z: f32) -> PostTransformMatrix {
    PostTransformMatrix(Mat4::from_scale(Vec3::new(x, y, z)))
}

pub fn random_vector(rng: &mut fastrand::Rng) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| 4.0 * rng.f32() - 2.0))
}

pub fn random_transform(rng: &mut fastrand::Rng) -> LocalTransform {
    LocalTransform {
        position: random_vector(rng),
        scale: 0.8 + 0.4 * rng.f32(),
        rotation: Quat::from_scaled_axis(random_vector(rng)),
    }
}

/// The matrix of a transform, as glam computes it.
pub fn reference(transform: LocalTransform) -> Mat4 {
    let LocalTransform { position, scale, rotation } = transform;
    Mat4::from_scale_rotation_translation(Vec3::splat(scale), rotation, position)
}

/// Equal but for rounding, relative to the largest element.
pub fn is_close(actual: Mat4, expected: Mat4) -> bool {
    let size = expected.abs().to_cols_array().into_iter().fold(1.0, f32::max);
    actual.abs_diff_eq(expected, 2e-5 * size)
}

#[track_caller]
pub fn assert_close(actual: Mat4, expected: Mat4) {
    assert!(is_close(actual, expected), "{actual} should be {expected}");
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 1e-5), "{actual} should be {expected}");
}

#[track_caller]
pub fn assert_same_rotation(actual: Quat, expected: Quat) {
    let same = actual.abs_diff_eq(expected, 1e-5) || actual.abs_diff_eq(-expected, 1e-5);
    assert!(same, "{actual} should be {expected}");
}
