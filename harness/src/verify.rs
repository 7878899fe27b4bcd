//! Checks a results folder: its cells against a fresh computation, and its tables against its cells.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use itertools::Itertools;
use rand::seq::SliceRandom;
use serde_json::Value;
use wugbench_learners::{Family, Registry};

use crate::cell::{Cell, Outcome, Scores, Status};
use crate::external::External;
use crate::files::read_json;
use crate::plan::{Plan, Planned};
use crate::report::{self, Run};
use crate::runner::Capacity;
use crate::store::{RESULTS, Store};
use crate::terminal::note;
use crate::worker::{Job, Method};

/// How far a network's test accuracy may move on another kind of processor, unless its own repeats
/// differ by more. There its sums round otherwise, and training can end as with another seed.
const NETWORK_TOLERANCE: f64 = 0.1;
/// The differences that are named within one file or cell.
const MOST_NAMED: usize = 20;

pub struct Request<'a> {
    pub sample: Option<usize>,
    pub externals: BTreeMap<String, External>,
    pub registry: &'a Registry,
    pub capacity: Capacity,
}

#[derive(Default)]
pub struct Verdict {
    pub differences: Vec<String>,
    pub refitted: usize,
    /// Cells whose stored predictions were scored again, for want of their learner.
    pub rescored: usize,
    /// Networks from another kind of processor that agree only within the tolerance.
    pub within_tolerance: usize,
}

pub fn verify(store: &Store, plan: &Plan, request: &Request) -> Result<Verdict> {
    let (run, mut differences) = Run::load(store, plan);
    let absent = plan.cells.iter().zip(&run.outcomes).filter(|(_, outcome)| outcome.is_none());
    differences.extend(named("no result", absent.map(|(cell, _)| plan.describe(cell)).collect()));
    let verdict = Mutex::new(Verdict { differences, ..Verdict::default() });

    let chosen = choose(&run, request);
    let job = |index: usize| {
        let (cell, method): &(usize, Method) = &chosen[index];
        let planned = plan.cells[*cell].clone();
        Job {
            study: plan.studies[planned.study].clone(),
            planned,
            method: method.clone(),
            store: store.clone(),
            checks_items: true,
        }
    };
    crate::runner::run(chosen.len(), request.capacity, job, |index, fresh| {
        let (cell, method) = &chosen[index];
        compare_cell(&run, *cell, method, fresh, &mut verdict.lock().unwrap_or_else(PoisonError::into_inner))
    })?;
    let mut verdict = verdict.into_inner().unwrap_or_else(PoisonError::into_inner);
    verdict.differences.sort();
    verdict.differences.extend(compare_tables(&run)?);
    Ok(verdict)
}

/// The cells to compute again, and how. A command is run only if the user gave it.
fn choose(run: &Run, request: &Request) -> Vec<(usize, Method)> {
    let has_result =
        |index: &usize| run.outcomes[*index].as_ref().is_some_and(|outcome| !outcome.status.is_fault());
    let mut indices = (0..run.plan.cells.len()).filter(has_result).collect_vec();
    if let Some(sample) = request.sample {
        // The folder's author must not be able to foresee the sample.
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        indices.shuffle(&mut wugbench_datasets::generator("sample", &[now]));
        indices.truncate(sample);
        indices.sort_unstable();
    }
    let mut absent = std::collections::BTreeSet::new();
    let method = |index: usize| {
        let planned = &run.plan.cells[index];
        let learner = &planned.key.learner;
        let method = match request.externals.get(learner) {
            Some(external) => Method::External(external.clone()),
            None if request.registry.get(learner).is_ok() => Method::Registered,
            None => {
                absent.insert(learner);
                Method::Given(
                    run.store
                        .cell(planned)
                        .ok()?
                        .filter(|cell| cell.outcome.status == Status::Ok)?
                        .predictions,
                )
            }
        };
        Some((index, method))
    };
    let chosen = indices.into_iter().filter_map(method).collect();
    for learner in absent {
        let advice = run.plan.externals.get(learner).map(|command| {
            format!(
                "; if you trust its command, add --external {}",
                shell_words::quote(&format!("{learner}={command}"))
            )
        });
        note(format_args!(
            "`{learner}` is not refitted, only its stored predictions are scored again{}",
            advice.unwrap_or_default()
        ));
    }
    chosen
}

