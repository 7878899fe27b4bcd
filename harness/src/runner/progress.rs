//! A bar on a terminal; in a log, a line a minute.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{note, printable};
use crate::worker::Job;

pub(super) struct Progress {
    bar: ProgressBar,
    count: u64,
    logged_minutes: AtomicU64,
}

impl Progress {
    pub fn new(count: usize) -> Self {
        let template = "{bar:30} {pos}/{len} cells, {eta} left  {wide_msg}";
        let bar = ProgressBar::new(count as u64)
            .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar, count: count as u64, logged_minutes: AtomicU64::new(0) }
    }

    pub fn start(&self, job: &Job) {
        self.bar.set_message(printable(&format!("{} on {}", job.planned.label, job.study.name)));
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        let (done, elapsed) = (self.bar.position(), self.bar.elapsed());
        let minutes = elapsed.as_secs() / 60;
        if self.logged_minutes.fetch_max(minutes, Ordering::Relaxed) < minutes
            && !std::io::stderr().is_terminal()
        {
            let left = elapsed.mul_f64((self.count - done) as f64 / done as f64);
            note(format_args!("{done}/{} cells, about {} left", self.count, HumanDuration(left)));
        }
    }
}
