//! Turns an experiment into its list of cells. Every check of the request happens here, before any
//! work and before anything is written.

mod entrant;
mod study;
mod test_parts;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wugbench_learners::{Family, Registry};

use crate::cell::Key;
use crate::experiment::{Experiment, Settings};
use crate::terminal::note;
use crate::worker::Method;
use entrant::Entrant;
pub use entrant::Outsiders;
pub(crate) use study::DEFAULT_SEED;
#[cfg(test)]
pub(crate) use study::are_independent;
pub use study::{Study, each_study, hash_wugs};
pub use test_parts::TestParts;

const MOST_CELLS: usize = 1_000_000;

/// The `plan.json` of a results folder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub format: u32,
    /// Always `wugbench`. It marks the folder as ours.
    pub tool: String,
    pub version: String,
    /// The hash of the executable.
    pub executable: String,
    pub name: String,
    pub description: String,
    /// The command of each external learner, as a record. It is never run from here.
    pub externals: BTreeMap<String, String>,
    #[serde(default)]
    pub outline: Outline,
    /// What was left out, and what the data or a learner lacks.
    #[serde(default)]
    pub caveats: Vec<String>,
    pub studies: Vec<Study>,
    /// One for each study. A plan of release 0.1 has none.
    #[serde(default)]
    pub tests: Vec<TestParts>,
    /// For each learner that is a variant of another, that one's name.
    #[serde(default)]
    pub variants: BTreeMap<String, String>,
    pub cells: Vec<Planned>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planned {
    pub id: String,
    pub study: usize,
    /// The place of the training size on the study's learning curve.
    pub step: usize,
    pub train_size: usize,
    pub test_size: usize,
    pub label: String,
    pub family: Family,
    /// The learner's place among those of its family, which gives it its colour.
    pub shade: usize,
    pub key: Key,
}

/// How the report treats the studies.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Outline {
    /// Studies that are the stages of one development. They get one table and one plot together.
    pub stages: Vec<String>,
    /// Whether the studies are too unlike to be ranked together.
    pub unranked: bool,
    /// Whether to set all learners against all studies, and the families against each other.
    pub matrix: bool,
    /// Studies of sentences that get a table of corpus statistics.
    pub corpora: Vec<String>,
    /// Studies that get a plot of each probe by epoch.
    pub probe_curves: Vec<String>,
    /// Studies whose learners share one kind of loss, with its name. They get a plot of it by epoch.
    pub losses: BTreeMap<String, String>,
}

impl Outline {
    /// The studies that it names.
    pub fn studies(&self) -> impl Iterator<Item = &String> {
        self.stages.iter().chain(&self.probe_curves).chain(&self.corpora).chain(self.losses.keys())
    }
}

impl Plan {
    pub const TOOL: &str = "wugbench";

    /// Equal for two plans that have the same cells under the same names.
    pub fn id(&self) -> String {
        let cells =
            self.cells.iter().flat_map(|cell| [&cell.id, &cell.label, &self.studies[cell.study].name]);
        crate::short_hash(cells.chain([&self.name]).join("\n").as_bytes())
    }

    pub fn is_of_another_release(&self) -> bool {
        self.version != crate::VERSION
    }

    /// The hash of each split, once.
    pub fn splits(&self) -> Vec<&str> {
        self.cells.iter().map(|cell| cell.key.split.as_str()).dedup().unique().collect()
    }

    /// How a message names a cell.
    pub fn describe(&self, cell: &Planned) -> String {
        let Planned { label, train_size, id, .. } = cell;
        let (study, repeat) = (&self.studies[cell.study].name, cell.key.repeat);
        format!("{label} on {study}, {train_size} examples, repeat {repeat} (cell {id})")
    }

