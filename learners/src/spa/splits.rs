//! Finds the best split of a node's examples.
//!
//! With f(x) = x log2 x, the entropy of counts that sum to n is (f(n) - Σ f(count)) / n. So every
//! measure here is a few sums of f, and f of a whole number is a table look-up.

use super::attributes::{MISSING, Table, Values};
use super::{Criterion, Spa};

/// Differences below this are ties, so that rounding never picks a split.
const TOLERANCE: f64 = 1e-9;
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

struct EntropyTerms(Vec<f64>);

impl EntropyTerms {
    fn exact(x: f64) -> f64 {
        if x > TOLERANCE { x * x.log2() } else { 0.0 }
    }

    #[inline]
    fn of(&self, x: f64) -> f64 {
        let whole = x as i32;
        match self.0.get(whole as usize) {
            Some(&term) if f64::from(whole) == x => term,
            _ => Self::exact(x),
        }
    }
}

/// Weights by code, which remembers the codes in use so that clearing costs no more than filling.
#[derive(Default)]
struct Tally {
    weights: Vec<f64>,
    used: Vec<u32>,
}

impl Tally {
    fn new(codes: usize) -> Self {
        Self { weights: vec![0.0; codes], used: Vec::new() }
    }

    #[inline]
    fn add(&mut self, code: u32, weight: f64) {
        let total = &mut self.weights[code as usize];
        if *total == 0.0 {
            self.used.push(code);
        }
        *total += weight;
    }

    #[inline]
    fn drain(&mut self) -> impl Iterator<Item = (u32, f64)> {
        self.used.drain(..).map(|code| (code, std::mem::take(&mut self.weights[code as usize])))
    }
}

pub(super) struct Search<'a> {
    options: &'a Spa,
    table: &'a Table,
    f: EntropyTerms,
    within_class: Tally,
    overall: Tally,
    /// For each feature, what its presence adds to Σ f over the cells of its table.
    feature_terms: Vec<f64>,
    /// The known cases of a numeric attribute: rank, class and weight.
    ranked: Vec<(u32, u32, f32)>,
    candidates: Vec<Candidate>,
}

/// A node's cases, cut where the class changes, with the weight of each class.
type Runs<'a> = [(&'a [Case], f64)];

impl<'a> Search<'a> {
    pub fn new(options: &'a Spa, table: &'a Table) -> Self {
        let nominal = |values: &Values| if let Values::Nominal(symbols) = values { symbols.len() } else { 0 };
        let codes = table.values.iter().map(nominal).max().unwrap_or(0).max(table.features.len());
        Self {
            options,
            table,
            f: EntropyTerms((0..=table.rows()).map(|x| EntropyTerms::exact(x as f64)).collect()),
            within_class: Tally::new(codes),
            overall: Tally::new(codes),
            feature_terms: vec![0.0; table.features.len()],
            ranked: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// The best admissible question. Attributes that have one value here are removed from `varying`.
    pub fn best(&mut self, runs: &Runs, classes: usize, varying: &mut Vec<usize>) -> Option<Question> {
        let total = runs.iter().map(|(_, weight)| weight).sum();
        self.candidates.clear();
        varying.retain(|&attribute| match &self.table.values[attribute] {
            Values::Nominal(_) => self.try_values(attribute, runs, total),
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
        let use_all = !self.candidates.iter().any(|candidate| has_few_values(&candidate));
        let averaged = self.candidates.iter().filter(|candidate| use_all || has_few_values(candidate));
        let (sum, count) =
            averaged.fold((0.0, 0.0), |(sum, count), candidate| (sum + candidate.gain, count + 1.0));
        let mut best: Option<(f64, Question)> = None;
        for candidate in &self.candidates {
            let merit = match self.options.criterion {
                Criterion::Gain => candidate.gain,
                Criterion::GainRatio if candidate.gain < sum / count - AVERAGE_GAIN_SLACK => continue,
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

    fn try_values(&mut self, attribute: usize, runs: &Runs, total: f64) -> bool {
        let column = self.table.column(attribute);
        let (mut cells, mut classes, mut known) = (0.0, 0.0, 0.0);
        for (cases, _) in runs {
            for case in *cases {
                let code = column[case.row as usize];
                if code != MISSING {
                    self.within_class.add(code, f64::from(case.weight));
                }
            }
            let mut of_class = 0.0;
            for (code, weight) in self.within_class.drain() {
                cells += self.f.of(weight);
                of_class += weight;
                self.overall.add(code, weight);
            }
            classes += self.f.of(of_class);
            known += of_class;
        }
        let varies = self.overall.used.len() > 1;
        let (mut branches, mut large_enough) = (0.0, 0);
        for (_, weight) in self.overall.drain() {
            branches += self.f.of(weight);
            large_enough += usize::from(weight >= self.options.m as f64 - TOLERANCE);
        }
        if large_enough >= 2 {
            let gain = (self.f.of(known) - classes - branches + cells) / total;
            self.propose(Question::Value { attribute }, gain, branches, known, total);
        }
        varies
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
        let (mut below, mut above) = (vec![0.0; runs.len()], vec![0.0; runs.len()]);
        for (run, (cases, _)) in runs.iter().enumerate() {
            for case in cases.iter().filter(|case| column[case.row as usize] != MISSING) {
                self.ranked.push((column[case.row as usize], run as u32, case.weight));
                above[run] += f64::from(case.weight);
            }
        }
        if self.ranked.len() >= RADIX_FROM {
            radsort::sort_by_key(&mut self.ranked, |case| case.0);
        } else {
            self.ranked.sort_by_key(|case| case.0);
        }
        if self.ranked.first().map(|case| case.0) == self.ranked.last().map(|case| case.0) {
            return false;
        }

        let f = &self.f;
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
            // The threshold is the largest training value up to the midpoint.
            let midpoint = f64::midpoint(numbers[low as usize], numbers[high as usize]);
            let rank = (numbers.partition_point(|&number| number <= midpoint) as u32 - 1).min(high - 1);
            if gain > TOLERANCE {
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
