//! CPU and wall time, with an external learner's work counted as if it were ours.

use std::cell::Cell;
use std::time::Instant;

use cpu_time::ProcessTime;

thread_local! {
    /// Seconds to add to this process's CPU time.
    static CORRECTION: Cell<f64> = const { Cell::new(0.0) };
}

/// Seconds spent on some work.
#[derive(Clone, Copy, Default)]
pub struct Stopwatch {
    pub cpu: f64,
    pub wall: f64,
}

impl Stopwatch {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (wall, cpu, correction) = (Instant::now(), ProcessTime::now(), CORRECTION.get());
        let result = work();
        self.cpu += cpu.elapsed().as_secs_f64() + (CORRECTION.get() - correction);
        self.wall += wall.elapsed().as_secs_f64();
        result
    }

    pub fn without(self, other: Self) -> Self {
        Self { cpu: self.cpu - other.cpu, wall: self.wall - other.wall }
    }

    pub fn wall_seconds(self) -> f64 {
        self.wall.max(1e-9)
    }

    /// Never zero: work that the CPU clock is too coarse to see is charged its wall time.
    pub fn cpu_seconds(self) -> f64 {
        if self.cpu >= 1e-9 { self.cpu } else { self.wall_seconds() }
    }
}

/// Counts a child's CPU seconds in place of what this process spent on talking to it.
pub fn charge_child(seconds: f64, in_place_of: Stopwatch) {
    CORRECTION.set(CORRECTION.get() + seconds - in_place_of.cpu);
}
