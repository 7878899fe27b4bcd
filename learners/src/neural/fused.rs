//! The ops as loops over slices, each with its hand-written gradient.

use std::ops::Range;

use itertools::Itertools;

use super::batch::{Link, Links, Steps};
use super::gated::{Attention, Lstm};
use super::gradient::{Learnt, Working};
use super::kernels;
use super::network::Weights;
use super::ops::{Context, Ops, Recurrence};
use super::product::{View, add_product, product_with_transpose, transpose};
use super::signal::{Kernel, Signal, Tracked, apply, tracked};
use super::storage::{Matrix, matrix};

#[derive(Default)]
pub(crate) struct Fused {
    pub(super) working: Working,
    /// In training, it stands in burn's graph for all the weights.
    root: Option<Tracked>,
}

impl Fused {
    pub(super) fn for_training() -> Self {
        let root = tracked(matrix(vec![0.0], [1, 1]).autodiff().require_grad());
        Self { working: Working::default(), root: Some(root) }
    }
}

impl Ops for Fused {
    fn sum_rows(&self, table: &Weights, links: &Links, scale: Option<Signal>) -> Signal {
        let kernel =
            SumRows { table: self.working.of(table), links: links.clone(), is_scaled: scale.is_some() };
        apply(kernel, [scale.unwrap_or_else(|| Matrix::default().into())], self.root.as_ref())
    }

    fn bind(&self, x: Signal, links: &Links, columns: usize) -> Signal {
        apply(Spread { links: links.clone(), width: 1, columns }, [x], None)
    }

    fn gather(&self, x: Signal, links: &Links) -> Signal {
        let width = x.shape()[1];
        apply(Spread { links: links.clone(), width, columns: width }, [x], None)
    }

    fn lstm(
        &self,
        drive: Signal,
        weights: &Weights,
        steps: &Steps,
        start: Option<[Matrix; 2]>,
    ) -> (Signal, Matrix) {
        let start = start.map_or_default(|layers| layers.map(|layer| layer.to_vec()));
        let lstm = Lstm::run(drive.values().into_owned(), self.working.of(weights), steps, start);
        let cells = lstm.memory.clone();
        (apply(lstm, [drive], self.root.as_ref()), cells)
    }

    fn attend(&self, queries: Signal, keys: Signal, links: &Links) -> Signal {
        apply(Attention::new(links), [queries, keys], None)
    }

    fn linear(&self, x: Signal, weights: &Weights, bias: &Weights) -> Signal {
        let (weights, bias) = (self.working.of(weights), Some(self.working.of(bias)));
        apply(Linear { weights, bias, x_is_constant: x.is_constant() }, [x], self.root.as_ref())
    }

    fn add_linear(&self, sum: Signal, x: Signal, weights: &Weights) -> Signal {
        let weights = self.working.of(weights);
        apply(Linear { weights, bias: None, x_is_constant: x.is_constant() }, [x, sum], self.root.as_ref())
    }

    fn drop_out(&self, x: Signal, bytes: Vec<u8>, below: u8) -> Signal {
        apply(Dropout { bytes, below }, [x], None)
    }

    fn sigmoid(&self, x: Signal, bias: f32) -> Signal {
        apply(Sigmoid { bias }, [x], None)
    }

    fn softmax(&self, x: Signal) -> Signal {
        apply(Softmax, [x], None)
    }

    fn recur(&self, layer: Recurrence) -> Signal {
        let kernel = Elman {
            steps: layer.steps.clone(),
            contexts: layer.first_context.to_vec(),
            context: layer.context,
            weights: self.working.of(layer.context_to_hidden),
        };
        match layer.steady {
            Some(steady) => apply(kernel, [layer.drive, steady], self.root.as_ref()),
            None => apply(kernel, [layer.drive], self.root.as_ref()),
        }
    }

    fn cross_entropy(&self, net: Signal, targets: &[u32]) -> Signal {
        let mut slope = net.values().into_owned();
        let width = slope.columns();
        let places = || targets.iter().enumerate().map(|(row, &target)| row * width + target as usize);
        let (of_targets, cells) = (places().map(|place| slope[place]).collect_vec(), slope.values_mut());
        let log_sums = kernels::softmax(cells, width);
        places().for_each(|place| cells[place] -= 1.0);
        let loss = log_sums.iter().zip(of_targets).fold(0.0, |loss, (log_sum, net)| loss + (log_sum - net));
        apply(Loss { loss, slope }, [net], None)
    }

    fn binary_cross_entropy(&self, net: Signal, bias: f32, targets: Vec<f32>) -> Signal {
        let (values, mut slope) = (net.values(), targets);
        let unscored = values.len() - slope.len();
        let loss = kernels::binary_cross_entropy(&values[unscored..], bias, &mut slope);
        slope.splice(..0, std::iter::repeat_n(0.0, unscored));
        apply(Loss { loss, slope: Matrix::new(slope, net.shape()) }, [net], None)
    }

