//! Joins the folders in which the shards of one plan ran.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use rayon::prelude::*;

use crate::cell::{Cell, Outcome};
use crate::plan::{Plan, Planned};
use crate::store::Store;

/// What is wrong with the merged folder, or with one that went into it.
#[derive(Default)]
pub struct Findings {
    pub missing: Vec<String>,
    pub conflicts: Vec<String>,
    pub damaged: Vec<String>,
}

/// The folders and their one plan.
pub fn open(folders: &[PathBuf]) -> Result<(Vec<Store>, Plan)> {
    let (first, plan) = Store::open(&folders[0])?;
    let id = plan.id();
    let other = |folder: &PathBuf| {
        let (store, other) = Store::open(folder)?;
        if other.id() != id {
            bail!(
                "{} conflicts with {}: {}",
                folder.display(),
                first.folder.display(),
                difference(&other, &plan)
            );
        }
        Ok(store)
    };
    let others: Vec<Store> = folders[1..].par_iter().map(other).collect::<Result<_>>()?;
    Ok(([first].into_iter().chain(others).collect(), plan))
}

fn difference(plan: &Plan, first: &Plan) -> String {
    if plan.executable != first.executable {
        return "another build of wugbench made it".to_owned();
    }
    let differing = plan.cells.iter().zip(&first.cells).find(|(cell, other)| cell.id != other.id);
    match differing {
        Some((cell, other)) => {
            let (own, first) = (&cell.key, &other.key);
            // The seed decides the split, so it is the likelier cause.
            let fields = [
                (own.seed != first.seed, "seed"),
                (own.learner != first.learner, "learner"),
                (own.candidates != first.candidates, "options"),
                (own.representation != first.representation, "representation"),
            ];
            let what = fields
                .iter()
                .find(|(differs, _)| *differs)
                .map_or("data, sampling or files", |(_, name)| name);
            format!("they differ in the {what} of {}", plan.describe(cell))
        }
        None => format!(
            "it has {} cells of `{}`, not {} of `{}`",
            plan.cells.len(),
            plan.name,
            first.cells.len(),
            first.name
        ),
    }
}

/// All of a cell that two runs must agree on.
fn substance(cell: &Cell) -> (Outcome, &[String]) {
    (Outcome { timing: None, provenance: Default::default(), ..cell.outcome.clone() }, &cell.predictions)
}

/// Copies each cell into `into` from the first folder that has it. A result beats a failure.
pub fn merge(sources: &[Store], plan: &Plan, into: &Store) -> Result<Findings> {
    let is_target = |folder: &Path| folder.canonicalize().ok() == into.folder.canonicalize().ok();
    let stores =
        [into].into_iter().chain(sources.iter().filter(|store| !is_target(&store.folder))).collect_vec();
    let listed = stores
        .iter()
        .enumerate()
        .flat_map(|(place, store)| store.cell_ids().into_iter().map(move |id| (id, place)));
    let places = listed.into_group_map();
    let merge_cell = |planned: &Planned| -> Result<Findings> {
        let (mut found, mut copies) = (Findings::default(), Vec::new());
        for &place in places.get(&planned.id).into_iter().flatten() {
            match stores[place].cell(planned) {
                Ok(cell) => copies.extend(cell.map(|cell| (place, cell))),
                Err(damage) => found.damaged.push(format!("{damage:#}")),
            }
        }
        copies.sort_by_key(|(_, cell)| cell.outcome.status.is_fault());
        let Some(((place, kept), others)) = copies.split_first() else {
            into.forget_cell(planned);
            found.missing.push(plan.describe(planned));
            return Ok(found);
        };
        let rivals = others.iter().filter(|(_, other)| !other.outcome.status.is_fault());
        for (rival, _) in rivals.filter(|(_, other)| substance(other) != substance(kept)) {
            let [kept, rival] = [place, rival].map(|&place| stores[place].folder.display());
            found
                .conflicts
                .push(format!("{}: {rival} differs from {kept}, which was kept", plan.describe(planned)));
        }
        if *place > 0 {
            into.save_cell(planned, kept)?;
        }
        Ok(found)
    };
    let cells = plan.cells.iter().unique_by(|cell| &cell.id).collect_vec();
    let mut all = Findings::default();
    for found in cells.into_par_iter().map(merge_cell).collect::<Result<Vec<_>>>()? {
        all.missing.extend(found.missing);
        all.conflicts.extend(found.conflicts);
        all.damaged.extend(found.damaged);
    }
    plan.splits().par_iter().try_for_each(|split| into.copy_items(split, sources))?;
    Ok(all)
}
