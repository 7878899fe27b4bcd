//! A results folder. Every file in it is written atomically.

use std::fs::{File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wugbench_datasets::wugs::Wug;

use crate::cell::{Cell, Item};
use crate::files::{self, check_seal, file_name, parse_json, read_json, write_atomically, write_sealed};
use crate::plan::{Plan, Planned, Study, hash_wugs};
use crate::terminal::note;

const PLAN: &str = "plan.json";
pub const RESULTS: &str = "results.json";
/// What `gzip` makes of it, for a folder that is shared or committed.
const ZIPPED_RESULTS: &str = "results.json.gz";
const CELLS: &str = "cells";
const SPLITS: &str = "splits";
/// Where the results of the folder's earlier experiments go.
const EARLIER: &str = "earlier";

#[derive(Serialize, Deserialize)]
struct Items<T> {
    format: u32,
    items: Vec<T>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    /// Refuses a folder that is neither new, empty nor ours.
    pub fn claim(folder: &Path) -> Result<()> {
        files::claim(folder, PLAN)
    }

    pub fn create(folder: &Path) -> Result<Self> {
        Self::claim(folder)?;
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}; choose another --out", folder.display()))?;
        Ok(Self { folder: folder.to_owned() })
    }

    /// Turns other runs away while the result is kept. It only saves work: where the file system has
    /// no locks, [`Self::check_plan`] still keeps two experiments' tables apart.
    pub fn lock(&self) -> Result<Option<File>> {
        let folder = File::open(&self.folder).ok();
        if let Some(Err(TryLockError::WouldBlock)) = folder.as_ref().map(File::try_lock) {
            bail!("another run is using {}; wait for it, or choose another --out", self.folder.display());
        }
        Ok(folder)
    }

    /// Makes this the folder's plan. Any results that it would hide move to a folder of their own.
    pub fn start(&self, plan: &mut Plan) -> Result<()> {
        if let Some(name) = self.results_name() {
            self.set_aside_all_but(plan, name)?;
        }
        ["", CELLS, SPLITS, "plots"].iter().for_each(|name| files::sweep(&self.folder.join(name)));
        self.save_plan(plan)
    }

    fn set_aside_all_but(&self, plan: &Plan, results: &str) -> Result<()> {
        let kept: FxHashSet<_> = plan.cells.iter().map(|cell| &cell.id).collect();
        let shelf = |name: &str, hash: &str| {
            self.folder.join(EARLIER).join(format!("{}-{}", file_name(name), &hash[..8]))
        };
        let shelf = match Self::open(&self.folder) {
            Ok((_, earlier))
                if self.has_cell_files() && earlier.cells.iter().all(|cell| kept.contains(&cell.id)) =>
            {
                return Ok(());
            }
            Ok((_, mut earlier)) => {
                let shelf = Self::create(&shelf(&earlier.name, &earlier.id()))?;
                shelf.save_plan(&mut earlier).map(|()| shelf)?
            }
            Err(_) => Self::create(&shelf("without-plan", &crate::hash_file(&self.folder.join(results))?))?,
        };
        match std::fs::rename(self.folder.join(results), shelf.folder.join(results)) {
            // Another shard has just moved it.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            moved => moved.with_context(|| format!("cannot write {}", shelf.folder.display()))?,
        }
        note(format_args!("The folder's earlier results are now in {}.", shelf.folder.display()));
        Ok(())
    }

    fn save_plan(&self, plan: &mut Plan) -> Result<()> {
        // Paths are stored relative to the folder, so that a project can move, and names no home folder.
        let (base, studies) = (self.folder.canonicalize()?, plan.studies.clone());
        let relative = |path: &Path| {
            let relative = path.canonicalize().ok().and_then(|path| pathdiff::diff_paths(path, &base));
            relative.unwrap_or_else(|| path.to_owned())
        };
        plan.studies.iter_mut().for_each(|study| study.origin.change_paths(&relative));
        let text = serde_json::to_vec(plan)?;
        plan.studies = studies;
        let path = self.folder.join(PLAN);
        write_atomically(&path, &text)?;
        // Any other file is made again if a power failure empties it, but this one marks the folder as ours.
        _ = File::options().append(true).open(path).and_then(|file| file.sync_all());
        Ok(())
    }

    /// Refuses to go on if another experiment has taken the folder meanwhile.
    pub fn check_plan(&self, plan: &Plan) -> Result<()> {
        ensure!(
            Self::open(&self.folder)?.1.id() == plan.id(),
            "another experiment has taken {}; this one's cells are kept, so run it again when that has ended",
            self.folder.display()
        );
        Ok(())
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
        // The statistics keep a sum for each group, so a forged number must not be large.
        let items: usize = plan.tests.iter().flat_map(|test| &test.groups).map(Vec::len).sum::<usize>()
            + plan.cells.iter().map(|cell| cell.test_size).max().unwrap_or(0);
        let mut groups = plan.tests.iter().flat_map(|test| &test.groups).flatten();
        ensure!(
            plan.cells.iter().all(is_sound) && groups.all(|&group| group as usize <= items),
            "{} is damaged",
            path.display()
        );
        plan.studies.iter_mut().for_each(|study| study.origin.change_paths(&|path| folder.join(path)));
        Ok((Self { folder: folder.to_owned() }, plan))
    }

    fn results_name(&self) -> Option<&'static str> {
        [RESULTS, ZIPPED_RESULTS].into_iter().find(|name| self.folder.join(name).is_file())
    }

    /// What the folder's results file holds; `None` if it has none.
    pub fn results<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        const MOST_UNZIPPED_BYTES: u64 = 1 << 30;
        let Some(name) = self.results_name() else { return Ok(None) };
        let path = self.folder.join(name);
        if name == RESULTS {
            return read_json(&path).map(Some);
        }
        let mut bytes = Vec::new();
        let mut unzipped = flate2::read::GzDecoder::new(File::open(&path)?).take(MOST_UNZIPPED_BYTES);
        unzipped.read_to_end(&mut bytes).with_context(|| format!("{} is damaged", path.display()))?;
        ensure!(unzipped.limit() > 0, "{} holds over 1 GB; unzip it first", path.display());
        parse_json(&bytes, &path).map(Some)
    }

    /// A folder may be shared without its cells.
    pub fn has_cell_files(&self) -> bool {
        self.folder.join(CELLS).read_dir().is_ok_and(|mut files| files.next().is_some())
    }

    /// The ids of the cells that have files.
    pub fn cell_ids(&self) -> FxHashSet<String> {
        let files = self.folder.join(CELLS).read_dir().into_iter().flatten().flatten();
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.to_owned())).collect()
    }

    fn cell_path(&self, planned: &Planned) -> PathBuf {
        self.folder.join(CELLS).join(format!("{}.json", planned.id))
    }

    /// `None` if the cell has no file.
    pub fn cell_as_stored(&self, planned: &Planned) -> Result<Option<Cell>> {
        let path = self.cell_path(planned);
        files::read(&path)?.map(|bytes| parse_json(&bytes, &path)).transpose()
    }

    /// The same, but an error if the file is not that cell, whole.
    pub fn cell(&self, planned: &Planned) -> Result<Option<Cell>> {
        let path = self.cell_path(planned);
        let Some(bytes) = files::read(&path)? else { return Ok(None) };
        let cell: Cell = parse_json(&bytes, &path)?;
        check_seal(&bytes, &path)?;
        ensure!(cell.key == planned.key, "{} holds another cell", path.display());
        Ok(Some(cell))
    }

    pub fn save_cell(&self, planned: &Planned, cell: &Cell) -> Result<()> {
        write_sealed(&self.cell_path(planned), cell)
    }

    pub fn forget_cell(&self, planned: &Planned) {
        _ = std::fs::remove_file(self.cell_path(planned));
    }

    fn items_path(&self, split: &str) -> PathBuf {
        self.folder.join(SPLITS).join(format!("{split}.json"))
    }

    /// The test examples of a split, if the folder has them.
    pub fn items(&self, split: &str) -> Option<Vec<Item>> {
        read_json::<Items<Item>>(&self.items_path(split)).ok().map(|file| file.items)
    }

    /// The file of a split's test examples, or an error if it is damaged.
    pub fn items_file(&self, split: &str) -> Result<Option<Vec<u8>>> {
        let path = self.items_path(split);
        files::read(&path)?.map(|bytes| check_seal(&bytes, &path).map(|()| bytes)).transpose()
    }

    pub fn has_items(&self, split: &str) -> bool {
        self.items_path(split).is_file()
    }

    pub fn save_items(&self, split: &str, items: Vec<Item>) -> Result<()> {
        write_sealed(&self.items_path(split), &Items { format: crate::FORMAT, items })
    }

    pub fn forget_items(&self, split: &str) {
        _ = std::fs::remove_file(self.items_path(split));
    }

    /// Takes a split's test examples from the first of the other folders that has them, if need be.
    pub fn copy_items(&self, split: &str, others: &[Self]) -> Result<()> {
        match [self]
            .into_iter()
            .chain(others)
            .map(|store| store.items_file(split).ok().flatten())
            .find_position(Option::is_some)
        {
            Some((1.., Some(bytes))) => write_atomically(&self.items_path(split), &bytes),
            _ => Ok(()),
        }
    }

    /// People's judgements in a study: the folder's copy, or else the study's own data, which is then copied.
    pub fn judgements(&self, study: &Study) -> Result<Vec<Wug>> {
        let Some(hash) = &study.wugs else { return Ok(Vec::new()) };
        let path = self.items_path(&file_name(&format!("wugs-{hash}")));
        if let Some(copy) = read_json::<Items<Wug>>(&path).ok().filter(|copy| hash_wugs(&copy.items) == *hash)
        {
            return Ok(copy.items);
        }
        let items = study
            .origin
            .load()
            .with_context(|| format!("`{}` needs people's judgements", study.name))?
            .0
            .wugs()
            .to_vec();
        ensure!(hash_wugs(&items) == *hash, "people's judgements for `{}` have changed", study.name);
        // A folder that cannot be written can still be read.
        _ = write_atomically(
            &path,
            &serde_json::to_vec(&Items { format: crate::FORMAT, items: items.clone() })?,
        );
        Ok(items)
    }
}
