//! The one error type of the crate.

use std::fmt::{self, Display};

use ecs_core::Entity;

/// What went wrong, for programs that react to an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The entity does not exist, or was despawned and cannot take the change.
    NoSuchEntity,
    /// No type has the name.
    UnknownType,
    /// Several types have the name.
    AmbiguousName,
    /// The type exists, and cannot be read or written.
    NotReflected,
    /// The entity lacks the component.
    MissingComponent,
    /// The world lacks the resource.
    MissingResource,
    /// A value or a path does not fit the type.
    InvalidValue,
    /// A link would close a cycle.
    Cycle,
    /// The world refuses the change, as it would that of typed code.
    Refused,
    /// The serde code of a type has panicked.
    Panicked,
}

/// A refused call, which has changed nothing. Its message names the entity, the type and the path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn no_such_entity(entity: Entity) -> Self {
        Self::new(ErrorKind::NoSuchEntity, format_args!("{entity} does not exist"))
    }

    /// `action` completes "cannot …".
    pub(crate) fn during(self, action: impl Display) -> Self {
        Self { message: format!("cannot {action}: {}", self.message), ..self }
    }

    pub(crate) fn of_value(error: ecs_reflect_serde::Error) -> Self {
        Self::new(if error.is_panic { ErrorKind::Panicked } else { ErrorKind::InvalidValue }, error)
    }

    pub(crate) fn of_world(error: ecs_core::Error) -> Self {
        let kind = match error.kind() {
            ecs_core::ErrorKind::NoSuchEntity => ErrorKind::NoSuchEntity,
            ecs_core::ErrorKind::Cycle => ErrorKind::Cycle,
            _ => ErrorKind::Refused,
        };
        Self::new(kind, error)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Prints a name from outside in backticks, cut short if it is long.
pub(crate) fn quoted(name: &str) -> impl Display + '_ {
    fmt::from_fn(move |f| match name.split_at(name.floor_char_boundary(200)) {
        (whole, "") => write!(f, "`{whole}`"),
        (start, _) => write!(f, "`{start}..`"),
    })
}
