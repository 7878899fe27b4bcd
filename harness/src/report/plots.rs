//! Which plots a study gets, and what they show.

mod axis;
mod canvas;
mod style;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::published;
use crate::store::file_name;
use crate::summary::{Results, Row, StudyInfo};
use axis::Axis;
use style::Style;

pub const MOST_PLOTTED_STUDIES: usize = 24;
/// A plot shows at most this many learners: the most accurate.
const MOST_LEARNERS: usize = 16;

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
}

struct Series {
    /// Empty for a series that the legend leaves out.
    label: String,
    style: Style,
    points: Vec<Point>,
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
        let bar =
            row.test_interval.map(|interval| [interval.low, interval.high].map(|end| place(100.0 * end)));
        Some(Self { at: place(100.0 * row.scores.test_accuracy?), bar })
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
        is_drawable.then(|| Self { title, subtitle, x: x(&xs), y: y(&ys), series })
    }
}

pub fn draw(results: &Results) -> Result<Vec<Plot>> {
    let charts = results.unstaged().take(MOST_PLOTTED_STUDIES).flat_map(|study| {
        let data = Data::new(results, study);
        let charts = match study.has_no_right_answers() {
            true => vec![("suffixed", data.suffixed())],
            false => vec![
                ("accuracy", data.accuracy()),
                ("learning", data.learning()),
                ("training", data.training()),
                ("time", data.time()),
                ("overregularisation", data.overregularisation()),
            ],
        };
        charts.into_iter().filter_map(move |(kind, chart)| {
            Some((study.name.as_str(), format!("{kind}-{}", file_name(&study.name)), chart?))
        })
    });
    let charts = charts.chain(stages(results).map(|chart| ("", "stages".to_owned(), chart)));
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
        Series { label: label.to_string(), style, points: rows.iter().filter_map(point).collect() }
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

/// Each row's look. Rows of one learner share its colour.
fn styles(rows: &[&Row]) -> Vec<Style> {
    let style = |(index, row): (usize, &&Row)| {
        let variant =
            rows[..index].iter().filter(|other| other.subject.learner == row.subject.learner).count();
        Style::new(row.subject.family, row.shade, variant)
    };
    rows.iter().enumerate().map(style).collect()
}

struct Data<'a> {
    study: &'a StudyInfo,
    all: &'a [Row],
    /// The plotted learners at the largest training size, by label, each with its look.
    learners: IndexMap<&'a str, (&'a Row, Style)>,
}

impl<'a> Data<'a> {
    fn new(results: &'a Results, study: &'a StudyInfo) -> Self {
        let accuracy = |row: &Row| row.scores.test_accuracy.unwrap_or_default();
        let scored = results
            .final_rows(&study.name)
            .iter()
            .filter(|row| row.scores.test_accuracy.is_some())
            .enumerate();
        let best = scored.sorted_by(|a, b| accuracy(b.1).total_cmp(&accuracy(a.1))).take(MOST_LEARNERS);
        let rows = best.sorted_by_key(|(index, _)| *index).map(|(_, row)| row).collect_vec();
        let learners = rows
            .iter()
            .zip(styles(&rows))
            .map(|(row, style)| (row.subject.label.as_str(), (*row, style)))
            .collect();
        Self { study, all: results.rows(&study.name), learners }
    }

    fn title(&self, what: &str) -> String {
        format!("{}: {what}", self.study.name)
    }

    fn size(&self) -> String {
        format!(
            "{} training examples",
            self.learners.first().map_or(0, |(_, (row, _))| row.subject.train_size)
        )
    }

    fn series(&self, points: impl Fn(&Row) -> Vec<Point>) -> Vec<Series> {
        let series = self.learners.values().map(|&(row, style)| Series {
            label: name(row),
            style,
            points: points(row),
        });
        series.filter(|series| !series.points.is_empty()).collect()
    }

