//! Every learner against every study: skips, ranks, the frontier, and which family leads where.

use indexmap::IndexMap;
use itertools::Itertools;
use wugbench_learners::Family;

use super::numbers::{duration, interval, or_none, percent};
use super::tables::{Table, line};
use crate::cell::Status;
use crate::summary::{Results, Row, StudyInfo, Verdict};

fn accuracy(row: &Row) -> f64 {
    row.scores.test_accuracy.unwrap_or_default()
}

/// Each learner's row in each study, at its largest training size. Families stand together.
pub fn grid(results: &Results) -> IndexMap<&str, Vec<Option<&Row>>> {
    let mut grid: IndexMap<&str, Vec<Option<&Row>>> = IndexMap::new();
    for (column, study) in results.studies.iter().enumerate() {
        for row in results.final_rows(&study.name) {
            grid.entry(&row.subject.label).or_insert_with(|| vec![None; results.studies.len()])[column] =
                Some(row);
        }
    }
    grid.sort_by_cached_key(|_, rows| rows.iter().flatten().next().map(|row| row.subject.family));
    grid
}

/// The reasons for skips. The heat map refers to them by number, from 1.
pub fn reasons(results: &Results) -> Vec<&str> {
    let skipped = grid(results).into_values().flatten().flatten().filter(|row| row.status == Status::Skipped);
    skipped.filter_map(|row| row.reason.as_deref()).unique().collect()
}

pub fn skips(results: &Results) -> Table {
    let lines = reasons(results).into_iter().enumerate().map(|(index, reason)| {
        let rows = results.summary.iter().filter(|row| row.reason.as_deref() == Some(reason));
        vec![
            (index + 1).to_string(),
            rows.map(|row| &row.subject.label).unique().join(", "),
            reason.to_owned(),
        ]
    });
    Table { names: 3, ..Table::new("Why a learner skips a task.", ["skip", "learners", "reason"], lines) }
}

pub fn ranks(results: &Results) -> Table {
    let cells = |(label, rows): (&str, Vec<Option<&Row>>)| {
        let ranked = |row: &Row| {
            let rank = if row.unfitted { "unfitted".to_owned() } else { row.rank?.to_string() };
            Some(format!("{rank} ({})", row.subject.representation))
        };
        line(label, rows.iter().map(|row| or_none(row.and_then(ranked), |text| text)))
    };
    let header = line("learner", results.studies.iter().map(|study| study.name.clone()));
    Table::new(
        "Each learner's rank among those that serve the task, and its representation.",
        header,
        grid(results).into_iter().map(cells),
    )
}

/// The rows that no other beats in both accuracy and time, fastest first.
pub fn unbeaten<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<&'a Row> {
    let timed = rows.filter(|row| row.rank.is_some()).filter_map(|row| Some((row.timing?.fit_cpu_s, row)));
    let mut best = f64::NEG_INFINITY;
    let is_best_yet = |row: &&Row| {
        let before = best;
        best = best.max(accuracy(row));
        best > before
    };
    timed.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row).filter(is_best_yet).collect()
}

pub fn frontier(results: &Results) -> Table {
    let rows = results.studies.iter().flat_map(|study| unbeaten(results.final_rows(&study.name).iter()));
    let cells = |row: &Row| {
        line(
            &row.subject.study,
            [
                row.subject.label.clone(),
                row.subject.representation.to_string(),
                percent(accuracy(row)),
                or_none(row.timing, |timing| duration(timing.fit_cpu_s)),
            ],
        )
    };
    let caption = "The accuracy-time frontier: the learners that no faster one matches.";
    Table {
        names: 3,
        ..Table::new(caption, ["data", "learner", "representation", "test", "fit"], rows.map(cells))
    }
}

/// For each study, the best symbolic learner against the best network, size by size.
pub fn findings(results: &Results) -> Vec<String> {
    let at_size = |verdict: &Verdict| {
        let symbolic = verdict.best_of(Family::Symbolic)?;
        let Some(network) = verdict.best_of(Family::Connectionist) else {
            return (!verdict.unfitted.is_empty())
                .then(|| format!("unknown at {}, where no network is fitted", verdict.train_size));
        };
        Some(format!(
            "{:+.1} at {} ({} and {}; {})",
            100.0 * (symbolic.accuracy - network.accuracy),
            verdict.train_size,
            symbolic.label,
            network.label,
            verdict.symbolic_lead.map_or("no verdict".to_owned(), interval)
        ))
    };
    let contest = |study: &StudyInfo| {
        let sizes = results.verdicts(&study.name).filter_map(at_size).join(", ");
        (!sizes.is_empty()).then(|| {
            format!(
                "On {}, the best symbolic learner's lead over the best network, in points and with a 95% interval that allows for both picks, is {sizes}.",
                study.name
            )
        })
    };
    results.studies.iter().filter(|_| results.outline.matrix).filter_map(contest).collect()
}
