//! Gives each word of a sentence the classes that a pattern may match.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::text::{Token, tagged};
use wugbench_datasets::{Input, Lexicon, Symbol};

use crate::TrainSet;

/// Greater distances from the indicator count as this one.
pub(super) const FARTHEST: usize = 5;
/// How much less likely each of a word's tags is taken to be than the one before it.
pub(super) const RANK_PENALTY: f64 = 4.0;

/// The paper's classes in its order, with their Penn tags. The lexicon does not say
/// which verbs are transitive, so its three classes of verb are one.
const PAPER_CLASSES: [(&str, &[&str]); 11] = [
    ("noun", &["NN", "NNS"]),
    ("ip", &["WP", "WP$", "WDT", "WRB"]),
    ("det", &["DT", "PDT", "PRP$", "CD"]),
    ("pn", &["PRP", "EX"]),
    ("adj", &["JJ", "JJR", "JJS"]),
    ("adv", &["RB", "RBR", "RBS", "RP"]),
    ("proper_noun", &["NNP", "NNPS"]),
    ("conj", &["CC"]),
    ("interj", &["UH"]),
    ("prep", &["IN", "TO"]),
    ("verb", &["VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD"]),
];

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ambiguity {
    #[default]
    First,
    Any,
    Distance,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    /// Which of a word's classes count: the `first`, `any`, or the one that best suits its `distance`
    /// from the question indicator.
    pub ambiguity: Ambiguity,
    /// Whether to merge the Penn tags into the paper's classes, and try those in its order.
    pub paper_classes: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Reader {
    pub reading: Reading,
    /// Empty for the embedded one.
    pub lexicon: Lexicon,
    /// For each class, the share of its training tokens at each distance.
    pub distances: IndexMap<Symbol, [f64; FARTHEST + 1], FxBuildHasher>,
}

/// How far each word is behind the first indicator; 0 up to and including it.
fn distances(tokens: &[Token]) -> impl Iterator<Item = usize> + use<> {
    let first = tokens.iter().position(|token| token.indicator.is_some()).unwrap_or(usize::MAX);
    (0..tokens.len()).map(move |place| place.saturating_sub(first).min(FARTHEST))
}

impl Reader {
    /// The reader, and the training sentences as it reads them.
    pub fn fit(reading: Reading, train: &TrainSet) -> (Self, Vec<Vec<Token>>) {
        let mut reader =
            Self { reading, lexicon: train.schema.lexicon.clone(), distances: IndexMap::default() };
        let mut sentences = reader.look_up(&train.inputs);
        for tokens in sentences.iter().filter(|_| reading.ambiguity == Ambiguity::Distance) {
            for (token, distance) in tokens.iter().zip(distances(tokens)) {
                reader.distances.entry(token.tags[0]).or_insert([1.0; FARTHEST + 1])[distance] += 1.0;
            }
        }
        for counts in reader.distances.values_mut() {
            *counts = counts.map(|count| count / counts.iter().sum::<f64>());
        }
        sentences.iter_mut().for_each(|tokens| reader.settle(tokens));
        (reader, sentences)
    }

    /// Tags that have none of the paper's classes, such as punctuation, stay as they are.
    pub fn classes(&self, tags: &[Symbol]) -> Vec<Symbol> {
        let fitting = PAPER_CLASSES.iter().filter(|(_, own)| {
            self.reading.paper_classes && tags.iter().any(|tag| own.contains(&tag.name()))
        });
        Some(fitting.map(|(class, _)| Symbol::new(class)).collect_vec())
            .filter(|classes| !classes.is_empty())
            .unwrap_or_else(|| tags.to_vec())
    }

    fn look_up(&self, inputs: &[Input]) -> Vec<Vec<Token>> {
        tagged(inputs, &self.lexicon, |tokens| {
            tokens.iter().map(|&token| Token { tags: self.classes(&token.tags), ..*token }).collect()
        })
    }

    fn settle(&self, tokens: &mut [Token]) {
        for (distance, token) in distances(tokens).zip(tokens) {
            let fit = |(rank, tag): (i32, &Symbol)| {
                (
                    self.distances.get(tag).map_or_default(|shares| shares[distance])
                        / RANK_PENALTY.powi(rank),
                    *tag,
                )
            };
            if self.reading.ambiguity != Ambiguity::Any {
                token.tags = Vec::from_iter(
                    (0..).zip(&token.tags).map(fit).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, tag)| tag),
                );
            }
        }
    }

    pub fn read(&self, inputs: &[Input]) -> Vec<Vec<Token>> {
        let mut sentences = self.look_up(inputs);
        sentences.iter_mut().for_each(|tokens| self.settle(tokens));
        sentences
    }
}
