//! Options as JSON values: their descriptions, ranges and presets.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wugbench_datasets::{Kind, Representation};

/// Option values by name, in order of name.
pub type Options = serde_json::Map<String, Value>;

#[derive(Clone, Debug, Serialize)]
pub struct OptionInfo {
    pub name: String,
    pub default: Value,
    /// The field's doc comment.
    pub description: String,
    #[serde(skip)]
    range: (f64, f64),
}

impl OptionInfo {
    pub(crate) fn check(&self, value: &Value) -> Result<()> {
        let (least, most) = self.range;
        let Some(number) = value.as_f64() else { return Ok(()) };
        ensure!(number >= least, "give at least {least}");
        ensure!(number <= most, "give at most {most}");
        Ok(())
    }
}

pub(crate) fn values(learner: &impl Serialize) -> Options {
    match serde_json::to_value(learner) {
        Ok(Value::Object(options)) => options,
        _ => Options::new(),
    }
}

pub(crate) fn parse<L: Default + Serialize + DeserializeOwned>(options: &Options) -> Result<L> {
    if options.is_empty() {
        return Ok(L::default());
    }
    let mut all = values(&L::default());
    all.extend(options.clone());
    Ok(serde_json::from_value(Value::Object(all))?)
}

pub(crate) fn describe<L: Default + Serialize + JsonSchema>() -> Vec<OptionInfo> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<L>().to_value();
    let mut defaults = values(&L::default());
    // An option that is left out while it is unset does not change the key, and so the seed, of any cell.
    for name in schema["properties"].as_object().into_iter().flat_map(Options::keys) {
        defaults.entry(name).or_insert(Value::Null);
    }
    let describe = |(name, default): (String, Value)| {
        let property = &schema["properties"][&name];
        let bound = |key: &str, unbounded| property[key].as_f64().unwrap_or(unbounded);
        OptionInfo {
            description: property["description"].as_str().unwrap_or_default().replace('\n', " "),
            range: (bound("minimum", f64::NEG_INFINITY), bound("maximum", f64::INFINITY)),
            name,
            default,
        }
    };
    defaults.into_iter().map(describe).collect()
}

#[derive(Deserialize)]
struct Preset {
    representation: Representation,
    #[serde(default)]
    specialists: Vec<String>,
    #[serde(flatten)]
    learners: FxHashMap<String, Options>,
}

static PRESETS: LazyLock<FxHashMap<Kind, Preset>> =
    LazyLock::new(|| toml::from_str(include_str!("../presets.toml")).expect("presets.toml is valid"));

pub fn default_representation(kind: Kind) -> Representation {
    PRESETS[&kind].representation
}

pub(crate) fn is_specialist(kind: Kind, learner: &str) -> bool {
    PRESETS[&kind].specialists.iter().any(|specialist| specialist == learner)
}

pub(crate) fn preset(kind: Kind, learner: &str) -> Options {
    PRESETS[&kind].learners.get(learner).cloned().unwrap_or_default()
}
