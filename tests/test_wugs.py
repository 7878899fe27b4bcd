"""Wug tests and growing vocabularies. Every judgement here is made up."""

import itertools
import json
import random
import subprocess
from pathlib import Path

import numpy
import pandas
import pytest
from conftest import ROOT
from scipy import stats

STEMS = ["splɪŋ", "blɪk", "klid", "fɹɪŋk", "plip", "dɹaɪs", "tʃul", "glɪt"]
REGULAR = ["splɪŋd", "blɪkt", "klidɪd", "fɹɪŋkt", "plipt", "dɹaɪst", "tʃuld", "glɪtɪd"]
IRREGULAR = ["splʌŋ", "blʌk", "klɛd", "fɹæŋk", "plɛpt", "dɹoʊs", "tʃoʊl", "glɪt"]
# Ties, so that Spearman's ranks have to be averaged.
RATINGS = [4.5, 6.5, 4.5, 5, 5.5, 6, 6.5, 5.25, 5.5, 2.5, 5, 4.75, 4, 3.25, 2.5, 4]
PAIRS = list(zip(STEMS * 2, REGULAR + IRREGULAR))
PARTS = {True: slice(0, 8), False: slice(8, 16)}
ENGLISH = "--task past-tense --wugs study.csv --learners analogy --repeats 1"


def write_study(columns, rows, name="study.csv", **options):
    pandas.DataFrame(rows, columns=["stem", "form", *columns]).to_csv(name, index=False, **options)


def write_ratings(**options):
    write_study(["rating"], [(*pair, rating) for pair, rating in zip(PAIRS, RATINGS)], **options)


def agreements(results, measure, label="analogy"):
    (test,) = results["wugs"]
    return {
        row["regular"]: row
        for row in test["agreements"]
        if (row["measure"], row["label"]) == (measure, label)
    }


def assert_scipy_agrees(results, measure, people, label="analogy"):
    scores = numpy.array([cell["wugs"]["scores"] for cell in results["cells"] if cell["label"] == label])
    for regular, part in PARTS.items():
        row = agreements(results, measure, label)[regular]
        assert row["items"] == 8
        for name, correlate in [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)]:
            pooled, *by_seed = (correlate(fit[part], people[part])[0] for fit in [scores.mean(0), *scores])
            assert row[name]["pooled"] == pytest.approx(pooled)
            assert row[name]["by_seed"] == pytest.approx(by_seed)
            assert row[name]["interval"][0] <= pooled <= row[name]["interval"][1]


def test_correlations_with_ratings_are_scipys(run):
    write_ratings()
    results = run("--task past-tense --wugs study.csv --learners mgl,analogy --repeats 3")
    for label in ["mgl", "analogy"]:
        assert_scipy_agrees(results, "rating", RATINGS, label)
    assert results["wugs"][0]["ceilings"] == []


def test_the_correlated_scores_are_those_of_predict(wugbench, run):
    write_ratings()
    (cell,) = run("--task past-tense --wugs study.csv --learners affix-rules --repeats 1")["cells"]
    wugbench("data export --task past-tense --repeats 1 --out splits")
    wugbench(f"train --data splits/{cell['split']}/train.tsv --learner affix-rules --model m")
    Path("pairs.tsv").write_text("splIN\tsplINd\nblIk\tblIkt\nklid\tklidId\n")
    scores = [
        float(line.split()[-1]) for line in wugbench("predict --model m --score pairs.tsv").splitlines()
    ]
    assert cell["wugs"]["scores"][:3] == pytest.approx(scores, abs=1e-3)


def test_productions_are_shares_of_their_stem_whether_counted_or_listed(run):
    counts = numpy.array([[4, 19, 6, 9, 12, 15, 30, 7], [11, 1, 8, 5, 3, 2, 1, 6]])
    write_study(["count"], [(*pair, count) for pair, count in zip(PAIRS, counts.flat)])
    shares = counts / counts.sum(0)
    counted = run(ENGLISH)
    assert_scipy_agrees(counted, "production", shares.flatten())
    assert dict(counted["wugs"][0]["kinds"])["people"]["regular"] == pytest.approx(shares[0].mean())

    first = [0] * 8 + list(counts[0])
    rows = [
        (*pair, f"p{start + n}")
        for pair, start, count in zip(PAIRS, first, counts.flat)
        for n in range(count)
    ]
    write_study(["participant"], rows)
    assert agreements(run(ENGLISH), "production") == agreements(counted, "production")


