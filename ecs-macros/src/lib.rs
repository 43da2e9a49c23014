//! The macros of `ecs-core`, which re-exports them.
//!
//! Each one parses, checks and expands. A mistake is reported on its token and then left out of the
//! expansion, so that it gives one error. The output is glue: the logic lives in `ecs-core`.
//!
//! Every macro takes `crate = path` for when `ecs-core` goes by another name. One
//! `extern crate other_name as ecs_core;` in the crate root does the same for all.

#![forbid(unsafe_code)]

mod anchor;
mod args;
mod aspect;
mod bundle;
mod component;
mod conditional;
mod conditions;
mod entity_fields;
mod event;
mod function;
mod gate;
mod group;
mod id_search;
mod job;
mod job_loop;
mod kept_ids;
mod link;
mod maths;
mod mistakes;
mod param;
mod parts;
mod placement;
mod relations;
mod save;
mod state_hash;
mod states;
mod system;
mod tokens;
mod world_state;
mod zeros;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;

use args::Errors;

/// Runs an expansion, and puts the errors that it gathered in front of its output.
fn expand(
    expansion: impl FnOnce(&mut Errors) -> syn::Result<Tokens>,
    fallback: TokenStream,
) -> TokenStream {
    let mut errors = Errors::default();
    let output = expansion(&mut errors).unwrap_or_else(|error| {
        errors.push(error);
        fallback.into()
    });
    errors.into_tokens().chain(output).collect::<Tokens>().into()
}

/// Expands the attribute macro `name`, once no part of the item has a `#[cfg]` left.
fn expand_configured(
    name: &str,
    expansion: fn(Tokens, syn::Item, &mut Errors) -> syn::Result<Tokens>,
    args: TokenStream,
    item: TokenStream,
) -> TokenStream {
    let configured = |errors: &mut Errors| {
        let (args, mut item) = (args.into(), syn::parse(item.clone())?);
        conditional::split(name, &args, &mut item).map_or_else(|| expansion(args, item, errors), Ok)
    };
    expand(configured, item.clone())
}

