//! What `mgl`, `analogy` and `tolerance` share: a list of the known pairs, and a grammar that
//! proposes forms for any other stem.

mod change;
mod segments;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Feature, Input, Schema, Symbol};

use crate::ranking::Ranking;
use crate::{Candidate, Explain, Model, Prediction, TrainSet, pack};
pub(crate) use change::{Change, Phonology, commonest};
pub(crate) use segments::{Bundle, Segments, caveat, closure};

/// The score of the bare stem, where a grammar proposes nothing.
const LAST_RESORT: f64 = 1e-9;

/// A stem and its form.
pub(crate) type Pair = (Answer, Answer);

pub(crate) struct Proposal {
    pub form: Vec<Symbol>,
    pub score: f64,
    /// What proposed it, by the grammar's own numbering.
    pub source: usize,
}

pub(crate) trait Grammar: Send + Serialize + DeserializeOwned + 'static {
    /// The answer comes first. A form may recur; its first score stands.
    fn propose(&self, stem: &[Symbol], tags: &[Feature]) -> Vec<Proposal>;

    /// Why the first proposal was made.
    fn reason(&self, stem: &[Symbol], tags: &[Feature], proposal: &Proposal, schema: &Schema) -> String;

    fn show(&self, schema: &Schema) -> String;
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Inflector<G> {
    /// A known form blocks the grammar.
    listed: IndexMap<Input, Answer, FxBuildHasher>,
    grammar: G,
}

impl<G: Grammar> Inflector<G> {
    /// `learn` gets each distinct input once, with its tags: these models count types, not tokens.
    pub fn fit(
        train: &TrainSet,
        learn: impl FnOnce(Vec<(Pair, &[Feature])>) -> Result<G>,
    ) -> Result<Box<dyn Model>> {
        train.require_inflection()?;
        let listed = train.commonest_targets();
        let grammar = learn(
            listed
                .iter()
                .map(|(input, form)| ((input.symbols().collect(), form.clone()), &input.features[..]))
                .collect(),
        )?;
        Ok(Box::new(Self { listed, grammar }))
    }
}

impl<G: Grammar> Ranking for Inflector<G> {
    fn candidates(&self, input: &Input) -> impl Iterator<Item = Candidate> {
        let stem = input.symbols().collect_vec();
        let listed = self.listed.get(input).map(|form| (form.clone(), 1.0));
        let proposed = std::iter::once_with(move || match self.grammar.propose(&stem, &input.features) {
            none if none.is_empty() => vec![(stem.into(), LAST_RESORT)],
            proposals => proposals
                .into_iter()
                .map(|proposal| (proposal.form.into(), proposal.score.max(LAST_RESORT)))
                .collect(),
        });
        listed
            .into_iter()
            .chain(proposed.flatten())
            .unique_by(|(form, _)| form.clone())
            .map(|(answer, score)| Candidate { answer, score })
    }
}

impl<G: Grammar> Model for Inflector<G> {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        self.firsts(inputs)
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        self.scores(inputs, answers)
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        self.best(inputs, count)
    }

    fn reasons(&self, request: &Explain) -> Result<Vec<Option<String>>> {
        let reason = |input: &Input| {
            let stem = input.symbols().collect_vec();
            match self.listed.contains_key(input) {
                true => Some("a known word".to_owned()),
                false => Some(self.grammar.reason(
                    &stem,
                    &input.features,
                    self.grammar.propose(&stem, &input.features).first()?,
                    request.schema,
                )),
            }
        };
        Ok(request.inputs.iter().map(reason).collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text().map(|()| self.grammar.show(request.schema))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}

/// One part of a grammar for each set of tags.
#[derive(Serialize, Deserialize)]
pub(crate) struct ByTags<T>(IndexMap<Vec<Feature>, T, FxBuildHasher>);

impl<T> ByTags<T> {
    pub fn fit(pairs: Vec<(Pair, &[Feature])>, learn: impl Fn(Vec<Pair>) -> Result<T>) -> Result<Self> {
        let mut groups: IndexMap<_, Vec<Pair>, FxBuildHasher> = IndexMap::default();
        pairs.into_iter().for_each(|(pair, tags)| groups.entry(tags).or_default().push(pair));
        groups.into_iter().map(|(tags, pairs)| Ok((tags.to_vec(), learn(pairs)?))).try_collect().map(Self)
    }

    /// A set of tags that training lacks is treated as the one that differs least.
    pub fn get(&self, tags: &[Feature]) -> &T {
        let difference = |other: &[Feature]| {
            other.len() + tags.len() - 2 * other.iter().filter(|tag| tags.contains(tag)).count()
        };
        let nearest = || self.0.iter().min_by_key(|(other, _)| difference(other)).map(|(_, part)| part);
        self.0.get(tags).or_else(nearest).expect("training has an example")
    }

    pub fn show(&self, show: impl Fn(&T) -> String) -> String {
        let heading = |tags: &[Feature]| {
            if tags.is_empty() { String::new() } else { format!("{}\n", tags.iter().join(";")) }
        };
        self.0.iter().map(|(tags, part)| format!("\n{}{}", heading(tags), show(part))).collect()
    }
}
