//! Comprehension: finds the construction and the phrases that best explain a sentence.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wugbench_datasets::{Binding, Input, Symbol};

use super::{Construction, Grammar, Slot};

/// What is added to every count, so that a new word in a role is unlikely but possible.
const SMOOTHING: f64 = 0.1;

pub(super) struct Parser<'a> {
    grammar: &'a Grammar,
    meanings: FxHashMap<Symbol, Symbol>,
}

impl<'a> Parser<'a> {
    pub fn new(grammar: &'a Grammar) -> Self {
        let rarest_first = grammar.lexicon.iter().sorted_by_key(|(_, entry)| entry.count);
        let meanings = rarest_first
            .flat_map(|(&concept, entry)| entry.words.values().flatten().map(move |word| (word, concept)));
        Self { grammar, meanings: meanings.collect() }
    }

    /// An empty message if no construction fits.
    pub fn parse(&self, words: &[Symbol]) -> Input {
        let parses =
            self.grammar.constructions.iter().filter_map(|construction| self.fit(construction, words));
        parses.min_by(|a, b| b.0.total_cmp(&a.0)).map_or_default(|(_, message)| message)
    }

    /// The log probability of a phrase: of its concepts in this slot, and of their order.
    fn likelihood(&self, construction: &Construction, role: Symbol, words: &[Symbol]) -> Option<f64> {
        let concepts: Vec<Symbol> =
            words.iter().map(|word| self.meanings.get(word).copied()).collect::<Option<_>>()?;
        let (lexicon, total) = (&self.grammar.lexicon, construction.count as f64);
        let in_slot = |concept: &Symbol| {
            let count = construction.fillers.get(&(role, *concept)).map_or_default(|&count| count as f64);
            ((count + SMOOTHING) / (total + SMOOTHING * lexicon.len() as f64)).ln()
        };
        let share =
            |part: usize, whole: usize| ((part as f64 + SMOOTHING) / (whole as f64 + 2.0 * SMOOTHING)).ln();
        let in_place = |(index, concept): (usize, &Symbol)| {
            let entry = &lexicon[concept];
            let side =
                |count, is_so: bool| share(if is_so { count } else { entry.count - count }, entry.count);
            side(entry.preceded, index > 0) + side(entry.followed, index + 1 < concepts.len())
        };
        Some(
            concepts.iter().map(in_slot).sum::<f64>()
                + concepts.iter().enumerate().map(in_place).sum::<f64>(),
        )
    }

    /// The best division of the words among the slots, by dynamic programming.
    fn fit(&self, construction: &Construction, words: &[Symbol]) -> Option<(f64, Input)> {
        let mut best: Vec<Option<(f64, Vec<Binding>)>> = vec![None; words.len() + 1];
        best[0] = Some(((construction.count as f64).ln(), Vec::new()));
        for &slot in &construction.slots {
            let mut next = vec![None; words.len() + 1];
            for (start, (score, bound)) in
                best.iter().enumerate().filter_map(|(start, best)| Some((start, best.as_ref()?)))
            {
                let longest =
                    if matches!(slot, Slot::Phrase(_)) { self.grammar.longest_phrase + 1 } else { 1 };
                for end in start + 1..=words.len().min(start + longest) {
                    let said = &words[start..end];
                    let (gain, role) = match slot {
                        Slot::Word(word) => ((said[0] == word).then_some(0.0), None),
                        Slot::Concept(role, concept) => {
                            ((self.meanings.get(&said[0]) == Some(&concept)).then_some(0.0), Some(role))
                        }
                        Slot::Phrase(role) => (self.likelihood(construction, role, said), Some(role)),
                    };
                    let Some(score) = gain.map(|gain| score + gain) else { break };
                    if next[end].as_ref().is_none_or(|(other, _): &(f64, _)| score > *other) {
                        let new = role
                            .iter()
                            .cartesian_product(said)
                            .map(|(&role, word)| Binding::symbol(role, self.meanings[word]));
                        next[end] = Some((score, bound.iter().copied().chain(new).collect()));
                    }
                }
            }
            best = next;
        }
        let (score, bound) = best.pop()??;
        Some((
            score,
            Input::message(bound, self.grammar.frames.get_index(construction.frame)?.0.events.clone()),
        ))
    }
}
