"""The speed comparison runs, judges by its rules, and its PyTorch ports learn what ours learn."""

import json
import shutil
import subprocess
from statistics import mean

import pytest
from conftest import ROOT
from speed import fits, install
from speed.records import Bench, Entrant, Outcome, Wait

SCRIPT = ROOT / "scripts" / "compare-speed"


def test_a_smoke_run_measures_every_contest_and_command(tmp_path):
    subprocess.run([SCRIPT, "--smoke", "--out", tmp_path], check=True)
    files = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert set(files) == {"speed.json", "table.md", "ratio.png", "ratio.svg"}
    for path in (ROOT, tmp_path.parents[1]):
        assert not any(str(path).encode() in content for content in files.values())

    results = json.loads(files["speed.json"])
    learners = {contest["ours"]["name"] for contest in results["contests"]}
    assert learners == {"spa", "snow", *(contest.learner for contest in fits.NETWORKS.values())}
    for contest in results["contests"]:
        (ours,), theirs = contest["ours"]["cpu_s"], [peer["cpu_s"][0] for peer in contest["peers"]]
        assert contest["ratio"] == pytest.approx(min(theirs) / ours)
        if contest["ours"]["name"] in ("spa", "snow"):
            floor = 0.3 if "verbs" in contest["size"] else 0.65
            assert all(side["accuracy"][0] > floor for side in [contest["ours"], *contest["peers"]])
    assert all(wait["what"] in files["table.md"].decode() for wait in results["commands"])
    assert any("predict" in wait["what"] for wait in results["commands"])


def test_an_unknown_contest_is_refused_with_the_known_ones(tmp_path):
    done = subprocess.run([SCRIPT, "--only", "spa,snoww"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "`snoww`" in done.stderr and "spa-verbs" in done.stderr


@pytest.mark.parametrize(
    ("name", "data", "epochs"),
    [
        ("prod-srn-32", "--train-size 2000 --test-size 300", 25),
        ("dual-path-32", "--train-size 2000 --test-size 300", 25),
        ("claspnet-1", "--train-size 3000 --test-size 200", 5),
        ("macwhinney-leinbach", "", 30),
        ("seq2seq", "", 8),
        ("transducer", "", 3),
    ],
)
def test_a_port_is_about_as_accurate_as_ours(name, data, epochs, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "scripts"))
    contest = fits.NETWORKS[name]
    bench = Bench(shutil.which("wugbench"), str(install.torch_python()), True, tmp_path)
    outcome = contest.run(bench, ["--task", contest.task, *data.split()], "", epochs, repeats=1)
    ours, theirs = mean(outcome.ours.accuracy), mean(outcome.fastest_peer.accuracy)
    assert theirs > 0.4 and theirs == pytest.approx(ours, abs=0.15)


def outcome(ours, *peers):
    return Outcome("contest", "size", 1000, 3, ours, list(peers), "learner")


def test_the_ratio_is_of_medians_against_the_fastest_peer_that_finished():
    ours = Entrant("ours", [1, 2, 90], [0.9] * 3)
    slow, fast = Entrant("slow", [20], [0.9]), Entrant("fast", [5, 8, 9], [0.9] * 3)
    assert outcome(ours, slow, Entrant("stopped", stopped_after_s=1), fast).ratio == 4


@pytest.mark.parametrize(
    ("seconds", "accuracy", "verdict"),
    [(1, 0.9, "met"), (1, 0.89, "met"), (1, 0.85, "missed: less accurate"), (1.1, 0.99, "missed")],
)
def test_a_target_needs_speed_and_accuracy_within_the_noise(seconds, accuracy, verdict):
    assert outcome(Entrant("ours", [seconds], [accuracy]), Entrant("peer", [3], [0.9])).verdict == verdict


def test_a_wait_is_judged_in_the_direction_of_its_target():
    bounds = [{"at_most": 1}, {"at_most": 3}, {"at_least": 1}, {"at_least": 3}, {}]
    assert [Wait("", 2, "s", **bound).verdict for bound in bounds] == ["missed", "met", "met", "missed", ""]
