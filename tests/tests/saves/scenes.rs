//! Saves of baked scenes.

use ecs_baking::prelude::*;

use crate::saves::common::*;

#[derive(Component, Bake, Deserialize, Clone)]
struct Lamp {}

#[test]
fn a_baked_component_without_a_mark_is_refused_unless_it_is_left_out() {
    let gltf = br#"{"asset": {"version": "2.0"}, "nodes": [{"extras": {"Lamp": {}}}]}"#;
    let mut baked = Bakery::new().with::<Lamp>().bake_bytes(gltf).unwrap();
    assert_error(&baked.save().unwrap_err(), ErrorKind::NotSaveable, &["`Lamp`"]);
    let save = baked.leave_out_of_saves::<Lamp>().save().unwrap();
    assert_eq!(format!("{:?}", save.left_out()), "[Lamp]");
    assert_eq!(world().load(save.as_bytes()).unwrap().entities().len(), 1);
}
