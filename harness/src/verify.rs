//! Checks a results folder: its scores against its stored answers, its cells against fresh fits, and
//! its tables against its cells.

mod differences;
mod refit;
mod rescore;
mod tables;

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use wugbench_learners::Registry;

use crate::external::External;
use crate::plan::Plan;
use crate::report::Run;
use crate::runner::Capacity;
use crate::store::Store;
pub use differences::named;
use refit::Agreement;

pub struct Request<'a> {
    pub sample: Option<usize>,
    pub externals: BTreeMap<String, External>,
    pub registry: &'a Registry,
    pub capacity: Capacity,
}

#[derive(Default)]
pub struct Verification {
    /// What is wrong with the folder whatever build made it.
    pub faults: Vec<String>,
    /// Where this build's fits differ from those of the other build that made the folder.
    pub changes: Vec<String>,
    /// The learners of those fits.
    pub changed_learners: Vec<String>,
    pub refitted: usize,
    /// Cells that were scored again and not refitted.
    pub rescored: usize,
    /// Networks from another kind of processor whose rows agree only in their means.
    pub within_noise: usize,
}

pub fn verify(store: &Store, plan: &Plan, request: &Request) -> Result<Verification> {
    let (run, mut faults) = Run::load(store, plan);
    let absent = plan.cells.iter().zip(&run.outcomes).filter(|(_, outcome)| outcome.is_none());
    faults.extend(named("no result", absent.map(|(cell, _)| plan.describe(cell)).collect()));

    let mut misscored = rescore::misscored(&run, &mut faults)?;
    let refits = refit::compare(&run, request, misscored.keys().copied())?;
    let scored =
        run.outcomes.iter().positions(|outcome| outcome.as_ref().is_some_and(|one| !one.hits.is_empty()));
    let rescored = scored.filter(|cell| !refits.contains_key(cell)).count();
    let mut found = Verification { refitted: refits.len(), rescored, ..Verification::default() };

    let is_same_build = plan.executable == crate::hash_file(&std::env::current_exe()?)?;
    for (cell, agreement) in refits {
        let planned = &plan.cells[cell];
        let name = plan.describe(planned);
        match agreement {
            // An answer with an empty slot does not survive being written and read, but its fit vouches for it.
            Agreement::Exact => _ = misscored.remove(&cell),
            Agreement::WithinNoise => found.within_noise += 1,
            Agreement::Differs(differences) if is_same_build || misscored.contains_key(&cell) => {
                faults.extend(named(&name, differences))
            }
            Agreement::Differs(differences) => {
                found.changes.extend(named(&name, differences));
                found.changed_learners.push(planned.key.learner.clone());
            }
            Agreement::Failed(reason) => {
                faults.push(format!("{name}: it cannot be computed again: {reason}"))
            }
        }
    }
    faults.extend(
        misscored
            .into_iter()
            .flat_map(|(cell, differences)| named(&plan.describe(&plan.cells[cell]), differences)),
    );
    found.faults = faults.into_iter().sorted().dedup().chain(tables::differences(&run)?).collect();
    found.changed_learners = found.changed_learners.into_iter().unique().collect();
    Ok(found)
}
