//! SNoW, the sparse network of Winnows that Krymolowski and Roth (1998) use.
//!
//! Each symbol of each output slot has a *target node*. A node is linked only to the features that
//! occurred with its symbol, and learns alone, online and from its mistakes: its own examples are
//! positive and all others negative. In each slot, the most active node wins.

mod conjunctions;

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::{Result, ensure};
use burn::Tensor;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Answer, Input, Symbol};

use crate::neural::storage;
use crate::slots::{self, Beliefs};
use crate::units::Lists;
use crate::{Candidate, Explain, FitContext, Learner, Model, Prediction, TrainSet, pack, unpack};
use conjunctions::Conjunctions;

/// The features that `explain` shows for each node.
const FEATURES_SHOWN: usize = 10;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Snow {
    /// The most units in a conjunction. It is lowered if training would have over 16 million
    /// active features.
    #[default(4)]
    #[schemars(range(min = 1, max = 16))]
    pub conjunctions: usize,
    /// The promotion factor.
    #[default(1.1)]
    #[schemars(range(min = 1.0, max = 100.0))]
    pub alpha: f64,
    /// The demotion factor.
    #[default(0.9)]
    #[schemars(range(min = 0.001, max = 1.0))]
    pub beta: f64,
    /// The activation above which a node claims an example.
    #[default(4.0)]
    #[schemars(range(min = 0.001, max = 1e6))]
    pub threshold: f64,
    /// The thick separator: a node learns until it is right by this margin.
    #[default(2.0)]
    #[schemars(range(min = 0.0, max = 1e6))]
    pub separator: f64,
    /// Passes over the training set.
    #[default(5)]
    #[schemars(range(min = 1, max = 100_000))]
    pub cycles: usize,
    /// How often a feature must occur with a node before they are linked.
    #[default(1)]
    #[schemars(range(min = 1, max = 255))]
    pub eligibility: u8,
    /// A new link's weight. Unset, it is 3 over the mean number of active features.
    #[schemars(range(min = 1e-6, max = 1e6))]
    pub initial_weight: Option<f64>,
}

/// Everything but the weights.
#[derive(Serialize, Deserialize)]
struct Architecture {
    features: Conjunctions,
    /// For each slot, the symbols of its nodes. The commonest is first, and so wins ties.
    nodes: Lists<Symbol>,
    /// For each feature, the nodes that it is linked to.
    links: Lists<u32>,
}

struct Network {
    architecture: Architecture,
    /// One weight for each link. Shape: links by 1.
    weights: Tensor<2>,
}

impl Learner for Snow {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let (features, examples) = Conjunctions::fit(&train.inputs, self.conjunctions);
        let (nodes, positives) = target_nodes(train);
        let links = self.eligible_links(&examples.transpose(features.len()), &positives, nodes.items().len());
        let architecture = Architecture { features, nodes, links };

        let count = architecture.links.items().len();
        let zeros = storage::matrix(vec![0.0; count], [count, 1]);
        let weights =
            storage::update(zeros, |weights| self.winnow(&architecture, &examples, &positives, weights));
        Ok(Box::new(Network { architecture, weights }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let (architecture, weights): (Architecture, Vec<f32>) = unpack(saved)?;
        let count = weights.len();
        ensure!(count == architecture.links.items().len(), "the saved weights do not fit the links");
        Ok(Box::new(Network { architecture, weights: storage::matrix(weights, [count, 1]) }))
    }
}

/// The nodes of each slot, and for each example the nodes that it is a positive example of.
fn target_nodes(train: &TrainSet) -> (Lists<Symbol>, Lists<u32>) {
    let (mut nodes, mut numbers) = (Lists::default(), FxHashMap::default());
    for slot in 0..train.slots() {
        let mut counts: FxHashMap<Symbol, usize> = FxHashMap::default();
        train
            .targets
            .iter()
            .for_each(|target| *counts.entry(slots::symbol_at(target, slot)).or_default() += 1);
        nodes.push(
            counts
                .into_iter()
                .sorted_by_key(|&(symbol, count)| (Reverse(count), symbol))
                .map(|(symbol, _)| symbol),
        );
        numbers.extend(nodes.range(slot).map(|node| ((slot, nodes.items()[node]), node as u32)));
    }
    let mut positives = Lists::default();
    for target in &train.targets {
        positives.push((0..nodes.len()).map(|slot| numbers[&(slot, slots::symbol_at(target, slot))]));
    }
    (nodes, positives)
}

impl Snow {
    /// The links that the first cycle will make. Knowing them ahead lets the weights be one tensor.
    fn eligible_links(&self, examples_with: &Lists<u32>, positives: &Lists<u32>, nodes: usize) -> Lists<u32> {
        let mut links = Lists::default();
        let (mut counts, mut met) = (vec![0u32; nodes], Vec::new());
        for examples in examples_with.iter() {
            for &node in examples.iter().flat_map(|&example| positives.get(example as usize)) {
                met.extend((counts[node as usize] == 0).then_some(node));
                counts[node as usize] += 1;
            }
            links.push(
                met.drain(..)
                    .filter(|&node| std::mem::take(&mut counts[node as usize]) >= self.eligibility.into()),
            );
        }
        links
    }

