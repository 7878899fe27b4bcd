//! The ops as single nodes of burn's graph, each with its hand-written gradient.

use std::ops::Range;

use burn::Tensor;

use super::batch::{Link, Links, Steps};
use super::extension::{Kernel, apply};
use super::gated::{Attention, Lstm};
use super::kernels::{self, View, add_product, product};
use super::network::Weights;
use super::ops::{Ops, Recurrence};
use super::optimiser::{RowGradient, RowGradients};
use super::storage::{Matrix, read};

#[derive(Default)]
pub(crate) struct Fused {
    /// Where `sum_rows` leaves its gradients. burn's own are dense, and would cost the whole table.
    pub(super) row_gradients: RowGradients,
}

impl Ops for Fused {
    fn sum_rows(&self, table: &Weights, links: &Links, scale: Option<Tensor<2>>) -> Tensor<2> {
        let kernel = SumRows { links: links.clone(), gradient: self.row_gradients.of(table.id) };
        match scale {
            None => apply(kernel, [table.val()]),
            Some(scale) => apply(kernel, [table.val(), scale]),
        }
    }

    fn bind(&self, x: Tensor<2>, links: &Links, columns: usize) -> Tensor<2> {
        apply(Spread { links: links.clone(), width: 1, columns }, [x])
    }

    fn gather(&self, x: Tensor<2>, links: &Links) -> Tensor<2> {
        let width = x.dims()[1];
        apply(Spread { links: links.clone(), width, columns: width }, [x])
    }

    fn lstm(
        &self,
        drive: Tensor<2>,
        weights: &Weights,
        steps: &Steps,
        start: Option<[Tensor<2>; 2]>,
    ) -> [Tensor<2>; 2] {
        let start = start.map(|layers| layers.map(|layer| read(&layer).to_vec())).unwrap_or_default();
        let lstm = Lstm::run(&read(&drive), &read(&weights.val()), steps, start);
        let cells = lstm.memory.clone().into_tensor();
        [apply(lstm, [drive, weights.val()]), cells]
    }

    fn attend(&self, queries: Tensor<2>, keys: Tensor<2>, links: &Links) -> Tensor<2> {
        apply(Attention::new(links), [queries, keys])
    }

    fn linear(&self, x: Tensor<2>, weights: &Weights, base: Tensor<2>) -> Tensor<2> {
        apply(Linear { x_is_constant: !x.is_autodiff() }, [x, weights.val(), base])
    }

    fn sigmoid(&self, x: Tensor<2>, bias: f32) -> Tensor<2> {
        apply(Sigmoid { bias }, [x])
    }

    fn softmax(&self, x: Tensor<2>) -> Tensor<2> {
        apply(Softmax, [x])
    }

    fn recur(&self, layer: Recurrence) -> Tensor<2> {
        let kernel = Elman {
            steps: layer.steps.clone(),
            contexts: read(&layer.context).to_vec(),
            through_time: layer.through_time,
        };
        apply(kernel, [layer.drive, layer.steady, layer.context_to_hidden.val()])
    }

    fn cross_entropy(&self, net: Tensor<2>, targets: &[u32]) -> Tensor<2> {
        let net_values = read(&net);
        let width = net_values.columns();
        let mut slope = net_values.to_vec();
        let mut loss = 0.0;
        for ((row, &target), log_sum) in targets.iter().enumerate().zip(kernels::softmax(&mut slope, width)) {
            loss += log_sum - net_values[row * width + target as usize];
            slope[row * width + target as usize] -= 1.0;
        }
        apply(Loss { loss, slope }, [net])
    }

    fn binary_cross_entropy(&self, net: Tensor<2>, bias: f32, targets: Vec<f32>) -> Tensor<2> {
        let mut slope: Vec<f32> = read(&net).iter().map(|net| net + bias).collect();
        let unscored = slope.len() - targets.len();
        let (unscored, scored) = slope.split_at_mut(unscored);
        unscored.fill(0.0);
        let loss = kernels::sum_of_softplus(scored)
            - scored.iter().zip(&targets).map(|(net, target)| net * target).sum::<f32>();
        kernels::sigmoid(scored, 0.0);
        scored.iter_mut().zip(targets).for_each(|(output, target)| *output -= target);
        apply(Loss { loss, slope }, [net])
    }
}

pub(super) fn view(matrix: &Matrix) -> View<'_> {
    View::new(matrix, matrix.columns())
}

/// Its inputs are the table and, if there is one, the scale.
#[derive(Debug)]
struct SumRows {
    links: Links,
    gradient: RowGradient,
}

impl SumRows {
    fn scaled<'a>(&'a self, scale: Option<&'a Matrix>) -> impl Iterator<Item = Link> + Clone {
        let scale = scale.map(|scale| &scale[..]);
        let scaled = move |(index, link): (usize, &Link)| Link {
            weight: link.weight * scale.map_or(1.0, |scale| scale[index]),
            ..*link
        };
        self.links.links.iter().enumerate().map(scaled)
    }
}

