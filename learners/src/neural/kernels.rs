//! Loops over slices. Each is compiled for several instruction sets, and one is chosen at run time.

use multiversion::multiversion;

use super::batch::Link;

/// A row-major matrix, or its transpose.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    values: &'a [f32],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, shape: [values.len() / columns, columns], strides: [columns, 1] }
    }

    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }
}

/// `sum += left · right`, by the matrix library that burn's Flex backend uses.
#[allow(unsafe_code)]
pub(super) fn add_product(sum: &mut [f32], left: View, right: View) {
    let ([rows, inner], [_, columns]) = (left.shape, right.shape);
    assert!(inner == right.shape[0] && sum.len() == rows * columns, "the shapes of a product do not fit");
    let stride = |view: View, axis: usize| view.strides[axis] as isize;
    // SAFETY: a view's shape and strides lie within its slice by construction, and the assertion
    // shows the same of `sum`, which as a unique borrow overlaps neither.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            inner,
            sum.as_mut_ptr(),
            1,
            columns as isize,
            true,
            left.values.as_ptr(),
            stride(left, 1),
            stride(left, 0),
            right.values.as_ptr(),
            stride(right, 1),
            stride(right, 0),
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}

pub(super) fn product(left: View, right: View) -> Vec<f32> {
    let mut sum = vec![0.0; left.shape[0] * right.shape[1]];
    add_product(&mut sum, left, right);
    sum
}

/// e^x to about seven digits, in a form that vectorises. Beyond ±30 it saturates, which keeps
/// gradients clear of the slow subnormal numbers.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// Adding this leaves a number's nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    /// ln 2 in two parts, the first of which multiplies exactly.
    const LN_2: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];
    let x = x.clamp(-30.0, 30.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let power = shifted - ROUNDER;
    let rest = x - power * LN_2[0] - power * LN_2[1];
    let series = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]
        .iter()
        .fold(1.0 / 720.0, |sum, term| sum * rest + term);
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
pub(super) fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

#[multiversion(targets = "simd")]
pub(crate) fn sigmoid(values: &mut [f32], bias: f32) {
    for value in values {
        *value = logistic(*value + bias);
    }
}

/// Turns the gradient of a sigmoid's output into that of its input.
#[multiversion(targets = "simd")]
pub(super) fn through_sigmoid(gradient: &mut [f32], output: &[f32]) {
    for (gradient, output) in gradient.iter_mut().zip(output) {
        *gradient *= output * (1.0 - output);
    }
}

/// Folds in lanes, in a fixed order, since the compiler may not reorder floating-point sums itself.
#[inline(always)]
fn fold_lanes(values: &[f32], start: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [start; 8];
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| combine(lanes[lane], chunk[lane]));
    }
    let halves: [f32; 4] = std::array::from_fn(|lane| combine(lanes[lane], lanes[lane + 4]));
    let folded = combine(combine(halves[0], halves[2]), combine(halves[1], halves[3]));
    rest.iter().fold(folded, |folded, &value| combine(folded, value))
}

