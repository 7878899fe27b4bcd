//! `wug`: each learner's past tense of a verb, side by side.

use anyhow::{Context, Result, ensure};
use clap::Args;
use itertools::Itertools;
use rayon::prelude::*;
use wugbench_datasets::{Input, english};
use wugbench_learners::{Explain, Format, Registry};

use super::training;
use crate::contender::Contender;
use crate::evaluate::predict;
use crate::experiment::Lineup;
use crate::terminal::{print, printable};

/// `spa` has its paper's coding, under which its rules name phonemes and can be read.
const USUAL: &str = "spa:under=left:label=spa,spa-lgg,affix-rules,mgl,tolerance,analogy,rumelhart-mcclelland,macwhinney-leinbach,dual-path,seq2seq,transducer";
const MOST_PHONEMES: usize = 50;

#[derive(Args)]
pub struct Wug {
    /// In ordinary spelling, or in IPA: spling, splɪŋ or /plim/
    #[arg(value_name = "VERB", required = true)]
    verbs: Vec<String>,
    #[arg(long, value_name = "NAME[:KEY=VALUE]...[,NAME...]", value_parser = Lineup::parse, default_value = USUAL)]
    learners: Lineup,
}

/// For each verb: the past, the confidence in it, and the reason.
fn answers(learner: &Contender, inputs: &[Input], registry: &Registry) -> Result<Vec<[String; 3]>> {
    let (header, saved) = training::cached("past-tense", learner, registry)?;
    let model = training::start(&header, &Default::default(), registry)?.load(&saved)?;
    let pasts = predict(&*model, inputs)?;
    let scores = model.score(inputs, &pasts).unwrap_or_default();
    let reasons =
        model.reasons(&Explain { format: Format::Text, schema: &header.schema, inputs }).unwrap_or_default();
    let answer = |(index, past): (usize, &wugbench_datasets::Answer)| {
        let score = scores.get(index).map_or("–".to_owned(), |score| format!("{score:.2}"));
        [header.schema.show(past), score, reasons.get(index).cloned().flatten().unwrap_or_default()]
    };
    Ok(pasts.iter().enumerate().map(answer).collect())
}

impl Wug {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        let mut inputs = Vec::new();
        for verb in &self.verbs {
            ensure!(
                !verb.trim().contains(|letter: char| letter.is_ascii_digit() || letter == ' ')
                    || verb.starts_with(['/', '[']),
                "`{verb}` is not one word in letters; put phonemes between slashes"
            );
            let sounds = english::pronounce(verb);
            if let Some(strange) = super::non_phonemes(sounds.iter().copied()).next() {
                anyhow::bail!("`{verb}` has `{strange}`, which is not a letter or a phoneme of English");
            }
            ensure!(
                (1..=MOST_PHONEMES).contains(&sounds.len()),
                "`{verb}` must have 1 to {MOST_PHONEMES} phonemes"
            );
            inputs.push(Input::sequence(sounds, Vec::new()));
        }
        let learners = &self.learners.0;
        learners.iter().try_for_each(|learner| registry.get(&learner.name).map(drop))?;
        let answers =
            |learner: &Contender| answers(learner, &inputs, registry).with_context(|| learner.name.clone());
        let columns: Vec<_> = learners.par_iter().with_max_len(1).map(answers).collect::<Result<_>>()?;

        let table = |(index, (verb, input)): (usize, (&String, &Input))| {
            let mut table = comfy_table::Table::new();
            table.load_style(comfy_table::presets::NOTHING).set_header([
                "learner",
                "past",
                "confidence",
                "rule",
            ]);
            for (learner, answers) in learners.iter().zip(&columns) {
                table.add_row(
                    [learner.label(&learner.options)]
                        .iter()
                        .chain(&answers[index])
                        .map(|cell| printable(cell)),
                );
            }
            let sounds = format!("/{}/", english::word_to_ipa(&input.symbols().join("")));
            format!("{}\n{}\n", [printable(verb), sounds].iter().dedup().join(" "), table.trim_fmt())
        };
        Ok(print(self.verbs.iter().zip(&inputs).enumerate().map(table).join("\n"))?)
    }
}
