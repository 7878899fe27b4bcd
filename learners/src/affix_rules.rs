//! A symbolic learner of affixes and stem changes, for any language.
//!
//! 1. Each pair is aligned, and read as an edit of the lemma's start and an edit of its stem and end.
//! 2. For each set of tags, the edits are counted under ever narrower conditions on the lemma: its
//!    endings, its last vowel, or its beginnings.
//! 3. A new lemma gets the edits that its conditions favour. A narrow condition overrides a wide one
//!    in proportion to its examples, and similar sets of tags lend theirs.
//!
//! Where few or no examples fit, forms are also made by analogy with other sets of tags.
//!
//! Which end of the lemma matters, and how much is lent, is chosen by predicting training pairs from
//! the other ones. A pair that was seen is simply remembered.

mod analogy;
mod contexts;
mod explain;
mod half;

use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Feature, Input, Symbol, edit};

use crate::units::Vocabulary;
use crate::{Candidate, Explain, FitContext, Learner, Model, Prediction, TrainSet, pack, slots, unpack};
use contexts::{CHAINS, Vowels};
use half::{ANY_LEMMA, Half};

/// The other sets of tags that lend their examples to one.
const LENDERS: usize = 6;
/// The edits of each half that a prediction combines.
const EDITS_COMBINED: [usize; 2] = [3, 8];
/// With this many fitting examples, the rules need no analogy.
const ENOUGH_SUPPORT: f64 = 4.0;
/// What the rules weigh against analogies when all their examples are lent.
const LENT_SUPPORT: f64 = 0.05;
/// The belief in a pair that training showed. The rules share the rest.
const REMEMBERED: f64 = 0.9;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct AffixRules;

/// A distinct training pair.
struct Case {
    lemma: Vec<Symbol>,
    tagset: u32,
    contexts: [Vec<u64>; 3],
}

/// A lemma and a set of tags, to be inflected.
struct Query<'a> {
    lemma: &'a [Symbol],
    contexts: &'a [Vec<u64>; 3],
    /// `None` if training lacks it.
    tagset: Option<u32>,
    similar: &'a [(u32, f64)],
}

struct Grammar {
    /// Each training input with its commonest form, in the order of `cases`. It is all that is saved.
    pairs: IndexMap<Input, Answer, FxBuildHasher>,
    cases: Vec<Case>,
    vowels: Vowels,
    tagsets: Vocabulary<Arc<[Feature]>>,
    /// For each set of tags, those that lend to it.
    similar: Vec<Vec<(u32, f64)>>,
    halves: [Half; 2],
}

impl Learner for AffixRules {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        train.require_inflection()?;
        Ok(Box::new(Grammar::new(train.commonest_targets())))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let pairs: Vec<(Input, Answer)> = unpack(saved)?;
        ensure!(!pairs.is_empty(), "the saved model has no example");
        Ok(Box::new(Grammar::new(pairs.into_iter().collect())))
    }
}

/// The share of two sets' tags that both have. It is never quite zero.
fn likeness(these: &[Feature], those: &[Feature]) -> f64 {
    let shared = these.iter().filter(|tag| those.contains(tag)).count();
    (shared as f64 + 0.1) / ((these.len() + those.len() - shared) as f64 + 0.1)
}

/// Adds up the beliefs in each form, and puts the likeliest first.
fn pooled(beliefs: impl Iterator<Item = (Answer, f64)>) -> Vec<(Answer, f64)> {
    let mut forms: IndexMap<Answer, f64, FxBuildHasher> = IndexMap::default();
    beliefs.for_each(|(form, belief)| *forms.entry(form).or_default() += belief);
    let mut forms = forms.into_iter().collect_vec();
    slots::rank(&mut forms);
    forms
}

impl Grammar {
    fn new(pairs: IndexMap<Input, Answer, FxBuildHasher>) -> Self {
        let vowels = Vowels::find(pairs.values().map(|form| &form[..]));
        let mut tagsets = Vocabulary::default();
        let case = |input: &Input| {
            let (lemma, tagset) =
                (input.symbols().collect_vec(), tagsets.insert_full(input.features.clone()).0 as u32);
            Case { contexts: CHAINS.map(|chain| chain.contexts(&lemma, &vowels)), lemma, tagset }
        };
        let cases = pairs.keys().map(case).collect_vec();
        let (starts, ends) = cases
            .iter()
            .zip(pairs.values())
            .map(|(case, form)| edit::halves(&case.lemma, form).into())
            .unzip();
        let halves = [starts, ends].map(|edits| Half::count(&cases, edits));
        let mut grammar = Self { pairs, cases, vowels, tagsets, similar: Vec::new(), halves };
        grammar.similar = grammar.tagsets.iter().map(|tags| grammar.lenders(tags)).collect();

        let Self { cases, similar, halves, .. } = &mut grammar;
        for half in halves {
            half.tune(cases.len(), |case| {
                let Case { lemma, tagset, contexts } = &cases[case];
                Query { lemma, contexts, tagset: Some(*tagset), similar: &similar[*tagset as usize] }
            });
        }
        grammar
    }