    fn accuracy(&self) -> Option<Chart> {
        let (mut series, mut reported, mut families) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &(row, style)) in self.learners.values().enumerate() {
            let (y, family) = (-(index as f64), row.subject.family);
            reported.extend(published::accuracy(self.study, row).map(|accuracy| Point::bare(accuracy, y)));
            series.push(Series {
                label: String::new(),
                style,
                points: Point::of(row, |accuracy| (accuracy, y)).into_iter().collect(),
            });
            families.push(family);
        }
        let keys = families.into_iter().unique().map(|family| Series {
            label: family.to_string(),
            style: Style::of_family(family),
            points: Vec::new(),
        });
        series.extend(keys.chain((!reported.is_empty()).then(|| Series {
            label: "published".to_owned(),
            style: Style::PUBLISHED,
            points: reported,
        })));
        let names = self
            .learners
            .values()
            .map(|(row, _)| {
                format!(
                    "{}  {}",
                    name(row),
                    super::numbers::percent(row.scores.test_accuracy.unwrap_or_default())
                )
            })
            .collect_vec();
        let subtitle = format!("{}; bars are 95% intervals", self.size());
        Chart::new(
            self.title("accuracy by learner"),
            subtitle,
            series,
            |xs| Axis::percent("test accuracy (%)", xs),
            |_| Axis::names(&names),
        )
    }

    fn learning(&self) -> Option<Chart> {
        let sizes = self.all.iter().map(|row| row.subject.train_size as f64).dedup().collect_vec();
        let series = self.series(|last| {
            let rows =
                self.all.iter().filter(|row| row.subject.label == last.subject.label && sizes.len() > 1);
            rows.filter_map(|row| Point::of(row, |accuracy| (row.subject.train_size as f64, accuracy)))
                .collect()
        });
        let (x, y) = (
            |_: &[f64]| Axis::sizes("training examples (log scale)", &sizes),
            |ys: &[f64]| Axis::percent("test accuracy (%)", ys),
        );
        Chart::new(self.title("learning curves"), "Bars are 95% intervals".to_owned(), series, x, y)
    }

    fn training(&self) -> Option<Chart> {
        let curve = |accuracy: fn(&crate::cell::Checkpoint) -> f64| {
            self.series(|row| {
                row.curve.iter().map(|at| Point::bare(at.epoch as f64, 100.0 * accuracy(at))).collect()
            })
        };
        let on_test = curve(|at| at.test_accuracy)
            .into_iter()
            .map(|series| Series { label: series.label + ", test", ..series });
        let on_training = curve(|at| at.train_accuracy).into_iter().map(|series| Series {
            label: series.label + ", train",
            style: series.style.dashed(),
            ..series
        });
        let subtitle = format!("{}; scored on up to 300 of each part", self.size());
        let (x, y) = (
            |xs: &[f64]| Axis::counts("epoch (log scale)", xs),
            |ys: &[f64]| Axis::percent("accuracy (%)", ys),
        );
        Chart::new(self.title("training curves"), subtitle, on_training.interleave(on_test).collect(), x, y)
    }

    fn overregularisation(&self) -> Option<Chart> {
        let point =
            |at: &crate::cell::Checkpoint| Some(Point::bare(at.epoch as f64, 100.0 * at.overregularised?));
        let series = self.series(|row| row.curve.iter().filter_map(point).collect());
        let subtitle = format!("Irregular training verbs given the regular suffix; {}", self.size());
        let (x, y) = (
            |xs: &[f64]| Axis::counts("epoch (log scale)", xs),
            |ys: &[f64]| Axis::percent("regularised (%)", ys),
        );
        Chart::new(self.title("over-regularisation"), subtitle, series, x, y)
    }

    /// Figure 1 of Ling, Cherwenka and Marinov: a line for each learner and group of invented verbs.
    fn suffixed(&self) -> Option<Chart> {
        let group = |group: &str, start: f64| {
            self.series(|row| {
                let tags = row.scores.by_tag.iter().filter(|(tag, _)| tag.starts_with(group));
                (0..)
                    .zip(tags)
                    .filter_map(|(level, (_, subset))| {
                        Some(Point::bare(start + f64::from(level), 100.0 * subset.accuracy?))
                    })
                    .collect()
            })
        };
        let like_regulars =
            group("pseudo-regular", 3.0).into_iter().map(|series| Series { label: String::new(), ..series });
        let names = ["near", "middle", "distant", "near", "middle", "distant"].map(String::from);
        let x = |_: &[f64]| {
            Axis::categories("like irregular verbs                    like regular verbs", &names)
        };
        let subtitle = "By the invented verb's distance from real ones".to_owned();
        let series = group("pseudo-irregular", 0.0).into_iter().chain(like_regulars).collect();
        Chart::new(self.title("the regular suffix"), subtitle, series, x, |ys| {
            Axis::percent("suffixed (%)", ys)
        })
    }

    fn time(&self) -> Option<Chart> {
        let series = self.series(|row| {
            row.timing
                .and_then(|timing| Point::of(row, |accuracy| (timing.fit_cpu_s, 100.0 - accuracy)))
                .into_iter()
                .collect()
        });
        let subtitle = format!("{}; lower left is better", self.size());
        let (x, y) = (
            |xs: &[f64]| Axis::seconds("CPU time of a fit (log scale)", xs),
            |ys: &[f64]| Axis::percent("test error (%)", ys),
        );
        Chart::new(self.title("error against time"), subtitle, series, x, y)
    }
}

/// A row's label, shortened to fit, and marked if some of its cells did not run.
fn name(row: &Row) -> String {
    const MOST_LETTERS: usize = 30;
    let letters = row.subject.label.chars().collect_vec();
    let label = match letters.len().checked_sub(MOST_LETTERS + 1) {
        // The end of a label has the options that tell it from its neighbours.
        Some(_) => letters[..10]
            .iter()
            .chain(&['…'])
            .chain(&letters[letters.len() - (MOST_LETTERS - 11)..])
            .collect(),
        None => row.subject.label.clone(),
    };
    if row.cells_ok < row.cells { format!("{label} ({} of {})", row.cells_ok, row.cells) } else { label }
}
