//! How files are named, written and checked. Nothing here relies on a lock.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::plan::Plan;

/// How our unfinished files start.
const TEMPORARY: &str = ".wugbench-";
/// An unfinished file of this age is no longer being written, even by a machine whose clock differs.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// Writes a file so that a reader, or a later run after a crash, sees all of it or none.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_parts_atomically(path, &[bytes])
}

pub fn write_parts_atomically(path: &Path, parts: &[&[u8]]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = std::path::absolute(path)?.parent().context("it is not a file's name")?.to_owned();
        if !folder.is_dir() {
            std::fs::create_dir_all(&folder)?;
        }
        let mut builder = tempfile::Builder::new();
        crate::system::with_usual_permissions(builder.prefix(TEMPORARY));
        let mut file = builder.tempfile_in(folder)?;
        parts.iter().try_for_each(|part| file.as_file_mut().write_all(part))?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = || std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    path.is_file().then(read).transpose()
}

/// Reads a JSON file that has a format version.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse_json(&read(path)?.with_context(|| format!("{} is missing", path.display()))?, path)
}

pub fn parse_json<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let damaged = || format!("{} is damaged", path.display());
    crate::check_format(serde_json::from_slice::<Version>(bytes).with_context(damaged)?.format, path)?;
    serde_json::from_slice(bytes).with_context(damaged)
}

/// Refuses a folder that holds files, unless its `marker` file says that wugbench wrote them.
pub fn claim(folder: &Path, marker: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Mark {
        tool: String,
        format: u32,
    }
    if !folder.exists() {
        return Ok(());
    }
    let entries = folder
        .read_dir()
        .with_context(|| format!("{} is not a usable folder; choose another --out", folder.display()))?;
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_litter = |name: &str| name.starts_with(TEMPORARY) || name == ".DS_Store";
    // Listed first, since another shard may write the marker at any moment.
    let first = names.filter(|name| !is_litter(name)).min();
    let bytes = std::fs::read(folder.join(marker)).unwrap_or_default();
    // A plan may be large, or cut short by a power failure.
    if bytes.starts_with(format!(r#"{{"format":{},"tool":"{}""#, crate::FORMAT, Plan::TOOL).as_bytes()) {
        return Ok(());
    }
    let mark = serde_json::from_slice::<Mark>(&bytes).ok();
    if let Some(mark) = mark.filter(|mark| mark.tool == Plan::TOOL) {
        return crate::check_format(mark.format, &folder.join(marker));
    }
    match first {
        None => Ok(()),
        Some(name) => bail!(
            "{} holds files that are not this command's, such as `{name}`; choose a new or empty folder with --out",
            folder.display()
        ),
    }
}

/// A name that any file system takes. Different names stay different, whatever their case.
pub fn file_name(name: &str) -> String {
    const MOST_LETTERS: usize = 60;
    let is_portable =
        |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || "-_+".contains(letter);
    let portable: String =
        name.to_lowercase().replace(|letter| !is_portable(letter), "_").chars().take(MOST_LETTERS).collect();
    if portable == name && !name.is_empty() {
        portable
    } else {
        format!("{portable}-{}", &crate::short_hash(name.as_bytes())[..6])
    }
}

/// Removes what killed runs left half written.
pub fn sweep(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(TEMPORARY) && age() > Some(ABANDONED_AFTER) {
            _ = std::fs::remove_file(entry.path());
        }
    }
}

/// With the file's name in it, one file cannot pass for another.
fn seal(fields: &[u8], path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    format!(
        r#"{{"checksum":"{}","#,
        crate::shorten(blake3::Hasher::new().update(name).update(fields).finalize())
    )
}

/// Writes a JSON object whose first field is the hash of the text that follows it.
pub fn write_sealed(path: &Path, object: &impl Serialize) -> Result<()> {
    let fields = &serde_json::to_vec(object)?[1..];
    write_atomically(path, &[seal(fields, path).as_bytes(), fields].concat())
}

pub fn check_seal(bytes: &[u8], path: &Path) -> Result<()> {
    let (start, fields) =
        bytes.split_at(bytes.len().min(bytes.iter().take_while(|&&byte| byte != b',').count() + 1));
    ensure!(start == seal(fields, path).as_bytes(), "{} is damaged or was altered", path.display());
    Ok(())
}
