//! wugbench with learners that go wrong, for the tests.
//!
//! `faulty:how=...` is a registered learner. `faulty external HOW` is an external one, which
//! otherwise answers with the first training answer, and copies its requests to `requests.jsonl`.

use std::hint::black_box;
use std::io::Write;

use serde_json::{Value, json};
use wugbench::learners::majority::Majority;
use wugbench::learners::{Family, FitContext, Learner, Model, Registry, Result, TrainSet, Unsupported};

#[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Faulty {
    /// How it goes wrong.
    how: String,
}

/// Hangs, and shows that it is alive by growing the file `pulse`.
fn hang() -> ! {
    let mut pulse = std::fs::File::options().create(true).append(true).open("pulse").unwrap();
    loop {
        pulse.write_all(b".").unwrap();
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

/// Takes 400 MB, and keeps it.
fn hoard() -> ! {
    let _held = black_box(vec![1u8; 400 << 20]);
    hang()
}

/// A reply with one field gone wrong, as the seed chooses.
fn garble(mut reply: Value, seed: u64) -> Value {
    let names = ["protocol", "family", "abilities", "files", "cpu_s", "answers", "error", "unsupported"];
    let values = json!([null, -1, 1e308, "", "\u{1b}[2J\n", [], [null], [[1]], ["no such file"], { "a": 1 }]);
    reply[names[seed as usize % names.len()]] = values[seed as usize / names.len() % 10].clone();
    reply
}

impl Learner for Faulty {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        match self.how.as_str() {
            "panic" => panic!("on purpose"),
            "abort" => std::process::abort(),
            "hang" => hang(),
            "overflow" => _ = recurse(0),
            "hoard" => hoard(),
            "skip" => return Err(Unsupported::error("not this data")),
            "print" => print!("noise without a line end"),
            "sometimes" if train.targets[0][0].name() == "N" => panic!("on purpose"),
            _ => {}
        }
        Majority.fit(train, context)
    }
}

fn external(how: &str) -> Result<()> {
    let (mut answer, mut garbling) = (Value::Null, None);
    for line in std::io::stdin().lines() {
        let line = line? + "\n";
        std::fs::File::options()
            .create(true)
            .append(true)
            .open("requests.jsonl")?
            .write_all(line.as_bytes())?;
        let request: Value = serde_json::from_str(&line)?;
        eprintln!("working on {}", request["op"]);
        let reply = match (request["op"].as_str().unwrap_or_default(), how) {
            ("hello", _) => json!({ "protocol": 1 }),
            ("fit", "die") => std::process::exit(3),
            ("fit", "noise") => json!("epoch 1"),
            ("fit", "hang") => {
                std::process::Command::new(std::env::current_exe()?).arg("hang").status()?;
                Value::Null
            }
            ("fit", _) => {
                answer = request["train"][0]["answer"].clone();
                json!({ "cpu_s": 7.0 })
            }
            _ => {
                json!({ "answers": vec![&answer; request["inputs"].as_array().map_or_default(Vec::len) - usize::from(how == "few")] })
            }
        };
        garbling = garbling.or(request["options"]["garble"].as_u64());
        println!("{}", garbling.into_iter().fold(reply, garble));
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    match std::env::args().skip(1).collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["hang"] => hang(),
        ["external", how, ..] => u8::from(external(how).is_err()).into(),
        _ => wugbench::main(Registry::built_in().with::<Faulty>("faulty", Family::Baseline, "Goes wrong")),
    }
}
