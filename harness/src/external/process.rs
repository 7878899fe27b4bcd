//! A child process that answers each line with a line, or fails in one of many ways.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use wugbench_learners::Options;

use super::{External, lock};

/// The end of standard error that a failure quotes.
const LAST_WORDS: usize = 1500;
const MOST_REPLY_BYTES: u64 = 512 << 20;
/// How often a wait looks whether the program is alive. Its own children can keep its pipes open.
const PULSE: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TimedOut(String);

/// Each pipe has a thread, so that no read or write can outlast the deadline.
pub(super) struct Process {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<Vec<u8>>,
    last_words: Arc<Mutex<VecDeque<u8>>>,
    /// Disconnects once standard error has been read to its end.
    errors_open: Receiver<()>,
    deadline: Option<Instant>,
}

impl Process {
    pub fn spawn(external: &External, deadline: Option<Instant>) -> Result<Self> {
        let (program, arguments) = external.words.split_first().context("the command is empty")?;
        let is_path = std::path::Path::new(program).components().count() > 1;
        let mut child = Command::new(if is_path { external.folder.join(program) } else { program.into() })
            .args(arguments)
            .current_dir(&external.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start `{program}`"))?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut input, output), mut errors) = pipes.context("the learner has no pipes")?;

        let (requests, outgoing) = mpsc::channel::<String>();
        std::thread::spawn(move || {
            outgoing.iter().try_for_each(|line| input.write_all((line + "\n").as_bytes()))
        });
        let (incoming, replies) = mpsc::sync_channel(0);
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            let mut line = Vec::new();
            while (&mut output)
                .take(MOST_REPLY_BYTES)
                .read_until(b'\n', &mut line)
                .is_ok_and(|count| count > 0)
                && incoming.send(std::mem::take(&mut line)).is_ok()
            {}
        });
        let (last_words, (still_open, errors_open)) =
            (Arc::new(Mutex::new(VecDeque::new())), mpsc::channel());
        let tail = Arc::clone(&last_words);
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = errors.read(&mut buffer) {
                let mut tail = lock(&tail);
                tail.extend(&buffer[..count]);
                let excess = tail.len().saturating_sub(LAST_WORDS);
                tail.drain(..excess);
            }
            drop(still_open);
        });
        Ok(Self { child, requests, replies, last_words, errors_open, deadline })
    }

    pub fn exchange(&mut self, request: String) -> Result<Options> {
        _ = self.requests.send(request);
        let mut has_exited = false;
        let line = loop {
            match self.replies.recv_timeout(PULSE) {
                Ok(line) => break line,
                Err(RecvTimeoutError::Timeout)
                    if self.deadline.is_some_and(|deadline| Instant::now() > deadline) =>
                {
                    return Err(TimedOut(
                        self.describe("gave no reply within the time limit; see --timeout"),
                    )
                    .into());
                }
                // One more wait after the exit lets a last reply arrive.
                Err(RecvTimeoutError::Timeout) if !has_exited => {
                    has_exited = self.child.try_wait()?.is_some()
                }
                Err(_) => {
                    _ = self.errors_open.recv_timeout(PULSE);
                    std::thread::sleep(PULSE / 10);
                    let status = self.child.try_wait()?.map_or_default(|status| format!(" ({status})"));
                    return Err(anyhow!(self.describe(&format!("ended without a reply{status}"))));
                }
            }
        };
        serde_json::from_slice(&line).map_err(|_| {
            let start: String = String::from_utf8_lossy(&line[..line.len().min(200)]).trim().to_owned();
            anyhow!(self.describe(&format!(
                "printed `{start}`, which is not a reply; print messages to standard error"
            )))
        })
    }

    /// Ends the program, and says what it did, with the end of its standard error.
    pub fn describe(&mut self, what: &str) -> String {
        _ = self.child.kill();
        _ = self.errors_open.recv_timeout(5 * PULSE);
        let last_words = String::from_utf8_lossy(lock(&self.last_words).make_contiguous()).trim().to_owned();
        match last_words.is_empty() {
            true => format!("the learner {what}"),
            false => format!("the learner {what}; its standard error ends:\n{last_words}"),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Closing its input asks the program to end, so that it can remove its temporary files.
        self.requests = mpsc::channel().0;
        _ = self.errors_open.recv_timeout(10 * PULSE);
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
