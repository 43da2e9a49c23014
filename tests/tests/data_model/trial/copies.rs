//! The ways to copy entities: instantiating, through another world, and through a save.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use super::Trial;
use super::kinds::*;
use super::model::family_by;

impl Trial<'_> {
    pub fn group(&self, owner: Entity) -> Option<Vec<Entity>> {
        Some(self.world.get::<Buffer<LinkedEntityGroup>>(owner)?.iter().map(|it| it.0).collect())
    }

    fn set_leader(&mut self, follower: Entity, leader: Entity) {
        self.world.insert(follower, Leader(leader)).unwrap();
        self.model.row(follower).leader = Some(leader);
    }

    /// Gives some entities a shared value that names `leader`, which may be one of them.
    pub fn follow(&mut self, leader: Entity) {
        let living = self.model.matching(|row| !row.residue);
        let first = living.partition_point(|&other| other < leader) + self.choices.below(2);
        for &follower in living.iter().skip(first).take(self.choices.pick([1, 4, 70])) {
            self.set_leader(follower, leader);
        }
    }

    /// Gives `owner` a group and a target.
    pub fn link(&mut self, owner: Entity) {
        let mut group = vec![owner];
        let living = self.model.matching(|row| !row.residue);
        for _ in 0..self.choices.below(4) {
            group
                .extend(self.choices.among(living.iter()).filter(|member| !group.contains(member)));
        }
        let target = *self.choices.among(group.iter()).unwrap();
        let buffer: Buffer<_> = group.iter().copied().map(LinkedEntityGroup).collect();
        self.world.insert(owner, (buffer, Target(target))).unwrap();
        if self.choices.one_in(2) {
            group.iter().skip(1).for_each(|&member| self.set_leader(member, target));
        }
        let row = self.model.row(owner);
        (row.group, row.target) = (Some(group), Some(target));
        if self.model.rows.len() < super::CROWD {
            self.instantiate(owner);
        }
    }

    pub fn instantiate(&mut self, source: Entity) {
        let members = self.model.family(source);
        let count = (self.batch_size() as usize).div_ceil(members.len());
        let Ok(result) = self.attempt(|world, _| world.instantiate_batch(source, count)) else {
            return assert_eq!(self.newcomers(), []);
        };
        if !members.iter().all(|&member| self.model.is_living(member)) {
            return assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidGroup);
        }
        let roots = result.unwrap();
        assert_eq!(roots.len(), count);
        for root in roots {
            let copies = family_by(root, |owner| self.group(owner));
            self.model.copy(&members, &copies, &[Prefab::SLOT, Handle::SLOT], |id| id);
        }
    }

    fn some_entities(&mut self) -> Vec<Entity> {
        let (mut dice, mut entities) = (self.choices.dice(), self.model.matching(|_| true));
        dice.shuffle(&mut entities);
        entities.truncate(self.choices.pick([1, 4, 40, 100]));
        entities
    }

    pub fn copy_through_another_world(&mut self) {
        let (mut members, mut other) = (self.some_entities(), World::with_threads(1));
        // A copy takes the members of groups along.
        for member in Vec::from_iter(members.iter().flat_map(|&owner| self.model.family(owner))) {
            members.extend((!members.contains(&member)).then_some(member));
        }
        members.retain(|&member| self.model.is_living(member));
        let abroad = other.copy_from(&self.world, &members).unwrap();
        match self.attempt(|world, _| world.copy_from(&other, &abroad).unwrap()) {
            Ok(copies) => self.model.copy(&members, &copies, &[Handle::SLOT], |_| Entity::NULL),
            Err(_) => assert_eq!(self.newcomers(), []),
        }
    }

    pub fn save_and_load(&mut self) {
        let members = self.some_entities();
        let save = self.world.save_entities(&members).unwrap();
        assert!(members.iter().all(|member| save.entities().contains(member)));
        match self.attempt(|world, _| world.load(save.as_bytes()).unwrap()) {
            Ok(loaded) => {
                self.model.copy(save.entities(), loaded.entities(), &UNSAVED, |_| Entity::NULL);
                self.check_loaded_chunks(save.entities(), loaded.entities());
            }
            Err(_) => assert_eq!(self.newcomers(), []),
        }
    }
}
