//! The pattern associator of Rumelhart and McClelland (1986).
//!
//! The stem's Wickelfeatures, blurred, feed the past tense's through one layer of weights, which
//! learns by the perceptron rule. Their model only chose among given candidates; this one is
//! decoded by a search over all strings of phonemes.

mod wickelfeatures;

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use burn::Tensor;
use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Answer, Input, Symbol};

use crate::neural::{kernels, storage};
use crate::{Candidate, Epoch, Explain, FitContext, Learner, Model, Prediction, TrainSet, pack, unpack};
use wickelfeatures::UNITS;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct RumelhartMcClelland {
    /// Passes over the training set.
    #[default(200)]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub epochs: usize,
    /// How noisily an output unit fires.
    #[default(200.0)]
    #[schemars(range(min = 0.001))]
    pub temperature: f64,
    /// The share of similar Wickelfeatures that each one of a stem also turns on.
    #[default(0.9)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub blur: f64,
    /// The width of the decoder's beam.
    #[default(20)]
    #[schemars(range(min = 1, max = 10_000))]
    pub beam: usize,
}

#[derive(Clone)]
struct Associator {
    options: RumelhartMcClelland,
    /// For each unit, the similar ones that it turns on. They are drawn once.
    blurred: Vec<Vec<usize>>,
    /// The phonemes that training pasts add to their stems, commonest first.
    usual: Vec<Symbol>,
    /// Shape: input units, then one that is always on and stands for the thresholds, by output units.
    weights: Tensor<2>,
}

impl Learner for RumelhartMcClelland {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        train.require_phonemes()?;
        let mut blur = |unit| {
            wickelfeatures::similar(unit)
                .into_iter()
                .filter(|_| context.random.random_bool(self.blur))
                .collect()
        };
        let (blurred, weights) = (
            (0..UNITS).map(&mut blur).collect(),
            storage::matrix(vec![0.0; (UNITS + 1) * UNITS], [UNITS + 1, UNITS]),
        );
        let pairs = train.inputs.iter().zip(&train.targets);
        let added = pairs.flat_map(|(stem, past)| {
            past.iter().copied().filter(|phoneme| !stem.symbols().contains(phoneme))
        });
        let usual = added
            .counts()
            .into_iter()
            .sorted_by_key(|&(phoneme, count)| (Reverse(count), phoneme))
            .map(|(phoneme, _)| phoneme);
        let mut model = Associator { options: self.clone(), blurred, usual: usual.collect(), weights };
        let mut verbs = train
            .inputs
            .iter()
            .zip(&train.targets)
            .map(|(stem, past)| (model.active(stem), wickelfeatures::encode(past)))
            .collect_vec();

        let mut chance = [0; 2 * UNITS];
        for epoch in 1..=self.epochs {
            verbs.shuffle(&mut context.random);
            let mut mistakes = 0.0;
            model.weights = storage::update(model.weights, |weights| {
                for (stem, past) in &verbs {
                    let mut correction = self.log_odds(weights, stem);
                    kernels::sigmoid(&mut correction, 0.0);
                    context.random.fill_bytes(&mut chance);
                    // A unit that fires wrongly loses 1 from each active input, and one that fails to fire gains 1.
                    for (unit, chance) in correction.iter_mut().zip(chance.as_chunks().0) {
                        *unit = -f32::from(f32::from(u16::from_le_bytes(*chance)) + 0.5 < 65_536.0 * *unit);
                    }
                    past.iter().for_each(|&unit| correction[unit] += 1.0);
                    mistakes += correction.iter().filter(|&&change| change != 0.0).count() as f64;
                    stem.iter()
                        .for_each(|&unit| kernels::add(&mut weights[unit * UNITS..][..UNITS], &correction));
                }
            });
            let loss = mistakes / verbs.len() as f64;
            context.finish_epoch(&Epoch {
                number: epoch,
                of: self.epochs,
                loss,
                model: &|| Box::new(model.clone()),
            })?;
        }
        Ok(Box::new(model))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let (blurred, usual, weights): (_, _, Vec<f32>) = unpack(saved)?;
        ensure!(weights.len() == (UNITS + 1) * UNITS, "the saved weights have the wrong size");
        Ok(Box::new(Associator {
            options: self.clone(),
            blurred,
            usual,
            weights: storage::matrix(weights, [UNITS + 1, UNITS]),
        }))
    }
}

impl RumelhartMcClelland {
    /// Of each output unit's firing.
    fn log_odds(&self, weights: &[f32], active: &[usize]) -> Vec<f32> {
        let mut net = vec![0.0; UNITS];
        active.iter().for_each(|&unit| kernels::add(&mut net, &weights[unit * UNITS..][..UNITS]));
        net.iter().map(|net| net / self.temperature as f32).collect()
    }
}

/// The probability that exactly an answer's units fire, as a geometric mean over that many units.
fn strength(log_odds: &[f32], answer: &Answer) -> f64 {
    let units = wickelfeatures::encode(answer);
    let all_silent: f64 =
        log_odds.iter().map(|&odds| -(f64::from(odds.max(0.0)) + f64::from(-odds.abs()).exp().ln_1p())).sum();
    ((all_silent + units.iter().map(|&unit| f64::from(log_odds[unit])).sum::<f64>())
        / units.len().max(1) as f64)
        .exp()
}

impl Associator {
    fn active(&self, stem: &Input) -> Vec<usize> {
        let units = wickelfeatures::encode(&stem.symbols().collect_vec());
        units
            .iter()
            .chain(units.iter().flat_map(|&unit| &self.blurred[unit]))
            .copied()
            .chain([UNITS])
            .sorted()
            .dedup()
            .collect()
    }

    fn log_odds(&self, stem: &Input) -> Vec<f32> {
        self.options.log_odds(&storage::read(&self.weights), &self.active(stem))
    }

    fn decode(&self, log_odds: &[f32], stem: &Input, count: usize) -> Vec<Answer> {
        wickelfeatures::decode(log_odds, &stem.symbols().collect_vec(), &self.usual, self.options.beam, count)
    }
}

impl Model for Associator {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(inputs.iter().flat_map(|stem| self.decode(&self.log_odds(stem), stem, 1)).collect())
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        Ok(inputs.iter().zip(answers).map(|(stem, answer)| strength(&self.log_odds(stem), answer)).collect())
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        let candidates = |stem| {
            let log_odds = self.log_odds(stem);
            self.decode(&log_odds, stem, count)
                .into_iter()
                .map(|answer| Candidate { score: strength(&log_odds, &answer), answer })
                .collect()
        };
        Ok(inputs.iter().map(candidates).collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.by_example(self, &format!("{UNITS} by {UNITS} weights between Wickelfeatures"))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(&(&self.blurred, &self.usual, &*storage::read(&self.weights)))
    }
}
