//! The [`Learner`] and [`Model`] traits, and one module for each learner.
//!
//! A learner knows no task, file, clock or terminal: it gets inputs and targets, and returns a
//! model. To add one, write a module and give it a line in [`Registry::built_in`].

pub mod affix_rules;
pub mod conformance;
mod context;
pub mod dual_path;
mod explain;
mod learner;
pub mod macwhinney_leinbach;
pub mod majority;
pub mod memory;
pub mod neural;
mod options;
pub mod prod_srn;
mod registry;
mod represented;
pub mod rumelhart_mcclelland;
pub mod seq2seq;
mod slots;
pub mod snow;
pub mod spa;
pub mod spa_lgg;
pub mod transducer;
mod units;

pub use anyhow::Result;
pub use context::{Epoch, FitContext};
pub use explain::{Explain, Format};
pub use learner::{Candidate, Examples, Learner, Model, Prediction, TrainSet, Unsupported, pack, unpack};
pub use options::{OptionInfo, Options, default_representation};
pub use registry::{Entry, Family, Registry};
pub use represented::represented;
pub use wugbench_datasets as datasets;
