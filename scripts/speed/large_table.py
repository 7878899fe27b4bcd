"""`spa` against the peers' trees on a generated table.

The peers get the same rows directly: as JSON, a million of them would take longer to send than to learn.
"""

from __future__ import annotations

from collections.abc import Iterator

from peers.trees import ScikitLearn, Trees, Weka

from speed import generators
from speed.fits import run_cells
from speed.records import Bench, Entrant, Outcome

LEARNER = "spa:m=2:prune=true"
#: J48 scans all rows for each numeric split, so its time can grow with their square.
WEKA_LIMIT_S = 60
TEST_ROWS = 20_000


def new_peers(bench: Bench, rows: int) -> dict[str, Trees]:
    return {
        "Weka": Weka("-C 0.25 -M 2", bench.folder, 0 if bench.smoke else 1, WEKA_LIMIT_S),
        # On a table of another seed, stopping early took half the time of growing and then pruning, as
        # the other two do, and was more accurate. Plain numbers for nominal values, entropy and random
        # splits were less accurate.
        "scikit-learn": ScikitLearn(min_impurity_decrease=5 / rows),
    }


def contest(bench: Bench, rows: int, repeats: int, target: float | None) -> Outcome:
    train, test = generators.table(rows, seed=1), generators.table(min(rows, TEST_ROWS), seed=2)
    train_file, test_file = bench.folder / "train.tsv", bench.folder / "test.tsv"
    generators.write_table(train_file, train)
    generators.write_table(test_file, test)
    ours, theirs = Entrant("spa"), dict[str, Entrant]()
    for _ in range(repeats):
        data = ["--data", str(train_file), "--test-data", str(test_file), "--repeats", "1"]
        (cell,) = run_cells(bench, [*data, "--learners", LEARNER])
        ours.add(cell["timing"]["fit_cpu_s"], cell["test_accuracy"])
        for name, peer in new_peers(bench, rows).items():
            entrant = theirs.setdefault(name, Entrant(name))
            try:
                entrant.add(peer.fit(train), float((peer.predict(test.inputs) == test.classes).mean()))
            except TimeoutError:
                entrant.stopped_after_s = WEKA_LIMIT_S
    return Outcome(
        "spa, table", f"{rows:,} rows", len(test.inputs), target, ours, [*theirs.values()], LEARNER
    )


def spa_on_table(bench: Bench) -> Iterator[Outcome]:
    for rows, repeats, target in [(2000, 1, 3)] if bench.smoke else [(100_000, 3, None), (1_000_000, 1, 3)]:
        yield contest(bench, rows, repeats, target)
