//! Options and newtypes take no bytes, so a type can recurse further than its save is deep.

use ecs_core::{Error, OldValue};

use crate::saves::common::*;
use crate::saves::forge::*;

const LIMITS: &[&str] = &["nested too deeply", "512 with options and newtypes"];

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "test.chain", version = 2, migrate = unchanged)]
struct Chain(Option<Box<Chain>>);

fn unchanged(old: OldValue) -> Result<Chain, Error> {
    old.read()
}

/// Has a `Chain` in each place where a value can be.
#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.holder")]
enum Holder {
    Newtype(Chain),
    Tuple(u8, Chain),
    Struct { chain: Chain },
    List(Vec<Chain>),
    Map(std::collections::BTreeMap<String, Chain>),
}

#[test]
fn a_type_that_would_unwrap_one_byte_for_ever_is_refused() {
    for version in [1, 2] {
        let save = forge("test.chain", json!({"version": version}), json!([1]));
        assert_refused(&save, ErrorKind::SaveLimit, &[LIMITS, &["`Chain`", "entity 1"]].concat());
    }
    for value in [
        json!({"Newtype": 1}),
        json!({"Tuple": [0, 1]}),
        json!({"Struct": {"chain": 1}}),
        json!({"List": [null, 1]}),
        json!({"Map": {"key": 1}}),
    ] {
        assert_refused(
            &forge("test.holder", json!({}), json!([value])),
            ErrorKind::SaveLimit,
            LIMITS,
        );
    }
}

#[test]
fn a_chain_is_saved_only_if_it_would_come_back() {
    let mut source = world();
    let empty = source.spawn(Chain(None));
    let mut world = world();
    let new = load(&mut world, &source.save().unwrap());
    assert_eq!(world.get(new(empty)), Some(&Chain(None)));

    for (links, cause) in [(1, "Some(None)"), (300, LIMITS[0])] {
        let chain = (0..links).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));
        source.set(empty, chain).unwrap();
        assert_error(&source.save().unwrap_err(), ErrorKind::NotSaveable, &["`Chain`", cause]);
    }
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Wrap<T>(T);

/// Each link is one level of the save, and eight with its options and newtypes.
#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "test.wrapped")]
struct Wrapped(Wrap<Wrap<Wrap<Wrap<Wrap<Option<Vec<Wrapped>>>>>>>);

fn wrapped(links: usize) -> Wrapped {
    let link = |rest| Wrapped(Wrap(Wrap(Wrap(Wrap(Wrap(Some(rest)))))));
    (1..links).fold(link(Vec::new()), |rest, _| link(vec![rest]))
}

#[test]
fn saving_and_loading_count_options_and_newtypes_alike() {
    let forged = |links| {
        let values = [vec![0x91; links], vec![0x90]].concat();
        forge_packed(&[(heading("test.wrapped", json!({})), values)])
    };
    let mut source = world();
    let entity = source.spawn(wrapped(64));
    for bytes in [source.save().unwrap().as_bytes(), &forged(64)] {
        let mut world = world();
        let copy = world.load(bytes).unwrap().entities()[0];
        assert_eq!(world.get(copy), Some(&wrapped(64)));
    }

    source.set(entity, wrapped(65)).unwrap();
    assert_error(&source.save().unwrap_err(), ErrorKind::NotSaveable, LIMITS);
    assert_refused(&forged(65), ErrorKind::SaveLimit, LIMITS);
}
