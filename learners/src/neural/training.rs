//! The training loop of the networks that produce a sentence word by word.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::Tensor;
use itertools::Itertools;
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::coding::Coding;
use super::fused::Fused;
use super::optimiser::{Method, Optimiser};
use super::plain::Plain;
use super::production::Producer;
use super::{Batch, Initialiser, Network, Ops, OpsKind, storage};
use crate::{Epoch, FitContext, Model, TrainSet};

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
    /// Sentences in one update. `auto` is a 32nd of the training set, up to 32, so that a small set
    /// still gets enough updates.
    #[default(BatchSize::Fixed(USUAL_BATCH))]
    pub batch: BatchSize,
    /// `adam` or `sgd`.
    pub optimiser: Method,
    /// The first learning rate. It falls linearly to zero.
    #[default(0.03)]
    #[schemars(range(min = 0.0))]
    pub rate: f64,
    /// Initial weights are uniform between minus and plus this.
    #[default(1.0)]
    #[schemars(range(min = 0.0))]
    pub range: f64,
    /// `fused`, or `plain` for the same network in ordinary burn operations.
    pub ops: OpsKind,
}

/// A batch's loss, summed over its words. The network is fed the right previous word.
pub(super) fn loss<N: Network>(network: &N, layers: &N::Layers, ops: &dyn Ops, batch: &Batch) -> Tensor<2> {
    let output = network.forward(layers, ops, batch);
    output.own_loss.into_iter().fold(ops.cross_entropy(output.word, &batch.targets), |sum, loss| sum + loss)
}

pub(crate) fn fit<N: Network>(
    layers: &N::Layers,
    recipe: &Recipe,
    train: &TrainSet,
    context: &mut FitContext,
) -> Result<Box<dyn Model>> {
    let coding = Arc::new(Coding::fit(train));
    let encode = |(input, target): (_, &wugbench_datasets::Answer)| {
        Some((coding.message(input), coding.sentence(target)?))
    };
    let examples = train.inputs.iter().zip(&train.targets).filter_map(encode).collect_vec();
    let mut order = examples.iter().map(|(message, words)| (message, &words[..])).collect_vec();

    let mut initialiser = Initialiser::Random { random: &mut context.random, range: recipe.range as f32 };
    let mut network = N::new(layers, coding.sizes(), &mut initialiser)?;
    let snapshot = |network: &N| Producer {
        network: network.valid(),
        layers: layers.clone(),
        coding: Arc::clone(&coding),
    };
    let fused = Fused::default();
    let ops: &dyn Ops = if recipe.ops == OpsKind::Fused { &fused } else { &Plain };
    let mut optimiser = Optimiser::new(recipe.optimiser);
    let batch = recipe.batch.among(order.len());
    let updates = recipe.epochs * order.len().div_ceil(batch);
    let mut rates = (0..updates).map(|update| recipe.rate * (1.0 - update as f64 / updates as f64));
    let mut best: Option<(usize, Producer<N>)> = None;

    for epoch in 1..=recipe.epochs {
        order.shuffle(&mut context.random);
        let mut total = 0.0;
        for (sentences, rate) in order.chunks_mut(batch).zip(&mut rates) {
            sentences.sort_by_key(|(_, words)| Reverse(words.len()));
            let loss = loss(&network, layers, ops, &Batch::of_sentences(sentences));
            total += f64::from(storage::read(&loss)[0]);
            ensure!(total.is_finite(), "the loss became NaN or infinite in epoch {epoch}; lower `rate`");
            let gradients = (loss / sentences.len() as f32).backward();
            network = optimiser.step(rate as f32, network, gradients, &fused.row_gradients);
        }
        if !train.validation.inputs.is_empty() {
            let model = snapshot(&network);
            let answers = model.predict(&train.validation.inputs)?;
            let right = answers
                .iter()
                .zip(&train.validation.targets)
                .filter(|(answer, target)| answer == target)
                .count();
            best = best.filter(|(most, _)| *most > right).or(Some((right, model)));
        }
        let loss = total / order.len() as f64;
        context.finish_epoch(&Epoch {
            number: epoch,
            of: recipe.epochs,
            loss,
            model: &|| Box::new(snapshot(&network)),
        })?;
    }
    Ok(Box::new(best.map_or_else(|| snapshot(&network), |(_, model)| model)))
}
