//! A request to show what a model has learnt.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Input, Schema};

use crate::Unsupported;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Prolog,
    Dot,
}

pub struct Explain<'a> {
    pub format: Format,
    pub schema: &'a Schema,
    /// Inputs to trace, for a model that explains by example.
    pub inputs: &'a [Input],
}

impl Explain<'_> {
    /// Refuses every format but text.
    pub fn require_text(&self) -> Result<()> {
        match self.format {
            Format::Text => Ok(()),
            _ => Err(Unsupported::error("this model explains itself only with --format text")),
        }
    }

    /// The name of an output slot: its column, or else its position.
    pub fn output_name(&self, slot: usize) -> String {
        self.schema.targets().nth(slot).map_or_else(|| format!("out({})", slot + 1), str::to_owned)
    }
}
