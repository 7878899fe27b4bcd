//! The [`Learner`] and [`Model`] traits, and one module for each learner.
//!
//! A learner knows no task, file, clock or terminal: it gets inputs and targets, and returns a
//! model. To add one, write a module and give it a line in [`Registry::built_in`].

pub mod affix_rules;
pub mod analogy;
mod attributes;
pub mod backoff;
pub mod claspnet;
pub mod conformance;
pub mod constructions;
mod context;
pub mod dual_path;
mod explain;
pub mod frames;
pub mod ilp;
mod inflector;
mod learner;
mod lesion;
mod lists;
pub mod macwhinney_leinbach;
pub mod majority;
pub mod memory;
pub mod mgl;
pub mod neural;
mod options;
pub mod patterns;
pub mod prod_srn;
pub mod question_grammar;
mod ranking;
mod registry;
mod represented;
pub mod ripper;
pub mod rumelhart_mcclelland;
pub mod seq2seq;
pub mod simple_rule;
mod slots;
pub mod snow;
pub mod spa;
pub mod spa_lgg;
pub mod tolerance;
pub mod transducer;
mod units;

pub use anyhow::Result;
pub use context::{Epoch, FitContext};
pub use explain::{Explain, Format};
pub use learner::{
    Activity, Candidate, Examples, Learner, Model, Prediction, TrainSet, Unsupported, pack, unpack,
};
pub use lesion::{Damage, Lesion};
pub use options::{OptionInfo, Options, default_representation};
pub use registry::{Entry, Family, Registry};
pub use represented::represented;
pub use wugbench_datasets as datasets;
