//! A function that needs a processor feature, which nothing would test before it is called.

use ecs_core::prelude::*;

struct Wide;

#[system]
impl Wide {
    #[cfg_attr(false, target_feature(enable = "avx512f"))]
    fn update(&mut self) {}
}

#[job(once)]
impl Wide {
    #[cfg_attr(target_feature = "avx512f", inline)]
    fn execute(&self) {}
}

fn main() {}
