//! The feed-forward network of MacWhinney and Leinbach (1991).
//!
//! ```text
//! left template, last rime, wanted form -> 200 -> 200 -> left template
//!        \_____________________ copy links _____________________/
//! ```
//!
//! Each phoneme takes the next free slot of its kind in CCCVVCCCVV..., and is coded by its phonetic
//! features. Each output slot is read as the nearest phoneme, or as empty. The template grows to
//! fit the longest training word, where theirs had 18 slots.

use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::module::Module;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::english::is_vowel;
use wugbench_datasets::{Answer, Input, Symbol, fill_template, is_vowel_slot, template_slots};

use crate::neural::layers::Dense;
use crate::neural::{self, BatchSize, Fused, Initialiser, Links, Matrix, Ops, Recipe, Signal, Weights};
use crate::slots::{self, Beliefs};
use crate::units::Vocabulary;
use crate::{Candidate, Explain, FitContext, Learner, Model, Prediction, TrainSet, pack, unpack};

/// Each feature with the phonemes that have it. The features are theirs; their table is lost, so
/// the values are model-labelled, and chosen to give each phoneme a pattern of its own.
const VOWEL_FEATURES: [(&str, &str); 8] = [
    ("front", "iIeE&32"),
    ("centre", "6RIU31"),
    ("back", "uUoOa12"),
    ("high", "iIuU"),
    ("middle", "eE6RoO2"),
    ("low", "&a31"),
    ("round", "uUoOR12"),
    ("diphthong", "eo312"),
];
const CONSONANT_FEATURES: [(&str, &str); 10] = [
    ("voiced", "bdgvDzZJmnNlrwj"),
    ("labial", "pbfvmw"),
    ("dental", "tdszCJnl"),
    ("palatal", "SZCJjr"),
    ("velar", "kgNwh"),
    ("nasal", "mnN"),
    ("liquid", "lrwj"),
    ("trill", "r"),
    ("fricative", "fvTDszSZCJh"),
    ("interdental", "TD"),
];
/// The units of each slot. A vowel leaves its last two unused.
const SLOT_UNITS: usize = 10;
/// The slots of the right-justified VVCCC.
const RIME_SLOTS: usize = 5;
/// A copy link starts at this weight, and the output's bias at minus half of it.
const COPY_WEIGHT: f32 = 8.0;
const BATCH: usize = 256;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct MacWhinneyLeinbach {
    /// Units in each of the two hidden layers.
    #[default(200)]
    #[schemars(range(min = 1, max = 4096))]
    pub hidden: usize,
    /// Whether each input unit of the left template is linked to the same output unit.
    #[default(true)]
    pub copy_links: bool,
    #[serde(flatten)]
    #[default(Recipe { epochs: 100, batch: BatchSize::Auto, rate: 0.01, ..Recipe::default() })]
    pub recipe: Recipe,
}

fn features(phoneme: Symbol) -> impl Iterator<Item = usize> {
    let table = if is_vowel(phoneme) { &VOWEL_FEATURES[..] } else { &CONSONANT_FEATURES };
    table.iter().positions(move |(_, phonemes)| phonemes.contains(phoneme.name()))
}

/// The active units of the left template, within its first `slots` slots.
fn left_template(word: &[Symbol], slots: usize) -> Vec<usize> {
    let placed = template_slots(word.iter().map(|&phoneme| is_vowel(phoneme)))
        .into_iter()
        .zip(word)
        .filter(|(slot, _)| *slot < slots);
    placed
        .flat_map(|(slot, &phoneme)| features(phoneme).map(move |feature| slot * SLOT_UNITS + feature))
        .collect()
}

#[derive(Serialize, Deserialize)]
struct Coding {
    slots: usize,
    /// The tags that name the wanted form.
    forms: Vocabulary<Symbol>,
    hidden: usize,
    copy_links: bool,
}

impl Coding {
    fn outputs(&self) -> usize {
        self.slots * SLOT_UNITS
    }

