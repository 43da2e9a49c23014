//! Transform types of the user's own.
//!
//! A system per type copies each value's matrix into one common component, so propagation knows two
//! sources however many types there are, and trees can mix them. The system is ordered against
//! propagation, so its update is in a later module, `custom_system`.

use std::hash::Hasher;
use std::marker::PhantomData;
use std::sync::{PoisonError, RwLock};

use ecs_core::kind::Plain;
use ecs_core::prelude::*;
use ecs_core::{ComponentType, StateHasher};
use glam::Mat4;

use crate::LocalTransform;

/// A component that places an entity relative to its parent.
///
/// Implement it for a type in the write group of [`LocalToWorld`](crate::LocalToWorld), and add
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
#[component(track_rows)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.custom_matrix"))]
#[cfg_attr(not(feature = "serde"), component(no_save))]
pub(crate) struct CustomMatrix(pub(crate) Mat4);

impl LocalMatrix for CustomMatrix {
    #[inline(always)]
    fn local_matrix(&self) -> Mat4 {
        self.0
    }
}

/// Says which type the entity's `CustomMatrix` comes from, by a hash of its name.
#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[component(shared)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.matrix_from"))]
#[cfg_attr(not(feature = "serde"), component(no_save))]
pub(crate) struct MatrixFrom(u64);

impl MatrixFrom {
    fn named(name: &str) -> Self {
        let mut hasher = StateHasher::default();
        name.state_hash(&mut hasher);
        Self(hasher.finish())
    }

    /// There must be a system for `T`.
    pub(crate) fn of<T: LocalMatrix>() -> Self {
        let types = CUSTOM_TYPES.read().unwrap_or_else(PoisonError::into_inner);
        types
            .iter()
            .find(|it| it.0 == ComponentType::of::<T>())
            .expect("its system has listed it")
            .2
    }
}

/// Plugs the transform type `T` into propagation. See [`LocalMatrix`].
#[derive(Debug)]
pub struct CustomTransformSystem<T>(PhantomData<fn() -> T>);

/// Reads the local matrix of one type from an entity that has it.
type ReadMatrix = fn(&World, Entity) -> Option<Mat4>;

/// The types that the program has made a system for. A world does not know its schedule, and is asked
/// for matrices even before the first update.
static CUSTOM_TYPES: RwLock<Vec<(&ComponentType, ReadMatrix, MatrixFrom)>> =
    RwLock::new(Vec::new());

/// How to read a member of the write group of `LocalToWorld`, if it is a transform type.
pub(crate) fn matrix_reader(ty: &ComponentType) -> Option<ReadMatrix> {
    let types = CUSTOM_TYPES.read().unwrap_or_else(PoisonError::into_inner);
    types.iter().find(|it| it.0 == ty).map(|it| it.1)
}

impl<T: LocalMatrix> Default for CustomTransformSystem<T> {
    fn default() -> Self {
        let ty = ComponentType::of::<T>();
        if matrix_reader(ty).is_none() {
            let read: ReadMatrix = |world, entity| world.get(entity).map(T::local_matrix);
            let mut types = CUSTOM_TYPES.write().unwrap_or_else(PoisonError::into_inner);
            let short = Some(MatrixFrom::named(&ty.to_string()))
                .filter(|&short| types.iter().all(|it| it.2 != short));
            types.push((
                ty,
                read,
                short.unwrap_or_else(|| MatrixFrom::named(std::any::type_name::<T>())),
            ));
        }
        Self(PhantomData)
    }
}

impl<T> Clone for CustomTransformSystem<T> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}
