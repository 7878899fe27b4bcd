//! What the cells say of one learner's accuracy, or of the difference between two learners.
//!
//! The error has two sources. Fits differ, by their training parts and seeds, and more repeats average
//! that away. The test items are a sample too, and where repeats share them, that error stays.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::Sampling;

use super::group::Group;
use super::{Interval, Method};
use crate::cell::Outcome;
use crate::statistics::{self, Estimate, ItemSums, Source, TIE, mean, variance};

/// Fewer fits than this say too little of how fits differ.
pub const LEAST_FITS: usize = 3;

/// Where repeats divide one sample, an item that is tested also trains the other repeats' models, which
/// adds an error that has no unbiased estimate. These factors on the items' variance allow for it. They
/// were set so that unpruned trees keep their coverage in `calibration`.
const REUSE_ALLOWANCE: f64 = 1.75;
const FOLD_ALLOWANCE: f64 = 1.3;

/// Why the cells support no verdict on the learners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// Training parts are drawn, or fits differ, and there are fewer than three repeats.
    Repeats,
    /// A learner that uses its seed was fitted once.
    Seeds,
}

/// One independent try: some fits of the first learner on one test part, and any of the second.
struct Trial<'a> {
    repeat: usize,
    test_size: usize,
    sides: Vec<&'a [&'a Outcome]>,
}

impl Trial<'_> {
    /// Each fit, with its weight in the first learner's mean minus the second's.
    fn weighted(&self) -> impl Iterator<Item = (&Outcome, f64)> {
        let sides = self.sides.iter().zip([1.0, -1.0]);
        sides.flat_map(|(fits, sign)| fits.iter().map(move |&fit| (fit, sign / fits.len() as f64)))
    }

    fn value(&self) -> f64 {
        self.weighted().map(|(fit, weight)| weight * fit.scores.test_accuracy.unwrap_or_default()).sum()
    }

    fn item_values(&self) -> Vec<f64> {
        let mut values = Vec::new();
        for (fit, weight) in self.weighted() {
            let hits = fit.hits(self.test_size);
            values.resize(values.len().max(hits.len()), 0.0);
            values.iter_mut().zip(hits).for_each(|(value, hit)| *value += weight * f64::from(hit));
        }
        values
    }
}

pub(super) struct Evidence {
    pub estimate: Estimate,
    pub method: Method,
    pub need: Option<Need>,
    /// The repeats that all the learners finished.
    pub repeats: Vec<usize>,
    /// Where items are the only source of error: the number of independent ones that they are worth.
    effective_items: f64,
    /// Whether each item is then an observation of its own.
    pub has_single_items: bool,
}

