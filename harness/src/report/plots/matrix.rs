//! The plots of every learner against every study.

use itertools::Itertools;
use wugbench_learners::Family;

use super::axis::Axis;
use super::study::Data;
use super::style::Style;
use super::{Chart, Point, Series, Tile};
use crate::report::matrix;
use crate::report::numbers::percent;
use crate::summary::Results;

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
        match (row.scores.test_accuracy.filter(|_| row.rank.is_some()), skip) {
            (Some(accuracy), _) => {
                let mark =
                    if grid.values().filter_map(|rows| rows[column]?.rank).all(|rank| Some(rank) >= row.rank)
                    {
                        " ★"
                    } else {
                        ""
                    };
                Tile { shade: Some(accuracy * accuracy), text: percent(accuracy) + mark }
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
        "At the largest training size. A star marks the best; the report gives each skip's reason."
            .to_owned();
    Some(Chart::heat_map(
        "Test accuracy (%) of every learner on every task".to_owned(),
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
        let points = matrix::best_of(family, rows)
            .into_iter()
            .filter_map(|row| Point::of(row, |accuracy| (row.subject.train_size as f64, accuracy)));
        Series {
            names: Vec::new(),
            label: family.to_string(),
            style: Style::new(family, usize::from(family == Family::Connectionist), 0),
            points: points.collect(),
        }
    });
    let (x, y) = (
        |_: &[f64]| Axis::sizes("training examples (log scale)", &sizes),
        |ys: &[f64]| Axis::percent("test accuracy (%)", ys),
    );
    let series = series.filter(|series| !series.points.is_empty()).collect();
    Chart::new(data.title("the best of each family"), "Bars are 95% intervals".to_owned(), series, x, y)
}
