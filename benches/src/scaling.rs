//! Shows how our costs grow with the number of entities and of archetypes.

use std::iter;

use crate::contestant::Contestant;
use crate::markdown::{self, count, figure};
use crate::meter::Meter;
use crate::race::{self, Mismatch};
use crate::rows::{self, Effort};
use crate::{heap, lineup, ours, peers};

/// What the table calls each piece of work, and the row that does it.
const WORK: [(&str, &str); 6] = [
    ("move", "move_1m"),
    ("spawn a batch in a new world", "spawn_batch_cold"),
    ("spawn one by one in an emptied world", "spawn_one_warm"),
    ("record and play back spawns", "deferred_spawn"),
    ("record and play back despawns", "deferred_despawn"),
    ("move and propagate wide trees", "wide_moving"),
];

/// The peers join only in a check, where they vouch for our checksums.
pub fn entities(effort: Effort) -> Result<String, Mismatch> {
    let sizes = effort.pick(&[10_000, 100_000, 1_000_000, 10_000_000][..], &[1_000, 3_000]);
    let mut lines = Vec::new();
    for (name, id) in WORK {
        let row = rows::find(id);
        let mut cells = vec![name.to_owned(), markdown::code(id)];
        for &size in sizes {
            let mut field = effort.pick::<fn(_, _) -> _>(ours::contestants, lineup::contestants)(
                row.work, size,
            );
            field.retain(|contestant| contestant.in_ratio);
            let medians = race::medians(id, effort.pace(row.pace), &mut field)?;
            cells.push(figure(medians[0] / row.work.items(size) as f64));
        }
        lines.push(cells);
    }
    Ok(markdown::table(
        "Our median time in ns per entity, by the number of entities:",
        ["Work", "As in"].map(String::from).into_iter().chain(sizes.iter().copied().map(count)),
        lines,
    ))
}

/// Each frame counts with its median over a few runs. That keeps the pauses
/// which a library makes every time, and drops those of the machine.
pub fn growth(effort: Effort) -> Result<String, Mismatch> {
    const RUNS: usize = 3;
    const PER_FRAME: usize = 1_000;
    let frames = effort.pick(5_000, 3);

    let (mut names, mut runs) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let mut field = vec![ours::growth::growing(PER_FRAME)];
        field.extend(peers::growing(PER_FRAME));
        names = field.iter().map(|contestant| contestant.library).collect();
        let play = |contestant: &mut Contestant| {
            heap::release_free_pages();
            contestant.play(frames, Meter::Time { repeats: 1 })
        };
        runs.push(field.iter_mut().map(play).collect::<Vec<_>>());
        race::compare_checksums("growth", &mut field)?;
    }

    let line = |(index, name): (usize, &str)| {
        let typical =
            |frame| race::median(&mut Vec::from_iter(runs.iter().map(|run| run[index][frame])));
        let mut times: Vec<f64> = (0..frames).map(typical).collect();
        let worst = (0..frames).max_by(|&a, &b| times[a].total_cmp(&times[b])).unwrap();
        let worst_time = times[worst];
        let median = race::median(&mut times);
        [name.to_owned(), figure(median / 1e6), figure(worst_time / 1e6), count(worst * PER_FRAME)]
    };
    Ok(markdown::table(
        &format!(
            "Frames that each spawn {} entities of 100 bytes one by one, up to {}, in ms:",
            count(PER_FRAME),
            count(PER_FRAME * frames),
        ),
        ["Library", "Median frame", "Worst frame", "Entities before the worst"],
        names.into_iter().enumerate().map(line),
    ))
}

/// The query is warm: it has already tested each archetype once.
pub fn archetypes(effort: Effort) -> Result<String, Mismatch> {
    const ENTITIES: usize = 100;
    let others = [0, effort.pick(10_000, 100)];

    let [alone, crowded] = others.map(|archetypes| ours::unmatched::moving(archetypes, ENTITIES));
    let mut field: Vec<_> = iter::zip(alone, crowded).flat_map(<[_; 2]>::from).collect();
    let medians = race::medians("archetypes", effort.pace(rows::repeated(200)), &mut field)?;
    Ok(markdown::table(
        &format!(
            "Moving {ENTITIES} entities, in ns, by the number of archetypes that do not match:"
        ),
        iter::once("How".to_owned()).chain(others.map(count)),
        iter::zip(field.chunks(2), medians.chunks(2))
            .map(|(pair, times)| [pair[0].variant.clone(), figure(times[0]), figure(times[1])]),
    ))
}
