//! The types that are reflected, and their shapes.

use std::any::{Any, TypeId, type_name};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::sync::OnceLock;

use ecs_baking::NodeName;
use ecs_core::__private::{Dynamic, Reflected};
use ecs_core::{AnyComponent, ComponentType, Resource, States};
use ecs_reflect_serde::{Codec, Schema, Traceable, short_path, trace, type_path};
use ecs_transforms::Parent;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json::encode;

/// The types that a program can read and write by name. It holds nothing of any world.
///
/// Each component, resource and type of states that has `save` is in it from the start.
#[derive(Clone)]
pub struct Types {
    by_path: BTreeMap<String, TypeInfo>,
    /// The paths, by each other name that they go by.
    by_name: HashMap<String, BTreeSet<String>>,
    by_id: HashMap<TypeId, String>,
    has_bakery: bool,
    schema: OnceLock<Schema>,
}

/// One reflected type. It can be several things at once, such as a component and an authoring type.
#[derive(Clone)]
pub struct TypeInfo {
    path: String,
    traceable: Traceable,
    pub(crate) component: Option<Reflected>,
    pub(crate) resource: Option<Reflected>,
    is_authoring: bool,
    default: Option<fn() -> Option<Value>>,
}

impl TypeInfo {
    /// What it is listed under, as `game::Health` or `Buffer<game::Waypoint>`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its name in saves.
    pub fn save_name(&self) -> Option<&'static str> {
        self.roles().find_map(|role| role.save_name)
    }

    /// The path of the type that stands for it in Bevy, which is one more name for it.
    pub fn alias(&self) -> Option<&'static str> {
        match self.component?.id {
            id if id == TypeId::of::<NodeName>() => Some("bevy_ecs::name::Name"),
            id if id == TypeId::of::<Parent>() => Some("bevy_ecs::hierarchy::ChildOf"),
            _ => None,
        }
    }

    /// Its description, if it is a component.
    pub fn component(&self) -> Option<&'static ComponentType> {
        Some(self.component?.component?.ty())
    }

    /// Whether it is a resource or a type of states.
    pub fn is_resource(&self) -> bool {
        self.resource.is_some()
    }

    /// Whether a bakery reads it from files.
    pub fn is_authoring(&self) -> bool {
        self.is_authoring
    }

    /// Whether only the world changes it, as it does a list of children.
    pub fn is_read_only(&self) -> bool {
        self.component().is_some_and(Dynamic::is_read_only)
    }

    /// Its default, if it has `save` and is `Default`, or was given to [`Types::register_default`].
    pub fn default_value(&self) -> Option<Value> {
        let of_role = |role: &Reflected| encode(&role.codec, &*(role.default)()?).ok();
        self.default.and_then(|default| default()).or_else(|| self.roles().find_map(of_role))
    }

    fn roles(&self) -> impl Iterator<Item = &Reflected> {
        self.component.iter().chain(&self.resource)
    }
}

impl Types {
    /// The types that have `save`, in all the crates of the program.
    pub fn new() -> Self {
        let mut types = Self {
            by_path: BTreeMap::new(),
            by_name: HashMap::new(),
            by_id: HashMap::new(),
            has_bakery: false,
            schema: OnceLock::new(),
        };
        Reflected::all_saved().for_each(|saved| _ = types.add(*saved));
        // To name them links their crates, and all that those have listed.
        types.register::<Parent>().register::<NodeName>();
        types
    }

    /// Reflects a component that is not saved. For the element `T` of a buffer, name `Buffer<T>`.
    pub fn register<T: AnyComponent + Serialize + DeserializeOwned>(&mut self) -> &mut Self {
        self.add(Reflected::component::<T>())
    }

    /// Reflects a resource that is not saved, or that has `custom_state`.
    pub fn register_resource<T: Resource + Serialize + DeserializeOwned>(&mut self) -> &mut Self {
        self.add(Reflected::resource::<T>())
    }

    /// Reflects a type of states that is not saved. It is read and written as a resource.
    pub fn register_states<S: States + Serialize + DeserializeOwned>(&mut self) -> &mut Self {
        self.add(Reflected::states::<S>())
    }

    /// Makes the default of a type known, for tools that add one. A type with `save` needs no such call.
    pub fn register_default<T: Default + Serialize + DeserializeOwned + Any>(
        &mut self,
    ) -> &mut Self {
        self.entry(Traceable::of::<T>()).default =
            Some(|| encode(&Codec::of::<T>(), &T::default()).ok());
        self
    }

    /// Puts the authoring types of a bakery in the schema. From then on Blender is offered only what bakes.
    #[cfg(feature = "bakery")]
    pub fn register_bakery(&mut self, bakery: &ecs_baking::Bakery) -> &mut Self {
        bakery.authoring_types().for_each(|ty| self.entry(ty).is_authoring = true);
        self.has_bakery = true;
        self
    }

    /// Every type, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = &TypeInfo> {
        self.by_path.values()
    }

    /// The type of a component, if it is reflected.
    pub fn of_component(&self, ty: &ComponentType) -> Option<&TypeInfo> {
        self.by_path.get(self.by_id.get(&ty.id())?).filter(|info| info.component() == Some(ty))
    }

    /// The shape of every type and of all that they hold, by path. It is worked out at the first call.
    pub fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| {
            let texts = [
                #[cfg(feature = "bakery")]
                type_name::<ecs_baking::NodeRef>(),
                #[cfg(feature = "bakery")]
                type_name::<ecs_baking::PrefabRef>(),
            ];
            trace(&Vec::from_iter(self.iter().map(|info| info.traceable)), &texts)
        })
    }

    /// Whether an artist may put the type on an object. With no bakery, there is no telling what bakes.
    pub(crate) fn is_for_artists(&self, info: &TypeInfo) -> bool {
        let flags = [type_name::<ecs_baking::Static>(), type_name::<ecs_core::Disabled>()];
        match self.has_bakery {
            true => info.is_authoring || flags.iter().any(|flag| type_path(flag) == info.path),
            false => info.component.is_some(),
        }
    }

    pub(crate) fn at_path(&self, path: &str) -> Option<&TypeInfo> {
        self.by_path.get(path)
    }

    /// The types that have this save name, alias or short path.
    pub(crate) fn named(&self, name: &str) -> impl Iterator<Item = &TypeInfo> {
        self.by_name.get(name).into_iter().flatten().map(|path| &self.by_path[path])
    }

    fn entry(&mut self, traceable: Traceable) -> &mut TypeInfo {
        self.schema = OnceLock::new();
        let path = traceable.path();
        self.by_name.entry(short_path(&path)).or_default().insert(path.clone());
        self.by_path.entry(path.clone()).or_insert(TypeInfo {
            path,
            traceable,
            component: None,
            resource: None,
            is_authoring: false,
            default: None,
        })
    }

    fn add(&mut self, new: Reflected) -> &mut Self {
        let info = self.entry(new.codec.traceable);
        let role = if new.component.is_some() { &mut info.component } else { &mut info.resource };
        role.get_or_insert(new);
        let path = info.path.clone();
        for name in new.save_name.into_iter().chain(info.alias()) {
            self.by_name.entry(name.to_owned()).or_default().insert(path.clone());
        }
        self.by_id.insert(new.id, path);
        self
    }
}

impl Default for Types {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl fmt::Debug for TypeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}
