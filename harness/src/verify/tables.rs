//! Builds `results.json` and the reports again, and compares them with the folder's.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::differences::{between, named};
use crate::report::{self, Run};
use crate::store::RESULTS;
use crate::terminal::note;

pub(super) fn differences(run: &Run) -> Result<Vec<String>> {
    let (results, folder) = (run.results()?, &run.store.folder);
    let stored: Value = match run.store.results() {
        Ok(Some(stored @ Value::Object(_))) => stored,
        Ok(_) => return Ok(vec![format!("{RESULTS} is missing")]),
        Err(error) => return Ok(vec![format!("{error:#}")]),
    };
    if run.plan.is_of_another_release() && stored["provenance"]["reported_by"] != crate::VERSION {
        note(
            "Another release wrote the reports, so only the cells and means of results.json are checked. `wugbench report` writes them anew.",
        );
        return Ok(named(
            RESULTS,
            between(&measurements(stored), &measurements(serde_json::to_value(&results)?), true)?,
        ));
    }
    let mut found = named(RESULTS, between(&stored, &results, false)?);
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

/// What does not depend on a release's statistics.
fn measurements(mut results: Value) -> Value {
    for row in results["summary"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        row.retain(|key, _| !["test_interval", "rank", "unfitted"].contains(&key.as_str()));
    }
    json!({ "cells": results["cells"].take(), "summary": results["summary"].take() })
}
