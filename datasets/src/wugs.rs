//! People's judgements of the forms of invented words.

pub(crate) mod albright_hayes;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{Answer, Dataset, Input, Symbol};

/// One candidate form of one invented stem, in one condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wug {
    pub input: Input,
    pub form: Answer,
    /// The form as people read it.
    pub name: String,
    pub is_regular: bool,
    /// Empty if the study has none.
    pub condition: String,
    pub responses: Vec<Response>,
}

/// One row of a study: one participant's response, or a summary of all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub participant: Option<u32>,
    pub rating: Option<f64>,
    /// How often the form was produced, as a count or as a share of the stem's productions.
    pub count: Option<f64>,
    pub rate: Option<f64>,
}

impl Wug {
    /// What the form does to its stem.
    pub fn kind(&self) -> &'static str {
        let stem = self.input.symbols().collect_vec();
        match () {
            _ if self.is_regular => "regular",
            _ if *self.form == stem => "no change",
            _ if self.form.starts_with(&stem) || self.form.ends_with(&stem) => "other affix",
            _ => "stem change",
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// Each form's mean rating among the chosen responses.
pub fn ratings(wugs: &[Wug], is_chosen: impl Fn(&Response) -> bool) -> Vec<Option<f64>> {
    wugs.iter()
        .map(|wug| {
            mean(
                wug.responses
                    .iter()
                    .filter(|response| is_chosen(response))
                    .filter_map(|response| response.rating),
            )
        })
        .collect()
}

/// Each form's share of its stem's productions, among the chosen responses.
pub fn production_rates(wugs: &[Wug], is_chosen: impl Fn(&Response) -> bool) -> Vec<Option<f64>> {
    let values = |wug: &Wug, value: fn(&Response) -> Option<f64>| {
        wug.responses.iter().filter(|response| is_chosen(response)).filter_map(value).collect_vec()
    };
    let count = |wug: &Wug| values(wug, |response| response.count).iter().sum::<f64>();
    let mut totals: FxHashMap<_, f64> = FxHashMap::default();
    wugs.iter().for_each(|wug| *totals.entry((&wug.input, &wug.condition)).or_default() += count(wug));
    let rate = |wug: &Wug| {
        let total = totals[&(&wug.input, &wug.condition)];
        mean(values(wug, |response| response.rate).into_iter()).or((total > 0.0).then(|| count(wug) / total))
    };
    wugs.iter().map(rate).collect()
}

impl Dataset {
    /// A sentence on the wugs' segments and tags that no training example has, and one on the segments
    /// that a table of features lacks.
    pub fn gaps(&self) -> Vec<String> {
        let is_relevant = self.schema.kind == crate::Kind::Inflection
            && !(self.wugs.is_empty() && self.schema.lexicon.is_empty());
        let train = self.examples()[self.train_rows()].iter().filter(|_| is_relevant);
        let segments: FxHashSet<Symbol> = train
            .clone()
            .flat_map(|example| example.input.symbols().chain(example.target.iter().copied()))
            .collect();
        let tags: FxHashSet<Symbol> =
            train.flat_map(|example| example.input.features.iter().map(|tag| tag.name)).collect();
        let new = self.wugs.iter().flat_map(|wug| {
            let own = wug
                .input
                .symbols()
                .chain(wug.form.iter().copied())
                .filter(|segment| !segments.contains(segment));
            own.chain(wug.input.features.iter().map(|tag| tag.name).filter(|tag| !tags.contains(tag)))
                .map(|symbol| (symbol, &wug.name))
        });
        let new = new
            .unique_by(|(symbol, _)| *symbol)
            .map(|(symbol, name)| format!("`{}` (in {name})", self.schema.show(&[symbol])))
            .join(", ");
        let lexicon = &self.schema.lexicon;
        let atoms = segments
            .iter()
            .filter(|&&segment| !lexicon.is_empty() && lexicon.classes(segment).is_empty())
            .sorted()
            .map(|segment| format!("`{segment}`"))
            .join(", ");
        let sentences = [
            (new, "The wugs have segments or tags that the training data lacks, and are scored all the same"),
            (atoms, "These segments have no phonological features, and are atoms"),
        ];
        sentences
            .into_iter()
            .filter(|(list, _)| !list.is_empty())
            .map(|(list, sentence)| format!("{sentence}: {list}."))
            .collect()
    }
}
