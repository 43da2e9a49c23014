//! Finding what is near. Each unit and building has the key of its team and its square, and the world keeps an index of those.

use crate::prelude::*;

/// In metres.
const WIDTH: f32 = 3.0;

#[derive(PartialEq)]
pub struct Zones;

impl Plugin for Zones {
    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.add(UpdateZonesSystem);
    }
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save = "colony.zone")]
#[index]
pub struct Zone {
    /// `None` until it has been placed.
    team: Option<u8>,
    square: [i8; 2],
}

impl Zone {
    pub fn of(team: Team, position: Vec3) -> Self {
        Self {
            team: Some(team as u8),
            square: (position.xz() / WIDTH).floor().to_array().map(|it| it as i8),
        }
    }

    /// The zones that lie `distance` squares from this one.
    pub fn ring(self, distance: i8) -> impl Iterator<Item = Self> {
        let [x, y] = self.square;
        (-distance..=distance).flat_map(move |down| {
            let stride = if down.abs() == distance { 1 } else { 2 * distance as usize };
            (-distance..=distance)
                .step_by(stride)
                .map(move |across| Self { square: [x + across, y + down], ..self })
        })
    }
}

/// The district of a store: few are alike, so the nearest is found in a few rings.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save = "colony.district")]
pub struct District(#[index] pub Zone);

impl District {
    pub fn of(team: Team, position: Vec3) -> Self {
        Self(Zone::of(team, position / 4.0))
    }
}

#[system(parallel, group = Thinking, first)]
pub fn update_zones(
    zone: &mut Zone,
    district: Option<&mut District>,
    &team: &Team,
    transform: &LocalTransform,
) {
    *zone = Zone::of(team, transform.position);
    if let Some(district) = district {
        *district = District::of(team, transform.position);
    }
}

#[derive(Param)]
pub struct Stores<'w> {
    index: Index<'w, District>,
    places: Lookup<'w, &'w LocalToWorld, With<District>>,
}

impl Stores<'_> {
    /// The team's nearest store, and where it is.
    pub fn nearest(&self, team: Team, from: Vec3) -> Option<(Entity, Vec2)> {
        let (District(here), mut nearest) = (District::of(team, from), None::<(f32, Entity, Vec2)>);
        for ring in 0..7 {
            // Nothing in this ring or beyond can be nearer.
            if nearest.is_some_and(|(distance, ..)| distance < f32::from(ring - 1) * 4.0 * WIDTH) {
                break;
            }
            for store in here.ring(ring).flat_map(|district| self.index.get(&district)) {
                let place = self.places.get(store)?.position().xz();
                let distance = place.distance(from.xz());
                nearest =
                    nearest.filter(|best| best.0 <= distance).or(Some((distance, store, place)));
            }
        }
        nearest.map(|(_, store, place)| (store, place))
    }

    pub fn contains(&self, store: Entity) -> bool {
        self.places.contains(store)
    }
}
