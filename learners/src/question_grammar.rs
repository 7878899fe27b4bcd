//! The formal rules for English questions, written out: the baseline of Hughes and Hughes. It
//! learns only which label means a question.

use anyhow::Result;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::text::Indicator;

use crate::patterns::{self, Clause, Element, Program, Reader, Reading};
use crate::{FitContext, Learner, Model, TrainSet, Unsupported, unpack};

/// `SUBJECT` is the first word of a noun phrase.
const RULES: [&str; 13] = [
    // An auxiliary before its subject.
    "AUX SUBJECT ...",
    "AUX n't SUBJECT ...",
    "AUX not SUBJECT ...",
    // A fronted wh-phrase, and then an auxiliary.
    "WH AUX ...",
    "WH 's ...",
    "WH NOUN AUX ...",
    "WH JJ AUX ...",
    "how JJ NOUN AUX ...",
    "IN WH AUX ...",
    // A wh-word as the subject.
    "WP VBD ...",
    "WP VBZ ...",
    // A tag.
    "... , AUX PRP",
    "... , AUX n't PRP",
];

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct QuestionGrammar;

fn elements(token: &str) -> Vec<Element> {
    let tags = |tags: &str| tags.split(' ').map(|tag| Element::Tag(tag.into())).collect();
    match token {
        "..." => vec![Element::Gap],
        "WH" => vec![Element::Indicator(Indicator::Wh)],
        "AUX" => vec![Element::Indicator(Indicator::Auxiliary)],
        "SUBJECT" => tags("PRP EX DT PRP$ NN NNS NNP"),
        "NOUN" => tags("NN NNS"),
        tag if tag.starts_with(char::is_uppercase) => tags(tag),
        word => vec![Element::Word(word.into())],
    }
}

impl Learner for QuestionGrammar {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let (labels, otherwise) = patterns::labels(train)?;
        let question = labels.iter().copied().filter(|&label| label != otherwise).unique().at_most_one();
        let question =
            question.map_err(|_| Unsupported::error("it only tells questions from other sentences"))?;
        let patterns = RULES.iter().flat_map(|rule| rule.split(' ').map(elements).multi_cartesian_product());
        let clauses =
            patterns.filter_map(|pattern| Some(Clause { label: question?, literals: vec![(pattern, true)] }));
        let (reader, sentences) = Reader::fit(Reading::default(), train);
        Ok(Box::new(Program::new(reader, clauses.collect(), otherwise, &sentences, &labels)))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Program>(saved)?))
    }
}
