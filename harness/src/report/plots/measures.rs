//! Plots of the measures beyond accuracy: loss, probes, gains, tags, lesions and role units.

use itertools::Itertools;

use super::axis::Axis;
use super::study::{Data, name};
use super::style::Style;
use super::{Chart, Point, Series, Tile};
use crate::cell::Lesioned;
use crate::report::numbers::{NONE, percent};
use crate::summary::{Comparison, Gain, Record, Results, Row};

/// A heat map of tags is drawn for this many of them.
const TAGS_MAPPED: std::ops::RangeInclusive<usize> = 4..=30;

impl Data<'_> {
    fn by_epoch(&self, value: impl Fn(&crate::cell::Checkpoint) -> Option<f64>) -> Vec<Series> {
        self.series(|row| {
            row.curve.iter().filter_map(|at| Some(Point::bare(at.epoch as f64, value(at)?))).collect()
        })
    }

    pub fn loss(&self, what: &str) -> Option<Chart> {
        let series = self.by_epoch(|at| Some(at.loss));
        Chart::new(self.title(what), self.size(), series, Axis::epochs, |ys| Axis::with_zero(what, ys))
    }

    pub fn overregularisation(&self) -> Option<Chart> {
        let series = self.by_epoch(|at| Some(100.0 * at.overregularised?));
        let subtitle = format!("Irregular training verbs given the regular suffix; {}", self.size());
        Chart::new(self.title("over-regularisation"), subtitle, series, Axis::epochs, |ys| {
            Axis::percent("regularised (%)", ys)
        })
    }

    pub fn probe(&self, probe: &str) -> Option<Chart> {
        let series = self.by_epoch(|at| Some(100.0 * at.probes.get(probe)?));
        let y = |ys: &[f64]| Axis::percent("answers equal to the target (%)", ys);
        Chart::new(self.title(&format!("the probe {probe}")), self.size(), series, Axis::epochs, y)
    }

    pub fn errors_by_tag(&self) -> Option<Chart> {
        let rows = self.rows().collect_vec();
        let tags = rows.first()?.scores.by_tag.keys().cloned().collect_vec();
        let tile = |tag: usize, row: usize| match rows[row]
            .scores
            .by_tag
            .get(&tags[tag])
            .and_then(|subset| subset.accuracy)
        {
            Some(accuracy) => Tile { shade: Some(1.0 - accuracy), text: percent(1.0 - accuracy) },
            None => Tile { shade: None, text: NONE.to_owned() },
        };
        let names = rows.iter().map(|row| name(row)).collect_vec();
        TAGS_MAPPED
            .contains(&tags.len())
            .then(|| Chart::heat_map(self.title("test errors (%) by tag"), self.size(), &tags, &names, tile))
    }

    /// The lesions of the first learner that has any, by site.
    fn lesions(&self) -> Option<(&Row, Vec<&[Lesioned]>)> {
        let row = self.rows().find(|row| !row.scores.lesions.is_empty())?;
        Some((row, row.scores.lesions.chunk_by(|a, b| a.site() == b.site()).collect()))
    }

    /// For each two classes of word, the loss of one against that of the other as each lesion grows.
    pub fn dissociations(&self) -> Vec<(String, Option<Chart>)> {
        let Some((row, sites)) = self.lesions() else { return Vec::new() };
        let chart = |(first, second): (&String, &String)| {
            let series = sites.iter().enumerate().map(|(index, site)| {
                let point = |at: &Lesioned| {
                    Some(Point::bare(100.0 * at.lost.get(first)?, 100.0 * at.lost.get(second)?))
                };
                Series {
                    names: Vec::new(),
                    label: site[0].site(),
                    style: Style::numbered(index),
                    points: site.iter().filter_map(point).collect(),
                }
            });
            let mut series = series.collect_vec();
            let most = series
                .iter()
                .flat_map(|series| &series.points)
                .fold(0.0f64, |most, point| most.max(point.at.0).max(point.at.1));
            series.insert(
                0,
                Series {
                    names: Vec::new(),
                    label: "equal loss".to_owned(),
                    style: Style::GUIDE,
                    points: vec![Point::bare(0.0, 0.0), Point::bare(most, most)],
                },
            );
            let axis = |class: &str| Axis::percent(&format!("{class} words lost (%)"), &[0.0, most]);
            let subtitle = format!("{}; the damage grows along each line", name(row));
            let chart = Chart::new(
                self.title("words lost after a lesion"),
                subtitle,
                series,
                |_| axis(first),
                |_| axis(second),
            );
            (format!("dissociation-{first}"), chart)
        };
        sites[0][0].lost.keys().tuples().map(chart).collect()
    }

    pub fn word_order(&self) -> Option<Chart> {
        let (row, sites) = self.lesions()?;
        let series = sites.iter().enumerate().map(|(index, site)| {
            let point = |at: &Lesioned| Some(Point::bare(100.0 * at.lesion.share, 100.0 * at.misordered?));
            Series {
                names: Vec::new(),
                label: site[0].site(),
                style: Style::numbered(index),
                points: site.iter().filter_map(point).collect(),
            }
        });
        let (x, y) = (
            |xs: &[f64]| Axis::percent("weights damaged (%)", xs),
            |ys: &[f64]| Axis::percent("sentences misordered (%)", ys),
        );
        Chart::new(self.title("word order after a lesion"), name(row), series.collect(), x, y)
    }

    pub fn gains(&self, results: &Results) -> Option<Chart> {
        let gains = results.final_gains(&self.study.name).collect_vec();
        type Part = fn(&Gain) -> Option<&Comparison>;
        let parts: [(&str, Part); 3] = [
            ("real classes", |gain| Some(&gain.total)),
            ("permuted: structure", |gain| Some(&gain.structure)),
            ("uniform", |gain| gain.uniform.as_ref()),
        ];
        let series = parts.into_iter().enumerate().map(|(index, (label, part))| {
            let point = |(line, gain): (usize, &&Gain)| {
                let (part, y) = (part(gain)?, 0.25 * (1.0 - index as f64) - line as f64);
                let bar =
                    part.interval.map(|interval| [interval.low, interval.high].map(|end| (100.0 * end, y)));
                Some(Point { at: (100.0 * part.difference, y), bar })
            };
            Series {
                names: Vec::new(),
                label: label.to_owned(),
                style: Style { is_joined: false, ..Style::numbered(index) },
                points: gains.iter().enumerate().filter_map(point).collect(),
            }
        });
        let names = gains.iter().map(|gain| gain.total.first.clone()).collect_vec();
        let subtitle = "Meaning is real minus permuted; bars are 95% intervals".to_owned();
        Chart::new(
            self.title("structure and meaning"),
            subtitle,
            series.collect(),
            |xs| Axis::with_zero("gain over lemmas (points)", xs),
            |_| Axis::names(&names),
        )
    }

    /// The role units of the first cell that recorded them.
    pub fn activity(&self, cells: &[Record]) -> Option<Chart> {
        let own = cells.iter().filter(|cell| cell.subject.study == self.study.name);
        let (label, activity) =
            own.filter_map(|cell| Some((&cell.subject.label, cell.outcome.activity.as_ref()?))).next()?;
        let words = activity.steps.iter().map(|(word, _)| word.clone()).collect_vec();
        let tile = |unit: usize, step: usize| {
            let value = activity.steps[step].1.get(unit).copied();
            Tile { shade: value, text: format!("{:.2}", value.unwrap_or_default()) }
        };
        let subtitle = format!("{label}, as it says each word of one test answer");
        Some(Chart::heat_map(
            self.title("activity of the where units"),
            subtitle,
            &activity.units,
            &words,
            tile,
        ))
    }
}