    fn squared_error(&self, outputs: Signal, mut slope: Vec<f32>, tolerance: f32) -> Signal {
        let loss = kernels::squared_error(&outputs.values(), tolerance, &mut slope);
        apply(Loss { loss, slope: Matrix::new(slope, outputs.shape()) }, [outputs], None)
    }
}

/// Its input is the scale, if there is one.
#[derive(Debug)]
struct SumRows {
    table: Learnt,
    links: Links,
    is_scaled: bool,
}

impl SumRows {
    fn scaled<'a>(&'a self, scale: &'a Matrix) -> impl Iterator<Item = Link> + Clone {
        let scale = self.is_scaled.then_some(&scale[..]);
        let scaled = move |(index, link): (usize, &Link)| Link {
            weight: link.weight * scale.map_or(1.0, |scale| scale[index]),
            ..*link
        };
        self.links.links.iter().enumerate().map(scaled)
    }
}

impl Kernel<1> for SumRows {
    fn forward(&mut self, [scale]: &[Matrix; 1]) -> Matrix {
        let (table, width) = (&self.table.values, self.table.values.columns());
        let mut sum = vec![0.0; self.links.rows * width];
        kernels::add_rows(&mut sum, table, width, self.scaled(scale));
        Matrix::new(sum, [self.links.rows, width])
    }

    fn backward(self, [scale]: &[Matrix; 1], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; 1] {
        let table = &self.table.values;
        self.table.add_rows(&gradient, self.scaled(scale).map(Link::reversed));
        let of_scale = || kernels::link_products(&gradient, table, table.columns(), &self.links.links);
        [self.is_scaled.then(|| Matrix::new(of_scale(), scale.shape()))]
    }
}

/// Follows links between stretches of `width` numbers, into a matrix of `columns` columns.
#[derive(Debug)]
struct Spread {
    links: Links,
    width: usize,
    columns: usize,
}

impl Kernel<1> for Spread {
    fn forward(&mut self, [x]: &[Matrix; 1]) -> Matrix {
        let mut sum = vec![0.0; self.links.rows * self.width];
        kernels::add_rows(&mut sum, x, self.width, self.links.links.iter().copied());
        Matrix::new(sum, [self.links.rows * self.width / self.columns, self.columns])
    }

    fn backward(self, [x]: &[Matrix; 1], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; 1] {
        let mut sum = vec![0.0; x.len()];
        kernels::add_rows(
            &mut sum,
            &gradient,
            self.width,
            self.links.links.iter().map(|link| link.reversed()),
        );
        [Some(Matrix::new(sum, x.shape()))]
    }
}

/// Its inputs are `x` and, if there is no bias, the sum to add to.
#[derive(Debug)]
struct Linear {
    weights: Learnt,
    bias: Option<Learnt>,
    x_is_constant: bool,
}

impl<const N: usize> Kernel<N> for Linear {
    fn forward(&mut self, inputs: &[Matrix; N]) -> Matrix {
        let ([rows, inner], weights) = (inputs[0].shape(), &self.weights.values);
        let mut sum =
            self.bias.as_ref().map_or_else(|| inputs[N - 1].to_vec(), |bias| bias.values.repeat(rows));
        add_product(&mut sum, View::new(&inputs[0], inner), weights);
        Matrix::new(sum, [rows, weights.columns()])
    }

    fn backward(self, inputs: &[Matrix; N], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; N] {
        let x = &inputs[0];
        let of_x = || product_with_transpose(&gradient, &self.weights.values, gradient.columns());
        let of_x = (!self.x_is_constant).then(|| Matrix::new(of_x(), x.shape()));
        self.weights.add_dense(|sum| add_product(sum, View::new(x, x.columns()).transposed(), &gradient));
        if let Some(bias) = &self.bias {
            bias.add_dense(|sum| kernels::add_each_row(sum, &gradient));
        }
        first_of([of_x, self.bias.is_none().then_some(gradient)])
    }
}

/// The gradients of the inputs that are there, where the last is optional.
fn first_of<const N: usize>(mut gradients: [Option<Matrix>; 2]) -> [Option<Matrix>; N] {
    std::array::from_fn(|input| gradients[input].take())
}

#[derive(Debug)]
struct Dropout {
    bytes: Vec<u8>,
    below: u8,
}

impl Kernel<1> for Dropout {
    fn forward(&mut self, [x]: &[Matrix; 1]) -> Matrix {
        let mut output = x.to_vec();
        kernels::drop_out(&mut output, &self.bytes, self.below);
        Matrix::new(output, x.shape())
    }

    fn backward(self, _: &[Matrix; 1], _: &Matrix, mut gradient: Matrix) -> [Option<Matrix>; 1] {
        kernels::drop_out(gradient.values_mut(), &self.bytes, self.below);
        [Some(gradient)]
    }
}

