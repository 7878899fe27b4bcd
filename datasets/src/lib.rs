//! Examples, tasks, readers, representations and splits.
//!
//! Every task has one shape of [`Example`]: fillers bound to roles, plus free features, map to a
//! sequence of symbols. That is what lets every learner meet every task.

pub mod comprehension;
mod dataset;
pub mod edit;
pub mod english;
mod error;
mod example;
pub mod grammar;
mod lexicon;
mod limits;
mod overlap;
pub mod read;
mod regularity;
mod representation;
mod sampling;
mod schema;
mod seed;
mod split;
mod symbol;
pub mod tasks;
pub mod text;
pub mod wordnet;
pub mod wugs;

pub use dataset::{Dataset, Source};
pub use error::{Error, Result, unknown_name};
pub use example::{Answer, Binding, Example, Feature, Filler, Input};
pub use lexicon::Lexicon;
pub use overlap::{Overlap, Seen};
pub use regularity::Regularity;
pub use representation::{
    CORELEX_PREFIX, Classes, Coder, Control, Knowledge, Representation, fill_template, is_vowel_slot,
    template_slots,
};
pub use sampling::{Counts, Protocol, Sampling, SplitBy};
pub use schema::{Column, Decimal, Kind, Schema, Segments, Use};
pub use seed::{Generator, generator};
pub use split::{Part, Split};
pub use symbol::Symbol;
