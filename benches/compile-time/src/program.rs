//! What the generated program does, in no framework's words.
//!
//! It has ten modules. Each declares a tag, nine components with data and ten
//! systems, and spawns entities that have all nine. The systems run in order,
//! commands play at the end of a frame, and a `Score` is shared by all.

pub const MODULES: usize = 10;
pub const ENTITIES_PER_MODULE: usize = 1_000;
pub const FRAMES: usize = 10;

/// The name of each component with data, and its fields besides `value: f32`.
pub const COMPONENTS: [(&str, &str); 9] = [
    ("A", ""),
    ("B", ""),
    ("C", ""),
    ("D", "limit: f32"),
    ("E", "count: u32"),
    ("F", "axis: [f32; 3]"),
    ("G", "axis: [f32; 3]"),
    ("H", "count: u32, ready: bool"),
    ("I", "history: [f32; 8]"),
];

pub struct System {
    pub name: &'static str,
    pub parallel: bool,
    /// The name and type of what it fetches from each entity.
    pub data: Data,
    pub filter: Option<&'static str>,
    pub extra: Option<Extra>,
    /// Runs for each entity. `RATE` stands for a number that no other system has.
    pub body: &'static str,
}

/// What a system takes besides its entities.
#[derive(Clone, Copy)]
pub enum Extra {
    /// `time`, with a `delta()`.
    Time,
    /// Commands, for the `TAG` in the body, which tags `entity`.
    Commands,
    /// `score`, to read.
    Score,
    /// `score`, to write.
    ScoreMut,
}

pub const SYSTEMS: [System; 10] = [
    parallel(
        "advance",
        &[("a", "&mut A"), ("b", "&B")],
        "a.value += b.value * RATE * time.delta();",
    )
    .taking(Extra::Time),
    parallel("damp", &[("b", "&mut B")], "b.value -= b.value * RATE * time.delta();")
        .taking(Extra::Time),
    parallel(
        "blend",
        &[("c", "&mut C"), ("a", "&A"), ("b", "&B")],
        "c.value += (a.value - b.value) * RATE;",
    ),
    parallel(
        "clamp",
        &[("d", "&mut D"), ("c", "&C")],
        "d.limit += RATE; d.value = (d.value + c.value).min(d.limit);",
    )
    .filtered("Without<Tag>"),
    parallel(
        "steer",
        &[("f", "&mut F"), ("g", "&mut G"), ("a", "&A"), ("d", "&D")],
        "for k in 0..3 { f.axis[k] += g.axis[k] * RATE + a.value; g.axis[k] -= d.value; } \
         f.value = (f.axis[0] * f.axis[0] + f.axis[2] * f.axis[2]).sqrt();",
    )
    .filtered("With<Tag>"),
    parallel(
        "charge",
        &[("h", "&mut H"), ("e", "Option<&E>")],
        "h.count += 1 + e.map_or(0, |e| e.count); h.ready = h.count % 3 == 0; \
         if h.ready { h.value += RATE; }",
    ),
    parallel(
        "remember",
        &[("i", "&mut I"), ("f", "&F"), ("h", "&H")],
        "i.history[h.count as usize % 8] = f.value * RATE; i.value = i.history.iter().sum();",
    ),
    parallel("promote", &[("entity", "Entity"), ("a", "&A")], "if a.value > 500.0 * RATE { TAG }")
        .filtered("Without<Tag>")
        .taking(Extra::Commands),
    main_thread(
        "tally",
        &[("i", "&I"), ("g", "&G")],
        "score.0 += u64::from((i.value + g.value * RATE).to_bits());",
    )
    .taking(Extra::ScoreMut),
    main_thread("reward", &[("e", "&mut E")], "e.count += (score.0 % 5) as u32; e.value += RATE;")
        .taking(Extra::Score),
];

type Data = &'static [(&'static str, &'static str)];

const fn parallel(name: &'static str, data: Data, body: &'static str) -> System {
    System { name, parallel: true, data, filter: None, extra: None, body }
}

const fn main_thread(name: &'static str, data: Data, body: &'static str) -> System {
    System { parallel: false, ..parallel(name, data, body) }
}

impl System {
    const fn filtered(self, filter: &'static str) -> Self {
        Self { filter: Some(filter), ..self }
    }

    const fn taking(self, extra: Extra) -> Self {
        Self { extra: Some(extra), ..self }
    }
}

/// The `RATE` of a system. The edit changes it for the first system of one module.
pub fn rate(module: usize, system: usize, edited: bool) -> f32 {
    let edit = if edited && (module, system) == (MODULES / 2, 0) { 1_000 } else { 0 };
    (100 + module * SYSTEMS.len() + system + edit) as f32 / 128.0
}
