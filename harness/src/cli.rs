//! The command line.

mod data;
mod list;
mod model;
mod run;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};
use wugbench_learners::Registry;

use crate::external::External;
use crate::plan::Plan;
use crate::terminal::{note, print};

/// Runs symbolic and connectionist language learners on the same randomised splits.
#[derive(Parser)]
#[command(name = "wugbench", version, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 all is well; 1 a cell failed or a check did not hold; 2 bad usage or input."
)]
enum Command {
    /// Run an experiment, print its table, and write its results, reports and plots
    #[command(after_help = "Examples:
  wugbench run
  wugbench run --task past-tense --learners spa:m=5,snow --train-size 100,1000
  wugbench run --data verbs.tsv --external 'mine=python3 mine.py'")]
    Run(Box<run::Run>),
    /// List the learners with their options, the tasks and the experiments
    List(list::List),
    /// Rebuild a results folder's tables, reports and plots from its cells
    Report(run::Report),
    /// Recompute a results folder, and name each prediction or table that does not match
    Verify(run::Verify),
    /// Fit one learner on all the training data, and save the model
    Train(Box<model::Train>),
    /// Print a saved model's answer to each input, one a line
    Predict(model::Predict),
    /// Show what a saved model has learnt
    Explain(model::Explain),
    /// List and fetch named data sets, or export splits
    #[command(subcommand)]
    Data(data::Data),
    /// Print the Python helper for external learners: `wugbench helper > wugbench.py`
    Helper,
    #[command(hide = true)]
    Worker,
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
        Command::Data(command) => command.execute(),
        Command::Helper => print(include_str!("../python/wugbench.py")).map_err(Into::into),
        Command::Worker => crate::worker::serve(&registry),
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
        Err(error) => {
            note(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<Failure>() { 1 } else { 2 })
        }
    }
}

/// Marks an error of the work itself, as against one in the request. It gives exit status 1.
#[derive(Debug)]
struct Failure(String);

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

#[derive(Args)]
struct Jobs {
    /// Cells to compute at once [default: the number of cores, or fewer for large data]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Jobs {
    /// Each worker holds its own copy of the data, so by default their copies stay within this.
    const MEGABYTES: usize = 1000;

    fn count(&self, plan: &Plan) -> usize {
        if let Some(jobs) = self.jobs {
            return jobs.get();
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let each = plan.studies.iter().map(|study| study.megabytes).max().unwrap_or(0);
        let jobs = (Self::MEGABYTES / each.max(1)).clamp(1, cores);
        if jobs < cores {
            note(format_args!(
                "Each job needs about {each} MB, so this is --jobs {jobs}; give more if memory allows."
            ));
        }
        jobs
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

/// The default results folder of an experiment.
fn default_folder(name: &str) -> PathBuf {
    Path::new("results").join(crate::store::file_name(name))
}
