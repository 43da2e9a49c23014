//! Transform types of the user's own.
//!
//! A system per type copies each value's matrix into one common component, so propagation knows two
//! sources however many types there are, and trees can mix them.

use std::marker::PhantomData;
use std::sync::{PoisonError, RwLock};

use ecs_core::kind::Plain;
use ecs_core::prelude::*;
use ecs_core::{ComponentType, Error};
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

/// Reads the local matrix of one type from an entity that has it.
type ReadMatrix = fn(&World, Entity) -> Option<Mat4>;

/// The types that the program has made a system for. A world does not know its schedule, and is asked
/// for matrices even before the first update.
static CUSTOM_TYPES: RwLock<Vec<(&ComponentType, ReadMatrix)>> = RwLock::new(Vec::new());

/// How to read a member of the write group of `LocalToWorld`, if it is a transform type.
pub(crate) fn matrix_reader(ty: &ComponentType) -> Option<ReadMatrix> {
    let types = CUSTOM_TYPES.read().unwrap_or_else(PoisonError::into_inner);
    types.iter().find(|(other, _)| *other == ty).map(|&(_, read)| read)
}

impl<T: LocalMatrix> Default for CustomTransformSystem<T> {
    fn default() -> Self {
        let ty = ComponentType::of::<T>();
        if matrix_reader(ty).is_none() {
            let read: ReadMatrix = |world, entity| world.get(entity).map(T::local_matrix);
            CUSTOM_TYPES.write().unwrap_or_else(PoisonError::into_inner).push((ty, read));
        }
        Self(PhantomData)
    }
}

impl<T> Clone for CustomTransformSystem<T> {
    fn clone(&self) -> Self {
        Self(PhantomData)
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

#[system(group = Transform, after = ParentSystem, before = LocalToWorldSystem, derives = LocalToWorld)]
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