/// Makes a struct or enum a component. A zero-sized one is a tag.
///
/// | `#[component(..)]` | meaning |
/// | --- | --- |
/// | `enableable` | has an enabled bit, which can be flipped without a structural change |
/// | `shared` | `Eq + Hash`; stored once, and entities are grouped in chunks by value |
/// | `buffer`, `buffer = N` | the element of a `Buffer<T>`, with `N` inline, or 128 bytes' worth |
/// | `chunk` | `Default`; one value per chunk |
/// | `cleanup` | outlives `despawn` until it is removed |
/// | `derived` | with `cleanup`: it only keeps track of other entities, so `World::clear` drops it at once |
/// | `managed` | need not be `Send` or `Sync`; only for the thread that made the value |
/// | `lanes` | `Copy`; stored word by word, so that jobs vectorise across entities. Elsewhere it is lent as a copy |
/// | `track_rows` | `Chunk::touched` tells single rows apart |
/// | `clone` | for a generic type: it is `Clone` |
/// | `no_snapshot` | `Default`; its values are left out of snapshots and checksums |
/// | `local` | one player's own: adding it moves no row, and it is in no snapshot, checksum or save |
/// | `requires(A, B = B(1))` | adding it adds those that the entity lacks, as their default or with this value |
/// | `exclusive = Set` | adding it removes any other member of that [set](macro@component_set) |
/// | `on_insert = f`, `on_discard = f` | `fn(&mut Self, Entity, Hook)` runs for each value that enters or leaves the world. It may return a `Result` |
/// | `link` | its `Entity` is a target, which lists this entity in its `Sources`. With `buffer`, an entity has many |
/// | `owned` | with `link`: the entity is despawned, copied, deactivated and saved with its target |
/// | `acyclic` | with `link`: an edge that would close a cycle is refused |
/// | `sources = Name` | with `link`: declares `struct Name(pub Entity)` as the element of its `Sources` |
/// | `save_sources = "name"` | with `link` and `save`: the name of its `Sources` in saves, if that is not `"stable.name.sources"` |
/// | `save = "stable.name"` | `Serialize + Deserialize`; goes into saves under this name. Needs the feature `serde` |
/// | `version = N` | with `save`: raise it from 1 when old values no longer fit the type |
/// | `migrate = f` | with `version`: `fn(OldValue) -> Result<Self, E>` converts a value of an older version |
/// | `after_load = f` | with `save`: `fn(&mut World, &[Entity])` gets all new entities of a load that has this type |
/// | `lossy` | with `save`: a value may load as another, as when `Deserialize` clamps it |
/// | `no_save` | left out of saves on purpose; a save refuses a component that has neither this nor `save` |
///
/// The derive finds `Clone`, `Debug` and the fields that hold entities by itself. A field that may
/// hold an id out of its reach is an error. Checksums read the fields as `#[derive(StateHash)]` does,
/// and take the same marks; a field that they cannot read is an error only of the checksum.
///
/// | on a field | meaning |
/// | --- | --- |
/// | `#[entities]` | it holds ids; a generic type must then be `MapEntities` |
/// | `#[entities(skip)]` | copies and playback leave it as it is |
/// | `#[target]` | the target of a link that has several ids |
/// | `#[index]` | the key of an `Index`: `Eq + Hash + Clone`, `f32` or `f64`. On the type, the whole value is the key |
/// | `#[index(ordered)]` | a key that is `Ord + Clone`, `f32` or `f64`, for `range` and `SortedBy` |
/// | `#[index(unique)]` | a key that no two entities have. It can be `ordered` too |
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Stunned;
///
/// let mut world = World::new();
/// let orc = world.spawn((Health(10), Stunned));
/// world.set_enabled::<Stunned>(orc, false)?;
/// assert_eq!(world.query::<&Health, Without<Stunned>>().count(), 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_derive(Component, attributes(component, entities, state_hash, target, index))]
pub fn derive_component(item: TokenStream) -> TokenStream {
    expand(|errors| component::expand(&syn::parse(item)?, errors), TokenStream::new())
}

/// Declares a set of components, of which an entity has at most one. Any crate can add a member, with
/// `#[component(exclusive = Set)]`.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[component_set]
/// struct Stance;
///
/// #[derive(Component)]
/// #[component(exclusive = Stance)]
/// struct Idle;
///
/// #[derive(Component)]
/// #[component(exclusive = Stance)]
/// struct Walking { speed: f32 }
///
/// let mut world = World::new();
/// let guard = world.spawn(Idle);
/// world.insert(guard, Walking { speed: 1.5 })?;
/// assert!(!world.has::<Idle>(guard));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_attribute]
pub fn component_set(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(
        |errors| relations::component_set(args.into(), syn::parse(item.clone())?, errors),
        item.clone(),
    )
}

/// Makes a struct whose fields are components or bundles a bundle.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Armour(u32);
/// #[derive(Bundle)]
/// struct Soldier {
///     health: Health,
///     armour: Armour,
/// }
///
/// let mut world = World::new();
/// let guard = world.spawn(Soldier { health: Health(10), armour: Armour(3) });
/// assert!(world.has::<Armour>(guard));
/// ```
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(item: TokenStream) -> TokenStream {
    expand(|errors| bundle::expand(&syn::parse(item)?, errors), TokenStream::new())
}

