//! `cargo bench` runs all; `cargo bench -- fit/past-tense/spa` runs those whose name has that text.

use std::cell::LazyCell;
use std::path::Path;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use serde_json::json;
use wugbench::datasets::read::{self, File};
use wugbench::learners::{Options, Registry};
use wugbench_benches::{Workload, files};

/// Each task's small and large training size.
const SIZES: [(&str, [usize; 2]); 3] =
    [("past-tense", [100, 1000]), ("sentences", [100, 501]), ("attachment", [500, 6994])];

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
    for (task, [_, size]) in SIZES {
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

fn readers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("read");
    for rows in [1000, 100_000] {
        for (name, text) in files(rows) {
            let file = File::new(name, text.into());
            group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(rows as u64));
            group.bench_function(BenchmarkId::new(name, rows), |bencher| {
                bencher.iter(|| read::read(&file, &read::Options::default()).unwrap())
            });
        }
    }
}

fn report(criterion: &mut Criterion) {
    let (folder, quick) =
        (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../results/quick"));
    for file in ["plan.json", "results.json"] {
        std::fs::copy(quick.join(file), folder.path().join(file)).unwrap();
    }
    let mut group = criterion.benchmark_group("report");
    group.sampling_mode(SamplingMode::Flat).bench_function("quick", |bencher| {
        bencher.iter(|| wugbench::report::rebuild(folder.path()).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = learners, ops, readers, report
}
criterion_main!(benches);
