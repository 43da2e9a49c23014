//! The [`Bakery`]: which authoring types, bakers and systems there are.

use std::any::TypeId;
use std::fmt;
use std::path::{Path, PathBuf};

use disqualified::ShortName;
use ecs_core::kind::PerChunk;
use ecs_core::{
    AnyComponent, Component, IgnoreEnabled, IncludeDisabled, IncludePrefabs, NoBootstrap, With,
};
use serde::de::DeserializeOwned;

use crate::authoring::tree::Tree;
use crate::authoring::usage::TransformUsage;
use crate::bake::{self, Bake, BakeStage, Baker, ExtraBaker, Settings, Source};
use crate::baked::Baked;
use crate::diagnostics::error::BakeError;
use crate::import::{Importer, Notes, Tracker};
use crate::limits::Limits;

/// Bakes files and trees. Set it up once, and use it for any number of them.
///
/// ```
/// # use ecs_baking::prelude::*;
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use serde::Deserialize;
///
/// #[derive(Component, Bake, Clone, Deserialize)]
/// struct Loot(u32);
///
/// let gltf = br#"{"asset": {"version": "2.0"}, "nodes": [{"extras": {"Loot": 50}}]}"#;
/// Bakery::new().with::<Loot>().bake_bytes(gltf)?.load(&mut world)?;
/// assert_eq!(world.single::<Loot>()?.0, 50);
/// # Ok::<(), BakeError>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Bakery {
    settings: Settings,
    scene: Option<usize>,
}

impl Bakery {
    /// A bakery that knows no authoring types.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the extras that have the name of `T`, without its module path, as a `T`. So it does
    /// the components of Skein and Blenvy whose path ends in that name.
    ///
    /// # Panics
    ///
    /// If the name stands for something else already.
    #[track_caller]
    pub fn with<T: Bake + DeserializeOwned>(self) -> Self {
        self.with_named::<T>(&ShortName::of::<T>().to_string())
    }

    /// Reads the extras called `name` as a `T`. A type can have several names.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
    /// # let mut world = World::new();
    /// let gltf = br#"{"asset": {"version": "2.0"}, "nodes": [{"extras": {"treasure": 50}}]}"#;
    /// Bakery::new().with_named::<Loot>("treasure").bake_bytes(gltf)?.load(&mut world)?;
    /// assert_eq!(world.single::<Loot>()?.0, 50);
    /// # Ok::<(), BakeError>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the name stands for something else already.
    #[track_caller]
    pub fn with_named<T: Bake + DeserializeOwned>(mut self, name: &str) -> Self {
        self.settings.import.registry.add::<T>(name);
        self
    }

    /// Leaves something in the files unread, without an error or a warning: a property whose name
    /// is near that of an authoring type on purpose, an add-on's component by its full path, an
    /// extension, or an attribute of GPU instances.
    ///
    /// A property or component is still listed in [`Baked::other_extras`].
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// use ecs_baking::ExtraOwner;
    /// use serde::Deserialize;
    ///
    /// #[derive(Component, Bake, Clone, Deserialize)]
    /// struct Health(u32);
    ///
    /// let gltf = br#"{"asset": {"version": "2.0"}, "nodes": [{"extras": {"Wealth": 9}}]}"#;
    /// let bakery = Bakery::new().with::<Health>();
    /// assert!(bakery.bake_bytes(gltf).is_err()); // it looks like a slip
    ///
    /// let baked = bakery.with_ignored("Wealth").bake_bytes(gltf)?;
    /// let extra = &baked.other_extras()[0];
    /// assert_eq!((extra.owner, &*extra.name, &*extra.json), (ExtraOwner::Node(0), "Wealth", "9"));
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn with_ignored(mut self, name: impl Into<String>) -> Self {
        self.settings.import.registry.ignored.insert(name.into());
        self
    }

