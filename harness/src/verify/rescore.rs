//! Scores every cell's stored answers again. No learner runs, so this is exact on any machine.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use wugbench_datasets::{Answer, Split, Symbol};
use wugbench_learners::Examples;

use super::differences::between;
use crate::cell::{Cell, Key, Outcome, Scores, Status};
use crate::plan::TestParts;
use crate::report::Run;
use crate::scoring::{self, lesions};

/// The cells whose scores do not follow from their answers, with the differences. What is wrong with
/// the splits themselves goes to `faults`.
pub(super) fn misscored(run: &Run, faults: &mut Vec<String>) -> Result<BTreeMap<usize, Vec<String>>> {
    let plan = run.plan;
    let by_draw = (0..plan.cells.len())
        .into_group_map_by(|&cell| (plan.cells[cell].study, plan.cells[cell].key.repeat));
    let by_draw = BTreeMap::from_iter(by_draw);
    let mut found = BTreeMap::new();
    for (number, study) in plan.studies.iter().enumerate() {
        let (source, _) = study.origin.load()?;
        let mut test_parts = TestParts::default();
        for (&(_, repeat), cells) in by_draw.range((number, 0)..(number + 1, 0)) {
            let splits = study.protocol.draw(&source, repeat)?;
            test_parts.add(study, &splits[0].test);
            let hashes = splits.iter().map(Split::hash).collect_vec();
            let check = |&cell: &usize| {
                let planned = &plan.cells[cell];
                let differences = match hashes.get(planned.step) {
                    Some(hash) if *hash == planned.key.split => {
                        differences(run, cell, &splits[planned.step])?
                    }
                    _ => {
                        vec![format!("the data has changed, and no longer gives split {}", planned.key.split)]
                    }
                };
                Ok((cell, differences))
            };
            let checked: Vec<_> = cells.par_iter().map(check).collect::<Result<_>>()?;
            found.extend(checked.into_iter().filter(|(_, differences)| !differences.is_empty()));

            for (split, hash) in splits.iter().zip(&hashes) {
                if run.store.items(hash).is_some_and(|items| items != scoring::items(split)) {
                    faults.push(format!("splits/{hash}.json does not hold the split's test examples"));
                }
            }
        }
        if plan.tests.get(number).is_some_and(|stored| *stored != test_parts.finished()) {
            faults.push(format!("plan.json does not describe the test parts of {}", study.name));
        }
    }
    Ok(found)
}

fn differences(run: &Run, cell: usize, split: &Split) -> Result<Vec<String>> {
    let planned = &run.plan.cells[cell];
    let Some(stored) = run.outcomes[cell].as_ref().filter(|outcome| outcome.status == Status::Ok) else {
        return Ok(Vec::new());
    };
    let again = match run.store.cell_as_stored(planned) {
        Ok(Some(cell)) if cell.predictions.len() != split.test.len() => {
            return Ok(vec![format!(
                "it has {} answers for {} test examples",
                cell.predictions.len(),
                split.test.len()
            )]);
        }
        Ok(Some(cell)) => from_answers(&cell, split, run.plan.is_of_another_release()),
        _ => from_hits(&planned.key, stored, split),
    };
    between(stored, &again, run.plan.is_of_another_release())
}

/// The stored outcome, with all that the stored answers decide computed anew.
fn from_answers(cell: &Cell, split: &Split, is_earlier: bool) -> Outcome {
    let schema = split.test.schema();
    let read = |texts: &[String]| texts.iter().map(|text| schema.read_answer(text)).collect_vec();
    let fresh = scoring::score(&cell.key, split, &read(&cell.predictions)).outcome;
    let mut outcome = cell.outcome.clone();
    let Scores { train_accuracy, train_by_tag, lesions, overregularised, .. } = outcome.scores;
    outcome.scores = Scores { train_accuracy, train_by_tag, overregularised, ..fresh.scores };
    outcome.hits = fresh.hits;
    outcome.overlap = fresh.overlap;
    outcome.predictions_hash = Cell::hash_predictions(&cell.predictions);

    for (name, part) in &split.probes {
        if let Some(answers) = cell.probe_predictions.get(name) {
            let hits = scoring::matches(&read(answers), &Examples::new(part.iter()).targets);
            outcome.scores.probes.insert(name.clone(), scoring::subset(&hits));
        }
    }
    // Release 0.1 did not store the answers after lesions, or those to invented words.
    if is_earlier && cell.lesion_predictions.is_empty() && cell.wug_predictions.is_empty() {
        outcome.scores.lesions = lesions;
        return outcome;
    }
    for (stored, answers) in lesions.iter().zip(&cell.lesion_predictions) {
        outcome.scores.lesions.push(lesions::score(
            &stored.lesion,
            &split.test,
            &lesions::read(&split.test, answers),
        ));
    }
    if let Some(wugs) = &mut outcome.wugs {
        wugs.produced = scoring::produced(&split.train.data().wugs, &read(&cell.wug_predictions));
    }
    outcome
}

/// The same for a folder without its cell files, where an outcome still says which items were right.
fn from_hits(key: &Key, stored: &Outcome, split: &Split) -> Outcome {
    let wrong: Answer = [Symbol::new("\0")].into();
    let hits = stored.hits(split.test.len()).chain(std::iter::repeat(false));
    let answers =
        split.test.iter().zip(hits).map(|(example, hit)| if hit { &example.target } else { &wrong }.clone());
    let fresh = scoring::score(key, split, &answers.collect_vec()).outcome;
    let Scores { test_accuracy, test_error, by_tag, by_overlap, .. } = fresh.scores;
    let scores = Scores { test_accuracy, test_error, by_tag, by_overlap, ..stored.scores.clone() };
    Outcome { scores, overlap: fresh.overlap, hits: fresh.hits, ..stored.clone() }
}
