//! The list of learners that feeds the command line, experiments, benchmarks and tests.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wugbench_datasets::{Kind, Representation, unknown_name};

use crate::Learner;
use crate::affix_rules::AffixRules;
use crate::analogy::Analogy;
use crate::backoff::Backoff;
use crate::claspnet::Claspnet;
use crate::constructions::Constructions;
use crate::dual_path::{DualPath, LinkedPath, NoEventSemantics};
use crate::frames::Frames;
use crate::ilp::Ilp;
use crate::macwhinney_leinbach::MacWhinneyLeinbach;
use crate::majority::Majority;
use crate::memory::Memory;
use crate::mgl::Mgl;
use crate::options::{self, OptionInfo, Options};
use crate::prod_srn::ProdSrn;
use crate::question_grammar::QuestionGrammar;
use crate::ripper::Ripper;
use crate::rumelhart_mcclelland::RumelhartMcClelland;
use crate::seq2seq::Seq2Seq;
use crate::simple_rule::{self, SimpleRule};
use crate::snow::Snow;
use crate::spa::Spa;
use crate::spa_lgg::SpaLgg;
use crate::tolerance::Tolerance;
use crate::transducer::Transducer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Symbolic,
    Connectionist,
    Linear,
    Baseline,
    /// A learner of counts or exemplars, or an external one that names no family.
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
            .with_own_coding::<SimpleRule>(
                simple_rule::NAME,
                Baseline,
                "The commonest edit after the last symbol, or the best single column or word",
            )
            .changing_last(|entry| entry.runs_by_default = true)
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
            .with::<NoEventSemantics>(
                "no-event-semantics",
                Connectionist,
                "The dual-path network without event semantics",
            )
            .variant_of("dual-path")
            .with::<LinkedPath>(
                "linked-path",
                Connectionist,
                "The dual-path network with a link from hidden to what",
            )
            .variant_of("dual-path")
            .with_own_coding::<Constructions>(
                "constructions",
                Symbolic,
                "A lexicon, and constructions with roles as variables",
            )
            .with_own_coding::<Claspnet>(
                "claspnet",
                Connectionist,
                "Elman network that labels words from their spelling and meaning",
            )
            .with::<Ripper>("ripper", Symbolic, "RIPPER: rules that are grown, pruned and revised")
            .on_request()
            .with::<Backoff>("backoff", Other, "Collins and Brooks's backed-off counts of word tuples")
            .on_request()
            .with_own_coding::<Frames>(
                "frames",
                Symbolic,
                "The parts of speech of each positive sentence, stored as they are",
            )
            .with_own_coding::<Ilp>("ilp", Symbolic, "Horn clauses over patterns of words, classes and gaps")
            .with_own_coding::<QuestionGrammar>(
                "question-grammar",
                Baseline,
                "Fixed rules for English questions",
            )
            .with_own_coding::<Mgl>("mgl", Symbolic, "Albright and Hayes's minimal generalisation learner")
            .with_own_coding::<Analogy>("analogy", Other, "Albright and Hayes's analogical model")
            .with_own_coding::<Tolerance>(
                "tolerance",
                Symbolic,
                "Suffixes that pass the Tolerance Principle, and listed exceptions",
            )
    }

    /// Makes the last learner run only where it is named.
    pub fn on_request(self) -> Self {
        self.changing_last(|entry| entry.runs_by_default = false)
    }

    /// The same, for a variant of another learner, whose presets it takes.
    fn variant_of(self, name: &'static str) -> Self {
        self.on_request().changing_last(|entry| entry.variant_of = Some(name))
    }

    fn changing_last(mut self, change: impl FnMut(&mut Entry)) -> Self {
        self.entries.last_mut().into_iter().for_each(change);
        self
    }

    /// The same as [`Self::with`], for a learner that codes examples itself. It gets them as they
    /// were read, under the representation `native`, and runs only where it is named.
    pub fn with_own_coding<L>(self, name: &'static str, family: Family, summary: &'static str) -> Self
    where
        L: Learner + Default + Serialize + DeserializeOwned + JsonSchema + 'static,
    {
        self.with::<L>(name, family, summary).on_request().changing_last(|entry| entry.has_own_coding = true)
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
            runs_by_default: true,
            variant_of: None,
            options: Arc::new(LazyLock::new(options::describe::<L>)),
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
    pub runs_by_default: bool,
    /// The learner that it varies. It has that one's presets, and the two count once in a mean rank.
    pub variant_of: Option<&'static str>,
    options: Arc<LazyLock<Vec<OptionInfo>>>,
    parse: fn(&Options) -> Result<Parsed>,
}

impl Entry {
    /// The representation that it runs under, where the general learners get `usual`.
    pub fn representation(&self, usual: Representation) -> Representation {
        if self.has_own_coding { Representation::Native } else { usual }
    }

    /// Whether it runs on this kind of data when no learners are named.
    pub fn is_default_for(&self, kind: Kind) -> bool {
        self.runs_by_default || options::is_specialist(kind, self.name)
    }

    pub fn options(&self) -> &[OptionInfo] {
        &self.options
    }

    /// Every option's value: the given one, or else the preset for `kind`, or else the default.
    pub fn resolve(&self, kind: Kind, given: &Options) -> Result<Options> {
        let mut options = options::preset(kind, self.variant_of.unwrap_or(self.name));
        // The user's number of epochs is meant exactly.
        if given.contains_key("epochs") {
            options.remove("updates");
        }
        options.extend(given.clone());
        Ok(self.checked(&options)?.0)
    }

    /// The learner with these options; the others take their defaults.
    pub fn build(&self, options: &Options) -> Result<Box<dyn Learner>> {
        Ok(self.checked(options)?.1)
    }

    fn checked(&self, options: &Options) -> Result<Parsed> {
        let (known, parsed) = (self.options(), (self.parse)(options));
        for (name, value) in options {
            let unknown = || {
                unknown_name(
                    &format!("`{}` option", self.name),
                    name,
                    known.iter().map(|option| &option.name),
                )
            };
            let option = known.iter().find(|option| option.name == *name).ok_or_else(unknown)?;
            // Parsing each alone finds the one at fault.
            let alone = || (self.parse)(&Options::from_iter([(name.clone(), Value::clone(value))])).map(drop);
            option
                .check(value)
                .and_then(|()| if parsed.is_ok() { Ok(()) } else { alone() })
                .map_err(|fault| anyhow::anyhow!("{}:{name}={value} is not valid: {fault}", self.name))?;
        }
        parsed
    }
}
