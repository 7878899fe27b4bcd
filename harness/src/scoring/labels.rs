//! Scores of answers that are labels: precision and recall, and each output beside its baseline.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wugbench_datasets::{Answer, Split, Symbol};

use crate::cell::{ClassScore, OutputScore};

/// With several target columns, a class is `column=label`. A label that no test
/// example has, such as an undecided `?`, is no class.
pub fn by_class(split: &Split, answers: &[Answer]) -> BTreeMap<String, ClassScore> {
    #[derive(Default)]
    struct Counts {
        wanted: usize,
        given: usize,
        right: usize,
    }
    let mut counts: FxHashMap<(usize, Symbol), Counts> = FxHashMap::default();
    for (example, answer) in split.test.iter().zip(answers) {
        for (slot, &label) in example.target.iter().enumerate() {
            let counts = counts.entry((slot, label)).or_default();
            counts.wanted += 1;
            counts.right += usize::from(answer.get(slot) == Some(&label));
        }
    }
    for class in answers.iter().flat_map(|answer| answer.iter().copied().enumerate()) {
        counts.entry(class).and_modify(|counts| counts.given += 1);
    }
    let columns = split.test.schema().targets().collect_vec();
    let score = |((slot, label), Counts { wanted, given, right }): ((usize, Symbol), _)| {
        let name = if columns.len() > 1 { format!("{}={label}", columns[slot]) } else { label.to_string() };
        let share = |part: usize, whole: usize| part as f64 / whole as f64;
        let precision = (given > 0).then(|| share(right, given));
        (name, ClassScore { precision, recall: share(right, wanted), f1: share(2 * right, wanted + given) })
    };
    counts.into_iter().map(score).collect()
}

/// Empty with one target column. Columns named `group/...` are also scored together, as `group`.
pub fn by_output(split: &Split, answers: &[Answer]) -> BTreeMap<String, OutputScore> {
    let columns = split.test.schema().targets().collect_vec();
    let named = columns.iter().enumerate().filter(|_| columns.len() > 1);
    let alone = named.clone().map(|(slot, &name)| (name, vec![slot]));
    let groups = named.filter_map(|(slot, name)| Some((name.split_once('/')?.0, slot))).into_group_map();
    let score = |(name, slots): (&str, Vec<usize>)| {
        let part = |answer: &Answer| slots.iter().map(|&slot| answer.get(slot).copied()).collect_vec();
        let mut counts: FxHashMap<&Answer, usize> = FxHashMap::default();
        split.train.iter().for_each(|example| *counts.entry(&example.target).or_default() += 1);
        let counts =
            counts.into_iter().map(|(target, count)| (part(target), count)).into_grouping_map().sum();
        let commonest = counts
            .into_iter()
            .min_by_key(|(labels, count)| (Reverse(*count), labels.clone()))
            .unwrap_or_default()
            .0;
        let (mut right, mut by_majority) = (0.0, 0.0);
        for (example, answer) in split.test.iter().zip(answers) {
            let wanted = || slots.iter().map(|&slot| example.target.get(slot).copied());
            right += f64::from(wanted().eq(slots.iter().map(|&slot| answer.get(slot).copied())));
            by_majority += f64::from(wanted().eq(commonest.iter().copied()));
        }
        let count = answers.len() as f64;
        (name.to_owned(), OutputScore { accuracy: right / count, majority: by_majority / count })
    };
    groups.into_iter().chain(alone).map(score).collect()
}
