//! The protocols by which splits are drawn.
//!
//! A split depends on the data, the protocol and the repeat, and on nothing else.

mod generated;
mod groups;

use std::sync::Arc;

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schema::named_enum;
use crate::{Dataset, Error, Generator, Part, Result, Source, Split, generator};
use groups::Groups;

/// The share of the data that is held out when no size is given.
const HELD_OUT_SHARE: f64 = 0.2;
/// Bounds a part that is drawn with replacement or generated, which no data set bounds.
const MOST_DRAWS: usize = 10_000_000;

named_enum! {
    pub enum Sampling {
        /// Uniform and without replacement; no group is on both sides.
        Disjoint,
        /// Both parts by frequency, with replacement, so that they overlap.
        Pac,
        /// Shuffled, stratified folds; no group is in two folds.
        Kfold,
        /// One split for all repeats: the data's own, or else one disjoint draw.
        Fixed,
        /// By frequency and without replacement: training first, then the test part.
        Frequency,
    }
}

named_enum! {
    /// What a split keeps on one side.
    pub enum SplitBy {
        /// All forms of a lemma. Without lemmas, all examples with one input.
        Lemma,
        /// All examples with one input.
        Form,
        /// All examples with one set of tags.
        Tagset,
        /// Nothing: repeated rows count as independent observations.
        Row,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Protocol {
    pub sampling: Sampling,
    pub split_by: SplitBy,
    /// Ascending. Empty means all that is not held out.
    pub train_sizes: Vec<usize>,
    /// `None` means a fifth of the data, or all of a given test part.
    pub test_size: Option<usize>,
    /// The share of each training part that is cut off for validation.
    pub dev_share: Option<f64>,
    pub folds: usize,
    pub repeats: usize,
    pub seed: u64,
}

impl Protocol {
    /// One repeat with default sizes.
    pub fn new(sampling: Sampling, seed: u64) -> Self {
        Self {
            sampling,
            split_by: SplitBy::Lemma,
            train_sizes: Vec::new(),
            test_size: None,
            dev_share: None,
            folds: 10,
            repeats: 1,
            seed,
        }
    }

    /// The number of test parts: each fold of each repeat is one.
    pub fn draws(&self) -> usize {
        self.repeats.saturating_mul(if self.sampling == Sampling::Kfold { self.folds } else { 1 })
    }

    /// One split for each training size. They share the test part, and each training part starts
    /// with the smaller ones.
    pub fn draw(&self, source: &Source, draw: usize) -> Result<Vec<Split>> {
        self.check()?;
        let (train, test) = match source {
            Source::Listed(data) => self.divide(data, draw)?,
            Source::Generated(grammar) => generated::divide(self, grammar, draw)?,
        };
        let sizes = if self.train_sizes.is_empty() { &[train.len()][..] } else { &self.train_sizes };
        sizes
            .iter()
            .map(|&size| {
                if size > train.len() || size == 0 {
                    return Err(self.too_few(size.max(1), test.len(), train.len() + test.len()));
                }
                let given = Part::new(train.data(), train.data().dev_rows().map(|row| row as u32).collect());
                let (train, dev) = match self.dev_share {
                    Some(share) => self.cut_validation(&train.first(size), share, draw)?,
                    None => (train.first(size), given),
                };
                Ok(Split { train, dev, test: test.clone() })
            })
            .collect()
    }

    /// Divides a training part into a smaller one and a validation part, by group.
    pub fn cut_validation(&self, train: &Part, share: f64, draw: usize) -> Result<(Part, Part)> {
        let mut groups = Groups::new(train.data(), train.rows(), self.split_by)?;
        groups.shuffle(&mut self.generator("validation", draw));
        let dev = groups.take_about(share_of(train.len(), share));
        let held_out: rustc_hash::FxHashSet<u32> = dev.iter().copied().collect();
        let kept: Vec<u32> = train.rows().iter().copied().filter(|row| !held_out.contains(row)).collect();
        if kept.is_empty() {
            return Err(Error::Request(format!(
                "a training part of {} examples is too small to give a validation part",
                train.len()
            )));
        }
        Ok((Part::new(train.data(), kept), Part::new(train.data(), dev)))
    }

    fn check(&self) -> Result<()> {
        let mut sizes = self.train_sizes.iter().chain(&self.test_size);
        let fault = if let Some(size) = sizes.find(|size| !(1..=MOST_DRAWS).contains(size)) {
            format!("a training or test size of {size} is impossible; give 1 to {MOST_DRAWS}")
        } else if self.sampling == Sampling::Kfold && self.folds < 2 {
            "--folds must be at least 2".to_owned()
        } else if self.sampling == Sampling::Kfold && self.test_size.is_some() {
            "the folds decide the test size under kfold; drop --test-size or set --folds".to_owned()
        } else if self.dev_share.is_some_and(|share| !(share > 0.0 && share < 1.0)) {
            "--dev-share must lie between 0 and 1, such as 0.1".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Request(fault))
    }

    fn generator(&self, purpose: &str, draw: usize) -> Generator {
        generator(purpose, &[self.seed, draw as u64])
    }

    /// The largest training part, in order, and the test part.
    fn divide(&self, data: &Arc<Dataset>, draw: usize) -> Result<(Part, Part)> {
        let pool: Vec<u32> = (0..data.test_rows().end as u32).collect();
        let (mut train, test) = match self.sampling {
            Sampling::Disjoint => self.disjoint(data, &pool, draw)?,
            Sampling::Fixed if data.test_rows().is_empty() => self.disjoint(data, &pool, 0)?,
            Sampling::Fixed => self.given(data, &pool)?,
            Sampling::Kfold => self.fold(data, &pool, draw)?,
            Sampling::Pac => self.pac(data, &pool, draw)?,
            Sampling::Frequency => self.by_frequency(data, &pool, draw)?,
        };
        if matches!(self.sampling, Sampling::Disjoint | Sampling::Fixed | Sampling::Kfold) {
            self.shuffle_training(&mut train, draw);
        }
        Ok((Part::new(data, train), Part::new(data, test)))
    }

    /// Under `fixed`, every repeat keeps the same examples at each size, and only reorders them.
    fn shuffle_training(&self, train: &mut [u32], draw: usize) {
        if self.sampling != Sampling::Fixed {
            return train.shuffle(&mut self.generator("order", draw));
        }
        train.shuffle(&mut self.generator("order", 0));
        let mut random = self.generator("reorder", draw);
        let mut start = 0;
        for end in self.train_sizes.iter().copied().chain([usize::MAX]) {
            let end = end.clamp(start, train.len());
            train[start..end].shuffle(&mut random);
            start = end;
        }
    }

    fn disjoint(&self, data: &Dataset, pool: &[u32], draw: usize) -> Result<(Vec<u32>, Vec<u32>)> {
        let mut groups = self.groups(data, pool, 2)?;
        groups.shuffle(&mut self.generator("disjoint", draw));
        let test = self.take_test(&mut groups, pool.len())?;
        Ok((groups.into_rows(), test))
    }

    fn take_test(&self, groups: &mut Groups, total: usize) -> Result<Vec<u32>> {
        let Some(size) = self.test_size else {
            return Ok(groups.take_about(share_of(total, HELD_OUT_SHARE)));
        };
        let train_size = self.train_sizes.last().copied().unwrap_or(1);
        let test = groups.take_exactly(size);
        if train_size + size > total || test.len() < size {
            return Err(self.too_few(train_size, size, total));
        }
        Ok(test)
    }

    fn given(&self, data: &Dataset, pool: &[u32]) -> Result<(Vec<u32>, Vec<u32>)> {
        let (train, test) = pool.split_at(data.test_rows().start);
        let size = self.test_size.unwrap_or(test.len());
        let test = test.get(..size).ok_or_else(|| {
            Error::Request(format!("--test-size {size} exceeds the {} examples of the test part", test.len()))
        })?;
        Ok((train.to_vec(), test.to_vec()))
    }

    fn fold(&self, data: &Dataset, pool: &[u32], draw: usize) -> Result<(Vec<u32>, Vec<u32>)> {
        let mut groups = self.groups(data, pool, self.folds)?;
        groups.shuffle(&mut self.generator("folds", draw / self.folds));
        let mut folds = groups.stratified_folds(data, self.folds);
        let test = folds.remove(draw % self.folds);
        Ok((folds.concat(), test))
    }

    fn pac(&self, data: &Dataset, pool: &[u32], draw: usize) -> Result<(Vec<u32>, Vec<u32>)> {
        let weights = WeightedIndex::new(pool.iter().map(|&row| data.examples()[row as usize].frequency))
            .map_err(|_| Error::Request("sampling by frequency needs a frequency above zero".to_owned()))?;
        let sample = |purpose, size| {
            (&weights)
                .sample_iter(self.generator(purpose, draw))
                .take(size)
                .map(|index| pool[index])
                .collect()
        };
        let test_size = self.test_size.unwrap_or(share_of(pool.len(), HELD_OUT_SHARE));
        let train_size =
            self.train_sizes.last().copied().unwrap_or(share_of(pool.len(), 1.0 - HELD_OUT_SHARE));
        Ok((sample("pac training", train_size), sample("pac test", test_size)))
    }

    fn by_frequency(&self, data: &Dataset, pool: &[u32], draw: usize) -> Result<(Vec<u32>, Vec<u32>)> {
        let mut groups = self.groups(data, pool, 2)?;
        let mut random = self.generator("frequency", draw);
        groups.order_by_frequency(data, &mut random);
        let train = match self.train_sizes.last() {
            Some(&size) => groups.take_exactly(size),
            None => {
                let held_out = self.test_size.unwrap_or(share_of(pool.len(), HELD_OUT_SHARE));
                groups.take_up_to(pool.len().saturating_sub(held_out))
            }
        };
        let test = match (self.train_sizes.last(), self.test_size) {
            (None, None) => groups.into_rows(),
            _ => self.take_test(&mut groups, pool.len())?,
        };
        if test.is_empty() {
            return Err(self.too_few(*self.train_sizes.last().unwrap_or(&train.len()), 1, pool.len()));
        }
        Ok((train, test))
    }

    fn groups(&self, data: &Dataset, pool: &[u32], needed: usize) -> Result<Groups> {
        let groups = Groups::new(data, pool, self.split_by)?;
        if groups.len() < needed {
            return Err(Error::Request(format!(
                "{} sampling needs at least {needed} groups, but the {} examples form {} under --split-by {}; \
                 give more data, fewer --folds or another --split-by (`row` lets repeated rows part)",
                self.sampling,
                pool.len(),
                groups.len(),
                self.split_by
            )));
        }
        Ok(groups)
    }

    fn too_few(&self, train: usize, test: usize, available: usize) -> Error {
        Error::Request(format!(
            "{train} training and {test} test examples make {}, but {} sampling has only {available} to draw on; \
             lower --train-size or --test-size",
            train + test,
            self.sampling
        ))
    }
}

fn share_of(total: usize, share: f64) -> usize {
    ((total as f64 * share).round() as usize).max(1)
}
