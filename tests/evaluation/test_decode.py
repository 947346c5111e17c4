"""`decode` finds what a layer holds, and scores at chance on what it does not."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import connlang
from connlang.base.errors import Mistake
from connlang.procedures.linear_decoder import Ridge, decoded_amounts, decoded_labels, shuffled_labels
from tests.evaluation.support import examined, prepared, told
from tests.support import SPEAKER

NETWORK = """
corpus items = read("items.csv")
layer input   = previous_word()
layer context = copy(hidden)
layer hidden  = tanh(40)
layer output  = softmax(@words)
link input, context -> hidden -> output
target output = next_word()
train (on=items, updates=0)
"""
PATTERNS = """
corpus items = read("items.csv")
layer input  = columns(["a", "b"])
layer hidden = tanh(12)
layer output = logistic(1)
link input -> hidden -> output
target output = columns(["y"])
train (on=items, updates=0)
"""
SENTENCES = [" ".join(each) + " ." for each in itertools.product("abcd", repeat=3)]


def network(header, rows, options='layer=hidden, column="kind"', model=NETWORK, more="", subject=1):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    Path("items.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    Path("m.conn").write_text(f"{model}test t = decode(items, {options})\n{more}", encoding="utf-8")
    return connlang.load("m.conn").network(subject=subject, backend="numpy")


def by_first_word(options='layer=hidden, column="kind"', **more):
    rows = [(each, "early" if each[0] in "ab" else "late") for each in SENTENCES]
    return network("sentence,kind", rows, options, **more)


@pytest.mark.parametrize("shape", [(30, 5), (6, 20)])
def test_the_ridge_solves_the_penalised_least_squares(shape):
    random = np.random.default_rng(1)
    x, y, w = random.normal(3, 2, shape), random.normal(size=(shape[0], 2)), random.uniform(1, 2, shape[0])
    new, centre, mean = random.normal(size=(4, shape[1])), np.average(x, 0, w), np.average(y, 0, w)
    spread = np.sqrt(np.average((x - centre) ** 2, 0, w))
    design = np.vstack(
        [np.sqrt(w)[:, None] * (x - centre) / spread, np.sqrt(shape[1] / 2) * np.eye(shape[1])]
    )
    wanted = np.vstack([np.sqrt(w)[:, None] * (y - mean), np.zeros((shape[1], 2))])
    expected = mean + (new - centre) / spread @ np.linalg.lstsq(design, wanted, rcond=None)[0]
    assert np.allclose(Ridge(x, y, w).estimates(new, np.array([0.5]))[0], expected)


@pytest.mark.parametrize(("counts", "units"), [((11, 12), 0), ((11, 12), 30), ((9, 31), 3), ((7, 8, 9), 5)])
def test_independent_labels_are_at_chance_however_the_folds_fall(counts, units):
    random, labels = np.random.default_rng(2), np.repeat(np.arange(len(counts)), counts)
    means = []
    for _ in range(150):
        states = np.column_stack([np.ones(len(labels)), random.normal(size=(len(labels), units))])
        scores = decoded_labels(states, labels, np.arange(len(labels)), random).scores
        means.append(np.mean(np.bincount(labels, scores) / counts))
    assert np.mean(means) == pytest.approx(1 / len(counts), abs=0.025)


def test_independent_amounts_have_nothing_explained_even_with_as_many_units_as_items():
    random = np.random.default_rng(3)
    found = [
        decoded_amounts(random.normal(size=(50, 40)), random.normal(size=50), np.arange(50), random).scores
        for _ in range(30)
    ]
    assert -0.1 < np.mean(found) < 0.01


def test_a_scored_item_takes_no_part_in_its_own_fit():
    random = np.random.default_rng(4)
    states = random.normal(size=(40, 6))
    amounts = states[:, 0] + random.normal(size=40)
    changed = np.where(amounts == amounts.max(), 1000, amounts)  # its rank, and so its fold, stays
    before, after = (
        decoded_amounts(states, each, np.arange(40), np.random.default_rng(5)).values
        for each in (amounts, changed)
    )
    is_same = np.isclose(before, after)
    assert is_same[amounts.argmax()] and is_same.sum() == 8


def test_the_control_gives_a_repeated_sentence_one_label():
    groups = np.repeat(np.arange(30), 4)
    labels = groups % 2
    shuffled = shuffled_labels(labels, groups, np.arange(120), np.random.default_rng(6)).reshape(30, 4)
    assert (shuffled == shuffled[:, :1]).all() and shuffled.sum() == labels.sum()
    assert (shuffled.ravel() != labels).any()


def test_the_control_keeps_a_rare_label_of_words_rare():
    random, groups = np.random.default_rng(7), np.repeat(np.arange(60), 10)
    labels = (random.random(600) < 0.05).astype(np.int64)
    shuffled = shuffled_labels(labels, groups, np.arange(600), random)
    counts = [sorted(each.reshape(60, 10).sum(1)) for each in (labels, shuffled)]
    assert counts[0] == counts[1]
    assert (shuffled & labels).sum() < labels.sum() / 3


def test_the_control_parts_the_versions_of_an_item_afresh():
    versions = np.repeat(np.arange(80), 3)
    shuffled = shuffled_labels(versions % 2, versions // 2, versions, np.random.default_rng(8)).reshape(
        40, 2, 3
    )
    assert (shuffled.sum(1) == 1).all() and (shuffled == shuffled[..., :1]).all()
    assert 10 < shuffled[:, 0, 0].sum() < 30


def test_a_word_is_found_only_once_it_is_heard(here):
    table, notices = examined(by_first_word())
    means = table.groupby("position")[["correct", "shuffled"]].mean()
    assert means["correct"][2] == 1 and 0.3 < means["correct"][1] < 0.7
    assert 0.35 < means["shuffled"].mean() < 0.65 and not notices
    assert ((table["decoded"] == table["kind"]) == table["correct"]).all()
    assert list(table["word"][:4]) == ["a", "a", "a", "."] and list(table["last"][:4]) == [0, 0, 0, 1]


@pytest.mark.parametrize("how", ["repeats", "last word", "stream", "one read-out"])
def test_a_label_that_is_independent_of_the_input_is_at_chance_where_sentences_repeat(here, how):
    random, scores = np.random.default_rng(7), []
    model = NETWORK.replace("updates=0", "updates=0, restart=never") if how == "stream" else NETWORK
    ends = ".!?" if how == "last word" else "..."  # a network that predicts never hears the last word
    options = 'layer=hidden, column="kind"' + (", each=none" if how == "one read-out" else "")
    for subject in range(1, 13):
        chosen = zip(random.permutation(SENTENCES)[:30], "xy" * 15, strict=True)
        rows = [(each[:-1] + end, kind) for each, kind in chosen for end in ends]
        table = network("sentence,kind", random.permutation(rows), options, model, subject=subject).test("t")
        scores.append(table.query("position == 4")[["correct", "shuffled"]].mean())
    assert np.mean(scores, 0) == pytest.approx([0.5, 0.5], abs=0.09)


@pytest.mark.parametrize("missing", [0, 1])
def test_a_crossed_design_is_not_below_chance_before_the_word_is_heard(here, missing):
    rows = [(each, "early" if each[4] in "ab" else "late") for each in SENTENCES[missing:]]
    made = network("sentence,kind", rows, 'layer=hidden, column="kind", repeats=8')
    means = made.test("t").groupby("position")["correct"].mean()
    assert list(means) == pytest.approx([0.5, 0.5, 0.5, 1], abs=0.07)


def test_versions_of_an_item_and_items_that_sound_alike_are_one_group(here):
    rows = [(n // 2, each, "xy"[n % 2]) for n, each in enumerate(SENTENCES[:14])] + [(99, SENTENCES[0], "x")]
    groups = prepared(network("item,sentence,kind", rows)).procedure._groups[::4]
    assert len(set(groups)) == 7 and groups[0] == groups[1] == groups[-1] != groups[2]


def test_patterns_with_the_same_input_are_one_group_whatever_their_targets(here):
    rows = [(a, b, y, "high" if a > 2 else "low") for a in range(6) for b in range(4) for y in (0, 1)]
    made = network("a,b,y,kind", rows, 'layer=input, column="kind"', PATTERNS)
    assert len(set(prepared(made).procedure._groups)) == 24
    table = made.test("t")
    assert len(table) == 48 and table["correct"].mean() > 0.9 and "position" not in table


def test_units_say_where_an_amount_is_kept(here):
    rows = [(a, b, 0, 2.5 * a) for a in range(8) for b in np.random.default_rng(a).random(5).round(3)]
    explained = [
        network("a,b,y,size", rows, f'layer=input, column="size", units={units}', PATTERNS)
        .test("t")["explained"]
        .mean()
        for units in ('["A"]', '["b"]')
    ]
    assert explained[0] > 0.999 and explained[1] < 0.1


def test_a_unit_that_has_a_name_has_no_number(here):
    with pytest.raises(Mistake, match="has no unit `2`"):
        network("a,b,y,size", [(1, 2, 0, 3)], 'layer=input, column="size", units=[2]', PATTERNS)


def test_a_few_whole_numbers_are_codes_unless_the_test_says_otherwise(here):
    rows = [(each, "abcd".index(each[0])) for each in SENTENCES]
    assert network("sentence,kind", rows).test("t").query("position == 2")["correct"].all()
    table = network("sentence,kind", rows, 'layer=hidden, column="kind", as=amounts').test("t")
    assert table.query("position == 2")["explained"].mean() > 0.99


def test_empty_cells_and_a_category_of_one_item_are_left_out(here):
    rows = [
        (each, "early" if each[0] in "ab" else "LATE" if each[0] == "c" else "late") for each in SENTENCES
    ]
    rows[:2] = (SENTENCES[0], ""), (SENTENCES[1], "odd")
    table, notices = examined(network("sentence,kind", [*rows, ("a a a a a .", "early")]))
    assert table["correct"][:8].isna().all() and table.query("position > 4")["correct"].isna().all()
    assert told(notices, "different items") == 6 and table.query("position == 2")["correct"][2:].all()


def test_each_word_can_have_its_own_label(here):
    rows = [(each, " ".join("V" if word == "a" else "C" for word in each.split()[:3])) for each in SENTENCES]
    model = (
        NETWORK.replace("previous_word", "this_word")
        .replace("next_word", "this_label")
        .replace("(@words)", "()")
    )
    table = network("sentence,labels", rows, 'layer=input, column="labels", each=none', model).test("t")
    assert table["correct"].all() and list(table["decoded"][4:8]) == ["V", "V", "C", "end"]


def test_a_column_of_the_regions_is_read_out(here):
    rows = [
        (n, word, "vowel" if word == "a" else "other")
        for n, each in enumerate(SENTENCES)
        for word in each.split()
    ]
    model = NETWORK.replace('"items.csv"', '"items.csv", format=words').replace("previous_word", "this_word")
    model = model.replace("softmax(@words)", "linear(40)").replace("next_word()", "copy(hidden)")
    table = network("item,word,sound", rows, 'layer=input, column="sound", each=none', model).test("t")
    assert table["correct"].all() and list(table["decoded"][4:7]) == ["vowel", "vowel", "other"]


def test_critical_words_can_share_a_read_out_wherever_they_stand(here):
    rows = [(f"{'c ' * n}{word} [d] .", word) for n in range(8) for word in "ab"]
    options = 'layer=input, column="kind", each='
    apart, shared = (
        examined(network("sentence,kind", rows, options + each))[0] for each in ("position", "critical")
    )
    assert apart.query("critical")["correct"].isna().any() and shared.query("critical")["correct"].all()


def test_a_silenced_layer_holds_nothing_and_each_repeat_has_its_own_folds(here):
    table = by_first_word('layer=hidden, column="kind", lesion=silence(hidden), repeats=2').test("t")
    assert 0.4 < table["correct"].mean() < 0.6
    first, second = (list(table.query(f"repeat == {n}")["shuffled"]) for n in (1, 2))
    assert first != second


def test_a_diverged_network_has_empty_rows(here):
    made = by_first_word()
    made.weights["input->hidden"][0, 0] = np.nan
    table, notices = examined(made)
    assert table["correct"].isna().all() and told(notices, "diverged") == len(table)


def test_the_message_is_found_only_if_it_is_given(here):
    tests = "".join(
        f'test {name} = decode(many, layer=hidden, column="kind", message={given})\n'
        for name, given in (("told", "true"), ("untold", "false"))
    )
    corpus = 'corpus many = generate("animals", language=japanese, items=150)\n'
    Path("m.conn").write_text(SPEAKER + corpus + tests, encoding="utf-8")
    made = connlang.load("m.conn").network(backend="numpy")
    given, not_given = (
        made.test(name).query("position == 1")["correct"].mean() for name in ("told", "untold")
    )
    assert given > 0.9 and not_given < 0.65


@pytest.mark.parametrize(
    ("options", "more", "words"),
    [
        ('layer=hidden, column="knid"', "", "no column `knid`"),
        ('layer=hidden.cell, column="kind"', "", "has no `cell`"),
        ('layer=hidden, column="kind", units=[41]', "", "no unit `41`"),
        ('layer=hidden, column="kind", each=region', "", "have no `region`"),
        ('layer=hidden, column="kind", as=amounts', "", 'holds the text "early"'),
        ('layer=hidden, column="kind"', "result r = mean(t.correct, over=items)", "too narrow"),
    ],
)
def test_what_cannot_be_done_is_refused(here, options, more, words):
    with pytest.raises(Mistake, match=words):
        by_first_word(options, more=more).test("t")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (list(zip(SENTENCES[:4], "xyxy", strict=True)) * 9, "needs 5 different"),
        ([(each, "x") for each in SENTENCES], "has 1 value"),
        (list(zip(SENTENCES, ["x", "y", "x", "NA"] * 16, strict=True)), "R's mark"),
    ],
)
def test_items_that_cannot_be_decoded_are_refused(here, rows, words):
    with pytest.raises(Mistake, match=words):
        network("sentence,kind", rows).test("t")
