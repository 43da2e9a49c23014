//! What [`CustomTransformSystem`] does: it gives a `CustomMatrix` to the entities that its type
//! places, and keeps that up to date.

use std::marker::PhantomData;

use ecs_core::Error;
use ecs_core::prelude::*;
use glam::Mat4;

use crate::custom::{CustomMatrix, CustomTransformSystem, LocalMatrix, MatrixFrom};
use crate::{LocalToWorld, LocalToWorldSystem, ParentSystem};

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
