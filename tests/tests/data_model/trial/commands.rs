//! Records a buffer of commands, and plays it.

use std::collections::BTreeMap;

use ecs_core::prelude::*;

use super::checks::Everything;
use super::chunks::allow_reset;
use super::kinds::*;
use super::model::{Model, Row};
use super::{CROWD, Trial};

/// Tells, after the playback, which command spawned an entity.
#[derive(Component, Clone, Copy)]
struct SpawnedBy(usize);

/// What a command does to the model, given its target. It says whether the command could apply.
type Effect = Box<dyn Fn(&mut Model, Entity) -> bool>;

#[derive(Default)]
struct Recording {
    buffer: CommandBuffer,
    effects: Vec<(Entity, Effect)>,
    placeholders: Vec<Entity>,
}

impl Recording {
    fn expect(&mut self, target: Entity, effect: impl Fn(&mut Model, Entity) -> bool + 'static) {
        self.effects.push((target, Box::new(effect)));
    }

    fn spawn<T: Modelled>(&mut self, number: u32) {
        let placeholder = self.buffer.spawn((T::make(number), SpawnedBy(self.effects.len())));
        self.placeholders.push(placeholder);
        self.expect(placeholder, move |model, entity| {
            model.add(entity, Row::of::<T>(number));
            true
        });
    }

    fn insert<T: Modelled>(&mut self, target: Entity, number: u32) {
        self.buffer.insert(target, T::make(number));
        self.expect(target, move |model, entity| {
            // A cleanup component brings back what the same playback has despawned.
            if T::SLOT == Handle::SLOT
                && model.despawned_by_playback.contains(&entity)
                && !model.rows.contains_key(&entity)
            {
                model.dead.retain(|&dead| dead != entity);
                model.add(entity, Row { residue: true, ..Row::default() });
            }
            model.takes::<T>(entity).then(|| model.insert::<T>(entity, number)).is_some()
        });
    }

    fn remove<T: Modelled>(&mut self, target: Entity) {
        self.buffer.remove::<T>(target);
        self.expect(target, |model, entity| {
            model.remove::<T>(entity);
            true
        });
    }

    fn set_enabled(&mut self, target: Entity, on: bool) {
        self.buffer.set_enabled::<Switch>(target, on);
        self.expect(target, move |model, entity| {
            let row = model.rows.get_mut(&entity).filter(|row| row.has::<Switch>());
            row.map(|row| row.switched_off = !on).is_some()
        });
    }

    fn despawn(&mut self, target: Entity) {
        self.buffer.despawn(target);
        self.expect(target, |model, entity| {
            model.despawn(entity);
            true
        });
    }
}

impl Trial<'_> {
    fn record(&mut self) -> Recording {
        let mut recording = Recording::default();
        let in_order: Vec<_> = self.world.query::<Entity, Everything>().iter().collect();
        for _ in 0..=self.choices.below(5) {
            let (slot, first) = (self.choices.below(SLOTS), self.choices.number());
            let kind = self.choices.below(5);
            let known = match kind < 3 && self.choices.one_in(3) {
                true => recording.placeholders.clone(),
                false => in_order.clone(),
            };
            let start = self.choices.below(known.len().max(1));
            let (count, stride) = self.choices.pick([(1, 1), (3, 1), (70, 1), (9, 2)]);
            let targets = known[start..].iter().step_by(stride).take(count);
            for (&target, number) in targets.zip(first..) {
                match kind {
                    0 => with_kind!(slot, recording.insert(target, number)),
                    1 => with_kind!(slot, recording.remove(target)),
                    2 => recording.set_enabled(target, number % 2 == 0),
                    3 if in_order.len() < CROWD => with_kind!(slot, recording.spawn(number)),
                    _ => recording.despawn(target),
                }
            }
        }
        recording
    }

    pub fn play_commands(&mut self) {
        let Recording { mut buffer, effects, .. } = self.record();
        // Its commands can empty a chunk, and then move the same entities back.
        allow_reset();
        let outcome = self.attempt(|world, _| buffer.playback(world));
        assert!(buffer.is_empty(), "no command waits for a later playback");
        // A playback that panics leaves its faults with the world.
        assert!(self.world.complete_jobs().is_ok() || outcome.is_err());

        let spawned = self.world.query::<(Entity, &SpawnedBy), Everything>();
        let ids: BTreeMap<_, _> =
            spawned.into_iter().map(|(id, by)| (effects[by.0].0, id)).collect();
        self.world.select::<(With<SpawnedBy>, Everything)>().remove::<SpawnedBy>().unwrap();
        let found = outcome.is_err().then(|| self.read_rows());
        let mut all_applied = true;
        self.model.despawned_by_playback.clear();
        for (target, effect) in &effects {
            if found.as_ref() == Some(&self.model.rows) {
                return;
            }
            all_applied &= effect(&mut self.model, *ids.get(target).unwrap_or(target));
        }
        match outcome {
            Ok(result) => assert_eq!(result.is_ok(), all_applied, "{result:?}"),
            Err(_) => assert!(found.as_ref() == Some(&self.model.rows), "a panic leaves a prefix"),
        }
    }
}
