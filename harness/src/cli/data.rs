//! `data list`, `data fetch`, `data export` and `data grammar`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use itertools::Itertools;
use serde_json::json;
use wugbench_datasets::grammar::{GRAMMARS, Grammar};

use super::Failure;
use crate::experiment::{DataSettings, Experiment, Settings, SplitSettings};
use crate::sets::{self, SETS, Set};
use crate::terminal::{note, print};

#[derive(Subcommand)]
pub enum Data {
    /// List the named sets, their licences, and whether they are on this machine
    List {
        /// Print an array of objects, each with a "name"
        #[arg(long)]
        json: bool,
    },
    /// Download a named set, check its SHA-256, and keep it in the cache
    Fetch {
        name: String,
        /// Take it from this file, folder or mirror's URL instead
        #[arg(long, value_name = "PATH")]
        from: Option<String>,
    },
    /// Write the exact splits that `run` would use with the same arguments
    Export(Box<Export>),
    /// Print an embedded grammar, to start your own from
    Grammar {
        #[arg(value_parser = GRAMMARS.iter().map(|(name, _)| *name).collect_vec())]
        name: String,
    },
}

#[derive(Args)]
pub struct Export {
    /// A built-in name or a TOML file [default: quick, unless --task or --data is given]
    experiment: Option<String>,
    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "splits")]
    out: PathBuf,
    #[command(flatten)]
    data: DataSettings,
    #[command(flatten)]
    splits: SplitSettings,
}

impl Data {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::List { json: true } => {
                let object = |set: &Set| {
                    let mut object = json!(set);
                    object["folder"] = json!(set.folder());
                    object
                };
                print(serde_json::to_string_pretty(&SETS.iter().map(object).collect_vec())? + "\n")?;
            }
            Self::List { json: false } => print(SETS.iter().map(describe).join("\n"))?,
            Self::Fetch { name, from } => {
                let set = Set::named(&name)?;
                print(format_args!(
                    "{}: {}\nLicence: {}\nCite: {}\n",
                    set.name, set.summary, set.licence, set.citation
                ))?;
                let local = std::env::var("WUGBENCH_DATA")
                    .ok()
                    .filter(|root| std::path::Path::new(root).join(&set.name).is_dir());
                let folder = set
                    .fetch(from.or(local).as_deref(), &sets::cache()?)
                    .context(Failure(format!("`{name}` was not fetched")))?;
                note(format_args!(
                    "The checksums match. The set is in {}; use --data {name}:FILE.",
                    folder.display()
                ));
            }
            Self::Grammar { name } => print(Grammar::text(&name)?)?,
            Self::Export(export) => {
                let Export { experiment, out, data, splits } = *export;
                let flags = Settings { data, splits, ..Settings::default() };
                let count =
                    crate::export::export(&Experiment::open(experiment.as_deref(), &flags)?, &flags, &out)?;
                note(format_args!(
                    "{} lists the splits that were written: {count}.",
                    out.join("splits.json").display()
                ));
            }
        }
        Ok(())
    }
}

fn describe(set: &Set) -> String {
    let Set { name, summary, licence, .. } = set;
    let state = set.folder().map_or(format!("not here; run `wugbench data fetch {name}`"), |folder| {
        format!("in {}", folder.display())
    });
    format!(
        "{name}: {summary}\n  {state}\n  licence: {licence}\n  files: {}\n",
        set.files.iter().map(|file| &file.name).join(", ")
    )
}
