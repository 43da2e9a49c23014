//! The one error type of the crate.

use std::fmt;
use std::path::{Path, PathBuf};

use super::quote::{brief, quote};

/// The most bytes in each part of a message. Any of them may hold text from a file.
const MAX_FILE: usize = 240;
const MAX_PLACE: usize = 140;
const MAX_CAUSE: usize = 700;

/// What went wrong, for programs that react to a [`BakeError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BakeErrorKind {
    /// A file cannot be read.
    Unreadable,
    /// The input is not glTF, is cut off, or has a malformed hierarchy or transform.
    Malformed,
    /// The file needs another version of glTF, or an unknown extension.
    Unsupported,
    /// The input is past one of the [`Limits`](crate::Limits).
    TooLarge,
    /// An authoring value does not fit its type, or the name of a property is misspelt.
    InvalidValue,
    /// A scene, node or prefab is asked for that is missing, ambiguous or out of reach, or a prefab
    /// contains itself.
    InvalidReference,
    /// A baker or baking system failed, or did what it may not.
    Failed,
}

impl BakeErrorKind {
    pub(crate) fn because(self, cause: impl fmt::Display) -> BakeError {
        BakeError(Box::new(Details {
            kind: self,
            file: None,
            node: None,
            message: brief(cause, MAX_CAUSE),
        }))
    }
}

/// A refused bake. It prints as one line that names the file, the node and the cause. Of a long
/// name or value, the middle is left out.
///
/// ```
/// # use ecs_baking::prelude::*;
/// use ecs_baking::{BakeErrorKind, Node, Tree};
///
/// struct Door { width: f32 }
///
/// impl Bake for Door {
///     fn bake(&self, _: &mut Baker) -> Result<(), BakeError> {
///         if self.width < 1.0 { Err(BakeError::new("nobody fits through")) } else { Ok(()) }
///     }
/// }
///
/// let mut tree = Tree::new();
/// let hatch = tree.add(Node::new("Hatch").with(Door { width: 0.2 }));
/// let error = Bakery::new().bake_tree(&tree).unwrap_err();
/// assert_eq!((error.kind(), error.node()), (BakeErrorKind::Failed, Some(hatch)));
/// ```
#[derive(Clone)]
pub struct BakeError(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: BakeErrorKind,
    file: Option<PathBuf>,
    node: Option<usize>,
    /// All but the file.
    message: String,
}

impl BakeError {
    /// An error for a baker to return. The file, the node and the baker are added to it.
    pub fn new(cause: impl fmt::Display) -> Self {
        BakeErrorKind::Failed.because(cause)
    }

    /// What went wrong.
    pub fn kind(&self) -> BakeErrorKind {
        self.0.kind
    }

    /// The file that the message names first, if the input was a file.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The index of the node in that file, if the fault was traced to one.
    pub fn node(&self) -> Option<usize> {
        self.0.node
    }

    /// Says in front of the message where it happened.
    pub(crate) fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{}: {self}", brief(place, MAX_PLACE));
        (self.0.file, self.0.node) = (None, None);
        self
    }

    pub(crate) fn at_node(self, index: usize, name: Option<&str>) -> Self {
        let mut error = self.within(label("node", index, name));
        error.0.node = Some(index);
        error
    }

    pub(crate) fn in_file(mut self, file: Option<&Path>) -> Self {
        self.0.file = self.0.file.take().or(file.map(Path::to_owned));
        self
    }
}

/// How messages name a node or a mesh: `node 3 "Cube"`.
pub(crate) fn label(noun: &str, index: usize, name: Option<&str>) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        write!(f, "{noun} {index}")?;
        name.map_or(Ok(()), |name| write!(f, " \"{}\"", quote(name)))
    })
}

impl fmt::Display for BakeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = self.file() {
            write!(f, "{}: ", brief(file.display(), MAX_FILE))?;
        }
        f.write_str(&self.0.message)
    }
}

/// The same as `Display`, since `unwrap` and `main` print errors through `Debug`.
impl fmt::Debug for BakeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for BakeError {}

impl From<ecs_core::Error> for BakeError {
    fn from(error: ecs_core::Error) -> Self {
        Self::new(error.to_string().replace('\n', "; "))
    }
}

impl From<BakeError> for ecs_core::Error {
    fn from(error: BakeError) -> Self {
        Self::other(error)
    }
}
