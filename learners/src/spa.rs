//! The symbolic pattern associator of Ling, Cherwenka and Marinov (1993).
//!
//! One C4.5 tree decides each output slot, and every tree sees the whole input. Roles are the
//! attributes; a role that an input leaves empty has the blank as its value. Thresholds, missing
//! values and pruning follow Quinlan's C4.5, release 8.

mod counts;
mod entropy;
mod explain;
mod grow;
mod prune;
mod splits;
mod tree;
mod walk;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Answer, Input};

use crate::attributes::{Attributes, Row};
use crate::slots::{self, Beliefs};
use crate::{Candidate, Explain, FitContext, Learner, Model, Prediction, TrainSet, pack, unpack};
use tree::Tree;
pub(crate) use walk::Condition;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Spa {
    /// A split needs two branches with at least this many examples each.
    #[default(1)]
    #[schemars(range(min = 1))]
    pub m: usize,
    /// What a split maximises: `gain-ratio` or `gain`.
    pub criterion: Criterion,
    /// The answer for a value that has no branch: `majority`, `pass-through` or `adaptive`.
    pub default: Fallback,
    /// Whether to undo the splits that get no more training examples right, as C4.5 always does.
    pub collapse: bool,
    /// Whether to collapse, and then prune by C4.5's estimate of the error, with subtree raising.
    pub prune: bool,
    /// The confidence level of that estimate; lower prunes more.
    #[default(0.25)]
    #[schemars(range(min = 0.0001, max = 0.5))]
    pub confidence: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    /// Gain over the entropy of the branch sizes, among the splits of at least average gain.
    #[default]
    GainRatio,
    Gain,
}

/// Ling's default strategies.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fallback {
    /// The commonest class at the node.
    Majority,
    /// The unseen value itself.
    #[serde(alias = "passthrough")]
    PassThrough,
    /// Whichever of the two is right more often on the node's training examples.
    #[default]
    Adaptive,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Forest {
    attributes: Attributes,
    trees: Vec<Tree>,
}

impl Spa {
    pub(crate) fn forest(&self, train: &TrainSet) -> Result<Forest> {
        let (attributes, table) = Attributes::tabulate(&train.inputs)?;
        let lesson = splits::Lesson::new(self, &table);
        let grower = || grow::Grower::new(&lesson);
        let grow = |grower: &mut grow::Grower, slot| {
            grower.tree(train.targets.iter().map(|target| slots::symbol_at(target, slot)))
        };
        let trees = if table.rows() < grow::PARALLEL_FROM {
            (0..train.slots()).scan(grower(), |grower, slot| Some(grow(grower, slot))).collect()
        } else {
            (0..train.slots()).into_par_iter().map_init(grower, grow).collect()
        };
        Ok(Forest { attributes, trees })
    }
}

impl Learner for Spa {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        Ok(Box::new(self.forest(train)?))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let forest: Forest = unpack(saved)?;
        ensure!(
            forest.trees.iter().all(|tree| tree.is_sound(&forest.attributes)),
            "the saved trees are damaged"
        );
        Ok(Box::new(forest))
    }
}

impl Forest {
    fn each_row<T>(&self, inputs: &[Input], mut answer: impl FnMut(usize, &Row) -> T) -> Vec<T> {
        let mut row = Row::default();
        let answer_input = |(index, input)| {
            self.attributes.read(input, &mut row);
            answer(index, &row)
        };
        inputs.iter().enumerate().map(answer_input).collect()
    }

    fn beliefs(&self, row: &Row) -> Vec<Beliefs> {
        self.trees.iter().map(|tree| tree.beliefs(row)).collect_vec()
    }
}

impl Model for Forest {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        let mut symbols = Vec::new();
        Ok(self.each_row(inputs, |_, row| {
            symbols.clear();
            symbols.extend(self.trees.iter().map(|tree| tree.classify(row)));
            slots::answer(&symbols)
        }))
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        Ok(self.each_row(inputs, |index, row| slots::score(&self.beliefs(row), &answers[index])))
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        Ok(self.each_row(inputs, |_, row| slots::top(&self.beliefs(row), count)))
    }

    fn reasons(&self, request: &Explain) -> Result<Vec<Option<String>>> {
        Ok(self.each_row(request.inputs, |index, row| {
            explain::reason(self, &request.inputs[index], row, request)
        }))
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        Ok(explain::forest(self, request))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
