//! Finds the moved entities that lie under no other, by climbing from each.

use ecs_core::prelude::*;

use crate::Parent;
use crate::progress::{Progress, Step};
use crate::walk::IsComputed;

/// A longer climb leaves its answer along the way, so that all climbs together take linear time.
const SHORT_CLIMB: usize = 128;

pub(crate) type Links<'a> = Lookup<'a, &'static Parent>;

pub(crate) struct Climber<'a> {
    pub(crate) parents: &'a Links<'a>,
    pub(crate) is_computed: IsComputed<'a>,
    pub(crate) progress: &'a Progress,
}

impl Climber<'_> {
    /// The ancestors that a change can come down from. None passes an entity that holds its matrix.
    #[inline(always)]
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let step = |&entity: &Entity| {
            let parent = self.parents.get(entity)?.0;
            self.is_computed.is_none_or(|is_computed| is_computed(parent)).then_some(parent)
        };
        std::iter::successors(Some(entity), step).skip(1)
    }

    /// Whether the second walk reaches no ancestor.
    pub(crate) fn is_topmost(&self, entity: Entity) -> bool {
        let (mut steps, mut answer) = (0, Step::Still);
        for ancestor in self.ancestors(entity) {
            if self.progress.is_known(ancestor) {
                if self.progress.is(ancestor, Step::Second) {
                    answer = Step::Second;
                }
                break;
            }
            steps += 1;
        }
        if steps > SHORT_CLIMB {
            // The last one may be a root, which keeps its own step.
            self.ancestors(entity)
                .take(steps - 1)
                .for_each(|passed| self.progress.set(passed, answer));
        }
        matches!(answer, Step::Still)
    }
}
