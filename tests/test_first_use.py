"""What a newcomer meets first: `init`, the help, completions, and plain output."""

import contextlib
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import attempt, refusal

RUN = "run --data t.csv --learners majority,spa --repeats 2"
COLOUR = re.compile(r"\x1b\[[\d;]*m")


def commands_in(help_text):
    listed = help_text.partition("Commands:\n")[2].partition("\n\n")[0]
    return [name for name in re.findall(r"^  (\S+)", listed, re.M) if name != "help"]


def examples_in(help_text):
    """The arguments of each call of the program, without the shell around it or the note beside it."""
    section = "".join(re.findall(r"^Examples?:\n(.*?)(?:\n\n|\Z)", help_text, re.M | re.S))
    return re.findall(r"\bwugbench (.*?)(?: [|>&]|  |$)", section, re.M)


def on_a_terminal(arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    screen, terminal = pty.openpty()
    command = ["wugbench", *shlex.split(arguments)]
    environment = {**inherited, "TERM": "xterm", **variables}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment), open(screen, "rb", 0):
        os.close(terminal)
        shown = b""
        # A terminal that has been closed gives an error in place of an end.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    return shown.decode()


def test_init_writes_an_experiment_that_runs(wugbench, run):
    wugbench("init")
    results = run("experiment.toml --repeats 1")
    assert {cell["status"] for cell in results["cells"]} == {"ok"}
    assert {cell["train_size"] for cell in results["cells"]} == {100, 1000}


@pytest.mark.parametrize("name", ["mine.toml", "mine"])
def test_init_overwrites_nothing(wugbench, name):
    Path("mine.toml").write_text("precious")
    assert "mine.toml exists" in refusal(f"init {name}")
    assert Path("mine.toml").read_text() == "precious"


def test_every_command_has_an_example(wugbench):
    commands = commands_in(wugbench("--help"))
    assert {"run", "completions"} <= set(commands)
    examples = {command: examples_in(wugbench(f"{command} --help")) for command in commands}
    assert [name for name in commands if not any(line.startswith(name) for line in examples[name])] == []


def test_the_examples_parse(wugbench):
    pages = [wugbench(f"{command} --help") for command in ["", *commands_in(wugbench("--help"))]]
    examples = {example for page in pages for example in examples_in(page)}
    assert "wug spling" in examples
    for example in examples:
        # The parser checks each word up to --help, and then nothing runs. It comes before any `--`.
        words = shlex.split(example)
        own = words[: words.index("--")] if "--" in words else words
        assert "Usage:" in wugbench(shlex.join([*own, "--help"])), example


@pytest.mark.parametrize("words, completion", [("subm", "submit"), ("run --sha", "--shard")])
def test_bash_completes(wugbench, words, completion):
    script = f"""
        source <(wugbench completions bash)
        COMP_WORDS=(wugbench {words})
        COMP_CWORD={len(words.split())}
        [[ $(complete -p wugbench) =~ -F\\ ([^ ]+) ]]
        "${{BASH_REMATCH[1]}}" wugbench "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-ec", script], text=True).split() == [completion]


@pytest.mark.parametrize("arguments", ["--help", "run --nonsense", "list learners", RUN])
def test_piped_output_is_plain_and_no_color_is_heeded(table, arguments):
    shown = on_a_terminal(arguments, NO_COLOR="1")
    assert shown and not COLOUR.search(shown)
    piped = attempt(f"{arguments} --out piped" if arguments == RUN else arguments)
    assert "\x1b" not in piped.stdout + piped.stderr


def test_a_terminal_gets_colour_by_default():
    assert COLOUR.search(on_a_terminal("--help"))
