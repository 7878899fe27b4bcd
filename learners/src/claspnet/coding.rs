//! CLASPnet's input and output units.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Lexicon, Symbol};

use super::Inputs;
use super::sentences::Sentence;
use crate::TrainSet;
use crate::slots::symbol_at;
use crate::units::Vocabulary;

const BITS: usize = 5;
/// The letters that are shown from each end of a word.
const LETTERS: usize = 6;
pub(super) const SPELLING_UNITS: usize = 2 * LETTERS * BITS;
/// The answer of an output that is not within the margin of any label.
const UNDECIDED: &str = "?";

/// A word's first six letters, left-justified, then its last six, right-justified.
fn spelling(word: Symbol) -> [f32; SPELLING_UNITS] {
    // Any other character shares the code of some letter.
    let code =
        |letter: char| "abcdefghijklmnopqrstuvwxyz,.?!'".find(letter).unwrap_or(letter as usize % 26) + 1;
    let codes = word.name().to_lowercase().chars().map(code).collect_vec();
    let from_right = (0..2 * LETTERS).rev().zip(codes.iter().rev()).take(LETTERS);
    let mut units = [0.0; SPELLING_UNITS];
    for ((place, code), bit) in
        codes.iter().enumerate().take(LETTERS).chain(from_right).cartesian_product(0..BITS)
    {
        units[place * BITS + bit] = (code >> bit & 1) as f32;
    }
    units
}

/// The input units of one word.
pub(super) struct Word {
    pub spelling: [f32; SPELLING_UNITS],
    pub meaning: Vec<(usize, f32)>,
}

pub(super) type WordUnits = FxHashMap<Symbol, Word>;

#[derive(Serialize, Deserialize)]
pub(super) struct Coding {
    lexicon: Lexicon,
    scales: Vocabulary<Symbol>,
    /// Each target column's labels, sorted. Two labels share one unit; otherwise each has its own.
    labels: Vec<Vec<Symbol>>,
}

impl Coding {
    /// `answers` are the distinct targets.
    pub fn fit(train: &TrainSet, answers: &Vocabulary<&Answer>) -> Self {
        let labels = |slot| answers.iter().map(|answer| symbol_at(answer, slot)).unique().sorted().collect();
        let lexicon = train.schema.lexicon.clone();
        Self {
            scales: lexicon.class_names().into_iter().collect(),
            lexicon,
            labels: Vec::from_fn(train.slots(), labels),
        }
    }

    pub fn meaning_units(&self) -> usize {
        self.scales.len().max(1)
    }

    pub fn words(&self, sentences: &[Sentence], inputs: Inputs) -> WordUnits {
        let code = |word: Symbol| {
            let unless = |hidden: Inputs| if inputs == hidden { Symbol::BLANK } else { word };
            let classes = self.lexicon.classes(unless(Inputs::Spelling)).iter();
            let meaning =
                classes.filter_map(|class| Some((self.scales.get_index_of(&class.name)?, class.weight)));
            Word { spelling: spelling(unless(Inputs::Meaning)), meaning: meaning.collect() }
        };
        let mut units = WordUnits::default();
        for &word in sentences.iter().flat_map(|sentence| &sentence.words) {
            units.entry(word).or_insert_with(|| code(word));
        }
        units
    }

    /// The label that each unit of a column stands for when it is on.
    fn units(labels: &[Symbol]) -> &[Symbol] {
        if labels.len() == 2 { &labels[1..] } else { labels }
    }

    pub fn output_units(&self) -> usize {
        self.labels.iter().map(|labels| Self::units(labels).len()).sum()
    }

    pub fn targets(&self, answer: &[Symbol]) -> impl Iterator<Item = f32> {
        self.labels.iter().enumerate().flat_map(move |(slot, labels)| {
            Self::units(labels).iter().map(move |&label| f32::from(label == symbol_at(answer, slot)))
        })
    }

    pub fn answer(&self, mut outputs: &[f32], margin: f32) -> Answer {
        let label = |labels: &Vec<Symbol>| {
            let own = outputs.split_off(..Self::units(labels).len()).unwrap_or_default();
            let (best, activation) = match own {
                [on] if labels.len() == 2 => (usize::from(*on > 0.5), on.max(1.0 - on)),
                _ => own.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default(),
            };
            if margin >= 0.5 || activation >= 1.0 - margin { labels[best] } else { Symbol::new(UNDECIDED) }
        };
        self.labels.iter().map(label).collect()
    }
}

#[test]
fn a_word_is_spelt_from_both_ends() {
    let codes = |word: &str| {
        let letter = |bits: &[f32]| bits.iter().rfold(0, |code, &bit| 2 * code + bit as usize);
        spelling(word.into()).chunks(BITS).map(letter).collect_vec()
    };
    assert_eq!(codes("Cat"), [3, 1, 20, 0, 0, 0, 0, 0, 0, 3, 1, 20]);
    assert_eq!(codes("abcdefg,"), [1, 2, 3, 4, 5, 6, 3, 4, 5, 6, 7, 27]);
}
