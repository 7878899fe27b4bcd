//! The embedded tasks. `data/README.md` gives their sources and licences.

use std::sync::Arc;

use crate::grammar::Grammar;
use crate::read::{File, Options, read_like};
use crate::{
    Column, Dataset, Example, Kind, Representation, Result, Sampling, Schema, Source, Use, unknown_name,
};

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
    /// The representation, if not the preset for its kind of data.
    pub representation: Option<Representation>,
    /// Each option with its values, of which the first is the default.
    pub options: &'static [(&'static str, &'static [&'static str])],
    load: fn(&[&str]) -> Result<Source>,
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
        representation: Some(Representation::Left),
        options: &[("lexicon", &["paper", "all"]), ("symbols", &["phonemes", "spelling"])],
        load: |chosen| {
            verbs(
                if chosen.contains(&"all") { usize::MAX } else { PAPER_VERBS },
                0,
                chosen.contains(&"spelling"),
            )
        },
    },
    Task {
        name: "sentences",
        summary: "Sentences from messages, in a 63-word language after Chang (2002)",
        credit: "Generated from this project's grammar (MIT OR Apache-2.0)",
        kind: Kind::Sentences,
        sampling: Sampling::Disjoint,
        train_size: Some(501),
        test_size: Some(2000),
        representation: None,
        options: &[],
        load: |_| {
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
        representation: None,
        options: &[],
        load: |_| quadruples("test"),
    },
    Task {
        name: "pseudo-verbs",
        summary: "After the 1,404 verbs, how often each of 60 invented verbs gets the regular suffix",
        credit: "The invented verbs are Prasada and Pinker's (1993); their pronunciations are model-labelled",
        kind: Kind::Inflection,
        sampling: Sampling::Fixed,
        train_size: None,
        test_size: None,
        representation: Some(Representation::Left),
        options: &[],
        load: |_| pseudo_verbs(),
    },
    Task {
        name: "past-tense-dev",
        summary: "For tuning: the 1,667 verbs that past-tense leaves out",
        credit: VERB_CREDIT,
        kind: Kind::Inflection,
        sampling: Sampling::Disjoint,
        train_size: Some(1000),
        test_size: Some(300),
        representation: Some(Representation::Left),
        options: &[("symbols", &["phonemes", "spelling"])],
        load: |chosen| verbs(usize::MAX, PAPER_VERBS, chosen.contains(&"spelling")),
    },
    Task {
        name: "attachment-dev",
        summary: "For tuning: attachment, scored on its development part",
        credit: ATTACHMENT_CREDIT,
        kind: Kind::Attachment,
        sampling: Sampling::Fixed,
        train_size: None,
        test_size: None,
        representation: None,
        options: &[],
        load: |_| quadruples("dev"),
    },
];

const VERB_CREDIT: &str = "From CMUdict (BSD 2-clause), WordNet 3.0 (WordNet licence) and LemmInflect (MIT)";
const ATTACHMENT_CREDIT: &str =
    "Adapted from FrameNet 1.7, ICSI Berkeley (CC BY 3.0); labels derived by rule";

impl Task {
    /// The task of `NAME[:OPTION=VALUE]...`.
    pub fn named(request: &str) -> Result<&'static Self> {
        let name = request.split(':').next().unwrap_or_default();
        let found = TASKS.iter().find(|task| task.name == name);
        found.ok_or_else(|| unknown_name("task", name, TASKS.iter().map(|task| task.name)))
    }

    /// The examples, with the default options.
    pub fn load(&self) -> Result<Source> {
        (self.load)(&[])
    }

    /// The examples of `NAME[:OPTION=VALUE]...`.
    pub fn load_named(request: &str) -> Result<Source> {
        let task = Self::named(request)?;
        let mut chosen = Vec::new();
        for (option, value) in
            request.split(':').skip(1).map(|part| part.split_once('=').unwrap_or((part, "")))
        {
            let known = task.options.iter().find(|(name, _)| *name == option);
            let (_, values) = known.ok_or_else(|| {
                unknown_name("task option", option, task.options.iter().map(|(name, _)| name))
            })?;
            chosen.push(
                *values
                    .iter()
                    .find(|other| **other == value)
                    .ok_or_else(|| unknown_name(option, value, *values))?,
            );
        }
        (task.load)(&chosen)
    }
}

fn embedded(name: &str, text: &str, schema: &Schema) -> Result<Vec<Example>> {
    Ok(read_like(&File::new(name, text.into()), schema, &Options::default())?.examples)
}

fn inflection_schema(columns: &[(&str, Use)], phonemes: bool) -> Schema {
    Schema {
        phonemes,
        ..Schema::new(
            Kind::Inflection,
            columns.iter().map(|&(name, read_as)| Column::new(name, read_as)).collect(),
        )
    }
}

/// All the verbs, by falling frequency.
pub(crate) fn lexicon(as_spelt: bool) -> Result<(Schema, Vec<Example>)> {
    let [stem, past, doublet] =
        if as_spelt { ["stem", "past", "alt_past"] } else { ["stem_1char", "past_1char", "alt_past_1char"] };
    let columns = [
        (stem, Use::Lemma),
        (past, Use::Form),
        ("class", Use::Class),
        ("freq", Use::Frequency),
        (doublet, Use::Alternatives),
    ];
    let schema = inflection_schema(&columns, !as_spelt);
    let examples = embedded("verbs.tsv", include_str!("../data/verbs/verbs.tsv"), &schema)?;
    Ok((schema, examples))
}

fn verbs(count: usize, skipped: usize, as_spelt: bool) -> Result<Source> {
    let (schema, examples) = lexicon(as_spelt)?;
    Ok(Dataset::new(schema, examples.into_iter().skip(skipped).take(count).collect()).into())
}

/// An invented verb has no right past. Its target is the regular one, so that accuracy is the share of suffixed answers.
fn pseudo_verbs() -> Result<Source> {
    let invented = inflection_schema(
        &[("stem_1char", Use::Lemma), ("suffixed_1char", Use::Form), ("class", Use::Class)],
        true,
    );
    let invented = embedded("pseudo-verbs.tsv", include_str!("../data/verbs/pseudo-verbs.tsv"), &invented)?;
    let (schema, mut real) = lexicon(false)?;
    real.truncate(PAPER_VERBS);
    Ok(Dataset::with_parts(schema, real, invented, Vec::new()).into())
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
