"""What a release is made of: the wheel, the crates, the workflow and the citation.

`scripts/check-install` does the installs that need a compiler.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path, PurePosixPath

import jsonschema
import pytest
import tomllib
import yaml
from conftest import ROOT
from packaging.metadata import Metadata

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
CITATION = yaml.safe_load((ROOT / "CITATION.cff").read_text())
BUILD_WHEEL = [sys.executable, ROOT / "scripts/build_wheel.py"]
DATA_CREDITS = {
    "README.md",
    *re.findall(r"`(\w+/LICENSE-\w+\.txt)`", (ROOT / "datasets/data/README.md").read_text()),
}
LEARNER = """
import wugbench

class Lookup:
    def fit(self, data):
        self.answers = {example.bindings[0][1]: example.answer for example in data.train}
    def predict(self, examples):
        return [self.answers[example.bindings[0][1]] for example in examples]

wugbench.serve(Lookup)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # A debug binary's symbols would take most of the time to compress.
    subprocess.run(["strip", "-o", folder / "stripped", shutil.which("wugbench")], check=True)
    command = [*BUILD_WHEEL, "--binary", folder / "stripped", "--out", folder]
    return Path(subprocess.check_output(command, text=True).strip())


def test_the_wheel_runs_a_python_learner_in_a_fresh_environment(wheel, tmp_path):
    programs, folder = tmp_path / "environment/bin", tmp_path / "empty"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", programs.parent], check=True)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "--no-index", wheel], check=True)

    folder.mkdir()
    (folder / "mine.py").write_text(LEARNER)
    rows = (f"cat,a{row},noun\nsing,b{row},verb\n" for row in range(20))
    (folder / "words.csv").write_text("word,other,class\n" + "".join(rows))
    run = "wugbench run --data words.csv --repeats 2 --learners mine --out out".split()
    environment = {"PATH": str(programs), "WUGBENCH_CACHE": str(tmp_path / "cache")}
    subprocess.run([*run, "--external", "mine=python mine.py"], cwd=folder, env=environment, check=True)
    cells = json.loads((folder / "out/results.json").read_text())["cells"]
    assert [(cell["learner"], cell["test_accuracy"]) for cell in cells] == [("mine", 1.0)] * 2


def test_the_wheel_has_valid_metadata_and_the_credits(wheel):
    info = zipfile.Path(wheel, f"wugbench-{VERSION}.dist-info/")
    metadata = Metadata.from_email((info / "METADATA").read_bytes())
    credits = {"LICENSE-MIT", "LICENSE-APACHE", *(f"datasets/data/{name}" for name in DATA_CREDITS)}
    assert credits <= set(metadata.license_files)
    *copied, crates = metadata.license_files
    for name in copied:
        assert (info / "licenses" / name).read_bytes() == (ROOT / name).read_bytes()
    notices = (info / "licenses" / crates).read_text("utf-8")
    assert re.search(r"^burn \S+: MIT OR Apache-2.0$", notices, re.M)
    assert "Mozilla Public License" in notices
    assert not re.search(r"^(criterion|proptest) ", notices, re.M)


def test_the_wheels_tag_promises_no_older_glibc_than_the_binary_needs(wheel):
    versions = subprocess.check_output(["readelf", "--version-info", shutil.which("wugbench")], text=True)
    needed = max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions)))
    assert int(re.search(r"manylinux_2_(\d+)_", wheel.name)[1]) >= needed


def test_another_program_is_not_packed(tmp_path):
    command = [*BUILD_WHEEL, "--binary", sys.executable, "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and f"wugbench {VERSION}" in done.stderr
    assert not any(tmp_path.iterdir())


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crates")
    command = "cargo package --workspace --frozen --no-verify --allow-dirty".split()
    subprocess.run(command, cwd=ROOT, env={**os.environ, "CARGO_TARGET_DIR": str(folder)}, check=True)
    return folder / "package"


@pytest.mark.parametrize("crate", ["wugbench", "wugbench-datasets", "wugbench-learners"])
def test_a_crate_is_small_and_whole(packaged, crate):
    path = packaged / f"{crate}-{VERSION}.crate"
    assert path.stat().st_size < 10_000_000
    with tarfile.open(path) as archive:
        files = {member.name.partition("/")[2]: archive.extractfile(member).read() for member in archive}
    for licence in ("LICENSE-MIT", "LICENSE-APACHE"):
        assert files[licence] == (ROOT / licence).read_bytes()
    assert "README.md" in files
    if crate == "wugbench-datasets":
        assert {f"data/{name}" for name in DATA_CREDITS} <= set(files)

    # What only a doctest includes is not needed to build or to document.
    inclusion = re.compile(r'(?<!#\[cfg\(doctest\)\]\n#\[doc = )include_(?:str|bytes)!\(\s*"([^"]+)"')
    included = {
        os.path.normpath(PurePosixPath(name).parent / target)
        for name, content in files.items()
        if name.endswith(".rs")
        for target in inclusion.findall(content.decode())
    }
    assert included and included <= set(files)


def test_the_versions_agree(wugbench):
    dependencies = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["dependencies"]
    assert {
        wugbench("--version").split()[1],
        CITATION["version"],
        re.search(r"^## (\d\S*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1],
        *(entry["version"] for name, entry in dependencies.items() if name.startswith("wugbench")),
    } == {VERSION}


def test_the_citation_follows_its_schema():
    # cffconvert itself needs an old jsonschema, so only its copy of the schema is used.
    schema = distribution("cffconvert").locate_file(
        f"cffconvert/schemas/{CITATION['cff-version']}/schema.json"
    )
    jsonschema.validate(CITATION, json.loads(schema.read_text()))


def test_the_release_workflow_passes_actionlint():
    subprocess.run(["actionlint", ROOT / ".github/workflows/release.yml"], check=True)
