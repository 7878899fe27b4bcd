//! Experiments: settings from a TOML file, overridden by flags.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::{self, Deserializer, IntoDeserializer};
use wugbench_datasets::read::{self, File, LabelCase};
use wugbench_datasets::{Counts, Decimal, Kind, Representation, Sampling, Segments, SplitBy, unknown_name};

use crate::contender::Contender;
use crate::external::External;
use crate::memory::Megabytes;
use crate::origin::Location;
use crate::plan::Outline;

const BUILT_IN: &[(&str, &str)] = &[
    ("quick", include_str!("../experiments/quick.toml")),
    ("ling1993", include_str!("../experiments/ling1993.toml")),
    ("ling1994", include_str!("../experiments/ling1994.toml")),
    ("conll2017", include_str!("../experiments/conll2017.toml")),
    ("chang2002", include_str!("../experiments/chang2002.toml")),
    ("claspnet", include_str!("../experiments/claspnet.toml")),
    ("krymolowski1998", include_str!("../experiments/krymolowski1998.toml")),
    ("hughes", include_str!("../experiments/hughes.toml")),
    ("wugs", include_str!("../experiments/wugs.toml")),
    ("growth", include_str!("../experiments/growth.toml")),
    ("matrix", include_str!("../experiments/matrix.toml")),
    ("tuning", include_str!("../experiments/tuning.toml")),
];

