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

/// The beginnings of sentences. Node 0 is the empty one.
struct Trie {
    nodes: Vec<Node>,
    /// Few nodes have a second child, so this stays small enough for the cache.
    later_children: FxHashMap<(u32, Symbol), u32>,
}

struct Node {
    word: Symbol,
    parent: u32,
    first_child: Option<u32>,
    /// The last example that ends here and is not yet placed.
    waiting: Option<u32>,
}

impl Node {
    fn new(word: Symbol, parent: u32) -> Self {
        Self { word, parent, first_child: None, waiting: None }
    }
}

impl Trie {
    /// Adds the child if it is new.
    fn child(&mut self, parent: u32, word: Symbol) -> u32 {
        let new = self.nodes.len() as u32;
        let mut child = *self.nodes[parent as usize].first_child.get_or_insert(new);
        if child != new && self.nodes[child as usize].word != word {
            child = *self.later_children.entry((parent, word)).or_insert(new);
        }
        if child == new {
            self.nodes.push(Node::new(word, parent));
        }
        child
    }
}

/// Each example is in exactly one sentence, and the longest sentence is first. Where two sentences
/// start alike their first examples may swap, which changes nothing: the network is in one state.
pub(super) fn sentences(inputs: &[Input]) -> Vec<Sentence> {
    let mut trie = Trie { nodes: vec![Node::new(Symbol::BLANK, 0)], later_children: FxHashMap::default() };
    // For each example: its length and node, and the example that waits there behind it.
    let (mut ends, mut behind) = (Vec::with_capacity(inputs.len()), Vec::with_capacity(inputs.len()));
    // The words and nodes of the last input, which the next one usually continues.
    let mut path = Vec::<(Symbol, u32)>::new();
    for (example, input) in (0..).zip(inputs) {
        let (mut node, mut length) = (0, 0);
        for word in input.symbols().pad_using(1, |_| Symbol::BLANK) {
            if path.get(length).is_none_or(|step| step.0 != word) {
                path.truncate(length);
                path.push((word, trie.child(node, word)));
            }
            (node, length) = (path[length].1, length + 1);
        }
        behind.push(trie.nodes[node as usize].waiting.replace(example));
        ends.push((length as u32, node));
    }
    ends.sort_by_key(|&(length, _)| Reverse(length));
    let mut sentences = Vec::new();
    for (length, mut place) in ends {
        if trie.nodes[place as usize].waiting.is_none() {
            continue;
        }
        let (mut words, mut examples) = (vec![Symbol::BLANK; length as usize], vec![None; length as usize]);
        for (word, example) in words.iter_mut().zip(&mut examples).rev() {
            let node = &mut trie.nodes[place as usize];
            (*word, *example, place) = (node.word, node.waiting.map(|own| own as usize), node.parent);
            node.waiting = example.and_then(|example| behind[example]);
        }
        sentences.push(Sentence { words, examples });
    }
    sentences
}

#[test]
fn each_example_stands_once_at_the_end_of_its_words() {
    let words = |text: &str| text.split(' ').map(Symbol::new).collect_vec();
    let texts = ["a", "b", "a a", "a b", "a c", "a b a", "b b a"].map(words);
    for texts in std::iter::repeat_n(texts, 4).multi_cartesian_product() {
        let inputs = texts.iter().map(|words| Input::sequence(words.clone(), Vec::new())).collect_vec();
        let (sentences, mut placed) = (sentences(&inputs), Vec::new());
        for sentence in &sentences {
            assert!(sentence.examples.last().unwrap().is_some());
            for (length, example) in (1..).zip(&sentence.examples) {
                placed.extend(example.map(|example| (example, sentence.words[..length].to_vec())));
            }
        }
        placed.sort();
        assert_eq!(placed, texts.into_iter().enumerate().collect_vec());
        assert!(sentences.is_sorted_by_key(|sentence| Reverse(sentence.words.len())));
    }
}
