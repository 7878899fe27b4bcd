//! The embedded tasks. `data/README.md` gives their sources and licences.

use std::sync::Arc;

use crate::grammar::Grammar;
use crate::read::{File, Options, read_like};
use crate::{Column, Dataset, Example, Kind, Result, Sampling, Schema, Source, Use, unknown_name};

/// The size of the verb list of Ling, Cherwenka and Marinov (1993).
const PAPER_VERBS: usize = 1404;

pub struct Task {
    pub name: &'static str,
    pub summary: &'static str,
    pub credit: &'static str,
    pub kind: Kind,
    /// The sampling and sizes that apply unless others are asked for.
    pub sampling: Sampling,
    pub train_size: Option<usize>,
    pub test_size: Option<usize>,
    load: fn() -> Result<Source>,
}

pub const TASKS: &[Task] = &[
    Task {
        name: "past-tense",
        summary: "The past tense of the 1,404 most frequent English verbs, as phonemes",
        credit: VERB_CREDIT,
        kind: Kind::Inflection,
        sampling: Sampling::Disjoint,
        train_size: Some(1000),
        test_size: Some(300),
        load: || verbs(..PAPER_VERBS),
    },
    Task {
        name: "sentences",
        summary: "Sentences from messages, in a 63-word language after Chang (2002)",
        credit: "Generated from this project's grammar (MIT OR Apache-2.0)",
        kind: Kind::Sentences,
        sampling: Sampling::Disjoint,
        train_size: Some(501),
        test_size: Some(2000),
        load: || {
            let grammar = Grammar::parse("chang.grammar", include_str!("../data/sentences/chang.grammar"))?;
            Ok(Source::Generated(Arc::new(grammar)))
        },
    },
    Task {
        name: "attachment",
        summary: "Whether a prepositional phrase attaches to the verb or to its object",
        credit: ATTACHMENT_CREDIT,
        kind: Kind::Attachment,
        sampling: Sampling::Fixed,
        train_size: None,
        test_size: None,
        load: || quadruples("test"),
    },
    Task {
        name: "past-tense-dev",
        summary: "For tuning: the 1,667 verbs that past-tense leaves out",
        credit: VERB_CREDIT,
        kind: Kind::Inflection,
        sampling: Sampling::Disjoint,
        train_size: Some(1000),
        test_size: Some(300),
        load: || verbs(PAPER_VERBS..),
    },
    Task {
        name: "attachment-dev",
        summary: "For tuning: attachment, scored on its development part",
        credit: ATTACHMENT_CREDIT,
        kind: Kind::Attachment,
        sampling: Sampling::Fixed,
        train_size: None,
        test_size: None,
        load: || quadruples("dev"),
    },
];

const VERB_CREDIT: &str = "From CMUdict (BSD 2-clause), WordNet 3.0 (WordNet licence) and LemmInflect (MIT)";
const ATTACHMENT_CREDIT: &str =
    "Adapted from FrameNet 1.7, ICSI Berkeley (CC BY 3.0); labels derived by rule";

impl Task {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = TASKS.iter().find(|task| task.name == name);
        found.ok_or_else(|| unknown_name("task", name, TASKS.iter().map(|task| task.name)))
    }

    pub fn load(&self) -> Result<Source> {
        (self.load)()
    }
}

fn embedded(name: &str, text: &str, schema: &Schema) -> Result<Vec<Example>> {
    Ok(read_like(&File::new(name, text.into()), schema, &Options::default())?.examples)
}

fn verbs(rows: impl std::slice::SliceIndex<[Example], Output = [Example]>) -> Result<Source> {
    let columns = [
        ("stem_1char", Use::Lemma),
        ("past_1char", Use::Form),
        ("class", Use::Class),
        ("freq", Use::Frequency),
        ("alt_past_1char", Use::Alternatives),
    ];
    let schema =
        Schema::new(Kind::Inflection, columns.map(|(name, read_as)| Column::new(name, read_as)).into());
    let examples = embedded("verbs.tsv", include_str!("../data/verbs/verbs.tsv"), &schema)?;
    Ok(Dataset::new(schema, examples[rows].to_vec()).into())
}

fn quadruples(held_out: &str) -> Result<Source> {
    let schema = crate::read::attachment_schema();
    let text = include_str!("../data/attachment/quads.tsv");
    let examples = embedded("quads.tsv", text, &schema)?;
    let part = |name: &str| {
        let rows = examples.iter().zip(text.lines().skip(1));
        rows.filter(|(_, line)| line.rsplit('\t').next() == Some(name))
            .map(|(example, _)| example.clone())
            .collect()
    };
    Ok(Dataset::with_parts(schema, part("train"), part(held_out), Vec::new()).into())
}
