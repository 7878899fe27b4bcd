//! Steps a burn module's weights in place, and only the rows that a batch used.
//!
//! An unused row's Adam moments do not decay, as in PyTorch's `SparseAdam`.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::module::{Module, ModuleMapper, Param, ParamId};
use burn::tensor::{Gradients, Tensor};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::batch::Link;
use super::kernels::{self, AdamStep};
use super::storage::{self, Matrix};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    #[default]
    Adam,
    Sgd,
}

/// A table's gradient, zero but in `rows`. It is allocated once and cleared row by row.
#[derive(Debug, Default)]
pub(super) struct Rows {
    pub values: Vec<f32>,
    width: usize,
    rows: Vec<u32>,
    is_listed: Vec<bool>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct RowGradient(Arc<Mutex<Rows>>);

impl RowGradient {
    pub fn lock(&self) -> MutexGuard<'_, Rows> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds rows of `source` along `links`, to the gradient of a table of this shape.
    pub fn add(
        &self,
        [height, width]: [usize; 2],
        source: &[f32],
        links: impl Iterator<Item = Link> + Clone,
    ) {
        let gradient = &mut *self.lock();
        if gradient.values.is_empty() {
            *gradient = Rows {
                values: vec![0.0; height * width],
                width,
                rows: Vec::new(),
                is_listed: vec![false; height],
            };
        }
        for link in links.clone() {
            if !std::mem::replace(&mut gradient.is_listed[link.to as usize], true) {
                gradient.rows.push(link.to);
            }
        }
        kernels::add_rows(&mut gradient.values, source, width, links);
    }
}

impl Rows {
    fn clear(&mut self) {
        for row in self.rows.drain(..) {
            self.is_listed[row as usize] = false;
            self.values[row as usize * self.width..][..self.width].fill(0.0);
        }
    }
}

#[derive(Default)]
pub(super) struct RowGradients(RefCell<FxHashMap<ParamId, RowGradient>>);

impl RowGradients {
    pub fn of(&self, table: ParamId) -> RowGradient {
        self.0.borrow_mut().entry(table).or_default().clone()
    }
}

pub(super) struct Optimiser {
    method: Method,
    steps: i32,
    moments: FxHashMap<ParamId, [Vec<f32>; 2]>,
}

impl Optimiser {
    pub fn new(method: Method) -> Self {
        Self { method, steps: 0, moments: FxHashMap::default() }
    }

    pub fn step<M: Module>(&mut self, rate: f32, module: M, dense: Gradients, sparse: &RowGradients) -> M {
        self.steps = self.steps.saturating_add(1);
        let adam = AdamStep::new(rate, self.steps);
        module.map(&mut Step { optimiser: self, rate, adam, dense, sparse })
    }
}

struct Step<'a> {
    optimiser: &'a mut Optimiser,
    rate: f32,
    adam: AdamStep,
    dense: Gradients,
    sparse: &'a RowGradients,
}

impl Step<'_> {
    fn descend(&mut self, id: ParamId, weights: &mut [f32], gradient: &[f32], width: usize, rows: &[u32]) {
        match self.optimiser.method {
            Method::Sgd => {
                let links = rows.iter().map(|&row| Link { to: row, from: row, weight: -self.rate });
                kernels::add_rows(weights, gradient, width, links);
            }
            Method::Adam => {
                let zeros = || [vec![0.0; weights.len()], vec![0.0; weights.len()]];
                let moments = self.optimiser.moments.entry(id).or_insert_with(zeros);
                kernels::adam(self.adam, weights, gradient, moments, width, rows);
            }
        }
    }
}

impl ModuleMapper for Step<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let id = param.id;
        param.map(|tensor| {
            let dense =
                tensor.grad_remove(&mut self.dense).map(storage::primitive).map(Matrix::from_primitive);
            let stepped = storage::update(tensor, |weights| match dense {
                Some(gradient) => self.descend(id, weights, &gradient, weights.len(), &[0]),
                None => {
                    let gradient = self.sparse.of(id);
                    let mut gradient = gradient.lock();
                    self.descend(id, weights, &gradient.values, gradient.width, &gradient.rows);
                    gradient.clear();
                }
            });
            stepped.autodiff().require_grad()
        })
    }
}
