//! `run`, `report` and `verify`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use itertools::Itertools;
use rayon::prelude::*;
use wugbench_learners::Registry;

use super::{Externals, Failure, Jobs, default_folder, named};
use crate::cell::Cell;
use crate::experiment::{Experiment, Settings};
use crate::plan::{Outsiders, Plan, Planned};
use crate::store::{self, Store};
use crate::terminal::{note, print};
use crate::worker::Job;
use crate::{report, runner, verify};

#[derive(Args)]
pub struct Run {
    /// A built-in name or a TOML file [default: quick, unless --task or --data is given]
    experiment: Option<String>,
    /// The results folder [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    externals: Externals,
    /// Predictions made elsewhere: a folder with HASH.txt for each exported split
    #[arg(long, value_name = "NAME=DIR", value_parser = named::<PathBuf>)]
    import: Vec<(String, PathBuf)>,
    #[command(flatten)]
    settings: Settings,
}

impl Run {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        if let Some(folder) = &self.out {
            Store::claim(folder)?;
        }
        let experiment = Experiment::open(self.experiment.as_deref(), &self.settings)?;
        let externals = self.externals.by_name()?;
        let outsiders = Outsiders {
            always_run: externals.keys().chain(self.import.iter().map(|(name, _)| name)).cloned().collect(),
            externals: experiment.externals.clone().into_iter().chain(externals).collect(),
            imports: experiment.imports.clone().into_iter().chain(self.import).collect(),
        };
        let (mut plan, methods) = Plan::new(&experiment, &self.settings, &outsiders, registry)?;
        let store = Store::create(&self.out.unwrap_or_else(|| default_folder(&plan.name)), &mut plan)?;

        let is_done = |planned: &Planned| {
            store.has_items(&planned.key.split)
                && store.cell(planned).ok().flatten().is_some_and(|cell| is_current(&cell))
        };
        let mut missing: Vec<usize> =
            (0..plan.cells.len()).into_par_iter().filter(|&index| !is_done(&plan.cells[index])).collect();
        note(format_args!(
            "{}: {} cells, {} of them already computed",
            plan.name,
            plan.cells.len(),
            plan.cells.len() - missing.len()
        ));
        // Repeat by repeat, so that the work done so far tells how long the rest will take.
        missing.sort_by_key(|&index| plan.cells[index].key.repeat);
        let missing = missing.into_iter().unique_by(|&index| &plan.cells[index].id).collect_vec();
        let job = |index: usize| {
            let (planned, method) = (plan.cells[missing[index]].clone(), methods[missing[index]].clone());
            Job {
                study: plan.studies[planned.study].clone(),
                planned,
                method,
                store: store.clone(),
                checks_items: false,
            }
        };
        runner::run(missing.len(), self.jobs.count(&plan), job, |index, cell| {
            store.save_cell(&plan.cells[missing[index]], &cell)
        })
        .context(Failure("the run stopped; the same command resumes it".to_owned()))?;

        match publish(&store, &plan, false)? {
            0 => Ok(()),
            faults => bail!(Failure(format!("{faults} of {} cells failed or timed out", plan.cells.len()))),
        }
    }
}

/// Whether a stored cell can stand: it did not fail, and no file of its learner has changed.
fn is_current(cell: &Cell) -> bool {
    !cell.outcome.status.is_fault()
        && cell
            .made_of
            .iter()
            .all(|(path, hash)| path.is_file() && crate::hash_file(path).is_ok_and(|now| now == *hash))
}

/// Writes the reports, prints the tables, and returns the number of failed cells.
fn publish(store: &Store, plan: &Plan, all_items: bool) -> Result<usize> {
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
    /// Recompute only this many cells, chosen at random; the tables are still checked in full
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
                study.origin.change_paths(|path| folder.join(path.file_name().unwrap_or_default()));
            }
            study.origin.load().with_context(|| {
                format!("`{}` needs its data; if that has moved, give --data-dir", study.name)
            })?;
        }
        let (sample, externals) = (self.sample.map(NonZeroUsize::get), self.externals.by_name()?);
        let verdict = verify::verify(
            &store,
            &plan,
            &verify::Request { sample, externals, registry, jobs: self.jobs.count(&plan) },
        )?;

        let mut text: String =
            verdict.differences.iter().map(|difference| format!("{difference}\n")).collect();
        text += &format!(
            "Of {} cells, {} were refitted and {} only scored again.\n",
            plan.cells.len(),
            verdict.refitted,
            verdict.rescored
        );
        if verdict.within_tolerance > 0 {
            text += &format!(
                "{} networks from another kind of processor agree only within the tolerance.\n",
                verdict.within_tolerance
            );
        }
        if verdict.differences.is_empty() {
            return Ok(print(text + "No difference was found in them or in the tables.\n")?);
        }
        // A reader that leaves early must not turn a failed check into a success.
        _ = print(text);
        bail!(Failure(format!("{} does not verify", self.folder.display())))
    }
}
