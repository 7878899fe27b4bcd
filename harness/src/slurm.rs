//! Slurm's commands. A folder's jobs are found by their name, so no record of them can go stale.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

/// The jobs of one results folder.
pub struct Queue {
    name: String,
    pub logs: PathBuf,
}

/// An array task or the report job, waiting or running.
pub struct Task {
    pub job: String,
    /// `None` for the report.
    pub shard: Option<usize>,
    pub is_running: bool,
    pub comment: String,
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot start Slurm's `{program}`"))?;
    ensure!(
        output.status.success(),
        "`{program}` failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The most tasks in an array that is numbered from 1.
pub fn most_tasks() -> Result<usize> {
    limit_in(&output(Command::new("scontrol").args(["show", "config"]))?)
        .context("this cluster allows no job arrays; use `wugbench run --shard` in jobs of your own")
}

fn limit_in(configuration: &str) -> Option<usize> {
    let number = |name: &str| -> Option<usize> {
        let value = configuration.split_once(name)?.1.trim_start_matches([' ', '=']);
        value.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
    };
    let highest_number = number("MaxArraySize")?.saturating_sub(1);
    Some(highest_number.min(number("max_array_tasks").unwrap_or(usize::MAX))).filter(|&most| most > 0)
}

/// Ascending numbers as `--array` takes them.
pub fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).join(",")
}

impl Queue {
    pub fn of(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize()?;
        let name = format!("wugbench-{}", &crate::short_hash(folder.as_os_str().as_encoded_bytes())[..8]);
        Ok(Self { name, logs: folder.join("slurm") })
    }

    pub fn cancel_command(&self) -> String {
        format!("scancel --name={}", self.name)
    }

    pub fn tasks(&self) -> Result<Vec<Task>> {
        let filters = ["--me", "--noheader", "--array", "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED"];
        let listed = output(Command::new("squeue").args(filters).args([
            "--name",
            &self.name,
            "--format=%F|%K|%T|%k",
        ]))?;
        let task = |line: &str| {
            let (job, shard, state, comment) = line.trim().splitn(4, '|').collect_tuple()?;
            Some(Task {
                job: job.to_owned(),
                shard: shard.parse().ok(),
                is_running: state != "PENDING",
                comment: comment.to_owned(),
            })
        };
        Ok(listed.lines().filter_map(task).collect())
    }

    /// Submits a line of shell, and returns the job's number. `log` is a pattern for a file's name.
    pub fn submit(&self, line: &str, log: &str, options: &[String]) -> Result<String> {
        std::fs::create_dir_all(&self.logs)
            .with_context(|| format!("cannot create {}", self.logs.display()))?;
        let logs = self.logs.to_string_lossy();
        // Slurm cannot write a log below a backslash, but the shell can.
        let (log, redirection) = if logs.contains('\\') {
            let names = [
                ("%A", "${SLURM_ARRAY_JOB_ID}"),
                ("%a", "${SLURM_ARRAY_TASK_ID}"),
                ("%j", "${SLURM_JOB_ID}"),
            ];
            let log = names.iter().fold(log.to_owned(), |log, (mark, variable)| log.replace(mark, variable));
            ("--output=/dev/null".to_owned(), format!(" > {}/{log} 2>&1", shell_words::quote(&logs)))
        } else {
            (format!("--output={}/{log}", logs.replace('%', "%%")), String::new())
        };
        let mut script = tempfile::tempfile()?;
        write!(script, "#!/bin/sh\nexec {line}{redirection}\n")?;
        script.rewind()?;
        let mut sbatch = Command::new("sbatch");
        sbatch.arg(log).args(options).args(["--parsable", "--job-name", &self.name]).stdin(script);
        let printed = output(&mut sbatch)?;
        let job = printed.lines().next_back().and_then(|line| line.split(';').next()).map(str::trim);
        Ok(job.filter(|job| job.parse::<u64>().is_ok()).context("`sbatch` gave no job number")?.to_owned())
    }
}

#[test]
fn an_array_keeps_within_both_of_slurms_limits() {
    assert_eq!(limit_in("MaxArraySize            = 1001\nMaxJobCount = 7"), Some(1000));
    assert_eq!(limit_in("MaxArraySize = 1001\nSchedulerParameters = defer,max_array_tasks=50,x=1"), Some(50));
    assert_eq!(limit_in("MaxArraySize = 0"), None);
    assert_eq!(ranges(&[1, 2, 3, 5, 7, 8]), "1-3,5,7-8");
}
