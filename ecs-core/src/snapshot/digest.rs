//! A hash for each component of each entity, and the comparison of two such lists.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::util::sort;

/// What a world's [`checksum`](crate::World::checksum) covers, in detail. See
/// [`World::digest`](crate::World::digest).
///
/// It prints as lines of text and parses from them, so another process can send its own.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Speed(f32);
/// # let [mut ours, mut theirs] = [World::new(), World::new()];
/// ours.spawn_batch([Speed(1.0), Speed(2.0)]);
/// theirs.spawn_batch([Speed(1.0), Speed(2.5)]);
/// let sent = theirs.digest().to_string();
/// let difference = ours.digest().first_difference(&sent.parse()?).unwrap();
/// assert_eq!(difference.to_string(), "Entity(1v1): `Speed` has different values");
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Digest {
    parts: [u64; 3],
    pub(super) entries: Vec<Entry>,
    /// The name and hash of each, sorted.
    pub(super) resources: Vec<(Arc<str>, u64)>,
    pub(super) unread: Vec<Arc<str>>,
}

/// The key of each part in the text, and what it means if it differs.
const TYPES: [(&str, &str); 3] = [
    ("order", "the entities are the same, but queries visit them in different orders"),
    ("ids", "the entities are the same, but the next ones will get different ids"),
    ("clock", "the entities are the same, but the clocks differ"),
];

const HEADER: &str = "digest 1";
const FOOTER: &str = "end";

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) entity: Entity,
    /// `None` for the entry that says that the entity exists.
    pub(super) component: Option<Arc<str>>,
    pub(super) hash: u64,
    pub(super) enabled: bool,
}

impl Entry {
    pub(super) fn of_entity(entity: Entity) -> Self {
        Self { entity, component: None, hash: 0, enabled: true }
    }

    fn key(&self) -> (u32, u32, Option<&str>) {
        (self.entity.index(), self.entity.generation(), self.component.as_deref())
    }

    fn differs(&self, how: &'static str) -> Option<Difference> {
        Some(Difference { entity: Some(self.entity), component: self.component.clone(), how })
    }
}

impl Digest {
    pub(super) fn new(parts: [u64; 3]) -> Self {
        Self { parts, entries: Vec::new(), resources: Vec::new(), unread: Vec::new() }
    }

    pub(super) fn sorted(mut self) -> Self {
        sort::by(&mut self.entries, |a, b| a.key().cmp(&b.key()));
        sort::by(&mut self.resources, Ord::cmp);
        sort::by(&mut self.unread, Ord::cmp);
        self.unread.dedup();
        self
    }

