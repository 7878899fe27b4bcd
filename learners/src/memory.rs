//! A baseline that answers as the nearest training example did.
//!
//! The distance between two inputs is the number of role-filler pairs and features that only one
//! of them has. Equally near examples vote, and the earliest of them breaks a tie.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Input};

use crate::lists::Lists;
use crate::units::Units;
use crate::{
    Candidate, Explain, FitContext, Learner, Model, Prediction, TrainSet, Unsupported, pack, slots, unpack,
};

/// Each answer costs a pass over the training set, so a whole test costs the square of its size.
const MOST_EXAMPLES: usize = 100_000;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Memory;

#[derive(Serialize, Deserialize)]
struct Store {
    units: Units,
    examples: Lists<u32>,
    targets: Vec<Answer>,
}

impl Learner for Memory {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        if train.inputs.len() > MOST_EXAMPLES {
            return Err(Unsupported::error(format!(
                "memory searches at most {MOST_EXAMPLES} training examples"
            )));
        }
        let (units, examples) = Units::fit(&train.inputs);
        Ok(Box::new(Store { units, examples, targets: train.targets.clone() }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Store>(saved)?))
    }
}

impl Store {
    /// The answers of each input's nearest examples, with their shares of the vote, best first.
    fn votes<T>(&self, inputs: &[Input], mut report: impl FnMut(Vec<(&Answer, f64)>) -> T) -> Vec<T> {
        let holders = self.examples.transpose(self.units.len());
        let sizes = self.examples.iter().map(|example| example.len() as i32).collect_vec();
        let mut copies: FxHashMap<&[u32], Vec<usize>> = FxHashMap::default();
        self.examples
            .iter()
            .enumerate()
            .for_each(|(index, example)| copies.entry(example).or_default().push(index));

        let (mut active, mut distances) = (Vec::new(), sizes.clone());
        let answer = |input| {
            self.units.encode(input, &mut active);
            let nearest = copies.get(&active[..]).cloned().unwrap_or_else(|| {
                // The input's own size adds alike to every distance, and is left out.
                distances.copy_from_slice(&sizes);
                for &unit in &active {
                    holders.get(unit as usize).iter().for_each(|&example| distances[example as usize] -= 2);
                }
                let least = distances.iter().copied().min().unwrap_or(0);
                distances.iter().positions(|&distance| distance == least).collect()
            });
            let mut votes: IndexMap<&Answer, f64, FxBuildHasher> = IndexMap::default();
            nearest.iter().for_each(|&example| *votes.entry(&self.targets[example]).or_default() += 1.0);
            let mut shares =
                votes.into_iter().map(|(answer, count)| (answer, count / nearest.len() as f64)).collect_vec();
            slots::rank(&mut shares);
            report(shares)
        };
        inputs.iter().map(answer).collect()
    }
}

impl Model for Store {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(self.votes(inputs, |votes| votes[0].0.clone()))
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        let mut answers = answers.iter();
        Ok(self.votes(inputs, |votes| {
            let given = answers.next();
            votes.iter().find(|(answer, _)| Some(*answer) == given).map_or_default(|(_, share)| *share)
        }))
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        let candidate = |(answer, score): (&Answer, f64)| Candidate { answer: answer.clone(), score };
        Ok(self.votes(inputs, |votes| votes.into_iter().take(count).map(candidate).collect()))
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        let line = |(example, target): (&[u32], &Answer)| {
            let units = example.iter().map(|&unit| self.units.name(unit, request.schema)).sorted().join(", ");
            format!("{units} -> {}\n", request.schema.show(target))
        };
        let examples: String = self.examples.iter().zip(&self.targets).map(line).collect();
        Ok(format!("Answers as the nearest of these {} examples does.\n\n{examples}", self.targets.len()))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
