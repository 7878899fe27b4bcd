"""These need WUGBENCH_DATA to name a folder that has the named sets."""

import functools
import gzip
import http.server
import json
import os
import threading
from pathlib import Path

import pytest
from conftest import ROOT

DATA = os.environ["WUGBENCH_DATA"]


def test_every_set_is_fetched_from_a_mirror_and_then_found_in_the_cache(wugbench, run, monkeypatch):
    monkeypatch.delenv("WUGBENCH_DATA")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=DATA)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for entry in json.loads(wugbench("data list --json")):
            assert entry["folder"] is None
            printed = wugbench(f"data fetch {entry['name']} --from http://127.0.0.1:{server.server_port}")
            assert entry["licence"] in printed
        server.shutdown()
    row = run("--data ppattach:training --test-data ppattach:test --learners snow --repeats 3")["summary"][0]
    assert (row["train_size"], row["test_size"]) == (20801, 3097)
    assert row["test_accuracy"] > 0.83


def test_a_set_is_fetched_from_its_file_or_its_folder(wugbench, monkeypatch):
    monkeypatch.delenv("WUGBENCH_DATA")
    wugbench(f"data fetch ppattach --from {DATA}/ppattach/ppattach.zip")
    wugbench(f"data fetch conll2017 --from {DATA}/conll2017")
    present = [entry["name"] for entry in json.loads(wugbench("data list --json")) if entry["folder"]]
    assert present == ["conll2017", "ppattach"]


def test_the_shared_task_folder_has_its_known_overlaps(run):
    results = run(f"--data {DATA}/conll2017 --learners majority --repeats 1")
    assert [study["kind"] for study in results["studies"]] == ["inflection"] * 12
    unseen = {split["study"]: 1000 - split["overlap"]["tagset"] for split in results["splits"]}
    languages = ["english", "german", "spanish", "turkish"]
    assert [unseen[f"{language}-low"] for language in languages] == [0, 56, 231, 588]


def test_affix_rules_beat_the_official_baseline_everywhere(run):
    baseline = [80.6, 55.3, 57.1, 14.1, 90.9, 72.1, 84.5, 33.0, 94.7, 82.3, 90.7, 72.6]
    ours = [100 * row["test_accuracy"] for row in run("conll2017 --learners affix-rules")["summary"]]
    committed = json.loads(gzip.decompress((ROOT / "results/conll2017/results.json.gz").read_bytes()))[
        "summary"
    ]
    assert ours == [100 * row["test_accuracy"] for row in committed if row["learner"] == "affix-rules"]
    assert len(ours) == 12 and all(accuracy > theirs for accuracy, theirs in zip(ours, baseline))


@pytest.mark.parametrize(
    "task, sizes, baseline",
    [("attachment-wsj", (20801, 3097), 59.0), ("attachment-wsj-no-of", (15224, 2172), 58.1)],
)
def test_the_wsj_tasks_have_the_published_sizes_and_baselines(run, task, sizes, baseline):
    row = run(f"--task {task} --learners majority --repeats 1")["summary"][0]
    assert (row["train_size"], row["test_size"]) == sizes
    assert round(100 * row["test_accuracy"], 1) == baseline


def test_the_task_wugs_has_albright_and_hayess_verbs(run):
    results = run("--task wugs --learners tolerance --repeats 1")
    row = results["summary"][0]
    assert (row["train_size"], row["test_size"]) == (4253, 58)
    everything = next(test for test in results["wugs"] if test["condition"] == "all 58")
    assert {agreement["items"] for agreement in everything["agreements"] if agreement["regular"]} == {58}


def test_krymolowski1998_says_what_it_left_out_without_the_named_sets(wugbench, monkeypatch):
    monkeypatch.delenv("WUGBENCH_DATA")
    printed = wugbench("run krymolowski1998 --learners majority --repeats 1 --train-size 200 --out out")
    results = json.loads(Path("out/results.json").read_text())
    assert {row["task"] for row in results["summary"]} == {"attachment"}
    for text in [printed, " ".join(results["caveats"]), Path("out/report.md").read_text()]:
        text = " ".join(text.split())
        assert all(name in text for name in ["attachment-wsj", "data fetch ppattach", "data fetch corelex"])
