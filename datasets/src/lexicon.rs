//! Background knowledge about symbols. It holds no target, so every learner may read it.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::{Feature, Symbol};

/// The classes of each word or segment, with their weights, in the order given. Clones share them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lexicon(Arc<IndexMap<Symbol, Vec<Feature>, FxBuildHasher>>);

impl Lexicon {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Empty for a word that is not listed.
    pub fn classes(&self, word: Symbol) -> &[Feature] {
        self.0.get(&word).map_or(&[], Vec::as_slice)
    }

    /// The classes of a word in lower case, and of its capitalised and upper-case spellings.
    pub fn classes_in_any_case(&self, word: Symbol) -> impl Iterator<Item = &Feature> {
        let (first, rest) = word.name().split_at(word.name().chars().next().map_or_default(char::len_utf8));
        let spellings =
            [word, Symbol::new(&(first.to_uppercase() + rest)), Symbol::new(&word.name().to_uppercase())];
        spellings.into_iter().flat_map(|spelling| self.classes(spelling)).unique_by(|class| class.name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &[Feature])> {
        self.0.iter().map(|(&word, classes)| (word, &classes[..]))
    }

    /// Each class once, in the order of the words.
    pub fn class_names(&self) -> Vec<Symbol> {
        self.0.values().flatten().map(|class| class.name).unique().collect()
    }
}

/// A later weight of a word's class replaces an earlier one.
impl FromIterator<(Symbol, Feature)> for Lexicon {
    fn from_iter<I: IntoIterator<Item = (Symbol, Feature)>>(entries: I) -> Self {
        let mut words: IndexMap<Symbol, Vec<Feature>, FxBuildHasher> = IndexMap::default();
        for (word, class) in entries {
            words.entry(word).or_default().push(class);
        }
        for classes in words.values_mut().filter(|classes| classes.len() > 1) {
            let by_name: IndexMap<_, _, FxBuildHasher> =
                classes.iter().map(|&class| (class.name, class)).collect();
            *classes = by_name.into_values().collect();
        }
        Self(Arc::new(words))
    }
}
