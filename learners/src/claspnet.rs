//! Van Everbroeck's CLASPnet, which reads a sentence word by word and labels each word's clause.
//!
//! ```text
//! spelling (60) -> form (30)
//!                              -> hidden (100) -> outputs (17)
//! meaning  (25) -> sense (15)
//! ```
//!
//! Each of the three inner layers has an Elman context.

mod coding;
mod sentences;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use burn::module::Module;
use itertools::Itertools;
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Answer, Generator, Input};

use crate::neural::{
    self, Context, Fused, Initialiser, Links, Matrix, Method, Ops, OpsKind, Recurrence, Signal, Steps,
    Trainer, Weights,
};
use crate::units::Vocabulary;
use crate::{
    Epoch, Explain, FitContext, Learner, Lesion, Model, Prediction, TrainSet, Unsupported, pack, unpack,
};
use coding::{Coding, SPELLING_UNITS, WordUnits};
use sentences::{Sentence, sentences};

/// The link of a context unit to itself.
const SELF_LINK: f32 = -0.1;
/// The sentences that are labelled at once.
const BATCH: usize = 128;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Inputs {
    #[default]
    Both,
    Spelling,
    Meaning,
}

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Claspnet {
    /// What it sees of a word: `both`, or only its `spelling` or its `meaning`.
    pub inputs: Inputs,
    /// Units in the layer that reads the spelling.
    #[default(30)]
    #[schemars(range(min = 1, max = 4096))]
    pub form: usize,
    /// Units in the layer that reads the meaning.
    #[default(15)]
    #[schemars(range(min = 1, max = 4096))]
    pub sense: usize,
    /// Units in the layer that joins the two.
    #[default(100)]
    #[schemars(range(min = 1, max = 4096))]
    pub hidden: usize,
    /// Passes over the training set at the first rate and tolerance.
    #[default(40)]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub epochs: usize,
    /// The least number of updates at the first rate: a small training set gets more epochs to make
    /// them. Giving `epochs` alone unsets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1_000_000))]
    pub updates: Option<usize>,
    /// Further passes at the fine rate and tolerance.
    #[default(10)]
    #[schemars(range(max = 1_000_000))]
    pub fine_epochs: usize,
    /// The first learning rate.
    #[default(0.15)]
    #[schemars(range(min = 0.0))]
    pub rate: f64,
    /// At first, an output within this of its target causes no learning.
    #[default(0.15)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub tolerance: f64,
    /// The later learning rate.
    #[default(0.01)]
    #[schemars(range(min = 0.0))]
    pub fine_rate: f64,
    /// The later tolerance.
    #[default(0.05)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub fine_tolerance: f64,
    /// An output that is not within this of 0 or 1 answers `?`, and is wrong. At 0.5 it always decides.
    #[default(0.5)]
    #[schemars(range(min = 0.0, max = 0.5))]
    pub margin: f64,
    /// Sentences in one update.
    #[default(1)]
    #[schemars(range(min = 1))]
    pub batch: usize,
    /// `fused`, or `plain` for the same network in ordinary burn operations.
    pub ops: OpsKind,
}

#[derive(Module, Debug)]
struct Network {
    spelling_to_form: Weights,
    context_to_form: Weights,
    form_bias: Weights,
    meaning_to_sense: Weights,
    context_to_sense: Weights,
    sense_bias: Weights,
    form_to_hidden: Weights,
    sense_to_hidden: Weights,
    context_to_hidden: Weights,
    hidden_bias: Weights,
    hidden_to_output: Weights,
    output_bias: Weights,
}

/// Some sentences, with one row for each word: all first words, then all second words.
struct Rows {
    steps: Steps,
    sentences: usize,
    spelling: Matrix,
    meaning: Links,
    examples: Vec<Option<usize>>,
}

