//! Tidy CSV: one row for each cell, and one for each prediction.

use std::borrow::Cow;

use anyhow::Result;
use rayon::prelude::*;

use super::Run;
use crate::plan::Planned;
use crate::summary::Results;

/// Puts an apostrophe before what a spreadsheet would run as a formula. Numbers stay as they are.
fn text(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.len() > 1
        && cell.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !cell.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

/// In capitals, which both pandas and R read as truth values.
fn truth(value: Option<bool>) -> &'static str {
    value.map_or("", |value| if value { "TRUE" } else { "FALSE" })
}

fn writer(header: &str) -> csv::Writer<Vec<u8>> {
    csv::WriterBuilder::new().has_headers(false).from_writer(header.into())
}

pub fn cells(results: &Results) -> Result<Vec<u8>> {
    let mut writer = writer(
        "task,study,representation,learner,label,family,options,train_size,test_size,repeat,refit,split,status,reason,\
         train_accuracy,test_accuracy,test_error,lenient_accuracy,output_accuracy,edit_distance,\
         fit_cpu_s,fit_wall_s,predict_cpu_s,startup_s,overlap_item,overlap_group,overlap_tagset,conflicts\n",
    );
    for cell in &results.cells {
        let (subject, outcome) = (&cell.subject, &cell.outcome);
        let (scores, timing, overlap) = (&outcome.scores, outcome.timing, outcome.overlap.as_ref());
        let reason = outcome.reason.as_deref().map(crate::terminal::printable);
        writer.serialize((
            (
                text(&subject.task),
                text(&subject.study),
                subject.representation,
                text(&subject.learner),
                text(&subject.label),
                subject.family,
            ),
            (
                serde_json::to_string(&subject.options)?,
                subject.train_size,
                subject.test_size,
                cell.repeat,
                cell.refit,
                &cell.split,
            ),
            (outcome.status, reason.as_deref().map(text)),
            (
                scores.train_accuracy,
                scores.test_accuracy,
                scores.test_error,
                scores.lenient_accuracy,
                scores.output_accuracy,
                scores.edit_distance,
            ),
            [
                timing.map(|time| time.fit_cpu_s),
                timing.map(|time| time.fit_wall_s),
                timing.map(|time| time.predict_cpu_s),
                timing.and_then(|time| time.startup_s),
            ],
            [
                overlap.map(|of| of.item),
                overlap.map(|of| of.group),
                overlap.and_then(|of| of.tagset),
                overlap.map(|of| of.conflicts),
            ],
        ))?;
    }
    Ok(writer.into_inner()?)
}

pub fn items(run: &Run) -> Result<Vec<u8>> {
    let header = "study,label,train_size,repeat,refit,item,input,tags,target,prediction,correct,item_seen,group_seen,tagset_seen\n";
    let of_split = |cells: &[Planned]| -> Result<Vec<u8>> {
        let (mut writer, items) = (writer(""), run.store.items(&cells[0].key.split).unwrap_or_default());
        for planned in cells {
            let Ok(Some(cell)) = run.store.cell(planned) else { continue };
            let (study, label) = (text(&run.plan.studies[planned.study].name), text(&planned.label));
            for (index, ((item, prediction), hit)) in
                items.iter().zip(&cell.predictions).zip(cell.outcome.hits(items.len())).enumerate()
            {
                writer.serialize((
                    (&study, &label, planned.train_size, planned.key.repeat, planned.key.refit, index + 1),
                    (text(&item.input), text(&item.tags.join(";")), text(&item.answer), text(prediction)),
                    [Some(hit), Some(item.seen.item), item.seen.group, item.seen.tagset].map(truth),
                ))?;
            }
        }
        Ok(writer.into_inner()?)
    };
    let parts: Vec<_> = run
        .plan
        .cells
        .par_chunk_by(|a, b| a.key.split == b.key.split)
        .map(of_split)
        .collect::<Result<_>>()?;
    Ok([header.into()].into_iter().chain(parts).collect::<Vec<Vec<u8>>>().concat())
}
