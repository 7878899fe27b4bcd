//! How much of a test part its training part gives away.

use std::collections::hash_map::Entry;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Example, Kind, Split};

/// What training showed of one test example.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    /// The same input.
    pub item: bool,
    /// The same lemma. `None` where the data has no lemmas.
    pub group: Option<bool>,
    /// The same set of morphological tags or event semantics. `None` where the data has none.
    pub tagset: Option<bool>,
}

/// Counts of the test examples that training shares something with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Overlap {
    /// Test examples whose input is in training.
    pub item: usize,
    /// Test examples whose group is in training: their lemma or, without lemmas, their input.
    pub group: usize,
    /// Test examples whose set of features is in training, if the data has features.
    pub tagset: Option<usize>,
    /// Training inputs that have more than one target.
    pub conflicts: usize,
    /// If there are conflicts: the training examples that even the best model must get wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlearnable: Option<usize>,
}

/// The examples whose target is not the commonest for their input.
fn unlearnable<'a>(examples: impl Iterator<Item = &'a Example>) -> usize {
    let counts = examples.counts_by(|example| (&example.input, &example.target));
    let commonest = counts.iter().map(|((input, _), &count)| (input, count)).into_grouping_map().max();
    counts.values().sum::<usize>() - commonest.values().sum::<usize>()
}

impl Split {
    /// The overlap in all, and for each test example.
    pub fn overlap(&self) -> (Overlap, Vec<Seen>) {
        let mut targets = FxHashMap::with_capacity_and_hasher(self.train.len(), Default::default());
        let mut conflicting = FxHashSet::default();
        let mut groups = FxHashSet::default();
        let mut tagsets = FxHashSet::default();
        for example in self.train.iter() {
            match targets.entry(&example.input) {
                Entry::Vacant(entry) => {
                    entry.insert(&example.target);
                }
                Entry::Occupied(entry) if **entry.get() != example.target => {
                    conflicting.insert(&example.input);
                }
                Entry::Occupied(_) => {}
            }
            groups.extend(example.group);
            tagsets.insert(&example.input.features);
        }
        let has_tagsets = matches!(self.train.schema().kind, Kind::Inflection | Kind::Sentences)
            && self.train.iter().any(|example| !example.input.features.is_empty());
        let seen: Vec<Seen> = self
            .test
            .iter()
            .map(|example| Seen {
                item: targets.contains_key(&example.input),
                group: example.group.map(|group| groups.contains(&group)),
                tagset: has_tagsets.then(|| tagsets.contains(&example.input.features)),
            })
            .collect();
        let count = |is_seen: fn(&Seen) -> bool| seen.iter().filter(|seen| is_seen(seen)).count();
        let overlap = Overlap {
            item: count(|seen| seen.item),
            group: count(|seen| seen.group.unwrap_or(seen.item)),
            tagset: has_tagsets.then(|| count(|seen| seen.tagset == Some(true))),
            conflicts: conflicting.len(),
            unlearnable: (!conflicting.is_empty()).then(|| {
                unlearnable(self.train.iter().filter(|example| conflicting.contains(&example.input)))
            }),
        };
        (overlap, seen)
    }
}