@pytest.mark.parametrize("people", [2, 6])
def test_the_ceiling_is_the_stepped_up_correlation_between_halves(run, people):
    ratings = (RATINGS + numpy.random.default_rng(1).normal(0, 0.6, (people, 16))).round(1)
    rows = [(*pair, f"p{who}", rating) for who in range(people) for pair, rating in zip(PAIRS, ratings[who])]
    write_study(["participant", "rating"], rows)
    results = run(ENGLISH)
    assert_scipy_agrees(results, "rating", ratings.mean(0))
    ceilings = {row["regular"]: row["reliability"] for row in results["wugs"][0]["ceilings"]}
    for regular, part in PARTS.items():
        halves = (
            (ratings[list(half), part].mean(0), numpy.delete(ratings, half, 0)[:, part].mean(0))
            for half in itertools.combinations(range(people), people // 2)
        )
        r = numpy.mean([stats.pearsonr(*both)[0] for both in halves])
        # Two people can be halved in one way only; for more, the program samples the ways.
        assert ceilings[regular] == pytest.approx(2 * r / (1 + r), abs=1e-9 if people == 2 else 0.01)


@pytest.mark.parametrize(
    "options, title",
    [
        ({"sep": "\t"}, ""),
        ({"sep": ";", "decimal": ","}, ""),
        ({"encoding": "utf-8-sig", "lineterminator": "\r\n"}, ""),
        ({"sep": "\t", "encoding": "utf-16"}, ""),
        ({}, "Ratings of invented verbs\n"),
        ({}, "Ratings of invented verbs,,\n,,\n"),
        ({"sep": ";", "decimal": ","}, "Ratings, spring term\n\n"),
    ],
)
def test_a_study_gives_the_same_result_however_it_is_saved(run, options, title):
    write_ratings()
    expected = run(ENGLISH)["wugs"]
    write_ratings(**options)
    Path("study.csv").write_bytes(title.encode() + Path("study.csv").read_bytes())
    assert run(ENGLISH)["wugs"] == expected and expected[0]["agreements"]


def test_a_segment_that_training_lacks_is_named_and_its_item_kept(run):
    rows = [(*pair, rating) for pair, rating in zip(PAIRS, RATINGS)]
    write_study(["rating"], [*rows, ("bɑχ", "bɑχt", 6)])
    results = run(ENGLISH)
    assert any("`χ` (in bɑχt)" in caveat for caveat in results["caveats"])
    assert "χ" in Path("out/report.md").read_text()
    assert sum(row["items"] for row in agreements(results, "rating").values()) == 17


def test_another_language_has_atoms_until_it_is_given_features(run):
    """The plural is -ta after a voiceless stop and -da after a voiced one. Only wugs end in k or g."""
    draw = random.Random(1)

    def stem(last):
        return "".join(draw.choice(choices) for choices in ["pbtdkgcj", "aiü", "pbtdkgcj", "aiü"]) + last

    nouns = {stem(last): suffix for last, suffix in zip("ptcbdj" * 30, (["ta"] * 3 + ["da"] * 3) * 30)}
    Path("nouns.tsv").write_text("".join(f"{noun}\t{noun}{suffix}\tN;PL\n" for noun, suffix in nouns.items()))
    rows = [
        (wug, wug + suffix, "N;PL", 7 if wug[-1] + suffix in ("kta", "gda") else 1, "regular")
        for wug in map(stem, "kgkgkgkg")
        for suffix in ["ta", "da"]
    ]
    write_study(["tags", "rating", "class"], rows)
    Path("features.tsv").write_text(
        "segment\tsyllabic\tvoice\tlabial\tcoronal\tdorsal\n"
        + "".join(
            "\t".join(row) + "\n"
            for row in "p--+-- b-++-- t---+- d-+-+- c---++ j-+-++ k----+ g-+--+ a++--- i++-+- ü+++--".split()
        )
    )
    study = "--data nouns.tsv --wugs study.csv --learners mgl,analogy --repeats 1"
    atoms, features = run(study), run(f"{study} --features features.tsv")
    assert "atoms" in " ".join(atoms["caveats"]) and "atoms" not in " ".join(features["caveats"])
    for label in ["mgl", "analogy"]:
        before, after = (
            agreements(one, "rating", label)[True]["pearson"]["pooled"] for one in (atoms, features)
        )
        assert after > max(0.6, (before or 0) + 0.2)


def test_wug_reads_spelling_and_ipa_alike(wugbench):
    def table(verb):
        return wugbench(f"wug {verb} --learners affix-rules,mgl,tolerance").splitlines()

    spelt = table("blick")
    assert "/blɪk/" in spelt[0]
    assert [line.split()[:2] for line in spelt[2:5]] == [
        [name, "blɪkt"] for name in ["affix-rules", "mgl", "tolerance"]
    ]
    assert all(table(verb)[1:] == spelt[1:] for verb in ["blɪk", "/blɪk/", "[blɪk]"])
    assert "/goʊ/" in table("go")[0] and table("go")[4].split()[:2] == ["tolerance", "wɛnt"]


def test_wugs_second_call_uses_the_cache(wugbench):
    def cache():
        return {
            path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("cache/models").iterdir()
        }

    first = wugbench("wug spling --learners spa,mgl")
    fitted = cache()
    assert len(fitted) == 2
    assert wugbench("wug spling --learners spa,mgl") == first
    wugbench("wug blick --learners mgl")
    assert cache() == fitted
    wugbench("wug spling --learners spa:m=5")
    assert len(cache()) == 3


def test_vocabularies_are_nested_and_start_from_the_frequent_words(wugbench):
    verbs = pandas.read_csv(ROOT / "datasets/data/verbs/verbs.tsv", sep="\t", keep_default_na=False)
    frequency = verbs.groupby("stem_1char")["freq"].max()

    def stems(path):
        return {line.split("\t")[0] for line in path.read_text().splitlines()}

    for noise in [0, 1]:
        out = Path(f"noise-{noise}")
        sampling = f"--sampling growth --noise {noise} --train-size 20,100,500 --repeats 2"
        wugbench(f"data export --task past-tense {sampling} --out {out}")
        splits = json.loads((out / "splits.json").read_text())["splits"]
        for repeat in [0, 1]:
            child = [split for split in splits if split["repeat"] == repeat]
            small, medium, large = (stems(out / split["train"]) for split in child)
            (test,) = {frozenset(stems(out / split["test"])) for split in child}
            assert small < medium < large and not large & test
            first, later = frequency[list(small)], frequency[list(large - small)]
            assert first.median() > 5 * later.median()
            assert (first.min() >= later.max()) == (noise == 0)


def test_growth_reports_over_regularisation(run):
    results = run(
        "--task past-tense --representation left --sampling growth --train-size 20,500 "
        "--learners tolerance,spa:m=5 --repeats 3"
    )
    rates = {(row["learner"], row["train_size"]): row["overregularised"] for row in results["summary"]}
    # One lists every exception that it meets, and the other prunes them away as regulars come to dominate.
    assert rates["tolerance", 20]["known"] == rates["tolerance", 500]["known"] == 0
    assert rates["spa", 20]["known"] + 0.2 < rates["spa", 500]["known"]
    assert rates["tolerance", 20]["new"] + 0.2 < rates["tolerance", 500]["new"]
    for cell in results["cells"]:
        answers = cell["answer_types"]["irregular"]
        assert cell["overregularised"]["new"] == pytest.approx(
            answers.get("regularised", 0) / sum(answers.values())
        )
    assert all(Path(f"out/plots/regularised-{words}-past-tense.svg").exists() for words in ["known", "new"])


@pytest.mark.parametrize("row", ["spling,splinged,4", "Plim,Plimmed,5"])
def test_spelling_is_not_taken_for_phonemes(wugbench, row):
    Path("study.csv").write_text(f"stem,form,rating\nplip,plipt,5\n{row}\n")
    done = subprocess.run(["wugbench", "run", *ENGLISH.split()], capture_output=True, text=True)
    assert done.returncode == 2 and "ordinary spelling" in done.stderr
