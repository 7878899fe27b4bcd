//! A trained network as a model. It produces freely: each step is fed the network's own last word.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::Tensor;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Input};

use super::coding::{Coding, END, Message};
use super::fused::Fused;
use super::network::{self, Initialiser, Network};
use super::{Batch, kernels, storage};
use crate::{Candidate, Explain, Model, Prediction, pack, unpack};

/// The sentences that are produced at once: enough for fast products, few enough for the cache.
const BATCH: usize = 256;

pub(super) struct Producer<N: Network> {
    pub network: N,
    pub layers: N::Layers,
    pub coding: Arc<Coding>,
}

#[derive(Serialize, Deserialize)]
struct Saved<L> {
    layers: L,
    coding: Arc<Coding>,
    matrices: Vec<Vec<f32>>,
}

pub(crate) fn load<N: Network>(saved: &[u8]) -> Result<Box<dyn Model>> {
    let Saved { layers, coding, matrices } = unpack::<Saved<N::Layers>>(saved)?;
    ensure!(
        coding.steps <= 2 * wugbench_datasets::read::MOST_SYMBOLS,
        "the saved network's answers are too long"
    );
    let network = N::new(&layers, coding.sizes(), &mut Initialiser::Saved(matrices.into_iter()))?;
    Ok(Box::new(Producer { network, layers, coding }))
}

/// A sentence so far.
#[derive(Clone, Default)]
struct Hypothesis {
    message: usize,
    words: Vec<u32>,
    log_probability: f64,
}

/// The logarithm of each word's probability, row by row.
fn log_probabilities(net: &Tensor<2>) -> Vec<f32> {
    let net = storage::read(net);
    let mut values = net.to_vec();
    let log_sums = kernels::softmax(&mut values, net.columns());
    let rows = values.chunks_exact_mut(net.columns()).zip(net.chunks_exact(net.columns()));
    for ((row, net), log_sum) in rows.zip(log_sums) {
        row.iter_mut().zip(net).for_each(|(value, net)| *value = net - log_sum);
    }
    values
}

fn select_rows(tensor: &Tensor<2>, rows: &[usize]) -> Tensor<2> {
    let values = storage::read(tensor);
    let width = values.columns();
    let selected = rows.iter().map(|row| &values[row * width..][..width]).collect_vec().concat();
    storage::matrix(selected, [rows.len(), width])
}

impl<N: Network> Producer<N> {
    /// Beam search. With a `width` of 1, each step takes the most active word.
    fn search(&self, inputs: &[Input], width: usize) -> Vec<Vec<Candidate>> {
        let messages = inputs.iter().map(|input| self.coding.message(input)).collect_vec();
        let (words, first_word) = (self.coding.words.len(), usize::from(!self.coding.marks_end));
        let mut finished = vec![Vec::new(); inputs.len()];
        let mut open =
            (0..inputs.len()).map(|message| Hypothesis { message, ..Hypothesis::default() }).collect_vec();
        let (ops, mut carried, mut best) = (Fused::default(), Vec::new(), Vec::new());
        for _ in 0..self.coding.steps {
            let last_word = |hypothesis: &Hypothesis| hypothesis.words.last().copied().unwrap_or(END);
            let row_messages = open.iter().map(|hypothesis| &messages[hypothesis.message]).collect();
            let output = self.network.forward(
                &self.layers,
                &ops,
                &Batch::of_one_step(row_messages, open.iter().map(last_word).collect(), carried),
            );
            let scores = log_probabilities(&output.word);

            let (mut next, mut parents, mut start) = (Vec::with_capacity(open.len()), Vec::new(), 0);
            for beam in open.chunk_by(|a, b| a.message == b.message) {
                let room = width - finished[beam[0].message].len();
                best.clear();
                for (row, hypothesis) in (start..).zip(beam) {
                    for (word, &score) in scores[row * words..][..words].iter().enumerate().skip(first_word) {
                        keep_best(
                            &mut best,
                            room,
                            (row, word as u32),
                            hypothesis.log_probability + f64::from(score),
                        );
                    }
                }
                start += beam.len();
                for &((row, word), log_probability) in &best {
                    let Hypothesis { message, words, .. } = &open[row];
                    if word == END {
                        finished[*message].push(self.candidate(words, log_probability));
                    } else {
                        next.push(Hypothesis {
                            message: *message,
                            words: [&words[..], &[word]].concat(),
                            log_probability,
                        });
                        parents.push(row);
                    }
                }
            }
            open = next;
            if open.is_empty() {
                break;
            }
            carried = output.carried.iter().map(|layer| select_rows(layer, &parents)).collect();
        }
        for hypothesis in open {
            finished[hypothesis.message].push(self.candidate(&hypothesis.words, hypothesis.log_probability));
        }
        finished.iter_mut().for_each(|candidates| candidates.sort_by(|a, b| b.score.total_cmp(&a.score)));
        finished
    }

