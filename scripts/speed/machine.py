"""What the measurements were made with."""

from __future__ import annotations

import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

from speed.process import output_of
from speed.records import Bench

CPU_INFO = Path("/proc/cpuinfo")


def description() -> dict[str, object]:
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)", CPU_INFO.read_text(), re.M))
    return {
        "processor": cpu.get("model name", platform.processor()),
        # A virtual machine may give several generations one name.
        "family_and_model": [cpu.get("cpu family"), cpu.get("model")],
        "architecture": platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "system": platform.system(),
    }


def versions(bench: Bench) -> dict[str, str]:
    of_torch = "from importlib.metadata import version; print(version('torch'))"
    return {
        "wugbench": output_of([bench.wugbench, "--version"]).split()[-1],
        "torch": output_of([bench.torch_python, "-c", of_torch]),
        "java": output_of(["java", "--version"]).splitlines()[0],
        **{name: version(name) for name in ("numpy", "scikit-learn", "vowpalwabbit")},
        **{
            name: output_of(["dpkg-query", "-Wf", "${Version}", name]) for name in ("weka", "liblinear-tools")
        },
    }


def peak_flops(bench: Bench) -> dict[str, float]:
    """The matrix libraries differ by half on one core, since not all of them use its widest vectors."""
    # Where these pin OpenBLAS to an older kernel, it falls short of the peak. A smoke test respects them.
    widest = [] if bench.smoke else ["env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"]
    pythons = {
        "numpy": [*widest, sys.executable],
        "torch": [bench.torch_python],
        "torch-onednn": [bench.torch_python],
    }
    return {name: float(output_of([*python, "-m", "peers.peak", name])) for name, python in pythons.items()}
