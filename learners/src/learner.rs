//! The two traits, and what passes through them.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Example, Generator, Input, Kind, Schema};

use crate::{Explain, FitContext, Lesion};

pub type Prediction = Answer;

/// Inputs and their targets, in one order.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    pub inputs: Vec<Input>,
    pub targets: Vec<Answer>,
}

impl Examples {
    /// Leaves behind all that only the scorer may see.
    pub fn new<'a>(examples: impl Iterator<Item = &'a Example>) -> Self {
        let (inputs, targets) =
            examples.map(|example| (example.input.clone(), example.target.clone())).unzip();
        Self { inputs, targets }
    }
}

/// All that a learner may learn from. It has at least one example.
#[derive(Clone, Debug)]
pub struct TrainSet {
    pub inputs: Vec<Input>,
    pub targets: Vec<Answer>,
    /// For choices such as when to stop. It is the same for every learner, and often empty.
    pub validation: Examples,
    /// How inputs and answers are written.
    pub schema: Schema,
}

impl TrainSet {
    pub fn new(examples: Examples, validation: Examples, schema: Schema) -> Self {
        Self { inputs: examples.inputs, targets: examples.targets, validation, schema }
    }

    /// Declines any data but lemmas and their forms.
    pub fn require_inflection(&self) -> Result<()> {
        if self.schema.kind == Kind::Inflection {
            Ok(())
        } else {
            Err(Unsupported::error("it learns only inflection"))
        }
    }

    /// Declines any data but that of the past-tense task.
    pub fn require_phonemes(&self) -> Result<()> {
        if self.schema.phonemes {
            Ok(())
        } else {
            Err(Unsupported::error("its coding is of English phonemes"))
        }
    }

    /// Each distinct input with its commonest target, the earliest on a tie.
    pub(crate) fn commonest_targets(&self) -> IndexMap<Input, Answer, FxBuildHasher> {
        let mut counts: IndexMap<_, usize, FxBuildHasher> = IndexMap::default();
        self.inputs.iter().zip(&self.targets).for_each(|pair| *counts.entry(pair).or_default() += 1);
        counts.sort_by(|_, a, _, b| b.cmp(a));
        let mut targets = IndexMap::default();
        counts
            .into_keys()
            .for_each(|(input, target)| _ = targets.entry(input.clone()).or_insert_with(|| target.clone()));
        targets
    }

    /// The length of the longest target.
    pub fn slots(&self) -> usize {
        self.targets.iter().map(|target| target.len()).max().unwrap_or(0)
    }
}

/// An answer and the model's belief in it, from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub answer: Answer,
    pub score: f64,
}

/// The activation of some units at each step of one answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Activity {
    pub units: Vec<String>,
    /// The symbol that was produced, and each unit's activation.
    pub steps: Vec<(String, Vec<f64>)>,
}

/// The error of a learner that cannot serve some data, or of a model that lacks an ability.
/// From `fit`, it makes the cell `skipped`, and the table shows the reason.
#[derive(Debug)]
pub struct Unsupported(pub String);

impl Unsupported {
    pub fn error(reason: impl Into<String>) -> anyhow::Error {
        Self(reason.into()).into()
    }
}

impl std::fmt::Display for Unsupported {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

/// A method of learning, with its options.
pub trait Learner: Send + Sync {
    /// Learns a model. All randomness must come from `context`.
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>>;

    /// Restores what [`Model::save`] wrote.
    fn load(&self, _saved: &[u8]) -> Result<Box<dyn Model>> {
        Err(Unsupported::error("this learner cannot load models"))
    }

    /// What a run must say of it on such data, as the rest of a sentence that starts with its name.
    fn caveat(&self, _schema: &Schema) -> Option<String> {
        None
    }

    /// The parts of its models that [`Model::lesioned`] can damage.
    fn pathways(&self) -> Vec<String> {
        Vec::new()
    }
}

/// What a learner has learnt. Only `predict` is required.
pub trait Model: Send {
    /// One answer for each input. An input may hold symbols, roles and features that training lacked.
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>>;

    /// The model's belief, from 0 to 1, in each given answer.
    fn score(&self, _inputs: &[Input], _answers: &[Answer]) -> Result<Vec<f64>> {
        Err(Unsupported::error("this model gives no scores"))
    }

    /// Up to `count` answers for each input. The first is that of `predict`.
    fn top(&self, _inputs: &[Input], _count: usize) -> Result<Vec<Vec<Candidate>>> {
        Err(Unsupported::error("this model gives only one answer"))
    }

    fn explain(&self, _request: &Explain) -> Result<String> {
        Err(Unsupported::error("this model cannot explain itself"))
    }

    /// For each input of the request, the rule that gave its answer; `None` where a default did.
    fn reasons(&self, _request: &Explain) -> Result<Vec<Option<String>>> {
        Err(Unsupported::error("this model has no rules"))
    }

    /// The activity of its role units while it answers.
    fn activity(&self, _input: &Input) -> Result<Activity> {
        Err(Unsupported::error("this model has no role units"))
    }

    /// A damaged copy.
    fn lesioned(&self, _lesion: &Lesion, _random: &mut Generator) -> Result<Box<dyn Model>> {
        Err(Unsupported::error("this model cannot be lesioned"))
    }

    fn save(&self) -> Result<Vec<u8>> {
        Err(Unsupported::error("this model cannot be saved"))
    }
}

/// Serialises a model for [`Model::save`]. Fields go by name, so a later release can add some.
pub fn pack(model: &impl Serialize) -> Result<Vec<u8>> {
    Ok(rmp_serde::to_vec_named(model)?)
}

/// The inverse of [`pack`].
pub fn unpack<T: DeserializeOwned>(saved: &[u8]) -> Result<T> {
    rmp_serde::from_slice(saved).context("the saved model is damaged")
}
