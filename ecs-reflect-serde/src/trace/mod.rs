//! Finds the shape of a type from its `Deserialize` alone.
//!
//! Each place in the type is looked at by a pass of its own (see `probe`), so one that cannot be traced hides no
//! other. A form is described once, which ends the recursion. Nothing here depends on the order of a hash map.

mod probe;

use std::any::type_name;
use std::collections::{HashMap, HashSet};
use std::panic::{self, AssertUnwindSafe};

use serde::de::DeserializeOwned;

use crate::names::{is_vector, type_path};
use crate::shape::{Field, Schema, Shape, Variant};
use probe::{Goal, Key, Memory, Outcome, Pass, Request, Seen, Step};

/// The path of an entity's id.
pub const ID_PATH: &str = "ecs_core::Entity";

/// The path of what is opaque and has no name.
const UNKNOWN: &str = "serde_json::Value";

/// The most passes for one goal. Each learns of a field or gives up a variant.
const PASSES: usize = 10_000;

/// A type whose shape can be found.
#[derive(Clone, Copy)]
pub struct Traceable {
    name: fn() -> &'static str,
    run: fn(&mut Pass<'_>, &[Step]),
}

impl Traceable {
    /// `T`.
    pub const fn of<T: DeserializeOwned>() -> Self {
        Self {
            name: type_name::<T>,
            run: |pass, route| {
                _ = pass.enter(Some(route), type_name::<T>(), |it| T::deserialize(it))
            },
        }
    }

    /// The path that it is listed under.
    pub fn path(&self) -> String {
        type_path((self.name)())
    }
}

/// The shapes of `roots`, and of all that they hold. `texts` are the names of types that take any value, and are to be
/// shown as texts.
pub fn trace(roots: &[Traceable], texts: &[&str]) -> Schema {
    let mut schema = Schema::new();
    let (mut memory, mut paths) = (Memory::default(), Paths::default());
    // A root keeps its path, even if some field reads the same type in another way.
    for describes in [false, true] {
        for &root in roots {
            let (schema, memory, paths) = (&mut schema, &mut memory, &mut paths);
            let mut tracer = Tracer { root, texts, schema, memory, paths, route: Vec::new() };
            if describes {
                tracer.describe_root();
            } else if let Some(seen) = tracer.look().filter(|seen| seen.visited == seen.declared) {
                tracer.paths.of(&seen);
            }
        }
    }
    schema
}

/// `T` in `outer<T>`, where `outer` ends with the bracket.
fn argument_of<'a>(outer: &str, name: &'a str) -> Option<&'a str> {
    name.strip_prefix(outer)?.strip_suffix('>')
}

fn without_pointers(name: &str) -> &str {
    let pointers = ["alloc::boxed::Box<", "alloc::sync::Arc<", "alloc::rc::Rc<"];
    pointers.iter().find_map(|it| argument_of(it, name)).map_or(name, without_pointers)
}

fn scalar(name: &str) -> Shape {
    match (name.split_at(1), name[1..].parse()) {
        (("u" | "i", _), Ok(bits)) => Shape::Integer { is_signed: name.starts_with('i'), bits },
        (("f", _), _) => Shape::Float,
        (("b", _), _) => Shape::Bool,
        (("(", _), _) => Shape::Unit,
        _ => Shape::Text,
    }
}

/// Gives each form a path of its own.
#[derive(Default)]
struct Paths {
    by_key: HashMap<Key, String>,
    taken: HashSet<String>,
}

impl Paths {
    fn of(&mut self, seen: &Seen) -> String {
        let path = self.by_key.entry(seen.key).or_insert_with(|| {
            let mut name = type_path(seen.visited);
            // Clients know an option by its path, and a scalar's is never another form's.
            if seen.key.1 == Request::Option && !name.starts_with("core::option::Option<") {
                name = format!("core::option::Option<{name}>");
            } else if seen.key.1 != Request::Option && name.starts_with("core::option::")
                || name.starts_with("alloc::string::")
                || !name.contains([':', '<', ';', ','])
            {
                name = format!("With<{name}>");
            }
            let mut paths =
                (1..).map(|nth| if nth == 1 { name.clone() } else { format!("{name}_{nth}") });
            paths.find(|path| self.taken.insert(path.clone())).expect("there are more numbers")
        });
        path.clone()
    }
}

struct Tracer<'a> {
    root: Traceable,
    texts: &'a [&'a str],
    schema: &'a mut Schema,
    memory: &'a mut Memory,
    paths: &'a mut Paths,
    /// To the place that is being described.
    route: Vec<Step>,
}

