//! Fits cells again, and compares them with the stored ones.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use itertools::Itertools;
use rand::seq::SliceRandom;
use wugbench_learners::Family;

use super::Request;
use super::differences::between;
use crate::cell::{Cell, Outcome};
use crate::report::Run;
use crate::statistics::{Source, mean, variance};
use crate::terminal::note;
use crate::worker::{Job, Method};

/// The chance that an honest row from another kind of processor is turned down, at most.
const FALSE_ALARMS: f64 = 0.01;

pub(super) enum Agreement {
    Exact,
    /// A network from another kind of processor, whose row's mean agrees.
    WithinNoise,
    Differs(Vec<String>),
    Failed(String),
}

struct Refit {
    agreement: Agreement,
    accuracy: Option<f64>,
    /// Whether it is a network that was stored by another kind of processor. There its sums round
    /// otherwise, and training can end as with another seed.
    may_drift: bool,
}

/// Refits all cells, or a sample and the `suspects`.
pub(super) fn compare(
    run: &Run,
    request: &Request,
    suspects: impl Iterator<Item = usize>,
) -> Result<BTreeMap<usize, Agreement>> {
    let cells = &run.plan.cells;
    let mut all = refittable(run, request);
    let mut chosen: BTreeSet<usize> = all.iter().copied().collect();
    if let Some(sample) = request.sample {
        // The folder's author must not be able to foresee the sample.
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        all.shuffle(&mut wugbench_datasets::generator("sample", &[now]));
        let suspects = suspects.filter(|cell| chosen.contains(cell)).take(sample);
        chosen = all.iter().copied().take(sample).chain(suspects).collect();
    }
    let mut refits = refit(run, request, &chosen.into_iter().collect_vec())?;

    let row_of = |cell: usize| (cells[cell].study, cells[cell].step, &cells[cell].label);
    let has_drifted = |refit: &Refit| refit.may_drift && matches!(refit.agreement, Agreement::Differs(_));
    let drifted: BTreeSet<_> =
        refits.iter().filter(|(_, refit)| has_drifted(refit)).map(|(&cell, _)| row_of(cell)).collect();
    all.retain(|&cell| drifted.contains(&row_of(cell)));
    let rest = all.iter().copied().filter(|cell| !refits.contains_key(cell)).collect_vec();
    refits.extend(refit(run, request, &rest)?);

    for row in all.into_iter().sorted().into_group_map_by(|&cell| row_of(cell)).into_values() {
        let stored =
            row.iter().filter_map(|&cell| run.outcomes[cell].as_ref()?.scores.test_accuracy).collect_vec();
        let fresh = row.iter().filter_map(|cell| refits[cell].accuracy).collect_vec();
        let gap = beyond_noise(&stored, &fresh, cells[row[0]].test_size);
        for cell in &row {
            if let Some(refit) = refits.get_mut(cell).filter(|refit| has_drifted(refit)) {
                refit.agreement =
                    gap.clone().map_or(Agreement::WithinNoise, |gap| Agreement::Differs(vec![gap]));
            }
        }
    }
    Ok(refits.into_iter().map(|(cell, refit)| (cell, refit.agreement)).collect())
}

/// Says how two runs of one row differ, if their means are too far apart for their standard error.
/// That error comes from the fresh fits alone, which the folder's author cannot inflate.
fn beyond_noise(stored: &[f64], fresh: &[f64], test_size: usize) -> Option<String> {
    let Some((before, now)) = mean(stored.iter().copied()).zip(mean(fresh.iter().copied())) else {
        return Some("it has no accuracy on one of the two machines".to_owned());
    };
    let (fits, items) = (fresh.len() as f64, test_size as f64);
    let of_fits = Source { variance: 2.0 * variance(fresh).unwrap_or(0.0) / fits, degrees: fresh.len() - 1 };
    // Fits that happen to agree still leave as much room as drawing other items would.
    let of_items =
        Source { variance: 2.0 * (now * (1.0 - now)).max(1.0 / items) / (items * fits), degrees: test_size };
    let margin = of_fits.margin(FALSE_ALARMS).max(of_items.margin(FALSE_ALARMS));
    ((before - now).abs() > margin).then(|| {
        let [before, now, margin] = [before, now, margin].map(|share| 100.0 * share);
        format!(
            "its row's mean test accuracy is {before:.1} but should be {now:.1}, give or take {margin:.1}"
        )
    })
}

