//! SNoW, the sparse network of Winnows that Krymolowski and Roth (1998) use.
//!
//! Each symbol of each output slot has a *target node*. A node is linked only to the features that
//! occurred with its symbol, and learns alone, online and from its mistakes: its own examples are
//! positive and all others negative. In each slot, the most active node wins.

mod conjunctions;
mod rules;

use std::borrow::Cow;
use std::cmp::Reverse;

use anyhow::{Result, ensure};
use burn::Tensor;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Answer, Feature, Input, Symbol};

use crate::lists::{Block, Lists};
use crate::neural::storage;
use crate::slots::{self, Beliefs};
use crate::{
    Candidate, Explain, FitContext, Learner, Model, Prediction, TrainSet, Unsupported, pack, unpack,
};
use conjunctions::Conjunctions;
pub use rules::Rule;
use rules::{Layout, Lesson};

/// The features that `explain` shows for each node.
const FEATURES_SHOWN: usize = 10;
/// With their weights and counts, these take 1 GB.
const MOST_LINKS: usize = 100_000_000;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Snow {
    /// The most units in a conjunction. It is lowered if training would have over 16 million
    /// active features.
    #[default(4)]
    #[schemars(range(min = 1, max = 16))]
    pub conjunctions: usize,
    /// Whether features, such as a word's classes, join conjunctions too, or only stand alone.
    #[default(true)]
    pub joins_features: bool,
    /// Whether an input's whole set of features, such as V;PST;PL, is one more feature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundles: Option<bool>,
    /// `winnow`, `perceptron`, or naive `bayes`.
    pub rule: Rule,
    /// Whether the weights are their means over all of training, and not their last values.
    pub average: bool,
    /// The perceptron's learning rate.
    #[default(0.1)]
    #[schemars(range(min = 0.0, max = 1e6))]
    pub rate: f64,
    /// Winnow's promotion factor.
    #[default(1.1)]
    #[schemars(range(min = 1.0, max = 100.0))]
    pub alpha: f64,
    /// Winnow's demotion factor.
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
    /// Under naive Bayes, each node's activation before any feature.
    priors: Vec<f32>,
    #[serde(default)]
    bundles: bool,
}

struct Network {
    architecture: Architecture,
    /// One weight for each link. Shape: links by 1.
    weights: Tensor<2>,
}

impl Learner for Snow {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let bundles = self.bundles == Some(true);
        let (features, examples_with) =
            Conjunctions::fit(&bundled(&train.inputs, bundles), self.conjunctions, self.joins_features);
        let (nodes, positives) = target_nodes(train);
        let links = self.eligible_links(&examples_with, &positives, nodes.items().len())?;
        let examples = examples_with.transpose(train.inputs.len());
        drop(examples_with);
        let mut architecture = Architecture { features, nodes, links, priors: Vec::new(), bundles };

        let count = architecture.links.items().len();
        let zeros = storage::matrix(vec![0.0; count], [count, 1]);
        let weights = storage::update(zeros, |weights| {
            let lesson = Lesson { architecture: &architecture, examples, positives: &positives };
            match self.rule {
                Rule::Bayes => architecture.priors = lesson.count(weights),
                _ => lesson.correct(self, weights),
            }
        });
        Ok(Box::new(Network { architecture, weights }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let (architecture, Block(bits)): (Architecture, Block<Vec<u32>>) = unpack(saved)?;
        let (count, weights) = (bits.len(), bits.into_iter().map(f32::from_bits).collect());
        ensure!(
            count == architecture.links.items().len() && architecture.is_sound(),
            "the saved network is damaged"
        );
        Ok(Box::new(Network { architecture, weights: storage::matrix(weights, [count, 1]) }))
    }
}

/// With `bundles`, each input that has several features gets their set as another.
fn bundled(inputs: &[Input], bundles: bool) -> Cow<'_, [Input]> {
    let with_bundle = |input: &Input| {
        let mut features = input.features.to_vec();
        if features.len() > 1 {
            features.push(Feature::present(features.iter().join(";").as_str()));
        }
        Input::new(input.bindings.clone(), features)
    };
    if bundles { inputs.iter().map(with_bundle).collect() } else { inputs.into() }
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
    fn eligible_links(
        &self,
        examples_with: &Lists<u32>,
        positives: &Lists<u32>,
        nodes: usize,
    ) -> Result<Lists<u32>> {
        let mut links = Lists::default();
        let (mut counts, mut met) = (vec![0u32; nodes], Vec::new());
        links.reserve(examples_with.len(), examples_with.items().len());
        for examples in examples_with.iter() {
            if let (&[only], 1) = (examples, self.eligibility) {
                links.push(positives.get(only as usize).iter().copied());
            } else {
                for &node in examples.iter().flat_map(|&example| positives.get(example as usize)) {
                    met.extend((counts[node as usize] == 0).then_some(node));
                    counts[node as usize] += 1;
                }
                let is_eligible =
                    |&node: &u32| std::mem::take(&mut counts[node as usize]) >= self.eligibility.into();
                links.push(met.drain(..).filter(is_eligible));
            }
            let refusal = || {
                format!("it would have over {MOST_LINKS} links; lower `conjunctions`, or shorten the answers")
            };
            ensure!(links.items().len() <= MOST_LINKS, Unsupported::error(refusal()));
        }
        Ok(links)
    }
}

impl Architecture {
    fn is_sound(&self) -> bool {
        self.features.is_sound()
            && self.links.len() == self.features.len()
            && self.links.items().iter().all(|&node| (node as usize) < self.nodes.items().len())
    }

    /// A node's activation is the sum of its weights from active features.
    fn activate(&self, features: &[u32], weights: &[f32], activations: &mut [f32]) {
        activations.fill(0.0);
        activations.iter_mut().zip(&self.priors).for_each(|(activation, prior)| *activation = *prior);
        self.each_link(features, |link, node| activations[node] += weights[link]);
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
        let answer_input = |(index, input): (usize, &Input)| {
            architecture.features.encode(input, &mut units, &mut features);
            architecture.activate(&features, &weights, &mut activations);
            answer(index, &activations)
        };
        bundled(inputs, architecture.bundles).iter().enumerate().map(answer_input).collect()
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
        let Architecture { features, nodes, links, .. } = &self.architecture;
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
                    request.schema.show(&[nodes.items()[node]]),
                    linked[node].len()
                );
                for &(feature, weight) in linked[node].iter().take(FEATURES_SHOWN) {
                    text += &format!("  {weight:7.3}  {}\n", features.name(feature, request.schema));
                }
            }
        }
        Ok(text)
    }

    fn save(&self) -> Result<Vec<u8>> {
        let bits = storage::read(&self.weights).iter().map(|weight| weight.to_bits()).collect_vec();
        pack(&(&self.architecture, Block(bits)))
    }
}
