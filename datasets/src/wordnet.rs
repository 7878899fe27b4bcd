//! WordNet 3.0's one-word nouns and verbs: their lemmas, senses and hypernyms.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

pub struct Hierarchy {
    /// Each synset's name, and the numbers of its hypernyms.
    synsets: Vec<(&'static str, &'static str)>,
    /// The numbers of each lemma's synsets, commonest first.
    senses: FxHashMap<&'static str, &'static str>,
    exceptions: FxHashMap<&'static str, &'static str>,
    /// Morphy's rules: an ending, and what replaces it.
    endings: [(&'static str, &'static str); 8],
}

macro_rules! hierarchy {
    ($part:literal, $endings:expr) => {
        LazyLock::new(|| {
            let rows =
                |text: &'static str| text.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
            Hierarchy {
                synsets: rows(include_str!(concat!("../data/wordnet/", $part, "-synsets.txt"))).collect(),
                senses: rows(include_str!(concat!("../data/wordnet/", $part, "-lemmas.txt"))).collect(),
                exceptions: rows(include_str!(concat!("../data/wordnet/", $part, "-exceptions.txt")))
                    .rev()
                    .collect(),
                endings: $endings,
            }
        })
    };
}

pub static NOUNS: LazyLock<Hierarchy> = hierarchy!(
    "noun",
    [
        ("s", ""),
        ("ses", "s"),
        ("xes", "x"),
        ("zes", "z"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("men", "man"),
        ("ies", "y")
    ]
);
pub static VERBS: LazyLock<Hierarchy> = hierarchy!(
    "verb",
    [("s", ""), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")]
);

impl Hierarchy {
    /// In lower case. A word that WordNet lists, or cannot resolve, stays as it is.
    pub fn lemma(&self, word: &str) -> String {
        let word = word.to_lowercase();
        if let Some(lemma) = self.exceptions.get(word.as_str()) {
            return (*lemma).to_owned();
        }
        let rewritten =
            self.endings.iter().filter_map(|(ending, new)| Some(word.strip_suffix(ending)?.to_owned() + new));
        let listed = [word.clone()]
            .into_iter()
            .chain(rewritten)
            .find(|lemma| self.senses.contains_key(lemma.as_str()));
        listed.unwrap_or(word)
    }

    /// The lemma's first sense, then the synsets one step above it, and so on up to the roots.
    pub fn levels(&self, lemma: &str) -> impl Iterator<Item = Vec<&'static str>> {
        self.senses(lemma).take(1).flatten()
    }

    /// For each sense of the lemma, commonest first: its synset, those one step above it, and so on.
    pub fn senses(&self, lemma: &str) -> impl Iterator<Item = impl Iterator<Item = Vec<&'static str>>> {
        let senses = self.senses.get(lemma).copied().unwrap_or_default();
        numbers(senses).map(|sense| self.levels_from(sense))
    }

    fn levels_from(&self, synset: usize) -> impl Iterator<Item = Vec<&'static str>> {
        let above = |level: &Vec<usize>| {
            let parents = level.iter().flat_map(|&synset| numbers(self.synsets[synset].1));
            Some(parents.sorted().dedup().collect_vec()).filter(|level| !level.is_empty())
        };
        // WordNet's verbs have a cycle.
        const MOST_LEVELS: usize = 20;
        let levels = std::iter::successors(Some(vec![synset]), above);
        levels.take(MOST_LEVELS).map(|level| level.into_iter().map(|synset| self.synsets[synset].0).collect())
    }
}

fn numbers(list: &str) -> impl Iterator<Item = usize> {
    list.split(' ').filter_map(|number| number.parse().ok())
}
