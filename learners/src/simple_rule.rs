//! The trivial rule that a learner must beat before its score means anything.
//!
//! For inflection it is the commonest edit, given the lemma's last symbol and the tags: in English,
//! add t, d or ɪd by the last sound. For other data it is the commonest answer, given the one column or
//! word that predicts best.

mod column;
mod ending;

use std::cmp::Reverse;
use std::hash::Hash;

use anyhow::Result;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Input, Kind};

use crate::{Explain, FitContext, Learner, Model, Prediction, TrainSet, pack, unpack};
use column::ByColumn;
use ending::ByEnding;

/// Its name in the registry, by which the findings and the plots know it.
pub const NAME: &str = "simple-rule";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SimpleRule;

#[derive(Serialize, Deserialize)]
enum Rule {
    Ending(ByEnding),
    Column(ByColumn),
}

type Ordered<K, V> = IndexMap<K, V, FxBuildHasher>;

/// For each condition, its commonest outcome; the earliest on a tie.
fn commonest<C: Hash + Eq, T: Hash + Eq>(cases: impl Iterator<Item = (C, T)>) -> Ordered<C, T> {
    let mut counts: Ordered<(C, T), usize> = Ordered::default();
    cases.for_each(|case| *counts.entry(case).or_default() += 1);
    counts.sort_by_key(|_, count| Reverse(*count));
    let mut rules = Ordered::default();
    for (condition, outcome) in counts.into_keys() {
        rules.entry(condition).or_insert(outcome);
    }
    rules
}

impl Learner for SimpleRule {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        Ok(Box::new(match train.schema.kind {
            Kind::Inflection => Rule::Ending(ByEnding::fit(train)),
            _ => Rule::Column(ByColumn::fit(train)),
        }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Rule>(saved)?))
    }
}

impl Model for Rule {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(match self {
            Self::Ending(rule) => inputs.iter().map(|input| rule.answer(input)).collect(),
            Self::Column(rule) => inputs.iter().map(|input| rule.answer(input)).collect(),
        })
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        Ok(match self {
            Self::Ending(rule) => rule.explain(request.schema),
            Self::Column(rule) => rule.explain(request.schema),
        })
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
