"""What `respond` reads from a hand-wired network, against the whole trace of each item."""

import numpy as np
import pytest

import connlang
from connlang.procedures.wired import responding
from tests.wired.support import HEARING, NAMING, READING, network, replaced, table

ITEMS = """
corpus items = table(columns=["word", "mask", "right", "place", "letter", "rival"], rows=[
  ["work", "dddd", "work", 4, "k", "d"], ["fork", "", "word", 1, "f", "w"], ["weak", "", "", 2, "", "o"]])
"""
DAMAGE = "lesion=silence(letters, share=0.3)"
SHOWN = ("work, dddd", "fork", "weak")


def luce(a, scale=10):
    strengths = np.exp(scale * a)
    return strengths.div(strengths.sum(axis=1), axis=0)


def test_every_read_out_at_every_cycle(backend):
    net = network(
        READING
        + ITEMS
        + """test t = respond(items, per=cycle, answer="right", class="kind", record=[
            own=activation(words, word), early=activation(words, "word", cycle=3),
                anywhere=activation(letters, "o"),
            p=choice(letters, letter, at=place, scale=5), pair=choice(letters, letter, at=place,
                among=[letter, rival]),
            forced=choice(letters, letter, at=place, foil=rival, take=0.2), slow=choice(words, word,
                take=0.1, cycle=9),
            first=winner(letters, at=1), spelt=winner(letters, cycle=5), other=winner(words, omit="work"),
            time=time_to(activation(words, word), 0.3), any=time_to(activation(words), 0.1),
                top=peak(activation(words, word)),
            all=activation(words)])""",
        backend,
    )
    found = net.test("t")
    assert list(found.cycle) == [*range(1, 21)] * 3
    for shown, (_, rows) in zip(SHOWN, found.groupby("item"), strict=True):
        trace, item = net.trace(shown), rows.iloc[0]
        words, letters = trace.frame("words"), trace.frame("letters")
        slot = letters.filter(regex=rf"^{item.place}\.").rename(columns=lambda label: label[2:])
        rests = np.array([0, -0.01, -0.04, -0.03])
        slow = (words - rests).mul(0.1 * 0.9 ** (9 - words.index), axis=0).loc[:9].sum() + rests
        expected = {
            "own": words[item.word],
            "early": words.word[3],
            "anywhere": letters.filter(like=".o").max(axis=1),
            "slow": luce(slow.to_frame().T)[item.word][0],
            "time": (words[item.word] >= 0.3).idxmax(),
            "any": (words >= 0.1).any(axis=1).idxmax(),
            "top": words[item.word].max(),
            "all.fork": words.fork,
        }
        if item.word == "weak":
            assert rows[["p", "pair", "forced", "correct"]].isna().all(axis=None)
        else:
            means = slot.reindex(range(21), fill_value=0).ewm(alpha=0.2, adjust=False).mean().loc[1:]
            expected |= {
                "p": luce(slot, 5)[item.letter],
                "pair": luce(slot[[item.letter, item.rival]])[item.letter],
                "forced": (1 + luce(means)[item.letter] - luce(means)[item.rival]) / 2,
            }
            assert list(rows.correct) == list(words.idxmax(axis=1) == item.right)
        for name, values in expected.items():
            np.testing.assert_allclose(rows[name], values, rtol=0, atol=1e-12, err_msg=name)
        assert list(rows.response) == list(words.idxmax(axis=1))
        assert list(rows.other) == list(words.drop(columns="work").idxmax(axis=1))
        assert (rows["first"].iloc[4], set(rows.spelt)) == (item.word[0], {" ".join(item.word)})
    assert list(found["class"][found.cycle == 11]) == ["job", "tool", "state"]


def test_a_row_for_each_item_is_the_last_cycle_of_the_tests_own_time():
    record = "record=[p=choice(letters, letter, at=place, take=0.3), a=activation(words, word)]"
    short, long = (
        table(f"{READING}{ITEMS}test t = respond(items, {how}, {record})") for how in ("time=7", "per=cycle")
    )
    at_7 = long[long.cycle == 7].drop(columns="cycle").reset_index(drop=True)
    assert short.equals(at_7)


def test_a_level_that_is_never_reached_is_empty_and_told():
    with pytest.warns(connlang.ConnlangWarning, match=r"`time` is never reached.*\(1 row\)"):
        rows = table(
            READING + ITEMS + "test t = respond(items, record=[time=time_to(activation(words, word), 0.6)])"
        )
    assert list(rows.time.isna()) == [True, False, False]


