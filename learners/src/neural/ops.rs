//! The operations in which the networks are written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::batch::{Links, Steps};
use super::network::Weights;
use super::signal::Signal;
use super::storage::Matrix;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OpsKind {
    #[default]
    Fused,
    Plain,
}

/// The hidden layer of an Elman network, over all the steps of a batch.
pub(crate) struct Recurrence<'a> {
    /// Each row's input from everything but the context. Shape: rows by hidden.
    pub drive: Signal,
    /// Each sentence's input that is the same at every step. Shape: sentences by hidden.
    pub steady: Option<Signal>,
    pub context_to_hidden: &'a Weights,
    pub steps: &'a Steps,
    /// The context of the first step. Shape: sentences by hidden.
    pub first_context: Matrix,
    pub context: Context,
}

/// How a context follows from the step before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Context {
    /// Elman's: a copy of the hidden layer, which passes no gradient back.
    Copied,
    /// The same copy, but the gradient flows back through it.
    ThroughTime,
    /// Elman's copy, plus this multiple of the context's own last value.
    SelfLinked(f32),
}

impl Context {
    pub fn copied(through_time: bool) -> Self {
        if through_time { Self::ThroughTime } else { Self::Copied }
    }
}

pub(crate) trait Ops {
    /// The product of sparse activations and a weight matrix: `out[to] += weight * table[from]`.
    /// `scale` gives one further, differentiable factor for each link. Shape: links by 1.
    fn sum_rows(&self, table: &Weights, links: &Links, scale: Option<Signal>) -> Signal;

    /// Passes activation along fixed bindings between single units: `out[to] += weight * x[from]`,
    /// with both matrices read row by row.
    fn bind(&self, x: Signal, links: &Links, columns: usize) -> Signal;

    /// Moves whole rows: `out[to] += weight * x[from]`.
    fn gather(&self, x: Signal, links: &Links) -> Signal;

    /// An LSTM over all the steps of a batch. `drive` is each row's input to the input, forget and
    /// output gates and to the candidate. It returns each row's hidden layer, and its cells, which
    /// pass no gradient. `start` has both for the step before the first; by default they are zero.
    fn lstm(
        &self,
        drive: Signal,
        weights: &Weights,
        steps: &Steps,
        start: Option<[Matrix; 2]>,
    ) -> (Signal, Matrix);

    /// Each query's mean of the keys that are linked to it, weighted by the softmax of their dot
    /// products with it. A query's links stand together.
    fn attend(&self, queries: Signal, keys: Signal, links: &Links) -> Signal;

    /// `x · weights + bias`, where `bias` is one row.
    fn linear(&self, x: Signal, weights: &Weights, bias: &Weights) -> Signal;

    /// `sum + x · weights`.
    fn add_linear(&self, sum: Signal, x: Signal, weights: &Weights) -> Signal;

    /// Zeroes each unit whose random byte is under `below`, and scales the others so as to keep the mean.
    fn drop_out(&self, x: Signal, bytes: Vec<u8>, below: u8) -> Signal;

    /// The logistic function of `x + bias`.
    fn sigmoid(&self, x: Signal, bias: f32) -> Signal;

    fn softmax(&self, x: Signal) -> Signal;

    /// `hidden = sigmoid(drive + steady + context · weights)`, where the context follows from
    /// the hidden layer of the step before.
    fn recur(&self, layer: Recurrence) -> Signal;

    /// The summed cross-entropy of each row's softmax against its target. Shape: 1 by 1.
    fn cross_entropy(&self, net: Signal, targets: &[u32]) -> Signal;

    /// The summed binary cross-entropy of `sigmoid(net + bias)` against constant targets, which
    /// belong to the last rows of `net`. Shape: 1 by 1.
    fn binary_cross_entropy(&self, net: Signal, bias: f32, targets: Vec<f32>) -> Signal;

    /// The summed squared error. An output within `tolerance` of its target passes no gradient, and one
    /// whose target is NaN does not count. Shape: 1 by 1.
    fn squared_error(&self, outputs: Signal, targets: Vec<f32>, tolerance: f32) -> Signal;
}
