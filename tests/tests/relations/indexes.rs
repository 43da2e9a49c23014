//! Finding entities by a key.

use crate::common::*;

#[derive(Component, Clone, Copy)]
struct Cell(#[index] u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "name")]
struct Name {
    #[index(unique)]
    text: String,
    uses: u32,
}

fn name(text: &str) -> Name {
    Name { text: text.to_owned(), uses: 0 }
}

#[track_caller]
fn assert_is_a_scan(world: &mut World) {
    for key in 0..4 {
        let rows = world.query::<(Entity, &Cell), Without<Mark>>();
        let mut scanned =
            Vec::from_iter(rows.iter().filter(|(_, it)| it.0 == key).map(|(entity, _)| entity));
        scanned.sort();
        let index = world.index::<Cell, Without<Mark>>();
        assert_eq!((index.count(&key), Vec::from_iter(index.get(&key))), (scanned.len(), scanned));
    }
}

#[test]
fn an_index_answers_as_a_scan_after_any_write_and_a_restore() {
    let (mut world, mut schedule, mut rng) =
        (world_on(4), Schedule::new(), fastrand::Rng::with_seed(5));
    world.spawn_batch((0..400).map(|_| Cell(rng.u8(..4))));
    let mut snapshot = schedule.snapshot(&mut world).unwrap();
    for _ in 0..scaled(400, 20) {
        let (entity, cell) =
            (rng.choice(Vec::from_iter(world.entities())).unwrap(), Cell(rng.u8(..4)));
        match rng.u8(..10) {
            0 => _ = world.spawn(cell),
            1 => world.despawn(entity).unwrap(),
            2 => world.insert(entity, cell).unwrap(),
            3 => world.get_mut::<Cell>(entity).into_iter().for_each(|it| *it = cell),
            4 => world.query::<&mut Cell, ()>().par_for_each(|it| it.0 = (it.0 + 1) % 4),
            5 => world.remove::<Cell>(entity).unwrap(),
            6 => world.insert(entity, Mark).unwrap(),
            7 => world.set_active(entity, rng.bool()).unwrap(),
            8 => snapshot = schedule.snapshot(&mut world).unwrap(),
            _ => schedule.restore(&mut world, &snapshot).unwrap(),
        }
        assert_is_a_scan(&mut world);
    }
}

#[test]
fn a_parallel_job_finds_what_an_earlier_one_wrote() {
    #[system(parallel)]
    fn wander(cell: &mut Cell) {
        cell.0 /= 2;
    }
    #[system(parallel, after = WanderSystem)]
    fn sense(cell: &Cell, crowd: &mut Number, cells: Index<Cell>) {
        crowd.0 = cells.count(&cell.0) as u32;
    }
    for threads in [1, 8] {
        let (mut world, mut schedule) =
            (world_on(threads), schedule_of((WanderSystem, SenseSystem)));
        world.spawn_batch((0..1024).map(|it| (Cell(it as u8), Number(0))));
        for crowd in [8, 16, 32] {
            frame(&mut schedule, &mut world);
            assert!(world.query::<&Number, ()>().iter().all(|it| it.0 == crowd));
        }
    }
}

#[test]
fn a_unique_key_that_is_taken_is_refused_on_every_path() {
    let mut world = world();
    let (gate, other) = (world.spawn((name("gate"), Disabled)), world.spawn((name("well"), Mark)));
    let prefab = world.spawn((name("gate"), Prefab));
    world.spawn(Mark);
    let save = world.save_entities(&[other]).unwrap();
    let (kind, parts) = (ErrorKind::DuplicateKey, ["Name", &gate.to_string()]);
    assert_refused(&mut world, |it| it.insert(other, (Number(1), name("gate"))), kind, &parts);
    assert_refused(&mut world, |it| it.set(other, name("gate")), kind, &parts);
    assert_refused(
        &mut world,
        |it| play(it, |commands| commands.insert(other, name("gate"))),
        kind,
        &parts,
    );
    assert_refused(&mut world, |it| it.remove::<Prefab>(prefab), kind, &parts);
    assert_refused(&mut world, |it| it.instantiate(prefab), kind, &parts);
    assert_refused(&mut world, |it| it.select::<With<Mark>>().insert(name("new")), kind, &["Name"]);
    assert_refused(&mut world, |it| it.load(save.as_bytes()), kind, &["Name"]);
    let before = world.len();
    assert_panics(|| world.spawn(name("gate")), &parts);
    assert_panics(|| world.spawn_batch(["a", "b", "a"].map(name)), &["Name"]);
    assert_eq!(world.len(), before);
}

#[test]
fn a_unique_key_is_free_again_when_its_holder_lets_go() {
    let mut world = world();
    let [first, second, third] = numbered(&mut world);
    world.spawn((name("gate"), Prefab));
    world.insert(first, name("gate")).unwrap();
    world.set(first, name("gate")).unwrap();
    world.set(first, name("old gate")).unwrap();
    world.insert(second, name("gate")).unwrap();
    world.despawn(second).unwrap();
    assert_eq!(world.index::<Name, IncludePrefabs>().get("gate"), None);
    world.insert(third, name("gate")).unwrap();
    for mut name in &mut world.query::<Edit<Name>, ()>() {
        *name.uses += name.text.len() as u32;
    }
    let found = world.index::<Name, ()>().get("gate");
    assert_eq!((found, world.get::<Name>(third).unwrap().uses), (Some(third), 4));
}

#[test]
fn a_unique_target_makes_a_link_one_to_one_and_is_remapped_in_a_load() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(link, save = "rides")]
    struct Rides(#[index(unique)] Entity);

    let mut world = world();
    let [horse, ann, bob] = numbered(&mut world);
    world.link(ann, Rides(horse)).unwrap();
    assert_refused(
        &mut world,
        |it| it.link(bob, Rides(horse)),
        ErrorKind::DuplicateKey,
        &["Rides"],
    );
    let loaded = world.load(world.save_entities(&[horse, ann]).unwrap().as_bytes()).unwrap();
    assert_eq!(world.index::<Rides, ()>().get(&loaded.entities()[0]), Some(loaded.entities()[1]));
}

#[test]
fn a_whole_type_can_be_the_key() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[index]
    enum Team {
        Red,
        Blue,
    }
    let mut world = world();
    let all = world.spawn_batch([Team::Red, Team::Blue, Team::Red]);
    assert!(world.index::<Team, ()>().get(&Team::Red).eq([all[0], all[2]]));
}
