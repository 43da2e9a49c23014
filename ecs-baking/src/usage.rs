//! What bakers want of an entity's transform, and the components that follow from it.

bitflags::bitflags! {
    /// What a baker needs of an entity's transform. All requests for one entity are combined.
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
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct TransformUsage: u8 {
        /// The entity needs to know where it is. A node with a mesh asks for this by itself.
        const RENDERABLE = 1;
        /// The entity moves at run time.
        const DYNAMIC = 1 << 1;
        /// The entity does not follow its ancestors.
        const WORLD_SPACE = 1 << 2;
        /// The scale goes in a `PostTransformMatrix`, even if it is uniform for now.
        const NON_UNIFORM_SCALE = 1 << 3;
        /// Baking adds no transform component, so that bakers can add their own.
        const MANUAL_OVERRIDE = 1 << 4;
    }
}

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
    pub const NONE: Self = Self::empty();

    /// Whether the children of an entity with this usage are carried.
    pub(crate) fn carries(self, is_carried: bool) -> bool {
        self.intersects(Self::DYNAMIC | Self::MANUAL_OVERRIDE)
            || is_carried && !self.contains(Self::WORLD_SPACE)
    }

    pub(crate) fn placement(self, is_carried: bool, is_static: bool) -> Placement {
        if self.is_empty() || self.contains(Self::MANUAL_OVERRIDE) {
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
