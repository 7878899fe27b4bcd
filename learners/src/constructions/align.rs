//! Finds which word of a sentence says which concept of its message, from co-occurrence alone.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wugbench_datasets::{Answer, Input, Symbol};

use super::choice::bindings;

/// A word can mean a concept only if the concept is in this share of the word's messages.
const LEAST_RELIABILITY: f64 = 0.9;

/// For each word of a sentence, the role and the concept that it says. A grammatical word has none.
pub(super) type Alignment = Vec<Option<(Symbol, Symbol)>>;

pub(super) fn align(pairs: &[(Input, Answer)]) -> Vec<Alignment> {
    let (mut concepts, mut words, mut together) =
        (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    for (message, sentence) in pairs {
        let (own_concepts, own_words) =
            (message.symbols().unique().collect_vec(), sentence.iter().copied().unique().collect_vec());
        own_concepts.iter().for_each(|&concept| *concepts.entry(concept).or_insert(0.0) += 1.0);
        own_words.iter().for_each(|&word| *words.entry(word).or_insert(0.0) += 1.0);
        own_concepts
            .iter()
            .cartesian_product(&own_words)
            .for_each(|(&concept, &word)| *together.entry((concept, word)).or_insert(0.0) += 1.0);
    }
    let dice = |concept: Symbol, word: Symbol| {
        let both: f64 = together[&(concept, word)];
        (both >= LEAST_RELIABILITY * words[&word]).then(|| 2.0 * both / (concepts[&concept] + words[&word]))
    };
    let first =
        pairs.iter().map(|(message, sentence)| link(message, sentence, dice, |_, _| 0.0)).collect_vec();

    // Two new words in one sentence tie. What usually stands beside each role then tells them apart.
    let mut neighbours: FxHashMap<_, f64> = FxHashMap::default();
    for ((_, sentence), alignment) in pairs.iter().zip(&first) {
        for (place, (role, _)) in
            alignment.iter().enumerate().filter_map(|(place, link)| Some((place, (*link)?)))
        {
            setting(sentence, place)
                .into_iter()
                .for_each(|clue| *neighbours.entry((role, clue)).or_default() += 1.0);
        }
    }
    let second = |(message, sentence): &(Input, Answer)| {
        let fit = |role, place| {
            setting(sentence, place)
                .iter()
                .map(|&clue| neighbours.get(&(role, clue)).unwrap_or(&0.0).ln_1p())
                .sum()
        };
        link(message, sentence, dice, fit)
    };
    pairs.iter().map(second).collect()
}

/// The words before and after a place, and the place itself.
fn setting(sentence: &[Symbol], place: usize) -> [(u8, Option<Symbol>); 3] {
    let before = place.checked_sub(1).map(|before| sentence[before]);
    [(0, before), (1, sentence.get(place + 1).copied()), (2, Some(Symbol::position(place)))]
}

/// Competitive linking: the best pair first, and each word and each concept once.
fn link(
    message: &Input,
    sentence: &[Symbol],
    association: impl Fn(Symbol, Symbol) -> Option<f64>,
    fit: impl Fn(Symbol, usize) -> f64,
) -> Alignment {
    let bound = bindings(message).collect_vec();
    let candidates = (0..bound.len()).cartesian_product(0..sentence.len()).filter_map(|(binding, place)| {
        let (role, concept) = bound[binding];
        Some((association(concept, sentence[place])?, fit(role, place), binding, place))
    });
    let (mut alignment, mut is_said) = (vec![None; sentence.len()], vec![false; bound.len()]);
    for (.., binding, place) in candidates.sorted_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1))) {
        if alignment[place].is_none() && !std::mem::replace(&mut is_said[binding], true) {
            alignment[place] = Some(bound[binding]);
        }
    }
    keep_phrases_together(&mut alignment);
    alignment
}

/// Where several roles have one concept, such as DEF, they take its words in the order of their other words.
fn keep_phrases_together(alignment: &mut Alignment) {
    let linked =
        alignment.iter().enumerate().filter_map(|(place, link)| Some((place, (*link)?))).collect_vec();
    let by_concept = linked.iter().into_group_map_by(|(_, (_, concept))| *concept);
    let is_own = |concept: &Symbol| by_concept[concept].len() == 1;
    let anchor = |role: Symbol| {
        linked.iter().find(|(_, (other, concept))| *other == role && is_own(concept)).map(|(place, _)| *place)
    };
    for links in by_concept.values().filter(|links| links.len() > 1) {
        let in_order = links.iter().map(|(_, link)| *link).sorted_by_key(|&(role, _)| (anchor(role), role));
        links.iter().zip(in_order).for_each(|((place, _), link)| alignment[*place] = Some(link));
    }
}
