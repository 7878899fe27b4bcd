"""Tests that need other programs or other people's data. `.ci/run` installs those and runs them."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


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