/// The cells that have a result and whose learner is at hand. A command is run only if the user gave it.
fn refittable(run: &Run, request: &Request) -> Vec<usize> {
    let has_result =
        |cell: &usize| run.outcomes[*cell].as_ref().is_some_and(|outcome| !outcome.status.is_fault());
    let learner = |cell: &usize| &run.plan.cells[*cell].key.learner;
    let (at_hand, absent): (Vec<_>, Vec<_>) = (0..run.plan.cells.len())
        .filter(has_result)
        .partition(|cell| method(run, request, learner(cell)).is_some());
    for learner in absent.iter().map(learner).unique() {
        let advice = run.plan.externals.get(learner).map_or_default(|command| {
            format!(
                "; if you trust its command, add --external {}",
                shell_words::quote(&format!("{learner}={command}"))
            )
        });
        note(format_args!(
            "`{learner}` is not refitted, only its stored predictions are scored again{advice}"
        ));
    }
    at_hand
}

fn method(run: &Run, request: &Request, learner: &str) -> Option<Method> {
    match request.externals.get(learner) {
        Some(external) => Some(Method::External(external.clone())),
        None if run.plan.externals.contains_key(learner) => None,
        None => request.registry.get(learner).ok().map(|_| Method::Registered),
    }
}

fn refit(run: &Run, request: &Request, cells: &[usize]) -> Result<BTreeMap<usize, Refit>> {
    let job = |index: usize| {
        let planned = run.plan.cells[cells[index]].clone();
        Job {
            study: run.plan.studies[planned.study].clone(),
            method: method(run, request, &planned.key.learner).unwrap_or(Method::Registered),
            planned,
            store: None,
        }
    };
    let refits = Mutex::new(BTreeMap::new());
    crate::runner::run(cells.len(), request.capacity, job, |index, fresh| {
        if let Some(stored) = &run.outcomes[cells[index]] {
            let refit = compare_cell(run, cells[index], stored, fresh)?;
            refits.lock().unwrap_or_else(PoisonError::into_inner).insert(cells[index], refit);
        }
        Ok(())
    })?;
    Ok(refits.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn compare_cell(run: &Run, cell: usize, stored: &Outcome, fresh: Cell) -> Result<Refit> {
    let planned = &run.plan.cells[cell];
    let is_network = fresh.outcome.claimed_family.unwrap_or(planned.family) == Family::Connectionist;
    let may_drift = is_network && stored.provenance.machine != fresh.outcome.provenance.machine;
    let outcome = Outcome { timing: stored.timing, provenance: stored.provenance.clone(), ..fresh.outcome };
    let mut found = between(stored, &outcome, run.plan.is_of_another_release())?;
    if let Ok(Some(cell)) = run.store.cell_as_stored(planned) {
        let pairs = (1..)
            .zip(cell.predictions.iter().zip(&fresh.predictions))
            .filter(|(_, (stored, fresh))| stored != fresh);
        found.extend(pairs.map(|(item, (stored, fresh))| {
            format!("test item {item} is `{stored}` but should be `{fresh}`")
        }));
        let are_alike = cell.probe_predictions == fresh.probe_predictions
            && cell
                .lesion_predictions
                .iter()
                .zip(&fresh.lesion_predictions)
                .all(|(stored, fresh)| stored == fresh)
            && cell.wug_predictions.iter().zip(&fresh.wug_predictions).all(|(stored, fresh)| stored == fresh);
        if !are_alike {
            found.push("its answers to probes or invented words, or after lesions, differ".to_owned());
        }
    }
    let agreement = if outcome.status.is_fault() {
        Agreement::Failed(outcome.reason.unwrap_or_default())
    } else if found.is_empty() {
        Agreement::Exact
    } else {
        Agreement::Differs(found)
    };
    Ok(Refit { agreement, accuracy: outcome.scores.test_accuracy, may_drift })
}
