//! Makes a run of hand-written loops one node of burn's autodiff graph.
//!
//! A node costs more than a small layer's arithmetic. So an op whose output goes to just one other
//! op joins that op's node, and burn sees only the layers that fan out or meet its own operations.

use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Add;

use burn::backend::autodiff::NodeId;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::Tensor;

use super::kernels;
use super::storage::{self, Matrix};

pub(super) type Tracked = FloatTensor<Autodiff<Flex>>;

/// A differentiable function of `N` matrices.
pub(super) trait Kernel<const N: usize>: Debug + Send + 'static {
    fn forward(&mut self, inputs: &[Matrix; N]) -> Matrix;

    /// The gradient of each input, given that of the output. `None` passes nothing back.
    fn backward(self, inputs: &[Matrix; N], output: &Matrix, gradient: Matrix) -> [Option<Matrix>; N];
}

/// What passes from one op to the next. To send it to several, take its [`Signal::tensor`].
pub(crate) struct Signal(Form);

enum Form {
    Tensor(Box<Tensor<2>>),
    Run(Run),
}

/// Numbers, and the ops behind them that burn has not yet been told of.
struct Run {
    values: Matrix,
    origin: Origin,
    /// The nodes that those ops start from. Only a constant has none.
    parents: Vec<NodeGuard>,
}

#[derive(Debug)]
enum Origin {
    Constant,
    Node(NodeId),
    Step(Box<dyn Replay>),
}

impl Origin {
    fn pass_back(self, output: &Matrix, gradient: Matrix, gradients: &mut Gradients) {
        match self {
            Self::Constant => {}
            Self::Node(node) => gradients.register::<Flex>(node, gradient.into_primitive()),
            Self::Step(step) => step.replay(output, gradient, gradients),
        }
    }
}

trait Replay: Debug + Send {
    fn replay(self: Box<Self>, output: &Matrix, gradient: Matrix, gradients: &mut Gradients);
}

#[derive(Debug)]
struct Step<K, const N: usize> {
    kernel: K,
    inputs: [Matrix; N],
    origins: [Origin; N],
}

impl<K: Kernel<N>, const N: usize> Replay for Step<K, N> {
    fn replay(self: Box<Self>, output: &Matrix, gradient: Matrix, gradients: &mut Gradients) {
        let of_inputs = self.kernel.backward(&self.inputs, output, gradient);
        for ((origin, input), gradient) in self.origins.into_iter().zip(&self.inputs).zip(of_inputs) {
            if let Some(gradient) = gradient {
                origin.pass_back(input, gradient, gradients);
            }
        }
    }
}

#[derive(Debug)]
struct Node {
    origin: Origin,
    output: Matrix,
}

impl<const N: usize> Backward<Flex, N> for Node {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = Matrix::from_primitive(gradients.consume::<Flex>(&ops.node));
        self.origin.pass_back(&self.output, gradient, gradients);
    }
}

pub(super) fn tracked(tensor: Tensor<2>) -> Tracked {
    tensor.try_into_primitive::<Autodiff<Flex>>().expect("every tensor is on the Flex backend")
}

impl Signal {
    pub fn tensor(self) -> Tensor<2> {
        fn register<const N: usize>(node: Node, parents: Vec<NodeGuard>) -> Tracked {
            let output = node.output.clone().into_primitive();
            let parents: [NodeGuard; N] = parents.try_into().expect("a run has at most four parents");
            node.prepare::<NoCheckpointing>(parents).compute_bound().stateless(output)
        }
        let Run { values, origin, parents } = match self.0 {
            Form::Tensor(tensor) => return *tensor,
            Form::Run(run) if run.parents.is_empty() => return run.values.into_tensor(),
            Form::Run(run) => run,
        };
        let node = Node { origin, output: Matrix::from_primitive(values.into_primitive()) };
        Tensor::from_primitive::<Autodiff<Flex>>(match parents.len() {
            1 => register::<1>(node, parents),
            2 => register::<2>(node, parents),
            3 => register::<3>(node, parents),
            _ => register::<4>(node, parents),
        })
    }

