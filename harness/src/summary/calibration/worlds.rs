//! Made-up learners that are truly equal, and differ by chance in the ways that real ones do.

use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxBuildHasher;
use statrs::distribution::{ContinuousCDF, Normal};
use wugbench_datasets::{Example, Generator, Input, Part, Sampling, Source, Split, generator};
use wugbench_learners::spa::Spa;
use wugbench_learners::{Examples, FitContext, Learner, TrainSet};

use super::designs::HALF;
use crate::scoring::matches;

/// An answer is right if this, plus a standard normal sum of luck, is positive: 69% are.
const SKILL: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub enum World {
    /// Learners without a seed, each with its own hard items, and some that depend on the training part.
    Items,
    /// Copies of one learner, whose seed makes each fit better or worse, as a network's does.
    Seeds,
    /// Unpruned decision trees, each on its own half of the columns.
    Trees,
}

impl std::fmt::Display for World {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Items => "items",
            Self::Seeds => "seeds",
            Self::Trees => "trees",
        })
    }
}

pub struct Fit<'a> {
    pub run: u64,
    pub learner: usize,
    pub repeat: usize,
    pub refit: usize,
    pub split: &'a Split,
    pub sampling: Sampling,
}

/// The shares of the variance of luck. The rest is drawn for each fit and item.
struct Shares {
    /// The item's, or its lemma's, for every learner.
    item: f64,
    /// The same for one learner.
    own_item: f64,
    fit: f64,
}

fn stream(key: impl Hash) -> Generator {
    Generator::seed_from_u64(FxBuildHasher.hash_one(key))
}

fn normal(random: &mut Generator) -> f64 {
    random.sample(rand_distr::StandardNormal)
}

/// The luck of an item, which is that of its lemma if it has one.
fn luck_of(example: &Example, run: u64, learner: Option<usize>) -> f64 {
    // Names, since the numbers of symbols depend on the order of the threads.
    let names = example.group.map_or_else(
        || example.input.symbols().map(|symbol| symbol.name()).collect_vec(),
        |lemma| vec![lemma.name()],
    );
    normal(&mut stream((names, run, learner)))
}

impl World {
    pub const ALL: [Self; 3] = [Self::Items, Self::Seeds, Self::Trees];

    /// Under `pac` the list is the whole population, so learners with their own hard items would not be equal.
    fn shares(self, sampling: Sampling) -> Shares {
        match self {
            Self::Items if sampling == Sampling::Pac => Shares { item: 0.8, own_item: 0.0, fit: 0.002 },
            Self::Items => Shares { item: 0.5, own_item: 0.3, fit: 0.002 },
            _ => Shares { item: 0.5, own_item: 0.0, fit: 0.05 },
        }
    }

    pub fn hits(self, fit: &Fit) -> Vec<bool> {
        if self == Self::Trees {
            return tree_hits(fit);
        }
        let Shares { item, own_item, fit: of_fit } = self.shares(fit.sampling);
        let mut random = match self {
            Self::Items => stream((fit.run, fit.learner, fit.split.hash())),
            _ => stream((fit.run, fit.learner, fit.repeat, fit.refit)),
        };
        let skill = SKILL + of_fit.sqrt() * normal(&mut random);
        let hit = |example: &Example| {
            let lasting = item.sqrt() * luck_of(example, fit.run, None)
                + own_item.sqrt() * luck_of(example, fit.run, Some(fit.learner));
            skill + lasting + (1.0 - item - own_item - of_fit).sqrt() * normal(&mut random) > 0.0
        };
        fit.split.test.iter().map(hit).collect()
    }

    /// Every learner's accuracy on the population; `None` if that has no formula.
    pub fn truth(self, run: u64, source: &Source, sampling: Sampling) -> Option<f64> {
        match source {
            _ if self == Self::Trees => None,
            Source::Listed(data) if sampling == Sampling::Pac => {
                let share = self.shares(sampling).item;
                let right = |example: &Example| {
                    Normal::standard()
                        .cdf((SKILL + share.sqrt() * luck_of(example, run, None)) / (1.0 - share).sqrt())
                };
                let total: f64 = data.examples().iter().map(|example| example.frequency).sum();
                Some(
                    data.examples().iter().map(|example| example.frequency * right(example)).sum::<f64>()
                        / total,
                )
            }
            _ => Some(Normal::standard().cdf(SKILL)),
        }
    }
}

fn tree_hits(fit: &Fit) -> Vec<bool> {
    let half = |part: &Part| {
        let own = |input: &Input| Input::new(&input.bindings[fit.learner * HALF..][..HALF], Vec::new());
        let Examples { inputs, targets } = Examples::new(part.iter());
        Examples { inputs: inputs.iter().map(own).collect(), targets }
    };
    let train = TrainSet::new(half(&fit.split.train), Examples::default(), fit.split.train.schema().clone());
    let model = Spa::default().fit(&train, &mut FitContext::new(generator("tree", &[]))).unwrap();
    let test = half(&fit.split.test);
    matches(&model.predict(&test.inputs).unwrap(), &test.targets)
}