/// Lets the entities in a struct or enum be remapped when it is a field of a component.
///
/// Its fields are found, and can be marked, as for `#[derive(Component)]`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// #[derive(MapEntities, Clone)]
/// enum Order { Wait, Guard(Entity) }
///
/// #[derive(Component, Clone)]
/// struct Orders(Vec<Order>);
///
/// let tower = world.spawn(Prefab);
/// world.insert(tower, Orders(vec![Order::Wait, Order::Guard(tower)]))?;
/// let copy = world.instantiate(tower)?;
/// assert!(matches!(world.single::<Orders>()?.0[1], Order::Guard(it) if it == copy));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_derive(MapEntities, attributes(entities))]
pub fn derive_map_entities(item: TokenStream) -> TokenStream {
    expand(|errors| entity_fields::expand(&syn::parse(item)?, errors), TokenStream::new())
}

/// Lets checksums read a struct or enum when it is a field of a component.
///
/// | mark | meaning |
/// | --- | --- |
/// | `#[state_hash(skip)]` | leaves out the field, or on the type all of it |
/// | `#[state_hash(with = f)]` | reads the field with `fn f(&Field, &mut StateHasher)`, such as `Hash::hash` |
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(StateHash)]
/// struct Path {
///     stops: Vec<[f32; 2]>,
///     #[state_hash(skip)]
///     planned_at: std::time::Instant,
/// }
///
/// #[derive(Component)]
/// struct Walker(Path);
///
/// let [mut ours, mut theirs] = [World::new(), World::new()];
/// for peer in [&mut ours, &mut theirs] {
///     peer.spawn(Walker(Path { stops: vec![[1.0, 2.0]], planned_at: std::time::Instant::now() }));
/// }
/// assert_eq!(ours.checksum(), theirs.checksum());
/// ```
#[proc_macro_derive(StateHash, attributes(state_hash))]
pub fn derive_state_hash(item: TokenStream) -> TokenStream {
    expand(|errors| state_hash::expand(&syn::parse(item)?, errors), TokenStream::new())
}

/// Puts a component in the write groups of the listed types. It goes above or below the derive.
///
/// A query with the filter `WriteGroups` that writes one of those types skips the entities that
/// have this component, unless it names this component too.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[derive(Component)]
/// #[write_group(Health)]
/// struct Undead;
///
/// let mut world = World::new();
/// world.spawn(Health(10));
/// world.spawn((Health(10), Undead));
/// assert_eq!(world.query::<&mut Health, WriteGroups>().count(), 1);
/// ```
#[proc_macro_attribute]
pub fn write_group(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(
        |errors| component::write_group(args.into(), syn::parse(item.clone())?, errors),
        item.clone(),
    )
}

/// Makes a struct with one lifetime a view of an entity, for use as query data.
///
/// Each field is query data: `&'a T`, `&'a mut T`, `Option<_>`, `Entity`, `Has<T>`, `Enabled<T>`,
/// `EnabledMut<'a, T>` or another aspect. For an aspect `Mover` it also declares `MoverReadOnly`,
/// which `ReadOnly<Mover>` and a shared borrow of a query yield.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Armour(u32);
/// #[aspect]
/// struct Patient<'a> {
///     health: &'a mut Health,
///     armour: Option<&'a Armour>,
/// }
///
/// #[system(parallel)]
/// fn hail(patient: Patient) {
///     if patient.armour.is_none() {
///         patient.health.0 -= 1;
///     }
/// }
///
/// # let mut world = World::new();
/// let peasant = world.spawn(Health(10));
/// world.run_system(HailSystem)?;
/// assert_eq!(world.get::<Health>(peasant).unwrap().0, 9);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_attribute]
pub fn aspect(args: TokenStream, item: TokenStream) -> TokenStream {
    expand_configured("aspect", aspect::expand, args, item)
}

