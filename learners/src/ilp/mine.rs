//! Finds the patterns that recur in the training sentences, by growing each at its end.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use wugbench_datasets::text::Token;

use crate::lists::Lists;
use crate::patterns::Element;

/// A sentence, and the place where a pattern ends in it.
type Occurrence = (u32, u32);

pub(super) struct Miner<'a> {
    pub sentences: &'a [Vec<Token>],
    /// Whether a pattern with these sentences is worth keeping and growing.
    pub is_frequent: &'a dyn Fn(&[u32]) -> bool,
    /// The most words and classes in a pattern.
    pub longest: usize,
    pub found: Vec<(Vec<Element>, Vec<u32>)>,
}

impl Miner<'_> {
    /// The patterns, shortest first, and the sentences of each. Of those that match the same
    /// sentences, only the first is kept.
    pub fn mine(mut self) -> (Vec<Vec<Element>>, Lists<u32>) {
        let starts = (0..self.sentences.len() as u32).map(|sentence| (sentence, 0)).collect_vec();
        self.extend(&[], &starts);
        self.extend(&[Element::Gap], &self.after_gap(&starts));
        self.found
            .sort_by_key(|(pattern, _)| pattern.iter().filter(|element| **element != Element::Gap).count());
        let (mut patterns, mut lists, mut seen) = (Vec::new(), Lists::default(), FxHashSet::default());
        for (pattern, sentences) in self.found.iter().filter(|(_, sentences)| seen.insert(sentences)) {
            patterns.push(pattern.clone());
            lists.push(sentences.iter().copied());
        }
        (patterns, lists)
    }

    fn length(&self, sentence: u32) -> u32 {
        self.sentences[sentence as usize].len() as u32
    }

    fn after_gap(&self, occurrences: &[Occurrence]) -> Vec<Occurrence> {
        let earliest = occurrences.iter().dedup_by(|a, b| a.0 == b.0);
        earliest
            .flat_map(|&(sentence, end)| (end..self.length(sentence)).map(move |place| (sentence, place)))
            .collect()
    }

    fn keep(&mut self, pattern: Vec<Element>, occurrences: impl Iterator<Item = Occurrence>) -> bool {
        let sentences = occurrences.map(|(sentence, _)| sentence).dedup().collect_vec();
        let is_frequent = (self.is_frequent)(&sentences);
        self.found.extend(is_frequent.then_some((pattern, sentences)));
        is_frequent
    }

    fn extend(&mut self, start: &[Element], occurrences: &[Occurrence]) {
        let mut next: IndexMap<Element, Vec<Occurrence>, FxBuildHasher> = IndexMap::default();
        for &(sentence, place) in occurrences {
            for element in
                self.sentences[sentence as usize].get(place as usize).into_iter().flat_map(Element::all_of)
            {
                next.entry(element).or_default().push((sentence, place + 1));
            }
        }
        for (element, occurrences) in next {
            let pattern = [start, &[element]].concat();
            let open = [&pattern[..], &[Element::Gap]].concat();
            if !self.keep(open.clone(), occurrences.iter().copied()) {
                continue;
            }
            let at_end = occurrences
                .iter()
                .copied()
                .filter(|&(sentence, end)| end == self.length(sentence))
                .collect_vec();
            let gaps = pattern.iter().filter(|element| **element == Element::Gap).count();
            self.keep(pattern.clone(), at_end.into_iter());
            if pattern.len() - gaps < self.longest {
                self.extend(&pattern, &occurrences);
                // One gap keeps the work linear in a sentence's length. A clause can join patterns.
                if gaps == 0 {
                    self.extend(&open, &self.after_gap(&occurrences));
                }
            }
        }
    }
}
