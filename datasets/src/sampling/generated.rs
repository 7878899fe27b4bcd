//! Splits of a generated task, which has no list to draw from. Sizes count sentences.

use std::iter::repeat_n;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashSet;

use super::drawer::{Drawer, Sentence};
use super::{Division, Protocol, Sampling, SplitBy};
use crate::grammar::{Grammar, Probe};
use crate::{Dataset, Error, Input, Kind, Part, Result, Symbol, comprehension, generator};

/// Chang's sizes.
const TRAIN_SIZE: usize = 501;
const TEST_SIZE: usize = 2000;

/// What tells one sentence from another: its message, or all its words.
fn identity(sentence: &Sentence) -> &Input {
    &sentence[sentence.len() - 1].input
}

pub(super) fn divide(protocol: &Protocol, grammar: &Grammar, draw: usize) -> Result<Division> {
    let mut division = divide_clean(protocol, grammar, draw)?;
    if grammar.noise > 0.0 {
        let sample = if protocol.sampling == Sampling::Fixed { 0 } else { draw };
        division.train = with_noise(&division.train, grammar.noise, [protocol.seed, sample as u64]);
    }
    Ok(division)
}

/// Gives some sentences another of the part's words in one place. A sentence's fate does not depend
/// on the order, so that the repeats of a fixed split keep the same examples.
fn with_noise(train: &Part, share: f64, seeds: [u64; 2]) -> Part {
    let words =
        train.iter().flat_map(|example| example.target.iter().copied()).unique().sorted().collect_vec();
    let mut examples = train.iter().cloned().collect_vec();
    for example in examples.iter_mut().filter(|example| !example.target.is_empty()) {
        let mut random = generator(&format!("noise {}", train.schema().write_input(&example.input)), &seeds);
        if random.random_bool(share) {
            let mut sentence = example.target.to_vec();
            let word = &mut sentence[random.random_range(0..example.target.len() as u32) as usize];
            let others = words.iter().filter(|other| *other != word).collect_vec();
            if let Some(&&other) = others.choose(&mut random) {
                *word = other;
            }
            example.target = sentence.into();
        }
    }
    Part::whole(Dataset::new(train.schema().clone(), examples))
}

fn divide_clean(protocol: &Protocol, grammar: &Grammar, draw: usize) -> Result<Division> {
    let train_size = protocol.train_sizes.last().copied().unwrap_or(TRAIN_SIZE);
    let test_size = protocol.test_size.unwrap_or(TEST_SIZE);
    let mut drawer = Drawer::new(grammar);
    if protocol.sampling == Sampling::Kfold || protocol.split_by == SplitBy::Tagset {
        return divide_pool(protocol, &mut drawer, train_size + test_size, draw);
    }

    let sample = if protocol.sampling == Sampling::Fixed { 0 } else { draw };
    let (mut seen, may_repeat) = (FxHashSet::default(), protocol.sampling == Sampling::Pac);
    let mut train =
        drawer.exactly(train_size, &mut protocol.generator("generated training", sample), |sentence| {
            !grammar.withholds(identity(sentence)) && (may_repeat || seen.insert(identity(sentence).clone()))
        })?;
    let is_new = |sentence: &Sentence| !seen.contains(identity(sentence));
    let test = drawer.exactly(test_size, &mut protocol.generator("generated test", sample), is_new)?;
    let probes = probes(protocol, &mut drawer, sample, &train, is_new)?;
    if protocol.sampling == Sampling::Fixed {
        protocol.shuffle_training(&mut train, draw);
    }
    Ok(Division { train: part(grammar, train), test: part(grammar, test), probes })
}

