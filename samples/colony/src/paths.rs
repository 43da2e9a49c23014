//! Getting from here to there. A search runs beside the ticks, and its result is taken a fixed number of them later.

use crate::prelude::*;

/// The ticks that a search is given.
const SEARCH_TICKS: u64 = 12;

#[derive(PartialEq)]
pub struct Paths;

impl Plugin for Paths {
    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.add_all((TakeRoutesSystem, WalkSystem));
    }
}

/// Follows its waypoints, the last one first.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "colony.walker", requires(Buffer<Waypoint>))]
pub struct Walker {
    /// In metres a second.
    pub speed: f32,
}

impl Default for Walker {
    fn default() -> Self {
        Self { speed: 3.0 }
    }
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(buffer = 3, save = "colony.waypoint")]
pub struct Waypoint(pub Vec2);

/// A search that is under way. To remove it, or despawn its entity, cancels it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(save = "colony.searching")]
pub struct Searching(Task<Vec<Vec2>>);

#[derive(Param)]
pub struct Pathfinder<'w> {
    pub terrain: Res<'w, Terrain>,
    tasks: Tasks<'w>,
}

impl Pathfinder<'_> {
    /// Insert the result into a [`Walker`]. It has arrived when that is gone and no waypoint is left.
    pub fn search(&self, from: Vec3, to: Vec2) -> Searching {
        let terrain = self.terrain.clone();
        Searching(self.tasks.spawn(SEARCH_TICKS, move |_| terrain.way(from.xz(), to)))
    }
}

#[system(single, group = FixedStep)]
pub fn take_routes(
    walker: Entity,
    searching: &Searching,
    route: &mut Buffer<Waypoint>,
    tasks: Tasks,
    mut commands: Commands,
) -> Result<(), Error> {
    if let Some(corners) = tasks.poll(&searching.0) {
        *route = corners?.iter().copied().map(Waypoint).collect();
        commands.remove::<Searching>(walker);
    }
    Ok(())
}

#[system(parallel, group = FixedStep, after = TakeRoutesSystem)]
pub fn walk(
    transform: &mut LocalTransform,
    route: &mut Buffer<Waypoint>,
    walker: &Walker,
    time: Time,
) {
    if route.last().is_some_and(|next| step(transform, next.0, walker.speed * time.delta())) {
        route.pop();
    }
}

/// Hops up to `reach` towards a goal and faces it. Returns whether that is reached.
#[inline]
pub fn step(transform: &mut LocalTransform, goal: Vec2, reach: f32) -> bool {
    let ahead = goal - transform.position.xz();
    let distance = ahead.length();
    if distance <= reach {
        transform.position = on_ground(goal);
        return true;
    }
    let direction = on_ground(ahead / distance);
    if transform.forward().dot(direction) < 0.999 {
        *transform = transform.look_to(direction, Vec3::Y);
    }
    transform.position += direction * reach;
    let stride = (1.2 * distance).fract();
    transform.position.y = 0.5 * stride * (1.0 - stride);
    false
}
