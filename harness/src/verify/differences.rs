//! Names the differences between what is stored and what follows from it.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

/// The differences that are named within one file or cell.
const MOST_NAMED: usize = 20;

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

/// Where two values differ as JSON, by more than rounding. What an earlier release stored may lack
/// fields, so with `is_earlier` only those that it has are compared.
pub(super) fn between(
    stored: &impl Serialize,
    fresh: &impl Serialize,
    is_earlier: bool,
) -> Result<Vec<String>> {
    let (stored, mut fresh) = (serde_json::to_value(stored)?, serde_json::to_value(fresh)?);
    if is_earlier {
        drop_later_fields(&stored, &mut fresh);
    }
    let mut found = Vec::new();
    differences("", &stored, &fresh, &mut found);
    Ok(found)
}

fn drop_later_fields(stored: &Value, fresh: &mut Value) {
    match (stored, fresh) {
        (Value::Object(stored), Value::Object(fresh)) => {
            fresh.retain(|key, _| stored.contains_key(key));
            fresh.iter_mut().for_each(|(key, value)| drop_later_fields(&stored[key], value));
        }
        (Value::Array(stored), Value::Array(fresh)) => {
            stored.iter().zip(fresh).for_each(|(stored, fresh)| drop_later_fields(stored, fresh));
        }
        _ => {}
    }
}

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