impl Evidence {
    /// Of one learner, or of the first of two minus the second. `None` if they share no repeat.
    pub fn new(learners: &[&Group]) -> Option<Self> {
        let group = learners[0];
        let is_shared = |repeat: &usize| learners.iter().all(|learner| learner.repeats.contains_key(repeat));
        let repeats = group.repeats.keys().copied().filter(is_shared).collect_vec();
        let is_fixed = group.study.protocol.sampling == Sampling::Fixed;
        let uses_seed = learners.iter().any(|learner| learner.uses_seed());
        // With too few repeats, the seeds of `--seeds` are the tries, if they share one test part.
        let by_seed = uses_seed && repeats.len() < LEAST_FITS && (is_fixed || repeats.len() == 1);
        let trials = repeats.iter().flat_map(|&repeat| trials(learners, repeat, by_seed)).collect_vec();
        let values = trials.iter().map(Trial::value).collect_vec();
        let (mean, count) = (mean(values.iter().copied())?, values.len());
        let spread = variance(&values).filter(|spread| spread.sqrt() > TIE);

        let need = if uses_seed && count == 1 {
            Some(Need::Seeds)
        } else if (!is_fixed && repeats.len() < LEAST_FITS) || (spread.is_some() && count < LEAST_FITS) {
            Some(Need::Repeats)
        } else {
            None
        };
        let sums = |trials: &[Trial]| {
            let mut sums = ItemSums::default();
            for trial in trials {
                sums.add(&trial.item_values(), group.tests.map_or_default(|tests| tests.of(trial.repeat)));
            }
            sums
        };
        let of_fits = |spread: f64| Source { variance: spread / count as f64, degrees: count - 1 };
        let (mut effective_items, mut has_single_items) = (0.0, false);
        let (method, fits, items) = match spread {
            None => {
                let (sums, size) = (sums(&trials[..1]), trials[0].test_size);
                effective_items =
                    sums.design_effect().map_or(sums.groups() as f64, |effect| size as f64 / effect.max(1.0));
                has_single_items = sums.groups() == size;
                (Method::Items, Source::default(), sums.within())
            }
            Some(spread) if group.study.independent_repeats && !by_seed => {
                (Method::T, of_fits(spread), Source::default())
            }
            // Release 0.1 did not record which items the repeats share.
            Some(spread) if group.tests.is_none() && !is_fixed && !by_seed => {
                let ratio = group.subject.test_size as f64 / group.subject.train_size as f64;
                (Method::CorrectedT, of_fits(spread * (1.0 + count as f64 * ratio)), Source::default())
            }
            Some(mut spread) => {
                let sums = sums(&trials);
                let mut shared = sums.shared();
                if group.study.protocol.sampling == Sampling::Kfold && !by_seed {
                    // Stratified folds agree more than samples of new items would.
                    spread = spread.max(FOLD_ALLOWANCE * (sums.within().variance - shared.variance));
                }
                if !is_fixed && !by_seed {
                    shared.variance *= REUSE_ALLOWANCE;
                }
                (Method::FitsAndItems, of_fits(spread), shared)
            }
        };
        let estimate = Estimate { mean: if mean.abs() <= TIE { 0.0 } else { mean }, fits, items };
        Some(Self { estimate, method, need, repeats, effective_items, has_single_items })
    }

    /// The interval of an accuracy, which leaves out `alpha`.
    pub fn accuracy_interval(&self, alpha: f64) -> Interval {
        let mean = self.estimate.mean;
        if self.method == Method::Items {
            let (low, high) = statistics::wilson(mean, self.effective_items, alpha);
            return Interval { low, high, method: Method::Wilson };
        }
        let margin = self.estimate.margin(alpha);
        Interval { low: (mean - margin).max(0.0), high: (mean + margin).min(1.0), method: self.method }
    }

    /// The estimate of a difference. Over items alone, its variance is that with one more item won by
    /// either side in halves, after Agresti and Min, so that a few items cannot make it sure.
    pub fn difference(&self) -> Estimate {
        let mut estimate = self.estimate;
        if self.method == Method::Items {
            estimate.items.variance += self.effective_items.powi(-2);
        }
        estimate
    }

    /// The interval of a difference, which leaves out `alpha`.
    pub fn difference_interval(&self, alpha: f64) -> Interval {
        let estimate = self.difference();
        // One group of items says nothing of how groups differ.
        let margin = Some(estimate.margin(alpha)).filter(|margin| *margin > 0.0).unwrap_or(f64::INFINITY);
        Interval {
            low: (estimate.mean - margin).max(-1.0),
            high: (estimate.mean + margin).min(1.0),
            method: self.method,
        }
    }
}

fn trials<'a>(learners: &[&'a Group], repeat: usize, by_seed: bool) -> Vec<Trial<'a>> {
    let sides = learners.iter().map(|learner| &learner.repeats[&repeat].fits[..]).collect_vec();
    let test_size = learners[0].repeats[&repeat].test_size;
    if !by_seed {
        return vec![Trial { repeat, test_size, sides }];
    }
    let seeds = sides.iter().map(|fits| fits.len()).min().unwrap_or(0);
    Vec::from_fn(seeds, |seed| Trial {
        repeat,
        test_size,
        sides: sides.iter().map(|fits| &fits[seed..=seed]).collect(),
    })
}
