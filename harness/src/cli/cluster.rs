//! `submit`, `status` and `merge`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use wugbench_learners::Registry;

use super::run::{Request, publish};
use super::{Failure, Faults};
use crate::schedule::{self, Shard};
use crate::slurm::{self, Queue, Task};
use crate::store::Store;
use crate::terminal::{note, print};
use crate::verify::named;
use crate::work::{self, State};

const USUAL_SHARDS: usize = 100;

#[derive(Args)]
pub struct Submit {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    site: Site,
    /// With `plan`, makes this process an array task of the same command.
    #[arg(long, hide = true, requires = "plan")]
    array_task: Option<Shard>,
    #[arg(long, hide = true)]
    plan: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Slurm")]
struct Site {
    /// Tasks in the job array, each with --jobs cores [default: 100, or what the plan and Slurm allow]
    #[arg(long, value_name = "N")]
    shards: Option<NonZeroUsize>,
    /// The most tasks that run at once
    #[arg(long, value_name = "N")]
    at_once: Option<NonZeroUsize>,
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// The time limit of each task, such as 4:00:00
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// Further options for sbatch, such as --mem=4G
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    sbatch: Vec<String>,
}

impl Site {
    fn options(&self, own: impl IntoIterator<Item = String>) -> Vec<String> {
        let named = [("partition", &self.partition), ("account", &self.account), ("time", &self.time)];
        let named =
            named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        named.chain(self.sbatch.clone()).chain(own).collect()
    }

