//! State that says nothing of checksums.

use ecs_core::{Error, SaveReader, SaveWriter, WorldState};

struct Dice(u64);

impl WorldState for Dice {
    type Image = u64;

    fn snapshot(&self) -> Result<u64, Error> {
        Ok(self.0)
    }
    fn restore(&mut self, image: &mut u64) {
        self.0 = *image;
    }
    fn save(&self, _: &mut SaveWriter) -> Result<(), Error> {
        Ok(())
    }
    fn load(_: &SaveReader<'_>) -> Result<Option<u64>, Error> {
        Ok(None)
    }
    fn clear(&mut self) {}
}

fn main() {}
