//! Beam search over sequences of numbers, which end with [`END`].

use itertools::Itertools;

use super::{Matrix, Signal, kernels};

/// The word or action that ends a sequence, and stands before its first.
pub(crate) const END: u32 = 0;

/// A sequence so far, without its end mark.
#[derive(Clone, Default)]
pub(crate) struct Hypothesis {
    /// The input that it answers.
    pub input: usize,
    pub steps: Vec<u32>,
    pub log_probability: f64,
}

impl Hypothesis {
    pub fn last(&self) -> u32 {
        self.steps.last().copied().unwrap_or(END)
    }
}

/// The best sequences for each of `inputs` inputs, best first. A `width` of 1 is greedy.
///
/// `next` gets the open hypotheses, and for each the row of the last call that it extends. It
/// returns a row of log probabilities for each, with minus infinity for what is impossible.
pub(crate) fn search(
    inputs: usize,
    width: usize,
    most_steps: usize,
    mut next: impl FnMut(&[Hypothesis], &[usize]) -> Vec<f32>,
) -> Vec<Vec<Hypothesis>> {
    let mut finished = vec![Vec::new(); inputs];
    let mut open = Vec::from_fn(inputs, |input| Hypothesis { input, ..Hypothesis::default() });
    let (mut parents, mut best) = (Vec::new(), Vec::new());
    for _ in 0..most_steps {
        if open.is_empty() {
            break;
        }
        let scores = next(&open, &parents);
        let choices = scores.len() / open.len();
        let (mut extended, mut start) = (Vec::with_capacity(open.len()), 0);
        parents.clear();
        for beam in open.chunk_by(|a, b| a.input == b.input) {
            let room = width - finished[beam[0].input].len();
            for (row, hypothesis) in (start..).zip(beam) {
                let scores = &scores[row * choices..][..choices];
                // With room for one, only the row's best can stay.
                let least = if room == 1 { kernels::maximum(scores) } else { f32::MIN };
                for (choice, &score) in
                    (0..).zip(scores).filter(|(_, score)| **score >= least || score.is_nan())
                {
                    keep_best(&mut best, room, (row, choice), hypothesis.log_probability + f64::from(score));
                }
            }
            start += beam.len();
            for ((row, choice), log_probability) in best.drain(..) {
                let Hypothesis { input, steps, .. } = &open[row];
                if choice == END {
                    finished[*input].push(Hypothesis {
                        input: *input,
                        steps: steps.clone(),
                        log_probability,
                    });
                } else {
                    extended.push(Hypothesis {
                        input: *input,
                        steps: [&steps[..], &[choice]].concat(),
                        log_probability,
                    });
                    parents.push(row);
                }
            }
        }
        open = extended;
    }
    open.into_iter().for_each(|hypothesis| finished[hypothesis.input].push(hypothesis));
    finished.iter_mut().for_each(|list| list.sort_by(|a, b| b.log_probability.total_cmp(&a.log_probability)));
    finished
}

/// Adds an item to a list of the `count` best, which is sorted with the best first.
#[inline]
pub(crate) fn keep_best<T>(best: &mut Vec<(T, f64)>, count: usize, item: T, score: f64) {
    if best.len() < count || best.last().is_some_and(|last| score > last.1) {
        best.truncate(count - 1);
        best.insert(best.partition_point(|other| other.1 >= score), (item, score));
    }
}

/// The logarithm of each row's softmax.
pub(super) fn log_probabilities(net: &Signal) -> Vec<f32> {
    let net = net.values();
    let mut values = net.to_vec();
    let log_sums = kernels::softmax(&mut values, net.columns());
    let rows = values.chunks_exact_mut(net.columns()).zip(net.chunks_exact(net.columns()));
    for ((row, net), log_sum) in rows.zip(log_sums) {
        row.iter_mut().zip(net).for_each(|(value, net)| *value = net - log_sum);
    }
    values
}

pub(super) fn select_rows(values: &Matrix, rows: &[usize]) -> Matrix {
    let width = values.columns();
    let selected = rows.iter().map(|row| &values[row * width..][..width]).collect_vec().concat();
    Matrix::new(selected, [rows.len(), width])
}
