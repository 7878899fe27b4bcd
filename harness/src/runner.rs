//! Computes cells in parallel: each thread of a rayon pool drives one worker process.

mod progress;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::cell::{Cell, CellProvenance, Status};
use crate::terminal::note;
use crate::worker::{Job, Method, REPLY_MARK};
use crate::{interrupt, memory, system};
use progress::Progress;

/// A worker enforces an external learner's time limit itself, so that it can add the learner's last
/// words. The parent waits this much longer.
const GRACE: Duration = Duration::from_secs(5);
/// How often a wait for a cell looks at its limits and for Ctrl-C.
const PULSE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Capacity {
    /// The most cells at once.
    pub workers: usize,
    /// The cores that they share. Those that no cell of its own occupies help the large fits.
    pub cores: usize,
}

/// Computes `count` cells in order of index, and hands each to `finish`.
pub fn run(
    count: usize,
    capacity: Capacity,
    job: impl Fn(usize) -> Job + Sync,
    finish: impl Fn(usize, Cell) -> Result<()> + Sync,
) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let (progress, machine, next) = (Progress::new(count), system::machine(), AtomicUsize::new(0));
    let workers = capacity.workers.min(count);
    let drive = || {
        let mut idle: Option<Worker> = None;
        while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count) {
            let job = job(index);
            progress.start(&job);
            let mut cell = loop {
                interrupt::check()?;
                let is_fresh = idle.is_none();
                let mut worker = idle.take().map_or_else(|| Worker::spawn(capacity.cores / workers), Ok)?;
                let (status, reason) = match worker.compute(&job)? {
                    Ending::Replied(cell) => {
                        // After a fault the worker may be in any state, and may have children.
                        idle = (!cell.outcome.status.is_fault()).then_some(worker);
                        break *cell;
                    }
                    // The memory may have been that of earlier cells.
                    Ending::TooLarge(_) if !is_fresh => continue,
                    Ending::TooLarge(reason) | Ending::Died(reason) => (Status::Failed, reason),
                    Ending::TooSlow(reason) => (Status::Timeout, reason),
                };
                break Cell::without_result(&job.planned.key, status, reason);
            };
            if cell.outcome.status == Status::Failed {
                // A batch system signals every process, in any order, and a death is then no fault of the cell.
                std::thread::sleep(PULSE);
                interrupt::check()?;
            }
            cell.outcome.provenance =
                CellProvenance { cell: job.planned.id, machine: machine.clone(), jobs: capacity.workers };
            finish(index, cell)?;
            progress.advance();
        }
        Ok(())
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build()?;
    pool.broadcast(|_| drive().inspect_err(|_| next.store(count, Ordering::Relaxed))).into_iter().collect()
}

enum Ending {
    Replied(Box<Cell>),
    Died(String),
    TooSlow(String),
    TooLarge(String),
}

struct Worker {
    process: Child,
    jobs: ChildStdin,
    replies: Receiver<Vec<u8>>,
}

impl Worker {
    fn spawn(threads: usize) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["worker", &threads.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped());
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

    fn compute(&mut self, job: &Job) -> Result<Ending> {
        // If the worker is dead, the missing reply says so.
        _ = self.jobs.write_all((serde_json::to_string(job)? + "\n").as_bytes());
        let (start, is_external) = (Instant::now(), matches!(job.method, Method::External(_)));
        // `verify` takes the limit from a stored plan, which may hold any number.
        let limit = job.timeout().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let pulse = limit.map_or(PULSE, |limit| limit.min(PULSE));
        loop {
            match self.replies.recv_timeout(pulse) {
                Ok(reply) => {
                    let unreadable =
                        |error| Ending::Died(format!("the worker's reply is unreadable: {error}"));
                    return Ok(serde_json::from_slice(&reply).map_or_else(unreadable, Ending::Replied));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let status = self.process.wait()?;
                    return Ok(Ending::Died(format!("the worker crashed or ran out of memory ({status})")));
                }
                Err(RecvTimeoutError::Timeout) => interrupt::check()?,
            }
            let grace = if is_external { GRACE } else { Duration::ZERO };
            if limit.is_some_and(|limit| start.elapsed() > limit.saturating_add(grace)) {
                return Ok(Ending::TooSlow(format!(
                    "no result within {} s",
                    job.timeout().unwrap_or_default()
                )));
            }
            if let Some(limit) = job.study.memory_limit
                && memory::resident(self.process.id(), is_external)? > limit
            {
                return Ok(Ending::TooLarge(format!("over the memory limit of {} MB", limit.0)));
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        system::kill_tree(self.process.id());
        _ = self.process.wait();
    }
}
