//! What is known of the words of an English sentence: their parts of speech, and the six
//! attributes of Hughes and Hughes.

mod statistics;

use std::sync::LazyLock;

use crate::{Feature, Lexicon, Symbol};
pub use statistics::CorpusStatistics;

type Named<T> = [(&'static str, T); 3];

pub const WH_WORDS: &str = "who whom whose what which when where why how";
/// With the stems that *n't* leaves behind.
pub const AUXILIARIES: &str = "am is are was were do does did have has had can cannot could will would shall should may might must ca wo sha ai";

static BRILL: LazyLock<Lexicon> = LazyLock::new(|| {
    let rows = include_str!("../data/questions/lexicon.tsv")
        .lines()
        .skip(1)
        .filter_map(|line| line.split_once('\t'));
    rows.flat_map(|(word, tags)| {
        let word = Symbol::new(word);
        tags.split(' ').map(move |tag| (word, Feature::present(tag)))
    })
    .collect()
});

/// The given lexicon of parts of speech or, if that is empty, the embedded one.
pub fn parts_of_speech(given: &Lexicon) -> &Lexicon {
    if given.is_empty() { &BRILL } else { given }
}

/// A word that often marks a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Indicator {
    Wh,
    Auxiliary,
}

#[derive(Clone, Debug)]
pub struct Token {
    /// In lower case.
    pub word: Symbol,
    /// Its possible parts of speech, the likeliest first. There is at least one.
    pub tags: Vec<Symbol>,
    pub indicator: Option<Indicator>,
}

impl Token {
    /// A word is looked up as written, then in lower case. If it is in neither, its form decides.
    pub fn new(written: Symbol, lexicon: &Lexicon) -> Self {
        let word = Symbol::new(&written.name().to_lowercase());
        let listed =
            [written, word].into_iter().map(|word| lexicon.classes(word)).find(|tags| !tags.is_empty());
        let guess = || match written.name().chars().next() {
            Some('0'..='9') => "CD",
            Some(first) if first.is_uppercase() => "NNP",
            _ => "NN",
        };
        let is_among = |words: &str| words.split(' ').any(|other| other == word.name());
        Self {
            word,
            tags: listed
                .map_or_else(|| vec![Symbol::new(guess())], |tags| tags.iter().map(|tag| tag.name).collect()),
            indicator: is_among(WH_WORDS)
                .then_some(Indicator::Wh)
                .or(is_among(AUXILIARIES).then_some(Indicator::Auxiliary)),
        }
    }
}

/// Looks up each distinct word once, and hands each sentence's tokens to `visit`.
pub fn tagged<T>(inputs: &[crate::Input], given: &Lexicon, mut visit: impl FnMut(&[&Token]) -> T) -> Vec<T> {
    let mut tokens = rustc_hash::FxHashMap::default();
    for word in inputs.iter().flat_map(|input| input.symbols()) {
        tokens.entry(word).or_insert_with(|| Token::new(word, parts_of_speech(given)));
    }
    inputs
        .iter()
        .map(|input| visit(&input.symbols().map(|word| &tokens[&word]).collect::<Vec<_>>()))
        .collect()
}

/// The paper names these, and does not define them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attributes {
    pub has_wh_word: bool,
    pub has_auxiliary: bool,
    pub starts_with_indicator: bool,
    /// Without punctuation.
    pub length: usize,
    pub indicators: usize,
    /// From the first indicator to the next noun or personal pronoun; 0 if either is missing.
    pub distance: usize,
}

impl Attributes {
    pub fn of(tokens: &[&Token]) -> Self {
        let has = |indicator| tokens.iter().any(|token| token.indicator == Some(indicator));
        let first = tokens.iter().position(|token| token.indicator.is_some());
        let is_object =
            |token: &&Token| token.tags[0].name().starts_with("NN") || token.tags[0].name() == "PRP";
        Self {
            has_wh_word: has(Indicator::Wh),
            has_auxiliary: has(Indicator::Auxiliary),
            starts_with_indicator: first == Some(0),
            length: tokens.iter().filter(|token| token.word.is_word()).count(),
            indicators: tokens.iter().filter(|token| token.indicator.is_some()).count(),
            distance: first
                .and_then(|first| tokens[first + 1..].iter().position(is_object))
                .map_or_default(|place| place + 1),
        }
    }

    /// The three that are yes or no, and the three that are counts.
    pub fn named(self) -> (Named<bool>, Named<usize>) {
        (
            [
                ("wh-word", self.has_wh_word),
                ("auxiliary", self.has_auxiliary),
                ("indicator-first", self.starts_with_indicator),
            ],
            [("length", self.length), ("indicators", self.indicators), ("distance", self.distance)],
        )
    }
}
