"""Everything else that users wait for."""

from __future__ import annotations

import math
from collections.abc import Iterator
from statistics import median

from speed import generators
from speed.process import Command, measure
from speed.records import Bench, Wait

PER_SECOND = {"s": 1, "ms": 1000}


def timed(
    bench: Bench, what: str, runs: list[Command], unit: str = "ms", at_most: float | None = None
) -> Wait:
    """The median wall time of some runs of wugbench, and the peak memory of its largest process."""
    # A child's peak memory starts at that of its parent, so a small program must start it. That adds 1 ms.
    memory = bench.folder / "memory"
    wall_s = [measure(["time", "-f", "%M", "-o", memory, bench.wugbench, *run]).wall_s for run in runs]
    megabytes = int(memory.read_text()) / 1024
    return Wait(what, PER_SECOND[unit] * median(wall_s), unit, at_most, None, megabytes, wall_s)


def starting(bench: Bench) -> Iterator[Wait]:
    for command in ("--help", "list"):
        yield timed(bench, f"`{command}`", [[command]] * 11, at_most=20)


def predicting(bench: Bench) -> Iterator[Wait]:
    model, verbs, lemmas = (bench.folder / name for name in ("spa.model", "bulk.tsv", "lemmas.txt"))
    measure([bench.wugbench, "train", "--task", "past-tense", "--learner", "spa", "--model", model])
    items = 2000 if bench.smoke else 250_000
    generators.write_verbs(verbs, items)
    stems = [line.partition("\t")[0] + "\n" for line in verbs.read_text().splitlines()]
    predict: Command = ["predict", "--model", model, lemmas]
    lemmas.write_text(stems[0])
    yield timed(bench, "`predict`, one verb from a saved `spa`", [predict] * 11, at_most=30)
    lemmas.write_text("".join(stems))
    bulk = timed(bench, f"`predict`, {items:,} verbs", [predict] * 3, "s")
    bulk.value, bulk.unit, bulk.at_least = items / bulk.value, "items/s", 200_000
    yield bulk


def default_run(bench: Bench) -> Iterator[Wait]:
    smaller = "--task past-tense --learners spa,snow --repeats 2".split() if bench.smoke else []
    runs: dict[int, Command] = {
        jobs: ["run", *smaller, "--jobs", str(jobs), "--out", bench.folder / f"jobs-{jobs}"]
        for jobs in (1, 2)
    }
    yield (two := timed(bench, "the default `run`, two jobs", [runs[2]], "s", at_most=30))
    yield (one := timed(bench, "the default `run`, one job", [runs[1]], "s"))
    yield Wait("two jobs against one", one.value / two.value, "x", at_least=1.8)
    yield timed(bench, "the default `run` again, from its cells", [runs[2]] * 3, "s", at_most=1)


def growth(what: str, usual: Wait, tenfold: Wait, size: int) -> Iterator[Wait]:
    """Time may grow as n log n, and memory as n."""
    assert usual.peak_memory_mb and tenfold.peak_memory_mb
    yield from (usual, tenfold)
    n_log_n = round(10 * math.log(10 * size) / math.log(size), 1)
    yield Wait(f"{what}, time at ten times the size", tenfold.value / usual.value, "x", n_log_n)
    yield Wait(
        f"{what}, memory at ten times the size", tenfold.peak_memory_mb / usual.peak_memory_mb, "x", 10
    )


def reporting(bench: Bench) -> Iterator[Wait]:
    """`majority` on tiny splits costs nothing, so all that is left is the harness."""
    usual, reports = 10 if bench.smoke else 300, []
    tiny = "run --task past-tense --learners majority --train-size 10 --test-size 10 --jobs 1".split()
    for cells in (usual, 10 * usual):
        out = bench.folder / f"cells-{cells}"
        cost = measure([bench.wugbench, *tiny, "--repeats", str(cells), "--out", out])
        yield Wait(f"the harness's CPU time a cell, of {cells:,}", 1000 * cost.cpu_s / cells, "ms", 2)
        reports.append(timed(bench, f"`report`, {cells:,} cells", [["report", out]] * 3))
    yield from growth("`report`", reports[0], reports[1], usual)


def exporting(bench: Bench) -> Iterator[Wait]:
    usual, exports, file = 200 if bench.smoke else 10_000, [], bench.folder / "export.tsv"
    for verbs in (usual, 10 * usual):
        generators.write_verbs(file, verbs)
        export: Command = ["data", "export", "--data", file, "--as", "inflection", "--out"]
        runs: list[Command] = [[*export, bench.folder / f"splits-{verbs}-{run}"] for run in range(3)]
        exports.append(timed(bench, f"`data export`, ten splits of {verbs:,} verbs", runs))
    yield from growth("`data export`", exports[0], exports[1], usual)


def waits(bench: Bench) -> Iterator[Wait]:
    for part in (starting, predicting, default_run, reporting, exporting):
        yield from part(bench)
