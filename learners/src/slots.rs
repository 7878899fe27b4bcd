//! Answers made of slots that are decided one apart from another, as by SPA and SNoW.

use itertools::Itertools;
use wugbench_datasets::{Answer, Symbol};

use crate::Candidate;

/// The belief in each symbol of one slot, likeliest first.
pub(crate) type Beliefs = Vec<(Symbol, f64)>;

/// What a slot holds: the answer's symbol, or the blank that pads it.
pub(crate) fn symbol_at(answer: &[Symbol], slot: usize) -> Symbol {
    answer.get(slot).copied().unwrap_or(Symbol::BLANK)
}

/// Drops the padding. A blank between symbols stays, and makes the answer wrong.
pub(crate) fn answer(slots: &[Symbol]) -> Answer {
    slots[..slots.iter().rposition(|&symbol| symbol != Symbol::BLANK).map_or_default(|last| last + 1)].into()
}

/// Sorts by falling belief. Ties keep their order.
pub(crate) fn rank<T>(beliefs: &mut [(T, f64)]) {
    beliefs.sort_by(|a, b| b.1.total_cmp(&a.1));
}

pub(crate) fn score(slots: &[Beliefs], answer: &[Symbol]) -> f64 {
    let belief = |(slot, beliefs): (usize, &Beliefs)| {
        beliefs
            .iter()
            .find(|(symbol, _)| *symbol == symbol_at(answer, slot))
            .map_or_default(|(_, belief)| *belief)
    };
    if answer.len() > slots.len() { 0.0 } else { slots.iter().enumerate().map(belief).product() }
}

/// The `count` answers with the highest product of beliefs.
pub(crate) fn top(slots: &[Beliefs], count: usize) -> Vec<Candidate> {
    let mut best = vec![(Vec::new(), 1.0)];
    for beliefs in slots {
        let extended = best.iter().cartesian_product(beliefs.iter().take(count));
        let mut extended = extended
            .map(|((start, score), (symbol, belief))| ((start, *symbol), score * belief))
            .collect_vec();
        rank(&mut extended);
        let kept = extended.into_iter().take(count);
        best = kept.map(|((start, symbol), score)| ([&start[..], &[symbol]].concat(), score)).collect();
    }
    best.into_iter().map(|(symbols, score)| Candidate { answer: answer(&symbols), score }).collect()
}

/// Turns strengths into beliefs.
pub(crate) fn softmax(mut strengths: Beliefs) -> Beliefs {
    rank(&mut strengths);
    let most = strengths[0].1;
    let total: f64 = strengths.iter().map(|(_, strength)| (strength - most).exp()).sum();
    strengths.iter_mut().for_each(|(_, strength)| *strength = (*strength - most).exp() / total);
    strengths
}
