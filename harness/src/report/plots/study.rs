//! The plots of accuracy and time that every study gets.

use indexmap::IndexMap;
use itertools::Itertools;
use wugbench_learners::simple_rule;

use super::axis::Axis;
use super::style::Style;
use super::{Chart, Point, Series};
use crate::report::{numbers, published};
use crate::summary::{Results, Row, StudyInfo};

/// A plot shows at most this many learners: `simple-rule` and the most accurate.
const MOST_LEARNERS: usize = 16;

pub(super) fn is_simple_rule(row: &Row) -> bool {
    row.subject.learner == simple_rule::NAME
}

/// `simple-rule` as a line to read the learners against.
pub(super) fn reference(points: Vec<Point>) -> Series {
    Series { names: Vec::new(), label: simple_rule::NAME.to_owned(), style: Style::REFERENCE, points }
}

/// Each row's look. Rows of one learner share its colour.
pub(super) fn styles(rows: &[&Row]) -> Vec<Style> {
    let style = |(index, row): (usize, &&Row)| {
        let variant =
            rows[..index].iter().filter(|other| other.subject.learner == row.subject.learner).count();
        Style::new(row.subject.family, row.shade, variant)
    };
    rows.iter().enumerate().map(style).collect()
}

pub(super) struct Data<'a> {
    pub study: &'a StudyInfo,
    all: &'a [Row],
    /// The plotted learners at the largest training size, by label, each with its look.
    learners: IndexMap<&'a str, (&'a Row, Style)>,
}

impl<'a> Data<'a> {
    pub fn new(results: &'a Results, study: &'a StudyInfo) -> Self {
        let accuracy = |row: &Row| row.scores.test_accuracy.unwrap_or_default();
        let scored = results
            .final_rows(&study.name)
            .iter()
            .filter(|row| row.scores.test_accuracy.is_some())
            .enumerate();
        let best = scored.sorted_by(|a, b| accuracy(b.1).total_cmp(&accuracy(a.1)));
        let best = best.sorted_by_key(|(_, row)| !is_simple_rule(row)).take(MOST_LEARNERS);
        let rows = best.sorted_by_key(|(index, _)| *index).map(|(_, row)| row).collect_vec();
        let learners = rows
            .iter()
            .zip(styles(&rows))
            .map(|(row, style)| (row.subject.label.as_str(), (*row, style)))
            .collect();
        Self { study, all: results.rows(&study.name), learners }
    }

