//! The compile errors of `#[derive(Bake)]`.

#[test]
fn each_mistake_in_the_derive_gives_one_error_on_its_token() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