    /// Runs `baker` on every authoring component of type `T`, besides the type's own baker.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// # #[derive(Component, Clone)] struct OnMinimap;
    /// let bakery = Bakery::new().with_baker(|_: &Loot, baker: &mut Baker| {
    ///     let entity = baker.entity(TransformUsage::RENDERABLE);
    ///     baker.insert(entity, OnMinimap);
    ///     Ok(())
    /// });
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Chest").with(Loot(50)));
    /// bakery.bake_tree(&tree)?.load(&mut world)?;
    /// assert_eq!(world.query::<&Loot, With<OnMinimap>>().count(), 1);
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn with_baker<T: Bake, F>(mut self, baker: F) -> Self
    where
        F: Fn(&T, &mut Baker) -> Result<(), BakeError> + Send + Sync + 'static,
    {
        self.settings.bakers.push(ExtraBaker {
            authoring: TypeId::of::<T>(),
            name: ShortName::of::<F>(),
            run: Box::new(move |value, context| {
                baker(value.downcast_ref().expect("chosen by its type"), context)
            }),
        });
        self
    }

    /// Runs a clone of `system` once per bake, on the baking world.
    ///
    /// It may change any entity. Those that it creates are part of the result, unless they have
    /// [`BakingOnly`](crate::BakingOnly). As anywhere, its queries see prefabs and disabled entities
    /// only if they ask to. It must be declared with `no_bootstrap`, so that `Schedule::bootstrap`
    /// does not run it in the game too.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # use ecs_transforms::prelude::*;
    /// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// #[system(no_bootstrap, parallel)]
    /// fn reward_climbing(loot: &mut Loot, place: &LocalToWorld) {
    ///     loot.0 += place.position().y as u32;
    /// }
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Nest").with_position([0.0, 30.0, 0.0]).with(Loot(5)));
    /// let bakery = Bakery::new().with_system(BakeStage::Main, RewardClimbingSystem);
    /// bakery.bake_tree(&tree)?.load(&mut world)?;
    /// assert_eq!(world.single::<Loot>()?.0, 35);
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn with_system<S: NoBootstrap + Clone + Send + Sync>(
        mut self,
        stage: BakeStage,
        system: S,
    ) -> Self {
        self.settings
            .systems
            .push((stage, Box::new(move |schedule| _ = schedule.add(system.clone()))));
        self
    }

    /// Removes the component `T` from the result. Bakers use such types to pass data to baking
    /// systems.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// #[derive(Component, Bake, Clone)]
    /// struct NavMeshHint;
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Bridge").with(NavMeshHint));
    /// let scene = Bakery::new().with_temporary::<NavMeshHint>().bake_tree(&tree)?.load(&mut world)?;
    /// assert!(!world.has::<NavMeshHint>(scene.find("Bridge").unwrap()));
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn with_temporary<T: AnyComponent>(mut self) -> Self {
        type Hidden = (IncludePrefabs, IncludeDisabled, IgnoreEnabled);
        self.settings.sweeps.push(|world| world.select::<(With<T>, Hidden)>().remove::<T>());
        self
    }

    /// Lets entities have the chunk component `T`, which each load gives its default value. Without
    /// this the bake is refused, since the value belongs to a chunk and a load makes new ones.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// use ecs_baking::{Node, Tree};
    ///
    /// #[derive(Component, Bake, Clone, Default)]
    /// #[component(chunk)]
    /// struct OnScreen(bool);
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Oak").with(OnScreen(false)));
    /// assert!(Bakery::new().bake_tree(&tree).is_err());
    /// assert!(Bakery::new().with_chunk_default::<OnScreen>().bake_tree(&tree).is_ok());
    /// ```
    pub fn with_chunk_default<T: Component<Kind = PerChunk>>(mut self) -> Self {
        self.settings.chunk_defaults.insert(TypeId::of::<T>());
        self
    }

    /// Asks for the entity of every node with `usage`. Without this, a node has an entity only if
    /// it has a mesh, a baker asks for it, or it links a carried entity to what carries it.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// use ecs_baking::{Node, Tree};
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Spawn point"));
    /// assert!(Bakery::new().bake_tree(&tree)?.is_empty());
    /// assert_eq!(Bakery::new().keep_every_node(TransformUsage::RENDERABLE).bake_tree(&tree)?.len(), 1);
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn keep_every_node(mut self, usage: TransformUsage) -> Self {
        *self.settings.every_node.get_or_insert_default() |= usage;
        self
    }

