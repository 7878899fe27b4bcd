//! The training loop that all the networks share.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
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
use super::{Initialiser, Ops, OpsKind, Signal};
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
    /// The least number of updates: a small training set gets more epochs to make them. Giving `epochs`
    /// alone unsets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1_000_000))]
    pub updates: Option<usize>,
    /// Examples in one update. `auto` is a 32nd of the training set, up to 32, so that a small set
    /// still gets enough updates.
    #[default(BatchSize::Fixed(USUAL_BATCH))]
    pub batch: BatchSize,
    /// `adam` steps only the rows of weights that a batch used, `dense-adam` steps all, `sgd` is plain
    /// gradient descent, and `bounded-momentum` is Chang's.
    pub optimiser: Method,
    /// The first learning rate. It falls linearly to zero, unless `last_rate` is set.
    #[default(0.03)]
    #[schemars(range(min = 0.0))]
    pub rate: f64,
    /// The rate that is reached halfway through training, and then kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.0))]
    pub last_rate: Option<f64>,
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

    /// The learning rate once this share of the updates is made.
    fn rate_at(&self, progress: f64) -> f64 {
        match self.last_rate {
            Some(last) => last + (self.rate - last) * (1.0 - 2.0 * progress).max(0.0),
            None => self.rate * (1.0 - progress),
        }
    }

    pub(crate) fn initialiser<'a>(&self, context: &'a mut FitContext) -> Initialiser<'a> {
        Initialiser::random(&mut context.random, self.range as f32)
    }
}

/// The epochs to train for: the given number, or more if that makes too few updates.
pub(crate) fn enough_epochs(epochs: usize, least_updates: Option<usize>, updates_per_epoch: usize) -> usize {
    epochs.max(least_updates.unwrap_or(0).div_ceil(updates_per_epoch.max(1)))
}

/// Makes the updates of gradient descent, and sums their losses.
pub(crate) struct Trainer<M> {
    /// `None` only within a step.
    network: Option<M>,
    fused: Fused,
    ops: OpsKind,
    optimiser: Optimiser,
    total_loss: f64,
}

impl<M: Module> Trainer<M> {
    pub fn new(network: M, method: Method, ops: OpsKind) -> Self {
        let (fused, optimiser) = (Fused::for_training(), Optimiser::new(method));
        Self { network: Some(network), fused, ops, optimiser, total_loss: 0.0 }
    }

    fn module(&self) -> &M {
        self.network.as_ref().expect("no step is under way")
    }

    /// The network as it now stands, outside autodiff.
    pub fn network(&self) -> M {
        self.module().valid().map(&mut &self.fused.working)
    }

    /// One step down the mean of a loss that is summed over `count` examples.
    pub fn update(
        &mut self,
        rate: f64,
        count: usize,
        loss: impl FnOnce(&M, &dyn Ops) -> Signal,
    ) -> Result<()> {
        let loss = loss(self.module(), if self.ops == OpsKind::Fused { &self.fused } else { &Plain });
        self.total_loss += f64::from(loss.values()[0]);
        let loss = loss.tensor();
        ensure!(self.total_loss.is_finite(), "the loss became NaN or infinite; lower `rate`");
        let gradients = if count == 1 { loss } else { loss / count as f32 }.backward();
        let step = self.optimiser.next_step(rate as f32, count);
        match self.ops {
            OpsKind::Fused => step.of_working(&self.fused.working),
            OpsKind::Plain => {
                self.network = self.network.take().map(|network| step.of_module(network, gradients))
            }
        }
        Ok(())
    }

    /// The sum of the losses since the last call.
    pub fn take_loss(&mut self) -> f64 {
        std::mem::take(&mut self.total_loss)
    }
}

/// Trains a network by mini-batch gradient descent. `loss` sums over a batch, which it may reorder,
/// and `model` wraps the network as it stands.
pub(crate) fn descend<M: Module, E>(
    network: M,
    examples: &[E],
    recipe: &Recipe,
    validation: &Examples,
    context: &mut FitContext,
    loss: impl Fn(&M, &dyn Ops, &mut [&E], &mut Generator) -> Signal,
    model: impl Fn(M) -> Box<dyn Model>,
) -> Result<Box<dyn Model>> {
    let mut trainer = Trainer::new(network, recipe.optimiser, recipe.ops);
    let (mut order, size) = (examples.iter().collect_vec(), recipe.batch.among(examples.len()));
    let batches = order.len().div_ceil(size);
    let epochs = enough_epochs(recipe.epochs, recipe.updates, batches);
    let updates = epochs * batches;
    let mut rates = (0..updates).map(|update| recipe.rate_at(update as f64 / updates as f64));
    let mut best: Option<(usize, Box<dyn Model>)> = None;

    for epoch in 1..=epochs {
        order.shuffle(&mut context.random);
        for (batch, rate) in order.chunks_mut(size).zip(&mut rates) {
            trainer
                .update(rate, batch.len(), |network, ops| loss(network, ops, batch, &mut context.random))?;
        }
        if !validation.inputs.is_empty() {
            let model = model(trainer.network());
            let answers = model.predict(&validation.inputs)?;
            let right =
                answers.iter().zip(&validation.targets).filter(|(answer, target)| answer == target).count();
            best = best.filter(|(most, _)| *most > right).or(Some((right, model)));
        }
        let loss = trainer.take_loss() / order.len() as f64;
        context.finish_epoch(&Epoch {
            number: epoch,
            of: epochs,
            loss,
            model: &|| model(trainer.network()),
        })?;
    }
    Ok(best.map_or_else(|| model(trainer.network()), |(_, model)| model))
}
