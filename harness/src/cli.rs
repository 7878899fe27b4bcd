//! The command line.

mod cluster;
mod data;
mod filter;
mod init;
mod list;
mod model;
mod run;
mod training;
mod wug;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, CommandFactory, Parser};
use rustc_hash::FxHashSet;
use wugbench_datasets::{Symbol, english};
use wugbench_learners::Registry;

use crate::external::External;
use crate::interrupt::{self, Interrupted};
use crate::plan::Plan;
use crate::runner::Capacity;
use crate::terminal::{note, print};

/// Runs symbolic and connectionist language learners on the same randomised splits.
#[derive(Parser)]
#[command(name = "wugbench", version, max_term_width = 100)]
#[command(after_help = "Examples:
  wugbench run                    ten learners on three tasks, into results/quick
  wugbench run --data mine.csv    the same learners on your data
  wugbench wug spling             each learner's past tense of an invented verb

Exit status: 0 all is well; 1 a cell failed or a check did not hold; 2 bad usage or input; 130 Ctrl-C.")]
enum Command {
    /// Run an experiment, print its table, and write its results, reports and plots
    #[command(after_help = "Examples:
  wugbench run
  wugbench run --task past-tense --learners spa:m=5,snow --train-size 100,1000
  wugbench run --data verbs.tsv --external 'mine=python3 mine.py'")]
    Run(Box<run::Run>),
    /// Write a commented experiment file to start from
    #[command(after_help = "Example:
  wugbench init verbs.toml && wugbench run verbs.toml")]
    Init(init::Init),
    /// List the learners with their options, the tasks and the experiments
    #[command(after_help = "Examples:
  wugbench list learners
  wugbench list tasks --json")]
    List(list::List),
    /// Rebuild a results folder's tables, reports and plots from its cells
    #[command(after_help = "Example:
  wugbench report results/quick")]
    Report(run::Report),
    /// Recompute a results folder, and name each prediction or table that does not match
    #[command(after_help = "Example:
  wugbench verify results/quick --sample 20")]
    Verify(run::Verify),
    /// Send an experiment to Slurm, as a job array and a report job; again, it sends only what is missing
    #[command(after_help = "Example:
  wugbench submit matrix --shards 50 --partition short --time 1:00:00 -- --mem=4G")]
    Submit(Box<cluster::Submit>),
    /// Count a results folder's finished cells, and its jobs in Slurm's queue
    #[command(after_help = "Example:
  wugbench status results/matrix")]
    Status(cluster::Status),
    /// Join the folders of an experiment's shards, and name what is missing or in conflict
    #[command(after_help = "Examples:
  wugbench run --shard 1/2 --out first
  wugbench run --shard 2/2 --out second
  wugbench merge first second --out both")]
    Merge(cluster::Merge),
    /// Fit one learner on all the training data, and save the model
    #[command(after_help = "Examples:
  wugbench train --task past-tense --learner spa --model verbs.model
  wugbench train --data mine.csv --learner snow:cycles=10 --model mine.model")]
    Train(Box<model::Train>),
    /// Print a saved model's answer to each input, one a line
    #[command(after_help = "Examples:
  wugbench predict --model mine.model new.csv
  echo wOk | wugbench predict --model verbs.model --top 3 --score")]
    Predict(model::Predict),
    /// Show what a saved model has learnt
    #[command(after_help = "Examples:
  wugbench explain --model verbs.model
  wugbench explain --model verbs.model --format dot | dot -Tsvg > trees.svg")]
    Explain(model::Explain),
    /// Print each learner's past tense of some verbs, real or invented
    #[command(after_help = "Example:
  wugbench wug spling blick --learners mgl,spa")]
    Wug(wug::Wug),
    /// Sort sentences into known questions, those that match a frame, and those that need deeper analysis
    #[command(after_help = "Examples:
  wugbench train --task questions --learner ilp --model questions.model
  echo 'Where is the station' | wugbench filter --model questions.model")]
    Filter(filter::Filter),
    /// List and fetch named data sets, or export splits
    #[command(after_help = "Examples:
  wugbench data fetch conll2017
  wugbench data export --task past-tense --repeats 3 --out splits")]
    #[command(subcommand)]
    Data(data::Data),
    /// Print the Python helper for external learners
    #[command(after_help = "Example:
  wugbench helper > wugbench.py")]
    Helper,
    /// Print the completion script for a shell
    #[command(after_help = "Examples:
  wugbench completions bash > ~/.local/share/bash-completion/completions/wugbench
  wugbench completions fish > ~/.config/fish/completions/wugbench.fish")]
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Worker { threads: usize },
}