#[derive(Debug)]
struct Sigmoid {
    bias: f32,
}

impl Kernel<1> for Sigmoid {
    fn forward(&mut self, [x]: &[Matrix; 1]) -> Matrix {
        let mut output = x.to_vec();
        kernels::sigmoid(&mut output, self.bias);
        Matrix::new(output, x.shape())
    }

    fn backward(self, _: &[Matrix; 1], output: &Matrix, mut gradient: Matrix) -> [Option<Matrix>; 1] {
        kernels::through_sigmoid(gradient.values_mut(), output);
        [Some(gradient)]
    }
}

#[derive(Debug)]
struct Softmax;

impl Kernel<1> for Softmax {
    fn forward(&mut self, [x]: &[Matrix; 1]) -> Matrix {
        let mut output = x.to_vec();
        kernels::softmax(&mut output, x.columns());
        Matrix::new(output, x.shape())
    }

    fn backward(self, _: &[Matrix; 1], output: &Matrix, mut gradient: Matrix) -> [Option<Matrix>; 1] {
        kernels::through_softmax(gradient.values_mut(), output, output.columns());
        [Some(gradient)]
    }
}

/// Its inputs are the drive and any steady input.
#[derive(Debug)]
struct Elman {
    weights: Learnt,
    steps: Steps,
    /// The context of each row. It starts with those of the first step.
    contexts: Vec<f32>,
    context: Context,
}

pub(super) fn cells(rows: Range<usize>, width: usize) -> Range<usize> {
    rows.start * width..rows.end * width
}

impl<const N: usize> Kernel<N> for Elman {
    fn forward(&mut self, inputs: &[Matrix; N]) -> Matrix {
        let (drive, steady) = (&inputs[0], inputs.get(1).map_or(&[][..], |steady| steady));
        let (width, weights) = (drive.columns(), &self.weights.values[..]);
        let mut hidden = drive.to_vec();
        self.contexts.reserve(hidden.len() - self.contexts.len());
        let mut previous = self.steps.with_previous().map(|(_, previous)| previous);
        for rows in self.steps.iter() {
            let net = &mut hidden[cells(rows.clone(), width)];
            kernels::add(net, steady);
            add_product(net, View::new(&self.contexts[cells(rows, width)], width), weights);
            kernels::sigmoid(net, 0.0);
            if let Some(continuing) = previous.next() {
                let (continuing, start) = (cells(continuing, width), self.contexts.len());
                self.contexts.extend_from_slice(&hidden[continuing.clone()]);
                if let Context::SelfLinked(weight) = self.context {
                    let (earlier, next) = self.contexts.split_at_mut(start);
                    next.iter_mut().zip(&earlier[continuing]).for_each(|(next, last)| *next += weight * last);
                }
            }
        }
        Matrix::new(hidden, drive.shape())
    }

    fn backward(self, inputs: &[Matrix; N], hidden: &Matrix, mut gradient: Matrix) -> [Option<Matrix>; N] {
        let (width, of_net) = (hidden.columns(), gradient.values_mut());
        if self.context == Context::ThroughTime {
            let (turned, hidden) = (transpose(&self.weights.values, width), &**hidden);
            let mut previous = self.steps.with_previous().rev().map(|(_, previous)| previous);
            for rows in self.steps.iter().rev() {
                let (earlier, rest) = of_net.split_at_mut(rows.start * width);
                let step = &mut rest[..rows.len() * width];
                kernels::through_sigmoid(step, &hidden[cells(rows, width)]);
                if let Some(previous) = previous.next() {
                    add_product(&mut earlier[cells(previous, width)], View::new(step, width), &turned);
                }
            }
        } else {
            kernels::through_sigmoid(of_net, hidden);
        }
        self.weights.add_dense(|sum| add_product(sum, View::new(&self.contexts, width).transposed(), of_net));
        let of_steady = inputs.get(1).map(|steady| {
            let mut sum = vec![0.0; steady.len()];
            self.steps.iter().for_each(|rows| kernels::add(&mut sum, &of_net[cells(rows, width)]));
            Matrix::new(sum, steady.shape())
        });
        first_of([Some(gradient), of_steady])
    }
}

/// A loss whose gradient came with its value.
#[derive(Debug)]
struct Loss {
    loss: f32,
    slope: Matrix,
}

impl Kernel<1> for Loss {
    fn forward(&mut self, _: &[Matrix; 1]) -> Matrix {
        Matrix::new(vec![self.loss], [1, 1])
    }

    fn backward(mut self, _: &[Matrix; 1], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; 1] {
        let factor = gradient[0];
        self.slope.values_mut().iter_mut().for_each(|slope| *slope *= factor);
        [Some(self.slope)]
    }
}
