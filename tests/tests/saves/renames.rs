//! A field that has changed its name must not lose its value unnoticed.

use std::collections::BTreeMap;

use ecs_core::ErrorKind::ChangedComponent;

use crate::saves::common::*;
use crate::saves::forge::*;

/// `rider` was once `knight`.
#[derive(Component, Serialize, Deserialize, Debug, Default, PartialEq, Eq, Hash)]
#[component(save = "renamed.horse")]
struct Horse {
    age: u8,
    rider: Option<String>,
}

#[derive(Component, Serialize, Deserialize)]
#[component(save = "renamed.stable")]
enum Stable {
    Stalls(Vec<Horse>),
    Named(BTreeMap<String, Box<Horse>>),
    Flat {
        #[serde(flatten)]
        horse: Horse,
    },
    Tagged(Tagged),
    Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rider: Option<String>,
    },
    Defaulted {
        #[serde(default)]
        rider: String,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Pony { rider: Option<String> },
}

#[derive(Component, Serialize, Deserialize)]
#[component(save = "renamed.team", buffer)]
struct Harnessed(Horse);

#[derive(Component, Serialize, Deserialize, PartialEq, Eq, Hash)]
#[component(save = "renamed.breed", shared)]
struct Breed(Horse);

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "renamed.aliased")]
struct Aliased {
    #[serde(alias = "knight")]
    rider: Option<String>,
    squire: Option<String>,
}

const ADVICE: &[&str] = &["`knight`", "`rider`", "alias = \"knight\""];

#[test]
fn a_renamed_field_is_refused_wherever_it_is() {
    let old = json!({"age": 3, "knight": "Kay"});
    assert_refused(&forge("renamed.horse", json!({}), json!([old])), ChangedComponent, ADVICE);
    for stable in [
        json!({"Stalls": [{"age": 1}, old]}),
        json!({"Named": {"Star": old}}),
        json!({"Flat": old}),
        json!({"Tagged": {"type": "Pony", "knight": "Kay"}}),
        json!({"Sparse": {"knight": "Kay"}}),
        json!({"Defaulted": {"knight": "Kay"}}),
    ] {
        let save = forge("renamed.stable", json!({}), json!([stable]));
        assert_refused(&save, ChangedComponent, ADVICE);
    }
    let team = forge("renamed.team", json!({"kind": "buffer"}), json!([[old]]));
    assert_refused(&team, ChangedComponent, ADVICE);
    let breed = forge("renamed.breed", json!({"kind": "shared", "runs": [1]}), json!([old]));
    assert_refused(&breed, ChangedComponent, ADVICE);
}

#[test]
fn an_alias_keeps_the_value_beside_a_new_field() {
    let mut world = world();
    world.load(&forge("renamed.aliased", json!({}), json!([{"knight": "Kay"}]))).unwrap();
    let expected = Aliased { rider: Some("Kay".into()), squire: None };
    assert_eq!(world.single::<Aliased>().unwrap(), &expected);
}

#[test]
fn a_field_that_was_only_added_or_only_removed_loads() {
    for old in [json!({"age": 3}), json!({"age": 3, "rider": null, "colour": "bay"})] {
        let mut world = world();
        world.load(&forge("renamed.horse", json!({}), json!([old]))).unwrap();
        assert_eq!(world.single::<Horse>().unwrap(), &Horse { age: 3, rider: None });
    }
}