    fn candidate(&self, words: &[u32], log_probability: f64) -> Candidate {
        Candidate {
            answer: words.iter().map(|&word| self.coding.words[word as usize]).collect(),
            score: log_probability.exp(),
        }
    }

    fn likeliest(&self, inputs: &[Input]) -> impl Iterator<Item = Candidate> {
        inputs.chunks(BATCH).flat_map(|inputs| self.search(inputs, 1)).flatten()
    }

    /// One line for each word that the network says: its probability, and each role's activation.
    fn trace(&self, input: &Input, request: &Explain) -> String {
        let answer =
            self.likeliest(std::slice::from_ref(input)).next().map(|best| best.answer).unwrap_or_default();
        let Some(words) = self.coding.sentence(&answer) else { return String::new() };
        let message = self.coding.message(input);
        let output = self.network.forward(
            &self.layers,
            &Fused::default(),
            &Batch::of_sentences(&[(&message, &words)]),
        );
        let (scores, roles) = (log_probabilities(&output.word), output.roles.as_ref().map(storage::read));
        let shown = roles
            .iter()
            .flat_map(|_| self.coding.roles.iter().map(|role| role.name()).enumerate())
            .collect_vec();
        let width = answer.iter().map(|word| word.name().chars().count()).max().unwrap_or(0).max(4);

        let mut text = format!("\n{}\n  {:width$}     p", request.schema.write_input(input), "word");
        shown.iter().for_each(|(_, role)| text += &format!("  {role:>4}"));
        for (row, &word) in words.iter().enumerate() {
            let probability = scores[row * self.coding.words.len() + word as usize].exp();
            text += &format!("\n  {:width$}  {probability:.2}", self.coding.words[word as usize]);
            for (&(index, role), roles) in shown.iter().cartesian_product(&roles) {
                text += &format!("  {:1$.2}", roles[row * roles.columns() + index], role.chars().count());
            }
        }
        text + "\n"
    }
}

/// Adds an item to a list of the `count` best, which is sorted with the best first.
#[inline]
fn keep_best<T>(best: &mut Vec<(T, f64)>, count: usize, item: T, score: f64) {
    if best.len() < count || best.last().is_some_and(|last| score > last.1) {
        best.truncate(count - 1);
        best.insert(best.partition_point(|other| other.1 >= score), (item, score));
    }
}

impl<N: Network> Model for Producer<N> {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(self.likeliest(inputs).map(|best| best.answer).collect())
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        let encode = |(index, answer): (usize, &Answer)| Some((index, self.coding.sentence(answer)?));
        let possible = answers
            .iter()
            .enumerate()
            .filter_map(encode)
            .sorted_by_key(|(_, words)| Reverse(words.len()))
            .collect_vec();
        let mut scores = vec![0.0; inputs.len()];
        for chunk in possible.chunks(BATCH) {
            let messages: Vec<Message> =
                chunk.iter().map(|(index, _)| self.coding.message(&inputs[*index])).collect();
            let batch = Batch::of_sentences(
                &messages.iter().zip(chunk).map(|(message, (_, words))| (message, &words[..])).collect_vec(),
            );
            let words =
                log_probabilities(&self.network.forward(&self.layers, &Fused::default(), &batch).word);
            chunk.iter().for_each(|(index, _)| scores[*index] = 1.0);
            for (row, (index, _)) in batch.steps.iter().flat_map(|rows| rows.zip(chunk)) {
                scores[*index] *=
                    f64::from(words[row * self.coding.words.len() + batch.targets[row] as usize]).exp();
            }
        }
        Ok(scores)
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        let beams =
            inputs.chunks(BATCH.div_ceil(count.max(1))).flat_map(|inputs| self.search(inputs, count.max(1)));
        let merge = |(first, beam): (Candidate, Vec<Candidate>)| {
            [first]
                .into_iter()
                .chain(beam)
                .unique_by(|candidate| candidate.answer.clone())
                .take(count)
                .collect()
        };
        Ok(self.likeliest(inputs).zip(beams).map(merge).collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        let traces: String = request.inputs.iter().map(|input| self.trace(input, request)).collect();
        Ok(format!(
            "{} weights. Each line is one step: the word said, its probability p, and the activation of any role units.\n{traces}",
            self.network.num_params()
        ))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(&Saved {
            layers: self.layers.clone(),
            coding: Arc::clone(&self.coding),
            matrices: network::matrices(&self.network),
        })
    }
}
