//! A saved model: one line of JSON that says what it is, then the learner's own bytes.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Input, Representation, Schema};
use wugbench_learners::Options;

use crate::files::write_parts_atomically;

/// How every model file starts, in any format version.
const START: &[u8] = br#"{"wugbench_model":"#;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub learner: String,
    pub options: Options,
    /// An external learner's command, as a record. It is never run from here.
    pub command: Option<String>,
    pub representation: Representation,
    pub schema: Schema,
    /// A few training inputs, for `explain` to trace.
    pub samples: Vec<Input>,
}

#[derive(Serialize, Deserialize)]
struct FirstLine<H> {
    /// The format version.
    wugbench_model: u32,
    /// The hash of the header's text and of the learner's bytes.
    checksum: String,
    header: H,
}

fn checksum(header: &str, model: &[u8]) -> String {
    crate::shorten(blake3::Hasher::new().update(header.as_bytes()).update(model).finalize())
}

/// Refuses to replace a file that is not a model.
pub fn claim(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    if path.exists() {
        let file =
            std::fs::File::open(path).and_then(|file| file.take(START.len() as u64).read_to_end(&mut start));
        file.with_context(|| format!("cannot use {}", path.display()))?;
    }
    ensure!(
        start.is_empty() || start == START,
        "{} exists and is not a wugbench model; choose another --model",
        path.display()
    );
    Ok(())
}

pub fn save(path: &Path, header: &Header, model: &[u8]) -> Result<()> {
    let header = serde_json::value::to_raw_value(header)?;
    let line = FirstLine { wugbench_model: crate::FORMAT, checksum: checksum(header.get(), model), header };
    write_parts_atomically(path, &[&serde_json::to_vec(&line)?, b"\n", model])
}

pub fn load(path: &Path) -> Result<(Header, Vec<u8>)> {
    #[derive(Deserialize)]
    struct Version {
        wugbench_model: u32,
    }
    let mut file =
        BufReader::new(std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?);
    ensure!(
        file.fill_buf().is_ok_and(|start| start.starts_with(START)),
        "{} is not a wugbench model",
        path.display()
    );
    let (mut line, mut model) = (Vec::new(), Vec::new());
    file.read_until(b'\n', &mut line)?;
    file.read_to_end(&mut model)?;
    let damaged = || format!("{} is damaged; train the model again", path.display());
    crate::check_format(
        serde_json::from_slice::<Version>(&line).with_context(damaged)?.wugbench_model,
        path,
    )?;
    let line: FirstLine<&serde_json::value::RawValue> =
        serde_json::from_slice(&line).with_context(damaged)?;
    ensure!(line.checksum == checksum(line.header.get(), &model), damaged());
    Ok((serde_json::from_str(line.header.get()).with_context(damaged)?, model))
}
