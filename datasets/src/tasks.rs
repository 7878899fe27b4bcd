//! The embedded tasks. `data/README.md` gives their sources and licences.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::grammar::Grammar;
use crate::read::{File, Options, read_like};
use crate::{
    Binding, Column, Dataset, Error, Example, Kind, Result, Sampling, Schema, Source, Use, unknown_name,
};

/// The size of the verb list of Ling, Cherwenka and Marinov (1993).
const PAPER_VERBS: usize = 1404;

pub(crate) const VERBS: &str = include_str!("../data/verbs/verbs.tsv");

pub struct Task {
    pub name: &'static str,
    pub summary: &'static str,
    pub credit: &'static str,
    pub kind: Kind,
    /// The sampling and sizes that apply unless others are asked for.
    pub sampling: Sampling,
    pub train_size: Option<usize>,
    pub test_size: Option<usize>,
    /// Each option with its values, of which the first is the default.
    pub options: &'static [(&'static str, &'static [&'static str])],
    /// The named set that holds its data, if that is not embedded.
    pub set: Option<&'static str>,
    load: fn(&[&str], Open) -> Result<Source>,
}

/// Opens a file of a task's named set.
pub type Open<'a> = &'a dyn Fn(&str) -> Result<File>;

const PAST_TENSE: Task = Task {
    name: "past-tense",
    summary: "The past tense of the 1,404 most frequent English verbs, as phonemes",
    credit: "From CMUdict (BSD 2-clause), WordNet 3.0 (WordNet licence) and LemmInflect (MIT)",
    kind: Kind::Inflection,
    sampling: Sampling::Disjoint,
    train_size: Some(1000),
    test_size: Some(300),
    options: &[("lexicon", &["paper", "all"]), ("symbols", &["phonemes", "spelling"])],
    set: None,
    load: |chosen, _| {
        verbs(if chosen.contains(&"all") { usize::MAX } else { PAPER_VERBS }, 0, chosen.contains(&"spelling"))
    },
};

const SENTENCES: Task = Task {
    name: "sentences",
    summary: "Sentences from messages, in a small language after Chang (2002)",
    credit: "Generated from this project's grammar (MIT OR Apache-2.0)",
    kind: Kind::Sentences,
    sampling: Sampling::Disjoint,
    train_size: Some(501),
    test_size: Some(2000),
    options: &[(
        "grammar",
        &["chang", "chang-verbs", "noisy", "agreement", "verb-final", "500-words", "5000-words"],
    )],
    set: None,
    load: |chosen, _| generated(chosen.last().unwrap_or(&"chang")),
};

const ATTACHMENT: Task = Task {
    name: "attachment",
    summary: "Whether a prepositional phrase attaches to the verb or to its object",
    credit: "Adapted from FrameNet 1.7, ICSI Berkeley (CC BY 3.0); labels derived by rule",
    kind: Kind::Attachment,
    sampling: Sampling::Fixed,
    train_size: None,
    test_size: None,
    options: &[],
    set: None,
    load: |_, _| quadruples("test"),
};

const ATTACHMENT_WSJ: Task = Task {
    name: "attachment-wsj",
    summary: "Attachment in the Wall Street Journal; needs `data fetch ppattach`",
    credit: "Ratnaparkhi, Reynar and Roukos (1994), from the Penn Treebank",
    kind: Kind::Attachment,
    sampling: Sampling::Fixed,
    train_size: None,
    test_size: None,
    options: &[("test", &["test", "devset"])],
    set: Some("ppattach"),
    load: |chosen, open| wall_street_journal(chosen, open, true),
};

pub const TASKS: &[Task] = &[
    PAST_TENSE,
    SENTENCES,
    ATTACHMENT,
    Task {
        name: "comprehension",
        summary: "The task of sentences reversed: from the words to the message",
        kind: Kind::Comprehension,
        options: &[],
        load: |_, _| generated("comprehension"),
        ..SENTENCES
    },
    Task {
        name: "clauses",
        summary: "17 properties of each word's clause, after CLASPnet; sizes count sentences",
        credit: "Generated from this project's grammar (MIT OR Apache-2.0); the words' meanings are model-labelled",
        kind: Kind::Clauses,
        sampling: Sampling::Disjoint,
        train_size: Some(4000),
        test_size: Some(1000),
        options: &[],
        set: None,
        load: |_, _| generated("clauses"),
    },
    Task {
        name: "questions",
        summary: "Whether a sentence without its final mark is a question",
        credit: "From MASC (American National Corpus, CC BY 3.0 US) and Project Gutenberg; labels derived by rule; lexicon after Brill (MIT)",
        kind: Kind::Text,
        sampling: Sampling::Fixed,
        train_size: None,
        test_size: None,
        options: &[("test", &["fifth", "dev", "masc", "gutenberg"])],
        set: None,
        load: |chosen, _| questions(chosen.last().unwrap_or(&"fifth")),
    },
    ATTACHMENT_WSJ,
    Task {
        name: "attachment-wsj-no-of",
        summary: "The same without the preposition of, which nearly always attaches to the noun",
        load: |chosen, open| wall_street_journal(chosen, open, false),
        ..ATTACHMENT_WSJ
    },
    Task {
        name: "pseudo-verbs",
        summary: "After the 1,404 verbs, how often each of 60 invented verbs gets the regular suffix",
        credit: "The invented verbs are Prasada and Pinker's (1993); their pronunciations are model-labelled",
        kind: Kind::Inflection,
        sampling: Sampling::Fixed,
        train_size: None,
        test_size: None,
        options: &[],
        set: None,
        load: |_, _| pseudo_verbs(),
    },
    Task {
        name: "wugs",
        summary: "After 4,253 verbs, people's judgements of 58 invented ones; needs `data fetch albright-hayes`",
        credit: "Albright and Hayes (2003), in the IPA version of Wilson and Li (2021)",
        kind: Kind::Inflection,
        sampling: Sampling::Fixed,
        train_size: None,
        test_size: None,
        options: &[("stress", &["dropped", "kept"])],
        set: Some("albright-hayes"),
        load: |chosen, open| Ok(crate::wugs::albright_hayes::load(open, chosen.contains(&"kept"))?.into()),
    },
    Task {
        name: "past-tense-dev",
        summary: "For tuning: the 1,667 verbs that past-tense leaves out",
        options: &[("symbols", &["phonemes", "spelling"])],
        load: |chosen, _| verbs(usize::MAX, PAPER_VERBS, chosen.contains(&"spelling")),
        ..PAST_TENSE
    },
    Task {
        name: "attachment-dev",
        summary: "For tuning: attachment, scored on its development part",
        load: |_, _| quadruples("dev"),
        ..ATTACHMENT
    },
];

