//! What a signature accesses, and so what it waits for.

use super::*;
use crate::access::{AccessItem, accesses_of, accesses_of_terms, leaves};
use Access::{Jobs, OneOf, Query, Row};
use Term::*;

/// The accesses in the order of their names, with `mut` before a write.
fn list(accesses: &[AccessItem]) -> String {
    let mut accesses = accesses.to_vec();
    accesses.sort_by_key(AccessItem::to_string);
    let word = |access: &AccessItem| format!("{}{access}", if access.write { "mut " } else { "" });
    Vec::from_iter(accesses.iter().map(word)).join(", ").replace("the write group of", "group")
}

#[test]
fn query_declares_what_it_reaches_and_no_more() {
    for (term, expected) in [
        (Read(POS), "Pos"),
        (Changed(POS), "Pos"),
        (Write(POS), "mut Pos, group Pos"),
        (All(&[Write(POS), Changed(POS)]), "mut Pos, group Pos"),
        (All(&[Changed(POS), Write(POS), Write(POS)]), "mut Pos, group Pos"),
        (All(&[Matching(&Write(POS)), WriteGroups]), "group Pos"),
        (All(&[With(POS), Without(TAG), Has(LIT), Present(LIT)]), ""),
        (Read(LIT), "Enabled<Lit>, Lit"),
        (Optional(&Read(LIT)), "Lit"),
        (All(&[Read(LIT), IgnoreEnabled]), "Lit"),
        (All(&[Changed(LIT), IgnoreEnabled]), "Enabled<Lit>, Lit"),
        (EnabledMut(RIVAL), "mut Enabled<Rival>, mut group Pos, group Rival"),
    ] {
        assert_eq!(list(&accesses_of_terms(&[term])), expected, "{term:?}");
        assert_eq!(list(&accesses_of(&params([Query(term)]), NO_FILTER)), expected, "{term:?}");
    }
}

#[test]
fn jobs_and_branches_declare_nothing_until_they_are_used() {
    const WRITE: Access = Query(Write(POS));
    for (signature, expected) in [
        (job!(Row(Read(POS)), ARRAY; With(LIT)), "Array<u8>, Enabled<Lit>, Pos"),
        (system!(ARRAY_MUT, Jobs(job!(Row(Write(POS)), WRITE))), "mut Array<u8>"),
        (system!(FILL, OneOf(&[WRITE, OneOf(&[WRITE, WRITE])])), "mut Array<u8>"),
    ] {
        assert_eq!(list(&accesses_of(signature.params, signature.filter)), expected);
    }
}

#[test]
fn accesses_conflict_if_they_share_a_subject_and_one_writes() {
    let accesses = [Read(LIT), Write(LIT), Enabled(LIT), Write(POS)];
    let accesses = accesses.map(|term| accesses_of_terms(&[term])[0]);
    let rivals = |a: AccessItem| accesses.map(|b| u8::from(a.conflicts_with(&b)));
    assert_eq!(accesses.map(rivals), [[0, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]]);
}

#[test]
fn flattened_branches_keep_the_name_of_their_parameter() {
    let nested = params([Access::Workers, OneOf(&[Access::World, OneOf(&[Access::SystemState])])]);
    let flat =
        leaves(&nested).into_iter().map(|param| format!("{} {:?}", param.name, param.access));
    assert_eq!(Vec::from_iter(flat), ["a Workers", "b World", "b SystemState"]);
}

#[test]
fn job_may_scatter_only_if_bits_pick_its_rows() {
    for (job, scatters) in [
        (job!(Row(Write(POS)), Row(Optional(&Read(LIT))), Query(Read(LIT)); Present(LIT)), false),
        (job!(Row(ReadOnly(&Write(LIT))), Row(Read(POS))), true),
        (job!(Row(Enabled(LIT)); With(LIT)), true),
        (job!(Row(EnabledMut(LIT))), true),
        (job!(Row(Read(POS)); Or(&[With(TAG), Without(LIT)])), true),
    ] {
        assert_eq!(job.may_scatter(), scatters, "{job:?}");
    }
}
