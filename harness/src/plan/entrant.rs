//! The rows of a study's table: each learner, with each set of options, under each representation.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use wugbench_datasets::read::File;
use wugbench_datasets::{Kind, Representation, unknown_name};
use wugbench_learners::{Family, Lesion, Options, Registry};

use super::Study;
use crate::contender::Contender;
use crate::experiment::LearnerSettings;
use crate::external::External;
use crate::origin::usual_representation;
use crate::worker::Method;

/// The learners that are not in the registry, by name.
#[derive(Default)]
pub struct Outsiders {
    pub externals: BTreeMap<String, External>,
    /// Folders of predictions that were made elsewhere.
    pub imports: BTreeMap<String, PathBuf>,
    /// Those that the command line gave. They run even if no list of learners names them.
    pub always_run: Vec<String>,
}

impl Outsiders {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.externals.keys().chain(self.imports.keys()).map(String::as_str)
    }

    pub(super) fn check_names(&self, registry: &Registry) -> Result<()> {
        if let Some(name) =
            self.names().chain(registry.entries().iter().map(|entry| entry.name)).duplicates().next()
        {
            bail!("two learners are named `{name}`; give yours another name");
        }
        Ok(())
    }
}

#[derive(Clone)]
enum Maker {
    Registry,
    /// With the fingerprint of its files.
    External(External, String),
    Import(PathBuf),
}

#[derive(Clone)]
pub(super) struct Entrant {
    pub name: String,
    pub label: String,
    pub family: Family,
    pub shade: usize,
    pub representation: Representation,
    pub candidates: Vec<Options>,
    pub explain: bool,
    pub lesions: Vec<Lesion>,
    maker: Maker,
}

impl Entrant {
    pub fn all(
        settings: &LearnerSettings,
        study: &Study,
        outsiders: &Outsiders,
        registry: &Registry,
    ) -> Result<Vec<Self>> {
        let kind = study.kind;
        let known = || registry.entries().iter().map(|entry| entry.name).chain(outsiders.names());
        let mut contenders = settings.learners.iter().flat_map(|lineup| lineup.0.clone()).collect_vec();
        if contenders.is_empty() {
            let usual =
                known().filter(|name| registry.get(name).map_or(true, |entry| entry.is_default_for(kind)));
            contenders.extend(usual.map(Contender::named));
        }
        for name in &outsiders.always_run {
            if contenders.iter().all(|contender| contender.name != *name) {
                contenders.push(Contender::named(name));
            }
        }
        let named = representations(&settings.representation, kind)?;

        let lesions: Vec<Lesion> = settings.lesions.iter().unique().map(|text| text.parse()).try_collect()?;
        let (mut entrants, mut all_pathways) = (Vec::new(), Vec::new());
        for contender in contenders {
            let name = &contender.name;
            ensure!(known().contains(name.as_str()), unknown_name("learner", name, known()));
            let entry = registry.get(name).ok();
            let family = entry.map_or(Family::Other, |entry| entry.family);
            let siblings =
                registry.entries().iter().filter(|entry| entry.family == family).map(|entry| entry.name);
            let shade = siblings.chain(outsiders.names()).position(|other| other == name).unwrap_or(0);
            let maker = match (outsiders.externals.get(name), outsiders.imports.get(name)) {
                (Some(external), _) => Maker::External(external.clone(), external.fingerprint()?),
                (_, Some(_)) if !contender.options.is_empty() => {
                    bail!("imported predictions take no options: `{name}`")
                }
                (_, Some(folder)) => Maker::Import(folder.clone()),
                _ => Maker::Registry,
            };

            let variants = contender.variants()?;
            let resolve =
                |options: &Options| entry.map_or(Ok(options.clone()), |entry| entry.resolve(kind, options));
            let resolved: Vec<Options> = variants.iter().map(resolve).try_collect()?;
            let pathways = match entry.filter(|_| !lesions.is_empty()) {
                Some(entry) => entry.build(&resolved[0])?.pathways(),
                None => Vec::new(),
            };
            let own_lesions =
                lesions.iter().filter(|lesion| pathways.contains(&lesion.pathway)).cloned().collect_vec();
            all_pathways.extend(pathways);
            let rows = if contender.tune.or(settings.tune) == Some(true) && variants.len() > 1 {
                vec![(format!("{} tuned", contender.label(&contender.options)), resolved)]
            } else {
                variants
                    .iter()
                    .zip(resolved)
                    .map(|(given, options)| (contender.label(given), vec![options]))
                    .collect()
            };
            let representations = match entry {
                Some(entry) if entry.has_own_coding => vec![Representation::Native],
                _ if let Some(own) = contender.representation => vec![own.check(kind)?],
                _ if named.is_empty() => vec![usual_representation(kind, entry.is_none())],
                _ => named.clone(),
            };
            for ((label, candidates), &representation) in rows.into_iter().cartesian_product(&representations)
            {
                let label =
                    if representations.len() > 1 { format!("{label} / {representation}") } else { label };
                entrants.push(Self {
                    name: name.clone(),
                    label,
                    family,
                    shade,
                    representation,
                    candidates,
                    explain: contender.explain,
                    lesions: own_lesions.clone(),
                    maker: maker.clone(),
                });
            }
        }
        if let Some(lesion) = lesions.iter().find(|lesion| !all_pathways.contains(&lesion.pathway)) {
            bail!(unknown_name("pathway", &lesion.pathway, all_pathways.iter().unique()));
        }
        entrants = entrants
            .into_iter()
            .unique_by(|entrant| (entrant.label.clone(), entrant.name.clone(), entrant.candidates.clone()))
            .collect();
        if let Some(label) = entrants.iter().map(|entrant| &entrant.label).duplicates().next() {
            bail!("two learners have the label `{label}`");
        }
        Ok(entrants)
    }

    /// How to compute this row's cell on a split, and a fingerprint of what lies outside the executable.
    pub fn method(&self, split: &str, test_size: usize) -> Result<(Method, String)> {
        Ok(match &self.maker {
            Maker::Registry => (Method::Registered, String::new()),
            Maker::External(external, fingerprint) => {
                (Method::External(external.clone()), fingerprint.clone())
            }
            Maker::Import(folder) => {
                let answers = imported(&folder.join(format!("{split}.txt")), test_size).with_context(|| {
                    format!("`{}` has no usable predictions for split {split}; give `run` the data, sizes and seed that `data export` had", self.name)
                })?;
                let fingerprint = crate::cell::Cell::hash_predictions(&answers);
                (Method::Given(answers), fingerprint)
            }
        })
    }
}

fn imported(path: &std::path::Path, test_size: usize) -> Result<Vec<String>> {
    let mut answers = File::open(path)?.text()?.lines().map(|line| line.trim().to_owned()).collect_vec();
    while answers.len() > test_size && answers.pop_if(|last| last.is_empty()).is_some() {}
    ensure!(
        answers.len() == test_size,
        "{} has {} answers for {test_size} test examples",
        path.display(),
        answers.len()
    );
    Ok(answers)
}

/// Those of the named representations that serve this kind of data; if any are named, there must be one.
fn representations(named: &[Representation], kind: Kind) -> Result<Vec<Representation>> {
    let serving =
        named.iter().copied().filter(|representation| representation.serves(kind)).unique().collect_vec();
    match named.first() {
        Some(first) if serving.is_empty() => Ok(vec![first.check(kind)?]),
        _ => Ok(serving),
    }
}
