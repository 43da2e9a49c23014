//! Which extensions of glTF bear on a bake.
//!
//! One that is read, or that concerns only how things look or are encoded, passes. Any other refuses
//! a file that requires it, and gives a warning in one that only uses it.

use std::collections::BTreeSet;

use super::registry::Registry;
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::quote;

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const LIGHTS: &str = "KHR_lights_punctual";
pub(super) const SKEIN: &str = "BEVY_skein";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";

/// Families in which every extension concerns only materials or textures.
const HARMLESS_FAMILIES: [&str; 4] =
    ["KHR_materials_", "KHR_texture_", "EXT_texture_", "ADOBE_materials_"];

/// The other extensions of the Khronos registry that leave nodes and their properties as they are.
const HARMLESS: &[&str] = &[
    // Materials and textures.
    "KHR_techniques_webgl",
    "MPEG_texture_video",
    "MSFT_packing_normalRoughnessMetallic",
    "MSFT_packing_occlusionRoughnessMetallic",
    "MSFT_texture_dds",
    "NV_materials_mdl",
    // Geometry. Compressed poses of instances are refused where they are read.
    "CESIUM_primitive_outline",
    "EXT_mesh_manifold",
    "EXT_mesh_primitive_edge_visibility",
    "EXT_mesh_primitive_restart",
    "EXT_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_gaussian_splatting",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "MPEG_mesh_linking",
    // Lighting, and animation and media, which leave the pose at rest as it is.
    "EXT_lights_ies",
    "EXT_lights_image_based",
    "KHR_animation_pointer",
    "MPEG_animation_timing",
    "MPEG_media",
    // Statements about the file.
    "FB_geometry_metadata",
    "GODOT_single_root",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// The rest of the registry, with what a bake lacks without each.
const UNREAD: &[(&str, &str)] = &[
    ("AGI_articulations", "the ways in which nodes can move"),
    ("AGI_stk_metadata", "its properties of nodes"),
    ("GRIFFEL_bim_data", "its properties of nodes"),
    ("KHR_interactivity", "the scene's behaviour"),
    ("KHR_node_hoverability", "which nodes can be hovered over"),
    ("KHR_node_selectability", "which nodes can be selected"),
    ("MPEG_accessor_timed", "data that changes over time"),
    ("MPEG_audio_spatial", "the nodes' sounds"),
    ("MPEG_buffer_circular", "data that changes over time"),
    ("MPEG_scene_dynamic", "later changes to the scene"),
    ("MPEG_viewport_recommended", "the cameras' paths"),
    ("MSFT_lod", "the lower levels of detail"),
];

fn passes(name: &str, registry: &Registry) -> bool {
    [INSTANCING, LIGHTS, SKEIN, VISIBILITY].contains(&name)
        || HARMLESS.contains(&name)
        || HARMLESS_FAMILIES.iter().any(|family| name.starts_with(family))
        || registry.ignored.contains(name)
}

fn loss(name: &str) -> String {
    let known = UNREAD.iter().find(|&&(known, _)| known == name);
    let lost = known.map_or("whatever it adds", |&(_, lost)| lost);
    format!("to bake without {lost}, give its name to `Bakery::with_ignored`")
}

pub(super) fn check_required(names: &[String], registry: &Registry) -> Result<(), BakeError> {
    names.iter().find(|name| !passes(name, registry)).map_or(Ok(()), |name| {
        Err(BakeErrorKind::Unsupported.because(format_args!(
            "it requires the extension `{}`, which is not supported; {}",
            quote(name),
            loss(name)
        )))
    })
}

/// A warning for each extension that does not pass, in the order of their names.
pub(super) fn check_used<'a>(
    names: impl Iterator<Item = &'a String>,
    registry: &Registry,
) -> impl Iterator<Item = BakeError> {
    let unread = BTreeSet::from_iter(names).into_iter().filter(|name| !passes(name, registry));
    unread.map(|name| {
        let (shown, loss) = (quote(name), loss(name));
        BakeError::new(format_args!("the extension `{shown}` is not read; {loss}"))
    })
}
