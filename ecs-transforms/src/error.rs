//! What can be wrong with a hierarchy.

use std::fmt;

use ecs_core::{ComponentType, Entity};

/// A hierarchy that cannot be followed or changed as asked.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// use ecs_transforms::TransformError;
///
/// let ship = world.spawn(LocalTransform::IDENTITY);
/// let mast = world.spawn((LocalTransform::IDENTITY, Parent(ship)));
/// let refusal = world.set_parent_in_place(ship, Some(mast));
/// assert!(matches!(refusal, Err(TransformError::Cycle(_))));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransformError {
    /// The entity is dead, or has no `LocalTransform`.
    NoTransform(Entity),
    /// A lookup met an entity that an override or a custom transform type may place, and cannot read it.
    #[non_exhaustive]
    PlacedBy {
        /// The entity.
        entity: Entity,
        /// The member of the write group of `LocalToWorld` that it has.
        component: &'static ComponentType,
    },
    /// The entity has a custom transform type, which only its own code can rewrite.
    CustomTransform(Entity),
    /// Each of these entities is the child of the next, and the last of the first.
    Cycle(Vec<Entity>),
    /// No local transform gives `child` its world pose, because `parent` has a scale of zero.
    #[non_exhaustive]
    FlatParent {
        /// The entity that was to move.
        child: Entity,
        /// Its new parent.
        parent: Entity,
    },
}

impl fmt::Display for TransformError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        match self {
            Self::NoTransform(entity) => write!(f, "{entity} is dead or has no `LocalTransform`"),
            Self::PlacedBy { entity, component } => write!(
                f,
                "{entity} is placed by its `{component}`, which a lookup cannot read\nhelp: call `compute_world_matrix` on the world, or read its `LocalToWorld`"
            ),
            Self::CustomTransform(entity) => write!(
                f,
                "{entity} has a custom transform type, which cannot be rewritten to keep its pose\nhelp: write that component yourself, and insert `Parent`"
            ),
            Self::Cycle(entities) => {
                f.write_str("a cycle of parents: ")?;
                entities.iter().take(SHOWN).try_for_each(|entity| write!(f, "{entity} under "))?;
                if entities.len() > SHOWN {
                    write!(f, "{} more under ", entities.len() - SHOWN)?;
                }
                entities.first().map_or(Ok(()), |first| write!(f, "{first}"))
            }
            Self::FlatParent { child, parent } => {
                write!(
                    f,
                    "{child} cannot keep its world pose under {parent}, whose scale is zero along an axis"
                )
            }
        }
    }
}

impl std::error::Error for TransformError {}

impl From<TransformError> for ecs_core::Error {
    fn from(error: TransformError) -> Self {
        Self::other(error)
    }
}
