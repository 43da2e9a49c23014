//! What an entity is called, and the search for one.

use ecs_baking::NodeName;
use ecs_core::{Entity, World};

use crate::debug_text::excerpt;

/// The name of the entity's node, or else that of its first component.
pub(crate) fn name(world: &World, entity: Entity) -> String {
    match (world.get::<NodeName>(entity), world.components_of(entity).next()) {
        (Some(name), _) => excerpt(&**name, 80),
        (None, Some(component)) => format!("({})", component.ty()),
        (None, None) if world.contains(entity) => "(empty)".to_owned(),
        (None, None) => "(gone)".to_owned(),
    }
}

/// The id without the word around it, as in `12v1`.
pub(crate) fn short_id(entity: Entity) -> String {
    entity.to_string().trim_start_matches("Entity(").trim_end_matches(')').to_owned()
}

pub(crate) fn name_and_id(world: &World, entity: Entity) -> String {
    format!("{} · {}", name(world, entity), short_id(entity))
}

/// The entities for which each word of `query` is a part of their name or of that of a component, or is their id.
pub(crate) fn search<'w>(world: &'w World, query: &str) -> impl Iterator<Item = Entity> + use<'w> {
    let words = Vec::from_iter(query.split_whitespace().map(str::to_lowercase));
    world.archetypes().filter(|it| it.entity_count() > 0).flat_map(move |archetype| {
        let types =
            Vec::from_iter(archetype.types().iter().map(|ty| ty.to_string().to_lowercase()));
        let open = words.iter().filter(|word| !types.iter().any(|ty| ty.contains(*word)));
        let open = Vec::from_iter(open.map(|word| (word.clone(), parse_id(word))));
        archetype.entities().filter(move |&entity| {
            open.iter().all(|(word, id)| {
                id.is_some_and(|(index, generation)| {
                    index == entity.index() && generation.is_none_or(|it| it == entity.generation())
                }) || world
                    .get::<NodeName>(entity)
                    .is_some_and(|it| it.to_lowercase().contains(word))
            })
        })
    })
}

/// The index in `12`, or the index and the generation in `12v1`.
fn parse_id(word: &str) -> Option<(u32, Option<u32>)> {
    match word.split_once('v') {
        Some((index, generation)) => Some((index.parse().ok()?, Some(generation.parse().ok()?))),
        None => Some((word.parse().ok()?, None)),
    }
}