impl<const N: usize> Kernel<N> for SumRows {
    fn forward(&mut self, inputs: &[Matrix; N]) -> Matrix {
        let (table, width) = (&inputs[0], inputs[0].columns());
        let mut sum = vec![0.0; self.links.rows * width];
        kernels::add_rows(&mut sum, table, width, self.scaled(inputs.get(1)));
        Matrix::new(sum, [self.links.rows, width])
    }

    fn backward(self, inputs: &[Matrix; N], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; N] {
        let table = &inputs[0];
        self.gradient.add(table.shape(), &gradient, self.scaled(inputs.get(1)).map(Link::reversed));
        let of_scale = || kernels::link_products(&gradient, table, table.columns(), &self.links.links);
        std::array::from_fn(|input| (input == 1).then(|| Matrix::new(of_scale(), inputs[input].shape())))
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

#[derive(Debug)]
struct Linear {
    x_is_constant: bool,
}

impl Kernel<3> for Linear {
    fn forward(&mut self, [x, weights, base]: &[Matrix; 3]) -> Matrix {
        let mut sum = base.repeat(x.rows() / base.rows());
        add_product(&mut sum, view(x), view(weights));
        Matrix::new(sum, [x.rows(), weights.columns()])
    }

    fn backward(self, [x, weights, base]: &[Matrix; 3], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; 3] {
        let of_x = (!self.x_is_constant)
            .then(|| Matrix::new(product(view(&gradient), view(weights).transposed()), x.shape()));
        let of_weights = Matrix::new(product(view(x).transposed(), view(&gradient)), weights.shape());
        let of_base = match base.rows() {
            1 => Matrix::new(kernels::column_sums(&gradient, base.columns()), base.shape()),
            _ => gradient,
        };
        [of_x, Some(of_weights), Some(of_base)]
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

#[derive(Debug)]
struct Elman {
    steps: Steps,
    /// The context of each row. It starts with those of the first step.
    contexts: Vec<f32>,
    through_time: bool,
}

pub(super) fn cells(rows: Range<usize>, width: usize) -> Range<usize> {
    rows.start * width..rows.end * width
}

impl Kernel<3> for Elman {
    fn forward(&mut self, [drive, steady, weights]: &[Matrix; 3]) -> Matrix {
        let width = drive.columns();
        let mut hidden = drive.to_vec();
        self.contexts.reserve(hidden.len() - self.contexts.len());
        let mut previous = self.steps.with_previous().map(|(_, previous)| previous);
        for rows in self.steps.iter() {
            let net = &mut hidden[cells(rows.clone(), width)];
            kernels::add(net, steady);
            add_product(net, View::new(&self.contexts[cells(rows, width)], width), view(weights));
            kernels::sigmoid(net, 0.0);
            if let Some(continuing) = previous.next() {
                self.contexts.extend_from_slice(&hidden[cells(continuing, width)]);
            }
        }
        Matrix::new(hidden, drive.shape())
    }

    fn backward(
        self,
        [_, steady, weights]: &[Matrix; 3],
        hidden: &Matrix,
        mut gradient: Matrix,
    ) -> [Option<Matrix>; 3] {
        let width = hidden.columns();
        let of_net = gradient.values_mut();
        let mut of_steady = vec![0.0; steady.len()];
        let mut previous = self.steps.with_previous().rev().map(|(_, previous)| previous);
        for rows in self.steps.iter().rev() {
            let (earlier, rest) = of_net.split_at_mut(rows.start * width);
            let step = &mut rest[..rows.len() * width];
            kernels::through_sigmoid(step, &hidden[cells(rows, width)]);
            kernels::add(&mut of_steady, step);
            if let Some(previous) = previous.next().filter(|_| self.through_time) {
                add_product(
                    &mut earlier[cells(previous, width)],
                    View::new(step, width),
                    view(weights).transposed(),
                );
            }
        }
        let of_weights = product(View::new(&self.contexts, width).transposed(), view(&gradient));
        [
            Some(gradient),
            Some(Matrix::new(of_steady, steady.shape())),
            Some(Matrix::new(of_weights, weights.shape())),
        ]
    }
}

/// A loss whose gradient came with its value.
#[derive(Debug)]
struct Loss {
    loss: f32,
    slope: Vec<f32>,
}

impl Kernel<1> for Loss {
    fn forward(&mut self, _: &[Matrix; 1]) -> Matrix {
        Matrix::new(vec![self.loss], [1, 1])
    }

    fn backward(mut self, [net]: &[Matrix; 1], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; 1] {
        let factor = gradient[0];
        self.slope.iter_mut().for_each(|slope| *slope *= factor);
        [Some(Matrix::new(self.slope, net.shape()))]
    }
}
