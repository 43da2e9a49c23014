//! What a checksum covers, and how a digest finds a difference.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ecs_core::prelude::*;
use ecs_core::{Digest, ErrorKind, WorldId};
use ecs_transforms::glam::{Affine3A, IVec2, Vec3A};
use ecs_transforms::prelude::*;

use crate::rollback::common::*;

#[test]
fn each_field_of_an_ordinary_component_counts() {
    #[derive(StateHash, Default)]
    struct Wave {
        speed: f32,
        name: String,
    }
    #[derive(Component, Default)]
    struct Body {
        flag: bool,
        mass: f32,
        exact: f64,
        position: Vec3,
        wide: Vec3A,
        rotation: Quat,
        matrix: Mat4,
        affine: Affine3A,
        cell: IVec2,
        path: Vec<Vec3>,
        target: Option<Entity>,
        wave: Wave,
        health: Option<Health>,
        words: (String, String),
    }
    let edits: [fn(&mut Body); 18] = [
        |_| (),
        |body| body.flag = true,
        |body| body.mass = -0.0,
        |body| body.exact = f64::MIN_POSITIVE,
        |body| body.position.z = 1e-40,
        |body| body.wide.z = 1.0,
        |body| body.rotation.w = 1.0_f32.next_down(),
        |body| body.matrix.w_axis.w = 2.0,
        |body| body.affine.matrix3.z_axis.z = 1.0_f32.next_up(),
        |body| body.cell.y = -1,
        |body| body.path.push(Vec3::ZERO),
        |body| body.target = Some(Entity::NULL),
        |body| body.wave.speed = 1e-40,
        |body| body.wave.name = "0x1, {".into(),
        |body| body.wave.name = "0x2, {".into(),
        |body| body.health = Some(Health(0)),
        |body| body.words.0 = "a".into(),
        |body| body.words.1 = "a".into(),
    ];
    assert_all_differ(edits.map(|edit| {
        let mut body = Body::default();
        edit(&mut body);
        body
    }));
}

#[test]
fn enums_buffers_packed_generic_shared_and_chunk_components_count() {
    #[derive(Component)]
    enum Order {
        Wait,
        Flee,
        Go(f32),
        Chase { speed: f32 },
    }
    #[derive(Component)]
    #[component(buffer = 1)]
    struct Item(u8);
    #[derive(Component, Debug)]
    #[repr(C, packed)]
    struct Packed(u8, u32);
    #[derive(Component)]
    struct Stat<T: std::fmt::Debug>(T);
    #[derive(Component, Default)]
    #[component(chunk)]
    struct Bounds(f32);

    use Order::*;
    assert_all_differ([Wait, Flee, Go(0.0), Go(1.0), Chase { speed: 0.0 }]);
    assert_all_differ([Buffer::new(), [Item(0)].into(), [Item(1)].into(), [0, 1].map(Item).into()]);
    assert_all_differ([Packed(0, 1), Packed(0, 2)]);
    assert_all_differ([Stat(1), Stat(2)]);
    assert_all_differ([Team(1), Team(2)]);
    assert_all_differ([Bounds(1.0), Bounds(2.0)]);
}

#[test]
fn padding_addresses_hash_order_and_nan_payloads_do_not_count() {
    #[derive(Component)]
    struct Messy {
        wide: Vec3A,
        nan: f32,
        name: Arc<str>,
        #[state_hash(skip)]
        callback: fn() -> u32,
        world: WorldId,
        places: HashMap<String, (Vec3, HashSet<char>)>,
    }
    let messy = |junk: u32, callback, last: f32| {
        let place = |n: u8| {
            let x = if n == 49 { last } else { n.into() };
            (format!("\"{{{n}, "), (Vec3::X * x, HashSet::from(['{', '"', '\'', ','])))
        };
        let world = world_of([Messy {
            wide: Vec3A::from_vec4(Vec3::ONE.extend(junk as f32)),
            nan: f32::from_bits(f32::NAN.to_bits() | junk),
            name: "orc".into(),
            callback,
            world: World::with_threads(1).id(),
            places: (0..50).map(place).collect(),
        }]);
        world.checksum()
    };
    assert_eq!(messy(1, || 1, 0.5), messy(2, || 2, 0.5));
    assert_ne!(messy(1, || 1, 0.5), messy(1, || 1, 0.25));
}

/// A change to this number parts the peers of a game that run different releases.
#[test]
fn the_checksum_is_the_same_in_every_process() {
    let mut world = world_of([(Health(3), LocalTransform::from_position(Vec3::Y), Team(1))]);
    run(&mut world, &mut Schedule::new(), 2);
    assert_eq!(world.checksum(), 606_932_172_979_079_341);
}

