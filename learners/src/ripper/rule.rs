//! Grows and prunes one rule.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::attributes::{MISSING, Table, Values};

/// A test of an attribute's code, or of a feature. A missing value fails every test.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Condition<V = u32, F = u32> {
    Is(usize, V),
    AtMost(usize, V),
    AtLeast(usize, V),
    Has(F, bool),
}

pub(super) type Rule = Vec<Condition>;

/// The examples of one class against those of all later ones.
pub(super) struct Problem<'a> {
    pub table: &'a Table,
    pub is_positive: Vec<bool>,
    pub least_positives: usize,
    /// For each code, its negatives and its positives. It is all zero between uses.
    tallies: std::cell::RefCell<Vec<[u32; 2]>>,
}

impl<'a> Problem<'a> {
    pub fn new(table: &'a Table, is_positive: Vec<bool>, least_positives: usize) -> Self {
        let codes = table.values.iter().map(Values::len).chain([table.features.len()]).max().unwrap_or(0);
        Self { table, is_positive, least_positives, tallies: vec![[0; 2]; codes].into() }
    }

    fn holds(&self, condition: Condition, row: u32) -> bool {
        let code = |attribute| self.table.column(attribute)[row as usize];
        match condition {
            Condition::Is(attribute, value) => code(attribute) == value,
            Condition::AtMost(attribute, value) => code(attribute) <= value,
            Condition::AtLeast(attribute, value) => (value..MISSING).contains(&code(attribute)),
            Condition::Has(feature, wanted) => {
                self.table.features_of.get(row as usize).contains(&feature) == wanted
            }
        }
    }

    pub fn covers(&self, rule: &[Condition], row: u32) -> bool {
        rule.iter().all(|&condition| self.holds(condition, row))
    }

    pub fn positives(&self, rows: &[u32]) -> usize {
        rows.iter().filter(|&&row| self.is_positive[row as usize]).count()
    }

    /// The negatives and the positives of each code that occurs, in order of code.
    fn tally(&self, codes: impl Iterator<Item = (u32, u32)>) -> Vec<(u32, [u32; 2])> {
        let (mut tallies, mut met) = (self.tallies.borrow_mut(), Vec::new());
        for (code, row) in codes.filter(|&(code, _)| code != MISSING) {
            let tally = &mut tallies[code as usize];
            met.extend((*tally == [0; 2]).then_some(code));
            tally[usize::from(self.is_positive[row as usize])] += 1;
        }
        met.sort_unstable();
        met.into_iter().map(|code| (code, std::mem::take(&mut tallies[code as usize]))).collect()
    }

    /// The condition with the most information gain, and the positives that it keeps.
    fn best_condition(&self, rows: &[u32]) -> Option<(Condition, u32)> {
        let positives = self.positives(rows) as u32;
        let all = [rows.len() as u32 - positives, positives];
        let purity = |[negatives, positives]: [u32; 2]| {
            f64::from(positives + 1) / f64::from(negatives + positives + 1)
        };
        let (before, mut best, mut most) = (purity(all), None, 0.0);
        let mut offer = |condition, counts: [u32; 2]| {
            let gain = if purity(counts) > before {
                f64::from(counts[1]) * (purity(counts) / before).log2()
            } else {
                0.0
            };
            if gain > most {
                (best, most) = (Some((condition, counts[1])), gain);
            }
        };
        let minus = |a: [u32; 2], b: [u32; 2]| [a[0] - b[0], a[1] - b[1]];
        let plus = |a: [u32; 2], b: [u32; 2]| [a[0] + b[0], a[1] + b[1]];
        for (attribute, values) in self.table.values.iter().enumerate() {
            let column = self.table.column(attribute);
            let tallies = self.tally(rows.iter().map(|&row| (column[row as usize], row)));
            if let Values::Nominal(_) = values {
                tallies.into_iter().for_each(|(code, counts)| offer(Condition::Is(attribute, code), counts));
                continue;
            }
            let (known, mut below) = (tallies.iter().map(|(_, counts)| *counts).fold([0; 2], plus), [0; 2]);
            for (code, counts) in tallies {
                offer(Condition::AtLeast(attribute, code), minus(known, below));
                below = plus(below, counts);
                offer(Condition::AtMost(attribute, code), below);
            }
        }
        let features = rows.iter().flat_map(|&row| {
            self.table.features_of.get(row as usize).iter().map(move |&feature| (feature, row))
        });
        for (feature, counts) in self.tally(features) {
            offer(Condition::Has(feature, true), counts);
            offer(Condition::Has(feature, false), minus(all, counts));
        }
        best
    }

    /// Adds conditions until the rule covers no negative.
    pub fn grow(&self, mut rule: Rule, rows: &[u32]) -> Rule {
        let mut rows = rows.iter().copied().filter(|&row| self.covers(&rule, row)).collect_vec();
        while let Some((condition, _)) =
            self.best_condition(&rows).filter(|(_, kept)| *kept as usize >= self.least_positives)
        {
            rule.push(condition);
            rows.retain(|&row| self.holds(condition, row));
        }
        rule
    }

    /// Keeps the best first conditions: by the rule's own precision, or by its accuracy on all rows.
    pub fn prune(&self, mut rule: Rule, rows: &[u32], by_accuracy: bool) -> Rule {
        if rows.is_empty() {
            return rule;
        }
        let (total, positives) = (rows.len(), self.positives(rows));
        let (mut kept, mut most, mut rows) = (0, (positives + 1) as f64 / (total + 2) as f64, rows.to_vec());
        for (index, &condition) in rule.iter().enumerate() {
            rows.retain(|&row| self.holds(condition, row));
            let right = self.positives(&rows);
            let worth = match by_accuracy {
                true => (right + (total - positives) - (rows.len() - right)) as f64 / total as f64,
                false => (right + 1) as f64 / (rows.len() + 2) as f64,
            };
            if worth > most {
                (kept, most) = (index + 1, worth);
            }
        }
        rule.truncate(kept);
        rule
    }
}
