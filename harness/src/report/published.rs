//! Published figures beside ours.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;
use wugbench_datasets::{Representation, Sampling};

use super::numbers::{NONE, or_none, percent};
use super::tables::Table;
use crate::summary::{Row, StudyInfo};

/// One source's figures, for the studies of one task, sampling and training size.
#[derive(Deserialize)]
struct Source {
    task: String,
    sampling: Sampling,
    /// Without one, it is shown at the largest.
    train_size: Option<usize>,
    /// If the figures hold for one representation only.
    representation: Option<Representation>,
    source: String,
    differs: String,
    /// A learner, or another system; `test`, `train`, `outputs`, a tag, an output, `train, ` and a tag,
    /// or `probe, ` and a probe; and the accuracy in per cent.
    figures: Vec<(String, String, f64)>,
}

impl Source {
    fn covers(&self, row: &Row) -> bool {
        self.representation.is_none_or(|representation| representation == row.subject.representation)
    }
}

#[derive(Deserialize)]
struct Sources {
    published: Vec<Source>,
}

static SOURCES: LazyLock<Sources> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/published.toml")).expect("published.toml is valid")
});

fn sources(study: &StudyInfo, train_size: usize) -> impl Iterator<Item = &'static Source> {
    let ours = (&study.task, study.protocol.sampling, train_size);
    SOURCES.published.iter().filter(move |source| {
        study.standard && (&source.task, source.sampling, source.train_size.unwrap_or(train_size)) == ours
    })
}

/// The published test accuracy of a row's learner, in per cent.
pub fn accuracy(study: &StudyInfo, row: &Row) -> Option<f64> {
    let mut figures = sources(study, row.subject.train_size)
        .filter(|source| source.covers(row))
        .flat_map(|source| &source.figures);
    figures
        .find(|(learner, measure, _)| *learner == row.subject.learner && measure == "test")
        .map(|figure| figure.2)
}

/// One table for each source that has a figure for one of the rows, or for a system that we lack.
pub fn tables(study: &StudyInfo, rows: &[Row]) -> Vec<Table> {
    let sizes = rows.iter().map(|row| row.subject.train_size).unique();
    let largest = sizes.clone().max();
    let table = |source: &Source| {
        let lines = |(system, measure, accuracy): &(String, String, f64)| {
            let line = |name: &str, ours: String| {
                vec![name.to_owned(), measure.clone(), format!("{accuracy:.1}"), ours]
            };
            let ours = |row: &Row| match measure.as_str() {
                "test" => row.scores.test_accuracy,
                "train" => row.scores.train_accuracy,
                "outputs" => row.scores.output_accuracy,
                output if row.scores.by_output.contains_key(output) => {
                    Some(row.scores.by_output[output].accuracy)
                }
                _ if let Some(probe) = measure.strip_prefix("probe, ") => {
                    row.scores.probes.get(probe)?.accuracy
                }
                tag => match tag.strip_prefix("train, ") {
                    Some(tag) => row.scores.train_by_tag.get(tag)?.accuracy,
                    None => row.scores.by_tag.get(tag)?.accuracy,
                },
            };
            let own = rows.iter().filter(|row| {
                row.subject.learner == *system
                    && source.covers(row)
                    && Some(row.subject.train_size) == source.train_size.or(largest)
            });
            // Learners' names have no spaces.
            let other = system.contains(' ').then(|| line(system, NONE.to_owned()));
            own.map(|row| line(&row.subject.label, or_none(ours(row), percent))).chain(other).collect_vec()
        };
        let caption = format!("Published accuracy (%): {}. {}", source.source, source.differs);
        Table {
            names: 2,
            ..Table::new(
                caption,
                ["system", "on", "published", "ours"],
                source.figures.iter().flat_map(lines),
            )
        }
    };
    let is_due = |source: &&Source, size| source.train_size.or(largest) == Some(size);
    sizes
        .flat_map(|size| sources(study, size).filter(move |source| is_due(source, size)))
        .map(table)
        .collect()
}

/// Whether our learners come in the published order, where a source has three or more of them.
pub fn order(study: &StudyInfo, rows: &[Row]) -> Option<String> {
    let published = rows.iter().filter_map(|row| {
        Some((&row.subject.label, accuracy(study, row)?, row.scores.test_accuracy?, &row.subject.learner))
    });
    let learners = published.sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
    let holds = learners.is_sorted_by(|a, b| a.2 > b.2);
    let listed = learners
        .iter()
        .map(|(label, theirs, ours, _)| format!("{label} {} (published: {theirs})", percent(*ours)))
        .join(", ");
    (learners.len() > 2 && learners.iter().map(|learner| learner.3).all_unique()).then(|| {
        format!(
            "On {}, the published order {} among our means: {listed}.",
            study.name,
            if holds { "holds" } else { "does not hold" }
        )
    })
}
