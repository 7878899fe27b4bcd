//! One division of a data set.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::{Dataset, Example, Schema};

/// Some rows of a data set, in order. A row may occur more than once.
#[derive(Clone, Debug)]
pub struct Part {
    data: Arc<Dataset>,
    rows: Vec<u32>,
}

impl Part {
    pub(crate) fn new(data: &Arc<Dataset>, rows: Vec<u32>) -> Self {
        Self { data: Arc::clone(data), rows }
    }

    pub(crate) fn whole(data: Dataset) -> Self {
        Self { rows: (0..data.examples().len() as u32).collect(), data: Arc::new(data) }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Example> + Clone {
        self.rows.iter().map(|&row| &self.data.examples()[row as usize])
    }

    /// The first `count` examples, or all if there are fewer.
    pub fn first(&self, count: usize) -> Self {
        Self::new(&self.data, self.rows[..count.min(self.len())].to_vec())
    }

    /// The examples of the first `count` groups; `None` if there are fewer.
    pub(crate) fn first_groups(&self, count: usize) -> Option<Self> {
        let kept: FxHashSet<_> = self.iter().map(|example| example.group).unique().take(count).collect();
        let rows = self.rows.iter().zip(self.iter()).filter(|(_, example)| kept.contains(&example.group));
        (kept.len() == count).then(|| Self::new(&self.data, rows.map(|(&row, _)| row).collect()))
    }

    pub fn schema(&self) -> &Schema {
        &self.data.schema
    }

    /// The whole data set, of which this is a part.
    pub fn data(&self) -> &Arc<Dataset> {
        &self.data
    }

    /// Each example's place in [`Self::data`].
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// Identifies the examples, in their order.
    pub fn hash(&self) -> String {
        hash_lists(&[self.digests()])
    }

    fn digests(&self) -> Vec<u128> {
        let digests = self.data.digests();
        self.rows.iter().map(|&row| digests[row as usize]).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Split {
    pub train: Part,
    /// Validation examples, which a learner may use to make choices. Often empty.
    pub dev: Part,
    pub test: Part,
    /// Further tests, by name, each of one kind of generalisation.
    pub probes: Vec<(String, Part)>,
    /// Whether training is a stage of a growing vocabulary.
    pub is_growing: bool,
}

impl Split {
    /// Identifies the examples of each part, whatever file they came from. The order of the
    /// training examples does not count, so the repeats of a fixed split share one hash.
    pub fn hash(&self) -> String {
        let mut train = self.train.digests();
        train.sort_unstable();
        hash_lists(&[train, self.dev.digests(), self.test.digests()])
    }

    /// Identifies what else a result may depend on: probes, lexicon, wugs and growth. Empty without them.
    pub fn background_hash(&self) -> String {
        let (lexicon, wugs) = (&self.train.schema().lexicon, &self.train.data.wugs);
        if self.probes.is_empty() && lexicon.is_empty() && wugs.is_empty() && !self.is_growing {
            return String::new();
        }
        let probes = self.probes.iter().map(|(name, part)| format!("{name} {}", part.hash()));
        let words = lexicon.iter().map(|(word, classes)| format!("{word}\t{}", classes.iter().format("\t")));
        let wugs = wugs.iter().map(|wug| format!("{:?} {:?}", wug.input, wug.form));
        let growth = self.is_growing.then(|| "growth".to_owned());
        blake3::hash(probes.chain(words).chain(wugs).chain(growth).join("\n").as_bytes()).to_hex()[..16]
            .to_owned()
    }

    /// Identifies the order of the training examples, on which an online learner depends.
    pub fn order_hash(&self) -> String {
        self.train.hash()
    }
}

fn hash_lists(lists: &[Vec<u128>]) -> String {
    let mut hasher = blake3::Hasher::new();
    for list in lists {
        hasher.update(&(list.len() as u64).to_le_bytes());
        hasher.update(&list.iter().flat_map(|digest| digest.to_le_bytes()).collect::<Vec<_>>());
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
