//! C4.5's error-based pruning (Quinlan 1993, chapter 4).
//!
//! From the leaves up, a subtree gives way to a leaf, or to its largest branch, if that is not
//! expected to make more errors. The expectation is the upper confidence limit of the training error.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, Normal};

use super::grow::{Data, Draft};
use super::splits::Case;

/// C4.5 prefers the simpler tree even if it is expected to make this many more errors.
const SLACK: f64 = 0.1;

pub(super) fn prune(root: &mut Draft, cases: &[Case], data: &mut Data, confidence: f64) {
    let deviate = Normal::standard().inverse_cdf(1.0 - confidence);
    Pruner { data, confidence, deviate }.prune(root, cases);
}

/// The weight of some class counts, and the part of it outside the commonest class.
fn weight_and_errors(counts: impl Iterator<Item = f64>) -> (f64, f64) {
    let (total, most) = counts.fold((0.0, 0.0f64), |(total, most), count| (total + count, most.max(count)));
    (total, total - most)
}

fn make_leaf(draft: &mut Draft) {
    draft.question = None;
    draft.branches.clear();
}

/// Removes the splits that get no more training examples right, and returns the training errors.
pub(super) fn collapse(draft: &mut Draft) -> f64 {
    let (_, as_leaf) = weight_and_errors(draft.counts.iter().map(|count| count.1));
    let as_tree: f64 = draft.branches.iter_mut().map(|(_, child)| collapse(child)).sum();
    if draft.branches.is_empty() || as_tree >= as_leaf - 1e-3 {
        make_leaf(draft);
        return as_leaf;
    }
    as_tree
}

struct Pruner<'a, 'b> {
    data: &'a mut Data<'b>,
    confidence: f64,
    deviate: f64,
}

impl Pruner<'_, '_> {
    /// Prunes a subtree that `cases` reach, and returns its expected errors.
    fn prune(&mut self, draft: &mut Draft, cases: &[Case]) -> f64 {
        let runs = self.data.class_runs(cases).collect_vec();
        draft.counts = runs.iter().map(|(run, weight)| (run[0].class, *weight)).collect();
        let as_leaf = self.leaf_errors(runs.iter().map(|run| run.1));
        let Some(question) = draft.question else { return as_leaf };
        draft.copied = self.data.copied(question, &runs);

        // A raised subtree meets new cases, and perhaps values for which it has no branch yet.
        let mut old = std::mem::take(&mut draft.branches).into_iter().peekable();
        let mut as_tree = 0.0;
        for (answer, part) in self.data.divide(question, cases) {
            old.peeking_take_while(|(other, _)| *other < answer).for_each(drop);
            let mut child = old.next_if(|(other, _)| *other == answer).map_or_default(|(_, child)| child);
            as_tree += self.prune(&mut child, &part);
            draft.branches.push((answer, child));
        }
        let weight = |child: &Draft| child.counts.iter().map(|count| count.1).sum::<f64>();
        let largest = draft.branches.iter().position_max_by(|a, b| weight(&a.1).total_cmp(&weight(&b.1)));
        let Some(largest) = largest.filter(|_| draft.branches.len() > 1) else {
            make_leaf(draft);
            return as_leaf;
        };
        let as_branch = self.expected_errors(&draft.branches[largest].1, cases);

        if as_leaf <= as_tree.min(as_branch) + SLACK {
            make_leaf(draft);
            as_leaf
        } else if as_branch <= as_tree + SLACK {
            *draft = draft.branches.swap_remove(largest).1;
            self.prune(draft, cases)
        } else {
            as_tree
        }
    }

    /// The expected errors of a subtree if `cases` were its training examples.
    fn expected_errors(&mut self, draft: &Draft, cases: &[Case]) -> f64 {
        let Some(question) = draft.question else { return self.as_leaf(cases) };
        let mut errors = 0.0;
        for (answer, part) in self.data.divide(question, cases) {
            errors += match draft.branches.binary_search_by_key(&answer, |(answer, _)| *answer) {
                Ok(branch) => self.expected_errors(&draft.branches[branch].1, &part),
                Err(_) => self.as_leaf(&part),
            };
        }
        errors
    }

    fn as_leaf(&self, cases: &[Case]) -> f64 {
        self.leaf_errors(self.data.class_runs(cases).map(|run| run.1))
    }

    fn leaf_errors(&self, class_counts: impl Iterator<Item = f64>) -> f64 {
        let (weight, errors) = weight_and_errors(class_counts);
        errors + self.added_errors(weight, errors)
    }

    /// How far the upper confidence limit lies above the observed errors.
    fn added_errors(&self, n: f64, errors: f64) -> f64 {
        if errors < 1.0 {
            let with_none = n * (1.0 - self.confidence.powf(1.0 / n));
            return with_none + errors * (self.added_errors(n, 1.0) - with_none);
        }
        if errors + 0.5 >= n {
            return (n - errors).max(0.0);
        }
        let (rate, z) = ((errors + 0.5) / n, self.deviate);
        let spread = z * (rate * (1.0 - rate) / n + z * z / (4.0 * n * n)).sqrt();
        n * (rate + z * z / (2.0 * n) + spread) / (1.0 + z * z / n) - errors
    }
}
