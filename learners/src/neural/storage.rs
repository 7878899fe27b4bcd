//! Direct access to the numbers of a burn tensor on the Flex backend.

use std::ops::Deref;

use burn::backend::Flex;
use burn::backend::tensor::FloatTensor;
use burn::tensor::{Tensor, TensorData};

pub(crate) type Primitive = FloatTensor<Flex>;

/// Numbers, row by row, that go to and from a tensor without a copy.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    numbers: Numbers,
    shape: [usize; 2],
}

#[derive(Clone, Debug)]
enum Numbers {
    /// Cheaper to make, move and read than a tensor.
    Own(Vec<f32>),
    Tensor(Box<Primitive>),
}

impl Default for Matrix {
    fn default() -> Self {
        Self::new(Vec::new(), [0, 0])
    }
}

impl Matrix {
    pub fn new(values: Vec<f32>, shape: [usize; 2]) -> Self {
        assert!(values.len() == shape[0] * shape[1], "the numbers do not fill the shape");
        Self { numbers: Numbers::Own(values), shape }
    }

    pub fn from_primitive(primitive: Primitive) -> Self {
        let primitive = if primitive.is_contiguous() { primitive } else { primitive.to_contiguous() };
        Self { shape: primitive.layout().shape().dims(), numbers: Numbers::Tensor(Box::new(primitive)) }
    }

    pub fn into_primitive(self) -> Primitive {
        match self.numbers {
            Numbers::Own(values) => Primitive::from_data(TensorData::new(values, self.shape)),
            Numbers::Tensor(primitive) => *primitive,
        }
    }

    pub fn into_tensor(self) -> Tensor<2> {
        Tensor::from_primitive::<Flex>(self.into_primitive())
    }

    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    pub fn columns(&self) -> usize {
        self.shape[1]
    }

    /// The numbers for writing. They are copied first only if another tensor shares them.
    pub fn values_mut(&mut self) -> &mut [f32] {
        match &mut self.numbers {
            Numbers::Own(values) => values,
            Numbers::Tensor(primitive) => {
                let start = primitive.layout().start_offset();
                &mut primitive.storage_mut()[start..][..self.shape[0] * self.shape[1]]
            }
        }
    }
}

impl Deref for Matrix {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        match &self.numbers {
            Numbers::Own(values) => values,
            Numbers::Tensor(primitive) => primitive.as_slice().expect("a matrix is contiguous f32"),
        }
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
    Tensor::from_primitive::<Flex>(values.into_primitive())
}
