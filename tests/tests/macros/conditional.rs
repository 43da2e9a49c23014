//! A parameter, field or method whose `#[cfg]` does not hold is not there.

use ecs_core::prelude::*;

use crate::macros::common::*;

#[test]
fn a_parameter_that_is_configured_away_neither_narrows_nor_conflicts() {
    #[system(parallel)]
    fn add(
        #[cfg(false)] undeclared: &Undeclared,
        total: &mut Total,
        #[cfg(test)] step: &Step,
        #[cfg(test)]
        #[cfg(false)]
        again: &mut Total,
        #[cfg(not(test))] prefab: &Prefab,
    ) {
        total.0 += step.0;
    }
    assert_eq!(total_after(AddSystem), 2);
}

#[test]
fn methods_and_fields_can_be_configured() {
    #[aspect]
    struct Adder<'a>(#[cfg(false)] &'a Prefab, &'a mut Total, #[cfg(test)] &'a Step);

    struct Add;
    #[job]
    impl Add {
        #[cfg(false)]
        fn execute(&self, undeclared: &Undeclared) {}

        #[cfg(test)]
        fn execute(&self, adder: Adder, #[cfg(false)] total: &Total) {
            adder.0.0 += adder.1.0;
        }
    }

    struct Driver;
    #[system]
    impl Driver {
        #[cfg(false)]
        fn on_create(&mut self, undeclared: Undeclared) {}

        #[cfg(test)]
        fn on_start(&mut self, mut total: Single<&mut Total>) {
            total.0 += 10;
        }

        fn update(&mut self, #[cfg(false)] world: &mut World, mut jobs: Jobs<Add>) {
            jobs.parallel(Add);
        }
    }
    assert_eq!(total_after(Driver), 12);
}
