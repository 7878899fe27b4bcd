//! `filter`: the question filters of Hughes and Hughes's ISIS system.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use wugbench_datasets::read::{self, File};
use wugbench_datasets::{Input, Kind};
use wugbench_learners::{Explain, Format, Registry};

use super::{model, training};
use crate::contender::Contender;
use crate::evaluate::without_panic;
use crate::model_file;
use crate::terminal::{note, print, printable};

#[derive(Args)]
pub struct Filter {
    /// Known questions, one a line, each with any answer after a tab
    #[arg(long, value_name = "FILE")]
    faq: Option<PathBuf>,
    /// A model of frames, ilp or ripper [default: ilp, fitted on the task `questions`]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Sentences, one a line [default: standard input]
    #[arg(value_name = "INPUT_FILE")]
    input: Option<PathBuf>,
}

/// Case and punctuation do not make a question another one.
fn key(sentence: &str) -> String {
    read::tokenise(sentence, true)
        .into_iter()
        .filter(|token| token.is_word())
        .map(|token| token.name().to_lowercase())
        .join(" ")
}

impl Filter {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        let mut faq = FxHashMap::default();
        if let Some(path) = &self.faq {
            for line in File::open(path)?.text()?.lines() {
                let (question, answer) = line
                    .split_once('\t')
                    .filter(|(_, answer)| !answer.trim().is_empty())
                    .unwrap_or((line, line));
                faq.entry(key(question)).or_insert_with(|| answer.trim().to_owned());
            }
            faq.remove("");
        }
        let (header, saved) = match &self.model {
            Some(path) => model_file::load(path)?,
            None => training::cached("questions", &Contender::named("ilp"), registry)?,
        };
        ensure!(header.schema.kind == Kind::Text, "the model is of {} data, not of text", header.schema.kind);
        let file = model::open(self.input.as_deref())?;
        let text = file.text()?;
        let sentences = text.lines().filter(|line| !line.trim().is_empty()).collect_vec();
        let read = |sentence: &&str| {
            Input::sequence(read::tokenise(sentence, header.schema.unpunctuated), Vec::new())
        };
        let inputs = sentences.iter().map(read).collect_vec();
        let request = Explain { format: Format::Text, schema: &header.schema, inputs: &inputs };
        let frames = without_panic(|| {
            training::start(&header, &Default::default(), registry)?.load(&saved)?.reasons(&request)
        });

        let stage = |(sentence, frame): (&&str, Option<String>)| match (faq.get(&key(sentence)), frame) {
            (Some(answer), _) => ("faq", answer.clone()),
            (None, Some(frame)) => ("frame", frame),
            (None, None) => ("deeper", String::new()),
        };
        let stages =
            sentences.iter().zip(frames.with_context(|| header.learner.clone())?).map(stage).collect_vec();
        let line = |((stage, detail), sentence): (&(&str, String), &&str)| {
            format!("{stage}\t{}\t{}\n", printable(sentence.trim()), printable(detail))
        };
        print(stages.iter().zip(&sentences).map(line).collect::<String>())?;
        let count = |wanted| stages.iter().filter(|(stage, _)| *stage == wanted).count();
        note(format_args!(
            "{} known, {} matched a frame, {} need deeper analysis.",
            count("faq"),
            count("frame"),
            count("deeper")
        ));
        Ok(())
    }
}