impl Tracer<'_> {
    fn run(&mut self, goal: Goal) -> Outcome {
        for _ in 0..PASSES {
            let mut pass = Pass { goal, memory: self.memory, open: Vec::new(), outcome: None };
            let ended =
                panic::catch_unwind(AssertUnwindSafe(|| (self.root.run)(&mut pass, &self.route)));
            match pass.outcome {
                Some(Outcome::Retry) => {}
                Some(outcome) => return outcome,
                None if ended.is_err() => return Outcome::Refused,
                None => break,
            }
        }
        Outcome::Blocked
    }

    fn look(&mut self) -> Option<Seen> {
        match self.run(Goal::Look) {
            Outcome::Seen(seen) => Some(seen),
            _ => None,
        }
    }

    fn at<R>(&mut self, step: Step, work: impl FnOnce(&mut Self) -> R) -> R {
        self.route.push(step);
        let result = work(self);
        self.route.pop();
        result
    }

    fn item(&mut self, index: usize) -> String {
        self.at(Step::Item(index), Self::describe)
    }

    fn enter(&mut self, path: &str, shape: Shape) -> String {
        self.schema.entry(path.to_owned()).or_insert(shape);
        path.to_owned()
    }

    fn describe_root(&mut self) {
        let (own, found) = (self.root.path(), self.describe());
        let shape = match &self.schema[&found] {
            same @ (Shape::List(_) | Shape::Opaque) => same.clone(),
            _ => Shape::Newtype(found),
        };
        self.enter(&own, shape);
    }

    /// Enters the type at the end of the route in the schema, and returns its path.
    fn describe(&mut self) -> String {
        let Some(seen) = self.look() else { return self.enter(UNKNOWN, Shape::Opaque) };
        let declared = without_pointers(seen.declared);
        match seen.key.1 {
            _ if self.texts.contains(&declared) => self.enter(&type_path(declared), Shape::Text),
            _ if self.hides_its_form(&seen) => {
                let path = type_path(declared);
                let is_taken = self.schema.get(&path).is_some_and(|it| *it != Shape::Opaque);
                let is_named = !(path.is_empty() || path.contains("::__") || is_taken);
                self.enter(if is_named { &path } else { UNKNOWN }, Shape::Opaque)
            }
            Request::Scalar(name) => self.enter(name, scalar(name)),
            Request::Id => self.enter(ID_PATH, Shape::Entity),
            _ => {
                let path = self.paths.of(&seen);
                if !self.schema.contains_key(&path) {
                    // It stands there meanwhile, for the places inside that hold the same type.
                    self.schema.insert(path.clone(), Shape::Unit);
                    let shape = self.shape(&seen, &path);
                    self.schema.insert(path.clone(), shape);
                }
                path
            }
        }
    }

    fn hides_its_form(&mut self, seen: &Seen) -> bool {
        let mut part = |step| self.at(step, Self::look);
        let is_hidden = match seen.key.1 {
            Request::Any => true,
            // A struct with `flatten`.
            Request::Map => part(Step::Item(0)).is_none_or(|key| key.key.1 == Request::Any),
            // An enum with `tag` and `content`.
            Request::Struct([tag, _]) => {
                part(Step::Name(tag)).is_some_and(|tag| tag.declared.ends_with("::__Field"))
            }
            _ => false,
        };
        is_hidden || matches!(self.run(Goal::Build), Outcome::Refused)
    }

    fn shape(&mut self, seen: &Seen, path: &str) -> Shape {
        match seen.key.1 {
            Request::Bytes => Shape::List(self.enter("u8", scalar("u8"))),
            Request::Option => Shape::Option(self.item(0)),
            Request::Newtype => Shape::Newtype(self.item(0)),
            Request::List => Shape::List(self.item(0)),
            Request::Map => Shape::Map { key: self.item(0), value: self.item(1) },
            Request::Tuple(len) if path.starts_with("glam::") && is_vector(path, len) => {
                Shape::Vector { item: self.item(0), len }
            }
            Request::Tuple(len @ 1..) if path.starts_with("glam::") || path.starts_with('[') => {
                Shape::Array { item: self.item(0), len }
            }
            Request::Tuple(len) => Shape::Tuple((0..len).map(|index| self.item(index)).collect()),
            Request::Struct(names) => {
                Shape::Struct(names.iter().filter_map(|name| self.field(seen, name)).collect())
            }
            Request::Enum(names) => {
                Shape::Enum(names.iter().map(|name| self.variant(name)).collect())
            }
            Request::Scalar(_) | Request::Id | Request::Unit | Request::Any => Shape::Opaque,
        }
    }

    /// Serde lists the aliases of fields beside their names. Those give `None`.
    fn field(&mut self, of: &Seen, name: &'static str) -> Option<Field> {
        if matches!(self.run(Goal::Repeat(name)), Outcome::Named(real) if real != name) {
            return None;
        }
        let is_required = self.memory.required.get(&of.key).is_some_and(|it| it.contains(&name));
        Some(Field { name, ty: self.at(Step::Name(name), Self::describe), is_required })
    }

    fn variant(&mut self, name: &'static str) -> Variant {
        let fields = self.at(Step::Name(name), |tracer| match tracer.look() {
            Some(seen) if seen.key.1 == Request::Unit => None,
            Some(seen) => {
                // This finds the fields that are required.
                tracer.run(Goal::Build);
                Some(tracer.shape(&seen, ""))
            }
            None => Some(Shape::Newtype(tracer.enter(UNKNOWN, Shape::Opaque))),
        });
        Variant { name, fields }
    }
}
