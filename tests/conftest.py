"""Tests that need other programs or other people's data. `.ci/run` installs those and runs them."""

import json
import shlex
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# Seconds after which a wait counts as a hang.
PATIENCE = 60


@pytest.fixture
def wugbench(tmp_path, monkeypatch):
    """Runs the program in an empty folder, and returns its standard output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WUGBENCH_CACHE", str(tmp_path / "cache"))

    def run(arguments, status=0):
        done = subprocess.run(["wugbench", *shlex.split(arguments)], capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def run(wugbench):
    """Runs an experiment into `out`, and returns its results."""

    def run(arguments, status=0):
        wugbench(f"run {arguments} --out out", status)
        return json.loads(Path("out/results.json").read_text())

    return run


def attempt(arguments, launcher=()):
    """Runs the program, for a test of its status or its messages."""
    command = [*launcher, "wugbench", *shlex.split(arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


def refusal(arguments, status=2, launcher=()):
    """The standard error of a command that must end with that status."""
    done = attempt(arguments, launcher)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr


def wait_until(condition, pause=0.02):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the wait has no end"
        time.sleep(pause)


def substance(folder):
    """A folder's results, without the fields in which two runs may differ."""

    def without_circumstances(fields):
        return {name: value for name, value in fields.items() if name not in ("timing", "provenance")}

    return json.loads(Path(folder, "results.json").read_text(), object_hook=without_circumstances)


@pytest.fixture
def progress(wugbench):
    """What `status` says of a folder."""
    return lambda folder="out": json.loads(wugbench(f"status --json {shlex.quote(folder)}"))


@pytest.fixture
def table(wugbench):
    """Writes `t.csv`, on which a cell takes next to no time."""
    rows = (f"x{row % 5},y{row % 7},z{row % 11},{'pq'[(row % 5 + row % 7) % 2]}\n" for row in range(120))
    Path("t.csv").write_text("a,b,c,label\n" + "".join(rows))


class Puppet:
    """An external learner that misbehaves on request, and whose command and files never change."""

    FLAG = "--external 'puppet=python3 -S puppet.py'"
    PROGRAM = """
import os, pathlib, time, wugbench

class Puppet:
    def fit(self, data):
        with open("fits", "a") as log:
            print(os.getpid(), file=log)
        for order in pathlib.Path("orders").iterdir():
            try:
                taken = order.rename(f"taken/{order.name}")
            except FileNotFoundError:
                continue
            ballast = b"x" * (300 << 20) if order.name == "swell" else None
            if order.name == "abort":
                os.abort()
            while taken.exists():
                time.sleep(0.02)
            break
        self.answer = data.train[0].answer
    def predict(self, examples):
        return [self.answer] * len(examples)

wugbench.serve(Puppet)
"""

    def order(self, name):
        """Makes the next fit `abort`, `swell` and hang, or under any other name just hang."""
        Path("orders", name).touch()

    def wait_for(self, name):
        wait_until(Path("taken", name).exists)

    def release(self, name):
        Path("taken", name).unlink()

    def count_fits(self):
        """The fits since the last count."""
        count = len(Path("fits").read_text().split())
        Path("fits").write_text("")
        return count


@pytest.fixture
def puppet(wugbench):
    Path("wugbench.py").write_text(wugbench("helper"))
    Path("puppet.py").write_text(Puppet.PROGRAM)
    Path("fits").touch()
    Path("orders").mkdir()
    Path("taken").mkdir()
    return Puppet()
