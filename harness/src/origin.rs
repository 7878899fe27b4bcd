//! Where a study's examples come from.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wugbench_datasets::grammar::Grammar;
use wugbench_datasets::read::{self, File};
use wugbench_datasets::tasks::Task;
use wugbench_datasets::{
    CORELEX_PREFIX, Classes, Dataset, Decimal, Error, Feature, Kind, Representation, Source,
};

use crate::experiment::DataSettings;
use crate::sets::Set;

/// The named set behind the representation of that name.
pub const CORELEX: &str = "corelex";

/// A path, or `SET:FILE` for a file of a named set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Location(PathBuf);

impl FromStr for Location {
    type Err = !;

    fn from_str(text: &str) -> Result<Self, !> {
        Ok(Self(text.into()))
    }
}

impl Location {
    fn corelex() -> Self {
        Self(format!("{CORELEX}:corelex_nouns.txt").into())
    }

    fn in_set(&self) -> Option<(&'static Set, &str)> {
        let (set, file) = self.0.to_str()?.split_once(':')?;
        Some((Set::named(set).ok()?, file))
    }

    pub fn set(&self) -> Option<&'static Set> {
        self.in_set().map(|(set, _)| set)
    }

    fn with_path(&self, change: impl FnOnce(&Path) -> PathBuf) -> Self {
        if self.in_set().is_some() { self.clone() } else { Self(change(&self.0)) }
    }

    pub fn within(&self, folder: &Path) -> Self {
        self.with_path(|path| folder.join(path))
    }

    pub fn name(&self) -> String {
        let absolute = std::path::absolute(&self.0).unwrap_or_default();
        match self.in_set() {
            Some((set, file)) => format!("{}-{file}", set.name),
            None => absolute.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    fn open(&self) -> Result<File> {
        if let Some((set, file)) = self.in_set() {
            return set.open(file);
        }
        // Each worker reads the file again, which a pipe does not allow, and a device may never end.
        let name = self.0.display();
        ensure!(
            self.0.metadata().with_context(|| format!("cannot read {name}"))?.is_file(),
            "{name} is not a regular file"
        );
        Ok(File::open(&self.0)?)
    }
}

/// The representation that applies unless another is asked for. An external learner gets lemmas
/// and forms as they are, since it works on their text.
pub fn usual_representation(kind: Kind, is_external: bool) -> Representation {
    if is_external && kind == Kind::Inflection {
        Representation::Native
    } else {
        wugbench_learners::default_representation(kind)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Task(String),
    Files {
        train: Location,
        test: Option<Location>,
        dev: Option<Location>,
        options: read::Options,
    },
    /// Another origin, with files that add to its lexicon, and one of people's judgements.
    Informed {
        origin: Box<Origin>,
        lexicons: Vec<Location>,
        wugs: Option<Location>,
        decimal: Option<Decimal>,
    },
}

impl Origin {
    /// Each task, file or language that the settings name, with its name, and with the lexicons that
    /// the settings and the representations call for.
    pub fn all(settings: &DataSettings, representations: &[Representation]) -> Result<Vec<(String, Self)>> {
        let uses = |classes| {
            representations.iter().any(
                |one| matches!(one, Representation::Knowledge(knowledge) if knowledge.classes == classes),
            )
        };
        ensure!(
            !uses(Classes::Lists) || !settings.lexicon.is_empty(),
            "the representation `lists` needs your word lists; give --lexicon FILE"
        );
        let lexicons = settings
            .lexicon
            .iter()
            .cloned()
            .chain(uses(Classes::Corelex).then(Location::corelex))
            .collect_vec();
        let informed = |(name, origin)| match (lexicons.clone(), settings.wugs.clone()) {
            (lexicons, None) if lexicons.is_empty() => (name, origin),
            (lexicons, wugs) => {
                (name, Self::Informed { origin: Box::new(origin), lexicons, wugs, decimal: settings.decimal })
            }
        };
        Ok(Self::uninformed(settings)?.into_iter().map(informed).collect())
    }

    fn uninformed(settings: &DataSettings) -> Result<Vec<(String, Self)>> {
        let options = settings.read_options();
        let (test, dev) = (settings.test_data.clone(), settings.dev_data.clone());
        let Some(data) = &settings.data else {
            ensure!(
                options
                    == read::Options {
                        decimal: settings.wugs.as_ref().and(options.decimal),
                        ..Default::default()
                    }
                    && test.is_none()
                    && dev.is_none(),
                "--test-data, --dev-data, --as, --target and the other options for files need --data"
            );
            let task = |name: &String| (name.clone(), Self::Task(name.clone()));
            return Ok(settings.task.iter().map(task).collect());
        };
        let folder = &data.0;
        if !folder.is_dir() {
            return Ok(vec![(data.name(), Self::Files { train: data.clone(), test, dev, options })]);
        }
        ensure!(
            test.is_none() && dev.is_none(),
            "a folder brings its own test and dev files; name them LANGUAGE-test and LANGUAGE-dev"
        );
        let entries: Vec<_> = folder
            .read_dir()
            .and_then(Iterator::collect)
            .with_context(|| format!("cannot read {}", folder.display()))?;
        let files = entries
            .iter()
            .filter(|entry| entry.path().is_file())
            .map(|entry| entry.file_name().to_string_lossy().into_owned());
        let languages = read::languages(&files.collect_vec());
        ensure!(!languages.is_empty(), "{} holds no data file", folder.display());
        let locate = |file: String| Location(folder.join(file));
        let origin = |read::Language { name, train, dev, test }| {
            (
                name,
                Self::Files {
                    train: locate(train),
                    test: test.map(locate),
                    dev: dev.map(locate),
                    options: options.clone(),
                },
            )
        };
        Ok(languages.into_iter().map(origin).collect())
    }

    /// Where the examples themselves come from.
    pub fn examples(&self) -> &Self {
        if let Self::Informed { origin, .. } = self { origin } else { self }
    }

    pub fn task(&self) -> Option<&'static Task> {
        if let Self::Task(name) = self.examples() { Task::named(name).ok() } else { None }
    }

    /// Whether it is an embedded task or a named set.
    pub fn is_standard(&self) -> bool {
        match self {
            Self::Task(_) => true,
            Self::Informed { origin, .. } => origin.is_standard(),
            Self::Files { train, test, .. } => {
                [train].into_iter().chain(test).all(|file| file.in_set().is_some())
            }
        }
    }

    /// The examples, and a note on each choice that was made in reading them.
    pub fn load(&self) -> Result<(Source, Vec<String>)> {
        let (train, test, dev, options) = match self {
            Self::Task(name) => {
                let set = Task::named(name)?.set.unwrap_or_default();
                let open = |file: &str| {
                    Set::named(set)
                        .and_then(|set| set.open(file))
                        .map_err(|fault| Error::Request(format!("{fault:#}")))
                };
                return Ok((Task::load_from(name, &open)?, Vec::new()));
            }
            Self::Informed { origin, lexicons, wugs, decimal } => {
                let (mut source, mut notes) = origin.load()?;
                for location in lexicons {
                    let mut entries = read::read_lexicon(&location.open()?)?;
                    if *location == Location::corelex() {
                        entries.iter_mut().for_each(|(_, class)| {
                            *class = Feature::present(format!("{CORELEX_PREFIX}{class}").as_str())
                        });
                    } else {
                        let (words, classes) = (
                            entries.iter().map(|entry| entry.0).unique().count(),
                            entries.iter().map(|entry| entry.1).unique().count(),
                        );
                        notes.push(format!(
                            "{}: words or segments: {words}; classes: {classes}",
                            location.0.display()
                        ));
                    }
                    source.learn(entries);
                }
                if let Some(location) = wugs {
                    let data = source.inflections().context("--wugs needs inflection data to train on")?;
                    data.wugs = read::read_wugs(
                        &location.open()?,
                        data,
                        &read::Options { decimal: *decimal, ..Default::default() },
                    )?;
                }
                return Ok((source, notes));
            }
            Self::Files { train, test, dev, options } => (train, test, dev, options),
        };
        let describe = |location: &Location, reading: &read::Reading| {
            let inferred =
                if options.kind.is_none() && location == train { " (inferred; see --as)" } else { "" };
            let head = format!(
                "{}: {} examples of {} data{inferred}",
                location.0.display(),
                reading.examples.len(),
                reading.schema.kind
            );
            reading.notes.iter().fold(head, |text, note| format!("{text}\n  {note}"))
        };
        let file = train.open()?;
        if file.has_extension(&["grammar"]) {
            ensure!(
                *options == read::Options::default() && test.is_none() && dev.is_none(),
                "a grammar says what it generates; drop --as, --test-data and the other options for files"
            );
            return Ok((Source::Generated(Grammar::parse(file.name(), &file.text()?)?.into()), Vec::new()));
        }
        let main = read::read(&file, options)?;
        drop(file);
        let mut notes = vec![describe(train, &main)];
        let mut follow = |location: &Option<Location>| -> Result<_> {
            let Some(location) = location else { return Ok(Vec::new()) };
            let reading = read::read_like(&location.open()?, &main.schema, options)?;
            notes.push(describe(location, &reading));
            Ok(reading.examples)
        };
        let (test, dev) = (follow(test)?, follow(dev)?);
        Ok((Dataset::with_parts(main.schema, main.examples, test, dev).into(), notes))
    }

    pub fn change_paths(&mut self, change: &dyn Fn(&Path) -> PathBuf) {
        let locations: Vec<&mut Location> = match self {
            Self::Task(_) => Vec::new(),
            Self::Files { train, test, dev, .. } => [train].into_iter().chain(test).chain(dev).collect(),
            Self::Informed { origin, lexicons, wugs, .. } => {
                origin.change_paths(change);
                lexicons.iter_mut().chain(wugs).collect()
            }
        };
        locations.into_iter().for_each(|location| *location = location.with_path(change));
    }
}
