//! Runs symbolic and connectionist language learners on the same randomised splits.
//!
//! Data flows one way:
//!
//! ```text
//! experiment -> plan -> cells, in worker processes -> store -> summary -> report
//! ```
//!
//! [`main`] is the whole command line, for any [`Registry`](learners::Registry). [`evaluate`] is the
//! function that computes one cell, for use in your own process.

pub mod cell;
mod cli;
mod clock;
mod contender;
pub mod evaluate;
mod experiment;
mod export;
mod external;
mod files;
mod interrupt;
mod memory;
mod merge;
mod model_file;
mod origin;
mod plan;
pub mod report;
mod runner;
mod schedule;
mod scoring;
mod sets;
mod slurm;
pub mod statistics;
mod store;
pub mod summary;
mod system;
mod terminal;
mod verify;
mod work;
mod worker;

pub use cli::main;
/// The allocator to declare in a binary: the networks allocate many small blocks in each update.
pub use mimalloc::MiMalloc as Allocator;
pub use wugbench_datasets as datasets;
pub use wugbench_learners as learners;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The version of every file format that this release writes.
const FORMAT: u32 = 1;

/// Refuses a file from a later release.
fn check_format(format: u32, file: &std::path::Path) -> anyhow::Result<()> {
    anyhow::ensure!(
        format == FORMAT,
        "{} has format {format}, but this wugbench reads format {FORMAT}; install a newer release",
        file.display()
    );
    Ok(())
}

fn shorten(hash: blake3::Hash) -> String {
    hash.to_hex()[..20].to_owned()
}

fn short_hash(bytes: &[u8]) -> String {
    shorten(blake3::hash(bytes))
}

fn hash_file(path: &std::path::Path) -> std::io::Result<String> {
    Ok(shorten(blake3::Hasher::new().update_reader(std::fs::File::open(path)?)?.finalize()))
}
