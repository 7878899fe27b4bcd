//! Which plots a study gets, and what they show.

mod axis;
mod canvas;
mod matrix;
mod measures;
mod study;
mod style;
mod wugs;

use anyhow::Result;

use itertools::Itertools;
use rayon::prelude::*;

use crate::files::file_name;
use crate::summary::{Interval, Results, Row};
use axis::Axis;
use study::{Data, styles};
use style::Style;

pub const MOST_PLOTTED_STUDIES: usize = 24;

pub struct Plot {
    /// Empty for a plot across studies.
    pub study: String,
    /// The file's name, without its extension.
    pub name: String,
    pub title: String,
    pub svg: String,
    pub png: Vec<u8>,
}

/// A plot before it is drawn.
struct Chart {
    title: String,
    subtitle: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    /// A heat map's tiles, line by line. The axes' ticks name its lines and columns.
    tiles: Vec<Tile>,
}

struct Tile {
    /// From 0 to 1; `None` leaves the tile blank.
    shade: Option<f64>,
    text: String,
}

struct Series {
    /// Empty for a series that the legend leaves out.
    label: String,
    style: Style,
    points: Vec<Point>,
    /// What is written beside each point, if anything.
    names: Vec<String>,
}

#[derive(Clone, Copy)]
struct Point {
    at: (f64, f64),
    /// The two ends of an interval's bar.
    bar: Option<[(f64, f64); 2]>,
}

impl Point {
    fn bare(x: f64, y: f64) -> Self {
        Self { at: (x, y), bar: None }
    }

    /// A row's accuracy and interval in per cent, put in place by `place`.
    fn of(row: &Row, place: impl Fn(f64) -> (f64, f64)) -> Option<Self> {
        Some(Self::with_interval(row.scores.test_accuracy?, row.test_interval, place))
    }

    fn with_interval(accuracy: f64, interval: Option<Interval>, place: impl Fn(f64) -> (f64, f64)) -> Self {
        let bar = interval.map(|interval| [interval.low, interval.high].map(|end| place(100.0 * end)));
        Self { at: place(100.0 * accuracy), bar }
    }
}

impl Chart {
    fn new(
        title: String,
        subtitle: String,
        series: Vec<Series>,
        x: impl Fn(&[f64]) -> Axis,
        y: impl Fn(&[f64]) -> Axis,
    ) -> Option<Self> {
        let points = series.iter().flat_map(|series| &series.points);
        let (xs, ys): (Vec<f64>, Vec<f64>) =
            points.flat_map(|point| point.bar.into_iter().flatten().chain([point.at])).unzip();
        let is_drawable = !xs.is_empty() && xs.iter().chain(&ys).all(|value| value.is_finite());
        is_drawable.then(|| Self { title, subtitle, x: x(&xs), y: y(&ys), series, tiles: Vec::new() })
    }

    fn heat_map(
        title: String,
        subtitle: String,
        lines: &[String],
        columns: &[String],
        tile: impl Fn(usize, usize) -> Tile,
    ) -> Self {
        let tiles = (0..lines.len())
            .cartesian_product(0..columns.len())
            .map(|(line, column)| tile(line, column))
            .collect();
        Self {
            title,
            subtitle,
            x: Axis::categories("", columns),
            y: Axis::names(lines),
            series: Vec::new(),
            tiles,
        }
    }
}

pub fn draw(results: &Results) -> Result<Vec<Plot>> {
    let charts = results.unstaged().take(MOST_PLOTTED_STUDIES).flat_map(|study| {
        let data = Data::new(results, study);
        let usual = match study.has_no_right_answers() {
            true => vec![("suffixed", data.suffixed())],
            false => vec![
                ("accuracy", data.accuracy()),
                ("learning", data.learning()),
                ("training", data.training()),
                ("time", data.time()),
                ("overregularisation", data.overregularisation()),
                ("loss", results.outline.losses.get(&study.name).and_then(|what| data.loss(what))),
                ("regularised-known", data.regularised("known")),
                ("regularised-new", data.regularised("new")),
                ("gains", data.gains(results)),
                ("families", matrix::families(results, &data)),
                ("tags", data.errors_by_tag()),
                ("where", data.activity(&results.cells)),
                ("order", data.word_order()),
            ],
        };
        let probes = data
            .rows()
            .flat_map(|row| row.scores.probes.keys())
            .unique()
            .filter(|_| results.outline.probe_curves.contains(&study.name));
        let probes = probes.map(|probe| (probe.clone(), data.probe(probe))).collect_vec();
        let charts = usual
            .into_iter()
            .map(|(kind, chart)| (kind.to_owned(), chart))
            .chain(probes)
            .chain(data.dissociations())
            .chain(wugs::charts(results, &study.name));
        charts.filter_map(move |(kind, chart)| {
            Some((study.name.as_str(), format!("{}-{}", file_name(&kind), file_name(&study.name)), chart?))
        })
    });
    let charts = charts.chain(stages(results).map(|chart| ("", "stages".to_owned(), chart)));
    let charts = charts.chain(matrix::heat_map(results).map(|chart| ("", "matrix".to_owned(), chart)));
    let draw = |(study, name, chart): (&str, String, Chart)| {
        let (svg, png) = canvas::render(&chart)?;
        Ok(Plot { study: study.to_owned(), name, title: chart.title, svg, png })
    };
    charts.collect_vec().into_par_iter().map(draw).collect()
}

/// Accuracy on the irregular verbs at each stage, or else on all examples.
fn stages(results: &Results) -> Option<Chart> {
    let labels = super::analyses::by_stage(results);
    let irregular = |row: &Row| row.scores.by_tag.get("irregular")?.accuracy;
    let rows = labels.values().filter_map(|rows| rows.values().next().copied()).collect_vec();
    let has_irregulars = rows.iter().all(|row| irregular(row).is_some());
    let series = labels.iter().zip(styles(&rows)).map(|((label, rows), style)| {
        let point = |(stage, row): (&usize, &&Row)| {
            Some(Point::bare(
                *stage as f64,
                100.0 * if has_irregulars { irregular(row) } else { row.scores.test_accuracy }?,
            ))
        };
        Series {
            names: Vec::new(),
            label: label.to_string(),
            style,
            points: rows.iter().filter_map(point).collect(),
        }
    });
    let what = if has_irregulars { "irregular verbs" } else { "all examples" };
    let (x, y) = (
        |_: &[f64]| Axis::categories("stage", &results.outline.stages),
        |ys: &[f64]| Axis::percent("test accuracy (%)", ys),
    );
    Chart::new(
        format!("Accuracy on {what}, by stage"),
        "Means over repeats".to_owned(),
        series.collect(),
        x,
        y,
    )
}