    /// Bakes the scene with this index. Without this, it is the file's default scene, or else its
    /// first, or in a file without scenes all the nodes. Trees and prefab files are not affected.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// let gltf = br#"{
    ///     "asset": {"version": "2.0"},
    ///     "scenes": [{"nodes": [0]}, {"nodes": [1]}],
    ///     "nodes": [{"name": "Town"}, {"name": "Dungeon"}]
    /// }"#;
    /// let bakery = Bakery::new().keep_every_node(TransformUsage::NONE).with_scene(1);
    /// let scene = bakery.bake_bytes(gltf)?.load(&mut world)?;
    /// assert!(scene.find("Dungeon").is_some() && scene.find("Town").is_none());
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn with_scene(self, index: usize) -> Self {
        Self { scene: Some(index), ..self }
    }

    /// Where the prefab files and buffers of bytes and trees are. Without this, they can name none.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// use ecs_baking::{Node, Tree};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let props = folder.path();
    /// # std::fs::write(props.join("barrel.gltf"), r#"{"asset": {"version": "2.0"}, "nodes": [{}]}"#).unwrap();
    /// struct Cellar;
    ///
    /// impl Bake for Cellar {
    ///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
    ///         baker.prefab(&PrefabRef::file("barrel.gltf")).map(drop)
    ///     }
    /// }
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Cellar").with(Cellar));
    /// let baked = Bakery::new().with_prefab_folder(props).bake_tree(&tree)?;
    /// assert!(baked.file(1).unwrap().ends_with("barrel.gltf"));
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn with_prefab_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.import.prefab_folder = Some(folder.into());
        self
    }

    /// Replaces the default limits.
    ///
    /// See [`Limits`](crate::Limits) for an example.
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.settings.import.limits = limits;
        self
    }

    /// Bakes a `.gltf` or `.glb` file, which are told apart by their content.
    ///
    /// Of its buffers, only the poses of GPU instances are read. No URL is ever fetched.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
    /// # let mut world = World::new();
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("level.gltf");
    /// # std::fs::write(&path, r#"{"asset": {"version": "2.0"}, "nodes": [{"extras": {"Loot": 50}}]}"#).unwrap();
    /// let level = Bakery::new().with::<Loot>().bake_file(&path)?;
    /// level.load(&mut world)?;
    /// assert_eq!(world.single::<Loot>()?.0, 50);
    /// # Ok::<(), BakeError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// See [`BakeErrorKind`](crate::BakeErrorKind).
    pub fn bake_file(&self, path: impl AsRef<Path>) -> Result<Baked, BakeError> {
        self.bake_tracked(path.as_ref(), Tracker::default())
    }

    /// As `bake_file`, and tells `tracker` of the other files that the result depends on.
    pub(crate) fn bake_tracked(&self, path: &Path, tracker: Tracker) -> Result<Baked, BakeError> {
        let (tree, notes) = self.importer(&tracker).read_file(path)?;
        bake::run(&self.settings, Source::new(tree, Some(path.to_owned())), notes, tracker)
    }

    /// As [`bake_file`](Self::bake_file), for the content of a file.
    ///
    /// # Errors
    ///
    /// As for [`bake_file`](Self::bake_file).
    pub fn bake_bytes(&self, bytes: &[u8]) -> Result<Baked, BakeError> {
        let (folder, tracker) = (self.settings.import.prefab_folder.as_deref(), Tracker::default());
        let (tree, notes) = self.importer(&tracker).read_bytes(bytes, folder)?;
        bake::run(&self.settings, Source::new(tree, None), notes, tracker)
    }

    /// As [`bake_file`](Self::bake_file), for a tree built in code.
    ///
    /// See [`Node`](crate::Node) for an example.
    ///
    /// # Errors
    ///
    /// If a baker or a baking system fails.
    pub fn bake_tree(&self, tree: &Tree) -> Result<Baked, BakeError> {
        bake::run(
            &self.settings,
            Source::new(tree.clone(), None),
            Notes::default(),
            Tracker::default(),
        )
    }

    /// For `ecs-reflect`.
    #[cfg(feature = "reflect")]
    #[doc(hidden)]
    pub fn authoring_types(&self) -> impl Iterator<Item = ecs_reflect_serde::Traceable> {
        self.settings.import.registry.traceables()
    }

    fn importer<'a>(&'a self, tracker: &'a Tracker) -> Importer<'a> {
        Importer::new(&self.settings.import, self.scene, 0, tracker)
    }
}

impl fmt::Debug for Bakery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.settings.import.registry.names().collect();
        f.debug_struct("Bakery").field("authoring", &names).finish_non_exhaustive()
    }
}
