"""Each mistake in a hand-wired model is named, at the place where it stands."""

import pytest

import connlang
from tests.wired.support import HEARING, NAMING, READING, refusal, replaced

FONT = 'include "letter_network"\ncorpus lexicon = read("rows.csv")'
SOUNDS = 'include "trace_network"\ncorpus lexicon = read("rows.csv")'
HEARD = 'include "trace_network"\ncorpus items = read("rows.csv")\ntest t = respond(items)'
SEEN = READING + 'corpus items = read("rows.csv")\ntest t = respond(items{})'
OWN_LETTERS = """corpus c = read("rows.csv")
settle (time=1)
layer a = bounded(symbols(c, "word"), slots=9, decay=0)"""
GREEK = """corpus items = read("rows.csv")
code c = marks("σ", "ς", "ο", "φ")
settle (time=1)
layer a = bounded(c, slots=5, decay=0)
layer page = display([word=1], a)
link page -> a (match=1)
test t = respond(items)"""
CHART = (
    'code c = dimensions("rows.csv")\nsettle (time=2)\nlayer a = bounded(c, decay=0, pulse=cue("x", size=1))'
)


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [
        (FONT, "word\nwork\ncafé\n", "with features from `font`, for `é`, in `café`"),
        (FONT, "word\nwork\nWork\n", "for `W`, in `Work`"),
        (FONT, "word\nwork\nworks\n", "`works` has 5 symbols, but `letters` has 4 slots"),
        (FONT, "word\nwork\nwork\n", "`work` already has a row, on line 2"),
        (FONT, "word,n\nwork,1\n,2\n", "this row has nothing in `word`"),
        (FONT + "\nparam resting = log(n) / 100", "word,n\nwork,1\nword,0\n", "has no value in this row"),
        (FONT + "\nparam resting = item.n", "word,n\nwork,0\nword,35\n", "35 is outside the layer's range"),
        (SOUNDS, "word,sound\nsee,si\nthe,D^\n", "for `D`, in `D^`"),
        (SOUNDS, "word,sound\nsee,si\nthe,\n", "this row has nothing in `sound`"),
        (SOUNDS, f"word,sound\nsee,si\nlong,{'pa' * 9}\n", "18 symbols, but `words` has slices for 17"),
        (HEARD, f"sound\n{'pa' * 7}\n{'pa' * 7}t\n", "17 symbols, but `input` has slices for 16"),
        (HEARD, "sound\npa\npe\n", "the code `phoneme` has no features for `e`, in `pe`"),
        (HEARD, "sound\npa\n[p b:-1]a\n", "a strength is 0 or more"),
        (HEARD, "sound\npa\n[]a\n", "the blend `[]` has nothing in it"),
        (SEEN.format(""), "word\nwork\nworks\n", "`s`, in `works`"),
        (SEEN.format(""), "word\nwork\nworkk\n", "`workk` has 5 symbols, but `page` has 4 slots"),
        (SEEN.format(""), "word,n\nwork,1\n,2\n", "this item has nothing in `word` or `mask`"),
        (
            SEEN.format(', answer="right"'),
            "word,right\nwork,work\nwork,wrok\n",
            "no unit of `words` is `wrok`",
        ),
        (SEEN.format(", record=activation(words, word)"), "word\nwork\nwore\n", "`words` has no unit `wore`"),
        (SEEN.format(', record=choice(letters, "k", at=n)'), "word,n\nwork,4\nwork,0\n", "has no slot 0"),
        (
            SEEN.format(', record=choice(letters, "k", at=4, foil=n)'),
            "word,n\nwork,d\nwork,k\n",
            "and its foil",
        ),
        (SEEN.format(""), "word\nwork\nw rk\n", "could be a gap"),
        (SEEN.format(""), "word,mask\nWORK,DDDD\nWORK,NA\n", "R's mark for an empty cell"),
        (OWN_LETTERS, "word\nice cream\nwork\n", "`work` could be one symbol or several"),
        (GREEK, "word\nΦΟ\nΣΟΦΟΣ\n", "has no unit `Σ`"),
        (CHART, "symbol;height\np;1\nb;0,5\n", "or be a decimal mark"),
        (CHART, 'symbol,place\np,a\nb,"[a, b]"\n', "is in brackets"),
        (FONT + "\nparam resting = item.n", "word,n\nwork,0\nword,n/a\n", "`n/a` stands where"),
        (CHART, "s,a\np,1\nb,n/a\n" + "".join(f"x{n},2\n" for n in range(20)), "the level `n/a`"),
        (CHART, "symbol,place\np,a\nb,NA\n", "R's mark for an empty cell"),
        (CHART, "symbol,voice\np,0\np,1\n", "`p` already has a row, on line 2"),
        (CHART, "symbol,voice\np,0\nb,1:3\n", "a strength is from 0 to 1"),
    ],
)
def test_a_faulty_row_is_pointed_at(here, model, rows, message):
    (here / "rows.csv").write_text(rows, encoding="utf-8")
    found = refusal(model)
    assert message in found.message
    assert (found.span.source.name.rpartition("/")[2], found.span.line) == ("rows.csv", 3)