def test_a_tie_is_no_answer():
    text = replaced(READING, ("rest=base", "rest=0")) + (
        'corpus items = table(columns=["word", "right"], rows=[["[w f]ork", "work"]])\n'
        'test t = respond(items, time=1, answer="right", class="kind")'
    )
    assert table(text).loc[0, ["response", "class", "correct"]].tolist() == ["(tie)", "(tie)", False]


def test_a_response_is_classed_by_the_row_that_it_spells():
    rows = table(
        NAMING + 'test t = respond(pictures, layer=[onset, vowel, coda], class="class", '
        'answer="picture", repeats=600)'
    )
    known = {"k ae t": "correct", "d o g": "semantic", "m ae t": "formal", "r ae t": "mixed"}
    known |= {"l o g": "unrelated", "f o g": "unrelated"}
    assert list(rows["class"]) == [known.get(response, "nonword") for response in rows.response]
    assert rows["class"].nunique() == 6
    assert list(rows.correct) == list(rows.response == "k ae t")
    assert list(rows.repeat) == list(range(1, 601))


def test_noise_does_not_depend_on_the_parts_the_back_end_or_an_idle_lesion(backend, monkeypatch):
    test = NAMING + 'test t = respond(pictures, repeats=40, record=[a=activation(words, "cat")]{})'
    expected = table(test.format("")).a
    assert expected.nunique() == 40
    monkeypatch.setattr(responding, "_NUMBERS_AT_ONCE", 4000)
    np.testing.assert_allclose(
        table(test.format(", lesion=silence(words, share=0)"), backend).a, expected, rtol=1e-12
    )


def test_lesions():
    test = "test t = respond(lexicon, record=[a=activation(letters), w=activation(words)]{})"
    without = table(replaced(READING, ("link words -> letters (match=0.3)", "")) + test.format(""))
    assert table(READING + test.format(", lesion=cut(words -> letters)")).equals(without)
    awake = replaced(READING, ("rest=base", "rest=0.3"))
    silent = table(awake + test.format(", lesion=silence(words)"))
    assert silent.filter(like="a.").equals(without.filter(like="a."))
    some = (
        table(READING + test.format(", lesion=silence(words, share=0.5), repeats=8")).filter(like="w.") == 0
    )
    assert (some.sum(axis=1) == 2).all() and len(some.drop_duplicates()) > 1


def test_activations_that_overflow_leave_empty_rows():
    text = replaced(NAMING, ("s = 0.01", "s = 1e25")) + "test t = respond(pictures)"
    with pytest.warns(connlang.ConnlangWarning, match="grew without bound"):
        assert table(text).response.isna().all()


def results(text, **options):
    run = connlang.loads(text).train(backend="numpy", jobs=1, **options)
    return run, run.results.set_index("result")


def test_distance_is_of_the_shares_of_all_subjects():
    run, found = results(
        replaced(NAMING, ("param lexicon = with_rat", ""))
        + """subjects (count=5)
        test t = respond(pictures, layer=[onset, vowel, coda], class="class", repeats=100)
        param patient = [correct=39, semantic=7, formal=9, mixed=1, unrelated=3, nonword=8]
        result whole = rmsd(t.class, against=patient)
        result some = rmsd(t.class, repeat > 50, against=[correct=0.5, mixed=0.5])"""
    )
    rows = run.tests["t"]
    shares = rows["class"].value_counts(normalize=True)[
        ["correct", "semantic", "formal", "mixed", "unrelated", "nonword"]
    ]
    assert found.value.whole == pytest.approx(
        np.sqrt(np.mean((shares - np.array([39, 7, 9, 1, 3, 8]) / 67) ** 2))
    )
    late = rows["class"][rows.repeat > 50].value_counts(normalize=True)[["correct", "mixed"]]
    assert found.value.some == pytest.approx(np.sqrt((((late - 0.5) ** 2).sum() + (1 - late.sum()) ** 2) / 2))


def test_each_variant_has_its_own_profile():
    _, found = results(
        READING
        + """test t = respond(lexicon, class="kind")
        param profile = [job=1, speech=1, tool=1, state=1]
        variant other { param profile = [job=1, speech=0, tool=0, state=0] }
        result d = rmsd(t.class, against=profile, by=variant)"""
    )
    assert list(found.value) == pytest.approx([0, np.sqrt((0.75**2 + 3 * 0.25**2) / 4)])


@pytest.mark.parametrize(
    ("text", "has_interval"),
    [
        (NAMING + 'test t = respond(pictures, record=[a=activation(words, "cat")])', True),
        (READING + "test t = respond(lexicon, record=[a=activation(words, word)])", False),
        (READING + f"test t = respond(lexicon, {DAMAGE}, record=[a=activation(words, word)])", True),
        (
            replaced(READING, ("base, decay=0.07", "base, decay=fading"))
            + "param fading = draw(between=[0.05, 0.1])\n"
            + "test t = respond(lexicon, record=[a=activation(words, word)])",
            True,
        ),
    ],
    ids=["noise", "copies", "lesions", "drawn decay"],
)
def test_subjects_count_apart_only_if_they_differ(text, has_interval):
    _, found = results(f"{text}\nresult a_mean = mean(t.a)", subjects=3)
    assert found.low.notna().all() == has_interval


