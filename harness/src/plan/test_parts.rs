//! What the statistics must know of a study's test parts: which items belong together, and which
//! come back in other repeats.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Example, Feature, Input, Part, Sampling, SplitBy, Symbol};

use super::Study;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestParts {
    /// The hash of the first.
    pub hash: String,
    /// For each repeat, the number of each test item's group. Only the first repeat is listed if the
    /// others have the same items, or new ones. An empty list numbers the items by their place.
    pub groups: Vec<Vec<u32>>,
    #[serde(skip)]
    numbers: FxHashMap<Unit, u32>,
}

/// What counts as one observation.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Unit {
    Lemma(Symbol),
    Tagset(Arc<[Feature]>),
    Input(Input),
    Row(u32),
}

impl TestParts {
    /// Takes in the next repeat's test part.
    pub fn add(&mut self, study: &Study, test: &Part) {
        let protocol = &study.protocol;
        let is_resampled = !study.independent_repeats && protocol.sampling != Sampling::Fixed;
        if self.groups.is_empty() {
            self.hash = test.hash();
        } else if !is_resampled {
            return;
        }
        // Under `pac`, a lemma that is drawn twice is two observations. The words of a sentence are not.
        let are_draws = protocol.sampling == Sampling::Pac && study.kind != wugbench_datasets::Kind::Clauses;
        let unit = |(example, &row): (&Example, &u32)| match (protocol.split_by, example.group) {
            (SplitBy::Row, _) => Unit::Row(row),
            (SplitBy::Tagset, _) => Unit::Tagset(example.input.features.clone()),
            (_, Some(lemma)) => Unit::Lemma(lemma),
            (_, None) if is_resampled => Unit::Input(example.input.clone()),
            (_, None) => Unit::Row(row),
        };
        let number = |unit: Unit| {
            let next = self.numbers.len() as u32;
            *self.numbers.entry(unit).or_insert(next)
        };
        let mut groups = test.iter().zip(test.rows()).map(unit).map(number).collect_vec();
        if are_draws || groups.iter().copied().eq(0..groups.len() as u32) {
            groups.clear();
        }
        self.groups.push(groups);
    }

    /// Frees what only [`Self::add`] needs.
    pub fn finished(self) -> Self {
        Self { numbers: FxHashMap::default(), ..self }
    }

    /// The groups of a repeat's items.
    pub fn of(&self, repeat: usize) -> &[u32] {
        self.groups.get(repeat).or(self.groups.first()).map_or_default(Vec::as_slice)
    }
}
