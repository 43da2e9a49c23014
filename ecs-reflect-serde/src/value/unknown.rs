//! Finds the fields of an input that its type has ignored.
//!
//! Serde drops an unknown field without a word, and behind `flatten` or `untagged` no deserializer sees it do so.
//! So the decoded value is encoded again, and a key that has not come back is a suspect. It may still be an alias, or
//! be left out when it has its default. To tell, the input is decoded once more with nonsense under that key.

use std::collections::{HashMap, HashSet};

use super::Node;
use crate::error::Error;

/// The most suspects that are tried. The same field of each item of a list counts once.
const TRIED: usize = 64;

#[derive(Default)]
struct Search {
    /// The place of each node on the way among the parts of the one before.
    route: Vec<usize>,
    /// The keys on the way.
    keys: String,
    seen: HashSet<String>,
    suspects: Vec<Vec<usize>>,
}

impl Search {
    fn compare(&mut self, input: &Node, output: &Node) {
        match (input, output) {
            (_, Node::Some(output)) => self.compare(input, output),
            (Node::List(inputs), Node::List(outputs)) => {
                for (place, (input, output)) in inputs.iter().zip(outputs).enumerate() {
                    self.route.push(place);
                    self.compare(input, output);
                    self.route.pop();
                }
            }
            (Node::Some(input), _) => self.compare(input, output),
            (Node::Map(_) | Node::Variant(_), _) => {
                let outputs = output.entries().iter();
                let outputs: HashMap<_, _> = outputs.map(|(key, it)| (key.as_key(), it)).collect();
                for (place, (key, input)) in input.entries().iter().enumerate() {
                    let (key, length) = (key.as_key(), self.keys.len());
                    self.keys.extend([".", key.as_deref().unwrap_or_default()]);
                    self.route.push(place);
                    match outputs.get(&key) {
                        _ if key.is_none() || self.suspects.len() == TRIED => {}
                        Some(output) => self.compare(input, output),
                        None if self.seen.contains(&self.keys) => {}
                        None => {
                            self.seen.insert(self.keys.clone());
                            self.suspects.push(self.route.clone());
                        }
                    }
                    self.route.pop();
                    self.keys.truncate(length);
                }
            }
            _ => {}
        }
    }
}

/// The node at the end of a route. It appends each step to `path`.
fn follow<'a>(node: &'a mut Node, route: &[usize], path: &mut Vec<String>) -> &'a mut Node {
    let [place, rest @ ..] = route else { return node };
    let (key, value) = match node {
        Node::Some(inner) => return follow(inner, route, path),
        Node::List(items) => {
            path.push(format!("[{place}]"));
            return follow(&mut items[*place], rest, path);
        }
        Node::Map(entries) => &mut entries[*place],
        Node::Variant(entry) => &mut **entry,
        _ => unreachable!("the route was found in this tree"),
    };
    path.push(key.as_step());
    follow(value, rest, path)
}

/// `output` is what the value of `input` encodes to.
pub(crate) fn find_unknown_field(
    input: &mut Node,
    output: &Node,
    decodes: &dyn Fn(&Node) -> bool,
) -> Result<(), Error> {
    let mut search = Search::default();
    search.compare(input, output);
    for route in search.suspects {
        let nonsense = Node::List(vec![Node::Map(vec![(Node::List(Vec::new()), Node::Tag)])]);
        let mut path = Vec::new();
        let original = std::mem::replace(follow(input, &route, &mut path), nonsense);
        if decodes(input) {
            let field = path.pop().unwrap_or_default();
            let cause = format_args!("unknown field `{}`", &field[1..]);
            return Err(Error::new(cause).under(path.concat()));
        }
        *follow(input, &route, &mut path) = original;
    }
    Ok(())
}
