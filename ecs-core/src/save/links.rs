//! Saves the lists of sources, for their order, and checks a load against the rules before it touches the world.

use ecs_macros::{MapEntities, StateHash};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::decode::{Decoded, DecodedSection};
use super::saved::Saved;
use crate::component::link::{ListsSources, Source, SourceElement};
use crate::component::{ComponentType, KeyKind, Prefab, find_rivals};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::world::{Claims, World};

/// A link that is saved.
pub trait SavedLink: ListsSources {
    /// The name of its lists of sources.
    const SOURCES: &'static str;
}

impl<R: SavedLink> Saved for Source<R> {
    const NAME: &'static str = R::SOURCES;
    const VERSION: u32 = 1;
    const IS_LOSSY: bool = false;
}

impl<R> Serialize for Source<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, R: ListsSources> Deserialize<'de> for Source<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Entity::deserialize(deserializer).map(Self::new)
    }
}

/// An edge that a load has left out, since it closed a cycle of an `acyclic` link.
#[derive(Clone, Debug, PartialEq, Eq, MapEntities, StateHash)]
#[non_exhaustive]
pub struct DroppedLink {
    /// The name of the link's type.
    pub link: String,
    /// The entity that had the edge.
    pub source: Entity,
    /// The one that it led to.
    pub target: Entity,
}

impl Decoded<'_> {
    /// Refuses two members of a set on one entity, and a unique key that is taken.
    pub(super) fn check_rules(&self, world: &World) -> Result<(), Error> {
        fn owners(decoded: &DecodedSection<'_>) -> impl Iterator<Item = (u32, usize)> {
            decoded
                .section
                .heading
                .owners()
                .zip(0..)
                .flat_map(|(all, value)| all.iter().map(move |&it| (it, value)))
        }
        let of_type = |wanted: fn(&ComponentType) -> bool| {
            self.sections.iter().filter(move |it| wanted(it.saved.ty))
        };
        let mut members = FxHashMap::default();
        for decoded in of_type(|ty| ty.relations().set.is_some()) {
            let ty = decoded.saved.ty;
            for (number, _) in owners(decoded) {
                let other =
                    members.insert((number, ty.relations().set.map(|set| set.label.id)), ty);
                if let Some(rivals) = other.and_then(|other| find_rivals(&[other, ty])) {
                    let message = format!(
                        "entity {number} of the save has {rivals}\nhelp: keep a type outside the set under one of those \
                         names, and convert after loading"
                    );
                    return Err(Error::new(ErrorKind::ChangedComponent, message));
                }
            }
        }
        let (mut claims, mut prefabs) = (Claims::among(self.living.len()), None);
        for decoded in of_type(|ty| ty.relations().key == KeyKind::Unique) {
            let prefabs = prefabs.get_or_insert_with(|| {
                FxHashSet::from_iter(
                    of_type(|ty| ty == ComponentType::of::<Prefab>())
                        .flat_map(owners)
                        .map(|it| it.0),
                )
            });
            for (number, value) in owners(decoded).filter(|(number, _)| !prefabs.contains(number)) {
                let claimed = world.claim_key(
                    decoded.saved.ty,
                    &mut claims,
                    Entity::NULL,
                    decoded.values.get(value),
                );
                claimed.map_err(|error| {
                    error.within(&format_args!("cannot load entity {number} of the save"))
                })?;
            }
        }
        Ok(())
    }
}
