//! Stands in for a restless player, who clicks here and there and opens the pause menu.

use colony::player::{Click, Screen};
use ecs_core::Random;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

#[derive(Clone)]
pub struct Script(Random);

impl Script {
    pub fn new(seed: u64) -> Self {
        Self(Random::new(seed))
    }
}

#[system(group = Initialization, no_bootstrap)]
impl Script {
    fn update(
        &mut self,
        screen: Res<State<Screen>>,
        mut clicks: Emit<Click>,
        mut commands: Commands,
    ) {
        let Self(dice) = self;
        if dice.chance(0.2) {
            clicks.send(Click(Vec2::new(dice.between(-32.0, 32.0), dice.between(-32.0, 32.0))));
        }
        match **screen {
            Screen::Playing if dice.chance(0.01) => commands.set_state(Screen::Paused),
            Screen::Paused if dice.chance(0.2) => commands.set_state(Screen::Playing),
            _ => {}
        }
    }
}
