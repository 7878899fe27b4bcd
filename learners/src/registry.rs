//! The list of learners that feeds the command line, experiments, benchmarks and tests.

use anyhow::Result;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wugbench_datasets::{Kind, Representation, unknown_name};

use crate::Learner;
use crate::affix_rules::AffixRules;
use crate::dual_path::DualPath;
use crate::macwhinney_leinbach::MacWhinneyLeinbach;
use crate::majority::Majority;
use crate::memory::Memory;
use crate::options::{self, OptionInfo, Options};
use crate::prod_srn::ProdSrn;
use crate::rumelhart_mcclelland::RumelhartMcClelland;
use crate::seq2seq::Seq2Seq;
use crate::snow::Snow;
use crate::spa::Spa;
use crate::spa_lgg::SpaLgg;
use crate::transducer::Transducer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Symbolic,
    Connectionist,
    Linear,
    Baseline,
    /// An external learner that names no family.
    Other,
}

impl std::fmt::Display for Family {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Default)]
pub struct Registry {
    entries: Vec<Entry>,
}

impl Registry {
    pub fn built_in() -> Self {
        use Family::*;
        Self::default()
            .with::<Spa>("spa", Symbolic, "Symbolic pattern associator: a C4.5 tree for each output slot")
            .with::<ProdSrn>("prod-srn", Connectionist, "Simple recurrent network with a static message")
            .with::<DualPath>("dual-path", Connectionist, "Recurrent network that binds roles to concepts")
            .with::<Snow>("snow", Linear, "Sparse network of Winnows over conjunctions of the inputs")
            .with::<Majority>("majority", Baseline, "The commonest training answer")
            .with::<Memory>("memory", Baseline, "The answer of the nearest training example")
            .with_own_coding::<SpaLgg>(
                "spa-lgg",
                Symbolic,
                "SPA's rules, lifted to position-free first-order ones",
            )
            .with_own_coding::<AffixRules>(
                "affix-rules",
                Symbolic,
                "Affixes and stem changes under conditions on the lemma",
            )
            .with_own_coding::<RumelhartMcClelland>(
                "rumelhart-mcclelland",
                Connectionist,
                "Perceptrons over Wickelfeatures",
            )
            .with_own_coding::<MacWhinneyLeinbach>(
                "macwhinney-leinbach",
                Connectionist,
                "Feed-forward network over phonetic templates",
            )
            .with_own_coding::<Seq2Seq>("seq2seq", Connectionist, "LSTM encoder-decoder with attention")
            .with_own_coding::<Transducer>(
                "transducer",
                Connectionist,
                "Neural edit transducer with hard monotonic attention",
            )
    }

    /// The same as [`Self::with`], for a learner that codes examples itself. It gets them as they
    /// were read, under the representation `native`, and runs only where it is named.
    pub fn with_own_coding<L>(self, name: &'static str, family: Family, summary: &'static str) -> Self
    where
        L: Learner + Default + Serialize + DeserializeOwned + JsonSchema + 'static,
    {
        let mut registry = self.with::<L>(name, family, summary);
        registry.entries.last_mut().into_iter().for_each(|entry| entry.has_own_coding = true);
        registry
    }

    /// Adds a learner, or replaces the one of that name. The fields of `L` are its options.
    pub fn with<L>(mut self, name: &'static str, family: Family, summary: &'static str) -> Self
    where
        L: Learner + Default + Serialize + DeserializeOwned + JsonSchema + 'static,
    {
        self.entries.retain(|entry| entry.name != name);
        self.entries.push(Entry {
            name,
            family,
            summary,
            has_own_coding: false,
            describe: options::describe::<L>,
            parse: |options| {
                let learner = options::parse::<L>(options)?;
                Ok((options::values(&learner), Box::new(learner)))
            },
        });
        self
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn get(&self, name: &str) -> Result<&Entry> {
        let found = self.entries.iter().find(|entry| entry.name == name);
        Ok(found.ok_or_else(|| unknown_name("learner", name, self.entries.iter().map(|entry| entry.name)))?)
    }
}

type Parsed = (Options, Box<dyn Learner>);

#[derive(Clone)]
pub struct Entry {
    pub name: &'static str,
    pub family: Family,
    pub summary: &'static str,
    pub has_own_coding: bool,
    describe: fn() -> Vec<OptionInfo>,
    parse: fn(&Options) -> Result<Parsed>,
}

impl Entry {
    /// The representation that it runs under, where the general learners get `usual`.
    pub fn representation(&self, usual: Representation) -> Representation {
        if self.has_own_coding { Representation::Native } else { usual }
    }

    pub fn options(&self) -> Vec<OptionInfo> {
        (self.describe)()
    }

    /// Every option's value: the given one, or else the preset for `kind`, or else the default.
    pub fn resolve(&self, kind: Kind, given: &Options) -> Result<Options> {
        let mut options = options::preset(kind, self.name);
        options.extend(given.clone());
        Ok(self.checked(&options)?.0)
    }

    /// The learner with these options; the others take their defaults.
    pub fn build(&self, options: &Options) -> Result<Box<dyn Learner>> {
        Ok(self.checked(options)?.1)
    }

    fn checked(&self, options: &Options) -> Result<Parsed> {
        let known = self.options();
        for (name, value) in options {
            let found = known.iter().find(|option| option.name == *name);
            let what = format!("`{}` option", self.name);
            let option =
                found.ok_or_else(|| unknown_name(&what, name, known.iter().map(|option| &option.name)))?;
            let alone = Options::from_iter([(name.clone(), Value::clone(value))]);
            option
                .check(value)
                .and_then(|()| (self.parse)(&alone).map(drop))
                .map_err(|fault| anyhow::anyhow!("{}:{name}={value} is not valid: {fault}", self.name))?;
        }
        (self.parse)(options)
    }
}
