//! The weights as the fused ops see them, and their gradients, which go straight to the optimiser.
//!
//! As nodes of burn's graph, the weights would cost more than a small network's arithmetic, and a
//! table's gradient would be dense.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::Tensor;
use burn::backend::Flex;
use burn::module::{ModuleMapper, Param, ParamId};
use rustc_hash::FxHashMap;

use super::batch::Link;
use super::kernels;
use super::network::Weights;
use super::storage::{self, Matrix};

/// One matrix's gradient, zero but in the listed rows. It is allocated once, and each step clears it.
#[derive(Debug, Default)]
pub(super) struct Rows {
    pub values: Vec<f32>,
    /// A dense gradient counts as one long row.
    pub width: usize,
    pub listed: Vec<u32>,
    is_listed: Vec<bool>,
}

impl Rows {
    fn list(&mut self, row: u32) {
        if !std::mem::replace(&mut self.is_listed[row as usize], true) {
            self.listed.push(row);
        }
    }

    pub fn unlist_all(&mut self) {
        self.listed.drain(..).for_each(|row| self.is_listed[row as usize] = false);
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Gradient(Arc<Mutex<Rows>>);

impl Gradient {
    pub fn lock(&self) -> MutexGuard<'_, Rows> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn shaped(&self, [height, width]: [usize; 2]) -> MutexGuard<'_, Rows> {
        let mut rows = self.lock();
        if rows.values.is_empty() {
            let (values, is_listed) = (vec![0.0; height * width], vec![false; height]);
            *rows = Rows { values, width, listed: Vec::new(), is_listed };
        }
        assert!(rows.width == width, "a matrix is used both as a table and as a dense layer");
        rows
    }
}

/// Each matrix of a module that has been used. Training steps these, and not the module's own.
#[derive(Default)]
pub(super) struct Working(pub RefCell<FxHashMap<ParamId, Learnt>>);

impl Working {
    pub fn of(&self, weights: &Weights) -> Learnt {
        let first = || {
            let (tensor, gradient) = (weights.val(), Gradient::default());
            let shared = storage::read(&tensor);
            let values =
                if tensor.is_autodiff() { Matrix::new(shared.to_vec(), shared.shape()) } else { shared };
            Learnt { values: Arc::new(values), gradient }
        };
        self.0.borrow_mut().entry(weights.id).or_insert_with(first).clone()
    }
}

impl ModuleMapper for &Working {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Some(Learnt { values, .. }) = self.0.borrow().get(&param.id).cloned() else { return param };
        param.map(|_| Tensor::from_primitive::<Flex>(Matrix::clone(&values).into_primitive()))
    }
}

/// Weights, and where their gradient goes.
#[derive(Clone, Debug)]
pub(super) struct Learnt {
    pub values: Arc<Matrix>,
    pub gradient: Gradient,
}

impl Learnt {
    /// Lets `add` add to the whole gradient.
    pub fn add_dense(&self, add: impl FnOnce(&mut [f32])) {
        let mut gradient = self.gradient.shaped([1, self.values.len()]);
        gradient.list(0);
        add(&mut gradient.values);
    }

    /// Adds rows of `source` to the gradient, along `links`.
    pub fn add_rows(&self, source: &[f32], links: impl Iterator<Item = Link> + Clone) {
        let mut gradient = self.gradient.shaped(self.values.shape());
        links.clone().for_each(|link| gradient.list(link.to));
        kernels::add_rows(&mut gradient.values, source, self.values.columns(), links);
    }
}
