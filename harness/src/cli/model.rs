//! `train`, `predict` and `explain`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use rand::seq::SliceRandom;
use wugbench_datasets::read::{self, File};
use wugbench_datasets::{Decimal, Example, Protocol, Representation, Sampling, Source, generator};
use wugbench_learners::{
    self as learners, Candidate, Examples, FitContext, Learner, Model, Registry, TrainSet,
};

use super::{Externals, Failure};
use crate::contender::Contender;
use crate::evaluate::{self, without_panic};
use crate::experiment::DataSettings;
use crate::external::Session;
use crate::model_file::{self, Header};
use crate::origin::Origin;
use crate::terminal::{note, print};

/// The training inputs that a model file keeps for `explain`.
const SAMPLES: usize = 3;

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
        let Ok((_, origin)) = Origin::all(&self.data)?.into_iter().exactly_one() else {
            bail!("give one --task or one --data file")
        };
        let Ok(given) = self.learner.variants()?.into_iter().exactly_one() else {
            bail!("`train` takes one value for each option")
        };
        let (source, notes) = origin.load()?;
        notes.iter().for_each(note);
        let (name, schema) = (&self.learner.name, source.schema());
        let external = self.externals.by_name()?.remove(name);
        let options =
            if external.is_some() { given } else { registry.get(name)?.resolve(schema.kind, &given)? };
        let entry = registry.get(name).ok().filter(|_| external.is_none());
        let usual = self
            .representation
            .unwrap_or(origin.representation(schema.kind, entry.is_none()))
            .check(schema.kind)?;
        let representation = entry.map_or(usual, |entry| entry.representation(usual));

        let (examples, validation) = training_examples(&source, self.seed)?;
        let samples = examples.iter().take(SAMPLES).map(|example| example.input.clone()).collect();
        let train =
            TrainSet::new(Examples::new(examples.iter()), Examples::new(validation.iter()), schema.clone());
        let command = external.map(|external| external.command());
        let header = Header { learner: name.clone(), options, command, representation, schema, samples };
        let fit = || {
            start(&header, &self.externals, registry)?
                .fit(&train, &mut FitContext::new(generator("train", &[self.seed])))?
                .save()
        };
        let saved = without_panic(fit).context(Failure(format!("`{name}` was not trained")))?;
        model_file::save(&self.model, &header, &saved)?;
        note(format_args!(
            "Fitted {name} on {} examples, and wrote {}.",
            examples.len(),
            self.model.display()
        ));
        Ok(())
    }
}

/// All but a task's own test part, shuffled, since a file may be sorted by class; and any validation examples.
fn training_examples(source: &Source, seed: u64) -> Result<(Vec<Example>, Vec<Example>)> {
    let (mut train, validation) = match source {
        Source::Listed(data) => {
            (data.examples()[data.train_rows()].to_vec(), data.examples()[data.dev_rows()].to_vec())
        }
        Source::Generated(_) => (
            Protocol::new(Sampling::Disjoint, seed).draw(source, 0)?[0].train.iter().cloned().collect(),
            Vec::new(),
        ),
    };
    train.shuffle(&mut generator("order", &[seed]));
    Ok((train, validation))
}

/// The header's learner. An external one runs only if the user gave its command.
fn start(header: &Header, externals: &Externals, registry: &Registry) -> Result<Box<dyn Learner>> {
    Ok(learners::represented(build(header, externals, registry)?, header.representation, &header.schema))
}

fn build(header: &Header, externals: &Externals, registry: &Registry) -> Result<Box<dyn Learner>> {
    let name = &header.learner;
    let Some(command) = &header.command else { return registry.get(name)?.build(&header.options) };
    let external = externals.by_name()?.remove(name).ok_or_else(|| {
        let flag = shell_words::quote(&format!("{name}={command}")).into_owned();
        anyhow!(
            "this model needs the external learner `{name}`; if you trust its command, add --external {flag}"
        )
    })?;
    Session::new(external, None).start(&header.options)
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
        without_panic(|| work(&header, &*start(&header, &self.externals, registry)?.load(&saved)?))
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

fn open(path: Option<&Path>) -> Result<File> {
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
    /// spa has all three, and spa-lgg has prolog too; the other learners have text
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
