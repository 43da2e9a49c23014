//! Playback gathers its moves and shares them out. It must do what the world's own methods do, one by one.

use std::collections::BTreeMap;
use std::sync::Arc;

use ecs_core::__private::check_invariants;
use ecs_core::prelude::*;
use ecs_tests::{assert_panics, scaled};
use fastrand::Rng;

/// Tells entities apart across worlds, whose ids differ.
#[derive(Component, Clone, Copy)]
#[component(cleanup)]
struct Name(u32);

#[derive(Component, Clone, Copy)]
struct Number(u32);

#[derive(Component, Clone, Copy, Debug)]
#[component(enableable, track_rows)]
struct Switch([u8; 3]);

#[derive(Component, Clone, Debug)]
struct Owned(u32, Arc<()>);

#[derive(Component, Clone, Copy, Debug)]
struct Large([u32; 40]);

#[derive(Component, Clone, Copy, Debug)]
#[component(lanes)]
struct Tiled([u32; 5]);

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(shared)]
struct Team(u32);

#[derive(Component, Clone, Copy, Debug)]
struct Tag;

/// Makes one change, either at once or by command.
macro_rules! change {
    ($target:expr, $entity:expr, $kind:expr, $value:expr, $token:expr) => {
        match $kind {
            0 | 1 => _ = $target.insert($entity, Switch([$value as u8; 3])),
            2 | 3 => _ = $target.insert($entity, Owned($value, Arc::clone($token))),
            4 => _ = $target.insert($entity, (Large([$value; 40]), Tiled([$value; 5]))),
            5 => _ = $target.insert($entity, (Tag, Owned($value, Arc::clone($token)))),
            6 => _ = $target.remove::<Switch>($entity),
            7 => _ = $target.remove::<(Owned, Tag)>($entity),
            8 => _ = $target.remove::<(Large, Team)>($entity),
            9 => _ = $target.despawn($entity),
            10 => _ = $target.remove::<Name>($entity),
            11 => _ = $target.set_enabled::<Switch>($entity, $value % 2 == 0),
            12 => _ = $target.set($entity, Tiled([$value; 5])),
            _ => _ = $target.insert($entity, Team($value % 3)),
        }
    };
}

struct Side {
    world: World,
    /// Each `Owned` holds a clone.
    token: Arc<()>,
    /// By number.
    ids: Vec<Entity>,
}

impl Side {
    /// With no `commands` it changes the world at once. With `rivalry` an entity may be changed again later.
    fn play(
        &mut self,
        mut commands: Option<CommandBuffer>,
        count: usize,
        rivalry: bool,
        mut rng: Rng,
    ) {
        let Self { world, token, ids } = self;
        let mut targets = Vec::from_iter(0..ids.len());
        rng.shuffle(&mut targets);
        for _ in 0..count {
            let (number, is_named) = (ids.len() as u32, rng.bool());
            let target = if rivalry { rng.choice(&targets).copied() } else { targets.pop() };
            let entity = match (target.filter(|_| rng.u8(..4) > 0), &mut commands) {
                (Some(target), _) => ids[target],
                (None, Some(commands)) if is_named => {
                    *ids.push_mut(commands.spawn((Number(number), Name(number))))
                }
                (None, Some(commands)) => *ids.push_mut(commands.spawn(Number(number))),
                (None, None) if is_named => {
                    *ids.push_mut(world.spawn((Number(number), Name(number))))
                }
                (None, None) => *ids.push_mut(world.spawn(Number(number))),
            };
            // Without rivalry, nothing comes that would end the plan.
            let kinds = match rivalry {
                true => Vec::from_iter((0..rng.usize(..4)).map(|_| rng.u8(..14))),
                false if entity.is_placeholder() || ids.len() > number as usize => vec![0, 4],
                false => vec![rng.u8(..11)],
            };
            for (kind, value) in kinds.into_iter().map(|kind| (kind, rng.u32(..))) {
                match &mut commands {
                    Some(commands) => change!(commands, entity, kind, value, token),
                    None => change!(world, entity, kind, value, token),
                }
            }
        }
        if let Some(mut commands) = commands {
            // Some commands name what is not there, as some of the direct calls do.
            _ = commands.playback(world);
            ids.iter_mut().for_each(|id| *id = commands.resolve(*id).unwrap());
        }
        check_invariants(world);
    }

    fn state(&self) -> (BTreeMap<usize, String>, usize) {
        let describe = |&id| {
            let (number, name) = (
                self.world.get::<Number>(id).map(|it| it.0),
                self.world.get::<Name>(id).map(|it| it.0),
            );
            format!("{number:?} {name:?} {:?}", Vec::from_iter(self.world.components_of(id)))
        };
        let existing = self.ids.iter().enumerate().filter(|(_, id)| self.world.contains(**id));
        (
            existing.map(|(number, id)| (number, describe(id))).collect(),
            Arc::strong_count(&self.token),
        )
    }
}

