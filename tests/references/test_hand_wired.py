"""The three hand-wired networks, against other people's programs for them."""

import numpy as np
import pandas as pd
import pytest

import connlang

TRACE_PARTS = {"feature": "features", "phoneme": "phonemes", "word": "words"}


def network(here, text, backend):
    (here / "m.conn").write_text(text, encoding="utf-8")
    return connlang.load(here / "m.conn").network(backend=backend, dtype="float64")


def numbers(path):
    return pd.read_csv(path, index_col=0, keep_default_na=False)


def assert_close(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), rtol=0, atol=1e-9)


def frames(net, item):
    trace = net.trace(item)
    return {name: trace.frame(name) for name in net.labels}


def letter_column(layers, name):
    kind, *rest = name.split(":")
    return layers[rest[0]].sum(axis=1) if kind == "sum" else layers[f"{kind}s"][".".join(rest)]


@pytest.mark.parametrize(
    ("lexicon", "rest"),
    [("reference", "item.rest"), ("own", "0.015 * (log(frequency) / log(10) - 4) * (frequency < 10000)")],
)
def test_interactive_activation(shared, here, backend, lexicon, rest):
    folder = shared / "reference" / "ia"
    path = (folder / f"lexicon_{lexicon}.csv").as_posix()
    net = network(
        here, f'include "letter_network"\ncorpus lexicon = read("{path}")\nparam resting = {rest}', backend
    )
    every_unit = numbers(folder / f"{lexicon}_all_units_cycle15.csv")
    for name, shown in {"work": "work", "wor_kr": "wor*", "mave_masked": "mave, ####"}.items():
        layers, expected = frames(net, shown), numbers(folder / f"{lexicon}_{name}.csv")
        assert len(expected) == 40
        for column in expected:
            assert_close(letter_column(layers, column), expected[column])
        assert_close([letter_column(layers, unit)[15] for unit in every_unit.index], every_unit[name])


def test_the_english_lexicon_is_the_sheets(shared):
    pytest.importorskip("wordfreq")
    from connlang.corpus.english import english_words

    expected = numbers(shared / "reference" / "ia" / "lexicon_own.csv").frequency
    found = [(item.columns["word"], item.columns["frequency"]) for item in english_words(1179, 4, None).items]
    assert found == list(expected.items())


def slice_column(layers, name):
    kind, *rest = name.split(":")
    if kind == "sum":
        return layers[rest[0]].sum(axis=1)
    unit, at = rest
    return layers[TRACE_PARTS[kind]][f"{at}.{unit[:-1]}.{unit[-1]}" if kind == "feature" else f"{at}.{unit}"]


@pytest.mark.parametrize("lexicon", ["reference", "own"])
def test_trace(shared, here, backend, lexicon):
    folder = shared / "reference" / "trace"
    forms = pd.read_csv(folder / f"lexicon_{lexicon}.csv", keep_default_na=False).form
    pd.DataFrame({"word": forms, "sound": forms}).to_csv(here / "forms.csv", index=False)
    net = network(
        here, 'include "trace_network"\ncorpus lexicon = read("forms.csv")\nsettle (time=80)', backend
    )
    for name, heard in {"barti": "barti", "bp_lug": "[b p]l^g", "abrupt": "-^br^pt-"}.items():
        layers, expected = frames(net, heard), numbers(folder / f"{lexicon}_{name}.csv")
        assert len(expected) == 80
        for column in expected:
            assert_close(slice_column(layers, column), expected[column])
    for kind, layer in TRACE_PARTS.items() if lexicon == "reference" else ():
        expected = numbers(folder / f"reference_abrupt_cycle40_{layer}.csv")
        at_40 = {name: frame.loc[40] for name, frame in layers.items()}
        found = [[slice_column(at_40, f"{kind}:{unit}:{at}") for at in expected] for unit in expected.index]
        assert expected.size == len(at_40[layer])
        assert_close(found, expected)


def test_the_bundled_trace_lexicon_is_the_sheets(shared):
    own = numbers(shared / "reference" / "trace" / "lexicon_own.csv").form
    ours = numbers(connlang.base.resources.bundled("corpora")["trace_lexicon.csv"]).sound
    assert sorted(ours) == sorted(own)


def naming_text(s, p, neighbourhood):
    lexicon = {1: "with_hat", 2: "with_rat"}[neighbourhood]
    return f'include "naming_network"\nparam s = {s}\nparam p = {p}\nparam lexicon = {lexicon}\n'


def test_naming_without_noise(shared, here, backend):
    settings = pd.read_csv(shared / "reference" / "dell" / "steps_without_noise.csv")
    part = connlang.base.resources.bundled("models")["naming_network.conn"].read_text(encoding="utf-8")
    (here / "naming_network.conn").write_text(part.replace(", noise=0.01, relative_noise=0.16", ""), "utf-8")
    groups = settings.set_index("step").groupby(["s", "p", "neighbourhood"])
    assert len(groups) == 3
    for (s, p, neighbourhood), expected in groups:
        layers = frames(network(here, naming_text(s, p, neighbourhood), backend), "cat")
        layers |= {"feature": layers["semantics"], "word": layers["words"]}
        for column in expected.columns[3:]:
            kind, unit = column.split(":")
            if kind == "sum":
                parts = ["onset", "vowel", "coda"] if unit == "phonemes" else [unit.removesuffix("s")]
                found = sum(layers[each].sum(axis=1) for each in parts)
            else:
                found = layers[kind][unit.split("_or_")[neighbourhood - 1] if "_or_" in unit else unit]
            assert_close(found, expected[column])


@pytest.mark.parametrize("setting", range(4))
@pytest.mark.slow
def test_naming_with_noise(shared, here, backend, setting):
    row = pd.read_csv(shared / "reference" / "dell" / "counts_with_noise.csv").iloc[setting]
    classes = []
    for neighbourhood, trials in (1, 16_000), (2, 4_000):
        text = naming_text(row.s, row.p, neighbourhood) + (
            'corpus cat = table(columns=["picture"], rows=[["cat"]])\n'
            f'test t = respond(cat, layer=[onset, vowel, coda], class="class", repeats={trials})'
        )
        classes += list(network(here, text, backend).test("t")["class"])
    expected = row.iloc[3:] / row.trials
    shares = pd.Series(classes).value_counts(normalize=True).reindex(expected.index, fill_value=0)
    assert shares.sum() == pytest.approx(1)
    assert (shares - expected).abs().max() < 0.015
