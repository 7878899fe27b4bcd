//! A results folder. Every file in it is written atomically.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cell::{Cell, Item};
use crate::plan::{Plan, Planned};

const PLAN: &str = "plan.json";
pub const RESULTS: &str = "results.json";
/// How our unfinished files start.
const TEMPORARY: &str = ".wugbench-";

/// Writes a file so that a reader, or a later run after a crash, sees all of it or none.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = std::path::absolute(path)?.parent().context("it is not a file's name")?.to_owned();
        std::fs::create_dir_all(&folder)?;
        let mut builder = tempfile::Builder::new();
        crate::system::with_usual_permissions(builder.prefix(TEMPORARY));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Reads a JSON file that has a format version.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    ensure!(path.is_file(), "{} is missing", path.display());
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let damaged = || format!("{} is damaged", path.display());
    crate::check_format(serde_json::from_slice::<Version>(&bytes).with_context(damaged)?.format, path)?;
    serde_json::from_slice(&bytes).with_context(damaged)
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
    let mark =
        std::fs::read(folder.join(marker)).ok().and_then(|bytes| serde_json::from_slice::<Mark>(&bytes).ok());
    if let Some(mark) = mark.filter(|mark| mark.tool == Plan::TOOL) {
        return crate::check_format(mark.format, &folder.join(marker));
    }
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_litter = |name: &str| name.starts_with(TEMPORARY) || name == ".DS_Store";
    match names.filter(|name| !is_litter(name)).sorted().next() {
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

#[derive(Serialize, Deserialize)]
struct Items {
    format: u32,
    items: Vec<Item>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    /// Refuses a folder that is neither new, empty nor ours.
    pub fn claim(folder: &Path) -> Result<()> {
        claim(folder, PLAN)
    }

    /// Starts a run by writing its plan.
    pub fn create(folder: &Path, plan: &mut Plan) -> Result<Self> {
        Self::claim(folder)?;
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}; choose another --out", folder.display()))?;
        // Paths are stored relative to the folder, so that a project can move, and names no home folder.
        let (base, studies) = (folder.canonicalize()?, plan.studies.clone());
        let relative = |path: &Path| {
            let relative = path.canonicalize().ok().and_then(|path| pathdiff::diff_paths(path, &base));
            relative.unwrap_or_else(|| path.to_owned())
        };
        plan.studies.iter_mut().for_each(|study| study.origin.change_paths(relative));
        let text = serde_json::to_vec(plan)?;
        plan.studies = studies;
        write_atomically(&folder.join(PLAN), &text)?;
        Ok(Self { folder: folder.to_owned() })
    }

    pub fn open(folder: &Path) -> Result<(Self, Plan)> {
        let path = folder.join(PLAN);
        ensure!(path.is_file(), "{} is not a results folder: it has no {PLAN}", folder.display());
        let mut plan: Plan = read_json(&path)?;
        let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_sound = |cell: &Planned| {
            is_hash(&cell.id)
                && is_hash(&cell.key.split)
                && cell.study < plan.studies.len()
                && !cell.key.candidates.is_empty()
        };
        ensure!(plan.cells.iter().all(is_sound), "{} is damaged", path.display());
        plan.studies.iter_mut().for_each(|study| study.origin.change_paths(|path| folder.join(path)));
        Ok((Self { folder: folder.to_owned() }, plan))
    }

    fn cell_path(&self, planned: &Planned) -> PathBuf {
        self.folder.join("cells").join(format!("{}.json", planned.id))
    }

    /// `None` if the cell has no file.
    pub fn cell_as_stored(&self, planned: &Planned) -> Result<Option<Cell>> {
        let path = self.cell_path(planned);
        path.exists().then(|| read_json(&path)).transpose()
    }

    /// The same, but an error if the file is not that cell, whole.
    pub fn cell(&self, planned: &Planned) -> Result<Option<Cell>> {
        let cell = self.cell_as_stored(planned)?;
        let is_right = cell.as_ref().is_none_or(|cell| cell.key == planned.key && cell.is_intact());
        ensure!(
            is_right,
            "{} was altered: it does not match its key or its hashes",
            self.cell_path(planned).display()
        );
        Ok(cell)
    }

    pub fn save_cell(&self, planned: &Planned, cell: &Cell) -> Result<()> {
        write_atomically(&self.cell_path(planned), &serde_json::to_vec(cell)?)
    }

    fn items_path(&self, split: &str) -> PathBuf {
        self.folder.join("splits").join(format!("{split}.json"))
    }

    /// The test examples of a split, if the folder has them.
    pub fn items(&self, split: &str) -> Option<Vec<Item>> {
        read_json::<Items>(&self.items_path(split)).ok().map(|file| file.items)
    }

    pub fn has_items(&self, split: &str) -> bool {
        self.items_path(split).is_file()
    }

    pub fn save_items(&self, split: &str, items: Vec<Item>) -> Result<()> {
        write_atomically(
            &self.items_path(split),
            &serde_json::to_vec(&Items { format: crate::FORMAT, items })?,
        )
    }
}
