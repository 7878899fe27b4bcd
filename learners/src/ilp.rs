//! A relational learner of sentence frames: FOIL's covering search, over patterns with gaps.
//!
//! A literal says that the sentence matches a pattern of words, classes and gaps, or that it does
//! not. A beam search joins literals into the clause with the best estimated precision. The
//! sentences that it covers are set aside, and the search repeats while a clause is worth having.

mod mine;

use anyhow::Result;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::Symbol;

use crate::lists::Lists;
use crate::neural::keep_best;
use crate::patterns::{self, Clause, Program, Reader, Reading};
use crate::{FitContext, Learner, Model, TrainSet, unpack};
use mine::Miner;

/// A pattern that few positives match may still serve as an exception, if this share of all sentences do.
const EXCEPTION_SHARE: f64 = 0.005;

#[derive(SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Ilp {
    #[serde(flatten)]
    pub reading: Reading,
    /// The positives that a clause must cover.
    #[default(5)]
    #[schemars(range(min = 1))]
    pub support: usize,
    /// The most words and classes in a pattern.
    #[default(3)]
    #[schemars(range(min = 1, max = 5))]
    pub pattern: usize,
    /// The most literals in a clause.
    #[default(4)]
    #[schemars(range(min = 1, max = 10))]
    pub literals: usize,
    /// The clauses that the search keeps at each length.
    #[default(30)]
    #[schemars(range(min = 1, max = 100))]
    pub beam: usize,
    /// The weight of the prior in a clause's m-estimate of precision. More favours broad clauses.
    #[default(4.0)]
    #[schemars(range(min = 0.0))]
    pub m: f64,
    /// A clause is kept only if its estimate is above this. Below 1, it tolerates noise.
    #[default(0.5)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub precision: f64,
}

/// A clause in the making.
#[derive(Clone)]
struct Draft {
    /// Each pattern's number, and whether it must match.
    literals: Vec<(usize, bool)>,
    covered: Vec<u32>,
}

struct Search<'a> {
    options: &'a Ilp,
    sentences_of: &'a Lists<u32>,
    patterns_of: &'a Lists<u32>,
    is_positive: Vec<bool>,
    prior: f64,
}

impl Search<'_> {
    /// For each pattern, its negatives and its positives among these sentences.
    fn tally(&self, sentences: &[u32]) -> Vec<[u32; 2]> {
        let mut tallies = vec![[0; 2]; self.sentences_of.len()];
        for &sentence in sentences {
            let side = usize::from(self.is_positive[sentence as usize]);
            self.patterns_of
                .get(sentence as usize)
                .iter()
                .for_each(|&pattern| tallies[pattern as usize][side] += 1);
        }
        tallies
    }

    fn counts(&self, sentences: &[u32]) -> [u32; 2] {
        let positives = sentences.iter().filter(|&&sentence| self.is_positive[sentence as usize]).count();
        [(sentences.len() - positives) as u32, positives as u32]
    }

    fn estimate(&self, [negatives, positives]: [u32; 2]) -> f64 {
        (f64::from(positives) + self.options.m * self.prior)
            / (f64::from(negatives + positives) + self.options.m)
    }

    fn refined(&self, draft: &Draft, (pattern, wanted): (usize, bool)) -> Draft {
        let matching = self.sentences_of.get(pattern);
        let covered = draft
            .covered
            .iter()
            .copied()
            .filter(|sentence| matching.binary_search(sentence).is_ok() == wanted);
        Draft { literals: [&draft.literals[..], &[(pattern, wanted)]].concat(), covered: covered.collect() }
    }

    /// The best clause for the sentences that remain, whose tallies are given.
    fn best(&self, remaining: &[u32], first_tallies: &[[u32; 2]]) -> Option<Draft> {
        let (mut beam, mut best) =
            (vec![Draft { literals: Vec::new(), covered: remaining.to_vec() }], Vec::new());
        for depth in 0..self.options.literals {
            let mut next = Vec::new();
            for draft in &beam {
                let (all, own) =
                    (self.counts(&draft.covered), (depth > 0).then(|| self.tally(&draft.covered)));
                let before = self.estimate(all);
                for (pattern, &matching) in own
                    .as_deref()
                    .unwrap_or(first_tallies)
                    .iter()
                    .enumerate()
                    .filter(|(_, counts)| **counts != [0; 2])
                {
                    let others = [all[0] - matching[0], all[1] - matching[1]];
                    // A clause starts with something that the sentence has.
                    for (wanted, counts) in [(true, matching), (false, others)].into_iter().take(depth + 1) {
                        if counts[1] as usize >= self.options.support && self.estimate(counts) > before {
                            let gain = f64::from(counts[1]) * (self.estimate(counts) / before).log2();
                            keep_best(&mut next, self.options.beam, (draft, (pattern, wanted)), gain);
                        }
                    }
                }
            }
            beam = next.into_iter().map(|((draft, literal), _)| self.refined(draft, literal)).collect();
            for draft in &beam {
                keep_best(&mut best, 1, draft.clone(), self.estimate(self.counts(&draft.covered)));
            }
        }
        let (draft, estimate) = best.pop()?;
        let [negatives, positives] = self.counts(&draft.covered);
        (estimate > self.options.precision && positives > negatives).then_some(draft)
    }
}

impl Learner for Ilp {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let (labels, otherwise) = patterns::labels(train)?;
        let (reader, sentences) = Reader::fit(self.reading, train);
        let is_frequent = |matching: &[u32]| {
            let positives =
                matching.iter().filter(|&&sentence| labels[sentence as usize] != otherwise).count();
            positives >= self.support
                || matching.len() >= self.support.max((EXCEPTION_SHARE * labels.len() as f64) as usize)
        };
        let (patterns, sentences_of) = Miner {
            sentences: &sentences,
            is_frequent: &is_frequent,
            longest: self.pattern,
            found: Vec::new(),
        }
        .mine();
        let patterns_of = sentences_of.transpose(sentences.len());

        let (mut clauses, mut remaining) = (Vec::new(), (0..labels.len() as u32).collect_vec());
        let rarest_first =
            labels.iter().copied().counts().into_iter().sorted_by_key(|&(label, count)| (count, label));
        for (label, count) in rarest_first.filter(|&(label, _)| label != otherwise) {
            let is_positive = labels.iter().map(|&other: &Symbol| other == label).collect();
            let prior = count as f64 / labels.len() as f64;
            let search = Search {
                options: self,
                sentences_of: &sentences_of,
                patterns_of: &patterns_of,
                is_positive,
                prior,
            };
            let mut tallies = search.tally(&remaining);
            while let Some(Draft { literals, covered }) = search.best(&remaining, &tallies) {
                remaining.retain(|sentence| covered.binary_search(sentence).is_err());
                tallies
                    .iter_mut()
                    .zip(search.tally(&covered))
                    .for_each(|(all, gone)| *all = [all[0] - gone[0], all[1] - gone[1]]);
                clauses.push(Clause {
                    label,
                    literals: literals
                        .into_iter()
                        .map(|(pattern, wanted)| (patterns[pattern].clone(), wanted))
                        .collect(),
                });
            }
        }
        Ok(Box::new(Program::new(reader, clauses, otherwise, &sentences, &labels)))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Program>(saved)?))
    }
}
