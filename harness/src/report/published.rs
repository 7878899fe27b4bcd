//! Published figures beside ours.

use std::sync::LazyLock;

use serde::Deserialize;
use wugbench_datasets::Sampling;

use super::numbers::{interval, or_none, percent};
use super::tables::Table;
use crate::summary::{Row, StudyInfo};

#[derive(Deserialize)]
struct Figure {
    task: String,
    sampling: Sampling,
    train_size: usize,
    learner: String,
    accuracy: f64,
    source: String,
    differs: String,
}

#[derive(Deserialize)]
struct Figures {
    figure: Vec<Figure>,
}

static FIGURES: LazyLock<Figures> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/published.toml")).expect("published.toml is valid")
});

fn figure(study: &StudyInfo, row: &Row) -> Option<&'static Figure> {
    let ours = (&study.task, study.protocol.sampling, row.subject.train_size, &row.subject.learner);
    FIGURES.figure.iter().find(|figure| {
        study.embedded && (&figure.task, figure.sampling, figure.train_size, &figure.learner) == ours
    })
}

pub fn accuracy(study: &StudyInfo, row: &Row) -> Option<f64> {
    figure(study, row).map(|figure| figure.accuracy)
}

pub fn table(study: &StudyInfo, rows: &[Row]) -> Table {
    let line = |row: &Row| {
        let figure = figure(study, row)?;
        Some(vec![
            row.subject.label.clone(),
            percent(row.scores.test_accuracy?),
            or_none(row.test_interval, interval),
            percent(figure.accuracy),
            figure.source.clone(),
            figure.differs.clone(),
        ])
    };
    let header = ["learner", "ours", "95% interval", "published", "source", "what differs"];
    Table::new("Published test accuracy beside ours (%).", header, rows.iter().filter_map(line)).with_prose(2)
}
