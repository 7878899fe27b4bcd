//! Examples, tasks, readers, representations and splits.
//!
//! Every task has one shape of [`Example`]: fillers bound to roles, plus free features, map to a
//! sequence of symbols. That is what lets every learner meet every task.

mod dataset;
pub mod edit;
pub mod english;
mod error;
mod example;
pub mod grammar;
mod overlap;
pub mod read;
mod representation;
mod sampling;
mod schema;
mod seed;
mod split;
mod symbol;
pub mod tasks;

pub use dataset::{Dataset, Source};
pub use error::{Error, Result, unknown_name};
pub use example::{Answer, Binding, Example, Feature, Filler, Input};
pub use overlap::{Overlap, Seen};
pub use representation::{Representation, fill_template, is_vowel_slot, template_slots};
pub use sampling::{Protocol, Sampling, SplitBy};
pub use schema::{Column, Decimal, Kind, Schema, Segments, Use};
pub use seed::{Generator, generator};
pub use split::{Part, Split};
pub use symbol::Symbol;