/// Makes a type a job. It goes on an `impl` block that has `fn execute(&self, ..)`.
///
/// | argument | meaning |
/// | --- | --- |
/// | none | `execute` is called for each matching entity |
/// | `chunk` | for each chunk, with columns as slices |
/// | `once` | once, with the parameters of a system |
/// | `filter = F` | narrows the entities or chunks |
/// | `isa = baseline`, `avx2` or `avx512` | the widest instruction set for the loop, in place of the one that suits the body; with debug assertions it is always `baseline` |
/// | `variant = rows` or `tiles` | whether an entity job takes its rows one by one or as transposed tiles, likewise |
/// | `split` | each entity is heavy work, so threads may share a chunk |
///
/// The query and the dependencies come from the parameters. `execute` may return a `Result`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// struct Heal(u32);
///
/// #[job]
/// impl Heal {
///     fn execute(&self, health: &mut Health) {
///         health.0 += self.0;
///     }
/// }
///
/// let mut world = World::new();
/// let orc = world.spawn(Health(10));
/// world.jobs().parallel(Heal(5));
/// assert_eq!(world.get::<Health>(orc).unwrap().0, 15);
/// ```
#[proc_macro_attribute]
pub fn job(args: TokenStream, item: TokenStream) -> TokenStream {
    expand_configured("job", job::expand, args, item)
}

/// Makes a function, or an `impl` block with `fn update(&mut self, ..)`, a system.
///
/// `fn turn_cubes` stays callable, and the unit struct `TurnCubesSystem` is its system. An `impl`
/// block may also have `on_create`, `on_start`, `on_stop` and `on_destroy`. Each function may
/// return a `Result`.
///
/// | argument | meaning |
/// | --- | --- |
/// | `parallel`, `single`, `once` | the function is a job, which the system schedules; `filter`, `isa`, `variant` and `split` are as for `#[job]` |
/// | `group = G` | its group; the default is `Simulation` |
/// | `before = S`, `after = S` | its order within the group |
/// | `first`, `last` | before or after all that do not say so |
/// | `create_before = S`, `create_after = S` | the order of `on_create`; the default is that of the updates |
/// | `require = R` | runs only while an entity has the component `R`, or matches the `Query` type `R` |
/// | `require_any = (R, ..)` | likewise, for at least one of several |
/// | `require_queries` | runs only while one of its own queries or jobs matches an entity |
/// | `in_state = States::Variant` | runs only while the state matches this pattern |
/// | `run_if = f` | runs only while `f`, a `fn(&World) -> bool`, returns true |
/// | `on_enter = States::Variant`, `on_exit = ..` | has no turn in the frame, and runs when such a state begins or ends |
/// | `world = K` | only `Schedule::bootstrap_for::<K>()` adds it |
/// | `derives = T` | it computes `T` from other state, so it also runs before each tick of a fixed step that uses `T`, and for entities that get `T` later in the frame |
/// | `no_bootstrap` | `Schedule::bootstrap` leaves it out |
///
/// An argument that names a type can be repeated, or given a tuple.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[system(parallel)]
/// fn decay(health: &mut Health) {
///     health.0 = health.0.saturating_sub(1);
/// }
///
/// #[system(after = DecaySystem)]
/// fn bury(patients: Query<(Entity, &Health)>, mut commands: Commands) {
///     for (entity, health) in &patients {
///         if health.0 == 0 {
///             commands.despawn(entity);
///         }
///     }
/// }
///
/// let mut world = World::new();
/// world.spawn(Health(1));
/// Schedule::new().add_all((BurySystem, DecaySystem)).update(&mut world, 0.1)?;
/// assert!(world.is_empty());
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_attribute]
pub fn system(args: TokenStream, item: TokenStream) -> TokenStream {
    expand_configured("system", system::expand, args, item)
}

