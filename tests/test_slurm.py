"""`submit` and `status`, on a real Slurm of one node."""

import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import ROOT, Puppet, refusal, substance, wait_until

NODE = ROOT / "scripts/slurm-node"
MOST_TASKS = 8
EXPERIMENT = "--data t.csv --learners majority,memory,spa --repeats 4"
WITH_PUPPET = f"--data t.csv --learners puppet --repeats 6 {Puppet.FLAG}"


def slurm(command):
    return subprocess.check_output(shlex.split(command), text=True).splitlines()


def queued(fields="%i"):
    return slurm(f"squeue --noheader --array --sort=i --format={fields}")


def drain():
    wait_until(lambda: not queued(), pause=0.1)


def release_held_jobs():
    slurm(f"scontrol release {','.join(set(queued('%F')))}")


@pytest.fixture(scope="module")
def cluster():
    # Pytest's own folders have names too long for a socket.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", subprocess.check_output([NODE, "start", folder], text=True).strip())
        yield folder
        subprocess.run([NODE, "stop", folder], check=True)


@pytest.fixture(autouse=True)
def empty_queue(cluster, table):
    yield
    slurm("scancel --me")
    drain()


def test_the_report_job_writes_the_results_of_a_local_run(wugbench, progress):
    wugbench(f"run {EXPERIMENT} --out local")
    assert "3 of 3 shards" in wugbench(f"submit {EXPERIMENT} --shards 3 --out out")
    drain()
    assert substance("out") == substance("local")
    assert progress() == dict(name="t", cells=12, done=12, failed=0, missing=0, running=0, pending=0)
    (report_log,) = Path("out/slurm").glob("*_report.log")
    assert "majority" in report_log.read_text()

    assert "nothing was submitted" in refusal(f"submit {EXPERIMENT} --shards 3 --out out", status=0)
    assert not queued()


def test_after_a_cancelled_task_only_the_missing_cells_run(wugbench, progress, puppet):
    wugbench(f"run {WITH_PUPPET} --out local")
    assert puppet.count_fits() == 6
    submit = f"submit {WITH_PUPPET} --shards 3 --out out"
    puppet.order("hang")
    wugbench(submit)
    wait_until(lambda: progress()["done"] == 4 and progress()["running"] == 1, pause=0.1)
    assert "1 running, 1 pending" in wugbench("status out")
    assert not Path("out/results.json").exists()

    (task,) = slurm("squeue --noheader --states=RUNNING --format=%i")
    slurm(f"scancel {task}")
    drain()
    assert "4 of 6 cells done, 0 failed, 2 missing" in wugbench("status out")
    assert substance("out")["unfinished"] == 2

    puppet.count_fits()
    assert "1 of 3 shards" in wugbench(submit)
    drain()
    assert puppet.count_fits() == 2
    assert substance("out") == substance("local")


def test_nothing_in_the_queue_is_submitted_twice(wugbench):
    wugbench(f"run {EXPERIMENT} --out local")
    submit = f"submit {EXPERIMENT} --shards 3 --out out -- --hold"
    wugbench(submit)
    jobs = queued()
    assert len(jobs) == 4
    assert "already in the queue" in refusal(submit, status=0)
    for other in ["--shards 2", "--shards 3 --seed 2"]:
        assert "is using the folder" in refusal(f"submit {EXPERIMENT} {other} --out out")
    assert queued() == jobs

    slurm(f"scancel {jobs[1]}")
    assert "1 of 3 shards" in wugbench(submit)
    assert sorted(queued("%K")) == ["1", "2", "3", "N/A", "N/A"]
    release_held_jobs()
    drain()
    assert substance("out") == substance("local")


def test_an_array_stays_within_the_limit(wugbench):
    wugbench(f"run {EXPERIMENT} --out local")
    notes = refusal(f"submit {EXPERIMENT} --shards 50 --out out", status=0)
    assert f"Slurm allows {MOST_TASKS} tasks" in notes
    drain()
    assert len(list(Path("out/slurm").iterdir())) == MOST_TASKS + 1
    assert substance("out") == substance("local")


def test_site_options_reach_the_array_and_the_report(wugbench):
    site = "--partition short --account lab --time 0:07:00"
    wugbench(f"submit {EXPERIMENT} --shards 2 --at-once 1 --jobs 2 {site} --out out -- --hold --mem=123M")
    assert queued("%P,%a,%l,%m,%r") == ["short,lab,7:00,123M,JobHeldUser"] * 3
    assert queued("%K,%c") == ["1,2", "2,2", "N/A,1"]
    assert "ArrayTaskThrottle=1" in " ".join(slurm("scontrol show job"))


@pytest.mark.parametrize(
    "options, message",
    [
        ("--partition nowhere", "invalid partition specified: nowhere"),
        ("--time soon", "Invalid --time"),
        ("-- --array=1-2", "use --shards"),
    ],
)
def test_a_bad_site_option_is_named_and_queues_nothing(options, message):
    assert message in refusal(f"submit {EXPERIMENT} --out out {options}")
    assert not queued()


@pytest.mark.parametrize("name", ["a b 'c' \"d\" $(touch ran) `touch ran` 5%j %%", "back\\slash"])
def test_odd_names_stay_text(wugbench, progress, monkeypatch, tmp_path, name):
    Path(f"in {name}").mkdir()
    Path("t.csv").rename(f"in {name}/{name}.csv")
    monkeypatch.chdir(f"in {name}")
    experiment = f"--data {shlex.quote(name)}.csv --learners majority,spa --repeats 2"
    wugbench(f"run {experiment} --out local")
    wugbench(f"submit {experiment} --shards 2 --out {shlex.quote(name)}")
    drain()
    assert substance(name) == substance("local")
    assert progress(name)["done"] == 4
    logs = [log.name for log in Path(name, "slurm").iterdir()]
    assert len(logs) == 3 and all(re.fullmatch(r"\d+_(\d|report)\.log", log) for log in logs)
    assert not list(tmp_path.rglob("ran"))


def test_data_that_changes_in_the_queue_gives_no_cell(wugbench, progress):
    wugbench(f"submit {EXPERIMENT} --shards 1 --out out -- --hold")
    Path("t.csv").write_text(Path("t.csv").read_text().replace("x1", "x2"))
    release_held_jobs()
    drain()
    (log,) = Path("out/slurm").glob("*_1.log")
    assert "has changed since it was submitted" in log.read_text()
    assert progress()["missing"] == 12


def test_the_node_listens_on_loopback_alone():
    ports = re.findall(r"Port=(\d+)", Path(os.environ["SLURM_CONF"]).read_text())
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = {address for _, address, _, state, *_ in sockets if state == "0A"}
    assert len(ports) == 2 and {f"0100007F:{int(port):04X}" for port in ports} <= listening
