//! The files in `ui/fail` give the errors recorded beside them, and those in `ui/pass` run.
//!
//! After a change to a message, `TRYBUILD=overwrite cargo test --test ui` records the new ones.

#[test]
#[cfg_attr(miri, ignore = "it runs the compiler")]
fn mistakes_give_the_recorded_errors_and_valid_programs_none() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("ui/fail/*.rs");
    cases.pass("ui/pass/*.rs");
}
