"""Each output, read by the program that it is meant for."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import numpy
import pandas
import pytest
from conftest import ROOT
from playwright.sync_api import sync_playwright
from scipy import stats

AWKWARD = ["<b>&", "50%_a", "=1+1", "it's", "$(x)", "\\end{x}", '[a"b]', "</script><img src=x>"]


@pytest.fixture
def awkward(run):
    rows = [(AWKWARD[row % 8], row, AWKWARD[(row + 1) % 8]) for row in range(80)]
    pandas.DataFrame(rows, columns=["a&b", "size_1", "label"]).to_csv("<i>50%_&.csv", index=False)
    return run(
        "--data '<i>50%_&.csv' --learners spa,majority,prod-srn:epochs=1:rate=0 "
        "--repeats 2 --train-size 30,60"
    )


def test_results_follow_their_schema(awkward):
    jsonschema.validate(awkward, json.loads(Path("out/results.schema.json").read_text()))


def test_the_report_compiles_and_the_plots_parse(awkward):
    subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"], cwd="out", check=True
    )
    text = subprocess.check_output(["pdftotext", "out/report.pdf", "-"], text=True)
    assert all(word in text for word in ["<b>&", "=1+1", "$(x)", "\\end{x}"])
    plots = list(Path("out/plots").glob("*.svg"))
    assert len(plots) == 5
    assert all("<i>50%_&" in "".join(ElementTree.parse(plot).getroot().itertext()) for plot in plots)


def test_pandas_and_r_read_the_tidy_files(awkward):
    cells, items = pandas.read_csv("out/cells.csv"), pandas.read_csv("out/items.csv")
    from_items = items.groupby(["label", "train_size", "repeat"])["correct"].mean()
    from_cells = cells.set_index(["label", "train_size", "repeat"])["test_accuracy"].sort_index()
    assert numpy.allclose(from_items, from_cells) and len(cells) == 12
    script = 'cat(nrow(read.csv("out/cells.csv")), sum(read.csv("out/items.csv")$correct))'
    assert subprocess.check_output(["Rscript", "-e", script], text=True) == f"12 {items['correct'].sum()}"


def test_the_page_works_offline_and_filters_its_items(awkward):
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(Path("out/report.html").resolve().as_uri())
        assert page.locator("h2").first.inner_text() == "Findings"
        assert (page.locator("svg").count(), page.locator("img, b, i").count()) == (5, 0)

        shown = page.locator("details.items tbody tr:visible")
        everything = shown.count()
        page.fill("details.items input", "<b>&")
        assert 0 < shown.count() < everything and all("<b>&" in row for row in shown.all_inner_texts())
        page.fill("details.items input", "")
        page.select_option("select[data-wrong=true]", label="majority")
        assert shown.count() == page.locator("details.items td.wrong:nth-child(5)").count() > 0
        assert (len(requests), errors) == (1, [])


def fits_and_items_interval(first, second, groups, allowance):
    """A difference's interval, from a table of repeats by groups of items."""
    values = [hits(a) - hits(b) for a, b in zip(first, second)]
    means, repeats = numpy.array([value.mean() for value in values]), len(values)
    shares = pandas.concat(
        [
            pandas.Series((value - value.mean()) / len(value)).groupby(own or list(range(len(value)))).sum()
            for value, own in zip(values, groups * repeats if len(groups) == 1 else groups)
        ],
        axis=1,
    ).fillna(0)
    products, count = (shares.T @ shares).to_numpy(), len(shares)
    shared = max(products[~numpy.eye(repeats, dtype=bool)].mean(), 0) * count / (count - 1)
    margin = numpy.hypot(
        stats.t.ppf(0.975, repeats - 1) * stats.sem(means),
        stats.t.ppf(0.975, count - 1) * numpy.sqrt(allowance * shared),
    )
    return [means.mean() - margin, means.mean() + margin]


def hits(cell):
    bits = numpy.unpackbits(numpy.frombuffer(bytes.fromhex(cell["hits"]), numpy.uint8), bitorder="little")
    return bits[: cell["test_size"]].astype(float)


