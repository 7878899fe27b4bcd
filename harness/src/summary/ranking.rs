//! Learners across studies: macro-averages, mean ranks and Friedman's test.

use itertools::Itertools;
use ndarray::{Array2, Axis};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Results;
use crate::statistics;

/// Each study counts once, at its largest training size. Only learners that finished every cell of
/// every study take part.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ranking {
    pub studies: Vec<String>,
    pub learners: Vec<Ranked>,
    /// Friedman's chi-squared, corrected for ties, and its p-value. Absent with one learner.
    pub friedman_statistic: Option<f64>,
    pub friedman_p: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ranked {
    pub label: String,
    /// The test accuracy in each study.
    pub accuracies: Vec<f64>,
    pub macro_average: f64,
    pub mean_rank: f64,
}

impl Ranking {
    pub(super) fn new(results: &Results) -> Option<Self> {
        let studies = results.studies.iter().map(|study| study.name.clone()).collect_vec();
        let complete = |study: &String| {
            let rows = results.final_rows(study).iter().filter(|row| row.rank.is_some());
            rows.filter_map(|row| Some((&row.subject.label, row.scores.test_accuracy?)))
                .collect::<FxHashMap<_, _>>()
        };
        let tables = studies.iter().map(complete).collect_vec();
        let labels = results.final_rows(studies.first()?).iter().map(|row| &row.subject.label);
        let labels =
            labels.filter(|label| tables.iter().all(|table| table.contains_key(label))).collect_vec();
        if studies.len() < 2 || labels.is_empty() {
            return None;
        }
        let scores = Array2::from_shape_fn((tables.len(), labels.len()), |(study, learner)| {
            tables[study][labels[learner]]
        });
        let (averages, test) = (scores.mean_axis(Axis(0))?, statistics::friedman(scores.view()));
        let ranked = |(learner, label): (usize, &&String)| Ranked {
            label: (*label).clone(),
            accuracies: scores.column(learner).to_vec(),
            macro_average: averages[learner],
            mean_rank: test.as_ref().map_or(1.0, |test| test.mean_ranks[learner]),
        };
        Some(Self {
            learners: labels.iter().enumerate().map(ranked).collect(),
            friedman_statistic: test.as_ref().map(|test| test.statistic),
            friedman_p: test.map(|test| test.p),
            studies,
        })
    }
}
