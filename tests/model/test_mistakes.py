"""Each `tests/bad/NAME.conn` gives the messages in `NAME.expected`, and no text gives a traceback."""

import contextlib
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import connlang
from connlang.base import limits, resources
from tests.support import SRN, command, slow

BAD = Path(__file__).parents[1] / "bad"


@pytest.mark.parametrize("path", sorted(BAD.glob("*.conn")), ids=lambda path: path.stem)
def test_messages(path, monkeypatch):
    monkeypatch.chdir(BAD)
    ending = command("compile", path.name)
    assert ending.err == path.with_suffix(".expected").read_text(encoding="utf-8")
    assert ending.status == (2 if "error: " in ending.err else 0)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" = ", "\u00a0=\u3000").replace(", ", ",\t"),
        lambda text: text.replace("é", "e\u0301", 2).rstrip(),
    ],
)
def test_a_file_as_people_save_it(here, saved):
    text = SRN.replace("hidden", "caché").replace("context", "文脈")
    (here / "mine.conn").write_bytes(saved(text).encode())
    assert connlang.load("mine").describe() == connlang.loads(text).describe()


def test_a_file_in_another_encoding_gets_its_line(here):
    (here / "mine.conn").write_bytes("param a = 1\n# ふくろう".encode("shift_jis"))
    with pytest.raises(
        connlang.Mistake, match=r"(?s)mine.conn:2:3: error: this file is not UTF-8.*save the file"
    ):
        connlang.load("mine")


SOUND = (Path(__file__).parents[1] / "fixtures" / "every_feature.conn").read_text(encoding="utf-8")
TOKEN = re.compile(r'"[^"\n]*"|@?\w+(?:\.\d+)?|->|[=!<>]=|\S')
ODD = [
    "0",
    "-1",
    "1e30",
    "1e-300",
    '""',
    "[]",
    "[[]]",
    "all",
    "true",
    "@words",
    "()",
    "a.b",
    "\n",
    "\0",
    "🦉",
    "{",
]


@st.composite
def mutated(draw, text):
    tokens = [
        token
        for token in TOKEN.finditer(text)
        if "#" not in text[text.rfind("\n", 0, token.start()) + 1 : token.end()]
    ]
    values = [token for token in tokens if token[0][0] in '"@' or token[0][0].isalnum()]
    chosen = draw(
        st.sets(st.sampled_from(draw(st.sampled_from([tokens, values, values]))), min_size=1, max_size=2)
    )
    for token in sorted(chosen, key=lambda token: -token.start()):
        other = draw(st.sampled_from(ODD) | st.sampled_from(values).map(lambda token: token[0]) | st.just(""))
        text = text[: token.start()] + other + text[token.end() :]
    return text


@pytest.mark.slow
@settings(max_examples=int(os.environ.get("CONNLANG_MUTANTS", 60)))
@given(mutated(SOUND))
def test_a_mutated_model_is_a_model_or_a_message(text):
    with contextlib.chdir(BAD.parent / "fixtures"), warnings.catch_warnings():
        warnings.simplefilter("ignore", connlang.ConnlangWarning)
        try:
            network = connlang.loads(text).network(backend="numpy")
            tables = [network.test(name) for name in network._subject.simulation.tests]
        except connlang.ConnlangError as error:
            assert "error: " in str(error)
        else:
            assert all(len(table) for table in tables)


@settings(max_examples=100)
@given(st.text(st.sampled_from([*'layer param=()[]{},.->@"#\n \t1e', "\0", "\u2028", "é"]), max_size=40))
def test_any_text_is_a_message(text):
    with pytest.raises(connlang.Mistake, match="error: "):
        connlang.loads(text)


def chain(count, line):
    return "\n".join(line.format(n=n, m=n + 1) for n in range(count))