/// Declares a group of settings that are both flags and keys of an experiment file. Each may be
/// unset, and `or` fills the unset ones from another group.
macro_rules! settings {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $outer:ident<$inner:ty>,)* }) => {
        $(#[$meta])*
        #[derive(Args, Clone, Debug, Default, Deserialize)]
        #[serde(default)]
        pub struct $name { $($(#[$field_meta])* pub $field: $outer<$inner>,)* }

        impl $name {
            const KEYS: &[&str] = &[$(stringify!($field)),*];

            fn or(&self, other: &Self) -> Self {
                Self { $($field: if self.$field.iter().next().is_some() { &self.$field } else { &other.$field }.clone(),)* }
            }
        }
    };
}

settings! {
    DataSettings {
        /// Embedded tasks, each with any :OPTION=VALUE; see `wugbench list tasks`
        #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',', conflicts_with = "data", help_heading = "Data")]
        #[serde(deserialize_with = "one_or_many")]
        task: Vec<String>,
        /// Your own file or .grammar, a folder of languages, or SET:FILE from `wugbench data list`
        #[arg(long, value_name = "FILE", help_heading = "Data")]
        data: Option<Location>,
        /// A test file; it implies --sampling fixed
        #[arg(long, value_name = "FILE", help_heading = "Data")]
        test_data: Option<Location>,
        /// A validation file, which every learner gets
        #[arg(long, value_name = "FILE", help_heading = "Data")]
        dev_data: Option<Location>,
        /// Background knowledge: word lists, parts of speech, or a table of phonological features
        #[arg(long, visible_alias = "features", value_name = "FILE", help_heading = "Data")]
        #[serde(deserialize_with = "one_or_many")]
        lexicon: Vec<Location>,
        /// People's ratings or productions of invented words, to correlate each learner with
        #[arg(long, value_name = "FILE", help_heading = "Data")]
        wugs: Option<Location>,
        /// inflection, table, text, attachment, sentences, comprehension or clauses [default: inferred]
        #[arg(long = "as", value_name = "KIND", help_heading = "Data")]
        #[serde(rename = "as")]
        kind: Option<Kind>,
        /// The columns to predict, by name or number [default: the last]
        #[arg(long, value_name = "COLUMN[,COLUMN]", value_delimiter = ',', help_heading = "Data")]
        #[serde(deserialize_with = "one_or_many")]
        target: Vec<String>,
        /// Columns to leave out
        #[arg(long, value_name = "COLUMN[,COLUMN]", value_delimiter = ',', help_heading = "Data")]
        #[serde(deserialize_with = "one_or_many")]
        ignore: Vec<String>,
        /// Columns whose numbers are codes
        #[arg(long, value_name = "COLUMN[,COLUMN]", value_delimiter = ',', help_heading = "Data")]
        #[serde(deserialize_with = "one_or_many")]
        nominal: Vec<String>,
        /// Whether the first row names the columns [default: inferred]
        #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true, help_heading = "Data")]
        header: Option<bool>,
        /// What a form's symbols are: letters, or what spaces separate [default: inferred]
        #[arg(long, value_name = "letters|spaces", help_heading = "Data")]
        segments: Option<Segments>,
        /// The decimal mark [default: inferred]
        #[arg(long, value_name = "point|comma", help_heading = "Data")]
        decimal: Option<Decimal>,
        /// Whether labels that differ only in case are two or one [default: an error]
        #[arg(long, value_name = "keep|fold", help_heading = "Data")]
        label_case: Option<LabelCase>,
    }
}

settings! {
    SplitSettings {
        /// disjoint, pac, kfold, fixed, frequency or growth [default: the task's own, or disjoint]
        #[arg(long, value_name = "NAME", help_heading = "Splits")]
        sampling: Option<Sampling>,
        /// Under growth: the standard deviation of each child's noise in log frequency [default: 1]
        #[arg(long, value_name = "SD", help_heading = "Splits")]
        noise: Option<f64>,
        /// What stays on one side: lemma, form, tagset or row [default: lemma]
        #[arg(long, value_name = "UNIT", help_heading = "Splits")]
        split_by: Option<SplitBy>,
        /// Training sizes; several give a learning curve [default: the task's own, or 80%]
        #[arg(long, value_name = "N[,N]", value_delimiter = ',', help_heading = "Splits")]
        #[serde(deserialize_with = "one_or_many")]
        train_size: Vec<usize>,
        /// [default: the task's own, or 20%]
        #[arg(long, value_name = "N", help_heading = "Splits")]
        test_size: Option<usize>,
        /// In place of the sizes: the training examples of each tag, such as question=144,other=50
        #[arg(long, value_name = "TAG=N[,TAG=N]", value_parser = counts, requires = "test_counts", help_heading = "Splits")]
        train_counts: Option<Counts>,
        /// The same for the test part
        #[arg(long, value_name = "TAG=N[,TAG=N]", value_parser = counts, requires = "train_counts", help_heading = "Splits")]
        test_counts: Option<Counts>,
        /// The share of each training part to cut off for validation, such as 0.1
        #[arg(long, value_name = "SHARE", help_heading = "Splits")]
        dev_share: Option<f64>,
        /// [default: 10, or 1 under kfold]
        #[arg(long, value_name = "N", help_heading = "Splits")]
        repeats: Option<usize>,
        /// It implies --sampling kfold [default: 10]
        #[arg(long, value_name = "N", help_heading = "Splits")]
        folds: Option<usize>,
        /// [default: 1]
        #[arg(long, value_name = "N", help_heading = "Splits")]
        seed: Option<u64>,
    }
}

settings! {
    LearnerSettings {
        /// Such as spa:m=5,snow; a list, as in 'spa:m=[1,2,5]', is a sweep [default: all that serve every task]
        #[arg(long, value_name = "NAME[:KEY=VALUE]...[,NAME...]", value_parser = Lineup::parse, help_heading = "Learners")]
        learners: Vec<Lineup>,
        /// [default: the preset for the kind of data]
        #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',', help_heading = "Learners")]
        #[serde(deserialize_with = "one_or_many")]
        representation: Vec<Representation>,
        /// Fits on each split, each with another seed [default: 1]
        #[arg(long, value_name = "N", help_heading = "Learners")]
        seeds: Option<usize>,
        /// Choose among a sweep's values on validation data, and do not report each
        #[arg(long, num_args = 0, default_missing_value = "true", help_heading = "Learners")]
        tune: Option<bool>,
        /// Damage each fitted network that has the pathway, such as what_to_word:0.25, and score its errors
        #[arg(long, value_name = "PATHWAY:SHARE[:random]", value_delimiter = ',', help_heading = "Learners")]
        #[serde(deserialize_with = "one_or_many")]
        lesions: Vec<String>,
        /// The wall time allowed to a cell [default: none, or 3600 for an external learner]
        #[arg(long, value_name = "SECONDS", help_heading = "Learners")]
        timeout: Option<f64>,
        /// The memory allowed to a cell with its data: megabytes, or a size such as 4G [default: none]
        #[arg(long, visible_alias = "memory", value_name = "SIZE", help_heading = "Learners")]
        memory_limit: Option<Megabytes>,
    }
}

/// The learners of one `--learners` flag, or one learner of an experiment file.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Contender")]
pub struct Lineup(pub Vec<Contender>);

impl Lineup {
    pub fn parse(text: &str) -> Result<Self> {
        Contender::parse_list(text).map(Self)
    }
}

impl From<Contender> for Lineup {
    fn from(contender: Contender) -> Self {
        Self(vec![contender])
    }
}

fn counts(text: &str) -> Result<Counts> {
    let count = |part: &str| {
        part.rsplit_once('=')
            .and_then(|(tag, count)| Some((tag.trim().to_owned(), count.trim().parse().ok()?)))
    };
    text.split(',').map(count).collect::<Option<_>>().context("expected counts such as question=144,other=50")
}

fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let values = match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(values) => values,
        value => vec![value],
    };
    values
        .into_iter()
        .map(|value| T::deserialize(value.into_deserializer()).map_err(de::Error::custom))
        .collect()
}

impl DataSettings {
    pub fn read_options(&self) -> read::Options {
        let Self { kind, target, ignore, nominal, header, segments, decimal, label_case, .. } = self.clone();
        read::Options { kind, target, ignore, nominal, header, segments, decimal, label_case }
    }

    fn names_data(&self) -> bool {
        !self.task.is_empty() || self.data.is_some()
    }
}

/// All that can be set for one study.
#[derive(Args, Clone, Debug, Default)]
pub struct Settings {
    /// What the report calls the study, if not after its task or file.
    #[arg(skip)]
    pub name: Option<String>,
    /// Whether what needs a named set that is not on this machine is left out, and is no error.
    #[arg(skip)]
    pub optional: bool,
    #[command(flatten)]
    pub data: DataSettings,
    #[command(flatten)]
    pub splits: SplitSettings,
    #[command(flatten)]
    pub learners: LearnerSettings,
}

impl Settings {
    fn or(&self, other: &Self) -> Self {
        let mut data = self.data.or(&other.data);
        if self.data.names_data() {
            // The files of one source do not mix with another's.
            let DataSettings { task, data: file, test_data, dev_data, .. } = self.data.clone();
            data = DataSettings { task, data: file, test_data, dev_data, ..data };
        }
        let mut splits = self.splits.or(&other.splits);
        if self.splits.sampling.is_some() || self.splits.folds.is_some() {
            // Nor does a new way of sampling inherit what only the old one could use.
            splits.sampling = self.splits.sampling;
            match self.splits.sampling {
                None | Some(Sampling::Kfold) => splits.test_size = self.splits.test_size,
                _ => splits.folds = self.splits.folds,
            }
        }
        if !self.splits.train_size.is_empty() || self.splits.test_size.is_some() {
            (splits.train_counts, splits.test_counts) =
                (self.splits.train_counts.clone(), self.splits.test_counts.clone());
        }
        Self {
            name: self.name.clone(),
            optional: self.optional || other.optional,
            data,
            splits,
            learners: self.learners.or(&other.learners),
        }
    }

    /// Reads a table of settings. `also` are the other keys that it may have.
    fn from_table(table: &toml::Table, also: &[&str], folder: &Path) -> Result<Self> {
        let keys =
            [DataSettings::KEYS, SplitSettings::KEYS, LearnerSettings::KEYS, &["optional"], also].concat();
        let keys = keys.into_iter().map(|key| if key == "kind" { "as" } else { key }).collect_vec();
        if let Some(key) = table.keys().find(|key| !keys.contains(&key.as_str())) {
            return Err(unknown_name("key", key, keys).into());
        }
        let mut data: DataSettings = table.clone().try_into()?;
        ensure!(data.task.is_empty() || data.data.is_none(), "give `task` or `data`, not both");
        for location in [&mut data.data, &mut data.test_data, &mut data.dev_data, &mut data.wugs]
            .into_iter()
            .flatten()
            .chain(&mut data.lexicon)
        {
            *location = location.within(folder);
        }
        let name = table.get("name").map(|name| name.clone().try_into()).transpose()?;
        let optional = table.get("optional").map_or(Ok(false), |optional| optional.clone().try_into())?;
        Ok(Self {
            name,
            optional,
            data,
            splits: table.clone().try_into()?,
            learners: table.clone().try_into()?,
        })
    }
}

#[derive(Debug, Default)]
pub struct Experiment {
    pub name: Option<String>,
    pub description: String,
    pub outline: Outline,
    /// What holds for every study, unless it says otherwise.
    shared: Settings,
    studies: Vec<Settings>,
    pub externals: BTreeMap<String, External>,
    /// For each name, the folder of its predictions.
    pub imports: BTreeMap<String, PathBuf>,
}

/// The keys of an experiment file that are not settings.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TopLevel {
    format: Option<u32>,
    description: String,
    external: BTreeMap<String, String>,
    import: BTreeMap<String, PathBuf>,
    report: Outline,
    study: Vec<toml::Table>,
}

