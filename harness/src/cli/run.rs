//! `run`, `report` and `verify`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use itertools::Itertools;
use wugbench_learners::Registry;

use super::{Externals, Failure, Faults, Jobs, default_folder, named};
use crate::experiment::{Experiment, Settings};
use crate::interrupt::Interrupted;
use crate::plan::{Outsiders, Plan};
use crate::schedule::Shard;
use crate::store::{self, Store};
use crate::terminal::{counted, note, print};
use crate::work::Work;
use crate::{report, verify};

/// What `run` and `submit` share.
#[derive(Args)]
pub struct Request {
    /// A built-in name or a TOML file [default: quick, unless --task or --data is given]
    experiment: Option<String>,
    /// The results folder [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    externals: Externals,
    /// Predictions made elsewhere: a folder with HASH.txt for each exported split
    #[arg(long, value_name = "NAME=DIR", value_parser = named::<PathBuf>)]
    import: Vec<(String, PathBuf)>,
    #[command(flatten)]
    settings: Settings,
}

impl Request {
    /// Makes the plan and the folder, but writes no file.
    pub fn plan(&self, registry: &Registry) -> Result<Work> {
        if let Some(folder) = &self.out {
            Store::claim(folder)?;
        }
        let experiment = Experiment::open(self.experiment.as_deref(), &self.settings)?;
        let externals = self.externals.by_name()?;
        let outsiders = Outsiders {
            always_run: externals.keys().chain(self.import.iter().map(|(name, _)| name)).cloned().collect(),
            externals: experiment.externals.clone().into_iter().chain(externals).collect(),
            imports: experiment.imports.clone().into_iter().chain(self.import.clone()).collect(),
        };
        let (plan, methods) = Plan::new(&experiment, &self.settings, &outsiders, registry)?;
        let store = Store::create(&self.out.clone().unwrap_or_else(|| default_folder(&plan.name)))?;
        Ok(Work { store, plan, methods })
    }

    /// Computes what the folder lacks of a shard.
    pub fn compute(&self, work: &Work, shard: Shard) -> Result<()> {
        let (plan, cells) = (&work.plan, shard.cells(&work.plan));
        let (share, count) = match shard.count {
            1 => (String::new(), plan.cells.len()),
            count => (format!(", shard {}/{count}", shard.number), cells.len()),
        };
        let missing = work.missing(cells);
        note(format_args!(
            "{}{share}: {}, {} of them already computed",
            plan.name,
            counted(count, "cell"),
            count - missing.len()
        ));
        match work.compute(&missing, self.jobs.capacity(plan)) {
            Ok(0) => Ok(()),
            Ok(faults) => bail!(Faults(faults, count)),
            Err(error) if error.is::<Interrupted>() => Err(error),
            Err(error) => Err(error.context(Failure(STOPPED.to_owned()))),
        }
    }
}

const STOPPED: &str = "the run stopped; the same command resumes it";

#[derive(Args)]
pub struct Run {
    /// Compute only the I-th of N shares of the cells; `wugbench merge` joins the folders
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    request: Request,
}

impl Run {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        let mut work = self.request.plan(registry)?;
        // Shards may share a folder.
        let _lock = if self.shard.is_none() { work.store.lock()? } else { None };
        work.store.start(&mut work.plan)?;
        let ending = self.request.compute(&work, self.shard.unwrap_or(Shard::WHOLE));
        if ending.as_ref().err().is_none_or(|error| !error.is::<Failure>()) {
            publish(&work.store, &work.plan, false).context(Failure(STOPPED.to_owned()))?;
        }
        ending
    }
}

/// Writes the reports, prints the tables, and returns the number of failed cells.
pub fn publish(store: &Store, plan: &Plan, all_items: bool) -> Result<usize> {
    let results = report::publish(store, plan, all_items)?;
    for cell in results
        .cells
        .iter()
        .filter(|cell| cell.outcome.status.is_fault())
        .unique_by(|cell| (&cell.subject.study, &cell.subject.label))
    {
        note(format_args!(
            "{} on {}: {}: {}",
            cell.subject.label,
            cell.subject.study,
            cell.outcome.status,
            cell.outcome.reason.as_deref().unwrap_or_default()
        ));
    }
    // The files are written, so the exit status is theirs even if nobody reads the table.
    _ = print(report::terminal(&results));
    note(format_args!(
        "Wrote {}, with report.html, report.md and plots/ beside it.",
        store.folder.join(store::RESULTS).display()
    ));
    Ok(results.cells.iter().filter(|cell| cell.outcome.status.is_fault()).count())
}

#[derive(Args)]
pub struct Report {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write items.csv even if it has over 500,000 rows
    #[arg(long)]
    items: bool,
}

impl Report {
    pub fn execute(self) -> Result<()> {
        let (store, plan) = Store::open(&self.folder)?;
        publish(&store, &plan, self.items).map(drop)
    }
}

#[derive(Args)]
pub struct Verify {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Refit only this many cells, chosen at random; all scores and tables are still checked
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// Where the data files are, if they have moved
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    externals: Externals,
}

impl Verify {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        let (store, mut plan) = Store::open(&self.folder)?;
        for study in &mut plan.studies {
            if let Some(folder) = &self.data_dir {
                study.origin.change_paths(&|path| folder.join(path.file_name().unwrap_or_default()));
            }
            study.origin.load().with_context(|| {
                format!("`{}` needs its data; if that has moved, give --data-dir", study.name)
            })?;
        }
        let (sample, externals) = (self.sample.map(NonZeroUsize::get), self.externals.by_name()?);
        let verdict = verify::verify(
            &store,
            &plan,
            &verify::Request { sample, externals, registry, capacity: self.jobs.capacity(&plan) },
        )?;

        let mut text: String =
            verdict.faults.iter().chain(&verdict.changes).map(|line| format!("{line}\n")).collect();
        text += &format!(
            "Of {}, {} were refitted and {} only scored again.\n",
            counted(plan.cells.len(), "cell"),
            verdict.refitted,
            verdict.rescored
        );
        let holds = verdict.faults.is_empty() && verdict.changes.is_empty();
        text += &last_line(&verdict);
        if holds {
            return Ok(print(text)?);
        }
        // A reader that leaves early must not turn a failed check into a success.
        _ = print(text);
        bail!(Failure(format!("{} does not verify", self.folder.display())))
    }
}

fn last_line(verdict: &verify::Verification) -> String {
    if !verdict.faults.is_empty() {
        "Altered or damaged: the folder does not follow from its data and its answers.\n".to_owned()
    } else if !verdict.changes.is_empty() {
        format!(
            "Made by another version of this learner: {}. The scores follow from the stored answers, but this build fits otherwise.\n",
            verdict.changed_learners.join(", ")
        )
    } else if verdict.within_noise > 0 {
        format!(
            "Agrees within noise: {} of networks from another kind of processor differ, but not their rows' mean test accuracy.\n",
            counted(verdict.within_noise, "cell")
        )
    } else if verdict.refitted == 0 {
        "Scored again, but not refitted. No difference was found in the scores or in the tables.\n".to_owned()
    } else {
        "Reproduced exactly. No difference was found in the cells or in the tables.\n".to_owned()
    }
}
