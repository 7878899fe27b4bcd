//! The cells behind one row of a table.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use wugbench_datasets::Sampling;

use super::{Interval, Method, Subject};
use crate::cell::{Outcome, Status};
use crate::plan::{Plan, Planned, Study};
use crate::statistics::{self, mean};

pub(super) struct Group<'a> {
    pub study: &'a Study,
    pub subject: Subject,
    pub shade: usize,
    /// How many cells the plan has for this row.
    pub planned: usize,
    pub finished: Vec<&'a Outcome>,
    /// The cells that ran, by repeat.
    pub repeats: BTreeMap<usize, Repeat<'a>>,
}

pub(super) struct Repeat<'a> {
    pub test_size: usize,
    pub fits: Vec<&'a Outcome>,
}

impl Repeat<'_> {
    pub fn accuracies(&self) -> impl Iterator<Item = f64> {
        self.fits.iter().filter_map(|fit| fit.scores.test_accuracy)
    }

    pub fn accuracy(&self) -> f64 {
        mean(self.accuracies()).unwrap_or_default()
    }
}

impl<'a> Group<'a> {
    /// The groups of each study and training size, in the plan's order.
    pub fn tables(plan: &'a Plan, outcomes: &'a [Option<Outcome>]) -> Vec<Vec<Self>> {
        let mut tables: BTreeMap<_, IndexMap<_, Vec<_>>> = BTreeMap::new();
        for (planned, outcome) in plan.cells.iter().zip(outcomes) {
            let table = tables.entry((planned.study, planned.step)).or_default();
            table.entry(&planned.label).or_default().push((planned, outcome.as_ref()));
        }
        tables
            .into_values()
            .map(|table| table.into_values().filter_map(|cells| Self::new(plan, &cells)).collect())
            .collect()
    }

    fn new(plan: &'a Plan, cells: &[(&'a Planned, Option<&'a Outcome>)]) -> Option<Self> {
        let finished = cells.iter().filter_map(|&(planned, outcome)| Some((planned, outcome?))).collect_vec();
        let ran = finished.iter().filter(|(_, outcome)| outcome.status == Status::Ok);
        let (first, outcome) = *ran.clone().next().or(finished.first())?;
        let mut repeats = BTreeMap::new();
        for (planned, outcome) in ran {
            repeats
                .entry(planned.key.repeat)
                .or_insert(Repeat { test_size: planned.test_size, fits: Vec::new() })
                .fits
                .push(*outcome);
        }
        let size = |of: fn(&Planned) -> usize| {
            mean(cells.iter().map(|(planned, _)| of(planned) as f64)).unwrap_or_default().round() as usize
        };
        Some(Self {
            study: &plan.studies[first.study],
            subject: Subject {
                train_size: size(|cell| cell.train_size),
                test_size: size(|cell| cell.test_size),
                ..Subject::new(plan, first, outcome)
            },
            shade: first.shade,
            planned: cells.len(),
            finished: finished.into_iter().map(|(_, outcome)| outcome).collect(),
            repeats,
        })
    }

    pub fn fits(&self) -> impl Iterator<Item = &'a Outcome> {
        self.repeats.values().flat_map(|repeat| repeat.fits.iter().copied())
    }

    pub fn is_complete(&self) -> bool {
        self.fits().count() == self.planned
    }

    pub fn accuracy(&self) -> Option<f64> {
        mean(self.repeats.values().map(Repeat::accuracy))
    }

    /// The t interval and p-value of one value for each repeat. `None` where repeats cannot give
    /// one: they share a test part, or there is only one, or they all agree.
    pub fn over_repeats(&self, values: &[f64]) -> Option<(Interval, f64)> {
        let (correction, method) = match self.study.independent_repeats {
            _ if self.study.protocol.sampling == Sampling::Fixed => return None,
            true => (0.0, Method::T),
            false => (self.subject.test_size as f64 / self.subject.train_size as f64, Method::CorrectedT),
        };
        statistics::t_test(values, correction).map(|test| (Interval::new(test.interval, method), test.p))
    }

    /// For each item of the first of `repeats`, the share of fits that got it right. On a fixed
    /// split, the other repeats have the same items, and their fits count too.
    pub fn item_means(&self, repeats: &[usize]) -> Vec<f64> {
        let repeats = if self.study.protocol.sampling == Sampling::Fixed { repeats } else { &repeats[..1] };
        let test_size = self.repeats[&repeats[0]].test_size;
        let fits = repeats.iter().flat_map(|repeat| &self.repeats[repeat].fits).collect_vec();
        let mut right = vec![0u32; fits[0].hits(test_size).count()];
        for fit in &fits {
            right.iter_mut().zip(fit.hits(test_size)).for_each(|(right, hit)| *right += u32::from(hit));
        }
        right.into_iter().map(|right| f64::from(right) / fits.len() as f64).collect()
    }
}

/// Whether every fit agreed on every item.
pub(super) fn are_unanimous(item_means: &[f64]) -> bool {
    item_means.iter().all(|&share| share == 0.0 || share == 1.0)
}
