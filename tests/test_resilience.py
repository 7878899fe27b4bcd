"""Whatever befalls a run or its folder, the same command ends with the results of an unbroken run."""

import contextlib
import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from conftest import PATIENCE, Puppet, attempt, refusal, substance, wait_until

EXPERIMENT = "--data t.csv --learners majority,memory,spa --repeats 12 --jobs 2"
CELLS = 36
RUN = f"run {EXPERIMENT} --out out"
WITH_PUPPET = f"--data t.csv --learners majority,puppet --repeats 3 --jobs 1 {Puppet.FLAG}"
# The phases of a run last milliseconds.
BRIEFLY = 0.0002


def members(session):
    """The live processes of a session. Workers leave their parent's group, but not its session."""
    found = []
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if os.getsid(int(process)) == session and ") Z " not in Path(f"/proc/{process}/stat").read_text():
                found.append(int(process))
    return found


def kill(processes):
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)


@contextlib.contextmanager
def started(arguments):
    """A run in the background, which must leave no process behind."""
    command = ["wugbench", *shlex.split(arguments)]
    pipes = dict(stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            yield process
            process.wait(PATIENCE)
            wait_until(lambda: not members(process.pid), pause=0.002)
        finally:
            kill(members(process.pid))


def files(folder="out", kind="cells"):
    return sorted(Path(folder, kind).glob("[!.]*.json"))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def unbroken(wugbench, table):
    wugbench(f"run {EXPERIMENT} --out unbroken")
    return substance("unbroken")


@pytest.fixture
def unbroken_with_puppet(wugbench, table, puppet):
    wugbench(f"run {WITH_PUPPET} --out unbroken")
    puppet.count_fits()
    return substance("unbroken")


# Kills and signals

PHASES = ["planning", "computing", "reporting"]


def phase():
    if not Path("out/plan.json").exists():
        return "planning"
    return "computing" if len(files()) < CELLS else "reporting"


def wait_for_phase(name):
    wait_until(lambda: PHASES.index(phase()) >= PHASES.index(name), BRIEFLY)


def seconds_of_each_phase():
    with started(RUN) as process:
        starts = []
        for name in PHASES:
            wait_for_phase(name)
            starts.append(time.monotonic())
        wait_until(lambda: process.poll() is not None, BRIEFLY)
        ends = [*starts[1:], time.monotonic()]
    shutil.rmtree("out")
    return {name: end - start for name, start, end in zip(PHASES, starts, ends)}


def test_a_run_resumes_after_a_kill_at_any_moment(wugbench, unbroken):
    # Each point is a share of a phase, so that the points spread alike on a fast and a slow build.
    timings, hits = [seconds_of_each_phase() for _ in range(3)], Counter()
    for seed in range(300):
        chance, aim = random.Random(seed), PHASES[seed % 3]
        victim = chance.choice(["parent", "all", "worker"] if aim == "computing" else ["parent", "all"])
        with started(RUN) as process:
            wait_for_phase(aim)
            time.sleep(chance.random() * min(seconds[aim] for seconds in timings))
            workers = [] if victim == "parent" else sorted(set(members(process.pid)) - {process.pid})
            kill(workers[:1] if victim == "worker" else [process.pid, *workers])
        if process.returncode == -signal.SIGKILL:
            hits[phase()] += 1
        elif process.returncode != 0:
            assert [cell["status"] for cell in substance("out")["cells"]].count("ok") == CELLS - 1, seed
            hits["a worker"] += 1

        finished = {path: path.read_bytes() for path in files() if b'"status":"ok"' in path.read_bytes()}
        wugbench(RUN)
        assert substance("out") == unbroken, seed
        assert Path("out/items.csv").read_bytes() == Path("unbroken/items.csv").read_bytes(), seed
        assert finished.items() <= contents("out").items(), seed
        shutil.rmtree("out")
        # A kill that came after the end does not count.
        if sum(hits.values()) >= 100 and min(hits[name] for name in PHASES) >= 15 and hits["a worker"] >= 3:
            return
    pytest.fail(f"too few kills fell in some phase: {hits}")


def test_a_kill_leaves_no_hanging_learner(wugbench, puppet, unbroken_with_puppet):
    puppet.order("hang")
    with started(f"run {WITH_PUPPET} --out out") as process:
        puppet.wait_for("hang")
        assert len(members(process.pid)) >= 3
        process.kill()
    wugbench(f"run {WITH_PUPPET} --out out")
    assert substance("out") == unbroken_with_puppet


@pytest.mark.parametrize("request_to_end", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
@pytest.mark.parametrize("finished", [0, 2])
def test_a_signal_leaves_a_report(wugbench, puppet, unbroken_with_puppet, request_to_end, finished):
    puppet.order("first")
    with started(f"run {WITH_PUPPET} --out out") as process:
        puppet.wait_for("first")
        if finished:
            puppet.order("second")
            puppet.release("first")
            puppet.wait_for("second")
        process.send_signal(request_to_end)
        assert "the same command resumes" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 130
    partial = substance("out")
    assert partial["cells"] == unbroken_with_puppet["cells"][:finished]
    assert partial["unfinished"] == 6 - finished
    assert Path("out/report.html").is_file()

    wugbench(f"run {WITH_PUPPET} --out out")
    assert substance("out") == unbroken_with_puppet


@pytest.mark.parametrize(
    "order, limit, status, reason",
    [
        ("hang", "--timeout 2", "timeout", "within"),
        ("swell", "--memory-limit 200M", "failed", "memory limit of 200 MB"),
        ("abort", "", "failed", "SIGABRT"),
    ],
)
def test_a_fault_costs_one_cell_until_the_next_run(
    wugbench, puppet, unbroken_with_puppet, order, limit, status, reason
):
    command = f"run {WITH_PUPPET} {limit} --out out"
    puppet.order(order)
    with started(command) as process:
        assert "1 of 6 cells failed" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1
    (fault,) = (cell for cell in substance("out")["cells"] if cell["status"] != "ok")
    assert fault["status"] == status and reason in fault["reason"]

    puppet.count_fits()
    wugbench(command)
    assert puppet.count_fits() == 1
    assert substance("out") == unbroken_with_puppet


# Disks


class Disk:
    """A file system at `out` that only the commands behind `launcher` see. It needs no privilege."""

    def __init__(self, holder):
        self.launcher = ["nsenter", f"--target={holder}", "--user", "--preserve-credentials", "-m", "--wd"]
        self.folder = Path(f"/proc/{holder}/cwd/out")

    def remount(self, option):
        subprocess.run([*self.launcher, "mount", "-o", f"remount,{option}", "out"], check=True)


@pytest.fixture
def disk(wugbench):
    Path("out").mkdir()
    script = "mount -t tmpfs disk out && echo mounted && exec cat"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), "this test needs user namespaces"
        yield Disk(holder.pid)


def test_a_full_disk_is_named_and_the_run_resumes(disk, unbroken):
    errors = []
    for kilobytes in range(4, 2000, 28):
        disk.remount(f"size={kilobytes}k")
        done = attempt(RUN, disk.launcher)
        if done.returncode == 0:
            break
        errors.append(done.stderr.splitlines()[-1])
        assert done.returncode in (1, 2) and "No space left" in errors[-1], done.stderr
    for file_of_phase in ["plan.json", "cells/", "(results|report|items|plots)"]:
        assert re.search(f"cannot write out/{file_of_phase}", "\n".join(errors)), errors
    assert substance(disk.folder) == unbroken


@pytest.mark.parametrize("is_begun", [False, True])
def test_a_read_only_folder_is_named_and_the_run_resumes(disk, unbroken, is_begun):
    if is_begun:
        refusal(f"{RUN} --shard 1/2", 0, disk.launcher)
    disk.remount("ro")
    message = refusal(RUN, 2, disk.launcher)
    assert "cannot write out/" in message and "Read-only file system" in message
    disk.remount("rw")
    assert f"{CELLS // 2 * is_begun} of them already computed" in refusal(RUN, 0, disk.launcher)
    assert substance(disk.folder) == unbroken


# Damaged files


def truncate(path, other):
    path.write_bytes(path.read_bytes()[:200])


def empty(path, other):
    path.write_bytes(b"")


def replace_with_another(path, other):
    shutil.copy(other, path)


def alter_an_answer(path, other):
    start, _, end = max(
        (path.read_text().rpartition(f'"{label}"') for label in "pq"), key=lambda p: len(p[0])
    )
    path.write_text(f'{start}"r"{end}')


@pytest.mark.parametrize("kind", ["cells", "splits"])
@pytest.mark.parametrize("damage", [truncate, empty, replace_with_another, alter_an_answer])
def test_report_refuses_a_damaged_file_and_run_mends_it(wugbench, unbroken, kind, damage):
    shutil.copytree("unbroken", "out")
    victim, other, *_ = files("out", kind)
    damage(victim, other)
    before = contents("out")
    assert victim.name in refusal("report out")
    assert contents("out") == before

    assert f"{CELLS - 1} of them already computed" in refusal(RUN, status=0)
    assert substance("out") == unbroken
    assert Path("out/items.csv").read_bytes() == Path("unbroken/items.csv").read_bytes()


def alterations(value):
    """Copies of a JSON value, each with one field or first element changed."""
    if isinstance(value, dict):
        for name, field in value.items():
            yield from ({**value, name: altered} for altered in alterations(field))
    elif isinstance(value, list):
        yield from ([altered, *value[1:]] for altered in alterations(value[0]))
    elif isinstance(value, str):
        yield value + "0"
    else:
        yield int(not value)


def test_a_change_to_any_field_of_a_cell_is_noticed(unbroken, progress):
    victim = files("unbroken")[0]
    # Numbers keep their spelling, so that only the one field differs.
    cell = json.loads(victim.read_text(), parse_float=lambda text: f"<{text}>")

    def write(cell):
        text = json.dumps(cell, separators=(",", ":"))
        victim.write_text(text.replace('"<', "").replace('>"', "").replace('>0"', "1"))

    assert len(list(alterations(cell))) > 30
    for altered in alterations(cell):
        write(altered)
        assert victim.name in refusal("report unbroken"), altered
    write(cell)
    assert progress("unbroken")["done"] == CELLS


def test_a_damaged_plan_is_written_again(wugbench, unbroken):
    shutil.copytree("unbroken", "out")
    truncate(Path("out/plan.json"), None)
    assert "plan.json is damaged" in refusal("report out")
    assert f"{CELLS} of them already computed" in refusal(RUN, status=0)
    assert substance("out") == unbroken


# One folder, several runs


def test_a_second_run_is_turned_away(puppet, unbroken_with_puppet):
    puppet.order("hang")
    with started(f"run {WITH_PUPPET} --out out") as first:
        puppet.wait_for("hang")
        for second in [f"run {WITH_PUPPET} --out out", RUN, "merge unbroken --out out"]:
            assert "another run is using out" in refusal(second)
        puppet.release("hang")
    assert first.returncode == 0
    assert substance("out") == unbroken_with_puppet


def test_without_a_lock_two_experiments_do_not_mix(wugbench, puppet, unbroken):
    puppet.order("hang")
    # A shard takes no lock, like any run on a file system that has none.
    with started(f"run {WITH_PUPPET} --shard 1/1 --out out") as first:
        puppet.wait_for("hang")
        wugbench(RUN)
        puppet.release("hang")
        assert "another experiment has taken out" in first.communicate(timeout=PATIENCE)[1]
    assert first.returncode == 1
    assert substance("out") == unbroken
    assert "6 of them already computed" in refusal(f"run {WITH_PUPPET} --out out", status=0)


def test_another_experiment_keeps_the_earlier_results(wugbench, unbroken):
    wugbench(RUN)
    assert "earlier results are now in" in refusal(f"{RUN} --seed 2", status=0)
    assert substance("out") != unbroken
    (earlier,) = Path("out/earlier").iterdir()
    assert substance(earlier) == unbroken
    assert "No difference" in wugbench(f"verify {earlier}")
    assert "majority" in wugbench(f"report {earlier}")
    assert substance(earlier) == unbroken
    assert "No difference" in wugbench(f"verify {earlier}")

    assert f"{CELLS} of them already computed" in refusal(RUN, status=0)
    assert substance("out") == unbroken
    assert len(list(Path("out/earlier").iterdir())) == 2


# Shards


@pytest.fixture
def shards(wugbench, table):
    for number in (1, 2, 3):
        wugbench(f"run {EXPERIMENT} --shard {number}/3 --out s{number}")


def test_shards_are_disjoint_and_merge_into_the_whole(wugbench, unbroken, shards):
    names = [path.name for folder in ("s1", "s2", "s3") for path in files(folder)]
    assert sorted(names) == [path.name for path in files("unbroken")]
    before = contents("s1")
    wugbench("merge s3 s1 s2 --out out")
    assert substance("out") == unbroken
    assert Path("out/items.csv").read_bytes() == Path("unbroken/items.csv").read_bytes()
    assert contents("s1") == before
    assert "No difference" in wugbench("verify out")


def test_shards_are_balanced_by_cost(wugbench, table, puppet):
    # In the order of the plan, every third cell is a dear one.
    experiment = f"--data t.csv --learners majority,memory,puppet --repeats 3 {Puppet.FLAG}"
    for number in (1, 2, 3):
        wugbench(f"run {experiment} --shard {number}/3 --out s{number}")
        assert (puppet.count_fits(), len(files(f"s{number}"))) == (1, 3)


def test_a_shard_may_have_no_cells(table):
    assert "0 cells" in refusal(f"{RUN} --shard 99/99", status=0)
    assert substance("out")["unfinished"] == CELLS


def test_shards_share_a_folder_at_the_same_time(wugbench, unbroken):
    with contextlib.ExitStack() as stack:
        shards = [stack.enter_context(started(f"{RUN} --shard {number}/6")) for number in range(1, 7)]
    assert [shard.returncode for shard in shards] == [0] * 6
    wugbench("report out")
    assert substance("out") == unbroken


def test_merge_names_missing_and_damaged_cells(wugbench, unbroken, shards):
    lost, damaged = files("s1")[0], files("s2")[0]
    lost.unlink()
    truncate(damaged, None)
    lines = refusal("merge s1 s2 s3 --out out", status=1).splitlines()
    for kind, path in [("missing", lost), ("missing", damaged), ("damaged", damaged)]:
        assert any(line.startswith(f"{kind}: ") and path.stem in line for line in lines), lines
    assert f"of {CELLS} cells, 2 are missing" in lines[-1]
    assert substance("out")["unfinished"] == 2

    assert f"{CELLS - 2} of them already computed" in refusal(RUN, status=0)
    assert substance("out") == unbroken


def test_merge_names_cells_in_conflict(wugbench, table, puppet):
    # The answer comes from a file that the learner does not report, so the cell is the same one.
    Path("puppet.py").write_text(Puppet.PROGRAM.replace("data.train[0].answer", "open('answer').read()"))
    for answer in "pq":
        Path("answer").write_text(answer)
        wugbench(f"run --data t.csv --learners majority,puppet --repeats 1 {Puppet.FLAG} --out {answer}")
    message = refusal("merge p q --out out", status=1)
    assert "conflict: puppet on t" in message and "q differs from p" in message
    assert "0 are missing and 1 in conflict" in message
    assert substance("out") == substance("p") != substance("q")


def test_merge_prefers_a_result_to_a_failure(wugbench, puppet, unbroken_with_puppet):
    puppet.order("abort")
    wugbench(f"run {WITH_PUPPET} --out faulty", status=1)
    wugbench("merge faulty unbroken --out out")
    assert substance("out") == unbroken_with_puppet


def test_merge_refuses_a_folder_of_another_experiment(wugbench, shards):
    wugbench(f"run {EXPERIMENT} --seed 2 --shard 3/3 --out other")
    assert "other conflicts with s1" in refusal("merge s1 s2 other --out out")
    assert not Path("out").exists()
