//! Ctrl-C, and the request to end that a batch system sends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};

/// The shells' status for a command that Ctrl-C ended.
pub const STATUS: u8 = 130;

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

#[derive(Debug, thiserror::Error)]
#[error("interrupted; the same command resumes the run")]
pub struct Interrupted;

/// From now on the first signal only makes [`check`] fail. A second ends the process.
pub fn listen() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, STATUS.into(), Arc::clone(&IS_INTERRUPTED))?;
        signal_hook::flag::register(signal, Arc::clone(&IS_INTERRUPTED))?;
    }
    Ok(())
}

pub fn check() -> Result<()> {
    ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), Interrupted);
    Ok(())
}