    /// The sets of tags that are most like this one, in their tags and, if it was seen, in their edits.
    fn lenders(&self, tags: &Arc<[Feature]>) -> Vec<(u32, f64)> {
        let own = self.tagsets.get_index_of(tags).map(|own| own as u32);
        let edits = |tagset| self.halves[1].seen(tagset, ANY_LEMMA);
        let product = |a: u32, b: u32| -> f64 {
            let shared = edits(a).iter().filter_map(|(edit, count)| {
                Some(f64::from(*count) * f64::from(edits(b).iter().find(|other| other.0 == *edit)?.1))
            });
            shared.sum()
        };
        let others = (0..).zip(&self.tagsets).filter(|(other, _)| Some(*other) != own);
        let mut lenders = others.map(|(other, others)| (other, likeness(tags, others))).collect_vec();
        slots::rank(&mut lenders);
        lenders.truncate(8 * LENDERS);
        for (other, weight) in &mut lenders {
            *weight *= match own {
                Some(own) => {
                    0.05 + (product(own, *other).powi(2) / (product(own, own) * product(*other, *other)))
                }
                None => weight.powi(3),
            };
        }
        slots::rank(&mut lenders);
        lenders.truncate(LENDERS);
        lenders
    }

    /// The training pairs with the input's tags whose edit of the stem and end fits its lemma.
    fn support(&self, input: &Input) -> u32 {
        let (half, lemma) = (&self.halves[1], input.symbols().collect_vec());
        let seen = self
            .tagsets
            .get_index_of(&input.features)
            .map_or(&[][..], |tagset| half.seen(tagset as u32, ANY_LEMMA));
        seen.iter().filter(|(edit, _)| half.fits(*edit, &lemma)).map(|(_, count)| count).sum()
    }

    /// All the candidates, likeliest first.
    fn forms(&self, input: &Input, edits: [usize; 2]) -> Vec<(Answer, f64)> {
        let (by_rule, support) = (self.by_rule(input, edits), f64::from(self.support(input)));
        let by_analogy = if support < ENOUGH_SUPPORT && !self.pairs.contains_key(input) {
            self.by_analogy(input)
        } else {
            Vec::new()
        };
        let for_rules = support + LENT_SUPPORT;
        let total = for_rules + by_analogy.iter().map(|(_, weight)| weight).sum::<f64>();
        pooled(
            by_rule
                .into_iter()
                .map(|(form, belief)| (form, for_rules * belief))
                .chain(by_analogy)
                .map(|(form, weight)| (form, weight / total)),
        )
    }

    /// The forms that memory and the best `edits` of each half give, likeliest first.
    fn by_rule(&self, input: &Input, edits: [usize; 2]) -> Vec<(Answer, f64)> {
        let lemma = &input.symbols().collect_vec();
        let tagset = self.tagsets.get_index_of(&input.features);
        let similar =
            &tagset.map_or_else(|| self.lenders(&input.features), |tagset| self.similar[tagset].clone());
        let contexts = &CHAINS.map(|chain| chain.contexts(lemma, &self.vowels));
        let query = Query { lemma, contexts, tagset: tagset.map(|tagset| tagset as u32), similar };
        let unchanged = Vec::new();
        let [starts, ends] = [0, 1].map(|half| {
            let mut beliefs = self.halves[half].beliefs(&query);
            beliefs.extend(beliefs.is_empty().then_some((&unchanged, 1.0)));
            slots::rank(&mut beliefs);
            beliefs.truncate(edits[half]);
            beliefs
        });

        let remembered = self.pairs.get(input).map(|form| (form.clone(), REMEMBERED));
        let for_rules = if remembered.is_some() { 1.0 - REMEMBERED } else { 1.0 };
        let combine = |((start, of_start), (end, of_end)): (&(&edit::Edit, f64), &(&edit::Edit, f64))| {
            (edit::apply(start.iter().chain(*end), lemma).into(), for_rules * of_start * of_end)
        };
        pooled(remembered.into_iter().chain(starts.iter().cartesian_product(&ends).map(combine)))
    }
}

impl Model for Grammar {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        let form = |input| {
            self.pairs
                .get(input)
                .cloned()
                .unwrap_or_else(|| self.forms(input, EDITS_COMBINED).swap_remove(0).0)
        };
        Ok(inputs.iter().map(form).collect())
    }

    /// An answer beyond the usual combinations is looked for among all edits.
    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        let score = |(input, answer): (&Input, &Answer)| {
            let among = |edits| self.forms(input, edits).into_iter().find(|(form, _)| form == answer);
            among(EDITS_COMBINED).or_else(|| among([usize::MAX; 2])).map_or_default(|(_, belief)| belief)
        };
        Ok(inputs.iter().zip(answers).map(score).collect())
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        let best = |input| {
            self.forms(input, EDITS_COMBINED)
                .into_iter()
                .take(count)
                .map(|(answer, score)| Candidate { answer, score })
                .collect()
        };
        Ok(inputs.iter().map(best).collect())
    }

    fn reasons(&self, request: &Explain) -> Result<Vec<Option<String>>> {
        let reason = |(input, form): (&Input, Answer)| {
            if self.pairs.contains_key(input) {
                Some("a known word".to_owned())
            } else {
                explain::reason(self, input, &form, request.schema)
            }
        };
        Ok(request.inputs.iter().zip(self.predict(request.inputs)?).map(reason).collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        Ok(explain::grammar(self, request.schema))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(&self.pairs.iter().collect_vec())
    }
}
