"""Weka's and scikit-learn's decision trees, on tables of numbers."""

from __future__ import annotations

import select
import subprocess
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy.sparse import csc_matrix
from sklearn.tree import DecisionTreeClassifier

from peers.serving import Clock

WEKA_JAR = "/usr/share/java/weka.jar"
WARM_UP_ROWS = 2000

Matrix = NDArray[Any]


@dataclass
class Table:
    #: A nominal value is its index.
    inputs: Matrix
    #: The number of values of each input, or 0 if it is numeric.
    values: list[int]
    #: Rows by targets, each the index of a class.
    classes: Matrix


class Trees(Protocol):
    def fit(self, table: Table) -> float:
        """Returns the CPU seconds."""

    def predict(self, inputs: Matrix) -> Matrix: ...


class Weka:
    """J48 in a Java process of its own. `fit` raises TimeoutError after `limit` seconds of learning."""

    def __init__(self, options: str, folder: Path, warm_up: float, limit: float | None = None) -> None:
        self.options, self.file, self.warm_up, self.limit = options, folder / "rows.arff", warm_up, limit

    def write(self, inputs: Matrix, classes: Matrix) -> None:
        kinds = [
            "{" + ",".join(map(str, range(count))) + "}" if count else "numeric" for count in self.counts
        ]
        header = ["@relation rows", *(f"@attribute c{at} {kind}" for at, kind in enumerate(kinds)), "@data"]
        np.savetxt(self.file, np.hstack([inputs, classes]), "%g", ",", header="\n".join(header), comments="")

    def reply(self) -> bytes:
        assert self.java.stdout
        line: bytes = self.java.stdout.readline()
        if not line:
            raise RuntimeError("Weka has ended early")
        return line

    def fit(self, table: Table) -> float:
        self.targets = table.classes.shape[1]
        # J48 refuses a target with one class.
        self.counts = [*table.values, *np.maximum(table.classes.max(0) + 1, 2)]
        self.write(table.inputs, table.classes)
        source = Path(__file__).with_name("WekaTimed.java")
        command = ["java", "-XX:+UseSerialGC", "-XX:MaxRAMPercentage=60", "-cp", WEKA_JAR, str(source)]
        command += [str(self.file), str(self.targets), str(self.warm_up), self.options]
        # Unbuffered, so that `select` sees all that is unread.
        self.java = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        weakref.finalize(self, self.java.communicate)
        assert self.java.stdout
        self.reply()
        if not select.select([self.java.stdout], [], [], self.limit)[0]:
            self.java.kill()
            raise TimeoutError
        return float(self.reply())

    def predict(self, inputs: Matrix) -> Matrix:
        assert self.java.stdin
        self.write(inputs, np.zeros((len(inputs), self.targets)))
        self.java.stdin.write(f"{self.file}\n".encode())
        return np.array([self.reply().split() for _ in inputs]).astype(int)


class ScikitLearn:
    """One tree for each target. It has no nominal columns, so each value gets a column of its own."""

    def __init__(self, is_sparse: bool = False, **settings: object) -> None:
        self.is_sparse, self.settings = is_sparse, settings

    def columns(self, inputs: Matrix) -> Matrix:
        blocks = [
            column[:, None] == np.arange(count) if count else column[:, None]
            for column, count in zip(inputs.T, self.values)
        ]
        # The layout in which it reads a column fastest.
        return np.asfortranarray(np.hstack(blocks), np.float32)

    def fit(self, table: Table) -> float:
        sklearn.set_config(skip_parameter_validation=True)
        self.values = table.values
        self.grow(table.inputs[:WARM_UP_ROWS], table.classes[:WARM_UP_ROWS])
        return self.grow(table.inputs, table.classes)

    def grow(self, inputs: Matrix, classes: Matrix) -> float:
        columns = csc_matrix(self.columns(inputs)) if self.is_sparse else self.columns(inputs)
        self.trees = [DecisionTreeClassifier(random_state=0, **self.settings) for _ in classes.T]
        with Clock() as clock:
            for tree, target in zip(self.trees, classes.T):
                tree.fit(columns, target, check_input=False)
        return clock.seconds

    def predict(self, inputs: Matrix) -> Matrix:
        columns = self.columns(inputs)
        return np.stack([tree.predict(columns) for tree in self.trees], 1)
