//! The two ways to take an action: a call of the world, and a command.

use std::sync::mpsc::{Sender, channel};

use ecs_core::Error;
use ecs_core::prelude::*;

use super::actions::{Action, Verdict, stand_ins};
use super::checks::read_row;
use super::dealer::Dealer;
use super::kinds::{Kind, Modelled, Switch};
use super::model::{Row, reach};
use super::shapes::Picked;
use super::{Trial, hooks};

fn picked(world: &mut World) -> Vec<Entity> {
    world.query::<Entity, Picked>().iter().collect()
}

fn family(world: &World, root: Entity) -> Vec<Entity> {
    reach(&[root], |member| read_row(world, member).members())
}

#[track_caller]
pub fn assert_agree<T>(result: &Result<T, Error>, verdict: &Verdict) {
    match (result, verdict) {
        (Ok(_), Ok(())) => {}
        (Err(error), Err(kinds)) if kinds.contains(&error.kind()) => {}
        _ => panic!("the world says {:?}, and the model {verdict:?}", result.as_ref().err()),
    }
}

/// Fills `seen` for `Model::apply`.
fn call(world: &mut World, action: &Action, seen: &mut Vec<Entity>) -> Result<(), Error> {
    if let Action::InsertAll(..) | Action::RemoveAll(_) | Action::DespawnAll = action {
        *seen = picked(world);
    }
    match *action {
        Action::Spawn(shape, ref all) => *seen = (shape.spawn)(world, all),
        Action::Instantiate(prefab, count) => {
            let roots = world.instantiate_batch(prefab, count)?;
            seen.extend(roots.into_iter().flat_map(|root| family(world, root)));
        }
        Action::Insert(entity, shape, ref values) => (shape.insert)(world, entity, values)?,
        Action::Set(entity, sole, ref value) => (sole.set)(world, entity, value)?,
        Action::Remove(entity, shape) => (shape.remove)(world, entity)?,
        Action::Switch(entity, on) => world.set_enabled::<Switch>(entity, on)?,
        Action::Despawn(entity) => world.despawn(entity)?,
        Action::DespawnBatch(ref entities) => world.despawn_batch(entities),
        Action::DespawnTree(root, link) => (link.despawn_tree)(world, root)?,
        Action::InsertAll(shape, ref values) => (shape.insert_all)(world, values)?,
        Action::RemoveAll(shape) => (shape.remove_all)(world)?,
        Action::DespawnAll => _ = world.select::<Picked>().despawn()?,
        Action::Link(source, link, edge) => (link.link)(world, source, edge)?,
        Action::Unlink(source, link, target) => (link.unlink)(world, source, target)?,
        Action::UnlinkSources(target, link) => (link.unlink_sources)(world, target)?,
        Action::MoveSource(source, link, target, place) => {
            (link.move_source)(world, source, target, place)?;
        }
    }
    Ok(())
}

/// Returns the placeholder of a new entity. The playback sends what `Model::apply` needs to be told.
fn record(
    buffer: &mut CommandBuffer,
    action: &Action,
    seen: Sender<Vec<Entity>>,
) -> Option<Entity> {
    if let Action::InsertAll(..) | Action::RemoveAll(_) | Action::DespawnAll = action {
        let seen = seen.clone();
        buffer.run(move |world| seen.send(picked(world)).unwrap());
    }
    match *action {
        Action::Spawn(shape, ref all) => return Some((shape.record_spawn)(buffer, &all[0])),
        Action::Instantiate(prefab, _) => {
            let copy = buffer.instantiate(prefab);
            buffer.run_on(copy, move |world, copy| {
                if world.contains(copy) {
                    seen.send(family(world, copy)).unwrap();
                }
            });
            return Some(copy);
        }
        Action::Insert(entity, shape, ref values) => (shape.record_insert)(buffer, entity, values),
        Action::Set(entity, sole, ref value) => (sole.record_set)(buffer, entity, value),
        Action::Remove(entity, shape) => (shape.record_remove)(buffer, entity),
        Action::Switch(entity, on) => buffer.set_enabled::<Switch>(entity, on),
        Action::Despawn(entity) => buffer.despawn(entity),
        Action::DespawnBatch(_) => unreachable!("it is no command"),
        Action::DespawnTree(root, link) => (link.record_despawn_tree)(buffer, root),
        Action::InsertAll(shape, ref values) => (shape.record_insert_all)(buffer, values),
        Action::RemoveAll(shape) => (shape.record_remove_all)(buffer),
        Action::DespawnAll => buffer.select::<Picked>().despawn(),
        Action::Link(source, link, edge) => (link.record_link)(buffer, source, edge),
        Action::Unlink(source, link, target) => (link.record_unlink)(buffer, source, target),
        Action::UnlinkSources(target, link) => (link.record_unlink_sources)(buffer, target),
        Action::MoveSource(source, link, target, place) => {
            (link.record_move_source)(buffer, source, target, place);
        }
    }
    None
}