/// Makes a unit struct a group of systems.
///
/// It is placed, and given requirements and conditions, with the arguments of `#[system]`. With
/// `fixed_step = seconds` it runs once per step, and with `variable_rate = seconds` at most once a
/// frame, when that time has gathered. Either gives it a clock of its own, and must be at least
/// 0.0001 seconds. With `local` it is no part of a simulation that it lies in.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[system_group(fixed_step = 0.5)]
/// struct TwiceASecond;
///
/// #[system(parallel, group = TwiceASecond)]
/// fn regenerate(health: &mut Health) {
///     health.0 += 1;
/// }
///
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// world.spawn(Health(0));
/// schedule.add(RegenerateSystem);
/// for _ in 0..4 {
///     schedule.update(&mut world, 0.25)?;
/// }
/// assert_eq!(world.single::<Health>()?.0, 2);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_attribute]
pub fn system_group(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(
        |errors| group::expand(group::Kind::Group, args.into(), &syn::parse(item.clone())?, errors),
        item.clone(),
    )
}

/// Makes a unit struct `P` a place where the commands of `Commands<P>` are played.
///
/// It is placed with the arguments of `#[system]`, and added to a schedule like a system.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[playback_point(before = Transform)]
/// struct BeforeTransforms;
///
/// #[system(before = BeforeTransforms)]
/// fn reinforce(mut commands: Commands<BeforeTransforms>) {
///     commands.spawn(Health(10));
/// }
///
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// schedule.add_all((BeforeTransforms, ReinforceSystem)).update(&mut world, 0.01)?;
/// assert_eq!(world.single::<Health>()?.0, 10);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_attribute]
pub fn playback_point(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(
        |errors| group::expand(group::Kind::Point, args.into(), &syn::parse(item.clone())?, errors),
        item.clone(),
    )
}

/// Declares a resource: a value that a world has at most one of, and that belongs to no entity.
///
/// Systems and jobs take it as `Res<T>` or `ResMut<T>`. Snapshots and checksums cover it as they do a
/// component, and the derive implements `WorldState` for that. Despawning and `World::clear` leave it alone.
///
/// | In `#[resource(..)]` | Meaning |
/// | --- | --- |
/// | `save = "stable.name"` | `World::save` holds it. `version`, `migrate` and `lossy` are as for a component |
/// | `no_save` | Saves leave it out. With neither mark, a save is refused |
/// | `no_snapshot` | Snapshots and checksums leave it out, so it need not be `Clone` |
/// | `local` | It is one player's own: in no snapshot, checksum or save, and the simulation cannot read it |
/// | `clone` | A generic type is a resource only where it is `Clone`, and snapshots can then copy it |
/// | `custom_state` | You implement `WorldState` and `Default` |
/// | `crate = path` | Where `ecs_core` is |
///
/// `#[state_hash(..)]` works as on a component.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// #[derive(Resource, Clone)]
/// struct Wind(f32);
///
/// #[system]
/// fn gust(mut wind: ResMut<Wind>) {
///     wind.0 += 1.0;
/// }
///
/// world.insert_resource(Wind(2.0));
/// world.run_system(GustSystem)?;
/// assert_eq!(world.resource::<Wind>()?.0, 3.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_derive(Resource, attributes(resource, state_hash))]
pub fn derive_resource(item: TokenStream) -> TokenStream {
    expand(|errors| world_state::expand_resource(&syn::parse(item)?, errors), TokenStream::new())
}

/// Makes the values of an enum or a struct the states that a game can be in. It must be `Clone`, `Debug` and `PartialEq`.
///
/// Systems and groups name them in `in_state`, `on_enter` and `on_exit`. Checksums read the fields as for a component.
/// `#[states(..)]` takes `save = "stable.name"`, `no_save` or `local`, as [a resource](macro@Resource) does.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(States, Clone, Debug, PartialEq)]
/// enum Screen {
///     Title,
///     Level(u8),
/// }
///
/// #[system(on_enter = Screen::Level(_))]
/// fn load_level(screen: Res<State<Screen>>) {
///     println!("loading {screen:?}");
/// }
///
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// world.set_state(Screen::Title).set_state(Screen::Level(1));
/// schedule.add(LoadLevelSystem).update(&mut world, 0.01)?;
/// assert_eq!(world.state(), Some(&Screen::Level(1)));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_derive(States, attributes(states, state_hash))]
pub fn derive_states(item: TokenStream) -> TokenStream {
    expand(|errors| states::expand(&syn::parse(item)?, errors), TokenStream::new())
}

