//! Despawns a family that has rules.

use smallvec::SmallVec;

use super::changes::is_link;
use super::{Rules, Ty, World};
use crate::component::Side;
use crate::entity::{Entity, EntitySet};
use crate::storage::RowTarget;
use crate::storage::operations::Despawn;

impl World {
    /// The ruled types that an entity loses when it is despawned.
    pub(super) fn lost_with_despawn(&self, entity: Entity) -> SmallVec<[Ty; 4]> {
        let ruled = self.core.storage().archetype_of(entity).map_or(&[][..], |it| &it.ruled);
        ruled.iter().copied().filter(|ty| !ty.options.cleanup).collect()
    }

    /// Despawns an entity that has no family and no rules but one plain link. It declines any other.
    pub(in crate::world) fn despawn_leaf(&mut self, entity: Entity) -> bool {
        let Some(archetype) = self.core.storage().archetype_of(entity) else { return false };
        let ([ty], false) = (&archetype.ruled[..], archetype.flags.group) else { return false };
        let Some(link) = Rules::of(ty).link.filter(|_| ty.relations().is_plain_link()) else {
            return false;
        };
        self.step(|world| {
            (link.leave)(world, entity);
            let at = world.core.storage().slots().locate(entity).expect("it was just found");
            world.core.apply(Despawn(RowTarget::One((entity, at))));
        });
        true
    }

    /// `family` has each of `members` once, sources before their owners. With `is_discarded`, the caller has run the
    /// `on_discard` hooks.
    pub(in crate::world) fn despawn_ruled(
        &mut self,
        family: &[Entity],
        members: &EntitySet,
        ends: &mut Vec<Entity>,
        is_discarded: bool,
    ) {
        // Visits the edges between a member and the rest of the world: the member's type, and the far end.
        let mut each_crossing =
            |world: &mut Self, member, ty: Ty, visit: &dyn Fn(&mut Self, Entity)| {
                ends.clear();
                world.far_ends(ty, member, ends);
                ends.iter()
                    .filter(|&&far| !members.contains(far))
                    .for_each(|&far| visit(world, far));
            };
        let has_outside_sources = |ty: Ty| ty.relations().side == Side::Sources { owned: false };
        self.step(|world| {
            for &member in if is_discarded { &[] } else { family } {
                let types = world.lost_with_despawn(member);
                for &list in types.iter().filter(|ty| has_outside_sources(ty)) {
                    if let Some(holder) = Rules::of(list)
                        .link
                        .map(|it| (it.holder)())
                        .filter(|it| it.relations().has_hooks)
                    {
                        each_crossing(world, member, list, &|world, source| {
                            world.run_discard_hook(holder, source, Some(member))
                        });
                    }
                }
                types.into_iter().for_each(|ty| world.run_discard_hook(ty, member, None));
            }
            let mut keyed = SmallVec::<[_; 8]>::new();
            for &member in family {
                for ty in world.lost_with_despawn(member) {
                    let rules = Rules::of(ty);
                    keyed.extend(rules.key.map(|_| (ty, member)));
                    let Some(link) = rules.link else { continue };
                    if is_link(ty) {
                        each_crossing(world, member, ty, &|world, target| {
                            (link.unlist_source)(world, target, member)
                        });
                    } else if has_outside_sources(ty) {
                        each_crossing(world, member, ty, &|world, source| {
                            world.holding_panics(|world| {
                                (link.cut)(world, source, &|target| members.contains(target))
                            });
                        });
                    }
                }
            }
            world.core.storage_mut().relinks += 1;
            world.core.apply(Despawn(RowTarget::Each(family)));
            keyed.into_iter().for_each(|(ty, member)| world.rekey(ty, member));
        });
    }
}
