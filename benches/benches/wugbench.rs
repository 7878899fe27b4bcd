//! `cargo bench` runs all; `cargo bench -- fit/past-tense/spa` runs those whose name has that text.

use std::cell::LazyCell;
use std::path::Path;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use serde_json::{Value, json};
use wugbench::datasets::grammar::Grammar;
use wugbench::datasets::read::{self, File};
use wugbench::datasets::tasks::Task;
use wugbench::datasets::{Protocol, Sampling, Source};
use wugbench::learners::{Options, Registry};
use wugbench::statistics;
use wugbench_benches::{Workload, files, stored_tables, text};

#[global_allocator]
static ALLOCATOR: wugbench::Allocator = wugbench::Allocator;

/// Each task's small and large training size.
const SIZES: [(&str, [usize; 2]); 6] = [
    ("past-tense", [100, 1000]),
    ("sentences", [100, 501]),
    ("attachment", [500, 6994]),
    ("comprehension", [100, 501]),
    ("clauses", [40, 400]),
    ("questions", [500, 10468]),
];

fn learners(criterion: &mut Criterion) {
    let registry = Registry::built_in();
    for (task, size) in SIZES.into_iter().flat_map(|(task, sizes)| sizes.map(|size| (task, size))) {
        let workload = Workload::new(task, size).unwrap();
        for entry in registry.entries() {
            let learner = workload.learner(entry, &Options::new()).unwrap();
            // A learner may decline a task. One example is enough to ask.
            if Workload::new(task, 1)
                .unwrap()
                .fit(&*learner)
                .is_err_and(|error| error.is::<wugbench::learners::Unsupported>())
            {
                continue;
            }
            let id = BenchmarkId::new(entry.name, size);
            let mut group = criterion.benchmark_group(format!("fit/{task}"));
            group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(size as u64));
            group.bench_function(id.clone(), |bencher| bencher.iter(|| workload.fit(&*learner).unwrap()));
            group.finish();

            let model = LazyCell::new(|| workload.fit(&*learner).unwrap());
            let mut group = criterion.benchmark_group(format!("predict/{task}"));
            group.throughput(Throughput::Elements(workload.test.len() as u64)).bench_function(
                id,
                |bencher| {
                    let model = &**model;
                    bencher.iter(|| model.predict(&workload.test).unwrap());
                },
            );
        }
    }
}

/// Each general network on the fused ops, beside the same network and optimiser on plain burn operations.
fn ops(criterion: &mut Criterion) {
    let registry = Registry::built_in();
    for &(task, [_, size]) in &SIZES[..3] {
        let workload = Workload::new(task, size).unwrap();
        let mut group = criterion.benchmark_group(format!("ops/{task}"));
        group.sampling_mode(SamplingMode::Flat);
        for entry in registry.entries().iter().filter(|entry| {
            !entry.has_own_coding && entry.options().iter().any(|option| option.name == "ops")
        }) {
            for ops in ["fused", "plain"] {
                let learner =
                    workload.learner(entry, json!({ "ops": ops, "epochs": 5 }).as_object().unwrap()).unwrap();
                group.bench_function(BenchmarkId::new(entry.name, ops), |bencher| {
                    bencher.iter(|| workload.fit(&*learner).unwrap())
                });
            }
        }
    }
}

/// Times some work whose cost should follow its `count` of elements.
fn time<T>(criterion: &mut Criterion, [group, name]: [&str; 2], count: usize, mut work: impl FnMut() -> T) {
    let mut group = criterion.benchmark_group(group);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(count as u64));
    group.bench_function(BenchmarkId::new(name, count), |bencher| bencher.iter(&mut work));
}

fn readers(criterion: &mut Criterion) {
    let (options, folder) = (read::Options::default(), tempfile::tempdir().unwrap());
    let Source::Listed(verbs) = Task::named("past-tense").unwrap().load().unwrap() else { unreachable!() };
    for rows in [1000, 100_000] {
        for (name, text) in files(rows) {
            let file = File::new(name, text.into());
            time(criterion, ["read", name], rows, || read::read(&file, &options).unwrap());
        }
        for path in stored_tables(folder.path(), rows).unwrap() {
            let name = path.extension().unwrap().to_string_lossy();
            time(criterion, ["read", &name], rows, || {
                read::read(&File::open(&path).unwrap(), &options).unwrap()
            });
        }
        let lexicon = File::new("lexicon", text("", rows, |row| format!("w{row}\tk{}\n", row % 50)).into());
        time(criterion, ["read", "lexicon"], rows, || read::read_lexicon(&lexicon).unwrap());
        let judgement = |row| format!("splIN\tspl6N\t{}\tp{row}\n", 1 + row % 7);
        let wugs = File::new("wugs", text("stem\tform\trating\tparticipant\n", rows, judgement).into());
        time(criterion, ["read", "wugs"], rows, || read::read_wugs(&wugs, &verbs, &options).unwrap());
        let grammar = text("s = AGENT:a\n", rows, |row| format!("| AGENT:w{row}\n"));
        time(criterion, ["read", "grammar"], rows, || Grammar::parse("grammar", &grammar).unwrap());
    }
}

fn generators(criterion: &mut Criterion) {
    for (task, size) in [("sentences", 500), ("sentences", 5000), ("clauses", 400), ("clauses", 4000)] {
        let source = Task::named(task).unwrap().load().unwrap();
        let protocol =
            Protocol { train_sizes: vec![size], test_size: Some(1), ..Protocol::new(Sampling::Disjoint, 1) };
        time(criterion, ["generate", task], size, || protocol.draw(&source, 0).unwrap());
    }
}

fn statistics(criterion: &mut Criterion) {
    for count in [1000, 10_000] {
        let pairs: Vec<(f64, f64)> =
            (0..count).map(|item| ((item % 11) as f64, (item % 97) as f64)).collect();
        let values: Vec<f64> = pairs.iter().map(|pair| pair.0).collect();
        time(criterion, ["statistics", "shared-items"], count, || {
            let mut sums = statistics::ItemSums::default();
            (0..10).for_each(|_| sums.add(&values, &[]));
            sums.shared()
        });
        time(criterion, ["statistics", "spearman"], count, || statistics::spearman(&pairs));
    }
}

/// Every table and plot of the committed experiments that need no other data, by their cells.
fn reports(criterion: &mut Criterion) {
    for name in ["quick", "ling1993", "chang2002", "hughes", "growth", "matrix"] {
        let folder = tempfile::tempdir().unwrap();
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../results").join(name);
        for file in ["plan.json", if name == "quick" { "results.json" } else { "results.json.gz" }] {
            std::fs::copy(stored.join(file), folder.path().join(file)).unwrap();
        }
        let plan: Value = serde_json::from_slice(&std::fs::read(stored.join("plan.json")).unwrap()).unwrap();
        let cells = plan["cells"].as_array().unwrap().len();
        time(criterion, ["report", name], cells, || wugbench::report::rebuild(folder.path()).unwrap());
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = learners, ops, readers, generators, statistics, reports
}
criterion_main!(benches);
