//! The plots of a wug test.

use itertools::Itertools;

use super::axis::Axis;
use super::style::Style;
use super::{Chart, Point, Series, Tile};
use crate::report::numbers::percent;
use crate::report::wugs::describe;
use crate::statistics::ranks_within;
use crate::summary::{ALL, Measure, Results, WugTest};

const CLASSES: [(bool, &str); 2] = [(true, "regular"), (false, "irregular")];
/// With more items than this, labels would hide the points.
const MOST_LABELLED: usize = 200;
const MOST_SCATTERS: usize = 20;

/// Each chart with the start of its file's name.
pub fn charts(results: &Results, study: &str) -> Vec<(String, Option<Chart>)> {
    let tests = results.wugs.iter().filter(|test| test.study == study).collect_vec();
    let mut charts = Vec::new();
    for test in &tests {
        let name = |what| format!("{what}-{}", test.condition.replace(' ', "-"));
        charts.extend([(name("people"), correlations(test)), (name("kinds"), kinds(test))]);
    }
    if let Some(test) = tests.iter().min_by_key(|test| (test.condition != ALL, test.items.len())) {
        let labels = test.items.iter().flat_map(|item| item.scores.keys()).unique().take(MOST_SCATTERS);
        charts.extend(labels.map(|label| (format!("items-{label}"), scatter(test, label))));
    }
    charts
}

fn series(points: impl Fn(bool, f64) -> (Vec<Point>, Vec<String>)) -> Vec<Series> {
    let series = |(index, (regular, label)): (usize, (bool, &str))| {
        let (points, names) = points(regular, 0.15 - 0.3 * index as f64);
        Series {
            label: label.to_owned(),
            style: Style { is_joined: false, ..Style::numbered(1 - index) },
            points,
            names,
        }
    };
    CLASSES.into_iter().enumerate().map(series).collect()
}

fn correlations(test: &WugTest) -> Option<Chart> {
    let measure = test.main_measure();
    let labels = test.labels(measure).cloned().collect_vec();
    let series = series(|regular, offset| {
        let point = |(line, label): (usize, &String)| {
            let (pearson, y) = (&test.agreement(label, measure, regular)?.pearson, offset - line as f64);
            Some(Point {
                at: (pearson.pooled?, y),
                bar: pearson.interval.map(|ends| ends.map(|end| (end, y))),
            })
        };
        (labels.iter().enumerate().filter_map(point).collect(), Vec::new())
    });
    let (title, subtitle) = (
        format!("{}: agreement with people", test.study),
        format!("{}: {}; 95% intervals", test.condition, describe(measure)),
    );
    Chart::new(title, subtitle, series, |xs| Axis::with_zero("Pearson's r", xs), |_| Axis::names(&labels))
}

fn kinds(test: &WugTest) -> Option<Chart> {
    let kinds = test.kinds.first()?.1.keys().cloned().collect_vec();
    let tile = |line: usize, column: usize| {
        let share = test.kinds[line].1.get(&kinds[column]).copied().unwrap_or(0.0);
        Tile { shade: Some(share.sqrt()), text: percent(share) }
    };
    let who = test.kinds.iter().map(|(who, _)| who.clone()).collect_vec();
    Some(Chart::heat_map(
        format!("{}: kinds of change (%)", test.study),
        format!("{}: shares of the forms produced", test.condition),
        &who,
        &kinds,
        tile,
    ))
}

/// Scores are shown as ranks, since a network's crowd at 0 and 1.
fn scatter(test: &WugTest, label: &str) -> Option<Chart> {
    let has_ratings = test.main_measure() == Measure::Rating;
    let items = test
        .items
        .iter()
        .filter_map(|item| {
            Some((item, *item.scores.get(label)?, if has_ratings { item.rating } else { item.production }?))
        })
        .collect_vec();
    let ranks = ranks_within(&items.iter().map(|(_, score, _)| *score).collect_vec(), 0.0);
    let series = series(|regular, _| {
        let own = items.iter().zip(&ranks).filter(|((item, ..), _)| item.is_regular == regular);
        let (points, names): (_, Vec<_>) = own
            .map(|((item, _, people), rank)| {
                (Point::bare(100.0 * (1.0 - rank / items.len() as f64), *people), item.name.clone())
            })
            .unzip();
        (points, if items.len() <= MOST_LABELLED { names } else { Vec::new() })
    });
    let y = |ys: &[f64]| {
        Axis::linear(if has_ratings { "people's mean rating" } else { "people's production rate" }, ys)
    };
    Chart::new(
        format!("{}: {label} against people", test.study),
        test.condition.clone(),
        series,
        |xs| Axis::percent("the model's mean score (percentile)", xs),
        y,
    )
}