PAST_A_LIMIT = {
    "file size": "#" * (limits.SOURCE_BYTES + 1),
    "brackets": "param a = " + "[" * 5000 + "]" * 5000,
    "operators": "param a = " + "1+" * 5000 + "1",
    "doubling parameters": chain(60, "param p{n} = [p{m}, p{m}]") + "\nparam p60 = 1",
    "doubling mixes": SRN
    + chain(60, "corpus c{n} = mix([c{m}, c{m}])")
    + '\ncorpus c60 = sentences("the .")',
    "a chain of mixes": SRN
    + chain(2000, "corpus c{n} = mix([c{m}])")
    + '\ncorpus c2000 = sentences("the .")',
    "layers": chain(5000, "layer l{n} = tanh(1)"),
    "a chain of copies": chain(400, "layer l{n} = copy(l{m})"),
    "layer size": "layer a = tanh(100000)\nlayer b = interactions(a)",
    "units": chain(499, "layer l{n} = tanh(200000, bias=none)"),
    "weights": "layer a = tanh(150000)\nlayer b = tanh(150000)\nlink a -> b",
    "sentence length": f'corpus c = sentences("{"owl " * 5000}")',
    "items": 'corpus c = generate("animals", items=1e12)',
    "checkpoints": SRN + "train (on=heard, updates=1e9, test_every=1)",
    "checkpoints of epochs": SRN + "train (on=heard, epochs=1e9, test_every=1)",
    "variants": SRN + chain(2000, "variant v{n} {{ }}"),
    "includes": 'include "0"',
}


PRIMED = "test t = predict(heard, after=prime(heard, rate=0.1, {}))"
PAST_A_LIMIT_ONCE_DRAWN = {
    "checkpoints": "train (on=heard, epochs=5000, test_every=1)",
    "updates": "train (on=heard, epochs=1e11)",
    "dropout": "layer a = tanh(600, dropout=0.5)\nlink input -> a -> output\n"
    "train (on=heard, updates=1, batch=5e6)",
    "repeats": 'corpus c = generate("animals", items=300)\ntest t = predict(c, repeats=10000)',
    "fillers": PRIMED.format("lag=10000, fillers=heard, items=1e6"),
    "trials": PRIMED.format("each=[prime.item, item], items=1e6"),
    "subjects": "subjects (60000)\nvariant v { }",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT_ONCE_DRAWN)
def test_a_limit_that_depends_on_the_items_is_told_before_any_training(name, here):
    model = connlang.loads(SRN + PAST_A_LIMIT_ONCE_DRAWN[name])
    with pytest.raises(connlang.Mistake, match="limit"):
        model.train(jobs=1, backend="numpy", out="run")
    assert not (here / "run" / "weights").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps on memory and time are Linux's")
def test_past_a_limit_comes_a_quick_refusal(here):
    for name, text in PAST_A_LIMIT.items():
        (here / f"{name}.conn").write_text(text, encoding="utf-8")
    for n in range(limits.INCLUDES + 5):
        (here / f"{n}.conn").write_text(f'include "{n + 1}"', encoding="utf-8")
    script = f"""
import resource, connlang
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (600, 600))
for name in {list(PAST_A_LIMIT)}:
    try:
        connlang.load(name)
    except connlang.Mistake as mistake:
        print(name, "|", *(each.message for each in mistake.diagnostics))
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, encoding="utf-8", env=environment, check=False
    )
    assert ended.returncode == 0, ended.stderr[-2000:]
    refusals = dict(line.split(" | ") for line in ended.stdout.splitlines())
    assert list(refusals) == list(PAST_A_LIMIT)
    assert all(re.search("limit|too large|from 1 to", message) for message in refusals.values()), refusals


@pytest.mark.parametrize(
    "path",
    [
        slow(path) if path.parent.name == "studies" else path
        for path in resources.bundled("models").values()
        if path.parent.name != "parts"
    ],
    ids=lambda p: p.stem,
)
def test_a_bundled_model_has_no_mistake_and_no_warning(path):
    ending = command("compile", path.stem)
    assert (ending.status, ending.err) == (0, "")