fn compare(seed: u64, rounds: &[(usize, bool)]) {
    let side = |threads| Side {
        world: World::with_threads(threads),
        token: Arc::new(()),
        ids: Vec::new(),
    };
    let (mut direct, mut one, mut many, mut rng) =
        (side(1), side(1), side(4), Rng::with_seed(seed));
    for &(count, rivalry) in rounds {
        let rng = rng.fork();
        direct.play(None, count, rivalry, rng.clone());
        one.play(Some(CommandBuffer::new()), count, rivalry, rng.clone());
        many.play(Some(CommandBuffer::new()), count, rivalry, rng);
        assert!(one.state() == direct.state(), "seed {seed}");
        assert!(many.state() == direct.state(), "seed {seed}");
        let [one, many] = [&mut one, &mut many].map(|side| {
            let ids = Vec::from_iter(side.world.query::<Entity, ()>());
            Vec::from_iter(ids.into_iter().map(|id| (id, side.world.change_version::<Switch>(id))))
        });
        assert!(one == many, "seed {seed}");
    }
}

#[test]
fn any_mix_of_commands_does_what_the_calls_do() {
    (0..scaled(150, 6)).for_each(|seed| compare(seed, &[(30, true); 5]));
}

#[test]
fn a_plan_that_is_shared_out_gives_the_same_ids_and_order() {
    let count = scaled(6000, 3500);
    compare(0, &[(count, false), (200, true), (count, false)]);
}

#[test]
fn a_spawn_with_its_inserts_passes_through_no_other_table() {
    let (mut world, mut commands) = (World::with_threads(1), CommandBuffer::new());
    let resident = world.spawn(Number(0));
    let before = world.checkpoint();
    let new = commands.spawn(Number(1));
    commands.insert(new, Tag);
    commands.insert(new, Large([2; 40]));
    commands.playback(&mut world).unwrap();

    assert_eq!(world.components_of(commands.resolve(new).unwrap()).count(), 3);
    assert!(world.order_version(resident).unwrap() <= before);
}

#[test]
fn a_moved_row_keeps_its_version_and_what_it_gains_is_new() {
    let (mut world, mut commands) = (World::with_threads(1), CommandBuffer::new());
    let ids = world.spawn_batch((0..300).map(Number));
    let before = world.checkpoint();
    world.get_mut::<Number>(ids[299]).unwrap().0 = 0;
    commands.insert(ids[0], Tag);
    commands.playback(&mut world).unwrap();

    let is_new = |id| world.change_version::<Number>(id).unwrap() > before;
    assert_eq!([ids[0], ids[299], ids[130]].map(is_new), [false, true, false]);
    assert!(world.change_version::<Tag>(ids[0]).unwrap() > before);
}

#[test]
fn the_commands_before_one_that_panics_are_played() {
    #[derive(Component)]
    struct Trap;

    impl MapEntities for Trap {
        fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {
            panic!("trapped");
        }
    }

    let (mut world, mut commands, token) =
        (World::with_threads(1), CommandBuffer::new(), Arc::new(()));
    let ids = world.spawn_batch((0..3).map(Number));
    commands.despawn(ids[0]);
    let new = commands.spawn(Owned(1, Arc::clone(&token)));
    commands.insert(new, Tag);
    commands.insert(ids[1], Trap);
    commands.insert(ids[2], Owned(2, Arc::clone(&token)));
    assert_panics(|| commands.playback(&mut world), &["trapped"]);

    check_invariants(&world);
    assert!(!world.contains(ids[0]) && !world.has::<Owned>(ids[2]));
    assert_eq!(world.query::<&Owned, With<Tag>>().count(), 1);
    assert_eq!(Arc::strong_count(&token), 2);
}

#[test]
fn what_plays_in_a_clear_gives_the_same_ids_and_order_on_any_threads() {
    #[system(parallel, filter = Despawned, no_bootstrap)]
    fn release(entity: Entity, name: &Name, mut commands: Commands<BeginSimulation>) {
        if !name.0.is_multiple_of(3) {
            commands.remove::<Name>(entity);
        }
    }

    #[system(parallel, no_bootstrap)]
    fn breed(number: &Number, mut commands: Commands<BeginSimulation>) {
        commands.spawn((Tag, Name(number.0)));
    }

    let run = |threads| {
        let mut world = World::with_threads(threads);
        let named = world.spawn_batch((0..5000).map(Name));
        world.despawn_batch(&named);
        world.spawn_batch((0..5000).map(Number));
        let mut schedule = Schedule::new();
        schedule.add(ReleaseSystem).add(BreedSystem);
        schedule.update(&mut world, 0.1).unwrap();
        world.clear();
        check_invariants(&world);
        let left = world.query::<(Entity, &Name), Despawned>();
        let left = Vec::from_iter(left.into_iter().map(|(id, name)| (id, name.0)));
        (left, Vec::from_iter((0..9000).map(|_| world.spawn(Tag))))
    };
    let alone = run(1);
    assert_eq!(alone.0.len(), 1667 + 5000);
    assert!([2, 4].map(run).iter().all(|shared| *shared == alone));
}

#[test]
fn a_placeholder_of_another_buffer_changes_no_id() {
    let run = || {
        let (mut world, mut commands) = (World::with_threads(1), CommandBuffer::new());
        let ids = world.spawn_batch((0..2).map(Number));
        commands.despawn(ids[0]);
        commands.set(CommandBuffer::new().spawn(Tag), Number(1));
        commands.despawn(ids[1]);
        commands.playback(&mut world).unwrap_err();
        [world.spawn(Tag), world.spawn(Tag)]
    };
    // Each buffer's placeholders have another number, and some of those look like a slot.
    let first = run();
    assert!((0..1024).all(|_| run() == first));
}
