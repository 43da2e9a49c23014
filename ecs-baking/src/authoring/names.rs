//! Finds the node that a name means, where several have it.
//!
//! Blender writes a collection once for each instance of it and for each scene that holds it, with
//! the same names and with no mark of where a copy begins. So a name means the node that has the
//! nearest ancestor in common with the node that asks, and a scene counts as its roots' parent.
//!
//! Several can be equally near. If a collection is both in the scene and instanced there, the path
//! to its original, `Base/Head`, is the end of the path to each copy, `West/Base/Head`. Then the
//! original is meant.
//!
//! A collection often has the name of an object in it. So has an instance of it, if it is linked from
//! another file, and the node that the exporter can write for the collection itself. A pointer never
//! means that node, and from within such an instance it means the object. Any other tie is an error.
//!
//! Nodes are numbered depth first, so the namesakes under an ancestor are one run of a sorted list.
//! Jump pointers find the ancestor, and a segment tree sums up the run, each in logarithmic time.

use std::ops::Range;
use std::sync::Arc;

use glam::Mat4;
use rustc_hash::FxHashMap;

use super::forest::Forest;
use super::node::NodeKind;

/// Paths that end alike for this many levels are taken to be alike.
const MAX_LEVELS: usize = 64;

/// The root that Blender writes with its option Full Collection Hierarchy.
const SCENE_COLLECTION: &str = "Scene Collection";

/// Who asks for a name.
#[derive(Clone, Copy)]
pub(crate) enum Asker {
    Node(usize),
    /// Something outside the file, which looks in the scene first.
    Scene,
    /// As `Scene`, but it might belong to a copy, so the original wins no tie.
    Unknown,
}

#[derive(Debug)]
pub(crate) struct Names {
    /// One for each node, then one for each scene, one for the roots that are in none, and the top.
    places: Vec<Place>,
    namesakes: FxHashMap<Arc<str>, Namesakes>,
    /// Whether it is for Blender's pointers to objects, and not for text.
    is_for_pointers: bool,
}

#[derive(Clone, Debug, Default)]
struct Place {
    /// The top is its own parent.
    parent: usize,
    /// A higher ancestor, chosen so that any other is a logarithmic number of steps away.
    jump: usize,
    depth: usize,
    /// The depth-first numbers of it and of all under it.
    span: Range<usize>,
}

#[derive(Debug, Default)]
struct Namesakes {
    /// In depth-first order.
    nodes: Vec<usize>,
    /// A segment tree over `nodes`, whose leaves are its second half. It is empty for one node.
    summaries: Vec<Summary>,
}

/// What decides a tie among some namesakes.
#[derive(Clone, Copy, Debug)]
struct Summary {
    shallowest: usize,
    /// Whether another is as shallow.
    is_tied: bool,
    /// For how many levels all their paths end alike.
    alike: usize,
}

impl Names {
    /// Bones have names of their own in Blender, so a pointer to an object means none of them.
    pub(crate) fn new(forest: &Forest, is_for_pointers: bool) -> Self {
        let (places, order) = lay_out(forest);
        let mut may_be_collection = vec![false; forest.nodes.len()];
        let mut namesakes = FxHashMap::<_, Namesakes>::default();
        for (index, node) in order.into_iter().filter_map(|it| Some((it, forest.nodes.get(it)?))) {
            let counts = match node.kind {
                NodeKind::Joint => !is_for_pointers,
                // It has a name only as the copy of an object.
                NodeKind::Instance(_) => true,
                kind => kind.is_in_file(),
            };
            if let Some(name) = node.name.as_ref().filter(|_| counts) {
                let is_at_top = forest.parents[index]
                    .map_or(&**name == SCENE_COLLECTION, |parent| may_be_collection[parent]);
                may_be_collection[index] = is_for_pointers
                    && is_at_top
                    && node.mesh.is_none()
                    && node.matrix() == Mat4::IDENTITY;
                let nodes = &mut namesakes.entry(name.clone()).or_default().nodes;
                let number = places[index].span.start;
                nodes.pop_if(|&mut it| may_be_collection[it] && places[it].span.contains(&number));
                nodes.push(index);
            }
        }
        for Namesakes { nodes, summaries } in namesakes.values_mut().filter(|it| it.nodes.len() > 1)
        {
            let leaf = |&node| Summary { shallowest: node, is_tied: false, alike: MAX_LEVELS };
            *summaries = nodes.iter().chain(&*nodes).map(leaf).collect();
            for at in (1..nodes.len()).rev() {
                summaries[at] = summaries[2 * at].merge(summaries[2 * at + 1], forest, &places);
            }
        }
        Self { places, namesakes, is_for_pointers }
    }

