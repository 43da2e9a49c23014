//! A quaternion as three angles in degrees, applied about Z, then X, then Y, as in Unity.

use ecs_reflect::{Value, json};
use egui::Ui;
use glam::{DQuat, EulerRot};

use super::scalars::{self, Slot};

pub(super) fn is_quaternion(ty: &str) -> bool {
    ty.starts_with("glam::") && ty.ends_with("Quat")
}

/// `None` if the value is no rotation, and so has to be shown as four numbers.
pub(super) fn parse(value: &Value) -> Option<DQuat> {
    let [x, y, z, w] = &value.as_array()?[..] else { return None };
    let rotation = DQuat::from_xyzw(x.as_f64()?, y.as_f64()?, z.as_f64()?, w.as_f64()?);
    ((rotation.length() - 1.0).abs() < 0.01).then(|| rotation.normalize())
}

pub(super) fn show(ui: &mut Ui, slot: Slot, rotation: DQuat) -> Option<Value> {
    // Many angles give one rotation. Those that the user chose stay while they fit, or a drag would jump at 90°.
    let id = ui.id().with("angles");
    let chosen = ui.data(|data| data.get_temp(id));
    let mut angles =
        chosen.filter(|&it| from_angles(it).abs_diff_eq(rotation, 1e-6)).unwrap_or_else(|| {
            let (y, x, z) = rotation.to_euler(EulerRot::YXZ);
            [x, y, z].map(f64::to_degrees)
        });
    let mut is_changed = false;
    for (angle, axis) in angles.iter_mut().zip(super::AXES) {
        let name = &format!("{}.{axis}", slot.name);
        if let Some(new) = scalars::degrees(ui, Slot { name, ..slot }, *angle) {
            (*angle, is_changed) = (new, true);
        }
    }
    is_changed.then(|| {
        ui.data_mut(|data| data.insert_temp(id, angles));
        json!(from_angles(angles).to_array())
    })
}

fn from_angles(angles: [f64; 3]) -> DQuat {
    let [x, y, z] = angles.map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, y, x, z)
}
