//! What a baker is, and what it can do.

use std::any::{Any, TypeId};
use std::fmt;

use disqualified::ShortName;
use ecs_core::kind::PerEntity;
use ecs_core::{AnyComponent, Bundle, Component, ComponentType, Enableable, Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::state::{Request, Role, State};
use super::{prefabs, transforms};
use crate::authoring::node::Node;
use crate::authoring::reference::{NodeRef, PrefabRef};
use crate::authoring::tree::Tree;
use crate::authoring::usage::TransformUsage;
use crate::components::NodeIndex;
use crate::diagnostics::error::BakeError;
use crate::import::ImportSettings;

/// An authoring component: data in the form that is convenient to edit, which bakes to components
/// in the form that is fast to run.
///
/// [The derive](macro@crate::Bake) makes a plain component its own authoring type.
///
/// ```
/// # use ecs_baking::prelude::*;
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use ecs_baking::{Node, Tree};
///
/// # #[derive(Component, Clone)] struct Health(u32);
/// #[derive(Component, Bake, Clone)]
/// struct Loot(u32);
///
/// struct OrcAuthoring { level: u32 }
///
/// impl Bake for OrcAuthoring {
///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
///         let entity = baker.entity(TransformUsage::DYNAMIC);
///         baker.insert(entity, Health(10 * self.level));
///         Ok(())
///     }
/// }
///
/// let mut tree = Tree::new();
/// tree.add(Node::new("Chief").with(OrcAuthoring { level: 3 }).with(Loot(50)));
/// Bakery::new().bake_tree(&tree)?.load(&mut world)?;
/// assert_eq!((world.single::<Health>()?.0, world.single::<Loot>()?.0), (30, 50));
/// # Ok::<(), BakeError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an authoring component",
    note = "implement `Bake` for it, or add `#[derive(Bake)]` if it is a component itself"
)]
pub trait Bake: Any + Send + Sync {
    /// Runs once for each node that has this component. Bakers run in no promised order.
    ///
    /// # Errors
    ///
    /// Any error fails the whole bake, and is reported with the node.
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError>;
}

/// One call of a baker.
#[derive(Clone, Copy)]
struct Turn {
    /// Counts within the node.
    number: usize,
    name: ShortName<'static>,
}

/// A baker's view of its node, and its means to make entities.
///
/// A baker may add components to its node's entity and to those that it created, and change only
/// what it added. Anything else fails the bake once the baker returns. Components must be `Clone`,
/// since each load copies them.
///
/// See [`Bake`](trait@crate::Bake) for an example.
pub struct Baker<'a> {
    import: &'a ImportSettings,
    state: &'a mut State,
    world: &'a mut World,
    tree: &'a Tree,
    slot: usize,
    origin: NodeIndex,
    turn: Turn,
    /// Who added what, among the bakers of this node.
    added: FxHashMap<(Entity, TypeId), Turn>,
    /// The additional entities of this turn.
    created: FxHashSet<Entity>,
    fault: Option<BakeError>,
}

impl<'a> Baker<'a> {
    /// For the node of `slot`, which is in `tree`.
    pub(super) fn new(
        import: &'a ImportSettings,
        state: &'a mut State,
        world: &'a mut World,
        tree: &'a Tree,
        slot: usize,
    ) -> Self {
        let origin = state.slots[slot].origin;
        let turn = Turn { number: 0, name: ShortName("") };
        let (added, created) = Default::default();
        Self { import, state, world, tree, slot, origin, turn, added, created, fault: None }
    }

