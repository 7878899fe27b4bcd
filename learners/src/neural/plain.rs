//! The ops in ordinary burn operations: the reference for the fused ones, in results and in speed.

use burn::tensor::activation::{log_sigmoid, log_softmax, sigmoid, softmax};
use burn::tensor::{Device, IndexingUpdateOp, Int, Tensor, TensorData};

use super::batch::{Link, Links, Steps};
use super::network::Weights;
use super::ops::{Context, Ops, Recurrence};
use super::signal::Signal;
use super::storage::{self, Matrix};

pub(super) struct Plain;

fn indices(numbers: impl ExactSizeIterator<Item = u32>, device: &Device) -> Tensor<1, Int> {
    let count = numbers.len();
    Tensor::from_data(TensorData::new(numbers.map(|number| number as i32).collect(), [count]), device)
}

fn column(values: Vec<f32>, device: &Device) -> Tensor<2> {
    let count = values.len();
    Tensor::from_data(TensorData::new(values, [count, 1]), device)
}

fn follow(source: Tensor<2>, links: &Links, scale: Option<Tensor<2>>) -> Tensor<2> {
    let device = source.device();
    let sum = Tensor::zeros([links.rows, source.dims()[1]], &device);
    if links.links.is_empty() {
        return sum;
    }
    let ends = |end: fn(&Link) -> u32| indices(links.links.iter().map(end), &device);
    let mut rows = source.select(0, ends(|link| link.from));
    if links.links.iter().any(|link| link.weight != 1.0) {
        rows = rows * column(links.links.iter().map(|link| link.weight).collect(), &device);
    }
    if let Some(scale) = scale {
        rows = rows * scale;
    }
    sum.select_assign(0, ends(|link| link.to), rows, IndexingUpdateOp::Add)
}

impl Ops for Plain {
    fn sum_rows(&self, table: &Weights, links: &Links, scale: Option<Signal>) -> Signal {
        follow(table.val(), links, scale.map(Signal::tensor)).into()
    }

    fn bind(&self, x: Signal, links: &Links, columns: usize) -> Signal {
        let units: usize = x.shape().iter().product();
        follow(x.tensor().reshape([units, 1]), links, None).reshape([links.rows / columns, columns]).into()
    }

    fn gather(&self, x: Signal, links: &Links) -> Signal {
        follow(x.tensor(), links, None).into()
    }

    fn lstm(
        &self,
        drive: Signal,
        weights: &Weights,
        steps: &Steps,
        start: Option<[Matrix; 2]>,
    ) -> (Signal, Matrix) {
        let shape = [steps.iter().next().map_or_default(|rows| rows.len()), weights.dims()[0]];
        let (drive, start) = (drive.tensor(), start.map(|layers| layers.map(Matrix::into_tensor)));
        let mut state = start.unwrap_or_else(|| [(); 2].map(|()| Tensor::zeros(shape, &drive.device())));
        let mut layers = [Vec::new(), Vec::new()];
        for rows in steps.iter() {
            let [hidden, cells] = state.map(|layer| layer.narrow(0, 0, rows.len()));
            let net = drive.clone().narrow(0, rows.start, rows.len()) + hidden.matmul(weights.val());
            let [input, forget, output, candidate] =
                [0, 1, 2, 3].map(|gate| net.clone().narrow(1, gate * shape[1], shape[1]));
            let cells = sigmoid(forget) * cells + sigmoid(input) * candidate.tanh();
            state = [sigmoid(output) * cells.clone().tanh(), cells];
            layers.iter_mut().zip(&state).for_each(|(layer, step)| layer.push(step.clone()));
        }
        let [hidden, cells] = layers.map(|layer| Tensor::cat(layer, 0));
        (hidden.into(), storage::read(&cells))
    }

    fn attend(&self, queries: Signal, keys: Signal, links: &Links) -> Signal {
        let (queries, keys) = (queries.tensor(), keys.tensor());
        let shape = [queries.dims()[0], keys.dims()[0]];
        let mut hidden = vec![-1e9; shape[0] * shape[1]];
        links.links.iter().for_each(|link| hidden[link.to as usize * shape[1] + link.from as usize] = 0.0);
        let hidden = column(hidden, &keys.device()).reshape(shape);
        softmax(queries.matmul(keys.clone().transpose()) + hidden, 1).matmul(keys).into()
    }

    fn linear(&self, x: Signal, weights: &Weights, bias: &Weights) -> Signal {
        (x.tensor().matmul(weights.val()) + bias.val()).into()
    }

    fn add_linear(&self, sum: Signal, x: Signal, weights: &Weights) -> Signal {
        (sum.tensor() + x.tensor().matmul(weights.val())).into()
    }

    fn drop_out(&self, x: Signal, bytes: Vec<u8>, below: u8) -> Signal {
        let x = x.tensor();
        let kept = column(bytes.iter().map(|&byte| f32::from(byte >= below)).collect(), &x.device());
        (kept.reshape(x.dims()) * x / (1.0 - f32::from(below) / 256.0)).into()
    }

    fn sigmoid(&self, x: Signal, bias: f32) -> Signal {
        sigmoid(if bias == 0.0 { x.tensor() } else { x.tensor() + bias }).into()
    }

    fn softmax(&self, x: Signal) -> Signal {
        softmax(x.tensor(), 1).into()
    }

    fn recur(&self, layer: Recurrence) -> Signal {
        let (drive, steady) = (layer.drive.tensor(), layer.steady.map(Signal::tensor));
        let mut context = layer.first_context.into_tensor();
        let mut hidden = Vec::new();
        for rows in layer.steps.iter() {
            context = context.narrow(0, 0, rows.len());
            let from_context = context.clone().matmul(layer.context_to_hidden.val());
            let drive = drive.clone().narrow(0, rows.start, rows.len());
            let steady = steady.clone().map(|steady| steady.narrow(0, 0, rows.len()));
            let step = sigmoid(steady.into_iter().fold(drive + from_context, |sum, steady| sum + steady));
            context = match layer.context {
                Context::Copied => step.clone().detach(),
                Context::ThroughTime => step.clone(),
                Context::SelfLinked(weight) => step.clone().detach() + context * weight,
            };
            hidden.push(step);
        }
        Tensor::cat(hidden, 0).into()
    }

    fn cross_entropy(&self, net: Signal, targets: &[u32]) -> Signal {
        let net = net.tensor();
        let targets = indices(targets.iter().copied(), &net.device()).unsqueeze_dim(1);
        (-log_softmax(net, 1).gather(1, targets).sum_dim(0)).into()
    }

    fn binary_cross_entropy(&self, net: Signal, bias: f32, targets: Vec<f32>) -> Signal {
        let net = net.tensor();
        let (units, device) = (net.shape().num_elements(), net.device());
        let net = net.reshape([units, 1]).narrow(0, units - targets.len(), targets.len()) + bias;
        (net.clone() - column(targets, &device) * net.clone() - log_sigmoid(net)).sum_dim(0).into()
    }

    fn squared_error(&self, outputs: Signal, targets: Vec<f32>, tolerance: f32) -> Signal {
        let outputs = outputs.tensor();
        let targets = column(targets, &outputs.device());
        let error = (outputs.reshape(targets.dims()) - targets.clone()).mask_fill(targets.is_nan(), 0.0);
        let is_tolerated = error.clone().abs().lower_equal_elem(tolerance);
        error.clone().mask_where(is_tolerated, error.detach()).square().sum_dim(0).into()
    }
}
