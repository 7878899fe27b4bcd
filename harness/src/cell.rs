//! A cell: one learner, fitted once on one split.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::english::AnswerType;
use wugbench_datasets::{Generator, Overlap, Representation, Split, generator};
use wugbench_learners::{Activity, Damage, Family, Lesion, Options};

/// All that a cell's result depends on, apart from code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub split: String,
    /// The hash of the training examples in their order.
    pub order: String,
    pub representation: Representation,
    pub learner: String,
    /// Every option's value. With several sets, the cell chooses one on validation data.
    pub candidates: Vec<Options>,
    pub seed: u64,
    pub repeat: usize,
    /// Counts the fits on one split under `--seeds`.
    pub refit: usize,
    /// Whether the cell keeps its model's explanation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub explains: bool,
    /// The lesions to try on the fitted model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lesions: Vec<Lesion>,
    /// The hash of the split's probes, lexicon and wugs, if it has any.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub background: String,
}

impl Key {
    /// The key of a first repeat with seed 0.
    pub fn new(split: &Split, representation: Representation, learner: &str, options: Options) -> Self {
        let (order, learner) = (split.order_hash(), learner.to_owned());
        Self {
            split: split.hash(),
            order,
            representation,
            learner,
            candidates: vec![options],
            seed: 0,
            repeat: 0,
            refit: 0,
            explains: false,
            lesions: Vec::new(),
            background: split.background_hash(),
        }
    }

    fn text(&self) -> String {
        serde_json::to_string(self).expect("a key is JSON")
    }

    /// Looking at a model in more ways does not change it.
    pub fn generator(&self) -> Generator {
        generator(
            &Self { explains: false, lesions: Vec::new(), background: String::new(), ..self.clone() }.text(),
            &[],
        )
    }

    /// The name of the cell's file. With the code's fingerprint in it, edited code meets no old cell.
    pub(crate) fn id(&self, fingerprint: &str) -> String {
        crate::short_hash((self.text() + fingerprint).as_bytes())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    /// The learner cannot serve this data.
    Skipped,
    Failed,
    Timeout,
}

impl Status {
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Failed | Self::Timeout)
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Accuracy on some of the test examples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Subset {
    pub n: usize,
    /// Absent where `n` is 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
}

/// A model between two epochs. Its accuracies are on at most the first 300 examples of each part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    pub epoch: usize,
    pub loss: f64,
    pub train_accuracy: f64,
    pub test_accuracy: f64,
    /// On English phonemes: the share of the irregular training verbs that get the regular suffix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overregularised: Option<f64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub probes: BTreeMap<String, f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClassScore {
    /// Absent if the class was never the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precision: Option<f64>,
    pub recall: f64,
    pub f1: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OutputScore {
    pub accuracy: f64,
    /// The accuracy of always giving its commonest training value.
    pub majority: f64,
}

/// A model after a lesion: means over ten such lesions, on at most the first 500 test examples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lesioned {
    #[serde(flatten)]
    pub lesion: Lesion,
    pub accuracy: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_accuracy: Option<f64>,
    /// The share of answers in which two of the target's words are swapped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub misordered: Option<f64>,
    /// For each class of the lexicon, the share of the target's words that the answer lacks.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lost: BTreeMap<String, f64>,
}

impl Lesioned {
    /// The pathway and the kind of damage.
    pub fn site(&self) -> String {
        format!(
            "{}, {}",
            self.lesion.pathway,
            if self.lesion.damage == Damage::Zero { "zeroed" } else { "random" }
        )
    }
}

/// In seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timing {
    /// All work from examples to model: encoding, any tuning, and every thread and child process.
    pub fit_cpu_s: f64,
    pub fit_wall_s: f64,
    /// For the whole test part.
    pub predict_cpu_s: f64,
    /// Wall time until an external learner was ready. It is no part of the fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub startup_s: Option<f64>,
}

/// Fractions of whole answers, unless stated. All are absent if a cell did not run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scores {
    /// Absent for imported predictions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub train_accuracy: Option<f64>,
    /// The answers equal to the main answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_accuracy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_error: Option<f64>,
    /// The answers equal to any accepted one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lenient_accuracy: Option<f64>,
    /// The share of single outputs that are right, where the target is a fixed set of outputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_accuracy: Option<f64>,
    /// The mean Levenshtein distance from the main answer, in symbols, where answers are strings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edit_distance: Option<f64>,
    pub by_tag: BTreeMap<String, Subset>,
    /// The same on the training examples, except in a table.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub train_by_tag: BTreeMap<String, Subset>,
    /// By what training showed: `item_seen`, `item_unseen`, and the same for `group` and `tagset`.
    /// On English phonemes, `relative` does it for the irregular verbs, by whether one with the same root was there.
    pub by_overlap: BTreeMap<String, Subset>,
    /// On English phonemes: for each tag, the number of test answers of each type. A row has their sums.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub answer_types: BTreeMap<String, BTreeMap<AnswerType, usize>>,
    /// Where answers are labels. With several target columns, a class is `column=label`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by_class: BTreeMap<String, ClassScore>,
    /// With several target columns: each of them, and each `group` of those named `group/...`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by_output: BTreeMap<String, OutputScore>,
    /// The split's further tests. Absent for imported predictions.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub probes: BTreeMap<String, Subset>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lesions: Vec<Lesioned>,
    /// Under `growth`: the share of irregular words that get a regular form, among those `known` from
    /// training and the `new` ones of the test part.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub overregularised: BTreeMap<String, f64>,
}

