//! Which entities and types go into a save.

use crate::saves::common::*;

#[derive(Component)]
#[component(no_save)]
struct Cache;

#[derive(Component)]
#[component(managed)]
struct Window(std::rc::Rc<()>);

#[derive(Component)]
#[component(cleanup)]
struct Handle;

#[test]
fn an_empty_world_saves_and_loads() {
    let mut target = busy_world();
    assert_eq!(target.load(world().save().unwrap().as_bytes()).unwrap().entities(), []);
    assert_same(target, busy_world());
}

#[test]
fn a_selection_saves_what_a_query_would_match() {
    let mut source = world();
    let [red, blue, off] =
        ["red", "blue", "red"].map(|name| source.spawn((Shield { strength: 1.0 }, team(name))));
    source.set_enabled::<Shield>(off, false).unwrap();
    source.spawn(Tag);
    let hidden = source.spawn((Shield { strength: 1.0 }, Disabled));

    assert_eq!(source.select::<With<Shield>>().save().unwrap().entities(), [red, blue]);
    let reds = source.select::<With<Team>>().with_shared(team("red")).save().unwrap();
    assert_eq!(reds.entities(), [red, off]);
    let all = source.select::<(With<Shield>, IncludeDisabled)>().save().unwrap();
    assert_eq!(all.entities(), [red, blue, hidden]);
}

#[test]
fn a_group_is_saved_whole_so_its_prefab_still_works() {
    let mut source = world();
    let [barrel, turret, tank] = [1, 2, 3].map(|health| source.spawn((Prefab, Health(health))));
    source.insert(turret, Buffer::from([turret, barrel].map(LinkedEntityGroup))).unwrap();
    source.insert(tank, (Tag, Buffer::from([tank, turret].map(LinkedEntityGroup)))).unwrap();
    source.spawn(Health(4));
    let save = source.select::<(With<Tag>, IncludePrefabs)>().save().unwrap();
    assert_eq!(save.entities(), [barrel, turret, tank]);

    let mut world = world();
    let new = load(&mut world, &save);
    world.instantiate(new(tank)).unwrap();
    let mut visible: Vec<_> = world.query::<&Health, ()>().iter().map(|health| health.0).collect();
    visible.sort_unstable();
    assert_eq!(visible, [1, 2, 3]);
}

#[test]
fn every_way_to_save_refuses_a_component_without_a_mark() {
    let mut source = world();
    let [root, member, plain] = [1, 2, 3].map(|health| source.spawn(Health(health)));
    source.insert(root, (Tag, Buffer::from([root, member].map(LinkedEntityGroup)))).unwrap();
    source.insert(member, (Unsaved, Disabled)).unwrap();
    let saves = [source.save(), source.save_entities(&[root]), source.select::<With<Tag>>().save()];
    for save in saves {
        assert_error(&save.unwrap_err(), ErrorKind::NotSaveable, &["`Unsaved`", "no_save"]);
    }
    assert_eq!(source.save_entities(&[plain]).unwrap().entities(), [plain]);
}

#[test]
fn one_refusal_names_the_unmarked_components_of_all_kinds() {
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Layer;
    #[derive(Component, Default)]
    #[component(chunk)]
    struct Extent(u8);
    #[derive(Component)]
    #[component(buffer = 1)]
    struct Stop;
    #[derive(Component)]
    struct Stat<T>(T);

    let mut source = world();
    source.spawn((Layer, Extent(1), Buffer::<Stop>::new(), Stat(1_u8)));
    source.spawn((Window(Default::default()), Handle, Cache));
    let error = source.save().unwrap_err();
    let names = ["`Layer`", "`Extent`", "`Buffer<Stop>`", "`Stat<u8>`", "`Window`", "`Handle`"];
    assert_error(&error, ErrorKind::NotSaveable, &names);
    assert_error(&error, ErrorKind::NotSaveable, &["a generic component", "a managed value"]);
    assert!(!error.to_string().contains("Cache"), "{error}");
}

#[test]
fn a_type_that_has_a_name_can_be_left_out_too() {
    let mut source = world();
    let orc = source.spawn((Health(1), Tag));
    let save = source.leave_out_of_saves::<Health>().save().unwrap();
    let mut world = world();
    let orc = load(&mut world, &save)(orc);
    assert!(world.has::<Tag>(orc) && !world.has::<Health>(orc));
    assert_eq!(format!("{:?}", save.left_out()), "[Health]");
}

#[test]
fn saving_lists_the_types_that_it_was_asked_to_leave_out() {
    let mut source = world();
    let plain = source.spawn((Health(1), Cache));
    source.spawn((Window(Default::default()), Unsaved));
    source.spawn((Health(2), Unsaved));
    source.leave_out_of_saves::<Window>().leave_out_of_saves::<Unsaved>();
    let save = source.save().unwrap();
    assert_eq!(format!("{:?}", save.left_out()), "[Unsaved, Window]");
    assert!(source.save_entities(&[plain]).unwrap().left_out().is_empty());

    let mut world = world();
    let loaded = world.load(save.as_bytes()).unwrap();
    let counts = loaded.entities().iter().map(|&entity| world.components_of(entity).count());
    assert_eq!(counts.collect::<Vec<_>>(), [1, 0, 1]);
}

#[test]
fn a_despawned_entity_is_saved_only_for_a_saved_cleanup_component() {
    let mut source = world();
    let (waiting, other) = (source.spawn((Socket(1), Health(1))), source.spawn(Handle));
    [waiting, other].into_iter().for_each(|entity| source.despawn(entity).unwrap());
    source.leave_out_of_saves::<Handle>();
    let save = source.save().unwrap();
    assert_eq!(save.entities(), [waiting]);
    assert_eq!(format!("{:?}", save.left_out()), "[Handle]");

    let mut world = world();
    let waiting = load(&mut world, &save)(waiting);
    assert_eq!(world.query::<&Socket, ecs_core::Despawned>().count(), 1);
    world.remove::<Socket>(waiting).unwrap();
    assert!(world.is_empty());
}

#[test]
fn an_entity_that_is_dead_or_listed_twice_is_refused() {
    let mut world = world();
    let (alive, dead) = (world.spawn(Tag), world.spawn(Tag));
    world.despawn(dead).unwrap();
    let error = world.save_entities(&[alive, dead]).unwrap_err();
    assert_error(&error, ErrorKind::NoSuchEntity, &[&dead.to_string()]);
    let error = world.save_entities(&[alive, alive]).unwrap_err();
    assert_error(&error, ErrorKind::DuplicateEntity, &[&alive.to_string(), "twice"]);
}

struct Heal;

#[job]
impl Heal {
    fn execute(&self, health: &mut Health) {
        health.0 += 1;
    }
}

#[test]
fn saving_waits_for_jobs() {
    let mut source = World::with_threads(3);
    source.spawn_batch((0..5000).map(|_| Health(0)));
    source.jobs().parallel(Heal);
    let mut world = world();
    world.load(source.save().unwrap().as_bytes()).unwrap();
    assert_eq!(world.query::<&Health, ()>().iter().map(|health| health.0).sum::<u32>(), 5000);
}
