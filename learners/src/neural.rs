//! What the networks share, on burn.
//!
//! A network is a burn module whose `forward` is written in the `Ops` of this module. Each op
//! exists twice: fused with its neighbours into one node of burn's autodiff graph, and in plain burn
//! operations, which the fused one is tested against.

mod batch;
mod beam;
mod coding;
mod feedback;
mod fused;
mod gated;
mod gradient;
pub mod inflection;
pub(crate) mod kernels;
pub(crate) mod layers;
mod lesion;
mod network;
mod ops;
mod optimiser;
mod plain;
mod product;
mod production;
mod signal;
pub(crate) mod storage;
#[cfg(test)]
mod tests;
mod training;

pub(crate) use batch::{Batch, Links, Steps};
pub(crate) use beam::{END, keep_best};
pub(crate) use coding::{Bound, Message, Sizes};
pub use feedback::Feedback;
pub(crate) use fused::Fused;
pub(crate) use lesion::{damaged, pathways};
pub(crate) use network::{Initialiser, Network, Output, Weights, matrices, resting_context};
pub use ops::OpsKind;
pub(crate) use ops::{Context, Ops, Recurrence};
pub use optimiser::Method;
pub(crate) use production::{fit, load, pathways_of};
pub(crate) use signal::Signal;
pub(crate) use storage::Matrix;
pub use training::{BatchSize, Recipe};
pub(crate) use training::{Trainer, descend, enough_epochs};
