//! Which signatures are refused.

use std::sync::LazyLock;

use super::*;
use crate::access::blocks_parallel;
use crate::access::check::find_fault;
use crate::access::uses::{CAPACITY, Uses};
use Access::{Jobs, OneOf, Query, Row, Single};
use Term::*;

/// Each term, that term beside a write of `Window`, and what the term does.
macro_rules! effects {
    ($($term:expr => $effects:literal,)*) => {
        [$(([$term, All(&[Write(WINDOW), $term])], $effects)),*]
    };
}

/// A word is a verb and a type. `r` and `w` read and write values, `t` and `f` test and flip bits,
/// `v` reads versions, `+` requires and `-` excludes.
static EFFECTS: [([Term; 2], &str); 34] = effects![
    Entity => "",
    Read(POS) => "rPos +Pos",
    Write(POS) => "wPos +Pos",
    Changed(POS) => "vPos +Pos",
    With(POS) => "+Pos",
    Without(POS) => "-Pos",
    Has(POS) => "",
    Optional(&Write(POS)) => "wPos",
    ReadOnly(&Write(POS)) => "rPos +Pos",
    Matching(&Write(POS)) => "+Pos",
    Or(&[With(POS), Changed(TAG)]) => "vTag",
    Or(&[Without(POS), Absent(LIT)]) => "",
    Write(TAG) => "wTag +Tag",
    Absent(TAG) => "-Tag",
    Read(LIT) => "rLit tLit +Lit",
    Write(LIT) => "wLit tLit +Lit",
    Changed(LIT) => "vLit tLit +Lit",
    Enabled(LIT) => "tLit +Lit",
    EnabledMut(LIT) => "fLit +Lit",
    With(LIT) => "tLit +Lit",
    WithDisabled(LIT) => "tLit +Lit",
    Without(LIT) => "tLit",
    Present(LIT) => "+Lit",
    Absent(LIT) => "-Lit",
    Optional(&Read(LIT)) => "rLit",
    Optional(&Enabled(LIT)) => "tLit",
    ReadOnly(&EnabledMut(LIT)) => "tLit +Lit",
    Matching(&EnabledMut(LIT)) => "tLit +Lit",
    Or(&[With(LIT), With(POS)]) => "tLit",
    All(&[Read(LIT), Present(LIT)]) => "rLit +Lit",
    All(&[Read(LIT), Present(TAG)]) => "rLit tLit +Lit +Tag",
    All(&[Read(LIT), Or(&[Present(LIT), With(POS)])]) => "rLit tLit +Lit",
    All(&[Read(LIT), IgnoreEnabled]) => "rLit +Lit",
    All(&[Changed(LIT), IgnoreEnabled]) => "vLit +Lit",
];

/// Whether one type has one of `pairs` of verbs, in either order.
fn meet(a: &str, b: &str, pairs: &[&str]) -> bool {
    let words = |text| str::split_whitespace(text).map(|word| word.split_at(1));
    words(a).any(|(verb_a, type_a)| {
        words(b).filter(|(_, type_b)| type_a == *type_b).any(|(verb_b, _)| {
            pairs
                .iter()
                .any(|pair| [(verb_a, verb_b), (verb_b, verb_a)].contains(&pair.split_at(1)))
        })
    })
}

#[test]
fn two_queries_are_refused_exactly_if_they_could_race_on_one_entity() {
    static CASES: LazyLock<Vec<([Parameter; 2], bool)>> = LazyLock::new(|| {
        let mut cases = Vec::new();
        for (a, does_a) in &EFFECTS {
            for (b, does_b) in &EFFECTS {
                let race = meet(does_a, does_b, &["wr", "ww", "wv", "ft", "ff", "fv"]);
                let apart = meet(does_a, does_b, &["+-"]);
                cases.push((params([Query(a[0]), Single(b[0])]), race && !apart));
                cases.push((params([Query(a[1]), Single(b[1])]), !apart));
            }
        }
        cases
    });
    for (params, is_refused) in &*CASES {
        let system = signature(Owner::System, params, NO_FILTER);
        let by_hash = find_fault(&system, &Uses::of(&system), 1, false).is_some();
        let by_id = check_exactly(&system, false).is_err();
        assert_eq!([by_hash, by_id], [*is_refused; 2], "{params:?}");
    }
}

#[track_caller]
fn is_refused(signature: &Signature) -> bool {
    refusal(signature, false).is_some()
}

#[test]
fn one_view_may_filter_on_what_it_writes_but_not_borrow_it_twice() {
    assert!(is_refused(job!(Row(Write(POS)), Row(Read(POS)))));
    assert!(is_refused(job!(Row(Read(POS)), Row(Write(POS)))));
    assert!(is_refused(job!(Row(Write(POS)), Row(Optional(&Write(POS))))));
    assert!(is_refused(job!(Row(EnabledMut(LIT)), Row(EnabledMut(LIT)))));
    assert!(!is_refused(job!(Row(Read(POS)), Row(Read(POS)))));
    assert!(!is_refused(job!(Row(Write(POS)); Changed(POS))));
    assert!(!is_refused(job!(Row(EnabledMut(LIT)), Row(Write(LIT)); WithDisabled(LIT))));
}

#[test]
fn filter_of_a_job_keeps_its_rows_apart_from_a_query_and_can_conflict_with_one() {
    const LEADERS: Access = Query(All(&[Read(POS), With(TAG)]));
    assert!(is_refused(job!(Row(Write(POS)), LEADERS)));
    assert!(!is_refused(job!(Row(Write(POS)), LEADERS; Without(TAG))));
    assert!(is_refused(job!(Query(Write(POS)); Changed(POS))));
}

