//! The result of a bake, and its copies in a world.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecs_core::{Entity, Error, World, WorldId};

use crate::components::MeshIndex;
use crate::import::Extra;
use crate::outline::Outline;

/// Where the nodes of the baked file or tree are in a list of entities.
#[derive(Default, ecs_core::StateHash)]
pub(crate) struct Directory {
    pub(crate) nodes: Vec<Option<Entry>>,
    /// The node, the number and the position of each instance, sorted.
    pub(crate) instances: Vec<(usize, usize, usize)>,
    pub(crate) scene: Option<usize>,
}

#[derive(Clone, ecs_core::StateHash)]
pub(crate) struct Entry {
    pub(crate) position: usize,
    pub(crate) name: Option<Arc<str>>,
}

/// What is kept of a file or tree that took part in a bake.
pub(crate) struct SourceFile {
    pub(crate) path: Option<PathBuf>,
    pub(crate) mesh_names: Vec<Option<String>>,
}

/// Baked entities, ready to be loaded into any world any number of times.
///
/// ```
/// # use ecs_baking::prelude::*;
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
/// # let mut world = World::new();
/// use ecs_baking::{Node, Tree};
///
/// # let mut tree = Tree::new();
/// tree.add(Node::new("Chest").with(Loot(50)));
/// let room = Bakery::new().bake_tree(&tree)?;
/// for _ in 0..3 {
///     room.load(&mut world)?;
/// }
/// assert_eq!(world.len(), 3 * room.len());
/// # Ok::<(), BakeError>(())
/// ```
pub struct Baked {
    pub(crate) world: World,
    pub(crate) entities: Vec<Entity>,
    pub(crate) directory: Arc<Directory>,
    pub(crate) outline: Outline,
    pub(crate) files: Vec<SourceFile>,
    pub(crate) warnings: Vec<String>,
    pub(crate) extras: Vec<Extra>,
}

impl Baked {
    /// The memory of its rows, for the budget of a record that keeps it.
    pub fn bytes(&self) -> usize {
        self.world.allocated_bytes()
    }

    /// Copies the entities into `world`. Their references to each other name the copies.
    ///
    /// # Errors
    ///
    /// If the world refuses the copies. Nothing is created then.
    #[track_caller]
    pub fn load(&self, world: &mut World) -> Result<Scene, Error> {
        let entities = world.copy_from(&self.world, &self.entities)?;
        Ok(Scene { world: world.id(), entities, directory: self.directory.clone(), handle: None })
    }

    /// The entities as a save, which [`World::load`] takes without any glTF or baker.
    ///
    /// The loaded entities are in the order of [`Scene::entities`]. The paths behind
    /// [`file`](Self::file) are not saved.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Oak").with_mesh(7).with(Loot(1)));
    /// let mut baked = Bakery::new().bake_tree(&tree)?;
    /// let shipped = baked.leave_out_of_saves::<Loot>().save()?.into_bytes();
    ///
    /// world.load(&shipped)?; // in the game, with no bakery
    /// assert_eq!(world.single::<MeshIndex>()?.mesh, 7);
    /// # Ok::<(), BakeError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`World::save`].
    #[cfg(feature = "serde")]
    pub fn save(&self) -> Result<ecs_core::Save, Error> {
        self.world.save_entities(&self.entities)
    }

    /// As [`World::leave_out_of_saves`], for [`save`](Self::save).
    #[cfg(feature = "serde")]
    pub fn leave_out_of_saves<T: ecs_core::AnyComponent>(&mut self) -> &mut Self {
        self.world.leave_out_of_saves::<T>();
        self
    }

    /// The number of entities that each load creates, those of prefabs included.
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// Whether a load creates no entities.
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    /// What the bakers warned of, and what the files hold that was not baked, one line each.
    /// Nothing prints these unless you do.
    ///
    /// See [`Baker::warn`](crate::Baker::warn) for an example.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The custom properties that name no authoring type, in all files that were read.
    ///
    /// See [`Bakery::with_ignored`](crate::Bakery::with_ignored) for an example.
    pub fn other_extras(&self) -> &[Extra] {
        &self.extras
    }

    /// The path behind the `file` of a [`NodeIndex`](crate::NodeIndex),
    /// [`MeshIndex`] or [`Extra`]. File 0 is the one that was baked, and has no
    /// path if it was bytes or a tree. The others hold prefabs.
    ///
    /// See [`Bakery::with_prefab_folder`](crate::Bakery::with_prefab_folder) for an example.
    pub fn file(&self, index: usize) -> Option<&Path> {
        self.files.get(index)?.path.as_deref()
    }