/// The whole command line, for the learners of `registry`.
///
/// Call it from `main` before anything slow or with side effects: worker processes start the same
/// executable again, and must reach this call with the same registry.
pub fn main(registry: Registry) -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(command) => command.execute(&registry),
        Command::List(command) => command.execute(&registry),
        Command::Report(command) => command.execute(),
        Command::Verify(command) => command.execute(&registry),
        Command::Train(command) => command.execute(&registry),
        Command::Predict(command) => command.execute(&registry),
        Command::Explain(command) => command.execute(&registry),
        Command::Wug(command) => command.execute(&registry),
        Command::Filter(command) => command.execute(&registry),
        Command::Data(command) => command.execute(),
        Command::Helper => print(include_str!("../python/wugbench.py")).map_err(Into::into),
        Command::Init(command) => command.execute(),
        Command::Submit(command) => command.execute(&registry),
        Command::Status(command) => command.execute(),
        Command::Merge(command) => command.execute(),
        Command::Completions { shell } => completions(shell),
        Command::Worker { threads } => crate::worker::serve(&registry, threads),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) if error.is::<Interrupted>() => {
            note(error);
            ExitCode::from(interrupt::STATUS)
        }
        Err(error) => {
            note(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<Failure>() || error.is::<Faults>() { 1 } else { 2 })
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "wugbench", &mut script);
    Ok(print(String::from_utf8(script)?)?)
}

/// Marks an error of the work itself, as against one in the request. It gives exit status 1.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Failure(String);

/// The same, where all the work was tried.
#[derive(Debug, thiserror::Error)]
#[error("{0} of {1} cells failed or timed out")]
struct Faults(usize, usize);

#[derive(Args)]
pub struct Jobs {
    /// Cores to use, each for one cell at a time [default: all]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Jobs {
    /// Each worker holds its own copy of the data, so by default their copies stay within this.
    const MEGABYTES: usize = 1000;

    fn capacity(&self, plan: &Plan) -> Capacity {
        if let Some(jobs) = self.jobs {
            return Capacity { workers: jobs.get(), cores: jobs.get() };
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let each = plan.studies.iter().map(|study| study.megabytes).max().unwrap_or(0);
        let jobs = (Self::MEGABYTES / each.max(1)).clamp(1, cores);
        if jobs < cores {
            note(format_args!(
                "Each job needs about {each} MB, so {jobs} will run at once; give --jobs if memory allows more."
            ));
        }
        Capacity { workers: jobs, cores }
    }
}

#[derive(Args)]
struct Externals {
    /// A program that speaks the learner protocol, such as 'mine=python3 mine.py'
    #[arg(long, value_name = "NAME=COMMAND", value_parser = named::<String>)]
    external: Vec<(String, String)>,
}

impl Externals {
    fn by_name(&self) -> Result<BTreeMap<String, External>> {
        self.external
            .iter()
            .map(|(name, command)| Ok((name.clone(), External::new(command, Path::new("."))?)))
            .collect()
    }
}

/// Reads `NAME=VALUE`.
fn named<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T)> {
    let (name, value) = text.split_once('=').context("expected a name, `=` and a value")?;
    ensure!(
        !name.trim().is_empty() && !name.contains([':', ',']),
        "a learner's name is not empty, and has no `:` or `,`"
    );
    Ok((name.trim().to_owned(), value.into()))
}

/// Those of the symbols that English lacks, each once.
fn non_phonemes(symbols: impl Iterator<Item = Symbol>) -> impl Iterator<Item = Symbol> {
    let mut seen = FxHashSet::default();
    symbols.filter(move |&symbol| seen.insert(symbol) && english::features().classes(symbol).is_empty())
}

/// The default results folder of an experiment.
fn default_folder(name: &str) -> PathBuf {
    Path::new("results").join(crate::files::file_name(name))
}