    /// The active input units: the left template, the last rime, the wanted form, and a bias.
    fn inputs(&self, input: &Input) -> Vec<usize> {
        let stem = input.symbols().collect_vec();
        // Read from the right, VVCCC is the start of the same template.
        let rime = left_template(&stem.iter().rev().copied().collect_vec(), RIME_SLOTS)
            .into_iter()
            .map(|unit| self.outputs() + unit);
        let forms = input
            .features
            .iter()
            .filter_map(|tag| self.forms.get_index_of(&tag.name))
            .chain([self.forms.len()]);
        let forms = forms.map(|form| self.outputs() + RIME_SLOTS * SLOT_UNITS + form);
        left_template(&stem, self.slots).into_iter().chain(rime).chain(forms).collect()
    }
}

#[derive(Module, Debug)]
struct Network {
    input_to_first: Weights,
    first_to_second: Dense,
    second_to_output: Dense,
    /// What each copy link has learnt on top of its first weight.
    copy: Weights,
}

impl Network {
    fn new(coding: &Coding, initialiser: &mut Initialiser) -> Result<Self> {
        let inputs = coding.outputs() + RIME_SLOTS * SLOT_UNITS + coding.forms.len() + 1;
        Ok(Self {
            input_to_first: initialiser.scaled(inputs, coding.hidden, 0.3)?,
            first_to_second: Dense::new(coding.hidden, coding.hidden, initialiser)?,
            second_to_output: Dense::new(coding.hidden, coding.outputs(), initialiser)?,
            copy: initialiser.scaled(coding.outputs(), 1, 0.0)?,
        })
    }

    /// The net input of every output unit of every verb, as one column.
    fn forward(&self, coding: &Coding, ops: &dyn Ops, verbs: &[&Vec<usize>]) -> Signal {
        let active =
            || verbs.iter().enumerate().flat_map(|(row, units)| units.iter().map(move |&unit| (row, unit)));
        let input = Links::new(verbs.len(), active().map(|(row, unit)| (row, unit, 1.0)));
        let first = ops.sigmoid(ops.sum_rows(&self.input_to_first, &input, None), 0.0);
        let second = ops.sigmoid(self.first_to_second.forward(ops, first), 0.0);
        let count = verbs.len() * coding.outputs();
        let net = Signal::from(self.second_to_output.forward(ops, second).tensor().reshape([count, 1]));
        if !coding.copy_links {
            return net;
        }
        let copied = active()
            .filter(|(_, unit)| *unit < coding.outputs())
            .map(|(row, unit)| (row * coding.outputs() + unit, unit, 1.0));
        let mut at_first = vec![-COPY_WEIGHT / 2.0; count];
        let copied = Links::new(count, copied.inspect(|(output, ..)| at_first[*output] += COPY_WEIGHT));
        net + ops.sum_rows(&self.copy, &copied, None) + Matrix::new(at_first, [count, 1])
    }
}

struct Associator {
    network: Network,
    coding: Arc<Coding>,
}

impl Learner for MacWhinneyLeinbach {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        train.require_phonemes()?;
        let words = train
            .inputs
            .iter()
            .map(|input| input.symbols().collect_vec())
            .chain(train.targets.iter().map(|past| past.to_vec()));
        let slots = words
            .filter_map(|word| template_slots(word.into_iter().map(is_vowel)).pop())
            .max()
            .map_or(1, |last| last + 1);
        let forms = train.inputs.iter().flat_map(|input| input.features.iter().map(|tag| tag.name)).collect();
        let coding = Arc::new(Coding { slots, forms, hidden: self.hidden, copy_links: self.copy_links });
        let verbs = train
            .inputs
            .iter()
            .zip(&train.targets)
            .map(|(input, past)| (coding.inputs(input), left_template(past, slots)))
            .collect_vec();

