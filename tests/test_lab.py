"""The worksheet's commands run without any named set, and give its answers."""

import json
import os
import re
import subprocess

import pytest
from conftest import ROOT

WORKSHEET = (ROOT / "docs/lab.md").read_text()
NETWORKS = ["rumelhart-mcclelland", "macwhinney-leinbach"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The folder that the commands made, with what they printed in `printed`."""
    folder = tmp_path_factory.mktemp("worksheet")
    env = {**os.environ, "WUGBENCH_CACHE": str(folder / "cache")}
    env.pop("WUGBENCH_DATA", None)
    script = "".join(re.findall(r"```sh\n(.*?)```", WORKSHEET, re.S))
    printed = subprocess.check_output(["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=env)
    (folder / "lab/printed").write_bytes(printed)
    return folder / "lab"


def results(folder):
    return json.loads((folder / "results.json").read_text())


def assert_quoted(answer, label, shares):
    """The learner's row in the table of an answer has these shares, as percentages."""
    row = re.search(rf"^\*\*{answer}\.\*\*.*?^\| `{label}` \|(.*?)$", WORKSHEET, re.S | re.M)[1]
    quoted = [float(figure) for figure in re.findall(r"\d+", row)]
    assert quoted == pytest.approx([100 * share for share in shares], abs=6 if label in NETWORKS else 0.51)


def test_the_parts_take_ninety_minutes():
    minutes = re.findall(r"^## \d\. .* \((\d+) minutes\)$", WORKSHEET, re.M)
    assert sum(map(int, minutes)) == 90
    assert minutes == re.findall(r"^\| \d\. .* \| (\d+) \|$", WORKSHEET, re.M)


def test_the_learners_agree_on_blick_and_not_on_spling(lab):
    tables = (lab / "printed").read_text().split("\n\n")[:2]
    spling, blick = (dict(line.split()[:2] for line in table.splitlines()[2:13]) for table in tables)
    assert len(blick) == 11 and [name for name, past in blick.items() if past != "blɪkt"] == ["spa"]
    assert (spling["spa"], spling["affix-rules"]) == ("splæŋ", "splʌŋ") and "splɪŋd" in spling.values()


def test_the_accuracies_are_those_of_the_answers(lab):
    shares = {
        row["label"]: [
            row["test_accuracy"],
            *(row["by_tag"][tag]["accuracy"] for tag in ["regular", "irregular"]),
        ]
        for row in results(lab / "accuracy")["summary"]
    }
    assert set(sorted(shares, key=shares.get)[-2:]) == {"mgl", "tolerance"}
    assert shares.pop("mgl") == pytest.approx([0.9, 1, 0], abs=0.05)
    for label, row in shares.items():
        assert_quoted("3a", label, row)


def test_the_rules_are_those_of_the_answers(lab):
    printed = (lab / "printed").read_text()
    assert re.findall(r": add (\S+)  \(\d+ exceptions in \d+ words.*\n    ", printed) == ["d", "t", "ɪd"]
    assert "52 exceptions in 681 words; 104 are tolerated" in printed
    assert "no productive rule for 39 words" in printed
    assert "out(n) = in(n)" in re.findall("for all n.*", printed)[-1]


def test_over_regularisation_is_that_of_the_answers(lab):
    rates = {
        (row["label"], row["train_size"]): row["overregularised"]
        for row in results(lab / "growth")["summary"]
    }
    for label in ["tolerance", "spa:m=5", "macwhinney-leinbach"]:
        assert_quoted(
            "5a", label, [rates[label, size][words] for words in ["known", "new"] for size in [20, 500]]
        )


def test_the_sample_ratings_are_correlated_with_every_learner(lab):
    (test,) = results(lab / "class")["wugs"]
    assert [row["items"] for row in test["agreements"]] == [8] * 8
    assert all(
        row["pearson"]["pooled"] > 0.3 for row in test["agreements"] if row["label"] in ("mgl", "analogy")
    )
    assert results(lab / "class")["caveats"] == []
