#!/usr/bin/env python3
"""Print the accuracy of spa and of Weka's J48 on the same ten folds of Weka's example sets.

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
# Ours, and the options that make J48 do the same.
SETTINGS = {"spa:m=2:prune=true": "-C 0.25 -M 2", "spa:collapse=true:m=2": "-U -M 2"}


def compare(name: str) -> list[tuple[float, float]]:
    """Our accuracy and J48's under each of the settings."""
    arff = str(EXAMPLES / f"{name}.arff")
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str) -> None:
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        data = ["--data", arff, "--sampling", "kfold"]
        peers = {f"j48-{index}": options for index, options in enumerate(SETTINGS.values())}
        program = str(Path(__file__).resolve().parent / "peers" / "J48Folds.java")
        run("wugbench", "data", "export", *data, "--out", "splits")
        run("java", "-cp", JAR, program, arff, "splits", *(word for pair in peers.items() for word in pair))
        imports = [f"--import={peer}={peer}" for peer in peers]
        run("wugbench", "run", *data, "--learners", ",".join(SETTINGS), *imports, "--out", "out")
        summary = json.loads(Path(folder, "out/results.json").read_text())["summary"]
    accuracy = {row["label"]: row["test_accuracy"] for row in summary}
    return [(accuracy[ours], accuracy[peer]) for ours, peer in zip(SETTINGS, peers)]


if __name__ == "__main__":
    print("| set | spa, pruned | J48, pruned | spa, unpruned | J48, unpruned |\n|---|--:|--:|--:|--:|")
    for name in SETS:
        print("|", name, "|", " | ".join(f"{100 * x:.1f}" for pair in compare(name) for x in pair), "|")
