//! The one error type of the crate.

use std::fmt;

use crate::util::sealed::Seal;

type Source = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong, for programs that react to an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The entity is dead, null or a placeholder.
    NoSuchEntity,
    /// The entity lacks a component, or does not match the query.
    MissingComponent,
    /// A bundle holds one component type twice, or two members of one set.
    DuplicateComponent,
    /// A component would be removed from an entity that has another which requires it.
    RequiredComponent,
    /// An edge would close a cycle of an `acyclic` link.
    Cycle,
    /// The simulation would depend on what is one player's own.
    LocalState,
    /// Two runs that should agree do not. [`Error::desync`] says where.
    Desync,
    /// Another entity holds the unique key.
    DuplicateKey,
    /// A hook did what hooks may not, or the commands of hooks never came to an end.
    InvalidHook,
    /// One entity was asked for twice at once.
    DuplicateEntity,
    /// A component has to be copied and is not `Clone`.
    NotCloneable,
    /// A generic component has to be copied, and may hold an entity id that cannot be rewritten.
    NotRemappable,
    /// A checksum cannot read a component.
    NotHashable,
    /// A `LinkedEntityGroup` is malformed, or would be torn apart.
    InvalidGroup,
    /// Exactly one entity should match, and none or several do.
    NotSingle,
    /// The world lacks a resource or a state.
    MissingResource,
    /// Two parameters would reach the same data, and one of them writes.
    AccessConflict,
    /// The systems of a schedule cannot be arranged as they ask.
    InvalidSchedule,
    /// A plugin was added again with other settings, or depends on itself.
    InvalidPlugin,
    /// A [`Task`](crate::Task) panicked, or was polled on another clock than it was started on.
    TaskFailed,
    /// Commands, events or reactions pile up, because nothing takes them.
    Backlog,
    /// A frame time is negative or not finite.
    InvalidTime,
    /// The environment variable `ECS_ISA` names no instruction set.
    InvalidIsa,
    /// A schedule was given another world than the one it is bound to.
    WrongWorld,
    /// A snapshot is empty or of another schedule, or cannot be taken or restored just now.
    InvalidSnapshot,
    /// A [`Timeline`](crate::Timeline) has no record of what was asked for.
    NotRecorded,
    /// It has to wait until the frame that is being [stepped through](crate::Timeline::step_system) has ended.
    WithinFrame,
    /// A text is not what a [`Digest`](crate::Digest) prints.
    InvalidDigest,
    /// [`World::run_system`](crate::World::run_system) or a [`SystemTest`](crate::SystemTest) found that the system should not run.
    SystemSkipped,
    /// A system, a closure or another crate gave an error, which is the [`source`](std::error::Error::source).
    Failed,
    /// A file cannot be read or written. The [`source`](std::error::Error::source) says why.
    Io,
    /// The bytes do not start as a save does.
    NotASave,
    /// A save ends before its stated length.
    TruncatedSave,
    /// A save fails its checksum, or contradicts itself.
    DamagedSave,
    /// A save, or a component in it, has a later version than the program knows.
    NewerSave,
    /// A save is past a limit of size or nesting.
    SaveLimit,
    /// A save is not of a whole world, so no game can resume from it.
    NotResumable,
    /// A save holds something under a name that no type or system has.
    UnknownComponent,
    /// A saved value does not fit the type that has its name now.
    ChangedComponent,
    /// A component has neither `save` nor `no_save`, or a value would not load as it is.
    NotSaveable,
    /// Two component types have the same name in saves.
    DuplicateSaveName,
}

/// A refused operation, with a message in the program's own names.
///
/// A frame or a playback carries on after a fault, so one `Error` can stand for several;
/// [`iter`](Self::iter) lists them.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use ecs_core::ErrorKind;
///
/// #[derive(Component)]
/// struct Name(#[index(unique)] String);
///
/// let [vault, cellar] = ["vault", "cellar"].map(|name| world.spawn(Name(name.into())));
/// let error = world.set(cellar, Name("vault".into())).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::DuplicateKey); // so ask the player for another name
/// ```
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<Source>,
    later: Vec<Error>,
}

impl Error {
    /// Wraps an error of your own. Its kind is [`ErrorKind::Failed`].
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// use ecs_core::{Error, ErrorKind};
    ///
    /// #[system]
    /// fn connect() -> Result<(), Error> {
    ///     Err(Error::other("the server is full"))
    /// }
    ///
    /// let error = schedule.add(ConnectSystem).update(&mut world, 0.01).unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Failed);
    /// assert!(error.iter().any(|fault| fault.message().contains("the server is full")));
    /// ```
    #[cold]
    pub fn other(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::caused_by(ErrorKind::Failed, source.into())
    }

    /// What went wrong first.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message of the first fault alone.
    ///
    /// See [`other`](Self::other) for an example.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// This fault and those that followed it, in the order they happened.
    ///
    /// See [`other`](Self::other) for an example.
    pub fn iter(&self) -> impl Iterator<Item = &Error> {
        std::iter::once(self).chain(&self.0.later)
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, message, source: None, later: Vec::new() }))
    }

    #[cold]
    pub(crate) fn caused_by(kind: ErrorKind, source: Source) -> Self {
        let mut error = Self::new(kind, source.to_string());
        error.0.source = Some(source);
        error
    }

    /// Drops the value that was refused, and only then returns the error. Rust would leak an error
    /// that is already on its way out when the value's destructor panics.
    #[cold]
    pub(crate) fn refusing<T>(self, value: impl Sized) -> Result<T, Self> {
        drop(value);
        Err(self)
    }

    /// Says in front of each fault where it happened.
    #[cold]
    pub(crate) fn within(mut self, place: &dyn fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self.0.later = self.0.later.drain(..).map(|error| error.within(place)).collect();
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;
        f.write_str(self.message())?;
        for error in self.0.later.iter().take(SHOWN - 1) {
            write!(f, "\n{}", error.message())?;
        }
        match self.iter().count().saturating_sub(SHOWN) {
            0 => Ok(()),
            hidden => write!(f, "\nand {hidden} more"),
        }
    }
}

/// The same as `Display`, since `unwrap` and `main` print errors through `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

/// Gathers the faults of work that carries on after each.
#[derive(Default)]
pub(crate) struct Faults(Option<Error>);

impl Faults {
    #[cold]
    pub(crate) fn push(&mut self, mut error: Error) {
        match &mut self.0 {
            None => self.0 = Some(error),
            Some(first) => {
                let later = std::mem::take(&mut error.0.later);
                first.0.later.push(error);
                first.0.later.extend(later);
            }
        }
    }

    pub(crate) fn take(&mut self) -> Result<(), Error> {
        self.0.take().map_or(Ok(()), Err)
    }
}

/// What a system or a recorded closure may return: nothing, or a `Result<(), E>`.
///
/// See [`Error::other`](crate::Error::other) for an example.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    label = "return nothing, or `Result<(), E>` where `E` is an error type",
    note = "the error must be `Send + Sync`, so a boxed one is `Box<dyn Error + Send + Sync>`",
    note = "to pass data on, write it to a singleton or send it with `Emit<T>`"
)]
pub trait Outcome {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn into_result(self) -> Result<(), Error>;
}

impl Outcome for () {
    const SEAL: Seal = Seal;

    #[inline]
    fn into_result(self) -> Result<(), Error> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<Source>> Outcome for Result<(), E> {
    const SEAL: Seal = Seal;

    #[inline]
    fn into_result(self) -> Result<(), Error> {
        self.map_err(Error::other)
    }
}
