//! Saves the lists of sources, for their order, and checks a load against the rules before it touches the world.

use ecs_macros::{MapEntities, StateHash};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::decode::Decoded;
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
    /// Refuses two members of a set on one entity, and a unique key that is taken in `world` or in the save.
    pub(super) fn check_rules(&self, world: &World) -> Result<(), Error> {
        let layout = &self.layout;
        let types =
            Vec::from_iter(layout.archetypes.iter().map(|it| it.resolve(|ty| self.type_of(ty))));
        let rivals = Vec::from_iter(types.iter().map(|types| find_rivals(types)));
        if let Some((run, rivals)) =
            layout.runs.iter().find_map(|run| Some((run, rivals[run.archetype].as_ref()?)))
        {
            let message = format!(
                "entity {} of the save has {rivals}\nhelp: keep a type outside the set under one of those names, and convert after \
                loading",
                layout.order[run.rows.start] + 1
            );
            return Err(Error::new(ErrorKind::ChangedComponent, message));
        }

        let (mut claims, mut is_prefab) = (Claims::among(layout.order.len()), None);
        let sections =
            self.sections.iter().enumerate().filter_map(|(ty, it)| Some((ty, it.as_ref()?)));
        for (ty, decoded) in
            sections.filter(|(_, it)| it.saved.ty.relations().key == KeyKind::Unique)
        {
            let is_prefab = is_prefab.get_or_insert_with(|| {
                let mut marks = vec![false; layout.order.len()];
                let runs = layout
                    .runs
                    .iter()
                    .filter(|run| types[run.archetype].contains(&ComponentType::of::<Prefab>()));
                runs.flat_map(|run| &layout.order[run.rows.clone()])
                    .for_each(|&place| marks[place as usize] = true);
                marks
            });
            for (place, value) in
                layout.owners(ty, decoded.section.kind).filter(|it| !is_prefab[it.0 as usize])
            {
                let claimed = world.claim_key(
                    decoded.saved.ty,
                    &mut claims,
                    Entity::NULL,
                    decoded.values.get(value),
                );
                claimed.map_err(|error| {
                    error.within(&format_args!("cannot load entity {} of the save", place + 1))
                })?;
            }
        }
        Ok(())
    }
}
