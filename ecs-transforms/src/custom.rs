//! Transform types of the user's own.
//!
//! A system per type copies each value's matrix into one common component, so propagation knows two
//! sources however many types there are, and trees can mix them.

use std::marker::PhantomData;

use ecs_core::Error;
use ecs_core::kind::Plain;
use ecs_core::prelude::*;
use glam::Mat4;

use crate::{LocalToWorld, LocalToWorldSystem, LocalTransform, ParentSystem};

/// A component that places an entity relative to its parent.
///
/// Implement it for a type in the write group of [`LocalToWorld`], and add
/// [`CustomTransformSystem`] for it. Entities with it and with [`LocalTransform`] mix in one tree.
///
/// ```
/// use ecs_core::prelude::*;
/// use ecs_transforms::prelude::*;
///
/// #[derive(Component)]
/// #[write_group(LocalToWorld)]
/// struct Height(f32);
///
/// impl LocalMatrix for Height {
///     fn local_matrix(&self) -> Mat4 {
///         Mat4::from_translation(self.0 * Vec3::Y)
///     }
/// }
///
/// let mut world = World::new();
/// let balloon = world.spawn((Height(3.0), LocalToWorld::IDENTITY));
/// let mut schedule = Schedule::new();
/// schedule.add_all(TransformSystems).add(CustomTransformSystem::<Height>::default());
/// schedule.update(&mut world, 0.0)?;
/// assert_eq!(world.get::<LocalToWorld>(balloon).unwrap().position().y, 3.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub trait LocalMatrix: Component<Kind = Plain> + Send + Sync {
    /// The matrix from the entity's own space to its parent's.
    fn local_matrix(&self) -> Mat4;
}

impl LocalMatrix for LocalTransform {
    #[inline(always)]
    fn local_matrix(&self) -> Mat4 {
        self.to_matrix()
    }
}

/// The local matrix of an entity whose transform is of a custom type.
#[derive(Component, Clone, Copy, Debug)]
#[component(track_rows, no_save)]
pub(crate) struct CustomMatrix(Mat4);

impl LocalMatrix for CustomMatrix {
    #[inline(always)]
    fn local_matrix(&self) -> Mat4 {
        self.0
    }
}

/// Says that the entity's `CustomMatrix` comes from a `T`.
#[derive(Component)]
#[component(clone, no_save)]
#[write_group(CustomMatrix)]
struct MatrixFrom<T>(PhantomData<fn() -> T>);

impl<T> Clone for MatrixFrom<T> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

/// Plugs the transform type `T` into propagation. See [`LocalMatrix`].
#[derive(Debug)]
pub struct CustomTransformSystem<T>(PhantomData<fn() -> T>);

impl<T> Default for CustomTransformSystem<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T> Clone for CustomTransformSystem<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// An enabled `T` that no other member of the write group overrides.
type InCharge<T> = (With<T>, WithAspect<&'static mut LocalToWorld>, WriteGroups);
type New<T> = (InCharge<T>, Absent<MatrixFrom<T>>);
type Plugged<T> = (InCharge<T>, With<MatrixFrom<T>>);
/// A `CustomMatrix` that comes from no type.
type Sourceless = (WithAspect<&'static mut CustomMatrix>, WriteGroups);

/// Unplugs `T` where it is gone, disabled or overridden.
fn unplug<T: LocalMatrix>(world: &mut World) -> Result<(), Error> {
    let mut entities: Vec<_> = world.query::<Entity, With<MatrixFrom<T>>>().into_iter().collect();
    let plugged = world.query::<(), Plugged<T>>();
    entities.retain(|&entity| !plugged.contains(entity));
    entities.into_iter().try_for_each(|entity| world.remove::<MatrixFrom<T>>(entity))?;
    // The system of another type may have taken the matrix over earlier in this frame.
    world.select::<Sourceless>().remove::<CustomMatrix>().map(drop)
}

#[system(group = Transform, after = ParentSystem, before = LocalToWorldSystem)]
impl<T: LocalMatrix> CustomTransformSystem<T> {
    fn update(&mut self, world: &mut World, state: SystemState) -> Result<(), Error> {
        let plugged = world.query::<(), Plugged<T>>().count();
        if plugged < world.query::<(), With<MatrixFrom<T>>>().count() {
            unplug::<T>(world)?;
        }
        if !world.query::<(), New<T>>().is_empty() {
            world
                .select::<New<T>>()
                .insert((MatrixFrom::<T>(PhantomData), CustomMatrix(Mat4::IDENTITY)))?;
        }
        world.jobs().since(state.last_version()).parallel(CopyMatrices::<T>(PhantomData));
        Ok(())
    }
}

struct CopyMatrices<T>(PhantomData<fn() -> T>);

#[job(filter = (With<MatrixFrom<T>>, Or<(Changed<T>, OrderChanged)>))]
impl<T: LocalMatrix> CopyMatrices<T> {
    fn execute(&self, transform: &T, matrix: &mut CustomMatrix) {
        matrix.0 = transform.local_matrix();
    }
}
