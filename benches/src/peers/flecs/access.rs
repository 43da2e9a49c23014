//! Reads and writes a component by id, through `ecs_get_id` and `ecs_get_mut_id`.
//!
//! Do not call `EntityView::get` or `cloned`. Without alias locks, flecs_ecs_sys
//! 0.2.1 declares a larger return type than the C code has, and they crash.

use flecs_ecs::prelude::*;

use crate::work::components::Universal;

#[inline]
pub fn read<T: ComponentId + Copy>(entity: EntityView) -> T {
    let component = entity.get_untyped(id::<T>()).cast::<T>();
    // SAFETY: The pointer is null or points to this entity's `T`, which is
    // copied out before anything can move it.
    *unsafe { component.as_ref() }.expect("the entity has the component")
}

/// Does not tell change detection. `change` cannot borrow the world, which is not `Sync`.
///
/// # Safety
///
/// No query may be iterating the entity's world.
#[inline]
pub unsafe fn update<T: Universal>(entity: EntityView, change: impl FnOnce(&mut T) + Send) {
    let component = entity.get_untyped_mut(id::<T>()).cast::<T>();
    // SAFETY: The pointer is null or points to this entity's `T`. The caller rules
    // out other borrows, and `change` cannot reach the world to move it.
    change(unsafe { component.as_mut() }.expect("the entity has the component"));
}
