//! Splits of a generated task, which has no list to draw from.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Protocol, Sampling, SplitBy};
use crate::grammar::Grammar;
use crate::{Dataset, Error, Example, Generator, Part, Result};

/// Chang's sizes.
const TRAIN_SIZE: usize = 501;
const TEST_SIZE: usize = 2000;
/// After this many unusable draws in a row, the grammar is taken to be exhausted.
const PATIENCE: usize = 2000;

pub(super) fn divide(protocol: &Protocol, grammar: &Grammar, draw: usize) -> Result<(Part, Part)> {
    let train_size = protocol.train_sizes.last().copied().unwrap_or(TRAIN_SIZE);
    let test_size = protocol.test_size.unwrap_or(TEST_SIZE);
    let mut seen = FxHashSet::default();
    if protocol.sampling == Sampling::Kfold || protocol.split_by == SplitBy::Tagset {
        let sample = if protocol.sampling == Sampling::Kfold { draw / protocol.folds } else { 0 };
        let mut random = protocol.generator("generated pool", sample);
        let pool = generate(grammar, train_size + test_size, &mut random, |example| {
            seen.insert(example.input.clone())
        })?;
        return protocol.divide(&Arc::new(Dataset::new(Grammar::schema(), pool)), draw);
    }

    let sample = if protocol.sampling == Sampling::Fixed { 0 } else { draw };
    let may_repeat = protocol.sampling == Sampling::Pac;
    let train =
        generate(grammar, train_size, &mut protocol.generator("generated training", sample), |example| {
            !grammar.withholds(&example.input) && (may_repeat || seen.insert(example.input.clone()))
        })?;
    let test = generate(grammar, test_size, &mut protocol.generator("generated test", sample), |example| {
        !seen.contains(&example.input)
    })?;
    let data = Arc::new(Dataset::with_parts(Grammar::schema(), train, test, Vec::new()));
    let mut train: Vec<u32> = data.train_rows().map(|row| row as u32).collect();
    if protocol.sampling == Sampling::Fixed {
        protocol.shuffle_training(&mut train, draw);
    }
    Ok((Part::new(&data, train), Part::new(&data, data.test_rows().map(|row| row as u32).collect())))
}

fn generate(
    grammar: &Grammar,
    size: usize,
    random: &mut Generator,
    mut is_usable: impl FnMut(&Example) -> bool,
) -> Result<Vec<Example>> {
    let mut examples = Vec::new();
    let mut misses = 0;
    while examples.len() < size {
        match grammar.generate(random)?.filter(&mut is_usable) {
            Some(example) => {
                examples.push(example);
                misses = 0;
            }
            None if misses < PATIENCE => misses += 1,
            None => {
                return Err(Error::Request(format!(
                    "the grammar ran out of new messages after {} of {size}; lower --train-size",
                    examples.len()
                )));
            }
        }
    }
    Ok(examples)
}
