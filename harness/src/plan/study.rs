//! A study: one source of examples under one protocol.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use wugbench_datasets::tasks::Task;
use wugbench_datasets::text::CorpusStatistics;
use wugbench_datasets::wugs::Wug;
use wugbench_datasets::{Classes, Example, Kind, Protocol, Representation, Sampling, Source, SplitBy};

use crate::experiment::{Experiment, Settings};
use crate::memory::Megabytes;
use crate::origin::{CORELEX, Origin};
use crate::sets::Set;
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_limit: Option<Megabytes>,
    /// About what a worker needs in order to hold the data and fit a symbolic learner on it.
    pub megabytes: usize,
    /// Whether answers are in the phoneme code, which reports show as IPA.
    #[serde(default)]
    pub phonemes: bool,
    /// The hash of people's judgements of invented words, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wugs: Option<String>,
    /// Where the report asks for them: the statistics of each label's sentences.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub corpus: BTreeMap<String, CorpusStatistics>,
}

/// Drops from an optional study the representations whose named set is absent. False if its data is.
fn make_do(settings: &mut Settings, caveats: &mut Vec<String>) -> bool {
    let mut is_here =
        |set: &str, what: &str| {
            let is_here = Set::named(set).is_ok_and(|set| set.folder().is_some());
            caveats.extend((!is_here).then(|| {
                format!("Left out {what}, for want of a data set: run `wugbench data fetch {set}`.")
            }));
            is_here
        };
    let data = &settings.data;
    let of_task = data.task.first().and_then(|name| Some((Task::named(name).ok()?.set?, name.clone())));
    let needed = of_task
        .or_else(|| data.data.as_ref().and_then(|file| Some((file.set()?.name.as_str(), file.name()))));
    let has_data = needed.is_none_or(|(set, name)| is_here(set, &name));
    settings.learners.representation.retain(|representation| {
   !matches!(representation, Representation::Knowledge(knowledge) if knowledge.classes == Classes::Corelex) || is_here(CORELEX, "CoreLex's classes")
 });
    has_data
}

/// Loads each study's data in turn, so that only one is in memory. It returns a sentence on each
/// thing that it left out, or that the data lacks.
pub fn each_study(
    experiment: &Experiment,
    flags: &Settings,
    mut visit: impl FnMut(Study, &Source, &Settings) -> Result<()>,
) -> Result<Vec<String>> {
    let (mut names, mut caveats) = (FxHashSet::default(), Vec::new());
    for mut settings in experiment.studies(flags)? {
        if settings.optional && !make_do(&mut settings, &mut caveats) {
            continue;
        }
        let contenders = settings.learners.learners.iter().flat_map(|lineup| &lineup.0);
        let own = contenders.filter_map(|contender| contender.representation);
        let representations = own.chain(settings.learners.representation.iter().copied()).collect_vec();
        let origins = Origin::all(&settings.data, &representations)?;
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
            let corpus = match &source {
                Source::Listed(data)
                    if data.schema.kind == Kind::Text && experiment.outline.corpora.contains(&name) =>
                {
                    CorpusStatistics::by_label(data)
                }
                _ => BTreeMap::new(),
            };
            if let Source::Listed(data) = &source {
                caveats.extend(data.gaps());
            }
            let study = Study {
                corpus,
                phonemes: source.schema().phonemes,
                wugs: (!source.wugs().is_empty()).then(|| hash_wugs(source.wugs())),
                name: name.clone(),
                task,
                kind: source.schema().kind,
                origin,
                independent_repeats: are_independent(&protocol, &source),
                protocol,
                timeout,
                memory_limit: settings.learners.memory_limit,
                megabytes: megabytes(&source),
            };
            visit(study, &source, &settings).context(name)?;
        }
    }
    let caveats = caveats.into_iter().unique().collect_vec();
    ensure!(!names.is_empty(), "{}", caveats.join(" "));
    caveats.iter().for_each(note);
    Ok(caveats)
}

/// Whether each repeat is a fresh draw, and not another division of one sample.
pub(crate) fn are_independent(protocol: &Protocol, source: &Source) -> bool {
    match protocol.sampling {
        Sampling::Pac => true,
        Sampling::Disjoint | Sampling::Frequency => {
            matches!(source, Source::Generated(_)) && protocol.split_by != SplitBy::Tagset
        }
        Sampling::Kfold | Sampling::Fixed | Sampling::Growth => false,
    }
}

pub fn hash_wugs(wugs: &[Wug]) -> String {
    crate::short_hash(&serde_json::to_vec(wugs).expect("wugs are JSON"))
}

fn megabytes(source: &Source) -> usize {
    let Source::Listed(data) = source else { return 0 };
    let bytes = |example: &Example| 200 + 24 * (example.input.bindings.len() + example.input.features.len());
    data.examples().iter().map(bytes).sum::<usize>() >> 20
}

fn protocol(settings: &Settings, origin: &Origin, source: &Source) -> Result<Protocol> {
    let splits = &settings.splits;
    let task = origin.task();
    let counts = splits.train_counts.clone().zip(splits.test_counts.clone()).map(<[_; 2]>::from);
    ensure!(
        splits.train_counts.is_some() == splits.test_counts.is_some(),
        "give both train_counts and test_counts"
    );
    ensure!(
        counts.iter().flatten().all(|counts| counts.values().any(|&count| count > 0)),
        "a part's counts are all zero"
    );
    let own_sampling = task
        .map_or(if source.has_test_part() { Sampling::Fixed } else { Sampling::Disjoint }, |task| {
            task.sampling
        });
    let sampling = splits
        .sampling
        .or(splits.folds.map(|_| Sampling::Kfold))
        .or(counts.as_ref().map(|_| Sampling::Disjoint))
        .unwrap_or(own_sampling);
    ensure!(splits.folds.is_none() || sampling == Sampling::Kfold, "--folds needs --sampling kfold");
    ensure!(
        settings.data.test_data.is_none() || sampling == Sampling::Fixed,
        "--test-data is a fixed split; drop --sampling and --folds"
    );
    let has_dev_file = matches!(origin.examples(), Origin::Files { dev: Some(_), .. });
    ensure!(splits.dev_share.is_none() || !has_dev_file, "give a validation file or --dev-share, not both");
    ensure!(splits.repeats != Some(0), "--repeats must be at least 1");

    let defaults = Protocol::new(sampling, splits.seed.unwrap_or(DEFAULT_SEED));
    // Folds set their own sizes.
    let sized = task.filter(|_| sampling != Sampling::Kfold && counts.is_none());
    let mut train_sizes = splits.train_size.iter().copied().sorted().dedup().collect_vec();
    if train_sizes.is_empty() {
        train_sizes.extend(sized.filter(|_| sampling != Sampling::Growth).and_then(|task| task.train_size));
    }
    Ok(Protocol {
        train_sizes,
        counts,
        noise: splits.noise,
        test_size: splits.test_size.or(sized.and_then(|task| task.test_size)),
        split_by: splits.split_by.unwrap_or(defaults.split_by),
        dev_share: splits.dev_share,
        folds: splits.folds.unwrap_or(defaults.folds),
        repeats: splits.repeats.unwrap_or(if sampling == Sampling::Kfold { 1 } else { DEFAULT_REPEATS }),
        ..defaults
    })
}