    /// The node that is being baked.
    ///
    /// See [`tree`](Self::tree) for an example.
    pub fn node(&self) -> &'a Node {
        &self.tree[self.index()]
    }

    /// The index of the node in [`tree`](Self::tree).
    pub fn index(&self) -> usize {
        self.origin.node
    }

    /// The name of the node.
    pub fn name(&self) -> Option<&'a str> {
        self.node().name()
    }

    /// The index of the node's mesh.
    ///
    /// See [`warn`](Self::warn) for an example.
    pub fn mesh(&self) -> Option<usize> {
        self.node().mesh()
    }

    /// The index of the node's parent.
    pub fn parent(&self) -> Option<usize> {
        self.tree.parent(self.index())
    }

    /// All nodes of the file or tree that this one is in.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # use ecs_transforms::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// # #[derive(Component, Clone)] struct Route(Vec<Vec3>);
    /// struct Patrol;
    ///
    /// impl Bake for Patrol {
    ///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
    ///         let (tree, entity) = (baker.tree(), baker.entity(TransformUsage::NONE));
    ///         let stops = tree.children(baker.index()).iter().map(|&stop| tree[stop].matrix());
    ///         baker.insert(entity, Route(stops.map(|pose| pose.w_axis.truncate()).collect()));
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let mut tree = Tree::new();
    /// let patrol = tree.add(Node::new("Patrol").with(Patrol));
    /// tree.add_child(patrol, Node::new("Gate").with_position(Vec3::X));
    /// Bakery::new().bake_tree(&tree)?.load(&mut world)?;
    /// assert_eq!(world.single::<Route>()?.0, [Vec3::X]);
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn tree(&self) -> &'a Tree {
        self.tree
    }

    /// Asks for the node's entity.
    ///
    /// See [`Bake`](trait@crate::Bake) for an example.
    pub fn entity(&mut self, usage: TransformUsage) -> Entity {
        self.state.ask(self.slot, usage, self.world)
    }

    /// Asks for the entity of another node, to refer to it. The null reference gives
    /// [`Entity::NULL`], and so does [`parent`](Self::parent) for a root.
    ///
    /// A name that several nodes have means the [nearest](Tree::resolve_from) of them.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// # #[derive(Component, Clone)] struct Opens(Entity);
    /// struct Lever { door: NodeRef }
    ///
    /// impl Bake for Lever {
    ///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
    ///         let lever = baker.entity(TransformUsage::RENDERABLE);
    ///         let door = baker.entity_of(&self.door, TransformUsage::DYNAMIC)?;
    ///         baker.insert(lever, Opens(door));
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let mut tree = Tree::new();
    /// tree.add(Node::new("Lever").with(Lever { door: "Gate".into() }));
    /// tree.add(Node::new("Gate"));
    /// let scene = Bakery::new().bake_tree(&tree)?.load(&mut world)?;
    /// assert_eq!(scene.find("Gate"), Some(world.single::<Opens>()?.0));
    /// # Ok::<(), BakeError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no node has that index or name, or several with that name are equally near. The bake also
    /// fails, later, if the node is neither in the scene nor in a prefab.
    pub fn entity_of(
        &mut self,
        node: impl Into<NodeRef>,
        usage: TransformUsage,
    ) -> Result<Entity, BakeError> {
        let Some(node) = self.tree.resolve_from(self.index(), node)? else {
            return Ok(Entity::NULL);
        };
        let target = self.state.slot_of(self.origin.file, node);
        self.state.references.push(Request { by: self.slot, target });
        Ok(self.state.ask(target, usage, self.world))
    }

    /// Creates one more entity. It is placed as a child of the node with no offset, and is a
    /// prefab, disabled, hidden or static if the node is.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Arrow;
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// struct Quiver { arrows: usize }
    ///
    /// impl Bake for Quiver {
    ///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
    ///         for _ in 0..self.arrows {
    ///             let arrow = baker.additional_entity(TransformUsage::DYNAMIC);
    ///             baker.insert(arrow, Arrow);
    ///         }
    ///         Ok(())
    ///     }
    /// }
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Quiver").with(Quiver { arrows: 12 }));
    /// Bakery::new().bake_tree(&tree)?.load(&mut world)?;
    /// assert_eq!(world.query::<&Arrow, ()>().count(), 12);
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn additional_entity(&mut self, usage: TransformUsage) -> Entity {
        let slot = self.state.add_slot(self.origin, Role::Additional);
        self.state.slots[slot].baker = self.turn.name.0;
        let entity = self.state.ask(slot, usage, self.world);
        self.created.insert(entity);
        entity
    }

    /// Asks for the root entity of a prefab, for `World::instantiate`. The null reference gives
    /// [`Entity::NULL`].
    ///
    /// A prefab is baked once, however many ask for it. A node that is named as one leaves its
    /// parent and the scene: it keeps its local pose, and it and its descendants get `Prefab`.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// # #[derive(Component, Clone)] struct Fires(Entity);
    /// struct Cannon { shell: PrefabRef }
    ///
    /// impl Bake for Cannon {
    ///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
    ///         let (cannon, shell) = (baker.entity(TransformUsage::DYNAMIC), baker.prefab(&self.shell)?);
    ///         baker.insert(cannon, Fires(shell));
    ///         Ok(())
    ///     }
    /// }
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Cannon").with(Cannon { shell: PrefabRef::node("Shell") }));
    /// tree.add(Node::new("Shell"));
    /// Bakery::new().bake_tree(&tree)?.load(&mut world)?;
    /// assert!(world.has::<Prefab>(world.single::<Fires>()?.0));
    /// # Ok::<(), BakeError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the node or file is missing, or the file is refused. The bake also fails, later, if the
    /// prefab asks for itself, directly or through others.
    pub fn prefab(&mut self, prefab: &PrefabRef) -> Result<Entity, BakeError> {
        let found = prefabs::find(self.import, self.state, self.origin, prefab)?;
        let Some(target) = found else { return Ok(Entity::NULL) };
        self.state.prefab_requests.push(Request { by: self.slot, target });
        self.state.reach(target);
        let root = &mut self.state.slots[target];
        (root.is_prefab_root, root.has_group) = (true, true);
        Ok(self.state.ask(target, TransformUsage::DYNAMIC, self.world))
    }

    /// Gives the node's entity a `LinkedEntityGroup` of itself and all entities under it, so that
    /// they are despawned, instantiated and deactivated together. A prefab's root has one anyway.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// struct Camp;
    ///
    /// impl Bake for Camp {
    ///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
    ///         baker.link_descendants();
    ///         Ok(())
    ///     }
    /// }
    ///
    /// # let mut tree = Tree::new();
    /// let camp = tree.add(Node::new("Camp").with(Camp));
    /// tree.add_child(camp, Node::new("Tent").with_mesh(0).with_static(true)); // gets no `Parent`
    /// let scene = Bakery::new().bake_tree(&tree)?.load(&mut world)?;
    /// world.despawn(scene.find("Camp").unwrap())?;
    /// assert!(world.is_empty());
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn link_descendants(&mut self) {
        self.entity(TransformUsage::NONE);
        self.state.slots[self.slot].has_group = true;
    }

    /// Adds a component, or a bundle of them, that the entity does not have yet.
    ///
    /// The bake fails, later, if the result has a cleanup component or the
    /// [value of a chunk component](crate::Bakery::with_chunk_default), since no load can copy those.
    ///
    /// See [`Bake`](trait@crate::Bake) for an example.
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        let types = ComponentType::all_of::<B>();
        if let Some((ty, cause)) = types.iter().find_map(|ty| Some((ty, self.claim(entity, ty)?))) {
            return self.fail(format!("cannot add `{ty}`{cause}"));
        } else if let Err(error) = self.world.insert(entity, bundle) {
            self.fault.get_or_insert(error.into());
            return;
        }
        for ty in types {
            if ty.has_chunk_value() {
                self.state.chunk_values.insert(ty.id());
            } else if transforms::ADDED.contains(&ty.id()) {
                self.state.own_transforms.insert((entity, ty.id()));
            }
        }
    }

    /// Notes that this baker adds a type. Returns the end of a sentence if it may not.
    fn claim(&mut self, entity: Entity, ty: &'static ComponentType) -> Option<String> {
        let is_own = entity == self.state.slots[self.slot].entity || self.created.contains(&entity);
        if entity.is_null() || !is_own {
            return Some(" to an entity that is not its node's, and that it did not create".into());
        } else if let Some(first) = self.added.insert((entity, ty.id()), self.turn) {
            return Some(format!(": `{}` has added it already", first.name));
        }
        let types = self.world.archetype_of(entity)?.types();
        let rival = types.iter().find(|it| it.id() != ty.id() && it.shares_set_with(ty))?;
        let first = self.added.get(&(entity, rival.id()))?;
        Some(format!(": `{}` has added `{rival}`, which excludes it", first.name))
    }

    /// A component that this baker added, to change it. `None` for any other.
    ///
    /// See [`set_enabled`](Self::set_enabled) for an example.
    pub fn get_mut<T: Component<Kind: PerEntity<T>>>(&mut self, entity: Entity) -> Option<&mut T> {
        if self.has_added::<T>(entity) { self.world.get_mut(entity) } else { None }
    }

    /// Sets the enabled bit of a component that this baker added.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// #[derive(Component, Clone)]
    /// #[component(enableable)]
    /// struct Alarm { volume: u32 }
    ///
    /// struct Guard;
    ///
    /// impl Bake for Guard {
    ///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
    ///         let guard = baker.entity(TransformUsage::DYNAMIC);
    ///         baker.insert(guard, Alarm { volume: 1 });
    ///         baker.get_mut::<Alarm>(guard).unwrap().volume *= 2;
    ///         baker.set_enabled::<Alarm>(guard, false); // until he sees somebody
    ///         Ok(())
    ///     }
    /// }
    ///
    /// # let mut tree = Tree::new();
    /// # tree.add(Node::new("Guard").with(Guard));
    /// Bakery::new().bake_tree(&tree)?.load(&mut world)?;
    /// assert!(world.query::<&Alarm, WithDisabled<Alarm>>().iter().map(|it| it.volume).eq([2]));
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn set_enabled<T: AnyComponent + Enableable>(&mut self, entity: Entity, enabled: bool) {
        if !self.has_added::<T>(entity) || self.world.set_enabled::<T>(entity, enabled).is_err() {
            self.fail(format!(
                "cannot set the enabled bit of `{}`, which it did not add",
                ShortName::of::<T>()
            ));
        }
    }

    /// Adds a line to [`Baked::warnings`](crate::Baked::warnings), with the file, node and baker.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// use ecs_baking::{Node, Tree};
    ///
    /// struct Pickup;
    ///
    /// impl Bake for Pickup {
    ///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
    ///         if baker.mesh().is_none() {
    ///             baker.warn("nobody will see this");
    ///         }
    ///         Ok(())
    ///     }
    /// }
    ///
    /// # let mut tree = Tree::new();
    /// tree.add(Node::new("Key").with(Pickup));
    /// assert!(Bakery::new().bake_tree(&tree)?.warnings()[0].contains("nobody will see this"));
    /// # Ok::<(), BakeError>(())
    /// ```
    pub fn warn(&mut self, message: impl fmt::Display) {
        let warning = self.blame(BakeError::new(message));
        self.state.notes.warnings.push(warning);
    }

    fn has_added<T: AnyComponent>(&self, entity: Entity) -> bool {
        self.added
            .get(&(entity, TypeId::of::<T>()))
            .is_some_and(|turn| turn.number == self.turn.number)
    }

    fn fail(&mut self, cause: String) {
        self.fault.get_or_insert_with(|| BakeError::new(cause));
    }

    fn blame(&self, error: BakeError) -> BakeError {
        self.state.blame(self.slot, error.within(format_args!("`{}`", self.turn.name)))
    }

    pub(super) fn take_turn(
        &mut self,
        name: ShortName<'static>,
        bake: impl FnOnce(&mut Self) -> Result<(), BakeError>,
    ) -> Result<(), BakeError> {
        self.turn = Turn { number: self.turn.number + 1, name };
        self.created = FxHashSet::default();
        let outcome = bake(self);
        self.fault.take().map_or(outcome, Err).map_err(|error| self.blame(error))
    }
}

impl fmt::Debug for Baker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Baker").field("node", self.node()).finish_non_exhaustive()
    }
}
