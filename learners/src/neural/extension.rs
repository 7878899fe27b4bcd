//! Makes a pair of hand-written loops one node of burn's autodiff graph.

use std::fmt::Debug;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::{Autodiff, Flex};
use burn::tensor::Tensor;

use super::storage::{Matrix, read};

/// A differentiable function of `N` matrices.
pub(super) trait Kernel<const N: usize>: Debug + Send + 'static {
    fn forward(&mut self, inputs: &[Matrix; N]) -> Matrix;

    /// The gradient of each input, given that of the output. `None` passes nothing back.
    fn backward(self, inputs: &[Matrix; N], output: &Matrix, gradient: Matrix) -> [Option<Matrix>; N];
}

#[derive(Debug)]
struct Step<K, const N: usize> {
    kernel: K,
    inputs: [Matrix; N],
    output: Matrix,
}

impl<K: Kernel<N>, const N: usize> Backward<Flex, N> for Step<K, N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = Matrix::from_primitive(gradients.consume::<Flex>(&ops.node));
        for (parent, gradient) in
            ops.parents.into_iter().zip(self.kernel.backward(&self.inputs, &self.output, gradient))
        {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                gradients.register::<Flex>(parent.id, gradient.into_primitive());
            }
        }
    }
}

pub(super) fn apply<K: Kernel<N>, const N: usize>(mut kernel: K, tensors: [Tensor<2>; N]) -> Tensor<2> {
    if !tensors.iter().any(Tensor::is_autodiff) {
        return kernel.forward(&tensors.each_ref().map(read)).into_tensor();
    }
    let tracked = tensors.map(|tensor| {
        tensor.autodiff().try_into_primitive::<Autodiff<Flex>>().expect("every tensor is on the Flex backend")
    });
    let inputs = tracked.each_ref().map(|tensor| Matrix::from_primitive(tensor.primitive().clone()));
    let parents = tracked.map(|tensor| tensor.into_parts().1);
    let output = kernel.forward(&inputs);
    let step = Step { kernel, inputs, output: output.clone() };
    let result = step.prepare::<NoCheckpointing>(parents).compute_bound().stateless(output.into_primitive());
    Tensor::from_primitive::<Autodiff<Flex>>(result)
}