/// A model on the candidate forms of a wug test, in the order of its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WugAnswers {
    /// Empty if the model gives no scores.
    pub scores: Vec<f64>,
    /// The candidates that are the model's own answer, by number from 0.
    pub produced: Vec<usize>,
}

/// What came of a cell, but for the predictions themselves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub status: Status,
    /// Why the status is not `ok`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub scores: Scores,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlap: Option<Overlap>,
    /// Which test examples were right: bit `i % 8` of byte `i / 8`, in hexadecimal.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub hits: String,
    /// A hash of the test predictions, which are in the cell's own file.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub predictions_hash: String,
    /// The training curve of a learner that has epochs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub curve: Vec<Checkpoint>,
    /// Under `tune`, the validation accuracy of each set of options. The first of the best won.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tuning: Vec<Trial>,
    /// Under `explain`, what the model says of itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
    /// Under `explain` and on a short test: each input, its tags, and the model's answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<[String; 3]>,
    /// Under `explain`, the role units along one test answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub activity: Option<Activity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wugs: Option<WugAnswers>,
    /// Whether the fit drew random numbers, so that another seed may give another model.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uses_seed: bool,
    /// The family that an external learner claims.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claimed_family: Option<Family>,
    /// Absent for imported predictions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    pub provenance: CellProvenance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub options: Options,
    pub accuracy: f64,
}

impl Trial {
    pub(crate) fn winner(trials: &[Self]) -> Option<&Options> {
        trials.iter().min_by(|a, b| b.accuracy.total_cmp(&a.accuracy)).map(|trial| &trial.options)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CellProvenance {
    /// The name of the cell's file.
    pub cell: String,
    pub machine: String,
    pub jobs: usize,
}

impl Outcome {
    pub(crate) fn write_hits(hits: &[bool]) -> String {
        let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &hit| byte << 1 | u8::from(hit));
        hex::encode(hits.chunks(8).map(byte).collect::<Vec<u8>>())
    }

    /// Whether each of the `count` test examples was right.
    pub fn hits(&self, count: usize) -> impl ExactSizeIterator<Item = bool> + use<> {
        let bytes = hex::decode(&self.hits).unwrap_or_default();
        (0..count.min(8 * bytes.len())).map(move |index| bytes[index / 8] >> (index % 8) & 1 == 1)
    }
}

/// A cell's file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cell {
    pub format: u32,
    pub key: Key,
    pub outcome: Outcome,
    /// One answer for each test example, as people write it.
    pub predictions: Vec<String>,
    /// The same for each probe.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub probe_predictions: BTreeMap<String, Vec<String>>,
    /// The answers after each lesion of the outcome; `None` stands for the right one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lesion_predictions: Vec<Vec<Option<String>>>,
    /// The model's own answer to each candidate's input in a wug test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wug_predictions: Vec<String>,
    /// The files that an external learner says it is made of, with their hashes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub made_of: BTreeMap<PathBuf, String>,
}

impl Cell {
    pub(crate) fn new(key: &Key, outcome: Outcome, predictions: Vec<String>) -> Self {
        Self {
            format: crate::FORMAT,
            key: key.clone(),
            outcome,
            predictions,
            probe_predictions: BTreeMap::new(),
            lesion_predictions: Vec::new(),
            wug_predictions: Vec::new(),
            made_of: BTreeMap::new(),
        }
    }

    pub(crate) fn without_result(key: &Key, status: Status, reason: String) -> Self {
        Self::new(key, Outcome { status, reason: Some(reason), ..Outcome::default() }, Vec::new())
    }

    pub(crate) fn hash_predictions(predictions: &[String]) -> String {
        crate::short_hash(predictions.join("\n").as_bytes())
    }
}

/// A test example as the report shows it. The cells of one split share a list of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub input: String,
    pub answer: String,
    pub tags: Vec<String>,
    pub seen: wugbench_datasets::Seen,
}