impl Trial<'_> {
    fn deal(&mut self, placeholders: &[Entity], is_command: bool) -> Action {
        let choice = self.choices.number() as usize;
        Dealer::new(&self.model, placeholders, &mut self.choices).action(choice, is_command)
    }

    pub fn call_world(&mut self) {
        let action = self.deal(&[], false);
        // A spawn that is refused panics, so only commands try those.
        if let Action::Spawn(_, all) = &action
            && self.model.clone().apply(&action, &stand_ins(all.len())).is_err()
        {
            return;
        }
        self.take(&action);
    }

    pub fn take(&mut self, action: &Action) {
        self.trace.note(format_args!("{action:?}"));
        let mut seen = Vec::new();
        let mut call = || call(&mut self.world, action, &mut seen);
        // A panic would lose the ids of new entities.
        let result = match action {
            Action::Spawn(..) | Action::Instantiate(..) => call(),
            _ => hooks::failing(self.choices.below(12), call).unwrap_or(Ok(())),
        };
        assert_agree(&result, &self.model.apply(action, &seen));
        self.model.play_commands_of_hooks();
    }

    /// Switches a family off, and on again if no member was off on its own.
    pub fn deactivate(&mut self) {
        let active = self.model.matching(|row| !row.is_residue && !row.has(Kind::Disabled));
        let Some(&root) = self.choices.among(active.iter()) else { return };
        self.trace.note(format_args!("deactivate {root}"));
        let mut members = self.model.reach(&[root], Row::members);
        members.retain(|&member| self.model.is_living(member));
        self.world.set_active(root, false).unwrap();
        members.iter().for_each(|&it| self.model.insert(it, &[Kind::Disabled], &[Disabled.read()]));
        if members.iter().all(|member| active.contains(member)) {
            self.check();
            self.world.set_active(root, true).unwrap();
            members.iter().for_each(|&member| self.model.remove(member, &[Kind::Disabled]));
        }
    }

    pub fn play_commands(&mut self) {
        let (mut buffer, mut placeholders) = (CommandBuffer::new(), Vec::new());
        let mut recorded = Vec::new();
        for _ in 0..=self.choices.below(8) {
            let (action, (sender, seen)) = (self.deal(&placeholders, true), channel());
            let placeholder = record(&mut buffer, &action, sender);
            placeholders.extend(placeholder);
            recorded.push((action, placeholder, seen));
        }
        let result = buffer.playback(&mut self.world);
        self.trace.note(format_args!("playback: {result:?}"));

        let resolve = |id| buffer.resolve(id).unwrap();
        let reserved = Vec::from_iter(placeholders.into_iter().map(resolve));
        self.model.pending.extend(&reserved);
        let (mut has_faults, mut has_orphans) = (false, false);
        for (mut action, placeholder, seen) in recorded {
            action.map(resolve);
            let seen = match action {
                Action::Spawn(..) => Vec::from_iter(placeholder.map(resolve)),
                _ => seen.try_recv().unwrap_or_default(),
            };
            let is_gone =
                |it: Entity| !self.model.rows.contains_key(&it) && !self.model.is_target(it);
            if !action.harmless_without().is_some_and(is_gone) {
                let verdict = self.model.apply(&action, &seen);
                self.trace.note(format_args!("  {action:?} with {seen:?}: {verdict:?}"));
                has_faults |= verdict.is_err();
                let orphans = std::mem::take(&mut self.model.orphans);
                has_orphans |= !orphans.is_empty();
                self.model.despawn(&orphans, None);
            }
        }
        self.model.stop_waiting_for(&reserved);
        self.model.play_commands_of_hooks();
        // It is no fault to name an entity that went with a despawned target.
        assert!(result.is_err() == has_faults || has_faults && has_orphans, "{result:?}");
    }
}
