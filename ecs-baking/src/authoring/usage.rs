//! What bakers want of an entity's transform, and the components that follow from it.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// What a baker needs of an entity's transform. All requests for one entity are combined, and
/// `|` combines them in one.
///
/// An entity is *carried* if an ancestor is `DYNAMIC` or `MANUAL_OVERRIDE`, and none in between
/// is `WORLD_SPACE`. The first row that fits gives its components:
///
/// | usage | `LocalToWorld` | `LocalTransform` | `Parent` |
/// | --- | --- | --- | --- |
/// | `MANUAL_OVERRIDE` | | | |
/// | `NONE`, unless it links a carried entity to what carries it | | | |
/// | any, on a static node | yes | | |
/// | `WORLD_SPACE` and `DYNAMIC` | yes | yes | |
/// | `WORLD_SPACE` | yes | | |
/// | any, if carried | yes | yes | yes |
/// | `DYNAMIC` | yes | yes | |
/// | `RENDERABLE` or `NON_UNIFORM_SCALE` | yes | | |
///
/// ```
/// # use ecs_baking::prelude::*;
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// use ecs_baking::{Node, Tree};
///
/// #[derive(Component, Bake, Clone)]
/// #[bake(usage = RENDERABLE)]
/// struct Lamp;
///
/// #[derive(Component, Bake, Clone)]
/// #[bake(usage = DYNAMIC)]
/// struct Moth;
///
/// # let mut tree = Tree::new();
/// tree.add(Node::new("Lamp").with(Lamp));
/// tree.add(Node::new("Moth").with(Moth));
/// let scene = Bakery::new().bake_tree(&tree)?.load(&mut world)?;
/// assert!(!world.has::<LocalTransform>(scene.find("Lamp").unwrap()));
/// assert!(world.has::<LocalTransform>(scene.find("Moth").unwrap()));
/// # Ok::<(), BakeError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TransformUsage(u8);

/// The transform components of an entity. Each has those of the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    Nowhere,
    /// `LocalToWorld`.
    Fixed,
    /// And `LocalTransform`.
    Free,
    /// And `Parent`.
    Attached,
}

impl TransformUsage {
    /// The entity is kept, and needs no transform.
    pub const NONE: Self = Self(0);
    /// The entity needs to know where it is. A node with a mesh asks for this by itself.
    pub const RENDERABLE: Self = Self(1);
    /// The entity moves at run time.
    pub const DYNAMIC: Self = Self(1 << 1);
    /// The entity does not follow its ancestors.
    pub const WORLD_SPACE: Self = Self(1 << 2);
    /// The scale goes in a `PostTransformMatrix`, even if it is uniform for now.
    pub const NON_UNIFORM_SCALE: Self = Self(1 << 3);
    /// Baking adds no transform component, so that bakers can add their own.
    pub const MANUAL_OVERRIDE: Self = Self(1 << 4);

    /// Whether it asks for all that `other` does.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether the children of an entity with this usage are carried.
    pub(crate) fn carries(self, is_carried: bool) -> bool {
        self.contains(Self::DYNAMIC)
            || self.contains(Self::MANUAL_OVERRIDE)
            || is_carried && !self.contains(Self::WORLD_SPACE)
    }

    pub(crate) fn placement(self, is_carried: bool, is_static: bool) -> Placement {
        if self == Self::NONE || self.contains(Self::MANUAL_OVERRIDE) {
            Placement::Nowhere
        } else if is_static {
            Placement::Fixed
        } else if is_carried && !self.contains(Self::WORLD_SPACE) {
            Placement::Attached
        } else if self.contains(Self::DYNAMIC) {
            Placement::Free
        } else {
            Placement::Fixed
        }
    }
}

impl BitOr for TransformUsage {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TransformUsage {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl fmt::Debug for TransformUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names =
            ["RENDERABLE", "DYNAMIC", "WORLD_SPACE", "NON_UNIFORM_SCALE", "MANUAL_OVERRIDE"];
        let asked = (0..).zip(names).filter(|(bit, _)| self.0 >> bit & 1 != 0);
        f.debug_set().entries(asked.map(|(_, name)| name)).finish()
    }
}
