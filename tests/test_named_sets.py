"""These need WUGBENCH_DATA to name a folder that has the named sets."""

import functools
import http.server
import json
import os
import threading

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
    committed = json.loads((ROOT / "results/conll2017/results.json").read_text())["summary"]
    assert ours == [100 * row["test_accuracy"] for row in committed if row["learner"] == "affix-rules"]
    assert len(ours) == 12 and all(accuracy > theirs for accuracy, theirs in zip(ours, baseline))