CASED = (
    HEARING
    + """corpus items = table(columns=["item", "sound", "first"], rows=[["si", "si", "s"], ["Si", "Si",
        "S"], ["sit", "sit", "s"]])
    test t = respond(items, omit="-", record=[heard=winner(phonemes, at=4), s=activation(phonemes, "s", at=4),
                                              own=activation(phonemes, first, at=4)])
    result said = mean(t.heard == "S")
    result typed = count(t.s, first == "s")
    result named = count(t.s, item in ["Si"])
    result table = mean(t.s, by=first)
    result slant = slope(t.s, t.first)
    """
)


def test_s_and_capital_s_stay_apart():
    run, found = results(CASED)
    rows = run.tests["t"]
    assert list(rows.heard) == list(rows["first"]) == ["s", "S", "s"]
    assert rows.s[1] < 0 < rows.s[0] and (rows.own > 0.2).all()
    assert list(found.value[["said", "typed", "named"]]) == pytest.approx([1 / 3, 2, 1])
    by_first = [rows.s[[0, 2]].mean(), rows.s[1]]
    assert list(found.value["table"]) == pytest.approx(by_first)
    assert found.value.slant == pytest.approx(by_first[0] - by_first[1])
    assert list(run.plot("contrast", measure="s", by="first").numbers.value) == pytest.approx(by_first)


def test_a_column_that_is_wholly_in_the_other_case_is_forgiven():
    text = READING + 'corpus items = table(columns=["word"], rows=[["{}"], ["{}"]])\n'
    text += 'test t = respond(items, answer="word", record=[a=activation(words, word)])'
    upper, lower = table(text.format("WORK", "FORK")), table(text.format("work", "fork"))
    assert upper.drop(columns="word").equals(lower.drop(columns="word"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_two_words_that_fit_equally_stay_tied(backend, dtype):
    text = """
        include "letter_network"
        corpus lexicon = table(columns=["word"], rows=[["cold"], ["bolt"], ["bark"], ["cart"]])
        corpus items = table(columns=["word"], rows=[["bold"], ["colt"], ["bart"], ["cark"]])
        link words -> words (mismatch=-0.5)
        test t = respond(items, time=300, record=[a=activation(words)])
    """
    rows = connlang.loads(text).network(backend=backend, dtype=dtype).test("t")
    assert set(rows.response) == {"(tie)"}
    assert list(rows["a.cold"][:2]) == list(rows["a.bolt"][:2])
    assert list(rows["a.bark"][2:]) == list(rows["a.cart"][2:])


def test_a_silenced_unit_never_wins():
    text = READING + 'corpus items = table(columns=["word"], rows=[["dkdw"]])\n'
    text += "test t = respond(items, lesion=silence(words, share=0.5), repeats=6, "
    text += "record=[a=activation(words)])"
    for _, row in table(text).iterrows():
        assert row[f"a.{row.response}"] < 0


DRAWN_CASE = """
    corpus plain = table(columns=["word"], rows=[["tip"], ["sip"]])
    corpus cased = table(columns=["word"], rows=[["Sip"], ["sip"]])
    corpus items = table(columns=["word"], rows=[["sip"]])
    param lexicon = draw(among=[plain, cased], balanced=true)
    param wanted  = draw(among=["s", "S"], balanced=true)
    settle (time=1)
    layer words = spreading(rows(lexicon, "word"), decay=0, pulse=cue("word", size=-1))
    test t = respond(items)
    result never = mean(t.response == "sip")
    result some  = mean(t.response == "Sip", wanted == "S")
"""


def test_case_counts_in_drawn_values_and_whichever_table_is_drawn_first():
    _, found = results(DRAWN_CASE, subjects=3)
    assert list(found.value) == [0, 0]


def test_a_figure_keeps_swept_values_apart_that_differ_in_case():
    text = CASED + 'sweep seg = ["s", "S"]\n'
    run, _ = results(text + "test u = respond(items, record=[a=activation(phonemes, seg, at=4)])")
    means = run.tests["u"].groupby("seg", sort=False, observed=True).a.mean()
    assert list(run.plot("contrast", test="u", by="seg").numbers.value) == pytest.approx(list(means))
    assert list(run.plot("contrast", test="u", by="seg", where='seg == "S"').numbers.x) == ["S"]
