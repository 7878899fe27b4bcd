import json
from itertools import product
from pathlib import Path

import pytest
from conftest import ROOT

TREE = """
import pickle
from sklearn.feature_extraction import DictVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
import settings, wugbench

class Tree:
    def fit(self, data):
        print("chatter on standard output")
        if data.kind != "table":
            raise wugbench.Unsupported("tables only")
        tree = DecisionTreeClassifier(max_depth=settings.DEPTH, random_state=data.seed)
        self.model = make_pipeline(DictVectorizer(), tree)
        self.model.fit([e.as_dict() for e in data.train], [e.answer for e in data.train])
    def predict(self, examples):
        return self.model.predict([e.as_dict() for e in examples])
    def beliefs(self, examples):
        rows = self.model.predict_proba([e.as_dict() for e in examples])
        return [dict(zip(self.model.classes_, row)) for row in rows]
    def score(self, examples):
        return [beliefs.get(e.answer, 0) for e, beliefs in zip(examples, self.beliefs(examples))]
    def top(self, examples, count):
        return [sorted(b.items(), key=lambda pair: -pair[1])[:count] for b in self.beliefs(examples)]
    def explain(self, examples):
        return f"{self.model[-1].get_n_leaves()} leaves"
    def save(self):
        return pickle.dumps(self.model)
    def load(self, saved):
        self.model = pickle.loads(saved)

wugbench.serve(Tree)
"""
EXTERNAL = "--external 'tree=python3 tree.py'"


@pytest.fixture(autouse=True)
def learner(wugbench):
    Path("wugbench.py").write_text(wugbench("helper"))
    Path("tree.py").write_text(TREE)
    Path("settings.py").write_text("DEPTH = 2")
    rows = (f"{size},é,{['klein', 'mittel', 'groß'][size // 20]}\n" for size in range(60))
    Path("t.csv").write_text("size,other,label\n" + "".join(rows))


def test_an_edit_to_an_imported_module_runs_the_cells_again(run):
    arguments = f"--data t.csv --test-data t.csv --repeats 1 --learners tree {EXTERNAL}"
    first = run(arguments)["cells"][0]
    assert first["test_accuracy"] == 1
    assert run(arguments)["cells"][0] == first
    Path("settings.py").write_text("DEPTH = 1  # a stump")
    assert run(arguments)["cells"][0]["test_accuracy"] == pytest.approx(2 / 3)


def test_an_exception_fails_the_cell_and_unsupported_skips_it(run):
    failed = run(f"--data t.csv --repeats 1 --learners tree:depht=3 {EXTERNAL}", status=1)["cells"][0]
    assert failed["status"] == "failed" and "TypeError" in failed["reason"]
    skipped = run(f"--task past-tense --repeats 1 --learners tree {EXTERNAL}")["cells"][0]
    assert (skipped["status"], skipped["reason"]) == ("skipped", "tables only")


def test_a_saved_model_scores_ranks_and_explains(wugbench):
    wugbench(f"train --data t.csv --learner tree --model m {EXTERNAL}")
    Path("in.csv").write_text("size,other,label\n55,é,klein\n")
    answers = wugbench(f"predict --model m --top 2 --score in.csv {EXTERNAL}")
    assert answers == "groß\t1.0\tklein\t0.0\tklein\t0.0\n"
    assert wugbench(f"explain --model m {EXTERNAL}") == "3 leaves"


def test_the_transformer_learns_a_suffix_and_scores_wugs(wugbench, run, monkeypatch):
    Path("wugbench.py").write_text(wugbench("helper"))
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    stems = ["".join(letters) for letters in product("bdkmp", "aeiou", "flnrst", "aio")]
    Path("verbs.tsv").write_text("".join(f"{stem}\t{stem}n\tV;PST\n" for stem in stems))
    judged = [
        (stem, ending, rating) for stem in ["bafe", "dulu", "kinu"] for ending, rating in [("n", 7), ("k", 1)]
    ]
    rows = "".join(f"{stem},{stem}{ending},{rating}\n" for stem, ending, rating in judged)
    Path("wugs.csv").write_text("stem,form,rating\n" + rows)
    external = f"transformer={ROOT}/target/torch/bin/python {ROOT}/examples/transformer.py"
    results = run(
        f"--data verbs.tsv --wugs wugs.csv --repeats 1 --learners transformer --external '{external}'"
    )
    assert results["summary"][0]["test_accuracy"] > 0.9
    (cell,) = Path("out/cells").iterdir()
    scores = json.loads(cell.read_text())["outcome"]["wugs"]["scores"]
    assert all(usual > other for usual, other in zip(scores[::2], scores[1::2]))
