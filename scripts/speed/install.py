"""Installs the peers where they are missing, on Debian. It needs only the standard library."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = ROOT / "target" / "peers"
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
TORCH = "torch==2.16.0"
#: A file that each Debian package brings.
PACKAGES = {
    "weka": "/usr/share/java/weka.jar",
    "default-jdk-headless": "javac",
    "liblinear-tools": "liblinear-train",
    "time": "time",
}


def system_packages() -> None:
    missing = [name for name, file in PACKAGES.items() if not (shutil.which(file) or Path(file).is_file())]
    if missing:
        apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing], check=True)


def python(*more: str) -> Path:
    """The interpreter of an environment with the pinned packages, and any more."""
    interpreter, record = ENVIRONMENT / "bin" / "python", ENVIRONMENT / "installed.txt"
    wanted = {*REQUIREMENTS.read_text().split(), *more}
    if not (interpreter.exists() and record.exists() and wanted <= set(record.read_text().split())):
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([interpreter, "-m", "pip", "install", "--quiet", *sorted(wanted)], check=True)
        record.write_text("\n".join(sorted(wanted)))
    return interpreter


def torch_python() -> Path:
    of_checks = ROOT / "target" / "torch" / "bin" / "python"
    return of_checks if of_checks.exists() else python(TORCH)


def wugbench() -> str:
    if found := shutil.which("wugbench"):
        return found
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return str(ROOT / "target" / "release" / "wugbench")
