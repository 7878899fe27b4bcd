//! A baseline that ignores its input.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Input};

use crate::{Candidate, Explain, FitContext, Learner, Model, Prediction, TrainSet, pack, unpack};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Majority;

/// Each training answer and its share, commonest first; ties in order of name.
#[derive(Serialize, Deserialize)]
struct Shares(Vec<(Answer, f64)>);

impl Learner for Majority {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let counts = train
            .targets
            .iter()
            .counts()
            .into_iter()
            .sorted_by_key(|&(answer, count)| (Reverse(count), answer));
        let total = train.targets.len() as f64;
        Ok(Box::new(Shares(counts.map(|(answer, count)| (answer.clone(), count as f64 / total)).collect())))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let shares: Shares = unpack(saved)?;
        ensure!(!shares.0.is_empty(), "the saved model has no answer");
        Ok(Box::new(shares))
    }
}

impl Model for Shares {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(vec![self.0[0].0.clone(); inputs.len()])
    }

    fn score(&self, _: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        let shares: rustc_hash::FxHashMap<_, _> = self.0.iter().cloned().collect();
        Ok(answers.iter().map(|answer| shares.get(answer).copied().unwrap_or(0.0)).collect())
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        let best = self
            .0
            .iter()
            .take(count)
            .map(|(answer, score)| Candidate { answer: answer.clone(), score: *score });
        Ok(vec![best.collect(); inputs.len()])
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        let (answer, share) = &self.0[0];
        let answer = request.schema.show(answer);
        Ok(format!(
            "Always answers `{answer}`, the target of {:.1}% of the training examples.\n",
            100.0 * share
        ))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
