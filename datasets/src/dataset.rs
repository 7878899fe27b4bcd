//! A collection of examples, and where examples come from.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::grammar::Grammar;
use crate::wugs::Wug;
use crate::{Example, Feature, Schema, Symbol};

/// Examples in file order: the main part, then any test part, then any development part.
#[derive(Debug)]
pub struct Dataset {
    pub schema: Schema,
    /// People's judgements of invented words, to compare each model with.
    pub wugs: Vec<Wug>,
    examples: Vec<Example>,
    test: Range<usize>,
    digests: OnceLock<Vec<u128>>,
}

impl Dataset {
    pub fn new(schema: Schema, examples: Vec<Example>) -> Self {
        Self::with_parts(schema, examples, Vec::new(), Vec::new())
    }

    /// A data set that comes with its own test or development examples. Either may be empty.
    pub fn with_parts(
        schema: Schema,
        mut examples: Vec<Example>,
        test: Vec<Example>,
        dev: Vec<Example>,
    ) -> Self {
        let range = examples.len()..examples.len() + test.len();
        examples.extend(test.into_iter().chain(dev));
        examples.shrink_to_fit();
        Self { schema, wugs: Vec::new(), examples, test: range, digests: OnceLock::new() }
    }

    pub fn examples(&self) -> &[Example] {
        &self.examples
    }

    /// The rows that are neither given for testing nor for development.
    pub fn train_rows(&self) -> Range<usize> {
        0..self.test.start
    }

    pub fn test_rows(&self) -> Range<usize> {
        self.test.clone()
    }

    pub fn dev_rows(&self) -> Range<usize> {
        self.test.end..self.examples.len()
    }

    pub(crate) fn digests(&self) -> &[u128] {
        self.digests.get_or_init(|| {
            let mut buffer = Vec::new();
            self.examples.iter().map(|example| example.digest(&mut buffer)).collect()
        })
    }
}

/// What splits are drawn from.
#[derive(Clone, Debug)]
pub enum Source {
    Listed(Arc<Dataset>),
    /// Each repeat generates its own examples.
    Generated(Arc<Grammar>),
}

impl Source {
    pub fn schema(&self) -> Schema {
        match self {
            Self::Listed(dataset) => dataset.schema.clone(),
            Self::Generated(grammar) => grammar.schema.clone(),
        }
    }

    /// Adds to the lexicon. A source must not yet be shared.
    pub fn learn(&mut self, entries: Vec<(Symbol, Feature)>) {
        let schema = match self {
            Self::Listed(dataset) => Arc::get_mut(dataset).map(|dataset| &mut dataset.schema),
            Self::Generated(grammar) => Arc::get_mut(grammar).map(|grammar| &mut grammar.schema),
        };
        let lexicon = &mut schema.expect("the source is not shared").lexicon;
        let known =
            lexicon.iter().flat_map(|(word, classes)| classes.iter().map(move |&class| (word, class)));
        *lexicon = known.chain(entries).collect();
    }

    /// Lemmas and their forms, to add to. `None` for other data, or once the source is shared.
    pub fn inflections(&mut self) -> Option<&mut Dataset> {
        let Self::Listed(dataset) = self else { return None };
        Arc::get_mut(dataset).filter(|dataset| dataset.schema.kind == crate::Kind::Inflection)
    }

    pub fn wugs(&self) -> &[Wug] {
        if let Self::Listed(dataset) = self { &dataset.wugs } else { &[] }
    }

    pub fn has_test_part(&self) -> bool {
        matches!(self, Self::Listed(dataset) if !dataset.test.is_empty())
    }
}

impl From<Dataset> for Source {
    fn from(dataset: Dataset) -> Self {
        Self::Listed(Arc::new(dataset))
    }
}
