//! The timings as text.

use std::fmt::Write;

use super::{MemberInfo, MemberKind, Schedule, Timing};

impl Schedule {
    /// The [`Timing`] of the frames, and of each member and job that ran, in milliseconds. It leaves out the groups without
    /// systems, and the playback points that took under a microsecond.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[system]
    /// fn think() {}
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// schedule.add(ThinkSystem).set_timing(true);
    /// for _ in 0..100 {
    ///     schedule.update(&mut world, 1.0 / 60.0)?;
    /// }
    /// let table = schedule.timing_table().to_string();
    /// println!("{table}");
    /// assert!(table.contains("think"));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn timing_table(&self) -> String {
        let (Some(frame), Ok(roots)) = (self.frame_timing(), self.members()) else {
            return "no frame has been timed; call `set_timing(true)` first\n".to_owned();
        };
        let mut rows = vec![("frame".to_owned(), frame)];
        roots.iter().for_each(|root| add_rows(root, 1, &mut rows));
        let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let mut table = format!("{:width$}  frames   mean ms  worst ms   wait ms\n", "");
        for (name, Timing { frames, mean, worst, wait }) in rows {
            let [mean, worst, wait] = [mean, worst, wait].map(|time| 1e3 * time.as_secs_f64());
            _ = writeln!(table, "{name:width$}{frames:8}{mean:10.3}{worst:10.3}{wait:10.3}");
        }
        table
    }
}

fn add_rows(member: &MemberInfo, depth: usize, rows: &mut Vec<(String, Timing)>) {
    let (indent, name, before) = ("  ".repeat(depth), member.name, rows.len());
    let jobs = member.jobs.iter();
    rows.extend(jobs.filter_map(|job| Some((format!("{indent}  job {}", job.name), job.timing?))));
    member.members.iter().for_each(|inner| add_rows(inner, depth + 1, rows));
    let row = member.timing.and_then(|timing| match member.kind {
        MemberKind::Group if rows.len() == before => None,
        MemberKind::PlaybackPoint => ((timing.mean + timing.wait).as_micros() > 0)
            .then(|| (format!("{indent}[{name}]"), timing)),
        _ => Some((format!("{indent}{name}"), timing)),
    });
    rows.splice(before..before, row);
}
