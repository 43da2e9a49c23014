//! What a bake reports of the properties that it does not read.

use crate::diagnostics::error::{BakeError, label};

/// A custom property that names no authoring type, or an add-on's component of an unknown type.
///
/// See [`Bakery::with_ignored`](crate::Bakery::with_ignored) for an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extra {
    /// 0 for the file that was baked. See [`Baked::file`](crate::Baked::file).
    pub file: usize,
    /// What has the property.
    pub owner: ExtraOwner,
    /// Its name. For an add-on's component, the path of its type.
    pub name: String,
    /// Its value, as the JSON text in the file.
    pub json: String,
}

/// What an [`Extra`] is on.
///
/// See [`Bakery::with_ignored`](crate::Bakery::with_ignored) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExtraOwner {
    /// The node with this index.
    Node(usize),
    /// The mesh with this index.
    Mesh(usize),
    /// The material with this index.
    Material(usize),
    /// The camera with this index.
    Camera(usize),
    /// The light with this index, in `KHR_lights_punctual`.
    Light(usize),
    /// The scene with this index.
    Scene(usize),
    /// The animation with this index.
    Animation(usize),
    /// The file itself.
    File,
}

impl ExtraOwner {
    /// Says in front of the message that it is about this owner.
    pub(super) fn blame(self, name: Option<&str>, error: BakeError) -> BakeError {
        let (noun, index) = match self {
            Self::Node(index) => return error.at_node(index, name),
            Self::Mesh(index) => ("mesh", index),
            Self::Material(index) => ("material", index),
            Self::Camera(index) => ("camera", index),
            Self::Light(index) => ("light", index),
            Self::Scene(index) => ("scene", index),
            Self::Animation(index) => ("animation", index),
            Self::File => return error.within("the file's own extras"),
        };
        error.within(label(noun, index, name))
    }
}

/// What a bake has to tell besides its entities.
#[derive(Default)]
pub(crate) struct Notes {
    /// These are errors only in that they are placed and printed alike.
    pub(crate) warnings: Vec<BakeError>,
    pub(crate) extras: Vec<Extra>,
}
