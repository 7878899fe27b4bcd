//! Steps weights in place.

use std::sync::Arc;

use burn::module::{Module, ModuleMapper, Param, ParamId};
use burn::tensor::{Gradients, Tensor};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gradient::{Learnt, Working};
use super::kernels::{self, AdamStep};
use super::storage::{self, Matrix};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Steps only the rows that a batch used. The others' moments do not decay, as in PyTorch's `SparseAdam`.
    #[default]
    Adam,
    /// Steps every row, as PyTorch's `Adam` does.
    DenseAdam,
    Sgd,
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

    pub fn next_step(&mut self, rate: f32) -> Step<'_> {
        self.steps = self.steps.saturating_add(1);
        Step { adam: AdamStep::new(rate, self.steps), optimiser: self, rate }
    }
}

pub(super) struct Step<'a> {
    optimiser: &'a mut Optimiser,
    rate: f32,
    adam: AdamStep,
}

impl Step<'_> {
    /// After the fused ops.
    pub fn of_working(mut self, working: &Working) {
        for (&id, Learnt { values, gradient }) in working.0.borrow_mut().iter_mut() {
            let rows = &mut *gradient.lock();
            // No gradient has reached it yet.
            if rows.values.is_empty() {
                continue;
            }
            self.descend(id, Arc::make_mut(values).values_mut(), &mut rows.values, rows.width, &rows.listed);
            rows.unlist_all();
        }
    }

    /// After plain ones, whose gradients are in burn's graph.
    pub fn of_module<M: Module>(self, module: M, gradients: Gradients) -> M {
        module.map(&mut InGraph(self, gradients))
    }

    fn descend(
        &mut self,
        id: ParamId,
        weights: &mut [f32],
        gradient: &mut [f32],
        width: usize,
        rows: &[u32],
    ) {
        match self.optimiser.method {
            Method::Sgd => kernels::sgd(self.rate, weights, gradient, width, rows),
            method => {
                let (width, rows) =
                    if method == Method::DenseAdam { (weights.len(), &[0][..]) } else { (width, rows) };
                let zeros = || [vec![0.0; weights.len()], vec![0.0; weights.len()]];
                let moments = self.optimiser.moments.entry(id).or_insert_with(zeros);
                kernels::adam(self.adam, weights, gradient, moments, width, rows);
            }
        }
    }
}

struct InGraph<'a>(Step<'a>, Gradients);

impl ModuleMapper for InGraph<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let (Self(step, gradients), id) = (self, param.id);
        param.map(|tensor| {
            let Some(gradient) = tensor.grad_remove(gradients) else { return tensor };
            let mut gradient = Matrix::from_primitive(storage::primitive(gradient));
            let step =
                |weights: &mut [f32]| step.descend(id, weights, gradient.values_mut(), weights.len(), &[0]);
            storage::update(tensor, step).autodiff().require_grad()
        })
    }
}
