//! The conditions that a rule may put on a lemma, in chains from general to specific.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use wugbench_datasets::Symbol;

/// The most symbols that a condition names.
const MOST_SYMBOLS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Chain {
    /// Ever longer endings.
    Ending,
    /// Whether the lemma ends in a vowel, then its last vowel, and then ever longer endings.
    Harmony,
    /// Ever longer beginnings.
    Beginning,
}

pub(super) const CHAINS: [Chain; 3] = [Chain::Ending, Chain::Harmony, Chain::Beginning];

/// The symbols that mostly stand between symbols of the other sort, by Sukhotin's algorithm.
pub(super) struct Vowels(FxHashSet<Symbol>);

impl Vowels {
    pub fn find<'a>(words: impl Iterator<Item = &'a [Symbol]>) -> Self {
        let mut contacts: FxHashMap<Symbol, FxHashMap<Symbol, i64>> = FxHashMap::default();
        for (&a, &b) in words.flat_map(|word| word.iter().tuple_windows()).filter(|(a, b)| a != b) {
            *contacts.entry(a).or_default().entry(b).or_default() += 1;
            *contacts.entry(b).or_default().entry(a).or_default() += 1;
        }
        let mut balances: FxHashMap<Symbol, i64> =
            contacts.iter().map(|(&symbol, others)| (symbol, others.values().sum())).collect();
        let mut vowels = FxHashSet::default();
        while let Some((&vowel, 1..)) = balances.iter().max_by_key(|&(symbol, balance)| (balance, symbol)) {
            vowels.insert(vowel);
            balances.remove(&vowel);
            contacts[&vowel].iter().for_each(|(other, count)| {
                _ = balances.entry(*other).and_modify(|balance| *balance -= 2 * count)
            });
        }
        Self(vowels)
    }

    fn ends_in_one(&self, lemma: &[Symbol]) -> bool {
        lemma.last().is_some_and(|last| self.0.contains(last))
    }

    fn last(&self, lemma: &[Symbol]) -> Symbol {
        lemma.iter().copied().rfind(|symbol| self.0.contains(symbol)).unwrap_or(Symbol::BLANK)
    }
}

impl Chain {
    /// A hash of each condition that the lemma meets. The last is the whole lemma, if that is short.
    pub fn contexts(self, lemma: &[Symbol], vowels: &Vowels) -> Vec<u64> {
        let mut symbols = lemma.to_vec();
        if self != Self::Beginning {
            symbols.reverse();
        }
        symbols.push(Symbol::BLANK);
        let mut contexts = Vec::with_capacity(MOST_SYMBOLS + 2);
        if self == Self::Harmony {
            contexts.push(FxBuildHasher.hash_one((self, vowels.ends_in_one(lemma))));
            symbols.insert(0, vowels.last(lemma));
        }
        for symbol in symbols.into_iter().take(MOST_SYMBOLS) {
            contexts.push(FxBuildHasher.hash_one((self, contexts.last(), symbol.name())));
        }
        contexts
    }

    /// The condition at a `level` of [`Self::contexts`], in words.
    pub fn describe(
        self,
        level: usize,
        lemma: &[Symbol],
        vowels: &Vowels,
        write: impl Fn(&[Symbol]) -> String,
    ) -> String {
        match (self, level) {
            (Self::Harmony, 0) => {
                format!("after a {}", if vowels.ends_in_one(lemma) { "vowel" } else { "consonant" })
            }
            (Self::Harmony, 1) => format!(
                "{}, if the last vowel is {}",
                self.describe(0, lemma, vowels, write),
                vowels.last(lemma)
            ),
            (Self::Harmony, _) => format!(
                "{}, if the last vowel is {}",
                Self::Ending.describe(level - 2, lemma, vowels, write),
                vowels.last(lemma)
            ),
            _ if level >= lemma.len() => format!("in {}", write(lemma)),
            (Self::Ending, _) => format!("in -{}", write(&lemma[lemma.len() - level - 1..])),
            (Self::Beginning, _) => format!("in {}-", write(&lemma[..=level])),
        }
    }
}
