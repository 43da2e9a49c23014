//! What the macros say when `ecs-core` has none of its features. The other compile errors are in
//! the workspace's `tests` crate, which switches the features on.

#[test]
#[cfg_attr(miri, ignore = "it runs the compiler")]
fn an_option_that_needs_a_feature_says_so() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
