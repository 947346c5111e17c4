"""A run of some variants checks only those, and the plain model."""

import pytest

import connlang
from tests.runs.support import assert_same_run
from tests.support import SRN, command

MODEL = (
    SRN
    + """
train (on=heard, updates=4, rate=rate)
test t = predict(heard, at=[0, 4])

result loss = mean(t.loss)
result each = mean(t.loss, by=[variant, word])
expect mean(t.loss, by=variant) > 0
expect mean(t.loss) > mean(own.loss, update=4, variant=other)
expect mean(t.loss) < 100  (control=[variant=fast])

variant fast { param rate = 0.5 }
variant other {
  corpus new = read("new.txt")
  test own = predict(new)
  expect mean(own.loss, by=position) > 0  (control=[variant=base, own=t])
  expect mean(t.surprisal, variant=base) > 0
}
"""
)


def train(*flags, out="run"):
    return command("train", "m", "--backend", "numpy", "--jobs", 1, "--out", out, *flags)


@pytest.fixture
def model(here):
    (here / "m.conn").write_text(MODEL, encoding="utf-8")
    words = connlang.loads(SRN).describe()["inventories"]["words"]
    (here / "new.txt").write_text(" ".join(reversed(words)) + "\n", encoding="utf-8")
    return here


def test_a_mistake_stops_only_what_needs_its_variant(model):
    (model / "new.txt").unlink()
    assert train("--variant", "base,fast").status == 0
    assert train("--resume").status == 0
    for refused in (train("--variant", "other", out="a"), train(out="b"), command("compile", "m")):
        assert refused.status == 2
        assert "new.txt" in refused.err


def test_a_misspelt_variant_is_told_of_those_that_were_not_named(model):
    assert "`other`" in train("--variant", "base,otter").err


def test_claims_about_the_others_are_said_to_be_unchecked(model):
    train("--variant", "base")
    claims = connlang.open_run("run").expectations
    assert list(zip(claims.variant, claims.status, strict=True)) == [
        ("base", "met"),
        ("fast", "not checked"),
        ("other", "not checked"),
        ("base", "not checked"),
        ("base", "not checked"),
        ("other", "not checked"),
        ("other", "met"),
    ]


@pytest.mark.parametrize("variant", ["base", "fast", "other"])
def test_the_results_are_those_of_a_run_of_all(model, variant):
    train("--variant", variant)
    train(out="all")
    own, whole = connlang.open_run("run").results, connlang.open_run("all").results
    assert len(own) > 2
    assert own.to_csv(index=False) == whole[whole.variant == variant].to_csv(index=False)


def test_an_extension_adds_the_others(model):
    train("--variant", "base")
    assert train("--extend", "--variant", "fast,other").status == 0
    train("--variant", "base,fast,other", out="fresh")
    assert_same_run(model / "run", model / "fresh")
