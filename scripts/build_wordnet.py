#!/usr/bin/env python3
"""Write the part of WordNet 3.0 that wugbench embeds.

Usage: build_wordnet.py WORDNET_DIR OUT_DIR, where Debian's `wordnet-base` has /usr/share/wordnet.

For nouns and for verbs it writes three files:
  synsets     a name, then the line numbers (from 0) of its hypernyms
  lemmas      a one-word lemma, and the line numbers of its senses, commonest first
  exceptions  an irregular form, and its lemma
"""

import sys
from pathlib import Path


def rows(path: Path) -> list[list[str]]:
    """The fields of each line, without the licence at the top."""
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def build(source: Path, out: Path, part: str) -> None:
    senses = {row[0]: row[-int(row[2]) :] for row in rows(source / f"index.{part}")}
    names, parents = {}, {}
    for row in rows(source / f"data.{part}"):
        offset, word, pointers = row[0], row[4].lower(), row[: row.index("|")]
        names[offset] = f"{word}.{senses[word].index(offset) + 1}"
        parents[offset] = [pointers[place + 1] for place, mark in enumerate(pointers) if mark in ("@", "@i")]
    words = {lemma: offsets for lemma, offsets in senses.items() if "_" not in lemma}

    kept, waiting = set(), [offset for offsets in words.values() for offset in offsets]
    while waiting:
        if (offset := waiting.pop()) not in kept:
            kept.add(offset)
            waiting += parents[offset]
    numbers = {offset: str(number) for number, offset in enumerate(sorted(kept))}
    tables = {
        "synsets": [[names[offset], *(numbers[parent] for parent in parents[offset])] for offset in numbers],
        "lemmas": [[lemma, *(numbers[offset] for offset in offsets)] for lemma, offsets in words.items()],
        "exceptions": [row[:2] for row in rows(source / f"{part}.exc") if "_" not in row[0]],
    }
    for name, table in tables.items():
        (out / f"{part}-{name}.txt").write_text("".join(" ".join(row) + "\n" for row in table))


if __name__ == "__main__":
    for part in ("noun", "verb"):
        build(Path(sys.argv[1]), Path(sys.argv[2]), part)
