//! What a refusal says.

use super::*;
use crate::access::text::Text;
use crate::component::{Buffer, LinkedEntityGroup};
use Access::{Jobs, Query, Row};
use Term::*;

const WRITE: Access = Query(Write(POS));
const READ: Access = Query(Read(POS));

#[test]
fn refusal_names_the_parameters_and_the_type_and_gives_the_remedy_that_fits() {
    const GROUP: Ty = ComponentType::of::<Buffer<LinkedEntityGroup>>();
    const FLIP: Term = EnabledMut(LIT);
    for (signature, fault, remedy) in [
        (system!(WRITE, READ), "system `f`: `a` writes `Pos` while `b` reads it", "OneOf<(A, B)>"),
        (system!(READ, WRITE), "`b` writes `Pos` while `a` reads it", "`Without<T>`"),
        (system!(WRITE, WRITE), "`a` writes `Pos` while `b` writes it too", "`Without<T>`"),
        (job!(WRITE; Changed(POS)), "while `filter` filters on changes to it", "from a copy"),
        (system!(Query(FLIP), Query(With(LIT))), "the enabled bit of `Lit` while", "`Absent<T>`"),
        (system!(READ, Jobs(job!(WRITE))), "`b` (job `f`) writes `Pos` while `a` reads", "OneOf"),
        (job!(Row(All(&[Write(POS), Read(POS)]))), "`Pos` and also reads it", "`Pos` once"),
        (job!(Row(All(&[FLIP, FLIP]))), "and also writes it again", "`EnabledMut<Lit>` once"),
        (job!(Row(Write(GROUP)), Row(Read(GROUP))), "`Buffer<LinkedEntityGroup>` while", "once"),
        (job!(Row(Read(POS)); Without(POS)), "`filter` can match nothing, because `Pos`", "remove"),
        (job!(Row(Read(WINDOW))), "job `f`: `a` uses the managed component `Window`", "#[system]"),
        (job!(WRITE), "`a` writes `Pos` outside the entity being visited", "`single`"),
        (job!(READ, LOCAL), "`b` is one value", "`Scratch<T>`"),
        (system!(READ, Access::World), "`b` borrows the whole world, so `a` cannot", "OneOf"),
        (system!(Access::World, READ), "`a` borrows the whole world, so `b` cannot", "OneOf"),
    ] {
        let is_parallel = signature.is_job() && matches!(signature.filter, All(_));
        let message = refusal(signature, is_parallel).expect(fault);
        let (said, help) = message.split_once("\nhelp: ").unwrap();
        assert!(said.contains(fault) && help.contains(remedy), "{message}");
    }
}

#[test]
fn refusal_of_an_array_names_its_element() {
    assert_eq!(
        bind_error(system!(ARRAY_MUT, ARRAY), false).unwrap(),
        "system `f`: `a` writes `Array<u8>` while `b` reads it\nhelp: ask for the array once"
    );
}

#[test]
fn refusal_over_a_write_group_names_the_bit_that_is_tested() {
    let system = system!(Query(EnabledMut(RIVAL)), Query(All(&[Write(POS), WriteGroups])));
    let message = bind_error(system, false).unwrap();
    assert!(message.contains("the enabled bit of `Rival` while `b` reads it"), "{message}");
}

#[test]
fn refusal_of_a_lone_query_names_no_owner() {
    let query = Signature { owner: Owner::Query, ..*system!(Query(All(&[Write(POS); 2]))) };
    assert!(refusal(&query, false).unwrap().starts_with("`a` writes `Pos`"));
}

#[test]
fn build_reports_each_cause_once() {
    const BOTH: Access = Query(All(&[Write(POS), Write(TAG)]));
    const OTHERS: Access = Query(All(&[Write(POS), Without(TAG)]));
    const TAGGED: Access = Query(All(&[Write(POS), With(TAG)]));
    for (system, causes) in [
        (system!(WRITE, READ, READ), 1),
        (system!(Access::World, READ, READ), 1),
        (system!(READ, Access::World, Access::World), 2),
        (system!(BOTH, READ, Query(Read(TAG))), 2),
        (system!(OTHERS, TAGGED, OTHERS, TAGGED), 2),
        (system!(WRITE, READ, Access::World), 2),
    ] {
        assert_eq!(build_errors(system, false).len(), causes, "{system:?}");
    }
}

#[test]
fn piece_that_does_not_fit_a_message_becomes_an_ellipsis() {
    for (filled, end) in [(1020, "four"), (1021, "…"), (1022, "")] {
        let (mut text, start) = (Text::new(), "x".repeat(filled));
        text.add(&[&start, "four"]);
        assert_eq!(text.as_str(), start + end);
    }
}