impl Experiment {
    pub fn built_in() -> impl Iterator<Item = Result<Self>> {
        BUILT_IN.iter().map(|(name, text)| Self::parse(Path::new(name), text))
    }

    /// A built-in experiment or a file. Without a name, it is `quick` unless the flags give data.
    pub fn open(name: Option<&str>, flags: &Settings) -> Result<Self> {
        let Some(name) = name.or((!flags.data.names_data()).then_some("quick")) else {
            return Ok(Self::default());
        };
        let path = Path::new(name);
        match BUILT_IN.iter().find(|(other, _)| *other == name) {
            Some((_, text)) => Self::parse(path, text),
            None if path.is_file() || path.extension().is_some() => {
                ensure!(
                    path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("toml")),
                    "{name} is not a .toml experiment file; for a data file, use --data {name}"
                );
                Self::parse(path, &File::open(path)?.text()?)
            }
            None => Err(unknown_name("experiment", name, BUILT_IN.iter().map(|(name, _)| name)).into()),
        }
    }

    fn parse(path: &Path, text: &str) -> Result<Self> {
        let in_file = |error: anyhow::Error| {
            let message = format!("{error:#}");
            // The TOML library names a faulty value's key, and we name an unknown one, in backticks.
            let key =
                message.strip_prefix("unknown key `").or(message.rsplit_once("in `").map(|(_, key)| key));
            let key = key.and_then(|key| key.split('`').next());
            let sets_key =
                |line: &str| line.split('=').next().map(|key| key.trim_matches([' ', '\t', '[', ']'])) == key;
            let line =
                text.lines().position(sets_key).map_or_default(|index| format!(", line {}", index + 1));
            anyhow!("{}{line}: {}", path.display(), message.trim())
        };
        let top: TopLevel = toml::from_str(text).with_context(|| path.display().to_string())?;
        crate::check_format(top.format.unwrap_or(crate::FORMAT), path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let top_keys = ["format", "name", "description", "external", "import", "report", "study"];
        let mut shared = Settings::from_table(&text.parse()?, &top_keys, folder).map_err(in_file)?;
        let external = |(name, command): (String, String)| {
            Ok::<_, anyhow::Error>((name, External::new(&command, folder)?))
        };
        Ok(Self {
            name: shared.name.take().or(path.file_stem().map(|stem| stem.to_string_lossy().into_owned())),
            description: top.description,
            outline: top.report,
            shared,
            studies: top
                .study
                .iter()
                .map(|table| Settings::from_table(table, &["name"], folder))
                .try_collect()
                .map_err(in_file)?,
            externals: top.external.into_iter().map(external).try_collect()?,
            imports: top
                .import
                .into_iter()
                .map(|(name, predictions)| (name, folder.join(predictions)))
                .collect(),
        })
    }

    /// The settings of each study, each with one task or one `data`. `--task` picks among the
    /// experiment's studies, and adds one for a task that it lacks.
    pub fn studies(&self, flags: &Settings) -> Result<Vec<Settings>> {
        let for_task = |settings: &Settings, task: &String| Settings {
            data: DataSettings { task: vec![task.clone()], ..settings.data.clone() },
            ..settings.clone()
        };
        let one_task_each = |settings: Settings| match &settings.data.task[..] {
            [] => vec![settings],
            tasks => tasks.iter().unique().map(|task| for_task(&settings, task)).collect(),
        };
        let own = match &self.studies[..] {
            [] => one_task_each(self.shared.clone()),
            studies => studies.iter().flat_map(|study| one_task_each(study.or(&self.shared))).collect(),
        };
        let apply =
            |flags: &Settings, study: &Settings| Settings { name: study.name.clone(), ..flags.or(study) };
        let mut studies = Vec::new();
        for flags in one_task_each(flags.clone()) {
            let is_chosen = |study: &&Settings| {
                flags.data.data.is_none()
                    && (flags.data.task.is_empty() || study.data.task == flags.data.task)
            };
            let chosen = own.iter().filter(is_chosen).map(|study| apply(&flags, study)).collect_vec();
            studies.extend(if chosen.is_empty() { vec![apply(&flags, &self.shared)] } else { chosen });
        }
        if let Some(stage) =
            self.outline.studies().find(|stage| own.iter().all(|study| study.name.as_ref() != Some(stage)))
        {
            return Err(
                unknown_name("study", stage, own.iter().filter_map(|study| study.name.as_ref())).into()
            );
        }
        ensure!(
            studies.iter().all(|study| study.data.names_data()),
            "the experiment names no data; set `task` or `data`"
        );
        Ok(studies)
    }
}