    /// The plan, and how to compute each of its cells.
    pub fn new(
        experiment: &Experiment,
        flags: &Settings,
        outsiders: &Outsiders,
        registry: &Registry,
    ) -> Result<(Self, Vec<Method>)> {
        outsiders.check_names(registry)?;
        let executable = crate::hash_file(&std::env::current_exe()?)?;
        let (mut studies, mut cells, mut methods) = (Vec::new(), Vec::new(), Vec::new());
        let (mut tests, mut of_learners) = (Vec::new(), Vec::new());
        let of_data = each_study(experiment, flags, |study, source, settings| {
            let entrants = Entrant::all(&settings.learners, &study, outsiders, registry)?;
            for (entry, entrant) in entrants
                .iter()
                .filter_map(|entrant| Some((registry.get(&entrant.name).ok()?, entrant)))
                .unique_by(|(entry, _)| entry.name)
            {
                let caveat = entry.build(&entrant.candidates[0])?.caveat(&source.schema());
                of_learners.extend(
                    caveat
                        .map(|caveat| format!("On {}, {} {caveat}.", study.name, entry.name))
                        .inspect(|caveat| note(caveat)),
                );
            }
            let (protocol, refits) = (&study.protocol, settings.learners.seeds.unwrap_or(1));
            ensure!(refits > 0, "--seeds must be at least 1");
            let count = [protocol.draws(), protocol.train_sizes.len().max(1), entrants.len(), refits]
                .into_iter()
                .fold(1, usize::saturating_mul);
            ensure!(
                count <= MOST_CELLS - cells.len(),
                "the plan is over the limit of {MOST_CELLS} cells; lower --repeats or --seeds"
            );
            let mut test_parts = TestParts::default();
            for repeat in 0..protocol.draws() {
                let splits = protocol.draw(source, repeat)?;
                test_parts.add(&study, &splits[0].test);
                for (step, split) in splits.iter().enumerate() {
                    let shared = Key {
                        seed: protocol.seed,
                        repeat,
                        ..Key::new(split, entrants[0].representation, "", Default::default())
                    };
                    for (entrant, refit) in entrants.iter().cartesian_product(0..refits) {
                        let Entrant { name, label, family, shade, representation, candidates, .. } =
                            entrant.clone();
                        let key = Key {
                            learner: name,
                            representation,
                            candidates,
                            refit,
                            explains: entrant.explain && repeat == 0 && refit == 0,
                            lesions: entrant.lesions.clone(),
                            ..shared.clone()
                        };
                        let (method, fingerprint) = entrant.method(&key.split, split.test.len())?;
                        let (train_size, test_size) = (split.train.len(), split.test.len());
                        let id = key.id(&(fingerprint + &executable));
                        cells.push(Planned {
                            id,
                            study: studies.len(),
                            step,
                            train_size,
                            test_size,
                            label,
                            family,
                            shade,
                            key,
                        });
                        methods.push(method);
                    }
                }
            }
            studies.push(study);
            tests.push(test_parts.finished());
            Ok(())
        })?;
        for name in outsiders.names().filter(|name| cells.iter().all(|cell| cell.key.learner != *name)) {
            note(format_args!("`{name}` does not run, since no list of learners names it."));
        }
        let name_of_data = || match &flags.data.data {
            Some(data) => data.name(),
            None => studies.iter().map(|study| &study.name).join("+"),
        };
        let plan = Self {
            format: crate::FORMAT,
            tool: Self::TOOL.to_owned(),
            version: crate::VERSION.to_owned(),
            executable,
            name: experiment.name.clone().unwrap_or_else(name_of_data),
            description: experiment.description.clone(),
            outline: experiment.outline.clone(),
            externals: outsiders
                .externals
                .iter()
                .map(|(name, external)| (name.clone(), external.command()))
                .collect(),
            caveats: [of_data, of_learners].concat(),
            studies,
            tests,
            variants: registry
                .entries()
                .iter()
                .filter_map(|entry| Some((entry.name.to_owned(), entry.variant_of?.to_owned())))
                .collect(),
            cells,
        };
        Ok((plan, methods))
    }
}
