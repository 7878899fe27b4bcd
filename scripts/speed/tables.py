"""The measurements as Markdown."""

from __future__ import annotations

from statistics import mean

from speed.records import Entrant, Outcome, Wait


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def result(entrant: Entrant) -> str:
    if not entrant.cpu_s:
        return f"stopped after {duration(entrant.seconds)}"
    return f"{duration(entrant.seconds)}, {mean(entrant.accuracy):.1%}"


def table(header: str, alignment: str, rows: list[list[str]]) -> str:
    return "\n".join([header, alignment, *(f"| {' | '.join(row)} |" for row in rows)]) + "\n"


def contest_row(outcome: Outcome, peak_flops: float | None) -> list[str]:
    shares = ""
    if outcome.flops and peak_flops:
        sides = (outcome.ours, outcome.fastest_peer)
        shares = " / ".join(f"{outcome.flops / side.seconds / peak_flops:.0%}" for side in sides)
    peers = "; ".join(f"{peer.name} {result(peer)}" for peer in outcome.peers)
    target = f"{outcome.target:g}x" if outcome.target else ""
    ratio = f"{figure(outcome.ratio)}x"
    return [
        outcome.contest,
        outcome.size,
        result(outcome.ours),
        peers,
        ratio,
        target,
        outcome.verdict,
        shares,
    ]


def contests(outcomes: list[Outcome], peak_flops: float | None) -> str:
    text = "Median CPU time on one thread, and mean test accuracy."
    text += " The ratio is the fastest peer's time over ours."
    if peak_flops:
        text += f"\nThe core's peak is {figure(peak_flops / 1e9)} GFLOP/s, in float32 matrix products."
    header = "| contest | size | ours | peers | ratio | target | verdict | share of peak, ours / PyTorch |"
    rows = [contest_row(outcome, peak_flops) for outcome in outcomes]
    return f"{text}\n\n" + table(header, "|---|--:|--:|---|--:|--:|---|--:|", rows)


def wait_row(wait: Wait) -> list[str]:
    unit = wait.unit if wait.unit == "x" else f" {wait.unit}"
    bounds = {"at most": wait.at_most, "at least": wait.at_least}
    target = "".join(f"{words} {bound:,g}{unit}" for words, bound in bounds.items() if bound)
    memory = f"{figure(wait.peak_memory_mb)} MB" if wait.peak_memory_mb else ""
    return [wait.what, figure(wait.value) + unit, memory, target, wait.verdict]


def commands(waits: list[Wait]) -> str:
    header = "| command | measured | peak memory | target | verdict |"
    text = "Median wall time, unless the row says otherwise. Memory is that of the largest process."
    return f"{text}\n\n" + table(header, "|---|--:|--:|--:|---|", [wait_row(wait) for wait in waits])
