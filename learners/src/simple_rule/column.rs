//! The commonest answer, given the one column or word that predicts best.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Input, Kind, Schema, Symbol};

use super::{Ordered, commonest};
use crate::TrainSet;
use crate::units::{Bins, Vocabulary};

/// The clue is chosen on at most this many examples.
const MOST_SAMPLED: usize = 20_000;
/// Only this many of the commonest words are tried.
const MOST_WORDS: usize = 100;
/// Only this many of a sentence's first positions are tried.
const MOST_POSITIONS: usize = 3;

/// The one thing that the rule looks at.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Clue {
    /// A column, a role, or a position in a sentence.
    Role(Symbol),
    LastWord,
    HasWord(Symbol),
}

#[derive(Serialize, Deserialize)]
pub(super) struct ByColumn {
    bins: Bins,
    clue: Clue,
    answers: Ordered<Symbol, Answer>,
    otherwise: Answer,
}

impl Clue {
    /// The blank if the input has no value.
    fn value(self, bins: &Bins, input: &Input) -> Symbol {
        let found = match self {
            Self::Role(role) => input
                .bindings
                .iter()
                .rfind(|binding| binding.role() == role)
                .and_then(|&binding| Some(bins.filler(binding)?.0)),
            Self::LastWord => input.symbols().last(),
            Self::HasWord(word) => input.symbols().find(|&other| other == word),
        };
        found.unwrap_or(Symbol::BLANK)
    }

    fn all(kind: Kind, inputs: &[&Input]) -> Vec<Self> {
        let roles = inputs.iter().flat_map(|input| input.bindings.iter()).map(|binding| binding.role());
        let roles = roles.collect::<Vocabulary<_>>().into_iter().map(Self::Role);
        if !matches!(kind, Kind::Text | Kind::Clauses | Kind::Comprehension) {
            return roles.collect();
        }
        let counts = inputs.iter().flat_map(|input| input.symbols()).counts();
        let words = counts.into_iter().k_smallest_by_key(MOST_WORDS, |&(word, count)| (Reverse(count), word));
        roles
            .take(MOST_POSITIONS)
            .chain([Self::LastWord])
            .chain(words.map(|(word, _)| Self::HasWord(word)))
            .collect()
    }
}

/// How many examples get their own answer from the others that have their value. A plain count would
/// favour a column whose values all differ. The answers are numbered, and 0 is the commonest.
fn right_when_left_out(cases: impl Iterator<Item = (Symbol, usize)>) -> usize {
    let mut counts: FxHashMap<(Symbol, usize), usize> = FxHashMap::default();
    cases.for_each(|case| *counts.entry(case).or_default() += 1);
    let ranked = counts
        .into_iter()
        .map(|((value, answer), count)| (value, Reverse(count), answer))
        .sorted_unstable()
        .collect_vec();
    let right = |answers: &[(_, Reverse<usize>, usize)]| match *answers {
        [(_, Reverse(1), answer)] => usize::from(answer == 0),
        // Without one of its examples, the best answer may fall behind the next.
        [(_, Reverse(most), best), (_, next, rival), ..] if (Reverse(most - 1), best) > (next, rival) => 0,
        [(_, Reverse(most), _), ..] => most,
        [] => 0,
    };
    ranked.chunk_by(|a, b| a.0 == b.0).map(right).sum()
}

impl ByColumn {
    pub fn fit(train: &TrainSet) -> Self {
        let mut counts: Ordered<&Answer, usize> = Ordered::default();
        train.targets.iter().for_each(|target| *counts.entry(target).or_default() += 1);
        counts.sort_by_key(|_, count| Reverse(*count));

        let step = train.inputs.len().div_ceil(MOST_SAMPLED);
        let inputs = train.inputs.iter().step_by(step).collect_vec();
        let numbers =
            train.targets.iter().step_by(step).filter_map(|target| counts.get_index_of(target)).collect_vec();
        let bins = Bins::fit(&train.inputs);
        let merit = |clue: &Clue| {
            right_when_left_out(
                inputs.iter().map(|input| clue.value(&bins, input)).zip(numbers.iter().copied()),
            )
        };
        let clues = Clue::all(train.schema.kind, &inputs);
        let clue = clues.into_iter().min_by_key(|clue| Reverse(merit(clue))).unwrap_or(Clue::LastWord);

        // In this order, a tie goes to the answer that is commoner in all.
        let cases = train.inputs.iter().map(|input| clue.value(&bins, input)).zip(&train.targets);
        let cases = cases.sorted_by_cached_key(|(_, target)| counts.get_index_of(target));
        let otherwise = counts.keys().next().map_or_default(|&answer| answer.clone());
        let mut answers = commonest(cases);
        answers.retain(|_, answer| **answer != otherwise);
        let answers = answers.into_iter().map(|(value, answer)| (value, answer.clone())).collect();
        Self { bins, clue, answers, otherwise }
    }

    pub fn answer(&self, input: &Input) -> Answer {
        self.answers.get(&self.clue.value(&self.bins, input)).unwrap_or(&self.otherwise).clone()
    }

    pub fn explain(&self, schema: &Schema) -> String {
        let mut text = match self.clue {
            Clue::Role(role) => format!("The answer by `{role}` alone:\n"),
            Clue::LastWord => "The answer by the last word alone:\n".to_owned(),
            Clue::HasWord(word) => format!("The answer by whether `{word}` occurs:\n"),
        };
        for (&value, answer) in &self.answers {
            let value = if value == Symbol::BLANK { "(absent)" } else { value.name() };
            text += &format!("  {value} -> {}\n", schema.show(answer));
        }
        text + &format!("  otherwise -> {}\n", schema.show(&self.otherwise))
    }
}