    /// The name that a mesh has in its file.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// let gltf = br#"{
    ///     "asset": {"version": "2.0"},
    ///     "meshes": [{"name": "Oak", "primitives": []}],
    ///     "nodes": [{"mesh": 0}]
    /// }"#;
    /// let baked = Bakery::new().bake_bytes(gltf)?;
    /// baked.load(&mut world)?;
    /// assert_eq!(baked.mesh_name(*world.single::<MeshIndex>()?), Some("Oak"));
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn mesh_name(&self, mesh: MeshIndex) -> Option<&str> {
        self.files.get(mesh.file)?.mesh_names.get(mesh.mesh)?.as_deref()
    }
}

/// One loaded copy of a [`Baked`]. Dropping it leaves the entities in the world.
///
/// ```
/// # use ecs_baking::prelude::*;
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
/// # let mut world = World::new();
/// use ecs_baking::{Node, Tree};
///
/// # let mut tree = Tree::new();
/// let node = tree.add(Node::new("Chest").with(Loot(50)));
/// let scene = Bakery::new().bake_tree(&tree)?.load(&mut world)?;
///
/// let chest = scene.find("Chest").unwrap();
/// assert_eq!(scene.entity(node), Some(chest));
/// assert_eq!(scene.entities(), [chest]);
/// assert!(scene.nodes().eq([(node, chest)]));
/// # Ok::<(), BakeError>(())
/// ```
#[derive(Clone, ecs_core::MapEntities, ecs_core::StateHash)]
pub struct Scene {
    pub(crate) world: WorldId,
    pub(crate) entities: Vec<Entity>,
    pub(crate) directory: Arc<Directory>,
    /// Present for a copy of a live scene, of which the world keeps the current form.
    #[state_hash(skip)]
    pub(crate) handle: Option<CopyId>,
}

/// Names one copy of a live scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CopyId {
    pub(crate) world: WorldId,
    /// The id of the live scene, which differs from run to run.
    pub(crate) source: u64,
    pub(crate) number: u64,
}

impl Scene {
    /// Every entity of the bake that it shows, those of prefabs included.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The entity of the node with this index in the baked file or tree, if it has one.
    pub fn entity(&self, node: usize) -> Option<Entity> {
        Some(self.entities[self.directory.nodes.get(node)?.as_ref()?.position])
    }

    /// Each node of the baked file or tree that has an entity, in the order of their indices.
    pub fn nodes(&self) -> impl Iterator<Item = (usize, Entity)> + '_ {
        (0..self.directory.nodes.len()).filter_map(|node| Some((node, self.entity(node)?)))
    }

    /// The entity of the first of those nodes that has this name. It searches them one by one.
    pub fn find(&self, name: &str) -> Option<Entity> {
        let entry = self
            .directory
            .nodes
            .iter()
            .flatten()
            .find(|entry| entry.name.as_deref() == Some(name))?;
        Some(self.entities[entry.position])
    }

    /// The entity of each GPU instance of the baked file, after the index of the node that holds it
    /// and its own number, and in the order of those.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_baking::InstanceIndex;
    ///
    /// # let forest = br#"{
    /// #     "asset": {"version": "2.0"},
    /// #     "extensionsUsed": ["EXT_mesh_gpu_instancing"],
    /// #     "buffers": [{"byteLength": 24, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}],
    /// #     "bufferViews": [{"buffer": 0, "byteLength": 24}],
    /// #     "accessors": [{"bufferView": 0, "componentType": 5126, "count": 2, "type": "VEC3"}],
    /// #     "meshes": [{"primitives": []}],
    /// #     "nodes": [{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}}]
    /// # }"#;
    /// let scene = Bakery::new().bake_bytes(forest)?.load(&mut world)?; // one node with two trees
    /// let (node, number, tree) = scene.instances().last().unwrap();
    /// assert_eq!((node, number), (0, 1));
    /// assert_eq!(world.get(tree), Some(&InstanceIndex(1)));
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn instances(&self) -> impl Iterator<Item = (usize, usize, Entity)> + '_ {
        let instances = self.directory.instances.iter();
        instances.map(|&(node, number, position)| (node, number, self.entities[position]))
    }

    /// The entity that the properties of the scene itself were baked to, if it has any.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use serde::Deserialize;
    ///
    /// #[derive(Component, Bake, Clone, Deserialize)]
    /// struct Gravity(f32);
    ///
    /// let gltf = br#"{"asset": {"version": "2.0"}, "scenes": [{"extras": {"Gravity": 1.6}}]}"#;
    /// let moon = Bakery::new().with::<Gravity>().bake_bytes(gltf)?.load(&mut world)?;
    /// assert_eq!(world.get::<Gravity>(moon.scene_entity().unwrap()).unwrap().0, 1.6);
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn scene_entity(&self) -> Option<Entity> {
        Some(self.entities[self.directory.scene?])
    }
}

impl fmt::Debug for Baked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Baked")
            .field("entities", &self.len())
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("entities", &self.entities.len()).finish_non_exhaustive()
    }
}
