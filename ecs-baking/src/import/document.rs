//! The parts of glTF's JSON that a hierarchy needs.
//!
//! They are declared here, and the rest is skipped, so that no fault in a material or an accessor
//! stops a bake. The text is parsed twice: the first pass only counts, and so can refuse a file
//! before any memory is spent on it.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::json::{Index, object};
use crate::error::{BakeError, BakeErrorKind};
use crate::limits::{self, Limits};

/// The beginnings of the names of extensions that leave nodes where they are.
const HARMLESS_EXTENSIONS: [&str; 8] = [
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_draco_mesh_compression",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
];

object! {
    pub(super) struct Document<'a> is "a glTF object" {
        "scene" => scene: Option<Index>,
        "scenes" => scenes: Vec<SceneData>,
        "nodes" => nodes: Vec<NodeData<'a>>,
        "meshes" => meshes: Vec<MeshData<'a>>,
    }
}

object! {
    pub(super) struct SceneData is "a scene" {
        "nodes" => nodes: Vec<Index>,
    }
}

object! {
    pub(super) struct NodeData<'a> is "a node" {
        "name" => name: Option<String>,
        "children" => children: Vec<Index>,
        "mesh" => mesh: Option<Index>,
        "matrix" => matrix: Option<Box<[f32; 16]>>,
        "translation" => translation: Option<[f32; 3]>,
        "rotation" => rotation: Option<[f32; 4]>,
        "scale" => scale: Option<[f32; 3]>,
        "extras" => extras: Option<&'a RawValue>,
    }
}

object! {
    pub(super) struct MeshData<'a> is "a mesh" {
        "name" => name: Option<String>,
        "extras" => extras: Option<&'a RawValue>,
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
    pub(super) fn parse(json: &'a str, limits: &Limits) -> Result<Self, BakeError> {
        parse::<Outline>(json)?.check(limits)?;
        parse(json)
    }
}

impl Outline {
    fn check(self, limits: &Limits) -> Result<(), BakeError> {
        let unsupported = |cause| Err(BakeErrorKind::Unsupported.because(cause));
        let Asset { version: Some(version), min_version } = self.asset else {
            let cause = "invalid glTF: it has no `asset` with a `version`";
            return Err(BakeErrorKind::Malformed.because(cause));
        };
        // Where a file names the least version that can read it, that alone decides.
        if !min_version.as_ref().map_or(version.starts_with("2."), |least| least == "2.0") {
            let version = min_version.unwrap_or(version);
            return unsupported(format!("it needs glTF {version}; only 2.0 is read"));
        }
        let is_harmless =
            |name: &str| HARMLESS_EXTENSIONS.iter().any(|start| name.starts_with(start));
        if let Some(name) = self.extensions_required.iter().find(|name| !is_harmless(name)) {
            return unsupported(format!(
                "it requires the extension `{name}`, which is not supported"
            ));
        }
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