    fn shards(&self) -> Result<usize> {
        let is_array = |option: &String| option.starts_with("--array") || option.starts_with("-a");
        ensure!(
            !self.sbatch.iter().any(is_array),
            "the array is wugbench's to set; use --shards and --at-once"
        );
        let most = slurm::most_tasks()?;
        if self.shards.is_some_and(|shards| shards.get() > most) {
            note(format_args!("Slurm allows {most} tasks in an array here, so there are {most} shards."));
        }
        Ok(self.shards.map_or(USUAL_SHARDS, NonZeroUsize::get).min(most))
    }
}

fn quoted(word: impl Into<std::ffi::OsString>) -> Result<String> {
    let word = word.into().into_string().map_err(|word| anyhow!("{} is not UTF-8", word.display()))?;
    Ok(shell_words::quote(&word).into_owned())
}

impl Submit {
    pub fn execute(mut self, registry: &Registry) -> Result<()> {
        let cores = *self.request.jobs.jobs.get_or_insert(NonZeroUsize::MIN);
        if let Some(shard) = self.array_task {
            let work = self.request.plan(registry)?;
            ensure!(
                Some(work.plan.id()) == self.plan,
                "wugbench, the experiment or its data has changed since it was submitted; submit it again"
            );
            return self.request.compute(&work, shard);
        }
        let shards = self.site.shards()?;
        let mut work = self.request.plan(registry)?;
        let (_lock, queue) = (work.store.lock()?, Queue::of(&work.store.folder)?);
        let (id, shares) = (work.plan.id(), schedule::shares(&work.plan, shards));
        let (comment, count) = (format!("{id}/{}", shares.len()), shares.len());
        let queued = queue.tasks()?.into_iter().filter(|task| task.shard.is_some()).collect_vec();
        if let Some(Task { job, .. }) = queued.iter().find(|task| task.comment != comment) {
            bail!(
                "job {job} is using the folder for other cells or shards; wait, or run `{}`",
                queue.cancel_command()
            );
        }
        work.store.start(&mut work.plan)?;

        let missing: FxHashSet<usize> = work.missing(shares.concat()).into_iter().collect();
        if missing.is_empty() {
            note("Every cell is already computed, so nothing was submitted.");
            return publish(&work.store, &work.plan, false).map(drop);
        }
        let queued: FxHashSet<usize> = queued.iter().filter_map(|task| task.shard).collect();
        let is_due = |&shard: &usize| {
            !queued.contains(&shard) && shares[shard - 1].iter().any(|cell| missing.contains(cell))
        };
        let due = (1..=count).filter(is_due).collect_vec();
        if due.is_empty() {
            note(format_args!(
                "The {} missing cells are already in the queue, so nothing was submitted.",
                missing.len()
            ));
            return Ok(());
        }

        let (program, folder) = (quoted(std::env::current_exe()?)?, quoted(&work.store.folder)?);
        let arguments: Vec<String> = std::env::args_os().skip(2).map(quoted).try_collect()?;
        let task = format!(
            "{program} submit --array-task \"$SLURM_ARRAY_TASK_ID/{count}\" --plan {id} {}",
            arguments.join(" ")
        );
        let throttle = self.site.at_once.map_or_default(|most| format!("%{most}"));
        let array = [
            format!("--array={}{throttle}", slurm::ranges(&due)),
            format!("--cpus-per-task={cores}"),
            format!("--comment={comment}"),
        ];
        let array = queue.submit(&task, "%A_%a.log", &self.site.options(array))?;
        // `singleton` also waits for the folder's earlier arrays.
        let after = self.site.options([format!("--dependency=afterany:{array},singleton")]);
        let report = queue
            .submit(&format!("{program} report -- {folder}"), "%j_report.log", &after)
            .with_context(|| {
                format!("job {array} was submitted, but its report was not; run `wugbench report` after it")
            })?;
        print(format_args!(
            "Submitted job {array} with {} of {count} shards, and job {report} for the report.\n",
            due.len()
        ))?;
        note(format_args!(
            "`wugbench status {folder}` shows the progress, and `{}` stops it.",
            queue.cancel_command()
        ));
        Ok(())
    }
}

#[derive(Args)]
pub struct Status {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print one object
    #[arg(long)]
    json: bool,
}

impl Status {
    pub fn execute(self) -> Result<()> {
        let (store, plan) = Store::open(&self.folder)?;
        let states: Vec<State> = plan.cells.par_iter().map(|cell| work::state(&store, cell)).collect();
        let [done, failed] =
            [State::Done, State::Failed].map(|state| states.iter().filter(|&&other| other == state).count());
        let (cells, missing) = (states.len(), states.len() - done - failed);
        let queue = Queue::of(&self.folder)?;
        // The folder may have been copied from the cluster.
        let tasks =
            queue.logs.is_dir().then(|| queue.tasks().inspect_err(|error| note(error)).ok()).flatten();
        let count =
            |is_running| Some(tasks.as_ref()?.iter().filter(|task| task.is_running == is_running).count());
        let (running, pending) = (count(true), count(false));
        if self.json {
            let object = serde_json::json!({
                "name": plan.name, "cells": cells, "done": done, "failed": failed, "missing": missing,
                "running": running, "pending": pending,
            });
            return Ok(print(format_args!("{object}\n"))?);
        }
        print(format_args!(
            "{}: {done} of {cells} cells done, {failed} failed, {missing} missing\n",
            plan.name
        ))?;
        if let Some((running, pending)) = running.zip(pending) {
            print(format_args!(
                "Slurm: {running} running, {pending} pending; logs in {}\n",
                queue.logs.display()
            ))?;
            if running + pending == 0 && done < cells {
                note("Submitting again runs the rest.");
            }
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Merge {
    /// Results folders of one experiment. They are only read
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for all the cells and their report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Merge {
    pub fn execute(self) -> Result<()> {
        let (sources, mut plan) = crate::merge::open(&self.folders)?;
        let store = Store::create(&self.out)?;
        let _lock = store.lock()?;
        store.start(&mut plan)?;
        let found = crate::merge::merge(&sources, &plan, &store)?;
        let faults = publish(&store, &plan, false)?;
        let (missing, conflicts) = (found.missing.len(), found.conflicts.len());
        for (what, cells) in
            [("damaged", found.damaged), ("missing", found.missing), ("conflict", found.conflicts)]
        {
            named(what, cells).iter().for_each(note);
        }
        let cells = plan.cells.len();
        ensure!(
            missing + conflicts == 0,
            Failure(format!("of {cells} cells, {missing} are missing and {conflicts} in conflict"))
        );
        ensure!(faults == 0, Faults(faults, cells));
        Ok(())
    }
}
