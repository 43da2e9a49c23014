//! What is one player's own.

use crate::common::*;

#[derive(Resource, Debug, PartialEq)]
#[resource(local)]
struct Camera(u32);

#[derive(Event)]
#[event(local)]
struct Sound(u32);

#[derive(States, Clone, Debug, PartialEq)]
#[states(local)]
enum Menu {
    Open,
    Closed,
}

#[test]
fn local_changes_move_no_row_take_no_id_and_count_as_no_change() {
    #[system(group = FixedStep)]
    fn count_changes(
        changed: Query<(), Or<(Changed<Count>, OrderChanged)>>,
        mut sounds: Emit<Sound>,
    ) {
        sounds.send(Sound(changed.count() as u32));
    }
    #[system(group = Presentation)]
    fn listen(sounds: Events<Sound>, mut camera: ResMut<Camera>) {
        camera.0 = sounds.iter().fold(camera.0, |sum, sound| 10 * sum + sound.0);
    }
    let (mut world, mut schedule) = driven((CountChangesSystem, ListenSystem));
    let units = world.spawn_batch([1, 2, 3].map(Count));
    tick(&mut schedule, &mut world);
    let checksum = world.checksum();

    world.insert(units[0], Selected(1)).unwrap();
    world.insert(units[1], Selected(2)).unwrap();
    world.remove::<Selected>(units[0]).unwrap();
    let sparks = [8, 9].map(|it| world.spawn_local(Count(it)));
    world.despawn(sparks[0]).unwrap();
    world.set_state(Menu::Open).insert_resource(Camera(0));
    assert_eq!((world.checksum(), counts(&mut world)), (checksum, vec![1, 2, 3, 9]));

    tick(&mut schedule, &mut world);
    schedule.update(world.set_state(Menu::Closed), 0.01).unwrap();
    assert_eq!(world.resource::<Camera>().unwrap().0, 30, "it saw three changes, and then none");
    assert_eq!(world.spawn(()).index(), 3);
}

#[test]
fn queries_jobs_commands_and_reactions_work_on_local_things() {
    #[system(parallel, group = Presentation)]
    fn blink(count: &Count, selected: &mut Selected) {
        selected.0 += count.0;
    }
    #[system(parallel, group = Presentation, filter = Without<Selected>)]
    fn select(unit: Entity, count: &Count, mut commands: Commands) {
        if count.0 % 2 == 1 {
            commands.insert(unit, Selected(0));
        }
    }
    #[system(group = Presentation)]
    fn tally(new: Query<(), Added<Selected>>, gone: Removed<Selected>, mut camera: ResMut<Camera>) {
        camera.0 += new.count() as u32 + 10_000 * gone.len() as u32;
    }
    for threads in [1, 4] {
        let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
        schedule.add_all((BlinkSystem, SelectSystem, TallySystem));
        let units = world.spawn_batch((0..1000).map(Count));
        let sparks = Vec::from_iter((1000..1200).map(|it| world.spawn_local(Count(it))));
        world.insert_resource(Camera(0));
        (0..3).for_each(|_| schedule.update(&mut world, 0.01).unwrap());
        let selected = world.query::<(&Count, &Selected), ()>();
        assert_eq!(
            selected.iter().filter(|(count, selected)| selected.0 == 2 * count.0).count(),
            600
        );

        world.despawn_batch(&[units[1], sparks[1]]);
        schedule.update(&mut world, 0.01).unwrap();
        assert_eq!(world.resource::<Camera>().unwrap().0, 20_600);
    }
}

#[test]
fn local_children_are_no_sources_and_go_with_their_parent_but_not_with_its_copy_or_save() {
    let mut world = World::with_threads(1);
    let unit = world.spawn(Count(1));
    let [gun, ring] = [world.spawn(Parent(unit)), world.spawn_local(Parent(unit))];
    let glow = world.spawn_local(Parent(ring));
    assert_eq!(Vec::from_iter(world.descendants(unit)), [gun]);
    assert_eq!(Vec::from_iter(world.local_sources::<Parent>(unit)), [ring]);

    assert_eq!(world.save_entities(&[unit]).unwrap().entities(), [unit, gun]);
    assert_eq!(world.save().unwrap().entities(), [unit, gun]);
    world.instantiate(unit).unwrap();
    assert_eq!(world.len(), 6);
    world.despawn(unit).unwrap();
    assert_eq!([gun, ring, glow].map(|it| world.contains(it)), [false; 3]);
}

#[test]
fn the_simulation_cannot_link_to_a_local_entity() {
    let mut world = World::with_threads(1);
    let (unit, spark) = (world.spawn(()), world.spawn_local(()));
    assert_fails(world.insert(unit, Parent(spark)), ErrorKind::LocalState, &["Parent"]);
}

#[test]
fn local_state_survives_a_restore_except_on_entities_that_go() {
    let (mut world, mut schedule) = driven(());
    let old = world.spawn(Count(1));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    let new = world.spawn((Count(2), Selected(2)));
    world.insert(old, Selected(1)).unwrap();
    let [kept, lost] = [old, new].map(|parent| world.spawn_local((Count(9), Parent(parent))));
    world.set_state(Menu::Open).insert_resource(Camera(5));

    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(
        (world.contains(kept), world.contains(lost), world.get(old)),
        (true, false, Some(&Selected(1)))
    );
    assert_eq!((world.resource().ok(), world.state()), (Some(&Camera(5)), Some(&Menu::Open)));
    let again = world.spawn(Count(3));
    assert_eq!((again, world.has::<Selected>(again)), (new, false));
}

#[test]
fn each_system_of_the_simulation_that_reads_what_is_local_is_refused_by_name() {
    #[system(single, group = FixedStep)]
    fn by_component(_: &Selected) {}
    #[system(single, group = FixedStep, filter = Without<Selected>)]
    fn by_filter(_: &Count) {}
    #[system(group = FixedStep)]
    fn by_resource(_: Res<Camera>) {}
    #[system(group = FixedStep)]
    fn by_event(_: Events<Sound>) {}
    #[system(group = FixedStep, in_state = Menu::Closed)]
    fn by_state() {}
    #[system(group = FixedStep)]
    fn by_clock(_: Overstep<FixedStep>) {}
    let (mut world, mut schedule) = driven((
        ByComponentSystem,
        ByFilterSystem,
        ByResourceSystem,
        ByEventSystem,
        ByStateSystem,
        ByClockSystem,
    ));
    let error = schedule.tick::<FixedStep>(&mut world).unwrap_err();
    let names = [
        "`by_component`",
        "`by_filter`",
        "`Selected`",
        "`by_resource`",
        "`Camera`",
        "`by_event`",
        "`Sound`",
        "`by_state`",
        "`by_clock`",
    ];
    assert_eq!(error.iter().count(), 6);
    assert_error(&error, ErrorKind::LocalState, &names);
}

#[test]
fn a_system_that_takes_the_world_sees_nothing_local_either() {
    #[system(group = FixedStep)]
    fn peek(world: &mut World) -> Result<(), Error> {
        assert_eq!((counts(world), world.len()), (vec![1], 1));
        world.resource::<Camera>().map(drop)
    }
    let (mut world, mut schedule) = driven((PeekSystem,));
    world.spawn_local(Count(2));
    world.spawn(Count(1));
    world.insert_resource(Camera(0));
    assert_fails(
        schedule.tick::<FixedStep>(&mut world),
        ErrorKind::Failed,
        &["`peek`", "`Camera`"],
    );
    assert_eq!(world.len(), 2);
}
