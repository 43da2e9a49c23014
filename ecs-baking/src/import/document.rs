//! The parts of glTF's JSON that a bake needs.
//!
//! They are declared here, and the rest is skipped, so that no fault in a material or an accessor
//! stops a bake. The text is parsed twice: the first pass only counts, and so can refuse a file
//! before any memory is spent on it.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::extensions::{self, LIGHTS};
use super::json::{Lax, lax, object};
use super::registry::Registry;
use crate::authoring::index::Index;
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::quote;
use crate::limits::{self, Limits};

pub(super) type Extensions<'a> = BTreeMap<String, &'a RawValue>;

object! {
    pub(super) struct Document<'a> is "a glTF object" {
        "asset" => asset: Provenance,
        "scene" => scene: Option<Index>,
        "scenes" => scenes: Vec<SceneData<'a>>,
        "nodes" => nodes: Vec<NodeData<'a>>,
        "meshes" => meshes: Vec<SharedData<'a>>,
        "materials" => materials: Lax<Vec<&'a RawValue>>,
        "cameras" => cameras: Lax<Vec<&'a RawValue>>,
        "animations" => animations: Lax<Vec<&'a RawValue>>,
        "skins" => skins: Lax<Vec<&'a RawValue>>,
        "accessors" => accessors: Option<&'a RawValue>,
        "bufferViews" => views: Option<&'a RawValue>,
        "buffers" => buffers: Option<&'a RawValue>,
        "extensionsUsed" => extensions_used: Lax<Vec<String>>,
        "extensions" => extensions: Lax<Extensions<'a>>,
        "extras" => extras: Option<&'a RawValue>,
    }
}

object! {
    pub(super) struct SceneData<'a> is "a scene" {
        "name" => name: Lax<Option<String>>,
        "extensions" => extensions: Lax<Extensions<'a>>,
        "extras" => extras: Option<&'a RawValue>,
        "nodes" => nodes: Vec<Index>,
    }
}

object! {
    pub(super) struct NodeData<'a> is "a node" {
        "name" => name: Option<String>,
        "children" => children: Vec<Index>,
        "mesh" => mesh: Option<Index>,
        "camera" => camera: Lax<Option<Index>>,
        "matrix" => matrix: Option<Box<[f32; 16]>>,
        "translation" => translation: Option<[f32; 3]>,
        "rotation" => rotation: Option<[f32; 4]>,
        "scale" => scale: Option<[f32; 3]>,
        "extensions" => extensions: Lax<Extensions<'a>>,
        "extras" => extras: Option<&'a RawValue>,
    }
}

object! {
    /// A mesh, a material, a camera, a light or an animation.
    pub(super) struct SharedData<'a> is "a mesh" {
        "name" => name: Lax<Option<String>>,
        "primitives" => primitives: Option<&'a RawValue>,
        "extensions" => extensions: Lax<Extensions<'a>>,
        "extras" => extras: Option<&'a RawValue>,
    }
}

object! {
    pub(super) struct Provenance is "an object with a `version`" {
        "generator" => generator: Lax<String>,
    }
}

object! {
    struct Primitive is "a primitive" {
        "material" => material: Option<Index>,
    }
}

object! {
    struct Skin is "a skin" {
        "joints" => joints: Vec<Index>,
    }
}

object! {
    struct Lights<'a> is "an object with `lights`" {
        "lights" => lights: Vec<&'a RawValue>,
    }
}

object! {
    pub(super) struct Light is "an object with `light`" {
        "light" => light: Option<Index>,
    }
}

object! {
    pub(super) struct Visibility is "an object with `visible`" {
        "visible" => visible: Option<bool>,
    }
}

object! {
    /// What the first pass reads. The second takes memory for a list even if a later one replaces it.
    struct Outline is "a glTF object" {
        "asset" => asset: Asset,
        "extensionsRequired" => extensions_required: Vec<String>,
        "nodes" => nodes: Count | Count::max,
        "meshes" => meshes: Count | Count::max,
        "scenes" => scenes: Count | Count::max,
    }
}

