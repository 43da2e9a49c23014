//! How a checksum reads the types inside a component, and what it says where it cannot.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, RwLock};
use std::time::Instant;

use ecs_core::prelude::*;
use ecs_core::{ErrorKind, StateHasher};

use crate::rollback::common::*;

#[derive(StateHash)]
struct Fuel(f32);

/// It has no trait at all.
struct Sealed(#[expect(dead_code)] u32);

#[derive(Component)]
struct Unbounded<T>(T);

/// The refusal must have all of `wanted`, and none of `unwanted`.
#[track_caller]
fn assert_unreadable<T: Component>(value: T, wanted: &[&str], unwanted: &[&str]) {
    let world = world_of([value]);
    assert_fails(world.try_checksum(), ErrorKind::NotHashable, wanted);
    let message = world.try_checksum().unwrap_err().to_string();
    assert!(!unwanted.iter().any(|part| message.contains(part)), "{message}");
    assert_eq!(world.digest().unread().count(), 1);
}

/// Each type is the only field of a component, and must tell the numbers 1 and 2 apart.
macro_rules! fields {
    ($n:ident; $($ty:ty = $value:expr;)*) => {$({
        #[derive(Component)]
        struct Holder($ty);
        assert_all_differ([1_u8, 2].map(|$n| Holder($value)));
    })*};
}

#[test]
fn a_value_counts_in_any_standard_container() {
    type Tanks = Vec<(u8, Fuel)>;
    let fuel = |n: u8| Fuel(n.into());
    fields! { n;
        Tanks = vec![(0, fuel(n))];
        Box<[Fuel]> = Box::new([fuel(n)]);
        Arc<Mutex<Fuel>> = Arc::new(Mutex::new(fuel(n)));
        RwLock<VecDeque<Health>> = RwLock::new([Health(n.into())].into());
        Arc<AtomicU32> = Arc::new(AtomicU32::new(n.into()));
        HashMap<u8, (Health, Fuel)> = [(0, (Health(0), fuel(n)))].into();
        BTreeMap<String, Result<Tag, Fuel>> = [(String::new(), Err(fuel(n)))].into();
        (Vec<u8>, Vec<u8>) = (vec![0; n.into()], vec![0; 3 - usize::from(n)]);
    }
}

#[test]
fn what_debug_hides_counts() {
    #[derive(StateHash)]
    struct Seed(u64);
    impl fmt::Debug for Seed {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("Seed(..)")
        }
    }
    fields!(n; Seed = Seed(n.into()););
}

#[test]
fn hash_serves_only_if_it_shows_the_whole_value() {
    #[derive(Hash)]
    enum Side {
        Left,
        Right,
    }
    #[derive(Hash)]
    struct Cell(i32, i32);
    fields! { n;
        Side = if n == 1 { Side::Left } else { Side::Right };
        Option<Cell> = Some(Cell(0, n.into()));
    }

    struct Keyed(u32, #[expect(dead_code)] u32);
    impl Hash for Keyed {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            self.0.hash(hasher);
        }
    }
    #[derive(Component)]
    struct Slot(Keyed);
    assert_unreadable(Slot(Keyed(1, 2)), &["`Slot`", "`Keyed`", "derive(StateHash)"], &["bound"]);
}

#[test]
fn a_generic_field_counts_if_it_is_a_usual_type_or_has_the_bound() {
    #[derive(Component)]
    struct Bounded<T: StateHash>(Vec<T>);
    #[derive(StateHash)]
    enum Either<A, B> {
        Left(A),
        Right(B),
    }
    assert_all_differ([Unbounded(1.0_f32), Unbounded(2.0)]);
    assert_all_differ(["a", "b"].map(|text| Unbounded(text.to_owned())));
    let sides = [Either::Left(Fuel(1.0)), Either::Left(Fuel(2.0)), Either::Right(1.0_f32)];
    assert_all_differ(sides.map(|side| Bounded(vec![side])));
}

#[test]
fn a_generic_field_that_cannot_be_read_asks_for_the_bound() {
    #[derive(Component)]
    struct Outer(Option<Unbounded<Fuel>>);
    #[derive(Component)]
    struct Hashable<T: Hash>(T);
    assert_unreadable(Unbounded(Sealed(1)), &["`Unbounded<Sealed>`", "derive", "bound"], &[]);
    assert_unreadable(Unbounded([1_u8, 2]), &["bound"], &["derive"]);
    assert_unreadable(Outer(Some(Unbounded(Fuel(1.0)))), &["`Outer`", "`Fuel`", "bound"], &[]);
    assert_unreadable(Hashable(&[1_u32][..]), &["bound"], &["derive"]);
}