/// Says what snapshots and saves do with a type of event. Any `Send + Sync` value can be sent without it.
///
/// | `#[event(..)]` | Effect |
/// | --- | --- |
/// | `save = "stable.name"` | A whole save holds those that are unread. `version`, `migrate` and `lossy` are as for a component |
/// | `no_save` | Saves leave them out |
/// | `local` | They are one player's own: in no snapshot or save, and the simulation may send but not read them |
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Resource, Clone, Default)] struct Score(u32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// #[derive(Event)]
/// #[event(local)]
/// struct Click;
///
/// #[system]
/// fn count_clicks(clicks: Events<Click>, mut score: ResMut<Score>) {
///     score.0 += clicks.len() as u32;
/// }
///
/// # world.init_resource::<Score>();
/// let snapshot = schedule.add(CountClicksSystem).snapshot(&mut world)?;
/// world.send(Click);
/// schedule.restore(&mut world, &snapshot)?; // a rollback does not swallow it
/// schedule.update(&mut world, 0.01)?;
/// assert_eq!(world.resource::<Score>()?.0, 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_derive(Event, attributes(event))]
pub fn derive_event(item: TokenStream) -> TokenStream {
    expand(|errors| event::expand(&syn::parse(item)?, errors), TokenStream::new())
}

/// Implements `WorldState` for plain data, such as the state of a parameter.
///
/// `#[world_state(..)]` takes the options of [a resource](macro@Resource), but for `custom_state`.
///
/// A system with fields derives it too, to say what a save of the whole game does with them.
///
/// ```
/// # use ecs_core::prelude::*;
/// use ecs_core::WorldState;
///
/// #[derive(WorldState, Clone)]
/// #[world_state(no_save)]
/// struct Waves { sent: u32 }
///
/// let mut waves = Waves { sent: 3 };
/// let mut image = waves.snapshot()?;
/// waves.sent += 1;
/// waves.restore(&mut image); // as a rollback does
/// assert_eq!(waves.sent, 3);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_derive(WorldState, attributes(world_state, state_hash))]
pub fn derive_world_state(item: TokenStream) -> TokenStream {
    expand(|errors| world_state::expand(&syn::parse(item)?, errors), TokenStream::new())
}

/// Makes a struct of parameters one parameter, for systems, jobs and other such structs.
///
/// It has at most one lifetime, which its fields borrow for. A conflict is reported with the name of the
/// field. For a parameter with behaviour of its own, implement the trait `Param` instead.
///
/// ```
/// use ecs_core::prelude::*;
///
/// #[derive(Component)]
/// struct Position(f32);
///
/// #[derive(Resource)]
/// struct Range(f32);
///
/// #[derive(Param)]
/// struct Radar<'w> {
///     range: Res<'w, Range>,
///     positions: Query<'w, &'w Position>,
/// }
///
/// impl Radar<'_> {
///     fn contacts(&self) -> usize {
///         self.positions.iter().filter(|position| position.0.abs() < self.range.0).count()
///     }
/// }
///
/// # let mut world = World::new();
/// #[system]
/// fn check(radar: Radar) {
///     assert_eq!(radar.contacts(), 1);
/// }
///
/// world.insert_resource(Range(10.0));
/// world.spawn_batch([Position(3.0), Position(30.0)]);
/// world.run_system(CheckSystem)?;
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[proc_macro_derive(Param, attributes(param))]
pub fn derive_param(item: TokenStream) -> TokenStream {
    expand(|errors| param::expand(&syn::parse(item)?, errors), TokenStream::new())
}

#[doc(hidden)]
#[proc_macro]
pub fn loop_copies(_: TokenStream) -> TokenStream {
    job_loop::copies().into()
}
