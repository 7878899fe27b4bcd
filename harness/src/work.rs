//! What a folder lacks of its plan, and computing it.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::plan::{Plan, Planned};
use crate::runner::{self, Capacity};
use crate::store::Store;
use crate::worker::{Job, Method};

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Done,
    Failed,
    /// Its file is damaged, or a file of its learner has changed.
    Spoilt,
    Missing,
}

pub fn state(store: &Store, planned: &Planned) -> State {
    let is_unchanged = |(path, hash): (&std::path::PathBuf, &String)| {
        path.is_file() && crate::hash_file(path).is_ok_and(|now| now == *hash)
    };
    match store.cell(planned) {
        Ok(None) => State::Missing,
        Ok(Some(cell)) if cell.outcome.status.is_fault() => State::Failed,
        Ok(Some(cell)) if cell.made_of.iter().all(is_unchanged) => State::Done,
        _ => State::Spoilt,
    }
}

pub struct Work {
    pub store: Store,
    pub plan: Plan,
    /// One for each cell of the plan.
    pub methods: Vec<Method>,
}

impl Work {
    /// Those of the cells that must be computed. It removes spoilt files, so that no report shows them.
    pub fn missing(&self, cells: Vec<usize>) -> Vec<usize> {
        let (store, planned) = (&self.store, |index: usize| &self.plan.cells[index]);
        let splits = cells.iter().map(|&index| planned(index).key.split.as_str()).unique().collect_vec();
        let is_unlisted = |split: &&str| {
            !matches!(store.items_file(split).inspect_err(|_| store.forget_items(split)), Ok(Some(_)))
        };
        let mut unlisted: FxHashSet<&str> = splits.into_par_iter().filter(is_unlisted).collect();
        let states: Vec<State> = cells.par_iter().map(|&index| state(store, planned(index))).collect();
        let is_missing = |&(index, state): &(usize, State)| {
            if state == State::Spoilt {
                store.forget_cell(planned(index));
            }
            // Computing any one cell of a split lists its test examples again.
            unlisted.remove(planned(index).key.split.as_str()) || state != State::Done
        };
        // From the back, where a split's shortest cell is.
        let missing =
            cells.into_iter().zip(states).rev().filter(is_missing).map(|(index, _)| index).collect_vec();
        missing.into_iter().rev().collect()
    }

    /// Returns the number of cells that failed or timed out.
    pub fn compute(&self, cells: &[usize], capacity: Capacity) -> Result<usize> {
        let (Self { store, plan, methods }, faults) = (self, AtomicUsize::new(0));
        let job = |index: usize| {
            let (planned, method) = (plan.cells[cells[index]].clone(), methods[cells[index]].clone());
            let study = plan.studies[planned.study].clone();
            Job { study, planned, method, store: Some(store.clone()) }
        };
        crate::interrupt::listen()?;
        runner::run(cells.len(), capacity, job, |index, cell| {
            faults.fetch_add(cell.outcome.status.is_fault().into(), Ordering::Relaxed);
            store.save_cell(&plan.cells[cells[index]], &cell)
        })?;
        Ok(faults.into_inner())
    }
}
