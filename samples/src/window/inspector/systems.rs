//! The schedule as a tree, with each member's time and switch.

use ecs_core::{MemberInfo, MemberKind, Schedule};
use kiss3d::egui::{Align, Id, Layout, RichText, ScrollArea, Ui};

pub(super) fn show(ui: &mut Ui, schedule: &mut Schedule) {
    let roots = match schedule.members() {
        Ok(roots) => roots,
        Err(error) => {
            ui.label(error.to_string());
            return;
        }
    };
    let id = Id::new("every member");
    let mut all = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    ui.checkbox(&mut all, RichText::new("Playback points and empty groups").weak());
    ui.data_mut(|data| data.insert_temp(id, all));
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| show_all(ui, schedule, &roots, all));
}

fn show_all(ui: &mut Ui, schedule: &mut Schedule, members: &[MemberInfo], all: bool) {
    for member in members.iter().filter(|member| all || has_system(member)) {
        ui.horizontal(|ui| show_one(ui, schedule, member));
        if member.kind == MemberKind::Group {
            ui.indent(member.id, |ui| show_all(ui, schedule, &member.members, all));
        }
    }
}

fn has_system(member: &MemberInfo) -> bool {
    member.kind == MemberKind::System || member.members.iter().any(has_system)
}

fn show_one(ui: &mut Ui, schedule: &mut Schedule, member: &MemberInfo) {
    let name = match member.kind {
        MemberKind::Group => RichText::new(member.name).strong(),
        MemberKind::PlaybackPoint => RichText::new(member.name).italics(),
        _ => RichText::new(member.name),
    };
    let mut enabled = member.enabled;
    let mut switch = ui.checkbox(&mut enabled, name);
    for job in &member.jobs {
        let variant = job.variant.map_or(String::new(), |variant| format!("{variant}, "));
        switch = switch.on_hover_text(format!("job {}: {variant}{}", job.name, job.isa));
    }
    if switch.changed() {
        schedule.set_member_enabled(member.id, enabled);
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| match member.time {
        Some(time) => ui.monospace(format!("{:.3} ms", 1e3 * time.as_secs_f64())),
        None => ui.weak("did not run"),
    });
}
