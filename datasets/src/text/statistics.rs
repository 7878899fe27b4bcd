//! The figures by which Hughes and Hughes describe their questions.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Attributes, tagged};
use crate::Dataset;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CorpusStatistics {
    pub sentences: usize,
    /// The shares of the sentences that lack a wh-word, an auxiliary, and both.
    pub lacking: [f64; 3],
    /// Of those with an indicator, the share that start otherwise.
    pub indicator_not_first: f64,
    /// The mean and the standard deviation.
    pub distance: [f64; 2],
    /// The least and the greatest.
    pub length: [usize; 2],
    /// The share of the tokens that have several parts of speech.
    pub ambiguous: f64,
}

impl CorpusStatistics {
    /// For each label of a set of sentences.
    pub fn by_label(data: &Dataset) -> BTreeMap<String, Self> {
        let inputs = data.examples().iter().map(|example| example.input.clone()).collect_vec();
        let described = tagged(&inputs, &data.schema.lexicon, |tokens| {
            (Attributes::of(tokens), tokens.iter().filter(|token| token.tags.len() > 1).count(), tokens.len())
        });
        let labels = data.examples().iter().map(|example| data.schema.write_answer(&example.target));
        labels
            .zip(described)
            .into_group_map()
            .into_iter()
            .map(|(label, sentences)| (label, Self::of(&sentences)))
            .collect()
    }

    fn of(sentences: &[(Attributes, usize, usize)]) -> Self {
        let (all, count) = (|| sentences.iter().map(|(attributes, ..)| attributes), sentences.len() as f64);
        let number = |holds: fn(&&Attributes) -> bool| all().filter(holds).count() as f64;
        let mean = all().map(|one| one.distance as f64).sum::<f64>() / count;
        let squares: f64 = all().map(|one| (one.distance as f64 - mean).powi(2)).sum();
        let (ambiguous, tokens) = sentences.iter().fold((0, 0), |sums, one| (sums.0 + one.1, sums.1 + one.2));
        Self {
            sentences: sentences.len(),
            lacking: [
                number(|one| !one.has_wh_word),
                number(|one| !one.has_auxiliary),
                number(|one| one.indicators == 0),
            ]
            .map(|part| part / count),
            indicator_not_first: number(|one| one.indicators > 0 && !one.starts_with_indicator)
                / number(|one| one.indicators > 0).max(1.0),
            distance: [mean, (squares / (count - 1.0).max(1.0)).sqrt()],
            length: all().map(|one| one.length).minmax().into_option().unwrap_or_default().into(),
            ambiguous: ambiguous as f64 / tokens.max(1) as f64,
        }
    }
}
