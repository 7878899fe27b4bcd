//! What a network must provide in order to be trained, run and saved.

use anyhow::{Context, Result, ensure};
use burn::Tensor;
use burn::module::{Module, ModuleVisitor, Param};
use rand::RngExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wugbench_datasets::Generator;

use super::storage::{self, Matrix};
use super::{Batch, Ops, Signal, Sizes};
use crate::Unsupported;

/// The most weights in a network. With their gradient and Adam's moments, that is 1.6 GB.
const MOST_WEIGHTS: usize = 100_000_000;

/// Shape: sending units by receiving units.
pub(crate) type Weights = Param<Tensor<2>>;

pub(crate) struct Output {
    /// The net input of the `word` layer. Shape: rows by words.
    pub word: Signal,
    /// What the network adds to the loss of its words, in training.
    pub own_loss: Option<Signal>,
    /// What the next step needs of this one, row by row. It comes back as [`Batch::carried`].
    pub carried: Vec<Matrix>,
    /// The activation of each role, if the network has role units. Shape: rows by roles.
    pub roles: Option<Matrix>,
}

pub(crate) trait Network: Module + 'static {
    /// The options that shape the network.
    type Layers: Clone + Send + Serialize + DeserializeOwned;

    /// Takes its matrices from `initialiser` in the order of its fields, in which they are saved.
    fn new(layers: &Self::Layers, sizes: Sizes, initialiser: &mut Initialiser) -> Result<Self>;

    fn forward(&self, layers: &Self::Layers, ops: &dyn Ops, batch: &Batch) -> Output;
}

pub(crate) enum Initialiser<'a> {
    /// Uniform within ±`range`, for training. burn's own initialisers use a global generator.
    Random {
        random: &'a mut Generator,
        range: f32,
        made: usize,
    },
    Saved(std::vec::IntoIter<Vec<f32>>),
    /// One weight a matrix, for a network that is only asked for its layout.
    Shapes,
}

impl<'a> Initialiser<'a> {
    pub fn random(random: &'a mut Generator, range: f32) -> Self {
        Self::Random { random, range, made: 0 }
    }

    pub fn weights(&mut self, rows: usize, columns: usize) -> Result<Weights> {
        self.scaled(rows, columns, 1.0)
    }

    /// Weights that keep the variance of their input, at the usual range of 1.
    pub fn for_fan_in(&mut self, rows: usize, columns: usize) -> Result<Weights> {
        self.scaled(rows, columns, (3.0 / rows as f32).sqrt())
    }

    /// Weights that start within `scale` times the usual range.
    pub fn scaled(&mut self, rows: usize, columns: usize, scale: f32) -> Result<Weights> {
        let count = rows.saturating_mul(columns);
        Ok(Param::from_tensor(match self {
            Self::Random { random, range, made } => {
                *made = made.saturating_add(count);
                let refusal = || {
                    format!(
                        "a layer of {rows} by {columns} takes it over the limit of {MOST_WEIGHTS} weights"
                    )
                };
                ensure!(*made <= MOST_WEIGHTS, Unsupported::error(refusal()));
                let values = Vec::from_fn(count, |_| scale * *range * (2.0 * random.random::<f32>() - 1.0));
                storage::matrix(values, [rows, columns]).autodiff()
            }
            Self::Shapes => storage::matrix(vec![0.0], [1, 1]),
            Self::Saved(matrices) => {
                let values = matrices.next().context("the saved network lacks a layer")?;
                ensure!(count > 0 && values.len() == count, "a saved layer has the wrong size");
                storage::matrix(values, [rows, columns])
            }
        }))
    }
}

/// The numbers of every matrix, in the order of the module's fields.
pub(crate) fn matrices(network: &impl Module) -> Vec<Vec<f32>> {
    struct Collector(Vec<Vec<f32>>);
    impl ModuleVisitor for Collector {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.0.push(Matrix::from_primitive(storage::primitive(param.val())).to_vec());
        }
    }
    let mut collector = Collector(Vec::new());
    network.visit(&mut collector);
    collector.0
}

impl Batch<'_> {
    /// The context of the batch's first step: the hidden layer carried over, or else at rest.
    pub fn context(&self, hidden: usize) -> Matrix {
        self.carried.first().cloned().unwrap_or_else(|| resting_context(self.messages.len(), hidden))
    }
}

pub(crate) fn resting_context(sentences: usize, hidden: usize) -> Matrix {
    Matrix::new(vec![0.5; sentences * hidden], [sentences, hidden])
}
