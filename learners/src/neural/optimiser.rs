//! Steps weights in place.

use std::sync::Arc;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::tensor::{Gradients, Tensor};
use itertools::Itertools;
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
    /// Chang's: the gradient, summed over the batch, is cut to a length of at most 1, and then gets momentum.
    BoundedMomentum,
}

const MOMENTUM: f32 = 0.9;

pub(super) struct Optimiser {
    method: Method,
    steps: i32,
    moments: FxHashMap<ParamId, [Vec<f32>; 2]>,
}

impl Optimiser {
    pub fn new(method: Method) -> Self {
        Self { method, steps: 0, moments: FxHashMap::default() }
    }

    /// A step down a gradient that is the mean over `examples`.
    pub fn next_step(&mut self, rate: f32, examples: usize) -> Step<'_> {
        self.steps = self.steps.saturating_add(1);
        Step { adam: AdamStep::new(rate, self.steps), optimiser: self, rate, examples }
    }
}

pub(super) struct Step<'a> {
    optimiser: &'a mut Optimiser,
    rate: f32,
    examples: usize,
    adam: AdamStep,
}

impl Step<'_> {
    /// After the fused ops.
    pub fn of_working(mut self, working: &Working) {
        self.bound(|| {
            let working = working.0.borrow();
            working.values().map(|learnt| sum_of_squares(&learnt.gradient.lock().values)).collect()
        });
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
    pub fn of_module<M: Module>(mut self, module: M, gradients: Gradients) -> M {
        self.bound(|| {
            let mut squares = Squares(&gradients, Vec::new());
            module.visit(&mut squares);
            squares.1
        });
        module.map(&mut InGraph(self, gradients))
    }

    /// Under bounded momentum, scales the rate so as to cut the whole gradient. `squares` gives each
    /// matrix's sum of squares.
    fn bound(&mut self, squares: impl FnOnce() -> Vec<f64>) {
        if self.optimiser.method == Method::BoundedMomentum {
            // Sorted, since the matrices come in the order of a hash map.
            let length = squares().into_iter().sorted_by(f64::total_cmp).sum::<f64>().sqrt();
            self.rate *= (self.examples as f64).min(1.0 / length) as f32;
        }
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
            Method::BoundedMomentum => {
                let at_rest = || [vec![0.0; weights.len()], Vec::new()];
                let [velocity, _] = self.optimiser.moments.entry(id).or_insert_with(at_rest);
                for ((weight, velocity), gradient) in weights.iter_mut().zip(velocity).zip(gradient) {
                    *velocity = MOMENTUM * *velocity - self.rate * std::mem::take(gradient);
                    *weight += *velocity;
                }
            }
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

fn sum_of_squares(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value).powi(2)).sum()
}

/// Collects the sum of squares of each matrix's gradient in burn's graph.
struct Squares<'a>(&'a Gradients, Vec<f64>);

impl ModuleVisitor for Squares<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if let Some(gradient) = param.val().grad(self.0) {
            self.1.push(sum_of_squares(&Matrix::from_primitive(storage::primitive(gradient))));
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
