//! `train`, `predict` and `explain`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use wugbench_datasets::read::{self, File};
use wugbench_datasets::{Decimal, Input, Representation};
use wugbench_learners::{self as learners, Candidate, Model, Registry};

use super::Externals;
use super::training::{self, Request};
use crate::contender::Contender;
use crate::evaluate::{self, without_panic};
use crate::experiment::DataSettings;
use crate::model_file::{self, Header};
use crate::terminal::{counted, note, print};

#[derive(Args)]
pub struct Train {
    /// Such as spa:m=5
    #[arg(long, value_name = "NAME[:KEY=VALUE]...")]
    learner: Contender,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// [default: the preset for the kind of data]
    #[arg(long, value_name = "NAME")]
    representation: Option<Representation>,
    #[arg(long, value_name = "N", default_value_t = crate::plan::DEFAULT_SEED)]
    seed: u64,
    #[command(flatten)]
    externals: Externals,
    #[command(flatten)]
    data: DataSettings,
}

impl Train {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        model_file::claim(&self.model)?;
        ensure!(
            self.data.test_data.is_none(),
            "`train` tests nothing; drop --test-data, and give the file to `predict`"
        );
        let request = Request {
            learner: &self.learner,
            data: &self.data,
            representation: self.representation,
            seed: self.seed,
        };
        let (header, saved, count) = training::train(&request, &self.externals.by_name()?, registry)?;
        model_file::save(&self.model, &header, &saved)?;
        note(format_args!(
            "Fitted {} on {}, and wrote {}.",
            header.learner,
            counted(count, "example"),
            self.model.display()
        ));
        Ok(())
    }
}

/// What `predict` and `explain` share.
#[derive(Args)]
struct Saved {
    /// A file that `train` wrote
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Whether the input's first row names the columns [default: inferred]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// The input's decimal mark [default: inferred]
    #[arg(long, value_name = "point|comma")]
    decimal: Option<Decimal>,
    #[command(flatten)]
    externals: Externals,
}

impl Saved {
    /// Hands the model to `work`. A model that does not fit its own description may panic.
    fn with_model(
        &self,
        registry: &Registry,
        work: impl FnOnce(&Header, &dyn Model) -> Result<()>,
    ) -> Result<()> {
        let (header, saved) = model_file::load(&self.model)?;
        std::panic::set_hook(Box::new(|_| {}));
        let learner = training::start(&header, &self.externals.by_name()?, registry)?;
        let outcome = without_panic(|| Ok(learner.load(&saved).and_then(|model| work(&header, &*model))));
        outcome.with_context(|| format!("{} is damaged; train the model again", self.model.display()))?
    }

    fn read_options(&self) -> read::Options {
        read::Options {
            header: self.header,
            decimal: self.decimal,
            label_case: Some(read::LabelCase::Keep),
            ..read::Options::default()
        }
    }
}

pub(super) fn open(path: Option<&Path>) -> Result<File> {
    Ok(match path.filter(|path| *path != "-") {
        Some(path) => File::open(path)?,
        None => File::from_reader("standard input", std::io::stdin())?,
    })
}

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    saved: Saved,
    /// A file like the training file, with or without targets [default: standard input]
    #[arg(value_name = "INPUT_FILE")]
    input: Option<PathBuf>,
    /// Print up to K answers on each line, separated by tabs
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(1..=1000))]
    top: Option<u16>,
    /// Follow each answer by its score; if the file has targets, end with the target and its score
    #[arg(long)]
    score: bool,
}

impl Predict {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        self.saved.with_model(registry, |header, model| {
            let (file, schema, options) =
                (open(self.input.as_deref())?, &header.schema, self.saved.read_options());
            let inputs = read::read_inputs(&file, schema, &options)?;
            if schema.phonemes
                && let Some(strange) = super::non_phonemes(inputs.iter().flat_map(Input::symbols)).min()
            {
                note(format_args!(
                    "`{strange}` is no phoneme; this model reads IPA or the phoneme code, not spelling."
                ));
            }
            let scored = |answers: Vec<_>| -> Result<Vec<Candidate>> {
                let scores =
                    if self.score { model.score(&inputs, &answers)? } else { vec![0.0; answers.len()] };
                Ok(answers
                    .into_iter()
                    .zip(scores)
                    .map(|(answer, score)| Candidate { answer, score })
                    .collect())
            };
            let mut lines = match self.top {
                Some(count) => model.top(&inputs, count.into())?,
                None => scored(evaluate::predict(model, &inputs)?)?
                    .into_iter()
                    .map(|candidate| vec![candidate])
                    .collect(),
            };
            let with_targets = self.score.then(|| read::read_like(&file, schema, &options).ok()).flatten();
            if let Some(reading) = with_targets.filter(|reading| reading.examples.len() == inputs.len()) {
                let targets = scored(reading.examples.into_iter().map(|example| example.target).collect())?;
                lines.iter_mut().zip(targets).for_each(|(line, target)| line.push(target));
            }
            let write = |Candidate { answer, score }: &Candidate| match self.score {
                true => format!("{}\t{:?}", schema.write_answer(answer), *score as f32),
                false => schema.write_answer(answer),
            };
            Ok(print(lines.iter().map(|line| line.iter().map(write).join("\t") + "\n").collect::<String>())?)
        })
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Prolog,
    Dot,
}

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    saved: Saved,
    /// spa has all three; spa-lgg, frames, ilp and question-grammar have prolog too; the other learners have text
    #[arg(long, default_value = "text")]
    format: Format,
    /// Inputs for a network to trace, or - for standard input [default: three from its training]
    #[arg(value_name = "INPUT_FILE")]
    input: Option<PathBuf>,
}

impl Explain {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        self.saved.with_model(registry, |header, model| {
            let inputs = match &self.input {
                Some(path) => {
                    read::read_inputs(&open(Some(path))?, &header.schema, &self.saved.read_options())?
                }
                None => header.samples.clone(),
            };
            let format = match self.format {
                Format::Text => learners::Format::Text,
                Format::Prolog => learners::Format::Prolog,
                Format::Dot => learners::Format::Dot,
            };
            let text = model.explain(&learners::Explain { format, schema: &header.schema, inputs: &inputs });
            Ok(print(text.with_context(|| header.learner.clone())?)?)
        })
    }
}
