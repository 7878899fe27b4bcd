//! Finds the best split of a node's examples.

use itertools::Itertools;

use super::counts::{Counter, Rows};
use super::entropy::{Contingency, TOLERANCE, Tally, Terms};
use super::{Criterion, Spa};
use crate::attributes::{MISSING, Table, Values};

/// C4.5 lets a gain fall this far short of the average.
const AVERAGE_GAIN_SLACK: f64 = 1e-3;

/// A training example at a node. Its weight is below 1 if it came by way of a missing value.
/// A node's cases are in order of class.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub row: u32,
    pub class: u32,
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Question {
    Value {
        attribute: usize,
    },
    /// Ranks up to and including `rank` go to the first branch.
    Threshold {
        attribute: usize,
        rank: u32,
    },
    Has {
        feature: u32,
    },
}

struct Candidate {
    question: Question,
    gain: f64,
    split_information: f64,
}

/// What the trees of one forest share.
pub(super) struct Lesson<'a> {
    pub options: &'a Spa,
    pub table: &'a Table,
    f: Terms,
    rows: Rows,
}

impl<'a> Lesson<'a> {
    pub fn new(options: &'a Spa, table: &'a Table) -> Self {
        Self { options, table, f: Terms::up_to(table.rows()), rows: Rows::new(table) }
    }
}

pub(super) struct Search<'a> {
    options: &'a Spa,
    table: &'a Table,
    f: &'a Terms,
    counter: Counter<'a>,
    counted: Vec<Contingency>,
    within_class: Tally,
    overall: Tally,
    /// For each feature, what its presence adds to Σ f over the cells of its table.
    feature_terms: Vec<f64>,
    /// The known cases of a numeric attribute: rank, class and weight.
    ranked: Vec<(u32, u32, f32)>,
    candidates: Vec<Candidate>,
}

/// A node's cases, cut where the class changes, with the weight of each class.
pub(super) type Runs<'a> = [(&'a [Case], f64)];

