//! The command line, run as users run it, and the statistics against SciPy's values.

mod data;
mod faults;
mod formats;
mod measures;
mod models;
mod reports;
mod runs;
mod statistics;
mod verdicts;
mod verify;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// A folder to work in.
struct Desk {
    folder: tempfile::TempDir,
    program: PathBuf,
}

struct Ran {
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), program: env!("CARGO_BIN_EXE_wugbench").into() }
    }

    /// The same with `examples/faulty.rs`, which `cargo test` builds.
    fn faulty() -> Self {
        let desk = Self::new();
        Self {
            program: desk
                .program
                .with_file_name("examples")
                .join(format!("faulty{}", std::env::consts::EXE_SUFFIX)),
            ..desk
        }
    }

    /// The flag for an external learner `mine` that behaves as `how` says.
    fn external(how: &str) -> String {
        let program = Self::faulty().program.to_string_lossy().into_owned();
        format!(
            "--external {}",
            shell_words::quote(&format!("mine={} external {how}", shell_words::quote(&program)))
        )
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(shell_words::split(arguments).unwrap()).current_dir(self.folder.path());
        command.env_remove("WUGBENCH_DATA").env("WUGBENCH_CACHE", self.path("cache"));
        command
    }

    #[track_caller]
    fn exits(&self, status: i32, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let ran = Ran {
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        };
        assert_eq!(output.status.code(), Some(status), "{arguments}\n{}\n{}", ran.out, ran.err);
        ran
    }

    #[track_caller]
    fn ok(&self, arguments: &str) -> Ran {
        self.exits(0, arguments)
    }

    /// Runs into `out`, and returns `results.json`.
    #[track_caller]
    fn run(&self, arguments: &str) -> Value {
        self.ok(&format!("run {arguments} --out out"));
        self.json("out/results.json")
    }

    fn files_in(&self, name: &str) -> Vec<PathBuf> {
        Path::read_dir(&self.path(name)).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// One field of each object of a list.
fn column(objects: &Value, field: &str) -> Value {
    list(objects).iter().map(|object| object[field].clone()).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "this should mention {parts:?}:\n{text}");
}

/// Sixty rows in which the label follows from the colour.
fn colours() -> String {
    let row = |index: usize| {
        format!("{},{index},{}\n", ["red", "blue", "green"][index % 3], ["warm", "cold", "cold"][index % 3])
    };
    "colour,size,label\n".to_owned() + &(0..60).map(row).collect::<String>()
}
