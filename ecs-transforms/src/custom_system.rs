//! What [`CustomTransformSystem`] does: it gives a `CustomMatrix` to the entities that its type
//! places, and keeps that up to date.

use std::marker::PhantomData;

use ecs_core::prelude::*;
use ecs_core::{Error, QueryFilter};
use glam::Mat4;

use crate::custom::{CustomMatrix, CustomTransformSystem, LocalMatrix, MatrixFrom};
use crate::{LocalToWorld, LocalToWorldSystem, ParentSystem};

/// An enabled `T` that no other member of the write group overrides.
type InCharge<T> = (With<T>, WithAspect<&'static mut LocalToWorld>, WriteGroups);
/// Those of the entities that pass `F` whose matrix comes from `source`.
fn plugged<F: QueryFilter>(
    world: &mut World,
    source: MatrixFrom,
) -> Query<'_, Entity, (With<MatrixFrom>, F)> {
    let mut query = world.query();
    query.set_shared_filter(source);
    query
}

/// Unplugs `T` where it is gone, disabled or overridden, and plugs it in where it is in charge.
fn replug<T: LocalMatrix>(world: &mut World, source: MatrixFrom) -> Result<(), Error> {
    let mut gone = Vec::from_iter(plugged::<()>(world, source));
    let in_charge = world.query::<(), InCharge<T>>();
    gone.retain(|&entity| !in_charge.contains(entity));
    gone.into_iter().try_for_each(|entity| world.remove::<(MatrixFrom, CustomMatrix)>(entity))?;

    let others = world.query::<(Entity, &MatrixFrom), InCharge<T>>();
    let others = Vec::from_iter(others.iter().filter(|(_, from)| **from != source).map(|it| it.0));
    others.into_iter().try_for_each(|entity| world.insert(entity, source))?;
    world
        .select::<(InCharge<T>, Absent<MatrixFrom>)>()
        .insert((source, CustomMatrix(Mat4::IDENTITY)))
        .map(drop)
}

#[system(group = Transform, after = ParentSystem, before = LocalToWorldSystem, derives = LocalToWorld)]
impl<T: LocalMatrix> CustomTransformSystem<T> {
    fn update(&mut self, world: &mut World, state: SystemState) -> Result<(), Error> {
        let source = MatrixFrom::of::<T>();
        let settled = plugged::<InCharge<T>>(world, source).count();
        if settled < plugged::<()>(world, source).count()
            || settled < world.query::<(), InCharge<T>>().count()
        {
            replug::<T>(world, source)?;
        }
        world
            .jobs()
            .with_shared(source)
            .since(state.last_version())
            .parallel(CopyMatrices::<T>(PhantomData));
        Ok(())
    }
}

struct CopyMatrices<T>(PhantomData<fn() -> T>);

#[job(filter = (With<MatrixFrom>, Or<(Changed<T>, OrderChanged)>))]
impl<T: LocalMatrix> CopyMatrices<T> {
    fn execute(&self, transform: &T, matrix: &mut CustomMatrix) {
        matrix.0 = transform.local_matrix();
    }
}
