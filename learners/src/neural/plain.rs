//! The ops in ordinary burn operations: the reference for the fused ones, in results and in speed.

use burn::tensor::activation::{log_sigmoid, log_softmax, sigmoid, softmax};
use burn::tensor::{Device, IndexingUpdateOp, Int, Tensor, TensorData};

use super::batch::{Link, Links, Steps};
use super::network::Weights;
use super::ops::{Ops, Recurrence};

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
    fn sum_rows(&self, table: &Weights, links: &Links, scale: Option<Tensor<2>>) -> Tensor<2> {
        follow(table.val(), links, scale)
    }

    fn bind(&self, x: Tensor<2>, links: &Links, columns: usize) -> Tensor<2> {
        let units = x.shape().num_elements();
        follow(x.reshape([units, 1]), links, None).reshape([links.rows / columns, columns])
    }

    fn gather(&self, x: Tensor<2>, links: &Links) -> Tensor<2> {
        follow(x, links, None)
    }

    fn lstm(
        &self,
        drive: Tensor<2>,
        weights: &Weights,
        steps: &Steps,
        start: Option<[Tensor<2>; 2]>,
    ) -> [Tensor<2>; 2] {
        let shape = [steps.iter().next().map_or(0, |rows| rows.len()), weights.dims()[0]];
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
        layers.map(|layer| Tensor::cat(layer, 0))
    }

    fn attend(&self, queries: Tensor<2>, keys: Tensor<2>, links: &Links) -> Tensor<2> {
        let shape = [queries.dims()[0], keys.dims()[0]];
        let mut hidden = vec![-1e9; shape[0] * shape[1]];
        links.links.iter().for_each(|link| hidden[link.to as usize * shape[1] + link.from as usize] = 0.0);
        let hidden = column(hidden, &keys.device()).reshape(shape);
        softmax(queries.matmul(keys.clone().transpose()) + hidden, 1).matmul(keys)
    }

    fn linear(&self, x: Tensor<2>, weights: &Weights, base: Tensor<2>) -> Tensor<2> {
        x.matmul(weights.val()) + base
    }

    fn sigmoid(&self, x: Tensor<2>, bias: f32) -> Tensor<2> {
        sigmoid(if bias == 0.0 { x } else { x + bias })
    }

    fn softmax(&self, x: Tensor<2>) -> Tensor<2> {
        softmax(x, 1)
    }

    fn recur(&self, layer: Recurrence) -> Tensor<2> {
        let mut context = layer.context;
        let mut hidden = Vec::new();
        for rows in layer.steps.iter() {
            let from_context = context.narrow(0, 0, rows.len()).matmul(layer.context_to_hidden.val());
            let drive = layer.drive.clone().narrow(0, rows.start, rows.len());
            let step = sigmoid(drive + layer.steady.clone().narrow(0, 0, rows.len()) + from_context);
            context = if layer.through_time { step.clone() } else { step.clone().detach() };
            hidden.push(step);
        }
        Tensor::cat(hidden, 0)
    }

    fn cross_entropy(&self, net: Tensor<2>, targets: &[u32]) -> Tensor<2> {
        let targets = indices(targets.iter().copied(), &net.device()).unsqueeze_dim(1);
        -log_softmax(net, 1).gather(1, targets).sum_dim(0)
    }

    fn binary_cross_entropy(&self, net: Tensor<2>, bias: f32, targets: Vec<f32>) -> Tensor<2> {
        let (rows, device) = (net.dims()[0], net.device());
        let net = net.narrow(0, rows - targets.len(), targets.len()) + bias;
        (net.clone() - column(targets, &device) * net.clone() - log_sigmoid(net)).sum_dim(0)
    }
}
