//! The backed-off estimate of Collins and Brooks (1995).
//!
//! An input gets the commonest label of the training examples that share all its words. If there
//! are none, the examples that share all but one are pooled, then all but two, and so on. Every
//! match must include the preposition.

use std::cmp::Reverse;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Answer, Input, Kind, Symbol};

use crate::ranking::Ranking;
use crate::units::{Bins, Vocabulary};
use crate::{
    Candidate, Explain, FitContext, Learner, Model, Prediction, TrainSet, Unsupported, pack, slots, unpack,
};

/// Each example is counted under every subset of its roles.
const MOST_ROLES: usize = 6;

#[derive(SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Backoff {
    /// The role that every match must include, if the data has it.
    #[default("prep")]
    pub pivot: String,
}

/// The filler of each role, with blanks for those that are left out.
type Tuple = [Symbol; MOST_ROLES];

#[derive(Serialize, Deserialize)]
struct Counts {
    bins: Bins,
    roles: Vocabulary<Symbol>,
    /// The subsets of the roles as bit masks, the largest first. The last is empty.
    subsets: Vec<u32>,
    /// The commonest first.
    labels: Vocabulary<Answer>,
    /// The label of each training example that has the tuple, with its count.
    tuples: IndexMap<Tuple, Vec<(u32, u32)>, FxBuildHasher>,
}

impl Learner for Backoff {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let roles: Vocabulary<_> = train
            .inputs
            .iter()
            .flat_map(|input| input.bindings.iter().map(|binding| binding.role()))
            .collect();
        if !matches!(train.schema.kind, Kind::Attachment | Kind::Table) || roles.len() > MOST_ROLES {
            return Err(Unsupported::error(format!("it needs a label for up to {MOST_ROLES} columns")));
        }
        let pivot = roles.get_index_of(&Symbol::new(&self.pivot)).map_or_default(|role| 1 << role);
        let subsets = (0..1u32 << roles.len()).filter(|&subset| subset & pivot == pivot || subset == 0);
        let labels = train
            .targets
            .iter()
            .counts()
            .into_iter()
            .sorted_by_key(|&(label, count)| (Reverse(count), label));
        let mut model = Counts {
            bins: Bins::fit(&train.inputs),
            subsets: subsets.sorted_by_key(|subset| Reverse(subset.count_ones())).collect(),
            labels: labels.map(|(label, _)| label.clone()).collect(),
            tuples: IndexMap::default(),
            roles,
        };
        for (input, target) in train.inputs.iter().zip(&train.targets) {
            let (fillers, label) = (model.fillers(input), model.labels.insert_full(target.clone()).0 as u32);
            for tuple in model.subsets.iter().filter_map(|&subset| part(fillers, subset)) {
                let counts = model.tuples.entry(tuple).or_default();
                match counts.iter_mut().find(|(other, _)| *other == label) {
                    Some((_, count)) => *count += 1,
                    None => counts.push((label, 1)),
                }
            }
        }
        Ok(Box::new(model))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Counts>(saved)?))
    }
}

/// `None` if a value of the subset is missing.
fn part(fillers: Tuple, subset: u32) -> Option<Tuple> {
    let is_kept = |role: usize| subset >> role & 1 == 1;
    let is_whole = (0..MOST_ROLES).all(|role| !is_kept(role) || fillers[role] != Symbol::BLANK);
    is_whole.then(|| std::array::from_fn(|role| if is_kept(role) { fillers[role] } else { Symbol::BLANK }))
}

impl Counts {
    fn fillers(&self, input: &Input) -> Tuple {
        let mut fillers = [Symbol::BLANK; MOST_ROLES];
        for (role, symbol, _) in self.bins.fillers(input) {
            self.roles.get_index_of(&role).into_iter().for_each(|role| fillers[role] = symbol);
        }
        fillers
    }

    /// Each label's share at the first level that has a match, best first. The commoner label wins a tie.
    fn shares(&self, input: &Input) -> Vec<(u32, f64)> {
        let (fillers, mut shares) = (self.fillers(input), Vec::new());
        for level in self.subsets.chunk_by(|a, b| a.count_ones() == b.count_ones()) {
            let counts =
                level.iter().filter_map(|&subset| self.tuples.get(&part(fillers, subset)?)).flatten();
            let total: f64 = counts.clone().map(|&(_, count)| f64::from(count)).sum();
            let counts = counts
                .copied()
                .sorted()
                .coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
            shares = counts.map(|(label, count)| (label, f64::from(count) / total)).collect();
            slots::rank(&mut shares);
            if !shares.is_empty() {
                break;
            }
        }
        shares
    }
}

impl Ranking for Counts {
    fn candidates(&self, input: &Input) -> impl Iterator<Item = Candidate> {
        self.shares(input)
            .into_iter()
            .map(|(label, score)| Candidate { answer: self.labels[label as usize].clone(), score })
    }
}

impl Model for Counts {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        self.firsts(inputs)
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        self.scores(inputs, answers)
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        self.best(inputs, count)
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.by_example(self, &format!("Counts of {} tuples", self.tuples.len()))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
