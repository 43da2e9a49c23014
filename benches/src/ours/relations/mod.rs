//! Links, exclusive components, reactions and indexes.

mod edges;
mod families;
mod indexes;
mod joins;
mod reactions;
mod stances;

use crate::contestant::Contestant;
use crate::work::relations::Relation;

pub fn contestants(threads: usize, work: Relation, size: usize) -> Vec<Contestant> {
    match work {
        Relation::LinkChurn => families::churn(size),
        Relation::Unlink(order) => families::thin(order, size),
        Relation::FamilyCopy => families::copy(size),
        Relation::EdgesMany => edges::link(size),
        Relation::Join(targets) => joins::join(threads, targets, size),
        Relation::ParentsFirst => joins::cascade(threads, size),
        Relation::StateSwitch => stances::switch(size),
        Relation::ReactSparse => reactions::sparse(size),
        Relation::ReactHooks => reactions::sparse_with_hooks(size),
        Relation::ReactBulk => reactions::bulk(size),
        Relation::IndexChurn => indexes::churn(size),
        Relation::Sorted => indexes::sort(size),
    }
}
