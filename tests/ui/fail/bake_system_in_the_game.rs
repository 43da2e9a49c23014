use ecs_baking::prelude::*;
use ecs_core::prelude::*;

#[system]
fn survey() {}

fn main() {
    _ = Bakery::new().with_system(BakeStage::Main, SurveySystem);
}
