//! A parameter is judged by its type, however that is spelled.

use ecs_core::prelude::*;

use crate::macros::common::*;

#[test]
fn aliases_stand_for_parameters() {
    type Sum<'a> = &'a mut Total;
    type Steps<'w, 'a> = Lookup<'w, &'a Step>;
    #[system(parallel)]
    fn add(entity: Entity, sum: Sum, steps: Steps) {
        sum.0 += steps.get(entity).unwrap().0;
    }
    assert_eq!(total_after(AddSystem), 2);
}

#[test]
fn parameters_can_be_patterns_raw_names_and_have_lifetimes() {
    #[system(single)]
    fn r#loop<'a>((Total(r#in), &Step(step)): (&'a mut Total, &'a Step), _: Time, r#fn: &Step) {
        *r#in += step + r#fn.0;
    }
    assert_eq!(total_after(LoopSystem), 4);
}

#[job]
impl Total {
    fn execute(&self, total: &mut Self) {
        total.0 += self.0;
    }
}

#[test]
fn a_component_can_be_its_own_job() {
    let mut world = World::new();
    let entity = world.spawn(Total(1));
    world.jobs::<Total>().parallel(Total(2));
    assert_eq!(world.get(entity), Some(&Total(3)));
}

macro_rules! many {
    ($($name:ident $ty:ident)*) => {
        $(#[derive(Component)] struct $ty(u32);)*

        #[derive(Bundle)]
        struct All($($ty),*);

        #[aspect]
        struct Every<'a> { $($name: &'a $ty),* }

        #[system(parallel)]
        #[allow(clippy::too_many_arguments, reason = "that is the point")]
        fn rows(total: &mut Total, every: Every, $($name: &$ty),*) {
            $(total.0 += $name.0 + every.$name.0;)*
        }

        #[system]
        #[allow(clippy::too_many_arguments, reason = "that is the point")]
        fn singles(mut total: Single<&mut Total>, $($name: Single<&mut $ty>),*) {
            $(total.0 += $name.0;)*
        }

        #[test]
        fn there_can_be_more_than_sixteen_parameters_and_fields() {
            let mut world = World::new();
            let entity = world.spawn((Total(0), All($($ty(1)),*)));
            world.run_system(RowsSystem).unwrap();
            world.run_system(SinglesSystem).unwrap();
            assert_eq!(world.get(entity), Some(&Total(60)));
        }
    };
}
many!(a A b B c C d D e E f F g G h H i I j J k K l L m M n N o O p P q Q r R s S t T);
