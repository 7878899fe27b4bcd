//! The fused LSTM and attention.

use std::ops::Range;

use multiversion::multiversion;

use super::batch::{Link, Links, Steps};
use super::fused::cells;
use super::gradient::Learnt;
use super::kernels::{self, logistic};
use super::product::{View, add_product, transpose};
use super::signal::Kernel;
use super::storage::Matrix;

#[inline(always)]
fn tanh(x: f32) -> f32 {
    2.0 * logistic(2.0 * x) - 1.0
}

/// One step, row by row. `gates` holds net inputs on entry and activations on return; `memory`
/// holds the cells of the step before on entry, and this step's on return.
#[multiversion(targets = "simd")]
fn lstm_step(gates: &mut [f32], memory: &mut [f32], hidden: &mut [f32], width: usize) {
    for ((gates, memory), hidden) in gates
        .chunks_exact_mut(4 * width)
        .zip(memory.chunks_exact_mut(width))
        .zip(hidden.chunks_exact_mut(width))
    {
        let (sigmoids, candidate) = gates.split_at_mut(3 * width);
        sigmoids.iter_mut().for_each(|gate| *gate = logistic(*gate));
        candidate.iter_mut().for_each(|value| *value = tanh(*value));
        let (input, forget, output) =
            (&sigmoids[..width], &sigmoids[width..2 * width], &sigmoids[2 * width..]);
        for (((cell, input), forget), candidate) in memory.iter_mut().zip(input).zip(forget).zip(&*candidate)
        {
            *cell = forget * *cell + input * candidate;
        }
        hidden
            .iter_mut()
            .zip(&*memory)
            .zip(output)
            .for_each(|((hidden, cell), output)| *hidden = output * tanh(*cell));
    }
}

/// Turns one step's gate activations into the gradients of their net inputs. `of_memory` holds the
/// gradient of this step's cells on entry, and that of the cells before on return.
#[multiversion(targets = "simd")]
fn lstm_step_back(
    gates: &mut [f32],
    [before, after]: [&[f32]; 2],
    of_hidden: &[f32],
    of_memory: &mut [f32],
    width: usize,
) {
    for (row, gates) in gates.chunks_exact_mut(4 * width).enumerate() {
        let (input, rest) = gates.split_at_mut(width);
        let (forget, rest) = rest.split_at_mut(width);
        let (output, candidate) = rest.split_at_mut(width);
        let [before, after, of_hidden] =
            [before, after, of_hidden].map(|values| &values[row * width..][..width]);
        let of_memory = &mut of_memory[row * width..][..width];
        for (((output, of_cell), cell), of_hidden) in
            output.iter_mut().zip(&mut *of_memory).zip(after).zip(of_hidden)
        {
            let squashed = tanh(*cell);
            *of_cell += of_hidden * *output * (1.0 - squashed * squashed);
            *output *= of_hidden * squashed * (1.0 - *output);
        }
        for ((input, candidate), of_cell) in input.iter_mut().zip(candidate).zip(&*of_memory) {
            (*input, *candidate) = (
                of_cell * *candidate * *input * (1.0 - *input),
                of_cell * *input * (1.0 - *candidate * *candidate),
            );
        }
        for ((forget, of_cell), before) in forget.iter_mut().zip(of_memory).zip(before) {
            (*forget, *of_cell) = (*of_cell * before * *forget * (1.0 - *forget), *of_cell * *forget);
        }
    }
}

/// An LSTM that has run. Its input is the gates' drive.
#[derive(Debug)]
pub(super) struct Lstm {
    weights: Learnt,
    /// The rows that follow an empty hidden layer, which adds nothing: those of the first step, or none.
    unprimed: usize,
    steps: Steps,
    gates: Matrix,
    /// The hidden layer and the cells before each row.
    before: [Vec<f32>; 2],
    hidden: Matrix,
    pub memory: Matrix,
}