impl<'a> Search<'a> {
    pub fn new(Lesson { options, table, f, rows }: &'a Lesson) -> Self {
        let nominal = |values: &Values| if let Values::Nominal(symbols) = values { symbols.len() } else { 0 };
        let codes = table.values.iter().map(nominal).max().unwrap_or(0).max(table.features.len());
        Self {
            options,
            table,
            f,
            counter: Counter::new(rows),
            counted: Vec::new(),
            within_class: Tally::new(codes),
            overall: Tally::new(codes),
            feature_terms: vec![0.0; table.features.len()],
            ranked: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// The best admissible question. Attributes that can split no part of the node leave `varying`.
    pub fn best(&mut self, runs: &Runs, classes: usize, varying: &mut Vec<usize>) -> Option<Question> {
        let total = runs.iter().map(|(_, weight)| weight).sum();
        let are_whole = runs.iter().all(|(cases, weight)| *weight == cases.len() as f64);
        if are_whole {
            self.counter.count(self.f, varying, runs, self.options.m, &mut self.counted);
        }
        self.candidates.clear();
        let mut counted = 0;
        varying.retain(|&attribute| match &self.table.values[attribute] {
            Values::Nominal(_) if are_whole && self.counter.covers(attribute) => {
                counted += 1;
                self.try_values(attribute, self.counted[counted - 1], total)
            }
            Values::Nominal(_) => {
                let table = self.weigh(self.table.column(attribute), runs);
                self.try_values(attribute, table, total)
            }
            Values::Numeric(numbers) => self.try_thresholds(attribute, numbers, runs, total, classes),
        });
        if !self.table.features.is_empty() {
            self.try_features(runs, total);
        }
        self.choose()
    }

    /// Ties go to the earliest attribute.
    fn choose(&self) -> Option<Question> {
        // C4.5 keeps attributes with nearly as many values as there are examples out of the average.
        let has_few_values = |candidate: &&Candidate| match candidate.question {
            Question::Value { attribute } => {
                matches!(&self.table.values[attribute], Values::Nominal(symbols) if 10 * (symbols.len() - 1) < 3 * self.table.rows())
            }
            _ => true,
        };
        let sum_of = |(sum, count), candidate: &Candidate| (sum + candidate.gain, count + 1.0);
        let (sum, count) = match self.candidates.iter().filter(has_few_values).fold((0.0, 0.0), sum_of) {
            (_, 0.0) => self.candidates.iter().fold((0.0, 0.0), sum_of),
            of_few => of_few,
        };
        let least_gain = sum / count - AVERAGE_GAIN_SLACK;
        let mut best: Option<(f64, Question)> = None;
        for candidate in &self.candidates {
            let merit = match self.options.criterion {
                Criterion::Gain => candidate.gain,
                Criterion::GainRatio if candidate.gain < least_gain => continue,
                Criterion::GainRatio => candidate.gain / candidate.split_information,
            };
            if best.is_none_or(|(best, _)| merit > best + TOLERANCE) {
                best = Some((merit, candidate.question));
            }
        }
        best.map(|(_, question)| question)
    }

    /// Adds a candidate. `branches` is Σ f over its known branches; unknown values count as one more.
    fn propose(&mut self, question: Question, gain: f64, branches: f64, known: f64, total: f64) {
        let split_information = (self.f.of(total) - branches - self.f.of(total - known)) / total;
        self.candidates.push(Candidate { question, gain, split_information });
    }

    /// Whether the attribute can still split the cases.
    fn try_values(&mut self, attribute: usize, table: Contingency, total: f64) -> bool {
        let Contingency { cells, classes, branches, known, large_enough } = table;
        if large_enough >= 2 {
            let gain = (self.f.of(known) - classes - branches + cells) / total;
            self.propose(Question::Value { attribute }, gain, branches, known, total);
        }
        // Less of each value reaches a branch, so one that allows no split here allows none below.
        large_enough >= 2
    }

    /// The table of cases that may be fractions, or lack a value.
    fn weigh(&mut self, column: &[u32], runs: &Runs) -> Contingency {
        let mut table = Contingency::default();
        for (cases, _) in runs {
            for case in cases.iter().filter(|case| column[case.row as usize] != MISSING) {
                self.within_class.add(column[case.row as usize], f64::from(case.weight));
            }
            let mut of_class = 0.0;
            for (code, weight) in self.within_class.drain() {
                table.cells += self.f.of(weight);
                of_class += weight;
                self.overall.add(code, weight);
            }
            table.classes += self.f.of(of_class);
            table.known += of_class;
        }
        for (_, weight) in self.overall.drain() {
            table.branches += self.f.of(weight);
            table.large_enough += usize::from(weight >= self.options.m as f64 - TOLERANCE);
        }
        table
    }

    fn try_thresholds(
        &mut self,
        attribute: usize,
        numbers: &[f64],
        runs: &Runs,
        total: f64,
        classes: usize,
    ) -> bool {
        /// From this size on, sorting by digits beats comparing.
        const RADIX_FROM: usize = 256;
        let column = self.table.column(attribute);
        self.ranked.clear();
        // With nothing else in this loop, many of its scattered reads are under way at once.
        for (run, (cases, _)) in (0..).zip(runs) {
            self.ranked.extend(cases.iter().map(|case| (column[case.row as usize], run, case.weight)));
        }
        let (mut below, mut above) = (vec![0.0; runs.len()], runs.iter().map(|run| run.1).collect_vec());
        if self.table.has_missing[attribute] {
            self.ranked.retain(|case| case.0 != MISSING);
            above.fill(0.0);
            self.ranked.iter().for_each(|case| above[case.1 as usize] += f64::from(case.2));
        }
        if self.ranked.len() >= RADIX_FROM {
            radsort::sort_by_key(&mut self.ranked, |case| case.0);
        } else {
            self.ranked.sort_by_key(|case| case.0);
        }
        if self.ranked.first().map(|case| case.0) == self.ranked.last().map(|case| case.0) {
            return false;
        }

        let f = self.f;
        let known: f64 = above.iter().sum();
        let of_classes: f64 = above.iter().map(|&weight| f.of(weight)).sum();
        // C4.5 asks each side for a tenth of a class's fair share, but no more than 25.
        let least = (0.1 * known / classes as f64).min(25.0).max(self.options.m as f64) - TOLERANCE;
        let mut terms: Vec<f64> = above.iter().map(|&weight| f.of(weight)).collect();
        let (mut cells, mut left, mut cuts) = (of_classes, 0.0, 0.0f64);
        let mut best: Option<(f64, f64, u32, u32)> = None;
        let mut values = self.ranked.chunk_by(|a, b| a.0 == b.0).peekable();
        while let (Some(equal), Some(next)) = (values.next(), values.peek()) {
            for same_class in equal.chunk_by(|a, b| a.1 == b.1) {
                let run = same_class[0].1 as usize;
                let weight: f64 = same_class.iter().map(|case| f64::from(case.2)).sum();
                (below[run], above[run], left) = (below[run] + weight, above[run] - weight, left + weight);
                let term = f.of(below[run]) + f.of(above[run]);
                cells += term - std::mem::replace(&mut terms[run], term);
            }
            if left >= least && known - left >= least {
                cuts += 1.0;
                let branches = f.of(left) + f.of(known - left);
                if best.is_none_or(|(most, ..)| cells - branches > most + TOLERANCE * total) {
                    best = Some((cells - branches, branches, equal[0].0, next[0].0));
                }
            }
        }
        if let Some((purity, branches, low, high)) = best {
            // Naming one of many thresholds costs information, which is charged to the gain.
            let gain = (f.of(known) - of_classes + purity - cuts.log2()) / total;
            if gain > TOLERANCE {
                // The threshold is the largest training value up to the midpoint.
                let midpoint = f64::midpoint(numbers[low as usize], numbers[high as usize]);
                let between = &numbers[low as usize + 1..high as usize];
                let rank = low + between.partition_point(|&number| number <= midpoint) as u32;
                self.propose(Question::Threshold { attribute, rank }, gain, branches, known, total);
            }
        }
        true
    }

    fn try_features(&mut self, runs: &Runs, total: f64) {
        for &(cases, of_class) in runs {
            for case in cases {
                for &feature in self.table.features_of.get(case.row as usize) {
                    self.within_class.add(feature, f64::from(case.weight));
                }
            }
            for (feature, weight) in self.within_class.drain() {
                self.feature_terms[feature as usize] +=
                    self.f.of(weight) + self.f.of(of_class - weight) - self.f.of(of_class);
                self.overall.add(feature, weight);
            }
        }
        let least = self.options.m as f64 - TOLERANCE;
        let mut overall = std::mem::take(&mut self.overall);
        for (feature, weight) in overall.drain() {
            let terms = std::mem::take(&mut self.feature_terms[feature as usize]);
            if weight >= least && total - weight >= least {
                let branches = self.f.of(weight) + self.f.of(total - weight);
                let gain = (self.f.of(total) - branches + terms) / total;
                self.propose(Question::Has { feature }, gain, branches, total, total);
            }
        }
        self.overall = overall;
    }
}
