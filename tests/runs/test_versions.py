"""A run records the version of each library that cut its text."""

import json
from importlib.metadata import version

import pytest

import connlang
from connlang.runs import environment

MODEL = """
corpus heard = read("text.txt", format=FORMAT)
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
train (on=heard, updates=2)
subjects (count=2)
"""


def train(here, text, format_, **how):
    (here / "text.txt").write_text(text, encoding="utf-8")
    connlang.loads(MODEL.replace("FORMAT", format_)).train(out="run", backend="numpy", jobs=1, **how)
    return json.loads((here / "run/run.json").read_bytes())["versions"]


@pytest.mark.parametrize(
    ("text", "format_", "libraries"),
    [
        ("owls hoot .", "text", set()),
        ("Owls hoot. Foxes sleep.", "prose", {"sentencex", "regex"}),
        ("子供が学校へ行く。", "text", {"sudachipy", "sudachidict-core", "regex"}),
    ],
)
def test_those_that_were_used_are_recorded(here, text, format_, libraries):
    if "sudachipy" in libraries:
        pytest.importorskip("sudachipy")
    versions = train(here, text, format_)
    assert versions.keys() - {"connlang", "python", "numpy"} == libraries
    assert all(versions[name] == version(name) for name in libraries)


def test_a_run_is_not_resumed_with_another_tokeniser(here, monkeypatch):
    with pytest.raises(ZeroDivisionError):
        train(here, "Owls hoot.", "prose", progress=lambda done, total: 1 / (done < 1))
    monkeypatch.setattr(
        environment, "_installed", lambda name: "99" if name == "sentencex" else version(name)
    )
    with pytest.raises(connlang.Mistake, match="cannot resume with sentencex 99"):
        train(here, "Owls hoot.", "prose", resume=True)