    /// The node that `name` means, or else the candidates, of which there may be none.
    pub(crate) fn find(
        &self,
        forest: &Forest,
        name: &str,
        asker: Asker,
    ) -> Result<usize, &[usize]> {
        let Some(Namesakes { nodes, summaries }) = self.namesakes.get(name) else {
            return Err(&[]);
        };
        let before = |number| nodes.partition_point(|&node| self.places[node].span.start < number);
        let under = |place: usize| {
            before(self.places[place].span.start)..before(self.places[place].span.end)
        };

        let mut ancestor = if let Asker::Node(node) = asker { node } else { forest.nodes.len() };
        let next = before(self.places[ancestor].span.start);
        let neighbours = &nodes[next.saturating_sub(1)..nodes.len().min(next + 1)];
        let holds_one = |place: usize| {
            let span = &self.places[place].span;
            neighbours.iter().any(|&node| span.contains(&self.places[node].span.start))
        };
        while !holds_one(ancestor) {
            let Place { parent, jump, .. } = self.places[ancestor];
            ancestor = if holds_one(jump) { parent } else { jump };
        }
        let mut run = under(ancestor);
        if self.is_for_pointers
            && run.len() > 1
            && nodes[run.start] == ancestor
            && forest.nodes[ancestor].mesh.is_none()
            && !matches!(asker, Asker::Node(node) if node == ancestor)
        {
            let inner = self.sum_up(summaries, run.start + 1..run.end, forest).shallowest;
            run.start += usize::from(self.places[inner].parent == ancestor);
        }
        match (&nodes[run.clone()], asker) {
            (&[only], _) => Ok(only),
            (candidates, Asker::Unknown) => Err(candidates),
            (candidates, _) => {
                let Summary { shallowest, is_tied, alike } = self.sum_up(summaries, run, forest);
                let levels = self.places[shallowest].depth - self.places[ancestor].depth;
                let is_original = !is_tied && (1..=alike).contains(&levels.min(MAX_LEVELS));
                if is_original { Ok(shallowest) } else { Err(candidates) }
            }
        }
    }

    fn sum_up(&self, summaries: &[Summary], run: Range<usize>, forest: &Forest) -> Summary {
        let leaves = summaries.len() / 2;
        let (mut low, mut high, mut parts) = (leaves + run.start, leaves + run.end, Vec::new());
        while low < high {
            parts.extend((low % 2 == 1).then(|| summaries[low]));
            parts.extend((high % 2 == 1).then(|| summaries[high - 1]));
            (low, high) = (low.div_ceil(2), high / 2);
        }
        let sum = parts.into_iter().reduce(|a, b| a.merge(b, forest, &self.places));
        sum.expect("the run is not empty")
    }
}

impl Summary {
    fn merge(self, other: Self, forest: &Forest, places: &[Place]) -> Self {
        let pairs = forest.path_up(self.shallowest).zip(forest.path_up(other.shallowest));
        let pairs = pairs.take(self.alike.min(other.alike));
        let alike = pairs.take_while(|(a, b)| a.name == b.name).count();
        let [own, others] = [self, other].map(|it| places[it.shallowest].depth);
        let winner = if own <= others { self } else { other };
        Self { alike, is_tied: winner.is_tied || own == others, ..winner }
    }
}

/// The places, and their indices in depth-first order. The baked scene follows the last node.
fn lay_out(forest: &Forest) -> (Vec<Place>, Vec<usize>) {
    let count = forest.nodes.len();
    let top = count + forest.other_scenes.len() + 2;
    let (mut places, mut order) = (vec![Place::default(); top + 1], Vec::with_capacity(top + 1));
    (places[top].parent, places[top].jump) = (top, top);

    let mut is_free: Vec<_> = forest.parents.iter().map(Option::is_none).collect();
    let mut claim = |roots: &mut dyn Iterator<Item = usize>| -> Vec<usize> {
        roots.filter(|&root| is_free.get_mut(root).is_some_and(std::mem::take)).collect()
    };
    let mut groups = vec![claim(&mut forest.roots.iter().copied().chain(forest.scene_node))];
    groups.extend(forest.other_scenes.iter().map(|roots| claim(&mut roots.iter().copied())));
    groups.extend([claim(&mut (0..count)), (count..top).collect()]);

    let mut stack = vec![top];
    while let Some(index) = stack.pop() {
        places[index].span = order.len()..order.len() + 1;
        order.push(index);
        let Place { jump, depth, .. } = places[index];
        let further = places[jump].jump;
        let is_even = depth - places[jump].depth == places[jump].depth - places[further].depth;
        let jump = if is_even { further } else { index };
        for &child in forest.children.get(index).unwrap_or_else(|| &groups[index - count]) {
            places[child] = Place { parent: index, jump, depth: depth + 1, span: 0..0 };
            stack.push(child);
        }
    }
    for &index in order.iter().rev() {
        let (parent, end) = (places[index].parent, places[index].span.end);
        places[parent].span.end = places[parent].span.end.max(end);
    }
    (places, order)
}
