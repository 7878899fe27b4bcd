//! Chang's networks as learners. Once trained they produce freely: each step is fed their own last word.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Generator, Input, Schema, Symbol, generator};

use super::beam::{self, END, Hypothesis, log_probabilities, select_rows};
use super::coding::{Coding, Message};
use super::feedback::{self, Feedback};
use super::fused::Fused;
use super::network::{self, Initialiser, Network, Output};
use super::{Batch, Links, Ops, Recipe, Signal, Sizes, damaged, descend, kernels, pathways};
use crate::{
    Activity, Candidate, Explain, FitContext, Lesion, Model, Prediction, TrainSet, Unsupported, pack, unpack,
};

/// The sentences that are produced at once: enough for fast products, few enough for the cache.
const BATCH: usize = 256;

struct Producer<N: Network> {
    network: N,
    layers: N::Layers,
    coding: Arc<Coding>,
    /// Whether it is fed its whole last output, and not only its last word.
    feeds_back: bool,
}

#[derive(Serialize, Deserialize)]
struct Saved<L> {
    layers: L,
    coding: Arc<Coding>,
    matrices: Vec<Vec<f32>>,
    #[serde(default)]
    feeds_back: bool,
}

pub(crate) fn load<N: Network>(saved: &[u8]) -> Result<Box<dyn Model>> {
    let Saved { layers, coding, matrices, feeds_back } = unpack::<Saved<N::Layers>>(saved)?;
    ensure!(
        coding.steps <= 2 * wugbench_datasets::read::MOST_SYMBOLS,
        "the saved network's answers are too long"
    );
    let network = N::new(&layers, coding.sizes(), &mut Initialiser::Saved(matrices.into_iter()))?;
    Ok(Box::new(Producer { network, layers, coding, feeds_back }))
}

pub(crate) fn pathways_of<N: Network>(layers: &N::Layers) -> Vec<String> {
    N::new(layers, Sizes::default(), &mut Initialiser::Shapes).iter().flat_map(pathways).collect()
}

/// A batch's loss, summed over its words. The network is fed the right previous word.
pub(super) fn loss<N: Network>(network: &N, layers: &N::Layers, ops: &dyn Ops, batch: &Batch) -> Signal {
    let output = network.forward(layers, ops, batch);
    output.own_loss.into_iter().fold(ops.cross_entropy(output.word, &batch.targets), |sum, loss| sum + loss)
}

pub(crate) fn fit<N: Network>(
    layers: &N::Layers,
    recipe: &Recipe,
    Feedback { heard }: Feedback,
    train: &TrainSet,
    context: &mut FitContext,
) -> Result<Box<dyn Model>> {
    let coding = Arc::new(Coding::fit(train));
    let encode = |(input, target): (_, &Answer)| Some((coding.message(input), coding.sentence(target)?));
    let examples = train.inputs.iter().zip(&train.targets).filter_map(encode).collect_vec();
    let network = N::new(layers, coding.sizes(), &mut recipe.initialiser(context))?;
    let loss = |network: &N, ops: &dyn Ops, batch: &mut [&(Message, Vec<u32>)], random: &mut _| {
        batch.sort_by_key(|(_, words)| Reverse(words.len()));
        let sentences = batch.iter().map(|(message, words)| (message, &words[..])).collect_vec();
        let mut batch = Batch::of_sentences(&sentences);
        batch.fed_back = heard.map(|heard| feedback::cword((network, layers), ops, &batch, heard, random));
        loss(network, layers, ops, &batch)
    };
    let model = |network| -> Box<dyn Model> {
        Box::new(Producer {
            network,
            layers: layers.clone(),
            coding: Arc::clone(&coding),
            feeds_back: heard.is_some(),
        })
    };
    descend(network, &examples, recipe, &train.validation, context, loss, model)
}

impl<N: Network> Producer<N> {
    /// With a `width` of 1, each step takes the most active word.
    fn search(&self, inputs: &[Input], width: usize) -> Vec<Vec<Candidate>> {
        let messages = inputs.iter().map(|input| self.coding.message(input)).collect_vec();
        let (ops, mut carried, mut last_output) = (Fused::default(), Vec::new(), None);
        let mut unsure = vec![Vec::new(); inputs.len()];
        let next = |open: &[Hypothesis], parents: &[usize]| {
            let (row_messages, last_words) =
                open.iter().map(|open| (&messages[open.input], open.last())).unzip();
            let so_far = carried.iter().map(|layer| select_rows(layer, parents)).collect();
            let mut step = Batch::of_one_step(row_messages, last_words, so_far);
            step.fed_back = last_output
                .as_ref()
                .map(|output| Links::new(open.len(), feedback::links(&select_rows(output, parents), 0)));
            let output = self.network.forward(&self.layers, &ops, &step);
            last_output = self.feeds_back.then(|| feedback::activations(&output.word));
            carried = output.carried;
            let mut scores = log_probabilities(&output.word);
            if !self.coding.marks_end {
                scores
                    .chunks_mut(self.coding.words.len())
                    .for_each(|row| row[END as usize] = f32::NEG_INFINITY);
            }
            if self.feeds_back && width == 1 {
                for (open, scores) in open.iter().zip(scores.chunks(self.coding.words.len())) {
                    if kernels::maximum(scores).exp() <= 0.5 {
                        unsure[open.input].push(open.steps.len());
                    }
                }
            }
            scores
        };
        let found = beam::search(inputs.len(), width, self.coding.steps, next);
        let candidate = |found: &Hypothesis| self.candidate(found, &unsure[found.input]);
        found.iter().map(|found| found.iter().map(candidate).collect()).collect()
    }

