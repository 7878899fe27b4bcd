//! Learners across studies: macro-averages, mean ranks and Friedman's test.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use ndarray::Array2;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_learners::Family;

use super::{Results, Subject};
use crate::plan::{Plan, Study};
use crate::statistics::{self, mean};

/// Each test part counts once, at its largest training size. Only learners that are ranked in every
/// study take part.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ranking {
    pub studies: Vec<String>,
    pub learners: Vec<Ranked>,
    /// Baselines, and variants or copies of a learner that is counted. They would distort the ranks.
    #[serde(default)]
    pub uncounted: Vec<Averaged>,
    /// Friedman's chi-squared, corrected for ties, and its p-value. Absent with one learner.
    pub friedman_statistic: Option<f64>,
    pub friedman_p: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Averaged {
    pub label: String,
    /// The test accuracy in each study.
    pub accuracies: Vec<f64>,
    pub macro_average: f64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ranked {
    #[serde(flatten)]
    pub scores: Averaged,
    pub mean_rank: f64,
}

/// Of the studies that share their first test part, the one with most training examples.
fn distinct_studies(plan: &Plan, results: &Results) -> Vec<String> {
    let size =
        |study: &&Study| Reverse(results.final_rows(&study.name).first().map(|row| row.subject.train_size));
    let mut by_test: IndexMap<&str, Vec<&Study>> = IndexMap::new();
    for (index, study) in plan.studies.iter().enumerate() {
        by_test
            .entry(plan.tests.get(index).map_or(&study.name, |tests| &tests.hash))
            .or_default()
            .push(study);
    }
    by_test
        .into_values()
        .filter_map(|studies| Some(studies.into_iter().min_by_key(size)?.name.clone()))
        .collect()
}

impl Ranking {
    pub(super) fn new(plan: &Plan, results: &Results) -> Option<Self> {
        let studies = distinct_studies(plan, results);
        let ranked = |study: &String| {
            let rows = results.final_rows(study).iter().filter(|row| row.rank.is_some());
            rows.filter_map(|row| Some((&row.subject.label, row.scores.test_accuracy?)))
                .collect::<FxHashMap<_, _>>()
        };
        let tables = studies.iter().map(ranked).collect_vec();
        let everywhere = |subject: &Subject| {
            let accuracies: Vec<f64> =
                tables.iter().map(|table| table.get(&subject.label).copied()).collect::<Option<_>>()?;
            Some(Averaged {
                label: subject.label.clone(),
                macro_average: mean(accuracies.iter().copied())?,
                accuracies,
            })
        };
        let subjects = results.final_rows(studies.first()?).iter().map(|row| &row.subject);
        let all = subjects.filter_map(|subject| Some((subject, everywhere(subject)?))).collect_vec();
        if studies.len() < 2 || all.is_empty() {
            return None;
        }

        let answers = results
            .cells
            .iter()
            .map(|cell| (&cell.subject.label, &cell.outcome.predictions_hash))
            .into_group_map();
        let names: FxHashSet<&String> = all.iter().map(|(subject, _)| &subject.learner).collect();
        let (mut met_answers, mut met_originals) = (FxHashSet::default(), FxHashSet::default());
        let (mut counted, mut uncounted) = (Vec::new(), Vec::new());
        for (subject, scores) in all {
            let is_variant = plan
                .variants
                .get(&subject.learner)
                .is_some_and(|original| names.contains(original) || !met_originals.insert(original));
            if subject.family == Family::Baseline
                || is_variant
                || !met_answers.insert(&answers[&subject.label])
            {
                uncounted.push(scores);
            } else {
                counted.push(scores);
            }
        }
        let scores = Array2::from_shape_fn((studies.len(), counted.len()), |(study, learner)| {
            counted[learner].accuracies[study]
        });
        let test = statistics::friedman(scores.view());
        let ranked = |(learner, scores)| Ranked {
            scores,
            mean_rank: test.as_ref().map_or(1.0, |test| test.mean_ranks[learner]),
        };
        Some(Self {
            learners: counted.into_iter().enumerate().map(ranked).collect(),
            uncounted,
            friedman_statistic: test.as_ref().map(|test| test.statistic),
            friedman_p: test.map(|test| test.p),
            studies,
        })
    }
}
