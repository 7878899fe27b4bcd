//! `init`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::terminal::note;

#[derive(Args)]
pub struct Init {
    /// The file to write. It must not exist
    #[arg(value_name = "FILE", default_value = "experiment.toml")]
    file: PathBuf,
}

impl Init {
    pub fn execute(mut self) -> Result<()> {
        if self.file.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("toml")) {
            self.file.add_extension("toml");
        }
        let name = self.file.to_string_lossy();
        ensure!(!self.file.exists(), "{name} exists; give `init` another name");
        std::fs::File::create_new(&self.file)
            .and_then(|mut file| file.write_all(include_bytes!("../../experiments/template.toml")))
            .with_context(|| format!("cannot write {name}"))?;
        note(format_args!("Wrote {name}. Edit it, then: wugbench run {}", shell_words::quote(&name)));
        Ok(())
    }
}