    fn winnow(
        &self,
        architecture: &Architecture,
        examples: &Lists<u32>,
        positives: &Lists<u32>,
        weights: &mut [f32],
    ) {
        let mean_active = examples.items().len() as f64 / examples.len() as f64;
        let initial_weight = self.initial_weight.unwrap_or(3.0 / mean_active.max(1.0)) as f32;
        let (promote_below, demote_from) =
            ((self.threshold + self.separator) as f32, (self.threshold - self.separator) as f32);
        let nodes = architecture.nodes.items().len();
        let (mut activations, mut factors, mut is_positive) =
            (vec![0.0; nodes], vec![1.0; nodes], vec![false; nodes]);
        // A link weighs nothing until its feature has occurred with its node often enough.
        let mut occurrences_to_go = vec![self.eligibility; weights.len()];

        for cycle in 0..self.cycles {
            for (features, positive) in examples.iter().zip(positives.iter()) {
                positive.iter().for_each(|&node| is_positive[node as usize] = true);
                if cycle == 0 {
                    for (links, nodes) in architecture.links_of(features) {
                        for (link, &node) in links.zip(nodes) {
                            if is_positive[node as usize] && occurrences_to_go[link] > 0 {
                                occurrences_to_go[link] -= 1;
                                weights[link] =
                                    if occurrences_to_go[link] == 0 { initial_weight } else { 0.0 };
                            }
                        }
                    }
                }
                architecture.activate(features, weights, &mut activations);
                for ((factor, &activation), is_positive) in
                    factors.iter_mut().zip(&activations).zip(&mut is_positive)
                {
                    *factor = match std::mem::take(is_positive) {
                        true if activation < promote_below => self.alpha as f32,
                        false if activation >= demote_from => self.beta as f32,
                        _ => 1.0,
                    };
                }
                if factors.iter().any(|&factor| factor != 1.0) {
                    for (links, nodes) in architecture.links_of(features) {
                        weights[links]
                            .iter_mut()
                            .zip(nodes)
                            .for_each(|(weight, &node)| *weight *= factors[node as usize]);
                    }
                }
            }
        }
    }
}

impl Architecture {
    /// For each active feature, where its weights stand and the nodes that they lead to.
    fn links_of<'a>(&'a self, features: &'a [u32]) -> impl Iterator<Item = (Range<usize>, &'a [u32])> {
        features.iter().map(|&feature| (self.links.range(feature as usize), self.links.get(feature as usize)))
    }

    /// A node's activation is the sum of its weights from active features.
    fn activate(&self, features: &[u32], weights: &[f32], activations: &mut [f32]) {
        activations.fill(0.0);
        for (links, nodes) in self.links_of(features) {
            weights[links].iter().zip(nodes).for_each(|(weight, &node)| activations[node as usize] += weight);
        }
    }

    fn slots<'a>(&'a self, activations: &'a [f32]) -> impl Iterator<Item = (&'a [Symbol], &'a [f32])> {
        (0..self.nodes.len()).map(|slot| (self.nodes.get(slot), &activations[self.nodes.range(slot)]))
    }

    /// A softmax of each slot's activations.
    fn beliefs(&self, activations: &[f32]) -> Vec<Beliefs> {
        let softmax = |(symbols, activations): (&[Symbol], &[f32])| {
            slots::softmax(
                symbols
                    .iter()
                    .zip(activations)
                    .map(|(&symbol, &activation)| (symbol, activation.into()))
                    .collect(),
            )
        };
        self.slots(activations).map(softmax).collect()
    }
}

impl Network {
    fn each_activation<T>(&self, inputs: &[Input], mut answer: impl FnMut(usize, &[f32]) -> T) -> Vec<T> {
        let (architecture, weights) = (&self.architecture, storage::read(&self.weights));
        let (mut units, mut features) = (Vec::new(), Vec::new());
        let mut activations = vec![0.0; architecture.nodes.items().len()];
        let answer_input = |(index, input)| {
            architecture.features.encode(input, &mut units, &mut features);
            architecture.activate(&features, &weights, &mut activations);
            answer(index, &activations)
        };
        inputs.iter().enumerate().map(answer_input).collect()
    }
}

impl Model for Network {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        let winner = |(symbols, activations): (&[Symbol], &[f32])| {
            symbols[activations.iter().position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0)]
        };
        Ok(self.each_activation(inputs, |_, activations| {
            slots::answer(&self.architecture.slots(activations).map(winner).collect_vec())
        }))
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        Ok(self.each_activation(inputs, |index, activations| {
            slots::score(&self.architecture.beliefs(activations), &answers[index])
        }))
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        Ok(self.each_activation(inputs, |_, activations| {
            slots::top(&self.architecture.beliefs(activations), count)
        }))
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        let Architecture { features, nodes, links } = &self.architecture;
        let weights = storage::read(&self.weights);
        let mut linked = vec![Vec::new(); nodes.items().len()];
        for feature in 0..links.len() {
            for link in links.range(feature) {
                linked[links.items()[link] as usize].push((feature as u32, f64::from(weights[link])));
            }
        }
        let mut text = format!(
            "{} features, conjunctions of up to {} units. The heaviest of each node:\n",
            features.len(),
            features.order
        );
        for slot in 0..nodes.len() {
            for node in nodes.range(slot) {
                slots::rank(&mut linked[node]);
                text += &format!(
                    "\n{} = {} ({} links)\n",
                    request.output_name(slot),
                    nodes.items()[node],
                    linked[node].len()
                );
                for &(feature, weight) in linked[node].iter().take(FEATURES_SHOWN) {
                    text += &format!("  {weight:7.3}  {}\n", features.name(feature));
                }
            }
        }
        Ok(text)
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(&(&self.architecture, &*storage::read(&self.weights)))
    }
}