fn compare_cell(run: &Run, index: usize, method: &Method, fresh: Cell, verdict: &mut Verdict) -> Result<()> {
    let (planned, Some(stored)) = (&run.plan.cells[index], &run.outcomes[index]) else { return Ok(()) };
    let name = run.plan.describe(planned);
    if fresh.outcome.status.is_fault() {
        verdict.differences.push(format!(
            "{name}: it cannot be computed again: {}",
            fresh.outcome.reason.unwrap_or_default()
        ));
        return Ok(());
    }
    let mut outcome =
        Outcome { timing: stored.timing, provenance: stored.provenance.clone(), ..fresh.outcome.clone() };
    if let Method::Given(_) = method {
        let Outcome { curve, tuning, claimed_family, explanation, answers, activity, wugs, .. } =
            stored.clone();
        outcome = Outcome { curve, tuning, claimed_family, explanation, answers, activity, wugs, ..outcome };
        let Scores { train_accuracy, train_by_tag, probes, lesions, overregularised, .. } =
            stored.scores.clone();
        outcome.scores =
            Scores { train_accuracy, train_by_tag, probes, lesions, overregularised, ..outcome.scores };
        verdict.rescored += 1;
    } else {
        verdict.refitted += 1;
    }

    let mut found = Vec::new();
    differences("", &serde_json::to_value(stored)?, &serde_json::to_value(&outcome)?, &mut found);
    let is_network = outcome.claimed_family.unwrap_or(planned.family) == Family::Connectionist
        && !matches!(method, Method::Given(_));
    let gap = stored
        .scores
        .test_accuracy
        .zip(outcome.scores.test_accuracy)
        .map(|(stored, fresh)| (stored - fresh).abs());
    let moved = stored.provenance.machine != fresh.outcome.provenance.machine;
    if !found.is_empty()
        && is_network
        && moved
        && gap.is_some_and(|gap| gap <= NETWORK_TOLERANCE.max(spread(run, planned)))
    {
        verdict.within_tolerance += 1;
        return Ok(());
    }
    if let Ok(Some(cell)) = run.store.cell_as_stored(planned) {
        let pairs = (1..)
            .zip(cell.predictions.iter().zip(&fresh.predictions))
            .filter(|(_, (stored, fresh))| stored != fresh);
        found.extend(pairs.map(|(item, (stored, fresh))| {
            format!("test item {item} is `{stored}` but should be `{fresh}`")
        }));
    }
    verdict.differences.extend(named(&name, found));
    Ok(())
}

/// The range of the stored test accuracies in a cell's row.
fn spread(run: &Run, cell: &Planned) -> f64 {
    let is_in_row =
        |other: &Planned| (other.study, other.step, &other.label) == (cell.study, cell.step, &cell.label);
    let row = run.plan.cells.iter().zip(&run.outcomes).filter(|(other, _)| is_in_row(other));
    let accuracies = row.filter_map(|(_, outcome)| outcome.as_ref()?.scores.test_accuracy);
    accuracies.minmax().into_option().map_or_default(|(least, most)| most - least)
}

/// The first few findings, each after its place.
pub fn named(place: &str, found: Vec<String>) -> Vec<String> {
    let more = found.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more", more + 1));
    found
        .into_iter()
        .take(MOST_NAMED)
        .chain(more)
        .map(|difference| format!("{place}: {difference}"))
        .collect()
}

/// Lists where two JSON values differ, by more than rounding.
fn differences(path: &str, stored: &Value, fresh: &Value, found: &mut Vec<String>) {
    let are_close = |a: f64, b: f64| (a - b).abs() <= 1e-9 * a.abs().max(b.abs()).max(1e-3);
    match (stored, fresh) {
        _ if stored == fresh => {}
        (Value::Object(a), Value::Object(b)) => {
            for key in a.keys().chain(b.keys()).unique() {
                differences(&format!("{path}.{key}"), &stored[key], &fresh[key], found);
            }
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter()
                .zip(b)
                .enumerate()
                .for_each(|(index, (a, b))| differences(&format!("{path}[{index}]"), a, b, found));
        }
        _ if stored.as_f64().zip(fresh.as_f64()).is_some_and(|(a, b)| are_close(a, b)) => {}
        _ => {
            let brief = |value: &Value| match value {
                Value::Array(list) => format!("a list of {}", list.len()),
                _ => value.to_string().chars().take(60).collect(),
            };
            found.push(format!(
                "{} is {} but should be {}",
                path.trim_start_matches('.'),
                brief(stored),
                brief(fresh)
            ));
        }
    }
}

/// Builds `results.json` and the reports again, and compares them with the folder's.
fn compare_tables(run: &Run) -> Result<Vec<String>> {
    let (results, folder) = (run.results()?, &run.store.folder);
    let mut found = Vec::new();
    match read_json::<Value>(&folder.join(RESULTS)) {
        Ok(stored) => differences("", &stored, &serde_json::to_value(&results)?, &mut found),
        Err(error) => found.push(format!("{error:#}")),
    }
    let mut found = named(RESULTS, found);
    for file in report::render(run, &results, folder.join(report::ITEMS).is_file())? {
        // Pixels and the fifteenth digit of a JSON number may differ between machines.
        let is_checked = !(file.name.ends_with(".png")
            || file.name.ends_with(".json")
            || (file.needs_cells && !run.has_all_cells));
        let path = folder.join(&file.name);
        let stored = if is_checked && path.is_file() { std::fs::read(path)? } else { continue };
        let (stored, fresh) = (String::from_utf8_lossy(&stored), String::from_utf8_lossy(&file.bytes));
        if let Some(line) =
            stored.lines().zip_longest(fresh.lines()).position(|pair| pair.both().is_none_or(|(a, b)| a != b))
        {
            found.push(format!("{}: line {} does not follow from the cells", file.name, line + 1));
        }
    }
    Ok(found)
}
