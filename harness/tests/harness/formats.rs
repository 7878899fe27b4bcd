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
