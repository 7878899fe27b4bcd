//! Abduction of Tolerable Productivity (Belth, Payne, Beser, Kodner and Yang 2021).
//!
//! If the commonest suffix of some words passes the Tolerance Principle, it is their rule, and the
//! others are listed. If not, the words are divided by the tag or the set of endings that gives the
//! most consistent part, and each part is tried again. Where nothing is productive, a new word
//! takes the suffix of its nearest neighbour.

mod endings;

use anyhow::Result;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Feature, Schema, Symbol};

use crate::inflector::{Change, Grammar, Inflector, Pair, Proposal};
use crate::{FitContext, Learner, Model, TrainSet, unpack};
use endings::{productive_endings, tolerates};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Tolerance;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Condition {
    Tag(Feature),
    Endings(Vec<Vec<Symbol>>),
}

impl Condition {
    fn holds(&self, stem: &[Symbol], tags: &[Feature]) -> bool {
        match self {
            Self::Tag(tag) => tags.contains(tag),
            Self::Endings(endings) => endings.iter().any(|ending| stem.ends_with(ending)),
        }
    }
}

/// A leaf of the tree.
#[derive(Serialize, Deserialize)]
struct Class {
    path: Vec<(Condition, bool)>,
    /// The productive suffix.
    rule: Option<Answer>,
    words: Vec<Pair>,
}

/// The paths of the classes exclude each other, and leave no word out.
#[derive(Serialize, Deserialize)]
struct Classes(Vec<Class>);

type Word<'a> = (Pair, &'a [Feature]);

/// The commonest suffix and its count.
fn commonest_suffix<'a>(words: impl Iterator<Item = &'a Pair>) -> Option<(&'a [Symbol], usize)> {
    crate::inflector::commonest(words.filter_map(Change::suffix))
}

fn divide(words: &[Word]) -> Classes {
    let tags = words.iter().flat_map(|(_, tags)| tags.iter()).unique().sorted_by_key(|tag| tag.name);
    let mut waiting =
        vec![(Vec::new(), words.iter().collect_vec(), tags.copied().map(Condition::Tag).collect_vec())];
    let mut classes = Vec::new();
    while let Some((path, words, mut conditions)) = waiting.pop() {
        let pairs = words.iter().map(|(pair, _)| pair).collect_vec();
        let rule = commonest_suffix(pairs.iter().copied())
            .filter(|&(_, hits)| tolerates(hits, pairs.len()))
            .map(|(suffix, _)| Answer::from(suffix));
        let part = |condition: &Condition, side: bool| {
            words.iter().copied().filter(|(pair, tags)| condition.holds(&pair.0, tags) == side).collect_vec()
        };
        if rule.is_some() {
            conditions.clear();
        } else {
            let new = productive_endings(&pairs)
                .into_iter()
                .map(Condition::Endings)
                .filter(|new| !conditions.contains(new))
                .collect_vec();
            conditions.extend(new);
            conditions.retain(|condition| {
                !words.iter().map(|(pair, tags)| condition.holds(&pair.0, tags)).all_equal()
            });
        }
        let consistency = |part: Vec<&Word>| {
            commonest_suffix(part.iter().map(|(pair, _)| pair)).map_or(1, |(_, count)| count) as f64
                / part.len() as f64
        };
        let rated = conditions.iter().map(|condition| {
            (condition, consistency(part(condition, true)).max(consistency(part(condition, false))))
        });
        match rated.min_by(|a, b| b.1.total_cmp(&a.1)) {
            Some((best, _)) => waiting.extend([false, true].map(|side| {
                ([&path[..], &[(best.clone(), side)]].concat(), part(best, side), conditions.clone())
            })),
            None => classes.push(Class { path, rule, words: pairs.into_iter().cloned().collect() }),
        }
    }
    Classes(classes)
}

impl Learner for Tolerance {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        Inflector::fit(train, |words| Ok(divide(&words)))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Inflector<Classes>>(saved)?))
    }
}

impl Class {
    /// By Hamming distance, with the ends of the words aligned.
    fn nearest(&self, stem: &[Symbol]) -> Option<&Pair> {
        let distance = |other: &[Symbol]| {
            let length = stem.len().max(other.len());
            (length - stem.iter().rev().zip(other.iter().rev()).filter(|(a, b)| a == b).count()) as f64
                / length as f64
        };
        self.words.iter().min_by(|a, b| distance(&a.0).total_cmp(&distance(&b.0)))
    }

    fn exceptions(&self) -> impl Iterator<Item = &Pair> {
        self.words.iter().filter(|pair| self.rule.is_none() || Change::suffix(pair) != self.rule.as_deref())
    }

    fn show(&self, schema: &Schema) -> String {
        let condition = |(condition, holds): &(Condition, bool)| {
            let what = match condition {
                Condition::Tag(tag) => tag.to_string(),
                Condition::Endings(endings) => {
                    format!("after {}", endings.iter().map(|ending| schema.show(ending)).join("|"))
                }
            };
            if *holds { what } else { format!("not {what}") }
        };
        let path = if self.path.is_empty() {
            "everywhere".to_owned()
        } else {
            self.path.iter().map(condition).join(", ")
        };
        let (words, exceptions) = (self.words.len(), self.exceptions().count());
        match &self.rule {
            None => format!("{path}: no productive rule for {words} words"),
            Some(suffix) => format!(
                "{path}: add {}  ({exceptions} exceptions in {words} words; {:.0} are tolerated)",
                if suffix.is_empty() { "nothing".to_owned() } else { schema.show(suffix) },
                (words as f64 / (words as f64).ln()).floor()
            ),
        }
    }
}

impl Grammar for Classes {
    /// The original gives one answer. Its score here is the share of the class that has its suffix.
    fn propose(&self, stem: &[Symbol], tags: &[Feature]) -> Vec<Proposal> {
        let fits =
            |class: &&Class| class.path.iter().all(|(condition, side)| condition.holds(stem, tags) == *side);
        let Some((source, class)) = self.0.iter().find_position(fits) else { return Vec::new() };
        let guess = || class.nearest(stem).and_then(|(other, form)| form.get(other.len()..));
        let suffix = class.rule.as_deref().or_else(guess).unwrap_or_default();
        let exceptions = class.exceptions().count();
        let hits = match class.rule {
            Some(_) => class.words.len() - exceptions,
            None => class.words.iter().filter(|pair| Change::suffix(pair) == Some(suffix)).count().max(1),
        };
        vec![Proposal {
            form: [stem, suffix].concat(),
            score: hits as f64 / class.words.len() as f64,
            source,
        }]
    }

    fn reason(&self, stem: &[Symbol], _: &[Feature], proposal: &Proposal, schema: &Schema) -> String {
        let class = &self.0[proposal.source];
        let guess = class.nearest(stem).filter(|_| class.rule.is_none());
        class.show(schema)
            + &guess.map_or_default(|(other, form)| {
                format!("; it guesses the suffix, if any, of {} > {}", schema.show(other), schema.show(form))
            })
    }

    fn show(&self, schema: &Schema) -> String {
        let class = |class: &Class| {
            let listed = class
                .exceptions()
                .map(|(stem, form)| format!("{} > {}", schema.show(stem), schema.show(form)))
                .collect_vec();
            format!(
                "\n{}\n{}",
                class.show(schema),
                listed.chunks(6).map(|line| format!("    {}\n", line.join(", "))).collect::<String>()
            )
        };
        format!(
            "Each class of words, with its productive rule, and under it the words that are listed.\n{}",
            self.0.iter().map(class).collect::<String>()
        )
    }
}