#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left_chunks, left_rest), (right_chunks, right_rest)) =
        (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (left, right) in left_chunks.iter().zip(right_chunks) {
        lanes = std::array::from_fn(|lane| lanes[lane] + left[lane] * right[lane]);
    }
    fold_lanes(&lanes, 0.0, |a, b| a + b) + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Replaces each row by its softmax, and returns the logarithm of each row's sum of exponentials.
#[multiversion(targets = "simd")]
pub(super) fn softmax(values: &mut [f32], width: usize) -> Vec<f32> {
    let mut log_sums = Vec::with_capacity(values.len() / width);
    for row in values.chunks_exact_mut(width) {
        let most = fold_lanes(row, f32::MIN, |a, b| if a > b { a } else { b });
        row.iter_mut().for_each(|value| *value -= most);
        log_sums.push(most);
    }
    // One long loop keeps the vectors full even where rows are short.
    values.iter_mut().for_each(|value| *value = exp(*value));
    for (row, log_sum) in values.chunks_exact_mut(width).zip(&mut log_sums) {
        let sum = fold_lanes(row, 0.0, |a, b| a + b);
        let scale = 1.0 / sum;
        row.iter_mut().for_each(|value| *value *= scale);
        *log_sum += sum.ln();
    }
    log_sums
}

#[multiversion(targets = "simd")]
pub(super) fn through_softmax(gradient: &mut [f32], output: &[f32], width: usize) {
    for (gradient, output) in gradient.chunks_exact_mut(width).zip(output.chunks_exact(width)) {
        let mean = dot(gradient, output);
        gradient
            .iter_mut()
            .zip(output)
            .for_each(|(gradient, output)| *gradient = (*gradient - mean) * output);
    }
}

/// Σ ln(1 + e^x), with one logarithm for many terms.
#[multiversion(targets = "simd")]
pub(super) fn sum_of_softplus(values: &[f32]) -> f32 {
    let factors: Vec<f32> = values.iter().map(|value| 1.0 + exp(-value.abs())).collect();
    // Each factor is at most 2, so the product of 64 cannot overflow.
    let logs: f32 = factors.chunks(64).map(|factors| fold_lanes(factors, 1.0, |a, b| a * b).ln()).sum();
    logs + fold_lanes(&values.iter().map(|value| value.max(0.0)).collect::<Vec<_>>(), 0.0, |a, b| a + b)
}

#[multiversion(targets = "simd")]
pub(crate) fn add(sum: &mut [f32], values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

#[multiversion(targets = "simd")]
pub(super) fn column_sums(values: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    for row in values.chunks_exact(width) {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    sums
}

/// For each link, adds its weight times a row of `source` to a row of `sum`.
#[multiversion(targets = "simd")]
pub(super) fn add_rows(sum: &mut [f32], source: &[f32], width: usize, links: impl Iterator<Item = Link>) {
    if width == 1 {
        return links.for_each(|link| sum[link.to as usize] += link.weight * source[link.from as usize]);
    }
    for link in links {
        let from = &source[link.from as usize * width..][..width];
        let to = &mut sum[link.to as usize * width..][..width];
        to.iter_mut().zip(from).for_each(|(to, from)| *to += link.weight * from);
    }
}

/// For each link, its weight times the dot product of the two rows that it joins.
#[multiversion(targets = "simd")]
pub(super) fn link_products(to: &[f32], from: &[f32], width: usize, links: &[Link]) -> Vec<f32> {
    let mut products = Vec::with_capacity(links.len());
    for link in links {
        products.push(
            link.weight
                * dot(&to[link.to as usize * width..][..width], &from[link.from as usize * width..][..width]),
        );
    }
    products
}

/// One step of Adam (Kingma and Ba 2015), with the bias corrections folded into its two numbers.
#[derive(Clone, Copy)]
pub(super) struct AdamStep {
    rate: f32,
    epsilon: f32,
}

impl AdamStep {
    const DECAY: [f32; 2] = [0.9, 0.999];

    pub fn new(rate: f32, step: i32) -> Self {
        let correction = (1.0 - Self::DECAY[1].powi(step)).sqrt();
        Self { rate: rate * correction / (1.0 - Self::DECAY[0].powi(step)), epsilon: 1e-8 * correction }
    }
}

/// Steps the given rows. `moments` are the running means of the gradient and of its square.
#[multiversion(targets = "simd")]
pub(super) fn adam(
    step: AdamStep,
    weights: &mut [f32],
    gradient: &[f32],
    moments: &mut [Vec<f32>; 2],
    width: usize,
    rows: &[u32],
) {
    let [first_decay, second_decay] = AdamStep::DECAY;
    let [means, squares] = moments;
    for &row in rows {
        let row = row as usize * width..(row as usize + 1) * width;
        let moments = means[row.clone()].iter_mut().zip(&mut squares[row.clone()]);
        for ((weight, gradient), (mean, square)) in
            weights[row.clone()].iter_mut().zip(&gradient[row]).zip(moments)
        {
            *mean = first_decay * *mean + (1.0 - first_decay) * gradient;
            *square = second_decay * *square + (1.0 - second_decay) * gradient * gradient;
            *weight -= step.rate * *mean / (square.sqrt() + step.epsilon);
        }
    }
}