impl Task {
    /// The task of `NAME[:OPTION=VALUE]...`.
    pub fn named(request: &str) -> Result<&'static Self> {
        let name = request.split(':').next().unwrap_or_default();
        let found = TASKS.iter().find(|task| task.name == name);
        found.ok_or_else(|| unknown_name("task", name, TASKS.iter().map(|task| task.name)))
    }

    /// Whether its test items are invented, so that accuracy is only the share of regular answers.
    pub fn has_no_right_answers(&self) -> bool {
        ["pseudo-verbs", "wugs"].contains(&self.name)
    }

    /// The examples of an embedded task, with the default options.
    pub fn load(&self) -> Result<Source> {
        Self::load_named(self.name)
    }

    /// The examples of the embedded task `NAME[:OPTION=VALUE]...`.
    pub fn load_named(request: &str) -> Result<Source> {
        Self::load_from(request, &|_| Err(Error::Request(format!("`{request}` is not embedded"))))
    }

    /// The same for any task.
    pub fn load_from(request: &str, open: Open) -> Result<Source> {
        let task = Self::named(request)?;
        // The last value of an option counts.
        let mut chosen = IndexMap::new();
        for (option, value) in
            request.split(':').skip(1).map(|part| part.split_once('=').unwrap_or((part, "")))
        {
            let known = task.options.iter().find(|(name, _)| *name == option);
            let (_, values) = known.ok_or_else(|| {
                unknown_name("task option", option, task.options.iter().map(|(name, _)| name))
            })?;
            chosen.insert(
                option,
                *values
                    .iter()
                    .find(|other| **other == value)
                    .ok_or_else(|| unknown_name(option, value, *values))?,
            );
        }
        (task.load)(&Vec::from_iter(chosen.into_values()), open)
    }
}

fn generated(name: &str) -> Result<Source> {
    Ok(Source::Generated(Arc::new(Grammar::parse(name, Grammar::text(name)?)?)))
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
    let examples = embedded("verbs.tsv", VERBS, &schema)?;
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

/// Every fifth row is for testing. `dev` holds out the next fifth instead, and never uses the test
/// rows; a corpus is held out whole.
fn questions(held_out: &str) -> Result<Source> {
    let columns = vec![Column::new("sentence", Use::Sentence), Column::new("label", Use::Target)];
    let schema = Schema { unpunctuated: true, ..Schema::new(Kind::Text, columns) };
    let text = include_str!("../data/questions/sentences.tsv");
    let sources = text.lines().skip(1).map(|line| line.rsplit('\t').next().unwrap_or_default());
    let (mut train, mut test) = (Vec::new(), Vec::new());
    for (row, (example, source)) in
        embedded("sentences.tsv", text, &schema)?.into_iter().zip(sources).enumerate()
    {
        match (held_out, row % 5) {
            _ if source == "masc/jokes" => {}
            ("dev", 0) => {}
            ("fifth", 0) | ("dev", 1) => test.push(example),
            _ if source.starts_with(held_out) => test.push(example),
            _ => train.push(example),
        }
    }
    Ok(Dataset::with_parts(schema, train, test, Vec::new()).into())
}

/// The filter for `of` is case-sensitive, as in Krymolowski and Roth (1998).
fn wall_street_journal(chosen: &[&str], open: Open, keeps_of: bool) -> Result<Source> {
    let (schema, of) = (crate::read::attachment_schema(), Binding::symbol("prep", "of"));
    let part = |name: &str| {
        let mut examples = read_like(&open(name)?, &schema, &Options::default())?.examples;
        examples.retain(|example| keeps_of || !example.input.bindings.contains(&of));
        Ok::<_, Error>(examples)
    };
    let (train, test) = (part("training")?, part(chosen.last().unwrap_or(&"test"))?);
    Ok(Dataset::with_parts(schema, train, test, Vec::new()).into())
}
