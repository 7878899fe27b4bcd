//! A collection of examples, and where examples come from.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::grammar::Grammar;
use crate::{Example, Schema};

/// Examples in file order: the main part, then any test part, then any development part.
#[derive(Debug)]
pub struct Dataset {
    pub schema: Schema,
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
        Self { schema, examples, test: range, digests: OnceLock::new() }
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
            Self::Generated(_) => Grammar::schema(),
        }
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