    /// The difference at the lowest entity index, and there at the first component by name. If all
    /// entities agree, one in their order, the next ids or the clock.
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        const ONLY_FIRST: &str = "is only in the first world";
        const ONLY_SECOND: &str = "is only in the second world";
        let agreed = self.entries.iter().zip(&other.entries).take_while(|(a, b)| a == b).count();
        match (self.entries.get(agreed), other.entries.get(agreed)) {
            (Some(ours), Some(theirs)) => match ours.key().cmp(&theirs.key()) {
                Ordering::Less => ours.differs(ONLY_FIRST),
                Ordering::Greater => theirs.differs(ONLY_SECOND),
                Ordering::Equal if ours.hash != theirs.hash => ours.differs("has different values"),
                Ordering::Equal => ours.differs("is enabled in only one world"),
            },
            (Some(ours), None) => ours.differs(ONLY_FIRST),
            (None, Some(theirs)) => theirs.differs(ONLY_SECOND),
            (None, None) if self.resources != other.resources => {
                let agreed =
                    self.resources.iter().zip(&other.resources).take_while(|(a, b)| a == b).count();
                let (name, how) = match (self.resources.get(agreed), other.resources.get(agreed)) {
                    (Some(ours), Some(theirs)) if ours.0 == theirs.0 => {
                        (ours, "has different values")
                    }
                    (Some(ours), theirs) if theirs.is_none_or(|theirs| ours < theirs) => {
                        (ours, ONLY_FIRST)
                    }
                    (_, theirs) => (theirs?, ONLY_SECOND),
                };
                Some(Difference { entity: None, component: Some(Arc::clone(&name.0)), how })
            }
            (None, None) => {
                let part = (0..TYPES.len()).find(|&i| self.parts[i] != other.parts[i])?;
                Some(Difference { entity: None, component: None, how: TYPES[part].1 })
            }
        }
    }

    /// The components whose values could not be read in full, so that a difference in them may go
    /// unnoticed. [`World::try_checksum`](crate::World::try_checksum) says what to add to each.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        self.unread.iter().map(|name| &**name)
    }

    /// Takes in a line after the parts.
    fn parse_line(&mut self, line: &str) -> Option<()> {
        let (key, rest) = line.split_once(' ')?;
        match key {
            "entity" => {
                let (index, generation) = rest.split_once('v')?;
                let entity = Entity::new(index.parse().ok()?, generation.parse().ok()?);
                self.entries.push(Entry::of_entity(entity));
            }
            "+" | "-" => {
                let (hash, name) = rest.split_once(' ')?;
                self.entries.push(Entry {
                    entity: self.entries.last()?.entity,
                    component: Some(name.into()),
                    hash: u64::from_str_radix(hash, 16).ok()?,
                    enabled: key == "+",
                });
            }
            "resource" => {
                let (hash, name) = rest.split_once(' ')?;
                self.resources.push((name.into(), u64::from_str_radix(hash, 16).ok()?));
            }
            "unread" => self.unread.push(rest.into()),
            _ => return None,
        }
        Some(())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}")?;
        for ((key, _), hash) in TYPES.iter().zip(self.parts) {
            writeln!(f, "{key} {hash:016x}")?;
        }
        for Entry { entity, component, hash, enabled } in &self.entries {
            match component {
                None => writeln!(f, "entity {}v{}", entity.index(), entity.generation())?,
                Some(name) => {
                    writeln!(f, "{} {hash:016x} {name}", if *enabled { '+' } else { '-' })?
                }
            }
        }
        self.resources
            .iter()
            .try_for_each(|(name, hash)| writeln!(f, "resource {hash:016x} {name}"))?;
        self.unread().try_for_each(|name| writeln!(f, "unread {name}"))?;
        writeln!(f, "{FOOTER}")
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refused = |cause: &dyn fmt::Display| {
            Error::new(ErrorKind::InvalidDigest, format!("cannot read the digest: {cause}"))
        };
        let mut lines = text.lines().zip(1_usize..);
        if lines.next().is_none_or(|(line, _)| line != HEADER) {
            return Err(refused(&format_args!("it does not start with the line `{HEADER}`")));
        }
        let mut digest = Self::new([0; 3]);
        while let Some((line, number)) = lines.next() {
            let parsed = match TYPES.get(number - 2) {
                Some((key, _)) => (line.strip_prefix(key))
                    .and_then(|hash| u64::from_str_radix(hash.trim_start(), 16).ok())
                    .map(|hash| digest.parts[number - 2] = hash),
                None if line == FOOTER && lines.all(|(line, _)| line.is_empty()) => {
                    return Ok(digest.sorted());
                }
                None => digest.parse_line(line),
            };
            parsed.ok_or_else(|| refused(&format_args!("line {number} is malformed")))?;
        }
        Err(refused(&"it is cut off"))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Where two runs differ. It prints as a sentence. See [`Digest::first_difference`].
///
/// See [`Digest`](crate::Digest) for an example.
#[derive(Clone, PartialEq, Eq)]
pub struct Difference {
    entity: Option<Entity>,
    component: Option<Arc<str>>,
    how: &'static str,
}

impl Difference {
    /// The entity, unless all entities agree.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The name of the component or resource, unless a whole entity is missing or all agree. It has module paths only
    /// where two types in the world share a name.
    pub fn component(&self) -> Option<&str> {
        self.component.as_deref()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.entity, self.component()) {
            (Some(entity), Some(component)) => write!(f, "{entity}: `{component}` {}", self.how),
            (Some(entity), None) => write!(f, "{entity} {}", self.how),
            (None, Some(resource)) => write!(f, "the resource `{resource}` {}", self.how),
            (None, None) => f.write_str(self.how),
        }
    }
}

impl fmt::Debug for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
