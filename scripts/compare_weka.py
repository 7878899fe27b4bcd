#!/usr/bin/env python3
"""Print the accuracy of spa and ripper, and of Weka's J48 and JRip, on the same folds of Weka's examples.

Needs `wugbench` on the PATH, a JDK, and Debian's `weka` package.
"""

import json
import subprocess
import tempfile
from pathlib import Path

JAR = "/usr/share/java/weka.jar"
EXAMPLES = Path("/usr/share/doc/weka/examples")
SETS = (
    "breast-cancer contact-lenses credit-g diabetes glass ionosphere iris labor segment-challenge "
    "soybean supermarket unbalanced vote weather.nominal weather.numeric"
).split()
# Ours, and the Weka classifier that does the same.
TREES = {
    "spa:m=2:prune=true": "weka.classifiers.trees.J48 -C 0.25 -M 2",
    "spa:collapse=true:m=2": "weka.classifiers.trees.J48 -U -M 2",
}
RULES = {"ripper": "weka.classifiers.rules.JRip"}
# Both programs divide their data at random, so one round of ten folds is too noisy.
RULE_REPEATS = 10


def compare(name: str, settings: dict[str, str], repeats: int = 1) -> list[tuple[float, float]]:
    """Our accuracy and Weka's under each of the settings."""
    arff = str(EXAMPLES / f"{name}.arff")
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str) -> None:
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        data = ["--data", arff, "--sampling", "kfold", "--repeats", str(repeats)]
        peers = {f"weka-{index}": options for index, options in enumerate(settings.values())}
        program = str(Path(__file__).resolve().parent / "peers" / "WekaFolds.java")
        run("wugbench", "data", "export", *data, "--out", "splits")
        run("java", "-cp", JAR, program, arff, "splits", *(word for pair in peers.items() for word in pair))
        imports = [f"--import={peer}={peer}" for peer in peers]
        run("wugbench", "run", *data, "--learners", ",".join(settings), *imports, "--out", "out")
        summary = json.loads(Path(folder, "out/results.json").read_text())["summary"]
    accuracy = {row["label"]: row["test_accuracy"] for row in summary}
    return [(accuracy[ours], accuracy[peer]) for ours, peer in zip(settings, peers)]


if __name__ == "__main__":
    print("| set | spa, pruned | J48, pruned | spa, unpruned | J48, unpruned | ripper | JRip |")
    print("|---|" + "--:|" * 6)
    for name in SETS:
        pairs = compare(name, TREES) + compare(name, RULES, RULE_REPEATS)
        print("|", name, "|", " | ".join(f"{100 * x:.1f}" for pair in pairs for x in pair), "|")
