//! The plots of every learner against every study.

use itertools::Itertools;
use wugbench_learners::Family;

use super::axis::Axis;
use super::study::{Data, is_simple_rule, reference};
use super::style::Style;
use super::{Chart, Point, Series, Tile};
use crate::report::matrix;
use crate::report::numbers::percent;
use crate::summary::{Results, Verdict};

pub fn heat_map(results: &Results) -> Option<Chart> {
    let (grid, reasons) =
        results.outline.matrix.then(|| (matrix::grid(results), matrix::reasons(results)))?;
    let name = |(label, rows): (&&str, &Vec<Option<_>>)| {
        rows.iter()
            .flatten()
            .next()
            .map_or_default(|row: &&crate::summary::Row| format!("{label} ({})", row.subject.family))
    };
    let tile = |line: usize, column: usize| {
        let Some(row) = grid[line][column] else { return Tile { shade: None, text: String::new() } };
        let skip = reasons.iter().position(|&reason| Some(reason) == row.reason.as_deref());
        match (row.scores.test_accuracy.filter(|_| row.cells_ok == row.cells), skip) {
            (Some(accuracy), _) if row.unfitted => {
                Tile { shade: None, text: format!("({})", percent(accuracy)) }
            }
            (Some(accuracy), _) => {
                let is_best =
                    results.verdict_on(row).is_some_and(|verdict| verdict.has_among_best(&row.subject.label));
                Tile {
                    shade: Some(accuracy * accuracy),
                    text: percent(accuracy) + if is_best { " ★" } else { "" },
                }
            }
            (None, Some(skip)) => Tile { shade: None, text: format!("skip {}", skip + 1) },
            (None, None) => Tile { shade: None, text: row.status.to_string() },
        }
    };
    let (names, studies) = (
        grid.iter().map(name).collect_vec(),
        results.studies.iter().map(|study| study.name.clone()).collect_vec(),
    );
    let subtitle =
        "At the largest size. ★ cannot be told from the best; ( ) has not fitted its training part."
            .to_owned();
    Some(Chart::heat_map(
        "Test accuracy (%) of each learner on each task that it serves".to_owned(),
        subtitle,
        &names,
        &studies,
        tile,
    ))
}

pub fn families(results: &Results, data: &Data) -> Option<Chart> {
    let rows = results.rows(&data.study.name);
    let sizes = rows.iter().map(|row| row.subject.train_size as f64).dedup().collect_vec();
    let families = rows
        .iter()
        .map(|row| row.subject.family)
        .unique()
        .sorted()
        .filter(|_| results.outline.matrix && sizes.len() > 1);
    let series = families.map(|family: Family| {
        let point = |verdict: &Verdict| {
            let best = verdict.best_of(family)?;
            Some(Point::with_interval(best.accuracy, Some(best.interval), |accuracy| {
                (verdict.train_size as f64, accuracy)
            }))
        };
        Series {
            names: Vec::new(),
            label: family.to_string(),
            style: Style::new(
                family,
                usize::from(matches!(family, Family::Connectionist | Family::Baseline)),
                0,
            ),
            points: results.verdicts(&data.study.name).filter_map(point).collect(),
        }
    });
    let rule = rows.iter().filter(|row| is_simple_rule(row) && results.outline.matrix && sizes.len() > 1);
    let rule = rule.filter_map(|row| {
        Some(Point::bare(row.subject.train_size as f64, 100.0 * row.scores.test_accuracy?))
    });
    let series = series.chain([reference(rule.collect())]);
    let (x, y) = (
        |_: &[f64]| Axis::sizes("training examples (log scale)", &sizes),
        |ys: &[f64]| Axis::percent("test accuracy (%)", ys),
    );
    let series = series.filter(|series| !series.points.is_empty()).collect();
    Chart::new(
        data.title("the best of each family"),
        "Bars are 95% intervals that allow for the pick".to_owned(),
        series,
        x,
        y,
    )
}
