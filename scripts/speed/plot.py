"""Each contest's ratio against its target, beside the accuracy of both sides."""

from __future__ import annotations

from pathlib import Path
from statistics import mean

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from speed.records import Outcome

OURS, MISSED, PEER = "#0072b2", "#d55e00", "#666666"


def draw(outcomes: list[Outcome], out: Path) -> None:
    figure = Figure(figsize=(11, 1.3 + 0.32 * len(outcomes)), layout="constrained")
    speed, accuracy = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    rows, ratios = range(len(outcomes)), [outcome.ratio for outcome in outcomes]

    for label, colour, is_missed in [("ours", OURS, False), ("ours, target missed", MISSED, True)]:
        if own := [row for row in rows if outcomes[row].verdict.startswith("missed") == is_missed]:
            speed.barh(own, [ratios[row] - 1 for row in own], 0.6, left=1, color=colour, label=label)
    aimed = [(outcome.target, row) for row, outcome in enumerate(outcomes) if outcome.target]
    speed.plot([target for target, _ in aimed], [row for _, row in aimed], "k|", ms=16, mew=2, label="target")
    for row, outcome in enumerate(outcomes):
        text = f"{outcome.ratio:.1f}x {outcome.fastest_peer.name}"
        end = max(outcome.ratio, outcome.target or 1)
        speed.annotate(text, (end, row), (6, 0), textcoords="offset points", va="center", fontsize=9)
    speed.axvline(1, color="black", linewidth=0.8)
    speed.set_xscale("log")
    ticks = [0.1, 0.3, 1, 2, 3, 10, 30, 100]
    speed.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
    speed.xaxis.set_minor_formatter(NullFormatter())
    speed.set_xlim(0.8 * min(1, *ratios), 4 * max(10, *ratios))
    speed.set_xlabel("the fastest peer's CPU time over ours (log scale)")
    speed.set_yticks(rows, [f"{outcome.contest}: {outcome.size}" for outcome in outcomes])
    speed.set_ylim(len(outcomes) - 0.4, -0.6)

    ours = [100 * mean(outcome.ours.accuracy) for outcome in outcomes]
    theirs = [100 * mean(outcome.fastest_peer.accuracy) for outcome in outcomes]
    accuracy.plot(ours, rows, "o", color=OURS, ms=5, clip_on=False, label="our accuracy")
    accuracy.plot(theirs, rows, "o", color=PEER, ms=10, mfc="none", clip_on=False, label="the fastest peer's")
    accuracy.set(xlim=(0, 100), xlabel="test accuracy (%)")
    accuracy.grid(color="#e6e6e6")
    for axes in (speed, accuracy):
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)

    figure.savefig(out / "ratio.png", dpi=130)
    with matplotlib.rc_context({"svg.hashsalt": "ratio", "svg.fonttype": "none"}):
        figure.savefig(out / "ratio.svg", metadata={"Date": None})