impl Rows {
    /// The sentences must be sorted longest first.
    fn new(sentences: &[&Sentence], units: &WordUnits) -> Self {
        let steps = Steps::of_lengths(&sentences.iter().map(|sentence| sentence.words.len()).collect_vec());
        let at = |(step, sentence): (usize, usize)| {
            (&units[&sentences[sentence].words[step]], sentences[sentence].examples[step])
        };
        let (words, examples): (Vec<_>, _) = steps.places().map(at).unzip();
        let meanings = words.iter().enumerate();
        let meanings = meanings
            .flat_map(|(row, word)| word.meaning.iter().map(move |&(scale, value)| (row, scale, value)));
        let spelling = words.iter().map(|word| word.spelling).collect_vec().into_flattened();
        Self {
            sentences: sentences.len(),
            spelling: Matrix::new(spelling, [words.len(), SPELLING_UNITS]),
            meaning: Links::new(words.len(), meanings),
            steps,
            examples,
        }
    }
}

impl Network {
    fn new(
        options: &Claspnet,
        [meanings, outputs]: [usize; 2],
        initialiser: &mut Initialiser,
    ) -> Result<Self> {
        let Claspnet { form, sense, hidden, .. } = *options;
        Ok(Self {
            spelling_to_form: initialiser.weights(SPELLING_UNITS, form)?,
            context_to_form: initialiser.weights(form, form)?,
            form_bias: initialiser.weights(1, form)?,
            meaning_to_sense: initialiser.weights(meanings, sense)?,
            context_to_sense: initialiser.weights(sense, sense)?,
            sense_bias: initialiser.weights(1, sense)?,
            form_to_hidden: initialiser.weights(form, hidden)?,
            sense_to_hidden: initialiser.weights(sense, hidden)?,
            context_to_hidden: initialiser.weights(hidden, hidden)?,
            hidden_bias: initialiser.weights(1, hidden)?,
            hidden_to_output: initialiser.weights(hidden, outputs)?,
            output_bias: initialiser.weights(1, outputs)?,
        })
    }

    fn forward(&self, ops: &dyn Ops, rows: &Rows) -> Signal {
        let layer = |drive: Signal, steady, context_to_hidden| {
            let first_context = neural::resting_context(rows.sentences, drive.shape()[1]);
            let context = Context::SelfLinked(SELF_LINK);
            ops.recur(Recurrence {
                drive,
                steady,
                context_to_hidden,
                steps: &rows.steps,
                first_context,
                context,
            })
        };
        let drive = ops.linear(rows.spelling.clone().into(), &self.spelling_to_form, &self.form_bias);
        let form = layer(drive, None, &self.context_to_form);
        let bias =
            ops.sum_rows(&self.sense_bias, &Links::picking(std::iter::repeat_n(0, rows.sentences)), None);
        let sense = layer(
            ops.sum_rows(&self.meaning_to_sense, &rows.meaning, None),
            Some(bias),
            &self.context_to_sense,
        );
        let drive = ops.linear(form, &self.form_to_hidden, &self.hidden_bias);
        let drive = ops.add_linear(drive, sense, &self.sense_to_hidden);
        let hidden = layer(drive, None, &self.context_to_hidden);
        ops.sigmoid(ops.linear(hidden, &self.hidden_to_output, &self.output_bias), 0.0) // [rows, outputs]
    }
}

struct Labeller {
    network: Network,
    options: Claspnet,
    coding: Arc<Coding>,
}

