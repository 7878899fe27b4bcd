#!/usr/bin/env python3
"""Builds a wheel for this machine's platform, with the binary and the Python helper, and prints its path.

It needs Python 3.11 or later, and `pip install wheel`; on Linux, `auditwheel` too.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import tomllib
from packaging.version import Version

ROOT = Path(__file__).resolve().parent.parent
WORKSPACE = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]
PACKAGE = tomllib.loads((ROOT / "harness/Cargo.toml").read_text("utf-8"))["package"]
VERSION = Version(WORKSPACE["version"])
#: The binary embeds data and a font, so their credits travel with it.
LICENCES = [
    path.relative_to(ROOT).as_posix()
    for pattern in (
        "LICENSE-*",
        "harness/LICENSE-*.txt",
        "datasets/data/README.md",
        "datasets/data/*/LICENSE-*",
    )
    for path in sorted(ROOT.glob(pattern))
]
NOTICES = "CRATES.txt"


def output(*command: str | Path) -> str:
    try:
        return subprocess.check_output(command, encoding="utf-8")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"build_wheel: {error}")


def build() -> Path:
    flags = ["--release", "--locked", "--package=wugbench", "--message-format=json-render-diagnostics"]
    messages = map(
        json.loads, output("cargo", "build", "--manifest-path", ROOT / "Cargo.toml", *flags).splitlines()
    )
    return Path(next(message["executable"] for message in messages if message.get("executable")))


def crate_notices() -> str:
    """The crates that the binary is built from, each with its licence's name, and then each distinct text."""
    manifest = ["--locked", "--manifest-path", str(ROOT / "Cargo.toml")]
    tree = output("cargo", "tree", *manifest, "--package=wugbench", "--edges=normal", "--prefix=none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    known = json.loads(
        output("cargo", "metadata", *manifest, "--format-version=1", "--filter-platform=host-tuple")
    )
    lines, holders = [], dict[str, list[str]]()
    for crate in known["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in used:
            lines.append(f"{crate['name']} {crate['version']}: {crate['license']}")
            for file in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
                if file.is_file() and re.match("licen[cs]e|copying|notice", file.name, re.I):
                    holders.setdefault(file.read_text("utf-8", "replace").strip(), []).append(crate["name"])
    texts = (f"==== {', '.join(dict.fromkeys(names))} ====\n\n{text}" for text, names in holders.items())
    return "\n\n".join(["\n".join(lines), *texts]) + "\n"


def metadata() -> str:
    fields = [
        "Metadata-Version: 2.4",
        "Name: wugbench",
        f"Version: {VERSION}",
        f"Summary: {PACKAGE['description']}",
        f"Keywords: {','.join(PACKAGE['keywords'])}",
        f"License-Expression: {WORKSPACE['license']}",
        *(f"License-File: {name}" for name in [*LICENCES, NOTICES]),
        "Requires-Python: >=3.9",
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*fields, "", (ROOT / "harness/README.md").read_text("utf-8")])


def pack(binary: Path, platform: str, out: Path) -> Path:
    name, tag = f"wugbench-{VERSION}", f"py3-none-{platform}"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, f"{name}.data/scripts/wugbench{'.exe' if sys.platform == 'win32' else ''}")
        info = Path(folder, f"{name}.dist-info")
        copies = {program: binary, Path(folder, "wugbench.py"): ROOT / "harness/python/wugbench.py"}
        copies.update({info / "licenses" / licence: ROOT / licence for licence in LICENCES})
        for copy, source in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        (info / "licenses" / NOTICES).write_bytes(crate_notices().encode())
        program.chmod(0o755)
        (info / "METADATA").write_bytes(metadata().encode())
        (info / "WHEEL").write_bytes(
            f"Wheel-Version: 1.0\nGenerator: build_wheel.py\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
        )
        out.mkdir(parents=True, exist_ok=True)
        output(sys.executable, "-m", "wheel", "pack", "--dest-dir", out, folder)
    return out / f"{name}-{tag}.whl"


def linux_platform(binary: Path, native: str) -> str:
    """The widest tag that the binary's libraries and symbol versions allow. auditwheel reads only wheels."""
    with tempfile.TemporaryDirectory() as folder:
        draft = pack(binary, native, Path(folder))
        return str(
            json.loads(output(sys.executable, "-m", "auditwheel", "show", "--json", draft))["overall_tag"]
        )


def macos_platform(binary: Path) -> str:
    """From the binary, since Python's own platform may be older or universal."""
    commands = output("vtool", "-show-build", binary)
    major, minor = map(int, re.findall(r"^ *(?:minos|version) (\d+)\.(\d+)", commands, re.M)[0])
    if major >= 11 and minor > 0:
        # From macOS 11 on, pip knows only whole versions.
        major, minor = major + 1, 0
    architectures = output("lipo", "-archs", binary).split()
    return f"macosx_{major}_{minor}_{'universal2' if len(architectures) > 1 else architectures[0]}"


def platform_of(binary: Path) -> str:
    native = re.sub(r"[-.]", "_", sysconfig.get_platform())
    if native.startswith("linux"):
        return linux_platform(binary, native)
    return macos_platform(binary) if native.startswith("macosx") else native


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, metavar="PATH", help="default: a release build by cargo")
    parser.add_argument("--out", type=Path, default=ROOT / "target/wheels", help="default: target/wheels")
    asked = parser.parse_args()
    binary = (asked.binary or build()).resolve()
    found, wanted = output(binary, "--version").strip(), f"wugbench {WORKSPACE['version']}"
    if found != wanted:
        sys.exit(f"build_wheel: {binary} is `{found}`, but this checkout is `{wanted}`")
    print(pack(binary, platform_of(binary), asked.out))


if __name__ == "__main__":
    main()