/// Divides one pool as if it were listed data. Its withheld messages are only ever tested.
fn divide_pool(protocol: &Protocol, drawer: &mut Drawer, size: usize, draw: usize) -> Result<Division> {
    let (grammar, Protocol { sampling, folds, .. }) = (drawer.grammar, protocol);
    if *sampling == Sampling::Kfold && *folds > size {
        return Err(Error::Request(format!(
            "--folds {folds} is over the limit of {size}, the number of sentences that the folds divide"
        )));
    }
    if grammar.withholds_any() && matches!(sampling, Sampling::Pac | Sampling::Frequency) {
        return Err(Error::Request(format!(
            "{sampling} sampling with --split-by tagset cannot obey the grammar's `withhold`; \
             use --sampling disjoint"
        )));
    }
    let sample = if *sampling == Sampling::Kfold { draw / folds } else { 0 };
    let (mut random, mut seen) = (protocol.generator("generated pool", sample), FxHashSet::default());
    let mut is_new = |sentence: &Sentence| seen.insert(identity(sentence).clone());
    let is_withheld = |sentence: &Sentence| grammar.withholds(identity(sentence));
    let mut pool = drawer.exactly(size, &mut random, &mut is_new)?;
    // Others take their place, so that training keeps its size.
    let withheld = pool.iter().filter(|sentence| is_withheld(sentence)).count();
    pool.extend(
        drawer.exactly(withheld, &mut random, |sentence| !is_withheld(sentence) && is_new(sentence))?,
    );

    let sentence_of_row = pool.iter().flat_map(|sentence| repeat_n(sentence, sentence.len())).collect_vec();
    let may_train = |&row: &u32| !is_withheld(sentence_of_row[row as usize]);
    let division = protocol.divide(part(grammar, pool.clone()).data(), draw, may_train)?;
    let train = (division.train.rows().iter().map(|&row| sentence_of_row[row as usize]))
        .unique_by(|sentence| identity(sentence))
        .take(protocol.train_sizes.last().copied().unwrap_or(usize::MAX))
        .collect_vec();
    let trained: FxHashSet<&Input> = train.iter().map(|sentence| identity(sentence)).collect();
    let sample = if *sampling == Sampling::Fixed { 0 } else { draw };
    let probes = probes(protocol, drawer, sample, train, |sentence| !trained.contains(identity(sentence)))?;
    Ok(Division { probes, ..division })
}

fn probes<'a>(
    protocol: &Protocol,
    drawer: &mut Drawer,
    sample: usize,
    train: impl IntoIterator<Item = &'a Sentence>,
    is_new: impl Fn(&Sentence) -> bool,
) -> Result<Vec<(String, Part)>> {
    let grammar = drawer.grammar;
    let shown: FxHashSet<_> = train.into_iter().flat_map(|sentence| uses(grammar, sentence)).collect();
    let probe = |probe: &Probe| {
        let is_usable = |sentence: &Sentence| {
            is_new(sentence)
                && (!probe.needs_unseen || uses(grammar, sentence).any(|pair| !shown.contains(&pair)))
        };
        let mut random = protocol.generator(&format!("probe {}", probe.name), sample);
        let sentences = drawer.up_to(Some(probe), probe.size, &mut random, is_usable)?;
        Ok((probe.name.clone(), part(grammar, sentences)))
    };
    grammar.probes.iter().map(probe).collect()
}

/// Each `distinct` concept of a sentence, with its construction.
fn uses(grammar: &Grammar, sentence: &Sentence) -> impl Iterator<Item = (Option<Symbol>, Symbol)> {
    let concepts = identity(sentence).symbols().filter(|&concept| grammar.is_distinct(concept));
    concepts.map(|concept| (sentence[0].tags.first().copied(), concept))
}

fn part(grammar: &Grammar, sentences: Vec<Sentence>) -> Part {
    let examples = sentences.into_iter().flatten();
    let examples = match grammar.schema.kind {
        Kind::Comprehension => examples.map(comprehension::reversed).collect_vec(),
        _ => examples.collect(),
    };
    Part::whole(Dataset::new(grammar.schema.clone(), examples))
}
