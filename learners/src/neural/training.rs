//! The training loop that all the networks share.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use burn::Tensor;
use burn::module::Module;
use itertools::Itertools;
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::Generator;

use super::fused::Fused;
use super::optimiser::{Method, Optimiser};
use super::plain::Plain;
use super::{Initialiser, Ops, OpsKind, storage};
use crate::{Epoch, Examples, FitContext, Model};

const USUAL_BATCH: NonZeroUsize = NonZeroUsize::new(32).unwrap();

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", expecting = "give a whole number from 1, or `auto`")]
pub enum BatchSize {
    Auto,
    #[serde(untagged)]
    Fixed(NonZeroUsize),
}

impl BatchSize {
    fn among(self, sentences: usize) -> usize {
        match self {
            Self::Fixed(size) => size.get(),
            Self::Auto => sentences.div_ceil(USUAL_BATCH.get()).clamp(1, USUAL_BATCH.get()),
        }
    }
}

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Recipe {
    /// Passes over the training set. With validation data, the best epoch's weights are kept.
    #[default(200)]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub epochs: usize,
    /// Examples in one update. `auto` is a 32nd of the training set, up to 32, so that a small set
    /// still gets enough updates.
    #[default(BatchSize::Fixed(USUAL_BATCH))]
    pub batch: BatchSize,
    /// `adam` or `sgd`.
    pub optimiser: Method,
    /// The first learning rate. It falls linearly to zero.
    #[default(0.03)]
    #[schemars(range(min = 0.0))]
    pub rate: f64,
    /// Initial weights are uniform between minus and plus this, less in an LSTM network's wide layers.
    #[default(1.0)]
    #[schemars(range(min = 0.0))]
    pub range: f64,
    /// `fused`, or `plain` for the same network in ordinary burn operations.
    pub ops: OpsKind,
}

impl Recipe {
    /// The default of the networks that read a lemma with an LSTM.
    pub(crate) fn for_inflection() -> Self {
        Self { epochs: 60, batch: BatchSize::Auto, rate: 0.005, ..Self::default() }
    }

    pub(crate) fn initialiser<'a>(&self, context: &'a mut FitContext) -> Initialiser<'a> {
        Initialiser::Random { random: &mut context.random, range: self.range as f32 }
    }
}

/// Trains a network by mini-batch gradient descent. `loss` sums over a batch, which it may reorder,
/// and `model` wraps the network as it stands.
pub(crate) fn descend<M: Module, E>(
    mut network: M,
    examples: &[E],
    recipe: &Recipe,
    validation: &Examples,
    context: &mut FitContext,
    loss: impl Fn(&M, &dyn Ops, &mut [&E], &mut Generator) -> Tensor<2>,
    model: impl Fn(M) -> Box<dyn Model>,
) -> Result<Box<dyn Model>> {
    let fused = Fused::default();
    let ops: &dyn Ops = if recipe.ops == OpsKind::Fused { &fused } else { &Plain };
    let mut optimiser = Optimiser::new(recipe.optimiser);
    let (mut order, size) = (examples.iter().collect_vec(), recipe.batch.among(examples.len()));
    let updates = recipe.epochs * order.len().div_ceil(size);
    let mut rates = (0..updates).map(|update| recipe.rate * (1.0 - update as f64 / updates as f64));
    let mut best: Option<(usize, Box<dyn Model>)> = None;

    for epoch in 1..=recipe.epochs {
        order.shuffle(&mut context.random);
        let mut total = 0.0;
        for (batch, rate) in order.chunks_mut(size).zip(&mut rates) {
            let loss = loss(&network, ops, batch, &mut context.random);
            total += f64::from(storage::read(&loss)[0]);
            ensure!(total.is_finite(), "the loss became NaN or infinite in epoch {epoch}; lower `rate`");
            let gradients = (loss / batch.len() as f32).backward();
            network = optimiser.step(rate as f32, network, gradients, &fused.row_gradients);
        }
        if !validation.inputs.is_empty() {
            let model = model(network.valid());
            let answers = model.predict(&validation.inputs)?;
            let right =
                answers.iter().zip(&validation.targets).filter(|(answer, target)| answer == target).count();
            best = best.filter(|(most, _)| *most > right).or(Some((right, model)));
        }
        let loss = total / order.len() as f64;
        context.finish_epoch(&Epoch {
            number: epoch,
            of: recipe.epochs,
            loss,
            model: &|| model(network.valid()),
        })?;
    }
    Ok(best.map_or_else(|| model(network.valid()), |(_, model)| model))
}