        let network = Network::new(&coding, &mut self.recipe.initialiser(context))?;
        let loss = |network: &Network, ops: &dyn Ops, batch: &mut [&(Vec<usize>, Vec<usize>)], _: &mut _| {
            let mut targets = vec![0.0; batch.len() * coding.outputs()];
            for ((_, past), row) in batch.iter().zip(targets.chunks_mut(coding.outputs())) {
                past.iter().for_each(|&unit| row[unit] = 1.0);
            }
            ops.binary_cross_entropy(
                network.forward(&coding, ops, &batch.iter().map(|(stem, _)| stem).collect_vec()),
                0.0,
                targets,
            )
        };
        let model =
            |network| -> Box<dyn Model> { Box::new(Associator { network, coding: Arc::clone(&coding) }) };
        neural::descend(network, &verbs, &self.recipe, &train.validation, context, loss, model)
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let (coding, matrices): (Arc<Coding>, Vec<Vec<f32>>) = unpack(saved)?;
        ensure!(coding.slots <= 5 * wugbench_datasets::read::MOST_SYMBOLS, "the saved template is too long");
        Ok(Box::new(Associator {
            network: Network::new(&coding, &mut Initialiser::Saved(matrices.into_iter()))?,
            coding,
        }))
    }
}

impl Associator {
    /// For each verb and slot, the support for the blank and of each phoneme that fits the slot.
    fn each_verb<T>(&self, inputs: &[Input], mut answer: impl FnMut(usize, Vec<Beliefs>) -> T) -> Vec<T> {
        let choices = [&CONSONANT_FEATURES[..], &VOWEL_FEATURES].map(|table| {
            let phonemes =
                table.iter().flat_map(|(_, phonemes)| phonemes.matches(|_| true)).unique().map(Symbol::new);
            [(Symbol::BLANK, Vec::new())]
                .into_iter()
                .chain(phonemes.map(|phoneme| (phoneme, features(phoneme).collect())))
                .collect_vec()
        });
        let of_slot = |(slot, net): (usize, &[f32])| {
            let support = |(phoneme, units): &(Symbol, Vec<usize>)| {
                (*phoneme, units.iter().map(|&unit| f64::from(net[unit])).sum())
            };
            choices[usize::from(is_vowel_slot(slot))].iter().map(support).collect()
        };
        let mut answers = Vec::new();
        for inputs in inputs.chunks(BATCH) {
            let units = inputs.iter().map(|input| self.coding.inputs(input)).collect_vec();
            let net = self.network.forward(&self.coding, &Fused::default(), &units.iter().collect_vec());
            for net in net.values().chunks(self.coding.outputs()) {
                answers
                    .push(answer(answers.len(), net.chunks(SLOT_UNITS).enumerate().map(of_slot).collect()));
            }
        }
        answers
    }
}

fn without_gaps(slots: &[Symbol]) -> Answer {
    slots.iter().copied().filter(|&phoneme| phoneme != Symbol::BLANK).collect()
}

impl Model for Associator {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(self.each_verb(inputs, |_, slots| {
            let best = |slot: Beliefs| slot.into_iter().min_by(|a, b| b.1.total_cmp(&a.1));
            without_gaps(&slots.into_iter().filter_map(best).map(|best| best.0).collect_vec())
        }))
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        Ok(self.each_verb(inputs, |index, slots| {
            let beliefs = slots.into_iter().map(slots::softmax).collect_vec();
            let (answer, mut placed) = (&answers[index], beliefs.iter().map(|slot| slot[0].0).collect_vec());
            // The network's own answer may sit in other slots than the template would give it.
            if without_gaps(&placed) != *answer {
                placed = fill_template(answer, is_vowel, Symbol::BLANK);
            }
            slots::score(&beliefs, &placed)
        }))
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        let read = |best: Candidate| Candidate { answer: without_gaps(&best.answer), ..best };
        Ok(self.each_verb(inputs, |_, slots| {
            let beliefs = slots.into_iter().map(slots::softmax).collect_vec();
            slots::top(&beliefs, count).into_iter().map(read).unique_by(|best| best.answer.clone()).collect()
        }))
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.by_example(
            self,
            &format!("{} weights, and a template of {} slots", self.network.num_params(), self.coding.slots),
        )
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(&(&self.coding, neural::matrices(&self.network)))
    }
}

#[test]
fn each_of_the_39_phonemes_has_a_pattern_of_its_own() {
    let phonemes = "a&6O13EReIio2UuCJSZTDNhjbdfgklmnprstvwz".matches(|_| true).map(Symbol::new);
    let patterns = phonemes.map(|phoneme| (is_vowel(phoneme), features(phoneme).collect_vec())).collect_vec();
    assert_eq!(patterns.iter().filter(|(_, features)| !features.is_empty()).unique().count(), 39);
}
