//! What the networks share, on burn.
//!
//! A network is a burn module whose `forward` is written in the [`Ops`] of this module. Each op
//! exists twice: fused into one node of burn's autodiff graph, and in plain burn operations, which
//! the fused one is tested against.

mod batch;
mod beam;
mod coding;
mod extension;
mod fused;
mod gated;
pub mod inflection;
pub(crate) mod kernels;
pub(crate) mod layers;
mod network;
mod ops;
mod optimiser;
mod plain;
mod production;
pub(crate) mod storage;
#[cfg(test)]
mod tests;
mod training;

pub(crate) use batch::{Batch, Links};
pub(crate) use beam::{END, keep_best};
pub(crate) use coding::{Bound, Sizes};
pub(crate) use fused::Fused;
pub(crate) use network::{Initialiser, Network, Output, Weights, matrices};
pub use ops::OpsKind;
pub(crate) use ops::{Ops, Recurrence};
pub use optimiser::Method;
pub(crate) use production::{fit, load};
pub(crate) use training::descend;
pub use training::{BatchSize, Recipe};