def reading(*pairs):
    return replaced(READING, *pairs)


@pytest.mark.parametrize(
    ("text", "message", "marked"),
    [
        (reading(("settle (time=20)", "")), "no time passes", "letters"),
        (reading(("time=20", "time=20, step=0.5")), "goes in whole cycles", "0.5"),
        (reading(("(match=0.3)", "")), "this link needs its weights", "link words -> letters"),
        (reading(("match=0.3", "match=0.3, delay=0")), "reads the last cycle", "0"),
        (reading(("match=0.3", "match=0.3, fixed=1")), "a fixed link has no use for `match`", "0.3"),
        (reading(("match=0.3", "match=0.3, kernel=[1, 2, 1]")), "two layers with `slices`", "[1, 2, 1]"),
        (reading(("match=0.3", 'match=0.3, column="sound"')), "`lexicon` has no column `sound`", '"sound"'),
        (
            reading(("mismatch=-0.21", 'mismatch=-0.21, column="kind"')),
            "within a layer has no use for `column`",
            '"kind"',
        ),
        (
            reading(("mask=12], letters", "mask=12], letters, slots=3")),
            "`page` has 3 slots, but",
            "link page",
        ),
        (reading(("slots=4", "slots=4, covers=[0, 1]")), "`covers` is for a layer with `slices`", "[0, 1]"),
        (reading(("rest=base", "rest=base, slices=9")), "`words` has 9 slices", "link"),
        (READING + "train (on=lexicon, updates=1)", "this network is not trained", "train"),
        (READING + 'target words = columns("base")', "nothing to learn from a target", "words"),
        (READING + "layer out = logistic(2)\nlink words -> out (match=1)", "`out` is `logistic`", "1"),
        (READING + "test t = predict(lexicon)", "is tested by `respond`", "predict"),
        (READING + "test t = respond(lexicon, settled=0.5)", "no use for `settled`", "0.5"),
        (READING + "test t = respond(lexicon, layer=page)", "only shows the input", "page"),
        (READING + 'test t = respond(lexicon, omit="wrok")', "has no unit `wrok`", '"wrok"'),
        (READING + "test t = respond(lexicon, record=error(words))", "cannot be recorded", "error"),
        (READING + 'test t = respond(lexicon, record=choice(letters, "k"))', "at one slot", "choice"),
        (READING + "test t = respond(lexicon, record=winner(words, cycle=21))", "ends with cycle 20", "21"),
        (READING + "test t = respond(lexicon, record=winner(words, at=1))", "no use for `at`", "1"),
        (READING + "test t = respond(lexicon, lesion=cut(words -> words, share=0.5))", "is cut whole", "0.5"),
        (
            NAMING + 'test t = respond(pictures, layer=vowel, class="class")',
            "said alike, but differ",
            "vowel",
        ),
        (NAMING + "settle (time=8)", "this pulse never comes", "8"),
        (
            HEARING + 'link phonemes -> words (match=1, kernel=[1, 1], column="sound")',
            "an odd count",
            "[1, 1]",
        ),
        (HEARING + "link input -> words (match=1)", "has no unit for", None),
        (
            HEARING + "layer phonemes = bounded(symbols(phoneme), slices=40, decay=0)",
            "but `phonemes` has 40",
            None,
        ),
        (
            'include "xor"\ntest t = respond(patterns, per=cycle)',
            "`per` is for a hand-wired network",
            "cycle",
        ),
        (
            'include "xor"\ntest t = predict(patterns, record=activation(hidden, "1"))',
            "`unit` is for a hand",
            '"1"',
        ),
    ],
)
def test_a_faulty_statement_is_pointed_at(text, message, marked):
    found = refusal(text)
    assert message in found.message
    assert found.span.source.lines[found.span.line - 1][found.span.column - 1 :].startswith(marked or "")


def test_a_column_that_may_be_a_misnamed_display_is_told():
    text = READING + 'corpus items = table(columns=["word", "backward_mask"], rows=[["work", "dddd"]])\n'
    with pytest.warns(connlang.ConnlangWarning, match="no column `mask`, so none is shown"):
        connlang.loads(text + "test t = respond(items)")


def test_a_class_that_no_response_can_have_is_told():
    with pytest.warns(connlang.ConnlangWarning, match='`class` is never "jobs"'):
        connlang.loads(
            READING + 'test t = respond(lexicon, class="kind")\nresult d = rmsd(t.class, against=[jobs=1])'
        )
