//! Puts the examples of one sentence, each of which has the words so far, back into one sequence.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wugbench_datasets::{Input, Symbol};

pub(super) struct Sentence {
    pub words: Vec<Symbol>,
    /// For each word, the example whose input ends with it. A comma has none.
    pub examples: Vec<Option<usize>>,
}

/// Each example is in exactly one sentence, and the longest sentence is first. Where two sentences
/// start alike their first examples may swap, which changes nothing: the network is in one state.
pub(super) fn sentences(inputs: &[Input]) -> Vec<Sentence> {
    // A trie of the inputs. Each node lists the examples that end there and are not yet placed.
    let (mut children, mut waiting) = (FxHashMap::default(), vec![Vec::new()]);
    let words = |example: usize| inputs[example].symbols().pad_using(1, |_| Symbol::BLANK);
    // The words and nodes of the last input, which the next one usually continues.
    let (mut ends, mut lengths, mut path) = (Vec::new(), Vec::new(), Vec::<(Symbol, usize)>::new());
    for example in 0..inputs.len() {
        let (mut node, mut length) = (0, 0);
        for word in words(example) {
            if path.get(length).is_none_or(|step| step.0 != word) {
                let child = *children.entry((node, word)).or_insert_with(|| {
                    waiting.push(Vec::new());
                    waiting.len() - 1
                });
                path.truncate(length);
                path.push((word, child));
            }
            (node, length) = (path[length].1, length + 1);
        }
        waiting[node].push(example);
        ends.push(node);
        lengths.push(length);
    }
    let mut sentences = Vec::new();
    for example in (0..inputs.len()).sorted_by_cached_key(|&example| Reverse(lengths[example])) {
        if !waiting[ends[example]].is_empty() {
            let (words, mut node) = (words(example).collect_vec(), 0);
            let next = |&word: &Symbol| {
                node = children[&(node, word)];
                waiting[node].pop()
            };
            sentences.push(Sentence { examples: words.iter().map(next).collect(), words });
        }
    }
    sentences
}
