//! The cells behind one row of a table.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use wugbench_learners::Family;

use super::Subject;
use crate::cell::{Outcome, Status};
use crate::plan::{Plan, Planned, Study, TestParts};
use crate::statistics::mean;

/// Shares of the attainable training accuracy. Between the two, a network is unfitted if a rival does
/// better on the test part than it does on its training part.
const SURELY_UNFITTED: f64 = 0.8;
const SURELY_FITTED: f64 = 0.95;

pub(super) struct Group<'a> {
    pub study: &'a Study,
    pub tests: Option<&'a TestParts>,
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
            tests: plan.tests.get(first.study),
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

    /// Networks are named too, since cells of release 0.1 do not record it.
    pub fn uses_seed(&self) -> bool {
        self.subject.family == Family::Connectionist || self.fits().any(|fit| fit.uses_seed)
    }

    /// Whether it is a network that gets too much of its own training part wrong to stand for its
    /// kind. `to_beat` is the best test accuracy among its rivals.
    pub fn is_unfitted(&self, to_beat: f64) -> bool {
        let Some(accuracy) = mean(self.fits().filter_map(|fit| fit.scores.train_accuracy)) else {
            return false;
        };
        let unlearnable = self
            .fits()
            .map(|fit| fit.overlap.as_ref().and_then(|overlap| overlap.unlearnable).unwrap_or(0) as f64);
        let attainable = 1.0 - mean(unlearnable).unwrap_or_default() / self.subject.train_size as f64;
        self.subject.family == Family::Connectionist
            && accuracy < to_beat.max(SURELY_UNFITTED * attainable).min(SURELY_FITTED * attainable)
    }
}
