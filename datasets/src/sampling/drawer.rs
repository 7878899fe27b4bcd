//! Draws the sentences of one split, within the limits on its time and memory.

use crate::grammar::{Grammar, Probe};
use crate::limits::{Limit, SPLIT_STEPS, SPLIT_SYMBOLS};
use crate::{Error, Example, Generator, Result};

/// After this many unusable draws in a row, the grammar is taken to be exhausted.
const PATIENCE: usize = 5000;

/// A message with its words, or one example for each word.
pub(super) type Sentence = Vec<Example>;

pub(super) struct Drawer<'a> {
    pub grammar: &'a Grammar,
    steps: u64,
    symbols: u64,
}

impl<'a> Drawer<'a> {
    pub fn new(grammar: &'a Grammar) -> Self {
        Self { grammar, steps: 0, symbols: 0 }
    }

    pub fn exactly(
        &mut self,
        size: usize,
        random: &mut Generator,
        is_usable: impl FnMut(&Sentence) -> bool,
    ) -> Result<Vec<Sentence>> {
        match self.up_to(None, size, random, is_usable)? {
            sentences if sentences.len() == size => Ok(sentences),
            sentences => Err(Error::Request(format!(
                "the grammar ran out of new messages after {} of {size}; give it more choices, or lower --train-size",
                sentences.len()
            ))),
        }
    }

    pub fn up_to(
        &mut self,
        probe: Option<&Probe>,
        size: usize,
        random: &mut Generator,
        mut is_usable: impl FnMut(&Sentence) -> bool,
    ) -> Result<Vec<Sentence>> {
        let (mut sentences, mut misses) = (Vec::new(), 0);
        let (steps_before, symbols_before) = (self.steps, self.symbols);
        while sentences.len() < size && misses < PATIENCE {
            let drawn = self.grammar.generate(probe, random, &mut self.steps)?.filter(&mut is_usable);
            misses = if drawn.is_some() { 0 } else { misses + 1 };
            self.symbols += drawn.iter().flatten().map(symbols).sum::<u64>();
            sentences.extend(drawn);
            let progress = (sentences.len(), size);
            forecast(SPLIT_STEPS, steps_before, self.steps, progress)?;
            forecast(SPLIT_SYMBOLS, symbols_before, self.symbols, progress)?;
        }
        Ok(sentences)
    }
}

fn symbols(Example { input, target, tags, .. }: &Example) -> u64 {
    (input.bindings.len() + input.features.len() + target.len() + tags.len()) as u64
}

/// Once a part has cost a hundredth of the limit, its sentences so far tell what all will cost.
fn forecast(limit: Limit, before: u64, now: u64, (drawn, size): (usize, usize)) -> Result<()> {
    let spent = now - before;
    let expected = if spent < limit.most / 100 { spent } else { spent * size as u64 / drawn.max(1) as u64 };
    limit.check("the split", before + expected).map_err(|fault| {
        Error::Request(format!(
            "with {size} sentences in one part, {fault}; lower --train-size, --test-size or the \
             probes' sizes, or shorten the sentences"
        ))
    })
}
