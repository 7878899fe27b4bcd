"""The learner protocol, for peers that keep their own clock.

The usual helper charges all of `fit`. A peer must not pay for warming up, or for turning JSON into arrays.
"""

from __future__ import annotations

import gc
import json
import sys
import time
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Protocol, TypedDict, TypeVar

Key = TypeVar("Key", bound=Hashable)
Options = dict[str, Any]


class Example(TypedDict):
    bindings: list[tuple[str, str, float]]
    features: dict[str, float]
    symbols: list[str]


class Training(TypedDict):
    seed: int
    train: list[Example]
    lexicon: dict[str, list[tuple[str, float]]]


class Peer(Protocol):
    def fit(self, training: Training) -> float:
        """Returns the CPU seconds of the learning itself."""

    def predict(self, examples: list[Example]) -> list[str]: ...


class Clock:
    """Sums the CPU seconds, of all threads, that pass within its `with` blocks."""

    seconds = 0.0

    def __enter__(self) -> Clock:
        self.start = time.process_time()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds += time.process_time() - self.start


def numbered(keys: Iterable[Key], first: int = 0) -> dict[Key, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(keys), first)}


def fillers(example: Example) -> list[str]:
    return [filler for _, filler, _ in example["bindings"]]


def serve(make: Callable[[Options], Peer]) -> None:
    # A collection would walk the whole parsed request, on the peer's clock.
    gc.disable()
    for line in sys.stdin.buffer:
        request = json.loads(line)
        reply: dict[str, object]
        if request["op"] == "hello":
            peer, reply = make(request["options"]), {"protocol": 1}
        elif request["op"] == "fit":
            reply = {"cpu_s": peer.fit(request)}
        else:
            reply = {"answers": peer.predict(request["inputs"])}
        print(json.dumps(reply), flush=True)
