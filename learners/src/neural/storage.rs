//! Direct access to the numbers of a burn tensor on the Flex backend.

use std::ops::Deref;

use burn::backend::Flex;
use burn::backend::tensor::FloatTensor;
use burn::tensor::{Tensor, TensorData};

pub(crate) type Primitive = FloatTensor<Flex>;

/// A tensor's numbers, row by row, without a copy.
#[derive(Clone, Debug)]
pub(crate) struct Matrix(Primitive);

impl Matrix {
    pub fn new(values: Vec<f32>, shape: [usize; 2]) -> Self {
        Self(Primitive::from_data(TensorData::new(values, shape)))
    }

    pub fn from_primitive(primitive: Primitive) -> Self {
        Self(if primitive.is_contiguous() { primitive } else { primitive.to_contiguous() })
    }

    pub fn into_primitive(self) -> Primitive {
        self.0
    }

    pub fn into_tensor(self) -> Tensor<2> {
        Tensor::from_primitive::<Flex>(self.0)
    }

    pub fn shape(&self) -> [usize; 2] {
        self.0.layout().shape().dims()
    }

    pub fn rows(&self) -> usize {
        self.shape()[0]
    }

    pub fn columns(&self) -> usize {
        self.shape()[1]
    }

    /// The numbers for writing. They are copied first only if another tensor shares them.
    pub fn values_mut(&mut self) -> &mut [f32] {
        let (start, length) = (self.0.layout().start_offset(), self.len());
        &mut self.0.storage_mut()[start..start + length]
    }
}

impl Deref for Matrix {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.as_slice().expect("a matrix is contiguous f32")
    }
}

pub(crate) fn matrix(values: Vec<f32>, shape: [usize; 2]) -> Tensor<2> {
    Matrix::new(values, shape).into_tensor()
}

pub(crate) fn primitive<const D: usize>(tensor: Tensor<D>) -> Primitive {
    tensor.without_autodiff().try_into_primitive::<Flex>().expect("every tensor is on the Flex backend")
}

pub(crate) fn read(tensor: &Tensor<2>) -> Matrix {
    Matrix::from_primitive(primitive(tensor.clone()))
}

/// Changes a tensor's numbers in place. The result is outside any autodiff graph.
pub(crate) fn update<const D: usize>(tensor: Tensor<D>, change: impl FnOnce(&mut [f32])) -> Tensor<D> {
    let mut values = Matrix::from_primitive(primitive(tensor));
    change(values.values_mut());
    Tensor::from_primitive::<Flex>(values.0)
}
