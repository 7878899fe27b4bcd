"""Models of questions, in SWI-Prolog and behind `filter`."""

import json
import random
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

# Each is one token: marks are split off the ends of words only.
ODD = r"""o'clock n't ' a''b " a"b \ a\n % a/*b a.b é Ünal 日本 X_1 [ | 007 gap""".split()
FAQ = "How do I reset my password?\tUse the link.\nWhere is the office?\n"


def write_lines(path, lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines))


def write_table(path, rows):
    def quoted(cell):
        return '"' + cell.replace('"', '""') + '"'

    write_lines(path, ["sentence,label", *(",".join(map(quoted, row)) for row in rows)])


def labels_agreed_with_prolog(wugbench, sentences):
    """The labels from the model in `m`. Prolog gets character codes, so no quoting here can hide a fault."""
    write_table("held-out.csv", [(text, "other") for text in sentences])
    ours = wugbench("predict --model m held-out.csv").splitlines()
    Path("model.pl").write_text(wugbench("explain --model m --format prolog"))
    codes = [[list(map(ord, token)) for token in sentence.split()] for sentence in sentences]
    write_lines("held-out.pl", (f"held_out({json.dumps(sentence)})." for sentence in codes))
    goal = (
        "set_stream(user_output, encoding(utf8)),"
        "forall(held_out(Codes), (maplist(atom_codes, Tokens, Codes), classify(Tokens, L), writeln(L)))"
    )
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "model.pl", "held-out.pl"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(ours) == len(sentences)
    assert list(zip(sentences, done.stdout.splitlines())) == list(zip(sentences, ours))
    return ours


@pytest.mark.parametrize(
    "learner",
    [
        "ilp",
        "ilp:ambiguity=any",
        "ilp:ambiguity=distance",
        "frames",
        "frames:ambiguity=any:paper_classes=true",
        "frames:ambiguity=distance",
    ],
)
def test_prolog_classifies_held_out_sentences_as_predict_does(wugbench, learner):
    lines = (ROOT / "datasets/data/questions/sentences.tsv").read_text().splitlines()[1:]
    rows = [line.split("\t")[:2] for line in lines]
    write_table("train.csv", rows[:2500])
    wugbench(f"train --data train.csv --as text --learner {learner} --model m")
    # Prolog takes tokens, so keep the sentences whose tokens are what spaces separate.
    plain = [text for text, _ in rows[2500:] if all(word.isalnum() or word == "," for word in text.split())]
    assert set(labels_agreed_with_prolog(wugbench, plain[:500])) == {"question", "other"}


@pytest.mark.parametrize("learner, by_class", [("ilp", False), ("ilp", True), ("frames", True)])
def test_prolog_takes_odd_characters_in_words_classes_and_labels(wugbench, learner, by_class):
    draw = random.Random(1)
    fillers = [f"noun{number}" for number in range(200)]

    def sentence(first):
        return " ".join([first, *draw.choices(fillers, k=draw.randint(1, 2))])

    odd, plain = 'it\'s 100% \\ "odd"', "plain"
    rows = [(sentence(word), odd) for word in ODD * 12]
    write_table("train.csv", rows + [(sentence(word), plain) for word in fillers * 3])
    classes = (f"{word}\tC'{index}\\é" if by_class else f"{word}\tN" for index, word in enumerate(ODD))
    write_lines("tags.tsv", ["word\tclass", *(f"{word}\tN" for word in fillers), *classes])
    wugbench(f"train --data train.csv --as text --lexicon tags.tsv --learner {learner} --model m")
    held_out = [sentence(word) for word in ODD + fillers + ["unlisted", "Élan", "ÜNAL", "9th"]]
    assert set(labels_agreed_with_prolog(wugbench, held_out)) == {odd, plain}
    # The odd characters are in the clauses themselves, and not only in the lexicon.
    assert ("tag('C\\'0\\\\é')" if by_class else "word('o\\'clock')") in Path("model.pl").read_text()


def test_filter_has_three_outcomes(wugbench):
    Path("faq.tsv").write_text(FAQ)
    sentences = [
        "how do i RESET my password",
        "Where is the office",
        "Can you send it?",
        "The report is late.",
    ]
    write_lines("input", sentences)
    rows = [line.split("\t") for line in wugbench("filter --faq faq.tsv input").splitlines()]
    assert [row[:2] for row in rows] == list(map(list, zip(["faq", "faq", "frame", "deeper"], sentences)))
    assert [row[2] for row in rows[:2]] == ["Use the link.", "Where is the office?"]
    assert rows[2][2].startswith("question if [AUX") and not any(rows[3][2:])
    stages = [line.split("\t")[0] for line in wugbench("filter input").splitlines()]
    assert stages == ["frame", "frame", "frame", "deeper"]


@pytest.mark.parametrize(
    "lexicon",
    [
        "IP: wer was\nV: kommt schläft singt\nNAME: Anna Otto\n",
        "wer IP\nwas IP\nkommt V\nschläft V\nsingt V\nAnna NAME\nOtto NAME\n",
    ],
    ids=["by class", "by word"],
)
def test_a_users_lexicon_is_used_and_travels_with_the_model(wugbench, lexicon):
    Path("tags.txt").write_text(lexicon)
    starts = {"wer": "question", "Anna": "other"}
    rows = [(f"{word} {verb}", label) for word, label in starts.items() for verb in ["kommt", "schläft"]]
    write_table("train.csv", rows)
    wugbench("train --data train.csv --as text --lexicon tags.txt --learner frames --model m")
    Path("tags.txt").unlink()
    assert "question if [IP V]" in wugbench("explain --model m")
    held_out = ["was singt", "Wer singt", "Otto singt", "wer tanzt"]
    assert labels_agreed_with_prolog(wugbench, held_out) == ["question", "question", "other", "other"]
    write_lines("input", held_out)
    rows = [line.split("\t") for line in wugbench("filter --model m input").splitlines()]
    assert [row[0] for row in rows] == ["frame", "frame", "deeper", "deeper"]
    assert rows[0][2] == "question if [IP V]"
