//! Loops over slices. Each is compiled for several instruction sets, and one is chosen at run time.

use multiversion::multiversion;

use super::batch::Link;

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
pub(super) fn maximum(values: &[f32]) -> f32 {
    fold_lanes(values, f32::MIN, |a, b| if a > b { a } else { b })
}

#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left_chunks, left_rest), (right_chunks, right_rest)) =
        (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (left, right) in left_chunks.iter().zip(right_chunks) {
        (0..16).for_each(|lane| lanes[lane] += left[lane] * right[lane]);
    }
    fold_lanes(&lanes, 0.0, |a, b| a + b) + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Replaces each row by its softmax, and returns the logarithm of each row's sum of exponentials.
#[multiversion(targets = "simd")]
pub(super) fn softmax(values: &mut [f32], width: usize) -> Vec<f32> {
    let mut log_sums = Vec::with_capacity(values.len() / width);
    for row in values.chunks_exact_mut(width) {
        let most = maximum(row);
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

/// The summed binary cross-entropy of `sigmoid(net + bias)`. It turns each target into the slope.
#[multiversion(targets = "simd")]
pub(super) fn binary_cross_entropy(net: &[f32], bias: f32, targets: &mut [f32]) -> f32 {
    // One logarithm serves many factors. Each is at most 2, so the product of these cannot overflow.
    const GROUP: usize = 120;
    let (mut factors, mut terms, mut loss) = ([0.0; 8 * GROUP], [0.0; 8 * GROUP], 0.0);
    for (net, targets) in net.chunks(factors.len()).zip(targets.chunks_mut(factors.len())) {
        let (factors, terms) = (&mut factors[..net.len()], &mut terms[..net.len()]);
        for (((net, target), factor), term) in net.iter().zip(targets).zip(&mut *factors).zip(&mut *terms) {
            let (net, tail) = (net + bias, exp(-(net + bias).abs()));
            (*factor, *term) = (1.0 + tail, if net > 0.0 { net } else { 0.0 } - net * *target);
            *target = if net > 0.0 { 1.0 } else { tail } / (1.0 + tail) - *target;
        }
        loss += fold_lanes(terms, 0.0, |a, b| a + b);
        for factors in factors.chunks(GROUP) {
            loss += fold_lanes(factors, 1.0, |a, b| a * b).ln();
        }
    }
    loss
}

/// The summed squared error, where NaN is no target. It turns each target into the slope, which is
/// zero within the tolerance.
#[multiversion(targets = "simd")]
pub(super) fn squared_error(outputs: &[f32], tolerance: f32, targets: &mut [f32]) -> f32 {
    for (target, output) in targets.iter_mut().zip(outputs) {
        *target = if target.is_nan() { 0.0 } else { output - *target };
    }
    // The sum has a loop of its own, so that the other two can be vectorised.
    let loss = targets.iter().fold(0.0, |loss, error| loss + error * error);
    for error in targets {
        *error = if error.abs() <= tolerance { 0.0 } else { 2.0 * *error };
    }
    loss
}

/// Zeroes each value whose byte is below a limit, and scales the others so as to keep the mean.
#[multiversion(targets = "simd")]
pub(super) fn drop_out(values: &mut [f32], bytes: &[u8], below: u8) {
    let scale = 256.0 / (256.0 - f32::from(below));
    for (value, &byte) in values.iter_mut().zip(bytes) {
        *value *= if byte < below { 0.0 } else { scale };
    }
}

#[multiversion(targets = "simd")]
pub(crate) fn add(sum: &mut [f32], values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

#[multiversion(targets = "simd")]
pub(super) fn add_each_row(sum: &mut [f32], rows: &[f32]) {
    for row in rows.chunks_exact(sum.len()) {
        sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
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

/// Without a gradient, a moment would decay into the slow subnormal numbers and stay there.
#[inline(always)]
fn flushed(moment: f32) -> f32 {
    if moment.abs() < 1e-36 { 0.0 } else { moment }
}

/// Steps the given rows, and zeroes their gradient. `moments` are its running mean and mean square.
#[multiversion(targets = "simd")]
pub(super) fn adam(
    step: AdamStep,
    weights: &mut [f32],
    gradient: &mut [f32],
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
            weights[row.clone()].iter_mut().zip(&mut gradient[row]).zip(moments)
        {
            let gradient = std::mem::take(gradient);
            *mean = flushed(first_decay * *mean + (1.0 - first_decay) * gradient);
            *square = flushed(second_decay * *square + (1.0 - second_decay) * gradient * gradient);
            *weight -= step.rate * *mean / (square.sqrt() + step.epsilon);
        }
    }
}

/// The same by plain gradient descent.
#[multiversion(targets = "simd")]
pub(super) fn sgd(rate: f32, weights: &mut [f32], gradient: &mut [f32], width: usize, rows: &[u32]) {
    for &row in rows {
        let row = row as usize * width..(row as usize + 1) * width;
        for (weight, gradient) in weights[row.clone()].iter_mut().zip(&mut gradient[row]) {
            *weight -= rate * std::mem::take(gradient);
        }
    }
}
