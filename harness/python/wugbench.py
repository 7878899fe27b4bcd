"""Turns a Python class into a wugbench learner. It needs only the standard library.

    import wugbench

    class Mine:
        def __init__(self, **options): ...      # from --learners mine:KEY=VALUE
        def fit(self, data): ...                # a wugbench.Data
        def predict(self, examples): ...        # one answer, as text, for each wugbench.Example

    wugbench.serve(Mine)

These methods are optional:

    score(examples)       the belief in each example's `answer`, from 0 to 1
    top(examples, count)  for each example, (answer, score) pairs with the best first
    explain(examples)     text for `wugbench explain`
    save() and load(b)    bytes; without them, a saved model is fitted again when it is opened
"""

from __future__ import annotations

import base64
import json
import os
import random
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

PROTOCOL = 1


class Unsupported(Exception):
    """Raise it in `fit` to skip data that the learner cannot serve. The table shows the message."""


@dataclass
class Example:
    #: The input as people write it, without its features: a lemma, a sentence, a row.
    text: str
    #: (role, filler, weight). A filler is a symbol, a number, or None if it is missing.
    bindings: list[tuple[str, str | float | None, float]]
    #: Each feature's weight: morphological tags, event semantics, or a text's words.
    features: dict[str, float]
    #: The target as text and as symbols. A test example has neither.
    answer: str = ""
    symbols: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, float]:
        """Named numbers, as scikit-learn's DictVectorizer takes them."""
        values = dict(self.features)
        for role, filler, weight in self.bindings:
            if filler is None:
                values[f"{role} is missing"] = 1.0
            elif isinstance(filler, str):
                values[f"{role}={filler}"] = weight
            else:
                values[role] = filler
        return values


@dataclass
class Data:
    train: list[Example]
    #: From --dev-data or --dev-share; otherwise empty.
    validation: list[Example]
    #: Give it to every random generator. Python's own is already seeded.
    seed: int
    #: inflection, table, text, attachment or sentences.
    kind: str
    #: The names of the target columns. With several, tabs separate the labels of an answer.
    targets: list[str]


def serve(make: Callable[..., Any], family: str | None = None) -> None:
    """Answers wugbench until it closes the input.

    `family` is symbolic, connectionist, linear or baseline, and sets the colour in plots.
    """
    # Whatever the learner or a C library prints goes to standard error, and not into a reply.
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    learner: Any = None
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            if request["op"] == "hello":
                learner = make(**request["options"])
                abilities = [name for name in ("score", "top", "explain", "save") if hasattr(learner, name)]
                reply = {"protocol": PROTOCOL, "family": family, "abilities": abilities}
            else:
                reply = _answer(learner, request)
            if request["op"] in ("hello", "fit"):
                reply["files"] = _own_files()
            text = json.dumps(reply, allow_nan=False)
        except Unsupported as reason:
            text = json.dumps({"unsupported": str(reason)})
        except Exception as error:
            traceback.print_exc()
            text = json.dumps({"error": f"{type(error).__name__}: {error}"})
        sys.stdout.flush()
        print(text, file=replies, flush=True)


def _answer(learner: Any, request: dict[str, Any]) -> dict[str, Any]:
    inputs, train, validation = (
        [Example(**item) for item in request.get(name, [])] for name in ("inputs", "train", "validation")
    )
    reply: dict[str, Any] = {}
    op = request["op"]
    start = _cpu_seconds()
    if op == "fit":
        random.seed(request["seed"])
        learner.fit(Data(train, validation, request["seed"], request["kind"], request["targets"]))
    elif op == "predict":
        reply["answers"] = [str(answer) for answer in learner.predict(inputs)] if inputs else []
    elif op == "score":
        reply["scores"] = [float(score) for score in learner.score(inputs)] if inputs else []
    elif op == "top":
        lists = learner.top(inputs, request["count"]) if inputs else []
        reply["candidates"] = [[(str(answer), float(score)) for answer, score in pairs] for pairs in lists]
    elif op == "explain":
        reply["text"] = str(learner.explain(inputs))
    elif op == "save":
        reply["model"] = base64.b64encode(learner.save()).decode()
    elif op == "load":
        learner.load(base64.b64decode(request["model"]))
    else:
        raise ValueError(f"unknown request {op}")
    reply["cpu_s"] = _cpu_seconds() - start
    return reply


def _cpu_seconds() -> float:
    """Of all threads, and of the child processes that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _own_files() -> list[str]:
    """The loaded modules that are not installed libraries. Editing one makes the cells run again."""
    libraries = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))
    paths = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return sorted(
        os.path.abspath(path)
        for path in paths
        if isinstance(path, str)
        and not path.startswith(libraries)
        and "-packages" not in path
        and os.path.isfile(path)
    )