object! {
    struct Asset is "an object with a `version`" {
        "version" => version: Option<String>,
        "minVersion" => min_version: Option<String>,
    }
}

impl<'a> Document<'a> {
    pub(super) fn parse(
        json: &'a str,
        registry: &Registry,
        limits: &Limits,
    ) -> Result<Self, BakeError> {
        parse::<Outline>(json)?.check(registry, limits)?;
        let document: Self = parse(json)?;
        // So far, an item of these lists is only a place in the text.
        limits::check(document.materials.0.len(), limits.nodes, "materials")?;
        limits::check(document.cameras.0.len(), limits.nodes, "cameras")?;
        limits::check(document.lights().len(), limits.nodes, "lights")?;
        limits::check(document.animations.0.len(), limits.nodes, "animations")?;
        Ok(document)
    }

    pub(super) fn lights(&self) -> Vec<&'a RawValue> {
        self.extensions.0.get(LIGHTS).map_or(Vec::new(), |json| lax::<Lights>(json).lights)
    }

    /// The nodes that skins list as their bones, unchecked.
    pub(super) fn joints(&self) -> impl Iterator<Item = usize> {
        self.skins.0.iter().flat_map(|json| lax::<Skin>(json).joints).map(|joint| joint.0)
    }

    /// The extensions that the file declares, and those on itself, its scenes and its nodes.
    pub(super) fn extensions(&self) -> impl Iterator<Item = &String> {
        let scenes = self.scenes.iter().map(|scene| &scene.extensions);
        let owners = self.nodes.iter().map(|node| &node.extensions).chain(scenes);
        owners.chain([&self.extensions]).flat_map(|it| it.0.keys()).chain(&self.extensions_used.0)
    }
}

impl SharedData<'_> {
    /// The materials of a mesh, each once and in the order of its primitives, unchecked.
    pub(super) fn materials(&self) -> Vec<usize> {
        let primitives: Vec<Lax<Primitive>> = self.primitives.map(lax).unwrap_or_default();
        let mut seen = rustc_hash::FxHashSet::default();
        let materials = primitives.into_iter().filter_map(|primitive| primitive.0.material);
        materials.map(|material| material.0).filter(|&material| seen.insert(material)).collect()
    }
}

impl Outline {
    fn check(self, registry: &Registry, limits: &Limits) -> Result<(), BakeError> {
        let unsupported = |cause| Err(BakeErrorKind::Unsupported.because(cause));
        let Asset { version: Some(version), min_version } = self.asset else {
            let cause = "invalid glTF: it has no `asset` with a `version`";
            return Err(BakeErrorKind::Malformed.because(cause));
        };
        // Where a file names the least version that can read it, that alone decides.
        if !min_version.as_ref().map_or(version.starts_with("2."), |least| least == "2.0") {
            let version = quote(min_version.unwrap_or(version));
            return unsupported(format!("it needs glTF {version}; only 2.0 is read"));
        }
        extensions::check_required(&self.extensions_required, registry)?;
        limits::check(self.nodes.0, limits.nodes, "nodes")?;
        limits::check(self.meshes.0, limits.nodes, "meshes")?;
        limits::check(self.scenes.0, limits.nodes, "scenes")
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, BakeError> {
    serde_json::from_str(json).map_err(|error| {
        if error.is_eof() {
            return BakeErrorKind::Malformed.because(format!("the file is cut off: {error}"));
        }
        // Keeping track of the path is slow, so it is done only to explain a failure.
        let traced =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json));
        let cause = traced.err().map_or_else(|| error.to_string(), |traced| traced.to_string());
        BakeErrorKind::Malformed.because(format!("invalid glTF: {cause}"))
    })
}

/// The length of a list.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Count(usize);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0))
    }
}

impl<'de> Visitor<'de> for Count {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<IgnoredAny>()?.is_some() {
            self.0 += 1;
        }
        Ok(self)
    }

    /// glTF 1 has objects here, and is better refused for its version.
    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(entries).map(|_| self)
    }
}
