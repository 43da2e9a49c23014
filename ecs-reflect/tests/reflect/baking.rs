//! The authoring types of a bakery, in the schema.

use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_reflect::{Edit, Types, json};
use ecs_transforms::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
enum Swing {
    Free,
    Limited { degrees: f32 },
}

#[derive(Deserialize)]
struct Lever(NodeRef);

#[derive(Deserialize)]
struct Door {
    swing: Swing,
    hinge: Vec3,
    frame: NodeRef,
    lever: Option<Lever>,
    rubble: Option<PrefabRef>,
    keys: Vec<String>,
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Opens(f32, Entity);

impl Bake for Door {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let Swing::Limited { degrees } = self.swing else { return Ok(()) };
        assert!(self.hinge == Vec3::Y && self.rubble.is_none() && self.keys.is_empty());
        assert_eq!(self.frame, NodeRef::default());
        let lever = baker.entity_of(&self.lever.as_ref().unwrap().0, TransformUsage::NONE)?;
        let entity = baker.entity(TransformUsage::NONE);
        baker.insert(entity, Opens(degrees, lever));
        Ok(())
    }
}

#[test]
fn an_authoring_type_is_in_the_schema_by_deserialize_alone() {
    let schema = Types::new().register_bakery(&Bakery::new().with::<Door>()).brp_schema();
    assert_eq!(
        schema["reflect::baking::Door"]["required"],
        json!(["swing", "hinge", "frame", "keys"])
    );
    for name in ["NodeRef", "PrefabRef"] {
        let entry = schema.values().find(|entry| entry["shortPath"] == name).unwrap();
        assert_eq!([&entry["kind"], &entry["type"]], ["Value", "string"]);
    }
}

#[test]
fn all_that_is_offered_to_blender_bakes_as_skein_exports_it() {
    let bakery = Bakery::new().with::<Door>();
    let mut types = Types::new();
    let schema = types.register_bakery(&bakery).brp_schema();
    let offered = schema.iter().filter(|(_, entry)| entry["reflectTypes"][0] == "Component");
    let offered = Vec::from_iter(offered.map(|(path, _)| path));
    assert_eq!(
        Vec::from_iter(offered.iter().map(|it| ecs_reflect::short_path(it))),
        ["Static", "Disabled", "Door"]
    );

    let door = json!({"swing": {"Limited": {"degrees": 90.0}}, "hinge": [0.0, 1.0, 0.0], "frame": "", "lever": "Lever", "rubble": null, "keys": []});
    let file = json!({
        "asset": {"version": "2.0"},
        "nodes": [
            {"name": "Door", "extras": {"skein": [{offered[2]: door}]}},
            {"name": "Lever", "extras": {"skein": [{offered[0]: {}}, {offered[1]: {}}]}},
        ],
    });
    let (baked, mut world) =
        (bakery.bake_bytes(file.to_string().as_bytes()).unwrap(), World::new());
    assert!(baked.warnings().is_empty() && baked.other_extras().is_empty());
    baked.load(&mut world).unwrap();
    let &Opens(degrees, lever) = world.single().unwrap();
    assert!(degrees == 90.0 && world.has::<Static>(lever) && world.has::<Disabled>(lever));

    Edit::set(lever, "bevy_ecs::name::Name", "", "Handle").apply(&types, &mut world).unwrap();
    assert_eq!(&**world.get::<NodeName>(lever).unwrap(), "Handle");
}