impl Lstm {
    /// `start` is the hidden layer and the cells before the first step.
    pub fn run(drive: Matrix, weights: Learnt, steps: &Steps, start: [Vec<f32>; 2]) -> Self {
        let (shape, width) = ([drive.rows(), weights.values.rows()], weights.values.rows());
        let unprimed = steps.iter().next().filter(|_| start[0].is_empty()).map_or_default(|rows| rows.len());
        let (mut gates, mut before) = (drive, start);
        before.iter_mut().for_each(|values| values.resize(shape[0] * width, 0.0));
        let (mut hidden, mut memory) = (vec![0.0; shape[0] * width], vec![0.0; shape[0] * width]);
        let mut following = steps.with_previous();
        for rows in steps.iter() {
            let (units, gates) =
                (cells(rows.clone(), width), &mut gates.values_mut()[cells(rows.clone(), 4 * width)]);
            if rows.start >= unprimed {
                add_product(gates, View::new(&before[0][units.clone()], width), &weights.values);
            }
            memory[units.clone()].copy_from_slice(&before[1][units.clone()]);
            lstm_step(gates, &mut memory[units.clone()], &mut hidden[units], width);
            if let Some((next, continuing)) = following.next() {
                for (before, now) in before.iter_mut().zip([&hidden, &memory]) {
                    before[cells(next.clone(), width)]
                        .copy_from_slice(&now[cells(continuing.clone(), width)]);
                }
            }
        }
        Self {
            weights,
            unprimed,
            steps: steps.clone(),
            gates,
            before,
            hidden: Matrix::new(hidden, shape),
            memory: Matrix::new(memory, shape),
        }
    }
}

impl Kernel<1> for Lstm {
    fn forward(&mut self, _: &[Matrix; 1]) -> Matrix {
        std::mem::take(&mut self.hidden)
    }

    fn backward(mut self, _: &[Matrix; 1], _: &Matrix, mut gradient: Matrix) -> [Option<Matrix>; 1] {
        let (width, of_hidden) = (self.memory.columns(), gradient.values_mut());
        let turned = transpose(&self.weights.values, 4 * width);
        let mut of_memory = vec![0.0; self.steps.iter().next().map_or_default(|rows| rows.len()) * width];
        let mut previous = self.steps.with_previous().rev().map(|(_, previous)| previous);
        for rows in self.steps.iter().rev() {
            let (units, gates) =
                (cells(rows.clone(), width), &mut self.gates.values_mut()[cells(rows, 4 * width)]);
            let memory = [&self.before[1][units.clone()], &self.memory[units.clone()]];
            lstm_step_back(gates, memory, &of_hidden[units], &mut of_memory, width);
            if let Some(previous) = previous.next() {
                add_product(&mut of_hidden[cells(previous, width)], View::new(gates, 4 * width), &turned);
            }
        }
        let (before, of_gates) =
            (&self.before[0][self.unprimed * width..], &self.gates[self.unprimed * 4 * width..]);
        if !before.is_empty() {
            self.weights.add_dense(|sum| add_product(sum, View::new(before, width).transposed(), of_gates));
        }
        [Some(self.gates)]
    }
}

/// Each query's mean of the keys that it is linked to, weighted by the softmax of their dot products.
#[derive(Debug)]
pub(super) struct Attention {
    links: Links,
    shares: Vec<f32>,
}

impl Attention {
    pub fn new(links: &Links) -> Self {
        Self { links: links.clone(), shares: Vec::new() }
    }

    /// The links of each query.
    fn spans(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let span = |links: &[Link]| {
            end += links.len();
            end - links.len()..end
        };
        self.links.links.chunk_by(|a, b| a.to == b.to).map(span).collect()
    }

    fn weighted<'a>(&'a self, weights: &'a [f32]) -> impl Iterator<Item = Link> {
        self.links.links.iter().zip(weights).map(|(link, &weight)| Link { weight, ..*link })
    }
}

impl Kernel<2> for Attention {
    fn forward(&mut self, [queries, keys]: &[Matrix; 2]) -> Matrix {
        self.shares = kernels::link_products(queries, keys, keys.columns(), &self.links.links);
        for span in self.spans() {
            kernels::softmax(&mut self.shares[span.clone()], span.len());
        }
        let mut means = vec![0.0; queries.len()];
        kernels::add_rows(&mut means, keys, keys.columns(), self.weighted(&self.shares));
        Matrix::new(means, queries.shape())
    }

    fn backward(self, [queries, keys]: &[Matrix; 2], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; 2] {
        let width = keys.columns();
        let mut of_scores = kernels::link_products(&gradient, keys, width, &self.links.links);
        for span in self.spans() {
            kernels::through_softmax(&mut of_scores[span.clone()], &self.shares[span.clone()], span.len());
        }
        let (mut of_queries, mut of_keys) = (vec![0.0; queries.len()], vec![0.0; keys.len()]);
        kernels::add_rows(&mut of_queries, keys, width, self.weighted(&of_scores));
        kernels::add_rows(&mut of_keys, queries, width, self.weighted(&of_scores).map(Link::reversed));
        kernels::add_rows(&mut of_keys, &gradient, width, self.weighted(&self.shares).map(Link::reversed));
        [Some(Matrix::new(of_queries, queries.shape())), Some(Matrix::new(of_keys, keys.shape()))]
    }
}
