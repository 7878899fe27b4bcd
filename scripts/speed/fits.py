"""Contests of fits, in which the peers are external learners in the same run as ours."""

from __future__ import annotations

import json
import shlex
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from speed import generators
from speed.process import Command, measure
from speed.records import Bench, Entrant, Outcome

TEST_SIZE = 500


def run_cells(bench: Bench, arguments: Command) -> list[dict[str, Any]]:
    """With one job the cells run repeat by repeat, so the learners alternate, each on one thread."""
    with tempfile.TemporaryDirectory(dir=bench.folder) as out:
        measure([bench.wugbench, "run", *arguments, "--jobs", "1", "--out", out])
        cells: list[dict[str, Any]] = json.loads(Path(out, "results.json").read_text())["cells"]
    if unfinished := [cell["label"] for cell in cells if cell["status"] != "ok"]:
        raise RuntimeError(f"{unfinished[0]} was skipped")
    return cells


def race(
    bench: Bench,
    data: Command,
    learner: str,
    peers: dict[str, list[str]],
    peer_options: str = "",
    warm_up: tuple[str, ...] = (),
) -> tuple[list[Entrant], int]:
    """Our runs, then each peer's, and the number of test examples. `warm_up` runs before ours."""
    externals = [f"--external={name.lower()}={shlex.join(command)}" for name, command in peers.items()]
    learners = ",".join([*warm_up, learner, *(name.lower() + peer_options for name in peers)])
    entrants = {name.lower(): Entrant(name) for name in [learner.partition(":")[0], *peers]}
    cells = run_cells(bench, [*data, *externals, "--learners", learners])
    for cell in cells:
        if cell["label"] not in warm_up:
            entrants[cell["learner"]].add(cell["timing"]["fit_cpu_s"], cell["test_accuracy"])
    return list(entrants.values()), cells[0]["test_size"]


def verbs(bench: Bench, size: int) -> Command:
    """The English verbs while they suffice, and otherwise generated ones."""
    if size <= 1000:
        return ["--task", "past-tense", "--train-size", str(size)]
    file = bench.folder / "verbs.tsv"
    generators.write_verbs(file, size + 1000)
    return ["--data", file, "--as", "inflection", "--train-size", str(size), "--test-size", "1000"]


def spa_on_verbs(bench: Bench) -> Iterator[Outcome]:
    warm_up = "0" if bench.smoke else "2"
    peers = {
        name: [sys.executable, "-m", "peers.slot_trees", name.lower(), str(bench.folder), warm_up]
        for name in ("Weka", "scikit-learn")
    }
    for size, repeats in [(200, 1)] if bench.smoke else [(1000, 3), (10_000, 3)]:
        data = [*verbs(bench, size), "--representation", "left", "--repeats", str(repeats)]
        # A peer has just emptied the caches, which a fit of a millisecond would show.
        (ours, *theirs), test_size = race(bench, data, "spa:m=1", peers, warm_up=("spa:m=3", "spa:m=2"))
        yield Outcome("spa, verbs", f"{size:,} verbs", test_size, 10, ours, theirs, "spa:m=1")


@dataclass
class NetworkContest:
    """Every option that shapes the fit is spelt out, so that a changed preset cannot part the two sides."""

    learner: str
    options: str
    batch: int
    target: float
    #: past-tense, sentences or clauses.
    task: str
    #: At the usual size, and at ten times it.
    epochs: tuple[int, int]

    def data(self, bench: Bench, size: int) -> Command:
        if self.learner == "macwhinney-leinbach" and size > 1000:
            # It reads only the embedded phonemes, so these are drawn with replacement.
            return ["--task", self.task, "--sampling", "pac", "--train-size", str(size)]
        if self.task == "past-tense":
            return verbs(bench, size)
        test_size = min(size, TEST_SIZE)
        return ["--task", self.task, "--train-size", str(size), "--test-size", str(test_size)]

    def run(self, bench: Bench, data: Command, size: str, epochs: int, repeats: int) -> Outcome:
        options, notes = f":{self.options}:batch={self.batch}:epochs={epochs}", bench.folder / "notes"
        notes.write_text("")
        peer = {"PyTorch": [bench.torch_python, "-m", "peers.networks", self.learner, str(notes)]}
        data = [*data, "--representation", "native", "--repeats", str(repeats)]
        (ours, *theirs), test_size = race(bench, data, self.learner + options, peer, options)
        name = f"{self.learner}, batch {self.batch}"
        outcome = Outcome(name, size, test_size, self.target, ours, theirs, self.learner + options)
        noted = [json.loads(line) for line in notes.read_text().splitlines()]
        outcome.formulations = [note["formulation"] for note in noted]
        if self.batch > 1 and noted[0]["flops"]:
            outcome.flops = mean(note["flops"] for note in noted)
        return outcome

    def __call__(self, bench: Bench) -> Iterator[Outcome]:
        usual, unit = SIZES[self.task]
        rounds = [(usual, self.epochs[0], 3), (10 * usual, self.epochs[1], 1)]
        for size, epochs, repeats in [(40, 2, 1)] if bench.smoke else rounds:
            yield self.run(bench, self.data(bench, size), f"{size:,} {unit}", epochs, repeats)


SIZES = {"past-tense": (1000, "verbs"), "sentences": (501, "sentences"), "clauses": (4000, "sentences")}

#: PyTorch's Adam steps every row, so ours does too.
ADAM = "optimiser=dense-adam:range=1.0"
SRN = f"hidden=32:through_time=false:{ADAM}"
DUAL_PATH = f"{SRN}:compress=10:dense_up_to=256:filled_roles=false"
CLASPNET = "inputs=both:form=30:sense=15:hidden=100:rate=0.15:tolerance=0.15:fine_epochs=0:margin=0.5"
ASSOCIATOR = f"hidden=200:copy_links=true:rate=0.01:{ADAM}"
LSTM = f"embedding=48:hidden=64:layers=1:ensemble=1:beam=1:rate=0.005:{ADAM}"

NETWORKS = {
    "prod-srn-32": NetworkContest("prod-srn", f"{SRN}:rate=0.02", 32, 3, "sentences", (200, 30)),
    "prod-srn-1": NetworkContest("prod-srn", f"{SRN}:rate=0.01", 1, 10, "sentences", (20, 4)),
    "dual-path-32": NetworkContest("dual-path", f"{DUAL_PATH}:rate=0.02", 32, 3, "sentences", (120, 20)),
    "dual-path-1": NetworkContest("dual-path", f"{DUAL_PATH}:rate=0.01", 1, 10, "sentences", (15, 3)),
    "claspnet-32": NetworkContest("claspnet", CLASPNET, 32, 3, "clauses", (15, 2)),
    "claspnet-1": NetworkContest("claspnet", CLASPNET, 1, 10, "clauses", (2, 1)),
    "macwhinney-leinbach": NetworkContest("macwhinney-leinbach", ASSOCIATOR, 32, 2, "past-tense", (100, 10)),
    "seq2seq": NetworkContest("seq2seq", f"{LSTM}:dropout=0.4", 32, 2, "past-tense", (10, 2)),
    "transducer": NetworkContest("transducer", f"{LSTM}:dropout=0.3", 32, 2, "past-tense", (10, 2)),
}
