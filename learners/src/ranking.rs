//! Models that answer with a list of candidates, from which prediction and scores follow.

use anyhow::Result;
use wugbench_datasets::{Answer, Input};

use crate::{Candidate, Prediction};

pub(crate) trait Ranking {
    /// At least one, and the best first.
    fn candidates(&self, input: &Input) -> impl Iterator<Item = Candidate>;

    fn firsts(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(inputs.iter().filter_map(|input| Some(self.candidates(input).next()?.answer)).collect())
    }

    fn scores(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        let score = |(input, answer): (&Input, &Answer)| {
            self.candidates(input).find(|other| other.answer == *answer).map_or_default(|found| found.score)
        };
        Ok(inputs.iter().zip(answers).map(score).collect())
    }

    fn best(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        Ok(inputs.iter().map(|input| self.candidates(input).take(count).collect()).collect())
    }
}