    /// The network's output along whole sentences, fed as it is when it produces them.
    fn following(&self, mut batch: Batch) -> Output {
        let ops = Fused::default();
        if self.feeds_back {
            let random = &mut generator("unheard", &[]);
            batch.fed_back = Some(feedback::cword((&self.network, &self.layers), &ops, &batch, 0.0, random));
        }
        self.network.forward(&self.layers, &ops, &batch)
    }

    /// At the steps that are `unsure`, it has a question mark, and so is wrong.
    fn candidate(&self, found: &Hypothesis, unsure: &[usize]) -> Candidate {
        let mut words = found.steps.iter().map(|&word| self.coding.words[word as usize]).collect_vec();
        for &step in unsure {
            words.resize(words.len().max(step + 1), Symbol::BLANK);
            words[step] = Symbol::new("?");
        }
        Candidate { answer: words.into(), score: found.log_probability.exp() }
    }

    fn likeliest(&self, inputs: &[Input]) -> impl Iterator<Item = Candidate> {
        inputs.chunks(BATCH).flat_map(|inputs| self.search(inputs, 1)).flatten()
    }

    /// Each word that the network says, with its probability and the activation of any role units.
    fn trace(&self, input: &Input) -> Activity {
        let answer = self.likeliest(std::slice::from_ref(input)).next().map_or_default(|best| best.answer);
        let Some(words) = self.coding.sentence(&answer) else {
            return Activity { units: Vec::new(), steps: Vec::new() };
        };
        let message = self.coding.message(input);
        let output = self.following(Batch::of_sentences(&[(&message, &words)]));
        let (scores, roles) = (log_probabilities(&output.word), output.roles);
        let step = |(row, &word): (usize, &u32)| {
            let probability = scores[row * self.coding.words.len() + word as usize].exp();
            let roles =
                roles.iter().flat_map(|roles| &roles[row * roles.columns()..][..self.coding.roles.len()]);
            (
                self.coding.words[word as usize].to_string(),
                [probability].into_iter().chain(roles.copied()).map(f64::from).collect(),
            )
        };
        let names = roles.iter().flat_map(|_| &self.coding.roles).map(|role| role.name());
        Activity {
            units: ["p"].into_iter().chain(names).map(str::to_owned).collect(),
            steps: words.iter().enumerate().map(step).collect(),
        }
    }
}

fn write_trace(Activity { units, steps }: &Activity, schema: &Schema) -> String {
    let width = steps.iter().map(|(word, _)| word.chars().count()).max().unwrap_or(0).max(4);
    let mut text = format!("  {:width$}", "word");
    units.iter().for_each(|unit| text += &format!("  {unit:>4}"));
    for (word, values) in steps {
        text += &format!("\n  {:width$}", schema.show(&[word.as_str().into()]));
        units
            .iter()
            .zip(values)
            .for_each(|(unit, value)| text += &format!("  {value:0$.2}", unit.chars().count()));
    }
    text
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
            let words = log_probabilities(&self.following(batch.clone()).word);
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
        let trace = |input| {
            format!(
                "\n{}\n{}\n",
                request.schema.show_input(input),
                write_trace(&self.trace(input), request.schema)
            )
        };
        let traces: String = request.inputs.iter().map(trace).collect();
        Ok(format!(
            "{} weights. Each line is one step: the word said, its probability p, and the activation of any role units.\n{traces}",
            self.network.num_params()
        ))
    }

    fn activity(&self, input: &Input) -> Result<Activity> {
        let mut activity = self.trace(input);
        ensure!(activity.units.len() > 1, Unsupported::error("this network has no role units"));
        activity.units.remove(0);
        activity.steps.iter_mut().for_each(|(_, values)| _ = values.remove(0));
        Ok(activity)
    }

    fn lesioned(&self, lesion: &Lesion, random: &mut Generator) -> Result<Box<dyn Model>> {
        let network = damaged(&self.network, lesion, random)?;
        Ok(Box::new(Self { network, layers: self.layers.clone(), coding: Arc::clone(&self.coding), ..*self }))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(&Saved {
            layers: self.layers.clone(),
            coding: Arc::clone(&self.coding),
            matrices: network::matrices(&self.network),
            feeds_back: self.feeds_back,
        })
    }
}
