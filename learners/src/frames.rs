//! The inductive inference machine of Hughes and Hughes.
//!
//! It gives each word of a positive example the first class that fits, and stores that list, the
//! sentence's *frame*, unless it has it already. It never looks at a negative, and merges nothing.

use anyhow::Result;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::patterns::{self, Clause, Element, Program, Reader, Reading};
use crate::{FitContext, Learner, Model, TrainSet, unpack};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Frames {
    #[serde(flatten)]
    pub reading: Reading,
}

impl Learner for Frames {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let (labels, otherwise) = patterns::labels(train)?;
        let (reader, sentences) = Reader::fit(self.reading, train);
        let positives = sentences.iter().zip(&labels).filter(|(_, label)| **label != otherwise);
        let frames = positives.map(|(tokens, &label)| {
            (tokens.iter().map(|token| Element::Tag(token.tags[0])).collect_vec(), label)
        });
        let clauses = frames
            .unique_by(|(frame, _)| frame.clone())
            .map(|(frame, label)| Clause { label, literals: vec![(frame, true)] });
        Ok(Box::new(Program::new(reader, clauses.collect(), otherwise, &sentences, &labels)))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Program>(saved)?))
    }
}
