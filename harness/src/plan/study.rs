//! A study: one source of examples under one protocol.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use wugbench_datasets::tasks::Task;
use wugbench_datasets::{Example, Kind, Protocol, Sampling, Source};

use crate::experiment::{Experiment, Settings};
use crate::origin::Origin;
use crate::terminal::note;

const DEFAULT_REPEATS: usize = 10;
pub(crate) const DEFAULT_SEED: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    /// Unique within the plan.
    pub name: String,
    /// The task's name, or the file's.
    pub task: String,
    pub kind: Kind,
    pub origin: Origin,
    pub protocol: Protocol,
    /// Whether each repeat is a fresh draw, and not another division of one sample.
    pub independent_repeats: bool,
    /// The seconds allowed to a cell.
    pub timeout: Option<f64>,
    /// About what a worker needs in order to hold the data and fit a symbolic learner on it.
    pub megabytes: usize,
}

/// Loads each study's data in turn, so that only one is in memory.
pub fn each_study(
    experiment: &Experiment,
    flags: &Settings,
    mut visit: impl FnMut(Study, &Source, &Settings) -> Result<()>,
) -> Result<()> {
    let mut names = FxHashSet::default();
    for settings in experiment.studies(flags)? {
        let origins = Origin::all(&settings.data)?;
        let own_name = settings.name.as_ref().filter(|_| origins.len() == 1);
        for (task, origin) in origins {
            let (source, notes) = origin.load()?;
            notes.iter().for_each(note);
            let protocol = protocol(&settings, &origin, &source)?;
            let first_choice = own_name.unwrap_or(&task);
            let alternatives =
                (2..).map(|number| format!("{first_choice} ({}, {number})", protocol.sampling));
            let name = [first_choice.clone()]
                .into_iter()
                .chain(alternatives)
                .find(|name| names.insert(name.clone()))
                .unwrap_or_default();

            let timeout = settings.learners.timeout;
            ensure!(
                timeout.is_none_or(|seconds| seconds > 0.0 && seconds < 1e9),
                "--timeout must be a positive number of seconds"
            );
            let is_generated = matches!(source, Source::Generated(_))
                && protocol.split_by != wugbench_datasets::SplitBy::Tagset;
            let independent_repeats = match protocol.sampling {
                Sampling::Pac => true,
                Sampling::Disjoint | Sampling::Frequency => is_generated,
                Sampling::Kfold | Sampling::Fixed => false,
            };
            let study = Study {
                name: name.clone(),
                task,
                kind: source.schema().kind,
                origin,
                protocol,
                independent_repeats,
                timeout,
                megabytes: megabytes(&source),
            };
            visit(study, &source, &settings).context(name)?;
        }
    }
    Ok(())
}

fn megabytes(source: &Source) -> usize {
    let Source::Listed(data) = source else { return 0 };
    let bytes = |example: &Example| 200 + 24 * (example.input.bindings.len() + example.input.features.len());
    data.examples().iter().map(bytes).sum::<usize>() >> 20
}

fn protocol(settings: &Settings, origin: &Origin, source: &Source) -> Result<Protocol> {
    let splits = &settings.splits;
    let task = if let Origin::Task(name) = origin { Some(Task::named(name)?) } else { None };
    let own_sampling = task
        .map_or(if source.has_test_part() { Sampling::Fixed } else { Sampling::Disjoint }, |task| {
            task.sampling
        });
    let sampling = splits.sampling.or(splits.folds.map(|_| Sampling::Kfold)).unwrap_or(own_sampling);
    ensure!(splits.folds.is_none() || sampling == Sampling::Kfold, "--folds needs --sampling kfold");
    ensure!(
        settings.data.test_data.is_none() || sampling == Sampling::Fixed,
        "--test-data is a fixed split; drop --sampling and --folds"
    );
    let has_dev_file = matches!(origin, Origin::Files { dev: Some(_), .. });
    ensure!(splits.dev_share.is_none() || !has_dev_file, "give a validation file or --dev-share, not both");
    ensure!(splits.repeats != Some(0), "--repeats must be at least 1");

    let defaults = Protocol::new(sampling, splits.seed.unwrap_or(DEFAULT_SEED));
    // Folds set their own sizes.
    let sized = task.filter(|_| sampling != Sampling::Kfold);
    let mut train_sizes = splits.train_size.iter().copied().sorted().dedup().collect_vec();
    if train_sizes.is_empty() {
        train_sizes.extend(sized.and_then(|task| task.train_size));
    }
    Ok(Protocol {
        train_sizes,
        test_size: splits.test_size.or(sized.and_then(|task| task.test_size)),
        split_by: splits.split_by.unwrap_or(defaults.split_by),
        dev_share: splits.dev_share,
        folds: splits.folds.unwrap_or(defaults.folds),
        repeats: splits.repeats.unwrap_or(if sampling == Sampling::Kfold { 1 } else { DEFAULT_REPEATS }),
        ..defaults
    })
}
