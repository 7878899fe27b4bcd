//! The test items on which learners disagree.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use wugbench_learners::Family;

use super::Run;
use super::numbers::{NONE, readable};
use super::tables::Table;
use crate::plan::Planned;

/// Bounds on the list, which keep the page quick to open. `items.csv` has every prediction.
const MOST_ITEMS: usize = 3000;
const MOST_LEARNERS: usize = 12;
const MOST_REPEATS: usize = 10;

/// For each study, a table of the input, its tags, the target, and each learner's answer. It covers
/// the first fits at the largest training size.
pub fn disagreements(run: &Run) -> Vec<Table> {
    let room = MOST_ITEMS / run.plan.studies.len().max(1);
    let studies = run.plan.cells.chunk_by(|a, b| a.study == b.study);
    studies.map(|cells| of_study(run, cells, room)).filter(|table| !table.rows.is_empty()).collect()
}

fn of_study(run: &Run, cells: &[Planned], room: usize) -> Table {
    let last = cells.iter().map(|cell| cell.step).max();
    let cells = cells.iter().filter(|cell| Some(cell.step) == last && cell.key.refit == 0).collect_vec();
    let labels = cells.iter().map(|cell| &cell.label).unique().take(MOST_LEARNERS).collect_vec();
    let phonemes = run.plan.studies[cells[0].study].phonemes;
    let (mut rows, mut listed) = (Vec::new(), FxHashSet::default());
    for cells in cells.chunk_by(|a, b| a.key.repeat == b.key.repeat).take(MOST_REPEATS) {
        let Some(items) =
            (rows.len() < room && labels.len() > 1).then(|| run.store.items(&cells[0].key.split)).flatten()
        else {
            break;
        };
        let predictions =
            |cell: &&Planned| run.store.cell(cell).ok().flatten().map_or_default(|cell| cell.predictions);
        let predictions = cells.iter().take(labels.len()).map(predictions).collect_vec();
        // A baseline differs from the others nearly everywhere, so it counts only for want of others.
        let mut counts = cells.iter().map(|cell| cell.family != Family::Baseline).collect_vec();
        if counts.iter().filter(|&&counts| counts).count() < 2 {
            counts.fill(true);
        }
        for (index, item) in items.into_iter().enumerate() {
            let answers = predictions.iter().map(|answers| answers.get(index));
            let agree = answers
                .clone()
                .zip(&counts)
                .filter_map(|(answer, &counts)| answer.filter(|_| counts))
                .all_equal();
            if rows.len() < room && !agree && listed.insert(item.input.clone()) {
                let answers = answers.map(|answer| readable(answer.map_or(NONE, String::as_str), phonemes));
                rows.push(
                    [readable(&item.input, phonemes), item.tags.join(", "), readable(&item.answer, phonemes)]
                        .into_iter()
                        .chain(answers)
                        .collect(),
                );
            }
        }
    }
    let cut = if rows.len() == room { "the first " } else { "" };
    let caption = format!("{}: {cut}{} items", run.plan.studies[cells[0].study].name, rows.len());
    let header = ["input", "tags", "target"].into_iter().chain(labels.into_iter().map(String::as_str));
    Table::new(caption, header, rows.into_iter())
}
