//! Places the *guests*: local entities whose parent is not local. No list of children has them, so no walk comes to them.

use ecs_core::prelude::*;
use glam::Mat4;

use crate::components::Children;
use crate::custom::CustomMatrix;
use crate::source::{Custom, Stock, world_matrix};
use crate::{LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

pub(crate) struct Guests;

#[job(once, isa = baseline)]
impl Guests {
    #[allow(clippy::too_many_arguments, reason = "each is one set of entities")]
    fn execute(
        &self,
        local: Query<(Entity, &Parent), With<LocalEntity>>,
        mut matrices: Lookup<&mut LocalToWorld>,
        parents: Lookup<&Parent>,
        lists: Lookup<&Children>,
        stock: Query<(&LocalTransform, Option<&PostTransformMatrix>), Stock>,
        custom: Query<(&CustomMatrix, Option<&PostTransformMatrix>), Custom>,
        mut waiting: Scratch<(Entity, Mat4)>,
    ) {
        for (guest, host) in local.iter().filter(|(_, parent)| !parent.0.is_local()) {
            let mut ancestors = std::iter::successors(Some(host.0), |&it| Some(parents.get(it)?.0));
            waiting.push((
                guest,
                ancestors.find_map(|it| matrices.get(it)).map_or(Mat4::IDENTITY, |world| world.0),
            ));
            while let Some((entity, above)) = waiting.pop() {
                let of_stock = stock
                    .get(entity)
                    .map(|(transform, post)| world_matrix(&above, transform, post));
                let new = of_stock.or_else(|| {
                    custom.get(entity).map(|(matrix, post)| world_matrix(&above, matrix, post))
                });
                let old = matrices.get(entity).map(|world| world.0);
                if let Some((new, world)) = new
                    .filter(|&new| Some(new) != old)
                    .and_then(|new| Some((new, matrices.get_mut(entity)?)))
                {
                    world.0 = new;
                }
                let children = lists.get(entity).into_iter().flatten();
                waiting.extend(children.map(|child| (child.0, new.or(old).unwrap_or(above))));
            }
        }
    }
}