#[test]
fn third_parameter_neither_separates_two_others_nor_cancels_their_tests() {
    assert!(is_refused(system!(Query(Write(POS)), Query(Read(POS)), Query(Without(POS)))));
    assert!(is_refused(system!(Query(EnabledMut(LIT)), Query(With(LIT)), Query(Present(LIT)))));
}

#[test]
fn branches_conflict_with_other_parameters_but_not_with_each_other() {
    const WRITE: Access = Query(Write(POS));
    assert!(!is_refused(system!(OneOf(&[WRITE, OneOf(&[WRITE, WRITE]), Access::World]))));
    assert!(is_refused(system!(OneOf(&[Access::Time, WRITE]), WRITE)));
    assert!(is_refused(system!(OneOf(&[Query(All(&[Write(POS), Read(POS)])), Access::Time]))));
}

#[test]
fn scheduled_jobs_conflict_with_borrows_but_not_with_each_other() {
    const MOVE: Access = Jobs(job!(Row(Write(POS)); With(TAG)));
    assert!(!is_refused(system!(MOVE, MOVE)));
    assert!(is_refused(system!(MOVE, Query(Read(POS)))));
    assert!(is_refused(system!(Query(Read(TAG)), Jobs(job!(Query(Write(TAG)))))));
    assert!(!is_refused(system!(MOVE, Query(All(&[Read(POS), Without(TAG)])))));
    assert!(!is_refused(system!(OneOf(&[MOVE, Query(Read(POS))]))));
}

#[test]
fn world_stands_only_beside_parameters_that_do_not_reach_into_it() {
    const WORLD: Access = Access::World;
    assert!(!is_refused(system!(LOCAL, Access::SystemState, WORLD)));
    assert!(!is_refused(system!(WORLD, Access::Time, Access::Time)));
    assert!(is_refused(system!(WORLD, WORLD)));
    assert!(is_refused(system!(LOCAL, Access::Workers, WORLD)));
    assert!(is_refused(system!(Access::Workers, OneOf(&[OneOf(&[LOCAL]), WORLD]))));
    assert!(is_refused(system!(OneOf(&[LOCAL, OneOf(&[WORLD])]), Access::Workers)));
}

#[test]
fn jobs_may_filter_on_a_managed_component_and_only_systems_may_borrow_it() {
    assert!(is_refused(job!(Row(Read(WINDOW)))));
    assert!(is_refused(job!(Query(Write(WINDOW)))));
    assert!(!is_refused(job!(Row(Read(POS)); With(WINDOW))));
    assert!(!is_refused(system!(Query(Write(WINDOW)))));
}

#[test]
fn parallel_job_writes_only_its_own_rows() {
    for (job, blocker) in [
        (job!(Row(Write(POS)), Row(EnabledMut(LIT)), FILL, Query(Read(TAG))), None),
        (job!(Access::Time, ARRAY), None),
        (job!(Row(Read(TAG)), Query(Write(POS))), Some(1)),
        (job!(Single(EnabledMut(LIT)), Row(Read(TAG))), Some(0)),
        (job!(ARRAY_MUT), Some(0)),
        (job!(Row(Read(TAG)), LOCAL), Some(1)),
    ] {
        let blockers = (0..=job.params.len()).filter(|&param| blocks_parallel(job, param));
        assert_eq!(Vec::from_iter(blockers), blocker.as_slice(), "{job:?}");
        assert_eq!(bind_error(job, true).is_some(), blocker.is_some(), "{job:?}");
        assert!(!is_refused(job));
    }
}

#[test]
fn generic_components_and_arrays_are_told_apart_on_binding() {
    #[derive(Component)]
    struct Stat<T>(T);
    const SMALL: Access = Query(Write(ComponentType::of::<Stat<u8>>()));
    const LARGE: Access = Query(Write(ComponentType::of::<Stat<u64>>()));
    for (system, conflicts) in [
        (system!(SMALL, SMALL), true),
        (system!(SMALL, LARGE), false),
        (system!(ARRAY, ARRAY_MUT), true),
        (system!(FILL, ARRAY), true),
        (system!(ARRAY, ARRAY), false),
        (
            system!(
                ARRAY,
                Access::Resource(StateType::array::<Pos>(), ResourceUse::Write { required: false }),
                Query(Write(POS))
            ),
            false,
        ),
    ] {
        assert_eq!(build_errors(system, false), [""; 0], "{system:?}");
        assert_eq!(bind_error(system, false).is_some(), conflicts, "{system:?}");
    }
}

#[test]
fn flipping_a_member_of_a_write_group_conflicts_with_a_query_that_tests_the_group() {
    const FLIP: Access = Query(All(&[EnabledMut(RIVAL), With(TAG)]));
    const TESTER: Term = All(&[Write(POS), WriteGroups]);
    for (system, conflicts) in [
        (system!(FLIP, Query(TESTER)), true),
        (system!(FLIP, Query(All(&[Matching(&Write(POS)), WriteGroups]))), true),
        (system!(FLIP, Query(Write(POS))), false),
        (system!(FLIP, Query(All(&[Read(POS), WriteGroups]))), false),
        (system!(FLIP, Query(All(&[Write(TAG), WriteGroups]))), false),
        (system!(FLIP, Query(All(&[TESTER, Present(RIVAL)]))), false),
        (system!(FLIP, Query(All(&[TESTER, Without(TAG)]))), false),
    ] {
        assert_eq!(bind_error(system, false).is_some(), conflicts, "{system:?}");
    }
}

#[test]
fn signature_past_the_limit_is_refused_once() {
    const FULL: Access = Query(All(&[With(TAG); CAPACITY]));
    assert!(!Uses::of(system!(FULL)).overflowed);
    let message = refusal(system!(FULL, Query(With(POS))), false).unwrap();
    assert!(message.contains(&format!("the limit is {CAPACITY} terms")), "{message}");
}