#[test]
fn the_module_that_declares_a_component_does_not_count() {
    macro_rules! programs {
        ($($program:ident: $first:ident $second:ident;)*) => {[$({
            mod $program {
                pub mod $first {
                    #[derive(ecs_core::Component)]
                    pub struct Armour(pub u32);
                }
                pub mod $second {
                    #[derive(ecs_core::Component)]
                    pub struct Speed(pub u32);
                }
            }
            world_of([($program::$first::Armour(1), $program::$second::Speed(2))]).checksum()
        }),*]};
    }
    let [client, server] = programs!(client: a b; server: b a;);
    assert_eq!(client, server);
}

#[test]
fn what_cannot_be_read_is_listed() {
    struct Secret(#[expect(dead_code)] u32);
    #[derive(Component)]
    struct Partly(u32, Secret);
    #[derive(Component)]
    #[component(managed)]
    struct Window(u32);
    let world = |n| world_of([(Partly(n, Secret(0)), Window(0), Health(0), Tag)]);
    assert_eq!(world(0).digest().unread().collect::<Vec<_>>(), ["Partly", "Window"]);
    assert_ne!(world(0).digest(), world(1).digest());
    assert_fails(world(0).try_checksum(), ErrorKind::NotHashable, &["`Partly`", "`Window`"]);
    assert_panics(|| world(0).checksum(), &["`Partly`", "`Window`"]);
}

#[derive(Component)]
#[component(enableable)]
struct Shield;

fn pair() -> (World, World, Vec<Entity>) {
    let [ours, theirs] = [(); 2].map(|()| world_of((0..300).map(|n| (Health(n), Shield))));
    let ids = ours.entities().collect();
    (ours, theirs, ids)
}

#[test]
fn a_comparison_names_the_first_entity_and_component_that_differ() {
    let (ours, mut theirs, ids) = pair();
    let compare = |theirs: &World| {
        assert_ne!(ours.checksum(), theirs.checksum());
        let sent: Digest = theirs.digest().to_string().parse().unwrap();
        assert_eq!(sent, theirs.digest());
        ours.digest().first_difference(&sent).unwrap()
    };
    theirs.spawn(Tag);
    assert_eq!(compare(&theirs).to_string(), "Entity(300v1) is only in the second world");
    theirs.set(ids[200], Health(0)).unwrap();
    let found = compare(&theirs);
    assert_eq!((found.entity(), found.component()), (Some(ids[200]), Some("Health")));
    theirs.set_enabled::<Shield>(ids[100], false).unwrap();
    assert_eq!(
        compare(&theirs).to_string(),
        "Entity(100v1): `Shield` is enabled in only one world"
    );
    theirs.remove::<Health>(ids[50]).unwrap();
    assert_eq!(compare(&theirs).to_string(), "Entity(50v1): `Health` is only in the first world");
    theirs.despawn(ids[7]).unwrap();
    assert_eq!(compare(&theirs).to_string(), "Entity(7v1) is only in the first world");
}

#[test]
fn order_next_ids_and_the_clock_count() {
    let edits: [(fn(&mut World, Entity), &str); 3] = [
        (|w, e| w.insert(e, Tag).and_then(|()| w.remove::<Tag>(e)).unwrap(), "different orders"),
        (|w, _| [w.spawn(Tag)].into_iter().for_each(|e| w.despawn(e).unwrap()), "different ids"),
        (|w, _| run(w, &mut Schedule::new(), 1), "clocks differ"),
    ];
    for (edit, expected) in edits {
        let (ours, mut theirs, ids) = pair();
        assert_eq!(ours.digest().first_difference(&theirs.digest()), None);
        edit(&mut theirs, ids[0]);
        assert_ne!(ours.checksum(), theirs.checksum());
        let found = ours.digest().first_difference(&theirs.digest()).unwrap();
        assert!(found.entity().is_none() && found.to_string().contains(expected), "{found}");
    }
}

#[test]
fn a_text_that_is_cut_off_or_malformed_is_refused() {
    let text = world_of([(Health(1), Shield)]).digest().to_string();
    for end in 0..text.trim_end().len() {
        assert_fails(text[..end].parse::<Digest>(), ErrorKind::InvalidDigest, &[]);
    }
    let damaged = text.replace("entity 0v1", "entity zero");
    assert_fails(damaged.parse::<Digest>(), ErrorKind::InvalidDigest, &["line 5"]);
}

#[test]
fn flags_that_print_in_hex_count_and_an_address_is_a_gap() {
    use ecs_transforms::glam::BVec3;
    #[derive(Component)]
    struct Locked(BVec3);
    #[derive(Component)]
    struct Callback(fn());

    let checksums = [[false; 3], [true, false, false], [false, true, false]].map(|axes| {
        let mut world = World::with_threads(1);
        world.spawn(Locked(BVec3::from_array(axes)));
        assert_eq!(world.digest().unread().count(), 0);
        world.spawn(Callback(|| ()));
        assert!(world.digest().unread().eq(["Callback"]));
        assert_fails(world.try_checksum(), ErrorKind::NotHashable, &["`Callback`"]);
        world.leave_out_of_checksums::<Callback>();
        world.checksum()
    });
    assert_eq!(std::collections::HashSet::from(checksums).len(), 3);
}
