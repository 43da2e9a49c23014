//! The parts of glTF's JSON that a hierarchy needs.
//!
//! They are declared here, and the rest is skipped, so that no fault in a material or an accessor
//! stops a bake. The text is parsed twice: the first pass only counts, and so can refuse a file
//! before any memory is spent on it.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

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

#[derive(Deserialize)]
pub(super) struct Document<'a> {
    pub(super) scene: Option<usize>,
    #[serde(default)]
    pub(super) scenes: Vec<SceneData>,
    #[serde(default, borrow)]
    pub(super) nodes: Vec<NodeData<'a>>,
    #[serde(default, borrow)]
    pub(super) meshes: Vec<MeshData<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a scene")]
pub(super) struct SceneData {
    #[serde(default)]
    pub(super) nodes: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(expecting = "a node")]
pub(super) struct NodeData<'a> {
    pub(super) name: Option<String>,
    #[serde(default)]
    pub(super) children: Vec<usize>,
    pub(super) mesh: Option<usize>,
    pub(super) matrix: Option<Box<[f32; 16]>>,
    pub(super) translation: Option<[f32; 3]>,
    pub(super) rotation: Option<[f32; 4]>,
    pub(super) scale: Option<[f32; 3]>,
    #[serde(borrow)]
    pub(super) extras: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mesh")]
pub(super) struct MeshData<'a> {
    pub(super) name: Option<String>,
    #[serde(borrow)]
    pub(super) extras: Option<&'a RawValue>,
}

/// What the first pass reads.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a glTF object")]
struct Outline {
    asset: Asset,
    #[serde(default)]
    extensions_required: Vec<String>,
    #[serde(default)]
    nodes: Count,
    #[serde(default)]
    meshes: Count,
    #[serde(default)]
    scenes: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with a `version`")]
struct Asset {
    version: String,
    min_version: Option<String>,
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
        let Asset { version, min_version } = self.asset;
        let too_new = min_version.filter(|needed| needed != "2.0");
        if let Some(version) =
            too_new.or(Some(version).filter(|version| !version.starts_with("2.")))
        {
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
#[derive(Default)]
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