def test_the_committed_statistics_are_scipys():
    results, plan = (
        json.loads((ROOT / f"results/quick/{name}.json").read_text()) for name in ["results", "plan"]
    )
    groups = {study["name"]: tests["groups"] for study, tests in zip(plan["studies"], plan["tests"])}
    cells = {}
    for cell in results["cells"]:
        cells.setdefault((cell["study"], cell["step"], cell["label"]), []).append(cell)
    checked = set()
    for pair in results["comparisons"]:
        first, second = (cells[pair["study"], pair["step"], pair[side]] for side in ("first", "second"))
        interval = pair["interval"] or {}
        method = interval.get("method")
        if method == "t":
            accuracies = ([cell["test_accuracy"] for cell in side] for side in (first, second))
            assert pair["p"] == pytest.approx(stats.ttest_rel(*accuracies).pvalue, rel=1e-6)
        elif method == "fits-and-items":
            allowance = 1.75 if pair["study"] == "past-tense" else 1
            expected = fits_and_items_interval(first, second, groups[pair["study"]], allowance)
            assert [interval["low"], interval["high"]] == pytest.approx(expected, abs=1e-6)
            assert (pair["p"] < 0.05) == (interval["low"] > 0)
        elif method == "items" and pair["study"] == "attachment":
            test = pair["mcnemar"]
            exact = stats.binomtest(test["first_only"], test["first_only"] + test["second_only"]).pvalue
            assert pair["p"] == pytest.approx(exact, rel=1e-6)
        checked.add(method)
    assert checked >= {"t", "fits-and-items", "items"}
    friedman = stats.friedmanchisquare(*(learner["accuracies"] for learner in results["ranking"]["learners"]))
    assert results["ranking"]["friedman_p"] == pytest.approx(friedman.pvalue)


def test_prolog_and_graphviz_take_spas_explanations(wugbench):
    pairs = [
        ("it's", "it'sd"),
        ("a\\b", "a\\bt"),
        ("é%", "é%t"),
        ('"&', '"&d'),
        ("kab", "kabt"),
        ("is", "isd"),
    ]
    Path("t.tsv").write_text("".join(f"{stem}\t{form}\n" for stem, form in pairs))
    wugbench("train --data t.tsv --as inflection --representation left --learner spa --model m")
    stems = [stem for stem, _ in pairs] + ["zab", "x's", "q"]
    Path("stems").write_text("\n".join(stems))
    Path("forest.pl").write_text(wugbench("explain --model m --format prolog"))
    goal = (
        "forall(member(Codes, " + str([[ord(letter) for letter in stem] for stem in stems]) + "), ("
        "findall(R=C, (nth1(I, Codes, Code), char_code(C, Code), format(atom(R), '~d', [I])), In),"
        "answer(In, Out),"
        "forall(member(S, Out), (S == '' -> write('$') ; write(S))), nl))"
    )
    done = subprocess.run(
        ["swipl", "-q", "-g", f"set_stream(user_output, encoding(utf8)), {goal}", "-t", "halt", "forest.pl"],
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == (wugbench("predict --model m stems"), "")
    graph = subprocess.check_output(
        ["dot", "-Tsvg"], input=wugbench("explain --model m --format dot"), text=True
    )
    assert all(f"{letter} (1)" in "".join(ElementTree.fromstring(graph).itertext()) for letter in '\\"&')


def test_prolog_gives_the_lifted_rules_answers_and_only_for_verbs(wugbench):
    wugbench("train --task past-tense --learner spa-lgg --model m")
    Path("rules.pl").write_text(wugbench("explain --model m --format prolog"))
    verbs = pandas.read_csv(ROOT / "datasets/data/verbs/verbs.tsv", sep="\t", keep_default_na=False)
    Path("stems").write_text("\n".join(verbs["stem_1char"]))
    Path("stems.pl").write_text("".join(f"stem('{stem}').\n" for stem in verbs["stem_1char"]))

    def prolog(goal, *files):
        command = ["swipl", "-q", "-g", goal, "-t", "halt", "rules.pl", *files]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.stderr == ""
        return done.stdout

    write = "forall(member(S, Past), (S == '' -> write('$') ; write(S))), nl"
    every_stem = f"forall(stem(A), (atom_chars(A, Stem), inflect(Stem, [], Past), {write}))"
    assert prolog(every_stem, "stems.pl") == wugbench("predict --model m stems")
    by_class = "forall(example(Word), (past(Word, Past) -> writeln(Past) ; writeln(none)))"
    assert prolog(by_class, str(ROOT / "examples/word-classes.pl")) == "[p,l,I,p,t]\nnone\nnone\n"
