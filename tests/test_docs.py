import json
import re
import shutil
import subprocess

import pytest
from conftest import ROOT


def test_the_tutorial_ends_in_a_typeset_table(tmp_path):
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S))
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True)
    text = subprocess.check_output(["pdftotext", "tutorial/paper.pdf", "-"], cwd=tmp_path, text=True)
    logistic = json.loads((tmp_path / "tutorial/results/results.json").read_text())["summary"][2]
    assert logistic["test_accuracy"] > 0.8 and logistic["family"] == "linear"
    assert "logistic" in text and f"{100 * logistic['test_accuracy']:.1f}" in text


@pytest.mark.parametrize(
    "name, sample",
    [
        ("quick", 40),
        ("ling1993", 6),
        ("ling1994", 15),
        ("chang2002", 3),
        ("claspnet", 2),
        ("krymolowski1998", 10),
        ("hughes", 20),
        ("matrix", 10),
        ("growth", 10),
        ("wugs", 2),
        ("tuning", 10),
    ],
)
def test_the_committed_results_verify(wugbench, name, sample):
    # As a clone has it: without the cell files, which could cover for a fault in results.json.
    shutil.copytree(
        ROOT / "results" / name, name, ignore=shutil.ignore_patterns("cells", "splits", "items.csv")
    )
    assert "No difference" in wugbench(f"verify {name} --sample {sample}")


def test_the_readme_has_the_committed_accuracies():
    readme = (ROOT / "README.md").read_text()
    rows = json.loads((ROOT / "results/quick/results.json").read_text())["summary"]
    for label in {row["label"] for row in rows}:
        line = next(line for line in readme.splitlines() if line.startswith(f"| `{label}` |"))
        own = [row for row in rows if row["label"] == label and row["step"] == 2]
        assert re.findall(r"(\d+\.\d)\** \(", line) == [f"{100 * row['test_accuracy']:.1f}" for row in own]


def test_the_committed_results_are_small():
    files = subprocess.check_output(["git", "ls-files", "results"], cwd=ROOT, text=True).splitlines()
    assert 0 < sum((ROOT / file).stat().st_size for file in files) < 25e6


def test_links_lead_somewhere():
    pages = ["*.md", "datasets/data/README.md", "docs/*.md", "results/*/report.md"]
    for page in (page for pattern in pages for page in ROOT.glob(pattern)):
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
