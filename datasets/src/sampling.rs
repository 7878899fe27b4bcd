//! The protocols by which splits are drawn.
//!
//! A split depends on the data, the protocol and the repeat, and on nothing else.

mod drawer;
mod generated;
mod groups;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rand::RngExt;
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
        /// One test part for all repeats: the data's own, or else that of one disjoint draw.
        Fixed,
        /// By frequency and without replacement: training first, then the test part.
        Frequency,
        /// A child's growing vocabulary: after a uniform test part, the most frequent words first,
        /// with noise for each repeat.
        Growth,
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
    /// Under `disjoint`: how many examples of each tag the two parts have, in place of their sizes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<[Counts; 2]>,
    /// Under `growth`: the standard deviation of the noise in each word's log frequency. `None` means 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise: Option<f64>,
    /// Under `fixed`: whether each repeat draws anew the sizes that are less than the data's own
    /// training part. Plans that were stored without this did not.
    #[serde(default)]
    pub redraws: bool,
}

/// A number of examples for each tag.
pub type Counts = BTreeMap<String, usize>;

/// The largest training part, in order, and what it is tested on.
struct Division {
    train: Part,
    test: Part,
    probes: Vec<(String, Part)>,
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
            counts: None,
            noise: None,
            redraws: true,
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
        let has_sizes = self.test_size.is_some() || !self.train_sizes.is_empty();
        if self.counts.is_some()
            && (has_sizes || self.sampling != Sampling::Disjoint || matches!(source, Source::Generated(_)))
        {
            return Err(Error::Request(
                "counts by tag need listed data and disjoint sampling, and take the place of sizes"
                    .to_owned(),
            ));
        }
        let Division { train, test, probes } = match source {
            Source::Listed(data) => self.divide(data, draw, |_| true)?,
            Source::Generated(_) if self.sampling == Sampling::Growth => {
                return Err(Error::Request(
                    "a growing vocabulary needs listed words with frequencies".to_owned(),
                ));
            }
            Source::Generated(grammar) => generated::divide(self, grammar, draw)?,
        };
        let counts_sentences = matches!(source, Source::Generated(grammar) if grammar.labels_words());
        let first = |&size: &usize| {
            let part = match counts_sentences {
                false => (size <= train.len()).then(|| train.first(size)),
                // Repeated sentences form one group.
                true if self.sampling == Sampling::Pac && self.train_sizes.last() == Some(&size) => {
                    Some(train.clone())
                }
                true => train.first_groups(size),
            };
            part.ok_or_else(|| self.too_few(size, test.len(), train.len() + test.len()))
        };
        let parts = match &self.train_sizes[..] {
            [] if train.is_empty() => return Err(self.too_few(1, test.len(), test.len())),
            [] if self.sampling == Sampling::Growth => {
                let stages = (1..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
                stages
                    .take_while(|&size| size < train.len())
                    .chain([train.len()])
                    .map(|size| train.first(size))
                    .collect()
            }
            [] => vec![train.clone()],
            sizes => sizes.iter().map(first).collect::<Result<_>>()?,
        };
        let split = |train: Part| {
            let given = Part::new(train.data(), train.data().dev_rows().map(|row| row as u32).collect());
            let (train, dev) = match self.dev_share {
                Some(share) => self.cut_validation(&train, share, draw)?,
                None => (train, given),
            };
            Ok(Split {
                train,
                dev,
                test: test.clone(),
                probes: probes.clone(),
                is_growing: self.sampling == Sampling::Growth,
            })
        };
        parts.into_iter().map(split).collect()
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
        } else if self
            .noise
            .is_some_and(|noise| self.sampling != Sampling::Growth || !(0.0..=100.0).contains(&noise))
        {
            "--noise needs --sampling growth, and lies between 0 and 100".to_owned()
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

    fn divide(&self, data: &Arc<Dataset>, draw: usize, may_train: impl Fn(&u32) -> bool) -> Result<Division> {
        let pool: Vec<u32> = (0..data.test_rows().end as u32).collect();
        let (mut train, test) = match self.sampling {
            Sampling::Disjoint => self.disjoint(data, &pool, draw)?,
            Sampling::Fixed if data.test_rows().is_empty() => self.disjoint(data, &pool, 0)?,
            Sampling::Fixed => self.given(data, &pool)?,
            Sampling::Kfold => self.fold(data, &pool, draw)?,
            Sampling::Pac => self.pac(data, &pool, draw)?,
            Sampling::Frequency => self.by_frequency(data, &pool, draw)?,
            Sampling::Growth => self.growing(data, &pool, draw)?,
        };
        train.retain(may_train);
        if self.sampling == Sampling::Fixed && self.redraws && draw > 0 && !data.test_rows().is_empty() {
            train.shuffle(&mut self.generator("order", 0));
            train.shuffle(&mut self.generator("reorder", draw));
        } else if matches!(self.sampling, Sampling::Disjoint | Sampling::Fixed | Sampling::Kfold) {
            self.shuffle_training(&mut train, draw);
        }
        Ok(Division { train: Part::new(data, train), test: Part::new(data, test), probes: Vec::new() })
    }

    /// Under `fixed`, every repeat keeps the same examples at each size, and only reorders them.
    fn shuffle_training<T>(&self, train: &mut [T], draw: usize) {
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
        if let Some([train, test]) = &self.counts {
            let test = groups.take_counts(data, test)?;
            return Ok((groups.take_counts(data, train)?, test));
        }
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

    fn growing(&self, data: &Dataset, pool: &[u32], draw: usize) -> Result<(Vec<u32>, Vec<u32>)> {
        let frequency = |row: u32| data.examples()[row as usize].frequency;
        if pool.iter().all(|&row| frequency(row) == frequency(0)) {
            return Err(Error::Request("a growing vocabulary needs data with a frequency column".to_owned()));
        }
        let (train, test) = self.disjoint(data, pool, draw)?;
        let (mut random, noise) = (self.generator("growth", draw), self.noise.unwrap_or(1.0));
        let mut heard = |row| {
            (
                frequency(row).max(1e-100).ln() + noise * random.sample::<f64, _>(rand_distr::StandardNormal),
                row,
            )
        };
        let by_hearing = train.into_iter().map(&mut heard).sorted_by(|a, b| b.0.total_cmp(&a.0));
        Ok((by_hearing.map(|(_, row)| row).collect(), test))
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
