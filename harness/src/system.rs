//! Everything that differs between operating systems.

use std::process::Command;

use sysinfo::{CpuRefreshKind, RefreshKind, System};

/// The processor and the operating system. Times are comparable only between equal descriptions.
pub fn machine() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing())).ok();
    let processor = system
        .as_ref()
        .and_then(|system| system.cpus().first())
        .map_or("unknown processor", |cpu| cpu.brand().trim());
    format!("{processor}, {}{}, {}", std::env::consts::ARCH, vector_instructions(), std::env::consts::OS)
}

/// The widest vector instructions, which decide how a network's sums are rounded.
fn vector_instructions() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        return " with AVX-512";
    } else if is_x86_feature_detected!("avx2") {
        return " with AVX2";
    }
    ""
}

/// Splits a command into words as a shell would, without expanding anything.
pub fn split_command(command: &str) -> Result<Vec<String>, shell_words::ParseError> {
    // On Windows a backslash separates folders, and escapes nothing.
    shell_words::split(&if cfg!(windows) { command.replace('\\', "/") } else { command.to_owned() })
}

/// Makes the process the root of a tree that [`kill_tree`] can end.
pub fn lead_own_tree(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// Ends a process that leads its own tree, and all that it started.
#[cfg(unix)]
pub fn kill_tree(root: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = Pid::from_raw(root as i32) {
        _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
pub fn kill_tree(root: u32) {
    _ = Command::new("taskkill").args(["/T", "/F", "/PID", &root.to_string()]).output();
}

/// Gives a temporary file the permissions of an ordinary one, since it is to be kept.
pub fn with_usual_permissions(_builder: &mut tempfile::Builder) {
    #[cfg(unix)]
    _builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
}

/// Asks the system, should memory run out, to end this process and its children before any other.
pub fn volunteer_for_memory() {
    #[cfg(target_os = "linux")]
    std::fs::write("/proc/self/oom_score_adj", "1000").ok();
}
