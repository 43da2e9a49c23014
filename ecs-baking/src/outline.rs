//! The names and nesting of all that a bake was made from, and the matching of two bakes by those.
//!
//! Node indices play no part, since each export shifts them. Nodes without an entity have an item too, as they are
//! part of the paths of those under them.

use std::any::TypeId;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnostics::quote::quote;

/// Each item comes after its parent, and siblings are in the order of their file.
#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) items: Vec<Item>,
}

pub(crate) struct Item {
    /// Only a file has none.
    pub(crate) parent: Option<usize>,
    pub(crate) label: Label,
    /// Whether it is in the scene or in a prefab.
    pub(crate) is_baked: bool,
    /// The place of its entity among those of the bake.
    pub(crate) position: Option<usize>,
}

/// What tells an item from its siblings. Those with equal labels go by their order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    /// The baked file, or else a prefab file.
    File(Option<Arc<Path>>),
    /// What holds the roots that are not in the scene.
    Outside,
    Node(Option<Arc<str>>),
    Instance,
    /// The properties of the scene, or what holds the roots of a prefab together.
    Scene,
    /// An additional entity of the baker with this name.
    Additional(&'static str),
    /// An entity with these components that a baking system created.
    Created(Arc<[TypeId]>),
}

/// The label of a file, and a name in that file.
type Name<'a> = (&'a Label, &'a str);

impl Outline {
    /// For each of the `len` entities of this bake, the position of the same one in `old`.
    ///
    /// An item matches the one with its label and rank under the match of its parent, or else the one with its name
    /// if that is unique in both files.
    pub(crate) fn origins(&self, old: &Self, len: usize) -> Vec<Option<usize>> {
        // The lists are reversed, so that the first is popped first.
        let mut siblings = FxHashMap::<_, Vec<usize>>::default();
        for (index, item) in old.items.iter().enumerate().rev() {
            siblings.entry((item.parent, &item.label)).or_default().push(index);
        }
        let names = self.names();
        let (unique, unique_in_old) = (sole_bearers(&names), sole_bearers(&old.names()));

        let mut is_taken = vec![false; old.items.len()];
        let (mut matches, mut origins) = (Vec::<Option<usize>>::new(), vec![None; len]);
        for (item, name) in self.items.iter().zip(names) {
            let parent = item.parent.map_or(Some(None), |parent| matches[parent].map(Some));
            let by_path = parent.and_then(|it| siblings.get_mut(&(it, &item.label))?.pop());
            let by_name = || name.and_then(|name| unique[&name].and(*unique_in_old.get(&name)?));
            let found = by_path.or_else(by_name);
            let found = found.filter(|&it| !std::mem::replace(&mut is_taken[it], true));
            matches.push(found);
            if let Some(position) = item.position {
                origins[position] = found.and_then(|found| old.items[found].position);
            }
        }
        origins
    }

    /// For each item, its name if it is a baked node and has one.
    fn names(&self) -> Vec<Option<Name<'_>>> {
        let mut files = Vec::<&Label>::with_capacity(self.items.len());
        let names = self.items.iter().map(|item| {
            let file = item.parent.map_or(&item.label, |parent| files[parent]);
            files.push(file);
            let Label::Node(Some(name)) = &item.label else { return None };
            item.is_baked.then_some((file, &**name))
        });
        names.collect()
    }

    /// How messages name the entity at `position`: by the nearest named node, and the prefab file.
    pub(crate) fn describe(&self, position: usize) -> String {
        let own = self.items.iter().find(|item| item.position == Some(position));
        let path = || std::iter::successors(own, |item| Some(&self.items[item.parent?]));
        let named = path().enumerate().find_map(|(steps, item)| match &item.label {
            Label::Node(Some(name)) if steps == 0 => Some(format!("node \"{}\"", quote(name))),
            Label::Node(Some(name)) => Some(format!("an entity under node \"{}\"", quote(name))),
            _ => None,
        });
        let named = named.unwrap_or_else(|| "an entity without a name".to_owned());
        match path().last().map(|file| &file.label) {
            Some(Label::File(Some(file))) => format!("{named} of {}", file.display()),
            _ => named,
        }
    }
}

/// The item that has each name, or `None` if several have it.
fn sole_bearers<'a>(names: &[Option<Name<'a>>]) -> FxHashMap<Name<'a>, Option<usize>> {
    let mut bearers = FxHashMap::default();
    for (index, name) in names.iter().enumerate() {
        let Some(name) = *name else { continue };
        bearers.entry(name).and_modify(|sole| *sole = None).or_insert(Some(index));
    }
    bearers
}
