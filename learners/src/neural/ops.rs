//! The operations in which the networks are written.

use burn::Tensor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::batch::{Links, Steps};
use super::network::Weights;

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
    pub drive: Tensor<2>,
    /// Each sentence's input that is the same at every step. Shape: sentences by hidden.
    pub steady: Tensor<2>,
    pub context_to_hidden: &'a Weights,
    pub steps: &'a Steps,
    /// The context of the first step. Shape: sentences by hidden.
    pub context: Tensor<2>,
    /// Whether the gradient flows back through the context. In Elman's scheme it does not.
    pub through_time: bool,
}

pub(crate) trait Ops {
    /// The product of sparse activations and a weight matrix: `out[to] += weight * table[from]`.
    /// `scale` gives one further, differentiable factor for each link. Shape: links by 1.
    fn sum_rows(&self, table: &Weights, links: &Links, scale: Option<Tensor<2>>) -> Tensor<2>;

    /// Passes activation along fixed bindings between single units: `out[to] += weight * x[from]`,
    /// with both matrices read row by row.
    fn bind(&self, x: Tensor<2>, links: &Links, columns: usize) -> Tensor<2>;

    /// Moves whole rows: `out[to] += weight * x[from]`.
    fn gather(&self, x: Tensor<2>, links: &Links) -> Tensor<2>;

    /// An LSTM over all the steps of a batch. `drive` is each row's input to the input, forget and
    /// output gates and to the candidate. It returns each row's hidden layer, and its cells, which
    /// pass no gradient. `start` has both for the step before the first; by default they are zero.
    fn lstm(
        &self,
        drive: Tensor<2>,
        weights: &Weights,
        steps: &Steps,
        start: Option<[Tensor<2>; 2]>,
    ) -> [Tensor<2>; 2];

    /// Each query's mean of the keys that are linked to it, weighted by the softmax of their dot
    /// products with it. A query's links stand together.
    fn attend(&self, queries: Tensor<2>, keys: Tensor<2>, links: &Links) -> Tensor<2>;

    /// `x · weights + base`, where `base` is one row of biases or a whole matrix.
    fn linear(&self, x: Tensor<2>, weights: &Weights, base: Tensor<2>) -> Tensor<2>;

    /// The logistic function of `x + bias`.
    fn sigmoid(&self, x: Tensor<2>, bias: f32) -> Tensor<2>;

    fn softmax(&self, x: Tensor<2>) -> Tensor<2>;

    /// `hidden = sigmoid(drive + steady + context · weights)`, where the context is the hidden
    /// layer of the step before.
    fn recur(&self, layer: Recurrence) -> Tensor<2>;

    /// The summed cross-entropy of each row's softmax against its target. Shape: 1 by 1.
    fn cross_entropy(&self, net: Tensor<2>, targets: &[u32]) -> Tensor<2>;

    /// The summed binary cross-entropy of `sigmoid(net + bias)` against constant targets, which
    /// belong to the last rows of the one column of `net`. Shape: 1 by 1.
    fn binary_cross_entropy(&self, net: Tensor<2>, bias: f32, targets: Vec<f32>) -> Tensor<2>;
}
