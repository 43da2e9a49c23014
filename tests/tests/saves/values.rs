//! A value comes back exactly, or is refused when it is saved.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use crate::saves::common::*;
use crate::saves::forge::*;

#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.floats")]
struct Floats(f32, f64);

#[test]
fn floats_keep_their_bits() {
    let bits = [
        (0x8000_0000, 0x8000_0000_0000_0000),
        (1, 1),
        (0x7f80_0001, 0x7ff0_0000_0000_0001),
        (0xffc1_2345, 0xfff8_0000_dead_beef),
        (0x7f80_0000, 0x3ff0_0000_0000_0001),
    ];
    let mut source = world();
    source.spawn_batch(bits.map(|(a, b)| Floats(f32::from_bits(a), f64::from_bits(b))));
    let mut world = world();
    world.load(source.save().unwrap().as_bytes()).unwrap();
    let floats = world.query::<&Floats, ()>();
    assert_eq!(floats.iter().map(|it| (it.0.to_bits(), it.1.to_bits())).collect::<Vec<_>>(), bits);
}

#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.maybe")]
struct Maybe(Option<Option<u8>>);

#[test]
fn a_some_that_would_load_as_none_is_refused() {
    let mut world = world();
    world.spawn_batch([Maybe(None), Maybe(Some(Some(1)))]);
    assert_eq!(world.save().unwrap().entities().len(), 2);
    let culprit = world.spawn(Maybe(Some(None))).to_string();
    assert_error(
        &world.save().unwrap_err(),
        ErrorKind::NotSaveable,
        &["`Maybe`", &culprit, "Some(None)"],
    );
}

#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.lopsided")]
struct Lopsided {
    #[serde(skip_serializing)]
    secret: u8,
}

#[test]
fn a_type_that_cannot_read_what_it_writes_is_refused() {
    let mut world = world();
    world.spawn(Lopsided { secret: 1 });
    assert_error(&world.save().unwrap_err(), ErrorKind::NotSaveable, &["`Lopsided`", "`secret`"]);
}

#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.nest")]
struct Nest(Vec<Nest>);

impl Nest {
    fn new(depth: usize) -> Self {
        (1..depth).fold(Self(Vec::new()), |inner, _| Self(vec![inner]))
    }
}

impl Drop for Nest {
    fn drop(&mut self) {
        while let Some(mut inner) = self.0.pop() {
            self.0.append(&mut inner.0);
        }
    }
}

#[test]
fn saving_and_loading_have_the_same_limit_of_depth() {
    let saved = |depth| {
        let mut world = world();
        world.spawn(Nest::new(depth));
        world.save()
    };
    let forged = |depth| {
        forge_packed(&[(heading("test.nest", json!({})), [vec![0x91; depth], vec![0x90]].concat())])
    };
    assert_eq!(world().load(saved(127).unwrap().as_bytes()).unwrap().entities().len(), 1);
    assert_eq!(world().load(&forged(127)).unwrap().entities().len(), 2);
    for depth in [128, 100_000] {
        assert_error(&saved(depth).unwrap_err(), ErrorKind::NotSaveable, &["nested too deeply"]);
        assert_refused(&forged(depth), ErrorKind::SaveLimit, &["test.nest", "128 levels"]);
    }
}

static ALIVE: AtomicIsize = AtomicIsize::new(0);

#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.counted")]
#[serde(from = "u8")]
struct Counted(u8);

impl From<u8> for Counted {
    fn from(number: u8) -> Self {
        ALIVE.fetch_add(1, Relaxed);
        Self(number)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}

#[test]
fn each_decoded_value_is_dropped_once() {
    let both = || json!({"entities": [1, 2]});
    let bad = forge("test.counted", both(), json!([1, "two"]));
    assert_refused(&bad, ErrorKind::ChangedComponent, &["entity 2"]);
    assert_eq!(ALIVE.load(Relaxed), 0);

    let mut world = world();
    world.load(&forge("test.counted", both(), json!([1, 2]))).unwrap();
    assert_eq!(world.save().unwrap().entities().len(), 2);
    assert_eq!(ALIVE.load(Relaxed), 2);
    drop(world);
    assert_eq!(ALIVE.load(Relaxed), 0);
}
