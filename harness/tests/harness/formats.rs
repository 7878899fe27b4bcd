//! Files of each released format, which every later release must open.

use std::path::Path;

use crate::Desk;

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path() {
            path if path.is_dir() => copy(&path, &to.join(entry.file_name())),
            path => _ = std::fs::copy(path, to.join(entry.file_name())).unwrap(),
        }
    }
}

#[test]
fn format_1_still_opens() {
    let desk = Desk::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1"), &desk.path("."));
    let answers: String = ["spa", "prod-srn", "dual-path", "snow", "majority", "memory"]
        .map(|learner| desk.ok(&format!("predict --model {learner}.model weather.csv")).out)
        .concat();
    assert_eq!(answers, desk.read("answers.txt"));

    let stored = desk.json("results/results.json");
    desk.ok("report results");
    assert_eq!(desk.json("results/results.json")["cells"], stored["cells"]);
    desk.ok("verify results");
    assert_eq!(desk.run("experiment.toml")["splits"], stored["splits"]);
}

#[test]
fn a_later_format_is_refused_by_name() {
    for (place, command) in [
        ("results/plan.json", "run experiment.toml --out results"),
        ("results/plan.json", "status results"),
        ("results/cells", "report results"),
        ("results/results.json", "report results"),
    ] {
        let desk = Desk::new();
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1"), &desk.path("."));
        if place.ends_with("results.json") {
            std::fs::remove_dir_all(desk.path("results/cells")).unwrap();
        }
        let file = if desk.path(place).is_dir() { desk.files_in(place).remove(0) } else { desk.path(place) };
        let file = file.to_str().unwrap();
        let later =
            desk.read(file).replace("\"format\":1", "\"format\":2").replace("\"format\": 1", "\"format\": 2");
        crate::assert_mentions(
            &desk.write(file, &later).exits(2, command).err,
            &["format 2", "newer release"],
        );
        assert_eq!(desk.read(file), later);
    }
}
