//! One authoring object.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use disqualified::ShortName;
use glam::{Mat3, Mat4, Quat, Vec3};

use super::pose::{self, Pose};

/// An authoring component of any type. The nodes of one mesh share those of the mesh.
#[derive(Clone)]
pub(crate) struct Authoring {
    pub(crate) name: ShortName<'static>,
    pub(crate) id: TypeId,
    /// Opaque here. `bake::erased` puts the component in, and takes it out.
    pub(crate) value: Arc<dyn Any + Send + Sync>,
}

impl fmt::Debug for Authoring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)
    }
}

/// What a node stands for in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeKind {
    Object,
    /// A bone of a skin.
    Joint,
    /// A node that has handed its mesh to its instances.
    Instancer,
    /// The instance of its parent that has this number.
    Instance(usize),
    /// The properties of the scene with this index.
    Scene(usize),
}

impl NodeKind {
    /// Whether the file lists it among its nodes.
    pub(crate) fn is_in_file(self) -> bool {
        !matches!(self, Self::Instance(_) | Self::Scene(_))
    }
}

/// An authoring object: a pose, perhaps a name and a mesh, and authoring components.
///
/// Build one to put it in a [`Tree`](crate::Tree). A [`Baker`](crate::Baker) shows those of a file
/// in the same form. The default is an unnamed node at the origin.
///
/// ```
/// # use ecs_baking::prelude::*;
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// use ecs_baking::{Node, Tree};
///
/// let mut tree = Tree::new();
/// let node = tree.add(Node::new("Oak").with_position([4.0, 0.0, 0.0]).with_mesh(7));
/// let oak = Bakery::new().bake_tree(&tree)?.load(&mut world)?.entity(node).unwrap();
///
/// assert_eq!(world.get::<LocalToWorld>(oak).unwrap().position().x, 4.0);
/// assert_eq!(world.get(oak), Some(&MeshIndex { file: 0, mesh: 7 }));
/// assert_eq!(world.get(oak), Some(&NodeIndex { file: 0, node }));
/// assert_eq!(world.get::<NodeName>(oak).unwrap().to_string(), "Oak");
/// # Ok::<(), BakeError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Node {
    pub(crate) kind: NodeKind,
    pub(crate) name: Option<Arc<str>>,
    pub(crate) pose: Pose,
    /// Why a part of the pose could not be taken, for the bake to report.
    pub(crate) flaw: Option<&'static str>,
    pub(crate) mesh: Option<usize>,
    pub(crate) is_active: bool,
    pub(crate) is_static: bool,
    pub(crate) is_visible: bool,
    pub(crate) authoring: Vec<Authoring>,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            kind: NodeKind::Object,
            name: None,
            pose: Pose::IDENTITY,
            flaw: None,
            mesh: None,
            is_active: true,
            is_static: false,
            is_visible: true,
            authoring: Vec::new(),
        }
    }
}

impl Node {
    /// A named node at the origin.
    pub fn new(name: impl Into<Arc<str>>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// With another position, relative to the parent.
    pub fn with_position(mut self, position: impl Into<Vec3>) -> Self {
        let position = position.into();
        self.pose.position = position;
        self.require(position.is_finite(), "its translation is not finite")
    }

    /// With another rotation, which is made unit.
    ///
    /// See [`with_matrix`](Self::with_matrix) for an example.
    pub fn with_rotation(mut self, rotation: Quat) -> Self {
        let unit = pose::normalise(rotation);
        let squares: f32 = rotation.to_array().map(|part| part * part).iter().sum();
        self.pose.rotation = unit.unwrap_or(Quat::IDENTITY);
        self.require(unit.is_some(), "its rotation has no length")
            .require(squares.is_finite(), "its rotation is not finite")
    }

    /// With another scale along each axis.
    ///
    /// See [`with_matrix`](Self::with_matrix) for an example.
    pub fn with_scale(mut self, scale: impl Into<Vec3>) -> Self {
        let scale = scale.into();
        self.pose.stretch = Mat3::from_diagonal(scale);
        self.require(scale.is_finite(), "its scale is not finite")
    }

    /// With the position, rotation, scale and shear of an affine matrix.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_transforms::prelude::*;
    /// use ecs_baking::Node;
    ///
    /// let pillar = Node::new("Pillar").with_rotation(Quat::IDENTITY).with_scale([1.0, 4.0, 1.0]);
    /// let twin = Node::new("Twin").with_matrix(Mat4::from_translation(Vec3::X) * pillar.matrix());
    /// assert_eq!(twin.matrix().transform_point3(Vec3::Y), Vec3::new(1.0, 4.0, 0.0));
    /// ```
    pub fn with_matrix(mut self, matrix: Mat4) -> Self {
        let pose = Pose::from_matrix(matrix);
        self.pose = pose.unwrap_or(Pose::IDENTITY);
        self.require(
            pose.is_some(),
            "the last row of its matrix is not 0, 0, 0, 1; list it column by column",
        )
        .require(matrix.is_finite(), "its matrix is not finite")
    }

    /// With a mesh, which makes it [`RENDERABLE`](crate::TransformUsage::RENDERABLE).
    pub fn with_mesh(self, mesh: usize) -> Self {
        Self { mesh: Some(mesh), ..self }
    }

    /// Active or not. The entities of an inactive node and of its descendants get `Disabled`.
    ///
    /// See [`with_static`](Self::with_static) for an example.
    pub fn with_active(self, is_active: bool) -> Self {
        Self { is_active, ..self }
    }

    /// Static or not. The entities of a static node get [`Static`](crate::Static).
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_baking::{Hidden, Node, Tree};
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Barrier").with_mesh(0).with_static(true).with_visible(false));
    /// tree.add(Node::new("Ambusher").with_mesh(1).with_active(false));
    /// let scene = Bakery::new().bake_tree(&tree)?.load(&mut world)?;
    ///
    /// let barrier = scene.find("Barrier").unwrap();
    /// assert!(world.has::<Static>(barrier) && world.has::<Hidden>(barrier));
    /// assert!(world.has::<Disabled>(scene.find("Ambusher").unwrap()));
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn with_static(self, is_static: bool) -> Self {
        Self { is_static, ..self }
    }

    /// Visible or not. The entities of a node that is not, and of its descendants, get
    /// [`Hidden`](crate::Hidden).
    ///
    /// See [`with_static`](Self::with_static) for an example.
    pub fn with_visible(self, is_visible: bool) -> Self {
        Self { is_visible, ..self }
    }

    /// Its number, if it is one of the GPU instances of its parent.
    pub fn instance(&self) -> Option<usize> {
        if let NodeKind::Instance(number) = self.kind { Some(number) } else { None }
    }

    /// Its name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The index of its mesh.
    pub fn mesh(&self) -> Option<usize> {
        self.mesh
    }

    /// Its transform, relative to the parent.
    ///
    /// See [`with_matrix`](Self::with_matrix) for an example.
    pub fn matrix(&self) -> Mat4 {
        self.pose.matrix()
    }

    fn require(mut self, condition: bool, flaw: &'static str) -> Self {
        if !condition {
            self.flaw = Some(flaw);
        }
        self
    }
}
