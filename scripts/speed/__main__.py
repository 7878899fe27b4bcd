"""Times wugbench's learners beside their peers, and the commands that users wait for.

A full run takes about twelve minutes, and needs an idle machine. It replaces the files in the --out folder.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from speed import attachment, commands, fits, install, large_table, machine, plot, tables
from speed.records import Bench, Outcome, Wait

CONTESTS: dict[str, Callable[[Bench], Iterator[Outcome]]] = {
    "spa-verbs": fits.spa_on_verbs,
    "spa-table": large_table.spa_on_table,
    "snow": attachment.snow_on_attachment,
    **fits.NETWORKS,
}
PARTS = [*CONTESTS, "commands"]


def parts(text: str) -> list[str]:
    """A name also stands for those that it begins, as `spa` does for `spa-verbs` and `spa-table`."""
    matches = {
        name: [part for part in PARTS if f"{part}-".startswith(f"{name}-")] for name in text.split(",")
    }
    if unknown := [name for name, found in matches.items() if not found]:
        raise argparse.ArgumentTypeError(f"there is no `{unknown[0]}`; choose among {', '.join(PARTS)}")
    return [part for part in PARTS if any(part in found for found in matches.values())]


def program(name: str) -> str:
    if not (found := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"`{name}` is not a program")
    return found


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("compare-speed", description=__doc__)
    parser.add_argument("--only", type=parts, default=PARTS, metavar="NAME[,NAME]", help=", ".join(PARTS))
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, to check that everything runs")
    parser.add_argument("--out", type=Path, default=Path("results/speed"), help="default: results/speed")
    parser.add_argument("--wugbench", type=program, help="default: the one on the PATH, or else a new build")
    return parser.parse_args()


def write(out: Path, bench: Bench, outcomes: list[Outcome], waits: list[Wait]) -> str:
    """Returns the tables."""
    peaks = machine.peak_flops(bench) if any(outcome.flops for outcome in outcomes) else {}
    results = {
        "format": 1,
        "smoke": bench.smoke,
        "machine": machine.description(),
        "versions": machine.versions(bench),
        "peak_flops": peaks,
        "contests": [{**asdict(one), "ratio": one.ratio, "verdict": one.verdict} for one in outcomes],
        "commands": [{**asdict(wait), "verdict": wait.verdict} for wait in waits],
    }
    (out / "speed.json").write_text(json.dumps(results, indent=1) + "\n")
    sections = ["A smoke test: these sizes say nothing about speed.\n"] if bench.smoke else []
    for stale in ("ratio.png", "ratio.svg"):
        (out / stale).unlink(missing_ok=True)
    if outcomes:
        sections.append(tables.contests(outcomes, max(peaks.values(), default=None)))
        plot.draw(outcomes, out)
    if waits:
        sections.append(tables.commands(waits))
    text = "\n".join(sections)
    (out / "table.md").write_text(text)
    return text


def main() -> int:
    asked = arguments()
    asked.out.mkdir(parents=True, exist_ok=True)
    install.system_packages()
    programs = asked.wugbench or install.wugbench(), str(install.torch_python())
    outcomes: list[Outcome] = []
    waits: list[Wait] = []
    status = 0
    for part in asked.only:
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(*programs, asked.smoke, Path(folder))
            try:
                if part in CONTESTS:
                    outcomes.extend(CONTESTS[part](bench))
                else:
                    waits.extend(commands.waits(bench))
            except RuntimeError as error:
                # The other parts' minutes are not thrown away.
                print(f"{part}: {error}", file=sys.stderr)
                status = 1
        print(f"{part} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    print(write(asked.out, bench, outcomes, waits), end="")
    return status


if __name__ == "__main__":
    sys.exit(main())
