//! Required components, and sets whose members exclude each other.

use std::cell::Cell;

use crate::common::*;

#[component_set]
struct Stance;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(exclusive = Stance, save = "idle")]
struct Idle;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(exclusive = Stance, save = "walking")]
struct Walking(u8);

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(requires(Idle, Number = Number(100)), save = "unit")]
struct Unit;

#[derive(Component, Clone, Default)]
#[component(requires(Unit, Mark))]
struct Knight;

#[derive(Component, Clone)]
#[component(requires(Unit, Number = Number(500)))]
struct Boss;

#[test]
fn requirements_are_added_in_turn_on_every_path() {
    let mut world = world();
    let mut all = vec![world.spawn(Knight)];
    all.extend(world.spawn_batch([Knight, Knight]));
    let bare = [(); 3].map(|()| world.spawn(()));
    world.insert(bare[0], Knight).unwrap();
    play(&mut world, |commands| {
        commands.insert(bare[1], Knight);
        commands.spawn(Knight);
    })
    .unwrap();
    world.select::<Without<Knight>>().insert(Knight).unwrap();
    let whole = world.query::<&Number, (With<Unit>, With<Idle>, With<Mark>)>();
    assert!(whole.iter().eq(&[Number(100); 7]));
    assert_eq!(
        world.archetypes().filter(|it| it.types().len() > 1).count(),
        1,
        "one move takes them all"
    );
}

#[test]
fn a_value_is_made_for_each_entity_that_needs_one_and_requirements_may_form_a_cycle() {
    thread_local!(static MADE: Cell<u32> = const { Cell::new(0) });
    #[derive(Component, Clone, Default)]
    #[component(requires(Egg, Number = Number(MADE.replace(MADE.get() + 1))))]
    struct Hen;
    #[derive(Component, Clone, Default)]
    #[component(requires(Hen))]
    struct Egg;

    let mut world = world();
    let mut all = world.spawn_batch([Egg, Egg]);
    all.extend([world.spawn((Hen, Number(9))), world.spawn(Hen)]);
    assert!(all.iter().map(|&it| number(&world, it)).eq([0, 1, 9, 2]));
    assert!(all.iter().all(|&it| world.has::<Hen>(it) && world.has::<Egg>(it)));
}

#[test]
fn an_own_value_wins_and_then_the_nearest_requirement_and_then_the_first() {
    let mut world = world();
    let old = world.spawn(Number(1));
    world.insert(old, Boss).unwrap();
    let all = [
        old,
        world.spawn((Boss, Number(2))),
        world.spawn((Knight, Boss)),
        world.spawn((Unit, Boss)),
        world.spawn((Boss, Unit)),
    ];
    assert_eq!(all.map(|it| number(&world, it)), [1, 2, 500, 100, 500]);
}

#[test]
fn a_required_component_goes_only_with_or_after_its_requirer() {
    let mut world = world();
    world.spawn(Number(0));
    let [first, second] = [(); 2].map(|()| world.spawn(Unit));
    let (kind, parts) = (ErrorKind::RequiredComponent, ["`Unit`", "`Number`"]);
    assert_refused(&mut world, |it| it.remove::<Number>(first), kind, &parts);
    assert_refused(&mut world, |it| it.select::<()>().remove::<Number>(), kind, &parts);
    assert_refused(
        &mut world,
        |it| play(it, |commands| commands.remove::<Number>(first)),
        kind,
        &parts,
    );
    assert_refused(&mut world, |it| it.remove::<Idle>(first), kind, &["Stance"]);
    world.remove::<(Number, Unit)>(first).unwrap();
    world.remove::<Unit>(second).unwrap();
    assert!(world.has::<Idle>(first) && world.has::<Number>(second));
}

#[test]
fn a_load_adds_what_is_missing() {
    let (mut source, mut world) = (world(), world());
    source.leave_out_of_saves::<Number>().spawn((Unit, Number(3), Walking(1)));
    let unit = world.load(source.save().unwrap().as_bytes()).unwrap().entities()[0];
    assert_eq!((number(&world, unit), world.has::<Idle>(unit)), (100, false));
}

#[test]
fn a_member_of_a_set_replaces_the_other_and_meets_its_requirement() {
    let mut world = world();
    let [unit, walker] = [world.spawn(Unit), world.spawn((Unit, Walking(1)))];
    let stances = |world: &World| {
        [unit, walker].map(|it| (world.has::<Idle>(it), world.get::<Walking>(it).map(|it| it.0)))
    };
    assert_eq!(stances(&world), [(true, None), (false, Some(1))]);
    world.insert(unit, Walking(2)).unwrap();
    play(&mut world, |commands| commands.insert(walker, Idle)).unwrap();
    assert_eq!(stances(&world), [(false, Some(2)), (true, None)]);
    world.select::<()>().insert(Walking(3)).unwrap();
    assert_eq!(stances(&world), [(false, Some(3)); 2]);
}

#[test]
fn two_members_of_a_set_in_one_bundle_are_refused() {
    let mut world = world();
    let unit = world.spawn(Unit);
    let parts = ["`Idle`", "`Walking`", "`Stance`"];
    assert_refused(
        &mut world,
        |it| it.insert(unit, (Idle, Walking(1))),
        ErrorKind::DuplicateComponent,
        &parts,
    );
    assert_panics(|| world.spawn((Idle, Walking(1))), &parts);
}

#[test]
fn parameters_for_different_members_are_apart() {
    #[system]
    fn swap(
        mut idle: Single<&mut Number, With<Idle>>,
        mut walking: Single<(&mut Number, &Walking)>,
    ) {
        std::mem::swap(&mut idle.0, &mut walking.0.0);
    }
    let mut world = world();
    let both = [world.spawn((Number(1), Idle)), world.spawn((Number(2), Walking(0)))];
    world.run_system(SwapSystem).unwrap();
    assert_eq!(both.map(|it| number(&world, it)), [2, 1]);
}