    /// Its numbers, which pass no gradient.
    pub fn values(&self) -> Cow<'_, Matrix> {
        match &self.0 {
            Form::Tensor(tensor) => Cow::Owned(storage::read(tensor)),
            Form::Run(run) => Cow::Borrowed(&run.values),
        }
    }

    pub fn shape(&self) -> [usize; 2] {
        match &self.0 {
            Form::Tensor(tensor) => tensor.dims(),
            Form::Run(run) => run.values.shape(),
        }
    }

    pub(super) fn is_constant(&self) -> bool {
        match &self.0 {
            Form::Tensor(tensor) => !tensor.is_autodiff(),
            Form::Run(run) => run.parents.is_empty(),
        }
    }

    /// The run has at most two parents, so that an op of two inputs has at most four.
    fn into_run(self) -> Run {
        match self.0 {
            Form::Run(ref run) if run.parents.len() > 2 => Self::from(self.tensor()).into_run(),
            Form::Run(run) => run,
            Form::Tensor(tensor) if tensor.is_autodiff() => {
                let tensor = tracked(*tensor);
                if !tensor.is_tracked() {
                    return Run::constant(Matrix::from_primitive(tensor.into_primitive()));
                }
                let (values, node) = tensor.into_parts();
                Run {
                    values: Matrix::from_primitive(values),
                    origin: Origin::Node(node.id()),
                    parents: vec![node],
                }
            }
            Form::Tensor(tensor) => Run::constant(Matrix::from_primitive(storage::primitive(*tensor))),
        }
    }
}

impl Run {
    fn constant(values: Matrix) -> Self {
        Self { values, origin: Origin::Constant, parents: Vec::new() }
    }
}

impl From<Tensor<2>> for Signal {
    fn from(tensor: Tensor<2>) -> Self {
        Self(Form::Tensor(Box::new(tensor)))
    }
}

impl From<Matrix> for Signal {
    fn from(values: Matrix) -> Self {
        Self(Form::Run(Run::constant(values)))
    }
}

impl<T: Into<Signal>> Add<T> for Signal {
    type Output = Self;

    fn add(self, other: T) -> Self {
        match (self.0, other.into().0) {
            (Form::Tensor(left), right) => (*left + Self(right).tensor()).into(),
            (left, right) => apply(Sum, [Self(left), Self(right)], None),
        }
    }
}

#[derive(Debug)]
struct Sum;

impl Kernel<2> for Sum {
    fn forward(&mut self, [left, right]: &[Matrix; 2]) -> Matrix {
        assert!(left.shape() == right.shape(), "the shapes do not fit");
        let mut sum = left.to_vec();
        kernels::add(&mut sum, right);
        Matrix::new(sum, left.shape())
    }

    fn backward(self, _: &[Matrix; 2], _: &Matrix, gradient: Matrix) -> [Option<Matrix>; 2] {
        [Some(gradient.clone()), Some(gradient)]
    }
}

/// A kernel that has weights to learn gives `root`, which stands in burn's graph for all of them.
pub(super) fn apply<K: Kernel<N>, const N: usize>(
    mut kernel: K,
    inputs: [Signal; N],
    root: Option<&Tracked>,
) -> Signal {
    let (mut parents, mut origins) = (Vec::<NodeGuard>::new(), [const { Origin::Constant }; N]);
    let mut places = origins.iter_mut();
    let inputs = inputs.map(|input| {
        let mut run = input.into_run();
        *places.next().expect("each input has an origin") = run.origin;
        if parents.len() < run.parents.len() {
            std::mem::swap(&mut parents, &mut run.parents);
        }
        run.parents.retain(|node| parents.iter().all(|other| other.id() != node.id()));
        parents.append(&mut run.parents);
        run.values
    });
    if parents.is_empty() {
        parents.extend(root.map(Tracked::node));
    }
    let values = kernel.forward(&inputs);
    if parents.is_empty() {
        return values.into();
    }
    Signal(Form::Run(Run {
        values,
        origin: Origin::Step(Box::new(Step { kernel, inputs, origins })),
        parents,
    }))
}
