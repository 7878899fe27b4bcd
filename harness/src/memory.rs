//! The memory of a worker process, and its limit.

use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer, Serialize};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Of 2^20 bytes, as Slurm counts them.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Megabytes(pub u64);

impl FromStr for Megabytes {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = match text.trim()[number.len()..].to_lowercase().as_str() {
            "" | "m" | "mb" | "mib" => 1.0,
            "g" | "gb" | "gib" => 1024.0,
            _ => f64::NAN,
        };
        let size = number.trim().parse().ok().map(|number: f64| number * unit).filter(|size| *size >= 1.0);
        size.map(|size| Self(size as u64)).context("give a size such as 500M or 4G")
    }
}

impl<'de> Deserialize<'de> for Megabytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = serde_json::Value::deserialize(deserializer)?.to_string();
        text.trim_matches('"').parse().map_err(serde::de::Error::custom)
    }
}

/// The resident memory of a process and, if asked, of all that it started.
pub fn resident(process: u32, with_children: bool) -> Result<Megabytes> {
    let (root, mut system) = ([Pid::from_u32(process)], System::new()?);
    let which = if with_children { ProcessesToUpdate::All } else { ProcessesToUpdate::Some(&root) };
    system.refresh_processes_specifics(
        which,
        true,
        ProcessRefreshKind::nothing().with_memory().without_tasks(),
    );
    let is_in_tree = |process: &&Process| {
        let line = std::iter::successors(Some(*process), |process| system.process(process.parent()?));
        line.take(system.processes().len()).any(|ancestor| ancestor.pid() == root[0])
    };
    Ok(Megabytes(system.processes().values().filter(is_in_tree).map(Process::memory).sum::<u64>() >> 20))
}
