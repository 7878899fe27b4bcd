//! Computes cells in parallel: each thread of a rayon pool drives one worker process.

use std::io::{BufRead, BufReader, IsTerminal, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::cell::{Cell, CellProvenance, Status};
use crate::system;
use crate::terminal::{note, printable};
use crate::worker::{Job, Method, REPLY_MARK};

/// A worker enforces an external learner's time limit itself, so that it can add the learner's last
/// words. The parent waits this much longer.
const GRACE: Duration = Duration::from_secs(5);

/// Computes `count` cells in order of index, and hands each to `finish`.
pub fn run(
    count: usize,
    workers: usize,
    job: impl Fn(usize) -> Job + Sync,
    finish: impl Fn(usize, Cell) -> Result<()> + Sync,
) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let (progress, machine, next) = (Progress::new(count), system::machine(), AtomicUsize::new(0));
    let drive = || {
        let mut idle: Option<Worker> = None;
        while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count) {
            let job = job(index);
            progress.start(&job);
            let mut worker = idle.take().map_or_else(Worker::spawn, Ok)?;
            let mut cell = worker.compute(&job)?;
            // After a fault the worker may be in any state, and may have children.
            idle = (!cell.outcome.status.is_fault()).then_some(worker);
            cell.outcome.provenance =
                CellProvenance { cell: job.planned.id, machine: machine.clone(), jobs: workers };
            finish(index, cell)?;
            progress.advance();
        }
        Ok(())
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers.min(count)).build()?;
    let outcomes = pool.broadcast(|_| drive().inspect_err(|_| next.store(count, Ordering::Relaxed)));
    progress.bar.finish_and_clear();
    outcomes.into_iter().collect()
}

struct Worker {
    process: Child,
    jobs: ChildStdin,
    replies: Receiver<Vec<u8>>,
}

impl Worker {
    fn spawn() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process =
            system::lead_own_tree(&mut command).spawn().context("cannot start a worker process")?;
        let (jobs, output) =
            process.stdin.take().zip(process.stdout.take()).context("the worker has no pipes")?;
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let mark = line.windows(REPLY_MARK.len()).position(|window| window == REPLY_MARK.as_bytes());
                let printed = &line[..mark.unwrap_or(line.len())];
                if !printed.is_empty() {
                    note(String::from_utf8_lossy(printed));
                }
                if let Some(mark) = mark {
                    _ = sender.send(line[mark + REPLY_MARK.len()..].to_vec());
                }
            }
        });
        Ok(Self { process, jobs, replies })
    }

    fn compute(&mut self, job: &Job) -> Result<Cell> {
        // If the worker is dead, the missing reply says so.
        _ = self.jobs.write_all((serde_json::to_string(job)? + "\n").as_bytes());
        let grace = if matches!(job.method, Method::External(_)) { GRACE } else { Duration::ZERO };
        let limit = job.timeout().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let (status, reason) =
            match self.replies.recv_timeout(limit.map_or(Duration::MAX, |limit| limit.saturating_add(grace)))
            {
                Ok(reply) => match serde_json::from_slice(&reply) {
                    Ok(cell) => return Ok(cell),
                    Err(error) => (Status::Failed, format!("the worker's reply is unreadable: {error}")),
                },
                Err(RecvTimeoutError::Timeout) => {
                    (Status::Timeout, format!("no result within {} s", job.timeout().unwrap_or_default()))
                }
                Err(RecvTimeoutError::Disconnected) => {
                    (Status::Failed, format!("the worker process died ({})", self.process.wait()?))
                }
            };
        Ok(Cell::without_result(&job.planned.key, status, reason))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        system::kill_tree(self.process.id());
        _ = self.process.wait();
    }
}

/// A bar on a terminal; in a log, a line for each tenth of a long run.
struct Progress {
    bar: ProgressBar,
    count: usize,
    done: AtomicUsize,
}

impl Progress {
    fn new(count: usize) -> Self {
        let template = "{bar:30} {pos}/{len} cells, {eta} left  {wide_msg}";
        let bar = ProgressBar::new(count as u64)
            .with_style(ProgressStyle::with_template(template).expect("the template is valid"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar, count, done: AtomicUsize::new(0) }
    }

    fn start(&self, job: &Job) {
        self.bar.set_message(printable(&format!("{} on {}", job.planned.label, job.study.name)));
    }

    fn advance(&self) {
        self.bar.inc(1);
        let (done, elapsed) = (self.done.fetch_add(1, Ordering::Relaxed) + 1, self.bar.elapsed());
        let is_new_tenth = 10 * done / self.count > 10 * (done - 1) / self.count;
        if !std::io::stderr().is_terminal() && is_new_tenth && done < self.count && elapsed.as_secs() >= 2 {
            let left = elapsed.mul_f64((self.count - done) as f64 / done as f64);
            note(format_args!("{done}/{} cells, about {} left", self.count, HumanDuration(left)));
        }
    }
}
