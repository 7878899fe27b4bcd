//! What the networks share, on burn.
//!
//! A network is a burn module whose `forward` is written in the [`Ops`] of this module. Each op
//! exists twice: fused into one node of burn's autodiff graph, and in plain burn operations, which
//! the fused one is tested against.

mod batch;
mod coding;
mod extension;
mod fused;
mod kernels;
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
pub(crate) use coding::{Bound, Sizes};
pub(crate) use network::{Initialiser, Network, Output, Weights};
pub use ops::OpsKind;
pub(crate) use ops::{Ops, Recurrence};
pub use optimiser::Method;
pub(crate) use production::load;
pub(crate) use training::fit;
pub use training::{BatchSize, Recipe};