impl Learner for Claspnet {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        if train.schema.answers_are_strings() {
            return Err(Unsupported::error("it gives labels, and no strings"));
        }
        let mut answers = Vocabulary::default();
        let answer_of = train.targets.iter().map(|target| answers.insert_full(target).0).collect_vec();
        let (coding, sentences) = (Arc::new(Coding::fit(train, &answers)), sentences(&train.inputs));
        let (units, sizes) =
            (coding.words(&sentences, self.inputs), [coding.meaning_units(), coding.output_units()]);
        let targets_of = answers.iter().map(|answer| coding.targets(answer).collect_vec()).collect_vec();
        let network = Network::new(self, sizes, &mut Initialiser::random(&mut context.random, 1.0))?;
        let model = |network| -> Box<dyn Model> {
            Box::new(Labeller { network, options: self.clone(), coding: Arc::clone(&coding) })
        };
        let (mut trainer, mut order) =
            (Trainer::new(network, Method::Sgd, self.ops), sentences.iter().collect_vec());
        let first_epochs = neural::enough_epochs(self.epochs, self.updates, order.len().div_ceil(self.batch));
        let epochs = first_epochs + self.fine_epochs;
        for epoch in 1..=epochs {
            let (rate, tolerance) = if epoch <= first_epochs {
                (self.rate, self.tolerance)
            } else {
                (self.fine_rate, self.fine_tolerance)
            };
            order.shuffle(&mut context.random);
            for batch in order.chunks_mut(self.batch) {
                batch.sort_by_key(|sentence| Reverse(sentence.words.len()));
                let rows = Rows::new(batch, &units);
                let mut targets = Vec::with_capacity(rows.examples.len() * sizes[1]);
                for example in &rows.examples {
                    match example {
                        Some(example) => targets.extend(&targets_of[answer_of[*example]]),
                        None => targets.resize(targets.len() + sizes[1], f32::NAN),
                    }
                }
                // Half the squared error has the gradient of the delta rule.
                trainer.update(rate / 2.0, batch.len(), |network, ops| {
                    ops.squared_error(network.forward(ops, &rows), targets, tolerance as f32)
                })?;
            }
            let loss = trainer.take_loss() / train.inputs.len() as f64;
            context.finish_epoch(&Epoch {
                number: epoch,
                of: epochs,
                loss,
                model: &|| model(trainer.network()),
            })?;
        }
        Ok(model(trainer.network()))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let (coding, matrices): (Arc<Coding>, Vec<Vec<f32>>) = unpack(saved)?;
        let sizes = [coding.meaning_units(), coding.output_units()];
        let network = Network::new(self, sizes, &mut Initialiser::Saved(matrices.into_iter()))?;
        Ok(Box::new(Labeller { network, options: self.clone(), coding }))
    }

    fn pathways(&self) -> Vec<String> {
        Network::new(self, [1, 1], &mut Initialiser::Shapes).iter().flat_map(neural::pathways).collect()
    }
}

impl Model for Labeller {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        let mut answers = vec![Answer::default(); inputs.len()];
        let sentences = sentences(inputs);
        let units = self.coding.words(&sentences, self.options.inputs);
        for batch in sentences.chunks(BATCH) {
            let rows = Rows::new(&batch.iter().collect_vec(), &units);
            let outputs = self.network.forward(&Fused::default(), &rows);
            let outputs = outputs.values();
            for (example, outputs) in rows.examples.iter().zip(outputs.chunks(outputs.columns())) {
                if let Some(example) = example {
                    answers[*example] = self.coding.answer(outputs, self.options.margin as f32);
                }
            }
        }
        Ok(answers)
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        let line = |(input, answer): (&Input, Answer)| {
            let named = answer
                .iter()
                .enumerate()
                .map(|(slot, label)| format!("{}={label}", request.output_name(slot)));
            format!(
                "  {}: {}\n",
                request.schema.show_input(input),
                named.filter(|named| !named.ends_with("=0")).join(" ")
            )
        };
        let lines: String = request.inputs.iter().zip(self.predict(request.inputs)?).map(line).collect();
        Ok(format!(
            "{} weights. The outputs that are not 0 at each input's last word:\n{lines}",
            self.network.num_params()
        ))
    }

    fn lesioned(&self, lesion: &Lesion, random: &mut Generator) -> Result<Box<dyn Model>> {
        let network = neural::damaged(&self.network, lesion, random)?;
        Ok(Box::new(Self { network, options: self.options.clone(), coding: Arc::clone(&self.coding) }))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(&(&self.coding, neural::matrices(&self.network)))
    }
}
