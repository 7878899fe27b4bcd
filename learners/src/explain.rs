//! A request to show what a model has learnt.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Input, Schema, Symbol};

use crate::{Candidate, Model, Unsupported};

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
            _ => Err(Unsupported::error("this model has no explanation in that format; use --format text")),
        }
    }

    /// Explains a model whose weights say little: `summary`, then its best answers to the inputs.
    pub fn by_example(&self, model: &dyn Model, summary: &str) -> Result<String> {
        self.require_text()?;
        let line = |(input, candidates): (&Input, Vec<Candidate>)| {
            let answers = candidates
                .iter()
                .map(|best| format!("{} ({:.3})", self.schema.show(&best.answer), best.score));
            format!("  {}: {}\n", self.schema.show_input(input), answers.collect::<Vec<_>>().join(", "))
        };
        let lines: String = self.inputs.iter().zip(model.top(self.inputs, 3)?).map(line).collect();
        Ok(format!("{summary}. Its best answers, with their scores:\n{lines}"))
    }

    /// The name of an output slot: its column, or else its position.
    pub fn output_name(&self, slot: usize) -> String {
        self.schema.targets().nth(slot).map_or_else(|| format!("out({})", slot + 1), str::to_owned)
    }
}

/// A symbol as a quoted Prolog atom.
pub(crate) fn prolog_atom(symbol: Symbol) -> String {
    let escape = |letter: char| match letter {
        '\\' | '\'' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\x{:x}\\", letter as u32),
        _ => letter.to_string(),
    };
    format!("'{}'", symbol.name().chars().map(escape).collect::<String>())
}