#[test]
fn the_help_fits_the_type() {
    #[derive(Component)]
    struct Callback(fn(u32) -> u32);
    #[derive(Component)]
    struct Started(Instant);
    #[derive(Component)]
    struct Brain(#[entities(skip)] Box<dyn fmt::Debug + Send + Sync>);
    type Vault = Vec<Sealed>;
    #[derive(Component)]
    struct Bank(Vault);

    assert_unreadable(Callback(|n| n), &["`fn(u32) -> u32`", "address"], &["derive", "bound"]);
    assert_unreadable(Started(Instant::now()), &["`Instant`", "with = "], &["derive", "bound"]);
    assert_unreadable(Brain(Box::new(1)), &["supertrait"], &["derive", "bound"]);
    assert_unreadable(Bank(Vec::new()), &["`Vec<Sealed>`", "each type of your own"], &["bound"]);
}

#[test]
fn a_trait_object_counts_through_a_supertrait() {
    trait Engine: StateHash + Send + Sync {}
    impl Engine for Fuel {}
    #[derive(Component)]
    struct Motor(#[entities(skip)] Box<dyn Engine>);
    assert_all_differ([1.0, 2.0].map(|fuel| Motor(Box::new(Fuel(fuel)))));
}

#[test]
fn every_kind_of_component_is_refused_even_before_a_variant_is_used() {
    #[derive(Component)]
    enum Rare {
        Usual,
        #[expect(dead_code)]
        Other(Option<Sealed>),
    }
    #[derive(Component)]
    #[component(buffer = 1)]
    struct Element(Sealed);
    #[derive(Component, Default)]
    #[component(chunk)]
    struct PerChunk(Option<Sealed>);
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Shared(Instant);

    assert_unreadable(Rare::Usual, &["`Rare`", "`Sealed`"], &[]);
    assert_unreadable(Buffer::from([Element(Sealed(1))]), &["`Buffer<Element>`"], &[]);
    assert_unreadable(PerChunk(None), &["`PerChunk`"], &[]);
    assert_unreadable(Shared(Instant::now()), &["`Shared`"], &[]);
}

#[test]
fn a_managed_component_or_a_union_needs_the_trait_itself() {
    #[derive(Component, StateHash)]
    #[component(managed)]
    struct Script(Rc<u32>);
    #[derive(Component)]
    union Bits {
        #[expect(dead_code)]
        whole: u32,
    }
    #[derive(Component)]
    struct Register(Bits);

    assert_all_differ([1, 2].map(|n| Script(n.into())));
    assert_unreadable(Bits { whole: 1 }, &["implement `StateHash` for `Bits`"], &["derive"]);
    assert_unreadable(Register(Bits { whole: 1 }), &["`Register`", "for `Bits`"], &["derive"]);
}

#[test]
fn a_lock_that_is_held_is_refused_and_not_waited_for() {
    #[derive(Component)]
    struct Guarded(Arc<Mutex<u32>>);
    let lock = Arc::new(Mutex::new(1));
    let (world, guard) = (world_of([Guarded(lock.clone())]), lock.lock().unwrap());
    assert_fails(world.try_checksum(), ErrorKind::NotHashable, &["`Guarded`", "in use"]);
    drop(guard);
    assert_eq!(world.checksum(), world_of([Guarded(Arc::new(Mutex::new(1)))]).checksum());
}

#[test]
fn marks_leave_out_a_field_or_a_type_or_say_how_to_read_it() {
    fn state_of(random: &fastrand::Rng, hasher: &mut StateHasher) {
        random.get_seed().state_hash(hasher);
    }
    #[derive(Component)]
    struct Dice(#[state_hash(with = state_of)] fastrand::Rng, #[state_hash(skip)] Sealed);
    #[derive(Component)]
    #[state_hash(skip)]
    struct Profile(Sealed);
    #[derive(Component, Default)]
    #[component(no_snapshot)]
    struct Voice(Option<Sealed>);

    let checksum = |seed, junk| {
        let dice = Dice(fastrand::Rng::with_seed(seed), Sealed(junk));
        world_of([(dice, Profile(Sealed(junk)), Voice(Some(Sealed(junk))))]).checksum()
    };
    assert_eq!(checksum(1, 1), checksum(1, 2));
    assert_ne!(checksum(1, 1), checksum(2, 1));
}
