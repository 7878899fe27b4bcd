//! Compares answers with the test part.

mod labels;
pub mod lesions;
mod relatives;

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wugbench_datasets::english::AnswerType;
use wugbench_datasets::wugs::Wug;
use wugbench_datasets::{Answer, Example, Part, Split, Symbol};

use crate::cell::{Cell, Item, Key, Outcome, Scores, Subset};

pub fn accuracy(hits: &[bool]) -> f64 {
    hits.iter().filter(|&&hit| hit).count() as f64 / hits.len() as f64
}

pub fn matches(answers: &[Answer], targets: &[Answer]) -> Vec<bool> {
    answers.iter().zip(targets).map(|(answer, target)| answer == target).collect()
}

/// The candidate forms that are the model's own answers, by number from 0.
pub fn produced(wugs: &[Wug], answers: &[Answer]) -> Vec<usize> {
    wugs.iter().zip(answers).positions(|(wug, answer)| wug.form == *answer).collect()
}

fn is_irregular(verb: &Example) -> bool {
    verb.tags.iter().any(|tag| tag.name() == "irregular")
}

#[derive(Clone, Copy, Default)]
struct Count {
    right: usize,
    of: usize,
}

impl Count {
    fn add(&mut self, is_right: bool) {
        (self.right, self.of) = (self.right + usize::from(is_right), self.of + 1);
    }

    fn subset(self) -> Subset {
        Subset { n: self.of, accuracy: (self.of > 0).then(|| self.right as f64 / self.of as f64) }
    }
}

pub fn subset(hits: &[bool]) -> Subset {
    Count { right: hits.iter().filter(|&&hit| hit).count(), of: hits.len() }.subset()
}

/// The accuracy on each tag in one part of a split. A tag that only training has is listed too.
pub fn by_tag(split: &Split, part: &Part, hits: &[bool]) -> BTreeMap<String, Subset> {
    let in_training = split.train.iter().flat_map(|example| example.tags.iter());
    let mut counts: FxHashMap<Symbol, Count> = in_training.map(|&tag| (tag, Count::default())).collect();
    for (example, &hit) in part.iter().zip(hits) {
        example.tags.iter().for_each(|&tag| counts.entry(tag).or_default().add(hit));
    }
    counts.into_iter().map(|(tag, count)| (tag.name().to_owned(), count.subset())).collect()
}

/// The cell of these test answers, without training accuracy or times.
pub fn score(key: &Key, split: &Split, answers: &[Answer]) -> Cell {
    let (schema, count) = (split.test.schema(), split.test.len());
    let (overlap, seen) = split.overlap();
    let pairs = || split.test.iter().zip(answers);
    let hits = pairs().map(|(example, answer)| example.target == *answer).collect_vec();
    let mean = |value: fn(&Example, &Answer) -> f64| {
        pairs().map(|(example, answer)| value(example, answer)).sum::<f64>() / count as f64
    };

    let mut by_overlap: BTreeMap<&str, [Count; 2]> = BTreeMap::new();
    for (&hit, seen, relative) in itertools::izip!(&hits, seen, relatives::in_training(split)) {
        for (what, was_seen) in [
            ("item", Some(seen.item)),
            ("group", seen.group),
            ("tagset", seen.tagset),
            ("relative", relative),
        ] {
            if let Some(was_seen) = was_seen {
                by_overlap.entry(what).or_default()[usize::from(was_seen)].add(hit);
            }
        }
    }
    let both_sides = |(what, [unseen, seen]): (&str, [Count; 2])| {
        [(format!("{what}_seen"), seen.subset()), (format!("{what}_unseen"), unseen.subset())]
    };

    let right = hits.iter().filter(|&&hit| hit).count();
    let strings = schema.answers_are_strings();
    let scores = Scores {
        test_accuracy: Some(right as f64 / count as f64),
        test_error: Some((count - right) as f64 / count as f64),
        lenient_accuracy: Some(mean(|example, answer| {
            f64::from(example.target == *answer || example.alternatives.contains(answer))
        })),
        output_accuracy: (!strings).then(|| mean(share_of_outputs)),
        edit_distance: strings.then(|| mean(edit_distance)),
        by_tag: by_tag(split, &split.test, &hits),

        by_overlap: by_overlap.into_iter().flat_map(both_sides).collect(),
        answer_types: answer_types(pairs().filter(|_| schema.phonemes)),
        by_class: if strings { BTreeMap::new() } else { labels::by_class(split, answers) },
        by_output: labels::by_output(split, answers),
        ..Scores::default()
    };
    let predictions = answers.iter().map(|answer| schema.write_answer(answer)).collect_vec();
    let predictions_hash = Cell::hash_predictions(&predictions);
    let outcome = Outcome {
        scores,
        overlap: Some(overlap),
        hits: Outcome::write_hits(&hits),
        predictions_hash,
        ..Outcome::default()
    };
    Cell::new(key, outcome, predictions)
}

fn answer_types<'a>(
    pairs: impl Iterator<Item = (&'a Example, &'a Answer)>,
) -> BTreeMap<String, BTreeMap<AnswerType, usize>> {
    let mut counts: BTreeMap<String, BTreeMap<_, usize>> = BTreeMap::new();
    for (example, answer) in pairs {
        for tag in example.tags.iter() {
            *counts
                .entry(tag.to_string())
                .or_default()
                .entry(AnswerType::of(example, answer))
                .or_default() += 1;
        }
    }
    counts
}

/// The share of the irregular verbs that are regularised; `None` if there are none.
pub fn overregularised<'a>(verbs: impl Iterator<Item = &'a Example>, answers: &[Answer]) -> Option<f64> {
    let irregular = verbs.zip(answers).filter(|(verb, _)| is_irregular(verb));
    crate::statistics::mean(
        irregular.map(|(verb, answer)| f64::from(AnswerType::of(verb, answer) == AnswerType::Regularised)),
    )
}

fn share_of_outputs(example: &Example, answer: &Answer) -> f64 {
    example.target.iter().zip(answer.iter()).filter(|(target, output)| target == output).count() as f64
        / example.target.len() as f64
}

fn edit_distance(example: &Example, answer: &Answer) -> f64 {
    if example.target == *answer {
        0.0
    } else {
        strsim::generic_levenshtein(&example.target.to_vec(), &answer.to_vec()) as f64
    }
}

pub fn items(split: &Split) -> Vec<Item> {
    let schema = split.test.schema();
    let item = |(example, seen): (&Example, _)| Item {
        input: schema.write_input(&example.input),
        answer: schema.write_answer(&example.target),
        tags: example.tags.iter().map(Symbol::to_string).collect(),
        seen,
    };
    split.test.iter().zip(split.overlap().1).map(item).collect()
}
