//! Poses between two ticks, for drawing.

use ecs_core::prelude::*;
use ecs_core::{Plugin, Plugins, Schedule};
use glam::{Mat3, Mat4};

use crate::{LocalToWorld, TransformSystems};

/// Where to draw an entity that moves in [`FixedStep`]: between its [`LocalToWorld`] before the last tick and after it, by the
/// frame's [`overstep`](Time::overstep). [`Interpolation`] brings it up to date at the start of [`Presentation`].
///
/// It is local, so each peer gives it to the entities that it likes. A child needs one of its own.
///
/// ```
/// use ecs_core::prelude::*;
/// use ecs_transforms::prelude::*;
///
/// #[system(single, group = FixedStep)]
/// fn fly(transform: &mut LocalTransform) {
///     transform.position.x += 4.0;
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// schedule.add_plugin(&mut world, Interpolation)?.add(FlySystem);
/// let bird = world.spawn((LocalTransform::IDENTITY, Interpolated::default()));
/// schedule.tick::<FixedStep>(&mut world)?;
/// schedule.set_overstep::<FixedStep>(0.25).update(&mut world, 0.004)?;
/// assert_eq!(world.get::<Interpolated>(bird).unwrap().matrix().w_axis.x, 1.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(local)]
pub struct Interpolated {
    matrix: Mat4,
    /// `None` until the entity has begun a tick.
    before: Option<Mat4>,
}

impl Interpolated {
    /// The matrix from the entity's own space to the world's, for this frame.
    #[inline]
    pub fn matrix(&self) -> Mat4 {
        self.matrix
    }

    /// Has it drawn where it is until the next tick, as after a teleport.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # use ecs_transforms::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # schedule.add_plugin(&mut world, Interpolation)?;
    /// let mage = world.spawn((LocalTransform::IDENTITY, Interpolated::default()));
    /// schedule.tick::<FixedStep>(&mut world)?;
    /// world.set(mage, LocalTransform::from_xyz(100.0, 0.0, 0.0))?;
    /// world.get_mut::<Interpolated>(mage).unwrap().snap();
    /// schedule.set_overstep::<FixedStep>(0.25).update(&mut world, 0.004)?;
    /// assert_eq!(world.get::<Interpolated>(mage).unwrap().matrix().w_axis.x, 100.0);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn snap(&mut self) {
        self.before = None;
    }
}

/// The plugin for [`Interpolated`]. It brings [`TransformSystems`] with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolation;

impl Plugin for Interpolation {
    fn dependencies(&self, plugins: &mut Plugins) {
        plugins.add(TransformSystems);
    }

    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.add_all((RememberPosesSystem, InterpolateSystem));
    }
}

#[system_group(no_bootstrap, local, group = FixedStep, first, before = BeginFixedStep)]
struct BeforeTick;

#[system(no_bootstrap, parallel, group = BeforeTick)]
fn remember_poses(world: &LocalToWorld, pose: &mut Interpolated) {
    pose.before = Some(world.0);
}

#[system(no_bootstrap, parallel, group = Presentation, first, after = BeginPresentation)]
fn interpolate(world: &LocalToWorld, pose: &mut Interpolated, ahead: Overstep<FixedStep>) {
    pose.matrix =
        pose.before.map_or(world.0, |before| between(before, world.0, ahead.get().clamp(0.0, 1.0)));
}

/// The rotation turns, and all else, shear too, goes in a straight line.
#[allow(
    clippy::disallowed_methods,
    reason = "the pose is local, so its last bits may differ by platform"
)]
fn between(from: Mat4, to: Mat4, part: f32) -> Mat4 {
    let (a, b) = (Mat3::from_mat4(from), Mat3::from_mat4(to));
    let straight = |a: Mat3, b: Mat3| a + (b - a) * part;
    let is_flat = |it: Mat3| it.determinant() == 0.0;
    let axes = if a == b {
        b
    } else if is_flat(a) || is_flat(b) {
        straight(a, b)
    } else {
        let [p, q] = [from, to].map(|it| it.to_scale_rotation_translation().1.normalize());
        Mat3::from_quat(p.slerp(q, part))
            * straight(Mat3::from_quat(p.inverse()) * a, Mat3::from_quat(q.inverse()) * b)
    };
    Mat4 { w_axis: from.w_axis + (to.w_axis - from.w_axis) * part, ..Mat4::from_mat3(axes) }
}