    pub fn rows(&self) -> impl Iterator<Item = &'a Row> {
        self.learners.values().map(|&(row, _)| row)
    }

    pub fn title(&self, what: &str) -> String {
        format!("{}: {what}", self.study.name)
    }

    pub fn size(&self) -> String {
        format!(
            "{} training examples",
            self.learners.first().map_or_default(|(_, (row, _))| row.subject.train_size)
        )
    }

    pub fn series(&self, points: impl Fn(&Row) -> Vec<Point>) -> Vec<Series> {
        let series = self.learners.values().map(|&(row, style)| Series {
            names: Vec::new(),
            label: name(row),
            style,
            points: points(row),
        });
        series.filter(|series| !series.points.is_empty()).collect()
    }

    pub fn accuracy(&self) -> Option<Chart> {
        let (mut series, mut reported, mut families) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &(row, style)) in self.learners.values().enumerate() {
            let (y, family) = (-(index as f64), row.subject.family);
            reported.extend(published::accuracy(self.study, row).map(|accuracy| Point::bare(accuracy, y)));
            series.push(Series {
                names: Vec::new(),
                label: String::new(),
                style,
                points: Point::of(row, |accuracy| (accuracy, y)).into_iter().collect(),
            });
            families.push(family);
        }
        let keys = families.into_iter().unique().map(|family| Series {
            names: Vec::new(),
            label: family.to_string(),
            style: Style::of_family(family),
            points: Vec::new(),
        });
        series.extend(keys.chain((!reported.is_empty()).then(|| Series {
            names: Vec::new(),
            label: "published".to_owned(),
            style: Style::PUBLISHED,
            points: reported,
        })));
        let names = self
            .learners
            .values()
            .map(|(row, _)| {
                format!("{}  {}", name(row), numbers::percent(row.scores.test_accuracy.unwrap_or_default()))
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

    /// A line for each learner over the training sizes.
    fn by_size(
        &self,
        title: &str,
        subtitle: &str,
        y: &str,
        point: impl Fn(&Row, f64) -> Option<Point>,
    ) -> Option<Chart> {
        let sizes = self.all.iter().map(|row| row.subject.train_size as f64).dedup().collect_vec();
        let series = self.series(|last| {
            let rows =
                self.all.iter().filter(|row| row.subject.label == last.subject.label && sizes.len() > 1);
            rows.filter_map(|row| point(row, row.subject.train_size as f64)).collect()
        });
        let x = |_: &[f64]| Axis::sizes("training examples (log scale)", &sizes);
        Chart::new(self.title(title), subtitle.to_owned(), series, x, |ys| Axis::percent(y, ys))
    }

    pub fn learning(&self) -> Option<Chart> {
        self.by_size("learning curves", "Bars are 95% intervals", "test accuracy (%)", |row, size| {
            Point::of(row, |accuracy| (size, accuracy))
        })
    }

    pub fn regularised(&self, part: &str) -> Option<Chart> {
        let point = |row: &Row, size| Some(Point::bare(size, 100.0 * row.scores.overregularised.get(part)?));
        self.by_size(
            &format!("over-regularisation of {part} words"),
            "Irregular words given a regular form; means over children",
            "regularised (%)",
            point,
        )
    }

    pub fn training(&self) -> Option<Chart> {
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
        let last_epoch = self.rows().filter_map(|row| Some(row.curve.last()?.epoch)).max();
        let rule = self
            .rows()
            .find(|row| is_simple_rule(row))
            .and_then(|row| row.scores.test_accuracy)
            .zip(last_epoch);
        let rule = rule.map(|(accuracy, last)| {
            reference([1, last].map(|epoch| Point::bare(epoch as f64, 100.0 * accuracy)).to_vec())
        });
        let subtitle = format!("{}; scored on up to 300 of each part", self.size());
        let y = |ys: &[f64]| Axis::percent("accuracy (%)", ys);
        Chart::new(
            self.title("training curves"),
            subtitle,
            on_training.interleave(on_test).chain(rule).collect(),
            Axis::epochs,
            y,
        )
    }

    /// Figure 1 of Ling, Cherwenka and Marinov: a line for each learner and group of invented verbs.
    pub fn suffixed(&self) -> Option<Chart> {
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

    pub fn time(&self) -> Option<Chart> {
        let mut series = self.series(|row| {
            row.timing
                .and_then(|timing| Point::of(row, |accuracy| (timing.fit_cpu_s, 100.0 - accuracy)))
                .into_iter()
                .collect()
        });
        let corner = |row: &&Row| Some(Point::bare(row.timing?.fit_cpu_s, 100.0 * row.scores.test_error?));
        let points = crate::report::matrix::unbeaten(self.rows()).iter().filter_map(corner).collect_vec();
        series.splice(
            ..0,
            (points.len() > 1).then(|| Series {
                names: Vec::new(),
                label: "frontier".to_owned(),
                style: Style::GUIDE,
                points,
            }),
        );
        let subtitle = format!("{}; lower left is better", self.size());
        let (x, y) = (
            |xs: &[f64]| Axis::seconds("CPU time of a fit (log scale)", xs),
            |ys: &[f64]| Axis::percent("test error (%)", ys),
        );
        Chart::new(self.title("error against time"), subtitle, series, x, y)
    }
}

/// A row's label, shortened to fit, and marked if it has no rank.
pub(super) fn name(row: &Row) -> String {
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
    if row.cells_ok < row.cells {
        format!("{label} ({} of {})", row.cells_ok, row.cells)
    } else if row.unfitted {
        format!("{label} (unfitted)")
    } else {
        label
    }
}
